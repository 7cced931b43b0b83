"""Whole jobs and everyday array calls, beside NumPy, PyTorch, scikit-learn and LightGBM.

The name of a part, such as `trees` or `reductions`, runs only its rows.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import lightgbm
import numpy as np
import torch
from lua_host import Lua
from peers import torch_variants
from race import Peers, Test, describe_machine, equal_to, race_row
from sklearn.ensemble import HistGradientBoostingClassifier

random = np.random.default_rng(1)

# A name, binwise's call, its peers, and a test of a result. The part has lent the call's tensors.
Row = tuple[str, str, Peers, Test]


def near(exact: np.ndarray, gap: float) -> Test:
    return lambda result: np.allclose(result, exact, rtol=0, atol=gap)


def both(in_numpy: Callable[[], object], in_torch: Callable[[], object]) -> Peers:
    return {"NumPy": in_numpy, **torch_variants("PyTorch", in_torch)}


def trees(lua: Lua) -> Iterator[Row]:
    """Each side returns the scores of the training rows, which it holds anyway."""
    x = random.normal(size=(1_000_000, 28)).astype("float32")
    signal = (1 + x[:, 0]) * (1 + x[:, 1]) / 2 + np.sin(2 * x[:, 2]) - np.abs(x[:, 3])
    signal += x[:, 4:12].sum(1) / 4
    y = (signal + random.logistic(size=len(x)) / 2 > 0).astype("float32")
    lua.lend("x", x)
    lua.lend("y", y)
    count, depth, rate = 20, 6, 0.3

    def in_scikit_learn() -> Callable[[], np.ndarray]:
        model = HistGradientBoostingClassifier(
            learning_rate=rate,
            max_iter=count,
            max_depth=depth,
            max_leaf_nodes=None,
            l2_regularization=1,
            early_stopping=False,
            random_state=1,
        )
        return partial(model.fit(x, y).decision_function, x)

    def in_lightgbm(layout: str) -> Callable[[], np.ndarray]:
        settings = {"objective": "binary", "learning_rate": rate, "lambda_l2": 1, "verbose": -1}
        settings |= {"max_depth": depth, "num_leaves": 2**depth, f"force_{layout}_wise": True}
        model = lightgbm.train(settings, lightgbm.Dataset(x, y), count)
        return partial(model.predict, x, raw_score=True)

    def loss(scores: np.ndarray) -> float:
        return np.mean(np.logaddexp(0, scores) - y * scores, dtype="float64")

    wanted = loss(in_scikit_learn()())

    def has_the_loss(result: np.ndarray) -> bool:
        """A peer gives the call that predicts, so that predicting is not timed."""
        return abs(loss(result.item()() if result.dtype == object else result) / wanted - 1) < 0.01

    peers = {
        "scikit-learn": in_scikit_learn,
        "LightGBM, by rows": partial(in_lightgbm, "row"),
        "LightGBM, by columns": partial(in_lightgbm, "col"),
    }
    call = f'select(2, require("examples.boosted_trees").train(x, y, {count}, {depth}, {rate}))'
    yield "20 boosted trees on 1,000,000 by 28", call, peers, has_the_loss


def k_means(lua: Lua) -> Iterator[Row]:
    means = random.normal(size=(64, 64))
    x = (means[random.integers(0, 64, 200_000)] + random.normal(size=(200_000, 64))).astype("f4")
    centres = means.astype("float32")
    lua.lend("x", x)
    lua.lend("centres", centres)
    t, c = torch.from_numpy(x), torch.from_numpy(centres)

    def means_of(nearest: torch.Tensor) -> torch.Tensor:
        return torch.zeros_like(c).index_add_(0, nearest, t) / nearest.bincount()[:, None]

    def with_numpy() -> torch.Tensor:
        distances = x @ centres.T
        np.subtract((centres**2).sum(1) / 2, distances, out=distances)
        return means_of(torch.from_numpy(distances.argmin(1)))

    def in_torch() -> torch.Tensor:
        return means_of(torch.addmm((c**2).sum(1) / 2, t, c.T, alpha=-1).min(1).indices)

    peers = {"NumPy with PyTorch": with_numpy, **torch_variants("PyTorch", in_torch)}
    call = 'require("examples.k_means")(x, centres)'
    yield "a k-means step, 200,000 by 64", call, peers, near(with_numpy().numpy(), 1e-3)


def segments(lua: Lua) -> Iterator[Row]:
    x = random.normal(size=(1_000_000, 64)).astype("float32")
    t = torch.from_numpy(x)
    lua.lend("x", x)
    for groups in (64, 1000, 100_000):
        ids = random.integers(0, groups, len(x))
        lua.lend("ids", ids)

        def in_torch(t=t, groups=groups, index=torch.from_numpy(ids)) -> torch.Tensor:  # noqa: B008
            return t.new_zeros(groups, 64).index_add_(0, index, t)

        yield (
            f"segment_sum of 1,000,000 by 64, in {groups:,} groups",
            f"bw.segment_sum(x, ids, {groups})",
            torch_variants("PyTorch", in_torch),
            near(in_torch(t.double()).numpy(), 0.01),
        )


def searches(lua: Lua) -> Iterator[Row]:
    for dtype in ("float32", "float64"):
        x = random.normal(size=4_000_000).astype(dtype)
        edges = np.quantile(x, np.arange(1, 256) / 256).astype(dtype)
        lua.lend("x", x)
        lua.lend("edges", edges)
        in_torch = partial(torch.searchsorted, torch.from_numpy(edges), torch.from_numpy(x))
        peers = both(partial(np.searchsorted, edges, x), in_torch)
        name = f"searchsorted among 255 edges, {dtype}"
        yield name, "bw.searchsorted(edges, x)", peers, equal_to(peers["NumPy"]())


def sorts(lua: Lua) -> Iterator[Row]:
    for length in (10_000_000, 1000, 100, 8):
        for dtype in ("float32", "float64"):
            x = random.normal(size=(10_000_000 // length, length)).astype(dtype)
            lua.lend("x", x)
            name = f"sort, lines of {length:,}, {dtype}"
            yield name, "x:sort()", {"NumPy": partial(np.sort, x)}, equal_to(np.sort(x))


SHAPES = ((1_000_000, 8), (125_000, 64), (8000, 1000))


def reductions(lua: Lua) -> Iterator[Row]:
    mask = random.random(20_000_000) < 0.5
    lua.lend("mask", mask)
    peers = both(partial(np.count_nonzero, mask), torch.from_numpy(mask).count_nonzero)
    yield "counting a mask", "mask:sum()", peers, equal_to(mask.sum())

    for dtype in ("float32", "float64"):
        x = random.normal(size=8_000_000).astype(dtype)
        lua.lend("x", x)
        peers = both(x.argmax, torch.from_numpy(x).argmax)
        yield f"argmax, {dtype}", "x:argmax()", peers, equal_to(x.argmax())

    for shape in SHAPES:
        x = random.normal(size=shape).astype("float32")
        t = torch.from_numpy(x)
        lua.lend("x", x)
        for axis in (1, 0):
            where = f"({axis + 1}) of {shape[0]:,} by {shape[1]:,}"
            peers = both(partial(x.argmin, axis), lambda t=t, axis=axis: t.min(axis).indices)
            yield f"argmin{where}", f"x:argmin({axis + 1})", peers, equal_to(x.argmin(axis))
            peers = both(partial(x.sum, axis), partial(t.sum, axis))
            yield f"sum{where}", f"x:sum({axis + 1})", peers, near(x.sum(axis, "float64"), 0.1)


def takes(lua: Lua) -> Iterator[Row]:
    for shape in ((4_000_000, 2), *SHAPES):
        x = random.normal(size=shape).astype("float32")
        lua.lend("x", x)
        for axis in (0, 1):
            index = random.integers(0, shape[axis], shape[axis] // 2)
            lua.lend("index", index)
            in_torch = partial(torch.from_numpy(x).index_select, axis, torch.from_numpy(index))
            yield (
                f"take half of dimension {axis + 1} of {shape[0]:,} by {shape[1]:,}",
                f"x:take(index, {axis + 1})",
                both(partial(x.take, index, axis), in_torch),
                equal_to(x.take(index, axis)),
            )


def softmaxes(lua: Lua) -> Iterator[Row]:
    for shape in ((128, 16384), (16384, 128), (8, 500_000)):
        x = random.normal(size=shape).astype("float32")
        t = torch.from_numpy(x)
        lua.lend("x", x)
        yield (
            f"softmax(1) of {shape[0]:,} by {shape[1]:,}",
            "x:softmax(1)",
            torch_variants("PyTorch", partial(t.softmax, 0)),
            equal_to(t.double().softmax(0).numpy(), 1e-4),
        )


def small(lua: Lua) -> Iterator[Row]:
    x = random.normal(size=8)
    t = torch.from_numpy(x)
    lua.lend("x", x)
    yield "x * 2 of 8 values", "x * 2", both(lambda: x * 2, lambda: t * 2), equal_to(x * 2)
    peers = both(lambda: x > 0.5, lambda: t > 0.5)
    yield "x:gt(0.5) of 8 values", "x:gt(0.5)", peers, equal_to(x > 0.5)


def tables(lua: Lua) -> Iterator[Row]:
    for shape in ((1_000_000,), (100_000, 10), (8,)):
        x = random.normal(size=shape)
        t, listed, size = torch.from_numpy(x), x.tolist(), " by ".join(f"{n:,}" for n in shape)
        lua.lend("x", x)
        lua.run("listed = x:totable()")
        peers = both(partial(np.array, listed), partial(torch.tensor, listed, dtype=torch.float64))
        yield f"a tensor from a table of {size}", "bw.tensor(listed)", peers, equal_to(x)
        lua.run("listed = nil")
        yield f"totable of {size}", "x:totable()", both(x.tolist, t.tolist), equal_to(x)


def sparse(lua: Lua) -> Iterator[Row]:
    for bins in (100_000, 1_000_000, 10_000_000):
        x, ids = random.random(1000), random.integers(0, bins, 1000)
        lua.lend("x", x)
        lua.lend("ids", ids)
        t = torch.from_numpy(x)
        # torch.histc is left out, as it returns no edges.
        peers = both(
            lambda x=x, bins=bins: np.histogram(x, bins, (0, 1))[0],
            lambda t=t, bins=bins: torch.histogram(t, bins, range=(0, 1)).hist,
        )
        call = f"bw.histogram(x, {{bins = {bins}, range = {{0, 1}}}})"
        yield f"1,000 values in {bins:,} bins", call, peers, equal_to(peers["NumPy"]())
        in_torch = partial(torch.from_numpy(ids).bincount, minlength=bins)
        peers = both(partial(np.bincount, ids, minlength=bins), in_torch)
        call = f"bw.bincount(ids, {{minlength = {bins}}})"
        yield f"1,000 ids in {bins:,} bins", call, peers, equal_to(peers["NumPy"]())


PARTS = (trees, k_means, segments, searches, sorts, reductions, takes, softmaxes)
PARTS += (small, tables, sparse)


def main() -> None:
    lua, parts = Lua(), {part.__name__: part for part in PARTS}
    print(describe_machine(lua))
    print("| job | binwise | fastest peer | its time | ratio |\n| --- | --: | --- | --: | --: |")
    for name in sys.argv[1:] or parts:
        for row in parts[name](lua):
            race_row(lua, *row)


if __name__ == "__main__":
    main()
