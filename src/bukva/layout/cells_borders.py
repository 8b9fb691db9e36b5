"""Erases the printed borders of cells and keeps the strokes that touch or cross them.

Each side of each cell is found exactly and measured: how dark it is at each distance from its middle.
Handwriting seldom follows a side from end to end, or lies at the same place in most cells of a row,
so the measure is of the print alone. The print is divided out, and what it hid is bridged from the
strokes on either side.
"""

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.runtime.compiled import kernel

PARTS = 6  # stretches that a side is measured in; each is long enough to hold a dot of a dotted line
SLACK = 0.09  # of a cell's shorter side: how far from its given place a border is looked for
FAINTEST_LINE = 12.0  # ink; a side fainter than this is not printed
UNEVENNESS = 0.25  # of a line's darkness: what toner, pixels and dither add to it here and there
HALO = 30  # ink of the blur beside a stroke that only passes near a border, and is not bridged
OPAQUE = 150  # ink; under darker print nothing can be told about the pen


def reach_for(rectangles: Floats) -> int:
    """Pixels looked at on either side of a border."""
    return int(np.clip(round(2 * SLACK * float(np.median(rectangles[:, 2:].min(axis=1)))), 6, 24))


def erase_borders(ink: Bytes, rectangles: Floats, rows: Ints) -> Floats:
    """Erase in place, and return how dark each cell's level and upright borders were, (n, 2).

    `rows` numbers the run of adjoining cells that each cell is in. `ink` is contiguous and has three
    times `reach_for` to spare around every cell.
    """
    reach, flat = reach_for(rectangles), ink.reshape(-1)
    sides = _sides(rectangles, ink.shape[1])
    peaks, means = _measure(flat, sides.reshape(-1, 4), reach)
    peaks, means = peaks.reshape(len(sides), 4, PARTS, -1), means.reshape(len(sides), 4, PARTS, -1)
    half = reach // 2
    profiles = np.zeros((len(sides), 4, PARTS, 2 * half + 1), np.uint8)
    shifts = _locate(means, rows, half)
    window = (shifts[..., None] + np.arange(reach - half, reach + half + 1))[:, :, None]
    peaks, means = (np.take_along_axis(measure, window, axis=3) for measure in (peaks, means))
    lengths = np.bincount(rows)[rows]
    for length in np.unique(lengths):  # runs of one length go together, as (length, sides of all runs, ...)
        runs = np.flatnonzero(lengths == length).reshape(-1, length).T
        shape = (length, -1, *peaks.shape[2:])
        profiles[runs] = _profiles(peaks[runs].reshape(shape), means[runs].reshape(shape)).reshape(
            profiles[runs].shape
        )
    thirds = peaks[..., half - 1 : half + 2].reshape(len(sides), 4, 3, -1).max(axis=3)  # a line is in each
    sides[..., 0] += shifts * sides[..., 2]
    printed = np.zeros(flat.shape, np.uint8)
    _erase(flat, printed, sides.reshape(-1, 4), profiles.reshape(-1, PARTS, 2 * half + 1))
    darker_sides: Floats = thirds.min(axis=2).reshape(-1, 2, 2).max(axis=2)
    return darker_sides


def _sides(rectangles: Floats, stride: int) -> Ints:
    """(n, 4, 4): top, bottom, left and right, each as first pixel, step along, step across and length."""
    left, top = np.rint(rectangles[:, :2]).astype(np.int64).T
    right, bottom = np.rint(rectangles[:, :2] + rectangles[:, 2:]).astype(np.int64).T
    sides = np.empty((len(rectangles), 4, 4), np.int64)
    sides[..., 0] = (np.stack([top, bottom, top, top]) * stride + np.stack([left, left, left, right])).T
    sides[:, :2, 1:3], sides[:, 2:, 1:3] = (1, stride), (stride, 1)
    sides[:, :2, 3], sides[:, 2:, 3] = (right - left)[:, None], (bottom - top)[:, None]
    return sides


