"""Finds combs: rules with evenly spaced teeth, and one character between each two."""

import math
from bisect import bisect
from collections.abc import Iterator

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import closed, grown
from bukva.imaging.rules import FAINT, Rule, band
from bukva.regions.straighten import MARGIN

NARROWEST = 14  # pixels between teeth
WOBBLE = 0.1  # pitches by which a tooth may miss its place
FEWEST = 3  # cells
PRESENT = 0.88  # share of the teeth that must be seen
TALL = 1.35  # pitches: the height of the writing over teeth that are shorter than it


def find_combs(ink: Bytes, rules: list[Rule], boxes: Floats, writing: float) -> Floats:
    """(n, 4) x, y, width and height of the cells on those `rules` that are no wall of `boxes`."""
    combs: list[Floats] = [np.zeros((0, 4))]
    for rule in rules:
        middle = len(rule.xs) // 2
        off = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - (rule.xs[middle], rule.ys[middle])) / boxes[:, 2:]
        if not (off < (1.5, 0.65)).all(axis=1).any():
            combs.append(_cells_on(ink, rule, rules, writing))
    cells = np.vstack(combs)
    # Beside boxes, a much finer comb is the serifs of a printed label.
    return cells[cells[:, 2] > 0.65 * boxes[:, 2].min()] if len(boxes) else cells


def _cells_on(ink: Bytes, rule: Rule, rules: list[Rule], writing: float) -> Floats:
    shortest = max(5, round(1.5 * rule.thickness)) + rule.dash
    standing = _heights(ink, rule, np.arange(len(rule.xs)), shortest + 2 * rule.dash) >= shortest
    if np.mean(band(ink, rule.xs, rule.ys, np.arange(-1, 2)).max(axis=0) > 1.3 * FAINT) < 0.3:  # mere grain
        return np.zeros((0, 4))
    for teeth in _even_spacings(standing, max(NARROWEST, 0.6 * writing), 3.5 * writing or np.inf):
        pitches = np.diff(teeth)
        pitch, floors = float(pitches.mean()), rule.ys[(teeth[:-1] + pitches / 2).astype(int)]
        around = teeth[1:-1, None].astype(int) + np.arange(-3, 4)
        heights = _heights(ink, rule, around.ravel(), int(2.5 * pitch)).reshape(around.shape).max(axis=1)
        usual = float(np.sort(heights)[len(heights) // 3])  # writing that touches a tooth makes it taller
        even = np.mean(np.abs(heights - usual) < 0.2 * usual + 2 + rule.dash) >= 0.5
        cut_off = usual > floors.min() - MARGIN - 8  # a table's row that the picture's edge runs through
        if even and 0.1 * pitch < usual < 2.2 * pitch and not (cut_off and len(rules) > 2):
            height = usual if usual > pitch else min(TALL * pitch, _headroom(rule, rules, pitch))
            return np.stack(np.broadcast_arrays(teeth[:-1] + rule.xs[0], floors - height, pitches, height), 1)
    return np.zeros((0, 4))


def _heights(ink: Bytes, rule: Rule, columns: Ints, reach: int) -> Ints:
    """How far ink rises from the rule without a break, at some of its columns."""
    above = band(ink, rule.xs[columns], rule.ys[columns], -(rule.thickness // 2 + 1 + np.arange(reach)))
    gap = 2 + 2 * rule.dash
    padded = np.pad((above > FAINT).view(np.uint8), ((gap, 0), (0, 0)), constant_values=1)
    solid = grown(closed(padded, gap, 1), 1, 3)[gap:]
    return np.asarray(np.where(solid.all(axis=0), reach, solid.argmin(axis=0)))


def _even_spacings(standing: Flags, narrowest: float, widest: float) -> Iterator[Floats]:
    """Evenly spaced places from end to end, at nearly all of which something stands."""
    posts = np.flatnonzero(np.diff(standing, prepend=False, append=False)).reshape(-1, 2).mean(axis=1) - 0.5
    starts = np.concatenate([posts[:-1], posts[:-2]])
    steps = np.concatenate([np.diff(posts), posts[2:] - posts[:-2]])
    plausible = (steps >= narrowest) & (steps < min(widest, len(standing) / (FEWEST - 0.5)))
    starts, steps = starts[plausible], steps[plausible]
    ordered = np.sort(steps)
    votes = np.searchsorted(ordered, steps * 1.06) - np.searchsorted(ordered, steps / 1.06)
    # Twice the pitch has nearly as many votes, and writing that stands on the rule has a few.
    for best in np.lexsort((steps, -votes))[:3].tolist():
        if votes[best] * steps[best] < 0.3 * len(standing):
            return
        pitch = float(np.median(steps[np.abs(steps / steps[best] - 1) < 0.06]))
        for step in (pitch / 2, pitch) if pitch >= 2 * narrowest else (pitch,):
            left, right = (_walk(standing, posts, float(starts[best]), way * step) for way in (-1, 1))
            teeth, seen = zip(*left[::-1], (starts[best], True), *right, strict=True)
            if len(teeth) > max(FEWEST, 0.5 * len(posts)) and sum(seen[1:-1]) >= PRESENT * (len(seen) - 2):
                yield np.array(teeth)


def _walk(standing: Flags, posts: Floats, place: float, step: float) -> list[tuple[float, bool]]:
    """Each further tooth and whether it is seen. The pitch may drift, as it does in a photograph."""
    teeth, places = [], [-math.inf, *posts.tolist(), math.inf]
    while -0.25 * abs(step) < place + step < len(standing) + 0.25 * abs(step):
        place += step
        after = bisect(places, place)
        miss = min(places[after - 1] - place, places[after] - place, key=abs)
        if seen := abs(miss) < WOBBLE * abs(step):
            place, step = place + miss, step + 0.3 * miss
        teeth.append((place, seen or bool(standing[min(max(int(place), 0), len(standing) - 1)])))
    return teeth


def _headroom(rule: Rule, rules: list[Rule], pitch: float) -> float:
    """The distance to the next rule above."""
    x, y = rule.xs[len(rule.xs) // 2], rule.ys[len(rule.xs) // 2]
    rooms = [y - other.ys[x - other.xs[0]] for other in rules if other.xs[0] <= x <= other.xs[-1]]
    return float(min((room for room in rooms if room > 0.7 * pitch), default=np.inf))
