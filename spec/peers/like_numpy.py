"""Estimators, promotion and the byte example, beside NumPy."""

import itertools
import shutil
import subprocess

import numpy as np
from lua_host import Lua

DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 int64 float16 float32 float64".split()
random, lua = np.random.default_rng(1), Lua()

for case in range(200):
    x = [random.normal, random.exponential, random.poisson][case % 3](
        3, size=random.integers(1, 400)
    )
    limits = (1, 6) if case % 4 == 0 else None
    lua.lend("x", x)
    for name in ("auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"):
        options = f'bins = "{name}", range = {"{1, 6}" if limits else "nil"}, decimal_edges = false'
        ours = lua.array(f"bw.histogram_bin_edges(x, {{{options}}})")
        assert np.array_equal(ours, np.histogram_bin_edges(x, name, limits)), (case, name)

for left, right, operator in itertools.product(DTYPES, DTYPES, "+-*/%^"):
    a, b = random.integers(-100, 100, 50).astype(left), random.integers(0, 4, 50).astype(right)
    lua.lend("a", a)
    lua.lend("b", b)
    operate = {
        "+": np.add,
        "-": np.subtract,
        "*": np.multiply,
        "/": np.divide,
        "%": np.mod,
        "^": np.power,
    }[operator]
    if operator in "+-*^" and "float" not in left + right:  # which binwise does in int64
        if np.abs(operate(a.astype("float64"), b)).max() >= 2.0**63:
            continue
        a, b = a.astype("int64"), b.astype("int64")
    ours = lua.array(f"a {operator} b")
    theirs = operate(a, b)
    assert ours.dtype == theirs.dtype, (left, operator, right)
    assert np.allclose(ours, theirs, rtol=1e-6 if operator == "^" else 0, atol=0, equal_nan=True), (
        left,
        operator,
        right,
    )

binary = shutil.which("luajit")
lines = subprocess.check_output(
    ["luajit", "examples/byte_entropy.lua", binary], text=True
).splitlines()
counts = np.bincount(np.fromfile(binary, "uint8"))
assert {int(byte, 16): int(n) for byte, n in map(str.split, lines[1:])} == {
    byte: n for byte, n in enumerate(counts) if n
}
shares = counts[counts > 0] / counts.sum()
assert f"{-(shares * np.log2(shares)).sum():.6f} bits" in lines[0]
print(f"Estimators and arithmetic equal NumPy's, and so does {binary}: {lines[0]}")
