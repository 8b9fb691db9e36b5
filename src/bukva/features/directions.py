"""Which way the strokes' edges face, and where: the features of the default recipe."""

import math

import numpy as np

from bukva.arrays import Floats
from bukva.compiled import kernel
from bukva.features.normalise import PITCH, SIDE

DIRECTIONS = 8
CELLS = 8
SIZE = DIRECTIONS * CELLS * CELLS

_STRIDE = SIDE // CELLS
_TAPS = 2 * _STRIDE
_MARGIN = _STRIDE // 2
_ROW = DIRECTIONS * SIDE
# The Gaussian that sampling every _STRIDE pixels calls for.
_BELL = np.exp(-0.5 * ((np.arange(_TAPS) - (_TAPS - 1) / 2) / (2**0.5 * _STRIDE / np.pi)) ** 2).astype(
    np.float32
)
_POOL = np.zeros((CELLS, SIDE + 2 * _MARGIN), np.float32)
for _cell in range(CELLS):
    _POOL[_cell, _cell * _STRIDE : _cell * _STRIDE + _TAPS] = _BELL
_POOL = np.ascontiguousarray(_POOL[:, _MARGIN:-_MARGIN])


def directions(planes: Floats) -> Floats:
    """Planes (count, views, PITCH, PITCH) into (count, views * SIZE); a view is (row, direction, column).

    Each view has a mean of 0 and the same energy whatever the pen, or is all zeros for a blank.
    """
    features = np.empty((len(planes), planes.shape[1] * SIZE), np.float32)
    edges = np.zeros((SIDE + 2 * _MARGIN) * _ROW, np.float32)
    _directions(
        planes.reshape(-1, PITCH * PITCH), features.reshape(-1, SIZE), edges, np.empty(_ROW, np.float32)
    )
    return features


@kernel
def _directions(planes: Floats, features: Floats, edges: Floats, band: Floats) -> None:
    zero, two, root_two = np.float32(0), np.float32(2), np.float32(2**0.5)
    for index in range(len(planes)):
        p, out = planes[index], features[index]
        for y in range(SIDE):
            for x in range(SIDE):
                up, mid, low = y * PITCH + x, (y + 1) * PITCH + x, (y + 2) * PITCH + x
                gx = p[up + 2] - p[up] + two * (p[mid + 2] - p[mid]) + p[low + 2] - p[low]
                gy = p[low] - p[up] + two * (p[low + 1] - p[up + 1]) + p[low + 2] - p[up + 2]
                # The Sobel gradient as a sum of its two nearest directions, clockwise from east.
                at = (y + _MARGIN) * _ROW + x
                edges[at] = max(gx - abs(gy), zero)
                edges[at + SIDE] = root_two * max(min(gx, gy), zero)
                edges[at + 2 * SIDE] = max(gy - abs(gx), zero)
                edges[at + 3 * SIDE] = root_two * max(min(-gx, gy), zero)
                edges[at + 4 * SIDE] = max(-gx - abs(gy), zero)
                edges[at + 5 * SIDE] = root_two * max(min(-gx, -gy), zero)
                edges[at + 6 * SIDE] = max(-gy - abs(gx), zero)
                edges[at + 7 * SIDE] = root_two * max(min(gx, -gy), zero)
        for row in range(CELLS):
            for i in range(_ROW):
                pooled = zero
                for tap in range(_TAPS):
                    pooled += _BELL[tap] * edges[(row * _STRIDE + tap) * _ROW + i]
                band[i] = pooled
            for direction in range(DIRECTIONS):
                for column in range(CELLS):
                    pooled = zero
                    for x in range(SIDE):
                        pooled += _POOL[column, x] * band[direction * SIDE + x]
                    out[(row * DIRECTIONS + direction) * CELLS + column] = pooled
        energy, total = np.float32(1e-12), zero
        for i in range(SIZE):
            energy += out[i]
            out[i] = math.sqrt(out[i])
            total += out[i]
        mean, scale = total / np.float32(SIZE), math.sqrt(np.float32(SIZE) / energy)
        for i in range(SIZE):
            out[i] = (out[i] - mean) * scale
