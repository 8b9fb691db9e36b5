"""The writing in the cells of a straightened page, a glyph a cell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.blank import form_ink
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import Field
from bukva.layout.cells import Cells, cut_cells
from bukva.results import Box

DITHER_GRAIN = 9  # of 255: what stray dots of a black-and-white scan leave when blurred


def cut_fields(page: StraightPage, fields: Sequence[Field]) -> tuple[Cells, Floats, list[range]]:
    """What is in the cells of `fields`, their rectangles, and which of them are each field's."""
    rectangles = np.vstack([page.places[field.name] for field in fields])
    spans = [range(*ends) for ends in pairwise(accumulate((len(f.cells) for f in fields), initial=0))]
    x, y, width, height = area = surroundings(rectangles)
    grey, printed = (picture[y : y + height, x : x + width] for picture in (page.grey, page.blank_ink))
    rims = np.zeros_like(printed)
    for left, top, across, down in np.rint(np.vstack([*page.places.values()]) - (x, y, 0, 0)).astype(int):
        cv2.rectangle(rims, (left, top), (left + across, top + down), 255, FINE)
    # Pale print, such as a hint in a cell, hides only ink that is not clearly darker than itself.
    darkest = cv2.convertScaleAbs(np.where(printed > 15, printed, 0) & ~rims, alpha=1.6)
    clutter = cv2.dilate(darkest, np.ones((5, 5), np.uint8)) & ~rims
    return cut_part(grey, area, rectangles, clutter, DITHER_GRAIN * page.dithered), rectangles, spans


def surroundings(rectangles: Floats) -> Box:
    """The part of a straightened page that the writing in these cells can reach."""
    left, top = (max(int(low) - 5 * FINE, 0) for low in rectangles[:, :2].min(axis=0))
    right, bottom = (int(high) + 5 * FINE for high in (rectangles[:, :2] + rectangles[:, 2:]).max(axis=0))
    return left, top, right - left, bottom - top


def cut_part(part: Bytes, area: Box, rectangles: Floats, clutter: Bytes | int = 0, grain: int = 0) -> Cells:
    """The writing in the cells of `part`, the grey pixels of the page's `area`, less the blank's `clutter`."""
    ink = form_ink(part, FINE, grain)
    ink *= ink > clutter
    origin = np.array((*area[:2], 0, 0))
    cells = cut_cells(ink, rectangles - origin)
    return replace(cells, boxes=cells.boxes + origin)
