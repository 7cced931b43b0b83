"""Jobs that filter, derive and count, beside their peers. Words choose the rows whose names hold them."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

import numpy as np
import reference
from composed_peers import BINS, Columns, Job, all_peers
from lua_host import Lua
from race import describe_machine, print_row, race, show_time, side_by_side

N = 20_000_000
MASS = "sqrt(2*pt1*pt2*(cosh(eta1-eta2) - cos(phi1-phi2)))"
TWO_CUTS, WEIGHTS = ["pt1 > 20", "pt2 > 15"], tuple(f"w{k}" for k in range(10))
MANY = {MASS: (0, 200), "pt1 + pt2": (0, 200), "pt1 - pt2": (-100, 100), "pt2 / pt1": (0, 4)}
MANY |= {"abs(eta1 - eta2)": (0, 5), "abs(phi1 - phi2)": (0, 6.5)}
MANY |= {"sqrt((eta1-eta2)*(eta1-eta2) + (phi1-phi2)*(phi1-phi2))": (0, 8), "eta1 + eta2": (-5, 5)}
for i in 1, 2:
    MANY |= {f"pt{i}": (0, 150), f"eta{i}": (-3, 3), f"phi{i}": (-3.2, 3.2), f"abs(eta{i})": (0, 3)}
    MANY |= {f"pt{i} * cos(phi{i})": (-100, 100), f"pt{i} * cosh(eta{i})": (0, 400)}

JOBS = {
    "x where y > 0.3": (Job({"x": (-4, 4)}, ["y > 0.3"]), 5),
    "a radius where z > 0": (Job({"sqrt(x*x + y*y)": (0, 5)}, ["z > 0"]), 4),
    "an invariant mass under two cuts": (Job({MASS: (0, 200)}, TWO_CUTS), 3),
    "20 histograms with 10 weights each": (Job(MANY, TWO_CUTS, WEIGHTS), 3),
}

# It serves the timing, and the process in which memory is measured.
LUA_JOB = f"""
function run_job(job, columns)
  local cuts = table.concat(job.cuts, " and ")
  if #job.weights == 0 then
    local formula, range = unpack(job.ranges[1])
    local options = {{ bins = {BINS}, range = range, where = bw.expr(cuts, columns) }}
    return (bw.histogram(bw.expr(formula, columns), options))
  end
  local fills, found = {{}}, {{}}
  for _, entry in ipairs(job.ranges) do
    local along = bw.axis.regular({BINS}, unpack(entry[2]))
    for _, weights in ipairs(job.weights) do
      table.insert(fills, {{ bw.accumulator(along), entry[1], weights = weights }})
    end
  end
  bw.frame(columns):where(cuts):fill(fills)
  for k, fill in ipairs(fills) do
    found[2 * k - 1], found[2 * k] = fill[1]:counts(), fill[1]:variances()
  end
  return bw.stack(found)
