"""Finds printed rules, solid or dotted, and erases them from under the writing."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from bukva.arrays import Bytes, Ints
from bukva.imaging.blobs import Blobs, grown, opened, quantile, running_median, weighted_median
from bukva.imaging.runs import Runs

FAINT = 40  # ink; coloured and worn rules are far paler than the pen
PALE = 150  # ink; no pen is so much paler than the rest of the writing
SHORTEST = 2.4  # character sizes: no character has so long a level stroke
WIDEST_GAP = 0.4  # character sizes between the dots of a rule; hyphens and full stops lie further apart
FEWEST_DOTS = 8

Points = tuple[Ints, Ints]  # columns and rows


class Rule(NamedTuple):
    """A roughly level line on a page or its transpose."""

    places: Ints  # of its middle in every column, among the page's flat pixels
    down: int  # from a place to the one below it
    thickness: int = 1
    dash: int = 0  # length of a dot or dash; 0 for a solid line

    def band(self, ink: Bytes, offsets: Ints) -> Bytes:
        """(offsets, columns): the ink at each distance below it."""
        return ink.ravel("K").take(self.places + offsets[:, None] * self.down, mode="clip")


def without_rules(ink: Bytes, pen: float) -> Bytes:
    blobs = Blobs.of(ink, FAINT)
    sizes = blobs.boxes[blobs.compact(pen), 2:].max(axis=1)
    size = max(weighted_median(sizes, np.sqrt(sizes)), 6 * pen) if len(sizes) else 14 * pen
    ink, writing = np.ascontiguousarray(ink), ink.copy()
    level = _level_rules(ink, blobs.boxes, pen, size)
    for rule in level + _level_rules(ink.T, blobs.boxes[:, [1, 0, 3, 2]], pen, size):
        if rule.dash or _stands_clear(ink, rule, size):
            _erase(writing, rule)
    return _deepened(writing) if level else writing


def _deepened(writing: Bytes) -> Bytes:
    """Pencil between black rules, darkened to full ink."""
    inked = writing[::7][writing[::7] > FAINT]
    full = quantile(inked, 0.8) if len(inked) else 255
    if not 70 < full < 200:  # paler still, it is only what the rules left
        return writing
    return np.asarray(cv2.convertScaleAbs(writing, writing, min(255 / full, 2.5)))


def _level_rules(ink: Bytes, boxes: Ints, pen: float, size: float) -> list[Rule]:
    step = int(min(max(size / 12, 1), 4))  # a level line shows as well in every few columns
    columns = np.ascontiguousarray(ink[:, ::step]) if ink.strides[1] == 1 else cv2.transpose(ink.T[::step])
    narrow = (columns > FAINT).view(np.uint8)
    length, thickest = max(SHORTEST * size, 22 * pen) / step, max(2 * pen + 2, 7)
    dots = boxes[(boxes[:, 3] <= min(thickest, 0.3 * size)) & (boxes[:, 2] < size)]
    dotted = _dotted_lines(narrow.shape, dots, step, WIDEST_GAP * size / step, length)
    rules = [_fitted(ink, xs * step, ys, size, dash) for xs, ys, dash in dotted]
    long = Runs.of(grown(narrow, 3, 1)).closed(2).opened(length)
    if not len(long.starts):
        return rules
    solid = long.mask() & (narrow > opened(narrow, thickest + 1, 1))
    for rule in rules:
        ys, xs = (rule.places[::step] // ink.strides[way] % ink.shape[way] for way in (0, 1))
        solid.put((ys + np.arange(-6, 7)[:, None]) * solid.shape[1] + xs // step, 0, mode="clip")
    return rules + [_fitted(ink, xs * step, ys, size, 0) for xs, ys in _chains(solid, length, length)]


def _stands_clear(ink: Bytes, line: Rule, size: float) -> bool:
    """Whether `line` is a rule, rather than the bars and serifs of letters that touch."""
    half = line.thickness // 2 + 2
    on_it = line.band(ink, np.arange(-1, 2)).max(axis=0)
    unbroken = np.mean(on_it > FAINT)
    if np.mean(on_it < PALE) > 0.6 or (len(on_it) > 12 * size and unbroken > 0.96):
        return True
    reach = np.linspace(half, half + 0.3 * size, 4).astype(int)
    above, below = (line.band(ink, way * reach) > FAINT for way in (-1, 1))
    bare = np.cumsum(~(above.any(axis=0) | below.any(axis=0)) & (on_it > FAINT))
    window = min(int(2 * size), len(bare) - 1)
    untouched = np.mean(above[0] | below[0]) < 0.04 and unbroken > 0.96  # an underline
    return bool(untouched or (bare[window:] - bare[:-window]).max() > 0.9 * window)


def _dotted_lines(
    shape: tuple[int, ...], dots: Ints, step: int, gap: float, length: float
) -> Iterator[tuple[Ints, Ints, int]]:
    """The columns, rows and length of dash of the `dots` that lie close together in a row."""
    if len(dots) < FEWEST_DOTS:
        return
    left, middle, width = dots[:, 0], dots[:, 1] + dots[:, 3] // 2, dots[:, 2]
    dotted, widths = np.zeros((2, *shape), np.uint8)
    dotted[middle, (left + np.minimum(np.arange(0, width.max() + 1, step)[:, None], width - 1)) // step] = 1
    widths[middle, left // step] = width.clip(max=255)
    close_set = Runs.of(grown(dotted, 3, 1)).closed(gap + 1).opened(1.5 * gap + 2)
    if not len(close_set.starts):
        return
    xs, ys = Runs.of(dotted).points()
    dotted[ys, xs] = (close_set.at(xs, ys + np.arange(-1, 2)[:, None], length) >= 0).any(axis=0)
    for xs, ys in _chains(dotted, 1.5 * length, length):
        dashes = widths[ys, xs]
        if np.count_nonzero(dashes) >= FEWEST_DOTS and (close_set.at(xs, ys) >= 0).mean() > 0.5:
            yield xs, ys, int(quantile(dashes[dashes > 0]))


def _chains(seeds: Bytes, gap: float, length: float) -> list[Points]:
    """The seeds of each level chain that is at least `length` long, from left to right."""
    joined = Blobs.of_runs(Runs.of(grown(seeds, 3, 1)).closed(gap))
    xs, ys = Runs.of(seeds).points()
    owners = joined.owners[joined.runs.at(xs, ys)]
    keys = np.sort(owners << 32 | xs << 16 | ys)
    bounds = keys.searchsorted((np.flatnonzero(joined.boxes[:, 2] >= length)[:, None] + (0, 1)) << 32)
    return [(keys[start:stop] >> 16 & 0xFFFF, keys[start:stop] & 0xFFFF) for start, stop in bounds.tolist()]


def _fitted(ink: Bytes, xs: Ints, ys: Ints, size: float, dash: int) -> Rule:
    """The rule through pixels given from left to right; it may bend as paper does."""
    count = int(min(max((xs[-1] - xs[0]) / size, 1), len(xs) / 3 + 1))
    knots = np.arange(count + 1) * len(xs) // count
    knot_xs, knot_ys = (np.add.reduceat(values, knots[:-1]) / (knots[1:] - knots[:-1]) for values in (xs, ys))
    beyond = int(size) if dash else 4  # dots that touch the writing were not seen
    columns = np.arange(max(xs[0] - beyond, 0), min(xs[-1] + beyond + 1, ink.shape[1]))
    rows = np.rint(np.interp(columns, knot_xs, running_median(knot_ys, 2))).astype(np.int64)
    down, across = ink.strides
    places = rows * down + columns * across
    inked = Rule(places, down).band(ink, np.arange(-1, 2)).max(axis=0) > FAINT
    if not len(some := np.flatnonzero(inked)):
        return Rule(places, down, 1, dash)
    crossed = Rule(places[some[:: 1 + len(inked) // 150]], down).band(ink, np.arange(-7, 8)) > FAINT
    places = places[max(some[0] - dash, 0) : some[-1] + 1 + dash] if dash else places
    is_worn_solid = len(some) >= 0.85 * len(places)
    return Rule(places, down, round(quantile(crossed.sum(axis=0), 0.4)), 0 if is_worn_solid else dash)


def _erase(ink: Bytes, rule: Rule) -> None:
    """Clear the rule wherever no stroke touches it or lies on it."""
    half = rule.thickness // 2 + 2
    places = rule.places + np.arange(-half, half + 1)[:, None] * rule.down
    near = ink.take(places, mode="clip")
    mass, peak = near[1:-1].sum(axis=0, dtype=np.uint16), near[1:-1].max(axis=0)
    touched = np.maximum(near[:3].min(axis=0), near[-3:].min(axis=0)) > FAINT
    free = np.flatnonzero(~touched & (peak > FAINT))
    if not len(free):
        return
    usual_mass, usual_peak = (quantile(values[free], 0.75 if rule.dash else 0.5) for values in (mass, peak))
    stroke = touched | (mass > 1.45 * usual_mass + 60) | (near.max(axis=0) > 1.25 * usual_peak + 25)
    if rule.dash:  # a long stretch of unbroken ink is the pen's, however like a dash it looks
        unbroken = ~stroke & (peak > max(2 * FAINT, 0.5 * usual_peak))
        stroke |= opened(unbroken.view(np.uint8)[None], 1, 1.5 * rule.dash + 3)[0] > 0
    kept = near[1:-1] * stroke
    if usual_peak < PALE:  # a pale rule can be taken from beside the stroke as well
        kept *= kept > int(usual_peak) + 15
    ink.put(places[1:-1], kept, mode="clip")
