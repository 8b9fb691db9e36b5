"""A text in a simulated hand or in print, freely or one character a cell.

Lengths are in tenths of a capital's height, with y = 0 on the baseline and x = 0 at the start.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines.outputs import CANCELLED, RAISED_POINT
from bukva.datasets.lines.pen import FORCE, RADIUS, XS, YS, bend, cancellation, inscribe, moved, press, stroke
from bukva.datasets.lines.shapes import BASE, WAIST, Shapes
from bukva.datasets.lines.typefaces import CAPITAL, Typeface

_SMALL_MARKS = ".,-" + RAISED_POINT


@dataclass
class Writing:
    """What was written, and a function that inks it on a canvas through a 2x3 matrix."""

    ink: Callable[[Floats, Floats], None]
    characters: list[str] = field(default_factory=list)
    spans: list[tuple[float, float]] = field(default_factory=list)  # the left and right of each
    width: float = 0.0

    def note(self, character: str, left: float, right: float) -> None:
        self.characters.append(character)
        self.spans.append((left, right))
        self.width = max(self.width, right)


class Hand:
    """One writer's habits, and the pen."""

    def __init__(self, shapes: Shapes, rng: Random, pitch: float = 0.0, figures: bool = False) -> None:
        self.shapes, self.rng, self.pitch = shapes, rng, pitch
        self.unruly = rng.uniform(0.2, 0.9) if rng.random() < 0.85 else rng.uniform(0.9, 1.4)
        self.slant = rng.gauss(0.08, 0.14) if rng.random() < 0.75 else rng.uniform(0.1, 0.6)
        self.slant *= 0.6 if pitch else 1
        self.breadth = rng.lognormvariate(-0.04, 0.27) if figures else rng.lognormvariate(-0.07, 0.17)
        self.pen = min(
            rng.lognormvariate(-0.9 if figures else -0.95, 0.38), 1.0 if figures else 0.85
        )  # its radius
        self.faithful = rng.random() < (
            0.45 if pitch else 0.15
        )  # traced shapes keep their own strokes' width
        self.shading = 1.0 if self.faithful else rng.choice([0, rng.random(), 1])
        self.uneven = rng.choice(
            [0.04, 0.04, 0.25 if pitch else 0.12]
        )  # from one character's pen to the next's
        self.strays = rng.choice([1, 1, 2.2]) if pitch else 1  # how far from their places they stand
        self.waist = rng.uniform(1.5, 5.2)
        self.gap = rng.choice(
            [rng.uniform(-0.5 if figures else 0, 1.5), rng.uniform(0.8, 2.8), rng.uniform(1.0, 4.0)]
        )
        self.space = rng.triangular(1.3, 6.5, 2.8) + 0.6 * max(self.gap, 0)
        self.joins = rng.choice([0, 0, 0.4, 0.9])  # share of small letters joined to the next
        self.hooks = rng.choice([0, 0.3, 0.8])  # share of the others that end in the start of a join
        self.enlarges = rng.random() < (0.4 if pitch else 0.05)  # writes small letters as tall as capitals
        self.lapses = rng.choice([0, 0, 0, 0.25])  # share of capitals that have a small letter's shape
        self.zeros = 1.0 if rng.random() < 0.7 else rng.uniform(0.55, 0.9)  # their size
        self.haste = (
            rng.uniform(0, 0.07) if figures and not pitch and rng.random() < 0.25 else 0.0
        )  # shrinking
        self.drift = rng.gauss(0, 0.06) * pitch  # from the middle of each cell
        self.mistakes = rng.choice([0.0] * (4 if pitch else 11) + [0.17])
        self._habits: dict[str, Floats] = {}  # the shape that each character last had

    def write(self, text: str) -> Writing:
        rng, parts, pitch = self.rng, [np.zeros((0, 6), np.float32)], self.pitch
        writing = Writing(lambda canvas, matrix: self._ink(np.vstack(parts), canvas, matrix))
        x, cell, before, last = 0.0, 0, "", parts[0]
        for index, character in enumerate(text):
            if character == " ":
                wide = rng.choice([1] * 11 + [2 if pitch else 3])
                space = wide * (
                    pitch or self.space * rng.uniform(0.8, 1.4) * (0.7 if before in ",.:;" else 1)
                )
                writing.note(
                    " ", cell * pitch if pitch else x, (cell * pitch if pitch else x + self.gap) + space
                )
                x, cell, before = x + space, cell + wide, ""
                continue
            shape, bounds = self._glyph(character, 1 - self.haste * min(index, 5))
            width = bounds[2] - bounds[0]
            if not pitch:
                left = x + (
                    max(self.gap, 0.2) if character in _SMALL_MARKS or before in _SMALL_MARKS else self.gap
                )
                left += rng.gauss(0, 0.45 * self.unruly) + 0.4 * (1.5 - width if width < 1.5 else 0)
            elif (
                character in ",." and before.isalnum() and rng.random() < 0.25
            ):  # squeezed into the last cell
                left = max(x + 0.3, cell * pitch - rng.uniform(0.3, 2) - width)
            elif character == "-" and index == 0 and len(text) > 1 and rng.random() < 0.2:
                shape[:, XS] *= 0.5
                bounds[::2] *= 0.5
                left, width = rng.uniform(-0.5, 1), width / 2
            else:
                left = (
                    (cell + 0.5) * pitch
                    - width / 2
                    + self.drift
                    + rng.gauss(0, 0.05 * pitch * self.unruly * self.strays)
                )
                left, cell = max(left, x + 0.4) if before in _SMALL_MARKS else left, cell + 1
            shift = (
                left - bounds[0],
                rng.gauss(0, 0.4 * self.unruly * self.strays**1.3) + self._raised(character),
            )
            shape = moved(shape, *shift)
            bounds += shift * 2
            parts += [shape, *self._joins(before, last, character, shape)]
            if character.isalnum() and rng.random() < self.mistakes:
                parts.append(self._correction(character, bounds))
                character = CANCELLED
            elif rng.random() < 0.01:  # gone over again
                parts.append(moved(shape, rng.gauss(0, 0.35), rng.gauss(0, 0.35)))
            if character in ".:" + RAISED_POINT and rng.random() < 0.35:  # the pen rests on a dot
                parts += [moved(shape, rng.gauss(0, 0.3), rng.gauss(0, 0.3)) for _ in range(2)]
            elif character in ".," + RAISED_POINT and rng.random() < 0.25:  # or barely touches the paper
                shape[:, FORCE] *= rng.uniform(0.55, 0.9)
            elif character == "," and rng.random() < 0.4:  # or rests on the head of a comma
                head = shape[shape[:, 1] < bounds[1] + 0.8]
                parts += [moved(head, -rng.uniform(0, 0.9), rng.gauss(0, 0.3)) for _ in range(3)]
            writing.note(character, bounds[0], bounds[2])
            x, before, last = bounds[2], character, shape
        if len(text) > 1 and rng.random() < (0.02 if pitch else 0.008):
            parts += self._strike(writing)
        return writing

    def _strike(self, writing: Writing) -> list[Floats]:
        """A line or two through the whole of `writing`, or through its end."""
        rng = self.rng
        first = rng.choice([0, rng.randrange(len(writing.spans) - 1)])
        writing.characters[first:] = [one if one == " " else CANCELLED for one in writing.characters[first:]]
        left, right = writing.spans[first][0] - 1, writing.width + 2
        return [
            stroke(
                (left, rng.uniform(-7, -3)), (right, rng.uniform(-7, -3)), self._firm_pen(), rng.gauss(0, 0.4)
            )
            for _ in range(rng.choice([1, 1, 2]))
        ]

    def _glyph(self, character: str, size: float = 1.0) -> tuple[Floats, Floats]:
        rng, unruly = self.rng, self.unruly
        lapse = character.isupper() and character not in "BHMTТ" and rng.random() < self.lapses
        named = character.lower() if lapse else "." if character == RAISED_POINT else character
        if named not in self._habits or rng.random() < 0.5:
            self._habits[named] = self.shapes.pick("other" if named == CANCELLED else named, rng)
        shape = self._habits[named]
        size *= rng.lognormvariate(0, 0.09 * unruly * self.strays**0.5) * (
            self.zeros if character == "0" else 1
        )
        if character == ",":
            size *= rng.uniform(0.75, 1.7 if self.pitch else 1.25)
        waist, drop = self.waist if named.islower() else WAIST, 0.0
        if named.islower() and (lapse or self.enlarges):
            top, bottom = shape[:, YS].min(), shape[:, YS].max()
            size *= rng.uniform(9, 11.5 if bottom > BASE + 1 else 10.5) / (bottom - top)
            waist, drop = WAIST, (BASE - bottom) * size * rng.uniform(0.4, 1)
        wide = (
            size
            * self.breadth
            * rng.lognormvariate(0, 0.1 * unruly)
            * ((BASE - waist) / (BASE - WAIST)) ** 0.7
        )
        if self.pitch:
            wide = min(
                wide,
                self.pitch * rng.uniform(0.72, 1.08) / (float(shape[:, 0].max() - shape[:, 0].min()) + 0.1),
            )
        care = unruly * (0.2 if named in _SMALL_MARKS else 0.75 if named.islower() else 1.1)
        waves = [
            [
                rng.gauss(0, k),
                rng.gauss(0, k),
                rng.uniform(0, 6.3),
                rng.gauss(0, push * care),
                rng.gauss(0, push * care),
            ]
            for k, push in ((0.25, 0.5), (0.6, 0.2))
        ]
        turn = rng.gauss(0, 0.06 * unruly)
        matrix = np.array([[wide, rng.gauss(0, 0.08 * unruly) - turn, 0], [turn, size, drop]])
        bent, bounds = bend(shape, np.array(waves), waist, matrix)
        radius, force = self.pen * rng.lognormvariate(0, self.uneven), 1 - 1.8 * self.uneven * rng.random()
        press(bent, radius, force, self.faithful, float(self.shading))
        return bent, bounds

    def _firm_pen(self) -> float:
        """People press harder when they correct."""
        return min(self.pen * self.rng.choice([1, self.rng.uniform(1, 2.2)]), 1.0)

    def _raised(self, character: str) -> float:
        if character == RAISED_POINT:
            return -self.rng.uniform(3.2, 6)
        if character == "." and not self.pitch:
            return -abs(self.rng.gauss(0, 1.5))
        if self.pitch and character in ".," and self.rng.random() < 0.5:  # in the middle of its own cell
            return -self.rng.uniform(0, 5.5)
        return self.rng.uniform(0, 2.5) if character in "4579" and self.rng.random() < 0.06 else 0.0

    def _joins(self, before: str, last: Floats, character: str, shape: Floats) -> list[Floats]:
        """The strokes that lead from the last character into this one, or out of this one."""
        rng, joins = self.rng, []
        letters = before.isalpha() and character.islower()
        digits = before.isdigit() and character.isdigit() and not self.pitch
        if letters and rng.random() < self.joins * (0.5 if self.pitch else 1):
            start = _farthest(last, 1, -2)
            joins.append(
                stroke(
                    start, _farthest(shape, -1, rng.uniform(-5, -2.5)), 0.9 * self.pen, rng.uniform(0, 1.2)
                )
            )
        elif digits and rng.random() < self.joins * (0.7 if character == "0" and before in "056" else 0.05):
            level = -8.5 * self.zeros if before in "0589" and rng.random() < 0.8 else -1
            joins.append(
                stroke(
                    _farthest(last, 1, level),
                    _farthest(shape, -1, -9 * self.zeros),
                    0.9 * self.pen,
                    rng.uniform(0, 0.6),
                )
            )
        if character.islower() and rng.random() < self.hooks * (1 - self.joins / 1.2):
            x, y = _farthest(shape, 1, -0.5)
            joins.append(
                stroke((x, y), (x + rng.uniform(0.6, 2.2), y - rng.uniform(0.3, 2)), 0.9 * self.pen, 0.3)
            )
        return joins

    def _correction(self, character: str, bounds: Floats) -> Floats:
        if self.rng.random() < 0.5:
            return cancellation(bounds, self._firm_pen(), self.rng)
        kind = "0123456789" if character.isdigit() else "АБВДЕЖЗИКЛМНОРСТУЯ"
        other = self.rng.choice(kind.replace(character.upper(), "").replace("1", ""))
        shape, own = self._glyph(other.lower() if character.islower() else other)
        shape = moved(shape, (bounds[::2].sum() - own[::2].sum()) / 2 + self.rng.gauss(0, 0.6), 0)
        return np.vstack([moved(shape, shift, shift) for shift in (0, 0.3)[: self.rng.choice([1, 1, 2])]])

    def _ink(self, shape: Floats, canvas: Floats, matrix: Floats) -> None:
        rng, scale = self.rng, float(matrix[1, 1])
        xs, ys = shape[:, XS].ravel(), shape[:, YS].ravel()
        xs = xs - self.slant * (ys + BASE / 2)
        if not self.pitch:
            ys = ys + rng.uniform(0, 0.7) * self.unruly * np.sin(
                xs * rng.uniform(0.03, 0.15) + rng.uniform(0, 6)
            )
        for axis, (by_x, by_y, shift) in zip((XS, YS), matrix.tolist(), strict=True):
            shape[:, axis] = (by_x * xs + by_y * ys + shift).reshape(-1, 2)
        shape[:, RADIUS] *= scale
        pressure = [
            rng.uniform(0, 0.8) ** 2,
            rng.gauss(0, 0.5) / scale,
            rng.gauss(0, 0.5) / scale,
            rng.uniform(0, 6),
        ]
        inscribe(canvas, shape, rng.uniform(-0.1, 0.6), np.array(pressure))


