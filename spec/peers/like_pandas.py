"""The command's answers beside pandas's, on a made-up table or on the CSV files that are given."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

UNITS = {"minute": "min", "hour": "h", "day": "D", "week": "W-SUN", "month": "M", "year": "Y"}
ESTIMATORS = "nice auto fd doane scott stone rice sturges sqrt".split()
MOST_GROUPS = 12


def ask(path: str, *words: object) -> pd.DataFrame:
    command = ["binwise", words[0], path, *map(str, words[1:]), "--format", "csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    names = dict.fromkeys(("group", "value", "column"), str)
    return pd.read_csv(io.StringIO(printed), dtype=names).fillna({"group": ""})


def close(ours: object, theirs: object) -> None:
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), 1e-11, 1e-12)


def groups_of(frame: pd.DataFrame, by: str) -> list[tuple[str, pd.DataFrame]]:
    groups = frame.groupby(frame[by].fillna(""))
    return sorted(groups, key=lambda group: (group[0] == "", group[0].encode()))


def edges_of(table: pd.DataFrame) -> np.ndarray:
    return np.append(table.lo, table.hi.iloc[-1])


def check_groups(path: str, frame: pd.DataFrame, x: str, by: str) -> None:
    table, groups = ask(path, "hist", "-c", x, "--by", by), groups_of(frame, by)
    assert list(table.group.unique()) == [name for name, _ in groups]
    edges = edges_of(table[:10])
    close(edges, np.histogram_bin_edges(frame[x].dropna(), 10))
    counts = [np.histogram(rows[x].dropna(), edges)[0] for _, rows in groups]
    assert table["count"].tolist() == np.concatenate(counts).tolist()


def check_files(frame: pd.DataFrame, x: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        halves = {f"{folder}/a.csv": frame[::2], f"{folder}/b.csv": frame[1::2]}
        for name, half in halves.items():
            half.to_csv(name, index=False)
        first, second = halves
        table = ask(second, "hist", first, "-c", x, "--by-file")
    for name, half in halves.items():
        own = table[table.group == name]
        assert own["count"].tolist() == np.histogram(half[x].dropna(), edges_of(own))[0].tolist()


def check_means(path: str, frame: pd.DataFrame, x: str, y: str) -> None:
    table = ask(path, "hist", "-c", x, "--mean", y)
    bins = pd.cut(frame[x], [*table.lo, np.inf], right=False)
    theirs = frame.groupby(bins, observed=False)[y].agg(["count", "mean", "std"])
    close(table[["count", "mean", "std"]], theirs)


def check_widths(path: str, values: pd.Series, *flags: object) -> None:
    table = ask(path, "hist", "-c", values.name, *flags)
    edges, width = edges_of(table), float(f"{table.hi[0] - table.lo[0]:.6g}")
    close(edges, np.round(edges / width) * width)
    theirs = pd.cut(values, edges, right=False).value_counts(sort=False)
    assert table["count"].tolist() == theirs.tolist() and theirs.sum() == values.count()
    assert theirs.iloc[0] > 0 and theirs.iloc[-1] > 0
    if flags[0] == "--width":
        assert width == flags[1]
    else:
        assert f"{width:e}"[:8] in ("1.000000", "2.000000", "5.000000")
        assert width % 1 == 0 or (values.dropna() % 1 != 0).any()


def check_times(path: str, text: pd.Series, unit: str) -> None:
    periods = pd.to_datetime(text, utc=True).dt.tz_localize(None).dt.to_period(UNITS[unit])
    span = pd.period_range(periods.min(), periods.max())
    table = ask(path, "hist", "-c", text.name, "--every", unit)
    form = "%Y-%m-%dT%H:%M:%SZ" if unit in ("minute", "hour") else "%Y-%m-%d"
    assert table.lo.tolist() == span.start_time.strftime(form).tolist()
    assert table.hi.tolist() == (span + 1).start_time.strftime(form).tolist()
    assert table["count"].tolist() == periods.value_counts().reindex(span, fill_value=0).tolist()


def check_values(path: str, values: pd.Series, *flags: str) -> None:
    counts = [(str(value), count) for value, count in values.value_counts().items()]
    theirs = sorted(counts, key=lambda pair: (-pair[1], pair[0].encode()))
    for top in ((), ("--top", 2)):
        table = ask(path, "count", "-c", values.name, *flags, *top)
        assert list(zip(table.value, table["count"], strict=True)) == theirs[: 2 if top else None]


def summaries(groups: list[tuple[str, pd.DataFrame]], names: list[str]) -> list[list[float]]:
    return [
        [x.count(), x.isna().sum(), x.mean(), x.std(), *x.quantile([0, 0.5, 0.9, 0.99, 1])]
        for _, rows in groups
        for _, x in rows[names].items()
    ]


def as_seconds(text: pd.Series) -> pd.Series:
    times = pd.to_datetime(text, utc=True, format="ISO8601")
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def check_stats(
    path: str, frame: pd.DataFrame, numeric: list[str], times: list[str], by: str | None
) -> None:
    table = ask(path, "stats", *(["--by", by] if by else []))
    frame = frame.assign(**{name: as_seconds(frame[name]) for name in times})
    groups = groups_of(frame, by) if by else [("", frame)]
    assert table.column.tolist() == numeric * len(groups) + times * len(groups)
    close(table[table.column.isin(numeric)].loc[:, "count":], summaries(groups, numeric))
    if times:
        ours = table[table.column.isin(times)].loc[:, "count":]
        instants = ours.columns.difference(["count", "missing", "std"])
        ours = ours.assign(**{name: as_seconds(ours[name]) for name in instants})
        close(ours, summaries(groups, times))


def check_file(path: str) -> None:
    frame = pd.read_csv(path)
    numeric = list(frame.select_dtypes("number"))
    text = [name for name in frame if name not in numeric]
    times = [name for name in text if frame[name].dropna().str.match(r"\d{4}-\d\d-\d\d").all()]
    groupings = [name for name in text if frame[name].nunique() <= MOST_GROUPS]
    for x, y in zip(numeric, np.roll(numeric, 1), strict=True):
        check_files(frame, x)
        check_means(path, frame, x, y)
        check_widths(path, frame[x], "--width", 2.5)
        for rule in ESTIMATORS:
            check_widths(path, frame[x], "--bins", rule)
        for by in groupings:
            check_groups(path, frame, x, by)
        if (frame[x].dropna() % 1 == 0).all():
            check_values(path, frame[x].astype("Int64"), "--values")
    for name in text:
        check_values(path, frame[name])
        for unit in UNITS if name in times else ():
            check_times(path, frame[name], unit)
    for by in (None, *groupings):
        check_stats(path, frame, numeric, [name for name in times if name != by], by)
    print(f"{Path(path).name}: {len(numeric)} numeric and {len(text)} other columns agree")


def made_up(rows: int) -> pd.DataFrame:
    """It has more numbers than `stats` sorts at once."""
    random = np.random.default_rng(1)
    seconds = pd.to_timedelta(random.integers(0, 10**7, rows), "s")
    frame = pd.DataFrame(
        {
            "when": (pd.Timestamp("1969-11-20") + seconds).strftime("%Y-%m-%dT%H:%M:%S+02:00"),
            "kind": random.choice(["b", "a, b", "B", 'é "x"'], rows),
            "size": random.integers(-50, 500, rows),
            "level": random.normal(0, 30, rows),
            "price": random.lognormal(2, 1, rows).round(1),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.02)


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        if not sys.argv[1:]:
            made_up(500_000).to_csv(file.name, index=False)
        for given in sys.argv[1:] or [file.name]:
            check_file(given)
