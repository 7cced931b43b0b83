"""binwise beside PyTorch and CuPy on one GPU, with random values and checked results.

Usage: beside_python.py LIBBINWISE.SO [cpu]. It calls the C interface, so it needs no Lua library.
With `cpu` it only tries itself out, on few values and with NumPy in the place of CuPy.
"""

import ctypes
import importlib
import sys
import time
from collections.abc import Callable, Iterator
from ctypes import c_int64 as int64
from functools import cache, partial
from typing import NamedTuple

import torch
from library import Bins, Call, Library, Quantiles, Scalar

ON_GPU = sys.argv[2:] != ["cpu"]
DEVICE, LENGTH = ("cuda", 2**28) if ON_GPU else ("cpu", 2**18)
TOKENS, EXPERTS, TOP_K = 8192, 128, 8
bw = partial(Call, Library(sys.argv[1]))
Peer = Callable[[], object]


class Row(NamedTuple):
    """Our first result must equal each peer's, to within `tolerance` of their total."""

    name: str
    ours: Call
    pytorch: Peer
    tolerance: float = 0
    others: dict[str, Peer] | None = None


def microseconds(call: Peer) -> float:
    """For one call, from the best of six turns of about 20 ms that end with a wait for the GPU."""
    best, calls = float("inf"), 1
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if ON_GPU:
            torch.cuda.synchronize()
        best = min(best, (time.perf_counter() - start) / calls)
        calls = max(1, int(0.02 / best))
    return best * 1e6


def measure(row: Row) -> bool:
    """Prints the row, and says whether the results agree. A peer that fails is named as such."""
    row.ours()
    got, agrees, ratios = row.ours.first_result().double().clone(), True, []
    own = microseconds(row.ours)
    row.ours.release()
    for label, peer in {"PyTorch": row.pytorch, **(row.others or {})}.items():
        try:
            theirs = torch.from_dlpack(peer()).flatten().double()
            agrees &= bool((got - theirs).abs().sum() <= row.tolerance * theirs.abs().sum())
            ratios.append(f"{label} {microseconds(peer) / own:.2f}x")
        except Exception as error:  # the peers have many kinds of their own
            ratios.append(f"{label} failed with {type(error).__name__}")
    name = row.name if agrees else row.name + " (DIFFERS)"
    print(f"| {name} | {own:,.1f} us | {', '.join(ratios)} |", flush=True)
    return agrees


def in_cupy(name: str, *arguments: object, **options: object) -> Peer:
    """CuPy is loaded at the first call, so that a failure there loses no other figure."""

    @cache
    def prepared() -> Peer:
        cupy = importlib.import_module("cupy" if ON_GPU else "numpy")
        lent = [cupy.from_dlpack(tensor) for tensor in arguments]
        return partial(getattr(cupy, name), *lent, **options)

    return lambda: prepared()()


def uniform(*shape: int) -> torch.Tensor:
    return torch.rand(shape, device=DEVICE)


def routing() -> Iterator[Row]:
    logits = torch.randn(TOKENS, EXPERTS, device=DEVICE)
    ids = logits.topk(TOP_K).indices.flatten()
    ones, experts = torch.ones_like(ids), int64(EXPERTS)
    yield Row(
        f"int_bincount of {len(ids)} ids",
        bw("bw_int_bincount", ids, int64(0), experts, "BW_INT64", None, "BW_ALL"),
        partial(ids.bincount, minlength=EXPERTS),
        others={"its scatter_add_": lambda: ids.new_zeros(EXPERTS).scatter_add_(0, ids, ones)},
    )
    yield Row("router's softmax", bw("bw_softmax", logits, 1), partial(logits.softmax, 1), 1e-6)
    yield Row(
        "router's topk",
        bw("bw_topk", logits, int64(TOP_K), 1, True, results=2),
        lambda: logits.topk(TOP_K).values,
    )
    yield Row(
        "router's group", bw("bw_group", ids, experts, results=2), partial(ids.argsort, stable=True)
    )
    yield Row("router's ids < ids", bw("bw_binary", "BW_LESS", ids, ones), lambda: ids < ones)


def counting(bins: int) -> Iterator[Row]:
    ids = torch.randint(bins, (LENGTH,), dtype=torch.int32, device=DEVICE)
    x = uniform(LENGTH)
    wide = torch.rand(LENGTH, dtype=torch.float64, device=DEVICE)
    their_histogram = in_cupy("histogram", x, bins=bins, range=(0, 1))
    yield Row(
        f"bincount, {bins}",
        bw("bw_bincount", ids, None, int64(0), "BW_ALL"),
        ids.bincount,
        others={"CuPy": in_cupy("bincount", ids)},
    )
    # PyTorch adds float32 weights in float32, which loses digits.
    for label, weights, tolerance in ("float32", x, 1e-3), ("float64", wide, 1e-12):
        yield Row(
            f"bincount, {bins}, {label} weights",
            bw("bw_bincount", ids, weights, int64(0), "BW_ALL"),
            partial(ids.bincount, weights),
            tolerance,
            {"CuPy": in_cupy("bincount", ids, weights)},
        )
    equal = Bins(bins, None, True, (Scalar(real=0), Scalar(real=1)))
    yield Row(
        f"histogram, {bins}",
        bw("bw_histogram", x, equal, None, "BW_ALL", False, results=2),
        partial(x.histc, bins, 0, 1),
        1e-2,  # the peers put some values near an edge on its other side
        {"CuPy": lambda: their_histogram()[0]},
    )


