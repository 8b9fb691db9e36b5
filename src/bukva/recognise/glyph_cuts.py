"""Single characters cut from a region for the committee, which must be shown them without their borders."""

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Ints
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.ink import shrink
from bukva.imaging.isolate import isolate, stretch
from bukva.recognise.seen import Seen
from bukva.regions.region import ABOVE, BELOW, Region

_BORDER = 0.045  # of a cell's height, either side of where its border should be
_OVER = 0.15  # of a cell's width: how far a character may stray over its border
_TALLEST = 64  # pixels; more show nothing


def glyphs_at(seen: Seen, steps: Ints, wanted: Flags) -> list[Bytes]:
    """The darkness around the `wanted` ones of the characters that were read at `steps`."""
    if seen.region.cells is not None:
        return cell_glyphs(seen.region, seen.cells_at(steps[wanted]))
    boxes, grey = seen.boxes(steps)[wanted].tolist(), seen.region.grey
    return [
        _darkness(_part(grey, x - h / 20, y - h / 10, x + w + h / 20, y + 1.1 * h)) for x, y, w, h in boxes
    ]


def cell_glyphs(region: Region, cells: Ints) -> list[Bytes]:
    """The darkness in and just around these cells. A border stays only where a stroke crosses it."""
    assert region.cells is not None
    high = len(region.grey) / (1 + ABOVE + BELOW)
    reach, glyphs = round(_BORDER * high + 0.5), []
    for left, right in region.cells[cells].tolist():
        start = max(round(left - _OVER * (right - left)), 0)
        ink = _darkness(_part(region.grey, start, 0, right + _OVER * (right - left), len(region.grey)))
        near = region.cells[np.abs(region.cells - (left + right) / 2) < right - left] - start
        rows, columns = np.zeros(len(ink), bool), np.zeros(ink.shape[1], bool)
        for band, places in ((rows, (ABOVE * high, (1 + ABOVE) * high)), (columns, near.tolist())):
            for place in places:
                band[max(round(place) - reach, 0) : max(round(place) + reach + 1, 0)] = True
        clean = ink * ~(rows[:, None] | columns)
        for band, brush in ((rows[:, None], (2 * reach + 3, 1)), (columns, (1, 2 * reach + 3))):
            bridged = cv2.morphologyEx(clean, cv2.MORPH_CLOSE, np.ones(brush, np.uint8), borderValue=0)
            clean = np.where(band, np.minimum(ink, bridged), clean)
        glyphs.append(clean)
    return glyphs


def isolated(cuts: list[Bytes]) -> list[Bytes]:
    """The ink of the character in each cut, without scraps of its neighbours."""
    glyphs = Glyphs.pack([shrink(cut, len(cut) // _TALLEST) for cut in cuts])
    stretch(glyphs)
    isolate(glyphs)
    return list(glyphs)


def _part(grey: Bytes, left: float, top: float, right: float, bottom: float) -> Bytes:
    x, y = min(max(round(left), 0), grey.shape[1] - 1), min(max(round(top), 0), len(grey) - 1)
    return grey[y : max(round(bottom), y + 1), x : max(round(right), x + 1)]


def _darkness(grey: Bytes) -> Bytes:
    paper = np.partition(grey, grey.size * 3 // 5, axis=None)[grey.size * 3 // 5]
    darkness: Bytes = paper - np.minimum(grey, paper)
    return darkness
