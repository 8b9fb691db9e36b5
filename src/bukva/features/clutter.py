"""A glyph as it comes out of a careless crop: with rules, specks and scraps of its neighbours."""

import math

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.features.distort import CANVAS
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.isolate import isolate
from bukva.runtime.compiled import inner, kernel

_ROOM = CANVAS * 3 // 2


def clutter(glyphs: Glyphs, random: "np.random.Generator") -> Glyphs:
    """Clutter the cropped glyphs with each other, then clean them as reading would."""
    result = Glyphs.blank(len(glyphs), _ROOM)
    _clutter(glyphs.pixels, glyphs.places, random.random((len(glyphs), 40)), result.pixels, result.places)
    isolate(result)
    return result


@inner
def _paste(
    canvas: Bytes, height: int, width: int, pixels: Bytes, place: Ints, left: float, top: int, slant: float
) -> None:
    """Lay a glyph on the canvas, leaning to the right about the canvas's top."""
    for y in range(max(0, -top), min(place[1], height - top)):
        shift = left - slant * (top + y)
        whole, row = math.floor(shift), place[0] + y * place[2]
        for x in range(max(0, -whole), min(place[2] + 1, width - whole)):
            here, before = pixels[row + x] if x < place[2] else 0, pixels[row + x - 1] if x else 0
            at = (top + y) * width + whole + x
            canvas[at] = max(canvas[at], int((1 - shift + whole) * here + (shift - whole) * before))


@inner
def _reach(pixels: Bytes, place: Ints, slant: float) -> tuple[float, float]:
    """The first and the last column of a leaning glyph's ink."""
    first, last = float(place[2]), 0.0
    for y in range(place[1]):
        for x in range(place[2]):
            if pixels[place[0] + y * place[2] + x] > 64:
                first, last = min(first, x - slant * y), max(last, x - slant * y)
    return min(first, last), last


@inner
def _rule(
    canvas: Bytes, along: int, across: int, step: int, pitch: int, middle: float, size: int, draw: Floats
) -> None:
    """A solid or dashed line; `step` and `pitch` are the canvas's strides along and across it."""
    half, period = size * (0.012 + 0.022 * draw[0]), size * (0.09 + 0.16 * draw[1])
    duty, strength = (1.0 if draw[2] < 0.3 else 0.35 + 0.35 * draw[2]), 130 + 125 * draw[3]
    for i in range(along):
        if (i / period + 5 * draw[3]) % 1 < duty:
            centre = middle + 0.06 * (draw[4] - 0.5) * (i - along / 2)
            for j in range(max(int(centre - half), 0), min(int(centre + half) + 2, across)):
                cover = min(max(half + 0.5 - abs(j - centre), 0.0), 1.0)
                canvas[i * step + j * pitch] = max(canvas[i * step + j * pitch], int(strength * cover))


@kernel
def _clutter(pixels: Bytes, places: Ints, draws: Floats, result: Bytes, sizes: Ints) -> None:
    for index in range(len(places)):
        draw, tall, wide = draws[index], places[index, 1], places[index, 2]
        size, slant = max(tall, wide, 8), max(0.0, 0.65 * draw[38] - 0.2)
        first, last = _reach(pixels, places[index], slant)
        left, top = int(size * 0.18 * draw[0] * draw[0]), int(size * 0.2 * draw[1])
        span = int(last - first) + 2
        width = min(left + span + int(size * 0.18 * draw[2] * draw[2]), _ROOM)
        height, origin = top + tall + int(size * 0.2 * draw[3]) + 1, left - first + slant * top
        canvas = result[sizes[index, 0] :]
        sizes[index, 1], sizes[index, 2] = height, width
        _paste(canvas, height, width, pixels, places[index], origin, top, slant)
        if 2 * tall < wide or tall < 12:  # a dash or a dot has no such neighbours
            continue
        for side in range(2):
            if draw[4 + side] < 0.6:
                other = places[int(draw[6 + side] * len(places))]
                gap = size * (0.22 * draw[8 + side] - 0.08)
                x = origin + wide + gap if side else origin - gap - other[2]
                _paste(canvas, height, width, pixels, other, x, top + (tall - other[1]) // 2, slant)
        if draw[10] < 0.6:
            _rule(canvas, width, height, 1, width, top + tall * (0.8 + 0.3 * draw[11]), size, draw[12:])
        if draw[17] < 0.45:
            _rule(canvas, width, height, 1, width, top + tall * (0.12 - 0.26 * draw[18]), size, draw[12:])
        if draw[19] < 0.15:
            x = left - 0.1 * size * draw[21] if draw[20] < 0.5 else left + span + 0.1 * size * draw[21]
            _rule(canvas, height, width, width, 1, float(x), size, draw[12:])
        for k in range(22, 22 + 2 * int(4 * draw[39] * draw[39]), 2):
            canvas[int(draw[k] * height) * width + int(draw[k + 1] * width)] = 255
