"""Looks a sheet over before it is read: its rules, its blobs, and which way is up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import MARKS
from bukva.arrays import Ints
from bukva.imaging.blobs import Blobs, pen_width, weighted_median
from bukva.imaging.rules import Ruling, find_ruling
from bukva.layout.context import Recogniser
from bukva.regions.straighten import Sheet

if TYPE_CHECKING:
    from bukva.model.model import Model

STROKE = 64  # ink; paler pixels do not join two strokes
SAMPLE = 48  # blobs that are read each way up
UPRIGHT = 3.0  # natural logarithm of odds: how much better a turned page must read to be believed


@dataclass(frozen=True)
class Survey:
    """A sheet's rules and writing."""

    sheet: Sheet
    ruling: Ruling
    blobs: Blobs  # of the writing, without rules
    pen: float  # likewise
    characters: Ints  # the blobs of a character's size and shape

    @classmethod
    def of(cls, sheet: Sheet) -> Survey:
        ruling = find_ruling(sheet.ink, sheet.pen)
        blobs = Blobs.of(ruling.writing > STROKE)
        pen = pen_width(ruling.writing) or sheet.pen
        characters = np.flatnonzero(blobs.compact(pen))
        if len(characters):
            sizes = blobs.boxes[characters, 2:].max(axis=1)
            characters = characters[sizes > 0.5 * weighted_median(sizes, sizes)]
        return cls(sheet, ruling, blobs, pen, characters)

    @property
    def height(self) -> float:
        """The usual height of a character in pixels, or 0."""
        return float(np.median(self.blobs.boxes[self.characters, 3])) if len(self.characters) else 0.0

    def ways_up(self, model: Model) -> tuple[list[int], float]:
        """Quarter turns, from the likeliest to stand the page upright, and how legible it then is."""
        if not len(self.characters):
            return [0], 0.0
        count = min(SAMPLE, len(self.characters))
        sample = self.characters[np.linspace(0, len(self.characters) - 1, count).astype(int)]
        glyphs = [self.blobs.crop(self.ruling.writing, blob) for blob in sample]
        turned = [np.ascontiguousarray(np.rot90(glyph, turns)) for turns in range(4) for glyph in glyphs]
        recogniser = Recogniser.of(model, None, None)
        shares = recogniser.pooled(model.score_ink(turned) @ recogniser.to_alphabet)
        sureness = shares[:, ~np.isin(recogniser.alphabet, list(MARKS))].max(axis=1, initial=0).reshape(4, -1)
        evidence = np.log(sureness + 0.05).sum(axis=1)
        evidence[0] += UPRIGHT
        evidence[1::2] += _sideways(self.blobs.boxes[self.characters])
        order = np.argsort(-evidence).tolist()
        if self.sheet.ink.shape[1] > 2.5 * len(self.sheet.ink) and count < SAMPLE / 2:  # one level line
            order = [turns for turns in order if turns % 2 == 0]
        return order, float(sureness[order[0]].mean())


def _sideways(boxes: Ints) -> float:
    """The logarithm of the odds that writing runs down the sheet, from each blob's nearest neighbour."""
    if len(boxes) < 2:
        return 0.0
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    apart = np.abs(centres[:: 1 + len(boxes) // SAMPLE, None] - centres)
    nearest = apart[np.arange(len(apart)), np.argpartition(apart.sum(axis=2), 1, axis=1)[:, 1]]
    return 0.3 * float(np.sign(nearest[:, 1] - nearest[:, 0]).sum())
