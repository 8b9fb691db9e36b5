"""Divides the paper's light out of many pictures of one glyph each, in one compiled call."""

import numpy as np

from bukva.arrays import Bytes, Ints
from bukva.imaging.isolate import FAINTEST_INK
from bukva.runtime.compiled import inner, kernel

EVENLY_LIT = 40  # pixels; a picture no larger shows no shadow
DIMMEST_PAPER = 80  # grey levels; in near black a ratio is all noise, so the divisor has a floor


@kernel
def darkness_on_paper(pixels: Bytes, places: Ints) -> None:
    """Dark glyphs into how much of the paper's light each pixel takes away. A stroke may be a third of one wide."""
    room = 0
    for index in range(len(places)):
        height, width = places[index, 1], places[index, 2]
        margins = 4 * (max(height, width) // 6)
        room = max(room, (height + margins) * (width + margins))
    bright, paper, spare = np.empty(room, np.uint8), np.empty(room, np.uint8), np.empty(room, np.uint8)
    for index in range(len(places)):
        start, height, width = places[index, 0], places[index, 1], places[index, 2]
        grey = pixels[start : start + height * width]
        if max(height, width) <= EVENLY_LIT:
            for i in range(len(grey)):
                grey[i] = 255 - grey[i]
            continue
        stride = _find_paper(grey, height, width, bright, paper, spare)
        for y in range(height):
            row, shade = grey[y * width : (y + 1) * width], paper[y * stride : y * stride + width]
            for x in range(len(row)):
                light = np.float32(255 - shade[x])
                taken = max(light - np.float32(row[x]), np.float32(0)) * np.float32(255)
                row[x] = np.int32(taken / max(light, np.float32(DIMMEST_PAPER)) + np.float32(0.5))


@inner
def _find_paper(grey: Bytes, height: int, width: int, bright: Bytes, paper: Bytes, spare: Bytes) -> int:
    """Fill `paper` with 255 less the paper's brightness, by a morphological closing. Returns its rows' stride."""
    reach = max(height, width) // 6
    stride, rows = width + 4 * reach, height + 4 * reach
    for y in range(rows):  # the edge is continued
        source = grey[min(max(y - 2 * reach, 0), height - 1) * width :][:width]
        row = bright[y * stride : (y + 1) * stride]
        row[: 2 * reach], row[2 * reach + width :] = source[0], source[width - 1]
        _copy(source, row[2 * reach :])
    _spread(bright[: rows * stride], spare, stride, 2 * reach + 1)
    size = (height + 2 * reach) * stride
    paper[:size] = 0
    for y in range(reach, reach + height):
        _invert(bright[y * stride + reach :][:width], paper[y * stride + reach :])
    lightest, darkest = _extremes(paper, reach * stride + reach, stride, height, width)
    if darkest == lightest:  # bare white or evenly grey paper
        paper[:size] = darkest
        return stride
    _spread(paper[:size], spare, stride, 2 * reach + 1)
    lightest, darkest = _extremes(paper, 0, stride, height, width)
    if darkest - lightest >= FAINTEST_INK:
        # The shadow goes on past the picture's edge; unless it is continued there, its thin ends look like ink.
        _invert(bright[:size], paper)
        _spread(paper[:size], spare, stride, 2 * reach + 1)
        # A shadow leaves some light. What is black however wide it is, is a blot or a very bold stroke.
        for i in range(size):
            paper[i] = lightest if 255 - paper[i] < (255 - lightest) // 5 else paper[i]
    return stride


@inner
def _spread(values: Bytes, spare: Bytes, stride: int, window: int) -> None:
    """Each value becomes the largest in the square of `window` whose top left it is, by doubling the square."""
    size, covered = len(values), 1
    while covered < window:
        step = min(covered, window - covered)
        _larger(values[: size - step], values[step:], spare)
        size -= step + step * stride
        _larger(spare[:size], spare[step * stride :], values)
        covered += step


@inner
def _larger(one: Bytes, other: Bytes, result: Bytes) -> None:
    for i in range(len(one)):
        result[i] = max(one[i], other[i])


@inner
def _copy(source: Bytes, target: Bytes) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def _invert(source: Bytes, target: Bytes) -> None:
    for i in range(len(source)):
        target[i] = 255 - source[i]


@inner
def _extremes(values: Bytes, start: int, stride: int, height: int, width: int) -> tuple[int, int]:
    low, high = np.uint8(255), np.uint8(0)
    for y in range(height):
        row = values[start + y * stride :][:width]
        for x in range(len(row)):
            low, high = min(low, row[x]), max(high, row[x])
    return int(low), int(high)
