"""The same glyph as another hand and pen might have written it."""

import math

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.glyphs import Glyphs
from bukva.runtime.compiled import inner, kernel

CANVAS = 80  # pixels; room for the largest glyph at the strongest slant
LOOKS = 4
_DRAWS = 28  # random numbers a glyph
_ROTATION = 0.17  # radians
_SLANT = 0.38  # tangent
_STRETCH = 0.22  # logarithm of the change in width
_WOBBLE = 0.05  # of the glyph's size


def distort(glyphs: Glyphs, random: "np.random.Generator", strength: float, wear: float) -> Glyphs:
    """Turn, slant, stretch and bend each glyph. The share `wear` also get another pen, a gap or a fax's edges."""
    draws = random.uniform(-1, 1, (len(glyphs), _DRAWS))
    draws[:, :3] = (draws[:, :3] + random.uniform(-1, 1, (len(glyphs), 3))) * 0.7  # mild ones are commoner
    return _distorted(glyphs, draws, strength, wear)


def other_looks(glyphs: Glyphs) -> Glyphs:
    """Each glyph `LOOKS` times, turned, slanted and stretched a little in fixed ways."""
    draws = np.zeros((len(glyphs) * LOOKS, _DRAWS))
    draws[:, :3] = np.tile([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], (len(glyphs), 1))
    return _distorted(glyphs.take(np.arange(len(draws)) // LOOKS), draws, 0.45, 0.0)


def _distorted(glyphs: Glyphs, draws: Floats, strength: float, wear: float) -> Glyphs:
    result = Glyphs.blank(len(glyphs), CANVAS)
    side = int(glyphs.places[:, 1:].max(initial=0)) + 3
    _distort(
        glyphs.pixels,
        glyphs.places,
        draws,
        strength,
        wear,
        np.empty(side * side, np.float32),
        result.pixels,
        result.places,
    )
    return result


@inner
def _wave(table: Floats, count: int, amplitude: float, pace: float, phase: float) -> None:
    """Between a half and one and a half periods of a sine over `count` pixels."""
    step = math.pi * (2 + pace) / count
    last, now, twice_cosine = math.sin(math.pi * phase - step), math.sin(math.pi * phase), 2 * math.cos(step)
    for i in range(count):
        table[i] = amplitude * now
        last, now = now, twice_cosine * now - last


@inner
def _wear(ink: Floats, spare: Floats, height: int, width: int, draw: Floats) -> None:
    """Thicken or thin the strokes, break one, or blur or harden their edges."""
    pen, count = np.float32(draw[0]), height * width
    steps = 2 if abs(draw[0]) > 0.6 and max(height, width) > 36 else 1
    for step in range(steps + 2 * (draw[1] < -0.6)):  # further steps blur
        for i in range(count):
            spare[i] = ink[i]
        above, left, middle, right, below = (
            spare,
            spare[width - 1 :],
            spare[width:],
            spare[width + 1 :],
            spare[2 * width :],
        )
        inside = ink[width:]
        for i in range(count - 2 * width):
            most = max(max(max(above[i], below[i]), max(left[i], right[i])), middle[i])
            least = min(min(min(above[i], below[i]), min(left[i], right[i])), middle[i])
            change = pen * (most - middle[i]) if pen > 0 else np.float32(0.75) * pen * (middle[i] - least)
            mean = np.float32(0.2) * (above[i] + below[i] + left[i] + right[i] + middle[i])
            inside[i] = middle[i] + change if step < steps else mean
    if draw[6] > 0:  # the pen's pressure varies
        _wave(spare, width, 0.7 * draw[6], draw[4], 5 * draw[5])
        _wave(spare[width:], height, 1.0, draw[5], 5 * draw[4])
        for row in range(height):
            line, sway = ink[row * width :], spare[width + row]
            for column in range(width):
                line[column] *= np.float32(1) - max(spare[column] * sway, np.float32(0))
    peak = np.float32(1)
    for i in range(count):
        peak = max(peak, ink[i])
    gain, floor = np.float32(255 / peak), np.float32(0)
    if draw[1] > 0.5:  # a fax keeps what is dark enough, with ragged edges
        gain, floor = np.float32(6) * gain, np.float32(0.2 + 0.1 * (draw[2] + 1) ** 2) * peak
        state = np.int64((draw[2] + 1) * 1e9)
        for i in range(count if draw[1] > 0.75 else 0):
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            ink[i] *= np.float32(0.3) + np.float32(state >> 16) * np.float32(1.2 / 2**15)
    for i in range(count):
        ink[i] = min(max((ink[i] - floor) * gain, np.float32(0)), np.float32(255))
    if draw[3] > 0.2:
        x, y, radius = (draw[4] + 1) / 2 * width, (draw[5] + 1) / 2 * height, 0.07 * max(height, width)
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, height)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, width)):
                ink[row * width + column] = 0


