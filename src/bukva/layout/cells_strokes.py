"""Shares the ink of a page whose borders are erased among its cells."""

from itertools import pairwise
from typing import Any, cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.runtime.compiled import inner, kernel

FAINT = 16  # ink; fainter pixels do not join strokes
CORE = 0.2  # of a cell's width on either side: ink between these margins is surely the cell's own
RIM = 0.07  # of a cell's shorter side: ink that goes no deeper may be what is left of the border
STRAY = 0.22  # of a cell's height: how far outside it a loose part, such as the breve of Й, may lie
RIVAL = (0.15, 0.4)  # of a stroke's largest piece: a piece this big is a character of its own
DUST = 0.0012  # of a cell's height squared, in full ink: a few dots of dither; a full stop has more
STRIKE = 2.3  # cell widths; no two touching characters make a level line this long


# What is measured of a piece, the part of one stroke in one cell's territory. From PEAK on they are maxima.
STROKE, CELL, WEIGHT, IN_CORE, MASS, AREA, PEAK, DEPTH, MINUS_LEFT, MINUS_TOP, RIGHT, BOTTOM = range(12)


def share_ink(ink: Bytes, rectangles: Floats) -> tuple[Ints, Ints, Flags, Floats]:
    """The pixels of strokes as (n, 3) x, y and ink, and the cell of each, or -1. `ink` is used up.

    Then of each cell: whether it is struck through, and how deep ink goes, as a share of its shorter side.
    """
    count = len(rectangles)
    struck, depth = np.zeros(count, bool), np.zeros(count)
    pixels, starts, pieces = _trace(ink, _territories(ink.shape, rectangles), rectangles)
    if not len(pixels):
        return pixels, np.zeros(0, np.int32), struck, depth
    stroke_of, cell_of = pieces[:, [STROKE, CELL]].astype(int).T
    firsts = np.flatnonzero(np.diff(stroke_of, prepend=-1))
    largest = np.maximum.reduceat(pieces[:, WEIGHT], firsts)[stroke_of]
    is_largest = pieces[:, WEIGHT] == largest
    owner = np.empty(len(firsts), np.int32)
    owner[stroke_of[is_largest]] = cell_of[is_largest]
    strokes = np.hstack(
        [np.add.reduceat(pieces[:, :PEAK], firsts), np.maximum.reduceat(pieces[:, PEAK:], firsts)]
    )
    owners = np.repeat(
        np.where(_is_writing(strokes, owner, rectangles), owner, np.int32(-1)), np.diff(starts)
    )

    # A cell with little else in it has a better claim to part of a stroke than one with its own character.
    in_core = pieces[:, IN_CORE]
    alone = in_core > 0.6 * np.bincount(cell_of, in_core, count)[cell_of]
    claims = is_largest | (in_core > largest * np.where(alone, *RIVAL))
    for stroke in np.flatnonzero(np.bincount(stroke_of, claims) > 1):
        span, rivals = slice(starts[stroke], starts[stroke + 1]), cell_of[claims & (stroke_of == stroke)]
        xs, ys, values = pixels[span].T
        owners[span] = _split(xs, ys, values, rectangles, rivals)
        struck[rivals] |= _struck_through(xs, ys, rectangles[rivals])
    np.maximum.at(depth, cell_of[claims], pieces[claims, DEPTH] * (pieces[claims, AREA] > 8))
    return pixels, owners, struck, depth


