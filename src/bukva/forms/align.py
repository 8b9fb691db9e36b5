"""Finds which page of a form a scan shows, and exactly where."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.forms import rough_placement
from bukva.forms.blank import CELLS, COARSE, FINE, SEARCH, TITLE, Blank, find_marks, form_ink, softened
from bukva.imaging.ink import shrink
from bukva.runtime.compiled import kernel

LIKE_PRINT, LIKE_CELLS = 0.6, 0.3  # correlation at which an anchor is found; cells have writing in them
SURE, ENOUGH = 0.8, 0.55  # share of anchors found: to stop looking, and to accept the page at all
SAME_PRINT = 0.88  # share of the anchors on text and marks; a mark or two may be torn off
BEND = 55.0 * COARSE  # coarse pixels over which bent paper or a lens moves the print as one
SHOW_THROUGH = 60  # ink, at most, of the other side's print
LONE_DOTS = 1e-4  # share of a black-and-white scan's pixels; with more it is dithered, not thresholded
BLANK_INK = 15 * COARSE**2  # coarse pixels; less than one written word
_LANES = 2 * SEARCH + 4  # shifts across, rounded up to whole vector registers


class NotAligned(Exception):
    """The scan is no page of the form; the message says why."""


@dataclass(frozen=True)
class Placement:
    """Where one page of the blank lies in a scan."""

    page: int
    matrix: Floats  # from the blank's coarse pixels to those of the scan's small copy
    found: Flags  # of each anchor
    score: float
    same_print: bool  # nearly all the text and marks are there, whatever became of the cells
    places: Floats  # of the anchors found, and the weights that give the bend from them
    weights: Floats
    ink: Bytes  # the scan in the blank's frame

    def bend(self, points: Floats) -> Floats:
        """How far the print at each of `points` is from where `matrix` puts it; both in fine pixels."""
        return _closeness(points * COARSE / FINE, self.places) @ self.weights * FINE / COARSE


class Scanned:
    """A scan at the sizes that aligning and straightening need."""

    def __init__(self, grey: Bytes, size: tuple[int, int]) -> None:
        self.bilevel, self.dithered = _is_bilevel(grey), False
        if self.bilevel:  # lone dots are the paper's tint, not ink
            cleaned = cv2.max(grey, cv2.compare(cv2.blur(grey, (5, 5)), np.array(240.0), cv2.CMP_GT))
            self.dithered = cv2.countNonZero(cv2.subtract(cleaned, grey)) > LONE_DOTS * grey.size
            grey = cast(Bytes, cleaned)
        self.levels = [grey]
        while max(self.levels[-1].shape) > 1.7 * max(size) and min(self.levels[-1].shape) > 1:
            self.levels.append(shrink(self.levels[-1], 2))
        source = self.levels[-1]
        if self.bilevel:
            source = cast(Bytes, cv2.GaussianBlur(source, (3, 3), 0))
        ratio = max(size) / max(source.shape)
        shape = [max(round(side * ratio), 8) for side in source.shape[::-1]]
        self.small = cast(Bytes, cv2.resize(source, shape, interpolation=cv2.INTER_LINEAR))
        self.ink = form_ink(self.small, COARSE)
        self.soft = softened(self.ink)

    def is_blank(self) -> bool:
        """Whether nothing darker than show-through lies inside the margins, where the punch holes are."""
        rows, columns = (slice(side // 12, side - side // 12) for side in self.small.shape)
        inked = np.count_nonzero(self.ink[rows, columns] > SHOW_THROUGH)
        return bool(inked < BLANK_INK and np.median(self.small[rows, columns][::8, ::8]) > 100)

    def shows(self, matrix: Floats, rectangles: Floats) -> Flags:
        """Which rectangles of the straightened page have their middle in the picture."""
        middles = (rectangles[:, :2] + rectangles[:, 2:] / 2) * COARSE / FINE
        places = cv2.perspectiveTransform(middles[None], matrix)[0]
        return cast(Flags, ((places > 0) & (places < self.small.shape[::-1])).all(axis=1))

    def straightened(self, placement: Placement, size: tuple[int, int]) -> Bytes:
        """The page in fine pixels."""
        from_fine = placement.matrix @ _scaling(COARSE / FINE, COARSE / FINE)
        centre = np.array([size[0] / 2, size[1] / 2, 1])
        zoom = np.sqrt(abs(np.linalg.det(from_fine) / (from_fine[2] @ centre) ** 3))
        # Sampling skips thin lines in a source more than about 1.6 times finer than the result.
        level = next(
            (each for each in self.levels if zoom * len(each) / len(self.small) < 1.7), self.levels[-1]
        )
        if self.bilevel and level is self.levels[0]:
            level = cast(
                Bytes, cv2.GaussianBlur(level, (5, 5), 0.7 * max(1, zoom * len(level) / len(self.small)))
            )
        onto = _scaling(level.shape[1] / self.small.shape[1], len(level) / len(self.small)) @ from_fine
        step = 8
        columns, rows = -(-size[0] // step) + 2, -(-size[1] // step) + 2
        knots = (np.indices((columns, rows)).T.reshape(-1, 2) - 0.5) * step - 0.5
        sources = cv2.perspectiveTransform((knots + placement.bend(knots))[None], onto)
        sources = cv2.resize(sources.reshape(rows, columns, 2).astype(np.float32), None, fx=step, fy=step)
        sources = sources[step : step + size[1], step : step + size[0]]
        return cast(Bytes, cv2.remap(level, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


class Aligner:
    """Aligns scans with the pages of one blank."""

    def __init__(self, blanks: list[Blank]) -> None:
        self.blanks = blanks
        self._features: dict[int, rough_placement.Features] = {}

    def place(self, scan: Scanned) -> Placement | None:
        """The page that `scan` shows, or None if it is blank."""
        best: dict[int, Placement] = {}
        for method in self._methods(scan):
            for page, matrices in enumerate(method, 1):
                for matrix in islice(matrices, rough_placement.TRIES):
                    placement = _refine(self.blanks[page - 1], page, scan, matrix)
                    if placement and (page not in best or placement.score > best[page].score):
                        best[page] = placement
                    if placement and placement.score >= SURE:
                        break
            if any(placement.score >= SURE for placement in best.values()):
                break
            if not best and scan.is_blank():
                return None
        fitting = [placement for placement in best.values() if placement.score >= ENOUGH]
        if not fitting:
            raise NotAligned("another form, or too little of this one to align")
        chosen = fitting[0] if len(fitting) == 1 else self._likeliest(fitting)
        title = chosen.found[self.blanks[chosen.page - 1].anchors[:, 4] == TITLE]
        if len(title) > 1 and title.mean() < 0.3:
            raise NotAligned("another form: its title differs")
        return chosen

    def _methods(self, scan: Scanned) -> Iterator[list[Iterator[Floats]]]:
        marks = find_marks(scan.ink)
        yield [rough_placement.by_marks(blank, marks) for blank in self.blanks]
        sheet = rough_placement.find_sheet(scan.small)
        yield [rough_placement.by_outline(blank, scan.soft, sheet) for blank in self.blanks]
        for index, blank in enumerate(self.blanks):
            if index not in self._features:
                self._features[index] = rough_placement.Features(blank.ink * np.uint8(2))
        features = rough_placement.Features(scan.soft * np.uint8(2))
        yield [self._features[index].find_in(features) for index in range(len(self.blanks))]

    def _likeliest(self, fitting: list[Placement]) -> Placement:
        """Of pages laid out alike, the one whose print differs least from the scan's."""
        outside = np.bitwise_and.reduce([self.blanks[each.page - 1].unwritten for each in fitting])

        def difference(placement: Placement) -> float:
            ours, theirs = self.blanks[placement.page - 1].ink, placement.ink
            near = np.ones((3, 3), np.uint8)
            missing, extra = (
                cv2.subtract(a, cv2.dilate(b, near)) for a, b in ((ours, theirs), (theirs, ours))
            )
            unmatched = np.maximum(missing, extra)
            return float(np.square(unmatched & outside, dtype=np.float32).sum())

        top = max(each.score for each in fitting)
        return min((each for each in fitting if each.score > top - 0.15), key=difference)


