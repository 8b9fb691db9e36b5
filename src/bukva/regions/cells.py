"""Cells for one character each: closed ones, whatever is written over them, and those of combs."""

from collections.abc import Iterator

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown
from bukva.regions.walls import SHORTEST, Walls

ASPECTS = (0.45, 1.9)  # width over height of a cell
TALLEST = 13 * SHORTEST  # pixels
ALIKE = 0.05  # shapes whose sides differ by less than this share, and a pixel, are of one size
WALLED = 0.7  # share of each side that must be seen
MOST_SIZES = 12  # of cells on one page
NARROWEST = 18  # pixels between teeth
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
    floors, sides = closed(walls.inked, 1, 5), grown(closed(walls.inked, 5, 1), 1, 5)
    for seeds in common_sizes(holes):
        seeds = seeds[~overlapping(seeds, cells)]
        if in_company(seeds, reach=4).any():
            size = np.median(seeds[:, 2:], axis=0)
            sizes.append((size, inked := _walled(floors, sides, *size)))
            cells = np.vstack([cells, (own := continued(seeds, inked))[~overlapping(own, cells)]])
    for size, inked in sizes:  # only now, or one size would take the cells of another that is near it
        own = walls.real(best_places(_walled(walls.level, walls.upright, *size), *size))
        if len(own := apart(own[~overlapping(own, cells)])):
            cells = np.vstack([cells, (own := continued(own, inked))[~overlapping(own, cells)]])
    return cells


def continued(boxes: Floats, fits: Flags) -> Floats:
    """`boxes` of one size, with more at each next place in their rows, for as long as `fits` holds there."""
    steps = np.concatenate([np.diff(row[:, 0]) for row in in_rows(boxes)])
    steps = steps[steps < 2.5 * boxes[0, 2]]
    pitch = np.array([np.median(steps) if len(steps) else 0, 0, 0, 0])
    new = boxes
    while len(new):
        new = np.vstack([new - pitch, new + pitch])
        xs, ys = (new[:, :2] + new[:, 2:] / 2).astype(int).clip(0, np.array(fits.shape[::-1]) - 1).T
        new = apart(new[fits[ys, xs] & ~overlapping(new, boxes) & (xs > 0) & (xs < fits.shape[1] - 1)])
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


def _walled(level: Bytes, upright: Bytes, width: float, height: float) -> Flags:
    """The middles of the rectangles of this size that have four walls."""
    across, down = round(width / 2), round(height / 2)
    floors, sides = (
        np.pad(cv2.blur(grown(mask, *slack) * np.uint8(255), length), ((down, down), (across, across)))
        for mask, slack, length in (
            (level, (3, 1), (2 * across - 5, 1)),
            (upright, (1, 3), (1, 2 * down - 5)),
        )
    )
    seen = np.minimum(floors[: -2 * down], floors[2 * down :])[:, across:-across]
    seen = np.minimum(seen, np.minimum(sides[:, : -2 * across], sides[:, 2 * across :])[down:-down])
    return np.asarray(seen > 255 * WALLED)


def best_places(fits: Flags, width: float, height: float) -> Floats:
    """A box about the middle of each patch of `fits`, from the largest. One that could slide far is no shape."""
    patches = Blobs.of(fits)
    boxes = patches.boxes[np.argsort(-patches.areas)]
    boxes = boxes[(boxes[:, 2:] < 0.5 * np.array([width, height])).all(axis=1)]
    size = np.tile([width, height], (len(boxes), 1))
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - size) / 2, size])


def comb_cells(walls: Walls, xs: Ints, ys: Ints) -> Floats:
    """(n, 4) cells between the evenly spaced teeth that stand on a line, if it has any."""
    if len(xs) < 4 * NARROWEST:
        return np.zeros((0, 4))
    above = walls.inked[(ys - np.arange(SHORTEST)[:, None]).clip(0), xs]
    above[0] = 1
    standing = closed(above, 7, 1)[4:7].all(axis=0)  # teeth may be dotted
    posts = np.flatnonzero(np.diff(standing, prepend=False, append=False)).reshape(-1, 2).mean(axis=1)
    for start, end in (
        ((1, len(xs) - 1), (posts[0], posts[-1])) if len(posts) > 2 and standing.mean() < 0.4 else ()
    ):
        counts = np.arange(
            max(3, int(0.4 * len(posts))), min(len(posts) + 3, int((end - start) / NARROWEST) + 1)
        )
        places = (posts - start) / (end - start) * counts[:, None]  # in pitches, for each count of cells
        teeth = np.rint(places)
        teeth = np.sort(teeth * ((np.abs(places - teeth) < WOBBLE) & (teeth < counts[:, None])))
        seen = np.count_nonzero(np.diff(teeth, prepend=0), axis=1)
        chance = (len(posts) / counts * 2 * WOBBLE) ** seen  # among many strokes, a few lie anywhere
        for count in counts[(seen >= TEETH * (counts - 1)) & (chance < 0.035)][::-1]:
            if (pitch := (end - start) / count) < TALLEST / COMB_HEIGHT / 1.5:
                lefts, height = start + pitch * np.arange(count), COMB_HEIGHT * pitch
                tops = ys[(lefts + pitch / 2).astype(int)] - height
                return np.stack(np.broadcast_arrays(lefts + xs[0], tops, pitch, height), 1)
    return np.zeros((0, 4))


def in_rows(cells: Floats) -> list[Floats]:
    """The rows of `cells` from top to bottom, each from left to right. A row may bend as paper does."""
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
