"""binwise beside PyTorch and CuPy on one GPU array, timed with CUDA events.

Usage: beside_python.py LIBBINWISE.SO. It calls the C interface, so it needs no Lua library.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import partial

import cupy
import torch

LENGTH, ALL = 2**28, -1
BW_INT32, BW_INT64, BW_FLOAT32 = 6, 7, 10
int64, byref = ctypes.c_int64, ctypes.byref


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("storage", ctypes.c_void_p),
        ("dtype_device_ndim", ctypes.c_int * 3),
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
    ]


library = ctypes.CDLL(sys.argv[1])
library.bw_error_message.restype = ctypes.c_char_p


def check(status: int) -> None:
    if status:
        raise RuntimeError(library.bw_error_message().decode())


def best_milliseconds(call: Callable[[], object]) -> float:
    """All three libraries work on the default stream, so PyTorch's events time each."""
    times = []
    for _ in range(6):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        call()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return min(times)


def run_binwise(x: torch.Tensor, bins: int) -> tuple[float, list[int]]:
    wrapped, counts, edges, on_host = Tensor(), Tensor(), Tensor(), Tensor()
    dtype, device = BW_FLOAT32 if x.is_floating_point() else BW_INT32, x.get_device()
    check(
        library.bw_wrap(
            byref(wrapped),
            ctypes.c_void_p(x.data_ptr()),
            1,
            byref(int64(len(x))),
            None,
            dtype,
            device,
            None,
            None,
        )
    )
    even = Bins(bins, None, True, (Scalar(real=0), Scalar(real=bins)))

    def call() -> None:
        library.bw_release(byref(counts))
        library.bw_release(byref(edges))
        if x.is_floating_point():
            check(
                library.bw_histogram(
                    byref(counts), byref(edges), byref(wrapped), byref(even), None, ALL, False
                )
            )
        else:
            check(
                library.bw_int_bincount(
                    byref(counts), byref(wrapped), int64(0), int64(bins), BW_INT64, None, ALL
                )
            )

    milliseconds = best_milliseconds(call)
    check(library.bw_to_device(byref(on_host), byref(counts), -1))
    result = list((int64 * bins).from_address(on_host.data))
    for t in (wrapped, counts, edges, on_host):
        library.bw_release(byref(t))
    return milliseconds, result


def main() -> None:
    print(f"\nPyTorch {torch.__version__}, CuPy {cupy.__version__}\n")
    print(
        "| dtype | bins | binwise | against PyTorch | against CuPy |\n| --- | --: | --: | --: | --: |"
    )
    for bins in (256, 4096, 50000):
        ids = torch.randint(bins, (LENGTH,), dtype=torch.int32, device="cuda")
        middles = ids + 0.5
        for x, in_torch, in_cupy in (
            (ids, partial(torch.bincount, ids), partial(cupy.bincount, cupy.asarray(ids))),
            (
                middles,
                partial(torch.histc, middles, bins, 0, bins),
                partial(cupy.histogram, cupy.asarray(middles), bins, (0, bins)),
            ),
        ):
            ours, counts = run_binwise(x, bins)
            from_cupy = in_cupy()[0] if x is middles else in_cupy()
            assert counts == in_torch().tolist() == from_cupy.tolist(), "the counts differ"
            ratios = " | ".join(
                f"{best_milliseconds(peer) / ours:.1f}x" for peer in (in_torch, in_cupy)
            )
            print(f"| {x.dtype} | {bins} | {ours:.3f} ms | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
