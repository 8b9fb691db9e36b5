"""Finds the corners of sheets of paper in a photo."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.imaging.ink import darkness_on, paper_level, shrink

SMALLEST_PHOTO = (
    400  # pixels of the shorter side; a smaller picture is a cut-out, and its bright shape a stroke
)
SKETCH = 320  # pixels of the longer side at which sheets are looked for; lengths below are in these
SMALLEST_SHEET = 0.035  # share of the picture
NARROWEST_SHEET = 28
WIDEST_STROKE = 7  # dark things narrower than this are print or writing
ON_SIDE = 2.5  # by which a bent sheet's edge may leave a straight line
STEP = 3  # grey levels: the least difference between paper and desk that shows through a camera's noise
WRITTEN_RIM = 25  # grey levels: the most that writing and rules darken a side of the picture, on average
DARK_INK = 90  # of 255: more than wood grain takes away


@dataclass(frozen=True)
class Outline:
    """A sheet in a picture."""

    corners: Floats  # (4, 2) in the picture's pixels, clockwise from the top left
    whole: bool  # or else the picture's edge stands in for some of its sides


def thumbnail(grey: Bytes, side: int) -> Bytes:
    """The picture with its longer side of `side` pixels, made from few enough of its pixels to cost little."""
    ratio = side / max(grey.shape)
    width, height = (max(round(length * ratio), 1) for length in grey.shape[::-1])
    if ratio > 0.5:
        return cast(Bytes, cv2.resize(grey, (width, height)))
    return shrink(cast(Bytes, cv2.resize(grey, (2 * width, 2 * height))), 2)


def find_outlines(grey: Bytes) -> list[Outline]:
    """The sheets that lie on something else, largest first. A scan has none."""
    if min(grey.shape) < SMALLEST_PHOTO or max(grey.shape) > 4 * min(grey.shape):
        return []
    detailed = thumbnail(grey, 2 * SKETCH)
    plain = paper_level(detailed, 2 * WIDEST_STROKE)
    sketch, unwritten = shrink(detailed, 2), cast(Bytes, cv2.medianBlur(shrink(plain, 2), 3))
    if _is_all_paper(sketch, unwritten):
        return []
    shapes = [
        (corners, _on_border(corners, sketch.shape), inset)
        for region, inset in _regions(sketch, unwritten)
        for corners in map(_fit_sides, _large(region))
        if corners is not None
    ]
    # A whole sheet goes before a larger shape that takes in part of the desk as well.
    shapes.sort(key=lambda shape: (bool(shape[1].any()), -cv2.contourArea(shape[0])))
    found: list[Outline] = []
    taken, scale = np.zeros_like(sketch), np.divide(grey.shape, sketch.shape)[::-1]
    for corners, border, inset in shapes:
        inside = _filled(corners, sketch.shape)
        if border.all() or (taken & inside).any() or not _is_sheet(sketch, unwritten, corners, border):
            continue
        if found and (border.any() or cv2.mean(unwritten, inside)[0] < 0.8 * cv2.mean(unwritten, taken)[0]):
            continue
        taken |= inside
        outwards = _normals(corners) + _normals(corners)[[3, 0, 1, 2]]
        found.append(
            Outline(((corners + inset * outwards + 0.5) * scale - 0.5).astype(np.float32), not border.any())
        )
    if found and _are_parts_of_page(unwritten, darkness_on(detailed, plain), taken, found[0].whole):
        return []
    return found


def _is_all_paper(sketch: Bytes, unwritten: Bytes) -> bool:
    """Whether the picture's light has no edge as long as a sheet's, and its rim has no desk or lid on it."""
    sides = [cv2.subtract(unwritten[side], sketch[side]).mean() for side in _rims(3)]
    edges = np.count_nonzero(
        cv2.morphologyEx(unwritten, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > STEP
    )
    # A scan may be cropped through its writing; a pattern as pale as that would leave edges in the light.
    is_cropped = max(sides) < WRITTEN_RIM and edges < SKETCH / 2
    return bool(is_cropped or (np.mean(sides) < STEP and edges < 2 * SKETCH))


def _rims(width: int) -> tuple[tuple[slice, slice], ...]:
    return np.s_[:width, :], np.s_[-width:, :], np.s_[:, :width], np.s_[:, -width:]


def _regions(sketch: Bytes, unwritten: Bytes) -> Iterator[tuple[Bytes, float]]:
    """Masks in which a sheet may stand alone: between edges, or brighter than some level.

    With each goes how far inside the sheet's edge its outline runs.
    """
    near = np.ones((3, 3), np.uint8)
    masks = [
        (cv2.dilate(cv2.Canny(picture, 3 * step, 6 * step), near) == 0).view(np.uint8)
        for picture, step in ((unwritten, STEP), (unwritten, 3 * STEP), (sketch, STEP), (sketch, 3 * STEP))
    ]
    between_edges = len(masks)
    dark, bright = np.quantile(unwritten[::3, ::3], (0.03, 0.98))
    masks += [
        (unwritten > dark + share * (bright - dark)).view(np.uint8) for share in (0.15, 0.35, 0.55, 0.8)
    ]
    # Painting the writing over paints a fine pattern over too.
    masks += [(sketch > share * bright).view(np.uint8) for share in (0.55, 0.75, 0.9)]
    for index, mask in enumerate(masks):
        # Light parts of a pattern hang on to the sheet by narrow necks.
        cut = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        solid = cv2.drawContours(np.zeros_like(mask), _large(cast(Bytes, cut)), -1, 1, cv2.FILLED)
        bare = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((NARROWEST_SHEET | 1,) * 2, np.uint8))
        yield from ((cast(Bytes, each), 0.5 * (index < between_edges)) for each in (cut, bare))


def _large(mask: Bytes) -> list[Floats]:
    """The outer edges of the large parts of `mask`."""
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return [
        cast(Floats, each)
        for each in outlines
        if len(each) > 4 * NARROWEST_SHEET and -cv2.contourArea(each, True) > SMALLEST_SHEET * mask.size
    ]


def _fit_sides(outline: Floats) -> Floats | None:
    """The corners of four straight sides that most of `outline` keeps to; a thumb or a torn corner may not."""
    hull = cv2.convexHull(outline)
    rough = cv2.approxPolyDP(hull, 0.03 * cv2.arcLength(hull, True), True)[:, 0]
    corners = (rough if len(rough) == 4 else cv2.boxPoints(cv2.minAreaRect(hull))).astype(np.float32)
    if cv2.contourArea(outline) < 0.7 * cv2.contourArea(corners):
        return None
    points = outline[::2, 0].astype(np.float32)
    for reach in (20, 6, ON_SIDE):
        distances = np.abs((points[:, None] - corners) * _normals(corners) @ np.ones(2))
        sides = [points[(distances.argmin(axis=1) == k) & (distances[:, k] < reach)] for k in range(4)]
        if min(map(len, sides)) < 6:
            return None
        fits = np.array([cv2.fitLine(side, cv2.DIST_L2, 0, 0.1, 0.1)[:, 0] for side in sides], float)
        lines = np.stack([fits[:, 1], -fits[:, 0], fits[:, 0] * fits[:, 3] - fits[:, 1] * fits[:, 2]], axis=1)
        meetings = np.cross(lines[[3, 0, 1, 2]], lines)
        if np.abs(meetings[:, 2]).min() < 0.75:  # the sine of a corner: no camera skews a sheet more
            return None
        corners = (meetings[:, :2] / meetings[:, 2:]).astype(np.float32)
    lengths = np.linalg.norm(corners[[1, 2, 3, 0]] - corners, axis=1)
    kept = 2.4 * np.array([len(side) for side in sides])  # every other point, on a slant
    if lengths.min() < NARROWEST_SHEET or (kept < 0.6 * lengths).any() or kept.sum() < 1.7 * len(points):
        return None
    clockwise = corners if cv2.contourArea(corners, True) > 0 else corners[::-1]
    along = clockwise[[1, 2, 3, 0]] - clockwise
    return np.roll(clockwise, -int((along[:, 0] / np.linalg.norm(along, axis=1)).argmax()), axis=0)


def _normals(corners: Floats) -> Floats:
    """A unit vector across each side; outwards if the corners go clockwise."""
    along = corners[[1, 2, 3, 0]] - corners
    return cast(Floats, along[:, ::-1] * (1, -1) / np.hypot(*along.T).clip(1e-6)[:, None])


def _on_border(corners: Floats, shape: tuple[int, ...]) -> Flags:
    """Which sides are the picture's own edge."""
    middles = (corners + corners[[1, 2, 3, 0]]) / 2
    return cast(Flags, np.minimum(middles, np.subtract(shape[::-1], 1) - middles).min(axis=1) < ON_SIDE)


