"""Which way the strokes' edges face, and where: the features of the default recipe."""

import math

import numpy as np

from bukva.arrays import Floats
from bukva.compiled import kernel
from bukva.features.normalise import PITCH, SIDE
from bukva.lanes import LANES, larger, load, smaller, spread, store

DIRECTIONS = 8
CELLS = LANES
SIZE = DIRECTIONS * CELLS * CELLS

_STRIDE = SIDE // CELLS
_TAPS = 2 * _STRIDE
_MARGIN = _STRIDE // 2
_ROW = DIRECTIONS * SIDE
# The Gaussian that sampling every _STRIDE pixels calls for.
_BELL = np.exp(-0.5 * ((np.arange(_TAPS) - (_TAPS - 1) / 2) / (2**0.5 * _STRIDE / np.pi)) ** 2).astype(
    np.float32
)
_CELL_WEIGHTS = np.zeros((CELLS, SIDE + 2 * _MARGIN), np.float32)
for _cell in range(CELLS):
    _CELL_WEIGHTS[_cell, _cell * _STRIDE : _cell * _STRIDE + _TAPS] = _BELL
_POOL = _CELL_WEIGHTS[:, _MARGIN:-_MARGIN].T.flatten()


def directions(planes: Floats) -> Floats:
    """Planes (count, views, PITCH, PITCH) into (count, views * SIZE); a view is (row, direction, column).

    Each view has a mean of 0 and the same energy whatever the pen, or is all zeros for a blank.
    """
    features = np.empty((len(planes), planes.shape[1] * SIZE), np.float32)
    edges = np.zeros((SIDE + 2 * _MARGIN) * _ROW, np.float32)
    _directions(
        planes.reshape(-1, PITCH * PITCH),
        features.reshape(-1, SIZE),
        edges,
        np.empty(_ROW, np.float32),
        _POOL,
    )
    return features


@kernel
def _directions(planes: Floats, features: Floats, edges: Floats, band: Floats, pool: Floats) -> None:
    zero, root_two = spread(np.float32(0)), spread(np.float32(2**0.5))
    for index in range(len(planes)):
        p, out = planes[index], features[index]
        for y in range(SIDE):
            for x in range(0, SIDE, LANES):
                up, mid, low = y * PITCH + x, (y + 1) * PITCH + x, (y + 2) * PITCH + x
                falling, rising = load(p, low + 2) - load(p, up), load(p, up + 2) - load(p, low)
                across, down = load(p, mid + 2) - load(p, mid), load(p, low + 1) - load(p, up + 1)
                east, south = falling + rising + across + across, falling - rising + down + down
                west, north = zero - east, zero - south
                level, upright = larger(east, west), larger(south, north)
                # The Sobel gradient as a sum of its two nearest directions, clockwise from east.
                at = (y + _MARGIN) * _ROW + x
                store(edges, at, larger(east - upright, zero))
                store(edges, at + SIDE, root_two * larger(smaller(east, south), zero))
                store(edges, at + 2 * SIDE, larger(south - level, zero))
                store(edges, at + 3 * SIDE, root_two * larger(smaller(west, south), zero))
                store(edges, at + 4 * SIDE, larger(west - upright, zero))
                store(edges, at + 5 * SIDE, root_two * larger(smaller(west, north), zero))
                store(edges, at + 6 * SIDE, larger(north - level, zero))
                store(edges, at + 7 * SIDE, root_two * larger(smaller(east, north), zero))
        for row in range(CELLS):
            for i in range(0, _ROW, LANES):
                pooled = zero
                for tap in range(_TAPS):
                    pooled = pooled + spread(_BELL[tap]) * load(edges, (row * _STRIDE + tap) * _ROW + i)
                store(band, i, pooled)
            for direction in range(DIRECTIONS):  # a lane for each column of cells
                even = odd = zero
                for x in range(0, SIDE, 2):
                    even = even + spread(band[direction * SIDE + x]) * load(pool, x * CELLS)
                    odd = odd + spread(band[direction * SIDE + x + 1]) * load(pool, (x + 1) * CELLS)
                store(out, (row * DIRECTIONS + direction) * CELLS, even + odd)
        energy, total = np.float32(1e-12), np.float32(0)
        for i in range(SIZE):
            energy += out[i]
            out[i] = math.sqrt(out[i])
            total += out[i]
        mean, scale = total / np.float32(SIZE), math.sqrt(np.float32(SIZE) / energy)
        for i in range(SIZE):
            out[i] = (out[i] - mean) * scale
