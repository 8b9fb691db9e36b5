"""Whether the words printed on a scan are the blank's: another edition may differ in a label or one digit.

Each word of the scan is explained, by least squares, as the blank's word made paler, blurred and shifted.
What is left over in a letter's width, beside what the rest of the page leaves, is a changed letter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.forms.frame import COARSE, grown, whole
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field
from bukva.imaging.ink import shrink
from bukva.runtime.compiled import kernel

# Lengths are in coarse pixels.
LOWEST, TALLEST = 6, 44  # of a line of print that is compared
LONGEST = 64  # of a piece of a line: bent paper moves it as one
SHIFT = 2  # by which a piece may lie off its place
GUARD = 3  # rows above and below a line: new ink there is a pen's, which may cross the print too
BLACK = 130  # ink; paler print may be of a colour that scanners and faxes drop
CHANGED = 0.11  # the least share of a letter's ink, squared, that is left over where it is another
ABOVE_PAGE = 3.0  # and how many times more than nine in ten of the page's letters leave
_TERMS = 5  # the sharp word, the blurred one, its slopes across and down, and the paper


@dataclass(frozen=True)
class PrintedWords:
    """The print of one page that is compared, in coarse pixels."""

    sharp: Bytes
    blurred: Bytes
    compared: Bytes  # 0 at fields, rules and barcodes, and 255 elsewhere
    pieces: Ints  # (n, 4) x, y, width, height of the lines of print, cut into lengths
    is_pale: Flags

    @property
    def middles(self) -> Floats:
        return self.pieces[:, :2] + self.pieces[:, 2:] / 2

    def changes(self, ink: Bytes, shown: Flags, bilevel: bool) -> Floats:
        """For each piece, how far a page with this coarse ink differs there: past 1, its print is another."""
        judged = shown & ~(self.is_pale & bilevel)
        if not judged.any():
            return np.zeros(len(judged))
        seen = _even(ink, 0.7)
        shifts, crossed, products = _match(seen, self.sharp, self.blurred, self.compared, self.pieces)
        # Where a pen hides most of a piece, the rest of the page says how it should look.
        usual = _solved(products[judged].sum(axis=0, keepdims=True), np.zeros(_TERMS))[0]
        terms = _solved(products, usual)
        gain, usual_gain = terms[:, :2].sum(axis=1), max(usual[:2].sum(), 0.1)
        left_over = _left_over(
            seen, self.sharp, self.blurred, self.compared, self.pieces, shifts, crossed, terms
        )
        shares = left_over / np.maximum(gain, 0.5 * usual_gain) ** 2
        limit = max(CHANGED, ABOVE_PAGE * float(np.quantile(shares[judged], 0.6)))
        missing = gain < 0.25 * usual_gain
        changes = np.where(missing, 10.0 * ~self.is_pale, shares / limit)
        return cast(Floats, changes * judged)


def study_words(ink: Bytes, fields: Sequence[tuple[Field, Floats]]) -> PrintedWords:
    """The words on a blank with this coarse ink, and these fields with their cells in fine pixels."""
    inked = cast(Bytes, cv2.compare(ink, np.array(50.0), cv2.CMP_GT))
    left_out = _barcodes(inked)
    for shape in ((1, TALLEST + 1), (TALLEST + 1, 1)):
        left_out |= grown(cast(Bytes, cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones(shape, np.uint8))), 2)
    left_out |= grown(cast(Bytes, cv2.erode(inked, np.ones((3 * COARSE + 1,) * 2, np.uint8))), 2 * COARSE + 1)
    for field, cells in fields:
        for x, y, width, height in whole(cells * COARSE / FINE).tolist() * (field.shape != "word"):
            cv2.rectangle(left_out, (x - 3, y - 3), (x + width + 3, y + height + 3), 255, -1)
    # A line takes in a letter's width beyond its ends, where another may have been added.
    lines = cv2.connectedComponentsWithStats(grown(inked & ~left_out, 2 * COARSE, 0))[2][1:]
    margin = SHIFT + GUARD + 2
    pieces = []
    for x, y, width, height, _ in lines.tolist():
        left, right = max(x, margin), min(x + width, ink.shape[1] - margin)
        if (
            LOWEST <= height <= TALLEST
            and margin <= y < len(ink) - margin - height
            and right - left > 5 * COARSE
        ):
            ends = np.linspace(left, right, -(-(right - left) // LONGEST) + 1).astype(int)
            # Pieces overlap, so that each letter is whole in one.
            starts, stops = np.maximum(ends[:-1] - 4, left), np.minimum(ends[1:] + 4, right)
            pieces += [
                (start, y - 1, stop - start, height + 2) for start, stop in zip(starts, stops, strict=True)
            ]
    kept = ink & ~left_out
    parts = [kept[y : y + height, x : x + width] for x, y, width, height in pieces]
    enough = np.array([np.count_nonzero(part > 50) > 2 * len(part) for part in parts], bool)
    is_pale = np.array([part.max() < BLACK for part in parts], bool)[enough]
    boxes = np.array(pieces, np.int64).reshape(-1, 4)[enough]
    return PrintedWords(_even(ink, 0.7), _even(ink, 1.5), ~left_out, boxes, is_pale)


def _even(ink: Bytes, blur: float) -> Bytes:
    return cast(Bytes, cv2.GaussianBlur(ink, (0, 0), blur))


def _barcodes(inked: Bytes) -> Bytes:
    """A mask of the densely inked blocks and their captions, which differ from copy to copy."""
    small = shrink(inked, 2)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    blocks = (cv2.erode(closed, np.ones((15, 15), np.uint8)) > 127) & (cv2.blur(small, (15, 15)) > 100)
    mask = grown(blocks.view(np.uint8) * np.uint8(255), 18)
    return cast(Bytes, cv2.resize(mask, inked.shape[::-1], interpolation=cv2.INTER_NEAREST))


def _solved(products: Floats, usual: Floats) -> Floats:
    """The weight of each term, from their products with each other and the scan; near `usual` if they say little."""
    stiffness = np.array([3e3, 3e3, 3e3, 3e3, 10])
    system = products[:, :, :_TERMS] + np.diag(stiffness)
    return cast(
        Floats, np.linalg.solve(system, (products[:, :, _TERMS] + stiffness * usual)[:, :, None])[:, :, 0]
    )


@kernel
def _match(
    seen: Bytes, sharp: Bytes, blurred: Bytes, compared: Bytes, pieces: Ints
) -> tuple[Ints, Flags, Floats]:
    """Each piece's shift, its columns that a pen crosses, and the products of the terms in the other columns."""
    shifts = np.zeros((len(pieces), 2), np.int64)
    crossed = np.zeros((len(pieces), LONGEST + 10), np.bool_)
    products = np.zeros((len(pieces), _TERMS, _TERMS + 1))
    terms = np.ones(_TERMS + 1)
    for piece in range(len(pieces)):
        left, top, width, height = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        best = -1
        for down in range(-SHIFT, SHIFT + 1):
            for across in range(-SHIFT, SHIFT + 1):
                total = 0
                for y in range(top, top + height):
                    ours, theirs, kept = sharp[y, left:], seen[y + down, left + across :], compared[y, left:]
                    for x in range(width):
                        total += np.int32(ours[x] & kept[x]) * np.int32(theirs[x])
                if total > best:
                    best, shifts[piece, 0], shifts[piece, 1] = total, across, down
        across, down = shifts[piece, 0], shifts[piece, 1]
        for y in (top - GUARD, top - GUARD + 1, top + height + GUARD - 2, top + height + GUARD - 1):
            for x in range(width):
                if seen[y + down, left + x + across] > 35 + 2 * np.int32(blurred[y, left + x]):
                    crossed[piece, max(x - height * 2 // 3, 0) : x + height * 2 // 3 + 1] = True
        for y in range(top, top + height):
            for x in range(left, left + width):
                if compared[y, x] and not crossed[piece, x - left]:
                    terms[0], terms[1], terms[5] = sharp[y, x], blurred[y, x], seen[y + down, x + across]
                    terms[2] = np.float64(sharp[y, x + 1]) - sharp[y, x - 1]
                    terms[3] = np.float64(sharp[y + 1, x]) - sharp[y - 1, x]
                    for one in range(_TERMS):
                        for other in range(_TERMS + 1):
                            products[piece, one, other] += terms[one] * terms[other]
    return shifts, crossed, products


@kernel
def _left_over(
    seen: Bytes,
    sharp: Bytes,
    blurred: Bytes,
    compared: Bytes,
    pieces: Ints,
    shifts: Ints,
    crossed: Flags,
    terms: Floats,
) -> Floats:
    """For each piece, the most that the terms leave unexplained in a letter's width, over a letter's ink."""
    shares = np.zeros(len(pieces))
    for piece in range(len(pieces)):
        left, top, width, height = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        weights, errors, ink, inked = terms[piece], np.zeros(width + 1), 1.0, 1e-3
        for x in range(left, left + width):
            error = column = 0.0
            for y in range(top, top + height):
                if compared[y, x]:
                    expected = weights[0] * sharp[y, x] + weights[1] * blurred[y, x] + weights[4]
                    expected += weights[2] * (np.float64(sharp[y, x + 1]) - sharp[y, x - 1])
                    expected += weights[3] * (np.float64(sharp[y + 1, x]) - sharp[y - 1, x])
                    extra = seen[y + shifts[piece, 1], x + shifts[piece, 0]] - expected
                    error += (min(extra, 0.0) if crossed[piece, x - left] else extra) ** 2
                    column += np.float64(sharp[y, x]) ** 2
            errors[x - left + 1] = errors[x - left] + error
            ink, inked = ink + column, inked + (column > 3000)
        letter = min(max(height // 2, 5), width)
        for x in range(width - letter + 1):
            shares[piece] = max(
                shares[piece], (errors[x + letter] - errors[x]) / (letter * ink / max(inked, 1))
            )
    return shares
