"""The shapes on a form's page, sorted by what people do with them: write in, tick, fill or write on."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.forms.detect.places import bounds_of, inside, window
from bukva.forms.detect.printed import INKED
from bukva.forms.straight_page import FINE
from bukva.imaging.blobs import grown
from bukva.regions.bubbles import find_bubbles, standing_apart
from bukva.regions.cells import apart, cell_at, in_rows
from bukva.regions.finder import find_regions

SCALE = 6  # pixels a mm at which regions are found: 150 dpi
WALL = 0.55  # mm to each side of a wall's middle that its ink may cover
SOLID = 0.45  # share of a box that only a barcode, a logo or a black mark inks
SMALLEST_CELL = (2.9, 3.7)  # mm
LOW_BOX = 5.5  # mm; a lower box may be only a gap in print
LARGEST_CELL = 11.5  # mm wide; a wider one takes more than a character
LARGEST_TICK = 7.5  # mm
EDGE = 4  # mm of the paper that no printer reaches
THICKEST_LINE = 0.7  # mm; a thicker one is an ornament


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
        coarse = cv2.resize(ink, None, fx=SCALE / FINE, fy=SCALE / FINE, interpolation=cv2.INTER_AREA)
        found = find_regions(np.asarray(coarse, np.uint8), step=1)
        inked = (ink > INKED / 2).view(np.uint8)
        bubbles = _lined_up(_completed(find_bubbles(ink, FINE) / FINE, ink))
        runs: list[Floats] = []
        boxes: list[Floats] = [found.boxes / SCALE]
        for run in (
            run
            for row in in_rows(_completed(np.vstack([bubbles[:0], *found.rows]) / SCALE, ink))
            for run in _runs(row)
        ):
            width, height = np.median(run[:, 2:], axis=0)
            is_cells = len(run) > 1 and width < min(LARGEST_CELL, 1.35 * height)
            is_ticks = (
                is_cells and height < 1.15 * SMALLEST_CELL[1] and run[1, 0] - run[0, 0] > 1.2 * width > height
            )
            if (
                not is_cells or is_ticks or inside(run, bubbles).mean() > 0.7
            ):  # a table may have a bubble in each cell
                boxes.append(run)
            elif not _is_lettering(run, ink):
                runs.append(_on_walls(run, ink))
        cells = np.vstack([bubbles[:0], *runs])
        rest: Floats = np.vstack(boxes)
        bubbles = bubbles[~inside(bubbles, cells)]
        rest = rest[~inside(rest, bubbles) | (rest[:, 2:].max(axis=1) > 1.3 * bubbles[:, 2].max(initial=0))]
        rest = _on_walls(
            rest[[(ink[window(bounds_of(box), WALL)] > INKED).mean() < SOLID for box in rest]], ink
        )
        small = rest[:, 2:].max(axis=1) < LARGEST_TICK
        square = small & (np.abs(np.log(rest[:, 2] / rest[:, 3])) < 0.2)
        crowding = _sides(rest, ink, 0.9).mean(axis=1) / (np.sort(_sides(rest, ink, 0))[:, 1] + 1)
        false = (rest[:, 2] < SMALLEST_CELL[1]) & (rest[:, 3] < LOW_BOX)
        false |= (small & (inside(rest, cells) | (crowding > 0.3) & (rest[:, 2] < rest[:, 3]))) | (
            (rest[:, 3] < LOW_BOX) & (crowding > 0.55)
        )
        ticks = standing_apart(rest[square & (crowding < 0.3)] * FINE, inked, FINE) / FINE
        lines = np.array([_whole_line(line, ink) for line in found.underlines / SCALE]).reshape(-1, 4)
        lines = lines[[_is_underline(line, ink) for line in lines]]
        return cls(runs, _lined_up(_completed(ticks, ink)), bubbles, rest[~square & ~false], lines)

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


def _is_lettering(run: Floats, ink: Bytes) -> bool:
    """Whether cells are only gaps in print: too small, too dark, or walled here and there by bold strokes."""
    size, within = np.median(run[:, 2:], axis=0), ink[window(bounds_of(run), 1)]
    if (size < SMALLEST_CELL).any() or (within > INKED).mean() > SOLID:
        return True
    if size[1] < LOW_BOX and np.median(within, axis=1).max() > INKED / 2:  # between two rows, on a rule
        return True
    if size[1] > LARGEST_TICK or any((ink[window(bounds_of(box), 0.3)] > INKED).mean() < 0.04 for box in run):
        return False
    if size[1] < LOW_BOX and len(run) < 4:
        return True
    sides = _sides(run, ink, 0)
    uneven = (sides.max(axis=1) > 1.7 * INKED) & (np.ptp(sides, axis=1) > 0.15 * sides.max(axis=1))
    # Its upright walls are as bold as its letters, or more letters touch its ends.
    left, top, right, bottom = bounds_of(run)
    bold = [
        (ink[window(np.array([x - 0.5, top, x + 0.5, bottom]))] > INKED).mean() > 0.45 for x in run[1:, 0]
    ]
    touched = _sides(np.array([[left, top, right - left, bottom - top]]), ink, 1)[0, 2:].max() > INKED / 3
    return bool(uneven.mean() > 0.5 and (touched or np.mean(bold) > 0.5))


def _sides(boxes: Floats, ink: Bytes, outside: float) -> Floats:
    """(n, 4): the mean ink along each side of each box, `outside` mm beyond it."""
    steps, ends = np.linspace(0.2, 0.8, 16), np.zeros(16)
    shares = np.array([(steps, ends), (steps, ends + 1), (ends, steps), (ends + 1, steps)]).transpose(0, 2, 1)
    outwards = (
        np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])[:, None, None]
        * (outside * FINE + np.arange(-2, 3))[:, None]
    )
    points = (boxes[:, None, None, :2] + boxes[:, None, None, 2:] * shares)[..., None, :] * FINE + outwards
    xs, ys = np.moveaxis(points.astype(int).clip(0, np.array(ink.shape[::-1]) - 1), -1, 0)
    return np.asarray(ink[ys, xs].max(axis=-1).mean(axis=-1))


def _completed(boxes: Floats, ink: Bytes) -> Floats:
    """`boxes`, with the fourth of each two by two of them if its outline is there: writing or blur has hidden it."""
    for _ in range(3):
        middles, sizes = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]
        new = []
        for way in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            beside, under = (_neighbours(middles, sizes, step) for step in np.diag(way))
            corners = np.flatnonzero((beside >= 0) & (under >= 0))
            fourth = np.hstack(
                [middles[beside[corners]] + middles[under[corners]] - middles[corners], sizes[corners]]
            )
            fourth[:, :2] -= sizes[corners] / 2
            free = ~inside(fourth, boxes)
            usual = np.sort(_sides(boxes[corners[free]], ink, 0))[:, 1]
            new.append(fourth[free][_sides(fourth[free], ink, 0).min(axis=1) > 0.4 * usual])
        if not any(map(len, new)):
            break
        boxes = np.vstack([boxes, apart(np.vstack(new) * FINE) / FINE])
    return boxes


def _lined_up(marks: Floats) -> Floats:
    """Marks on the lines of their neighbours, and of their size: a stroke over one displaces it."""
    lined, middles = marks.copy(), marks[:, :2] + marks[:, 2:] / 2
    for mark, middle in zip(lined, middles, strict=True):
        off = np.abs(middles - middle) / mark[2:]
        for way in (0, 1):
            mates = (off[:, way] < 0.45) & (off[:, 1 - way] < 5) & (np.abs(marks[:, 3] / mark[3] - 1) < 0.3)
            if mates.sum() > 2:
                mark[2 + way] = np.median(marks[mates, 2 + way])
                mark[way] = np.median(middles[mates, way]) - mark[2 + way] / 2
    return lined


def _neighbours(middles: Floats, sizes: Floats, step: Ints) -> Ints:
    """The nearest box of each one's own size in the direction `step`, or -1."""
    reaches = np.arange(0.9, 2.6, 0.4)[:, None] * step
    met = cell_at(
        np.hstack([middles - sizes / 2, sizes]) * FINE, (middles[:, None] + sizes[:, None] * reaches) * FINE
    )
    alike = (met >= 0) & (np.abs(np.log(sizes[met] / sizes[:, None])).max(axis=2, initial=0) < 0.15)
    alike &= np.abs((middles[met] - middles[:, None]) @ step[::-1]) < 0.7
    return np.where(alike.any(axis=1), met[np.arange(len(met)), alike.argmax(axis=1)], -1)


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
    return np.asarray(np.hstack([edges[0], edges[1] - edges[0]]) / FINE)