def _filled(corners: Floats, shape: tuple[int, ...]) -> Bytes:
    return cast(Bytes, cv2.fillConvexPoly(np.zeros(shape, np.uint8), np.rint(corners).astype(np.int32), 1))


def _is_sheet(sketch: Bytes, unwritten: Bytes, corners: Floats, border: Flags) -> bool:
    """Whether there is paper inside each side, and something else outside it."""
    along = corners + np.linspace(0.05, 0.95, 60)[:, None, None] * (corners[[1, 2, 3, 0]] - corners)

    def beside(picture: Bytes, distance: int) -> Floats:
        places = (along + distance * _normals(corners)).astype(np.float32)
        levels = cv2.remap(picture, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return levels[:, ~border].astype(float)

    paper, desk = beside(unwritten, -3), np.array([beside(sketch, distance) for distance in (3, 4, 5)])
    if np.median(paper) < 70 or np.median(desk) > 1.25 * np.median(paper):
        return False
    # Writing may come up to a side or two of a sheet, but a pattern is everywhere.
    if np.mean(beside(sketch, -2) < 0.9 * paper) > 0.25 or (np.abs(np.diff(paper, axis=0)) > 12).mean() > 0.1:
        return False
    if border.any():  # a straight shadow looks much the same, but leaves more light
        return bool((np.mean(desk / paper.clip(1), axis=(0, 1)) < 0.55).all())
    fading = np.abs(paper - beside(unwritten, -10))  # a soft shadow changes the light as much without an edge
    return bool(((np.abs(desk - paper) > STEP + 1.5 * fading).mean(axis=(0, 1)) > 0.3).all())


def _are_parts_of_page(unwritten: Bytes, darkness: Bytes, shapes: Bytes, whole: bool) -> bool:
    """Whether the `shapes` of this mask are boxes or patches of light on a page: there is writing around them.

    A desk's pattern runs out of the picture, while a page has clean margins.
    """
    around = cv2.dilate(shapes, np.ones((7, 7), np.uint8)) == 0
    if not around.any():
        return False
    if whole and np.median(unwritten[around]) < 0.6 * np.median(unwritten[~around]):
        return False
    darkest = cv2.dilate(darkness, np.ones((2, 2), np.uint8))[1::2, 1::2]
    rim = np.concatenate([darkest[side][around[side]] for side in _rims(WIDEST_STROKE)]) > DARK_INK / 2
    marked = darkest[around] > DARK_INK
    return bool(marked.sum() > NARROWEST_SHEET and rim.sum() <= 0.4 * marked.mean() * len(rim))
