"""A straightened page and the rectangles of its cells into one scored character a cell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import MARKS
from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.datasets.dataset import NOISE
from bukva.layout.cells_borders import erase_borders, reach_for
from bukva.layout.cells_strokes import share_ink

if TYPE_CHECKING:
    from bukva.model.model import Model

FAINTEST = 48  # ink at a character's darkest; below it lies show-through and what an eraser leaves
SMALLEST = 0.003  # of the cell's height squared: the area of the smallest full stop; less is dust
INKED_OVER = 0.55  # share of a cell under ink that no character reaches
LOW = 0.45  # of the height of the characters beside it: anything lower is a mark


@dataclass(frozen=True, slots=True)
class Cells:
    """What was written in each of n cells."""

    glyphs: list[Bytes]  # ink with no borders, cropped; of size 0 for an empty cell
    boxes: Ints  # (n, 4) x, y, width, height of the glyph on the page, or of the cell if it is empty
    empty: Flags
    struck: Flags  # under a line through several cells, or inked over
    marks: Floats  # (n, 3) probabilities of . , - for a glyph of their size, else zeros
    cover: Floats  # share of the cell's area under ink
    border: Floats  # ink of the printed border, 0 to 255


def cut_cells(ink: Bytes, rectangles: Floats | Ints) -> Cells:
    """Cut out the writing in each of `rectangles`, (n, 4): x, y, width, height along the borders' middles.

    List the cells of a row together, left to right. `ink` is left as it is. Cells 40 to 80 pixels high
    are read best and quickest.
    """
    given = np.asarray(rectangles, np.float64).reshape(-1, 4)
    count = len(given)
    glyphs: list[Bytes] = [np.zeros((0, 0), np.uint8)] * count
    boxes, area = np.rint(given).astype(np.int64), np.zeros(count)
    if not count:
        return Cells(glyphs, boxes, area > 0, area > 0, np.zeros((0, 3)), area, area)
    page, origin = _surroundings(ink, given)
    local = given - (*origin, 0, 0)
    rows = _rows(given)
    border = erase_borders(page, local, rows)
    pixels, owners, struck = share_ink(page, local)

    order = np.argsort(owners, kind="stable")
    bounds = np.searchsorted(owners[order], np.arange(count + 1))
    ys, xs = np.divmod(pixels[order], page.shape[1])
    values = page.reshape(-1)[pixels[order]]
    for cell in np.flatnonzero(np.diff(bounds)):
        span = slice(bounds[cell], bounds[cell + 1])
        peak = int(values[span].max())
        dark = values[span] > peak // 4
        area[cell] = np.count_nonzero(values[span] > peak // 2)
        if peak < FAINTEST or area[cell] < SMALLEST * given[cell, 3] ** 2:
            continue
        x, y = xs[span][dark], ys[span][dark]
        left, top = x.min(), y.min()
        glyphs[cell] = np.zeros((y.max() - top + 1, x.max() - left + 1), np.uint8)
        glyphs[cell][y - top, x - left] = values[span][dark] * (255 / peak)
        boxes[cell] = (left + origin[0], top + origin[1], *glyphs[cell].shape[::-1])

    empty = np.array([not glyph.size for glyph in glyphs])
    cover = np.where(empty, 0, area / given[:, 2:].prod(axis=1))
    marks = _marks(boxes, given, rows, empty)
    struck = ((struck & (marks[:, 2] < 0.5)) | (cover > INKED_OVER)) & ~empty
    return Cells(glyphs, boxes, empty, struck, marks, cover, border)


def score_cells(cells: Cells, model: Model) -> Floats:
    """(n, len(model.outputs)) for `model.decide`; the row of an empty cell is zeros."""
    scores = np.zeros((len(cells.glyphs), len(model.outputs)), np.float32)
    written = np.flatnonzero(~cells.empty)
    if len(written):
        scores[written] = model.score_ink([cells.glyphs[cell] for cell in written])
    if set(MARKS) <= set(model.outputs):
        columns = [model.outputs.index(mark) for mark in MARKS]
        small = cells.marks.any(axis=1)
        # The model sees no size. What it takes for a full-sized full stop is a blot.
        if NOISE in model.outputs:
            scores[:, model.outputs.index(NOISE)] += scores[:, columns[0]]
        scores[:, columns] *= 0.01
        scores /= scores.sum(axis=1, keepdims=True).clip(1e-9)
        scores[small] *= 1 - cells.marks[small].sum(axis=1, keepdims=True)
        scores[:, columns] += cells.marks
    return scores


def _surroundings(ink: Bytes, rectangles: Floats) -> tuple[Bytes, tuple[int, int]]:
    """A copy of the part of the page around the cells, padded with paper, and where it starts."""
    margin = 3 * reach_for(rectangles)
    left, top = (int(low) - margin for low in rectangles[:, :2].min(axis=0))
    right, bottom = (int(high) + margin for high in (rectangles[:, :2] + rectangles[:, 2:]).max(axis=0))
    page = np.zeros((bottom - top, right - left), np.uint8)
    part = ink[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    page[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return page, (left, top)


def _rows(rectangles: Floats) -> Ints:
    """The number of the run of side-by-side cells that each cell is in."""
    (across, down), (width, height) = np.diff(rectangles[:, :2], axis=0).T, rectangles[:-1, 2:].T
    breaks = (np.abs(down) > height / 2) | (across < 0) | (across > 2.5 * width)
    return np.concatenate([[0], np.cumsum(breaks)])


def _marks(boxes: Ints, rectangles: Floats, rows: Ints, empty: Flags) -> Floats:
    """How likely each glyph is a full stop, a comma or a dash, by its size and its place in the row."""
    width, height = boxes[:, 2:].T / rectangles[:, 3]
    middle = (boxes[:, 1] - rectangles[:, 1]) / rectangles[:, 3] + height / 2
    tall = ~empty & (height > 0.25)
    # Each row's writing sets its scale; one imagined character stands in for a row that has none.
    weight = np.bincount(rows, tall)[rows] + 0.5
    usual = (np.bincount(rows, height * tall)[rows] + 0.3) / weight
    centre = (np.bincount(rows, middle * tall)[rows] + 0.25) / weight
    size, drop = height / usual, (middle - centre) / usual

    def above(value: Floats, limit: float, softness: float) -> Floats:
        return 0.5 + 0.5 * np.tanh((value - limit) / softness)

    flat = above(width / height, 1.7, 0.25) * above(width, 0.13, 0.02)
    narrow = above(-width / usual, -0.45, 0.05)
    dash = flat * above(-size, -LOW, 0.05)
    low = (1 - flat) * narrow * above(drop - size, -0.18, 0.06) * above(-size, -0.7, 0.05)
    tailed = above(size + 0.1 * height / width, 0.39, 0.05)
    marks: Floats = np.stack([low * (1 - tailed), low * tailed, dash], axis=1)
    marks[empty | (marks.sum(axis=1) < 0.01)] = 0
    return marks
