"""Chooses which pieces of a line make up each character: the best path through the candidates."""

from dataclasses import dataclass

import numpy as np

from bukva.arrays import Flags, Floats, Ints
from bukva.layout.candidates import MOST_PIECES, find_candidates
from bukva.layout.context import Recogniser
from bukva.layout.lines import HEIGHT
from bukva.layout.pieces import Pieces

SWITCH = 2.5  # natural logarithm of the odds against a digit next to a letter in one word


@dataclass(frozen=True)
class Glyph:
    """One character or punctuation mark on the best path."""

    scores: Floats  # from the model
    mark: str  # the punctuation that it is, or "" for a character
    certainty: float  # that the pieces are grouped rightly, and for a mark that it is no character
    outline: Floats  # (2, bands) leftmost and rightmost ink
    on_sheet: Floats  # x, y, width, height
    severed: bool  # whether it was cut from a neighbour
    protruding: bool  # whether it rises or hangs far beyond the line


def best_path(pieces: Pieces, recogniser: Recogniser) -> list[Glyph]:
    found = find_candidates(pieces, recogniser)
    margins = found.as_character.max(axis=1) - found.as_mark
    gains = np.maximum(found.as_character, found.as_mark[:, None])
    path, certainties = _follow(found.spans, _best_through(found.spans, gains, margins < 0, pieces))
    certainties /= 1 + np.exp(margins[path].clip(max=0)) * (margins[path] < 0)
    starts = found.spans[path, 0]
    outlines, corners = _joined(pieces.outlines, starts), _joined(pieces.on_sheet.reshape(-1, 2, 2), starts)
    boxes = np.hstack([corners[:, 0], corners[:, 1] - corners[:, 0]])
    glyphs = []
    for span, certainty, outline, box in zip(path, certainties.tolist(), outlines, boxes, strict=True):
        mark = found.marks[span] if margins[span] < 0 else ""
        if mark or margins[span] >= 0:  # else it is dust
            shape = bool(found.severed[span]), bool(found.protruding[span])
            glyphs.append(Glyph(found.scores[span], mark, certainty, outline, box, *shape))
    return glyphs


def _joined(ends: Floats, starts: Ints) -> Floats:
    """The lowest and highest of (pieces, 2, k) low and high ends, within each run of pieces."""
    return np.stack([np.minimum.reduceat(ends[:, 0], starts), np.maximum.reduceat(ends[:, 1], starts)], 1)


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


def _best_through(spans: Ints, gains: Floats, is_mark: Flags, pieces: Pieces) -> Floats:
    """For each span, the gain of the best path that uses it. Each step is in letters or in digits."""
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
