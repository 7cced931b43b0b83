"""Each spelling in the porting guide, beside the array API standard's own implementation."""

import inspect
import re
from pathlib import Path

import array_api_strict as xp
import numpy as np
from lua_host import Lua

xp.set_array_api_strict_flags(api_version="2024.12")
page = Path("docs/porting.md").read_text().split("## The array API standard")[1].split("\n## ")[0]
_, same_names, other_spellings, lacking = page.split("\n### ")
random, lua = np.random.default_rng(1), Lua()
x = random.uniform(-2, 2, (3, 3))
variables = {
    "x": x,
    "y": random.uniform(-2, 2, (3, 3)).round(),
    "i": random.integers(0, 3, (3, 3)),
    "mask": x > 0,
    "v": np.sort(random.normal(size=3)),
}
for name, value in variables.items():
    lua.lend(name, value)
scope = vars(xp) | {name: xp.asarray(value) for name, value in variables.items()}


def check(standard: str, spelling: str) -> str:
    """Returns the name of the standard's function."""
    theirs = eval(standard, scope)
    are_several = isinstance(theirs, list | tuple)
    for k, part in enumerate(theirs if are_several else [theirs]):
        ours, part = (
            lua.array(f"({spelling})[{k + 1}]" if are_several else spelling),
            np.from_dlpack(part),
        )
        if standard.startswith("unique_values"):  # whose order is left open
            part = np.sort(part)
        assert ours.shape == part.shape and (ours.dtype == part.dtype or ours.ndim == 0), standard
        assert standard.startswith("empty") or np.allclose(ours, part, 1e-14, 1e-15, True), standard
    return standard.split("(")[0]


spelled = [check(*row) for row in re.findall(r"\| `(.*?)` \| `(.*?)` \|", other_spellings)]
for name in re.findall(r"`(.*?)`", same_names):
    first = "i" if name.startswith("bitwise") else "mask" if name.startswith("logical") else "x"
    second = f"{first}[::-1, :]" if "x2" in inspect.signature(scope[name]).parameters else ""
    spelled.append(
        check(f"{name}({first}, {second})", f"{first}:{name}({second and first + ':flip(1)'})")
    )

missing = re.findall(r"`(.*?)`", lacking)
assert all(inspect.isfunction(scope[name]) for name in missing)
assert len({*spelled, *missing}) == len(spelled) + len(missing) == 133
print(
    f"{len(spelled)} of the array API standard's 133 functions have a spelling that agrees with it."
)
