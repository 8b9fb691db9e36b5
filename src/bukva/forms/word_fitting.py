"""Explains each piece of a scan's print as a weighted sum of terms: the blank's piece blurred in several ways."""

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.runtime.compiled import inner, kernel

# Lengths are in coarse pixels.
SHIFT = 2  # by which a piece may lie off its place
GUARD = 3  # rows above and below a line: new ink there is a pen's, which may cross the print too
BESIDE = 6  # columns beyond a piece's ends in which those rows are watched too
SLIP = 0.8  # by which a letter may lie off its place in the word, as another program or printer sets it
PEN = 35  # the least ink of a stroke, blurred
BARE = 4  # blurred ink; the blank has less where its print is too far for another letter to reach
# The word sharp, blurred, and shaken across and down, as standard deviations.
LOOKS = ((0.7, 0.7), (1.5, 1.5), (3.0, 0.8), (0.8, 3.0))
_LOOKS = len(LOOKS)
TERMS = _LOOKS + 3  # and its slopes across and down, and the paper
_SHIFTS = 2 * SHIFT + 1

Box = tuple[int, int, int, int]  # x, y, width, height
Shift = tuple[int, int]  # across, down


def solved(products: Floats, usual: Floats) -> Floats:
    """The weight of each term, from their products with each other and the scan; near `usual` if they say little."""
    stiffness = np.array([6e3] * (TERMS - 1) + [20])
    system, wanted = products[:, :, :TERMS] + np.diag(stiffness), products[:, :, TERMS] + stiffness * usual
    return np.asarray(np.linalg.solve(system, wanted[:, :, None])[:, :, 0], float)


@kernel
def match(seen: Bytes, looks: Bytes, compared: Bytes, pieces: Ints) -> tuple[Ints, Flags, Floats]:
    """Each piece's shift, its columns that a pen crosses, and the products of the terms in the other columns."""
    shifts = np.zeros((len(pieces), 2), np.int64)
    crossed = np.zeros((len(pieces), pieces[:, 2].max()), np.bool_)
    products = np.zeros((len(pieces), TERMS, TERMS + 1))
    for piece in range(len(pieces)):
        box = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        width = box[2]
        shift = _shift(seen, looks, compared, box)
        shifts[piece, 0], shifts[piece, 1] = shift
        _mark_crossed(seen, looks, compared, box, shift, crossed[piece])
        terms = _terms(seen, looks, compared, box, shift)
        for x in range(width):
            if crossed[piece, x]:
                terms[:, x::width] = 0
        for one in range(TERMS):
            for other in range(one, TERMS + 1):
                products[piece, one, other] = _dot(terms[one], terms[other])
            for other in range(one):
                products[piece, one, other] = products[piece, other, one]
    return shifts, crossed, products


