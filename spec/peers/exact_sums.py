"""Sums, means and variances of tensors and profiles against Python's exact fractions."""

from fractions import Fraction

import numpy as np
from lua_host import Lua

random, lua = np.random.default_rng(1), Lua()


def check(expression: str, exact: Fraction, error: float) -> None:
    found = Fraction(lua.array(expression).item())
    assert abs(found - exact) <= error, (expression, float(found), float(exact))


def last_place(value: Fraction) -> float:
    return float(np.spacing(abs(float(value))))


CASES = 300
for _ in range(CASES):
    length, offset = int(10 ** random.uniform(0.4, 4.5)), 10 ** random.uniform(-20, 100)
    x = offset * random.choice((-1, 1)) + random.normal(
        0, offset * 10 ** random.uniform(-16, -3), length
    )
    lua.lend("x", np.sort(x) if random.random() < 0.3 else x)
    values = [Fraction(value) for value in x]
    total = sum(values)
    mean = total / length
    variance = sum((value - mean) ** 2 for value in values) / length
    check("x:sum()", total, 0.51 * last_place(total))
    check("x:mean()", mean, 0.51 * last_place(mean))
    check("x:var()", variance, 1e-14 * variance)
    lua.run("p = bw.profile(bw.axis.integer(0, 1)):fill(bw.zeros(#x), { sample = x })")
    check("p:sums()", total, last_place(total))
    check("p:means()", mean, last_place(mean))
    check("p:stds({ ddof = 0 }) ^ 2", variance, 1e-11 * variance)
print(CASES, "sums, means and variances agree")
