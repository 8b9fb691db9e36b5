"""Looks a level page over before it is read: where its writing is, and whether that keeps to cells."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, pen_width, weighted_median
from bukva.imaging.ink import page_ink
from bukva.imaging.rules import without_rules
from bukva.regions.cells import cell_at
from bukva.regions.lines import find_lines
from bukva.regions.region import Region
from bukva.regions.straighten import LevelPage, level_page

STROKE = 64  # ink; paler pixels do not join two strokes
SAMPLE = 48  # blobs that show which way the lines run
UNRULY = 0.2  # unruly characters for each filled cell, above which the cells are just paper
NOTEBOOK = 700  # cells; so many, mostly empty, are squared paper rather than a form
OUTSIDE = 2.0  # characters outside the cells for each one inside, above which the page is text


class Fit(NamedTuple):
    """How the characters of a page lie in its cells."""

    is_grid: bool  # one character a cell, unlike squared paper or a table of words
    is_whole: bool  # reading the cells leaves no word unread


@dataclass(frozen=True)
class Survey:
    """A page's writing, without its rules."""

    level: LevelPage
    blobs: Blobs
    pen: float
    characters: Ints  # the blobs of a character's size and shape

    @classmethod
    def of_picture(cls, grey: Bytes) -> "Survey | None":
        level = level_page(grey)
        return cls.of(level) if level else None

    @classmethod
    def of(cls, level: LevelPage, ink: Bytes | None = None) -> "Survey":
        writing = without_rules(level.ink if ink is None else ink, level.pen)
        blobs, pen = Blobs.of(writing, STROKE), pen_width(writing) or level.pen
        characters = np.flatnonzero(blobs.compact(pen))
        if len(characters):
            sizes = blobs.boxes[characters, 2:].max(axis=1)
            characters = characters[sizes > 0.5 * weighted_median(sizes, sizes)]
        return cls(level, blobs, pen, characters)

    @classmethod
    def of_field(cls, grey: Bytes) -> "Survey | None":
        """A cut-out that is level already, and dark on light."""
        ink, same = page_ink(grey, 0.25 * min(grey.shape) / max(grey.shape)), np.eye(3)
        pen = pen_width(ink)
        return cls.of(LevelPage(ink, pen, same, (grey.shape[1], len(grey)), grey, same)) if pen else None

    def lines(self) -> list[list[Region]]:
        return find_lines(self.level.grey, self.blobs, self.pen)

    def holds_lines(self, height: float) -> bool:
        """Whether two lines of this writing fit in `height`. If not, what looks like a table is the strokes of one."""
        heights = self.blobs.boxes[self.characters, 3]
        return not len(heights) or height > 1.7 * float(np.median(heights))

    def is_sideways(self) -> bool:
        """Whether most characters have their nearest neighbour above or below them."""
        boxes = self.blobs.boxes[self.characters]
        if len(boxes) < 3:
            return False
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        apart = np.abs(centres[:: 1 + len(boxes) // SAMPLE, None] - centres)
        nearest = apart[np.arange(len(apart)), np.argpartition(apart.sum(axis=2), 1, axis=1)[:, 1]]
        return bool((nearest[:, 1] > nearest[:, 0]).mean() > 0.6)

    def fit(self, rows: list[Floats]) -> Fit:
        cells, boxes = np.vstack(rows), self.blobs.boxes[self.characters]
        high = float(np.median(cells[:, 3]))
        boxes = boxes[
            boxes[:, 3] > min(0.25 * high, 0.7 * float(np.median(boxes[:, 3])) if len(boxes) else 0)
        ]
        homes = cell_at(cells, boxes[:, :2] + boxes[:, 2:] / 2)
        outside = int(np.count_nonzero((homes < 0) & (boxes[:, 3] > 0.25 * high)))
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
        filled, unruly = len(set(homes.tolist())), int(straddling.sum() + 2 * sharing.sum())
        if len(cells) == 1:
            return Fit(filled == 1 and not unruly, outside < 3)
        orderly = unruly <= UNRULY * filled + 1 and not (len(cells) > NOTEBOOK and filled < 0.2 * len(cells))
        return Fit(orderly and outside <= OUTSIDE * filled + 0.1 * len(cells), outside < 3)
