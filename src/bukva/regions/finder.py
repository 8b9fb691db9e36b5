"""Finds what is printed on a straight page to be written in: cells, combs, boxes, tables and underlines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, running_median
from bukva.imaging.ink import shrink
from bukva.regions.cells import ASPECTS, closed_cells, comb_cells, in_company, in_rows, overlapping
from bukva.regions.tables import RuledTable, ruled_table
from bukva.regions.walls import SHORTEST, THICKEST, Walls

WORKING_AREA = 1.75e6  # pixels; a page is shrunk to about this: the print on A4 at 150 dpi
NEIGHBOUR = 2.2  # cells within which a cell has another; one that has none is a box


@dataclass(frozen=True)
class Regions:
    """Boxes are (n, 4): x, y, width and height in the page's pixels, along the middles of their walls."""

    rows: list[Floats]  # of cells for one character each, from top to bottom
    tables: list[RuledTable]  # from top to bottom; their cells are among the rows or the boxes too
    boxes: Floats  # every other closed box
    underlines: Floats  # level lines that are no wall, as boxes of no height


def find_regions(ink: Bytes, step: int = 0) -> Regions:
    """`step` pixels of `ink` make one at about 150 dpi; by default, as many as if it were a page of A4."""
    step = step or max(1, round((ink.size / WORKING_AREA) ** 0.5))
    small = shrink(ink, step)
    walls = Walls.of(small)
    found: list[Floats] = [np.zeros((0, 4))]
    seeds, tables = found.copy(), []
    for holes, bays in walls.nets():
        whole = ruled_table(walls, np.vstack([holes, bays])) if len(bays) else None
        # Two columns are lined paper with a margin; one row, or many merged cells, a comb with writing on it.
        if whole and np.greater(whole.shape, (1, 2)).all() and len(whole.boxes) > 0.8 * np.prod(whole.shape):
            holes = np.vstack([holes, bays])
        else:
            whole = ruled_table(walls, holes)
        found.append(holes)
        is_wordy = whole and whole.is_evident and np.mean(holes[:, 2] > ASPECTS[1] * holes[:, 3]) > 0.5
        seeds += [] if is_wordy else [holes]  # its narrow columns are not cells for one character
        tables += [RuledTable(whole.boxes * step, whole.places)] if whole else []
    holes = np.vstack(found)
    cells = closed_cells(walls, np.vstack(seeds))
    boxes = np.vstack([holes[~overlapping(holes, cells)], cells[~(company := in_company(cells, NEIGHBOUR))]])
    cells, underlines = cells[company], []
    for xs, ys in _free_lines(walls, np.vstack([holes, cells])):
        comb = comb_cells(walls, xs, ys)
        cells = np.vstack([cells, comb]) if len(comb) and not overlapping(comb, cells).any() else cells
        underlines += [] if len(comb) else [(xs[0], ys.mean() + 0.5, len(xs), 0)]
    if not len(cells):  # a picture of one cell
        fills = (boxes[:, 2:] > 0.4 * np.array(small.shape[::-1])).all(axis=1)
        cells = boxes[fills & (boxes[:, 2] < ASPECTS[1] * boxes[:, 3])][:1]
    return Regions(
        in_rows(cells * step),
        sorted(tables, key=lambda table: float(table.bounds[1])),
        boxes * step,
        np.array(underlines).reshape(-1, 4) * step,
    )


def _free_lines(walls: Walls, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """The columns of each long level line that is no wall of `boxes`, and its middle in each."""
    level = walls.level.copy()
    reach = np.array([-1, -1, 1, 1]) * (THICKEST // 2 + 1)
    corners = np.rint(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) + reach).astype(int).clip(0)
    for left, top, right, bottom in corners.tolist():
        level[top : top + THICKEST + 1, left:right] = level[bottom - THICKEST - 1 : bottom, left:right] = 0
    lines = Blobs.of(level)
    for index in np.flatnonzero(lines.boxes[:, 2] > 3 * SHORTEST).tolist():
        left, top, width, height = lines.boxes[index].tolist()
        if height < THICKEST // 2 + 1:
            yield np.arange(left, left + width), np.full(width, top + height // 2)
            continue
        own = lines.labels[lines.window(index)] == index + 1
        xs, ys = np.arange(width), np.arange(height) @ own / own.sum(axis=0)
        knots = slice(SHORTEST // 2, None, SHORTEST)  # strokes that lie on it do not bend it
        yield xs + left, np.rint(np.interp(xs, xs[knots], running_median(ys[knots], 3))).astype(int) + top
