"""The ports beside PyTorch and Paddle themselves.

Those libraries round differently at an edge, so a count may differ by as many values as lie next
to one. Any other difference fails, unless docs/porting.md lists it and it is shown here.
"""

import numpy as np
import paddle
import torch
from lua_host import Lua, LuaError

random, lua = np.random.default_rng(1), Lua()
lua.run('torch, paddle = require("binwise.compat.torch"), require("binwise.compat.paddle")')
slips = compared = 0


def near_an_edge(x: np.ndarray, edges: np.ndarray) -> bool:
    return bool((np.abs(x.reshape(-1, 1) - edges) <= 2e-6 * np.abs(edges).max(initial=1)).any())


def compare(expression: str, theirs, may_slip: bool = False) -> np.ndarray:
    global slips, compared
    ours, theirs = lua.array(expression), theirs.numpy()
    compared += 1
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (expression, ours, theirs)
    if not np.allclose(ours, theirs, rtol=1e-4, atol=1e-5, equal_nan=True):
        assert may_slip, (expression, ours, theirs)
        slips += 1
    return ours


def check_one_axis(
    x: np.ndarray, w: np.ndarray, bins: int, lo: float, hi: float, density: bool
) -> None:
    lua.lend("x", x)
    lua.lend("w", w)
    t, p, flag = torch.from_numpy(x), paddle.to_tensor(x), str(density).lower()
    limits = f"bins = {bins}, min = {lo}, max = {hi}"
    edges = np.linspace(*((lo, hi) if lo < hi else (x.min(), x.max())), bins + 1)
    slip = near_an_edge(x, edges[1:-1]) or (lo < hi and near_an_edge(x, edges))

    compare(f"paddle.histogram(x, {{{limits}}})", paddle.histogram(p, bins, lo, hi), slip)
    if x.dtype.kind != "f":
        return
    compare(
        f"paddle.histogram_bin_edges(x, {{{limits}}})", paddle.histogram_bin_edges(p, bins, lo, hi)
    )
    theirs = paddle.histogram(p, bins, lo, hi, paddle.to_tensor(w), density)
    compare(f"paddle.histogram(x, {{{limits}, weight = w, density = {flag}}})", theirs, slip)
    compare(f"torch.histc(x, {{{limits}}})", torch.histc(t, bins, lo, hi), slip)

    given = f"range = {{{lo}, {hi}}}," if lo else ""
    hist, their_edges = torch.histogram(
        t, bins, range=(lo, hi) if lo else None, weight=torch.from_numpy(w), density=density
    )
    call = f"torch.histogram(x, {{bins = {bins}, {given} weight = w, density = {flag}}})"
    compare(call, hist, slip)
    lua.lend("edges", compare(f"select(2, {call})", their_edges))
    compare(
        "torch.histogram(x, {bins = edges})", torch.histogram(t, torch.tensor(lua.lent["edges"]))[0]
    )


def check_points(x: np.ndarray, density: bool) -> None:
    lua.lend("x", x)
    slip = near_an_edge(x, np.arange(-3, 3.1, 0.5))
    hist = torch.histogramdd(torch.from_numpy(x), [3, 4], range=[-3, 3, -1, 1], density=density)[0]
    compare(
        f"torch.histogramdd(x, {{bins = {{3, 4}}, range = {{-3, 3, -1, 1}}, density = {str(density).lower()}}})",
        hist,
        slip,
    )
    compare("torch.histogramdd(x, {bins = 3})", torch.histogramdd(torch.from_numpy(x), 3)[0])


def show_corner(name: str, expression: str, theirs) -> None:
    def outcome(call) -> str:
        try:
            result = call()
            return f"{result.dtype} {result.tolist()}"
        except (LuaError, RuntimeError, ValueError, OSError, NotImplementedError):
            return "an error"

    print(
        f"{name}: binwise {outcome(lambda: lua.array(expression))}; theirs {outcome(lambda: theirs().numpy())}"
    )


for case in range(600):
    dtype = ("float32", "float64", "int64")[case % 3]
    values = np.round(random.normal(0, 3, random.integers(2, 200)), random.choice([1, 6]))
    values = np.full(5, 3.0) if case % 20 < 3 else values
    lo, hi = [(0.0, 0.0), (2.0, 2.0), (-3.0, 5.0), (-1.5, 7.25)][
        random.integers(3 if dtype == "int64" else 4)
    ]
    weights = random.uniform(0.5, 2, len(values)).astype(dtype)
    check_one_axis(
        values.astype(dtype), weights, int(random.integers(1, 30)), lo, hi, bool(case % 2)
    )
    check_points(
        random.normal(0, 1, (50, 2)).astype(("float32", "float64")[case % 2]), case % 4 < 2
    )
print(f"{compared} results compared; {slips} differ, each with a value next to an edge")

one_two = paddle.to_tensor([1.0, 2.0])
show_corner(
    "histc of integers",
    'torch.histc(bw.tensor({1, 2}, "int64"), {bins = 2})',
    lambda: torch.histc(torch.tensor([1, 2]), 2),
)
show_corner(
    "Paddle, density of nothing",
    "paddle.histogram({1, 2}, {bins = 2, min = 5, max = 6, density = true})",
    lambda: paddle.histogram(one_two, 2, 5, 6, density=True),
)
show_corner(
    "Paddle, empty with density",
    "paddle.histogram({}, {bins = 2, density = true})",
    lambda: paddle.histogram(one_two[:0], 2, density=True),
)
show_corner(
    "Paddle, integers in a fractional range",
    'paddle.histogram(bw.tensor({0, 1, 2}, "int64"), {bins = 2, min = 0.5, max = 2.5})',
    lambda: paddle.histogram(paddle.to_tensor([0, 1, 2]), 2, 0.5, 2.5),
)
show_corner(
    "Paddle, edges of integers",
    'paddle.histogram_bin_edges(bw.tensor({3, 3}, "int64"), {bins = 2})',
    lambda: paddle.histogram_bin_edges(paddle.to_tensor([3, 3]), 2),
)
show_corner(
    "Paddle, NaN in x's range",
    "paddle.histogram({1, 0/0, 2}, {bins = 2})",
    lambda: paddle.histogram(paddle.to_tensor([1.0, np.nan, 2.0]), 2),
)
show_corner(
    "Paddle, a range past int32",
    "paddle.histogram({1, 2}, {bins = 2, min = 0, max = 1e12})",
    lambda: paddle.histogram(one_two, 2, 0, 1e12),
)
