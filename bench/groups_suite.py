"""Aggregates by group, beside the faster of Polars and DuckDB, which are loaded and warm.

The jobs in memory are questions of the db-benchmark. For those on files, binwise is timed as a
whole process. Words on the command line choose the jobs whose names hold them, and `--scale 0.01`
runs them on a hundredth of the rows.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

import group_peers
import numpy as np
import polars as pl
from group_peers import Question, Tables
from lua_host import Lua
from polars.testing import assert_frame_equal
from race import PAUSE, Peers, describe_machine, print_row, show_time, time_python

ROWS, STATION_ROWS, STATIONS, ROUNDS = 10_000_000, 50_000_000, 400, 4
# A peer this many times as slow as the fastest gets no more turns.
OUT_OF_THE_RACE = 1.6


def check_same(ours: pl.DataFrame, theirs: pl.DataFrame) -> None:
    """Each side has its own names and dtypes."""
    theirs = theirs.rename(dict(zip(theirs.columns, ours.columns, strict=True))).cast(ours.schema)
    assert_frame_equal(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)


def race(
    time_ours: Callable[[], float], peers: Peers, check: Callable[[object], None]
) -> tuple[float, str, float]:
    """Our best time, and the fastest peer with its time. `check` is given each peer's result."""
    best = {}
    for name, call in peers.items():
        started = time.perf_counter()
        result = call()
        best[name] = time.perf_counter() - started
        check(result)
        del result
    ours = []
    for turn in range(ROUNDS):
        # A first call is cold, so it rules out only a peer that is far behind.
        limit = min(best.values()) * OUT_OF_THE_RACE * (2 if turn == 0 else 1)
        for name in [name for name in peers if best[name] < limit]:
            time.sleep(PAUSE)
            best[name] = min(best[name], time_python(peers[name], 1))
        time.sleep(PAUSE)
        ours.append(time_ours())
    fastest = min(best, key=best.get)
    return min(ours), fastest, best[fastest]


def entries_for(seconds: float, peer: str, peer_seconds: float) -> tuple[str, ...]:
    return show_time(seconds), peer, show_time(peer_seconds), f"**{peer_seconds / seconds:.1f}x**"


# In memory

QUESTIONS = {
    "q1: a sum by 100 texts": Question(("id1",), (("sum", "v1"),)),
    "q2: a sum by two keys": Question(("id1", "id2"), (("sum", "v1"),)),
    "q3: a sum and a mean by 100,000 texts": Question(("id3",), (("sum", "v1"), ("mean", "v3"))),
    "q6: a median and a spread by 10,000 pairs": Question(
        ("id4", "id5"), (("median", "v3"), ("std", "v3"))
    ),
    "q10: a count by six keys": Question(tuple(f"id{k}" for k in range(1, 7)), (("count", ""),)),
}
TEXT_FORMATS = {"id1": "id%03d", "id2": "id%03d", "id3": "id%010d"}

# A text is "id" and a number, which is how it goes back to Python.
LUA_HELPERS = """
function as_texts(codes, format)
  local texts = {}
  for code = 0, codes:max() do texts[code + 1] = format:format(code) end
  return bw.categorical(codes, texts)
end
function as_numbers(column)
  if bw.is_tensor(column) then return column end
  local numbers = {}
  for i, text in ipairs(column.values) do numbers[i] = tonumber(text:sub(3)) end
  return bw.tensor(numbers, "int32"):take(column.codes)
end
"""


