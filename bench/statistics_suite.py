"""Profiles and binned statistics beside their peers, and a sketch beside a log histogram."""

from functools import partial

import boost_histogram as bh
import numpy as np
import polars as pl
import scipy.stats
from lua_host import Lua
from race import describe_machine, race, show_time, side_by_side

N = 20_000_000
random = np.random.default_rng(1)

FIVE_STATISTICS = """
function five_statistics(axis)
  local p = bw.profile(axis):fill(x, { sample = y })
  return bw.stack({ p:counts():cast("float64"), p:means(), p:stds(), p:mins(), p:maxs() })
end
"""


def row(name: str, lua: Lua, expression: str, peers: dict, exact: np.ndarray) -> None:
    outcome = race(lua, expression, peers, exact, rounds=7)
    ours, theirs = show_time(outcome.seconds), show_time(outcome.peer_seconds)
    print(f"| {name} | {ours} | {outcome.peer} | {theirs} | {outcome.ratio:.1f}x |", flush=True)


def in_bins(lua: Lua, y: np.ndarray) -> None:
    x = random.uniform(0, 1, N)
    lua.lend("x", x)
    bins = (x * 256).astype(int)
    means = np.bincount(bins, y) / np.bincount(bins)

    def boost() -> np.ndarray:  # it refuses threads for this storage
        profile = bh.Histogram(bh.axis.Regular(256, 0, 1), storage=bh.storage.Mean())
        return profile.fill(x, sample=y).values()

    frame = pl.DataFrame({"x": x, "y": y})
    by_bin = (pl.col("x") * 256).cast(pl.Int32)
    peers = {
        "boost Mean": boost,
        "Polars": lambda: frame.group_by(by_bin).agg(pl.col("y").mean()).sort("x")["y"],
    }
    profile = "bw.profile(bw.axis.regular(256, 0, 1)):fill(x, {sample = y}):means()"
    for name, peer in peers.items():
        row("a profile of 256 bins", lua, profile, {name: peer}, means)

    peers = {
        "SciPy": lambda: scipy.stats.binned_statistic(x, y, "median", 256, (0, 1)).statistic,
        "Polars": lambda: frame.group_by(by_bin).agg(pl.col("y").median()).sort("x")["y"],
    }
    medians = 'bw.binned_statistic(x, y, {statistic = "median", bins = 256, range = {0, 1}})'
    row("medians in 256 bins", lua, medians, peers, peers["SciPy"]())


def in_groups(lua: Lua, y: np.ndarray) -> None:
    x = random.integers(0, 128, N, dtype="int32")
    x[:128] = np.arange(128)  # so that an axis that grows has its groups in order
    lua.lend("x", x)
    lua.run(FIVE_STATISTICS)
    groups = [y[x == group] for group in range(128)]
    exact = np.array([(len(g), g.mean(), g.std(ddof=1), g.min(), g.max()) for g in groups]).T

    names = ("count", "mean", "std", "min", "max")
    columns = [getattr(pl.col("y"), name)().alias(name) for name in names]
    query = pl.DataFrame({"x": x, "y": y}).lazy().group_by("x").agg(columns).sort("x").drop("x")
    peers = {
        f"Polars, {engine}": lambda engine=engine: query.collect(engine=engine).to_numpy().T
        for engine in ("in-memory", "streaming")
    }
    for name, axis in {
        "five statistics of 128 groups, on an integer axis": "bw.axis.integer(0, 128)",
        "the same on a category axis that grows": "bw.axis.category({}, {grow = true})",
    }.items():
        row(name, lua, f"five_statistics({axis})", peers, exact)


def sketches(lua: Lua) -> None:
    print("\n| values | a sketch | a log histogram of 256 bins | times as long |")
    print("| --- | --: | --: | --: |")
    for dtype in ("float64", "float32"):
        x = random.lognormal(0, 1.5, N).astype(dtype)
        lua.lend("x", x)
        sketch = "bw.sketch():fill(x)"
        histogram = "bw.accumulator(bw.axis.log(256, 1e-4, 1e4)):fill(x)"
        exact = np.quantile(x, [0.5, 0.99], method="inverted_cdf")
        assert np.allclose(lua.array(f"{sketch}:quantile({{0.5, 0.99}})"), exact, rtol=0.01, atol=0)
        counts, _ = np.histogram(x.astype("float64"), lua.array(f"{histogram}:edges()"))
        assert np.array_equal(lua.array(f"{histogram}:counts()"), counts)
        ours, plain = side_by_side([partial(lua.seconds, c) for c in (sketch, histogram)], 20)
        print(f"| {dtype} | {show_time(ours)} | {show_time(plain)} | {ours / plain:.2f}x |")


def main() -> None:
    lua = Lua()
    print(describe_machine(lua))
    y = random.normal(10, 2, N)
    lua.lend("y", y)
    print("| job | binwise | peer | its time | ratio |\n| --- | --: | --- | --: | --: |")
    in_bins(lua, y)
    in_groups(lua, y)
    sketches(lua)


if __name__ == "__main__":
    main()