def _refine(blank: Blank, page: int, scan: Scanned, matrix: Floats) -> Placement | None:
    """Improve a guess by finding the blank's anchors near where it puts them."""
    centres = (blank.anchors[:, :2] + blank.anchors[:, 2:4] / 2).astype(np.float32)
    of_cells = blank.anchors[:, 4] == CELLS
    before = 0
    for _ in range(6):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        ink = cast(Bytes, cv2.warpPerspective(scan.soft, matrix, blank.ink.shape[::-1], flags=flags))
        shifts, likeness = _find_anchors(blank, ink)
        found = likeness > np.where(of_cells, LIKE_CELLS, LIKE_PRINT)
        if found.sum() < max(4, 0.12 * len(found)):
            return None
        moved = (centres + shifts).astype(np.float32)
        correction, agree = cv2.findHomography(centres[found], moved[found], cv2.RANSAC, 1.2 * COARSE)
        if correction is None or not rough_placement.is_plausible(cast(Floats, correction), centres):
            return None
        found[found] = agree.ravel() > 0
        matrix = matrix @ correction
        residuals = cv2.perspectiveTransform(moved[None], np.linalg.inv(correction))[0] - centres
        settled = found.mean() > SURE and np.abs(moved - residuals - centres)[found].max() < SEARCH / 2
        if settled or found.sum() <= before:
            break
        before = int(found.sum())
    near = (likeness > np.where(of_cells, LIKE_CELLS, LIKE_PRINT)) & (
        np.abs(residuals).max(axis=1) < 2 * COARSE
    )
    found, weights = _bend_through(centres, residuals, found, near)
    shares = [found[kind].mean() for kind in (~of_cells, ~of_cells, of_cells) if kind.sum() >= 3]
    same_print = (~of_cells).sum() >= 12 and found[~of_cells].mean() >= SAME_PRINT
    score = max(float(np.mean(shares or found)), SURE * same_print)
    return Placement(page, matrix, found, score, bool(same_print), centres[found], weights, ink)


