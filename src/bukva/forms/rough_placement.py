"""First guesses at where a blank lies in a view of a scan, as homographies from the blank's coarse pixels."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from bukva.arrays import Bytes, Floats, Ints
from bukva.forms.anchors import is_plausible
from bukva.forms.frame import COARSE, scaling
from bukva.imaging.ink import shrink
from bukva.runtime.compiled import kernel

TILT = 0.09  # of the distance between two marks: how far perspective moves a third from its flat place
TRIES = 4  # a symmetric set of marks fits in as many ways as there are quarter turns
BLANK_MARKS, SCAN_MARKS = 16, 72  # at most; a scan may hold eight forms
SKETCH_STEP = 6  # pixels that become one in the sketch by which guesses are ranked: a guess may be 2 mm out
SPOTS = 3000  # at most, in a picture

Points = NDArray[np.complexfloating[Any, Any]]


class Landmarks:
    """What a picture of ink, a blank's or a scan's, can be recognised by. Each is found when first needed."""

    def __init__(self, ink: Bytes, most_marks: int = SCAN_MARKS) -> None:
        self.ink, self.most_marks = ink, most_marks

    @cached_property
    def marks(self) -> Floats:
        """(n, 2): the centres of the most compact solid blobs."""
        solid = cv2.erode(cv2.compare(self.ink, np.array(130.0), cv2.CMP_GT), np.ones((4, 4), np.uint8))
        found = []
        for outline in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:2000]:
            centre, sides, _ = cv2.minAreaRect(outline)
            short, long = sorted(sides)
            if short >= 3 and long < min(1.7 * short, 12 * COARSE):
                found.append((cv2.contourArea(outline) / long**2 * min(short, 12), *centre))
        best = sorted(found, reverse=True)[: self.most_marks]
        return np.array([(x - 0.5, y - 0.5) for _, x, y in best]).reshape(-1, 2)

    @cached_property
    def outline(self) -> Floats | None:
        """The corners of the least rectangle around the ink."""
        inked = cv2.compare(shrink(self.ink, 2), np.array(35.0), cv2.CMP_GT)
        joined = cv2.morphologyEx(inked, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
        parts = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        kept = [part for part in parts if len(part) > 2]  # without dust
        return cv2.boxPoints(cv2.minAreaRect(np.vstack(kept))) * 2 + 0.5 if kept else None

    @cached_property
    def sketch(self) -> Bytes:
        even = cv2.threshold(self.ink, 80, 0, cv2.THRESH_TRUNC)[1]
        small = shrink(shrink(cast(Bytes, even), 2) * np.uint8(3), SKETCH_STEP // 2)
        return cast(Bytes, cv2.GaussianBlur(small, (3, 3), 0))

    @cached_property
    def spots(self) -> tuple[Floats, Floats]:
        """The places and unit descriptions of distinctive spots, which survive any turn, tilt and crop."""
        even = cv2.GaussianBlur(cv2.convertScaleAbs(self.ink, alpha=2.3), (5, 5), 0.9)
        points, described = cast(Any, cv2).SIFT_create(SPOTS).detectAndCompute(even, None)
        if not points:
            return np.zeros((0, 2), np.float32), np.zeros((0, 128), np.float32)
        described, places = described[:SPOTS], np.array([point.pt for point in points[:SPOTS]], np.float32)
        return places, described / np.linalg.norm(described, axis=1, keepdims=True).clip(1)


def likeness(blank: Landmarks, view: Landmarks, matrix: Floats) -> float:
    """The correlation of the two sketches, when `matrix` lays the blank on the view."""
    smaller = scaling(1 / SKETCH_STEP, 1 / SKETCH_STEP)
    onto, flags = smaller @ matrix @ np.linalg.inv(smaller), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    seen = cv2.warpPerspective(view.sketch, onto, blank.sketch.shape[::-1], flags=flags)
    (our_mean, our_spread), (mean, spread) = (np.ravel(cv2.meanStdDev(each)) for each in (blank.sketch, seen))
    apart = cv2.norm(blank.sketch, seen, cv2.NORM_L2SQR) / seen.size - (our_mean - mean) ** 2
    return float((our_spread**2 + spread**2 - apart) / (2 * our_spread * spread + 1))


def by_marks(blank: Landmarks, view: Landmarks) -> Iterator[Floats]:
    """Lay two of the blank's marks on two found ones in every way, and see where most others land on one."""
    known, found = blank.marks, view.marks
    if min(len(known), len(found)) < 3:
        return
    ours, theirs = known @ (1, 1j), found @ (1, 1j)  # as complex numbers, a turn and scale is one product
    pairs = sorted(combinations(range(len(ours)), 2), key=lambda pair: -abs(ours[pair[0]] - ours[pair[1]]))
    nearest, misses = _landings(ours, theirs, np.array(pairs[:6]))
    ways = dict.fromkeys(map(tuple, nearest[np.argsort(misses)[:24]].tolist()))
    most = 3
    for way in map(np.array, list(ways)[: 2 * TRIES]):
        landed = way >= 0
        if len(set(way[landed])) >= most and (matrix := _fit(known[landed], found[way[landed]])) is not None:
            most = max(most, landed.sum() - 1)
            yield matrix


