"""One histogram of a CSV column by Polars or DuckDB, as a process for csv_suite.py to time.

It prints the seconds that it took after its imports, and then each bin's group, number and count.
"""

import argparse
import importlib
import time

BINS = 100


def with_polars(pl, job: argparse.Namespace) -> list[tuple]:
    engine = "streaming" if job.peer == "Polars, streaming" else "in-memory"
    x, groups = pl.col(job.column), [job.by] if job.by else []
    rows = pl.scan_csv(job.path).select(x, *groups)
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
    rows = f"(SELECT {groups}{job.column} AS x FROM read_csv('{job.path}'))"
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
    started = time.perf_counter()
    rows = (with_polars if is_polars else with_duckdb)(library, job)
    print(time.perf_counter() - started)
    for row in rows:
        print(*row if job.by else ("all", *row))


if __name__ == "__main__":
    main()
