"""Sums of products, which is all that least squares and the Karhunen-Loève transform need of the samples."""

import numpy as np

from bukva.arrays import Floats
from bukva.errors import UsageError
from bukva.messages import Message

MAX_MATRIX_BYTES = 2**30  # solving takes about three times the matrix
_BLOCK = 128  # rows factored at a time: enough for matrix products to run at full speed


def zero_moments(size: int) -> Floats:
    """An empty moment matrix, or a refusal that gives its size."""
    needed = 8 * size * size
    if needed > MAX_MATRIX_BYTES:
        raise UsageError(
            Message("learn.matrix_too_large", terms=size, needed=needed / 2**30, limit=MAX_MATRIX_BYTES >> 30)
        )
    return np.zeros((size, size))


def principal_axes(moments: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues, and their eigenvectors in rows."""
    values, vectors = np.linalg.eigh(moments)
    axes = vectors.T[::-1][:count]
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])  # an axis has no sign of its own
    return values[::-1][:count].clip(min=0), np.ascontiguousarray(axes * signs[:, None])


def solve_in_place(moments: Floats, right: Floats) -> Floats:
    """The x of `moments @ x = right` by Cholesky's method, whose factor overwrites `moments`.

    NumPy's own solvers would copy the matrix, and it has none for a triangular one.
    """
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(moments), _BLOCK)]
    solution = np.array(right, np.float64)
    for block in blocks:
        before, after = slice(block.start), slice(block.stop, None)
        moments[block.start :, block] -= moments[block.start :, before] @ moments[block, before].T
        corner = moments[block, block] = np.linalg.cholesky(moments[block, block])
        moments[after, block] = np.linalg.solve(corner, moments[after, block].T).T
        solution[block] = np.linalg.solve(corner, solution[block] - moments[block, before] @ solution[before])
    for block in reversed(blocks):
        known = moments[block.stop :, block].T @ solution[block.stop :]
        solution[block] = np.linalg.solve(moments[block, block].T, solution[block] - known)
    if not np.isfinite(solution).all():
        raise np.linalg.LinAlgError
    return solution
