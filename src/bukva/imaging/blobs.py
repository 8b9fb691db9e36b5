"""Connected blobs of ink, and the sizes of writing that they reveal."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.runs import Runs
from bukva.runtime.compiled import kernel


@dataclass(frozen=True)
class Blobs:
    """The n connected parts of a mask."""

    runs: Runs
    owners: Ints  # the blob of each run
    boxes: Ints  # (n, 4) x, y, width, height
    areas: Ints

    @classmethod
    def of(cls, ink: Flags | Bytes, above: int = 0) -> "Blobs":
        return cls.of_runs(Runs.of(ink, above))

    @classmethod
    def of_runs(cls, runs: Runs) -> "Blobs":
        owners, table = _connect(np.ascontiguousarray(runs.starts), runs.lengths, runs.stride)
        table[:, 2:4] -= table[:, :2]
        return cls(runs, owners, table[:, :4], table[:, 4])

    @cached_property
    def labels(self) -> Ints:
        """For each pixel: 0 for paper, else its blob's index plus one."""
        return self.runs.painted(self.owners.astype(np.int32) + 1)

    def window(self, index: int) -> tuple[slice, slice]:
        left, top, width, height = self.boxes[index].tolist()
        return slice(top, top + height), slice(left, left + width)

    def mask_of(self, chosen: Flags, window: tuple[slice, slice] | None = None) -> Bytes:
        """1 where the `chosen` blobs are."""
        if window is None:
            return self.runs.painted(chosen.view(np.uint8)[self.owners])
        return np.append(False, chosen).view(np.uint8).take(self.labels[window], mode="clip")

    def compact(self, pen: float) -> Flags:
        """Which blobs could be a character, any way up, rather than a speck, a line or a net of lines."""
        longer, shorter = self.boxes[:, 2:].max(axis=1), self.boxes[:, 2:].min(axis=1)
        sized = (longer >= max(3.2 * pen, 7)) & (longer < max(80 * pen, 200))
        return np.asarray(sized & (longer < 2.6 * shorter) & (self.areas < 9 * pen * longer))


@kernel
def _connect(starts: Ints, lengths: Ints, stride: int) -> tuple[Ints, Ints]:
    """The blob of each run, and each blob's left, top, right, bottom and area."""
    owners, first, count = np.empty(len(starts), np.int64), 0, 0
    for run in range(len(starts)):  # at first each points to an earlier run of its blob, or to itself
        owners[run] = root = run
        count += 1
        while starts[first] + lengths[first] < starts[run] - stride:
            first += 1
        for above in range(first, run):
            if starts[above] > starts[run] + lengths[run] - stride:
                break
            other = above
            while owners[other] != other:
                owners[other] = owners[owners[other]]
                other = owners[other]
            count -= other != root
            owners[max(root, other)] = min(root, other)
            root = min(root, other)
    table, count, y = np.zeros((count, 5), np.int64), 0, 0
    for run in range(len(starts)):
        while starts[run] >= (y + 1) * stride:
            y += 1
        x = starts[run] - y * stride
        if owners[run] == run:
            table[count, 0], table[count, 1], owners[run] = x, y, count
            count += 1
        else:
            owners[run] = owners[owners[run]]
        blob = owners[run]
        table[blob, 0], table[blob, 2] = min(table[blob, 0], x), max(table[blob, 2], x + lengths[run])
        table[blob, 3] = y + 1
        table[blob, 4] += lengths[run]
    return owners, table


def pen_width(ink: Bytes) -> float:
    """The usual width of a stroke in pixels, from the runs of ink that cross one; 0 with no ink."""
    step = 1 + ink.size // 250_000
    runs = np.concatenate([Runs.of(way[::step], 100).lengths for way in (ink, ink.T)])
    if not len(runs):
        return 0.0
    # Neither many specks nor a few long runs, along strokes or through shadows, should count for much.
    usual = weighted_median(runs, np.minimum(runs, 5))
    return 0.85 * float(runs[(runs <= 1.5 * usual) & (runs >= usual / 2)].mean())


def weighted_median(values: Floats | Ints, weights: Floats | Ints) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])


def quantile(values: Floats | Ints | Bytes, share: float = 0.5) -> float:
    """NumPy's `quantile` of all the values, at a tenth of its cost a call."""
    ordered = np.sort(values, axis=None, kind="stable" if values.itemsize == 1 else None)
    low, rest = divmod(share * (len(ordered) - 1), 1)
    return (1 - rest) * float(ordered[int(low)]) + rest * float(ordered[int(low) + (rest > 0)])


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


@lru_cache(256)
def _brush(rows: float, columns: float) -> Bytes:
    return np.ones((int(rows) | 1, int(columns) | 1), np.uint8)
