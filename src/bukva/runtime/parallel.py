"""Spreads work over the cores with plain threads, which are safe to nest, share and fork."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()
_lock = threading.Lock()
_one_core = False
_blas_holders = 0
_blas_limit: Any = None


def cores() -> int:
    """How many cores the caller may use: one, if it already is one of several workers."""
    if _one_core or getattr(_thread, "is_worker", False):
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_one_core() -> None:
    """Keep this process to one core, as a worker among others."""
    import cv2

    global _one_core
    _one_core = True
    cv2.setNumThreads(1)
    _blas().limit(limits=1)


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (the controller sees only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS from starting threads of its own beside ours. The last holder restores it."""
    global _blas_holders, _blas_limit
    with _lock:
        if _blas_holders == 0:
            _blas_limit = _blas().limit(limits=1)
        _blas_holders += 1
    try:
        yield
    finally:
        with _lock:
            _blas_holders -= 1
            if _blas_holders == 0:
                _blas_limit.restore_original_limits()


def become_worker() -> None:
    """Keep this thread to one core."""
    _thread.is_worker = True


def map_ordered(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on all cores, holding only a few results ahead of the consumer."""
    remaining = iter(items)
    workers = cores()
    first = list(islice(remaining, 2)) if workers > 1 else []
    if len(first) < 2:
        yield from map(function, chain(first, remaining))
        return
    from concurrent.futures import ThreadPoolExecutor

    with serial_blas(), ThreadPoolExecutor(workers, initializer=become_worker) as pool:
        pending = deque(pool.submit(function, item) for item in chain(first, islice(remaining, workers)))
        try:
            while pending:
                result = pending.popleft().result()
                pending.extend(pool.submit(function, item) for item in islice(remaining, 1))
                yield result
        finally:
            for future in pending:
                future.cancel()
