"""The one way this package compiles a loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from bukva.messages import Message
from bukva.runtime import announce

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("bukva."):
            announce.once(Message("runtime.compiling"))

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, less its import of the whole compiler, which is a third of a short run.

    It only saves time, so a file of it that is damaged or cannot be written costs no more than compiling.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(Exception):  # unpickling raises many types
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            try:
                self._cache_file._load_index()
            except Exception:
                self.flush()  # writes an empty index
            self._save_overload(signature, compiled)


def _cached(function: Function, **options: Any) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError, OSError):  # neither the package's folder nor the user's cache is writable
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile `function` on first use and cache it. It runs without the GIL, so threads share the work."""
    return _cached(function)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that makes no arrays, so its slices need no reference counts; kernels of its file inline it."""
    return _cached(function, _nrt=False, forceinline=True)


def inner(function: Function) -> Function:
    """Compile a helper that only kernels of the same file call; it is cached as part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
