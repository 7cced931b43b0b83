"""`binwise hist` on a log of 330 MB, beside Polars and DuckDB. Each is timed as a whole process."""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from csv_peer import BINS
from lua_host import Lua
from race import describe_machine, misplaced

SIZE, BLOCK_ROWS, ROUNDS = 330 * 10**6, 200_000, 7
PEERS = ("Polars", "Polars, streaming", "DuckDB")
METHODS = ("DELETE", "GET", "POST", "PUT")


@dataclass
class Job:
    name: str
    column: str
    limits: tuple[int, int] | None = None
    by: str | None = None
    is_quoted: bool = False

    def flags(self) -> list[str]:
        limits = ["--range", *map(str, self.limits)] if self.limits else []
        return ["--column", self.column, *limits, *(["--by", self.by] if self.by else [])]


JOBS = (
    Job("one column", "latency", (0, 500)),
    Job("17 digits, no range", "score"),
    Job("`--by`", "latency", (0, 500), by="method"),
    Job("every text cell quoted", "latency", (0, 500), is_quoted=True),
)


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


def write_log(path: Path, block: dict[str, np.ndarray], is_quoted: bool, size: int) -> int:
    """Returns how often the block is repeated."""
    mark = '"' if is_quoted else ""
    cells = [
        [f"{mark}{cell}{mark}" if isinstance(cell, str) else repr(cell) for cell in column.tolist()]
        for column in block.values()
    ]
    text = "".join(",".join(row) + "\n" for row in zip(*cells, strict=True))
    repeats = -(-size // len(text))
    with path.open("w") as file:
        file.write(",".join(block) + "\n")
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


def run_peer(peer: str, path: Path, job: Job, exact: np.ndarray) -> tuple[float, float]:
    """Seconds in all, and after its imports."""
    script = str(Path(__file__).with_name("csv_peer.py"))
    seconds, _, lines = run([sys.executable, script, peer, str(path), *job.flags()])
    counts = np.zeros_like(exact)
    for group, number, count in map(str.split, lines[1:]):
        counts[METHODS.index(group) if job.by else 0, int(number)] = int(count)
    misplaced(peer, counts, exact, tolerant=False)
    return seconds, float(lines[0])


def race(path: Path, job: Job, block: dict) -> str:
    repeats = write_log(path, block, job.is_quoted, SIZE)
    ours, theirs = [], {peer: [] for peer in PEERS}
    for _ in range(ROUNDS):
        seconds, megabytes, exact = run_binwise(path, job, block, repeats)
        ours.append((seconds, megabytes))
        for peer in PEERS:
            theirs[peer].append(run_peer(peer, path, job, exact))
    seconds, megabytes = np.min(ours, 0)[0], np.max(ours, 0)[1]
    best = {peer: np.min(times, 0) for peer, times in theirs.items()}
    polars, duckdb = min(best[peer][0] for peer in PEERS[:2]), best["DuckDB"][0]
    whole, imported = np.min(list(best.values()), 0) / seconds

    many = write_log(path, block, job.is_quoted, 10 * SIZE)
    longer = [run_binwise(path, job, block, many)[:2] for _ in range(3)]
    growth, megabytes = np.min(longer, 0)[0] / seconds, max(megabytes, np.max(longer, 0)[1])
    return (
        f"| {job.name} | {seconds:.2f} s | {polars:.2f} s | {duckdb:.2f} s | {whole:.1f}x "
        f"| {imported:.1f}x | {growth:.1f}x | {megabytes:.0f} MB |"
    )


def main() -> None:
    print(f"{describe_machine(Lua())}duckdb {version('duckdb')}\n")
    print(
        "| job | binwise | Polars | DuckDB | ratio | less their imports "
        "| its time at 10 times the size | its peak memory |\n| --- |" + " --: |" * 7
    )
    block = make_block()
    with tempfile.TemporaryDirectory() as folder:
        for job in JOBS:
            print(race(Path(folder) / "requests.csv", job, block), flush=True)


if __name__ == "__main__":
    main()
