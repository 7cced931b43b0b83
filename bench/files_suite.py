"""`binwise hist` on a log of requests in each format, beside Polars and DuckDB, or beside awk.

binwise and awk are timed as whole processes, and the others once they are loaded and warm.
Words on the command line choose the jobs that have them.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from file_peer import BINS, TURNS
from lua_host import Lua
from race import describe_machine, misplaced

SIZE, BLOCK_ROWS, ROUNDS = 330 * 10**6, 200_000, 7
PEERS = ("Polars", "Polars, streaming", "DuckDB")
METHODS = ("DELETE", "GET", "POST", "PUT")


@dataclass
class Job:
    name: str
    suffix: str
    column: str = "latency"
    limits: tuple[int, int] | None = (0, 500)
    by: str | None = None
    is_quoted: bool = False

    def flags(self) -> list[str]:
        limits = ["--range", *map(str, self.limits)] if self.limits else []
        return ["--column", self.column, *limits, *(["--by", self.by] if self.by else [])]


JOBS = (
    Job("CSV", "csv"),
    Job("CSV, 17 digits and no range", "csv", "score", None),
    Job("CSV, `--by`", "csv", by="method"),
    Job("CSV, every text field quoted", "csv", is_quoted=True),
    Job("JSON Lines", "jsonl"),
    Job("JSON Lines, `--by`", "jsonl", by="method"),
    Job("Parquet", "parquet"),
    Job("Parquet, `--by`", "parquet", by="method"),
    Job("an access log", "log", "bytes", (0, 100_000)),
    Job("columns between blanks", "txt"),
)
AWK_FIELDS = {"log": 10, "txt": 6}


def make_block() -> dict[str, np.ndarray]:
    """The rows that the log repeats."""
    random, n = np.random.default_rng(1), BLOCK_ROWS
    times = np.datetime64("2025-01-01T00:00:00") + np.sort(random.integers(0, 10**7, n))
    return {
        "time": np.char.add(times.astype(str), "Z"),
        "user": random.integers(0, 10**6, n),
        "method": random.choice(METHODS, n, p=(0.02, 0.7, 0.2, 0.08)),
        "path": np.char.add("/api/v1/items/", random.integers(0, 5000, n).astype(str)),
        "status": random.choice((200, 304, 404, 500), n, p=(0.9, 0.05, 0.04, 0.01)),
        "latency": random.lognormal(3, 1, n).round(3),
        "bytes": random.integers(100, 10**5, n),
        "score": random.random(n),
    }


def lines_of(block: dict[str, np.ndarray], job: Job) -> tuple[str, str]:
    """The header, and the text of the block's rows."""
    rows = [
        dict(zip(block, row, strict=True))
        for row in zip(*(c.tolist() for c in block.values()), strict=True)
    ]
    if job.suffix == "jsonl":
        return "", "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    if job.suffix == "log":
        line = (
            '192.0.2.{host} - - [05/Jan/2025:{clock} +0000] "{method} {path} HTTP/1.1" {status} {bytes} '
            '"https://example.com/" "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0"\n'
        )
        return "", "".join(
            line.format(host=r["user"] % 256, clock=r["time"][11:19], **r) for r in rows
        )
    mark, delimiter = '"' if job.is_quoted else "", "," if job.suffix == "csv" else " "
    fields = (
        [f"{mark}{c}{mark}" if isinstance(c, str) else repr(c) for c in r.values()] for r in rows
    )
    return delimiter.join(block) + "\n", "".join(delimiter.join(row) + "\n" for row in fields)


def write_parquet(path: Path, block: dict[str, np.ndarray], size: int) -> int:
    table, repeats = pa.table(block), 0
    group = pa.concat_tables([table] * 5)  # about pyarrow's usual row group
    with pq.ParquetWriter(path, table.schema) as writer:
        while path.stat().st_size < size:
            writer.write_table(group)
            repeats += 5
    return repeats


