"""Spreads work over worker processes, for jobs that spend too long in Python for threads to help."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE
from typing import IO, Any, cast

from bukva.runtime.parallel import Item, Result, become_worker, serial_blas, use_one_core

AHEAD = 4  # jobs in hand for each worker: enough that one slow job does not idle the others
_START = "from bukva.runtime import memory, processes; memory.collect_seldom(); import {}; processes.serve()"

Idle = SimpleQueue[Callable[[Any], Any]]


class _Gone(Exception):
    """A worker process has died."""


class Processes:
    """This process and `cores` - 1 others, which start now and import `module` while this one does."""

    def __init__(self, cores: int, module: str) -> None:
        self.others = [_Process(module) for _ in range(cores - 1)]

    def close(self) -> None:
        for process in self.others:
            process.stop()

    def map(self, function: Callable[[Item], Result], jobs: Iterable[Item]) -> Generator[Result, None, None]:
        """The result of each job, in order. Each process gets a copy of `function`, and joins in when ready."""
        with serial_blas():
            if not self.others:
                yield from map(function, jobs)
                return
            idle: Idle = SimpleQueue()
            idle.put(function)
            packed = pickle.dumps(function, 5)
            for process in self.others:
                threading.Thread(target=process.enlist, args=(packed, idle), daemon=True).start()
            threads = ThreadPoolExecutor(1 + 2 * len(self.others), initializer=become_worker)
            try:
                futures = (threads.submit(_run_on_any, idle, job) for job in jobs)
                yield from (future.result() for future in ahead(futures, AHEAD * (1 + len(self.others))))
            finally:
                threads.shutdown(cancel_futures=True)


def _run_on_any(idle: Idle, job: object) -> Any:
    while True:
        worker, alive = idle.get(), True
        try:
            return worker(job)
        except _Gone:  # it was killed, and the others carry on
            alive = False
        finally:
            if alive:
                idle.put(worker)


def ahead(futures: Iterable[Item], count: int) -> Iterator[Item]:
    """The same futures, with `count` more always submitted."""
    pending: deque[Item] = deque()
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

    def __init__(self, module: str) -> None:
        command = [
            sys.executable,
            "-P",
            "-c",
            _START.format(module),
        ]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def enlist(self, packed: bytes, idle: Idle) -> None:
        with suppress(_Gone):
            self._exchange(packed)
            idle.put(self.ask)
            idle.put(self.ask)  # twice, so that its next job is always waiting in the pipe

    def ask(self, job: object) -> Any:
        return self._exchange(pickle.dumps(job))

    def _exchange(self, packed: bytes) -> Any:
        try:
            with self._sending:
                _send(packed, cast(IO[bytes], self.process.stdin))
                self._receiving.acquire()  # before the next sender, so answers go to those who asked
            try:
                return pickle.load(cast(IO[bytes], self.process.stdout))
            finally:
                self._receiving.release()
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise _Gone from error

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


def _send(packed: bytes, pipe: IO[bytes]) -> None:
    pipe.write(packed)
    pipe.flush()


def serve() -> None:
    """The body of a worker process: take a function, then answer each job with its result."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the answers
    use_one_core()
    function = pickle.load(sys.stdin.buffer)
    _send(pickle.dumps(None), answers)
    while True:
        _send(pickle.dumps(function(pickle.load(sys.stdin.buffer))), answers)
