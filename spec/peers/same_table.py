"""One table in every format, as pyarrow, Polars and DuckDB write it, gives the same histograms."""

import subprocess
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from lua_host import Lua

ROWS, GROUP_ROWS = 300_000, 70_000
QUESTIONS = (
    "hist -c ms -b 50 --by route",
    "hist -c time --every day --mean bytes",
    "hist -c day --every month --weights bytes",
    "hist -c price -b 40 -r 0 10",
    "count -c route -c failed",
    "count -c id --values --top 20",
    "stats -c ms -c bytes -c price --by route",
)


def make_table() -> pa.Table:
    random = np.random.default_rng(1)

    def with_nulls(values: np.ndarray, *type: pa.DataType) -> pa.Array:
        return pa.array(values, *type, mask=random.random(ROWS) < 0.05)

    microseconds = random.integers(-(10**13), 3 * 10**13, ROWS)
    return pa.table(
        {
            "time": with_nulls(microseconds, pa.timestamp("us", "UTC")),
            "day": with_nulls(random.integers(19000, 20000, ROWS).astype("int32"), pa.date32()),
            "route": with_nulls(random.choice(["/a", "/b,c", "NA", "é"], ROWS)).dictionary_encode(),
            "ms": with_nulls(random.lognormal(3, 1, ROWS)),
            "bytes": with_nulls(random.integers(0, 10**5, ROWS).astype("int32")),
            "price": with_nulls(random.integers(0, 1000, ROWS) / 100).cast(pa.decimal128(9, 2)),
            "failed": with_nulls(random.random(ROWS) < 0.1),
            "id": with_nulls(2**60 + random.integers(0, 30, ROWS)),
        }
    )


def write_all(table: pa.Table, folder: Path) -> None:
    pyarrow.csv.write_csv(table, folder / "pyarrow.csv")
    pq.write_table(table, folder / "pyarrow.parquet", row_group_size=GROUP_ROWS)
    with pa.ipc.new_file(folder / "pyarrow.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=GROUP_ROWS)

    frame = pl.from_arrow(table)
    frame.write_csv(folder / "polars.csv")
    frame.write_ndjson(folder / "polars.jsonl")
    frame.write_parquet(folder / "polars.parquet", row_group_size=GROUP_ROWS)
    frame.write_ipc(folder / "polars.arrow", compression="lz4")
    frame.write_ipc_stream(folder / "polars.arrows")

    database = duckdb.connect()
    database.execute("SET TimeZone = 'UTC'")
    rows = database.from_arrow(table)
    rows.create_view("requests")
    for name, options in (("csv", ""), ("jsonl", ""), ("json", "(ARRAY true)")):
        database.execute(f"COPY requests TO '{folder}/duckdb.{name}' {options}")
    rows.write_parquet(str(folder / "duckdb.parquet"), row_group_size=GROUP_ROWS)
    # DuckDB writes no IPC of its own, so pyarrow saves the batches that it makes.
    batches = pa.RecordBatchReader.from_stream(rows)
    with pa.ipc.new_stream(folder / "duckdb.arrows", batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def answer(path: Path, question: str) -> list[list[str]]:
    command = ["binwise", *question.split(), "--format", "csv", str(path)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split(",") for line in printed.splitlines()]


def is_same_cell(ours: str, theirs: str) -> bool:
    """Batches end at other rows in each format, so sums can differ by rounding."""
    return ours == theirs or "." in ours and abs(float(ours) / float(theirs) - 1) < 1e-12


def check_exchange(lua: Lua, table: pa.Table, path: Path) -> None:
    """pyarrow reads to_arrow, and from_arrow reads pyarrow."""
    address = 'return ("%.0f"):format(tonumber(ffi.cast("uintptr_t", stream)))'
    stream = int(lua.run(f'stream = bw.scan("{path}"):to_arrow(); {address}'))
    ours = pa.RecordBatchReader._import_from_c(stream).read_all()
    ours.validate(full=True)
    for name in table.column_names:
        plain = pa.large_string() if name == "route" else ours[name].type
        theirs = table[name].cast(pa.string()) if name == "price" else table[name]
        assert ours[name].cast(plain).equals(theirs.cast(plain)), name

    sliced = table.slice(1001, 200_000)
    stream = int(lua.run(f'stream = ffi.new("void *[5]"); {address}'))
    sliced.to_reader(max_chunksize=GROUP_ROWS)._export_to_c(stream)
    lua.run('columns = bw.from_arrow(ffi.cast("void *", stream)):collect()')
    for name in ("ms", "bytes"):
        assert np.array_equal(lua.array(f"columns.{name}"), sliced[name].to_numpy(), equal_nan=True)


def main() -> None:
    table, lua = make_table(), Lua()
    with tempfile.TemporaryDirectory() as folder:
        write_all(table, Path(folder))
        paths = sorted(Path(folder).iterdir())
        for question in QUESTIONS:
            first = answer(paths[0], question)
            for path in paths[1:]:
                for ours, theirs in zip(answer(path, question), first, strict=True):
                    assert all(map(is_same_cell, ours, theirs)), (path.name, question, ours, theirs)
        counts = [int(row[-1]) for row in answer(paths[0], "hist -c ms -b 50")[1:]]
        assert counts == np.histogram(table["ms"].drop_null(), 50)[0].tolist()
        # This process has its own pyarrow, so it does not load the libraries of another.
        check_exchange(lua, table, Path(folder) / "duckdb.jsonl")
        print(f"{len(paths)} files give the same answers to {len(QUESTIONS)} questions")


if __name__ == "__main__":
    main()