@kernel
def _distort(
    pixels: Bytes,
    places: Ints,
    draws: Floats,
    strength: float,
    wear: float,
    source: Floats,
    result: Bytes,
    sizes: Ints,
) -> None:
    waves = np.empty((8, CANVAS), np.float32)
    ink, spare = np.empty(CANVAS * CANVAS, np.float32), np.empty(CANVAS * CANVAS, np.float32)
    spots, shares_x, shares_y = (
        np.empty(CANVAS, np.uint32),
        np.empty(CANVAS, np.float32),
        np.empty(CANVAS, np.float32),
    )
    for index in range(len(places)):
        start, height, width, draw = places[index, 0], places[index, 1], places[index, 2], draws[index]
        pitch = width + 3  # zeros around the source spare the inner loop its bounds checks
        for i in range((height + 3) * pitch):
            source[i] = 0
        for y in range(height):
            given, padded = pixels[start + y * width :], source[(y + 1) * pitch + 1 :]
            for x in range(width):
                padded[x] = given[x]
        size = max(height, width, 1)
        scale = min(max(size * (1.0 + 0.15 * draw[3]), 22.0), 40 + 4 * draw[3]) / size
        angle, slant = strength * _ROTATION * draw[0], strength * _SLANT * draw[1]
        stretch = math.exp(strength * _STRETCH * draw[2])
        cosine, sine = scale * math.cos(angle), scale * math.sin(angle)
        a, b, c, d = cosine * stretch, cosine * slant - sine, sine * stretch, sine * slant + cosine
        wobble = strength * _WOBBLE * size
        margin = 3 + 2 * wobble * scale
        across = min(int(abs(a) * width + abs(b) * height + margin), CANVAS)
        down = min(int(abs(c) * width + abs(d) * height + margin), CANVAS)
        for k in range(4):  # the bends scale with each side, so that a thin stroke stays one
            reach = strength * _WOBBLE * (max(width, 0.4 * size) if k % 2 == 0 else max(height, 0.4 * size))
            _wave(waves[k], across, reach * draw[4 + k], draw[8 + k % 2], draw[10 + k])
            _wave(
                waves[4 + k], down, reach * draw[14 + k] if k < 2 else 1.0, draw[18 + k % 2], draw[13 - k] * 7
            )
        determinant = a * d - b * c
        along_x, along_y = np.float32(d / determinant), np.float32(-c / determinant)
        for v in range(down):
            u0, v0 = -(across - 1) / 2, v - (down - 1) / 2
            x0 = np.float32((width + 1) / 2 + (d * u0 - b * v0) / determinant + waves[4, v])
            y0 = np.float32((height + 1) / 2 + (a * v0 - c * u0) / determinant + waves[5, v])
            twist_x, twist_y = waves[6, v], waves[7, v]
            for u in range(across):
                px = x0 + along_x * np.float32(np.int32(u)) + waves[0, u] + waves[2, u] * twist_x
                py = y0 + along_y * np.float32(np.int32(u)) + waves[1, u] + waves[3, u] * twist_y
                px = min(max(px, np.float32(0)), np.float32(width + 1))
                py = min(max(py, np.float32(0)), np.float32(height + 1))
                shares_x[u], shares_y[u] = px - np.float32(np.int32(px)), py - np.float32(np.int32(py))
                spots[u] = np.int32(py) * np.int32(pitch) + np.int32(px)
            line = ink[v * across :]
            for u in range(across):
                at, under = spots[u], spots[u] + np.uint32(pitch)
                upper = source[at] + shares_x[u] * (source[at + np.uint32(1)] - source[at])
                lower = source[under] + shares_x[u] * (source[under + np.uint32(1)] - source[under])
                line[u] = upper + shares_y[u] * (lower - upper)
        if (draw[20] + 1) / 2 < wear:
            _wear(ink, spare, down, across, draw[21:])
        target = result[sizes[index, 0] :]
        for i in range(down * across):
            target[i] = np.int32(ink[i])
        sizes[index, 1], sizes[index, 2] = down, across
