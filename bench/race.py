"""Timing one workload: binwise against the fastest peer, in turns, with results checked."""

import os
import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from lua_host import Lua

Peers = dict[str, Callable[[], object]]
Test = Callable[[np.ndarray], bool]

PEER_PACKAGES = (
    "numpy",
    "torch",
    "boost-histogram",
    "fast-histogram",
    "pygram11",
    "ihist",
    "opencv-python-headless",
    "polars",
    "scipy",
)
SHORTEST_TIMING = 0.004
# Long enough for a peer's idle threads to stop spinning.
PAUSE = 0.02
# Waking idle cores shows in the time of a call that is shorter than this.
WARM_UP_BELOW = 0.1


@dataclass
class Outcome:
    seconds: float
    peer: str
    peer_seconds: float
    peer_misplaced: int

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def describe_machine(lua: Lua) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    info = lua.run("""local i = bw.info()
        return i.isa .. (i.avx512 and " with AVX-512, " or ", ") .. i.threads .. " threads"
    """)
    versions = ", ".join(f"{name} {version(name)}" for name in PEER_PACKAGES)
    cpu = names[0] if names else platform.machine()
    return f"{cpu}, {len(os.sched_getaffinity(0))} cores; binwise on {info.decode()}\n{versions}\n"


def time_python(call: Callable[[], object], calls: int) -> float:
    started = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - started) / calls


def calls_for(seconds: float) -> int:
    return max(1, min(20000, int(SHORTEST_TIMING / max(seconds, 1e-7))))


def first_timing(timer: Callable[[int], float]) -> float:
    """The time of one short call is too rough to keep, so it only says how many to time."""
    return timer(calls_for(timer(1)))


def take_turn(timer: Callable[[int], float], best: float) -> float:
    """One turn of either side, given its best time so far. Returns its new best."""
    time.sleep(PAUSE)
    if best < WARM_UP_BELOW:
        timer(calls_for(best))
    return min(best, timer(calls_for(best)))


def misplaced(name: str, result: object, exact: np.ndarray, tolerant: bool) -> int:
    """How many values a peer put in another bin. It must have done the same job."""
    result = np.asarray(result, dtype=np.float64).reshape(exact.shape)
    moved = np.abs(result - exact).sum() / 2
    if not tolerant and not moved <= 1e-4 * np.abs(exact).sum():
        raise AssertionError(f"{name} disagrees with the reference by {moved}")
    return round(moved)


def race(
    lua: Lua,
    expression: str,
    peers: Peers,
    exact: np.ndarray,
    rounds: int = 15,
    tolerant: bool = False,
) -> Outcome:
    """The best time of each side. `tolerant` is for input that inexact peers get badly wrong."""
    ours = lua.array(expression)
    agrees = np.array_equal(ours, exact) or (
        ours.dtype.kind == "f" and np.allclose(ours, exact, rtol=1e-9, atol=0)
    )
    if not agrees:
        raise AssertionError(f"{expression} disagrees with the reference")

    best, wrong = {}, {}
    for name, call in peers.items():
        started = time.perf_counter()
        result = call()
        best[name] = time.perf_counter() - started
        wrong[name] = misplaced(name, result, exact, tolerant)
        if best[name] < SHORTEST_TIMING:
            best[name] = first_timing(partial(time_python, call))

    seconds = first_timing(partial(lua.seconds, expression))
    for _ in range(rounds):
        contenders = [name for name in peers if best[name] < 1.6 * min(best.values())]
        for name in contenders:
            best[name] = take_turn(partial(time_python, peers[name]), best[name])
        seconds = take_turn(partial(lua.seconds, expression), seconds)
    fastest = min(best, key=best.get)
    return Outcome(seconds, fastest, best[fastest], wrong[fastest])


def side_by_side(timers: list[Callable[[int], float]], rounds: int = 60) -> list[float]:
    """The best time of each of binwise's own ways to do a job, taken in turns."""
    best = [first_timing(timer) for timer in timers]
    for _ in range(rounds):
        best = [take_turn(timer, seconds) for timer, seconds in zip(timers, best, strict=True)]
    return best


def print_row(*entries: object) -> None:
    print("|", " | ".join(map(str, entries)), "|", flush=True)


def show_time(seconds: float) -> str:
    return f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def equal_to(exact: object, tolerance: float = 0) -> Test:
    return lambda result: np.allclose(result, exact, rtol=tolerance, atol=0)


def race_row(lua: Lua, name: str, call: str, peers: Peers, is_right: Test) -> None:
    """Prints a row of a table, for a job whose result is judged by `is_right`."""
    assert is_right(lua.array(call)), f"{call} is wrong"
    timers = {}
    for peer, run in peers.items():
        assert is_right(np.asarray(run())), f"{peer} is wrong"
        timers[peer] = partial(time_python, run)
    rough = {peer: first_timing(timer) for peer, timer in timers.items()}
    contenders = [peer for peer in peers if rough[peer] < 1.6 * min(rough.values())]
    rounds = 7 if min(rough.values()) > 0.05 else 30
    ours, *theirs = side_by_side([partial(lua.seconds, call), *map(timers.get, contenders)], rounds)
    seconds, peer = min(zip(theirs, contenders, strict=True))
    print_row(name, show_time(ours), peer, show_time(seconds), f"{seconds / ours:.1f}x")
