"""Runs a `FormReader` over many pages: in this process, in worker processes, or on a Dask cluster."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, cast

from bukva.arrays import Bytes
from bukva.errors import InputError, UsageError
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan, Sheet
from bukva.imaging.files import opened
from bukva.parallel import serial_blas, use_one_core

AHEAD = 4  # pages in hand for each worker: enough that one slow page does not idle the others
CONNECT_SECONDS = 10
_CRASHED = "the worker reading this page crashed or ran out of memory"

Job = Scan | Sheet  # a sheet is a page that has already failed, and keeps its place in the order


class Worker:
    """Decodes and reads pages, one at a time. The last file stays open: finding a TIFF's pages is slow."""

    def __init__(self, reader: FormReader) -> None:
        self.reader = reader
        self._files = ExitStack()
        self._open: tuple[str, Callable[[int], Bytes]] | None = None

    def read(self, job: Job, content: bytes | None = None) -> Sheet:
        """Read a page of the file that `job` names, or of its `content`."""
        if isinstance(job, Sheet):
            return job
        try:
            if not self._open or self._open[0] != job.file:
                self.close()
                _, load = self._files.enter_context(opened(content or job.file, job.file))
                self._open = job.file, load
            grey = self._open[1](job.number - 1)
        except InputError as error:
            self.close()
            return Sheet(job, failure=error.cause)
        return self.reader.read(job, grey)

    def close(self) -> None:
        self._open = None
        self._files.close()


def read_locally(reader: FormReader, jobs: Iterable[Job], cores: int) -> Iterator[Sheet]:
    """Read on `cores` cores. This process starts at once, and the others join when they have loaded."""
    local = Worker(reader)
    if cores == 1:
        with serial_blas(), closing(local):
            yield from map(local.read, jobs)
        return
    idle: SimpleQueue[Callable[[Job], Sheet]] = SimpleQueue()
    idle.put(local.read)

    def read(job: Job) -> Sheet:
        worker = idle.get()
        try:
            sheet = worker(job)
        except (EOFError, OSError, pickle.UnpicklingError):  # it was killed, and the others carry on
            return read(job)
        except BaseException:
            idle.put(worker)
            raise
        idle.put(worker)
        return sheet

    packed = pickle.dumps(reader)
    processes = [_Process(packed, idle) for _ in range(cores - 1)]
    pool = ThreadPoolExecutor(cores)
    try:
        with serial_blas():
            yield from (
                done.result() for done in _ahead((pool.submit(read, job) for job in jobs), AHEAD * cores)
            )
    finally:
        pool.shutdown(cancel_futures=True)
        local.close()
        for process in processes:
            process.stop()


def _ahead(futures: Iterable[Any], count: int) -> Iterator[Any]:
    """The same futures, with `count` more always submitted."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > count:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


class _Process:
    """A worker behind two pipes.

    Unlike `multiprocessing` it neither forks a process that has threads nor runs the user's script again,
    and it ends with its parent however that dies.
    """

    def __init__(self, packed: bytes, idle: SimpleQueue[Callable[[Job], Sheet]]) -> None:
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
        )
        self.starter = threading.Thread(target=self._start, args=(packed, idle), daemon=True)
        self.starter.start()

    def _start(self, packed: bytes, idle: SimpleQueue[Callable[[Job], Sheet]]) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            self.ask(packed)
            idle.put(self.ask)

    def ask(self, message: object) -> Sheet:
        _send(message, cast(IO[bytes], self.process.stdin))
        return cast(Sheet, pickle.load(cast(IO[bytes], self.process.stdout)))

    def stop(self) -> None:
        self.process.kill()
        self.starter.join()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """The body of a worker process: take a reader, then answer each scan with its sheet."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the answers
    worker = Worker(_unpacked(pickle.load(sys.stdin.buffer)))
    _send(None, answers)
    while True:
        _send(worker.read(pickle.load(sys.stdin.buffer)), answers)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> FormReader:
    use_one_core()
    return cast(FormReader, pickle.loads(packed))


def read_on_cluster(reader: FormReader, jobs: Iterable[Job], address: str) -> Iterator[Sheet]:
    """Read on the Dask cluster whose scheduler is at `address`. Its workers need bukva, but not the files."""
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UsageError("a cluster needs Dask: pip install 'bukva[cluster]'") from error
    try:
        client: Any = cast(Any, Client)(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}") from error

    def shared(data: bytes) -> Any:
        # A task, unlike scattered data, is made again when the worker that held it dies.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return client.submit(bytes, data, pure=False)

    def submitted() -> Iterator[tuple[Job, Any]]:
        packed, file, content = shared(pickle.dumps(reader)), None, None
        for job in jobs:
            try:
                if isinstance(job, Scan) and job.file != file:
                    content, file = shared(Path(job.file).read_bytes()), job.file
            except OSError as error:
                job = Sheet(cast(Scan, job), failure=InputError("", error).cause)
            yield (
                job,
                None if isinstance(job, Sheet) else client.submit(_read, packed, job, content, pure=False),
            )

    with client:
        for job, future in _ahead(submitted(), AHEAD * max(2, sum(client.nthreads().values()))):
            try:
                yield job if future is None else future.result()
            except KilledWorker:
                yield Sheet(job, failure=_CRASHED)


def _read(packed: bytes, scan: Scan, content: bytes) -> Sheet:
    with closing(Worker(_unpacked(packed))) as worker:
        return worker.read(scan, content)