def make_columns(rows: int) -> dict[str, np.ndarray]:
    """A column of text has its codes."""
    random = np.random.default_rng(1)
    few, many = 100, max(rows // 100, 1)
    sizes = {"id1": few, "id2": few, "id3": many, "id4": few, "id5": few, "id6": many}
    columns = {name: random.integers(0, size, rows, "int32") for name, size in sizes.items()}
    columns["v1"], columns["v2"] = (random.integers(1, end, rows, "int32") for end in (6, 16))
    return columns | {"v3": random.uniform(0, 100, rows).round(6)}


def load(lua: Lua, columns: dict[str, np.ndarray]) -> Tables:
    """Gives the rows to Lua as the frame `rows`, and to the peers."""
    lua.run(f"{LUA_HELPERS} columns = {{}}")
    frame = pl.DataFrame(columns)
    for name, values in columns.items():
        lua.lend(name, values)
        lua.run(f"columns.{name} = {name}")
    for name, text_format in TEXT_FORMATS.items():
        lua.run(f'columns.{name} = as_texts({name}, "{text_format}")')
        texts = [text_format % code for code in range(columns[name].max() + 1)]
        frame = frame.with_columns(pl.Series(name, texts, pl.Enum(texts)).gather(columns[name]))
    lua.run("rows = bw.frame(columns)")
    return Tables(frame)


def in_lua(strings: list[str] | tuple[str, ...]) -> str:
    return "{" + json.dumps(strings)[1:-1] + "}"


def race_in_memory(lua: Lua, tables: Tables, question: Question) -> tuple[float, str, float]:
    call = f"rows:agg({in_lua(question.texts())}, {{by = {in_lua(question.by)}}})"
    lua.run(f"answer = {call}:collect()")
    names = [*question.by, *question.texts()]
    ours = pl.DataFrame({name: lua.array(f'as_numbers(answer["{name}"])') for name in names})
    lua.run("answer = nil")

    def check(result: object) -> None:
        theirs = result if isinstance(result, pl.DataFrame) else pl.DataFrame(result)
        texts = pl.col([name for name in question.by if name in TEXT_FORMATS])
        theirs = theirs.with_columns(texts.cast(pl.String).str.slice(2).cast(pl.Int32))
        check_same(ours, theirs.sort(question.by))

    return race(partial(lua.seconds, call, 1), tables.peers(question), check)


def run_in_memory(lua: Lua, names: list[str], rows: int) -> None:
    print(f"\n| {rows:,} rows in memory | binwise | fastest peer | its time | ratio |")
    print("| --- | --: | --- | --: | --: |")
    tables, ratios = load(lua, make_columns(rows)), []
    for name in names:
        seconds, peer, peer_seconds = race_in_memory(lua, tables, QUESTIONS[name])
        print_row(name, *entries_for(seconds, peer, peer_seconds))
        ratios.append(peer_seconds / seconds)
    print_row("geometric mean", "", "", "", f"**{geometric_mean(ratios):.1f}x**")


# Files

SYLLABLES = "ba ri no ka lu mé sto van del or fi gha zu port ham ås".split()


def write_stations(path: Path, rows: int) -> None:
    """The text of the One Billion Row Challenge, with invented names."""
    random, names = np.random.default_rng(2), set()
    while len(names) < STATIONS:
        words = ["".join(random.choice(SYLLABLES, random.integers(2, 5))) for _ in range(2)]
        names.add(" ".join(words[: 2 if random.random() < 0.2 else 1]).title())
    names, climates = pl.Series(sorted(names)), random.uniform(-10, 30, STATIONS)
    with path.open("wb") as file:
        for start in range(0, rows, ROWS):
            ids = random.integers(0, STATIONS, min(ROWS, rows - start))
            block = pl.DataFrame({"name": names.gather(ids), "x": random.normal(climates[ids], 10)})
            block.write_csv(file, separator=";", include_header=False, float_precision=1)


def write_many_keys(path: Path, rows: int) -> None:
    """There is a distinct text for every ten rows."""
    random = np.random.default_rng(3)
    ids, x = random.integers(0, rows // 10, rows), random.lognormal(3, 1, rows).round(3)
    pl.DataFrame({"k": ids, "x": x}).with_columns(k=pl.format("user{}", "k")).write_csv(path)


@dataclass
class FileJob:
    words: str
    rows: int
    write: Callable[[Path, int], None]
    peers: Callable[[Path, Path], Peers]


STATION_WORDS = "agg --by 1 -a min(`2`) -a mean(`2`) -a max(`2`)"
FILE_JOBS = {
    "1BRC: min, mean and max by station": FileJob(
        STATION_WORDS, STATION_ROWS, write_stations, group_peers.stations
    ),
    "1BRC on a tenth of the rows": FileJob(
        STATION_WORDS, STATION_ROWS // 10, write_stations, group_peers.stations
    ),
    "`count --top 5` of a million texts": FileJob(
        "count -c k --top 5", ROWS, write_many_keys, group_peers.commonest
    ),
    "`stats --by` a million texts": FileJob(
        "stats -c x --by k", ROWS, write_many_keys, group_peers.statistics
    ),
}


def run_binwise(words: str, path: Path, output: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = ["/usr/bin/time", "-f", "%M", "binwise", *words.split(), "-f", "csv", str(path)]
    with output.open("w") as file:
        started = time.perf_counter()
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - started
    assert done.returncode == 0, done.stderr
    return seconds, int(done.stderr.splitlines()[-1]) * 1024 / 1e6


def race_on_file(job: FileJob, rows: int, folder: Path) -> tuple[str, ...]:
    path, own_output, output = (folder / f"{name}.csv" for name in ("rows", "ours", "theirs"))
    job.write(path, rows)
    peaks = []

    def time_ours() -> float:
        seconds, megabytes = run_binwise(job.words, path, own_output)
        peaks.append(megabytes)
        return seconds

    time_ours()
    ours = pl.read_csv(own_output, infer_schema_length=None)

    def check(_: object) -> None:
        check_same(ours, pl.read_csv(output, infer_schema_length=None))

    return *entries_for(*race(time_ours, job.peers(path, output), check)), f"{max(peaks):.0f} MB"


def run_on_files(names: list[str], scale: float) -> None:
    print("\n| file | million rows | binwise | fastest peer | its time | ratio | our peak memory |")
    print("| --- | --: | --: | --- | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            rows = round(FILE_JOBS[name].rows * scale)
            print_row(name, f"{rows / 1e6:g}", *race_on_file(FILE_JOBS[name], rows, Path(folder)))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    parser.add_argument("--scale", type=float, default=1)
    given, lua = parser.parse_args(), Lua()

    def wanted(jobs: dict) -> list[str]:
        return [name for name in jobs if any(word in name for word in given.words or [""])]

    print(f"{describe_machine(lua)}duckdb {version('duckdb')}")
    if wanted(QUESTIONS):
        run_in_memory(lua, wanted(QUESTIONS), round(ROWS * given.scale))
    if wanted(FILE_JOBS):
        run_on_files(wanted(FILE_JOBS), given.scale)


if __name__ == "__main__":
    main()
