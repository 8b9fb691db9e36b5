"""bukva's pool of worker processes beside loky's and the standard library's, each in a script of its own."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Row, duration, report

EXAMPLE = Path(__file__).parents[1] / "examples" / "letter.png"
JOBS = 50
ORPHAN_SECONDS = 5  # a worker that outlives its parent by this long is left behind

# Each job reads 100 small files. A library's parent only hands out jobs, so it never loads the reader.
WORK = f"""
import os
def work(job):
    from bukva.api.reading import Reader, open_model
    from bukva.runtime.parallel import use_one_core
    use_one_core()
    list(Reader(open_model(None), "glyph").read_all([{str(EXAMPLE)!r}] * 100))
    return os.getpid()
"""
POOLS = {
    "bukva": "from bukva.runtime.processes import Processes; pool = Processes(2, 'bukva.api.reading')",
    "loky": "import loky; pool = loky.ProcessPoolExecutor(2)",
    "concurrent.futures": (
        "import concurrent.futures as c, multiprocessing as m; pool = c.ProcessPoolExecutor(2, m.get_context('spawn'))"
    ),
}


def start(folder: Path, pool: str, jobs: int = JOBS, guarded: bool = True) -> psutil.Popen:
    """Start a script that prints, for each job, the process that did it."""
    (folder / "work.py").write_text(WORK)
    (folder / "script.py").write_text(
        f"from work import work\nif {'__name__ == ' + repr('__main__') if guarded else True}:\n"
        f"    {POOLS[pool]}\n"
        f"    for done in pool.map(work, range({jobs})): print(done, flush=True)\n"
        f"    pool.{'close' if pool == 'bukva' else 'shutdown'}()\n"
    )
    command = [sys.executable, folder / "script.py"]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def busy_worker(script: psutil.Popen) -> psutil.Process:
    return psutil.Process(next(int(line) for line in script.stdout if int(line) != script.pid))


def cost(folder: Path, pool: str) -> str:
    runs = []
    for _ in range(3):
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        start(folder, pool).communicate()
        runs.append(
            (time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)
        )
    return "{}, {} of processor time".format(*map(duration, min(runs)))


def killed_worker(folder: Path, pool: str) -> str:
    script = start(folder, pool)
    busy_worker(script).kill()
    return "the run fails" if script.wait() else "the run finishes"


def killed_parent(folder: Path, pool: str) -> str:
    script = start(folder, pool, 100 * JOBS)
    busy_worker(script)
    children = script.children()
    script.kill()
    left = 0
    for child in psutil.wait_procs(children, ORPHAN_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            left += child.status() != psutil.STATUS_ZOMBIE
            child.kill()
    return f"{left} processes left"


def unguarded_script(folder: Path, pool: str) -> str:
    return "fails" if start(folder, pool, 2, guarded=False).wait() else "works"


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        for work, trial in (
            ("5,000 small files, the whole script", cost),
            ("a worker is killed", killed_worker),
            ("the parent is killed", killed_parent),
            ('a script with no `if __name__ == "__main__"`', unguarded_script),
        ):
            ours, *peers = (trial(Path(name), pool) for pool in POOLS)
            yield Row(work, ours, "; ".join(f"{a}: {b}" for a, b in zip([*POOLS][1:], peers, strict=True)))


if __name__ == "__main__":
    report(measure())