@kernel
def _landings(ours: Points, theirs: Points, pairs: Ints) -> tuple[Ints, Floats]:
    """For each way to lay a pair of our marks on two of theirs: the mark each of ours is nearest, and the miss."""
    nearest = np.empty((len(pairs) * len(theirs) ** 2, len(ours)), np.int64)
    misses, count = np.zeros(len(nearest)), 0
    for pair in range(len(pairs)):
        first, second = ours[pairs[pair, 0]], ours[pairs[pair, 1]]
        for start in theirs:
            for end in theirs:
                factor = (end - start) * (second - first).conjugate() / (abs(second - first) ** 2 + 1e-9)
                if not 0.2 < abs(factor) < 3:
                    continue
                reach = (TILT * abs(end - start)) ** 2
                for mark in range(len(ours)):
                    place, least, nearest[count, mark] = start + (ours[mark] - first) * factor, reach, -1
                    for other in range(len(theirs)):
                        apart = (theirs[other].real - place.real) ** 2 + (
                            theirs[other].imag - place.imag
                        ) ** 2
                        if apart < least:
                            least, nearest[count, mark] = apart, other
                    misses[count] += (least / reach) ** 0.5
                count += 1
    return nearest[:count], misses[:count]


def _fit(ours: Floats, theirs: Floats) -> Floats | None:
    if len(ours) == 3:
        affine = cv2.getAffineTransform(ours.astype(np.float32), theirs.astype(np.float32))
        matrix = np.vstack([affine, (0, 0, 1)])
    else:
        matrix = cv2.findHomography(ours, theirs, cv2.RANSAC, 1.5 * COARSE, maxIters=50)[0]
    return matrix if matrix is not None and is_plausible(matrix, ours) else None


def by_outline(blank: Landmarks, view: Landmarks) -> Iterator[Floats]:
    """Lay the rectangle around the blank's print on that around the view's, in each quarter turn."""
    if blank.outline is None or view.outline is None:
        return
    for turn in range(4):
        matrix = cast(Floats, cv2.getPerspectiveTransform(blank.outline, np.roll(view.outline, turn, axis=0)))
        across, down = np.linalg.norm(matrix[:2, :2], axis=0)
        if 0.8 < across / max(down, 1e-9) < 1.25 and is_plausible(matrix, blank.outline):
            yield matrix


def by_edges(blank: Landmarks, corners: Floats) -> Iterator[Floats]:
    """Lay the blank's page on the `corners` of a sheet, in each quarter turn that suits its shape."""
    height, width = blank.ink.shape
    page = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32) - 0.5
    for turn in range(4):
        matrix = cast(Floats, cv2.getPerspectiveTransform(page, np.roll(corners, turn, axis=0)))
        across, down = np.linalg.norm(matrix[:2, :2], axis=0)
        if 0.8 < across / max(down, 1e-9) < 1.25:
            yield matrix


def by_spots(blank: Landmarks, view: Landmarks) -> Iterator[Floats]:
    """Match each spot of the view with one of the blank, so that it may show the blank several times."""
    (known, described), (seen, sought) = blank.spots, view.spots
    if min(len(known), len(seen)) < 8:
        return
    alike, each = sought @ described.T, np.arange(len(seen))
    nearest = alike.argmax(axis=1)
    best, alike[each, nearest] = alike[each, nearest], 0
    clear = 1 - best < 0.85**2 * (1 - alike.max(axis=1))
    # A spot that very many match, such as a cell's corner, would pull them all into one point.
    clear &= np.bincount(nearest[clear], minlength=len(known))[nearest] <= 8
    ours, theirs = known[nearest[clear]], seen[clear]
    for _ in range(TRIES):  # rows of like cells agree on wrong places too
        if len(ours) < 6:
            return
        matrix, agree = cv2.findHomography(ours, theirs, cv2.USAC_DEFAULT, COARSE, maxIters=10_000)
        if matrix is None:
            return
        if is_plausible(cast(Floats, matrix), known):
            yield cast(Floats, matrix)
        ours, theirs = ours[agree.ravel() == 0], theirs[agree.ravel() == 0]
