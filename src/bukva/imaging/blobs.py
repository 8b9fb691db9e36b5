"""Connected blobs of ink, and the sizes of writing that they reveal."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.runtime.compiled import kernel


@dataclass(frozen=True)
class Blobs:
    """The n connected parts of a mask."""

    labels: Ints  # for each pixel: 0 for paper, else its blob's index plus one
    boxes: Ints  # (n, 4) x, y, width, height
    areas: Ints

    @classmethod
    def of(cls, mask: Flags | Bytes) -> "Blobs":
        count, found = cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8))
        labels, table = np.asarray(found, np.int32), np.zeros((count, 5), np.int64)
        _measure(labels, table)  # OpenCV's own statistics take five times as long: they measure the paper too
        table[:, 2:4] -= table[:, :2]
        return cls(labels, table[1:, :4], table[1:, 4])

    def window(self, index: int) -> tuple[slice, slice]:
        left, top, width, height = self.boxes[index].tolist()
        return slice(top, top + height), slice(left, left + width)

    def crop(self, ink: Bytes, index: int) -> Bytes:
        """The ink of one blob without its neighbours."""
        window = self.window(index)
        return np.asarray(ink[window] * (self.labels[window] == index + 1))

    def mask_of(self, chosen: Flags, window: tuple[slice, slice] = np.s_[:, :]) -> Bytes:
        """1 where the `chosen` blobs are."""
        return np.append(False, chosen).view(np.uint8).take(self.labels[window], mode="clip")

    def compact(self, pen: float) -> Flags:
        """Which blobs could be a character, any way up, rather than a speck, a line or a net of lines."""
        longer, shorter = self.boxes[:, 2:].max(axis=1), self.boxes[:, 2:].min(axis=1)
        sized = (longer >= max(3.2 * pen, 7)) & (longer < max(80 * pen, 200))
        return np.asarray(sized & (longer < 2.6 * shorter) & (self.areas < 9 * pen * longer))


@kernel
def _measure(labels: Ints, table: Ints) -> None:
    """Fill `table`, which starts as zeros, with each label's left, top, right, bottom and area."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                if not table[label, 4]:
                    table[label, 0], table[label, 1] = x, y
                table[label, 0], table[label, 2] = min(table[label, 0], x), max(table[label, 2], x + 1)
                table[label, 3] = y + 1
                table[label, 4] += 1


def pen_width(ink: Bytes) -> float:
    """The usual width of a stroke in pixels, from the runs of ink that cross one; 0 with no ink."""
    step = 1 + ink.size // 250_000
    ways = [
        np.diff(np.ascontiguousarray(way[::step]) > 100, prepend=False, append=False) for way in (ink, ink.T)
    ]
    runs = np.concatenate([np.diff(np.flatnonzero(edges))[::2] for edges in ways])
    if not len(runs):
        return 0.0
    # Neither many specks nor a few long runs, along strokes or through shadows, should count for much.
    usual = weighted_median(runs, np.minimum(runs, 5))
    return 0.85 * float(runs[(runs <= 1.5 * usual) & (runs >= usual / 2)].mean())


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
    return np.asarray(cv2.erode(grown(mask, rows, columns), _brush(rows, columns)))


def opened(mask: Bytes, rows: float, columns: float) -> Bytes:
    """The parts of `mask` that the brush fits into."""
    cores = cv2.erode(mask, _brush(rows, columns), borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return grown(np.asarray(cores, np.uint8), rows, columns)


def _brush(rows: float, columns: float) -> Bytes:
    return np.ones((int(rows) | 1, int(columns) | 1), np.uint8)
