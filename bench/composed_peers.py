"""Each peer's way to filter, derive and count. A formula is text that all of them can read."""

import math
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import boost_histogram as bh
import duckdb
import numba
import numexpr
import numpy as np
import polars as pl
import pygram11
from peers import CORES, pygram11_variants
from race import Peers

BINS, CHUNK = 100, 1 << 16
FUNCTIONS = ("sqrt", "cos", "cosh", "sin", "sinh", "log", "abs")
Columns = dict[str, np.ndarray]


class Job(NamedTuple):
    """The result is [formula, bin], or with weights [formula, weight, sum or squares, bin]."""

    ranges: dict[str, tuple[float, float]]  # for each formula
    cuts: list[str]
    weights: tuple[str, ...] = ()

    def names(self, columns: Columns) -> list[str]:
        words = set(re.findall(r"\w+", " ".join([*self.ranges, *self.cuts, *self.weights])))
        return [name for name in columns if name in words]

    def all_cuts(self) -> str:
        return " & ".join(f"({cut})" for cut in self.cuts)


def in_numpy(text: str, columns: Columns) -> np.ndarray:
    return eval(text, {name: getattr(np, name) for name in FUNCTIONS}, columns)


def chosen(job: Job, columns: Columns, evaluate: Callable) -> Columns:
    """The columns that the formulas and weights use, at the rows that pass the cuts."""
    rows = np.flatnonzero(evaluate(job.all_cuts(), columns))
    return {name: columns[name].take(rows) for name in job._replace(cuts=[]).names(columns)}


def with_pygram11(job: Job, columns: Columns, evaluate: Callable) -> np.ndarray:
    kept, found = chosen(job, columns, evaluate), []
    weights = np.stack([kept[w] for w in job.weights], 1, dtype=float) if job.weights else None
    for formula, limits in job.ranges.items():
        values = kept[formula] if formula in kept else evaluate(formula, kept)
        if job.weights:
            sums, errors = pygram11.fix1dmw(values, weights, BINS, limits)
            found.append(np.stack([sums.T, errors.T**2], 1))
        else:
            found.append(pygram11.fix1d(values, BINS, limits)[0])
    return np.array(found)


def in_chunks(job: Job, columns: Columns) -> np.ndarray:
    """NumPy on pieces that stay in the cache, counted by pygram11, which is faster than NumPy."""
    rows = len(next(iter(columns.values())))
    chunks = ({n: x[i : i + CHUNK] for n, x in columns.items()} for i in range(0, rows, CHUNK))
    return sum(with_pygram11(job, chunk, in_numpy) for chunk in chunks)


def with_boost(job: Job, columns: Columns) -> np.ndarray:
    kept, found = chosen(job, columns, numexpr.evaluate), []
    weights = [kept[name].astype(float) for name in job.weights]
    for formula, limits in job.ranges.items():
        values = numexpr.evaluate(formula, kept).astype(float)
        for weight in weights:
            h = bh.Histogram(bh.axis.Regular(BINS, *limits), storage=bh.storage.Weight())
            h.fill(values, weight=weight, threads=CORES)
            found.append([h.values(), h.variances()])
    return np.array(found)


def from_groups(job: Job, groups: list[list[np.ndarray]]) -> np.ndarray:
    """Each formula's groups are a column of bins, and then one of counts or two for each weight."""
    found = np.zeros((len(groups), max(1, 2 * len(job.weights)), BINS))
    for table, (bins, *amounts) in zip(found, groups, strict=True):
        inside = (bins >= 0) & (bins < BINS)
        table[:, bins[inside].astype(int)] = np.array(amounts)[:, inside]
    return found


def in_polars(job: Job, frame: pl.DataFrame, engine: str) -> np.ndarray:
    scope = {name: getattr(pl.Expr, name) for name in FUNCTIONS} | {
        n: pl.col(n) for n in frame.columns
    }
    kept = frame.lazy().filter(eval(job.all_cuts(), scope))
    wide = [pl.col(name).cast(pl.Float64) for name in job.weights]
    sums = [s.sum().alias(f"{k} {j}") for k, w in enumerate(wide) for j, s in enumerate([w, w * w])]
    queries = [
        kept.group_by(
            ((eval(formula, scope) - lo) * (BINS / (hi - lo)))
            .floor()
            .cast(pl.Int32, strict=False)
            .alias("bin")
        ).agg(sums or pl.len())
        for formula, (lo, hi) in job.ranges.items()
    ]
    tables = pl.collect_all(queries, engine=engine)
    return from_groups(job, [[column.to_numpy() for column in table] for table in tables])


