"""Spares the page faults of getting the same memory from the system again and again."""

import numpy as np

_BLOCK = 31 << 20  # bytes; glibc adapts to no block over 32 MB


def keep_freed_memory() -> None:
    """Let the allocator keep up to 62 MB that is freed, as it would anyway after any one large picture.

    glibc keeps twice the largest block that it has had back. These are never touched, so they cost nothing. The
    second lies where the next arrays will, and NumPy asks for huge pages there.
    """
    for _ in range(2):
        np.empty(_BLOCK, np.uint8)
