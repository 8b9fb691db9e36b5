"""Timing and reporting shared by the benchmarks."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared" / "data"
PEERS = Path(__file__).parents[1] / "build" / "peers"
TESSDATA = "/usr/share/tesseract-ocr/5/tessdata"


@dataclass(frozen=True)
class Row:
    """One line of a comparison, already worded: `ours` and `peer` carry their units."""

    work: str
    ours: str
    peer: str = ""
    ratio: float | None = None  # how many times better than the peer
    target: str = ""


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
