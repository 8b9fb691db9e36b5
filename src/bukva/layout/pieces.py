"""Cuts a line into pieces small enough that no piece holds parts of two characters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.layout.blobs import Blobs, grown, pen_width
from bukva.layout.lines import HEIGHT, MIDDLE, Strip

if TYPE_CHECKING:
    from bukva.model.model import Model

STROKE = 96  # ink; paler pixels do not join two strokes
SURE = 0.97  # a blob read as one character this surely, and of ordinary width, is left whole
NARROWEST = 0.17  # heights between two cuts: the stem of Ы
BANDS = 6  # levels at which the distance between neighbours is measured


@dataclass(frozen=True)
class Pieces:
    """The n pieces of a line, from left to right. Lengths are in heights of a capital."""

    ink: Bytes
    labels: Ints  # for each pixel: 0 for paper, else its piece's index plus one
    edges: Ints  # (n, 4) left, top, right, bottom on the strip, in pixels
    areas: Floats  # in squares of the pen's width
    blobs: Ints  # the blob that each was cut from
    cuts: Floats  # pen widths of ink cut through on its left; 0 where it begins a blob
    outlines: Floats  # (n, 2, BANDS) leftmost and rightmost ink at each level
    on_sheet: Floats  # (n, 4) left, top, right, bottom

    def glyph(self, start: int, stop: int, edges: list[int]) -> Bytes:
        """The ink of the pieces from `start` up to `stop`, which lie within `edges`."""
        left, top, right, bottom = edges
        window = slice(max(top - 1, 0), bottom + 1), slice(max(left - 1, 0), right + 1)
        labels = self.labels[window]
        return np.asarray(self.ink[window] * ((labels > start) & (labels <= stop)))


def cut_pieces(strip: Strip, model: Model) -> Pieces | None:
    """The pieces of `strip`; None if it holds only dust."""
    pen = min(max(pen_width(strip.ink), 1.5), HEIGHT / 5)
    blobs = Blobs.of(strip.ink > STROKE)
    labels = blobs.labels * np.append(False, blobs.areas > max(0.3 * pen**2, 3)).take(blobs.labels)
    parents, cuts = list(range(len(blobs.areas) + 1)), [0.0] * (len(blobs.areas) + 1)
    for blob in _unsure(strip.ink, blobs, model):
        window = blobs.window(blob)
        own = blobs.labels[window] == blob + 1
        for column, thickness in _cut_places(own, pen):
            labels[window][:, column:][own[:, column:]] = len(parents)
            parents.append(blob + 1)
            cuts.append(thickness / pen)

    ys, xs = np.nonzero(labels)
    if not len(ys):
        return None
    owners = labels[ys, xs]
    areas = np.bincount(owners, minlength=len(parents))
    order = np.flatnonzero(areas)
    order = order[np.argsort(np.bincount(owners, xs)[order] / areas[order])]
    rank = np.zeros(len(parents), np.uint16)
    rank[order] = np.arange(1, len(order) + 1)
    owners = rank[owners].astype(np.int64) - 1
    labels = rank.take(labels)
    labels = np.where(labels, labels, grown(labels, 3, 3))  # the soft edges of strokes go with them

    low, high = _extents(owners, len(order), [xs, ys, strip.xs[ys, xs], strip.ys[ys, xs]])
    edges = np.stack([low[0], low[1], high[0] + 1, high[1] + 1], axis=1).astype(np.int64)
    bands = ((ys - MIDDLE + HEIGHT // 2) * BANDS // HEIGHT).clip(-1, BANDS)
    core = (bands >= 0) & (bands < BANDS)
    outlines = np.stack(_extents((owners * BANDS + bands)[core], len(order) * BANDS, [xs[core]]))
    return Pieces(
        strip.ink,
        labels,
        edges,
        areas[order] / pen**2,
        np.array(parents)[order],
        np.array(cuts)[order],
        outlines.reshape(2, -1, BANDS).transpose(1, 0, 2) / HEIGHT,
        np.stack([low[2], low[3], high[2] + 1, high[3] + 1], axis=1),
    )


def _extents(groups: Ints, count: int, columns: list[Ints | Floats]) -> tuple[Floats, Floats]:
    """The least and the greatest of each column within each group."""
    low, high = np.full((len(columns), count), np.inf), np.full((len(columns), count), -np.inf)
    for row, values in enumerate(columns):
        np.minimum.at(low[row], groups, values.astype(np.float64))
        np.maximum.at(high[row], groups, values.astype(np.float64))
    return low, high


def _unsure(ink: Bytes, blobs: Blobs, model: Model) -> list[int]:
    """The blobs that may be more than one character."""
    width, height = blobs.boxes[:, 2:].T / HEIGHT
    wide = np.flatnonzero((width > 0.55) & (height > 0.5))
    if not len(wide):
        return []
    scores = model.score_ink([blobs.crop(ink, blob) for blob in wide])
    single = scores[:, : len(model.labels)].sum(axis=1)
    ordinary = width[wide] < 1.35 * min(float(np.median(width[wide])), 1.0)
    return [int(blob) for blob in wide[(single < SURE) | ~ordinary]]


def _cut_places(own: np.ndarray[tuple[int, ...], np.dtype[np.bool_]], pen: float) -> list[tuple[int, float]]:
    """Columns where a blob is thin or pinched, from left to right, each with the ink that lies in it."""
    thickness = own.sum(axis=0)
    spread = len(own) - own.argmax(axis=0) - own[::-1].argmax(axis=0)
    cost = np.convolve(thickness + 0.25 * spread, (0.25, 0.5, 0.25), mode="same")
    # Along a level stroke every column costs the same: prefer its ends, where it meets the next letter.
    cost -= 0.1 * np.minimum(grown(thickness.astype(np.uint8)[None], 1, pen + 3)[0] - thickness, 2 * pen)
    margin = round(NARROWEST * HEIGHT)
    chosen: list[int] = []
    dips = np.flatnonzero((cost[1:-1] <= cost[:-2]) & (cost[1:-1] <= cost[2:])) + 1
    for column in dips[np.argsort(cost[dips], kind="stable")].tolist():
        inside = 0.7 * margin <= column <= len(cost) - 0.7 * margin
        if inside and all(abs(column - other) > margin for other in chosen):
            chosen.append(column)
    return [(column, float(thickness[column])) for column in sorted(chosen)]
