"""Exact counts by searching the edges, to check every timed result against."""

from fractions import Fraction

import numpy as np

TYPED_DIGITS = 11


def regular_edges(x: np.ndarray, bins: int, limits: tuple) -> np.ndarray:
    """Decimal edges between ends that were typed, and otherwise NumPy's."""
    if any(float(f"{end:.{TYPED_DIGITS}g}") != end for end in limits):
        return np.linspace(*limits, bins + 1).astype(x.dtype)
    lo, hi = (Fraction(repr(float(end))) for end in limits)
    unit = lo.denominator * hi.denominator
    first, span = int(lo * unit), int((hi - lo) * unit)
    return np.array([(first * bins + i * span) / (unit * bins) for i in range(bins + 1)], x.dtype)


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
