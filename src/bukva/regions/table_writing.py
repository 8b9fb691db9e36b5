"""Cuts the lines of writing out of a table: each goes to its own cell, even where it runs over a rule."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown, opened
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.regions.cells import cell_at
from bukva.regions.tables import OVERRUN, RuledTable

WORKING_ROW = 36  # pixels; a table with rows of twice this height is shrunk to tell whose each stroke is
PALEST = 22  # of 255: the least darkness of pencil on clean paper
# In heights of the usual row:
SPECK = 0.13  # a blob that is smaller both ways is no writing by itself
TOUCH = 0.06  # from the middle of a rule to writing that touches it
WORD_GAP = 0.3  # a wider gap parts two cells' writing no more surely


@dataclass(frozen=True)
class CellLine:
    """A line of writing in one cell."""

    cell: int
    grey: Bytes  # with its rules, but without the neighbours' writing
    corner: tuple[int, int]  # x and y of `grey` on the page


def cell_lines(table: RuledTable, page: Bytes) -> tuple[list[CellLine], set[int]]:
    """The lines, cell by cell and from top to bottom, and the cells that may have lost or gained a character."""
    row = float(np.median(table.boxes[:, 3]))
    step = max(1, int(row / WORKING_ROW))
    left, top = (table.bounds[:2] - 2 * OVERRUN * row).clip(0).astype(int).tolist()
    right, bottom = (table.bounds[:2] + table.bounds[2:] + 2 * OVERRUN * row).astype(int).tolist()
    grey = page[top:bottom, left:right]
    cells, row = (table.boxes - np.array([left, top, 0, 0])) / step, row / step
    small = shrink(grey, step)
    paper = cv2.resize(paper_level(shrink(small, 2), int(row / 3) + 1), small.shape[::-1])
    blobs = Blobs.of(_writing(darkness_on(small, np.asarray(paper, np.uint8)), cells, row))
    owners, disputed = _owners(blobs.boxes.astype(float), cells, row)
    order = np.argsort(owners, kind="stable")
    lines = []
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        for line in _lines(blobs.boxes, own, row) if len(own) and owners[own[0]] >= 0 else ():
            x, y, end, foot = _window(blobs.boxes[line], cells[owners[own[0]]], row).clip(0).tolist()
            foreign = np.ones(len(owners), bool)
            foreign[line] = False
            window = np.s_[y:foot, x:end]
            hidden = np.ones_like(blobs.labels[window], np.uint8)
            inside = np.rint(cells[owners[own[0]]] + np.array([-x - 2, -y - 2, 5, 5])).astype(int)
            cv2.rectangle(hidden, inside.tolist(), 0, cv2.FILLED)
            hidden |= grown(blobs.mask_of(foreign, window), 5, 5)
            hidden &= ~grown(blobs.mask_of(~foreign, window), 3, 3)
            crop = grey[y * step :, x * step :][: len(hidden) * step, : hidden.shape[1] * step]
            if hidden.any():
                crop = np.where(hidden.repeat(step, 0).repeat(step, 1), np.uint8(np.median(crop)), crop)
            lines.append(CellLine(int(owners[own[0]]), crop, (left + x * step, top + y * step)))
    return lines, disputed


def _writing(darkness: Bytes, cells: Floats, row: float) -> Bytes:
    """The ink that is not the rules, with the strokes that cross one joined again."""
    grain = float(np.quantile(darkness[::5, ::5], 0.5))
    inked = (darkness > np.maximum(grown(darkness, 3, 3) // 3, min(int(PALEST + 1.5 * grain), 128))).view(
        np.uint8
    )
    reach = max(2, round(0.12 * row))  # of a rule from where the table has it
    level, upright = np.zeros_like(inked), np.zeros_like(inked)
    for x, y, right, bottom in (
        np.rint(np.hstack([cells[:, :2], cells[:, :2] + cells[:, 2:]])).astype(int).tolist()
    ):
        for edge in (y, bottom):
            level[max(edge - reach, 0) : edge + reach, max(x - reach, 0) : right + reach] = 1
        for edge in (x, right):
            upright[max(y - reach, 0) : bottom + reach, max(edge - reach, 0) : edge + reach] = 1
    rules = level & opened(closed(grown(inked & level, 3, 1), 1, row / 3), 1, row)
    rules |= upright & opened(closed(grown(inked & upright, 1, 3), row / 4, 1), 0.9 * row, 1)
    writing = inked & ~rules
    # What lies wholly along a rule is a rough edge of it, or its dots.
    parts = Blobs.of(writing)
    writing = parts.mask_of(
        np.bincount(parts.labels[writing > (level | upright)], minlength=len(parts.areas) + 1)[1:] > 0
    )
    return np.asarray(
        writing
        | (inked & (closed(writing, 1, 2 * reach + 1) & upright | closed(writing, reach + 3, 1) & level))
    )


def _owners(boxes: Floats, cells: Floats, row: float) -> tuple[Ints, set[int]]:
    """The cell of each blob, or -1, and the cells between which a whole character was moved."""
    middles = boxes[:, :2] + boxes[:, 2:] / 2
    owners = cell_at(cells, middles)
    for way in (-1, 1):  # over the frame
        owners = np.where(owners < 0, cell_at(cells, middles + np.array([way * OVERRUN * row, 0])), owners)
    starts, ends = (
        cell_at(cells, middles + way * (boxes[:, 2:] / 2 + TOUCH * row) * (1, 0)) for way in (-1, 1)
    )
    disputed = set()
    crossed = (starts != ends) & (np.minimum(starts, ends) >= 0)
    for before, after in np.unique(np.stack([starts[crossed], ends[crossed]], 1), axis=0).tolist():
        both = np.flatnonzero((owners == before) | (owners == after))
        if len(both) and abs(cells[before, 3] - cells[after, 3]) < row / 2:
            cut = _parting(boxes[both, 0], boxes[both, 0] + boxes[both, 2], cells[after, 0], row)
            parted = np.where(middles[both, 0] < cut, before, after)
            if ((parted != owners[both]) & ~crossed[both] & (boxes[both, 3] > 2 * SPECK * row)).any():
                disputed |= {before, after}
            owners[both] = parted
    return owners, disputed


def _parting(lefts: Floats, rights: Floats, rule: float, row: float) -> float:
    """Where the writing of two cells parts: at a wide gap near their rule, and rather after it than before."""
    order = np.argsort(lefts)
    starts, ends = np.append(-np.inf, np.maximum.accumulate(rights[order])), np.append(lefts[order], np.inf)
    places = np.minimum(np.maximum(rule, starts), ends)
    gaps = np.minimum(ends - starts - 2 * TOUCH * row * (places == rule), WORD_GAP * row)
    return float(places[np.argmax(gaps - np.maximum(0.4 * (places - rule), 0.8 * (rule - places)))])


def _lines(boxes: Ints, own: Ints, row: float) -> list[Ints]:
    """A cell's blobs, line by line. Dots and commas go with the nearest line."""
    if boxes[own, 2:].max() < SPECK * row:
        return []
    tall = boxes[own[boxes[own, 3] >= 0.6 * np.quantile(boxes[own, 3], 0.8)]]
    middles = np.sort(tall[:, 1] + tall[:, 3] / 2)
    breaks = np.flatnonzero(np.diff(middles) > max(0.9 * float(np.median(tall[:, 3])), 0.25 * row))
    which = np.searchsorted((middles[breaks] + middles[breaks + 1]) / 2, boxes[own, 1] + boxes[own, 3] / 2)
    return [own[which == line] for line in range(len(breaks) + 1)]


def _window(boxes: Ints, cell: Floats, row: float) -> Ints:
    """Left, top, right and bottom of a line, with the room that tells a comma or a dash by its size."""
    large = boxes[boxes[:, 2:].max(axis=1) >= min(SPECK * row, boxes[:, 2:].max())]
    low, high = large[:, :2].min(axis=0), (large[:, :2] + large[:, 2:]).max(axis=0)
    room = max(0.4 * (high[1] - low[1]), (0.6 * row - high[1] + low[1]) / 2) * np.array([1.5, 1])
    low = np.maximum(low - room, np.minimum(low, cell[:2]) - 0.1 * row)
    high = np.minimum(high + room, np.maximum(high, cell[:2] + cell[2:]) + 0.1 * row)
    return np.rint(np.append(low, high)).astype(int)
