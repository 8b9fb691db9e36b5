"""Simulated handwriting, drawn from the pen paths in `data/strokes.txt`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.errors import UsageError
from bukva.resources import DATA
from bukva.runtime.files import read_text

Stroke = tuple[bool, Floats]  # whether it is smooth, and its points
_ACCENTED = {"Ё": ("Е", "dots"), "Й": ("И", "breve")}
_OVERSAMPLING = 3


@cache
def _paths() -> dict[str, list[tuple[str, list[Stroke]]]]:
    paths = defaultdict(list)
    for line in read_text(DATA / "strokes.txt").splitlines():
        if not line.startswith("#"):
            name, style, strokes = line.split(maxsplit=2)
            paths[name].append((style, [part for stroke in strokes.split(";") for part in _parse(stroke)]))
    return dict(paths)


def _parse(stroke: str) -> list[Stroke]:
    words = stroke.replace("~", "").split()
    points = np.array([word.rstrip("!").split(",") for word in words], float)
    corners = [0, *(index for index, word in enumerate(words) if word.endswith("!")), len(words) - 1]
    return [("~" in stroke, points[first : last + 1]) for first, last in pairwise(corners)]


def curve(points: Floats) -> Floats:
    """The Catmull-Rom spline through `points`."""
    padded = np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
    t = np.linspace(0, 1, 6, endpoint=False)[:, None, None]
    a, b, c, d = padded[:-3], padded[1:-2], padded[2:-1], padded[3:]
    spline = b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    return np.vstack([spline.transpose(1, 0, 2).reshape(-1, 2), points[-1]])


def draw_lines(lines: Sequence[Floats], pen: float) -> Bytes:
    """Ink of polylines given in pixels, with a pen that many pixels wide, cropped close."""
    everything = np.vstack(lines)
    origin = everything.min(axis=0) - pen / 2 - 1
    width, height = np.ceil(everything.max(axis=0) - origin + pen / 2 + 1).astype(int).tolist()
    canvas = np.zeros((height * _OVERSAMPLING, width * _OVERSAMPLING), np.uint8)
    scaled = [np.rint((line - origin) * _OVERSAMPLING).astype(np.int32) for line in lines]
    cv2.polylines(canvas, scaled, False, (255,), max(2, round(pen * _OVERSAMPLING)))
    return np.asarray(cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _pick(name: str, style: str | None, rng: "np.random.Generator") -> list[Stroke]:
    if name in _ACCENTED:
        body, mark = (_pick(part, style, rng) for part in _ACCENTED[name])
        points = np.vstack([stroke for _, stroke in body])
        tops = points[points[:, 1] < 3, 0]
        shift = [(tops.min() + tops.max()) / 2 + rng.normal(0.2, 0.6), rng.uniform(-0.5, 0.6)]
        return body + [(smooth, stroke + shift) for smooth, stroke in mark]
    if name not in _paths():
        raise UsageError(f"there is no pen path for {name!r}")
    variants = [strokes for kind, strokes in _paths()[name] if kind == style]
    variants = variants or [strokes for _, strokes in _paths()[name]]
    return variants[rng.integers(len(variants))]


def draw_character(
    character: str, rng: "np.random.Generator", height: int = 64, style: str | None = None
) -> Bytes:
    """The ink of `character` in a random hand, a capital being about `height` pixels high.

    `style` is "block", "cursive" or None for either. The character "other" is a shape outside the alphabet.
    """
    strokes = _pick(character, style, rng)
    extent = float(np.ptp(np.vstack([points for _, points in strokes]), axis=0).max())
    care = rng.uniform(0.4, 1.0) * min(1.0, extent / 8)
    # Nearby points move together, so that joints stay joined; each also slips a little on its own.
    waves, phases, pushes = rng.normal(0, 0.3, (2, 4)), rng.uniform(0, 6.3, 4), rng.normal(0, 0.36, (4, 2))
    lean = np.array([[rng.uniform(0.8, 1.2), 0], [-rng.uniform(-0.05, 0.25), 1]])
    lines = []
    for smooth, points in strokes:
        moved: Floats = points + care * (
            np.sin(points @ waves + phases) @ pushes + rng.normal(0, 0.17, points.shape)
        )
        if smooth and len(moved) > 2:
            moved = curve(moved)
        else:  # a hand's straight line bows
            bows = (moved[:-1] + moved[1:]) / 2 + care * 0.025 * np.diff(moved, axis=0)[:, ::-1] * rng.normal(
                size=2
            )
            moved = np.insert(moved, np.arange(1, len(moved)), bows, axis=0)
        lines.append(moved @ lean * height / 10)
    return draw_lines(lines, height * rng.uniform(0.03, 0.09))
