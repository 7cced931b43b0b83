"""The questions of groups_suite.py in Polars and DuckDB."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
from race import Peers

ENGINES = {"Polars": "in-memory", "Polars, streaming": "streaming"}
QUANTILES = (0.5, 0.9, 0.99)


def on_each_engine(query: Callable[[str], object], remark: str = "") -> Peers:
    return {name + remark: partial(query, engine) for name, engine in ENGINES.items()}


# Rows in memory. No peer has to sort its groups.


@dataclass
class Question:
    by: tuple[str, ...]
    aggregates: tuple[tuple[str, str], ...]  # each function, and its column or ""

    def texts(self) -> list[str]:
        return [f"{function}({column})" for function, column in self.aggregates]


class Tables:
    """The same rows in each form that could be a peer's fastest. Text is given as an Enum."""

    def __init__(self, frame: pl.DataFrame) -> None:
        texts = [name for name, dtype in frame.schema.items() if dtype == pl.Enum]
        self.frames = {
            ", Enum": frame,
            ", Categorical": frame.cast(dict.fromkeys(texts, pl.Categorical)),
        }
        self.database = duckdb.connect()
        self.database.register("given", frame.cast(dict.fromkeys(texts, pl.String)).to_arrow())
        for name in texts:
            self.database.execute(
                f"CREATE TYPE of_{name} AS ENUM (FROM given SELECT DISTINCT {name})"
            )
        enums = ", ".join(f"{name}::of_{name} AS {name}" for name in texts)
        self.database.execute(f"CREATE TABLE rows AS SELECT * REPLACE ({enums}) FROM given")
        self.database.unregister("given")

    def peers(self, question: Question) -> Peers:
        peers = {}
        for remark, frame in self.frames.items():
            aggregates = [
                (getattr(pl.col(column), function)() if column else pl.len()).alias(text)
                for (function, column), text in zip(
                    question.aggregates, question.texts(), strict=True
                )
            ]
            query = frame.lazy().group_by(question.by).agg(aggregates)
            peers |= on_each_engine(
                lambda engine, query=query: query.collect(engine=engine), remark
            )
        listed = ", ".join([*question.by, *question.texts()]).replace("std(", "stddev(")
        select = f"SELECT {listed} FROM rows GROUP BY ALL"
        peers["DuckDB, to a table"] = partial(self.into_table, select)
        peers["DuckDB, to Arrow"] = lambda: self.database.sql(select).to_arrow_table()
        return peers

    def into_table(self, select: str) -> duckdb.DuckDBPyRelation:
        self.database.execute(f"CREATE OR REPLACE TABLE answer AS {select}")
        return self.database.table("answer")


# Files. Each peer writes to `output` the CSV that binwise prints.


def from_file(query: Callable[[], pl.LazyFrame], select: str, output: Path) -> Peers:
    database = duckdb.connect()
    return {
        **on_each_engine(lambda engine: query().collect(engine=engine).write_csv(output)),
        "DuckDB": partial(database.execute, f"COPY ({select}) TO '{output}'"),
    }


def stations(path: Path, output: Path) -> Peers:
    def query() -> pl.LazyFrame:
        schema, x = {"name": pl.String, "x": pl.Float64}, pl.col("x")
        rows = pl.scan_csv(path, separator=";", has_header=False, schema=schema, quote_char=None)
        return rows.group_by("name").agg(min=x.min(), mean=x.mean(), max=x.max()).sort("name")

    layout = "delim=';', header=false, auto_detect=false, columns={name: VARCHAR, x: DOUBLE}"
    rows = f"read_csv('{path}', {layout})"
    select = f"SELECT name, min(x), mean(x), max(x) FROM {rows} GROUP BY name ORDER BY name"
    return from_file(query, select, output)


def commonest(path: Path, output: Path) -> Peers:
    def query() -> pl.LazyFrame:
        counts = pl.scan_csv(path).group_by("k").len()
        return counts.sort("len", "k", descending=[True, False]).head(5)

    select = f"SELECT k, count() AS n FROM '{path}' GROUP BY k ORDER BY n DESC, k LIMIT 5"
    return from_file(query, select, output)


def statistics(path: Path, output: Path) -> Peers:
    def query() -> pl.LazyFrame:
        x = pl.col("x")
        found = [x.count(), x.null_count(), x.mean(), x.std(), x.min()]
        found += [*(x.quantile(q, "linear") for q in QUANTILES), x.max()]
        named = [statistic.alias(str(k)) for k, statistic in enumerate(found)]
        groups = pl.scan_csv(path).group_by("k").agg(named).sort("k")
        return groups.select("k", pl.lit("x"), pl.exclude("k"))

    # One list of quantiles is faster than three aggregates.
    groups = f"""SELECT k, count(x) AS n, count() - count(x) AS missing, mean(x) AS mean,
        stddev(x) AS std, min(x) AS lo, quantile_cont(x, {list(QUANTILES)}) AS q, max(x) AS hi
        FROM '{path}' GROUP BY k"""
    select = (
        f"SELECT k, 'x', n, missing, mean, std, lo, q[1], q[2], q[3], hi FROM ({groups}) ORDER BY k"
    )
    return from_file(query, select, output)
