"""Finds printed rules, solid or dotted, and erases them from under the writing."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown, opened, running_median, weighted_median

FAINT = 40  # ink; coloured and worn rules are far paler than the pen
PALE = 150  # ink; no pen is so much paler than the rest of the writing
SHORTEST = 2.4  # character sizes: no character has so long a level stroke
WIDEST_GAP = 0.4  # character sizes between the dots of a rule; hyphens and full stops lie further apart
FEWEST_DOTS = 8


@dataclass(frozen=True)
class Rule:
    """A roughly level line."""

    xs: Ints  # every column from end to end
    ys: Ints  # its middle in each
    thickness: int
    dash: int  # length of a dot or dash; 0 for a solid line


@dataclass(frozen=True)
class Ruling:
    """A page whose rules have been found."""

    writing: Bytes  # the ink that is left without them


def find_ruling(ink: Bytes, pen: float) -> Ruling:
    blobs = Blobs.of(ink > FAINT)
    sizes = blobs.boxes[blobs.compact(pen), 2:].max(axis=1)
    size = max(weighted_median(sizes, np.sqrt(sizes)), 6 * pen) if len(sizes) else 14 * pen
    level = _level_rules(ink, blobs.boxes, pen, size)
    upright = _level_rules(ink.T, blobs.boxes[:, [1, 0, 3, 2]], pen, size)
    writing = ink.copy()
    for rules, before, after in ((level, ink, writing), (upright, ink.T, writing.T)):
        for rule in rules:
            if rule.dash or _stands_clear(before, rule, size):
                _erase(after, rule)
    return Ruling(_deepened(writing) if level else writing)


def _deepened(writing: Bytes) -> Bytes:
    """Pencil between black rules, darkened to full ink."""
    inked = np.sort(writing[::7][writing[::7] > FAINT])
    full = int(inked[len(inked) * 4 // 5]) if len(inked) else 255
    if not 70 < full < 200:  # paler still, it is only what the rules left
        return writing
    return np.asarray(cv2.convertScaleAbs(writing, alpha=min(255 / full, 2.5)))


def _level_rules(ink: Bytes, boxes: Ints, pen: float, size: float) -> list[Rule]:
    step = int(np.clip(size / 12, 1, 4))  # a level line shows as well in every few columns
    narrow = (np.ascontiguousarray(ink[:, ::step]) > FAINT).view(np.uint8)
    length = max(SHORTEST * size, 22 * pen) / step
    thickest = max(2 * pen + 2, 7)
    thin = narrow & ~opened(narrow, thickest + 1, 1)
    rules = _dotted_rules(ink, boxes[(boxes[:, 3] <= min(thickest, 0.3 * size))], size, step, length)
    solid = opened(closed(grown(narrow, 3, 1), 1, 2), 1, length) & thin
    for rule in rules:
        rows = (rule.ys[::step] + np.arange(-6, 7)[:, None]).clip(0, len(ink) - 1)
        solid[rows, rule.xs[::step] // step] = 0
    return rules + [_fitted(ink, xs * step, ys, size, dash=0) for xs, ys in _chains(solid, length, length)]


def _stands_clear(ink: Bytes, line: Rule, size: float) -> bool:
    """Whether `line` is a rule, rather than the bars and serifs of letters that touch."""
    half = line.thickness // 2 + 2
    on_it = _band(ink, line.xs, line.ys, np.arange(-1, 2)).max(axis=0)
    unbroken = np.mean(on_it > FAINT)
    if np.mean(on_it < PALE) > 0.6 or (len(on_it) > 12 * size and unbroken > 0.96):
        return True
    reach = np.linspace(half, half + 0.3 * size, 4).astype(int)
    above, below = (_band(ink, line.xs, line.ys, way * reach) > FAINT for way in (-1, 1))
    bare = np.cumsum(~(above.any(axis=0) | below.any(axis=0)) & (on_it > FAINT))
    window = min(int(2 * size), len(bare) - 1)
    untouched = np.mean(above[0] | below[0]) < 0.04 and unbroken > 0.96  # an underline
    return bool(untouched or (bare[window:] - bare[:-window]).max() > 0.9 * window)


def _band(ink: Bytes, xs: Ints, ys: Ints, offsets: Ints) -> Bytes:
    """(offsets, columns): the ink at each distance below a line, on a sheet or its transpose."""
    down, across = ink.strides
    return ink.ravel("K").take(ys * down + xs * across + offsets[:, None] * down, mode="clip")


def _dotted_rules(ink: Bytes, dots: Ints, size: float, step: int, length: float) -> list[Rule]:
    """Rules through those of the low blobs `dots` that lie close together in a row."""
    dots = dots[dots[:, 2] < size]
    if len(dots) < FEWEST_DOTS:
        return []
    dotted = np.zeros_like(ink[:, ::step], order="C")
    widths = np.zeros(dotted.shape, np.uint16)  # of each dot, at its left end
    middles = dots[:, 1] + dots[:, 3] // 2
    for column in range(int(dots[:, 2].max()) // step + 1):
        dotted[middles, (dots[:, 0] + np.minimum(column * step, dots[:, 2] - 1)) // step] = 1
    widths[middles, dots[:, 0] // step] = dots[:, 2]
    gap = WIDEST_GAP * size / step
    close_set = opened(closed(grown(dotted, 3, 1), 1, gap + 1), 1, 1.5 * gap + 2)
    rules = []
    for xs, ys in _chains(dotted & grown(close_set, 3, 2 * length), 1.5 * length, length):
        dashes = widths[ys, xs][widths[ys, xs] > 0]
        if len(dashes) >= FEWEST_DOTS and close_set[ys, xs].mean() > 0.5:
            rules.append(_fitted(ink, xs * step, ys, size, dash=int(np.median(dashes))))
    return rules


def _chains(seeds: Bytes, gap: float, length: float) -> list[tuple[Ints, Ints]]:
    """The columns and rows of the seeds of each level chain that is at least `length` long."""
    if not seeds.any():
        return []
    joined = closed(grown(seeds, 3, 1), 1, gap)
    chains: list[tuple[Ints, Ints]] = []
    for outline in cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if width >= length and cv2.contourArea(outline, oriented=True) <= 0:  # else it is a hole
            inside = np.zeros((height, width), np.uint8)
            cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
            xs, ys = np.nonzero((inside & seeds[top : top + height, left : left + width]).T)
            if len(xs) and xs[-1] - xs[0] >= 0.8 * length:
                chains.append((xs + left, ys + top))
    return chains


def _fitted(ink: Bytes, xs: Ints, ys: Ints, size: float, dash: int) -> Rule:
    """The rule through pixels given from left to right; it may bend as paper does."""
    knots = np.linspace(0, len(xs), int(np.clip((xs[-1] - xs[0]) / size, 1, len(xs) / 3 + 1)) + 1).astype(int)
    knot_xs, knot_ys = (np.add.reduceat(values, knots[:-1]) / np.diff(knots) for values in (xs, ys))
    beyond = int(size) if dash else 4  # dots that touch the writing were not seen
    columns = np.arange(max(xs[0] - beyond, 0), min(xs[-1] + beyond + 1, ink.shape[1]))
    rows = np.rint(np.interp(columns, knot_xs, running_median(knot_ys, 2))).astype(np.int64)
    inked = _band(ink, columns, rows, np.arange(-1, 2)).max(axis=0) > FAINT
    if dash and inked.any():
        ends = slice(max(inked.argmax() - dash, 0), len(inked) - inked[::-1].argmax() + dash)
        columns, rows, inked = columns[ends], rows[ends], inked[ends]
    some = np.flatnonzero(inked)[:: 1 + len(inked) // 150]
    across = (_band(ink, columns[some], rows[some], np.arange(-7, 8)) > FAINT).sum(axis=0)
    thickness = int(np.sort(across)[len(across) * 2 // 5]) if len(across) else 1
    return Rule(columns, rows, thickness, dash if inked.mean() < 0.85 else 0)  # else it is a worn solid line


def _erase(ink: Bytes, rule: Rule) -> None:
    """Clear the rule wherever no stroke touches it or lies on it."""
    half = rule.thickness // 2 + 2
    rows = (rule.ys + np.arange(-half, half + 1)[:, None]).clip(0, len(ink) - 1)
    near = ink[rows, rule.xs]
    mass, peak = near[1:-1].sum(axis=0, dtype=np.int32), near[1:-1].max(axis=0)
    inked = near > FAINT
    touched = (inked[0] & inked[1] & inked[2]) | (inked[-1] & inked[-2] & inked[-3])
    free = ~touched & (peak > FAINT)
    if not free.any():
        return
    rank = int(free.sum() * (0.75 if rule.dash else 0.5))
    usual_mass, usual_peak = np.sort(mass[free])[rank], int(np.sort(peak[free])[rank])
    darker = near > 1.25 * usual_peak + 25
    stroke = touched | (mass > 1.45 * usual_mass + 60) | darker.any(axis=0)
    if rule.dash:  # a long stretch of unbroken ink is the pen's, however like a dash it looks
        stroke |= _long_runs(~stroke & (peak > max(2 * FAINT, 0.5 * usual_peak)), 1.5 * rule.dash + 3)
    kept: Floats | Bytes = near * stroke
    if usual_peak < PALE:  # a pale rule can be taken from beside the stroke as well
        kept = kept * (near > usual_peak + 15)
    ink[rows[1:-1], rule.xs] = kept[1:-1]


def _long_runs(flags: Flags, length: float) -> Flags:
    return np.asarray(opened(flags.view(np.uint8)[None], 1, length)[0], bool)
