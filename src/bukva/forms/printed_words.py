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
from bukva.forms.frame import COARSE, whole
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field
from bukva.forms.word_fitting import BESIDE, LOOKS, SHIFT, TERMS, left_over, match, solved
from bukva.imaging.blobs import grown
from bukva.imaging.ink import shrink

# Lengths are in coarse pixels.
LOWEST, TALLEST = 6, 44  # of a line of print that is compared
HANDWRITING = 13  # the least height of a line of it
SPILL = 20  # by which writing may run out of a field's ends, onto bare paper
SMALL = 10  # print in a lower piece is too small for a fax
SMALLEST_BOX = 13  # inside; the holes in letters are narrower
LONGEST = 64  # of a piece of a line: bent paper moves it as one
BLACK = 130  # ink; paler print may be of a colour that scanners and faxes drop
CHANGED = 0.11  # the least share of a letter's ink, squared, that is left over where it is another
CHANGED_ON_FAX = 0.14  # where a stroke is one dot wide or two, as it happens
ALONE = 0.05  # on a grey scan, the least by which one letter leaves more than twice what its neighbours do
ABOVE_PAGE = 4.0  # and how many times more than most of the page's words leave


@dataclass(frozen=True)
class PrintedWords:
    """The print of one page that is compared, in coarse pixels."""

    looks: Bytes  # (LOOKS, height, width)
    compared: Bytes  # 0 at fields, rules and barcodes, and 255 elsewhere
    pieces: Ints  # (n, 4) x, y, width, height of the lines of print, cut into lengths
    is_pale: Flags

    @property
    def middles(self) -> Floats:
        return self.pieces[:, :2] + self.pieces[:, 2:] / 2

    def changes(self, ink: Bytes, shown: Flags, bilevel: bool) -> Floats:
        """For each piece, how far a page with this coarse ink differs there: past 1, its print is another."""
        judged = shown & ~((self.is_pale | (self.pieces[:, 3] < SMALL)) & bilevel)
        if not judged.any():
            return np.zeros(len(judged))
        seen = _blurred(ink, *LOOKS[0])
        shifts, crossed, products = match(seen, self.looks, self.compared, self.pieces)
        # Where a pen hides most of a piece, the rest of the page says how it should look.
        usual = solved(products[judged].sum(axis=0, keepdims=True), np.zeros(TERMS))[0]
        terms = solved(products, usual)
        gain, usual_gain = terms[:, : len(LOOKS)].sum(axis=1), max(usual[: len(LOOKS)].sum(), 0.1)
        along = left_over(seen, self.looks, self.compared, self.pieces, shifts, crossed, terms)
        along = np.sort(along, axis=1) / np.maximum(gain, 0.5 * usual_gain)[:, None] ** 2
        last, each = np.isfinite(along).sum(axis=1) - 1, np.arange(len(along))
        worst, middle = along[each, last], along[each, last // 2]
        noise = ABOVE_PAGE * float(np.quantile(worst[judged], 0.6))
        changes = worst / max(CHANGED_ON_FAX if bilevel else CHANGED, noise)
        if not bilevel:  # one digit for another changes little, but its neighbours show how little is usual
            is_fitted = 2 * crossed.sum(axis=1) < self.pieces[:, 2]  # or the page's terms leave as much
            changes = np.maximum(changes, is_fitted * (worst - 2 * middle) / max(ALONE, noise))
        is_missing = gain < 0.25 * usual_gain
        return cast(Floats, np.where(is_missing, 10.0 * ~self.is_pale, changes) * judged)


def study_words(ink: Bytes, fields: Sequence[tuple[Field, Floats]], was_filled: bool) -> PrintedWords:
    """The words on a blank with this coarse ink, and these fields with their cells in fine pixels.

    On a copy that `was_filled` in, what stands on a rule may be the answer to a field that the template lacks.
    """
    inked = cast(Bytes, cv2.compare(ink, np.array(50.0), cv2.CMP_GT))
    left_out = _barcodes(inked) | _boxes(ink)
    for shape in ((1, TALLEST + 1), (TALLEST + 1, 1)):
        left_out |= grown(
            cast(Bytes, cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones(shape, np.uint8))), 5, 5
        )
    solid = cast(Bytes, cv2.erode(inked, np.ones((3 * COARSE + 1,) * 2, np.uint8)))
    left_out |= grown(solid, 4 * COARSE + 3, 4 * COARSE + 3)
    beside = np.zeros_like(ink)
    for field, cells in fields:
        for x, y, width, height in whole(cells * COARSE / FINE).tolist() * (field.shape != "word"):
            cv2.rectangle(left_out, (x - 3, y - 3), (x + width + 3, y + height + 3), 255, -1)
            cv2.rectangle(beside, (x - SPILL, y), (x + width + SPILL, y + height), 255, -1)
    left_out |= beside & ~grown(inked, 3, 3)
    # A line takes in a letter's width beyond its ends, where another may have been added.
    lines = cv2.connectedComponentsWithStats(grown(inked & ~left_out, 1, 4 * COARSE))[2][1:]
    margin = SHIFT + BESIDE + 1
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
    # Scanners and cameras differ too much in what they make of white letters on black.
    enough &= np.array([inked[y : y + h, x : x + w].mean() < 0.6 * 255 for x, y, w, h in pieces], bool)
    # What is left of letters that were partly taken for a rule or a box has their ink above or below it.
    enough &= np.array(
        [inked[y : y + h : h - 1, x : x + w].mean() < 0.15 * 255 for x, y, w, h in pieces], bool
    )
    if was_filled:
        enough &= np.array([not _stands_on_rule(inked, *piece) for piece in pieces], bool)
    is_pale = np.array([part.max() < BLACK for part in parts], bool)[enough]
    boxes = np.array(pieces, np.int64).reshape(-1, 4)[enough]
    return PrintedWords(np.array([_blurred(ink, *look) for look in LOOKS]), ~left_out, boxes, is_pale)


