"""Compiled steps from an evenly lit picture of one glyph to that glyph's ink. All work in place."""

import numpy as np

from bukva.arrays import Bytes, Flags, Ints
from bukva.imaging.glyphs import Glyphs
from bukva.runtime.compiled import inner, kernel

FAINTEST_INK = 22  # grey levels below the paper; show-through and JPEG ripple stay under it
MAX_SIDE = 64  # pixels; the features see 32, and distortions need some detail to spare
_RIM = 0.13  # of the picture, on each side: where the outline of a box lies
_SOLID = 56  # of 255; fainter pixels do not hold a stroke together
_MASS, _LEFT, _TOP, _RIGHT, _BOTTOM, _KEPT, _INSIDE = range(7)


def stretch(glyphs: Glyphs) -> None:
    """Darkness into ink: the paper and its grain become 0, the strokes' cores 255, a blank all 0."""
    _stretch(glyphs.pixels, glyphs.places)


def isolate(glyphs: Glyphs) -> Ints:
    """Drop dirt, rules and scraps of neighbours, and crop. Returns the boxes (count, 4); a blank is 0 x 0."""
    boxes = np.zeros((len(glyphs), 4), np.int64)
    _isolate(glyphs.pixels, glyphs.places, boxes)
    return boxes


def halve(glyphs: Glyphs, chosen: Flags) -> Glyphs:
    """The pictures, of which the `chosen` are averaged over squares of two pixels."""
    if not chosen.any():
        return glyphs
    sizes = glyphs.places[:, 1:] >> chosen[:, None]
    areas = sizes.prod(axis=1)
    result = Glyphs(np.empty(areas.sum(), np.uint8), np.column_stack([areas.cumsum() - areas, sizes]))
    _halve(glyphs.pixels, glyphs.places, result.pixels, result.places)
    return result


@kernel
def _halve(pixels: Bytes, places: Ints, new_pixels: Bytes, new_places: Ints) -> None:
    for index in range(len(places)):
        start, width, new_width = places[index, 0], places[index, 2], new_places[index, 2]
        for y in range(new_places[index, 1]):
            row = new_pixels[new_places[index, 0] + y * new_width :][:new_width]
            if new_width == width:
                for x in range(len(row)):
                    row[x] = pixels[np.uintp(start + y * width + x)]
                continue
            upper, lower = pixels[start + 2 * y * width :], pixels[start + (2 * y + 1) * width :]
            for x in range(len(row)):
                left, right = np.uintp(2 * x), np.uintp(2 * x + 1)
                row[x] = (upper[left] + upper[right] + lower[left] + lower[right] + 2) >> 2


@kernel
def guess_polarity(pixels: Bytes, places: Ints, light_ink: Flags, unsure: Flags) -> None:
    """Paper fills the rim and most of the area. Where the two disagree, as in a tight crop, it is `unsure`."""
    for index in range(len(places)):
        start, height, width = places[index, 0], places[index, 1], places[index, 2]
        grey = pixels[start : start + height * width]
        low, high = np.uint8(255), np.uint8(0)
        for i in range(len(grey)):
            low, high = min(low, grey[i]), max(high, grey[i])
        middle = (low + high) // 2
        dark = rim = 0
        for i in range(len(grey)):
            dark += grey[i] <= middle
        for x in range(width):
            rim += int(grey[x] <= middle) + int(grey[len(grey) - 1 - x] <= middle)
        for y in range(height):
            rim += int(grey[y * width] <= middle) + int(grey[y * width + width - 1] <= middle)
        dark_rim, dark_area = rim / (2 * (height + width)), dark / len(grey)
        light_ink[index] = dark_rim + dark_area > 1.35 or (dark_rim > 0.97 and dark_area > 0.4)
        clear = (
            (dark_rim < 0.3 and dark_area < 0.45) or dark_rim < 0.03 or (dark_rim > 0.9 and dark_area > 0.68)
        )
        unsure[index] = not clear and high - low >= FAINTEST_INK


@kernel
def to_darkness(pixels: Bytes, places: Ints, light_ink: Flags) -> None:
    for index in range(len(places)):
        if not light_ink[index]:
            grey = pixels[places[index, 0] : places[index, 0] + places[index, 1] * places[index, 2]]
            for i in range(len(grey)):
                grey[i] = 255 - grey[i]


@inner
def _level(counts: Ints, first: int, last: int, share: float) -> int:
    """The level that `share` of the pixels from `first` to `last` do not exceed."""
    total = seen = 0
    for level in range(first, last + 1):
        total += counts[level]
    for level in range(first, last):
        seen += counts[level]
        if seen > share * total:
            return level
    return last


