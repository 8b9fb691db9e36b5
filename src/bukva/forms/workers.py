"""Runs a `FormReader` over many pages: in this process, in worker processes, or on a Dask cluster."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE
from typing import IO, TYPE_CHECKING, Any, cast

from bukva.arrays import Bytes
from bukva.errors import InputError, UsageError
from bukva.forms.records import Scan, Sheet
from bukva.imaging.files import opened
from bukva.parallel import serial_blas, use_one_core

if TYPE_CHECKING:
    from bukva.forms.reader import FormReader

AHEAD = 4  # pages in hand for each worker: enough that one slow page does not idle the others
CONNECT_SECONDS = 10
_CRASHED = "the worker reading this page crashed or ran out of memory"

Job = Scan | Sheet  # a sheet is a page that has already failed, and keeps its place in the order
Idle = SimpleQueue[Callable[[Job], Sheet]]


class _Gone(Exception):
    """A worker process has died."""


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


class LocalWorkers:
    """This process and `cores` - 1 others, which start now so that they load while this one does."""

    def __init__(self, cores: int) -> None:
        self.processes = [_Process() for _ in range(cores - 1)]

    def close(self) -> None:
        for process in self.processes:
            process.stop()

    def read(self, reader: FormReader, jobs: Iterable[Job]) -> Generator[Sheet, None, None]:
        """The sheet of each job, in order. Each process joins in when it is ready."""
        with serial_blas(), closing(Worker(reader)) as local:
            if not self.processes:
                yield from map(local.read, jobs)
                return
            idle: Idle = SimpleQueue()
            idle.put(local.read)
            packed = pickle.dumps(reader)
            for process in self.processes:
                threading.Thread(target=process.enlist, args=(packed, idle), daemon=True).start()
            threads = ThreadPoolExecutor(1 + 2 * len(self.processes))
            try:
                futures = (threads.submit(_read_on_any, idle, job) for job in jobs)
                yield from (future.result() for future in _ahead(futures, AHEAD * (1 + len(self.processes))))
            finally:
                threads.shutdown(cancel_futures=True)


def _read_on_any(idle: Idle, job: Job) -> Sheet:
    while True:
        worker, alive = idle.get(), True
        try:
            return worker(job)
        except _Gone:  # it was killed, and the others carry on
            alive = False
        finally:
            if alive:
                idle.put(worker)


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

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def enlist(self, packed: bytes, idle: Idle) -> None:
        with suppress(_Gone):
            self.ask(packed)
            idle.put(self.ask)
            idle.put(self.ask)  # twice, so that its next page is always waiting in the pipe

    def ask(self, message: object) -> Sheet:
        try:
            with self._sending:
                _send(message, cast(IO[bytes], self.process.stdin))
                self._receiving.acquire()  # before the next sender, so answers go to those who asked
            try:
                return cast(Sheet, pickle.load(cast(IO[bytes], self.process.stdout)))
            finally:
                self._receiving.release()
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise _Gone from error

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """The body of a worker process: take a reader, then answer each scan with its sheet."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    from bukva.forms.reader import warm_up

    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the answers
    warm_up()
    worker = Worker(_unpacked(pickle.load(sys.stdin.buffer)))
    _send(None, answers)
    while True:
        _send(worker.read(pickle.load(sys.stdin.buffer)), answers)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> FormReader:
    use_one_core()
    return cast("FormReader", pickle.loads(packed))


def read_on_cluster(reader: FormReader, jobs: Iterable[Job], address: str) -> Generator[Sheet, None, None]:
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
