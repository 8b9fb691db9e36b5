"""The words on a page, phrase by phrase, and which of them stand beside a place."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.forms.straight_page import FINE
from bukva.imaging.blobs import Blobs, grown, opened
from bukva.recognise.tables import LineReader
from bukva.results import Character

INKED = 90  # of 255
HEIGHTS = (0.7, 13)  # mm, of a letter
SIGN = 1.35  # mm; what is no taller is no phrase by itself
LONGEST_STROKE = 9  # mm; what is level for longer is a rule
WORD_GAP = 1.5  # letter heights; a wider gap parts two phrases
SMALL_PRINT = 2.7  # mm; few people write as small
BODY_TYPE = 3.4  # mm, the capitals of 14 points; larger print is a heading
MOST_PHRASES = 1500  # a page with more is a picture


@dataclass(frozen=True, eq=False)
class Phrase:
    """Words that follow each other closely on one line. Lengths are in mm."""

    left: float
    top: float
    right: float
    bottom: float
    text: str
    is_typeset: bool
    characters: tuple[Character, ...]  # with boxes in fine pixels of the page

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_printed_in(self, left: float, right: float) -> bool:
        """Whether it is print in a box or on a line with these ends. Neat writing is large and not centred."""
        is_large = self.bottom - self.top > (1.35 if len(self.text) > 2 else 1) * BODY_TYPE
        return self.is_typeset and (
            not is_large
            or abs(self.left + self.right - left - right) < 0.08 * (right - left)
            or self.left < left - 2
        )


def phrases_of(ink: Bytes) -> Iterator[tuple[Ints, Bytes, bool]]:
    """Each phrase in fine ink: its bounds, its picture with a margin, and whether it is typeset."""
    inked = (ink > INKED).view(np.uint8)
    rules = grown(opened((ink > 1.5 * INKED).view(np.uint8), 1, LONGEST_STROKE * FINE), 3, 3)
    blobs = Blobs.of(inked & ~(rules & ~opened(inked, 0.9 * FINE, 1)))
    heights = blobs.boxes[:, 3]
    letters = (heights > HEIGHTS[0] * FINE) & (heights < HEIGHTS[1] * FINE)
    letters &= (blobs.boxes[:, 2] < 3 * heights) | (
        blobs.areas < 0.7 * blobs.boxes[:, 2] * heights
    )  # not a bar
    bands = np.zeros_like(ink)
    for x, y, width, height in blobs.boxes[letters].tolist():
        reach = round(WORD_GAP / 2 * np.clip(height, 2 * FINE, 3 * FINE))
        bands[y + height * 3 // 10 : y + height * 7 // 10 + 1, max(x - reach, 0) : x + width + reach] = 1
    homes = Blobs.of(bands).labels
    xs, ys = (blobs.boxes[:, :2] + blobs.boxes[:, 2:] // 2).T
    owners = homes[ys, xs] * (heights < HEIGHTS[1] * FINE) * (letters | (blobs.areas > 3))
    is_phrase = np.bincount(owners, letters & (heights > SIGN * FINE), homes.max() + 1) > 0
    is_phrase[0] = False
    is_sign = (blobs.boxes[:, 2:].max(axis=1) < 2 * FINE) & (blobs.areas > 3)
    for shift in (-FINE // 2, -FINE, FINE // 2, FINE):  # commas, and the signs over letters
        owners = np.where(~is_phrase[owners] & is_sign, homes[(ys + shift).clip(0, len(ink) - 1), xs], owners)
    order = np.argsort(owners, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)[:MOST_PHRASES]:
        if is_phrase[owners[own[0]]]:
            boxes = blobs.boxes[own]
            bounds = np.append(boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0))
            window = np.s_[bounds[1] : bounds[3], bounds[0] : bounds[2]]
            crop = ink[window] * grown(blobs.mask_of(owners == owners[own[0]], window), 5, 5)
            yield (
                bounds,
                ~np.pad(crop, margin_of(bounds)),
                is_typeset(boxes[letters[own]]) or _is_flat(bounds),
            )


def _is_flat(bounds: Ints) -> bool:
    """Whether a phrase is lower for its length than a hand keeps it; on a coarse scan, its letters run together."""
    width, height = (bounds[2:] - bounds[:2]) / FINE
    return bool(height < min(BODY_TYPE + width / 15, 1.35 * BODY_TYPE) and width > 2 * height)


def margin_of(bounds: Ints) -> int:
    return int(bounds[3] - bounds[1]) // 3 + 2


def is_typeset(letters: Ints) -> bool:
    """Whether letters with these boxes, in fine pixels, are too small or too even for a hand."""
    if np.median(letters[:, 3]) < (SMALL_PRINT if len(letters) > 2 else BODY_TYPE) * FINE:
        return True
    feet = letters[:, 1] + letters[:, 3]
    return len(letters) > 2 and bool(np.mean(np.abs(feet - np.median(feet)) <= 1) > 0.7)


class Print:
    """The phrases of a page. The bounds that its methods take are left, top, right and bottom in mm."""

    def __init__(self, ink: Bytes, written: Bytes, read: LineReader) -> None:
        """What lies mostly under the mask `written` is scraps of writing."""
        found = [
            one
            for one in phrases_of(ink)
            if written[one[0][1] : one[0][3], one[0][0] : one[0][2]].mean() < 0.6
        ]
        self.phrases: list[Phrase] = []
        for (bounds, _, typeset), reading in zip(
            found, read([crop for _, crop, _ in found], None), strict=True
        ):
            x, y = (bounds[:2] - margin_of(bounds)).tolist()
            characters = tuple(
                Character(
                    one.text, one.confidence, one.doubtful, (one.box[0] + x, one.box[1] + y, *one.box[2:])
                )
                for one in reading.characters
                if one.text != " "
            )
            left, top, right, bottom = (bounds / FINE).tolist()
            self.phrases.append(Phrase(left, top, right, bottom, reading.text, typeset, characters))
        self.phrases.sort(key=lambda one: one.top)

    def within(self, bounds: Floats) -> list[Phrase]:
        """Those whose middles lie there, from top to bottom."""
        left, top, right, bottom = bounds.tolist()
        return [
            one
            for one in self.phrases
            if left < (one.left + one.right) / 2 < right and top < one.middle < bottom
        ]

    def level_with(self, bounds: Floats) -> list[Phrase]:
        return [one for one in self.phrases if bounds[1] - 0.5 < one.middle < bounds[3] + 0.8 and one.text]

    def before(self, bounds: Floats, reach: float) -> list[Phrase]:
        """The nearest on the left, with the lines over and under it that stand as near."""
        near = [
            one
            for one in self.phrases
            if one.top < bounds[3] and one.bottom > bounds[1] and -1 < bounds[0] - one.right < reach
        ]
        last = max(
            (one for one in self.level_with(bounds) if one in near), key=lambda one: one.right, default=None
        )
        return [
            one
            for one in near
            if last
            and one.right > last.left
            and abs(one.middle - last.middle) < 9
            and (one is last or bounds[1] - 2 < one.middle < bounds[3] + 2)
        ]

    def after(self, bounds: Floats, reach: float) -> Phrase | None:
        near = [one for one in self.level_with(bounds) if -0.5 < one.left - bounds[2] < reach]
        return min(near, key=lambda one: one.left, default=None)

    def above(self, bounds: Floats, reach: float) -> list[Phrase]:
        """The nearest over it, after the line that this one continues."""
        over = [
            one
            for one in self.phrases
            if one.left < bounds[2] and one.right > bounds[0] and one.middle < bounds[1] and one.text
        ]
        last = max(over, key=lambda one: round(one.bottom) - one.left / 1000, default=None)
        if not last or bounds[1] - last.bottom > reach:
            return []
        height = last.bottom - last.top
        earlier = [
            one
            for one in over
            if 0 < last.middle - one.bottom < height and one.left < last.right and one.right > last.left
        ]
        return [
            one
            for one in earlier[-1:]
            if 0.6 < (one.bottom - one.top) / height < 1.5 and one.text[-1] not in ".:?"
        ] + [last]

    def below(self, bounds: Floats, reach: float) -> Phrase | None:
        under = [
            one for one in self.phrases if bounds[0] < (one.left + one.right) / 2 < bounds[2] and one.text
        ]
        return next((one for one in under if bounds[3] < one.middle and one.top < bounds[3] + reach), None)


def text_of(phrases: list[Phrase]) -> str:
    return " ".join(one.text for one in phrases if one.text)
