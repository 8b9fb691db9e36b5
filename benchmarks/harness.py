"""Timing and reporting shared by the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bukva.datasets.load import Options, read_samples

SHARED = Path(__file__).parents[2] / "shared" / "data"
PEERS = Path(__file__).parents[1] / "build" / "peers"
BUKVA = Path(sys.executable).with_name("bukva")


@dataclass(frozen=True)
class Row:
    """One line of a comparison, already worded: `ours` and `peer` carry their units."""

    work: str
    ours: str
    peer: str = ""
    ratio: float | None = None  # how many times better than the peer
    target: str = ""


def pictures_of(data: Path) -> tuple[list[np.ndarray], np.ndarray]:
    """A dataset's grey pictures, and their labels."""
    chunks = list(read_samples(data, Options()))
    return [one for chunk in chunks for one in chunk.pictures], np.concatenate(
        [chunk.labels for chunk in chunks]
    )


def best_time(function: Callable[[], object], repeats: int = 5) -> float:
    """The fastest of `repeats` calls, in seconds, after one call to warm up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def versus(work: str, ours: float, peer_name: str, peer: float, target: str = "") -> Row:
    """A row for two times in seconds."""
    return Row(work, duration(ours), f"{peer_name}: {duration(peer)}", peer / ours, target)


def report(rows: Iterable[Row]) -> None:
    """Print the rows as a Markdown table, each as soon as it is measured."""
    print("| work | bukva | peer | ratio | target |\n|---|---|---|---|---|")
    for row in rows:
        ratio = "" if row.ratio is None else f"{row.ratio:.2f}x"
        print(f"| {row.work} | {row.ours} | {row.peer} | {ratio} | {row.target} |", flush=True)


@dataclass(frozen=True)
class Run:
    """A finished process."""

    seconds: float
    megabytes: float  # peak resident memory
    output: str

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:.0f} MB"


def run(*command: object, repeats: int = 1) -> Run:
    """The fastest of `repeats` runs of a command. GNU time starts it, so our own memory is not counted."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", *map(str, command)], capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        runs.append(Run(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024, done.stdout))
    return min(runs, key=lambda one: one.seconds)
