"""Spares the work of getting memory from the system again and again, and of searching it for garbage."""

import atexit
import gc

_BLOCK = 30 << 20  # bytes; glibc adapts to no block over 32 MB
_IMPORTED = 400_000  # objects: more than importing Numba and the rest leaves
_BETWEEN_SEARCHES = 50_000  # new objects


def collect_seldom() -> None:
    """For a process of our own. Imports make many objects and no garbage, and searching them slows a short run."""

    def after_imports(*_: object) -> None:
        gc.set_threshold(_BETWEEN_SEARCHES)

    gc.set_threshold(_IMPORTED)
    gc.callbacks.append(after_imports)
    atexit.register(gc.freeze)


def keep_freed_memory() -> None:
    """Let the allocator keep about 60 MB that is freed, as it would anyway after any one large picture.

    glibc keeps twice the largest block that it has had back. These are never touched, so they cost nothing. The
    last two lie where the next arrays will, and NumPy asks for huge pages there.
    """
    import numpy as np

    np.empty(_BLOCK + _BLOCK // 20, np.uint8)
    [np.empty(_BLOCK, np.uint8) for _ in range(2)]
