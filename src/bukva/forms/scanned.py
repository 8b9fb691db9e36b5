"""A scan, and pictures of any part of it at the sizes that aligning and reading need."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any, cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.forms.anchors import Placement
from bukva.forms.frame import COARSE, FULL_INK, corners_of, form_ink, mapped, scaling
from bukva.forms.straight_page import FINE
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.imaging.sheet import find_sheets
from bukva.imaging.sheet_outline import thumbnail

FINEST = 1.7  # sampling skips thin lines in a source more than this many times finer than the result
PALE = 100  # of 255: a scan whose darkest marks take away less light than this has its contrast raised
SHOW_THROUGH = 70  # of 255: the most that print on the other side of the sheet takes away
MOST_GAIN = 6  # more makes marks of the paper's grain
TILE = 160  # pixels of a straightened page across which a slight bend is as good as flat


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
        return _warped(*self._source(matrix, size), size)

    def ink(self, matrix: Floats, size: tuple[int, int]) -> Bytes:
        """The ink of `warped`, which has about `COARSE` pixels a mm."""
        return form_ink(self.warped(matrix, size), COARSE)

    def straightened(self, placement: Placement, box: Sequence[float], scale: float = FINE) -> Bytes:
        """An x, y, width and height of the page, given in fine pixels, at `scale` pixels a mm."""
        width, height = (max(round(side * scale / FINE), 1) for side in box[2:])
        shifted = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]])
        to_coarse = scaling(COARSE / FINE, COARSE / FINE) @ shifted @ scaling(FINE / scale, FINE / scale)
        source, onto = self._source(placement.matrix @ to_coarse, (width, height))
        tile = TILE // placement.bends
        columns, rows = (
            np.arange(0, side + tile, tile) * to_coarse[axis, axis] + to_coarse[axis, 2]
            for axis, side in enumerate((width, height))
        )
        knots = placement.bent(columns, rows)
        places = mapped(knots.reshape(-1, 2), onto @ np.linalg.inv(to_coarse)).reshape(knots.shape)
        return np.ascontiguousarray(_warped_in_tiles(source, places, tile)[:height, :width])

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


def _warped_in_tiles(source: Bytes, knots: Floats, tile: int) -> Bytes:
    """A picture of square tiles whose corners lie at `knots` in `source`."""
    rows, columns = len(knots) - 1, knots.shape[1] - 1
    result, square = np.empty((rows * tile, columns * tile), np.uint8), corners_of(tile, tile)
    corners = np.stack(
        [knots[:-1, :-1], knots[:-1, 1:], knots[1:, 1:], knots[1:, :-1]], axis=2, dtype=np.float32
    )
    for row, column in product(range(rows), range(columns)):
        part = result[row * tile : (row + 1) * tile, column * tile : (column + 1) * tile]
        part[:] = _warped(source, cv2.getPerspectiveTransform(square, corners[row, column]), (tile, tile))
    return result


def _warped(source: Bytes, matrix: Any, size: tuple[int, int]) -> Bytes:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Bytes, cv2.warpPerspective(source, matrix, size, None, flags, cv2.BORDER_REPLICATE))


def _is_bilevel(grey: Bytes) -> bool:
    sample = grey[::13, ::7]
    return bool(np.count_nonzero((sample > 40) & (sample < 215)) < 0.1 * np.count_nonzero(sample <= 40))


def _darkest(grey: Bytes) -> float:
    """The light, of 255, that the darkest marks inside the margins take away. Dust is too little to count."""
    rows, columns = (slice(side // 30, side - side // 30, max(side // 350, 1)) for side in grey.shape)
    counts = np.cumsum(np.bincount(grey[rows, columns].ravel()))
    darkest, paper = np.searchsorted(counts, (3e-4 * counts[-1], 0.97 * counts[-1]))
    return float(255 * (1 - darkest / max(paper, 1)))
