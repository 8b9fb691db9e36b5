"""Sums of products, which is all that least squares and the Karhunen-Loève transform need of the samples."""

import numpy as np

from bukva.arrays import Floats
from bukva.errors import UsageError

MAX_MATRIX_BYTES = 2**30  # solving takes about three times the matrix


def zero_moments(size: int) -> Floats:
    """An empty moment matrix, or a refusal that gives its size."""
    needed = 8 * size * size
    if needed > MAX_MATRIX_BYTES:
        raise UsageError(
            f"the moment matrix of {size:,} terms would take {needed / 2**30:,.1f} GB, and the limit is "
            f"{MAX_MATRIX_BYTES / 2**30:.0f} GB; lower the degree or keep fewer components"
        )
    return np.zeros((size, size))


def principal_axes(moments: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues, and their eigenvectors in rows."""
    from scipy.linalg import eigh

    size = len(moments)
    values, vectors = eigh(moments, subset_by_index=(size - count, size - 1), check_finite=False)
    axes = vectors.T[::-1]
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])  # an axis has no sign of its own
    return values[::-1].clip(min=0), np.ascontiguousarray(axes * signs[:, None])
