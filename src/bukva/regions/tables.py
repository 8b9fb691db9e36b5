"""The rows, columns and merged cells of a ruled table, from the holes in its net of walls."""

from dataclasses import dataclass

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import weighted_median
from bukva.regions.cells import cell_at
from bukva.regions.walls import Walls

SMALLEST = 3000  # pixels of area; less is the inside of a letter
NEAR = 12  # pixels, at about 150 dpi, within which the sides of two cells are on one rule
WHOLE = 0.9  # share of a cell's side along which a rule is seen, for it to be no stroke of the writing
PRESENT = 0.7  # the same for a rule that is known from other cells: print wears away
ORDERLY = 0.6  # share of all the sides in its rows and columns that a table has
OVERRUN = 0.6  # row heights by which writing may run out of a table


@dataclass(frozen=True)
class RuledTable:
    """The n cells of a table, row by row. A merged cell comes once."""

    boxes: Floats  # (n, 4) x, y, width, height along the middles of the rules
    places: Ints  # (n, 4) row, column, and how many rows and columns it spans

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (self.places[:, :2] + self.places[:, 2:]).max(axis=0).tolist()
        return rows, columns

    @property
    def bounds(self) -> Floats:
        """x, y, width and height."""
        low = self.boxes[:, :2].min(axis=0)
        return np.append(low, (self.boxes[:, :2] + self.boxes[:, 2:]).max(axis=0) - low)

    @property
    def is_evident(self) -> bool:
        """Whether it can only be a table, rather than a few boxes or squared paper."""
        sides = self.boxes[:, 2:] / np.median(self.boxes[:, 3])
        squares = np.mean(np.abs(sides - 1).max(axis=1) < 0.15)
        has_names = (
            2 * np.count_nonzero((sides[:, 0] > 3.5) & (self.places[:, 3] == 1)) > self.shape[0]
        )  # a register
        return min(self.shape) > 1 and bool(has_names or squares < (0.7 if self.shape[1] < 15 else 0.3))

    def cover(self, page: Bytes, value: int) -> None:
        """Paint the table out of `page`, with the writing that runs over its frame."""
        margin = np.median(self.boxes[:, 3]) * np.array([OVERRUN, 0.15])
        (left, top), size = (self.bounds[:2] - margin).clip(0), self.bounds[2:] + 2 * margin
        page[round(top) : round(top + size[1]), round(left) : round(left + size[0])] = value


Rule = tuple[Floats, Floats]  # places along a rule, in order, and how far across the page it lies at each


def ruled_table(walls: Walls, holes: Floats) -> RuledTable | None:
    """The table that has `holes` among its cells, or None if they are in no such order."""
    if len(holes) < 2 or holes[:, 2:].prod(axis=1).sum() < SMALLEST:
        return None
    usual = weighted_median(holes[:, 3], holes[:, 2])
    holes = holes[holes[:, 3] > 0.3 * usual]  # lower ones lie between a stroke and a rule
    level, upright = _rules(holes), _rules(holes[:, [1, 0, 3, 2]])
    for _ in range(2):  # strokes that were taken for rules cut the other way's sides short
        upright = _real(upright, _seen(walls.upright.T, upright, level))
        level = _real(level, _seen(walls.level, level, upright))
    level = _without_strikes(level)
    floors = ((_seen(walls.level, level, upright) > PRESENT) | _closing(holes, level, upright))[1:-1]
    # Writing that runs over a faint rule hides it, but writing alone never spans a whole row.
    inked = _seen(walls.inked.T, upright, level) > WHOLE
    sides = ((_seen(walls.upright.T, upright, level) > PRESENT) | inked)[1:-1].T
    if floors.size + sides.size == 0 or floors.sum() + sides.sum() < ORDERLY * (floors.size + sides.size):
        return None
    places = _merged(floors, sides)
    ys, xs = _crossings(level, upright), _crossings(upright, level).T
    (top, left), (bottom, right) = places[:, :2].T, (places[:, :2] + places[:, 2:]).T
    low = np.stack([xs[top, left] + xs[bottom, left], ys[top, left] + ys[top, right]], 1) / 2
    high = np.stack([xs[top, right] + xs[bottom, right], ys[bottom, left] + ys[bottom, right]], 1) / 2
    return RuledTable(np.hstack([low, high - low]), places)