def _stands_on_rule(inked: Bytes, x: int, y: int, width: int, height: int) -> bool:
    foot = inked[y + height - COARSE : y + height + 2 * COARSE, x : x + width]
    return height > HANDWRITING and bool(grown(foot, 3, 1).mean(axis=1).max() > 0.6 * 255)


def _blurred(ink: Bytes, across: float, down: float) -> Bytes:
    return cast(Bytes, cv2.GaussianBlur(ink, (0, 0), across, sigmaY=down))


def _boxes(ink: Bytes) -> Bytes:
    """A mask of the outlines of boxes and bubbles, and of empty ones: people fill those in that no field names."""
    outlines = cv2.morphologyEx((ink > 25).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    mask = np.zeros_like(ink)
    contours, family = cv2.findContours(outlines, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    for contour, (_, _, child, _) in zip(contours, family[0] if contours else (), strict=True):
        width, height = cv2.boundingRect(contour)[2:]
        # Only a hole has a positive area, and an ellipse takes 0.78 of its box.
        if min(width, height) >= SMALLEST_BOX and cv2.contourArea(contour, True) > 0.65 * width * height:
            cv2.polylines(mask, [contour], True, 255, 5)
            if child < 0:
                cv2.fillPoly(mask, [contour], 255)
    return mask


def _barcodes(inked: Bytes) -> Bytes:
    """A mask of the densely inked blocks and their captions, which differ from copy to copy."""
    small = shrink(inked, 2)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    blocks = (cv2.erode(closed, np.ones((15, 15), np.uint8)) > 127) & (cv2.blur(small, (15, 15)) > 100)
    mask = grown(blocks.view(np.uint8) * np.uint8(255), 37, 37)
    return cast(Bytes, cv2.resize(mask, inked.shape[::-1], interpolation=cv2.INTER_NEAREST))
