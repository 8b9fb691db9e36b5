"""Bends shapes and inks them.

A shape is (n, 6): segments x, y, x, y, each with the pen's radius, or 0 if that is not known, and its force, up to 1.
"""

import math
from random import Random

import numpy as np

from bukva.arrays import Floats
from bukva.runtime.compiled import kernel

XS, YS, RADIUS, FORCE = slice(0, 4, 2), slice(1, 4, 2), 4, 5
_STRAIGHT = np.linspace(0, 1, 7)


@kernel
def bend(shape: Floats, waves: Floats, waist: float, matrix: Floats) -> tuple[Floats, Floats]:
    """`shape` pushed by `waves`, rows of (across, down, phase, x, y); with the top of small letters moved to
    `waist`; and through the 2x3 `matrix`, from the baseline. Also its left, top, right and bottom."""
    bent, bounds = shape.copy(), np.array([np.inf, np.inf, -np.inf, -np.inf])
    for row in range(len(shape)):
        bent[row, RADIUS] *= math.sqrt(matrix[0, 0] * matrix[1, 1])
        for end in (0, 2):
            x, y = float(shape[row, end] - shape[0, 0]), float(shape[row, end + 1])
            for k in range(len(waves)):
                push = math.sin(waves[k, 0] * x + waves[k, 1] * y + waves[k, 2])
                x, y = x + push * waves[k, 3], y + push * waves[k, 4]
            if y < 10:
                y = y * waist / 4.5 if y < 4.5 else 10 - (10 - y) * (10 - waist) / 5.5
            x, y = (
                matrix[0, 0] * x + matrix[0, 1] * (y - 10) + matrix[0, 2],
                matrix[1, 0] * x + matrix[1, 1] * (y - 10) + matrix[1, 2],
            )
            bent[row, end], bent[row, end + 1] = x, y
            bounds[0], bounds[1] = min(bounds[0], x), min(bounds[1], y)
            bounds[2], bounds[3] = max(bounds[2], x), max(bounds[3], y)
    return bent, bounds


@kernel
def press(shape: Floats, radius: float, force: float, faithful: bool, shading: float) -> None:
    """Give `shape` a pen, in place. If `faithful` it keeps the radius that it knows; `shading` is how much of its
    own force it keeps."""
    for row in range(len(shape)):
        known = faithful and shape[row, RADIUS] > 0
        shape[row, RADIUS] = min(shape[row, RADIUS], 1.3) if known else radius
        shape[row, FORCE] = force * (1 - shading * (1 - shape[row, FORCE]))


@kernel
def inscribe(canvas: Floats, shape: Floats, nib: float, pressure: Floats) -> None:
    """Ink `shape`, in pixels. With a `nib`, upright strokes are that much wider than level ones.
    `pressure` is (depth, across, down, phase) of the wave in which the ink pales."""
    height, width = canvas.shape
    for row in range(len(shape)):
        x, y = shape[row, 0], shape[row, 1]
        across, down = shape[row, 2] - x, shape[row, 3] - y
        square = across * across + down * down + 1e-9
        wave = math.sin(pressure[1] * x + pressure[2] * y + pressure[3]) * math.sin(0.11 * row + pressure[3])
        force = 1 - pressure[0] * (0.5 + 0.5 * wave)
        own = shape[row, RADIUS] * (1 + nib * (down * down / square - 0.5)) * (0.7 + 0.3 * force)
        force *= shape[row, FORCE] * min(1.0, 2 * own)  # a hairline is pale, not thinner
        reach = max(own, 0.5) + 0.5
        for py in range(
            max(0, int(min(y, y + down) - reach + 1)), min(height, int(max(y, y + down) + reach) + 1)
        ):
            for px in range(
                max(0, int(min(x, x + across) - reach + 1)), min(width, int(max(x, x + across) + reach) + 1)
            ):
                along = min(max(((px - x) * across + (py - y) * down) / square, 0.0), 1.0)
                distance = math.sqrt((px - x - along * across) ** 2 + (py - y - along * down) ** 2)
                canvas[py, px] = max(canvas[py, px], force * min(reach - distance, 1.0))


@kernel
def polyline(xs: Floats, ys: Floats, radius: float) -> Floats:
    shape = np.empty((len(xs) - 1, 6), np.float32)
    for k in range(len(shape)):
        shape[k, 0], shape[k, 1], shape[k, 2], shape[k, 3] = xs[k], ys[k], xs[k + 1], ys[k + 1]
        shape[k, RADIUS], shape[k, FORCE] = radius, 1
    return shape


def stroke(start: tuple[float, float], end: tuple[float, float], radius: float, sag: float = 0.0) -> Floats:
    """From `start` to `end`, hanging by `sag` in the middle."""
    ys = start[1] + (end[1] - start[1] + 4 * sag * (1 - _STRAIGHT)) * _STRAIGHT
    return polyline(start[0] + (end[0] - start[0]) * _STRAIGHT, ys, radius)


def cancellation(bounds: Floats, radius: float, rng: Random) -> Floats:
    """A slash, a cross, a bar or a scribble over the left, top, right and bottom of `bounds`."""
    left, top, right, bottom = bounds.tolist()
    more = max(1.0, (8 - right + left) / 2)

    def near(x: float, y: float) -> tuple[float, float]:
        return x + rng.gauss(0, 0.7), y + rng.gauss(0, 0.9)

    left, right, middle, kind = left - more, right + more, (top + bottom) / 2, rng.random()
    rising, falling = (
        stroke(near(left, bottom), near(right, top), radius),
        stroke(near(left, top), near(right, bottom), radius),
    )
    if kind < 0.45:
        return rising if kind < 0.33 else falling
    if kind < 0.62:
        return np.vstack([rising, falling])
    if kind < 0.72:
        return np.vstack([stroke(near(left, y), near(right, y), radius) for y in (middle - 1, middle + 1)])
    turns = rng.randint(5, 14)
    points = [
        near(
            *(
                ((left, right)[k % 2], top + (bottom - top) * k / turns)
                if kind < 0.86
                else (left + (right - left) * k / turns, (top, bottom)[k % 2])
            )
        )
        for k in range(turns + 1)
    ]
    xs, ys = np.array(points).T.copy()
    return polyline(xs, ys, radius)


def moved(shape: Floats, x: float, y: float) -> Floats:
    return shape + np.array([x, y, x, y, 0, 0], np.float32)


def scaled(shape: Floats, scale: float) -> Floats:
    return shape * np.array([scale, scale, scale, scale, abs(scale), 1], np.float32)
