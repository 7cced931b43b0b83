"""Writes the Parquet and Arrow files of spec/sources/parquet_spec.lua into a folder."""

import datetime
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

DAY = datetime.datetime(1970, 1, 2, 0, 0, 0, 500000)
TEXTS = ["b", None, "a string of over twelve bytes", "b"]
COLUMNS = {
    "i8": pa.array([-1, None, 3, 4], pa.int8()),
    "u32": pa.array([4000000000, 0, None, 1], pa.uint32()),
    "i64": pa.array([1, 2, None, 4]),
    "big": pa.array([2**53 + 1, None, 5, 5]),
    "f32": pa.array([0.5, None, 1.5, 2.5], pa.float32()),
    "flag": pa.array([True, None, False, True]),
    "price": pa.array([Decimal("0.25"), None, Decimal("-1.50"), Decimal(0)], pa.decimal128(9, 2)),
    "wide": pa.array([Decimal("-12345678901234567890.5"), None, 0, 1], pa.decimal128(38, 10)),
    "date": pa.array([DAY.date(), None, datetime.date(1969, 12, 31), DAY.date()]),
    **{
        unit: pa.array([DAY, None, DAY, DAY], pa.timestamp(unit, "UTC"))
        for unit in ("ms", "us", "ns")
    },
    "before": pa.array([-1500, None, 0, 1], pa.timestamp("ms")),
    "text": pa.array(TEXTS),
    "view": pa.array(TEXTS, pa.string_view()),
    "coded": pa.DictionaryArray.from_arrays(
        pa.array([2, None, 1, 2], pa.int8()), ["unused", "x", "y"]
    ),
    "digits": pa.array(["007", "NA", "", "1.5"]),
    "req": pa.array(
        [{"ms": 1.5, "ids": [1]}, None, {"ms": None, "ids": []}, {"ms": 2.0, "ids": None}]
    ),
    "nothing": pa.nulls(4),
    "huge": pa.array([2**63, 0, 0, 0], pa.uint64()),
}


def write(table: pa.Table, stem: Path, rows: int) -> None:
    pq.write_table(table, f"{stem}.parquet", row_group_size=rows, write_page_checksum=True)
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    for suffix, writer in (("arrow", pa.ipc.new_file), ("arrows", pa.ipc.new_stream)):
        with writer(f"{stem}.{suffix}", table.schema, options=options) as opened:
            opened.write_table(table, max_chunksize=rows)


folder = Path(sys.argv[1])
write(pa.table(COLUMNS), folder / "types", 3)
numbers = range(300_000)
write(pa.table({"i": numbers, "k": [f"k{i % 50_000}" for i in numbers]}), folder / "long", 70_000)
delta = {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}
pq.write_table(pa.table({"text": TEXTS}), folder / "delta.parquet", **delta)
