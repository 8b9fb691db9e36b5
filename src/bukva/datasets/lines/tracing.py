"""The ink of a glyph into the path of a pen, so that it can be bent and written again with another."""

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines.pen import FORCE, RADIUS
from bukva.runtime.compiled import kernel

_SIZE = 44  # pixels that a glyph is traced at
_INKED = 0.36  # of its darkest ink


def trace(ink: Bytes) -> Floats:
    """A shape along the middles of the strokes, in pixels of `ink`, with their own radius and force."""
    zoom = _SIZE / max(ink.shape)
    sized = cv2.resize(
        np.pad(ink, 2), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    force = np.pad(sized / np.float32(max(sized.max(), 1)), 1)
    mask = (force > _INKED).view(np.uint8)
    radius = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    _thin(mask)
    shape = _segments(mask)
    xs, ys = np.rint(shape[:, :2].T).astype(int)
    shape[:, :4] = (shape[:, :4] - 0.5) / np.float32(zoom) - 2
    shape[:, RADIUS] = np.maximum(radius[ys, xs] - 0.3, 0.5) / zoom
    shape[:, FORCE] = np.minimum(1.15 * cv2.dilate(force, np.ones((3, 3), np.uint8))[ys, xs], 1)
    return shape


@kernel
def _thin(mask: Bytes) -> None:
    """Guo and Hall's thinning, in place. The mask has a clear rim."""
    turn, idle = 0, 0
    while idle < 2:
        old, idle = mask.copy(), idle + 1
        for y in range(1, len(mask) - 1):
            for x in range(1, mask.shape[1] - 1):
                if not old[y, x]:
                    continue
                n, ne, e, se = (
                    old[y - 1, x] > 0,
                    old[y - 1, x + 1] > 0,
                    old[y, x + 1] > 0,
                    old[y + 1, x + 1] > 0,
                )
                s, sw, w, nw = (
                    old[y + 1, x] > 0,
                    old[y + 1, x - 1] > 0,
                    old[y, x - 1] > 0,
                    old[y - 1, x - 1] > 0,
                )
                runs = int(not n and (ne or e)) + int(not e and (se or s))
                runs += int(not s and (sw or w)) + int(not w and (nw or n))
                one = int(nw or n) + int(ne or e) + int(se or s) + int(sw or w)
                other = int(n or ne) + int(e or se) + int(s or sw) + int(w or nw)
                kept = (s or sw or not nw) and w if turn else (n or ne or not se) and e
                if runs == 1 and 2 <= min(one, other) <= 3 and not kept:
                    mask[y, x], idle = 0, 0
        turn = 1 - turn


@kernel
def _segments(mask: Bytes) -> Floats:
    """A segment between each two touching pixels, with the stairs smoothed; a lone pixel is a dot."""
    ys, xs = np.nonzero(mask)
    numbers, points = np.zeros(mask.shape, np.int64), np.empty((len(ys), 2), np.float32)
    for k in range(len(ys)):
        numbers[ys[k], xs[k]], points[k, 0], points[k, 1] = k, xs[k], ys[k]
    pairs, degrees, count = np.empty((5 * len(ys), 2), np.int64), np.zeros(len(ys)), 0
    for k in range(len(ys)):
        y, x = ys[k], xs[k]
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            cuts_corner = down != 0 and across != 0 and (mask[y + down, x] > 0 or mask[y, x + across] > 0)
            if mask[y + down, x + across] and not cuts_corner:
                other = numbers[y + down, x + across]
                pairs[count, 0], pairs[count, 1] = k, other
                degrees[k], degrees[other], count = degrees[k] + 1, degrees[other] + 1, count + 1
        if not degrees[k]:
            pairs[count, 0], pairs[count, 1], count = k, k, count + 1
    for _ in range(3):
        old = points.copy()
        for k in range(count):
            for end in range(2):
                own, other = pairs[k, end], pairs[k, 1 - end]
                for axis in range(2):
                    if degrees[own] > 1:
                        points[own, axis] += 0.6 * (old[other, axis] - old[own, axis]) / degrees[own]
    segments = np.empty((count, 6), np.float32)
    for k in range(count):
        for place in range(4):
            segments[k, place] = points[pairs[k, place // 2], place % 2]
    return segments
