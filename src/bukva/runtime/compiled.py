"""The one way this package compiles a loop."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.environment import Environment
from numba.core.runtime import _nrt_python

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
_NO_BITCODE = llvm.parse_assembly("").as_bitcode()


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("bukva."):
            announce.once(Message("runtime.compiling"))

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _LightResults(CompileResultCacheImpl):  # type: ignore[misc]
    """Saves a kernel so that loading it imports none of the modules that Numba compiled its helpers from."""

    def rebuild(self, context: Any, payload: Any) -> Any:
        """Load only the machine code. The bitcode, which takes far longer, is for a caller that is compiled."""
        (name, kind, (code, bitcode)), description, *rest = payload
        context.codegen()._engine._defined_symbols.add(description.llvm_cpython_wrapper_name)
        compiled = super().rebuild(context, ((name, kind, (code, _NO_BITCODE)), description, *rest))
        compiled.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
        return compiled

    def reduce(self, compiled: Any) -> Any:
        *parts, environments = super().reduce(compiled)
        return *parts, tuple(map(_without_globals, environments))


def _without_globals(environment: Any) -> Any:
    """Only object mode reads a helper's globals. Importing the module for hashes also defines their seed."""
    module = environment.globals["__name__"]
    if not module.startswith(("numba.np.", "numba.cpython.")) or module.endswith(".hashing"):
        return environment
    bare = Environment(vars(numba))
    bare.consts[:], bare.env_name = environment.consts, environment.env_name
    return bare


@cache
def _link_allocator() -> None:
    """The half of `rtsys.initialize` that a cached kernel needs: it holds its own copy of what the rest compiles."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, less its import of the whole compiler, which is a third of a short run.

    It only saves time, so a file of it that is damaged or cannot be written costs no more than compiling.
    """

    _impl_class = _LightResults

    def load_overload(self, signature: Any, context: Any) -> Any:
        _link_allocator()
        with suppress(Exception):  # unpickling raises many types
            compiled = self._load_overload(signature, context)
            # Two processes that compile at once may give one file's name to two signatures.
            if compiled and compiled.signature.args == tuple(signature):
                return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        for _ in range(2):
            with suppress(Exception):
                self._save_overload(signature, compiled)
                return
            with suppress(OSError):
                self.flush()  # empties an index that is damaged, or names a file that was not written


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
