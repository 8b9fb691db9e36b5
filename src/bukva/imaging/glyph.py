"""Pictures of single glyphs, as people take them, into cropped ink."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from bukva.arrays import Bytes, Flags, Ints
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.isolate import MAX_SIDE, guess_polarity, isolate, stretch, to_darkness

_TINY = 40  # pixels; a smaller picture is lit evenly
_WORKING_SIDE = 200  # pixels; the glyph is found on a larger picture first, then cut out at about this size
_SPECK = 1 / 40  # of the picture's shorter side: a mark this small is dust


class Found(NamedTuple):
    """The glyph of each picture. A blank picture has a glyph and a box of 0 x 0."""

    glyphs: Glyphs
    boxes: Ints  # (count, 4): x, y, width, height
    unsure: Flags  # whether the ink might be the other tone, as in a tight crop of a bold letter


def find_glyphs(
    pictures: Sequence[Bytes] | Bytes, side: int = MAX_SIDE, *, other_tone: bool = False
) -> Found:
    """Find the glyph in each grey picture, and fit it in `side`. `other_tone` takes the less likely tone for ink."""
    stacked = isinstance(pictures, np.ndarray)
    if max(pictures[0].shape if stacked else (max(picture.shape) for picture in pictures)) <= _TINY:
        glyphs = Glyphs.pack(pictures)
        light_ink, unsure = _polarity(glyphs)
        to_darkness(glyphs.pixels, glyphs.places, ~light_ink if other_tone else light_ink)
        stretch(glyphs)
        return Found(glyphs, isolate(glyphs), unsure)
    found = [_find_one(picture, other_tone) for picture in pictures]
    inks, boxes, doubts = zip(*found, strict=True)
    return Found(Glyphs.pack([fit_ink(ink, side) for ink in inks]), np.array(boxes), np.array(doubts))


def fit_ink(ink: Bytes, side: int = MAX_SIDE) -> Bytes:
    """Ink no larger than `side`."""
    scale = side / max(*ink.shape, 1)
    if scale >= 1:
        return ink
    import cv2

    size = (max(1, round(ink.shape[1] * scale)), max(1, round(ink.shape[0] * scale)))
    return cast(Bytes, cv2.resize(ink, size, interpolation=cv2.INTER_AREA))


def _polarity(glyphs: Glyphs) -> tuple[Flags, Flags]:
    light_ink, unsure = np.empty(len(glyphs), bool), np.empty(len(glyphs), bool)
    guess_polarity(glyphs.pixels, glyphs.places, light_ink, unsure)
    return light_ink, unsure


def _find_one(picture: Bytes, other_tone: bool) -> tuple[Bytes, tuple[int, int, int, int], bool]:
    if max(picture.shape) <= _TINY:
        tiny = find_glyphs([picture], other_tone=other_tone)
        return tiny.glyphs[0], tuple(tiny.boxes[0]), tiny.unsure[0]
    from bukva.imaging.ink import shrink

    view = shrink(picture, -(-max(picture.shape) // 1024))
    (light_ink,), (unsure,) = _polarity(Glyphs.pack([view]))
    if max(picture.shape) > 2 * _WORKING_SIDE:  # a photo may have a dark table or a deep shadow in it
        from bukva.imaging.ink import is_light_on_dark

        light_ink, unsure = (local := is_light_on_dark(view)), unsure or local != light_ink
    light_ink ^= other_tone
    ink, box = _ink_of(view, picture.shape, light_ink)
    x, y, width, height = box
    size = max(width, height)
    if size < _SPECK * min(picture.shape) and size < 24:
        return np.empty((0, 0), np.uint8), (0, 0, 0, 0), unsure
    if max(picture.shape) > _WORKING_SIDE and size < 0.4 * max(picture.shape):  # look again, closer
        left, top = max(0, x - size // 2), max(0, y - size // 2)
        crop = picture[top : y + height + size // 2, left : x + width + size // 2]
        ink, (x, y, width, height) = _ink_of(
            shrink(crop, max(crop.shape) // _WORKING_SIDE), crop.shape, light_ink
        )
        box = (left + x, top + y, width, height)
    return ink, box, unsure


def _ink_of(view: Bytes, shape: tuple[int, ...], light_ink: bool) -> tuple[Bytes, tuple[int, int, int, int]]:
    """The glyph in a reduced `view`, and its box in the picture of that `shape`."""
    from bukva.imaging.ink import glyph_darkness

    glyphs = Glyphs.pack([glyph_darkness(~view if light_ink else view)])
    stretch(glyphs)
    x, y, width, height = (isolate(glyphs)[0] * (shape[0] // len(view))).tolist()
    return glyphs[0], (x, y, width, height)
