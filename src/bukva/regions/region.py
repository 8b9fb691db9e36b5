"""A line of writing cut from a page, which remembers where its pixels came from."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.imaging.ink import shrink
from bukva.runtime.compiled import kernel

ABOVE, BELOW = 0.13, 0.17  # of a cell's height: the paper that is kept around it, for breves and tails
_BESIDE = 0.2  # of a cell's width, likewise; a wider gap between cells is closed up


@dataclass(frozen=True)
class Region:
    """A level grey picture of one line, borders and all."""

    grey: Bytes
    xs: Floats  # for each column: where it is on the page, where its top is, and the page's rows in one of its own
    tops: Floats
    scales: Floats
    cells: Floats | None = None  # (n, 2): the left and right column of each cell, if there is one a character
    slant: float = 0.0  # columns that were taken out of the writing's lean, for each row that it rises
    pitch: int = 1  # the page's columns in one of its own

    @classmethod
    def whole(cls, grey: Bytes, left: float = 0, top: float = 0) -> "Region":
        places = np.empty((3, grey.shape[1]))
        places[0], places[1], places[2] = np.arange(left, left + grey.shape[1] - 0.5), top, 1
        return cls(grey, places[0], places[1], places[2])

    @classmethod
    def along(cls, page: Bytes, xs: Floats, tops: Floats, height: float) -> "Region":
        """The band of `height` rows that hangs from `tops`."""
        ones = np.ones(len(xs))
        return cls(_sample(page, xs, tops, ones, max(round(height), 2)), xs, tops, ones)

    @classmethod
    def of_cells(cls, page: Bytes, cells: Floats) -> "Region":
        """`cells`, (n, 4), side by side in their order and at one height, wherever they are on the page."""
        lefts, tops, widths, heights = cells.T
        usual, rights = float(np.median(heights)), lefts + widths
        gaps, margins = lefts[1:] - rights[:-1], _BESIDE * widths
        beside = (np.abs(gaps) < 2 * margins[1:]) & (np.abs(np.diff(tops)) < 0.3 * usual)
        starts = np.append(
            lefts[0] - margins[0], np.where(beside, lefts[1:] - gaps / 2, lefts[1:] - margins[1:])
        )
        stops = np.append(np.where(beside, starts[1:], rights[:-1] + margins[:-1]), rights[-1] + margins[-1])
        counts = np.maximum(np.rint(stops) - np.rint(starts), 1).astype(int)
        shifts = np.rint(starts) - (counts.cumsum() - counts)
        xs = np.arange(counts.sum()) + shifts.repeat(counts)
        above, scales = (tops - ABOVE * heights).repeat(counts), (heights / usual).repeat(counts)
        grey = _sample(page, xs, above, scales, max(round(usual * (1 + ABOVE + BELOW)), 2))
        return cls(grey, xs, above, scales, np.column_stack([lefts - shifts, rights - shifts]))

    def reduced(self, least: int) -> "Region":
        """Halved for as long as that leaves `least` rows: a reader that scales it further gains nothing from more."""
        if len(self.grey) < 2 * least or len(self.xs) < 2:
            return self
        pairs, cells = slice(0, len(self.xs) - 1, 2), None if self.cells is None else self.cells / 2
        places = self.xs[pairs], self.tops[pairs], 2 * self.scales[pairs]
        return Region(shrink(self.grey, 2), *places, cells, self.slant, 2 * self.pitch).reduced(least)

    def view(self, top: float, height: float, slant: float) -> "Region":
        """Another `height` of rows from `top`, with so much more lean taken out."""
        matrix, rows = np.array([[1, -slant, slant * height / 2], [0, 1, top]]), max(round(height), 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        grey = cv2.warpAffine(
            self.grey, matrix, (self.grey.shape[1], rows), None, flags, cv2.BORDER_REPLICATE
        )
        return replace(
            self,
            grey=np.asarray(grey, np.uint8),
            tops=self.tops + top * self.scales,
            slant=self.slant + slant,
        )

    def joined(self, parts: list["Region"]) -> "Region":
        """These regions of `grey` end to end, at the middle one's height."""
        height = float(np.median([len(part.grey) for part in parts]))
        xs = np.concatenate([part.xs for part in parts]).clip(0, len(self.xs) - 1)
        tops = np.concatenate([part.tops + (len(part.grey) - height) / 2 for part in parts])
        inner, columns = Region.along(self.grey, xs, tops, height), xs.astype(int)
        return replace(inner, xs=self.xs[columns], tops=self.tops[columns] + tops)

    def like(self, page: Bytes) -> Bytes:
        """The same places of another picture of the page."""
        return _sample(page, self.xs, self.tops, self.scales, len(self.grey))

    def on_page(self, boxes: Floats) -> Floats:
        """(n, 4) boxes of `grey` as boxes of the page: x, y, width, height."""
        xs, tops = np.ascontiguousarray(self.xs, float), np.ascontiguousarray(self.tops, float)
        return _on_page(boxes, xs, tops, self.scales, float(self.slant), len(self.grey), self.pitch)


@kernel
def _on_page(
    boxes: Floats, xs: Floats, tops: Floats, scales: Floats, slant: float, rows: int, pitch: int
) -> Floats:
    placed = np.empty((len(boxes), 4))
    for k in range(len(boxes)):
        y, height = boxes[k, 1], boxes[k, 3]
        lean = abs(slant) * height / 2  # few characters fill the corners of their boxes
        x, width = boxes[k, 0] + slant * (rows / 2 - y - height / 2) - lean / 2, boxes[k, 2] + lean
        middle = min(max(int(x + width / 2), 0), len(xs) - 1)
        placed[k, 0], placed[k, 1] = xs[middle] + (x - middle) * pitch, tops[middle] + y * scales[middle]
        placed[k, 2], placed[k, 3] = width * pitch, height * scales[middle]
    return placed


@kernel
def _sample(page: Bytes, xs: Floats, tops: Floats, scales: Floats, rows: int) -> Bytes:
    """Beyond the page, its edge goes on."""
    grey, last, start = np.empty((rows, len(xs)), np.uint8), len(page) - 1, 0
    below = np.empty(len(xs), np.float32)  # how far each column's top is below that of its piece's first
    while start < len(xs):
        # A piece of columns that lie side by side, between the same rows of the page, is a plain loop.
        left, top, scale, stop = int(xs[start]), tops[start], scales[start], start
        while stop == start or (
            stop < len(xs)
            and 0 <= left < int(xs[stop]) == left + stop - start < page.shape[1]
            and scales[stop] == scale
            and (tops[stop] == top or (scale == 1 and np.floor(tops[stop]) == np.floor(top)))
        ):
            below[stop - start] = tops[stop] - top
            stop += 1
        left = min(max(left, 0), page.shape[1] - 1)
        for row in range(rows):
            y = int(np.floor(top + row * scale))
            upper, lower = page[min(max(y, 0), last), left:], page[min(max(y + 1, 0), last), left:]
            piece, share = grey[row, start:stop], np.float32(top + row * scale - y)
            for x in range(len(piece)):
                rise = np.float32(lower[x]) - np.float32(upper[x])
                piece[x] = np.int32(np.float32(upper[x]) + (share + below[x]) * rise + np.float32(0.5))
        start = stop
    return grey
