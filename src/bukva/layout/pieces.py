"""Cuts a line into pieces small enough that no piece holds parts of two characters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.blobs import Blobs, grown, pen_width
from bukva.regions.lines import HEIGHT, MIDDLE, Strip
from bukva.runtime.compiled import kernel

if TYPE_CHECKING:
    from bukva.model.model import Model

STROKE = 96  # ink; paler pixels do not join two strokes
SURE = 0.93  # a blob read as one character this surely, and of ordinary width, is left whole
DUST = 0.6  # squares of the pen's width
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
    scores: Floats  # (n, outputs) for those that are surely a character, else zeros
    cuts: Floats  # pen widths of ink cut through on its left; 0 where it begins a blob
    outlines: Floats  # (n, 2, BANDS) leftmost and rightmost ink at each level
    on_sheet: Floats  # (n, 4) left, top, right, bottom
    usual_width: float  # of a character

    @cached_property
    def severed(self) -> Flags:
        """Those that are only part of a blob."""
        return np.asarray(np.bincount(self.blobs)[self.blobs] > 1)

    def glyphs(self, spans: Ints, edges: Ints) -> list[Bytes]:
        """The ink of the pieces from each span's start up to its stop, which lie within its `edges`."""
        windows = (edges + np.array([-1, -1, 1, 1])).clip(0, self.ink.shape[::-1] * 2)
        sizes = windows[:, 2:] - windows[:, :2]
        stops = sizes.prod(axis=1).cumsum()
        pixels = np.zeros(stops[-1], np.uint8)
        _copy_spans(self.ink, self.labels, np.hstack([spans, windows]), pixels)
        places = zip(stops.tolist(), sizes.tolist(), strict=True)
        return [
            pixels[stop - width * height : stop].reshape(height, width) for stop, (width, height) in places
        ]


@kernel
def _copy_spans(ink: Bytes, labels: Ints, spans: Ints, pixels: Bytes) -> None:
    at = 0
    for span in spans:  # start, stop, left, top, right, bottom
        for y in range(span[3], span[5]):
            for x in range(span[2], span[4]):
                pixels[at] = ink[y, x] * ((labels[y, x] > span[0]) & (labels[y, x] <= span[1]))
                at += 1


def cut_pieces(strips: Sequence[Strip], model: Model) -> list[Pieces]:
    """The pieces of each strip that holds more than dust."""
    blobs = [Blobs.of(strip.ink > STROKE) for strip in strips]
    scores = _first_look(strips, blobs, model)
    return [pieces for pieces in map(_cut, strips, blobs, scores) if pieces]


