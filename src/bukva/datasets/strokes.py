"""Simulated handwriting, drawn from the pen paths in `data/strokes.txt`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from bukva.alphabet import LETTERS, to_cyrillic
from bukva.arrays import Bytes, Floats
from bukva.errors import UsageError
from bukva.messages import Message
from bukva.resources import DATA
from bukva.runtime.files import read_text

Stroke = tuple[bool, Floats]  # whether it is smooth, and its points
BASELINE = 10.0  # in the paths' frame, where a capital's top is 0
SMALL_TOP = 4.5  # the top of a small letter with no ascender
_ACCENTED = {"Ё": ("Е", "dots"), "Й": ("И", "breve"), "ё": ("е", "dots"), "й": ("и", "breve")}
_SMALL_ACCENT = 0.8  # a small letter's accent, as a share of a capital's
_SMALL_CAPITAL_WIDTH = 0.62  # of the capital's: small print is a little squarer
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


def _variants(name: str, style: str | None) -> list[list[Stroke]]:
    if name not in _paths() and to_cyrillic(name) in _paths():
        return _variants(to_cyrillic(name), "block")  # the cursive forms are Russian only
    if name not in _paths():
        raise UsageError(Message("datasets.no_pen_path", character=name))
    styled = [strokes for kind, strokes in _paths()[name] if kind == style]
    if not styled and style == "block" and name.upper() in LETTERS:  # printed, it is a small capital
        shrink = (BASELINE - SMALL_TOP) / BASELINE
        return [
            [(smooth, points * [_SMALL_CAPITAL_WIDTH, shrink] + [0, SMALL_TOP]) for smooth, points in strokes]
            for strokes in _variants(name.upper(), style)
        ]
    return styled or [strokes for _, strokes in _paths()[name]]


def _pick(name: str, style: str | None, rng: "np.random.Generator") -> list[Stroke]:
    if name in _ACCENTED:
        body, mark = (_pick(part, style, rng) for part in _ACCENTED[name])
        top, size = (SMALL_TOP, _SMALL_ACCENT) if name.islower() else (0, 1)
        points = np.vstack([stroke for _, stroke in body])
        tops = points[points[:, 1] < top + 3 * size, 0]
        slip = np.array([rng.normal(0.2, 0.6), rng.uniform(-0.5, 0.6)])
        place = [(tops.min() + tops.max()) / 2, top]
        return body + [(smooth, (stroke + slip) * size + place) for smooth, stroke in mark]
    variants = _variants(name, style)
    return variants[rng.integers(len(variants))]


def pen_path(
    character: str, rng: "np.random.Generator", style: str | None = None, haste: float = 1.0
) -> list[Floats]:
    """The (n, 2) polylines of `character` in a random upright hand, in the frame of `data/strokes.txt`.

    `style` is "block", "cursive" or None for either. The character "other" is a shape outside the alphabet.
    `haste` scales how far the hand strays from the copybook.
    """
    strokes = _pick(character, style, rng)
    extent = float(np.ptp(np.vstack([points for _, points in strokes]), axis=0).max())
    stray = haste * rng.uniform(0.4, 1.0) * min(1.0, extent / 8)
    # Nearby points move together, so that joints stay joined; each also slips a little on its own.
    waves, phases, pushes = rng.normal(0, 0.3, (2, 4)), rng.uniform(0, 6.3, 4), rng.normal(0, 0.36, (4, 2))
    lines: list[Floats] = []
    last_point = np.full(2, np.nan)
    for smooth, points in strokes:
        moved: Floats = points + stray * (
            np.sin(points @ waves + phases) @ pushes + rng.normal(0, 0.17, points.shape)
        )
        if smooth and len(moved) > 2:
            moved = curve(moved)
        else:  # a hand's straight line bows
            bows = (moved[:-1] + moved[1:]) / 2 + stray * 0.025 * np.diff(moved, axis=0)[
                :, ::-1
            ] * rng.normal(size=2)
            moved = np.insert(moved, np.arange(1, len(moved)), bows, axis=0)
        if np.array_equal(points[0], last_point):  # a corner: the pen stays on the paper
            lines[-1] = np.vstack([lines[-1], moved[1:]])
        else:
            lines.append(moved)
        last_point = points[-1]
    return lines


def draw_character(
    character: str, rng: "np.random.Generator", height: int = 64, style: str | None = None
) -> Bytes:
    """The ink of a leaning `pen_path`, a capital being about `height` pixels high."""
    lines = pen_path(character, rng, style)
    lean = np.array([[rng.uniform(0.8, 1.2), 0], [-rng.uniform(-0.05, 0.25), 1]])
    return draw_lines([line @ lean * height / BASELINE for line in lines], height * rng.uniform(0.03, 0.09))
