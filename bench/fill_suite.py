"""h:fill, beside the plain call that counts the same values into the same bins."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import table_suite as table
from lua_host import Lua
from race import describe_machine, show_time, side_by_side

REGULAR = f"bw.axis.regular(256, {table.LIMITS[0]}, {table.LIMITS[1]})"


def with_underflow() -> tuple:
    x = table.uniform("float64")
    x[::100] = -9
    return table.regular(x, 256)


def workloads() -> Iterator[tuple]:
    """The name, the axis, and the set-up of the plain call."""
    integers = partial(table.random.integers, 0, 256, table.N)
    yield "float32", REGULAR, lambda: table.regular(table.uniform("float32"), 256)
    yield "float64", REGULAR, lambda: table.regular(table.uniform("float64"), 256)
    yield "float64, 1% below the axis", REGULAR, with_underflow
    yield "decimal edges", "bw.axis.regular(500, -10, 40)", table.decimal
    for dtype in ("uint8", "int32", "int64"):
        set_up = partial(table.ids, call="bw.int_bincount(x, 0, 256)")
        yield f"{dtype} ids", "bw.axis.integer(0, 256)", lambda d=dtype, s=set_up: s(integers(d))
    yield "float64 with weights", REGULAR, table.weighted


def check(lua: Lua, fill: str, x: np.ndarray, weights: np.ndarray | None) -> None:
    """An accumulator's edges are float64 even for float32 values, so it has a reference of its own."""
    exact = table.reference.counts(x.astype("float64"), lua.array("h:edges()"), weights)
    assert np.allclose(lua.array(f"{fill}:counts()"), exact, rtol=1e-9, atol=0), f"{fill} is wrong"


def main() -> None:
    lua = Lua()
    print(describe_machine(lua))
    print("| values | h:fill | the plain call | of its speed |\n| --- | --: | --: | --: |")
    for name, axis, set_up in workloads():
        arrays, call, _, exact = set_up()
        for lua_name, array in arrays.items():
            lua.lend(lua_name, array)
        lua.run(f"h = bw.accumulator({axis})")
        fill = "h:fill(x, {weights = w})" if "w" in arrays else "h:fill(x)"
        check(lua, fill, arrays["x"], arrays.get("w"))
        assert np.allclose(lua.array(call), exact, rtol=1e-9, atol=0), f"{call} is wrong"
        filling, plain = side_by_side([partial(lua.seconds, code) for code in (fill, call)])
        print(f"| {name} | {show_time(filling)} | {show_time(plain)} | {plain / filling:.2f} |")

    x = 10 ** table.random.uniform(-3, 3, 100)
    lua.lend("x", x)
    for kind in ("log", "regular"):
        lua.run(f"h = bw.accumulator(bw.axis.{kind}(100000, 1e-3, 1e3)); by_{kind} = h")
        check(lua, "h:fill(x)", x, None)
    log, regular = side_by_side(
        [partial(lua.seconds, f"by_{k}:fill(x)") for k in ("log", "regular")]
    )
    print(
        f"\n100 values into 100,000 bins: {show_time(log)} on a log axis, {show_time(regular)} on a regular one"
    )


if __name__ == "__main__":
    main()