end
"""

# The columns overlap in one tensor, so that 200 million rows need under a gigabyte.
MEASURE_MEMORY = """
local function kilobytes(key) return io.open("/proc/self/status"):read("*a"):match(key .. ":%s*(%d+)") end
local values, columns = bw.random(1):uniform(rows + #names, -1, 60, "float32"), {}
for k, name in ipairs(names) do columns[name] = values:slice(1, k, rows + k - 1) end
local file = io.open("/proc/self/clear_refs", "w")
file:write("5") -- which resets the peak
file:close()
local before = kilobytes("VmRSS")
call(columns)
print((kilobytes("VmHWM") - before) / 1000)
"""


def in_lua(value: object) -> str:
    return json.dumps(value).replace("[", "{").replace("]", "}")


def call_of(job: Job) -> str:
    ranges, cuts, weights = map(in_lua, (list(job.ranges.items()), job.cuts, job.weights))
    return f"run_job({{ranges = {ranges}, cuts = {cuts}, weights = {weights} }}, columns)"


def extra_megabytes(call: str, names: list[str]) -> str:
    """How much a fresh process grows during the call, at 20 and at 200 million rows."""
    found = []
    for rows in N, 10 * N:
        code = f"""bw = require("binwise") {LUA_JOB} local rows, names = {rows}, {in_lua(names)}
            local function call(columns) return {call} end {MEASURE_MEMORY}"""
        found.append(float(subprocess.check_output(["luajit", "-e", code])))
    return f"{found[0]:.1f} MB, {found[1]:.1f} MB"


def make_columns() -> Columns:
    random = np.random.default_rng(1)
    columns = {name: random.normal(size=N) for name in "xyz"}
    for i in 1, 2:
        columns[f"pt{i}"] = 5 + random.exponential(30, N)
        columns[f"eta{i}"] = random.normal(0, 1.2, N)
        columns[f"phi{i}"] = random.uniform(-np.pi, np.pi, N)
    columns |= {name: 1 + 0.1 * random.standard_normal(N, "float32") for name in WEIGHTS}
    return {name: values.astype("float32") for name, values in columns.items()}


def exact_result(job: Job, columns: Columns, lua: Lua) -> np.ndarray:
    """A search of the edges, for the values that binwise gives; the peers check those."""
    mask, found = lua.array(f'bw.expr("{" and ".join(job.cuts)}", columns)'), []
    weights = [columns[name][mask].astype(float) for name in job.weights]
    for formula, limits in job.ranges.items():
        values = lua.array(f'bw.expr("{formula}", columns)')[mask]
        if not weights:
            return reference.counts(values, reference.regular_edges(values, BINS, limits))
        bins = reference.bins_of(values, reference.regular_edges(weights[0], BINS, limits)) + 1
        found += [np.bincount(bins, w**power, BINS + 1)[1:] for w in weights for power in (1, 2)]
    return np.array(found)


def eager_rows(x: np.ndarray) -> Iterator[tuple]:
    yield "exp", "x:exp()", partial(np.exp, x)
    yield "log", "x:log()", partial(np.log, x)
    yield "cos", "x:cos()", partial(np.cos, x)
    yield "x^2", "x^2", lambda: x**2
    yield "clamp", "x:clamp(1, 2)", partial(np.clip, x, 1, 2)


def main() -> None:
    lua, columns = Lua(), make_columns()

    def is_wanted(name: str) -> bool:
        return not sys.argv[1:] or any(word in name for word in sys.argv[1:])

    def race_row(
        name: str, call: str, rivals: dict, exact: np.ndarray, floor: int, extra: str
    ) -> None:
        outcome = race(lua, call, rivals, exact, rounds=9)
        times = show_time(outcome.seconds), outcome.peer, show_time(outcome.peer_seconds)
        print_row(name, *times, f"**{outcome.ratio:.1f}x**", f"{floor}x", extra)

    print(
        describe_machine(lua)
        + ", ".join(f"{n} {version(n)}" for n in ("numexpr", "numba", "duckdb"))
    )
    print("\n| job | binwise | fastest peer | its time | ratio | floor | extra memory |")
    print("| --- | --: | --- | --: | --: | --: | --: |")
    for name, values in columns.items():
        lua.lend(f"column_{name}", values)
    lua.run(f"{LUA_JOB} columns = {{{', '.join(f'{n} = column_{n}' for n in columns)}}}")
    for name, (job, floor) in JOBS.items():
        if is_wanted(name):
            extra = extra_megabytes(call_of(job), job.names(columns))
            exact = exact_result(job, columns, lua)
            race_row(name, call_of(job), all_peers(job, columns), exact, floor, extra)

    if is_wanted("sum(a*b + c)"):
        call, (x, y, z) = 'bw.expr("x*y + z", columns):sum()', (columns[name] for name in "xyz")
        assert np.isclose(lua.array(call), (x * y + z).sum(dtype=float), rtol=1e-9, atol=0)
        for name in "xyz":
            lua.lend(f"bits_{name}", columns[name].view("int32"))
        calls = call, "bits_x:sum() + bits_y:sum() + bits_z:sum()"
        own, read = side_by_side([partial(lua.seconds, each) for each in calls], rounds=20)
        shares = f"**{read / own:.0%}**", "80%", extra_megabytes(call, list("xyz"))
        print_row("sum(a*b + c)", show_time(own), "a plain read", show_time(read), *shares)

    for dtype in "float32", "float64":
        x = np.random.default_rng(2).uniform(0.01, 3, N).astype(dtype)
        lua.lend("x", x)
        for name, call, in_numpy in eager_rows(x):
            if is_wanted(f"eager {dtype} {name}"):
                ours = lua.array(call)
                assert np.allclose(ours, in_numpy(), rtol=4 * np.finfo(dtype).eps, atol=0), name
                race_row(f"eager {dtype} {name}", call, {"NumPy": in_numpy}, ours, 1, "")


if __name__ == "__main__":
    main()