def _cut(strip: Strip, blobs: Blobs, scores: Floats) -> Pieces | None:
    pen = min(max(pen_width(strip.ink), 1.5), HEIGHT / 5)
    above = blobs.boxes[:, 1] + blobs.boxes[:, 3] < MIDDLE - 0.45 * HEIGHT  # where the dots of Ё are
    dust = blobs.areas < np.where(above, 0.3, DUST) * pen**2
    labels = np.where(np.append(True, dust), 0, np.arange(len(dust) + 1)).astype(np.uint16).take(blobs.labels)
    parents, cuts = list(range(len(blobs.areas) + 1)), [0.0] * (len(blobs.areas) + 1)
    usual_width = _usual_width(blobs)
    for blob in np.flatnonzero(_by_width(blobs)[0] & ~scores.any(axis=1)).tolist():
        window = blobs.window(blob)
        own = blobs.labels[window] == blob + 1
        for column, thickness in _cut_places(strip.ink[window] * own / 255, pen):
            labels[window][:, column:][own[:, column:]] = len(parents)
            parents.append(blob + 1)
            cuts.append(thickness / pen)

    ys, xs = np.divmod(np.flatnonzero(labels > 0), labels.shape[1])
    if not len(ys):
        return None
    areas = np.bincount(labels[ys, xs], minlength=len(parents))
    order = np.flatnonzero(areas)
    order = order[np.argsort(np.bincount(labels[ys, xs], xs)[order] / areas[order])]
    rank = np.zeros(len(parents), np.uint16)
    rank[order] = np.arange(1, len(order) + 1)
    owners = rank[labels[ys, xs]].astype(np.int64) - 1
    labels[ys, xs] = owners + 1
    soft_edges = cv2.dilate(labels, np.ones((3, 3)))
    labels = np.where(labels, labels, soft_edges)

    low, high = _extents(owners, len(order), [xs, ys, strip.xs[ys, xs], strip.ys[ys, xs]])
    edges = np.stack([low[0], low[1], high[0] + 1, high[1] + 1], axis=1).astype(np.int64)
    bands = (ys - MIDDLE + HEIGHT // 2) * BANDS // HEIGHT
    # Tails may reach under a neighbour, and do not count; a comma does, wherever it is.
    core = ((bands >= 0) & (bands < BANDS)) | (edges[:, 3] - edges[:, 1] < HEIGHT // 2)[owners]
    bands = bands.clip(0, BANDS - 1)
    outlines = np.stack(_extents((owners * BANDS + bands)[core], len(order) * BANDS, [xs[core]]))
    return Pieces(
        strip.ink,
        labels,
        edges,
        areas[order] / pen**2,
        np.array(parents)[order],
        scores[np.array(parents)[order] - 1],
        np.array(cuts)[order],
        outlines.reshape(2, -1, BANDS).transpose(1, 0, 2) / HEIGHT,
        np.stack([low[2], low[3], high[2] + 1, high[3] + 1], axis=1),
        usual_width,
    )


def _usual_width(blobs: Blobs) -> float:
    """Of the blobs that may be one character, and of two imagined ones for a line that has few."""
    width, height = blobs.boxes[:, 2:].T / HEIGHT
    widths = np.sort(np.append(width[(height > 0.7) & (width < 1.5)], (0.8, 0.9)))
    return float(widths[len(widths) * 55 // 100])


def _extents(groups: Ints, count: int, columns: list[Ints | Floats]) -> tuple[Floats, Floats]:
    """The least and the greatest of each column within each group."""
    low, high = np.full((len(columns), count), np.inf), np.full((len(columns), count), -np.inf)
    for row, values in enumerate(columns):
        np.minimum.at(low[row], groups, values.astype(np.float64))
        np.maximum.at(high[row], groups, values.astype(np.float64))
    return low, high


def _by_width(blobs: Blobs) -> tuple[Flags, Flags]:
    """The blobs wide enough to hold a character, and those of them that are too narrow for two."""
    width, height = blobs.boxes[:, 2:].T / HEIGHT
    usual_width = min(_usual_width(blobs), 1)
    wide = (width > max(0.7 * usual_width, 0.3)) & (height > 0.5)
    return wide, wide & (width < 1.3 * usual_width)


def _first_look(strips: Sequence[Strip], blobs: Sequence[Blobs], model: Model) -> list[Floats]:
    """For each strip, the scores of the blobs that are surely one character, and zeros for the rest."""
    ordinary = [_by_width(own)[1] for own in blobs]
    glyphs = [
        own.crop(strip.ink, blob)
        for strip, own, chosen in zip(strips, blobs, ordinary, strict=True)
        for blob in np.flatnonzero(chosen).tolist()
    ]
    scores = np.zeros((sum(map(len, ordinary)), len(model.outputs)), np.float32)
    # All lines at once: each call fetches all the model's weights.
    scores[np.concatenate(ordinary)] = model.score_ink(glyphs)
    scores[scores[:, : len(model.labels)].sum(axis=1) < SURE] = 0
    return np.split(scores, np.cumsum([len(chosen) for chosen in ordinary])[:-1])


def _cut_places(own: Floats, pen: float) -> list[tuple[int, float]]:
    """Columns where a blob is thin or pinched, from left to right, each with the ink that lies in it."""
    thickness = own.sum(axis=0)
    spread = len(own) - (own > 0).argmax(axis=0) - (own[::-1] > 0).argmax(axis=0)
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
