"""The shapes that simulated hands write with: pen paths, traced handwriting and traced fonts.

A shape is (n, 4) segments x, y, x, y. Capitals stand from y = 0 down to `BASE`, and small letters from `WAIST`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines.pen import moved
from bukva.datasets.lines.tracing import trace
from bukva.datasets.lines.typefaces import CAPITAL, Typeface
from bukva.datasets.strokes import pen_path

BASE, WAIST = 10.0, 4.5
_EXTENTS = {  # the top and bottom of the characters that do not stand as a capital or a plain small letter does
    "ЁЙ": (-2.6, BASE),
    "ЦЩ": (0, 11.8),
    "ДQ": (0, 10.8),
    "бвbdfhkl": (0, BASE),
    "ёйit": (1.7, BASE),
    "друgpqy": (WAIST, 14),
    "зф": (3.8, 13),
    "цщ": (WAIST, 12),
    "j": (1.7, 14),
}
EXTENTS = {character: extent for characters, extent in _EXTENTS.items() for character in characters}
Bank = dict[str, list[Floats]]


class Shapes:
    """For each character, banks of shapes with how often each bank is drawn on."""

    def __init__(self) -> None:
        self._banks: dict[str, list[list[Floats]]] = defaultdict(list)
        self._weights: dict[str, list[float]] = defaultdict(list)

    def add(self, bank: Bank, weight: float) -> None:
        for character, shapes in bank.items():
            if shapes:
                self._banks[character].append(shapes)
                self._weights[character].append(weight)

    def pick(self, character: str, rng: Random) -> Floats:
        return rng.choice(rng.choices(self._banks[character], self._weights[character])[0])

    def __contains__(self, character: str) -> bool:
        return character in self._banks


def extent_of(character: str) -> tuple[float, float]:
    return EXTENTS.get(character, (WAIST if character.islower() else 0, BASE))


def fitted(shape: Floats, top: float, bottom: float) -> Floats:
    """`shape` scaled, in proportion, to stand from `top` to `bottom`."""
    low, high = shape[:, 1::2].min(), shape[:, 1::2].max()
    scale = (bottom - top) / max(high - low, 0.5 * np.ptp(shape[:, ::2]), 1e-3)
    placed: Floats = (shape - (0, high, 0, high)) * scale + (0, bottom, 0, bottom)
    return placed.astype(np.float32)


def segments_of(lines: Sequence[Floats]) -> Floats:
    """Polylines as segments short enough to bend."""
    parts = []
    for line in lines:
        along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        even = np.linspace(0, along[-1], 2 + int(along[-1] / 0.5))
        points = np.column_stack([np.interp(even, along, axis) for axis in line.T])
        parts.append(np.hstack([points[:-1], points[1:]]))
    return np.vstack(parts).astype(np.float32)


def drawn(characters: Iterable[str], each: int, rng: np.random.Generator) -> Bank:
    """Shapes from the project's pen paths."""
    return {
        one: [segments_of(pen_path(one, rng, haste=rng.uniform(0.5, 1.5))) for _ in range(each)]
        for one in characters
    }


def traced(glyphs: Iterable[Bytes], characters: Iterable[str]) -> Bank:
    """Shapes from the cropped ink of handwritten characters."""
    bank: Bank = defaultdict(list)
    for ink, character in zip(glyphs, characters, strict=True):
        if len(shape := trace(ink)) > 12:
            bank[character].append(fitted(shape, *extent_of(character)))
    return bank


def borrowed(bank: Bank, lenders: dict[str, str]) -> Bank:
    """Each character of `lenders` written with the shapes of another, at its own size."""
    return {
        own: [fitted(shape, *extent_of(own)) for shape in bank.get(lender, ())]
        for own, lender in lenders.items()
    }


def from_fonts(faces: Iterable[Typeface], characters: str) -> Bank:
    """Shapes along the middles of fonts' strokes."""
    bank: Bank = defaultdict(list)
    for face in faces:
        waist = -round_letter.top if (round_letter := face.glyph("о")) else 0.6 * CAPITAL
        for character in characters:
            if (glyph := face.glyph(character)) and glyph.ink.any() and len(shape := trace(glyph.ink)):
                scale = (BASE - WAIST) / (waist - 2) if character.islower() else BASE / (CAPITAL - 2)
                bank[character].append(moved(moved(shape, 0, glyph.top + 1) * scale, 0, BASE))
    return bank
