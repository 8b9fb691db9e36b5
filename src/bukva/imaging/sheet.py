"""A scan or photo into its paper: the desk and the scanner's lid are no part of the page."""

from dataclasses import dataclass, field
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.imaging.ink import darkness_on, paper_level
from bukva.imaging.sheet_outline import SKETCH, SMALLEST_PHOTO, find_outlines, thumbnail

TRIM = 0.5  # pixels of the sketch inside a sheet's edge, where its shadow may be
MARGIN = 0.05  # of the picture's longer side: the widest dark band that a scanner leaves
# Blank paper is judged as if it were A4, at 4 pixels a mm.
PAGE = 1188  # pixels of the longer side
FAINTEST = 14  # of 255: the least darkness of a mark
SPECK = 10  # pixels; a mark this short both ways is dust
RIM = 18  # pixels along the edges, where a sliver of the desk may be left
HOLE_REACH, HOLE = 90, 34  # pixels: how far from the edge holes are punched and staples set, and their size


@dataclass(frozen=True)
class Paper:
    """The paper in a picture."""

    grey: Bytes
    matrix: Floats = field(default_factory=lambda: np.eye(3))  # from its pixels to the picture's
    corners: Floats | None = None  # (4, 2), clockwise from the top left, of a sheet that was cut out


def find_sheets(grey: Bytes) -> list[Floats]:
    """The corners of each sheet that lies whole in a photo, largest first. A scan has none."""
    return [outline.corners for outline in find_outlines(grey) if outline.whole]


def paper_of(grey: Bytes) -> Paper:
    """A photographed sheet cut out and made flat; or else the picture, with all but paper painted over."""
    outlines = find_outlines(grey)
    trim = TRIM * max(grey.shape) / SKETCH
    if len(outlines) == 1 and outlines[0].whole:
        corners = outlines[0].corners
        matrix, size = flattening(corners, trim)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        flat = cv2.warpPerspective(grey, matrix, size, None, flags, cv2.BORDER_REPLICATE)
        return Paper(_without_margins(cast(Bytes, flat)), matrix, corners)
    if outlines:
        sketch = thumbnail(grey, SKETCH)
        desk = np.ones_like(sketch)
        for outline in outlines:
            cv2.fillConvexPoly(desk, np.rint(outline.corners * SKETCH / max(grey.shape)).astype(np.int32), 0)
        grey = _painted(grey, sketch, desk)
    return Paper(_without_margins(grey))


def flattening(corners: Floats, trim: float = 0) -> tuple[Floats, tuple[int, int]]:
    """The homography from a flat sheet less `trim` pixels all round to its `corners`, and the sheet's size."""
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    width, height = sides.reshape(2, 2).mean(axis=0)
    frame = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - trim
    matrix = cv2.getPerspectiveTransform(frame.astype(np.float32), corners.astype(np.float32))
    return cast(Floats, matrix), (round(width - 2 * trim), round(height - 2 * trim))


def _without_margins(grey: Bytes) -> Bytes:
    """The page with the dark bands along its edges painted over."""
    if min(grey.shape) < SMALLEST_PHOTO or max(grey.shape) > 20 * min(grey.shape):
        return grey
    sketch = thumbnail(grey, SKETCH)
    dark = sketch < 0.65 * np.median(sketch[::4, ::4])
    reach = round(MARGIN * SKETCH)
    bands = np.zeros_like(sketch)
    for turn in range(4):
        run = np.logical_and.accumulate(np.rot90(dark, turn)[:reach])
        run &= ~run[-1]  # what goes further in is a shadow or a stroke
        long = cv2.morphologyEx(run.astype(np.uint8), cv2.MORPH_OPEN, np.ones((1, 2 * reach + 1), np.uint8))
        np.rot90(bands, turn)[:reach] |= run & cv2.dilate(long, np.ones((3, reach + 1), np.uint8)).astype(
            bool
        )
    return _painted(grey, sketch, bands) if bands.any() else grey


def _painted(grey: Bytes, sketch: Bytes, surround: Bytes) -> Bytes:
    """The picture with the paper's colour carried on over `surround`, a mask of its `sketch`."""
    surround = cast(Bytes, cv2.dilate(surround, np.ones((3, 3), np.uint8)))
    level, known = paper_level(sketch, 9).astype(np.float32), (surround == 0).astype(np.float32)
    near, weight = (
        cv2.blur(each, (21, 21)) + 1e-3 * cv2.blur(each, (SKETCH // 2,) * 2) + 1e-5 * each.mean()
        for each in (level * known, known)
    )
    colour = cv2.resize(cv2.convertScaleAbs(near / weight.clip(1e-9)), grey.shape[::-1])
    return cast(Bytes, np.where(cv2.resize(surround, grey.shape[::-1]), colour, grey))


def is_blank(paper: Bytes) -> bool:
    """Whether a page has nothing on it but grain, dust, punch holes and a scanner's streaks."""
    if min(paper.shape) * PAGE < 4 * RIM * max(paper.shape):
        return bool(np.ptp(paper) < FAINTEST and paper.min() > 70)
    ratio = PAGE / max(paper.shape)
    small = cv2.resize(paper, None, fx=ratio, fy=ratio, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (3, 3), 0)
    if np.median(small[::8, ::8]) < 70:
        return False
    darkness = darkness_on(cast(Bytes, small), paper_level(cast(Bytes, small), 2 * HOLE)).astype(np.int16)
    for axis in (0, 1):  # dirt on the glass draws a pale line from edge to edge
        darkness -= np.median(darkness, axis, keepdims=True).clip(max=3 * FAINTEST).astype(np.int16)
    grain = 1.5 * np.median(np.abs(darkness[::4, ::4]))
    marks = (darkness > min(max(FAINTEST, 5 * grain), 3 * FAINTEST)).view(np.uint8)
    marks[:RIM] = marks[-RIM:] = marks[:, :RIM] = marks[:, -RIM:] = 0
    x, y, width, height, area = cv2.connectedComponentsWithStats(marks)[2][1:].T
    # How far in from the nearest edge each mark reaches.
    depth = np.min([x + width, y + height, marks.shape[1] - x, marks.shape[0] - y], axis=0)
    length = np.maximum(width, height)
    hole = (depth < HOLE_REACH) & (length < HOLE) & (area > 0.6 * length**2)
    return not (length[~hole] > SPECK).any() and bool(area[~hole].sum() < 0.001 * marks.size)
