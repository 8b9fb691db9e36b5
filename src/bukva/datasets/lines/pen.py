"""Bends segments and inks them."""

import math
from random import Random

import numpy as np

from bukva.arrays import Floats
from bukva.runtime.compiled import kernel


@kernel
def bend(shape: Floats, waves: Floats, waist: float, matrix: Floats) -> tuple[Floats, Floats]:
    """`shape` pushed by `waves`, rows of (across, down, phase, x, y); with the top of small letters moved to
    `waist`; and times the 2x2 `matrix`, about the baseline. Also its left, top, right and bottom."""
    bent, bounds = np.empty_like(shape), np.array([np.inf, np.inf, -np.inf, -np.inf])
    for row in range(len(shape)):
        for end in (0, 2):
            x, y = float(shape[row, end]), float(shape[row, end + 1])
            for k in range(len(waves)):
                push = math.sin(waves[k, 0] * x + waves[k, 1] * y + waves[k, 2])
                x, y = x + push * waves[k, 3], y + push * waves[k, 4]
            if y < 10:
                y = y * waist / 4.5 if y < 4.5 else 10 - (10 - y) * (10 - waist) / 5.5
            x, y = matrix[0, 0] * x + matrix[0, 1] * (y - 10), matrix[1, 0] * x + matrix[1, 1] * (y - 10)
            bent[row, end], bent[row, end + 1] = x, y
            bounds[0], bounds[1] = min(bounds[0], x), min(bounds[1], y)
            bounds[2], bounds[3] = max(bounds[2], x), max(bounds[3], y)
    return bent, bounds


@kernel
def inscribe(canvas: Floats, segments: Floats, radius: float, nib: float, pressure: Floats) -> None:
    """Ink `segments`, in pixels. With a `nib`, upright strokes are that much wider than level ones.
    `pressure` is (depth, across, down, phase) of the wave in which the ink pales."""
    height, width = canvas.shape
    for row in range(len(segments)):
        x, y = segments[row, 0], segments[row, 1]
        across, down = segments[row, 2] - x, segments[row, 3] - y
        square = across * across + down * down + 1e-9
        wave = math.sin(pressure[1] * x + pressure[2] * y + pressure[3]) * math.sin(0.11 * row + pressure[3])
        force = 1 - pressure[0] * (0.5 + 0.5 * wave)
        own = radius * (1 + nib * (down * down / square - 0.5)) * (0.7 + 0.3 * force)
        force, reach = force * min(1.0, 2 * own), max(own, 0.5) + 0.5  # a hairline is pale, not thinner
        for py in range(
            max(0, int(min(y, y + down) - reach + 1)), min(height, int(max(y, y + down) + reach) + 1)
        ):
            for px in range(
                max(0, int(min(x, x + across) - reach + 1)), min(width, int(max(x, x + across) + reach) + 1)
            ):
                along = min(max(((px - x) * across + (py - y) * down) / square, 0.0), 1.0)
                distance = math.sqrt((px - x - along * across) ** 2 + (py - y - along * down) ** 2)
                canvas[py, px] = max(canvas[py, px], force * min(reach - distance, 1.0))


def stroke(start: tuple[float, float], end: tuple[float, float], sag: float = 0.0) -> Floats:
    """Segments from `start` to `end` that hang by `sag` in the middle."""
    along = np.linspace(0, 1, 7, dtype=np.float32)
    xs, ys = (
        start[0] + (end[0] - start[0]) * along,
        start[1] + (end[1] - start[1] + 4 * sag * (1 - along)) * along,
    )
    return np.column_stack([xs[:-1], ys[:-1], xs[1:], ys[1:]]).astype(np.float32)


def cancellation(bounds: Floats, rng: Random) -> Floats:
    """A slash, a cross, a bar or a scribble over the left, top, right and bottom of `bounds`."""
    left, top, right, bottom = bounds.tolist()
    more = max(1.0, (8 - right + left) / 2)

    def near(x: float, y: float) -> tuple[float, float]:
        return x + rng.gauss(0, 0.7), y + rng.gauss(0, 0.9)

    left, right, middle, kind = left - more, right + more, (top + bottom) / 2, rng.random()
    rising, falling = (
        stroke(near(left, bottom), near(right, top)),
        stroke(near(left, top), near(right, bottom)),
    )
    if kind < 0.45:
        return rising if kind < 0.33 else falling
    if kind < 0.62:
        return np.vstack([rising, falling])
    if kind < 0.72:
        return np.vstack([stroke(near(left, y), near(right, y)) for y in (middle - 1, middle + 1)])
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
    return np.hstack([points[:-1], points[1:]]).astype(np.float32)


def moved(shape: Floats, x: float, y: float) -> Floats:
    return shape + np.array([x, y, x, y], np.float32)
