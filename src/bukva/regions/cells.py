"""Cells for one character each: closed ones, whatever is written over them, and those of combs."""

from collections.abc import Iterator

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown
from bukva.regions.walls import SHORTEST, Walls, means
from bukva.runtime.compiled import kernel

ASPECTS = (0.45, 1.9)  # width over height of a cell
TALLEST = 13 * SHORTEST  # pixels
ALIKE = 0.05  # shapes whose sides differ by less than this share, and a pixel, are of one size
WALLED = 0.7  # share of each side that must be seen
MOST_SIZES = 12  # of cells on one page
NARROWEST = 18  # pixels between teeth
SHORTEST_TOOTH = 6  # pixels
TOOTH_GAP = 7  # pixels; a dotted tooth has only shorter gaps
TEETH = 0.88  # share of a comb's teeth that must be seen
WOBBLE = 0.11  # pitches by which a tooth may miss its place
COMB_HEIGHT = 1.3  # pitches: the room that writing takes over a comb


def closed_cells(walls: Walls, holes: Floats) -> Floats:
    """(n, 4) cells. A size that several holes share is looked for everywhere, since writing spoils holes."""
    aspects = holes[:, 2] / holes[:, 3]
    holes = holes[(aspects > ASPECTS[0]) & (aspects < ASPECTS[1]) & (holes[:, 3] < TALLEST)]
    cells, sizes = np.zeros((0, 4)), []
    if len(holes) < 2:
        return cells
    inked = grown(closed(walls.inked, 1, 5), 3, 1), grown(closed(walls.inked, 5, 1), 1, 7)
    for seeds in common_sizes(holes):
        seeds = seeds[~overlapping(seeds, cells)]
        if in_company(seeds, reach=4).any():
            sizes.append(np.median(seeds[:, 2:], axis=0))
            cells = np.vstack([cells, (own := _continued(seeds, *inked))[~overlapping(own, cells)]])
    for size in sizes:  # only now, or one size would take the cells of another that is near it
        own = walls.real(best_places(_walled(walls, *size), *size))
        if len(own := apart(own[~overlapping(own, cells)])):
            cells = np.vstack([cells, (own := _continued(own, *inked))[~overlapping(own, cells)]])
    return cells


def _continued(boxes: Floats, floors: Bytes, sides: Bytes) -> Floats:
    """`boxes` of one size, with more at each next place in their rows, for as long as four walls are there."""
    across, down = np.rint(np.median(boxes[:, 2:], axis=0) / 2).astype(int).tolist()
    walls = (
        (floors, [(0, -down), (0, down)], (across - 3, 0)),
        (sides, [(-across, 0), (across, 0)], (0, down - 3)),
    )
    steps = np.concatenate([np.diff(row[:, 0]) for row in in_rows(boxes)])
    steps = steps[steps < 2.5 * boxes[0, 2]]
    pitch = np.array([np.median(steps) if len(steps) else 0, 0, 0, 0])
    new = boxes
    while len(new):
        new = np.vstack([new - pitch, new + pitch])
        middles = (new[:, :2] + new[:, 2:] / 2).astype(int)
        fits = (middles[:, 0] > 0) & (middles[:, 0] < floors.shape[1] - 1) & ~overlapping(new, boxes)
        for mask, offsets, reach in walls:
            at = middles[:, None] + offsets
            fits &= (means(mask, at - reach, at + reach + 1) > WALLED).all(axis=1)
        new = apart(new[fits])
        boxes = np.vstack([boxes, new])
    return boxes


def common_sizes(boxes: Floats) -> Iterator[Floats]:
    """The boxes of each size that comes more than once, from the size that covers most of the page."""
    for _ in range(MOST_SIZES):
        sizes = np.log(boxes[:, 2:] + 1 / ALIKE)
        alike = np.abs(sizes[:: 1 + len(boxes) // 100, None] - sizes).max(axis=2, initial=0) < ALIKE
        cover = alike @ boxes[:, 2:].prod(axis=1) * (alike.sum(axis=1) > 1)
        if not cover.any():
            return
        yield boxes[alike[cover.argmax()]]
        boxes = boxes[~alike[cover.argmax()]]


def _walled(walls: Walls, width: float, height: float) -> Flags:
    """The middles of the rectangles of this size that have four walls."""
    across, down = round(width / 2), round(height / 2)
    floors, sides = (
        cv2.blur(grown(mask, *slack) * np.uint8(255), length) > int(255 * WALLED)
        for mask, slack, length in (
            (walls.level, (3, 1), (2 * across - 5, 1)),
            (walls.upright, (1, 3), (1, 2 * down - 5)),
        )
    )
    fits, rows, columns = np.zeros_like(floors), slice(down, -down), slice(across, -across)
    fits[rows, columns] = floors[: -2 * down, columns] & floors[2 * down :, columns]
    fits[rows, columns] &= sides[rows, : -2 * across] & sides[rows, 2 * across :]
    return fits


def best_places(fits: Flags, width: float, height: float) -> Floats:
    """A box about the middle of each patch of `fits`, from the largest. One that could slide far is no shape."""
    patches = Blobs.of(fits)
    boxes = patches.boxes[np.argsort(-patches.areas)]
    boxes = boxes[(boxes[:, 2:] < 0.5 * np.array([width, height])).all(axis=1)]
    size = np.tile([width, height], (len(boxes), 1))
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - size) / 2, size])