@kernel
def _measure(ink: Bytes, sides: Ints, reach: int) -> tuple[Floats, Floats]:
    """The highest and the mean ink of each part of each side, at each distance across it."""
    peaks = np.zeros((len(sides), PARTS, 2 * reach + 1), np.float32)
    means = np.zeros((len(sides), PARTS, 2 * reach + 1), np.float32)
    for side in range(len(sides)):
        first, along, across, length = sides[side, 0], sides[side, 1], sides[side, 2], sides[side, 3]
        corner = min(reach // 2, length // 8)  # here lies the crossing line
        for part in range(PARTS):
            start = corner + (length - 2 * corner) * part // PARTS
            stop = max(start + 1, corner + (length - 2 * corner) * (part + 1) // PARTS)
            for offset in range(2 * reach + 1):
                peak = total = 0
                for step in range(start, stop):
                    value = ink[first + step * along + (offset - reach) * across]
                    peak, total = max(peak, value), total + value
                peaks[side, part, offset], means[side, part, offset] = peak, total / (stop - start)
    return peaks, means


def _locate(means: Floats, rows: Ints, half: int) -> Ints:
    """(n, 4): how many pixels from its given place each side lies."""
    middle = means.shape[3] // 2
    near = means[..., middle - half - 1 : middle + half + 2]
    ordered = np.sort(near, axis=2)
    # The faintest parts show a whole line and no handwriting; a comb's teeth are in the last two.
    own = ordered[:, :, :2].mean(axis=2) + 0.25 * ordered[:, :, 2:4].mean(axis=2)  # sparse dots miss parts
    own[:, 2:] += 0.5 * near[:, 2:, -2:].min(axis=2)
    own = own[..., 1:-1] + 0.5 * (own[..., :-2] + own[..., 2:])
    # A stroke along a pale border is darker than the border, and must not outweigh it.
    own = np.minimum(own, 1.1 * np.median(own.max(axis=2), axis=0)[:, None] + FAINTEST_LINE)
    score = own.copy()
    for distance in (1, 2):
        same_row = 0.3 * (rows[distance:] == rows[:-distance])[:, None, None]
        score[distance:] += same_row * own[:-distance]
        score[:-distance] += same_row * own[distance:]
    offsets = np.arange(-half, half + 1)
    shifts: Ints = offsets[((score + FAINTEST_LINE) * (1 - 0.5 * (offsets / half) ** 2)).argmax(axis=2)]
    return shifts


def _profiles(peaks: Floats, means: Floats) -> Floats:
    """The most ink that the print can have left, for runs of cells: (cells, sides, parts, across)."""
    count, half = len(peaks), peaks.shape[3] // 2
    pooled = np.sort(peaks.transpose(1, 3, 0, 2).reshape(-1, 2 * half + 1, count * PARTS), axis=2)
    usual = pooled[:, None, :, (count * PARTS - 1) * 55 // 100]
    if count > 2:  # a comb's teeth are in some parts only
        by_part = np.sort(peaks, axis=0)[count // 3]
        teeth = by_part[..., half].min(axis=1) < 0.3 * by_part[..., half].max(axis=1)
        usual = np.where(teeth[:, None, None], np.maximum(by_part, usual), usual)
    profile = np.maximum(means.min(axis=2, keepdims=True).repeat(PARTS, axis=2), usual)
    # A line only fades away from its middle: whatever rises again is a stroke or the next cell's line.
    profile[..., half + 1 :] = np.minimum.accumulate(profile[..., half + 1 :], axis=3)
    profile[..., half - 1 :: -1] = np.minimum.accumulate(profile[..., half - 1 :: -1], axis=3)
    darkest = profile.max(axis=3, keepdims=True)
    with_margin: Floats = np.where(profile > FAINTEST_LINE, 1.1 * profile + UNEVENNESS * darkest, profile)
    # A tooth may end anywhere in the next part.
    beside = np.maximum(with_margin[:, :, [0, *range(PARTS - 1)]], with_margin[:, :, [*range(1, PARTS), -1]])
    return np.maximum(with_margin, beside).clip(0, 255)


@kernel
def _erase(ink: Bytes, printed: Bytes, sides: Ints, profiles: Bytes) -> None:
    """Divide the print out of `ink`, then bridge it; `printed` starts as zeros."""
    half = profiles.shape[2] // 2
    seen = ink.copy()
    for bridging in range(2):
        for side in range(len(sides)):
            first, along, across, length = sides[side, 0], sides[side, 1], sides[side, 2], sides[side, 3]
            for step in range(-half // 2, length + half // 2 + 1):
                middle = first + step * along
                if bridging:
                    low = high = 0
                    while low > -half and printed[middle + low * across] > ink[middle + low * across] + 40:
                        low -= 1
                    while high < half and printed[middle + high * across] > ink[middle + high * across] + 40:
                        high += 1
                    before, after = ink[middle + low * across], ink[middle + high * across]
                    for offset in range(low + 1, high):
                        at = middle + offset * across
                        share = (offset - low) / (high - low)
                        bridge = max(before * min(1.0, 1.6 - 1.6 * share), after * min(1.0, 1.6 * share))
                        ink[at] = max(ink[at], min(seen[at], int(bridge * 1.15) - HALO))
                    continue
                part = min(max(step * PARTS // length, 0), PARTS - 1)
                for offset in range(2 * half + 1):
                    at = middle + (offset - half) * across
                    level = profiles[side, part, offset]
                    if level > printed[at]:
                        printed[at] = level
                        left = np.int64(seen[at]) - level
                        ink[at] = left * 255 // (255 - min(level, OPAQUE)) if left > 0 else 0
