"""A mask as its level runs of ink, which are far fewer than its pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bukva.arrays import Bytes, Flags, Ints
from bukva.runtime.compiled import kernel


@dataclass(frozen=True)
class Runs:
    """In reading order. A pixel's place is `y * (width + 1) + x`, so no run goes on into the next row."""

    shape: tuple[int, ...]
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, ink: Flags | Bytes, above: int = 0) -> "Runs":
        edges = _edges(np.require(ink, requirements=("C", "W")).view(np.uint8), above)
        return cls(ink.shape, edges[::2], edges[1::2])

    @property
    def stride(self) -> int:
        return self.shape[1] + 1

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def only(self, chosen: Flags) -> "Runs":
        return Runs(self.shape, self.starts[chosen], self.stops[chosen])

    def opened(self, length: float) -> "Runs":
        """Without the runs that are shorter than `length`."""
        return self.only(self.lengths >= int(length) | 1)

    def closed(self, gap: float) -> "Runs":
        """With the gaps that are narrower than `gap` filled."""
        rows, apart = self.starts // self.stride, np.ones(len(self.starts) + 1, bool)
        apart[1:-1] = (self.starts[1:] - self.stops[:-1] >= int(gap) | 1) | (rows[1:] > rows[:-1])
        return Runs(self.shape, self.starts[apart[:-1]], self.stops[apart[1:]])

    def at(self, xs: Ints, ys: Ints, reach: float = 0) -> Ints:
        """The index of a run within `reach` columns of each point, or -1."""
        places = ys * self.stride + xs
        found = self.stops.searchsorted(places - np.minimum(xs, int(reach)), "right")
        last = places + np.minimum(self.shape[1] - 1 - xs, int(reach))
        return np.where(np.append(self.starts, np.iinfo(np.int64).max)[found] <= last, found, -1)

    def points(self) -> tuple[Ints, Ints]:
        """The column and the row of each pixel."""
        lengths = self.lengths
        ys, xs = np.divmod(
            np.arange(lengths.sum()) + (self.stops - lengths.cumsum()).repeat(lengths), self.stride
        )
        return xs, ys

    def mask(self) -> Bytes:
        return self.painted(np.ones(len(self.starts), np.uint8))

    def painted(self, values: NDArray[Any]) -> NDArray[Any]:
        """A picture with each run's value on it, and zeros between."""
        picture = np.zeros(self.shape, values.dtype)
        _paint(picture.reshape(-1), self.starts - self.starts // self.stride, self.lengths, values)
        return picture


@kernel
def _paint(pixels: NDArray[Any], starts: Ints, lengths: Ints, values: NDArray[Any]) -> None:
    for run in range(len(starts)):
        for place in range(starts[run], starts[run] + lengths[run]):
            pixels[np.uint64(place)] = values[run]


@kernel
def _edges(ink: Bytes, above: int) -> Ints:
    """The place of each run's first pixel, and that of the pixel after its last."""
    height, width = ink.shape
    level, count = np.uint8(above), 0
    inked, changes = np.zeros(width + 2, np.uint8), np.zeros(width // 8 * 8 + 8, np.uint8)
    words, before, after = changes.view(np.uint64), inked[:-1], inked[1:]
    for y in range(height):
        row, rest, found = ink[y], ink[y, 1:], np.int32(0)
        for x in range(width - 1):
            found = np.int32(found + ((row[x] > level) != (rest[x] > level)))
        count += int(found)
    edges, count = np.empty(count + 2 * height + 1, np.int64), 0
    for y in range(height):
        row = ink[y]
        for x in range(width):
            after[x] = row[x] > level
        for x in range(width + 1):
            changes[x] = before[x] ^ after[x]
        for word in range(len(words)):
            bits = words[word]
            if bits:  # most are bare paper
                for byte in range(8):
                    edges[np.uint64(count)] = y * (width + 1) + 8 * word + byte
                    count += int(np.int64(bits >> np.uint64(8 * byte))) & 1
    return edges[:count]
