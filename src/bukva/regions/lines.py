"""Gathers blobs into lines of writing, and cuts each from the page, level and at one size."""

from dataclasses import dataclass

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, quantile, running_median, weighted_median
from bukva.imaging.strip import SLANTS, slant_evidence, strip_of
from bukva.regions.region import Region

SMALLEST = 7  # pixels; lower characters cannot be read
BAND = 1.85  # heights of a capital that a line's region has, with room for breves and tails
USUAL_SLANT = 0.13  # that of the simulated hands, which is left in
APART = 2.0  # the same; writing further apart than this is read apart, which spares reading the paper between


@dataclass(frozen=True)
class _Line:
    members: Ints  # the blobs of full height
    xs: Floats  # points along its middle
    ys: Floats
    height: float


def find_lines(grey: Bytes, blobs: Blobs, pen: float) -> list[list[Region]]:
    """The lines from top to bottom, each in its stretches of writing. `blobs` are the writing's, without rules."""
    return [_stretches(grey, line, blobs, pen) for line in _lines_of(blobs, pen)]


def upright(regions: list[Region]) -> list[Region]:
    """The regions of one page without their lean. A short one says little about it, and leans as the rest do."""
    strips = (strip_of(region.grey) for region in regions)
    evidence = np.array([slant_evidence(strip) for strip in strips]).reshape(-1, len(SLANTS))
    slants = SLANTS[(evidence + 0.5 * evidence.sum(axis=0) / max(len(regions), 1)).argmax(axis=1)].tolist()
    return [
        region.view(0, len(region.grey), slant - USUAL_SLANT) if slant > 1.5 * USUAL_SLANT else region
        for region, slant in zip(regions, slants, strict=True)
    ]


def _stretches(grey: Bytes, line: _Line, blobs: Blobs, pen: float) -> list[Region]:
    left, top, width, height = blobs.boxes.T
    near = (height < 2.5 * line.height) & (blobs.areas > pen**2) & (width < 30 * line.height)
    near &= np.abs(2 * top + height - line.ys.max() - line.ys.min()) < np.ptp(line.ys) + 1.4 * line.height
    middles = top[near] + height[near] / 2
    near[near] = np.abs(middles - np.interp(left[near], line.xs, line.ys)) < 0.7 * line.height
    near[line.members] = True
    order = np.flatnonzero(near)[np.argsort(left[near])]
    rights = np.maximum.accumulate((left + width)[order])
    breaks = np.flatnonzero(left[order[1:]] - rights[:-1] > APART * line.height) + 1
    regions = []
    for some, right in zip(np.split(order, breaks), rights[np.append(breaks, 0) - 1], strict=True):
        if (
            not set(some.tolist()).isdisjoint(line.members.tolist())
            or (width[some] > 0.4 * line.height).any()
        ):
            xs = np.arange(left[some[0]] - 0.4 * line.height // 1, right + 0.4 * line.height, dtype=float)
            tops = np.interp(xs, line.xs, line.ys) - BAND / 2 * line.height
            regions.append(Region.along(grey, xs, tops, BAND * line.height))
    return regions


def _lines_of(blobs: Blobs, pen: float) -> list[_Line]:
    _, _, width, height = blobs.boxes.T
    tall = (height >= max(SMALLEST, 2.5 * pen)) & (height > width / 15) & (blobs.areas < 12 * height * width)
    # No hairline, as paper's edges leave.
    tall &= (width > 0.3 * height) | (blobs.areas > 0.45 * pen * height)
    if not tall.any():
        return []
    usual = weighted_median(height[tall], np.minimum(width, 3 * height)[tall].clip(0, quantile(height[tall])))
    bodies = np.flatnonzero(tall & (height > 0.6 * usual) & (height < 1.6 * usual))
    lines = _followed(blobs.boxes, bodies)
    # Headings and small print: what is left of other sizes, where it forms a word.
    for low, high, fewest in ((1.6, 6, 2), (0.25, 0.6, 4)):
        others = np.flatnonzero(tall & (height >= low * usual) & (height <= high * usual))
        lines += [line for line in _followed(blobs.boxes, others) if _is_word(blobs.boxes, line, fewest)]
    kept: list[_Line] = []
    for line in sorted(lines, key=lambda line: -len(line.members)):
        if not any(_collide(line, other) for other in kept):
            kept.append(line)
    return sorted(kept, key=lambda line: float(line.ys.mean()))


def _followed(boxes: Ints, bodies: Ints) -> list[_Line]:
    """Lines grown from left to right: each body joins the line whose end is level with it."""
    members: list[list[int]] = []
    ends: list[tuple[float, float, float]] = []  # each line's right edge, and its recent middle and height
    for body in bodies[np.argsort(boxes[bodies, 0])].tolist():
        left, top, width, height = boxes[body].tolist()
        centre = top + height / 2
        costs = [
            (off / max(usual, height) + min(0.03 * (left - right) / usual, 0.5), line)
            for line, (right, middle, usual) in enumerate(ends)
            if (off := abs(middle - centre)) < 0.6 * usual or off < 0.6 * height
        ]
        if not costs:
            members.append([])
            ends.append((left, centre, height))
        line = min(costs)[1] if costs else len(ends) - 1
        members[line].append(body)
        (_, middle, usual), pull = ends[line], max(0.3, 1 / len(members[line]))
        ends[line] = left + width, middle + pull * (centre - middle), usual + pull * (height - usual)
    return [_line(boxes, np.array(line)) for line in members]


def _line(boxes: Ints, members: Ints) -> _Line:
    left, top, width, height = boxes[members].T
    order = np.argsort(left + width / 2)
    bottoms = (top + height)[order].astype(float)
    base = running_median(bottoms, 5) if len(members) > 6 else np.full(len(members), quantile(bottoms))
    base = np.convolve(base.take(np.arange(-3, len(base) + 3), mode="clip"), np.full(7, 1 / 7), mode="valid")
    # Capitals set the size, or among small letters those that rise; a few breves do not.
    tallest = quantile(base - top[order], 0.8)
    tallest = min(max(tallest, 0.7 * quantile(height)), float(height.max()))
    return _Line(members, (left + width / 2)[order], base - tallest / 2, tallest)


def _is_word(boxes: Ints, line: _Line, fewest: int) -> bool:
    stout = boxes[line.members, 2] > 0.3 * line.height
    return int(stout.sum()) >= fewest and quantile(np.diff(line.xs)) < 1.6 * line.height


def _collide(line: _Line, stronger: _Line) -> bool:
    """Whether `line` is only breves, tails or joined strokes of a stronger one."""
    if abs(line.ys[0] - stronger.ys[0]) > 6 * stronger.height:
        return False
    beside = (line.xs > stronger.xs[0] - 2 * stronger.height) & (
        line.xs < stronger.xs[-1] + 2 * stronger.height
    )
    distance = np.abs(np.interp(line.xs, stronger.xs, stronger.ys) - line.ys)
    return bool(beside.any() and quantile(distance[beside]) < 0.45 * (line.height + stronger.height))
