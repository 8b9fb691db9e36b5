"""Gathers blobs into lines of writing, and redraws each line level, upright and at one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, grown, running_median, weighted_median

HEIGHT = 36  # pixels that a capital is redrawn at
MIDDLE = 42  # row of a strip that runs through the middle of its capitals, with room for breves and tails
LONGEST = 32_000  # columns: the most that OpenCV remaps
SMALLEST = 7  # pixels; lower characters cannot be read
SLANTS = np.linspace(-0.35, 0.7, 22)  # columns a stroke leans right for each row it rises


@dataclass(frozen=True)
class Strip:
    """One line of writing, `2 * MIDDLE` rows high."""

    ink: Bytes
    xs: Floats  # for each pixel, where it is on the sheet
    ys: Floats


@dataclass(frozen=True)
class _Line:
    members: Ints  # the blobs of full height
    xs: Floats  # points along its middle
    ys: Floats
    height: float


def find_strips(ink: Bytes, blobs: Blobs, pen: float) -> list[Strip]:
    """The lines of `ink`, whose blobs are given, from top to bottom."""
    lines = _find_lines(blobs, pen)
    if not lines:
        return []
    owners, shared = _owners(blobs, lines)
    crops = [_crop(ink, blobs, lines, owners, shared, number) for number in range(len(lines))]
    evidence = np.array([_slant_evidence(crop) for crop, _, _ in crops])
    # A short line says little about its slant, and leans as the rest of the page does.
    evidence += 0.5 * evidence.mean(axis=0)
    slants = SLANTS[(evidence * (1 - 0.1 * np.abs(SLANTS))).argmax(axis=1)]
    return [_strip(*crop, line, slant) for crop, line, slant in zip(crops, lines, slants, strict=True)]


def _find_lines(blobs: Blobs, pen: float) -> list[_Line]:
    _, _, width, height = blobs.boxes.T
    tall = (height >= max(SMALLEST, 2.5 * pen)) & (height > width / 15) & (blobs.areas < 12 * height * width)
    # No hairline, as paper's edges leave.
    tall &= (width > 0.3 * height) | (blobs.areas > 0.45 * pen * height)
    if not tall.any():
        return []
    usual = weighted_median(
        height[tall], np.minimum(width, 3 * height)[tall].clip(0, np.median(height[tall]))
    )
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
    xs, ys = left + width / 2, top + height / 2
    order = np.argsort(xs)
    middle = running_median(ys[order], 3) if len(members) > 4 else np.full(len(members), np.median(ys))
    middle = np.convolve(np.pad(middle, 2, mode="edge"), np.full(5, 0.2), mode="valid")
    return _Line(members, xs[order], middle, weighted_median(height, np.minimum(width, height) + height))


def _is_word(boxes: Ints, line: _Line, fewest: int) -> bool:
    stout = boxes[line.members, 2] > 0.3 * line.height
    return int(stout.sum()) >= fewest and float(np.median(np.diff(line.xs))) < 1.6 * line.height


def _collide(line: _Line, stronger: _Line) -> bool:
    """Whether `line` is only breves, tails or joined strokes of a stronger one."""
    if abs(line.ys[0] - stronger.ys[0]) > 6 * stronger.height:
        return False
    beside = (line.xs > stronger.xs[0] - 2 * stronger.height) & (
        line.xs < stronger.xs[-1] + 2 * stronger.height
    )
    distance = np.abs(np.interp(line.xs, stronger.xs, stronger.ys) - line.ys)
    return bool(beside.any() and np.median(distance[beside]) < 0.45 * (line.height + stronger.height))


def _distances(lines: list[_Line], xs: Floats | Ints, ys: Floats | Ints) -> Floats:
    """(lines, points): how far each point is from each line's middle, in that line's heights."""
    rows = []
    for line in lines:
        beyond = np.maximum(line.xs[0] - xs, xs - line.xs[-1]) / line.height
        # Breves rise further than tails hang.
        off = np.abs((ys - np.interp(xs, line.xs, line.ys)) / line.height + 0.08)
        rows.append(off + 0.3 * (beyond - 2).clip(0))
    return np.array(rows)


def _owners(blobs: Blobs, lines: list[_Line]) -> tuple[Ints, dict[int, Ints]]:
    """The line of each blob, or -1; and the lines of each blob in which two lines touch."""
    left, top, width, height = blobs.boxes.T
    distances = _distances(lines, left + width / 2, top + height / 2)
    heights = np.array([line.height for line in lines])
    owners = distances.argmin(axis=0)
    giant = height > 3 * heights[owners]
    shared: dict[int, Ints] = {}
    for blob in np.flatnonzero((height > 1.6 * heights[owners]) & (height < 8 * heights[owners])):
        crossed = np.flatnonzero(distances[:, blob] < height[blob] / 2 / heights - 0.1)
        if len(crossed) > 1 and width[blob] > 0.3 * heights[owners[blob]]:
            shared[int(blob)] = crossed
    owners[giant | (distances.min(axis=0) > 1.15)] = -1
    owners[list(shared)] = -1
    return owners, shared


def _crop(
    ink: Bytes, blobs: Blobs, lines: list[_Line], owners: Ints, shared: dict[int, Ints], number: int
) -> tuple[Bytes, int, int]:
    """The ink of one line alone, with its left and top on the sheet."""
    parts = [blob for blob, crossed in shared.items() if number in crossed]
    boxes = blobs.boxes[[*np.flatnonzero(owners == number), *parts, *lines[number].members]]
    left, top = (boxes[:, :2].min(axis=0) - 2).clip(0).tolist()
    right, bottom = ((boxes[:, :2] + boxes[:, 2:]).max(axis=0) + 2).tolist()
    labels = blobs.labels[top:bottom, left:right]
    own = blobs.mask_of(owners == number, np.s_[top:bottom, left:right])
    for blob in parts:
        ys, xs = np.nonzero(labels == blob + 1)
        nearest = _distances([lines[other] for other in shared[blob]], xs + left, ys + top).argmin(axis=0)
        own[ys, xs] = shared[blob][nearest] == number
    return ink[top:bottom, left:right] * grown(own, 3, 3), left, top


def _slant_evidence(crop: Bytes) -> Floats:
    """For each of `SLANTS`, how well the line's strokes gather into columns once it is undone."""
    step = 1 + len(crop) // 30
    ys, xs = np.nonzero(crop[::step] > 100)
    columns = (xs + SLANTS[:, None] * (ys * step) + len(crop)).astype(np.int64)
    width = crop.shape[1] + 2 * len(crop)
    counts = np.bincount(
        (columns + width * np.arange(len(SLANTS))[:, None]).ravel(), minlength=width * len(SLANTS)
    )
    sharpness = (counts.reshape(len(SLANTS), width) ** 2).sum(axis=1)
    return np.asarray(sharpness / (sharpness.mean() + 1) * crop.shape[1])


def _strip(crop: Bytes, left: int, top: int, line: _Line, slant: float) -> Strip:
    scale = max(line.height / HEIGHT, (crop.shape[1] + 2 * line.height) / LONGEST)
    rises = (np.arange(2 * MIDDLE, dtype=np.float32)[:, None] - MIDDLE) * np.float32(scale)
    along = np.arange(-line.height, crop.shape[1] + line.height, scale, dtype=np.float32)
    xs = along - np.float32(slant) * rises
    ys = np.interp(along + left, line.xs, line.ys - top).astype(np.float32) + rises
    if scale > 1.4:  # else thin strokes would fall between the samples
        crop = np.asarray(cv2.blur(crop, (int(scale + 0.6),) * 2))
    ink = np.asarray(cv2.remap(crop, xs, ys, cv2.INTER_LINEAR))
    inked = ink[ink > 40]
    full = np.partition(inked, len(inked) * 4 // 5)[len(inked) * 4 // 5] if len(inked) else 255
    return Strip(np.asarray(cv2.convertScaleAbs(ink, alpha=255 / full)), xs + left, ys + top)
