"""Looks a sheet over before it is read: its rules, its blobs, and which way is up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.layout.blobs import Blobs, pen_width, weighted_median
from bukva.layout.rules import Ruling, find_ruling
from bukva.layout.sheet import Sheet

if TYPE_CHECKING:
    from bukva.model.model import Model

STROKE = 64  # ink; paler pixels do not join two strokes
SAMPLE = 48  # blobs that are read each way up
UPRIGHT = 3.0  # natural logarithm of odds: how much better a turned page must read to be believed


@dataclass(frozen=True)
class Survey:
    """An upright sheet."""

    sheet: Sheet
    ruling: Ruling
    blobs: Blobs  # of the writing, without rules
    pen: float  # likewise
    characters: Ints  # the blobs of a character's size and shape
    legibility: float  # how surely a sample of those is read, from 0 to 1


def survey(sheet: Sheet, model: Model) -> Survey:
    ruling, blobs, pen, characters = _parts(sheet)
    sample = characters[np.linspace(0, len(characters) - 1, min(SAMPLE, len(characters))).astype(int)]
    sureness = _sureness([blobs.crop(ruling.writing, blob) for blob in sample], model)
    evidence = np.log(sureness + 0.05).sum(axis=1)
    evidence[0] += UPRIGHT + 0.05 * len(sample)
    evidence[1::2] += _sideways(blobs.boxes[characters])
    turns = int(evidence.argmax())
    if turns:
        sheet = sheet.turned(turns)
        ruling, blobs, pen, characters = _parts(sheet)
    return Survey(sheet, ruling, blobs, pen, characters, float(sureness[turns].sum() / max(len(sample), 1)))


def _parts(sheet: Sheet) -> tuple[Ruling, Blobs, float, Ints]:
    ruling = find_ruling(sheet.ink, sheet.pen)
    blobs = Blobs.of(ruling.writing > STROKE)
    pen = pen_width(ruling.writing) or sheet.pen
    compact = np.flatnonzero(blobs.compact(pen))
    sizes = blobs.boxes[compact, 2:].max(axis=1)
    return ruling, blobs, pen, compact[sizes > 0.5 * weighted_median(sizes, sizes)] if len(sizes) else compact


def _sureness(glyphs: list[np.ndarray[tuple[int, ...], np.dtype[np.uint8]]], model: Model) -> Floats:
    """(4, n): the probability of each glyph's likeliest label after each number of quarter turns."""
    if not glyphs:
        return np.zeros((4, 0))
    turned = [np.ascontiguousarray(np.rot90(glyph, turns)) for turns in range(4) for glyph in glyphs]
    return np.asarray(model.decide(model.score_ink(turned)).confidences).reshape(4, -1)


def _sideways(boxes: Ints) -> float:
    """The logarithm of the odds that writing runs down the sheet, from where each blob's nearest neighbour is."""
    if len(boxes) < 2:
        return 0.0
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    apart = np.abs(centres[:: 1 + len(boxes) // SAMPLE, None] - centres)
    nearest = apart[np.arange(len(apart)), np.argpartition(apart.sum(axis=2), 1, axis=1)[:, 1]]
    return 0.3 * float(np.sign(nearest[:, 1] - nearest[:, 0]).sum())
