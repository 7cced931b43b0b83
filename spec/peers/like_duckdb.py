"""Random questions to `binwise agg` and `binwise rows`, on CSV and Parquet, beside DuckDB's answers.

A number on the command line is the seed.
"""

import csv
import math
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

# The last has several pieces of text, and several row groups.
LENGTHS, GROUP_ROWS, QUESTIONS = (60, 3_000, 150_000), 40_000, 40
ROUTES = ("/a", "/A", "/a/b", "/b,c", 'say "hi"', "NA", "é", "z")


@dataclass(frozen=True)
class Term:
    """One expression, as binwise and as SQL write it."""

    ours: str
    sql: str


def same(*texts: str) -> list[Term]:
    return [Term(text, text) for text in texts]


def test(ours: str, sql: str | None = None) -> Term:
    """A comparison with a missing value is false in binwise, where SQL's is NULL."""
    return Term(ours, f"coalesce({sql or ours}, false)")


FAILED = test("status >= 500")
TESTS = [
    FAILED,
    test("ms > 20"),
    test("delta < 0"),
    test("route == '/a'"),
    test("route < 'a'"),
    test("status in (200, 404)"),
    test("time < '2024-03-01'"),
    test("bytes / ms > 1000"),
    test("startswith(route, '/a')", "starts_with(route, '/a')"),
    test("matches(client, '[17]$')", "regexp_matches(client, '[17]$')"),
    Term("route != 'z'", "route IS DISTINCT FROM 'z'"),
    Term("not missing(ms)", "ms IS NOT NULL"),
]
KEYS = [
    *same("route", "client", "status", "id", "delta", "bytes % 10", "hour(time)", "lower(route)"),
    FAILED,
    Term("weekday(time)", "isodow(time)"),
    Term("every(time, 'month')", "date_trunc('month', time)"),
    Term("every(time, 'week')", "date_trunc('week', time)"),
    Term("bin(ms, 10)", "floor(ms / 10) * 10"),
]
NUMBERS = [*same("ms", "bytes", "delta", "bytes / ms"), Term("log(ms)", "ln(ms)")]
FUNCTIONS = {
    **{name: f"{name}({{}})" for name in ("count", "mean", "min", "max", "median")},
    "sum": "coalesce(sum({}), 0)",
    "std": "stddev_samp({})",
    "var": "var_samp({})",
}
AGGREGATES = [
    *(
        Term(f"{name}({x.ours})", sql.format(x.sql))
        for name, sql in FUNCTIONS.items()
        for x in NUMBERS
    ),
    *(Term(f"quantile(ms, {q})", f"quantile_cont(ms, {q})") for q in (0, 0.25, 0.99)),
    *(Term(f"distinct({x})", f"count(DISTINCT {x})") for x in ("client", "id", "delta", "time")),
    *same("count()", "count(route)", "min(id)", "max(id)", "min(time)", "max(time)"),
    *same("median(time)", "corr(ms, bytes)", "max(ms) - min(ms)"),
    Term("mean(status >= 500)", f"mean({FAILED.sql}::INT)"),
    Term("sum(status >= 500)", f"coalesce(sum({FAILED.sql}::INT), 0)"),
    Term("sum(bytes) / count()", "coalesce(sum(bytes), 0) / count()"),
]
COLUMNS = same("route", "client", "status", "id", "ms", "time", "bytes / ms")


