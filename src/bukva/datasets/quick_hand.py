"""Simulated letters as a quick hand writes them, one to a cell."""

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.datasets.strokes import BASELINE, SMALL_TOP, curve, draw_lines, pen_path

_SIZE = 44  # pixels
_STEP = 0.25  # between the points of an evenly sampled stroke, in the paths' frame
_JOINED = 0.2  # how often a small letter keeps the stroke that led into it, and the one that led out


def quick_path(letter: str, rng: "np.random.Generator") -> list[Floats]:
    """The `pen_path` of `letter`, with a hand's own proportions and rounded turns."""
    lines = pen_path(letter, rng, haste=rng.uniform(0.8, 2.2 if letter.islower() else 1.7))
    if letter.islower():
        above, below = rng.uniform(0.55, 1.25, 2)
        lines = [_with_reach(line, above, below) for line in _with_joins(lines, rng)]
    rounding = 0.5 * rng.random() ** 2
    return [_rounded(line, rounding) for line in lines]


def draw_quickly(letter: str, rng: "np.random.Generator") -> Bytes:
    """The ink of a leaning `quick_path`."""
    lean = np.array([[rng.uniform(0.8, 1.35), 0], [-rng.uniform(-0.1, 0.4), 1]])
    lines = [line @ lean for line in quick_path(letter, rng)]
    scale = _SIZE / np.ptp(np.vstack(lines), axis=0).max()
    # A pen is as wide for a small letter as for a capital, so it often fills the loops.
    pen = rng.uniform(0.035, 0.145) if letter.islower() else rng.uniform(0.025, 0.09)
    return draw_lines([line * scale for line in lines], _SIZE * pen)


def _with_joins(lines: list[Floats], rng: "np.random.Generator") -> list[Floats]:
    lines = list(lines)
    if rng.random() < _JOINED:
        lines[0] = np.vstack([_join(lines[0][0], -1, rng)[::-1], lines[0]])
    last = max(range(len(lines)), key=lambda index: lines[index][-1].sum())
    if rng.random() < _JOINED:
        lines[last] = np.vstack([lines[last], _join(lines[last][-1], 1, rng)])
    return lines


def _join(end: Floats, way: int, rng: "np.random.Generator") -> Floats:
    """A rising stroke from `end` to the right (`way` is 1), or to it from the left (-1)."""
    reach = np.array([rng.uniform(0.6, 2.0), -rng.uniform(0.2, 2.2)]) * way
    return curve(np.array([end, end + reach / 2 + [0, 0.2], end + reach]))


def _with_reach(line: Floats, above: float, below: float) -> Floats:
    """`line` with its ascender and its descender scaled."""
    y = line[:, 1]
    body = y.clip(SMALL_TOP, BASELINE)
    return np.column_stack([line[:, 0], body + (y - body) * np.where(y < body, above, below)])


def _rounded(line: Floats, radius: float) -> Floats:
    """`line` as a pen draws it that does not stop at corners."""
    along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
    even = np.linspace(0, along[-1], 2 + int(along[-1] / _STEP))
    points = np.column_stack([np.interp(even, along, coordinate) for coordinate in line.T])
    sigma = max(radius / _STEP, 0.1)
    return np.asarray(
        cv2.GaussianBlur(points, (1, 0), 0, sigmaY=sigma, borderType=cv2.BORDER_REPLICATE), float
    )
