"""`binwise hist` on 1 GB of CSV, beside numpy.loadtxt and numpy.histogram."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

SIZE = 10**9


def write_file(path: Path) -> None:
    random = np.random.default_rng(1)
    rows = zip(
        random.integers(0, 10**6, 200_000),
        random.lognormal(3, 1, 200_000),
        random.random(200_000),
        strict=True,
    )
    block = "".join(f"{user},GET,{latency:.4f},{score!s}\n" for user, latency, score in rows)
    with path.open("w") as file:
        file.write("user,method,latency,score\n")
        for _ in range(SIZE // len(block) + 1):
            file.write(block)


def run_binwise(path: Path, *options: str) -> tuple[float, float, list[int]]:
    """Seconds, peak megabytes and the counts."""
    command = ["/usr/bin/time", "-f", "%e %M", "binwise", "hist", str(path), "--format", "csv"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, check=True)
    seconds, kilobytes = done.stderr.splitlines()[-1].split()
    counts = [int(line.split(",")[2]) for line in done.stdout.splitlines()[1:]]
    return float(seconds), int(kilobytes) / 1000, counts


def main() -> None:
    print(
        "| column | range | binwise | its memory | NumPy | ratio |\n| --- | --- | --: | --: | --: | --: |"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "requests.csv"
        write_file(path)
        for name, position, limits in (
            ("latency", 2, (0, 500)),
            ("latency", 2, None),
            ("score", 3, None),
        ):
            started = time.perf_counter()
            values = np.loadtxt(path, delimiter=",", skiprows=1, usecols=position)
            expected = np.histogram(values, 100, limits)[0]
            theirs = time.perf_counter() - started
            given = ["--range", *map(str, limits)] if limits else []
            ours, megabytes, counts = run_binwise(path, "--column", name, "--bins", "100", *given)
            assert counts == expected.tolist(), "the counts differ"
            print(
                f"| {name} | {'given' if limits else 'found'} | {ours:.1f} s | {megabytes:.0f} MB | {theirs:.1f} s | {theirs / ours:.2f}x |",
                flush=True,
            )


if __name__ == "__main__":
    main()
