"""Finds closed cells, in tables or apart, with no template.

Holes in the ink suggest the sizes of cells. Every place where four walls of such a size stand is then a
cell, whether or not the writing has cut its hole in two or the print has left it open.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown
from bukva.imaging.ink import shrink
from bukva.imaging.rules import FAINT
from bukva.regions.straighten import MARGIN

SMALLEST = 16  # pixels a side: under 3 mm at 150 dpi
ASPECTS = (0.45, 1.9)  # width over height of a cell for one character
ALIKE = 0.1  # cells whose sides differ by less than this share are of one size
WALLED = 0.72  # share of each side that must be inked
MOST_SIZES = 6


def find_boxes(ink: Bytes, pen: float, writing: float) -> Floats:
    """(n, 4) x, y, width and height along the middles of the walls of cells fit for `writing` pixels."""
    step = 2 if min(ink.shape) > 600 and pen > 1.8 else 1
    mask = (shrink(ink, step) > FAINT * 0.8).view(np.uint8)
    _close_cropped_table(mask, MARGIN // step)
    taken = np.zeros(mask.shape, bool)
    found: list[Floats] = []
    frames: list[Floats] = []  # holes that fill the picture: a lone box, if there are no other cells
    smallest = max(SMALLEST, 0.55 * writing) / step
    for gap, bridged in _bridgings(mask, pen / step, writing / step):
        holes = _holes(bridged, smallest, spread=0.4 * gap + 1)
        frames += list(holes[(holes[:, 2:] > 0.8 * (np.array(mask.shape[::-1]) - 2 * MARGIN / step)).all(1)])
        for _ in range(MOST_SIZES):
            holes = holes[~_touching(taken, holes) & (holes[:, 2:].min(axis=1) >= smallest)]
            alike = _commonest_size(holes)
            if not _in_company(holes[alike], reach=3.3).any():
                break
            cells = _walled(closed(mask, 1, gap + 1), closed(mask, gap + 1, 1), holes[alike])
            cells = cells[~_touching(taken, cells)]
            cells, holes = cells[_in_company(cells)], holes[~alike]
            for left, top, width, height in cells.astype(int).tolist():
                taken[max(top, 0) : top + height + 1, max(left, 0) : left + width + 1] = True
            if len(cells):  # much smaller holes than these are gaps between cells, or the writing's own
                smallest = max(smallest, 0.65 * float(cells[0, 2:].min()))
                found.append(cells)
        if found and np.count_nonzero(mask & ~grown(taken.view(np.uint8), 9, 9)) < 0.03 * np.count_nonzero(
            mask
        ):
            break
        if found:  # bridging wider gaps makes false holes between true cells
            smallest = max(smallest, 0.85 * float(found[0][0, 2:].min()))
    cells = np.vstack([np.zeros((0, 4)), *(found or frames[:1])])
    return np.asarray(cells * step + np.array([1, 1, 0, 0]) * (step - 1) / 2)


def _bridgings(mask: Bytes, pen: float, writing: float) -> Iterator[tuple[float, Bytes]]:
    """Gaps, and `mask` with such gaps bridged: for solid walls, then for dotted ones, then for dashed."""
    solid = grown(mask, 3, 3)
    yield 1, solid
    blobs = Blobs.of(mask)
    small = blobs.boxes[:, 2:].max(axis=1) <= max(4 * pen, 0.3 * writing)
    if small.sum() > 30:
        dots = blobs.mask_of(small)
        for gap in (2 + 2 * pen, 4 + 4 * pen):
            yield gap, solid | grown(dots, gap, gap)


def _close_cropped_table(mask: Bytes, margin: int) -> None:
    """Give an outer border to a table whose lines run off the picture."""
    inner = mask[margin:-margin, margin:-margin]
    if min(inner.shape) < 3 * SMALLEST:
        return
    middles = (way[len(way) // 8 : -len(way) // 8, :: 1 + way.shape[1] // 100] for way in (inner, inner.T))
    if all(((way[1:] | way[:-1]).mean(axis=1) > 0.97).any() for way in middles):
        inner[[0, -1]] = inner[:, [0, -1]] = 1


def cell_at(cells: Floats, points: Floats) -> Ints:
    """The index of the cell that each point lies in, or -1."""
    corners = np.rint(np.hstack([cells[:, :2], cells[:, :2] + cells[:, 2:]]) / 3).astype(int).clip(0)
    corners += 1  # an empty rim takes the points that lie outside
    home = np.full(corners[:, :1:-1].max(axis=0) + 1, -1, np.int32)
    for number, (left, top, right, bottom) in enumerate(corners.tolist()):
        home[top:bottom, left:right] = number
    xs, ys = (points / 3 + 1).astype(int).clip(0, np.array(home.shape[::-1]) - 1).T
    return np.asarray(home[ys, xs])


def _touching(taken: Flags, boxes: Floats) -> Flags:
    """Which boxes reach well into the area that is taken."""
    inside = boxes[:, None, :2] + boxes[:, None, 2:] * np.array(
        [[0.2, 0.2], [0.8, 0.2], [0.2, 0.8], [0.8, 0.8]]
    )
    xs, ys = inside.astype(int).clip(0, np.array(taken.shape[::-1]) - 1).T
    return np.asarray(taken[ys, xs].any(axis=0))


def _holes(mask: Bytes, smallest: float, spread: float) -> Floats:
    """The square-cornered holes of a cell's proportions, each widened to the middle of walls `spread` thick."""
    holes = []
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline, oriented=True) < 0.4 * smallest**2:  # an outer outline's is negative
            continue
        left, top, width, height = cv2.boundingRect(outline)
        square_cornered = cv2.contourArea(cv2.convexHull(outline)) > 0.93 * (width - 1) * (height - 1)
        if square_cornered and ASPECTS[0] < width / height < ASPECTS[1]:
            holes.append((left - spread, top - spread, width - 1 + 2 * spread, height - 1 + 2 * spread))
    return np.array(holes).reshape(-1, 4)


