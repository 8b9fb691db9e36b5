"""Samples a picture along a grid of knots, which can follow bent paper as well as a homography."""

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.runtime.compiled import inner, kernel
from bukva.runtime.lanes import LANES, load, store
from bukva.runtime.prefetch import prefetch

TILE = 32  # pixels between knots: a steep photo's perspective leaves a straight line by 0.05 of one
_AREA = TILE * TILE
_FARTHEST = 1e6  # pixels; a wild guess may put a knot at infinity
_AHEAD = 2  # tiles; waiting for a scan's rows to come from memory would take half of the time


def knots_along(length: int) -> Floats:
    """The pixels along one side of a picture at which its knots stand."""
    return np.arange(0, length + TILE, TILE, dtype=float)


def warped(source: Bytes, knots: Floats, size: tuple[int, int]) -> Bytes:
    """A picture of `size` whose knots lie at these (rows, columns, 2) x and y of `source`, whose edges go on."""
    if min(source.shape) < 2:
        source = np.pad(source, (0, 1), "edge")
    places = np.fmax(np.fmin(knots, _FARTHEST), -_FARTHEST).astype(np.float32, order="C")
    result = np.empty(size[::-1], np.uint8)
    _warp(source.ravel(), source.shape[1], places, result.ravel(), size[0])
    return result


@kernel
def _warp(source: Bytes, stride: int, knots: Floats, result: Bytes, width: int) -> None:
    """Each tile takes three loops, so that only the one that fetches pixels does not vectorise."""
    shares, weights = np.empty((2, _AREA), np.float32), np.empty((2, _AREA), np.float32)
    for i in range(_AREA):
        shares[0, i], shares[1, i] = i % TILE / TILE, i // TILE / TILE
    starts, squares, tile = np.empty(_AREA, np.uint32), np.empty(_AREA, np.uint32), np.empty(_AREA, np.uint8)
    last_column = knots.shape[1] - 2
    for row in range(len(knots) - 1):
        for column in range(last_column + 1):
            _ask_for(source, stride, knots, row, min(column + _AHEAD, last_column))
            _place(knots, row, column, stride, len(source) // stride, shares, starts, weights)
            _fetch(source, stride, starts, squares)
            _blend(squares, weights, tile)
            columns = min(TILE, width - column * TILE)
            for y in range(min(TILE, len(result) // width - row * TILE)):
                start = (row * TILE + y) * width + column * TILE
                if columns == TILE:
                    for x in range(0, TILE, LANES):
                        store(result, start + x, load(tile, y * TILE + x))
                else:
                    for x in range(columns):
                        result[start + x] = tile[y * TILE + x]


@inner
def _ask_for(source: Bytes, stride: int, knots: Floats, row: int, column: int) -> None:
    one, other = knots[row, column, 1], knots[row + 1, column + 1, 1]
    top, bottom = int(min(one, other)) - 1, int(max(one, other)) + 2
    for y in range(top, min(bottom, top + 2 * TILE)):
        prefetch(source, y * stride + int(knots[row, column, 0]))
        prefetch(source, y * stride + int(knots[row + 1, column + 1, 0]))


@inner
def _place(
    knots: Floats,
    row: int,
    column: int,
    width: int,
    height: int,
    shares: Floats,
    starts: Ints,
    weights: Floats,
) -> None:
    """For each pixel of a tile, the first of the four that it lies between, and how far across and down."""
    x0, y0 = knots[row, column, 0], knots[row, column, 1]
    x1, y1 = knots[row, column + 1, 0] - x0, knots[row, column + 1, 1] - y0
    x2, y2 = knots[row + 1, column, 0] - x0, knots[row + 1, column, 1] - y0
    x3, y3 = knots[row + 1, column + 1, 0] - x0 - x1 - x2, knots[row + 1, column + 1, 1] - y0 - y1 - y2
    for i in range(_AREA):
        across, down = shares[0, i], shares[1, i]
        x = min(max(x0 + across * x1 + down * (x2 + across * x3), np.float32(0)), np.float32(width - 1))
        y = min(max(y0 + across * y1 + down * (y2 + across * y3), np.float32(0)), np.float32(height - 1))
        left, top = np.int32(min(x, np.float32(width - 2))), np.int32(min(y, np.float32(height - 2)))
        starts[i] = top * np.int32(width) + left
        weights[0, i], weights[1, i] = x - np.float32(left), y - np.float32(top)


@inner
def _fetch(source: Bytes, stride: int, starts: Ints, squares: Ints) -> None:
    """Four pixels into each number. Unsigned places are not checked for counting from the end."""
    pairs, one = squares.view(np.uint16), np.uint64(1)
    for i in range(_AREA):
        upper, lower = np.uint64(starts[i]), np.uint64(starts[i]) + np.uint64(stride)
        pairs[2 * i] = source[upper] | (source[upper + one] << 8)
        pairs[2 * i + 1] = source[lower] | (source[lower + one] << 8)


@inner
def _blend(squares: Ints, weights: Floats, tile: Bytes) -> None:
    for i in range(_AREA):
        four = squares[i]
        upper, upper_right = np.float32(np.uint8(four)), np.float32(np.uint8(four >> 8))
        lower, lower_right = np.float32(np.uint8(four >> 16)), np.float32(np.uint8(four >> 24))
        upper += weights[0, i] * (upper_right - upper)
        lower += weights[0, i] * (lower_right - lower)
        tile[i] = np.int32(upper + weights[1, i] * (lower - upper) + np.float32(0.5))
