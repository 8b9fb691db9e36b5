"""Where the characters that were read stand in their strip."""

import numpy as np

from bukva.arrays import Floats
from bukva.runtime.compiled import kernel

_INK = 0.25  # of a character's darkest pixel
_REACH = 0.6  # of the strip's height: the farthest that a character's ink is from where it was read


@kernel
def character_boxes(strip: Floats, middles: Floats, cells: Floats) -> Floats:
    """(n, 4) x, y, width, height of the ink around each of `middles`, parted where there is least of it.

    If there are `cells`, the left and right of each character's own, it is the ink in that.
    """
    height, width = strip.shape
    ink, columns = np.empty_like(strip), np.zeros(width, np.float32)
    for y in range(height):
        # A rule darkens nearly all of its row; writing leaves gaps.
        level = np.float32(0)
        for start in range(0, width, 16):
            first = max(0, min(start, width - 16))
            palest = strip[y, first]
            for x in range(first, min(first + 16, width)):
                palest = min(palest, strip[y, np.uintp(x)])
            level += palest
        level = np.float32(1.5 * max(float(level), 0.0) / ((width + 15) // 16))
        for x in range(width):
            ink[y, x] = max(strip[y, x] - level, np.float32(0))
            columns[x] += ink[y, x]
    boxes, start = np.empty((len(middles), 4)), 0
    for k in range(len(middles)):
        middle = min(int(middles[k]), width - 1)
        start, stop = (
            min(max(start, middle - int(_REACH * height)), middle),
            min(width, middle + int(_REACH * height)),
        )
        if k + 1 < len(middles):
            apart, least = max(middles[k + 1] - middles[k], 1.0), np.inf
            for x in range(middle + 1, max(min(stop, int(middles[k + 1])), middle + 1) + 1):
                cost = columns[min(x, width - 1)] + 12 * ((x - middles[k]) / apart - 0.5) ** 2
                stop, least = (x, cost) if cost < least else (stop, least)
        if len(cells):
            start = min(max(int(cells[k, 0]), 0), width - 1)
            stop = min(max(int(cells[k, 1]) + 1, start + 1), width)
        darkest = np.float32(0)
        for y in range(height):
            for x in range(start, stop):
                darkest = max(darkest, ink[y, np.uintp(x)])
        left, top, right, bottom = stop, height, start, 0
        for y in range(height):
            for x in range(start, stop):
                if ink[y, x] >= _INK * darkest:
                    left, top, right, bottom = (
                        min(left, x),
                        min(top, y),
                        max(right, x + 1),
                        max(bottom, y + 1),
                    )
        boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3] = left, top, right - left, bottom - top
        start = stop
    return boxes
