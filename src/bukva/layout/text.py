"""Reads free lines of capitals and digits."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bukva.arrays import Flags, Floats, Ints
from bukva.layout.context import Recogniser, settle
from bukva.layout.lattice import Glyph, best_path
from bukva.layout.pieces import cut_pieces
from bukva.layout.survey import Survey
from bukva.layout.words import find_spaces
from bukva.regions.lines import find_strips
from bukva.results import Alternative, Character
from bukva.runtime.parallel import map_ordered

if TYPE_CHECKING:
    from bukva.model.model import Model

Row = list[Character | None]  # None is a space

LEGIBLE = 0.78  # mean confidence; in a line with less, even the sure characters may be accidents
JOINED = 0.55  # share of characters cut from a neighbour, above which the writing is joined up
SMALL_LETTERS = 0.07  # share of characters beyond the line's height, above which they are not capitals
STRAY = 0.3  # mean confidence under which a line of up to three is a stain or the paper's edge
TAILED = list("ЁЙДЦЩФ")


def read_lines(page: Survey, recogniser: Recogniser) -> list[Row]:
    strips = find_strips(page.ruling.writing, page.blobs, page.pen)
    cut = cut_pieces(strips, recogniser.model) if strips else []
    paths = map_ordered(lambda pieces: best_path(pieces, recogniser), cut)
    lines = [line for line in paths if not all(glyph.mark for glyph in line)]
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

    characters = [
        _weakened(
            Character(glyph.mark, 1, False, tuple(box)) if glyph.mark else next(read), glyph, recogniser
        )
        for glyph, box in zip(glyphs, boxes.tolist(), strict=True)
    ]
    numbers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    illegible = _illegible(
        list(compress(glyphs, written)), list(compress(characters, written)), numbers[written]
    )
    rows: list[Row] = [[] for _ in lines]
    for character, space, number in zip(characters, np.concatenate(spaces), numbers.tolist(), strict=True):
        row, unwanted = rows[number], recogniser.is_narrowed and character.text not in recogniser.alphabet
        if (space or unwanted) and row and row[-1]:
            row.append(None)
        if not unwanted:
            row.append(replace(character, doubtful=True) if illegible[number] else character)
    return [row if row[-1] else row[:-1] for row in rows]


def _is_stray(line: list[Glyph], model: Model) -> bool:
    scores = np.array([glyph.scores for glyph in line if not glyph.mark])
    return len(scores) <= 3 and float(scores[:, : len(model.labels)].sum(axis=1).mean()) < STRAY


def _weakened(character: Character, glyph: Glyph, recogniser: Recogniser) -> Character:
    """`character`, allowing for the chance that its strokes were grouped wrongly."""
    if glyph.certainty > 0.9999:
        return character
    confidence = character.confidence * glyph.certainty
    others = tuple(Alternative(one.text, one.confidence * glyph.certainty) for one in character.alternatives)
    doubtful = character.doubtful or confidence < recogniser.min_confidence
    return Character(character.text, confidence, doubtful, character.box, others)


def _illegible(glyphs: list[Glyph], characters: list[Character], lines: Ints) -> Flags:
    """Which lines are not separate capitals, so that nothing read in them is sure."""

    def mean(values: ArrayLike, usual: float) -> Floats:
        """Of each line, drawn towards that of the page, which is drawn towards what is `usual`."""
        sums = np.bincount(lines, np.asarray(values, float))
        return np.asarray(
            (sums + 20 * (sums.sum() + 4 * usual) / (len(lines) + 4)) / (np.bincount(lines) + 20)
        )

    confidence = mean([character.confidence for character in characters], 0.8)
    confidence = np.minimum(confidence, confidence[lines].mean())  # a good line on a bad page is luck too
    joined = mean([glyph.severed for glyph in glyphs], 0.2) > JOINED
    tailed = np.isin([character.text for character in characters], TAILED)
    small = mean([glyph.protruding for glyph in glyphs] & ~tailed, 0) > SMALL_LETTERS
    return np.asarray((confidence < LEGIBLE) | (joined & (confidence < 0.9)) | small)
