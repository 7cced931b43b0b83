"""Exact counts by searching the edges, to check every timed result against."""

import numpy as np


def regular_edges(x: np.ndarray, bins: int, limits: tuple) -> np.ndarray:
    return np.linspace(*limits, bins + 1).astype(x.dtype)


def bins_of(x: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin, or -1."""
    found = np.searchsorted(edges, x, side="right") - 1
    found[x == edges[-1]] = len(edges) - 2
    found[found == len(edges) - 1] = -1
    return found


def counts(x: np.ndarray, edges: np.ndarray, weights=None) -> np.ndarray:
    if weights is None:  # sorted keys make the search quick
        x = np.sort(x)
    return np.bincount(bins_of(x, edges) + 1, weights, minlength=len(edges))[1:]


def grid_counts(first: np.ndarray, second: np.ndarray, shape: tuple) -> np.ndarray:
    inside = (first >= 0) & (second >= 0)
    cells = first[inside] * shape[1] + second[inside]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
