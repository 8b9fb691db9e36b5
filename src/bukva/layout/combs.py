"""Finds combs: rules with evenly spaced teeth, and one character between each two."""

from collections.abc import Iterator

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.layout.blobs import closed, grown
from bukva.layout.rules import FAINT, Rule, band
from bukva.layout.sheet import MARGIN

NARROWEST = 14  # pixels between teeth
WOBBLE = 0.08  # pitches by which a tooth may miss its place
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
    return np.vstack(combs)


def _cells_on(ink: Bytes, rule: Rule, rules: list[Rule], writing: float) -> Floats:
    shortest = max(5, round(1.5 * rule.thickness)) + rule.dash
    standing = _heights(ink, rule, np.arange(len(rule.xs)), shortest + 2 * rule.dash) >= shortest
    for teeth, seen in _even_spacings(standing, 3.5 * writing or np.inf):
        pitch, floors = teeth[1] - teeth[0], rule.ys[((teeth[:-1] + teeth[1:]) / 2).astype(int)]
        around = (seen[:, None] + np.arange(-3, 4)).clip(0, len(standing) - 1)
        heights = _heights(ink, rule, around.ravel(), int(2.5 * pitch)).reshape(around.shape).max(axis=1)
        usual = float(np.sort(heights)[len(heights) // 3])  # writing that touches a tooth makes it taller
        even = np.mean(np.abs(heights - usual) < 0.2 * usual + 2 + rule.dash) >= 0.5
        cut_off = usual > floors.min() - MARGIN - 8  # a table's row that the picture's edge runs through
        if even and 0.1 * pitch < usual < 2.2 * pitch and not (cut_off and len(rules) > 2):
            height = usual if usual > pitch else min(TALL * pitch, _headroom(rule, rules, pitch))
            return np.stack(np.broadcast_arrays(teeth[:-1] + rule.xs[0], floors - height, pitch, height), 1)
    return np.zeros((0, 4))


def _heights(ink: Bytes, rule: Rule, columns: Ints, reach: int) -> Ints:
    """How far ink rises from the rule without a break, at some of its columns."""
    above = band(ink, rule.xs[columns], rule.ys[columns], -(rule.thickness // 2 + 1 + np.arange(reach)))
    gap = 2 + 2 * rule.dash
    padded = np.pad((above > FAINT).view(np.uint8), ((gap, 0), (0, 0)), constant_values=1)
    solid = grown(closed(padded, gap, 1), 1, 3)[gap:]
    return np.asarray(np.where(solid.all(axis=0), reach, solid.argmin(axis=0)))


def _even_spacings(standing: Flags, widest: float) -> Iterator[tuple[Floats, Ints]]:
    """Evenly spaced places from end to end at nearly all of which something stands, and where it does."""
    columns = np.flatnonzero(standing)
    posts = np.count_nonzero(np.diff(columns) > 1) + 1
    if posts < FEWEST:
        return
    places = np.arange(len(standing))
    nearest = columns[np.rint(np.interp(places, columns, np.arange(len(columns)))).astype(int)]
    first, last = columns[0] + 2, columns[-1] - 2
    fewest = max(FEWEST - 1, 0.5 * posts, (last - first) / widest)
    counts = np.arange(min(posts + 2, (last - first) // NARROWEST), fewest - 0.01, -1).astype(int)
    # A dozen teeth of each spacing are enough to turn nearly all of them down.
    pitches = (last - first) / counts[:, None]
    some = (first + pitches * np.ceil(np.linspace(0.01, 1, 12) * (counts[:, None] - 1))).astype(int)
    for count in counts[(np.abs(nearest[some] - some) <= WOBBLE * pitches).sum(axis=1) >= 8].tolist():
        pitch = (last - first) / count
        inner = (first + pitch * np.arange(1, count)).astype(int)
        seen = nearest[inner][np.abs(nearest[inner] - inner) <= WOBBLE * pitch]
        before, after = int(first / pitch + 0.25), int((len(standing) - last) / pitch + 0.25)
        # The teeth at the ends may be left out.
        if len(seen) >= PRESENT * len(inner) and max(before, after) <= 1 and before + count + after >= FEWEST:
            yield first + pitch * np.arange(-before, count + after + 1), seen


def _headroom(rule: Rule, rules: list[Rule], pitch: float) -> float:
    """The distance to the next rule above."""
    x, y = rule.xs[len(rule.xs) // 2], rule.ys[len(rule.xs) // 2]
    rooms = [y - other.ys[x - other.xs[0]] for other in rules if other.xs[0] <= x <= other.xs[-1]]
    return float(min((room for room in rooms if room > 0.7 * pitch), default=np.inf))
