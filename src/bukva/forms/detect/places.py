"""A place to be filled in, and the shapes on a page that such places are made of."""

from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.detect.printed import INKED
from bukva.forms.straight_page import FINE
from bukva.forms.template import Kind
from bukva.imaging.blobs import grown
from bukva.regions.bubbles import find_bubbles, standing_apart
from bukva.regions.cells import overlapping
from bukva.regions.finder import find_regions

SCALE = 6  # pixels a mm at which regions are found: 150 dpi
WALL = 0.55  # mm to each side of a wall's middle that its ink may cover
SOLID = 0.45  # share of a box that only a barcode, a logo or a black mark inks
SMALLEST_CELL = (2.9, 3.7)  # mm
LARGEST_CELL = 11.5  # mm wide; a wider one takes more than a character
LARGEST_TICK = 7.5  # mm
EDGE = 4  # mm of the paper that no printer reaches
THICKEST_LINE = 0.7  # mm; a thicker one is an ornament

Look = Literal["cells", "box", "line", "tick", "round", "word", "barcode"]


@dataclass(eq=False)
class Place:
    """One field of the draft, as it takes shape."""

    look: Look
    boxes: Floats  # (n, 4) x, y, width, height in mm
    label: str = ""  # the print that is its own
    heading: str = ""  # the print over its column
    options: list[str] = field(default_factory=list)
    name: str = ""
    number: int | None = None  # among those of its name
    type: Kind = "text"
    keys: dict[str, object] = field(default_factory=dict)  # any others of its [[field]]

    @property
    def bounds(self) -> Floats:
        return bounds_of(self.boxes)


def bounds_of(boxes: Floats) -> Floats:
    """Left, top, right and bottom."""
    boxes = boxes.reshape(-1, 4)
    return np.append(boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0))


def window(bounds: Floats, inset: float = 0) -> tuple[slice, slice]:
    """The fine pixels within `bounds`, less `inset` mm all round."""
    left, top, right, bottom = (
        np.rint((bounds + inset * np.array([1, 1, -1, -1])) * FINE).astype(int).clip(0).tolist()
    )
    return np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]


def inside(boxes: Floats, others: Floats) -> np.ndarray:
    """Which of `boxes` reach well into one of `others`, both in mm."""
    return overlapping(boxes * FINE, others * FINE)


@dataclass(frozen=True)
class Shapes:
    """What is drawn on a page, as (n, 4) boxes in mm."""

    runs: list[Floats]  # of cells side by side
    ticks: Floats
    bubbles: Floats
    boxes: Floats
    lines: Floats  # of no height

    @classmethod
    def of(cls, ink: Bytes) -> "Shapes":
        """Those in the fine ink of a level page."""
        small = cv2.resize(ink, None, fx=SCALE / FINE, fy=SCALE / FINE, interpolation=cv2.INTER_AREA)
        found = find_regions(np.asarray(small, np.uint8), step=1)
        inked = (ink > INKED).view(np.uint8)
        bubbles = find_bubbles(ink, FINE) / FINE
        runs, boxes = [], [found.boxes / SCALE]
        for run in (run for row in found.rows for run in _runs(row / SCALE)):
            is_cells = len(run) > 1 and run[0, 2] < min(LARGEST_CELL, 1.35 * run[0, 3])
            is_ticks = (
                is_cells
                and run[0, 3] < SMALLEST_CELL[1] + 0.6
                and run[1, 0] - run[0, 0] > 1.2 * run[0, 2] > run[0, 3]
            )
            if (
                not is_cells or is_ticks or inside(run, bubbles).mean() > 0.7
            ):  # a table may have a bubble in each cell
                boxes.append(run)
            elif not _is_lettering(run, inked):
                runs.append(run)
        bubbles = bubbles[~inside(bubbles, np.vstack([bubbles[:0], *runs]))]
        rest = np.vstack(boxes)
        rest = rest[~inside(rest, bubbles) | (rest[:, 2:].max(axis=1) > 1.3 * bubbles[:, 2].max(initial=0))]
        rest = rest[[inked[window(bounds_of(box), WALL)].mean() < SOLID for box in rest]]
        square = (np.abs(np.log(rest[:, 2] / rest[:, 3])) < 0.2) & (rest[:, 2] < LARGEST_TICK)
        lines = found.underlines / SCALE
        lines = lines[[_is_underline(line, ink) for line in lines]]
        runs, rest = [_on_walls(run, ink) for run in runs], _on_walls(rest, ink)
        return cls(
            runs, standing_apart(rest[square] * FINE, inked, FINE) / FINE, bubbles, rest[~square], lines
        )

    def rubbed_out(self, ink: Bytes) -> Bytes:
        """The ink without these shapes, and without what is in the cells and marks: the words are left."""
        words = ink.copy()
        for box in np.vstack([*self.runs, self.ticks, self.bubbles]):
            words[window(bounds_of(box), -WALL)] = 0
        for box in self.boxes:
            within = words[window(bounds_of(box), WALL)].copy()
            words[window(bounds_of(box), -WALL)] = 0
            words[window(bounds_of(box), WALL)] = within
        for line in self.lines:  # but for where letters stand on it
            near = words[window(bounds_of(line) + np.array([-0.5, -1.2, 0.5, 1.2]))]
            near[3:-3, ~grown((near[[0, 1, 2, -3, -2, -1]] > INKED).view(np.uint8), 1, 7).any(axis=0)] = 0
        return words


