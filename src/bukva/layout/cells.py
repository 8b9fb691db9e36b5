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
from bukva.runtime.compiled import kernel

if TYPE_CHECKING:
    from bukva.model.model import Model

FAINTEST = 48  # ink at a character's darkest; below it lies show-through and what an eraser leaves
SMALLEST = 0.003  # of the cell's height squared: the area of the smallest full stop; less is dust
INKED_OVER = 0.55  # share of a cell under ink that no character reaches
LOW = 0.45  # of the height of the characters beside it: anything lower is a mark
SHALLOW = 0.13  # of the cell's shorter side: ink that keeps this near the border is what is left of it
TRACE = 0.25  # of the cell's height: pale ink that spans this much is more than dust


@dataclass(frozen=True, slots=True)
class Cells:
    """What was written in each of n cells."""

    glyphs: list[Bytes]  # ink with no borders, cropped; of size 0 for an empty cell
    boxes: Ints  # (n, 4) x, y, width, height of the glyph on the page, or of the cell if it is empty
    empty: Flags
    faint: Flags  # empty, but with traces of a character too pale to read
    struck: Flags  # under a line through several cells, or inked over
    marks: Floats  # (n, 3) probabilities of . , - for a glyph of their size, else zeros
    border: Floats  # (n, 2) ink of the printed level and upright borders, 0 to 255


def cut_cells(ink: Bytes, rectangles: Floats | Ints) -> Cells:
    """Cut out the writing in each of `rectangles`, (n, 4): x, y, width, height along the borders' middles.

    List the cells of a row together, left to right. `ink` is left as it is. Cells 40 to 80 pixels high
    are read best and quickest.
    """
    given = np.asarray(rectangles, np.float64).reshape(-1, 4)
    count = len(given)
    if not count:
        no = np.zeros(0, bool)
        return Cells([], given.astype(int), no, no, no, np.zeros((0, 3)), np.zeros((0, 2)))
    page, origin = _surroundings(ink, given)
    local = given - (*origin, 0, 0)
    rows = _rows(given)
    border = erase_borders(page, local, rows)
    pixels, owners, struck, depth = share_ink(page, local)
    canvas, found = _paint(pixels, owners, count)
    peak, area = found[:, 5], found[:, 6]
    empty = (peak < FAINTEST) | (area < SMALLEST * given[:, 3] ** 2) | (depth < SHALLOW)
    boxes = np.where(
        empty[:, None], np.rint(given).astype(np.int64), found[:, :4] + np.array((*origin, 0, 0))
    )
    shapes = (found[:, 2:5] * ~empty[:, None]).tolist()
    glyphs = [
        canvas[start : start + width * height].reshape(height, width) for width, height, start in shapes
    ]
    faint = empty & (found[:, 2:4].max(axis=1) > TRACE * given[:, 3])
    cover = np.where(empty, 0, area / given[:, 2:].prod(axis=1))
    marks = _marks(boxes, given, rows, empty)
    struck = ((struck & (marks[:, 2] < 0.5)) | (cover > INKED_OVER)) & ~empty
    return Cells(glyphs, boxes, empty, faint, struck, marks, border)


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


@kernel
def _paint(pixels: Ints, owners: Ints, count: int) -> tuple[Bytes, Ints]:
    """The glyphs one after another at full contrast, and of each x, y, width, height, start, peak and area."""
    found = np.zeros((count, 7), np.int64)
    for pixel in range(len(pixels)):
        cell = owners[pixel]
        if cell >= 0:
            found[cell, 5] = max(found[cell, 5], pixels[pixel, 2])
    for pixel in range(len(pixels)):
        cell = owners[pixel]
        if cell >= 0 and 8 * pixels[pixel, 2] > found[cell, 5]:
            found[cell, 6] += 2 * pixels[pixel, 2] > found[cell, 5]
            for axis in range(2):
                place, low, size = pixels[pixel, axis], found[cell, axis], found[cell, axis + 2]
                found[cell, axis] = min(low, place) if size else place
                found[cell, axis + 2] = max(low + size, place + 1) - found[cell, axis]
    total = 0
    for cell in range(count):
        found[cell, 4] = total
        total += found[cell, 2] * found[cell, 3]
    canvas = np.zeros(total, np.uint8)
    for pixel in range(len(pixels)):
        cell = owners[pixel]
        if cell >= 0 and 8 * pixels[pixel, 2] > found[cell, 5]:
            at = (pixels[pixel, 1] - found[cell, 1]) * found[cell, 2] + pixels[pixel, 0] - found[cell, 0]
            canvas[found[cell, 4] + at] = pixels[pixel, 2] * 255 // found[cell, 5]
    return canvas, found


def crop(picture: Bytes, x: int, y: int, width: int, height: int) -> Bytes:
    """A part of `picture`, with zeros wherever it passes the edge."""
    part = picture[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    if part.shape == (height, width):
        return part
    padded = np.zeros((height, width), np.uint8)
    padded[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return padded


def _surroundings(ink: Bytes, rectangles: Floats) -> tuple[Bytes, tuple[int, int]]:
    """A copy of the part of the page around the cells, padded with paper, and where it starts."""
    margin = 3 * reach_for(rectangles)
    left, top = (int(low) - margin for low in rectangles[:, :2].min(axis=0))
    right, bottom = (int(high) + margin for high in (rectangles[:, :2] + rectangles[:, 2:]).max(axis=0))
    return crop(ink, left, top, right - left, bottom - top).copy(), (left, top)


def _rows(rectangles: Floats) -> Ints:
    """The number of the run of side-by-side cells that each cell is in."""
    (across, down), (width, height) = np.diff(rectangles[:, :2], axis=0).T, rectangles[:-1, 2:].T
    breaks = (np.abs(down) > height / 2) | (across < 0) | (across > 2.5 * width)
    return np.concatenate([[0], np.cumsum(breaks)])


def _marks(boxes: Ints, rectangles: Floats, rows: Ints, empty: Flags) -> Floats:
    """How likely each glyph is a full stop, a comma or a dash, by its size and its place in the row."""
    width, height = boxes[:, 2:].T / rectangles[:, 3]
    middle = (boxes[:, 1] - rectangles[:, 1]) / rectangles[:, 3] + height / 2
    # The row's taller glyphs set its scale; a faint imagined character stands in for a row that has none.
    say, imagined = (~empty & (height > 0.2)) * height**3, 0.005
    total = np.bincount(rows, say)[rows] + imagined
    usual = (np.bincount(rows, height * say)[rows] + 0.6 * imagined) / total
    centre = (np.bincount(rows, middle * say)[rows] + 0.5 * imagined) / total
    size, drop = height / usual, (middle - centre) / usual

    def above(value: Floats, limit: float, softness: float) -> Floats:
        return 0.5 + 0.5 * np.tanh((value - limit) / softness)

    flat = above(width / height, 1.7, 0.25) * above(width, 0.13, 0.02)
    narrow = above(-width / usual, -0.45, 0.05)
    dash = flat * above(-size, -LOW, 0.05) * above(middle, 0.27, 0.04)  # higher, it is the top of Г or 7
    low = (1 - flat) * narrow * above(drop - size, -0.18, 0.06) * above(-size, -0.7, 0.05)
    tailed = above(size + 0.1 * height / width, 0.39, 0.05)
    marks: Floats = np.stack([low * (1 - tailed), low * tailed, dash], axis=1)
    marks[empty | (marks.sum(axis=1) < 0.01)] = 0
    return marks
