"""Single characters cut from a region for the committee, which must be shown them without their borders."""

from collections.abc import Iterable

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.ink import shrink
from bukva.imaging.isolate import isolate, stretch
from bukva.recognise.seen import Seen
from bukva.regions.region import ABOVE, BELOW, Region
from bukva.runtime.compiled import kernel

_BORDER = 0.045  # of a cell's height, either side of where its border should be
_OVER = 0.15  # of a cell's width: how far a character may stray over its border
_DARKER = 1.3  # times a border's ink; what is darker was written on it
_LONGEST = 0.62  # of a cut's side: no stroke lies so far along a border
_TALLEST = 64  # pixels; more show nothing


def line_glyphs(seen: Seen, steps: Ints, wanted: Flags) -> list[Bytes]:
    """The darkness around the `wanted` ones of the characters that were read at `steps`."""
    boxes, grey = seen.boxes(steps)[wanted].tolist(), seen.region.grey
    return [
        _darkness(np.ascontiguousarray(_part(grey, x - h / 20, y - h / 10, x + w + h / 20, y + 1.1 * h)))
        for x, y, w, h in boxes
    ]


def cell_glyphs(region: Region, cells: Iterable[int]) -> list[Bytes]:
    """The darkness in and just around these cells. A border stays only where a stroke covers it."""
    assert region.cells is not None
    return [_in_cell(region.grey, region.cells, cell) for cell in cells]


def found_in(cuts: list[Bytes]) -> tuple[list[Bytes], Ints]:
    """The ink of the character in each cut, without scraps of its neighbours, and its box there."""
    steps = [max(len(cut) // _TALLEST, 1) for cut in cuts]
    glyphs = Glyphs.pack(list(map(shrink, cuts, steps)))
    stretch(glyphs)
    boxes = isolate(glyphs) * np.array(steps, int)[:, None]
    return list(glyphs), boxes


def _part(grey: Bytes, left: float, top: float, right: float, bottom: float) -> Bytes:
    x, y = min(max(round(left), 0), grey.shape[1] - 1), min(max(round(top), 0), len(grey) - 1)
    return grey[y : max(round(bottom), y + 1), x : max(round(right), x + 1)]


@kernel
def _darkness(grey: Bytes) -> Bytes:
    counts, paper, below = np.zeros(256, np.int64), 0, 0
    for y in range(0, len(grey), 2):
        for x in range(grey.shape[1]):
            counts[grey[y, x]] += 2
    while paper < 255 and below + counts[paper] < 0.6 * grey.size:
        below, paper = below + counts[paper], paper + 1
    darkness = np.empty(grey.shape, np.uint8)
    for y in range(len(grey)):
        for x in range(grey.shape[1]):
            darkness[y, x] = max(paper - int(grey[y, x]), 0)
    return darkness


@kernel
def cut_start(grey: Bytes, cells: Floats, cell: int) -> int:
    return int(
        min(max(round(cells[cell, 0] - _OVER * (cells[cell, 1] - cells[cell, 0])), 0), grey.shape[1] - 1)
    )


@kernel
def _in_cell(grey: Bytes, cells: Floats, cell: int) -> Bytes:
    left, right, high = cells[cell, 0], cells[cell, 1], len(grey) / (1 + ABOVE + BELOW)
    start = cut_start(grey, cells, cell)
    ink = _darkness(grey[:, start : max(round(right + _OVER * (right - left)), start + 1)])
    reach = round(_BORDER * high + 0.5)
    rows = round(ABOVE * high), min(round((1 + ABOVE) * high), len(ink) - 1)
    # The top border is missing in a comb, and the bottom one is often written on.
    upper, lower = _border_ink(ink, rows[0], reach), _border_ink(ink, rows[1], reach)
    border = _DARKER * (upper if upper > lower / 3 else lower) + 15
    for row in rows:
        _keep_crossings(ink, row - reach, row + reach + 1, border, row == rows[0])
    # A neighbour's border that stands close is cleared together with this cell's.
    before = cells[cell - 1, 1] if cell and left - cells[cell - 1, 1] < high / 4 else left
    after = cells[cell + 1, 0] if cell + 1 < len(cells) and cells[cell + 1, 0] - right < high / 4 else right
    for first, last in ((before, left), (right, after)):
        _keep_crossings(
            ink.T, round(first) - start - reach, round(last) - start + reach + 1, border, last == left
        )
    return ink


@kernel
def _border_ink(ink: Bytes, row: int, reach: int) -> float:
    darkest = np.zeros(ink.shape[1])
    for y in range(max(row - reach, 0), min(row + reach + 1, len(ink))):
        for x in range(ink.shape[1]):
            darkest[x] = max(darkest[x], ink[y, x])
    return float((darkest * darkest).sum() / (darkest.sum() + 1))  # the gaps of dots count little


@kernel
def _keep_crossings(ink: Bytes, start: int, stop: int, border: float, inside_is_below: bool) -> None:
    """Clear these rows, in place, but for ink that goes on above and below them, and for strokes that lie along
    them: darker than a `border`, shorter than it, and joined to the writing inside or darker still."""
    width, rows = ink.shape[1], ink[max(start, 0) : stop]
    above, below, darkest = np.zeros((3, width + 1), np.uint8)
    for x in range(width):
        for near in range(max(x - 1, 0), min(x + 2, width)):
            above[x] = max(above[x], ink[start - 1, near] if start > 0 else 0)
            below[x] = max(below[x], ink[stop, near] if stop < len(ink) else 0)
        for y in range(len(rows)):
            darkest[x] = max(darkest[x], rows[y, x])
    first, inside, joined = 0, below if inside_is_below else above, False
    for end in range(width + 1):
        if darkest[end] >= border:
            joined |= 2 * int(inside[end]) > darkest[end] or darkest[end] > _DARKER * border
            continue
        least = border if joined and end - first < _LONGEST * width else 256
        for x in range(first, min(end + 1, width)):
            for y in range(len(rows)):
                if rows[y, x] < least:
                    rows[y, x] = min(rows[y, x], above[x], below[x])
        first, joined = end + 1, False
