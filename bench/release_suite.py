"""The rows of the table, beside an earlier commit. Words choose the rows whose names hold them."""

import sys
from functools import partial

import numpy as np
from lua_host import Lua, LuaError
from race import describe_machine, show_time, side_by_side
from table_suite import workloads


def main() -> None:
    sides, words = (Lua(), Lua(sys.argv[1])), sys.argv[2:]
    print(describe_machine(sides[0]))
    print("| workload | now | then | times as long |\n| --- | --: | --: | --: |")
    for name, set_up in workloads():
        if words and not any(word in name for word in words):
            continue
        arrays, call, _, exact = set_up()
        try:
            for lua in sides:
                for lua_name, array in arrays.items():
                    lua.lend(lua_name, array)
            assert np.allclose(sides[0].array(call), exact, rtol=1e-9, atol=0), f"{name} is wrong"
            # Its edges may differ in their last digits, which moves values between bins.
            assert np.isclose(sides[1].array(call).sum(), exact.sum()), f"{name} was another job"
        except LuaError as error:
            print(f"| {name} | | {str(error).split('binwise.')[-1]} | |")
            continue
        now, then = side_by_side([partial(lua.seconds, call) for lua in sides])
        print(f"| {name} | {show_time(now)} | {show_time(then)} | {now / then:.2f} |", flush=True)


if __name__ == "__main__":
    main()
