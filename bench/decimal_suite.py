"""Counting values that were written with two decimals, by decimal edges and by NumPy's."""

import numpy as np
import peers
import reference
from lua_host import Lua
from race import describe_machine, race, show_time

N, BINS, LIMITS = 20_000_000, 500, (-10, 40)


def main() -> None:
    lua = Lua()
    hundredths = np.random.default_rng(1).integers(-1000, 4000, N)
    x = hundredths / 100
    lua.lend("x", x)
    print(describe_machine(lua))
    print("| edges | binwise | fastest peer | its time | it misplaces | ratio |")
    print("| --- | --: | --- | --: | --: | --: |")
    for name, option, exact in (
        ("NumPy's", "false", reference.counts(x, reference.regular_edges(x, BINS, LIMITS))),
        ("decimal", "true", np.bincount((hundredths + 1000) // 10)),
    ):
        limits = f"{{{LIMITS[0]}, {LIMITS[1]}}}"
        call = f"bw.histogram(x, {{bins = {BINS}, range = {limits}, decimal_edges = {option}}})"
        outcome = race(lua, call, peers.regular(x, BINS, LIMITS), exact, tolerant=True)
        cells = [name, show_time(outcome.seconds), outcome.peer, show_time(outcome.peer_seconds)]
        print("|", " | ".join(cells), f"| {outcome.peer_misplaced:,} | {outcome.ratio:.1f}x |")


if __name__ == "__main__":
    main()
