"""Pictures of single glyphs, as people take them, into cropped ink."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from bukva.arrays import Bytes, Flags, Ints
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.isolate import MAX_SIDE, guess_polarity, halve, isolate, stretch, to_darkness
from bukva.imaging.lighting import EVENLY_LIT, darkness_on_paper

_VIEW = 1024  # pixels; a larger picture is searched reduced
_WORKING_SIDE = 200  # pixels; the glyph is found on a larger picture first, then cut out at about this size
_SPECK = 1 / 40  # of the picture's shorter side: a mark this small is dust
_FINE_ENOUGH = 0.55  # of `side`, 22 of the usual 40 pixels: a little more than an MNIST digit has
_LARGEST_SPECK = 24  # pixels
_CLOSE = 0.4  # of the picture's longer side: a glyph this large needs no closer look


class Found(NamedTuple):
    """The glyph of each picture. A blank picture has a glyph and a box of 0 x 0."""

    glyphs: Glyphs
    boxes: Ints  # (count, 4): x, y, width, height
    unsure: Flags  # whether the ink might be the other tone, as in a tight crop of a bold letter


def find_glyphs(
    pictures: Sequence[Bytes] | Bytes, side: int = MAX_SIDE, *, other_tone: bool = False
) -> Found:
    """Find the glyph in each grey picture, and fit it in `side`. `other_tone` takes the less likely tone for ink."""
    if isinstance(pictures, np.ndarray):
        sizes = np.tile(pictures.shape[1:], (len(pictures), 1))
    else:
        sizes = np.array([picture.shape for picture in pictures])
    views = Glyphs.pack(pictures if sizes.max() <= _VIEW else [_view(picture) for picture in pictures])
    if sizes.max() <= EVENLY_LIT:
        light_ink, unsure = _polarity(views)
        to_darkness(views.pixels, views.places, light_ink ^ other_tone)
        stretch(views)
        return Found(views, isolate(views), unsure)
    # A crop of over twice `side` is searched at half its size, unless its glyph then proves small or too faint.
    halved = (sizes.min(axis=1) // 2 > max(side, EVENLY_LIT)) & (sizes.max(axis=1) <= _WORKING_SIDE)
    glyphs, boxes, unsure = _search(pictures, sizes, halve(views, halved), side, other_tone)
    if len(again := np.flatnonzero(halved & (boxes[:, 2:].max(axis=1) < 2 * _FINE_ENOUGH * side))):
        whole = [pictures[index] for index in again.tolist()]
        finer, boxes[again], unsure[again] = _search(
            whole, sizes[again], Glyphs.pack(whole), side, other_tone
        )
        glyphs = glyphs.replaced(again, finer)
    return Found(glyphs, boxes, unsure)


def _search(
    pictures: Sequence[Bytes] | Bytes, sizes: Ints, views: Glyphs, side: int, other_tone: bool
) -> Found:
    """Find the glyphs of unevenly lit pictures in their reduced `views`, which it overwrites."""
    light_ink, unsure = _polarity(views)
    # A photo may have a dark table or a deep shadow in it.
    for index in np.flatnonzero(sizes.max(axis=1) > 2 * _WORKING_SIDE).tolist():
        from bukva.imaging.ink import is_light_on_dark

        local = is_light_on_dark(views[index])
        light_ink[index], unsure[index] = local, unsure[index] or local != light_ink[index]
    light_ink ^= other_tone
    boxes = _isolate_lit(views, sizes[:, 0], light_ink)
    extents = boxes[:, 2:].max(axis=1)
    dust = extents < np.minimum(_SPECK * sizes.min(axis=1), _LARGEST_SPECK)
    boxes[dust] = views.places[dust, 1:] = 0
    distant = ~dust & (sizes.max(axis=1) > _WORKING_SIDE) & (extents < _CLOSE * sizes.max(axis=1))
    redrawn, inks = np.flatnonzero(distant | (views.places[:, 1:].max(axis=1) > side)), []
    for index in redrawn.tolist():
        ink = views[index]
        if distant[index]:
            ink, boxes[index] = _closer(pictures[index], light_ink[index : index + 1], boxes[index])
        inks.append(fit_ink(ink, side))
    return Found(views.replaced(redrawn, Glyphs.pack(inks)), boxes, unsure)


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


def _view(picture: Bytes) -> Bytes:
    from bukva.imaging.ink import shrink

    return shrink(picture, -(-max(picture.shape) // _VIEW))


def _isolate_lit(views: Glyphs, heights: Ints, light_ink: Flags) -> Ints:
    """Turn reduced views into their glyphs' ink. Returns the boxes in the pictures, which are `heights` high."""
    scales = heights // views.places[:, 1]
    to_darkness(views.pixels, views.places, ~light_ink)  # light ink becomes dark, and dark ink stays so
    darkness_on_paper(views.pixels, views.places)
    stretch(views)
    return isolate(views) * scales[:, None]


def _closer(picture: Bytes, light_ink: Flags, box: Ints) -> tuple[Bytes, Ints]:
    """The ink and the box of a glyph so small in a large picture that a closer look shows more."""
    from bukva.imaging.ink import shrink

    x, y, width, height = box.tolist()
    margin = max(width, height) // 2
    left, top = max(0, x - margin), max(0, y - margin)
    crop = picture[top : y + height + margin, left : x + width + margin]
    glyphs = Glyphs.pack([shrink(crop, max(crop.shape) // _WORKING_SIDE)])
    (found,) = _isolate_lit(glyphs, np.array([len(crop)]), light_ink)
    return glyphs[0], found + np.array([left, top, 0, 0])