def _whole_line(line: Floats, ink: Bytes) -> Floats:
    """A solid line from its very end to end.

    Where writing closes a hole on it, it has passed for a wall; and the feet of the letters beside it have
    passed for more dashes of it.
    """
    along, above = (
        ink[window(np.array([0, line[1] + top, 1000, line[1] + top + 0.8]))].max(axis=0, initial=0)
        for top in (-0.4, -1.7)
    )
    start, stop = round(line[0] * FINE), round((line[0] + line[2]) * FINE)
    inked = along > np.median(along[start:stop]) / 2
    runs = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[(runs[:, 1] > start + FINE) & (runs[:, 0] < stop - FINE)]
    left, right, lengths = runs.min(initial=start), runs.max(initial=stop), runs[:, 1] - runs[:, 0]
    if 2 * lengths.max(initial=0) > stop - start:
        bare = np.array([(above[first:last] > INKED / 2).mean() < 0.5 for first, last in runs])
        own = runs[bare | (lengths == lengths.max())]
        left, right = own.min(), own.max()
    return np.array([left / FINE, line[1], (right - left) / FINE, 0])


def _is_underline(line: Floats, ink: Bytes) -> bool:
    """Whether a level line is no thick ornament, no side of a frame, no edge of print or of the paper."""
    left, y, right, _ = bounds_of(line).tolist()
    if not EDGE < y < len(ink) / FINE - EDGE:
        return False
    across = np.median(ink[window(np.array([left, y - 1.5, right, y + 1.5]))], axis=1)
    thick = across.max() > 2 * INKED and np.count_nonzero(across > 0.6 * across.max()) > THICKEST_LINE * FINE
    ends = (np.array([x - 2, top, x + 2, top + 6]) for x in (left, right) for top in (y - 7, y + 1))
    cornered = [(grown(ink[window(end)], 1, 3).min(axis=0) > INKED / 2).any() for end in ends]
    beside = (ink[window(np.array([left, top, right, top + 0.5]))].max(axis=0) for top in (y - 1.3, y + 0.8))
    in_words = np.mean(np.maximum(*beside) > max(0.4 * across.max(), INKED / 3)) > (
        0.6 if right - left > 25 else 0.3
    )
    return not (thick or in_words or any(cornered))