def _runs(row: Floats) -> list[Floats]:
    """A row's cells, parted wherever their size changes or half a cell would fit between them."""
    gaps = row[1:, 0] - row[:-1, 0] - row[:-1, 2]
    unlike = np.abs(np.diff(np.log(row[:, 2:]), axis=0)).max(axis=1) > 0.2
    return np.split(row, np.flatnonzero(unlike | (gaps > 0.45 * row[1:, 2])) + 1)


def _is_lettering(run: Floats, inked: Bytes) -> bool:
    """Whether cells are only gaps in print: too small, too dark, or all inked and touched by more letters."""
    if (np.median(run[:, 2:], axis=0) < SMALLEST_CELL).any() or inked[
        window(bounds_of(run))
    ].mean() > 0.8 * SOLID:
        return True
    left, top, right, bottom = bounds_of(run)
    whole = np.array([[left, top, right - left, bottom - top]]) * FINE
    full = len(run) < 9 and all(inked[window(bounds_of(box), 0.3)].mean() > 0.04 for box in run)
    return full and bottom - top < LARGEST_TICK and not len(standing_apart(whole, inked, FINE))


def _on_walls(boxes: Floats, ink: Bytes) -> Floats:
    """`boxes` with each side moved to the very middle of its wall, if it has one."""
    edges = np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) * FINE
    for way, picture in enumerate((ink.T, ink)):
        along = edges[0, :, 1 - way, None] + boxes[:, 3 - way, None] * FINE * np.linspace(0.15, 0.85, 32)
        across = np.floor(edges[..., way, None]) + np.arange(-4, 5)
        rows, columns = (
            across.astype(int).clip(0, len(picture) - 1),
            along.astype(int).clip(0, picture.shape[1] - 1),
        )
        profile = picture[rows[..., None], columns[:, None]].mean(axis=-1)
        weights = (profile - np.maximum(profile[..., :1], profile[..., -1:])).clip(0) ** 2
        total = weights.sum(axis=-1)
        middles = (weights * (across + 0.5)).sum(axis=-1) / total.clip(1e-9)
        edges[..., way] = np.where(total > 25, middles, edges[..., way])
    return np.hstack([edges[0], edges[1] - edges[0]]) / FINE


def _is_underline(line: Floats, ink: Bytes) -> bool:
    """Whether a level line is no thick ornament, no side of a broken frame, and not the paper's edge."""
    left, y, right, _ = bounds_of(line).tolist()
    if not EDGE < y < len(ink) / FINE - EDGE:
        return False
    across = np.median(ink[window(np.array([left, y - 1.5, right, y + 1.5]))], axis=1)
    thick = across.max() > 2 * INKED and np.count_nonzero(across > 0.6 * across.max()) > THICKEST_LINE * FINE
    ends = (np.array([x - 2, top, x + 2, top + 6]) for x in (left, right) for top in (y - 7, y + 1))
    cornered = [(grown(ink[window(end)], 1, 3).min(axis=0) > INKED / 2).any() for end in ends]
    return not thick and not any(cornered)
