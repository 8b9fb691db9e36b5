"""Simulated fields and lines, with what they say and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines import paper
from bukva.datasets.lines.outputs import CANCELLED
from bukva.datasets.lines.paper import Ruler
from bukva.datasets.lines.shapes import BASE, Shapes
from bukva.datasets.lines.texts import Texts
from bukva.datasets.lines.typefaces import Typeface
from bukva.datasets.lines.writing import Hand, Writing, printed
from bukva.imaging.strip import HEIGHT

_PRINTED = 0.13  # share of the lines
_BLANK = 0.035
_NOT_IN_CELLS = str.maketrans("", "", "!?;«»*")


class Line(NamedTuple):
    """A grey picture of a line, its text, and the left and right column of each character if they are known."""

    grey: Bytes
    text: str
    spans: Floats | None = None
    ignored: str = ""  # signs that may be written in it though its text lacks them


class _Setting(NamedTuple):
    """Where writing stands in a strip, in its pixels, and what is printed around it."""

    writing: Writing
    size: float  # of a capital
    left: float
    baseline: float
    width: float
    tilt: float  # of the writing against the rules
    rules: list[Ruler]
    leading: float  # to the baselines above and below


@dataclass(frozen=True)
class Simulator:
    """Writes texts with shapes or typefaces: in cells, in a table's box, or on a line."""

    shapes: Shapes
    typefaces: Sequence[Typeface]
    texts: Texts

    def line(self, rng: Random, text: str | None = None) -> Line:
        if text is None:
            text = "" if rng.random() < _BLANK else self.texts.any(rng)
            if rng.random() < 0.006:
                text = CANCELLED * rng.randint(1, 3)
        face = rng.choice(self.typefaces) if rng.random() < _PRINTED else None
        short_number = len(text) < 8 and _is_number(text)
        place = rng.choices(
            [self._in_cells, self._in_box, self._on_line],
            [26, 52, 22]
            if short_number
            else [58, 8, 34]
            if text.isdigit() or text.isalpha()
            else [22, 9, 69],
        )
        setting = place[0](text, face, rng)
        fax = rng.random() < (0.2 if place[0] == self._in_cells else 0.09) and setting.size > 16
        zoom = 2 if fax else 1
        shape, tilt = (HEIGHT * zoom, round(setting.width) * zoom), rng.gauss(0, 1.0) / max(setting.width, 60)
        written, ruled = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        matrix = _placing(setting, tilt + setting.tilt, zoom)
        setting.writing.ink(written, matrix)
        # Paper and noise are kept in proportion to the strokes, or thin ones would be lost in them.
        body = max(float(cv2.blur(written, (2 * zoom, 2 * zoom)).max()), 0.45) if text else 1.0
        if rng.random() < 0.25:
            self._add_neighbours(written, setting, face, rng)
        if rng.random() < 0.08:
            paper.specks(written, rng)
        for ruler in setting.rules:
            ruler.draw(ruled, tilt)
        ink = (
            rng.uniform(0.5, 0.95) if fax or rng.random() < 0.65 else rng.uniform(0.33, 0.8) ** 2 / body**0.5
        )
        rules = min(rng.choice([rng.uniform(0.1, 1.0), ink * rng.uniform(0.2, 1.3)]), 3 * ink * body, 0.95)
        light = (1 - ink * written) * (1 - rules * ruled) * (1 - self._background(shape, ink * body, rng))
        detail = (max(setting.size, 17) if _is_number(text) else setting.size) * (
            1 if _is_number(text) else 0.8 if text.isupper() else 0.6
        )
        grey = (
            paper.faxed(1 - light, ink * body, rng)
            if fax
            else paper.photographed(1 - light, ink * body, detail, rng)
        )
        spans = (np.array(setting.writing.spans).reshape(-1, 2) * matrix[0, 0] + matrix[0, 2]) / zoom
        return Line(grey, "".join(setting.writing.characters), spans)

    def _write(self, text: str, face: Typeface | None, rng: Random, pitch: float = 0.0) -> Writing:
        return (
            printed(text, face, rng, pitch)
            if face
            else Hand(self.shapes, rng, pitch, _is_number(text)).write(text)
        )

    def _in_cells(self, text: str, face: Typeface | None, rng: Random) -> _Setting:
        high = rng.uniform(27, 34) if rng.random() < 0.85 else rng.uniform(34, 40)
        top = (HEIGHT - high) * rng.uniform(0.25, 0.65)
        pitch, size = high * rng.uniform(0.62, 1.15), high * rng.triangular(0.34, 1.0, 0.62)
        writing = self._write(text.translate(_NOT_IN_CELLS)[:9].strip(), face, rng, pitch * BASE / size)
        before, gap = rng.choice([0] * 9 + [1]), rng.choice([0, 0, rng.uniform(0.06, 0.2) * pitch])
        count = (
            before
            + int(writing.width * size / BASE / pitch + 0.8)
            + rng.choice([0, 0, 1, 1])
            + 2 * (not text)
        )
        left, ruler, comb = rng.uniform(0, 9), Ruler(rng, 0.6), rng.random() < 0.12
        right = left + count * pitch
        if gap:
            for x in left + pitch * np.arange(count):
                ruler.box(x + gap / 2, top, x + pitch - gap / 2, top + high)
        else:
            in_table = not comb and rng.random() < 0.25
            ends = (0, HEIGHT) if in_table else (top + high * rng.uniform(0.5, 0.8) * comb, top + high)
            for x in left + pitch * np.arange(count + 1):
                ruler.line(x, ends[0], x, ends[1])
            for y in (top + high, top)[: 2 - comb]:
                ruler.line(left, y, right, y)
        baseline = top + (high + size) / 2 + rng.triangular(-0.4, 0.6, 0.1) * (high - size + 3)
        rules = [ruler] * (rng.random() < 0.92)
        width = max(right + rng.uniform(0, 9), 16)
        return _Setting(
            writing, size, left + before * pitch, baseline, width, 0, rules, high * rng.uniform(1.0, 1.3)
        )

    def _in_box(self, text: str, face: Typeface | None, rng: Random) -> _Setting:
        writing, size = (
            self._write(text, face, rng),
            rng.triangular(9, 32, 14.5) if _is_number(text) else rng.triangular(15, 30, 22),
        )
        length = writing.width * size / BASE
        room = rng.uniform(0, 24) + max(0, rng.uniform(30, 75) - length)
        width, ruler = max(length + room, 16), Ruler(rng, 0.92)
        for y in (rng.uniform(-2, 5), HEIGHT - rng.uniform(-1, 6)):
            ruler.line(0, y, width, y + rng.gauss(0, 1))
        for x in (rng.uniform(-3, 6), width - rng.uniform(-2, 7)):
            ruler.line(x, 0, x + rng.gauss(0, 0.7), HEIGHT)
        if rng.random() < 0.15:  # the cut is wider than the box
            ruler.box(
                rng.uniform(2, 8), rng.uniform(2, 8), width - rng.uniform(2, 8), HEIGHT - rng.uniform(2, 8)
            )
        stray = (
            rng.triangular(-0.58, 0.58)
            if rng.random() < 0.88
            else rng.choice([-1, 1]) * rng.uniform(0.35, 0.58)
        )
        baseline = (HEIGHT + size) / 2 + stray * (HEIGHT - size)
        tilt = rng.gauss(-0.5, 2.5) / max(length, 35)
        return _Setting(
            writing,
            size,
            room * rng.triangular(-0.05, 1.05, 0.35),
            baseline,
            width,
            tilt,
            [ruler],
            rng.uniform(36, 46),
        )

    def _on_line(self, text: str, face: Typeface | None, rng: Random) -> _Setting:
        tight = rng.random() < (0.55 if _is_number(text) else 0.12)
        writing, size = (
            self._write(text, face, rng),
            rng.uniform(22, 35) if tight else rng.triangular(17, 29, 23),
        )
        left, length = rng.uniform(1, 14), writing.width * size / BASE
        width = max(left + length + rng.uniform(1, 14), 24 if text else 60)
        baseline, ruler, kind = (
            (HEIGHT + size) / 2 + rng.gauss(0, 1.2 if tight else 2),
            Ruler(rng, 0.55),
            rng.random(),
        )
        under = baseline + rng.triangular(-2.5, 7, 1)
        if kind < 0.5:
            for y in (under, under - size * rng.uniform(1.1, 1.8), under + rng.uniform(2, 8))[
                : rng.choice([1, 1, 2, 3])
            ]:
                ruler.line(0, y, width, y)
            if rng.random() < 0.2:
                x = rng.choice([left - rng.uniform(0, 9), left + length + rng.uniform(-5, 9)])
                ruler.line(x, 0, x, under)
        elif kind < 0.65:  # squared paper
            square, ruler = size * rng.uniform(0.7, 1.6), Ruler(rng, 1.0)
            ruler.radius *= 0.6
            for y in np.arange(under % square, HEIGHT, square):
                ruler.line(0, y, width, y)
            for x in np.arange(rng.uniform(0, square), width, square):
                ruler.line(x, 0, x, HEIGHT)
        tilt = rng.gauss(0, 1.8) / max(length, 50)
        return _Setting(writing, size, left, baseline, width, tilt, [ruler], size * rng.uniform(1.35, 1.9))

    def _add_neighbours(self, canvas: Floats, setting: _Setting, face: Typeface | None, rng: Random) -> None:
        """The tails and tops of the lines above and below."""
        other = self._write(
            self.texts.any(rng), face or (rng.choice(self.typefaces) if rng.random() < 0.3 else None), rng
        )
        baseline = setting.baseline + rng.choice([-1, 1]) * max(setting.leading, 1.3 * setting.size)
        # No more than a third of it shows, or it would be the line to read.
        baseline = (
            min(baseline, setting.size / 3)
            if baseline < setting.baseline
            else max(baseline, HEIGHT + setting.size * 2 / 3)
        )
        moved = setting._replace(writing=other, baseline=baseline, left=rng.uniform(-20, setting.width / 2))
        other.ink(canvas, _placing(moved, 0, len(canvas) // HEIGHT))

    def _background(self, shape: tuple[int, int], ink: float, rng: Random) -> Floats:
        """Nothing, security print, or what shows through from the back or is left by an eraser."""
        canvas, kind = np.zeros(shape, np.float32), rng.random()
        if kind < 0.1:
            return paper.pattern(shape, rng) * np.float32(ink * rng.uniform(0.08, 0.4))
        if kind < 0.22:
            zoom, size = shape[0] // HEIGHT, rng.uniform(9, 26)
            other = self._write(
                self.texts.any(rng), rng.choice(self.typefaces) if rng.random() < 0.5 else None, rng
            )
            ghost = _Setting(
                other, size, rng.uniform(-20, shape[1] / zoom / 2), rng.uniform(10, 45), 0, 0, [], 0
            )
            other.ink(canvas, _placing(ghost, rng.gauss(0, 0.02), zoom))
            strength = ink * rng.uniform(0.05, 0.38 if kind < 0.2 else 0.15)
            blurred = cv2.GaussianBlur(canvas, (0, 0), zoom * rng.uniform(0.5, 1.5))
            return np.asarray(blurred[:, :: -1 if kind < 0.2 else 1] * np.float32(strength))
        return canvas


def _is_number(text: str) -> bool:
    return not any(map(str.isalpha, text))


def _placing(setting: _Setting, tilt: float, zoom: int) -> Floats:
    """The matrix from the writing's units to the pixels of a canvas."""
    scale = setting.size / BASE
    rise = tilt * setting.writing.width * scale / 2
    matrix: Floats = np.array([[scale, 0, setting.left], [tilt * scale, scale, setting.baseline - rise]])
    return matrix * zoom
