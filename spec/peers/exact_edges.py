"""Decimal and logarithmic edges against Python's exact fractions, on random ranges."""

import math
import random
from fractions import Fraction

import numpy as np
from lua_host import Lua, LuaError

lua = Lua()
random.seed(1)


def nearest(value: Fraction, dtype: type) -> float:
    guess = dtype(float(value))
    around = (np.nextafter(guess, dtype(-np.inf)), guess, np.nextafter(guess, dtype(np.inf)))
    return min(
        (edge for edge in around if np.isfinite(edge)),
        key=lambda edge: (abs(Fraction(float(edge)) - value), edge.tobytes()[0] % 2),
    )


def random_end(power: int) -> float:
    if random.random() < 0.2:
        return math.ldexp(random.choice((-1, 1)), round(power * 3.3))
    return float(f"{random.uniform(-9, 9):.{random.randint(0, 16)}f}e{power}")


def check_decimal(dtype: type, least_power: int, greatest_power: int) -> int:
    power = random.randint(least_power, greatest_power)
    other = random.choice((power, power, random.randint(least_power, greatest_power)))
    lo, hi = sorted((random_end(power), random_end(other)))
    if random.random() < 0.2:  # so narrow that ties are common
        hi = lo + random.randint(1, 400) * float(np.spacing(dtype(abs(lo))))
    if lo == hi:
        return 0
    bins, first, last = random.randint(1, 60), Fraction(repr(lo)), Fraction(repr(hi))
    expected = [nearest(first + (last - first) * i / bins, dtype) for i in range(bins + 1)]
    options = f"{{bins = {bins}, range = {{{lo!r}, {hi!r}}}, decimal_edges = true}}"
    try:
        edges = lua.array(f'bw.histogram_bin_edges(bw.zeros(0, "{dtype.__name__}"), {options})')
    except LuaError:
        assert len(set(expected)) <= bins, options
        return 0
    assert list(edges) == expected, options
    return len(edges)


def check_default(dtype: type) -> int:
    """A range from the data, in enough bins to come near the limits of each formula."""
    digits = random.randint(1, 9 if dtype is np.float32 else 11)
    power = random.randint(-8, 6)
    ends = sorted(dtype(f"{random.uniform(-9, 9):.{digits - 1}f}e{power}") for _ in "ab")
    bins, (first, last) = int(10 ** random.uniform(0, 5)), (Fraction(str(end)) for end in ends)
    if (last - first) / bins < 4 * np.spacing(max(-ends[0], ends[1])):
        return 0
    lua.lend("x", np.array(ends))
    edges = lua.array(f"bw.histogram_bin_edges(x, {{bins = {bins}}})")
    chosen = random.sample(range(bins + 1), min(bins, 50))
    for i in chosen:
        assert edges[i] == nearest(first + (last - first) * i / bins, dtype), (ends, bins, i)
    return len(chosen)


def is_short_decimal(value: Fraction) -> bool:
    return Fraction(f"{float(value):.14e}") == value


def check_log() -> int:
    ratio = Fraction(random.randint(2, 40), random.choice((1, 1, 2, 3, 4, 5, 7, 10)))
    steps, parts = random.randint(2, 12), random.randint(1, 4)
    start = random.choice((2, 10)) ** Fraction(random.randint(-60, 60))
    exact = [start * ratio.denominator**steps * ratio**k for k in range(steps + 1)]
    is_exact = [Fraction(float(edge)) == edge or is_short_decimal(edge) for edge in exact]
    if ratio <= 1 or not (is_exact[0] and is_exact[-1]):
        return 0
    call = f"bw.axis.log({steps * parts}, {float(exact[0])!r}, {float(exact[-1])!r})"
    edges = lua.array(f"bw.accumulator({call}):edges()")[::parts]
    for edge, wanted, must_match in zip(edges, exact, is_exact, strict=True):
        assert edge == float(wanted) or not must_match, call
    return sum(is_exact)


print(sum(check_decimal(np.float64, -322, 307) for _ in range(4000)), "float64 decimal edges agree")
print(sum(check_decimal(np.float32, -44, 37) for _ in range(4000)), "float32 decimal edges agree")
for kind in (np.float64, np.float32):
    print(sum(check_default(kind) for _ in range(4000)), kind.__name__, "default edges agree")
print(sum(check_log() for _ in range(20000)), "exact log edges agree")