def _farthest(shape: Floats, side: int, level: float) -> tuple[float, float]:
    """The point of `shape` most to the right (`side` 1) or left (-1) and nearest the height `level`."""
    x, y = shape[(side * shape[:, 0] - 0.7 * np.abs(shape[:, 1] - level)).argmax(), :2].tolist()
    return x, y


def printed(text: str, face: Typeface, rng: Random, pitch: float = 0.0) -> Writing:
    """`text` in print, less the characters that the font lacks."""
    unit, breadth = BASE / CAPITAL, rng.uniform(0.85, 1.12)
    tracking, spacing = rng.choice([0, 0, 0, rng.uniform(-0.3, 2)]), rng.uniform(0.95, 1.3)
    types: list[tuple[float, float, Bytes]] = []

    def ink(canvas: Floats, matrix: Floats) -> None:
        page = np.zeros((3 * CAPITAL, int(writing.width / unit / breadth) + 3 * CAPITAL), np.uint8)
        for left, top, glyph in types:
            x, y = max(round(left) + CAPITAL, 0), max(int(top) + 2 * CAPITAL, 0)
            part = page[y : y + len(glyph), x : x + glyph.shape[1]]
            np.maximum(part, glyph[: len(part), : part.shape[1]], out=part)
        lean = rng.choice([0, 0, 0, 0, 0, 0, 0.2]) * unit
        to_units = [
            [unit * breadth, -lean, 1.5 * CAPITAL * lean - BASE * breadth],
            [0, unit, -2 * BASE],
            [0, 0, 1],
        ]
        whole = matrix @ np.array(to_units)
        smooth = cv2.GaussianBlur(page, (0, 0), 0.4 / whole[1, 1]) if whole[1, 1] < 0.8 else page
        np.maximum(canvas, cv2.warpAffine(smooth, whole, canvas.shape[::-1]) / np.float32(255), out=canvas)

    writing, x = Writing(ink), 0.0
    for character in text:
        if glyph := face.glyph(character):
            step = pitch or (glyph.advance * (spacing if character == " " else 1) * unit * breadth + tracking)
            left = x + (step - glyph.advance * unit * breadth) / 2
            types.append((left / unit / breadth + glyph.left, glyph.top, glyph.ink))
            writing.note(character, x, x + step)
            x += step
    return writing
