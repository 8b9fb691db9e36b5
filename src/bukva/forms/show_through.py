"""The back of a sheet shows on its bare paper too, which tells how dark it is within the fields."""

from dataclasses import replace

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags
from bukva.forms.straight_page import FINE, StraightPage
from bukva.imaging.ink import darkness_on, paper_level
from bukva.regions.region import Region

_STEP = 3  # pixels between those that are looked at
_COVER = 0.005  # of the bare paper; a page of print on the back darkens far more of it, and a note in the margin less
_PALEST, _DARKEST = 20, 90  # of 255; paler is the paper's grain, and darker is writing


def bare_paper(page: StraightPage) -> Flags:
    """Which of the pixels that are looked at lie well away from the blank's print, its fields and its edges."""
    used = (page.blank_ink > 15).view(np.uint8)
    for x, y, width, height in np.rint(np.vstack([*page.places.values()])).astype(int).tolist():
        cv2.rectangle(used, (x, y), (x + width, y + height), 1, -1)
    cv2.rectangle(used, (0, 0), used.shape[::-1], 1, 12 * FINE)
    bare: Flags = cv2.dilate(used, np.ones((5 * FINE, 5 * FINE), np.uint8))[::_STEP, ::_STEP] == 0
    return bare


def show_through(page: StraightPage, bare: Flags) -> float:
    """The darkness of the back, of 255, or 0 if it does not show."""
    if page.bilevel or not bare.any():
        return 0
    counts = np.bincount(_darkness(np.ascontiguousarray(page.grey[::_STEP, ::_STEP]), 4 * FINE)[bare])
    level = int(np.searchsorted(counts.cumsum(), (1 - _COVER) * counts.sum()))
    return level if _PALEST < level < _DARKEST else 0


def without_show_through(region: Region, level: float) -> Region:
    darkness = _darkness(region.grey, 3 * FINE)
    return replace(region, grey=np.asarray(255 - (darkness - 1.1 * level).clip(0), np.uint8))


def _darkness(grey: Bytes, window: int) -> Bytes:
    return darkness_on(grey, paper_level(grey, window))
