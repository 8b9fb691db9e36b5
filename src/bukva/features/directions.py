"""Which way the strokes' edges face, and where: the features of the default recipe."""

import math

import numpy as np

from bukva.arrays import Floats
from bukva.features.equalise import PITCH, SIDE
from bukva.runtime.compiled import kernel
from bukva.runtime.lanes import LANES, larger, load, spread, store

DIRECTIONS = LANES
CELLS = 6
SIZE = CELLS * CELLS * DIRECTIONS

# A gradient is split between its two nearest directions, as the sides of a parallelogram. A direction's side is
# the gradient's length along it, less its length across it times the cotangent of the step between directions.
_ANGLES = np.arange(LANES) * 2 * np.pi / DIRECTIONS
_COTANGENT = 1 / np.tan(_ANGLES[1])
_AXES = np.concatenate(
    [np.cos(_ANGLES), np.sin(_ANGLES), -np.sin(_ANGLES) * _COTANGENT, np.cos(_ANGLES) * _COTANGENT],
    dtype=np.float32,
)
# Each cell pools _TAPS pixels from its _FIRST, under the Gaussian that sampling so sparsely calls for.
_TAPS = 12
_CENTRES = (np.arange(CELLS) + 0.5) * SIDE / CELLS - 0.5
_FIRST = np.rint(_CENTRES - (_TAPS - 1) / 2).clip(0, SIDE - _TAPS).astype(np.int64)
_OFFSETS = _FIRST[:, None] + np.arange(_TAPS) - _CENTRES[:, None]
_BELLS = np.exp(-0.5 * (_OFFSETS / (0.48 * SIDE / CELLS)) ** 2).astype(np.float32)


def directions(planes: Floats) -> Floats:
    """Planes (count, views, PITCH, PITCH) into (count, views * SIZE); a view is (row, column, direction).

    Each view has a mean of 0 and the same energy whatever the pen, or is all zeros for a blank.
    """
    features = np.empty((len(planes), planes.shape[1] * SIZE), np.float32)
    _directions(planes.reshape(-1, PITCH * PITCH), features.reshape(-1, SIZE), _AXES)
    return features


@kernel
def _directions(planes: Floats, features: Floats, axes: Floats) -> None:
    gradient, edges = np.empty(2 * SIDE, np.float32), np.empty(SIDE * DIRECTIONS, np.float32)
    bands = np.empty(SIDE * CELLS * DIRECTIONS, np.float32)
    zero = spread(np.float32(0))
    along_x, along_y = load(axes, 0), load(axes, LANES)
    across_x, across_y = load(axes, 2 * LANES), load(axes, 3 * LANES)
    for index in range(len(planes)):
        p, out = planes[index], features[index]
        for y in range(SIDE):
            for x in range(0, SIDE, LANES):  # Sobel
                up, mid, low = y * PITCH + x, (y + 1) * PITCH + x, (y + 2) * PITCH + x
                falling, rising = load(p, low + 2) - load(p, up), load(p, up + 2) - load(p, low)
                level, upright = load(p, mid + 2) - load(p, mid), load(p, low + 1) - load(p, up + 1)
                store(gradient, x, falling + rising + level + level)
                store(gradient, SIDE + x, falling - rising + upright + upright)
            for x in range(SIDE):  # a lane for each direction
                east, south = spread(gradient[x]), spread(gradient[SIDE + x])
                along, across = east * along_x + south * along_y, east * across_x + south * across_y
                store(edges, x * DIRECTIONS, larger(along - larger(across, zero - across), zero))
            for column in range(CELLS):
                pooled = zero
                for tap in range(_TAPS):
                    pooled = pooled + spread(_BELLS[column, tap]) * load(
                        edges, (_FIRST[column] + tap) * DIRECTIONS
                    )
                store(bands, (y * CELLS + column) * DIRECTIONS, pooled)
        for row in range(CELLS):
            for i in range(0, CELLS * DIRECTIONS, LANES):
                pooled = zero
                for tap in range(_TAPS):
                    pooled = pooled + spread(_BELLS[row, tap]) * load(
                        bands, (_FIRST[row] + tap) * CELLS * DIRECTIONS + i
                    )
                store(out, row * CELLS * DIRECTIONS + i, pooled)
        energy, total = np.float32(1e-12), np.float32(0)
        for i in range(SIZE):
            energy += out[i]
            out[i] = math.sqrt(out[i])
            total += out[i]
        mean, scale = total / np.float32(SIZE), math.sqrt(np.float32(SIZE) / energy)
        for i in range(SIZE):
            out[i] = (out[i] - mean) * scale