def elementwise() -> Iterator[Row]:
    x, y = uniform(LENGTH // 4), uniform(LENGTH // 4)
    half, mask, matrix = torch.tensor(0.5, device=DEVICE), x < 0.5, x.reshape(-1, 1024)
    short, row = x.bfloat16(), y[:1024]
    yield Row("x + y", bw("bw_binary", "BW_ADD", x, y), lambda: x + y)
    yield Row("x * 0.5", bw("bw_binary", "BW_MULTIPLY", x, half), lambda: x * 0.5)
    yield Row("x < y", bw("bw_binary", "BW_LESS", x, y), lambda: x < y)
    yield Row("x + x, bfloat16", bw("bw_binary", "BW_ADD", short, short), lambda: short + short)
    yield Row("matrix - row", bw("bw_binary", "BW_SUBTRACT", matrix, row), lambda: matrix - row)
    yield Row("sqrt", bw("bw_unary", "BW_SQRT", x), x.sqrt, 1e-7)
    yield Row("log", bw("bw_unary", "BW_LOG", x + 1), (x + 1).log, 1e-7)
    yield Row("where", bw("bw_where", mask, x, y), partial(x.where, mask, y))
    yield Row("cast to float16", bw("bw_cast", x, "BW_FLOAT16"), x.half)
    yield Row("a transposed copy", bw("bw_contiguous", matrix.T), matrix.T.contiguous)


def reducing() -> Iterator[Row]:
    x = uniform(LENGTH // 4)
    matrix = x.reshape(-1, 1024)
    yield Row("sum", bw("bw_reduce", "BW_SUM", x, "BW_ALL"), x.sum, 1e-5)
    yield Row("max", bw("bw_reduce", "BW_MAX", x, "BW_ALL"), x.max)
    yield Row("argmax", bw("bw_reduce", "BW_ARGMAX", x, "BW_ALL"), x.argmax)
    yield Row("var", bw("bw_variance", x, "BW_ALL", ctypes.c_double(1)), x.var, 1e-5)
    for dim, lines in enumerate(["column", "row"]):
        ours = bw("bw_reduce", "BW_SUM", matrix, dim)
        yield Row(f"sum of each {lines}", ours, partial(matrix.sum, dim), 1e-5)
    yield Row("cumsum", bw("bw_cumsum", x, 0), partial(x.cumsum, 0), 1e-4)
    yield Row("softmax of each row", bw("bw_softmax", matrix, 1), partial(matrix.softmax, 1), 1e-6)


def indexing() -> Iterator[Row]:
    x = uniform(LENGTH // 4)
    mask, ids = x < 0.5, torch.randint(4096, x.shape, device=DEVICE)
    table = uniform(4096).sort().values
    yield Row("masked_select", bw("bw_masked_select", x, mask), partial(x.masked_select, mask))
    yield Row("take", bw("bw_take", table, ids, 0), partial(table.take, ids))
    yield Row(
        "searchsorted",
        bw("bw_searchsorted", table, x, False),
        partial(torch.searchsorted, table, x),
    )
    for size in 4096, len(x) // 16:
        targets = torch.randint(size, x.shape, device=DEVICE)
        ours, theirs = torch.zeros(2, size, device=DEVICE)
        yield Row(
            f"scatter_add into {size}",
            bw("bw_scatter", ours, targets, x, 0, "BW_PUT_ADD", results=0),
            partial(theirs.scatter_add_, 0, targets, x),
            1e-4,
        )


def sorting() -> Iterator[Row]:
    x = uniform(LENGTH // 16)
    lines = x.reshape(-1, 4096)
    q = Quantiles(ctypes.pointer(ctypes.c_double(0.5)), 1, 1)  # the lower median, as PyTorch's is
    yield Row("sort", bw("bw_sort", x, "BW_ALL", False), lambda: x.sort().values)
    yield Row("argsort", bw("bw_argsort", x, "BW_ALL", False), partial(x.argsort, stable=True))
    yield Row("sort of each row", bw("bw_sort", lines, 1, False), lambda: lines.sort().values)
    yield Row("unique", bw("bw_unique", x, results=2), lambda: x.unique(return_counts=True)[0])
    yield Row("median", bw("bw_quantile", x, q, "BW_ALL"), x.median)
    for name, values, dim in ("topk", x, 0), ("topk of each row", lines, 1):
        ours = bw("bw_topk", values, int64(50), dim, True, results=2)
        yield Row(name, ours, lambda values=values: values.topk(50).values)


def all_rows() -> Iterator[Row]:
    yield from routing()
    for bins in 256, 4096, 50000:
        yield from counting(bins)
    for group in elementwise, reducing, indexing, sorting:
        yield from group()


def main() -> None:
    print(f"PyTorch {torch.__version__} on {DEVICE}\n")
    print("| call | binwise | against |\n| --- | --: | --- |")
    verdicts = [measure(row) for row in all_rows()]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