def make_table(rows: int, seed: int) -> pa.Table:
    generator = np.random.default_rng(seed)

    def with_nulls(values: np.ndarray, *type: pa.DataType) -> pa.Array:
        return pa.array(values, *type, mask=generator.random(rows) < 0.05)

    milliseconds = 1_700_000_000_000 + 250 * generator.integers(0, 10**8, rows)
    clients = np.char.add("c", generator.integers(0, rows // 5, rows).astype(str))
    return pa.table(
        {
            "line": np.arange(rows),
            "time": with_nulls(milliseconds, pa.timestamp("ms")),
            "route": with_nulls(generator.choice(ROUTES, rows)),
            "client": with_nulls(clients),
            "status": with_nulls(generator.choice((200, 200, 304, 404, 500, 503), rows)),
            "id": with_nulls(2**60 + generator.integers(0, 30, rows)),
            "ms": with_nulls(generator.lognormal(3, 1, rows)),
            "bytes": with_nulls(generator.integers(1, 10**5, rows).astype("int32")),
            "delta": with_nulls(generator.integers(-40, 40, rows) / 8),
        }
    )


# Questions. Each is the words for binwise, and the same in SQL.


def flags(flag: str, terms: list[Term]) -> list[str]:
    return [word for term in terms for word in (flag, term.ours)]


def listed(terms: list[Term]) -> str:
    return ", ".join(term.sql for term in terms)


def random_filter(choose: random.Random) -> Term:
    (a, b), word = choose.sample(TESTS, 2), choose.choice(("and", "or", None))
    return Term(f"({a.ours}) {word} ({b.ours})", f"({a.sql} {word} {b.sql})") if word else a


def random_rows(choose: random.Random) -> tuple[list[str], str]:
    filters = [random_filter(choose) for _ in range(choose.choice((0, 0, 1, 1, 2)))]
    conditions = " AND ".join(["true", *(term.sql for term in filters)])
    return flags("--where", filters), f"FROM requests WHERE {conditions}"


def random_agg(choose: random.Random) -> tuple[list[str], str]:
    where, rows = random_rows(choose)
    keys = choose.sample(KEYS, choose.choice((0, 1, 1, 2, 3)))
    aggregates = choose.sample(AGGREGATES, choose.randint(1, 5))
    order, top, limit = [f"{k + 1} NULLS LAST" for k in range(len(keys))], [], ""
    if keys and choose.random() < 0.3:
        aggregates.append(Term("count() as n", "count() AS n"))
        order, top, limit = ["n DESC", *order], ["--sort", "n", "--top", "7"], "LIMIT 7"
    grouping = f"GROUP BY ALL ORDER BY {', '.join(order)}" if keys else ""
    words = ["agg", *where, *flags("--by", keys), *flags("--agg", aggregates), *top]
    return words, f"SELECT {listed(keys + aggregates)} {rows} {grouping} {limit}"


def random_listing(choose: random.Random) -> tuple[list[str], str]:
    where, rows = random_rows(choose)
    columns, top = same("line") + choose.sample(COLUMNS, 3), choose.choice((1, 10, 5000))
    words, order = ["rows", *where, *flags("--column", columns), "--top", str(top)], "line"
    if choose.random() < 0.8:
        key, is_ascending = choose.choice(COLUMNS), choose.random() < 0.5
        words += ["--sort", key.ours, *(["--ascending"] if is_ascending else [])]
        order = f"{key.sql} {'ASC' if is_ascending else 'DESC'} NULLS LAST, line"
    return words, f"SELECT {listed(columns)} {rows} ORDER BY {order} LIMIT {top}"


# Answers


def seconds(time: datetime) -> float:
    return time.replace(tzinfo=UTC).timestamp()


def is_same_cell(ours: str, theirs: object) -> bool:
    if theirs is None or theirs != theirs:
        return ours == ""
    if isinstance(theirs, bool | int | str):
        return ours == (str(theirs).lower() if isinstance(theirs, bool) else str(theirs))
    if ours == "":
        return False
    if isinstance(theirs, datetime):  # DuckDB cuts a median to the column's unit
        return abs(seconds(datetime.fromisoformat(ours)) - seconds(theirs)) < 1e-3
    return math.isclose(float(ours), theirs, rel_tol=1e-9, abs_tol=1e-9)


def check(path: Path, words: list[str], expected: list[tuple]) -> None:
    command = ["binwise", *words, "--format", "csv", str(path)]
    done, shown = subprocess.run(command, capture_output=True, text=True), shlex.join(command)
    assert done.returncode == 0, (shown, done.stderr)
    answer = [row or [""] for row in csv.reader(done.stdout.splitlines()[1:])]
    assert len(answer) == len(expected), (shown, len(answer), len(expected))
    for ours, theirs in zip(answer, expected, strict=True):
        assert len(ours) == len(theirs), (shown, ours, theirs)
        assert all(map(is_same_cell, ours, theirs)), (shown, ours, theirs)


def main() -> None:
    seed = int(sys.argv[1]) if sys.argv[1:] else 1
    choose, database = random.Random(seed), duckdb.connect()
    with tempfile.TemporaryDirectory() as folder:
        text, parquet = Path(folder) / "requests.csv", Path(folder) / "requests.parquet"
        for rows in LENGTHS:
            table = make_table(rows, seed)
            pyarrow.csv.write_csv(table, text)
            pq.write_table(table, parquet, row_group_size=GROUP_ROWS)
            database.register("requests", table)
            for number in range(QUESTIONS):
                words, sql = (random_listing if number % 4 == 0 else random_agg)(choose)
                expected = database.execute(sql).fetchall()
                check(text, words, expected)
                check(parquet, words, expected)
    print(f"{len(LENGTHS) * QUESTIONS} questions get DuckDB's answers, from CSV and from Parquet")


if __name__ == "__main__":
    main()
