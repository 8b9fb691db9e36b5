"""The classical features: a glyph cut into a coarse grid of black and white segments."""

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags

_SAMPLES = 8  # pixels a segment, each way


def black_and_white(ink: Bytes) -> Bytes:
    """The ink as 0 and 1, cropped."""
    black: Bytes = (ink > ink.max(initial=0) * 0.4).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(black) if black.any() else (0, 0, 0, 0)
    return black[y : y + height, x : x + width]


def segments(ink: Bytes, columns: int, rows: int, stretch: bool) -> Flags:
    """The segments in which black prevails, (rows, columns). Ink of just that size is a grid already.

    With `stretch` the glyph fills the grid, unless it is a bare stick; without, it keeps its
    proportions and starts at the left, as the letters of a letter table do.
    """
    if ink.shape == (rows, columns):
        return ink > 127
    grid = np.zeros((rows, columns), bool)
    black = black_and_white(ink)
    if not black.size:
        return grid
    natural = rows * black.shape[1] / black.shape[0]
    used = int(np.clip(round(natural * (2.4 if stretch else 1)), 1, columns))
    size = (used * _SAMPLES, rows * _SAMPLES)
    fine = cv2.resize(black.astype(np.float32), size, interpolation=cv2.INTER_LINEAR) > 0.5
    # A thin pen prevails in no segment, so strokes are first widened to a segment.
    padded = np.pad(fine, 1)
    outline = np.count_nonzero(np.diff(padded, axis=0)) + np.count_nonzero(np.diff(padded, axis=1))
    growth = max(0, round((_SAMPLES - 2.3 * fine.sum() / max(outline, 1)) / 2))
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * growth + 1, 2 * growth + 1))
    widened = cv2.dilate(np.pad(fine, growth).astype(np.float32), pen)
    left = (columns - used) // 2 if stretch else 0
    grid[:, left : left + used] = cv2.resize(widened, (used, rows), interpolation=cv2.INTER_AREA) >= 0.5
    return grid
