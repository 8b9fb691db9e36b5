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
    from bukva.imaging.ink import is_light_on_dark, shrink

    views = [shrink(picture, -(-max(picture.shape) // 1024)) for picture in pictures]
    light_ink, unsure = _polarity(Glyphs.pack(views))
    for index, picture in enumerate(pictures):
        if max(picture.shape) > 2 * _WORKING_SIDE:  # a photo may have a dark table or a deep shadow in it
            local = is_light_on_dark(views[index])
            light_ink[index], unsure[index] = local, unsure[index] or local != light_ink[index]
    tones = (light_ink ^ other_tone).tolist()
    inks, boxes = zip(*map(_closer, pictures, tones, *_inks_of(views, pictures, tones)), strict=True)
    return Found(Glyphs.pack([fit_ink(ink, side) for ink in inks]), np.array(boxes), unsure)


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


def _inks_of(
    views: Sequence[Bytes], pictures: Sequence[Bytes] | Bytes, light_ink: Sequence[bool]
) -> tuple[Glyphs, list[list[int]]]:
    """The glyph in each reduced view, and its box in the picture."""
    from bukva.imaging.ink import glyph_darkness

    dark_ink = (~view if light else view for view, light in zip(views, light_ink, strict=True))
    glyphs = Glyphs.pack([~view if max(view.shape) <= _TINY else glyph_darkness(view) for view in dark_ink])
    stretch(glyphs)
    scales = [[len(picture) // len(view)] for view, picture in zip(views, pictures, strict=True)]
    return glyphs, (isolate(glyphs) * scales).tolist()


def _closer(picture: Bytes, light_ink: bool, ink: Bytes, box: list[int]) -> tuple[Bytes, list[int]]:
    """What was found, unless it is dust, or so small in a large picture that a closer look shows more."""
    x, y, width, height = box
    size = max(width, height)
    if size < min(_SPECK * min(picture.shape), 24):
        return np.empty((0, 0), np.uint8), [0, 0, 0, 0]
    if max(picture.shape) <= _WORKING_SIDE or size >= 0.4 * max(picture.shape):
        return ink, box
    from bukva.imaging.ink import shrink

    left, top = max(0, x - size // 2), max(0, y - size // 2)
    crop = picture[top : y + height + size // 2, left : x + width + size // 2]
    glyphs, ((x, y, width, height),) = _inks_of(
        [shrink(crop, max(crop.shape) // _WORKING_SIDE)], [crop], [light_ink]
    )
    return glyphs[0], [left + x, top + y, width, height]