def comb_cells(walls: Walls, xs: Ints, ys: Ints) -> Floats:
    """(n, 4) cells between the evenly spaced teeth that stand on a line, if it has any."""
    start, pitch, count = _teeth(walls.inked, int(xs[0]), ys) if len(xs) >= 4 * NARROWEST else (0, 0, 0)
    if not count:
        return np.zeros((0, 4))
    lefts, height = start + pitch * np.arange(count), COMB_HEIGHT * pitch
    tops = ys[(lefts + pitch / 2).astype(int)] - height
    return np.stack(np.broadcast_arrays(lefts + xs[0], tops, pitch, height), 1)


@kernel
def _teeth(inked: Bytes, left: int, ys: Ints) -> tuple[float, float, int]:
    """Where the comb on the line from `left` through rows `ys` starts, its pitch, and its count of cells."""
    posts, found, width, covered = np.empty(len(ys)), 0, 0, 0
    for x in range(len(ys) + 1):
        gap, rise = 0 if x < len(ys) else TOOTH_GAP, 1
        while gap < TOOTH_GAP and rise <= SHORTEST_TOOTH + TOOTH_GAP - 1:
            gap, rise = 0 if inked[max(ys[x] - rise, 0), left + x] else gap + 1, rise + 1
        if gap < TOOTH_GAP:
            width += 1
        elif width:
            posts[found] = x - width / 2
            found, covered, width = found + 1, covered + width, 0
    for ends in range(2 if found > 2 and covered < 0.4 * len(ys) else 0):  # the line's, or its outer posts
        start, end = (posts[0], posts[found - 1]) if ends else (1.0, len(ys) - 1.0)
        for count in range(min(found + 2, int((end - start) / NARROWEST)), max(2, int(0.4 * found) - 1), -1):
            pitch, seen, last = (end - start) / count, 0, 0
            for post in range(found):
                place = (posts[post] - start) / pitch
                tooth = int(place + 0.5)
                if last < tooth < count and abs(place - tooth) < WOBBLE:
                    seen, last = seen + 1, tooth
            chance = (found / count * 2 * WOBBLE) ** seen  # among many strokes, a few lie anywhere
            if seen >= TEETH * (count - 1) and chance < 0.035 and pitch < TALLEST / COMB_HEIGHT / 1.5:
                return start, pitch, count
    return 0.0, 0.0, 0


def in_rows(cells: Floats) -> list[Floats]:
    """The rows of `cells` from top to bottom, each from left to right. A row may bend as paper does."""
    rows: list[list[int]] = []
    ends: list[float] = []
    for cell, (_, top, _, height) in sorted(enumerate(cells.tolist()), key=lambda cell: cell[1][0]):
        middle = top + height / 2
        off = [abs(end - middle) for end in ends]
        if not rows or min(off) >= 0.4 * height:
            rows.append([cell])
            ends.append(middle)
        else:
            rows[row := off.index(min(off))].append(cell)
            ends[row] = middle
    return sorted((cells[row] for row in rows), key=lambda row: float(row[:, 1].mean()))


def cell_at(cells: Floats, points: Floats) -> Ints:
    """The index of the cell that each point lies in, or -1."""
    corners = np.rint(np.hstack([cells[:, :2], cells[:, :2] + cells[:, 2:]]) / 3).astype(int).clip(0)
    corners += 1  # an empty rim takes the points that lie outside
    home = np.full(corners[:, :1:-1].max(axis=0, initial=0) + 1, -1, np.int32)
    for number, (left, top, right, bottom) in enumerate(corners.tolist()):
        home[top:bottom, left:right] = number
    xs, ys = np.moveaxis((points / 3 + 1).astype(int).clip(0, np.array(home.shape[::-1]) - 1), -1, 0)
    return np.asarray(home[ys, xs])


def overlapping(boxes: Floats, others: Floats) -> Flags:
    """Which of `boxes` have their middle, or a point half way from it to a corner, in one of `others`."""
    probes = np.array([[2, 2], [1, 1], [3, 1], [1, 3], [3, 3]]) / 4
    return np.asarray((cell_at(others, boxes[:, None, :2] + boxes[:, None, 2:] * probes) >= 0).any(axis=1))


def apart(boxes: Floats) -> Floats:
    """`boxes` without those that overlap an earlier one."""
    taken = np.zeros(((boxes[:, :2] + boxes[:, 2:]).max(axis=0, initial=0)[::-1] + 1).astype(int), bool)
    cores = np.hstack([boxes[:, :2] + 0.12 * boxes[:, 2:], boxes[:, :2] + 0.88 * boxes[:, 2:]])
    kept = []
    for index, (left, top, right, bottom) in enumerate(cores.astype(int).clip(0).tolist()):
        if not taken[top:bottom, left:right].any():
            taken[top:bottom, left:right] = True
            kept.append(index)
    return boxes[kept]


def in_company(cells: Floats, reach: float) -> Flags:
    """Which cells have another in line with them, within `reach` cells."""
    steps = np.arange(0.9, reach, 0.6)[:, None, None] * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    met = cell_at(cells, cells[:, None, :2] + cells[:, None, 2:] * (0.5 + steps.reshape(-1, 2)))
    in_line = (np.abs(cells[met, :2] - cells[:, None, :2]) < 0.2 * cells[:, None, 2:]).any(axis=2)
    return np.asarray((in_line & (met >= 0)).any(axis=1))
