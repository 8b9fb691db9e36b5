"""The strokes with which people mark, cancel and spoil an option.

A stroke is (points, 2), with the option reaching from -0.5 to 0.5 both ways, and y running down.
"""

import numpy as np

Strokes = list[np.ndarray]
FOOT = 8  # which of a tick's points is its lowest, and the last of any line


def turned(strokes: Strokes, angle: float) -> Strokes:
    cos, sin = np.cos(angle), np.sin(angle)
    return [stroke @ np.array([[cos, sin], [-sin, cos]]) for stroke in strokes]


def line(rng, start, end, bend: float = 0.06) -> np.ndarray:
    """A slightly bowed stroke."""
    start, end = np.asarray(start, float), np.asarray(end, float)
    along = np.linspace(0, 1, FOOT + 1)[:, None]
    return (
        start
        + along * (end - start)
        + 4 * along * (1 - along) * rng.normal(0, bend) * (end - start)[::-1] * (1, -1)
    )


def tick(rng) -> Strokes:
    """From a small V within the box to one whose tail runs through the next."""
    foot = rng.normal((-0.06, 0.24), (0.12, 0.11)).clip((-0.36, -0.05), (0.27, 0.5))
    long = rng.uniform(0.5, 1.15) if rng.random() < 0.7 else rng.uniform(1.15, 2.3)
    short = rng.uniform(0.25, 0.8) if rng.random() < 0.8 else min(long, 1.1) * rng.uniform(0.8, 1)
    left = rng.uniform(0.25, 0.9)  # radians from the vertical
    right = rng.uniform(0.15, 0.85) if long < 1.15 else rng.uniform(0.25, 1.2)
    start, end = (
        foot - short * np.array([np.sin(left), np.cos(left)]),
        foot + long * np.array([np.sin(right), -np.cos(right)]),
    )
    stroke = np.vstack([line(rng, start, foot), line(rng, foot, end)])
    return [stroke * (-1, 1) if rng.random() < 0.06 else stroke]


def cross(rng, reach: float = 0) -> Strokes:
    """An X, now and then a plus, or drawn without lifting the pen."""
    reach = reach or rng.uniform(0.27, 0.68)
    ends = np.array([(-1, -1), (1, 1), (1, -1), (-1, 1)]) * reach * rng.uniform(
        0.75, 1.2, (4, 2)
    ) + rng.normal(0, 0.07, 2)
    strokes = [line(rng, *ends[:2]), line(rng, *ends[2:])]
    if rng.random() < 0.08:
        strokes.append(line(rng, *ends[1:3], 0.2))
    return turned(strokes, np.pi / 4 if rng.random() < 0.15 else rng.normal(0, 0.12))


def ring(rng, radius) -> Strokes:
    """A little less or much more than one turn."""
    share = np.linspace(0, 1, 48)[:, None]
    angles = rng.uniform(0, 7) + 2 * np.pi * share * (rng.uniform(0.9, 1.25) if rng.random() < 0.9 else 2)
    swell = (
        1 + rng.normal(0, 0.08) * (share - 0.5) + 0.05 * rng.random() * np.sin(2 * angles + rng.uniform(0, 7))
    )
    return [
        np.hstack([np.cos(angles), np.sin(angles)]) * swell * radius * rng.uniform(0.92, 1.08, 2)
        + rng.normal(0, 0.06, 2)
    ]


def hatching(rng, radius: float, passes: int, square: bool) -> Strokes:
    """To and fro over a disc or a square."""
    across = np.linspace(-0.96, 0.96, passes)
    points = np.column_stack([np.sqrt(1 - across**2) * (-1) ** np.arange(passes), across])
    (stroke,) = turned([points], rng.uniform(0, np.pi))
    if square:
        stroke = stroke / np.abs(stroke).max(axis=1, keepdims=True)
    return [stroke * radius + rng.normal(0, rng.uniform(0.01, 0.05), stroke.shape)]


def spiral(rng, radius: float, turns: float) -> Strokes:
    share = np.linspace(0, 1, int(14 * turns))[:, None]
    angles = 2 * np.pi * turns * share + rng.uniform(0, 7)
    points = np.hstack([np.cos(angles), np.sin(angles)]) * radius * share**0.8
    return [points + rng.normal(0, 0.015, points.shape)]


def underline(rng, aspect: float) -> Strokes:
    """Under a word `aspect` times as wide as high: straight, wavy or double."""
    ends = (-0.5, 0.5) + rng.normal(0, 0.25, 2) / aspect + rng.uniform(-0.06, 0.14, 2) * (1, -1)
    level = rng.uniform(0.36, 0.8)
    across = np.linspace(min(ends[0], -0.25), max(ends[1], 0.25), 40)
    down = level + rng.normal(0, 0.14) * across + rng.normal(0, 0.15) * across**2
    if rng.random() < 0.1:
        down += 0.04 + 0.08 * np.sin(across * aspect * rng.uniform(6, 11))
    stroke = np.column_stack([across, down])
    return [stroke, stroke * (rng.uniform(0.8, 1.1), 1) + (0, rng.uniform(0.1, 0.25))][
        : 1 + (rng.random() < 0.15)
    ]


def strike(rng, reach: float, count: int, slope: float) -> Strokes:
    """Lines through the middle, up to `slope` off the level."""
    levels = rng.uniform(-0.12, 0.12, count) if count == 1 else np.linspace(-0.2, 0.2, count)
    rise = rng.uniform(-slope, slope)
    return [
        line(rng, (-reach * rng.uniform(0.8, 1.2), y - rise), (reach * rng.uniform(0.8, 1.2), y + rise), 0.03)
        for y in levels
    ]


def scrawl(rng) -> Strokes:
    """Some other character: a Z, a 0, a 1, a question mark."""
    shapes = (
        [(-1, -1), (1, -1), (-1, 1), (1, 1)],
        [(0, -1), (-0.6, -0.5), (-0.6, 0.5), (0, 1), (0.6, 0.5), (0.6, -0.5), (0, -1)],
        [(-0.5, -0.3), (0.2, -1), (0.1, 1)],
        [(-0.6, -0.6), (0, -1), (0.6, -0.6), (0, 0), (0, 0.5)],
        [(-0.6, -0.6), (0, -1), (0.6, -0.5), (-0.6, 1), (0.7, 1)],
    )
    points = np.array(shapes[rng.integers(len(shapes))]) * rng.uniform(0.24, 0.42, 2)
    return [points + rng.normal(0, 0.03, points.shape)]


def flourish(rng, loops: float) -> Strokes:
    """Joined-up writing or a signature, as wide and as high as the option."""
    share = np.linspace(0, 1, int(14 * loops) + 8)
    knots = np.linspace(0, 1, int(loops) + 2)
    lowest = (rng.uniform(0.15, 0.9), -0.3)
    height, back = (np.interp(share, knots, rng.uniform(low, 1, len(knots))) for low in lowest)
    angles = 2 * np.pi * loops * share + rng.uniform(0, 7)
    down = 0.5 * height * np.sin(angles) * (1 - rng.uniform(0, 0.7) * share)
    across = share - 0.5 + rng.random() * (back * np.cos(angles) - 1.3 * rng.random() * down) / loops
    return [np.column_stack([across, down + rng.normal(0, 0.15) * (share - 0.5)])]