def write_log(path: Path, block: dict[str, np.ndarray], job: Job, size: int) -> int:
    """Returns how often the block is repeated."""
    if job.suffix == "parquet":
        return write_parquet(path, block, size)
    header, text = lines_of(block, job)
    repeats = -(-size // len(text))
    with path.open("w") as file:
        file.write(header)
        for _ in range(repeats):
            file.write(text)
    return repeats


def run(command: list[str]) -> tuple[float, float, list[str]]:
    """Seconds, peak megabytes and the lines printed."""
    started = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True
    )
    seconds = time.perf_counter() - started
    return seconds, int(done.stderr.splitlines()[-1]) * 1024 / 1e6, done.stdout.splitlines()


def run_binwise(path: Path, job: Job, block: dict, repeats: int) -> tuple[float, float, np.ndarray]:
    flags = [*job.flags(), "--bins", str(BINS), "--format", "csv"]
    seconds, megabytes, lines = run(["binwise", "hist", str(path), *flags])
    counts = np.array([int(line.split(",")[-1]) for line in lines[1:]]).reshape(-1, BINS)
    values = block[job.column]
    parts = [values[block[job.by] == name] for name in METHODS] if job.by else [values]
    expected = [repeats * np.histogram(part, BINS, job.limits)[0] for part in parts]
    assert np.array_equal(counts, expected), "the counts differ"
    return seconds, megabytes, counts


def awk_command(awk: str, path: Path, job: Job) -> list[str]:
    x, (lo, hi) = f"${AWK_FIELDS[job.suffix]}", job.limits
    count = f"{x} >= {lo} && {x} <= {hi} {{ n[int(({x} - {lo}) / {(hi - lo) / BINS})]++ }}"
    last = f"n[{BINS - 1}] += n[{BINS}]"
    report = f'END {{ {last}; print 0; for (k = 0; k < {BINS}; k++) print "all", k, n[k] + 0 }}'
    return ["env", "LC_ALL=C", awk, f"{count} {report}", str(path)]


def run_peer(peer: str, path: Path, job: Job, exact: np.ndarray) -> float:
    script = str(Path(__file__).with_name("file_peer.py"))
    command = [sys.executable, script, peer, str(path), *job.flags()]
    seconds, _, lines = run(command if peer in PEERS else awk_command(peer, path, job))
    counts = np.zeros_like(exact)
    for group, number, count in map(str.split, lines[1:]):
        counts[METHODS.index(group) if job.by else 0, int(number)] = int(count)
    misplaced(peer, counts, exact, tolerant=False)
    return float(lines[0]) if peer in PEERS else seconds


def race(path: Path, job: Job, block: dict) -> str:
    repeats = write_log(path, block, job, SIZE)
    peers = list(filter(shutil.which, ("mawk", "gawk"))) if job.suffix in AWK_FIELDS else PEERS
    ours, theirs = [], {peer: [] for peer in peers}
    for _ in range(ROUNDS):
        seconds, megabytes, exact = run_binwise(path, job, block, repeats)
        ours.append((seconds, megabytes))
        for peer in peers:
            theirs[peer].append(run_peer(peer, path, job, exact))
    seconds, megabytes = np.min(ours, 0)[0], np.max(ours, 0)[1]
    best, peer = min((min(times), peer) for peer, times in theirs.items())

    many = write_log(path, block, job, 10 * SIZE)
    longer = [run_binwise(path, job, block, many) for _ in range(TURNS)]
    long_seconds, exact = min(turn[0] for turn in longer), longer[0][2]
    long_best = min(run_peer(other, path, job, exact) for other in peers)
    megabytes = max(megabytes, *(turn[1] for turn in longer))
    path.unlink()
    return (
        f"| {job.name} | {repeats * BLOCK_ROWS / 1e6:.1f} | {seconds:.3f} s | {peer} | {best:.3f} s "
        f"| **{best / seconds:.1f}x** | {long_best / long_seconds:.1f}x | {megabytes:.0f} MB |"
    )


def main() -> None:
    print(f"{describe_machine(Lua())}duckdb {version('duckdb')}\n")
    print(
        "| job | million rows | binwise | fastest peer | its time | ratio "
        "| ratio at 10 times the size | our peak memory |\n| --- | --: | --: | --- |" + " --: |" * 4
    )
    block = make_block()
    with tempfile.TemporaryDirectory() as folder:
        for job in JOBS:
            if all(word in job.name for word in sys.argv[1:]):
                print(race(Path(folder) / f"requests.{job.suffix}", job, block), flush=True)


if __name__ == "__main__":
    main()
