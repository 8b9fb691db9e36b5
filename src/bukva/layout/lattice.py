"""Chooses which pieces of a line make up each character: the best path through the candidates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bukva.arrays import Flags, Floats, Ints
from bukva.layout.candidates import MOST_PIECES, find_candidates
from bukva.layout.context import Recogniser
from bukva.layout.pieces import Pieces
from bukva.regions.lines import HEIGHT

SHARPNESS = 2.5  # turns the lead of one path over another into the logarithm of its odds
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
    through = _best_through(found.spans, gains, margins < 0, pieces)
    path = _follow(found.spans, through)
    readings = np.where(margins < 0, found.marks, found.labels)
    leads = through[path] - _best_rivals(found.spans, through, readings, path, pieces)
    leads = np.where(margins[path] < 0, np.minimum(leads, -margins[path]), leads)
    certainties = 1 / (1 + np.exp(-SHARPNESS * leads.clip(0)))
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


def _follow(spans: Ints, through: Floats) -> list[int]:
    """The spans of the best path."""
    gains = np.full((spans[-1, 1], MOST_PIECES), -np.inf)
    gains[spans[:, 0], spans[:, 1] - spans[:, 0] - 1] = through
    firsts, extras = np.searchsorted(spans[:, 0], np.arange(len(gains))), gains.argmax(axis=1).tolist()
    path, start = [], 0
    while start < len(gains):
        path.append(int(firsts[start]) + extras[start])
        start += extras[start] + 1
    return path


def _best_rivals(
    spans: Ints, through: Floats, readings: NDArray[np.str_], path: list[int], pieces: Pieces
) -> Floats:
    """For each span of the path, the gain of the best path that reads its pieces otherwise.

    To differ only over a speck, and agree on the character, is to agree.
    """
    large = np.append(0, np.cumsum(pieces.edges[:, 3] - pieces.edges[:, 1] > 0.4 * HEIGHT))[spans]

    def overlapping(ranges: Ints) -> Flags:
        return np.asarray((ranges[:, 0] < ranges[path, 1:]) & (ranges[:, 1] > ranges[path, :1]))

    rivals = np.where(
        large[path, 1:] > large[path, :1],
        overlapping(large) & (large[:, 1] > large[:, 0]),
        overlapping(spans),
    )
    rivals &= (
        (readings != readings[path, None])
        | (large[:, 0] != large[path, :1])
        | (large[:, 1] != large[path, 1:])
    )
    return np.asarray(np.where(rivals, through, -np.inf).max(axis=1))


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
