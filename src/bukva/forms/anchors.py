"""Anchors are patches of a blank's print. Found in a scan, they pin the page down to a fraction of a pixel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.forms.frame import COARSE, cut_out, has_borders, mapped, softened
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field
from bukva.imaging.ink import shrink
from bukva.runtime.compiled import inner, kernel
from bukva.runtime.lanes import LANES, load, spread, store

SEARCH = 10  # coarse pixels around its expected place in which an anchor is looked for: under half a pitch
ANCHORS = 32  # of print, and as many again of cells; on flat paper more cost time and add nothing
SPARE = 96  # more of each, for bent paper
LIKE_PRINT, LIKE_CELLS = 0.6, 0.3  # correlation at which an anchor is found; cells have writing in them
CLEAR = 0.8  # correlation at which its place is exact enough to show a curl
SURE, ENOUGH = 0.8, 0.55  # share of anchors found: to stop looking, and to accept the page at all
SAME_PRINT = 0.88  # share of the anchors on text and marks; a mark or two may be torn off
# Coarse pixels over which the print moves as one, and the weight of each: a lens or a bow, and a curled corner.
BENDS = ((55.0 * COARSE, 1.0), (20.0 * COARSE, 0.12))
FLAT = 0.2 * COARSE  # coarse pixels: on flat paper four anchors in five lie nearer their places than this
STRAY = 0.5 * COARSE  # coarse pixels from where the others put it, past which an anchor is on something else
MOVED = COARSE  # coarse pixels off their place on a straightened page, past which cells are another form's
_SHIFTS = 2 * SEARCH + 1  # each way; across, they fit in two vectors


@dataclass(frozen=True)
class Anchors:
    """The anchors of one page, in coarse pixels."""

    ink: Bytes  # softened
    unwritten: Bytes  # 0 well inside the cells, where the writing is, and 255 elsewhere
    boxes: Ints  # (n, 4) x, y, width, height
    of_cells: Flags  # or else of text and marks
    spare: Ints  # more boxes
    in_fields: Ints  # (n, 5): a few boxes of each field with a cell for a character, and the field's index


@dataclass(frozen=True)
class Placement:
    """Where a page lies in a scan."""

    matrix: Floats  # from the blank's coarse pixels to the scan's
    score: float  # share of the anchors found
    same_print: bool  # nearly all the text and marks are there, whatever became of the cells
    places: Floats  # of the anchors found, and the weights that give the bend from them
    weights: Floats
    bends: int = 1  # how many of `BENDS` it follows

    def bent(self, columns: Floats, rows: Floats) -> Floats:
        """(rows, columns, 2): where `matrix` must be applied to reach the print at each point of a grid."""
        bend = np.zeros((2, len(rows), len(columns)))
        for reach, weight in BENDS[: self.bends]:
            across = _closeness(columns, self.places[:, 0], reach)
            bend += (weight * _closeness(rows, self.places[:, 1], reach) * self.weights.T[:, None]) @ across.T
        return np.stack([columns + bend[0], rows[:, None] + bend[1]], axis=2)


def choose_anchors(ink: Bytes, fields: Sequence[tuple[Field, Floats]], count: int = ANCHORS) -> Anchors:
    """The anchors of a blank with this coarse ink, and these fields with their cells in fine pixels."""
    soft, outside, unwritten = softened(ink), np.full_like(ink, 255), np.full_like(ink, 255)
    for field, cells in fields:
        for x, y, width, height in np.rint(cells * COARSE / FINE).astype(int).tolist() * (
            field.shape != "word"
        ):
            cv2.rectangle(outside, (x - COARSE, y - COARSE), (x + width + COARSE, y + height + COARSE), 0, -1)
            cv2.rectangle(unwritten, (x + 3, y + 3), (x + width - 3, y + height - 3), 0, -1)
    printed = _spread(_print_anchors(soft, outside), count + SPARE)
    by_field = [_cell_anchors(soft, field, cells) for field, cells in fields]
    celled = _spread([box for boxes in by_field for box in boxes], count + SPARE)
    in_fields = [
        (*box, index)
        for index, ((field, _), boxes) in enumerate(zip(fields, by_field, strict=True))
        if field.is_written and not field.free
        for box in boxes[:: len(boxes) // 3 + 1]
    ]
    boxes = np.array(printed[:count] + celled[:count], np.int64).reshape(-1, 4)
    spare = np.array(printed[count:] + celled[count:], np.int64).reshape(-1, 4)
    of_cells = np.arange(len(boxes)) >= len(printed[:count])
    return Anchors(soft, unwritten, boxes, of_cells, spare, np.array(in_fields, np.int64).reshape(-1, 5))


def _print_anchors(ink: Bytes, outside: Bytes) -> list[tuple[int, ...]]:
    """Patches of text and marks that have detail in both directions and stay clear of the cells."""
    width, height = 11, 5  # mm
    detail = cv2.blur(
        shrink(cast(Bytes, cv2.cornerMinEigenVal(shrink(ink, 2), 3)), COARSE // 2), (width, height)
    )
    detail[cv2.blur(shrink(outside, COARSE), (width, height)) < 225] = 0
    detail[:height], detail[-height:], detail[:, : width // 2], detail[:, -width // 2 :] = 0, 0, 0, 0
    found: list[tuple[int, ...]] = []
    floor = max(0.08 * float(detail.max()), 1e-6)
    while len(found) < 300 and (peak := cv2.minMaxLoc(detail))[1] > floor:
        x, y = peak[3]
        found.append(tuple(COARSE * length for length in (x - width // 2, y - height // 2, width, height)))
        detail[max(y - height, 0) : y + height, max(x - width, 0) : x + width] = 0
    return found


def _cell_anchors(ink: Bytes, field: Field, cells: Floats) -> list[tuple[int, ...]]:
    """Patches of up to three cells with their borders, or two corners of a free field."""
    cells = cells * COARSE / FINE
    if not has_borders(field):
        return []
    if field.free:
        side = 8 * COARSE
        patches = [(*corner - side / 2, side, side) for corner in (cells[0, :2], cells[0, :2] + cells[0, 2:])]
    else:
        patches = []
        for first in sorted({*range(0, len(cells) - 3, 3), max(len(cells) - 3, 0)}):
            few = cells[first : first + 3]
            few = few if np.ptp(few[:, :2], axis=0).max() < 20 * COARSE else few[:1]
            start = few[:, :2].min(axis=0) - 4
            patches.append((*start, *(few[:, :2] + few[:, 2:]).max(axis=0) + 6 - start))
    boxes = [tuple(map(int, patch)) for patch in patches if min(patch) >= 0]
    # A stretch of a plain rule would slide along it.
    return [box for box in boxes if min(np.ptp(cut_out(ink, *box), axis=k).max() for k in (0, 1)) > 12]


def _spread(anchors: list[tuple[int, ...]], count: int) -> list[tuple[int, ...]]:
    """At most `count` of them, each as far as can be from those before it."""
    if len(anchors) <= ANCHORS:
        return anchors
    places = np.array([complex(*anchor[:2]) for anchor in anchors])
    chosen, distances = [0], np.abs(places - places[0])
    while len(chosen) < min(count, len(anchors)):
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.abs(places - places[chosen[-1]]))
    return [anchors[index] for index in chosen]


def refine(
    anchors: Anchors, ink_at: Callable[[Floats, tuple[int, int]], Bytes], matrix: Floats
) -> Placement | None:
    """Improve a guess by finding the anchors near where it puts them. `ink_at` is `Scanned.ink`."""
    centres = (anchors.boxes[:, :2] + anchors.boxes[:, 2:] / 2).astype(np.float32)
    of_cells, before = anchors.of_cells, 0
    for _ in range(6):
        ink = softened(ink_at(matrix, (anchors.ink.shape[1], len(anchors.ink))))
        shifts, likeness = _find(anchors, anchors.boxes, ink)
        alike = likeness > np.where(of_cells, LIKE_CELLS, LIKE_PRINT)
        if alike.sum() < max(4, 0.12 * len(alike)):
            return None
        moved, found = (centres + shifts).astype(np.float32), alike.copy()
        correction, agree = cv2.findHomography(centres[found], moved[found], cv2.RANSAC, 1.2 * COARSE)
        if correction is None or not is_plausible(cast(Floats, correction), centres):
            return None
        found[found] = agree.ravel() > 0
        matrix = matrix @ correction
        residuals = mapped(moved, np.linalg.inv(correction)) - centres
        settled = found.mean() > SURE and np.abs(moved - residuals - centres)[found].max() < SEARCH / 2
        if settled or found.sum() <= before:
            break
        before = int(found.sum())
    near = alike & (np.abs(residuals).max(axis=1) < 2 * COARSE)
    if not near.any():
        return None
    found, weights = _bend_through(centres, residuals, found, near)
    shares = [found[kind].mean() for kind in (~of_cells, ~of_cells, of_cells) if kind.sum() >= 3]
    same_print = (~of_cells).sum() >= 12 and found[~of_cells].mean() >= SAME_PRINT
    score = max(float(np.mean(shares or found)), SURE * same_print)
    placement = Placement(matrix, score, bool(same_print), centres[found], weights)
    # A far corner with little print may be well off the plane of the rest.
    near = (near & of_cells & (likeness > LIKE_PRINT)) | (~of_cells & (likeness > CLEAR))
    if near.sum() < len(near) / 3 or np.quantile(np.abs(residuals[near]).max(axis=1), 0.8) < FLAT:
        return placement
    places, residuals = centres[near], residuals[near]
    if len(anchors.spare):
        shifts, likeness = _find(anchors, anchors.spare, ink)
        centres = (anchors.spare[:, :2] + anchors.spare[:, 2:] / 2).astype(np.float32)
        more = mapped(centres + shifts, np.linalg.inv(correction)) - centres
        near = likeness > CLEAR
        places, residuals = np.vstack([places, centres[near]]), np.vstack([residuals, more[near]])
    places, weights = _curl_through(places, residuals)
    return replace(placement, places=places, weights=weights, bends=len(BENDS))


def moved_fields(anchors: Anchors, ink: Bytes) -> Ints:
    """The indices of the fields whose cells lie beside their place on a straightened page with this coarse ink."""
    owners = anchors.in_fields[:, 4]
    if not len(owners):
        return owners
    shifts, likeness = _find(anchors, np.ascontiguousarray(anchors.in_fields[:, :4]), softened(ink))
    moved = (likeness > LIKE_PRINT) & (np.abs(shifts).max(axis=1) > MOVED)
    return np.flatnonzero(2 * np.bincount(owners, moved) > np.bincount(owners))


def is_plausible(matrix: Floats, points: Floats) -> bool:
    """Whether a camera could map `points` so: not mirrored, folded, or shrunk out of sight."""
    depth = points @ matrix[2, :2] + matrix[2, 2]
    if not (np.isfinite(matrix).all() and depth.min() > 0.4 * depth.max() > 0):
        return False
    return bool(0.02 < np.linalg.det(matrix) / depth.mean() ** 3 < 20)


def _find(anchors: Anchors, boxes: Ints, ink: Bytes) -> tuple[Floats, Floats]:
    """Each anchor's shift from its place, to a fraction of a pixel, and its correlation there."""
    fits = _correlate(anchors.ink, anchors.unwritten, boxes, ink)
    each = np.arange(len(fits))
    ys, xs = np.divmod(fits[:, 1:-1, 1:-1].reshape(len(fits), -1).argmax(axis=1), 2 * SEARCH - 1)
    peak = fits[each, ys + 1, xs + 1]
    before = np.stack([fits[each, ys + 1, xs], fits[each, ys, xs + 1]], axis=1)
    after = np.stack([fits[each, ys + 1, xs + 2], fits[each, ys + 2, xs + 1]], axis=1)
    vertex = (after - before) / (2 * (2 * peak[:, None] - before - after).clip(1e-6))
    return np.stack([xs, ys], axis=1) + 1 - SEARCH + vertex.clip(-1, 1), peak


