"""Looks for cliffs, over many bin counts, lengths and kinds of data: of one dtype, or weighted."""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np
import peers
import reference
from lua_host import Lua
from race import describe_machine, race, show_time

LIMITS = (0.0, 1.0)
# Too slow on long input ever to be the fastest peer.
SLOW_PEERS = ("numpy", "torch")
random = np.random.default_rng(1)


def data(kind: str, length: int, dtype: str) -> np.ndarray:
    x = random.random(length, dtype)
    if kind == "normal":
        return random.standard_normal(length, dtype) / 8 + 0.5
    if kind == "sorted":
        x.sort()
    elif kind == "constant":
        x[:] = 0.3
    elif kind == "half NaN":
        x[random.random(length) < 0.5] = np.nan
    elif kind == "mostly outside":
        x *= 100
    return x


def cases() -> Iterator[tuple[str, int, int]]:
    for power in (1, 4, 6, 8, 11, 12, 14, 17, 18, 20, 22, 24):
        yield "uniform", 20_000_000, 2**power
    for length in (10, 1_000, 30_000, 300_000, 1_000_000, 200_000_000):
        yield "uniform", length, 256
    for length in (10, 300_000):
        for bins in (2**14, 2**20):
            yield "uniform", length, bins
    for kind in ("normal", "sorted", "constant", "half NaN", "mostly outside"):
        for bins in (256, 2**14, 2**22):
            yield kind, 20_000_000, bins


def floats(kind: str, length: int, bins: int, dtype: str, weighted: bool = False) -> tuple:
    """The arrays by their Lua names, a Lua expression, the peers and the exact result."""
    x = data(kind, length, dtype)
    w = random.random(length) if weighted else None
    rivals = peers.regular(x, bins, LIMITS, w)
    if length > 1_000_000:
        rivals = {name: run for name, run in rivals.items() if not name.startswith(SLOW_PEERS)}
    if kind == "half NaN":  # pygram11 counts NaN in the first bin, which is another job
        rivals = {name: run for name, run in rivals.items() if "pygram11" not in name}
    exact = reference.counts(x, reference.regular_edges(x, bins, LIMITS), w)
    arrays, option = ({"x": x, "w": w}, ", weights = w") if weighted else ({"x": x}, "")
    return arrays, f"bw.histogram(x, {{bins = {bins}, range = {{0, 1}}{option}}})", rivals, exact


def ids(kind: str, length: int, bins: int, dtype: str) -> tuple:
    x = (data(kind, length, "float64") * bins).clip(0, bins - 1).astype(dtype)
    call = f"bw.bincount(x, {{minlength = {bins}}})"
    return {"x": x}, call, peers.ids(x, bins), np.bincount(x, minlength=bins)


INPUTS = {
    "float32": partial(floats, dtype="float32"),
    "float64": partial(floats, dtype="float64"),
    "weighted": partial(floats, dtype="float64", weighted=True),
    "int32": partial(ids, dtype="int32"),
    "int64": partial(ids, dtype="int64"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", default="float32", choices=INPUTS)
    set_up, lua = INPUTS[parser.parse_args().input], Lua()
    threads = int(lua.run("return bw.threads()"))
    print(describe_machine(lua))
    print("| data | length | bins | binwise | on one thread | fastest peer | ratio |")
    print("| --- | --: | --: | --: | --: | --- | --: |")
    for kind, length, bins in cases():
        if set_up.func is ids and kind in ("half NaN", "mostly outside"):
            continue
        arrays, call, rivals, exact = set_up(kind, length, bins)
        for name, array in arrays.items():
            lua.lend(name, array)
        outcome = race(lua, call, rivals, exact, rounds=4, tolerant=True)
        lua.run("bw.set_threads(1)")
        alone = min(lua.seconds(call, max(1, int(0.004 / outcome.seconds))) for _ in range(4))
        lua.run(f"bw.set_threads({threads})")
        print(
            f"| {kind} | {length:,} | {bins:,} | {show_time(outcome.seconds)} | {show_time(alone)} | {outcome.peer} | {outcome.ratio:.1f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