def _territories(shape: tuple[int, ...], rectangles: Floats) -> Ints:
    """A map, at half the size, of the cell that each pixel is in or near, counted from 1; 0 far from all."""
    home = np.zeros((shape[0] // 2 + 1, shape[1] // 2 + 1), np.int32)
    sizes = rectangles[:, 2:]
    for margin in (sizes[:, 1:] * (STRAY, 0.4), sizes[:, 1:] * 0.07, 0):
        corners = np.rint(np.hstack([rectangles[:, :2] - margin, rectangles[:, :2] + sizes + margin]) / 2)
        for number, (left, top, right, bottom) in enumerate(corners.astype(int).clip(1).tolist(), 1):
            home[top:bottom, left:right] = number
    home[-2:], home[:, -2:] = 0, 0  # so no stroke is followed off the page
    return home


@kernel
def _trace(ink: Bytes, home: Ints, rectangles: Floats) -> tuple[Ints, Ints, Floats]:
    """The pixels of the strokes in all territories, where each stroke starts among them, and the pieces."""
    limit = 0
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            limit += ink[y, x] >= FAINT
    pixels, starts = np.empty((limit, 3), np.int32), np.zeros(limit + 1, np.int64)
    pieces = np.empty((limit, BOTTOM + 1), np.float64)  # only the rows in use ever take memory
    latest = np.zeros(len(rectangles), np.int64)  # each cell's last piece, counted from 1
    count = strokes = made = 0
    for seed_y in range(ink.shape[0]):
        for seed_x in range(ink.shape[1]):
            if ink[seed_y, seed_x] < FAINT or not home[seed_y >> 1, seed_x >> 1]:
                continue
            pixels[count, 0], pixels[count, 1], pixels[count, 2] = seed_x, seed_y, ink[seed_y, seed_x]
            ink[seed_y, seed_x], head, count, earlier = 0, count, count + 1, made
            while head < count:
                x, y, value = pixels[head, 0], pixels[head, 1], pixels[head, 2]
                for row in range(y - 1, y + 2):
                    for column in range(x - 1, x + 2):
                        if ink[row, column] >= FAINT and home[row >> 1, column >> 1]:
                            pixels[count, 0], pixels[count, 1], pixels[count, 2] = (
                                column,
                                row,
                                ink[row, column],
                            )
                            ink[row, column], count = 0, count + 1
                cell = home[y >> 1, x >> 1] - 1
                if latest[cell] <= earlier:
                    for column in range(BOTTOM + 1):
                        pieces[made, column] = 0.0 if column < PEAK else -1e9
                    pieces[made, STROKE], pieces[made, CELL] = strokes, cell
                    latest[cell] = made = made + 1
                _measure(pieces, latest[cell] - 1, rectangles, cell, x, y, value)
                head += 1
            strokes += 1
            starts[strokes] = count
    return pixels[:count], starts[: strokes + 1], pieces[:made]


@inner
def _measure(pieces: Floats, piece: int, rectangles: Floats, cell: int, x: int, y: int, value: int) -> None:
    left, top, width, height = (
        rectangles[cell, 0],
        rectangles[cell, 1],
        rectangles[cell, 2],
        rectangles[cell, 3],
    )
    inset = min(x - left, left + width - x)
    depth = min(inset, y - top, top + height - y) / min(width, height)
    core = inset > CORE * width and depth > RIM
    pieces[piece, WEIGHT] += value * (1.0 if core else 0.3 if depth > 0 else 0.03)
    pieces[piece, IN_CORE] += value * core
    pieces[piece, MASS] += value
    pieces[piece, AREA] += 1
    for column, measure in enumerate((1.0 * value, depth, -1.0 * x, -1.0 * y, 1.0 * x, 1.0 * y)):
        pieces[piece, PEAK + column] = max(pieces[piece, PEAK + column], measure)


def _split(xs: Ints, ys: Ints, values: Ints, rectangles: Floats, rivals: Ints) -> Ints:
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
        cut = low + ((profile + 8 * 255) * (1 + 12 * np.linspace(-1, 1, len(profile)) ** 2)).argmin()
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


def _is_writing(strokes: Floats, owner: Ints, rectangles: Floats) -> Flags:
    """Which strokes are writing, rather than dust, leftover border or print near the cell."""
    count, inside = len(rectangles), strokes[:, DEPTH] > RIM
    mass, area, peak = strokes[:, [MASS, AREA, PEAK]].T
    solid = inside & (mass > DUST * 255 * rectangles[owner, 3] ** 2)
    first, last = -strokes[:, [MINUS_LEFT, MINUS_TOP]], strokes[:, [RIGHT, BOTTOM]]
    body_peak, body_mass = np.zeros(count), np.zeros(count)
    np.maximum.at(body_peak, owner[solid], peak[solid])
    np.maximum.at(body_mass, owner[solid], mass[solid])
    body = solid & (mass > 0.15 * body_mass[owner])
    low, high = np.full((count, 2), 1e9), np.full((count, 2), -1e9)
    np.minimum.at(low, owner[body], first[body])
    np.maximum.at(high, owner[body], last[body])
    gap = np.maximum(low[owner] - last, first - high[owner]).clip(0) / rectangles[owner, 3:]
    share, size = mass / body_mass[owner].clip(1), area / rectangles[owner, 3] ** 2
    # Far from the borders, a pale crumb is likelier a part of a broken stroke than anything else.
    deep = strokes[:, DEPTH] > 2 * RIM
    beside = np.where(share > 0.08, 0.25, np.where(deep, 0.2, 0.08))
    near = (gap[:, 0] < beside) & (gap[:, 1] < np.where(deep, 0.35, STRAY))
    dark = peak > np.where(solid | deep, 0.22, 0.6) * body_peak[owner]
    # On the rim, a piece is writing only above the body (Ё), level with it (Ы) or right beside it.
    accent = (last[:, 1] < low[owner, 1] + 2) & (size > 0.003) & (share > 0.015)
    stem = (share > 0.1) & (np.abs(first + last - (low + high)[owner])[:, 1] < 0.5 * rectangles[owner, 3])
    touching = (gap.max(axis=1) < 0.04) & (size > 0.002)
    sized = np.where(inside, size > 0.0008, accent | stem | touching)
    wanted: Flags = body | (near & dark & sized)
    return wanted
