"""Segment sums, products and everyday array calls, beside NumPy, SciPy, PyTorch and safetensors."""

import itertools
import json
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy
import scipy.special
import torch
from lua_host import Lua

DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 int64 float16 float32 float64".split()
random, lua, checked = np.random.default_rng(1), Lua(), []


def lend(**arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        lua.lend(name, array)


def check(expression: str, theirs: object, dtype: object = None, gap: float = 0) -> None:
    """With `dtype`, theirs is rounded to that, and may differ by such a rounding or by `gap`."""
    ours, theirs = lua.array(expression), np.asarray(theirs, dtype)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (expression, ours, theirs)
    if dtype and ours.dtype.kind == "f":
        tolerance = max(np.finfo(dtype).eps, 1e-12)
        assert np.allclose(ours, theirs, tolerance, gap, True), (expression, ours, theirs)
    else:
        assert np.array_equal(ours, theirs, equal_nan=True), (expression, ours, theirs)
    checked.append(expression)


def draw(shape: object, dtype: str, spread: float = 20) -> np.ndarray:
    values = random.normal(0, spread, shape)
    return (
        values > 0
        if dtype == "bool"
        else (np.abs(values) if "uint" in dtype else values).astype(dtype)
    )


def widest(dtype: str) -> str:
    return "float64" if "float" in dtype else "int64"


def rearranging(x: np.ndarray) -> None:
    dtype = x.dtype.name
    check("x:flatten()", x.flatten())
    check("x:permute({3, 1, 2})", x.transpose(2, 0, 1))
    check("x:tile({2, 1, 1, 3})", np.tile(x, (2, 1, 1, 3)))
    check("x:roll(-5)", np.roll(x, -5))
    check("x:repeat_interleave(2)", np.repeat(x, 2))
    check("bw.tensor({x, x:flip(1)})", np.array([x, x[::-1]]))
    for offset, (first, second) in itertools.product((-2, 0, 1, 99), ((0, 1), (2, 0))):
        check(f"x:diagonal({offset}, {first + 1}, {second + 1})", x.diagonal(offset, first, second))
    for axis in range(3):
        counts = random.integers(0, 3, x.shape[axis])
        lend(counts=counts)
        check(f"x:repeat_interleave(counts, {axis + 1})", np.repeat(x, counts, axis))
        check(f"x:roll(7, {axis + 1})", np.roll(x, 7, axis))
        check(f"x:diff({axis + 1})", np.diff(x if "float" in dtype else x.astype("i8"), axis=axis))
    for dims in (1, 2, 3):
        mask, changed = random.random(x.shape[:dims]) < 0.5, x.copy()
        changed[mask] = x[mask][::-1]
        lend(mask=mask)
        check("x[mask]", x[mask])
        lua.run("changed = x:clone(); changed[mask] = x[mask]:flip(1)")
        check("changed", changed)


def searching(x: np.ndarray) -> None:
    known = np.sort(draw(40, x.dtype.name))
    fp = random.normal(size=40)
    lend(known=known, fp=fp)
    for side in ("left", "right"):
        call = f'bw.searchsorted(known, x, {{side = "{side}", dtype = "uint8"}})'
        check(call, np.searchsorted(known, x, side), "uint8")
    check("x:isin(known)", np.isin(x, known))
    check("select(3, bw.unique(x, {inverse = true}))", np.unique(x, return_inverse=True)[1])
    check("bw.interp(x, known, fp, {left = 9})", np.interp(x, known, fp, left=9), "float64", 1e-14)
    for factor in (1, 1 + 9e-6, 1.001):
        near = x * np.float64(factor)
        lend(near=near)
        check("x:allclose(near, {equal_nan = true})", np.allclose(x, near, equal_nan=True))


def reducing(x: np.ndarray) -> None:
    dtype, wide = x.dtype.name, x.astype("float64")
    real = dtype if "float" in dtype else "float64"
    weights = random.integers(1, 9, x.shape) / 4
    lend(weights=weights)
    for axes in ((0,), (2,), (0, 2)):
        dim = "dim = {" + ", ".join(str(axis + 1) for axis in axes) + "}"
        check(f"x:logsumexp({{{dim}}})", scipy.special.logsumexp(wide, axes), real, 1e-13)
        for name in ("sum", "mean", "var", "std", "min", "max", "median"):
            own = {
                "sum": real if "float" in dtype else "int64",
                "min": dtype,
                "max": dtype,
                "median": "float64",
            }
            theirs = getattr(np, "nan" + name)(wide, axes)
            check(f"x:{name}({{{dim}, skip_nan = true}})", theirs, own.get(name, real), 1e-11)
        mean = np.average(wide, axes, weights, keepdims=True)
        check(f"x:mean({{{dim}, weights = weights, keepdim = true}})", mean, real, 1e-12)
        variance = np.average((wide - mean) ** 2, axes, weights)
        check(f"x:var({{{dim}, weights = weights}})", variance, real, 1e-12)
        check(f"x:std({{{dim}, weights = weights}})", np.sqrt(variance), real, 1e-12)
    for axis in (0, 2):
        q = [0, 0.13, 0.5, 1]
        theirs = np.nanquantile(wide, q, axis, method="inverted_cdf", weights=weights)
        options = '{method = "inverted_cdf", weights = weights, skip_nan = true}'
        check(f"x:quantile({{0, 0.13, 0.5, 1}}, {axis + 1}, {options})", theirs)
        check(f"x:argmin({axis + 1}, {{skip_nan = true}})", np.nanargmin(wide, axis))
    product = dtype if "float" in dtype else "int64"
    check("x:prod(1, {skip_nan = true})", np.nanprod(x, 0, widest(dtype)), product)
    check("x:cumprod(1)", np.cumprod(x, 0, widest(dtype)), product)


def bits(x: np.ndarray) -> None:
    for name in ("and", "or", "xor"):
        check(f"bw.bitwise_{name}(x, x:flip(1))", getattr(np, f"bitwise_{name}")(x, x[::-1]))
    check("x:bitwise_not()", ~x)
    check("x:bitwise_left_shift(40)", x.astype("int64") << 40)
    check("x:bitwise_right_shift(2)", x >> 2)


for dtype, shape in itertools.product(DTYPES, [(4, 3, 5), (6, 70, 130)]):
    x = draw(shape, dtype)
    if "float" in dtype:
        x[1, 1, ::2] = np.nan
    lend(x=x)
    for part in (rearranging, searching, reducing, *([] if "float" in dtype else [bits])):
        part(x)

SHAPES = [((5,), (5,)), ((5,), (2, 5, 3)), ((2, 1, 4, 5), (3, 5, 2)), ((600, 70), (70, 300))]
for dtype, (left, right) in itertools.product(DTYPES, SHAPES):
    a, b = draw(left, dtype, 3), draw(right[::-1], dtype, 3).T
    lend(a=a, b=b)
    exact = a.astype(widest(dtype)) @ b.astype(widest(dtype))
    gap = 1e-12 if dtype == "float64" else 2e-4
    check("a:matmul(b)", exact, dtype if "float" in dtype else "int64", gap)
    if len(right) == 1:
        check("a:dot(b)", exact, "float64")

for dtype, width, groups in itertools.product(
    ("float32", "float64", "int8"), (1, 2, 64), (3, 5000)
):
    values, ids = draw((100_000, width), dtype), random.integers(0, groups, (100_000, 3))
    rows = random.integers(0, len(ids), 70_000)
    lend(values=values, ids=ids, rows=rows)
    chosen = torch.from_numpy(values[rows]).double()
    theirs = [
        chosen.new_zeros(groups, width).index_add_(0, torch.from_numpy(column), chosen)
        for column in ids[rows].T.copy()
    ]
    call = f"bw.segment_sum(values, ids, {groups}, {{rows = rows}})"
    check(call, torch.stack(theirs).numpy(), dtype if dtype == "float32" else "float64", 1e-9)

check("bw.eye(3, 5)", np.eye(3, 5))
check("bw.arange(7)", np.arange(7))
check("bw.random(1):permutation(1000):sort()", np.sort(random.permutation(1000)))
for indexing, k in itertools.product(("xy", "ij"), range(3)):
    grids = np.meshgrid([1.0, 2], [3.0, 4, 5], [6.0], indexing=indexing)
    call = f'bw.meshgrid({{1, 2}}, {{3, 4, 5}}, {{6}}, {{indexing = "{indexing}"}})'
    check(f"select({k + 1}, {call})", grids[k])

with tempfile.TemporaryDirectory() as folder:
    model, files = {f"layer.{k}.weight": draw((3, 4), "float16") for k in range(3)}, {}
    for k, name in enumerate(model):
        files[name] = f"model-0000{k + 1}-of-00003.safetensors"
        safetensors.numpy.save_file({name: model[name]}, f"{folder}/{files[name]}")
    index = Path(folder, "model.safetensors.index.json")
    index.write_text(json.dumps({"metadata": {"total_size": 72}, "weight_map": files}, indent=2))
    for name, tensor in model.items():
        check(f'bw.load_safetensors("{index}")["{name}"]', tensor)

print(f"{len(checked)} segment sums, products and array calls agree with NumPy, SciPy and PyTorch.")