@kernel
def _correlate(blank: Bytes, unwritten: Bytes, anchors: Ints, scan: Bytes) -> Floats:
    """Each anchor's correlation with the scan at each shift, leaving out where people write."""
    fits, sums = np.zeros((len(anchors), _SHIFTS, _SHIFTS), np.float32), np.empty(6 * LANES, np.float32)
    for index in range(len(anchors)):
        left, top, width, height = anchors[index, 0], anchors[index, 1], anchors[index, 2], anchors[index, 3]
        stride = width + 2 * LANES
        near = _patch(scan, left - SEARCH, top - SEARCH, stride, height + _SHIFTS)
        places, ours = np.empty(width * height, np.int64), np.empty(width * height, np.float32)
        count, total, squares = 0, 0.0, 0.0
        for y in range(top, min(top + height, blank.shape[0])):
            for x in range(left + y % 3, min(left + width, blank.shape[1]), 3):  # blurred: a third will do
                if unwritten[y, x]:
                    places[count], ours[count] = (y - top) * stride + x - left, blank[y, x]
                    count, total, squares = count + 1, total + blank[y, x], squares + float(blank[y, x]) ** 2
        for row in range(_SHIFTS if count else 0):
            _add_up(near, row * stride, places, ours, count, sums)
            for column in range(_SHIFTS):
                theirs, their_squares = float(sums[column]), sums[2 * LANES + column]
                spreads = (squares - total * total / count) * (their_squares - theirs * theirs / count)
                together = sums[4 * LANES + column] - theirs * total / count
                fits[index, row, column] = together / np.sqrt(abs(spreads) + count * count)
    return fits


