"""Sorting, quantiles, reductions, roundings and the routing example, beside NumPy and PyTorch."""

import itertools

import numpy as np
import routing
import torch
from lua_host import Lua

DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 int64 float16 float32 float64".split()
METHODS = "linear lower higher nearest midpoint inverted_cdf".split()
random, lua = np.random.default_rng(1), Lua()


def check(expression: str, theirs: object, tolerance: float = 0) -> None:
    ours, theirs = lua.array(expression), np.asarray(theirs)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (expression, ours, theirs)
    assert np.allclose(ours, theirs, tolerance, 0, equal_nan=True), (expression, ours, theirs)


for dtype, shape in itertools.product(DTYPES, [(7, 1), (30, 11), (3, 40_000)]):
    x = random.normal(0, 20, shape).astype(dtype)
    lua.lend("x", x)
    rounding = 4 * np.finfo(np.result_type(dtype, "float16")).eps
    for axis in (0, 1):
        dim, q = axis + 1, random.integers(0, 101, random.integers(1, 7)) / 100
        lua.lend("q", q)
        check(f"x:sort({dim})", np.sort(x, axis))
        check(f"x:argsort({dim})", np.argsort(x, axis, kind="stable"))
        check(f"x:median({dim})", np.median(x.astype("float64"), axis))
        for method in METHODS:
            theirs = np.quantile(x.astype("float64"), q, axis, method=method)
            if method == "inverted_cdf":  # NumPy can take 0.07 of 100 values for more than 7
                theirs = np.quantile(x.astype("float64"), q * (1 - 1e-15), axis, method=method)
            if method == "midpoint":  # which NumPy rounds twice
                ends = [np.quantile(x.astype("float64"), q, axis, method=m) for m in METHODS[1:3]]
                assert np.allclose(theirs, np.mean(ends, 0))
                theirs = np.mean(ends, 0)
            check(f'x:quantile(q, {dim}, {{method = "{method}"}})', theirs)
        for name in ("argmin", "any", "all"):
            check(f"x:{name}({dim}, {{keepdim = true}})", getattr(x, name)(axis, keepdims=True))
        spread = x.std(axis, "float64", ddof=1).astype(dtype if "float" in dtype else "float64")
        check(f"x:std({dim}, {{ddof = 1}})", spread, max(rounding, 1e-13))
        check(f"x:take({{{{0, 0}}}}, {dim})", x.take([[0, 0]], axis))
    values, counts = np.unique(x, return_counts=True)
    check("bw.unique(x)", values)
    check("select(2, bw.unique(x))", counts)
    check("x:nonzero()", np.flatnonzero(x))
    check("x:floor_divide(x:flip(1))", x // x[::-1])
    check("x:maximum(x:flip(1))", np.maximum(x, x[::-1]))
    for name in ("ceil", "isfinite", "log2", "log10", *(["round"] if dtype != "bool" else [])):
        given = x.astype("float64") if "log" in name and "float" not in dtype else x
        check(f"x:{name}()", getattr(np, name)(given), rounding if "log" in name else 0)
print("Sorts, quantiles, reductions and roundings equal NumPy's.")

for tokens, experts, top_k in [(16384, 128, 8), (1000, 8, 2), (300, 300, 20)]:
    # No two logits of a token are so close that rounding could order their shares differently.
    ranks = (random.normal(size=(tokens, experts)) + np.linspace(0, 1, experts)).argsort().argsort()
    logits = (ranks / experts * random.uniform(2, 9, (tokens, 1))).astype("float32")
    capacity = 1.25 * tokens * top_k / experts
    lua.lend("x", logits)
    lua.run(f'routed = require("examples.route_tokens")(x, {top_k}, {capacity})')
    theirs = routing.route(torch.from_numpy(logits), top_k, capacity)
    assert (theirs["gates"] == 0).any(), "nothing was dropped"
    check("routed.tokens", theirs["tokens"])
    check("routed.load", theirs["load"])
    check("routed.gates", theirs["gates"], 1e-6)
    check("routed.loss", theirs["loss"].double(), 1e-6)
print("The routing example equals PyTorch.")
