"""Tells small marks by their size and their place in the line, which the model does not see."""

from collections.abc import Sequence

# Lengths are in heights of a capital, downwards from the line's middle: the foot of the line is at 0.5.
# Gains are natural logarithms of how likely the reading is.
LIKELY = -0.4
PAIRED = 1.2  # two pieces seldom stand one over the other by chance
IMPOSSIBLE = -99.0
SMALLEST_DOT = 0.6  # squares of the pen's width; less is dust


def mark_of(boxes: Sequence[Sequence[float]], area: float) -> tuple[str, float]:
    """The mark that one or two pieces make ("" for dust), and its gain.

    Each box is left, top, right, bottom; `area` is that of the smaller piece.
    """
    if len(boxes) == 1:
        return _single(boxes[0], area)
    upper, lower = sorted(boxes, key=lambda box: box[1])
    widths = [box[2] - box[0] for box in (upper, lower)]
    heights = [box[3] - box[1] for box in (upper, lower)]
    apart = abs(upper[0] + upper[2] - lower[0] - lower[2]) / 2
    if max(widths) > 0.36 or area < SMALLEST_DOT / 2:
        return "", IMPOSSIBLE
    below = _single(lower, SMALLEST_DOT)[0]
    if apart < 0.25 and upper[3] <= lower[1] and lower[1] > 0.1 and heights[1] < 0.6:
        if heights[0] > 0.45 and heights[1] < 0.3:
            return "!", PAIRED
        if heights[0] < 0.33 and upper[1] > -0.5:
            return ";" if below == "," else ":", PAIRED
    if (
        apart < 0.4
        and max(upper[3], lower[3]) < 0
        and min(heights) > 0.17
        and max(upper[3], lower[3]) > -0.45
    ):
        return '"', LIKELY
    return "", IMPOSSIBLE


def _single(box: Sequence[float], area: float) -> tuple[str, float]:
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    if area >= SMALLEST_DOT:
        if height < 0.3 and width > max(1.45 * height, 0.2) and abs(top + bottom) < 0.6:
            return "-", LIKELY
        if top > 0.05 and bottom > 0.3 and top < 0.62 and width < 0.42 and height < 0.75:
            return "," if height > 0.27 and height > 1.2 * width else ".", LIKELY
        if bottom < 0 and bottom > -0.45 and 0.2 < height < 0.55 and 0.2 < width < 0.45:
            return '"', -3.0
    # Dust costs more the bigger it is, so that a breve or a loose stroke stays with its letter.
    return "", -1.0 - min(area, 3.0) - 25 * max(height - 0.3, 0)
