"""Every run of a line's pieces that could be one character or mark, and how likely each is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bukva.alphabet import MARKS
from bukva.arrays import Flags, Floats, Ints
from bukva.datasets.dataset import NOISE
from bukva.layout.context import Recogniser
from bukva.layout.pieces import Pieces
from bukva.layout.punctuation import IMPOSSIBLE, mark_of
from bukva.regions.lines import HEIGHT, MIDDLE

# Lengths are in heights of a capital; gains and costs are natural logarithms of odds.
WIDEST = 2.0  # Щ and Ж in a broad hand
WIDEST_GAP = 0.55  # inside Ы
MOST_PIECES = 8
CHARACTER = 0.5  # gain for each character: without it two that touch are too readily taken for one
CUT = 0.6  # cost of cutting a blob
THICK = 0.2  # and of each pen width cut through
JOIN = 0.8  # cost of joining pieces that stand side by side
JOIN_GAP = 3.0  # and of each height of paper between them
SIGN = 0.5  # cost of a bracket or the like, which is rarer than any letter
UNWANTED_SIGN = 3.5  # the same when the user has named the characters to expect
CROWDED = 2.5  # cost of a mark that a character overhangs or touches: it is more likely a loose stroke
WIDTHS = dict.fromkeys("ДМФЦЪ", 1.2) | dict.fromkeys("ЖШЩЫЮ", 1.4)  # relative to the others
SLACK = 0.15  # natural logarithm of the ratio by which a character may be wider than that at no cost
TOO_WIDE = 6.0  # cost of the square of any excess
LEAST = 1e-4  # probability; below it the model's opinions mean nothing


@dataclass(frozen=True)
class Candidates:
    """n runs of pieces, in order of their starts and then of their stops."""

    spans: Ints  # (n, 2) start and stop
    scores: Floats  # (n, outputs) from the model
    labels: NDArray[np.str_]  # the character that each is most like
    as_character: Floats  # (n, 2) the gain as a letter, and as a digit
    marks: list[str]  # the punctuation that each is most like, or "" for dust
    as_mark: Floats
    severed: Flags  # whether it begins or ends at a cut
    protruding: Flags  # whether it rises or hangs far beyond the line, as б and р do


def find_candidates(pieces: Pieces, recogniser: Recogniser) -> Candidates:
    spans, edges, costs = _spans(pieces)
    left, top, right, bottom = (edges - (0, MIDDLE, 0, MIDDLE)).T / HEIGHT
    width, height = right - left, bottom - top
    severed = pieces.severed[spans[:, 0]] | pieces.severed[spans[:, 1] - 1]
    # A character reaches from near the top of the line to near its foot.
    misfit = 40 * ((0.68 - height).clip(0) ** 2 + (top + 0.12).clip(0) ** 2 + (0.12 - bottom).clip(0) ** 2)
    sliver = severed & (width < 0.4 * pieces.usual_width)
    sign_sized = (height > 0.2) & (width > 0.3) & (np.abs(top + bottom) < 0.5) & ~severed
    scored = ((misfit < 5) & ~sliver) | sign_sized
    scores = _scores(pieces, spans, edges, scored, recogniser)

    shares = recogniser.pooled(scores @ recogniser.to_alphabet)
    best = shares.argmax(axis=1)
    labels = np.array(recogniser.alphabet)[best]
    expected = np.array([WIDTHS.get(label, 1.0) for label in recogniser.alphabet])[best]
    misfit += (TOO_WIDE * (np.log(width / pieces.usual_width / expected) - SLACK).clip(0) ** 2).clip(max=2.5)
    # Any stem cut from a letter looks like 1; the stem of Ы like a thin Т, and a bracket like a thin С.
    thin = (width < 0.58 * pieces.usual_width) | ((height > 1.12) & (width < 0.36 * height))
    misfit += 2 * np.where(labels == "1", severed, thin)
    costs[labels == "Ы"] /= 2  # it is always in two pieces
    gains = np.where(scored, CHARACTER - misfit - costs, IMPOSSIBLE)
    marks, as_mark = _marks(pieces, spans, scores, recogniser)
    as_character = np.log(recogniser.kinds(shares) + LEAST) + gains[:, None]
    protruding = (top < -0.82) | (bottom > 0.82)
    return Candidates(spans, scores, labels, as_character, marks, as_mark - costs / 2, severed, protruding)


def _spans(pieces: Pieces) -> tuple[Ints, Ints, Floats]:
    """The start and stop of each run, its edges, and the cost of its cuts and joins."""
    count = len(pieces.edges)
    following = np.arange(count)[:, None] + np.arange(MOST_PIECES)
    members = following.clip(max=count - 1)
    boxes, blobs, cuts = pieces.edges[members], pieces.blobs[members], pieces.cuts[members]
    edges = np.dstack([np.minimum.accumulate(boxes[..., :2], 1), np.maximum.accumulate(boxes[..., 2:], 1)])
    gaps = np.hstack([np.full((count, 1), -1), (boxes[:, 1:, 0] - edges[:, :-1, 2]) / HEIGHT])
    widths = (edges[..., 2] - edges[..., 0]) / HEIGHT
    wholes = (pieces.scores.max(axis=1) > 0)[members].cumsum(axis=1)
    possible = (following < count) & (gaps <= WIDEST_GAP) & (wholes < 2)
    possible[:, 1:] &= widths[:, 1:] <= np.clip(2.5 * pieces.usual_width, 1.3, WIDEST)
    starts, lasts = np.nonzero(np.logical_and.accumulate(possible, axis=1))
    new_blob = ~np.tril(blobs[:, :, None] == blobs[:, None], -1).any(axis=2)
    costs = np.where(gaps > -0.1, JOIN + JOIN_GAP * gaps.clip(0), 0) + np.where(cuts, CUT + THICK * cuts, 0)
    spans = np.stack([starts, starts + lasts + 1], axis=1)
    return spans, edges[starts, lasts], (costs * new_blob).cumsum(axis=1)[starts, lasts]


def _scores(pieces: Pieces, spans: Ints, edges: Ints, scored: Flags, recogniser: Recogniser) -> Floats:
    outputs = recogniser.model.outputs
    scores: Floats = pieces.scores[spans[:, 0]] * (spans[:, 1:] - spans[:, :1] == 1)
    if (new := scored & ~scores.any(axis=1)).any():
        scores[new] = recogniser.model.score_ink(pieces.glyphs(spans[new], edges[new]))
    if NOISE in outputs:  # what the model takes for a mark at a character's size is a blot or a stem
        marks = [outputs.index(mark) for mark in MARKS if mark in outputs]
        scores[:, outputs.index(NOISE)] += scores[:, marks].sum(axis=1)
        scores[:, marks] = 0
    return scores


def _marks(pieces: Pieces, spans: Ints, scores: Floats, recogniser: Recogniser) -> tuple[list[str], Floats]:
    """The likelier of two readings of each run: a sign that the model knows, or a mark of that size."""
    model = recogniser.model
    marks, gains = [""] * len(spans), np.full(len(spans), IMPOSSIBLE)
    if signs := [other for other in model.others if len(other) == 1]:
        shares = scores[:, [model.outputs.index(sign) for sign in signs]]
        shares *= np.where(np.array(signs) == "/", 0.2, 1)  # any leaning stroke looks like it
        marks = [signs[best] for best in shares.argmax(axis=1).tolist()]
        gains = np.log(shares.max(axis=1) + 1e-9) - (UNWANTED_SIGN if recogniser.is_narrowed else SIGN)
    boxes = ((pieces.edges - (0, MIDDLE, 0, MIDDLE)) / HEIGHT).tolist()
    areas, severed = pieces.areas.tolist(), pieces.severed.tolist()
    small = pieces.edges[:, 3] - pieces.edges[:, 1] < 0.8 * HEIGHT
    pairs = (spans[:, 1] - spans[:, 0] == 2) & (small[spans[:, 0]] | small[spans[:, 1] - 1])
    for span in np.flatnonzero((spans[:, 1] - spans[:, 0] == 1) | pairs).tolist():
        start, stop = spans[span].tolist()
        mark, gain = mark_of(boxes[start:stop], min(areas[start:stop]))
        overhung = mark in (".", ",") and stop < len(boxes) and boxes[stop][0] < boxes[start][2] + 0.03
        if mark in (".", ",") and (start == 0 or boxes[start][0] - boxes[start - 1][2] > 1):
            mark = ""  # a full stop follows something
        gain -= CROWDED * (overhung or any(severed[start:stop]))
        if gain > gains[span]:
            marks[span], gains[span] = mark, gain
    return marks, gains
