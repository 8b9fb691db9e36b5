"""Shares the ink of a page whose borders are erased among its cells."""

from itertools import pairwise
from typing import Any, cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.compiled import kernel

FAINT = 28  # ink; fainter pixels do not join strokes
CORE = 0.2  # of a cell's width on either side: ink between these margins is surely the cell's own
RIM = 0.07  # of a cell's shorter side: ink that goes no deeper may be what is left of the border
STRAY = 0.22  # of a cell's height: how far outside it a loose part, such as the breve of Й, may lie
RIVAL = 0.25  # of a stroke's largest share among cells: a share this big is a character of its own
STRIKE = 2.3  # cell widths; no two touching characters make a level line this long


def share_ink(ink: Bytes, rectangles: Floats) -> tuple[Ints, Ints, Flags]:
    """The flat indices of the pixels that belong to cells, the cell of each, and the cells struck through."""
    count = len(rectangles)
    struck = np.zeros(count, bool)
    home = _territories(ink.shape, rectangles)
    pixels, strokes = _trace(ink.reshape(-1), home.reshape(-1), ink.shape[1])
    if not len(pixels):
        return pixels, pixels, struck
    ys, xs = np.divmod(pixels, ink.shape[1])
    values, cells = ink.reshape(-1)[pixels], home.reshape(-1)[pixels] - 1
    left, top, width, height = rectangles.astype(np.float32)[cells].T
    inset = np.minimum(xs - left, left + width - xs)
    depth = np.minimum(inset, np.minimum(ys - top, top + height - ys)) / np.minimum(width, height)
    core = (inset > CORE * width) & (depth > RIM)

    # A piece is the part of one stroke in one cell's territory.
    keys, pieces = np.unique(strokes * count + cells, return_inverse=True)
    piece_stroke, piece_cell = np.divmod(keys, count)
    weights = np.bincount(pieces, values * np.where(core, 1, np.where(depth > 0, 0.3, 0.03)))
    firsts = np.flatnonzero(np.diff(piece_stroke, prepend=-1))
    largest = np.maximum.reduceat(weights, firsts)[piece_stroke]
    owner = np.empty(len(firsts), np.int64)
    owner[piece_stroke[weights == largest]] = piece_cell[weights == largest]
    owners = owner[strokes]

    starts = np.flatnonzero(np.diff(strokes, prepend=-1, append=-1))
    in_core = np.bincount(pieces, values * core)
    in_cell = np.bincount(piece_cell, in_core, count)[piece_cell]
    claims = (weights == largest) | (in_core > RIVAL * largest * np.where(in_core > 0.6 * in_cell, 0.6, 1.6))
    for stroke in np.flatnonzero(np.bincount(piece_stroke, claims) > 1):
        span = slice(starts[stroke], starts[stroke + 1])
        rivals = piece_cell[claims & (piece_stroke == stroke)]
        owners[span] = _split(xs[span], ys[span], values[span], rectangles, rivals)
        struck[rivals] |= _struck_through(xs[span], ys[span], rectangles[rivals])

    wanted = _wanted(starts, values, depth, xs, ys, owner, rectangles)[strokes]
    return pixels[wanted], owners[wanted], struck


def _territories(shape: tuple[int, ...], rectangles: Floats) -> Ints:
    """A map of the cell, counted from 1, that each pixel is in or near; 0 far from all."""
    home = np.zeros(shape, np.int32)
    sizes = rectangles[:, 2:]
    for margin in (sizes[:, 1:] * (STRAY, 0.4), sizes[:, 1:] * 0.07, 0):
        corners = np.rint(np.hstack([rectangles[:, :2] - margin, rectangles[:, :2] + sizes + margin]))
        for number, (left, top, right, bottom) in enumerate(corners.astype(int).clip(1).tolist(), 1):
            home[top:bottom, left:right] = number
    home[-1], home[:, -1] = 0, 0
    return home


@kernel
def _trace(ink: Bytes, home: Ints, stride: int) -> tuple[Ints, Ints]:
    """The inked pixels of all territories, stroke by stroke, and the number of each one's stroke."""
    pixels = np.empty(len(ink), np.int64)
    strokes = np.empty(len(ink), np.int64)
    done = np.zeros(len(ink), np.uint8)
    count = stroke = 0
    for seed in range(len(ink)):
        if ink[seed] < FAINT or done[seed] or not home[seed]:
            continue
        pixels[count], done[seed] = seed, 1
        head, count = count, count + 1
        while head < count:
            for row in range(pixels[head] - stride, pixels[head] + stride + 1, stride):
                for at in range(row - 1, row + 2):
                    if ink[at] >= FAINT and not done[at] and home[at]:
                        pixels[count], done[at] = at, 1
                        count += 1
            strokes[head] = stroke
            head += 1
        stroke += 1
    return pixels[:count], strokes[:count]


