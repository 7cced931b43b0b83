"""The table in docs/performance.md. Words choose the rows whose names hold them."""

import argparse
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import peers
import reference
from chart import bar_chart
from lua_host import Lua
from race import describe_machine, print_row, race, show_time

N = 20_000_000
LIMITS = (-3.7, 4.1)
RANGE = f"range = {{{LIMITS[0]}, {LIMITS[1]}}}"
random = np.random.default_rng(1)


def uniform(dtype: str, shape=N) -> np.ndarray:
    return random.uniform(*LIMITS, shape).astype(dtype)


# Each returns the arrays by their Lua names, a Lua expression, the peers and the exact result.
def regular(x: np.ndarray, bins: int) -> tuple:
    exact = reference.counts(x, reference.regular_edges(x, bins, LIMITS))
    return (
        {"x": x},
        f"bw.histogram(x, {{bins = {bins}, {RANGE}}})",
        peers.regular(x, bins, LIMITS),
        exact,
    )


def on_edges() -> tuple:
    return regular(
        random.choice(reference.regular_edges(np.zeros(0, "float32"), 256, LIMITS)[:-1], N), 256
    )


def decimal() -> tuple:
    """Values that were written with two decimals, so that one in ten is on an edge."""
    hundredths = random.integers(-1000, 4000, N)
    x, exact = hundredths / 100, np.bincount((hundredths + 1000) // 10)
    call = "bw.histogram(x, {bins = 500, range = {-10, 40}, decimal_edges = true})"
    return {"x": x}, call, peers.regular(x, 500, (-10, 40)), exact


def own_range() -> tuple:
    x = uniform("float64")
    exact = reference.counts(x, reference.regular_edges(x, 256, (x.min(), x.max())))
    return {"x": x}, "bw.histogram(x, {bins = 256})", peers.regular(x, 256, None), exact


def weighted() -> tuple:
    x, w = uniform("float64"), random.random(N)
    exact = reference.counts(x, reference.regular_edges(x, 256, LIMITS), w)
    call = f"bw.histogram(x, {{bins = 256, {RANGE}, weights = w}})"
    return {"x": x, "w": w}, call, peers.regular(x, 256, LIMITS, w), exact


def by_edges(logarithmic: bool) -> tuple:
    x = 10 ** uniform("float64") if logarithmic else uniform("float64")
    edges = np.logspace(*LIMITS, 257) if logarithmic else np.sort(uniform("float64", 257))
    rivals = (peers.logarithmic if logarithmic else peers.uneven)(x, edges)
    return (
        {"x": x, "edges": edges},
        "bw.histogram(x, {bins = edges})",
        rivals,
        reference.counts(x, edges),
    )


def grid() -> tuple:
    x = uniform("float64", (N // 2, 2))
    edges = reference.regular_edges(x, 128, LIMITS)
    exact = reference.grid_counts(*(reference.bins_of(column, edges) for column in x.T), (128, 128))
    call = "bw.histogramdd(x, {bins = 128, range = {{%s, %s}, {%s, %s}}})" % (LIMITS * 2)
    return {"x": x}, call, peers.grid(x, 128, LIMITS), exact


def ids(x: np.ndarray, call: str = "bw.bincount(x)") -> tuple:
    exact = np.bincount(x)
    return {"x": x}, call, peers.ids(x, len(exact)), exact


def rows() -> tuple:
    x = uniform("float32", (20_000, 1_000))
    found = reference.bins_of(x.ravel(), reference.regular_edges(x, 64, LIMITS))
    exact = reference.grid_counts(np.arange(N) // 1_000, found, (20_000, 64))
    return (
        {"x": x},
        f"bw.histogram(x, {{bins = 64, {RANGE}, dim = 2}})",
        peers.rows(x, 64, LIMITS),
        exact,
    )


def workloads() -> Iterator[tuple]:
    """The name of each, and its set-up."""
    integers = random.integers
    yield "float32, 256 regular bins", lambda: regular(uniform("float32"), 256)
    yield "float32, every value on an edge", on_edges
    yield "float32, 1 million values", lambda: regular(uniform("float32", 1_000_000), 256)
    yield "float64, 256 regular bins", lambda: regular(uniform("float64"), 256)
    yield "float64, 500 decimal bins", decimal
    yield "float64, range from the data", own_range
    yield "float64, float64 weights", weighted
    yield "float64, 256 uneven edges", partial(by_edges, False)
    yield "float64, 256 logarithmic edges", partial(by_edges, True)
    yield "float32, 1 million bins", lambda: regular(uniform("float32"), 1_000_000)
    yield "float64, 128 x 128 histogramdd", grid
    yield "bincount uint8, 256 ids", lambda: ids(integers(0, 256, N, "uint8"))
    yield "bincount uint16, 12 bits", lambda: ids(integers(0, 4096, N, "uint16"))
    yield "bincount int32, 256 ids", lambda: ids(integers(0, 256, N, "int32"))
    yield "bincount int64, 256 ids", lambda: ids(integers(0, 256, N))
    yield "bincount int32, all equal", lambda: ids(np.full(N, 7, "int32"))
    yield (
        "bincount int32, Zipf over 256 ids",
        lambda: ids((random.zipf(1.3, N) % 256).astype("int32")),
    )
    yield "bincount int32, 10 million ids", lambda: ids(integers(0, 10**7, N, "int32"))
    yield (
        "int_bincount int64, 64 experts",
        lambda: ids(integers(0, 64, N), "bw.int_bincount(x, 0, 64)"),
    )
    yield "dim=2, 20,000 rows of 1,000 float32", rows
    yield "one call on 100 float64, 10 bins", lambda: regular(uniform("float64", 100), 10)


def plain_read(lua: Lua, arrays: dict) -> float:
    """The best time to sum the same bytes as int32, on the same threads."""
    for name, array in arrays.items():
        lua.lend(name, array.reshape(-1).view("int32"))
    return min(lua.seconds(" + ".join(f"{name}:sum()" for name in arrays), 1) for _ in range(15))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--without", metavar="PEER")
    parser.add_argument("--runs", type=int, default=1, help="report the median of this many")
    given, lua, ratios = parser.parse_args(), Lua(), {}
    print(describe_machine(lua))
    print(
        "| workload | binwise | fastest peer | its time | it misplaces | ratio | over the runs | of a plain read |"
    )
    print("| --- | --: | --- | --: | --: | --: | --: | --: |")
    for name, set_up in workloads():
        if given.words and not any(word in name for word in given.words):
            continue
        arrays, call, rivals, exact = set_up()
        rivals = {peer: run for peer, run in rivals.items() if peer.split()[0] != given.without}
        tolerant = any(words in name for words in ("on an edge", "million bins", "decimal"))
        runs = []
        for _ in range(given.runs):
            for lua_name, array in arrays.items():
                lua.lend(lua_name, array)
            runs.append(
                (race(lua, call, rivals, exact, tolerant=tolerant), plain_read(lua, arrays))
            )
        runs.sort(key=lambda run: run[0].ratio)
        outcome, read = runs[(len(runs) - 1) // 2]
        spread = f"{runs[0][0].ratio:.1f} to {runs[-1][0].ratio:.1f}"
        share = f"{read / outcome.seconds:.0%}" if arrays["x"].size == N else ""
        ratios[name] = outcome.ratio
        row = [name, show_time(outcome.seconds), outcome.peer, show_time(outcome.peer_seconds)]
        row += [
            f"{outcome.peer_misplaced:,}",
            f"**{outcome.ratio:.1f}x**",
            spread,
            share,
        ]
        print_row(*row)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.1f}x")
    if given.chart:
        given.chart.write_text(bar_chart("Times as fast as the fastest peer", ratios))


if __name__ == "__main__":
    main()
