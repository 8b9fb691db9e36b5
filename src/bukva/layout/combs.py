"""Finds combs: rules with evenly spaced teeth, and one character between each two."""

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.layout.blobs import closed, grown
from bukva.layout.rules import FAINT, Rule

NARROWEST = 14  # pixels between teeth
FEWEST = 3  # cells
PRESENT = 0.88  # share of the teeth that must be seen
TALL = 1.35  # pitches: the height of the writing over teeth that are shorter than it


def find_combs(ink: Bytes, rules: list[Rule], boxes: Floats) -> Floats:
    """(n, 4) x, y, width and height of the cells on those `rules` that are no wall of `boxes`."""
    combs = [np.zeros((0, 4))]
    for rule in rules:
        middle = len(rule.xs) // 2
        off = np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - (rule.xs[middle], rule.ys[middle])) / boxes[:, 2:]
        if not (off < (1.5, 0.65)).all(axis=1).any():
            combs.append(_cells_on(ink, rule, rules))
    return np.vstack(combs)


def _cells_on(ink: Bytes, rule: Rule, rules: list[Rule]) -> Floats:
    rises = np.arange(rule.thickness // 2 + 1, max(2, min(len(rule.xs) // 2, 160)))
    rows = rule.ys - rises[:, None]
    above = ((ink[rows.clip(0), rule.xs] > FAINT) & (rows >= 0)).view(np.uint8)
    above = grown(closed(np.vstack([np.ones_like(above[:1]), above]), 2 + 2 * rule.dash, 1), 1, 3)[1:]
    heights = np.vstack([above, np.zeros_like(above[:1])]).argmin(axis=0)
    standing = heights >= max(5, 2 * rule.thickness)
    edges = np.flatnonzero(np.diff(standing, prepend=False, append=False)).reshape(-1, 2)
    if len(edges) < FEWEST:
        return np.zeros((0, 4))
    posts = edges.mean(axis=1) - 0.5
    margin = 0 if rule.dash else 4
    for first, last in (
        (posts[0], posts[-1]),
        (margin, len(heights) - 1 - margin),
    ):  # the end teeth may be left out
        if last - first < 0.8 * len(heights) - 4 * rule.thickness:
            continue
        for count in range(min(len(posts) + 3, int((last - first) / NARROWEST)), FEWEST - 1, -1):
            teeth, pitch = np.linspace(first, last, count + 1), (last - first) / count
            near = np.abs(teeth[1:-1, None] - edges.mean(axis=1)) < np.diff(edges)[:, 0] / 2 + 0.04 * pitch
            if near.any(axis=1).mean() < PRESENT:
                continue
            tooth = np.sort(heights[posts[near.any(axis=0)].astype(int)])
            usual = float(tooth[len(tooth) // 3])
            floors = rule.ys[(teeth[:-1] + pitch / 2).astype(int)]
            even = np.mean(np.abs(tooth - usual) < 0.2 * usual + 2) >= 0.5
            if not even or not 0.1 * pitch < usual < 2.2 * pitch or usual >= floors.min() - 24:
                break
            height = usual if usual > pitch else min(TALL * pitch, _headroom(rule, rules, pitch))
            return np.stack(
                np.broadcast_arrays(teeth[:-1] + rule.xs[0], floors - height, pitch, height), axis=1
            )
    return np.zeros((0, 4))


def _headroom(rule: Rule, rules: list[Rule], pitch: float) -> float:
    """The distance to the next rule above."""
    x, y = rule.xs[len(rule.xs) // 2], rule.ys[len(rule.xs) // 2]
    rooms = [y - other.ys[x - other.xs[0]] for other in rules if other.xs[0] <= x <= other.xs[-1]]
    return float(min((room for room in rooms if room > 0.7 * pitch), default=np.inf))
