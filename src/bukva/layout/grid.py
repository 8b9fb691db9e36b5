"""Reads a page of cells, one character in each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.arrays import Floats
from bukva.imaging.ink import shrink
from bukva.layout.context import Recogniser, settle
from bukva.layout.survey import Survey
from bukva.regions.boxes import cell_at, find_boxes
from bukva.regions.combs import find_combs

if TYPE_CHECKING:
    from bukva.layout.text import Row

UNRULY = 0.2  # unruly characters for each filled cell, above which the cells are just paper
WORKING_CELL = 55  # pixels high; cells of twice this show nothing more, so their page is shrunk
NOTEBOOK = 700  # cells; so many, mostly empty, are squared paper rather than a form
OUTSIDE = 2.0  # characters outside the cells for each one inside, above which the page is text


def find_cells(page: Survey) -> list[Floats]:
    """The rows of cells from top to bottom, each (n, 4): x, y, width, height, from left to right."""
    boxes = find_boxes(page.sheet.ink, page.sheet.pen, page.height)
    cells = np.vstack([boxes, find_combs(page.sheet.ink, page.ruling.level, boxes, page.height)])
    rows: list[list[int]] = []
    ends = np.zeros(len(cells))
    for cell in np.argsort(cells[:, 0]).tolist():
        middle = cells[cell, 1] + cells[cell, 3] / 2
        off = np.abs(ends[: len(rows)] - middle)
        row = int(off.argmin()) if rows and off.min() < 0.4 * cells[cell, 3] else len(rows)
        if row == len(rows):
            rows.append([])
        rows[row].append(cell)
        ends[row] = middle
    return sorted((cells[row] for row in rows), key=lambda row: float(row[:, 1].mean()))


@dataclass(frozen=True)
class Fit:
    """How the characters of a page lie in its cells."""

    cells: int
    filled: int  # cells with a character
    unruly: int  # characters that straddle a wall or share a cell
    outside: int  # characters in no cell

    @classmethod
    def of(cls, page: Survey, rows: list[Floats]) -> Fit:
        cells = np.vstack(rows)
        boxes = page.blobs.boxes[page.characters]
        boxes = boxes[boxes[:, 3] > min(0.25 * float(np.median(cells[:, 3])), 0.7 * page.height)]
        homes = cell_at(cells, boxes[:, :2] + boxes[:, 2:] / 2)
        outside = int(np.count_nonzero((homes < 0) & (boxes[:, 3] > 0.25 * np.median(cells[:, 3]))))
        boxes, homes = boxes[homes >= 0], homes[homes >= 0]
        left = (boxes[:, 0] - cells[homes, 0]) / cells[homes, 2]
        width, height = (boxes[:, 2:] / cells[homes, 2:]).T
        right = left + width
        is_box = (width > 0.92) & (height > 0.9) & (np.abs(left + right - 1) < 0.15)
        order = np.lexsort((left, homes))
        left, right, homes = (values[order[~is_box[order]]] for values in (left, right, homes))
        straddling = (left < -0.15) | (right > 1.15)
        stout = right - left > 0.22  # unlike the stem of Ы
        sharing = (np.diff(homes) == 0) & (left[1:] > right[:-1] - 0.05) & stout[1:]
        return cls(len(cells), len(set(homes.tolist())), int(straddling.sum() + 2 * sharing.sum()), outside)

    @property
    def is_grid(self) -> bool:
        """Whether the page is written one character a cell, unlike squared paper or a table of words."""
        if self.cells > NOTEBOOK and self.filled < 0.2 * self.cells:
            return False
        if self.cells == 1:
            return self.filled == 1 and not self.unruly
        orderly = self.unruly <= UNRULY * self.filled + 1
        return orderly and self.outside <= OUTSIDE * self.filled + 0.1 * self.cells

    @property
    def is_whole(self) -> bool:
        """Whether reading the cells leaves no word unread."""
        return self.outside < 3


def read_cells(page: Survey, rows: list[Floats], recogniser: Recogniser) -> list[Row]:
    from bukva.layout.cells import cut_cells, score_cells

    rectangles = np.vstack(rows)
    step = max(1, int(np.median(rectangles[:, 3]) / WORKING_CELL))
    cells = cut_cells(
        shrink(page.sheet.ink, step), (rectangles - np.array([1, 1, 0, 0]) * (step - 1) / 2) / step
    )
    written = np.flatnonzero(~cells.empty)
    steps = [np.diff(row[:, 0], prepend=-np.inf) / row[:, 2] for row in rows]
    starts = np.concatenate([step > 1.2 * np.median(step[1:] if len(step) > 1 else 1) for step in steps])
    starts[1:] |= cells.empty[:-1]
    boxes = page.sheet.picture_boxes(cells.boxes[written] * step)
    scores = score_cells(cells, recogniser.model)[written]
    read = iter(settle(scores, starts[written], boxes, recogniser, cells.struck[written]))
    flat: Row = [None if empty else next(read) for empty in cells.empty]
    stops = np.cumsum([len(row) for row in rows]).tolist()
    return [flat[stop - len(row) : stop] for row, stop in zip(rows, stops, strict=True)]
