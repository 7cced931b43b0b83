"""Each peer's way to do a job, at each thread count that it offers."""

import os
from collections.abc import Callable
from functools import partial

import boost_histogram as bh
import cv2
import fast_histogram
import ihist
import numpy as np
import pygram11
import torch
from race import Peers

CORES = len(os.sched_getaffinity(0))
THREAD_COUNTS = sorted({1, min(2, CORES), min(8, CORES), CORES})


def with_torch_threads(threads: int, call: Callable[[], object]) -> object:
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    return call()


def torch_variants(name: str, call: Callable[[], object]) -> Peers:
    return {f"{name} x{n}": partial(with_torch_threads, n, call) for n in THREAD_COUNTS}


def boost_variants(axes: Callable[[], list], *columns: np.ndarray, weights=None) -> Peers:
    def fill(threads: int) -> object:
        storage = bh.storage.Int64() if weights is None else bh.storage.Double()
        histogram = bh.Histogram(*axes(), storage=storage)
        return histogram.fill(
            *columns, weight=weights, threads=threads if threads > 1 else None
        ).view()

    return {f"boost-histogram x{n}": partial(fill, n) for n in THREAD_COUNTS}


def pygram11_variants(call: Callable[[], object]) -> Peers:
    settings = [key for key in vars(pygram11.config)["config"] if key.startswith("thresholds.")]
    state = {"threshold": None}

    def with_threshold(threshold: int) -> object:
        if state["threshold"] != threshold:
            state["threshold"] = threshold
            for key in settings:
                pygram11.config.set(key, threshold)
        return call()

    return {
        "pygram11 x1": partial(with_threshold, 2**62),
        f"pygram11 x{CORES}": partial(with_threshold, 0),
    }


def as_image(x: np.ndarray) -> np.ndarray:
    """The image libraries share rows among their threads."""
    return x.reshape(-1, 1000 if len(x) % 1000 == 0 else len(x))


def opencv_variants(x: np.ndarray, bins: int, limits: Callable[[], tuple]) -> Peers:
    if x.dtype not in ("uint8", "uint16", "float32"):
        return {}
    image = as_image(x)

    def count(threads: int) -> object:
        if cv2.getNumThreads() != threads:
            cv2.setNumThreads(threads)
        return cv2.calcHist([image], [0], None, [bins], limits())

    return {f"OpenCV x{n}": partial(count, n) for n in THREAD_COUNTS}


def ihist_variants(x: np.ndarray, count: int) -> Peers:
    bits = count.bit_length() - 1
    if x.dtype not in ("uint8", "uint16") or count != 2**bits:
        return {}
    call = partial(ihist.histogram, as_image(x), bits=bits)
    return {"ihist x1": partial(call, parallel=False), f"ihist x{CORES}": call}


def regular(x: np.ndarray, bins: int, limits: tuple | None, weights=None) -> Peers:
    def own_limits() -> tuple:
        # These peers leave out the right edge, so the maximum needs a little room.
        return limits or (float(x.min()), float(np.nextafter(x.max(), np.inf)))

    t, w = torch.from_numpy(x), None if weights is None else torch.from_numpy(weights)
    peers: Peers = {
        "numpy": lambda: np.histogram(x, bins, limits, weights=weights)[0],
        "fast-histogram": lambda: fast_histogram.histogram1d(x, bins, own_limits(), weights),
        **pygram11_variants(lambda: pygram11.fix1d(x, bins, own_limits(), weights)[0]),
        **boost_variants(lambda: [bh.axis.Regular(bins, *own_limits())], x, weights=weights),
        **torch_variants(
            "torch.histogram", lambda: torch.histogram(t, bins, range=limits, weight=w)[0]
        ),
    }
    if weights is None:
        peers |= torch_variants("torch.histc", lambda: torch.histc(t, bins, *(limits or (0, 0))))
        peers |= opencv_variants(x, bins, own_limits)
    return peers


def uneven(x: np.ndarray, edges: np.ndarray) -> Peers:
    t, e = torch.from_numpy(x), torch.from_numpy(edges)
    return {
        "numpy": lambda: np.histogram(x, edges)[0],
        **pygram11_variants(lambda: pygram11.var1d(x, edges)[0]),
        **boost_variants(lambda: [bh.axis.Variable(edges)], x),
        **torch_variants("torch.histogram", lambda: torch.histogram(t, e)[0]),
    }


def logarithmic(x: np.ndarray, edges: np.ndarray) -> Peers:
    def axes() -> list:
        return [
            bh.axis.Regular(len(edges) - 1, edges[0], edges[-1], transform=bh.axis.transform.log)
        ]

    with_transform = {f"{name}, log axis": call for name, call in boost_variants(axes, x).items()}
    return uneven(x, edges) | with_transform


def grid(points: np.ndarray, bins: int, limits: tuple) -> Peers:
    """Peers that want separate columns get them, made beforehand."""
    x, y, t = points[:, 0].copy(), points[:, 1].copy(), torch.from_numpy(points)
    return {
        "numpy": lambda: np.histogramdd(points, bins, [limits, limits])[0],
        "fast-histogram": lambda: fast_histogram.histogram2d(x, y, bins, [limits, limits]),
        **pygram11_variants(lambda: pygram11.fix2d(x, y, bins, [limits, limits])[0]),
        **boost_variants(lambda: [bh.axis.Regular(bins, *limits) for _ in "xy"], x, y),
        **torch_variants(
            "torch.histogramdd", lambda: torch.histogramdd(t, [bins, bins], range=limits * 2)[0]
        ),
    }


def ids(x: np.ndarray, count: int) -> Peers:
    """The histogram libraries are told the number of ids, which bincount has to find."""
    t = torch.from_numpy(x)
    peers: Peers = {
        "numpy": lambda: np.bincount(x, minlength=count),
        "fast-histogram": lambda: fast_histogram.histogram1d(x, count, (0, count)),
        **boost_variants(lambda: [bh.axis.Integer(0, count)], x),
        **opencv_variants(x, count, lambda: (0, count)),
        **ihist_variants(x, count),
    }
    if x.dtype != "uint16":
        peers |= torch_variants("torch.bincount", lambda: torch.bincount(t, minlength=count))
    if x.itemsize >= 4:
        peers |= pygram11_variants(lambda: pygram11.fix1d(x, count, (0, count))[0])
    return peers


def rows(x: np.ndarray, bins: int, limits: tuple) -> Peers:
    """No peer has one call for this, so each loops, or gets a row number for every value."""
    numbers, flat = np.repeat(np.arange(len(x), dtype=x.dtype) + 0.5, x.shape[1]), x.ravel()
    shape, both = (len(x), bins), [(0, len(x)), limits]
    return {
        "numpy": lambda: [np.histogram(row, bins, limits)[0] for row in x],
        "fast-histogram": lambda: [fast_histogram.histogram1d(row, bins, limits) for row in x],
        "fast-histogram 2-D": lambda: fast_histogram.histogram2d(numbers, flat, shape, both),
        **pygram11_variants(lambda: pygram11.fix2d(numbers, flat, shape, both)[0]),
        **boost_variants(
            lambda: [bh.axis.Regular(n, *r) for n, r in zip(shape, both, strict=True)],
            numbers,
            flat,
        ),
        **torch_variants(
            "torch.histc",
            lambda: torch.stack([torch.histc(row, bins, *limits) for row in torch.from_numpy(x)]),
        ),
    }