def _find_anchors(blank: Blank, ink: Bytes) -> tuple[Floats, Floats]:
    """Each anchor's shift from its place, to a fraction of a pixel, and its correlation there."""
    padded = cv2.copyMakeBorder(ink, SEARCH, SEARCH, SEARCH, _LANES, cv2.BORDER_CONSTANT).astype(np.float32)
    fits = _correlate(blank.ink, blank.unwritten, blank.anchors, padded)[:, :, : 2 * SEARCH + 1]
    each = np.arange(len(fits))
    ys, xs = np.divmod(fits[:, 1:-1, 1:-1].reshape(len(fits), -1).argmax(axis=1), 2 * SEARCH - 1)
    peak = fits[each, ys + 1, xs + 1]
    before = np.stack([fits[each, ys + 1, xs], fits[each, ys, xs + 1]], axis=1)
    after = np.stack([fits[each, ys + 1, xs + 2], fits[each, ys + 2, xs + 1]], axis=1)
    vertex = (after - before) / (2 * (2 * peak[:, None] - before - after).clip(1e-6))
    return np.stack([xs, ys], axis=1) + 1 - SEARCH + vertex.clip(-1, 1), peak


@kernel
def _correlate(blank: Bytes, unwritten: Bytes, anchors: Ints, scan: Floats) -> Floats:
    """Each anchor's correlation with the padded scan at each shift, leaving out where people write."""
    fits = np.zeros((len(anchors), 2 * SEARCH + 1, _LANES), np.float32)
    for index in range(len(anchors)):
        left, top, width, height = anchors[index, 0], anchors[index, 1], anchors[index, 2], anchors[index, 3]
        sums = np.zeros((3, 2 * SEARCH + 1, _LANES), np.float32)
        count = total = squares = 1e-6
        for y in range(top, min(top + height, blank.shape[0])):
            for x in range(left + y % 3, min(left + width, blank.shape[1]), 3):  # blurred: a third will do
                if unwritten[y, x]:
                    ours = np.float32(blank[y, x])
                    count, total, squares = count + 1, total + float(ours), squares + float(ours) ** 2
                    for row in range(2 * SEARCH + 1):
                        line = scan[y + row, x:]
                        for column in range(_LANES):
                            sums[0, row, column] += line[column]
                            sums[1, row, column] += line[column] * line[column]
                            sums[2, row, column] += line[column] * ours
        for row in range(2 * SEARCH + 1):
            for column in range(_LANES):
                theirs = sums[0, row, column]
                spreads = (squares - total * total / count) * (sums[1, row, column] - theirs * theirs / count)
                fits[index, row, column] = (sums[2, row, column] - theirs * total / count) / (
                    abs(spreads) + count * count
                ) ** 0.5
    return fits


def _bend_through(centres: Floats, residuals: Floats, found: Flags, near: Flags) -> tuple[Flags, Floats]:
    """A smooth bend through the anchors (Gaussian process), refitted on those that agree with it."""
    closeness = _closeness(centres, centres)
    for last in (False, False, True):
        system = closeness[np.ix_(found, found)] + 0.1 * np.eye(found.sum())
        weights = np.linalg.solve(system, residuals[found])
        if not last:
            found = near & (np.abs(closeness[:, found] @ weights - residuals).max(axis=1) < 0.45 * COARSE)
    return found, weights


def _closeness(points: Floats, others: Floats) -> Floats:
    squared = np.square(points[:, :1] - others[:, 0]) + np.square(points[:, 1:] - others[:, 1])
    return cast(Floats, np.exp(-0.5 * squared.astype(float) / BEND**2))


def _scaling(across: float, down: float) -> Floats:
    """From a picture's pixels to those of a resized copy; a pixel's place is its centre."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def _is_bilevel(grey: Bytes) -> bool:
    sample = grey[::13, ::7]
    return bool(np.count_nonzero((sample > 40) & (sample < 215)) < 0.1 * np.count_nonzero(sample <= 40))