def _rules(holes: Floats) -> list[Rule]:
    """The level rules that the tops and bottoms of `holes` lie on."""
    along = np.tile(holes[:, 0] + holes[:, 2] / 2, 2)
    across = np.append(holes[:, 1], holes[:, 1] + holes[:, 3])
    order = np.argsort(across)
    along, across = along[order], across[order]
    starts = np.append(0, np.flatnonzero(np.diff(across) > NEAR) + 1)
    counts = np.diff(starts, append=len(across))
    # Each is a gentle curve through most of its points: the others lie on strokes beside the rule.
    lows = np.minimum.reduceat(along, starts)
    spans = np.maximum.reduceat(along, starts) + 1 - lows
    terms = (2 * (along - lows.repeat(counts)) / spans.repeat(counts) - 1)[:, None] ** np.arange(3)
    stiffness = np.diag([0, 10, 30]) * NEAR / spans[:, None, None]  # a short rule is straight
    fits = np.outer(across[starts + counts // 2] + across[starts + (counts - 1) // 2], (0.5, 0, 0))
    for tolerance in (NEAR, NEAR / 3, NEAR / 6):
        misses = across - (terms * fits.repeat(counts, 0)).sum(axis=1)
        weighted = (terms / (1 + (misses[:, None] / tolerance) ** 2))[:, :, None]
        squares = np.add.reduceat(weighted * terms[:, None], starts) + stiffness
        fits = np.linalg.solve(squares, np.add.reduceat(weighted * across[:, None, None], starts))[..., 0]
    knots = np.linspace(-1, 1, 9)
    places = lows[:, None] + np.outer(spans, knots + 1) / 2
    return list(zip(places, fits @ knots ** np.arange(3)[:, None], strict=True))


def _crossings(rules: list[Rule], others: list[Rule]) -> Floats:
    """(rules, others): how far across the page each rule lies where it meets each of the other way."""
    places = np.mean([other[1] for other in others], axis=1)
    return np.array([np.interp(places, *rule) for rule in rules])


def _seen(mask: Bytes, rules: list[Rule], others: list[Rule]) -> Floats:
    """(rules, others - 1): the share of each side of a cell that `mask` shows."""
    ends = _crossings(others, rules).T
    along = ends[:, :-1, None] + np.diff(ends)[:, :, None] * np.linspace(0.04, 0.96, 24)
    across = np.array([np.interp(places, *rule) for places, rule in zip(along, rules, strict=True)])
    slack = np.arange(-4, 5, 2)[:, None, None, None] * (1 + np.diff(ends)[:, :, None] / 400)  # paper bends
    rows = (across + slack).astype(int).clip(0, len(mask) - 1)
    return np.asarray(mask[rows, along.astype(int).clip(0, mask.shape[1] - 1)].max(axis=0).mean(axis=2))


def _closing(holes: Floats, level: list[Rule], upright: list[Rule]) -> Flags:
    """(level, upright - 1): the floors at which a hole as wide as their column ends."""
    xs, ys = _crossings(upright, level).T, _crossings(level, upright)
    middles = np.stack([xs[:, 1:] + xs[:, :-1], ys[:, 1:] + ys[:, :-1]], axis=-1) / 2
    over, under = (cell_at(holes, middles + np.array([0, way * NEAR * 0.7])) for way in (-1, 1))
    widths = np.append(holes[:, 2], 0)
    return np.asarray((over != under) & (np.maximum(widths[over], widths[under]) > WHOLE * np.diff(xs)))


def _real(rules: list[Rule], seen: Floats) -> list[Rule]:
    """The frame, and the rules that are whole along two cells, or along half of them."""
    real = np.count_nonzero(seen > WHOLE, axis=1) >= min(2, seen.shape[1] / 2)
    real[[0, -1]] = True
    return [rule for rule, keep in zip(rules, real, strict=True) if keep]


def _without_strikes(level: list[Rule]) -> list[Rule]:
    """A line that cuts a row of the usual height in two strikes it out, unless it is in the heading."""
    ys = np.array([rule[1].mean() for rule in level])
    cuts = np.flatnonzero(ys[3:] - ys[1:-2] < 1.2 * np.median(np.diff(ys))) + 2
    return [rule for index, rule in enumerate(level) if index not in cuts]


def _merged(floors: Flags, sides: Flags) -> Ints:
    """Each cell's place, given which inner floors (rows - 1, columns) and sides (rows, columns - 1) exist."""
    free = np.ones((len(sides), floors.shape[1]), bool)
    places = []
    for row, column in np.ndindex(free.shape):
        if free[row, column]:
            bottom, right = row + 1, column + 1
            while right < free.shape[1] and free[row, right] and not sides[row, right - 1]:
                right += 1
            while (
                bottom < len(free)
                and not floors[bottom - 1, column:right].any()
                and not sides[bottom, column : right - 1].any()
            ):
                bottom += 1
            free[row:bottom, column:right] = False
            places.append((row, column, bottom - row, right - column))
    return np.array(places)
