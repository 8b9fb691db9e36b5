"""Reads free lines of capitals and digits."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bukva.layout.context import Recogniser, settle
from bukva.layout.lattice import Glyph, best_path
from bukva.layout.lines import Strip, find_strips
from bukva.layout.pieces import cut_pieces
from bukva.layout.survey import Survey
from bukva.layout.words import find_spaces
from bukva.parallel import map_ordered
from bukva.results import Character

if TYPE_CHECKING:
    from bukva.model.model import Model

Row = list[Character | None]  # None is a space

LEGIBLE = 0.6  # share of sure characters; in a line with fewer, even those are likely to be accidents
STRAY = 0.3  # share of sure characters under which a line of a few is a stain or the paper's edge


def read_lines(page: Survey, recogniser: Recogniser) -> list[Row]:
    def recognise(strip: Strip) -> list[Glyph]:
        pieces = cut_pieces(strip, recogniser.model)
        return best_path(pieces, recogniser) if pieces else []

    strips = find_strips(page.ruling.writing, page.blobs, page.pen)
    lines = [line for line in map_ordered(recognise, strips) if not all(glyph.mark for glyph in line)]
    lines = [line for line in lines if not _is_stray(line, recogniser.model)] or lines
    if not lines:
        return []
    spaces = find_spaces(lines, recogniser)
    glyphs = [glyph for line in lines for glyph in line]
    boxes = page.sheet.picture_boxes(np.array([glyph.on_sheet for glyph in glyphs]))
    written = np.array([not glyph.mark for glyph in glyphs])
    starts = np.concatenate([np.append(True, space[1:]) for space in spaces])
    starts[1:] |= np.array([glyph.mark not in ".," for glyph in glyphs[:-1]], bool)
    words = np.cumsum(starts)[written]
    scores = np.array([glyph.scores for glyph in glyphs])[written]
    read = iter(settle(scores, np.diff(words, prepend=0) > 0, boxes[written], recogniser))

    rows, places = [], iter(boxes.tolist())
    for line, before in zip(lines, spaces, strict=True):
        row: Row = []
        for glyph, space, box in zip(line, before, places, strict=False):
            character = Character(glyph.mark, 1.0, False, tuple(box)) if glyph.mark else next(read)
            unwanted = (
                len(recogniser.alphabet) < len(recogniser.model.labels)
                and character.text not in recogniser.alphabet
            )
            if (space or unwanted) and row and row[-1]:
                row.append(None)
            if not unwanted:
                row.append(_weakened(character, glyph.certainty, recogniser.min_confidence))
        rows.append(_judged(row if row[-1] else row[:-1]))
    return rows


def _is_stray(line: list[Glyph], model: Model) -> bool:
    scores = np.array([glyph.scores for glyph in line if not glyph.mark])
    return len(scores) <= 3 and float(scores[:, : len(model.labels)].sum(axis=1).mean()) < STRAY


def _weakened(character: Character, certainty: float, min_confidence: float) -> Character:
    """`character`, allowing for the chance that its strokes were grouped wrongly."""
    if certainty > 0.9999:
        return character
    confidence = float(character.confidence * certainty)
    others = tuple(
        replace(other, confidence=other.confidence * certainty) for other in character.alternatives
    )
    doubtful = character.doubtful or confidence < min_confidence
    return Character(character.text, confidence, doubtful, character.box, others)


def _judged(row: Row) -> Row:
    """`row`, all doubtful if it is mostly illegible, as joined-up writing is."""
    confidences = [character.confidence for character in row if character and character.text.isalnum()]
    if len(confidences) < 3 or np.mean(confidences) >= LEGIBLE:
        return row
    return [character and replace(character, doubtful=True) for character in row]