@kernel
def _stretch(pixels: Bytes, places: Ints) -> None:
    counts = np.empty(256, np.int32)
    for index in range(len(places)):
        dark = pixels[places[index, 0] : places[index, 0] + places[index, 1] * places[index, 2]]
        low, high = np.uint8(255), np.uint8(0)
        for i in range(len(dark)):
            low, high = min(low, dark[i]), max(high, dark[i])
        for level in range(256):
            counts[level] = 0
        plain = 0
        for i in range(len(dark)):
            if dark[i] == low:  # counted apart: repeated increments of one bin wait on each other
                plain += 1
            else:
                counts[dark[i]] += 1
        counts[low] = plain
        middle = (int(low) + int(high)) // 2
        paper = _level(counts, int(low), middle, 0.5)
        grain = paper - _level(counts, int(low), middle, 0.16)
        faintest = max(paper + FAINTEST_INK, paper + 5 * grain)
        floor = gain = np.float32(0)
        if high >= max(faintest, paper + 8 * grain):  # the grain of a large picture reaches far
            full = _level(counts, max(faintest, (2 * paper + int(high)) // 3), int(high), 0.75)
            floor = np.float32(paper + min(max(2.5 * grain, 0.08 * (full - paper)), 0.4 * (full - paper)))
            gain = np.float32(255 / (full - floor))
        for i in range(len(dark)):
            dark[i] = min(max(np.int32((np.float32(dark[i]) - floor) * gain), np.int32(0)), np.int32(255))


@inner
def _root(runs: Ints, run: int) -> int:
    while runs[run, 3] != run:
        runs[run, 3] = runs[runs[run, 3], 3]
        run = runs[run, 3]
    return run


@inner
def _find_pieces(ink: Bytes, height: int, width: int, runs: Ints, pieces: Ints) -> tuple[int, int]:
    """Connected pieces, from runs of solid pixels. A run is: row, first column, end column, parent, piece."""
    count = above = 0
    for y in range(height):
        row, first, x = ink[y * width : (y + 1) * width], count, 0
        while x < width:
            if row[np.uintp(x)] < _SOLID:
                x += 1
                continue
            begin, mass = x, 0
            while x < width and row[np.uintp(x)] >= _SOLID:
                mass += row[np.uintp(x)]
                x += 1
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3], runs[count, 4] = (
                y,
                begin,
                x,
                count,
                mass,
            )
            while above < first and runs[above, 2] < begin:
                above += 1
            other = above
            while other < first and runs[other, 1] <= x:
                one, two = _root(runs, other), _root(runs, count)
                runs[max(one, two), 3] = min(one, two)
                other += 1
            count += 1
        above = first
    found = 0
    for run in range(count):
        root, mass = _root(runs, run), runs[run, 4]
        if root == run:
            piece = found
            found += 1
            pieces[piece, _MASS] = pieces[piece, _RIGHT] = pieces[piece, _KEPT] = pieces[piece, _INSIDE] = 0
            pieces[piece, _LEFT], pieces[piece, _TOP] = width, runs[run, 0]
        else:
            piece = runs[root, 4]
        runs[run, 4] = piece
        pieces[piece, _MASS] += mass
        pieces[piece, _LEFT] = min(pieces[piece, _LEFT], runs[run, 1])
        pieces[piece, _RIGHT] = max(pieces[piece, _RIGHT], runs[run, 2])
        pieces[piece, _BOTTOM] = runs[run, 0] + 1
        if _RIM * height < runs[run, 0] < (1 - _RIM) * height - 1:
            pieces[piece, _INSIDE] += (
                runs[run, 2] > _RIM * width + 1 and runs[run, 1] < (1 - _RIM) * width - 1
            )
    return count, found


@inner
def _is_frame(piece: Ints, height: int, width: int) -> bool:
    """A rule along an edge, or the outline of a box: it spans the picture, thinly and around the rim."""
    across, down = piece[_RIGHT] - piece[_LEFT], piece[_BOTTOM] - piece[_TOP]
    wide, tall = across > 0.85 * width, down > 0.85 * height
    if wide and tall:
        return bool(piece[_INSIDE] == 0 and piece[_MASS] < 255 * 0.16 * across * down)
    if wide:
        return bool(down < 0.14 * height)
    return bool(
        tall and across < 0.08 * width and (piece[_LEFT] < 0.1 * width or piece[_RIGHT] > 0.9 * width)
    )


@inner
def _choose(pieces: Ints, found: int, height: int, width: int) -> tuple[int, int, int, int]:
    """Mark the main piece and those that belong with it. Returns their left, top, right and bottom."""
    main, best = 0, 0.0
    for k in range(found):
        off_centre = max(
            abs(pieces[k, _LEFT] + pieces[k, _RIGHT] - width) / width,
            abs(pieces[k, _TOP] + pieces[k, _BOTTOM] - height) / height,
        )
        worth = pieces[k, _MASS] * (1.05 - off_centre * off_centre)
        worth *= 0.12 if _is_frame(pieces[k], height, width) else 1.0
        if worth > best:
            main, best = k, worth
    pieces[main, _KEPT] = 1
    left, top, right, bottom = (
        pieces[main, _LEFT],
        pieces[main, _TOP],
        pieces[main, _RIGHT],
        pieces[main, _BOTTOM],
    )
    mass = pieces[main, _MASS]
    roomy = left > 0.2 * width and right < 0.8 * width and top > 0.15 * height and bottom < 0.85 * height
    for _ in range(4):  # a faint stroke comes as a chain of pieces, each near the last
        for k in range(found):
            piece = pieces[k]
            if piece[_KEPT] or piece[_MASS] < 0.006 * mass:
                continue
            size, share = max(right - left, bottom - top), piece[_MASS] / mass
            beside = max(left - piece[_RIGHT], piece[_LEFT] - right)
            gap = max(beside, top - piece[_BOTTOM], piece[_TOP] - bottom)
            over = piece[_BOTTOM] <= top + 0.25 * size and beside < 0.1 * size  # the place of dots and breves
            reach = 0.8 if share > 0.15 else 0.7 if over and share > 0.012 else 0.25 if share > 0.04 else 0.08
            outside = max(
                left - piece[_LEFT], piece[_RIGHT] - right, top - piece[_TOP], piece[_BOTTOM] - bottom
            )
            cut = piece[_LEFT] == 0 or piece[_RIGHT] == width or piece[_BOTTOM] == height
            if gap > reach * size + 1 or (cut and share < 0.2 and outside > 0.04 * size and not over):
                continue
            if roomy and (cut or piece[_TOP] == 0) and gap > 0.15 * size:
                continue
            roof = over and piece[_BOTTOM] < bottom and (piece[_LEFT] > 0 or piece[_RIGHT] < width or gap < 2)
            if outside > 0 and _is_frame(piece, height, width) and not roof:  # Т's bar may stand apart
                continue
            piece[_KEPT] = 1
            left, top = min(left, piece[_LEFT]), min(top, piece[_TOP])
            right, bottom = max(right, piece[_RIGHT]), max(bottom, piece[_BOTTOM])
    return left, top, right, bottom


@kernel
def _isolate(pixels: Bytes, places: Ints, boxes: Ints) -> None:
    most = 1
    for index in range(len(places)):
        most = max(most, places[index, 1] * (places[index, 2] + 1) // 2)
    runs, pieces = np.empty((most, 5), np.int32), np.empty((most, 7), np.int32)
    for index in range(len(places)):
        start, height, width = places[index, 0], places[index, 1], places[index, 2]
        ink = pixels[start : start + height * width]
        count, found = _find_pieces(ink, height, width, runs, pieces)
        left, top, right, bottom = _choose(pieces, found, height, width) if found else (0, 0, 0, 0)
        if (right - left) * (bottom - top) <= 2:  # nothing, or a lone pixel or two
            places[index, 1] = places[index, 2] = 0
            continue
        boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3] = (
            left,
            top,
            right - left,
            bottom - top,
        )
        for run in range(count if found > 1 else 0):
            if not pieces[runs[run, 4], _KEPT]:  # with its faint fringe
                for y in range(max(runs[run, 0] - 1, 0), min(runs[run, 0] + 2, height)):
                    for x in range(max(runs[run, 1] - 1, 0), min(runs[run, 2] + 1, width)):
                        if y == runs[run, 0] or ink[y * width + x] < _SOLID:
                            ink[y * width + x] = 0
        left, top, right, bottom = (
            max(left - 1, 0),
            max(top - 1, 0),
            min(right + 1, width),
            min(bottom + 1, height),
        )
        for y in range(bottom - top):
            source, target = np.uintp((top + y) * width + left), np.uintp(y * (right - left))
            for column in range(np.uintp(right - left)):
                ink[target + column] = ink[source + column]
        places[index, 1], places[index, 2] = bottom - top, right - left
