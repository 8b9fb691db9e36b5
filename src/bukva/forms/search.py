"""Looks for blanks in a scan: in one view of it after another, cheapest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from bukva.arrays import Floats
from bukva.forms import rough_placement
from bukva.forms.anchors import Anchors, Placement, refine
from bukva.forms.frame import COARSE, corners_of, mapped, scaling
from bukva.forms.rough_placement import TRIES, Landmarks
from bukva.forms.scanned import Scanned
from bukva.imaging.sheet import flattening

GLANCE, CLOSE_LOOK = 900, 1300  # pixels of a view's longer side: for marks and outlines, and for spots
EDGE = (
    2 * COARSE
)  # pixels along a view's edges, where the scanner's lid or the sheet's shadow looks like print
FAX = 2.05  # a fax has about twice as many dots an inch across the page as down it
GRIDS = ((1, 2), (2, 1), (2, 2), (1, 3), (3, 1))  # columns and rows in which small forms share a sheet
EVIDENT = 0.6  # the likeness of a guess that is refined before any others are made
LIKELY = 0.25  # the least likeness of a guess that is worth refining


@dataclass(frozen=True)
class Sought:
    """A page to look for."""

    landmarks: Landmarks
    anchors: Anchors


@dataclass(frozen=True)
class View:
    """A part of a scan that one form may fill."""

    landmarks: Landmarks
    matrix: Floats  # from its pixels to the scan's

    @property
    def corners(self) -> Floats:
        return corners_of(*self.landmarks.ink.shape[::-1]) - 0.5


Guess = tuple[int, View, Floats]  # which page, and its matrix onto the view


class Search:
    """One search of one scan, less the parts with these corners that are `taken`."""

    def __init__(self, pages: Sequence[Sought], scan: Scanned, taken: Sequence[Floats] = ()) -> None:
        self.pages, self.scan, self.taken = pages, scan, taken
        self.whole = self._whole(GLANCE)

    def quick(self) -> Iterator[tuple[int, Placement]]:
        """Placements by marks, outlines and edges, likeliest first, each with the index of its page."""
        yield from self._refined(self._by_marks(self.whole), EVIDENT, 1)
        yield from self._refined(self._by_shape(self.whole))
        for corners in self._sheets():
            yield from self._refined(self._by_shape(self._view(corners, GLANCE)))
        yield from self._refined(
            [guess for view in self._unsquashed(GLANCE) for guess in self._by_shape(view)]
        )
        for view in [self._view(corners, GLANCE) for corners in self._sheets()] or [self.whole]:
            yield from self._refined([guess for tile in _tiles(view) for guess in self._by_shape(tile)])

    def thorough(self) -> Iterator[tuple[int, Placement]]:
        """Placements by matching spots, which takes ten times as long."""
        views = [self._view(corners, CLOSE_LOOK) for corners in self._sheets()] + [self._whole(CLOSE_LOOK)]
        for view in views + (self._unsquashed(CLOSE_LOOK) if self.scan.bilevel else []):
            guesses = [
                (index, view, matrix)
                for index, page in enumerate(self.pages)
                for matrix in rough_placement.by_spots(page.landmarks, view.landmarks)
            ]
            yield from self._refined(guesses, LIKELY / 3)

    def _sheets(self) -> list[Floats]:
        """Those that are not wholly taken."""
        sheets = self.scan.sheets
        return [each for each in sheets if sum(overlap(each, other) for other in self.taken) < 0.8]

    def _whole(self, side: int, across: float = 1, down: float = 1) -> View:
        height, width = self.scan.original.shape
        ratio = side / max(width * across, height * down)
        size = max(round(width * across * ratio), 4 * EDGE), max(round(height * down * ratio), 4 * EDGE)
        return self._looked_at(scaling(width / size[0], height / size[1]), size)

    def _unsquashed(self, side: int) -> list[View]:
        return [self._whole(side, down=FAX), self._whole(side, across=FAX)]

    def _view(self, corners: Floats, side: int) -> View:
        matrix, (width, height) = flattening(corners)
        ratio = side / max(width, height)
        size = round(width * ratio), round(height * ratio)
        return self._looked_at(matrix @ scaling(width / size[0], height / size[1]), size)

    def _looked_at(self, matrix: Floats, size: tuple[int, int]) -> View:
        ink = self.scan.ink(matrix, size)
        ink[:EDGE] = ink[-EDGE:] = ink[:, :EDGE] = ink[:, -EDGE:] = 0
        for corners in self.taken:
            cv2.fillConvexPoly(ink, np.rint(mapped(corners, np.linalg.inv(matrix))).astype(np.int32), 0)
        return View(Landmarks(ink), matrix)

    def _by_marks(self, view: View) -> list[Guess]:
        guesses: list[Guess] = []
        matrices: dict[bytes, list[Floats]] = {}  # blanks that bukva prints have the same marks
        for index, page in enumerate(self.pages):
            marks = np.sort(np.rint(page.landmarks.marks @ (1, 1j))).tobytes()
            if marks not in matrices:
                matrices[marks] = list(rough_placement.by_marks(page.landmarks, view.landmarks))
            guesses += [(index, view, matrix) for matrix in matrices[marks]]
        return guesses

    def _by_shape(self, view: View) -> list[Guess]:
        return self._by_marks(view) + [
            (index, view, matrix)
            for index, page in enumerate(self.pages)
            for matrix in (
                *rough_placement.by_outline(page.landmarks, view.landmarks),
                *rough_placement.by_edges(page.landmarks, view.corners),
            )
        ]

    def _refined(
        self, guesses: list[Guess], least: float = LIKELY, most: int = TRIES
    ) -> Iterator[tuple[int, Placement]]:
        likeness = [rough_placement.likeness(self.pages[k].landmarks, v.landmarks, m) for k, v, m in guesses]
        for rank in np.argsort(likeness)[::-1][:most]:
            index, view, matrix = guesses[rank]
            if likeness[rank] < max(least, 0.6 * max(likeness)):
                return
            if placement := refine(self.pages[index].anchors, self.scan.ink, view.matrix @ matrix):
                yield index, placement


def _tiles(view: View) -> Iterator[View]:
    height, width = view.landmarks.ink.shape
    for columns, rows in GRIDS:
        for column, row in product(range(columns), range(rows)):
            left, top = column * width // columns, row * height // rows
            ink = view.landmarks.ink[top : top + height // rows, left : left + width // columns]
            yield View(Landmarks(ink, 0), view.matrix @ [[1, 0, left], [0, 1, top], [0, 0, 1]])


def overlap(corners: Floats, others: Floats) -> float:
    """The share of the shape with `corners` that lies in the one with the `others`."""
    one, other = corners.astype(np.float32), others.astype(np.float32)
    return float(cv2.intersectConvexConvex(one, other)[0] / max(cv2.contourArea(one), 1))