def in_duckdb(job: Job, database: duckdb.DuckDBPyConnection) -> np.ndarray:
    sums = ", ".join(f"sum({w}), sum({w}::double * {w})" for w in job.weights) or "count(*)"
    queries = [
        f"select floor(({formula} - {lo}) * {BINS / (hi - lo)}::float)::int, {sums} from events "
        f"where {' and '.join(job.cuts)} group by 1"
        for formula, (lo, hi) in job.ranges.items()
    ]
    return from_groups(job, [list(database.sql(q).fetchnumpy().values()) for q in queries])


NUMBA_LOOP = """
def count({names}):
    tables = np.zeros((THREADS, {formulas}, BINS, {width}), np.{dtype})
    rows = len({first})
    for thread in numba.prange(THREADS):
        table, amounts = tables[thread], np.ones({width}, np.{dtype})
        for i in range(rows * thread // THREADS, rows * (thread + 1) // THREADS):
            if not ({cuts}):
                continue
{body}
    return tables.sum(0).transpose(0, 2, 1)
"""


def numba_loop(job: Job, columns: Columns) -> Callable[[], np.ndarray]:
    """The loop that one would write by hand: float32 throughout, and a table for each thread."""
    names, width = job.names(columns), max(1, 2 * len(job.weights))

    def at_row(text: str) -> str:
        text = re.sub(r"(?<![\w.])\d+(\.\d+)?", r"np.float32(\g<0>)", text)
        return reduce(lambda done, name: re.sub(rf"\b{name}\b", f"{name}[i]", done), names, text)

    body = []
    for k, name in enumerate(job.weights):
        body += [f"amounts[{2 * k}] = {name}[i]", f"amounts[{2 * k + 1}] = amounts[{2 * k}] ** 2"]
    for k, (formula, (lo, hi)) in enumerate(job.ranges.items()):
        body += [
            f"place = ({at_row(formula)} - np.float32({lo})) * np.float32({BINS / (hi - lo)})",
            "if 0 <= place < BINS:",
            f"    cell = table[{k}, int(place)]",
            f"    for k in range({width}): cell[k] += amounts[k]"
            if job.weights
            else "    cell[0] += 1",
        ]
    scope = {name: getattr(math, name, abs) for name in FUNCTIONS}
    scope |= {"np": np, "numba": numba, "BINS": BINS, "THREADS": CORES}
    source = NUMBA_LOOP.format(
        names=", ".join(names),
        first=names[0],
        formulas=len(job.ranges),
        width=width,
        dtype="float64" if job.weights else "int64",
        cuts=at_row(job.all_cuts()),
        body="\n".join(" " * 12 + line for line in body),
    )
    exec(source, scope)
    return partial(numba.njit(scope["count"], parallel=True), *(columns[name] for name in names))


def all_peers(job: Job, columns: Columns) -> Peers:
    """Their data is loaded and their code compiled, so that neither is timed."""
    own = {name: columns[name] for name in job.names(columns)}
    frame, database = pl.DataFrame(own), duckdb.connect()
    database.register("frame", frame.to_arrow())
    database.sql("create table events as select * from frame")
    loop = numba_loop(job, own)
    loop.func(*(column[:CHUNK] for column in loop.args))

    rivals = {"Numba": loop, "DuckDB": partial(in_duckdb, job, database)}
    rivals |= {
        f"Polars, {e}": partial(in_polars, job, frame, e) for e in ("in-memory", "streaming")
    }
    for label, call in (
        ("numexpr", partial(with_pygram11, job, own, numexpr.evaluate)),
        ("NumPy in chunks", partial(in_chunks, job, own)),
    ):
        rivals |= {f"{label}, {name}": run for name, run in pygram11_variants(call).items()}
    if job.weights:
        rivals["numexpr, boost-histogram"] = partial(with_boost, job, own)
    return rivals
