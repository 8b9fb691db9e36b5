"""A scan, and pictures of any part of it at the sizes that aligning and reading need."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.forms.anchors import Placement
from bukva.forms.frame import COARSE, FULL_INK, form_ink, mapped, scaling
from bukva.forms.straight_page import FINE
from bukva.forms.warping import knots_along, warped
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.imaging.sheet import find_sheets
from bukva.imaging.sheet_outline import thumbnail

FINEST = 1.7  # sampling skips thin lines in a source more than this many times finer than the result
PALE = 100  # of 255: a scan whose darkest marks take away less light than this has its contrast raised
SHOW_THROUGH = 70  # of 255: the most that print on the other side of the sheet takes away
MOST_GAIN = 6  # more makes marks of the paper's grain


class Scanned:
    """A scan or photo. Every matrix given to it is a homography onto its own pixels."""

    def __init__(self, grey: Bytes) -> None:
        self.original, self.bilevel = grey, _is_bilevel(grey)
        if self.bilevel:  # lone dots are the paper's tint, not ink
            cleaned = cv2.max(grey, cv2.compare(cv2.blur(grey, (5, 5)), np.array(240.0), cv2.CMP_GT))
            grey = cast(Bytes, cleaned)
        self.darkest = _darkest(grey)
        if self.darkest < PALE:
            light = cv2.resize(cv2.blur(paper_level(thumbnail(grey, 300), 15), (9, 9)), grey.shape[::-1])
            gain = min(FULL_INK / max(self.darkest, 1), MOST_GAIN)
            grey = ~cast(Bytes, cv2.convertScaleAbs(darkness_on(grey, cast(Bytes, light)), alpha=gain))
        self._halvings = [grey]
        self._smoothed: dict[int, Bytes] = {}

    @cached_property
    def sheets(self) -> list[Floats]:
        """The corners of the sheets in a photo."""
        return find_sheets(self.original)

    def warped(self, matrix: Floats, size: tuple[int, int]) -> Bytes:
        """A grey picture of `size`, whose pixels `matrix` puts in the scan."""
        source, onto = self._source(matrix, size)
        return warped(source, mapped(np.dstack(np.meshgrid(*map(knots_along, size))), onto), size)

    def ink(self, matrix: Floats, size: tuple[int, int]) -> Bytes:
        """The ink of `warped`, which has about `COARSE` pixels a mm."""
        return form_ink(self.warped(matrix, size), COARSE)

    def straightened(self, placement: Placement, box: Sequence[float], scale: float = FINE) -> Bytes:
        """An x, y, width and height of the page, given in fine pixels, at `scale` pixels a mm."""
        width, height = (max(round(side * scale / FINE), 1) for side in box[2:])
        shifted = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]])
        to_coarse = scaling(COARSE / FINE, COARSE / FINE) @ shifted @ scaling(FINE / scale, FINE / scale)
        source, onto = self._source(placement.matrix @ to_coarse, (width, height))
        columns, rows = (
            knots_along(side) * to_coarse[axis, axis] + to_coarse[axis, 2]
            for axis, side in enumerate((width, height))
        )
        knots = mapped(placement.bent(columns, rows), onto @ np.linalg.inv(to_coarse))
        return warped(source, knots, (width, height))

    def shows(self, matrix: Floats, points: Floats) -> Flags:
        """Which of `points` are in the picture."""
        places = mapped(points, matrix) if len(points) else points
        return cast(Flags, ((places > 0) & (places < self.original.shape[::-1])).all(axis=1))

    def _source(self, matrix: Floats, size: tuple[int, int]) -> tuple[Bytes, Floats]:
        """The halving of the scan to sample a picture from, and `matrix` onto that."""
        depth = matrix[2] @ (size[0] / 2, size[1] / 2, 1)
        zoom, level = np.sqrt(abs(np.linalg.det(matrix) / depth**3)), 0
        while zoom / 2**level >= FINEST and min(self._halvings[level].shape) > 3:
            level += 1
            if level == len(self._halvings):
                self._halvings.append(shrink(self._halvings[-1], 2))
        if level not in self._smoothed:
            source = self._halvings[level]
            blurred = cv2.GaussianBlur(source, (3, 3), 0) if self.bilevel and level < 2 else source
            self._smoothed[level] = np.ascontiguousarray(blurred, np.uint8)
        return self._smoothed[level], scaling(0.5**level, 0.5**level) @ matrix


def _is_bilevel(grey: Bytes) -> bool:
    sample = grey[::13, ::7]
    return bool(np.count_nonzero((sample > 40) & (sample < 215)) < 0.1 * np.count_nonzero(sample <= 40))


def _darkest(grey: Bytes) -> float:
    """The light, of 255, that the darkest marks inside the margins take away. Dust is too little to count."""
    rows, columns = (slice(side // 30, side - side // 30, max(side // 350, 1)) for side in grey.shape)
    counts = np.cumsum(np.bincount(grey[rows, columns].ravel()))
    darkest, paper = np.searchsorted(counts, (3e-4 * counts[-1], 0.97 * counts[-1]))
    return float(255 * (1 - darkest / max(paper, 1)))