@kernel
def left_over(
    seen: Bytes, looks: Bytes, compared: Bytes, pieces: Ints, shifts: Ints, crossed: Flags, weights: Floats
) -> Floats:
    """For each piece and place along it, what is unexplained in a letter's width, over a letter's ink; or NaN."""
    shares = np.full(crossed.shape, np.nan)
    for piece in range(len(pieces)):
        box = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        width, height = box[2], box[3]
        terms = _terms(seen, looks, compared, box, (shifts[piece, 0], shifts[piece, 1]))
        extras = terms[TERMS]
        for term in range(TERMS):
            weight, values = np.float32(weights[piece, term]), terms[term]
            for i in range(len(extras)):
                extras[i] -= weight * values[i]
        sums, ink, inked = np.zeros((width + 1, 3)), 1.0, 0  # so far: error², error x slope, slope²
        for x in range(width):
            error = slipped = slopes = column = np.float32(0)
            most = np.float32(0 if crossed[piece, x] else np.inf)
            for y in range(height):
                at = np.uint64(y * width + x)
                extra, slope = min(extras[at], most), terms[_LOOKS, at] * np.float32(0.5)
                error, slipped, slopes = (
                    error + extra * extra,
                    slipped + extra * slope,
                    slopes + slope * slope,
                )
                column += terms[0, at] * terms[0, at]
            for index, value in enumerate((error, slipped, slopes)):
                sums[x + 1, index] = sums[x, index] + value
            ink, inked = ink + float(column), inked + (1 if column > 2 * PEN**2 else 0)
        letter = min(max(height // 2, 5), width)
        for x in range(width - letter + 1):
            end = x + letter
            errors, pull, grip = (
                sums[end, 0] - sums[x, 0],
                sums[end, 1] - sums[x, 1],
                sums[end, 2] - sums[x, 2] + 1,
            )
            slip = min(abs(pull) / grip, SLIP * abs(weights[piece, 0]))
            shares[piece, x] = (
                (errors - 2 * slip * abs(pull) + slip**2 * grip) * max(inked, 1) / (letter * ink)
            )
    return shares


@inner
def _shift(seen: Bytes, looks: Bytes, compared: Bytes, box: Box) -> Shift:
    """Across and down, to where the piece's strokes lie on the most ink."""
    left, top, width, height = box
    stride = width + 2 * SHIFT
    ours, theirs = np.zeros(height * stride, np.float32), np.zeros((height + _SHIFTS) * stride, np.float32)
    for y in range(height):
        sharp, kept, row = looks[0, top + y, left:], compared[top + y, left:], ours[y * stride :]
        for x in range(width):
            row[x] = (sharp[x] & kept[x]) * (sharp[x] > PEN)
    for y in range(height + 2 * SHIFT):
        source, row = seen[top + y - SHIFT, left - SHIFT :], theirs[y * stride :]
        for x in range(stride):
            row[x] = source[x]
    best, most = 0, np.float32(0)
    for way in range(_SHIFTS**2):
        total = _dot(ours, theirs[way // _SHIFTS * stride + way % _SHIFTS :])
        if total > most:
            best, most = way, total
    return best % _SHIFTS - SHIFT, best // _SHIFTS - SHIFT


@inner
def _mark_crossed(seen: Bytes, looks: Bytes, compared: Bytes, box: Box, shift: Shift, crossed: Flags) -> None:
    """Flag the columns of a piece that are near a pen's stroke."""
    (left, top, width, height), (across, down) = box, shift
    for y in (top - GUARD, top - GUARD + 1, top + height + GUARD - 2, top + height + GUARD - 1):
        for x in range(-BESIDE, width + BESIDE):
            if seen[y + down, left + x + across] > PEN + 2 * np.int32(looks[1, y, left + x]):
                crossed[max(x - height - BESIDE, 0) : x + height + BESIDE + 1] = True
    for y in range(top, top + height):
        row, kept, blurred = seen[y + down, left + across :], compared[y, left:], looks[1, y, left:]
        if _least(row, width) > PEN / 2 + _least(
            looks[2, y, left:], width
        ):  # a fold, or a stroke along the words
            crossed[:] = True
        for x in range(width):  # writing that has spilt from a field, such as a minus
            if not kept[x] and blurred[x] < BARE and row[x] > 2 * PEN:
                crossed[max(x - height, 0) : x + height + 1] = True


@inner
def _terms(seen: Bytes, looks: Bytes, compared: Bytes, box: Box, shift: Shift) -> Floats:
    """(TERMS + 1, pixels): a piece's terms and then the scan, row after row; 0 where it is not compared."""
    (left, top, width, height), (across, down) = box, shift
    terms = np.empty((TERMS + 1, height * width), np.float32)
    for y in range(height):
        row, start = top + y, y * width
        for look in range(_LOOKS):
            _copy(looks[look, row, left:], terms[look, start:], width)
        _subtract(looks[0, row, left + 1 :], looks[0, row, left - 1 :], terms[_LOOKS, start:], width)
        _subtract(looks[0, row + 1, left:], looks[0, row - 1, left:], terms[_LOOKS + 1, start:], width)
        _copy(compared[row, left:], terms[TERMS - 1, start:], width)
        _copy(seen[row + down, left + across :], terms[TERMS, start:], width)
    kept = np.minimum(terms[TERMS - 1], np.float32(1))
    for term in range(TERMS + 1):
        values = terms[term]
        for i in range(len(kept)):
            values[i] = kept[i] if term == TERMS - 1 else values[i] * kept[i]
    return terms


@inner
def _copy(source: Bytes, target: Floats, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@inner
def _subtract(one: Bytes, other: Bytes, target: Floats, count: int) -> None:
    for i in range(count):
        target[i] = np.float32(one[i]) - np.float32(other[i])


@inner
def _least(values: Bytes, count: int) -> int:
    least = np.uint8(255)
    for i in range(count):
        least = min(least, values[i])
    return int(least)


@inner
def _dot(one: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(one)):
        total += one[i] * other[i]
    return total
