"""One histogram of a file's column by Polars or DuckDB, as a process for files_suite.py.

It is timed when it has been loaded and has already done the job once. It prints the best of its
times, and then each bin's group, number and count.
"""

import argparse
import importlib
import time

BINS, TURNS = 100, 2


def with_polars(pl, job: argparse.Namespace) -> list[tuple]:
    engine = "streaming" if job.peer == "Polars, streaming" else "in-memory"
    x, groups = pl.col(job.column), [job.by] if job.by else []
    scan = {"csv": pl.scan_csv, "jsonl": pl.scan_ndjson, "parquet": pl.scan_parquet}
    rows = scan[job.path.rpartition(".")[2]](job.path).select(x, *groups)
    if job.range:
        lo, hi = job.range
        rows = rows.filter(x.is_between(lo, hi))
    else:
        held = rows.collect(engine=engine)
        rows, lo, hi = held.lazy(), held[job.column].min(), held[job.column].max()
    number = ((x - lo) * (BINS / (hi - lo))).cast(pl.Int32).clip(0, BINS - 1)
    return rows.group_by(*groups, number).len().collect(engine=engine).rows()


def with_duckdb(duckdb, job: argparse.Namespace) -> list[tuple]:
    database = duckdb.connect()
    groups = f"{job.by}, " if job.by else ""
    rows = f"(SELECT {groups}{job.column} AS x FROM '{job.path}')"
    if job.range:
        lo, hi = job.range
    else:
        database.execute(f"CREATE TABLE held AS {rows}")
        rows, (lo, hi) = "held", database.execute("SELECT min(x), max(x) FROM held").fetchone()
    number = f"least(floor((x - {lo}::DOUBLE) * {BINS / (hi - lo)}::DOUBLE)::INT, {BINS - 1})"
    inside = f"x BETWEEN {lo}::DOUBLE AND {hi}::DOUBLE"
    query = f"SELECT {groups}{number}, count(*) FROM {rows} WHERE {inside} GROUP BY ALL"
    return database.execute(query).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("peer", "path", "--column", "--by"):
        parser.add_argument(name)
    parser.add_argument("--range", type=float, nargs=2)
    job = parser.parse_args()
    is_polars = job.peer.startswith("Polars")
    library = importlib.import_module("polars" if is_polars else "duckdb")
    times = []
    for _ in range(TURNS):
        started = time.perf_counter()
        rows = (with_polars if is_polars else with_duckdb)(library, job)
        times.append(time.perf_counter() - started)
    print(min(times))
    for row in rows:
        print(*row if job.by else ("all", *row))


if __name__ == "__main__":
    main()
