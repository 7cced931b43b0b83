"""Sorting, selecting, grouping and routing beside NumPy, PyTorch and Polars.

`group`, `sort` or `routing` runs only those rows. `scaling` instead times 2 and 20 million values of
each awkward kind.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
import routing
import torch
from lua_host import Lua
from peers import torch_variants
from race import Peers, Test, describe_machine, equal_to, race_row, side_by_side

N, TOKENS, EXPERTS, TOP_K = 20_000_000, 16384, 128, 8
random = np.random.default_rng(1)

# A name, the input, binwise's call, its peers, and a test of a result.
Row = tuple[str, np.ndarray, str, Peers, Test]


def groups() -> Iterator[Row]:
    for dtype in ("uint8", "int64"):
        x = random.integers(0, EXPERTS, N, dtype=dtype)
        peers = {
            "NumPy, as uint8": lambda x=x: x.astype("uint8", copy=False).argsort(kind="stable"),
            "Polars": pl.Series(x).arg_sort,
            **torch_variants("PyTorch", partial(torch.from_numpy(x).argsort, stable=True)),
        }
        exact = peers["NumPy, as uint8"]()
        yield f"group, {dtype} ids", x, f"bw.group(x, {EXPERTS})", peers, equal_to(exact)


def sorts() -> Iterator[Row]:
    for dtype in ("float32", "float64"):
        x = random.normal(size=N).astype(dtype)
        t, series, exact = torch.from_numpy(x), pl.Series(x), np.sort(x)
        # A peer need not be stable.
        peers = {
            "NumPy": x.argsort,
            "Polars": series.arg_sort,
            **torch_variants("PyTorch", t.argsort),
        }
        yield (
            f"argsort, {dtype}",
            x,
            "x:argsort()",
            peers,
            lambda order, x=x, exact=exact: np.array_equal(x[np.asarray(order)], exact),
        )
        peers = {"NumPy": partial(np.sort, x), "Polars": series.sort}
        yield f"sort, {dtype}", x, "x:sort()", peers, equal_to(exact)
        # torch.quantile refuses this many values, and its median is the lower of the middle two.
        peers = {
            "NumPy": partial(np.quantile, x, 0.5),
            "Polars": partial(series.quantile, 0.5, "linear"),
            **torch_variants("PyTorch", t.median),
        }
        middle = exact[N // 2 - 1 : N // 2 + 1]
        yield (
            f"quantile, {dtype}",
            x,
            "x:quantile(0.5)",
            peers,
            lambda q, m=middle: m[0] <= q <= m[1],
        )


def top_in_numpy(x: np.ndarray) -> np.ndarray:
    offsets = np.argpartition(x, -TOP_K)[:, -TOP_K:]
    values = np.take_along_axis(x, offsets, 1)
    return np.take_along_axis(values, np.argsort(-values), 1)


def softmax_in_numpy(x: np.ndarray) -> np.ndarray:
    shares = np.exp(x - x.max(1, keepdims=True))
    shares /= shares.sum(1, keepdims=True)
    return shares


def routing_steps() -> Iterator[Row]:
    x = (random.normal(size=(TOKENS, EXPERTS)) + np.linspace(0.2, -0.2, EXPERTS)).astype("float32")
    t = torch.from_numpy(x)
    peers = {
        "NumPy": partial(top_in_numpy, x),
        **torch_variants("PyTorch", lambda: t.topk(TOP_K).values),
    }
    yield "top 8 of 128", x, f"x:topk({TOP_K})", peers, equal_to(np.sort(x)[:, : -TOP_K - 1 : -1])

    for dtype, tolerance in (("float32", 2e-6), ("float64", 1e-14)):
        y = x.astype(dtype)
        peers = {
            "NumPy": partial(softmax_in_numpy, y),
            **torch_variants("PyTorch", partial(torch.from_numpy(y).softmax, 1)),
        }
        exact = softmax_in_numpy(y.astype("float64"))
        yield f"softmax, {dtype}", y, "x:softmax()", peers, equal_to(exact, tolerance)

    capacity = 1.25 * TOKENS * TOP_K / EXPERTS
    peers = torch_variants("PyTorch", lambda: routing.route(t, TOP_K, capacity)["gates"])
    call = f'require("examples.route_tokens")(x, {TOP_K}, {capacity}).gates'
    expected = routing.route(t, TOP_K, capacity)["gates"]
    yield "the routing step", x, call, peers, equal_to(expected, 2e-6)


def awkward_inputs(n: int) -> dict[str, np.ndarray]:
    normal = random.normal(size=n)
    ends = np.iinfo("int64")
    extremes = random.integers(-1000, 1000, n)
    extremes[::3], extremes[1::7] = ends.min, ends.max
    return {
        "normal": normal,
        "ties": normal.round(1),
        "half NaN": np.where(random.random(n) < 0.5, np.nan, normal),
        "-0 and 0": np.copysign(0, normal),
        "int64 extremes": extremes,
        "sorted": np.sort(normal),
        "reversed": np.sort(normal)[::-1].copy(),
        "constant": np.ones(n),
    }


def scaling(lua: Lua) -> None:
    calls = {
        "sort": ("x:sort()", np.sort),
        "argsort": ("x:argsort()", partial(np.argsort, kind="stable")),
        "top 100": ("x:topk(100)", lambda x: np.sort(x)[:-101:-1]),
        "median": ("x:median({skip_nan = true})", np.nanmedian),
        "unique": ("bw.unique(x)", np.unique),
        "group": ("bw.group(ids, 128)", lambda _: lua.lent["ids"].argsort(kind="stable")),
    }
    print(f"| ns for each value, of 2 and of 20 million | {' | '.join(calls)} |")
    print(f"| --- |{' --: |' * len(calls)}")
    for (kind, short), long in zip(
        awkward_inputs(N // 10).items(), awkward_inputs(N).values(), strict=True
    ):
        times = {name: [] for name in calls}
        for x in (short, long):
            lua.lend("x", x)
            lua.lend("ids", np.nan_to_num(x * 16.0 + 64).clip(0, 127).astype("uint8"))
            for name, (call, in_numpy) in calls.items():
                assert np.array_equal(lua.array(call), in_numpy(x), equal_nan=True), (kind, name)
                (seconds,) = side_by_side([partial(lua.seconds, call)], 3)
                times[name].append(f"{seconds / len(x) * 1e9:.1f}")
        print(f"| {kind} | {' | '.join(map(', '.join, times.values()))} |", flush=True)


def main() -> None:
    lua, words = Lua(), sys.argv[1:]
    print(describe_machine(lua))
    if words == ["scaling"]:
        return scaling(lua)
    print("| job | binwise | fastest peer | its time | ratio |\n| --- | --: | --- | --: | --: |")
    parts = {"group": groups, "sort": sorts, "routing": routing_steps}
    for name in words or parts:
        for job, x, *rest in parts[name]():
            lua.lend("x", x)
            race_row(lua, job, *rest)


if __name__ == "__main__":
    main()
