"""First guesses at where a blank lies in a scan, cheapest first, as homographies in coarse pixels."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.blank import COARSE, Blank
from bukva.imaging.ink import paper_level, shrink

TILT = 0.09  # of the distance between two marks: how far perspective moves a third from its flat place
EDGE = 4 * COARSE  # coarse pixels along a photographed sheet's edge, where its shadow looks like print
TRIES = 4  # a symmetric set of marks fits in as many ways as there are quarter turns


def by_marks(blank: Blank, found: Floats) -> Iterator[Floats]:
    """Lay two of the blank's marks on two found ones in every way, and see where most others land on one."""
    known = blank.marks * COARSE - 0.5
    if min(len(known), len(found)) < 3:
        return
    ours, theirs = known @ (1, 1j), found @ (1, 1j)  # as complex numbers, a turn and scale is one product
    pairs = sorted(combinations(range(len(ours)), 2), key=lambda pair: -abs(ours[pair[0]] - ours[pair[1]]))
    first, second = ours[np.array(pairs[:8]).T][:, :, None]
    start, end = theirs[np.array(np.nonzero(~np.eye(len(theirs), dtype=bool)))]
    factor = (end - start) / (second - first)
    likely = (np.abs(factor) > 0.35) & (np.abs(factor) < 1.8)
    landed = (start - first * factor)[likely][:, None] + factor[likely][:, None] * ours
    distances = np.abs(landed[:, :, None] - theirs).astype(np.float32)
    nearest = distances.argmin(axis=2)
    misses = distances.min(axis=2) / (TILT * np.abs(factor * (second - first))[likely][:, None])
    nearest[misses > 1] = -1
    ways = dict.fromkeys(map(tuple, nearest[np.argsort(np.minimum(misses, 1).sum(axis=1))[:40]].tolist()))
    fits = []
    for way in map(np.array, ways):
        if len(set(way[way >= 0])) >= 3 and (fit := _fit(known[way >= 0], found[way[way >= 0]])):
            if fit[0] > 5:  # any four marks fit some homography, but no six do by chance
                yield fit[1]
            else:
                fits.append(fit)
    fits.sort(key=lambda fit: -fit[0])
    yield from (matrix for count, matrix in fits if count >= fits[0][0] - 1)


def _fit(ours: Floats, theirs: Floats) -> tuple[int, Floats] | None:
    if len(ours) == 3:
        affine = cv2.getAffineTransform(ours.astype(np.float32), theirs.astype(np.float32))
        matrix, count = np.vstack([affine, (0, 0, 1)]), 3
    else:
        matrix, agree = cv2.findHomography(ours, theirs, cv2.RANSAC, 2.0 * COARSE, maxIters=50)
        count = int(agree.sum()) if matrix is not None else 0
    return (count, matrix) if count and is_plausible(matrix, ours) else None


def by_outline(blank: Blank, ink: Bytes, sheet: Floats | None) -> Iterator[Floats]:
    """Lay the rectangle around the blank's print on that of the scan, in each quarter turn.

    In a photo, the corners of the `sheet` take the perspective out first.
    """
    flat = np.eye(3)
    if sheet is not None:
        across, down = np.linalg.norm(sheet - np.roll(sheet, -1, axis=0), axis=1).reshape(2, 2).sum(axis=0)
        width, height = sorted(blank.ink.shape, reverse=bool(across > down))
        frame = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        flat = np.asarray(cv2.getPerspectiveTransform(frame - EDGE, sheet))
        size = (width - 2 * EDGE, height - 2 * EDGE)
        ink = cast(Bytes, cv2.warpPerspective(ink, flat, size, flags=cv2.WARP_INVERSE_MAP))
    ours, theirs = _outline(blank.ink), _outline(ink)
    if ours is None or theirs is None:
        return
    for turn in range(4):
        matrix = cv2.getPerspectiveTransform(ours, np.roll(theirs, turn, axis=0))
        across, down = np.linalg.norm(matrix[:2, :2], axis=0)
        if 0.88 < across / max(down, 1e-9) < 1.14:
            yield flat @ matrix


def find_sheet(grey: Bytes) -> Floats | None:
    """The corners, clockwise, of a sheet that lies whole on something else."""
    paper = paper_level(shrink(grey, 2), 15)
    edges = cv2.dilate(cv2.Canny(cv2.GaussianBlur(paper, (5, 5), 0), 15, 40), np.ones((3, 3), np.uint8))
    outlines = [
        cv2.convexHull(each) for each in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 0.25 * paper.size:
        return None
    corners = cv2.approxPolyDP(largest, 0.02 * cv2.arcLength(largest, True), True)
    return corners.reshape(4, 2).astype(np.float32) * 2 if len(corners) == 4 else None


def _outline(ink: Bytes) -> Floats | None:
    points = cv2.findNonZero(cv2.compare(cv2.pyrDown(ink), np.array(20.0), cv2.CMP_GT))
    return None if points is None else cast(Floats, cv2.boxPoints(cv2.minAreaRect(points)) * 2)


class Features:
    """Distinctive spots of a picture, which find it in another under any turn, tilt and crop."""

    def __init__(self, ink: Bytes) -> None:
        points, self.descriptions = cast(Any, cv2).SIFT_create(4000).detectAndCompute(ink, None)
        self.places = np.array([point.pt for point in points], np.float32).reshape(-1, 2)

    def find_in(self, scan: "Features") -> Iterator[Floats]:
        if min(len(self.places), len(scan.places)) < 8:
            return
        pairs = cv2.BFMatcher().knnMatch(self.descriptions, scan.descriptions, k=2)
        clear = [best for best, second in pairs if best.distance < 0.85 * second.distance]
        ours = self.places[[match.queryIdx for match in clear]]
        theirs = scan.places[[match.trainIdx for match in clear]]
        for _ in range(TRIES):  # rows of like cells agree on wrong places too
            if len(ours) < 6:
                return
            matrix, agree = cv2.findHomography(ours, theirs, cv2.USAC_DEFAULT, COARSE, maxIters=20_000)
            if matrix is None:
                return
            if is_plausible(cast(Floats, matrix), self.places):
                yield cast(Floats, matrix)
            ours, theirs = ours[agree.ravel() == 0], theirs[agree.ravel() == 0]


def is_plausible(matrix: Floats, points: Floats) -> bool:
    """Whether a camera could map `points` so: not mirrored, folded, or shrunk out of sight."""
    depth = points @ matrix[2, :2] + matrix[2, 2]
    if not (np.isfinite(matrix).all() and depth.min() > 0.4 * depth.max() > 0):
        return False
    return bool(0.05 < np.linalg.det(matrix) / depth.mean() ** 3 < 20)