@inner
def _patch(picture: Bytes, left: int, top: int, width: int, height: int) -> Floats:
    """A part of `picture` row after row, with zeros wherever it passes the edge."""
    patch, first = np.zeros(width * height, np.float32), max(left, 0)
    for y in range(max(top, 0), min(top + height, len(picture))):
        source, target = picture[y, first : left + width], patch[(y - top) * width + first - left :]
        for x in range(len(source)):
            target[x] = source[x]
    return patch


@inner
def _add_up(near: Floats, start: int, places: Ints, ours: Floats, count: int, sums: Floats) -> None:
    """For each shift across, the sums of the scan at `places`, of its squares and of its products with `ours`."""
    total = total_2 = squares = squares_2 = products = products_2 = spread(np.float32(0))
    for k in range(count):
        one, two, own = load(near, start + places[k]), load(near, start + places[k] + LANES), spread(ours[k])
        total, squares, products = total + one, squares + one * one, products + one * own
        total_2, squares_2, products_2 = total_2 + two, squares_2 + two * two, products_2 + two * own
    for k, lanes in enumerate((total, total_2, squares, squares_2, products, products_2)):
        store(sums, k * LANES, lanes)


def _bend_through(centres: Floats, residuals: Floats, found: Flags, near: Flags) -> tuple[Flags, Floats]:
    """A smooth bend through the anchors (Gaussian process), refitted on those that agree with it."""
    closeness = _together(centres, 1)
    for last in (False, False, True):
        system = closeness[np.ix_(found, found)] + 0.1 * np.eye(found.sum())
        weights = np.linalg.solve(system, residuals[found])
        if not last:
            found = near & (np.abs(closeness[:, found] @ weights - residuals).max(axis=1) < 0.45 * COARSE)
    return found, weights


def _curl_through(places: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The places and weights of a tighter bend, less the anchors that their neighbours contradict."""
    system = _together(places, len(BENDS)) + 0.02 * np.eye(len(places))
    inverse, kept = np.linalg.inv(system), np.ones(len(places), bool)
    while True:
        weights, diagonal = inverse @ residuals, inverse.diagonal().clip(1e-9)
        # How far each is from where the others put it, allowing for how far away they are.
        strays = np.abs(weights).max(axis=1) / diagonal / np.maximum(1, 3 * diagonal**-0.5) * kept
        if strays[worst := strays.argmax()] < STRAY:
            return places[kept], weights[kept]
        inverse = inverse - np.outer(inverse[worst], inverse[worst]) / diagonal[worst]
        kept[worst] = False


def _together(places: Floats, bends: int) -> Floats:
    """How much each two places move as one."""
    x, y = places.T
    return cast(
        Floats, sum(w * _closeness(x, x, reach) * _closeness(y, y, reach) for reach, w in BENDS[:bends])
    )


def _closeness(places: Floats, others: Floats, reach: float) -> Floats:
    """Along one axis."""
    return cast(Floats, np.exp(-0.5 * np.square((places[:, None] - others).astype(float) / reach)))
