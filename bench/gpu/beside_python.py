"""binwise beside PyTorch and CuPy on one GPU, with random values and checked results.

Usage: beside_python.py LIBBINWISE.SO [cpu]. It calls the C interface, so it needs no Lua library.
With `cpu` it only tries itself out, on few values and with NumPy in the place of CuPy.
"""

import ctypes
import importlib
import sys
import time
from collections.abc import Callable
from functools import partial

import torch

ON_GPU = sys.argv[2:] != ["cpu"]
DEVICE, LENGTH = ("cuda", 2**28) if ON_GPU else ("cpu", 2**16)
cupy = importlib.import_module("cupy" if ON_GPU else "numpy")
TOKENS, EXPERTS, TOP_K, ALL = 8192, 128, 8, -1
DTYPES = {torch.int32: 6, torch.int64: 7, torch.float32: 10, torch.float64: 11}
int64, byref = ctypes.c_int64, ctypes.byref


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("storage", ctypes.c_void_p),
        ("dtype", ctypes.c_int),
        ("device_and_ndim", ctypes.c_int * 2),
        ("shape_and_strides", int64 * 32),
    ]


class Scalar(ctypes.Structure):
    _fields_ = [("integer", int64), ("real", ctypes.c_double), ("is_integer", ctypes.c_bool)]


class Bins(ctypes.Structure):
    _fields_ = [
        ("count", int64),
        ("edges", ctypes.c_void_p),
        ("has_range", ctypes.c_bool),
        ("range", Scalar * 2),
        ("rule", ctypes.c_int),
    ]


library = ctypes.CDLL(sys.argv[1])
library.bw_error_message.restype = ctypes.c_char_p
library.bw_numel.restype = int64


def check(status: int) -> None:
    if status:
        raise RuntimeError(library.bw_error_message().decode())


def lend(x: torch.Tensor) -> object:
    wrapped, shape = Tensor(), (int64 * x.ndim)(*x.shape)
    data, dtype = ctypes.c_void_p(x.data_ptr()), DTYPES[x.dtype]
    check(
        library.bw_wrap(
            byref(wrapped), data, x.ndim, shape, None, dtype, x.get_device(), None, None
        )
    )
    return byref(wrapped)


def to_torch(t: Tensor) -> torch.Tensor:
    on_host = Tensor()
    check(library.bw_to_device(byref(on_host), byref(t), -1))
    dtype = next(dtype for dtype, code in DTYPES.items() if code == t.dtype)
    data = ctypes.string_at(on_host.data, library.bw_numel(byref(t)) * dtype.itemsize)
    library.bw_release(byref(on_host))
    return torch.frombuffer(bytearray(data), dtype=dtype)


def microseconds(call: Callable[[], object]) -> float:
    """For one call, from the best of five turns of about 20 ms that end with a wait for the GPU."""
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


def row(
    name: str,
    function: str,
    results: int,
    arguments: list[object],
    peers: dict[str, Callable[[], object]],
    tolerance: float = 0,
) -> bool:
    """The first result must equal each peer's, to within `tolerance` of their total."""
    outs = [Tensor() for _ in range(results)]
    pointers, call = [byref(out) for out in outs], getattr(library, function)

    def ours() -> None:
        for pointer in pointers:
            library.bw_release(pointer)
        check(call(*pointers, *arguments))

    own, is_right = microseconds(ours), True
    got = to_torch(outs[0]).double()
    for pointer in pointers:
        library.bw_release(pointer)
    for peer in peers.values():
        theirs = torch.from_dlpack(peer()).flatten().cpu().double()
        is_right &= bool((got - theirs).abs().sum() <= tolerance * theirs.abs().sum())
    ratios = ", ".join(f"{label} {microseconds(peer) / own:.1f}x" for label, peer in peers.items())
    print(f"| {name}{'' if is_right else ' (DIFFERS)'} | {own:,.1f} us | {ratios} |", flush=True)
    return is_right


def counting(bins: int) -> list[bool]:
    ids = torch.randint(bins, (LENGTH,), dtype=torch.int32, device=DEVICE)
    x = torch.rand(LENGTH, device=DEVICE)
    weights = x.double()
    their_ids, their_x, their_weights = map(cupy.from_dlpack, (ids, x, weights))
    equal = byref(Bins(bins, None, True, (Scalar(real=0), Scalar(real=1))))
    return [
        row(
            f"bincount, {bins}",
            "bw_bincount",
            1,
            [lend(ids), None, int64(0), ALL],
            {"PyTorch": ids.bincount, "CuPy": partial(cupy.bincount, their_ids)},
        ),
        row(
            f"bincount, {bins}, weights",
            "bw_bincount",
            1,
            [lend(ids), lend(weights), int64(0), ALL],
            {
                "PyTorch": partial(ids.bincount, weights),
                "CuPy": partial(cupy.bincount, their_ids, their_weights),
            },
            1e-12,
        ),
        row(
            f"histogram, {bins}",
            "bw_histogram",
            2,
            [lend(x), equal, None, ALL, False],
            {
                "PyTorch": partial(x.histc, bins, 0, 1),
                "CuPy": lambda: cupy.histogram(their_x, bins, (0, 1))[0],
            },
            1e-2,  # the peers put some values near an edge on its other side
        ),
    ]


def routing() -> list[bool]:
    logits = torch.randn(TOKENS, EXPERTS, device=DEVICE)
    ids = logits.topk(TOP_K).indices.flatten()
    ones = torch.ones_like(ids)
    return [
        row(
            f"int_bincount of {len(ids)} ids",
            "bw_int_bincount",
            1,
            [lend(ids), int64(0), int64(EXPERTS), DTYPES[torch.int64], None, ALL],
            {
                "torch.bincount": partial(ids.bincount, minlength=EXPERTS),
                "scatter_add_": lambda: ids.new_zeros(EXPERTS).scatter_add_(0, ids, ones),
            },
        ),
        row(
            "softmax",
            "bw_softmax",
            1,
            [lend(logits), 1],
            {"PyTorch": partial(logits.softmax, 1)},
            1e-6,
        ),
        row(
            "top-k",
            "bw_topk",
            2,
            [lend(logits), int64(TOP_K), 1, True],
            {"PyTorch": lambda: logits.topk(TOP_K).values},
        ),
        row(
            "group",
            "bw_group",
            2,
            [lend(ids), int64(EXPERTS)],
            {"PyTorch": partial(ids.argsort, stable=True)},
        ),
    ]


def whole_tensors() -> list[bool]:
    x = torch.rand(LENGTH // 16, device=DEVICE)
    return [
        row(
            "argsort",
            "bw_argsort",
            1,
            [lend(x), ALL, False],
            {"PyTorch": partial(x.argsort, stable=True)},
        ),
        row(
            "unique",
            "bw_unique",
            2,
            [lend(x)],
            {"PyTorch": lambda: x.unique(return_counts=True)[0]},
        ),
        row("sum", "bw_reduce", 1, [0, lend(x), ALL], {"PyTorch": x.sum}, 1e-5),
    ]


def main() -> None:
    print(f"PyTorch {torch.__version__}, {cupy.__name__} {cupy.__version__}, on {DEVICE}\n")
    print("| call | binwise | against |\n| --- | --: | --- |")
    verdicts = routing() + counting(256) + counting(4096) + counting(50000) + whole_tensors()
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
