"""Cuts the lines of writing out of a table: each goes to its own cell, even where it runs over a rule."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown, opened, quantile
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.imaging.runs import Runs
from bukva.regions.cells import cell_at
from bukva.regions.tables import OVERRUN, RuledTable

WORKING_ROW = 36  # pixels; a table with rows of twice this height is shrunk to tell whose each stroke is
PALEST = 22  # of 255: the least darkness of pencil on clean paper
# In heights of the usual row:
SPECK = 0.13  # a blob that is smaller both ways is no writing by itself
TOUCH = 0.06  # from the middle of a rule to writing that touches it
NEAR_RULE = 0.15  # the same to writing that may go on along it, unseen
WORD_GAP = 0.3  # a wider gap parts two cells' writing no more surely

Edges = list[int]  # left, top, right, bottom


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
    own: dict[int, list[int]] = defaultdict(list)
    for blob, cell in enumerate(owners.tolist()):
        own[cell].append(blob)
    edges = np.hstack([blobs.boxes[:, :2], blobs.boxes[:, :2] + blobs.boxes[:, 2:]]).tolist()
    found = [(cell, line) for cell in sorted(own.keys() - {-1}) for line in _lines(edges, own[cell], row)]
    line_of = np.full(len(edges) + 1, -1, np.int32)  # by label
    for number, (_, line) in enumerate(found):
        line_of[np.add(line, 1)] = number
    lines, reach = [], max(2, round(NEAR_RULE * row))
    for number, (cell, line) in enumerate(found):
        box = cells[cell].tolist()
        x, y, end, foot = _window([edges[blob] for blob in line], box, row)
        labels = blobs.labels[y:foot, x:end]
        mine = line_of[labels] == number
        beyond = np.ones(labels.shape, np.uint8)
        cv2.rectangle(
            beyond,
            [round(side) for side in (box[0] - x - 2, box[1] - y - 2, box[2] + 5, box[3] + 5)],
            0,
            cv2.FILLED,
        )
        for side in (round(box[0]), round(box[0] + box[2])):
            start, stop = max(side - reach, 0), side + reach + 1
            near = line_of[blobs.labels[max(round(box[1]), y) : foot, start:stop]]
            if (
                near.max(initial=-1) >= 0 and number not in near
            ):  # a neighbour's stroke along the rule would be a 1
                beyond[:, max(start - x, 0) : max(stop - x, 0)] = 1
        hidden = (beyond | grown(((labels > 0) > mine).view(np.uint8), 5, 5)) > grown(
            mine.view(np.uint8), 3, 3
        )
        crop = grey[y * step :, x * step :][: len(hidden) * step, : hidden.shape[1] * step].copy()
        hidden = hidden.repeat(step, 0).repeat(step, 1) if step > 1 else hidden
        np.copyto(crop, np.uint8(quantile(crop[::2, ::2], 0.6)), where=hidden)
        lines.append(CellLine(cell, crop, (left + x * step, top + y * step)))
    return lines, disputed


def _writing(darkness: Bytes, cells: Floats, row: float) -> Bytes:
    """The ink that is not the rules, with the strokes that cross one joined again."""
    faintest = min(int(PALEST + 1.5 * quantile(darkness[::5, ::5])), 128)
    inked = ((darkness > grown(darkness, 3, 3) // 3) & (darkness > faintest)).view(np.uint8)
    reach = max(2, round(0.12 * row))  # of a rule from where the table has it
    level, upright = np.zeros_like(inked), np.zeros_like(inked)
    for x, y, right, bottom in (
        np.rint(np.hstack([cells[:, :2], cells[:, :2] + cells[:, 2:]])).astype(int).tolist()
    ):
        for edge in (y, bottom):
            level[max(edge - reach, 0) : edge + reach, max(x - reach, 0) : right + reach] = 1
        for edge in (x, right):
            upright[max(y - reach, 0) : bottom + reach, max(edge - reach, 0) : edge + reach] = 1
    rules = level & Runs.of(grown(inked & level, 3, 1)).closed(row / 3).opened(row).mask()
    rules |= upright & opened(closed(grown(inked & upright, 1, 3), row / 4, 1), 0.9 * row, 1)
    writing = inked & ~rules
    # What lies wholly along a rule is a rough edge of it, or its dots.
    parts = Blobs.of(writing)
    clear = Runs.of(writing > (level | upright))
    ys, xs = np.divmod(clear.starts, clear.stride)
    writing = parts.mask_of(np.bincount(parts.owners[parts.runs.at(xs, ys)], minlength=len(parts.areas)) > 0)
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


def _lines(edges: list[Edges], own: list[int], row: float) -> list[list[int]]:
    """A cell's blobs, line by line. Dots and commas go with the nearest line."""
    if max(_size(edges[blob]) for blob in own) < SPECK * row:
        return []
    heights, middles = (
        [edges[blob][3] + way * edges[blob][1] for blob in own] for way in (-1, 1)
    )  # the second, doubled
    usual = sorted(heights)[len(own) * 4 // 5]
    tall = sorted(middle for middle, height in zip(middles, heights, strict=True) if height >= 0.6 * usual)
    breaks = [
        (one + other) / 2 for one, other in pairwise(tall) if (other - one) / 2 > max(0.8 * usual, 0.25 * row)
    ]
    lines: list[list[int]] = [[] for _ in range(len(breaks) + 1)]
    for blob, middle in zip(own, middles, strict=True):
        lines[bisect(breaks, middle)].append(blob)
    return lines


def _size(blob: Edges) -> int:
    return max(blob[2] - blob[0], blob[3] - blob[1])


def _window(blobs: list[Edges], cell: list[float], row: float) -> Edges:
    """A line with the room around it that tells a comma or a dash by its size."""
    least = min(SPECK * row, max(map(_size, blobs)))
    lefts, tops, rights, bottoms = zip(*(blob for blob in blobs if _size(blob) >= least), strict=True)
    height = max(bottoms) - min(tops)
    room, rim = max(0.4 * height, (0.6 * row - height) / 2), 0.1 * row
    ways = ((min(lefts), max(rights), 1.5 * room, *cell[::2]), (min(tops), max(bottoms), room, *cell[1::2]))
    lows = [max(low - more, min(low, start) - rim, 0) for low, _, more, start, _ in ways]
    highs = [min(high + more, max(high, start + size) + rim) for _, high, more, start, size in ways]
    return [round(edge) for edge in (*lows, *highs)]
