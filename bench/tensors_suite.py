"""Tensor operations beside NumPy, and math_int_bincount beside the same steps in PyTorch."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import peers
import torch
from lua_host import Lua
from race import describe_machine, race, show_time

N = 20_000_000
CAST_TO = {
    "float32": "int32",
    "float64": "float32",
    "int32": "float64",
    "int64": "uint8",
    "uint8": "float32",
}


def operations(x: np.ndarray, y: np.ndarray) -> Iterator[tuple]:
    """The name, the Lua expression, NumPy's call and the exact result."""
    to = CAST_TO[x.dtype.name]
    add = partial(np.add, x, y, dtype=x.dtype if x.dtype.kind == "f" else "int64")
    yield "+", "x + y", add, add()
    yield "sum", "x:sum()", x.sum, x.sum(dtype="float64")
    yield "min", "x:min()", x.min, x.min()
    yield f"cast to {to}", f'x:cast("{to}")', lambda: x.astype(to), x.astype(to)


def composed_in_torch(ids: torch.Tensor, high: int) -> torch.Tensor:
    assert ids.min() >= 0
    table = ids.new_zeros((len(ids), max(int(ids.max()) + 1, high)), dtype=torch.int32)
    ones = torch.ones((), dtype=torch.int32).expand(ids.shape)
    return table.scatter_add(1, ids, ones).sum(0).to(ids.dtype)[:high]


def main() -> None:
    lua, random = Lua(), np.random.default_rng(1)
    print(describe_machine(lua))
    print("| operation | binwise | peer | its time | ratio |\n| --- | --: | --- | --: | --: |")

    def row(name: str, call: str, rivals: dict, exact: np.ndarray) -> None:
        outcome = race(lua, call, rivals, np.asarray(exact), rounds=9)
        print(
            f"| {name} | {show_time(outcome.seconds)} | {outcome.peer} | {show_time(outcome.peer_seconds)} | {outcome.ratio:.1f}x |",
            flush=True,
        )

    for dtype in CAST_TO:
        x, y = (random.uniform(1, 100, N).astype(dtype) for _ in "xy")
        lua.lend("x", x)
        lua.lend("y", y)
        for name, call, in_numpy, exact in operations(x, y):
            row(f"{dtype} {name}", call, {"numpy": in_numpy}, exact)

    for shape in ((N // 8, 8), (1, N)):
        ids = random.integers(0, 64, shape)
        lua.lend("x", ids)
        rivals = peers.torch_variants(
            "torch", partial(composed_in_torch, torch.from_numpy(ids), 64)
        )
        row(
            f"math_int_bincount, {shape[0]:,} x {shape[1]:,}",
            "bw.math_int_bincount(x, 0, 64)",
            rivals,
            np.bincount(ids.ravel()),
        )


if __name__ == "__main__":
    main()
