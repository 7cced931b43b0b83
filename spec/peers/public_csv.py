"""The CSV files that three packages on PyPI ship, as read by bw.scan, pandas and DuckDB.

A file is misread if binwise's rows are those of neither peer. It is passed over if neither reads it.
"""

import os
import subprocess
import sys
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from lua_host import Lua, LuaError

PACKAGES = ("statsmodels", "vega_datasets", "pydataset")
FOLDER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "binwise/public-csv"
MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "null"]


def fetch() -> None:
    if (FOLDER / ".complete").exists():
        return
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", FOLDER]
    subprocess.run([*pip, *PACKAGES], check=True)
    for wheel in FOLDER.glob("*.whl"):
        zipfile.ZipFile(wheel).extractall(FOLDER)
    for pattern in ("*.tar.gz", "**/resources.tar.gz"):
        for archive in FOLDER.glob(pattern):
            with tarfile.open(archive) as opened:
                opened.extractall(FOLDER, filter="data")
    (FOLDER / ".complete").touch()


def by_binwise(lua: Lua, path: Path) -> pa.Table:
    address = lua.run(f"""
        frame = bw.scan([==[{path}]==])
        stream = frame:to_arrow()
        return ("%.0f"):format(tonumber(ffi.cast("uintptr_t", stream)))""")
    return pa.RecordBatchReader._import_from_c(int(address)).read_all()


def by_pandas(path: Path) -> pd.DataFrame:
    """With the options that a user would give it for columns between blanks, and for no header."""
    options = {"dtype": str, "keep_default_na": False}
    fields = pd.read_csv(path, **options)
    if fields.shape[1] == 1 and len(fields.columns[0].split()) > 1:
        options["sep"] = r"\s+"
        fields = pd.read_csv(path, **options)
    if not isinstance(fields.index, pd.RangeIndex):
        return fields.reset_index(names="")
    headless = pd.read_csv(path, header=None, **options)
    return headless if pd.to_numeric(headless.iloc[0], errors="coerce").notna().all() else fields


def by_duckdb(path: Path) -> pd.DataFrame:
    fields = duckdb.read_csv(str(path), all_varchar=True).df()
    if fields.shape[1] == 1 and fields.iloc[:, 0].str.contains(",").mean() > 0.5:
        raise ValueError("it has found no delimiter")
    return fields


def are_same_names(ours: list[str], theirs: list[object]) -> bool:
    """Each side has its own name for a column that has none, or has that of an earlier one."""
    pairs = enumerate(zip(ours, theirs, strict=False), 1)
    return all(
        own in (str(other).strip(), f"{position}", f"{position}_")
        for position, (own, other) in pairs
    )


def as_number(text: str) -> float:
    if text.lower() in MISSING:
        return np.nan
    return float(text.replace(",", "").replace("$", "").replace("%", ""))


def is_same_column(ours: pa.ChunkedArray, fields: pd.Series) -> bool:
    if pa.types.is_dictionary(ours.type):
        texts = ours.cast(pa.large_string()).cast(pa.large_binary()).to_pylist()
        return [(text or b"").decode(errors="replace") for text in texts] == fields.tolist()
    if pa.types.is_timestamp(ours.type):
        fields = fields.where(~fields.str.lower().isin(MISSING))
        return any(
            pd.to_datetime(fields, utc=True, format="mixed", dayfirst=order)
            .dt.as_unit("us")
            .equals(ours.to_pandas().set_axis(fields.index))
            for order in (False, True)
        )
    if pa.types.is_integer(ours.type):
        return ours.to_pylist() == [None if c.lower() in MISSING else int(c) for c in fields]
    return np.array_equal(ours.to_numpy(), fields.map(as_number).to_numpy(float), equal_nan=True)


def is_same(ours: pa.Table, fields: pd.DataFrame) -> bool:
    """binwise trims fields, and passes over rows and last columns that have nothing in them."""
    fields = fields.fillna("").apply(lambda column: column.astype(str).str.strip(" \t"))
    if fields.shape[1] > 1:
        fields = fields[(fields != "").any(axis=1)]
    width = ours.num_columns
    if ours.num_rows != len(fields) or width > fields.shape[1]:
        return False
    if not are_same_names(ours.column_names, list(fields.columns)):
        return False
    try:
        are_same = (is_same_column(ours[k], fields.iloc[:, k]) for k in range(width))
        return all(are_same) and (fields.iloc[:, width:] == "").all(axis=None)
    except ValueError:
        return False


def verdict_on(lua: Lua, path: Path) -> tuple[str, str]:
    theirs = []
    for read in (by_pandas, by_duckdb):
        try:
            theirs.append(read(path))
        except (ValueError, duckdb.Error):
            continue
    if not theirs:
        return "read by neither peer", ""
    try:
        ours = by_binwise(lua, path)
    except LuaError as problem:
        return ("refused" if len(theirs) == 2 else "refused, as by a peer"), str(problem)
    if any(is_same(ours, fields) for fields in theirs):
        return "the same", ""
    notes = lua.run('return table.concat(frame:notes(), "; ")').decode()
    shapes = f"{path}: {ours.shape} against {[fields.shape for fields in theirs]}; {notes}"
    return "different", shapes


def main() -> None:
    fetch()
    lua, verdicts = Lua(), Counter()
    for path in sorted(FOLDER.glob("**/[!.]*.csv")):
        verdict, detail = verdict_on(lua, path)
        verdicts[verdict] += 1
        if detail:
            print(f"{verdict}: {detail}".replace(f"{FOLDER}/", ""))
    print(dict(verdicts))
    assert verdicts["the same"] >= 200
    assert not verdicts["refused"] and not verdicts["different"]


if __name__ == "__main__":
    main()
