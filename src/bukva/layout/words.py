"""Decides which gaps between the characters of a page are spaces."""

from itertools import pairwise

import numpy as np

from bukva.arrays import Flags, Floats, Ints
from bukva.layout import letters
from bukva.layout.context import Recogniser
from bukva.layout.lattice import Glyph

# Lengths are in heights of a capital.
USUAL_GAP = 0.3  # inside a word, until the page shows its own
USUAL_SPACE = 0.4  # that a space adds, likewise
NARROWEST = 0.45  # a slimmer character, such as 1, is given this much room
USUAL_SPREAD = 0.07  # of the gaps inside words, likewise
DEPTH = 0.1  # the eye counts the paper inside an open letter, such as Г, only this far in
THRESHOLD = 0.45  # of a space: a gap that is this much wider than usual is as likely a space as not
SPELLING_WEIGHT = 0.6
SPELLING_LIMIT = 4.0  # natural logarithm of odds: spelling cannot close a wide gap or open a tight one
OPENING = "(«№"
CLOSING = ".,:;!?)»%"  # marks that follow a word without a space


def find_spaces(lines: list[list[Glyph]], recogniser: Recogniser) -> list[Flags]:
    """For each line, whether a space comes before each of its glyphs."""
    gaps = [_gaps(line) for line in lines]
    plain = [np.array([not (a.mark or b.mark) for a, b in pairwise(line)], bool) for line in lines]
    pooled = np.concatenate([gap[keep] for gap, keep in zip(gaps, plain, strict=True)])
    usual = min(_towards(pooled, USUAL_GAP, 2, 0.42), 0.75)
    spread = 1.48 * _towards(np.abs(pooled - usual), USUAL_SPREAD, 5)
    wide = pooled[pooled > usual + max(2 * spread, 0.14)]
    space = min(_towards(wide - usual, USUAL_SPACE, 1), 1.0)
    softness = max(1.3 * spread**2 / space, 0.015)
    spaces = []
    for line, gap, keep in zip(lines, gaps, plain, strict=True):
        own = _towards(gap[keep & (gap < usual + space)], usual, 12, 0.45)
        odds = (gap - own - THRESHOLD * space) / softness + _expected(line, recogniser)
        spaces.append(np.append(False, odds > 0))
    return spaces


def _towards(values: Floats, prior: float, weight: float, share: float = 0.5) -> float:
    """A quantile of `values`, drawn towards `prior` as if that had been seen `weight` times."""
    seen = float(np.sort(values)[int(len(values) * share)]) if len(values) else prior
    return (seen * len(values) + prior * weight) / (len(values) + weight)


def _gaps(line: list[Glyph]) -> Floats:
    """How far apart neighbours look: the mean width of the paper between them."""
    left, right = np.array([glyph.outline for glyph in line]).transpose(1, 0, 2)
    leftmost, rightmost = left.min(axis=1, keepdims=True), right.max(axis=1, keepdims=True)
    padding = (NARROWEST - (rightmost - leftmost)[:, 0]).clip(0, NARROWEST) / 2
    padding[[bool(glyph.mark) for glyph in line]] /= 2
    paper = (np.minimum(left, leftmost + DEPTH)[1:] - np.maximum(right, rightmost - DEPTH)[:-1]).mean(axis=1)
    return np.asarray((paper - padding[1:] - padding[:-1]).clip(-1, 9))


def _expected(line: list[Glyph], recogniser: Recogniser) -> Floats:
    """For each gap, the logarithm of the odds of a space from what stands around it."""
    best = (np.array([glyph.scores for glyph in line]) @ recogniser.to_alphabet).argmax(axis=1)
    marks = np.array([glyph.mark for glyph in line])
    codes: Ints = np.where(marks == "", recogniser.codes[best], -1)
    joined = letters.windows(np.where(codes < 0, letters.BREAK, codes))[1:, :-1]
    parted = np.insert(joined, letters.ORDER - 1, letters.BREAK, axis=1)
    spelling = SPELLING_WEIGHT * (letters.likelihood(parted) - letters.likelihood(joined))
    odds = np.where((codes[1:] < 0) | (codes[:-1] < 0), -1, spelling.clip(-SPELLING_LIMIT, SPELLING_LIMIT))
    odds[np.isin(marks[:-1], list(CLOSING)) & recogniser.is_letter[best[1:]]] = 3
    odds[np.isin(marks[1:], list(OPENING))] = 4
    odds[np.isin(marks[1:], list(CLOSING)) | np.isin(marks[:-1], list(OPENING))] = -6
    return np.asarray(odds)
