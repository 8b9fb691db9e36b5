"""Chooses which pieces of a line make up each character: the best path through all the ways to group them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import MARKS
from bukva.arrays import Flags, Floats, Ints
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
CHARACTER = 0.5  # gain for each character: without it two that touch are too readily taken for one
CUT = 0.6  # for cutting a blob
THICK = 0.2  # and for each pen width cut through
JOIN = 0.8  # for joining pieces that stand side by side
JOIN_GAP = 3.0  # and for each height of paper between them
SWITCH = 2.5  # for a digit next to a letter in one word
SIGN = 1.5  # brackets and the like are rarer than any letter
WIDTHS = {"1": 0.7} | dict.fromkeys("ДМФЦЪ", 1.2) | dict.fromkeys("ЖШЩЫЮ", 1.4)  # relative to the others
SLACK = 0.15  # natural logarithm of the ratio by which a character may be wider than that at no cost
TOO_WIDE = 6.0  # for the square of any excess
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
    # A character reaches from near the top of the line to near its foot.
    misfit = 40 * ((0.68 - height).clip(0) ** 2 + (top + 0.12).clip(0) ** 2 + (0.12 - bottom).clip(0) ** 2)
    first, last = spans[:, 0], spans[:, 1] - 1
    severed = pieces.severed[first] | pieces.severed[last]
    sign_sized = (height > 0.2) & (width > 0.3) & (np.abs(top + bottom) < 0.5) & ~severed
    sliver = severed & (width < 0.4 * pieces.usual_width)
    legible = np.flatnonzero(((misfit < 5) & ~sliver) | sign_sized)
    scores = np.zeros((len(spans), len(model.outputs)), np.float32)
    if len(legible):
        scores[legible] = model.score_ink(pieces.glyphs(spans[legible], edges[legible]))

    # Marks are told by their size. What the model takes for one at a character's size is a blot or a stem.
    scaleless = np.isin(model.outputs, list(MARKS))
    if NOISE in model.outputs:
        scores[:, model.outputs.index(NOISE)] += scores @ scaleless
        scores[:, scaleless] = 0

    shares = recogniser.pooled(scores @ recogniser.to_alphabet)
    expected = np.array([WIDTHS.get(label, 1.0) for label in recogniser.alphabet])[shares.argmax(axis=1)]
    misfit += TOO_WIDE * (np.log(width / pieces.usual_width / expected) - SLACK).clip(0) ** 2
    as_character = np.log(recogniser.kinds(shares) + LEAST) - misfit[:, None] + CHARACTER
    as_character[~scores.any(axis=1)] = -99
    marks, as_mark = _marks(pieces, spans, scores, model)
    gains = np.maximum(as_character, as_mark[:, None]) - costs[:, None]
    is_mark = as_mark > as_character.max(axis=1)

    through = _best_through(spans, gains, is_mark, pieces)
    path, certainties = _follow(spans, through)
    margins = as_character.max(axis=1)[path] - as_mark[path]
    certainties /= 1 + is_mark[path] * np.exp(margins.clip(max=0))
    outlines, corners = (
        np.stack(
            [np.minimum.reduceat(ends[:, 0], first[path]), np.maximum.reduceat(ends[:, 1], first[path])], 1
        )
        for ends in (pieces.outlines, pieces.on_sheet.reshape(-1, 2, 2))
    )
    boxes = np.hstack([corners[:, 0], corners[:, 1] - corners[:, 0]])
    return [
        Glyph(scores[span], marks[span] if is_mark[span] else "", certainty, outline, box)
        for span, certainty, outline, box in zip(path, certainties.tolist(), outlines, boxes, strict=True)
        if marks[span] or not is_mark[span]
    ]


def _follow(spans: Ints, through: Floats) -> tuple[list[int], Floats]:
    """The spans of the best path, and how sure each is against the best path that does without it."""
    gains = np.full((spans[-1, 1], MOST_PIECES), -np.inf)
    gains[spans[:, 0], spans[:, 1] - spans[:, 0] - 1] = through
    firsts, extras = np.searchsorted(spans[:, 0], np.arange(len(gains))), gains.argmax(axis=1).tolist()
    path, start = [], 0
    while start < len(gains):
        path.append(int(firsts[start]) + extras[start])
        start += extras[start] + 1
    others = through.copy()
    others[path] = -np.inf
    rivals = np.full(len(gains), -np.inf)  # for each piece, the best path that groups it otherwise
    for offset in range(MOST_PIECES):
        np.maximum.at(rivals, np.minimum(spans[:, 0] + offset, spans[:, 1] - 1), others)
    return path, 1 / (1 + np.exp((rivals[spans[path, 0]] - through[path]).clip(max=0)))


def _spans(pieces: Pieces) -> tuple[Ints, Ints, Floats]:
    """Each run of pieces that could be one character: its start and stop, its edges and what it costs."""
    count = len(pieces.edges)
    members = np.arange(count)[:, None] + np.arange(MOST_PIECES)
    boxes, blobs, cuts = (
        values[members.clip(max=count - 1)] for values in (pieces.edges, pieces.blobs, pieces.cuts)
    )
    edges = np.dstack(
        [np.minimum.accumulate(boxes[..., :2], axis=1), np.maximum.accumulate(boxes[..., 2:], axis=1)]
    )
    gaps = np.pad((boxes[:, 1:, 0] - edges[:, :-1, 2]) / HEIGHT, ((0, 0), (1, 0)), constant_values=-1)
    widths = (edges[..., 2] - edges[..., 0]) / HEIGHT
    wholes = pieces.wholes[members.clip(max=count - 1)].cumsum(axis=1)
    possible = (members < count) & (gaps <= WIDEST_GAP) & (wholes < 2)
    possible[:, 1:] &= widths[:, 1:] <= np.clip(2.5 * pieces.usual_width, 1.3, WIDEST)
    starts, lasts = np.nonzero(np.logical_and.accumulate(possible, axis=1))
    new_blob = ~np.tril(blobs[:, :, None] == blobs[:, None], -1).any(axis=2)
    costs = np.where(gaps > -0.1, JOIN + JOIN_GAP * gaps.clip(0), 0) + np.where(cuts, CUT + THICK * cuts, 0)
    spans = np.stack([starts, starts + lasts + 1], axis=1)
    return spans, edges[starts, lasts], (costs * new_blob).cumsum(axis=1)[starts, lasts]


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
    attached = pieces.severed.tolist()
    small = pieces.edges[:, 3] - pieces.edges[:, 1] < 0.8 * HEIGHT
    pairs = (spans[:, 1] - spans[:, 0] == 2) & (small[spans[:, 0]] | small[spans[:, 1] - 1])
    for span in np.flatnonzero((spans[:, 1] - spans[:, 0] == 1) | pairs).tolist():
        start, stop = spans[span].tolist()
        mark, gain = mark_of(boxes[start:stop], float(pieces.areas[start:stop].min()))
        gain -= 3 * any(attached[start:stop])
        if gain > gains[span]:
            marks[span], gains[span] = mark, gain
    return marks, gains


def _best_through(spans: Ints, gains: Floats, is_mark: Flags, pieces: Pieces) -> Floats:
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
