"""Connected blobs of ink, and the sizes of writing that they reveal."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints


@dataclass(frozen=True)
class Blobs:
    """The n connected parts of a mask."""

    labels: Ints  # for each pixel: 0 for paper, else its blob's index plus one
    boxes: Ints  # (n, 4) x, y, width, height
    areas: Ints

    @classmethod
    def of(cls, mask: Flags | Bytes, connectivity: int = 8) -> "Blobs":
        pixels = np.ascontiguousarray(mask).view(np.uint8)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(pixels, connectivity=connectivity)
        table = np.asarray(stats, np.int64)[1:]
        return cls(np.asarray(labels, np.int32), table[:, :4], table[:, 4])

    def window(self, index: int) -> tuple[slice, slice]:
        left, top, width, height = self.boxes[index].tolist()
        return slice(top, top + height), slice(left, left + width)

    def crop(self, ink: Bytes, index: int) -> Bytes:
        """The ink of one blob without its neighbours."""
        window = self.window(index)
        return np.asarray(ink[window] * (self.labels[window] == index + 1))

    def compact(self, pen: float) -> Flags:
        """Which blobs could be a character, any way up, rather than a speck, a line or a net of lines."""
        longer, shorter = self.boxes[:, 2:].max(axis=1), self.boxes[:, 2:].min(axis=1)
        return np.asarray(
            (longer >= max(3.2 * pen, 7)) & (longer < 2.6 * shorter) & (self.areas < 9 * pen * longer)
        )


def pen_width(ink: Bytes) -> float:
    """The usual width of a stroke in pixels, as twice the ink's area over its outline; 0 with no ink."""
    step = 1 + 2 * (min(ink.shape) > 600)
    rows, columns = ink[::step] > 100, ink[:, ::step] > 100
    outline = np.count_nonzero(rows[:, 1:] != rows[:, :-1]) + np.count_nonzero(columns[1:] != columns[:-1])
    return max(1.0, 2.3 * np.count_nonzero(rows) / outline) if outline else 0.0


def weighted_median(values: Floats | Ints, weights: Floats | Ints) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])


def running_median(values: Floats, reach: int) -> Floats:
    """The median of each value and `reach` neighbours on either side."""
    places = np.abs(np.arange(len(values))[:, None] + np.arange(-reach, reach + 1))
    mirrored = np.minimum(places, 2 * (len(values) - 1) - places).clip(0)
    return np.sort(values[mirrored], axis=1)[:, reach]


def grown(mask: Bytes, rows: float, columns: float) -> Bytes:
    return np.asarray(cv2.dilate(mask, _brush(rows, columns)))


def closed(mask: Bytes, rows: float, columns: float) -> Bytes:
    """`mask` with the gaps smaller than the brush filled."""
    return _shrunk(grown(mask, rows, columns), rows, columns) | mask


def opened(mask: Bytes, rows: float, columns: float) -> Bytes:
    """The parts of `mask` that the brush fits into."""
    return grown(_shrunk(mask, rows, columns), rows, columns)


def _shrunk(mask: Bytes, rows: float, columns: float) -> Bytes:
    return np.asarray(cv2.erode(mask, _brush(rows, columns), borderType=cv2.BORDER_CONSTANT, borderValue=0))


def _brush(rows: float, columns: float) -> Bytes:
    return np.ones((int(rows) | 1, int(columns) | 1), np.uint8)