def _split(xs: Ints, ys: Ints, values: Bytes, rectangles: Floats, rivals: Ints) -> Ints:
    """The cell of each pixel of touching characters: they are cut where the ink between them is thinnest."""
    centres = rectangles[rivals, :2] + rectangles[rivals, 2:] / 2
    nearest = (np.abs(xs[:, None] - centres[:, 0]) + np.abs(ys[:, None] - centres[:, 1])).argmin(axis=1)
    for first, second in pairwise(
        np.lexsort((centres[:, 0], np.rint(centres[:, 1] / rectangles[rivals, 3])))
    ):
        pair = (nearest == first) | (nearest == second)
        axis = int(abs(centres[second, 1] - centres[first, 1]) > abs(centres[second, 0] - centres[first, 0]))
        low, high = int(centres[first, axis]), int(centres[second, axis])
        if high - low < 2:
            continue
        places = (xs, ys)[axis][pair]
        profile = np.bincount((places - low).clip(0, high - low), values[pair], high - low + 1)
        cut = low + ((profile + 255) * (1 + 6 * np.linspace(-1, 1, len(profile)) ** 2)).argmin()
        nearest[pair] = np.where(places <= cut, first, second)
    return cast(Ints, rivals[nearest])


def _struck_through(xs: Ints, ys: Ints, rectangles: Floats) -> Flags:
    """Which of the cells that one stroke joins lie under a long, nearly level line of it."""
    left, top = xs.min(), ys.min()
    width, height = rectangles[0, 2:]
    if len(rectangles) < 3 or xs.max() - left < STRIKE * width:
        return np.zeros(len(rectangles), bool)
    mask = np.zeros((ys.max() - top + 1, xs.max() - left + 1), np.uint8)
    mask[ys - top, xs - left] = 1

    def opened(picture: Bytes, rows: float, columns: float) -> Any:
        thick = cv2.dilate(picture, np.ones((int(rows) | 1, 1), np.uint8))
        line = np.ones((1, int(columns) | 1), np.uint8)
        return cv2.morphologyEx(thick, cv2.MORPH_OPEN, line, borderType=cv2.BORDER_CONSTANT, borderValue=0)

    level = opened(mask, 0.06 * height, 0.7 * width)
    under = opened(level, 0.15 * height, STRIKE * width).any(axis=0)
    middles = (rectangles[:, :1] + rectangles[:, 2:3] * (0.3, 0.7) - left).astype(int)
    crossed: Flags = under[middles.clip(0, len(under) - 1)].any(axis=1)
    return crossed


def _wanted(
    starts: Ints, values: Bytes, depth: Floats, xs: Ints, ys: Ints, owner: Ints, rectangles: Floats
) -> Flags:
    """Which strokes are writing, rather than dust, leftover border or print near the cell."""
    firsts, count = starts[:-1], len(rectangles)
    peak, area = np.maximum.reduceat(values, firsts), np.diff(starts)
    mass = np.add.reduceat(values, firsts, dtype=np.int64)
    inside = np.maximum.reduceat(depth, firsts) > RIM
    body_peak, body_mass = np.zeros(count), np.zeros(count)
    np.maximum.at(body_peak, owner[inside], peak[inside])
    np.maximum.at(body_mass, owner[inside], mass[inside])
    body = inside & (mass > 0.15 * body_mass[owner])
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    places = np.stack([xs, ys], axis=1)
    first, last = np.minimum.reduceat(places, firsts), np.maximum.reduceat(places, firsts)
    np.minimum.at(low, owner[body], first[body])
    np.maximum.at(high, owner[body], last[body])
    gap = np.maximum(low[owner] - last, first - high[owner]).clip(0) / rectangles[owner, 3:]
    near = (gap[:, 0] < np.where(mass > 0.08 * body_mass[owner], 0.25, 0.08)) & (gap[:, 1] < STRAY)
    solid = peak > np.where(inside, 0.3, 0.6) * body_peak[owner]
    sized = area > np.where(inside, 0.0008, 0.002) * rectangles[owner, 3] ** 2
    wanted: Flags = body | (near & solid & sized)
    return wanted
