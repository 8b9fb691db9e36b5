"""The shapes that simulated hands write with: pen paths, traced handwriting and traced fonts.

Capitals stand from y = 0 down to `BASE`, and small letters from `WAIST`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines.pen import FORCE, XS, YS, moved, polyline, scaled
from bukva.datasets.lines.tracing import trace
from bukva.datasets.lines.typefaces import CAPITAL, Typeface
from bukva.datasets.quick_hand import quick_path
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
    low, high = shape[:, YS].min(), shape[:, YS].max()
    scale = (bottom - top) / max(high - low, 0.5 * np.ptp(shape[:, XS]), 1e-3)
    return moved(scaled(shape, float(scale)), 0, bottom - high * scale)


def segments_of(lines: Sequence[Floats]) -> Floats:
    """Polylines as segments short enough to bend. The pen presses where it lands, and less on its way up."""
    parts = []
    for line in lines:
        along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        even = np.linspace(0, along[-1], 2 + int(along[-1] / 0.5))
        parts.append(
            part := polyline(np.interp(even, along, line[:, 0]), np.interp(even, along, line[:, 1]), 0.0)
        )
        part[2:, FORCE] = 1 - 0.55 * ((part[2:, 1] - part[2:, 3]) / (even[1] + 1e-9) * 1.5).clip(0, 1)
    return np.vstack(parts)


def drawn(characters: Iterable[str], each: int, rng: np.random.Generator) -> Bank:
    """Shapes from the project's pen paths."""
    return {
        one: [
            segments_of(
                quick_path(one, rng)
                if one.isalpha() and k % 2
                else pen_path(one, rng, haste=rng.uniform(0.5, 1.5))
            )
            for k in range(each)
        ]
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
                bank[character].append(moved(scaled(moved(shape, 0, glyph.top + 1), scale), 0, BASE))
    return bank
