"""Chooses which pieces of a line make up each character: the best path through all the ways to group them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import MARKS
from bukva.arrays import Floats, Ints
from bukva.datasets.dataset import NOISE
from bukva.layout.context import Recogniser
from bukva.layout.lines import HEIGHT, MIDDLE
from bukva.layout.pieces import Pieces
from bukva.layout.punctuation import mark_of

if TYPE_CHECKING:
    from bukva.model.model import Model

# Lengths are in heights of a capital, costs in natural logarithms of odds.
WIDEST = 2.0  # Щ and Ж in a broad hand
WIDEST_GAP = 0.55  # inside Ы
MOST_PIECES = 8
CUT = 0.6  # for cutting a blob, and as much again for each pen width cut through
JOIN = 0.8  # for joining pieces that stand side by side
JOIN_GAP = 4.0  # and for each height of paper between them
SWITCH = 2.5  # for a digit next to a letter in one word
SIGN = 1.5  # brackets and the like are rarer than any letter
LEAST = 1e-4  # probability; below it the model's opinions mean nothing


@dataclass(frozen=True)
class Glyph:
    """One character or punctuation mark on the best path."""

    scores: Floats  # from the model
    mark: str  # the punctuation that it is, or "" for a character
    certainty: float  # that the pieces are grouped rightly, and for a mark that it is that mark
    outline: Floats  # (2, bands) leftmost and rightmost ink
    on_sheet: Floats  # x, y, width, height


def best_path(pieces: Pieces, recogniser: Recogniser) -> list[Glyph]:
    model = recogniser.model
    spans, edges, costs = _spans(pieces)
    left, top, right, bottom = (edges - (0, MIDDLE, 0, MIDDLE)).T / HEIGHT
    width, height = right - left, bottom - top
    scores = np.zeros((len(spans), len(model.outputs)), np.float32)
    legible = np.flatnonzero((height > 0.4) | ((height > 0.2) & (width > 0.3) & (np.abs(top + bottom) < 0.5)))
    if len(legible):
        scores[legible] = model.score_ink(
            [pieces.glyph(*spans[span], edges[span].tolist()) for span in legible]
        )
    # Marks are told by their size. What the model takes for one at a character's size is a blot or a stem.
    scaleless = np.isin(model.outputs, list(MARKS))
    if NOISE in model.outputs:
        scores[:, model.outputs.index(NOISE)] += scores @ scaleless
        scores[:, scaleless] = 0

    # A character reaches from near the top of the line to near its foot.
    misfit = 40 * ((0.68 - height).clip(0) ** 2 + (top + 0.12).clip(0) ** 2 + (0.12 - bottom).clip(0) ** 2)
    misfit += 6 * (width - 1.35).clip(0) ** 2
    as_character = (
        np.log(recogniser.kinds(recogniser.pooled(scores @ recogniser.to_alphabet)) + LEAST) - misfit[:, None]
    )
    as_character[~scores.any(axis=1)] = -99
    marks, as_mark = _marks(pieces, spans, scores, model)
    gains = np.maximum(as_character, as_mark[:, None]) - costs[:, None]
    is_mark = as_mark > as_character.max(axis=1)

    through = _best_through(spans, gains, is_mark, pieces)
    glyphs, start = [], 0
    while start < len(pieces.edges):
        span = int(np.where(spans[:, 0] == start, through, -np.inf).argmax())
        stop = spans[span, 1]
        rivals = (spans[:, 0] < stop) & (spans[:, 1] > start) & (np.arange(len(spans)) != span)
        certainty = 1 / (1 + np.exp(min(through[rivals].max(initial=-np.inf) - through[span], 0)))
        if is_mark[span]:
            certainty *= 1 / (1 + np.exp(as_character[span].max() - as_mark[span]))
        if marks[span] or not is_mark[span]:
            outlines, placed = pieces.outlines[start:stop], pieces.on_sheet[start:stop]
            outline = np.array([outlines[:, 0].min(axis=0), outlines[:, 1].max(axis=0)])
            corner = placed[:, :2].min(axis=0)
            box = np.append(corner, placed[:, 2:].max(axis=0) - corner)
            glyphs.append(Glyph(scores[span], marks[span] if is_mark[span] else "", certainty, outline, box))
        start = stop
    return glyphs


def _spans(pieces: Pieces) -> tuple[Ints, Ints, Floats]:
    """Each run of pieces that could be one character: its start and stop, its edges and what it costs."""
    boxes, blobs, cuts = pieces.edges.tolist(), pieces.blobs.tolist(), pieces.cuts.tolist()
    spans, edges, costs = [], [], []
    for start, (left, top, right, bottom) in enumerate(boxes):
        joins = 0.0
        for last in range(start, min(start + MOST_PIECES, len(boxes))):
            box = boxes[last]
            gap = (box[0] - right) / HEIGHT
            left, top, right, bottom = (
                min(left, box[0]),
                min(top, box[1]),
                max(right, box[2]),
                max(bottom, box[3]),
            )
            if last > start and (gap > WIDEST_GAP or right - left > WIDEST * HEIGHT):
                break
            if blobs[last] not in blobs[start:last] and last > start and gap > -0.1:
                joins += JOIN + JOIN_GAP * max(gap, 0)
            severed = {blobs[piece]: cuts[piece] for piece in range(last, start - 1, -1)}
            spans.append((start, last + 1))
            edges.append((left, top, right, bottom))
            costs.append(joins + sum(CUT * (1 + cut) for cut in severed.values() if cut))
    return np.array(spans), np.array(edges), np.array(costs)


def _marks(pieces: Pieces, spans: Ints, scores: Floats, model: Model) -> tuple[list[str], Floats]:
    """The punctuation that each span is most like ("" for dust), and the logarithm of how likely that is."""
    signs = [
        column
        for column, output in enumerate(model.outputs)
        if column >= len(model.labels) and len(output) == 1 and output not in MARKS
    ]
    marks, gains = [""] * len(spans), np.full(len(spans), -99.0)
    if signs:
        marks = [model.outputs[signs[best]] for best in scores[:, signs].argmax(axis=1)]
        gains = np.log(scores[:, signs].max(axis=1) + 1e-9) - SIGN
    boxes = ((pieces.edges - (0, MIDDLE, 0, MIDDLE)) / HEIGHT).tolist()
    attached = (np.bincount(pieces.blobs)[pieces.blobs] > 1).tolist()
    for span in np.flatnonzero(spans[:, 1] - spans[:, 0] <= 2).tolist():
        start, stop = spans[span].tolist()
        mark, gain = mark_of(boxes[start:stop], float(pieces.areas[start:stop].min()))
        gain -= 3 * any(attached[start:stop])
        if gain > gains[span]:
            marks[span], gains[span] = mark, gain
    return marks, gains


def _best_through(spans: Ints, gains: Floats, is_mark: Ints, pieces: Pieces) -> Floats:
    """For each span, the gain of the best path that uses it. A path is in letters or in digits at each step."""
    count = len(pieces.edges)
    gaps = (pieces.edges[1:, 0] - np.maximum.accumulate(pieces.edges[:-1, 2])) / HEIGHT
    switches = [0.0, *np.interp(gaps, (0.3, 0.7), (SWITCH, 0.5)).tolist(), 0.0]
    steps = list(zip(spans.tolist(), gains.tolist(), is_mark.tolist(), strict=True))

    def sweep(backwards: bool) -> Floats:
        best = [[-np.inf, -np.inf] for _ in range(count + 1)]
        best[count * backwards] = [0.0, 0.0]
        for span, (letter, digit), mark in reversed(steps) if backwards else steps:
            source, target = span[::-1] if backwards else span
            letter, digit = best[source][0] + letter, best[source][1] + digit
            switch = 0 if mark else switches[target]
            old = best[target]
            best[target] = [max(old[0], letter, digit - switch), max(old[1], digit, letter - switch)]
        return np.array(best)

    return np.asarray((sweep(False)[spans[:, 0]] + gains + sweep(True)[spans[:, 1]]).max(axis=1))