def _commonest_size(holes: Floats) -> Flags:
    """The holes of the size that covers most of the page."""
    if not len(holes):
        return np.zeros(0, bool)
    sizes = np.log(holes[:, 2:])
    alike = np.abs(sizes[:: 1 + len(holes) // 100, None] - sizes).max(axis=2) < ALIKE
    return np.asarray(alike[(alike @ holes[:, 2:].prod(axis=1) * (alike.sum(axis=1) > 1)).argmax()])


def _walled(level: Bytes, upright: Bytes, holes: Floats) -> Floats:
    """Every rectangle of the size of `holes` that has four walls."""
    width, height = np.median(holes[:, 2:], axis=0)
    step = max(1, int(min(width, height) / 22))
    slack = 2 * max(1, round(0.05 * min(width, height) / step)) + 1
    across, down = round(width / step / 2), round(height / step / 2)

    def inked(mask: Bytes, rows: int, columns: int) -> Bytes:
        small = cv2.compare(shrink(mask * np.uint8(255), step), np.zeros(1), cv2.CMP_GT)
        thick = grown(np.asarray(small), slack if rows == 1 else 1, slack if columns == 1 else 1)
        share = cv2.blur(thick, (columns, rows), borderType=cv2.BORDER_CONSTANT)
        return np.pad(share, ((down, down), (across, across)))

    floors, walls = inked(level, 1, 2 * across - 1), inked(upright, 2 * down - 1, 1)
    sides = [floors[: -2 * down, across:-across], floors[2 * down :, across:-across]]
    sides += [walls[down:-down, : -2 * across], walls[down:-down, 2 * across :]]
    places = Blobs.of(np.minimum.reduce(sides) > 255 * WALLED)
    # A whole hole gives its cell's place exactly.
    xs, ys = ((holes[:, :2] + holes[:, 2:] / 2) / step).astype(int).T
    seeded = places.labels[ys.clip(max=len(places.labels) - 1), xs.clip(max=places.labels.shape[1] - 1)] - 1
    if 2 * np.count_nonzero(seeded >= 0) <= len(holes):
        return holes[:0]
    others = []
    for place in sorted(set(range(len(places.areas))) - set(seeded.tolist())):
        window = places.window(place)
        inked_in_all = np.sum([side[window] for side in sides], axis=0) * (places.labels[window] == place + 1)
        best = np.argwhere(inked_in_all > inked_in_all.max() - 12)[:, ::-1]
        # In solid ink or close print a rectangle fits all over; between real walls it cannot slide far.
        if (np.ptp(best, axis=0) * step < 0.45 * np.array([width, height])).all():
            x, y = (places.boxes[place, :2] + best.mean(axis=0) + 0.5) * step - 0.5
            others.append((-float(inked_in_all.max()), x - width / 2, y - height / 2, width, height))
    cells = np.vstack([holes[seeded >= 0], *(cell[1:] for cell in sorted(others))])
    return _apart(cells, len(cells) - len(others))


def _apart(cells: Floats, sure: int) -> Floats:
    """`cells` without those after the first `sure` that overlap an earlier one."""
    keep = np.ones(len(cells), bool)
    for index in range(sure, len(cells)):
        overlaps = (np.abs(cells[:index, :2] - cells[index, :2]) < 0.75 * cells[index, 2:]).all(axis=1)
        keep[index] = not (overlaps & keep[:index]).any()
    return cells[keep]


def _in_company(cells: Floats, reach: float = 2.2) -> Flags:
    """Which cells have another within `reach` cells; none, if they are scattered like letters' holes."""
    if not len(cells):
        return np.zeros(0, bool)
    steps = np.arange(0.9, reach, 0.6)
    probes = np.array([(way * step, 0) for way in (-1, 1) for step in steps])
    probes = np.vstack([probes, probes[np.abs(probes[:, 0]) < reach - 0.5, ::-1]])
    points = cells[:, None, :2] + cells[:, None, 2:] * (0.5 + probes)
    met = cell_at(cells, points.reshape(-1, 2)).reshape(len(cells), -1)
    in_line = (np.abs(cells[met, :2] - cells[:, None, :2]) < 0.2 * cells[:, None, 2:]).any(axis=2)
    neighbours = np.count_nonzero(np.diff(np.sort(np.where(in_line, met, -1)), prepend=-1), axis=1)
    orderly = neighbours.sum() >= min(1.5 * len(cells), 2 * len(cells) - 2)
    return np.asarray((neighbours > 0) & orderly)
