"""The grey picture of a field or line into what a line network sees. Nothing is erased."""

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.runtime.compiled import kernel

HEIGHT = 40  # rows
WIDEST = 16_000  # columns; a line of 1,000 characters
SLANTS = np.linspace(-0.3, 0.7, 11)  # columns that a stroke leans right for each row it rises
_PAPER_WINDOW = np.ones((17, 17), np.uint8)  # wider than any stroke
_FAINTEST = 0.04  # of the light; the grain of blank paper is not stretched further than this
_STRETCH = 0.7  # below 1, so that pale ink stays paler than black ink, as show-through must


def to_height(grey: Bytes, stretch: float = 1.0) -> Bytes:
    """`grey` scaled to `HEIGHT` rows, and then `stretch` times as wide."""
    import cv2

    width = min(max(round(grey.shape[1] * stretch * HEIGHT / len(grey)), 4), WIDEST)
    if grey.shape == (HEIGHT, width):
        return grey
    if 1.2 * HEIGHT < len(grey) < 4 * HEIGHT:  # OpenCV averages quickly only over whole pixels
        grey = np.asarray(cv2.resize(grey, (2 * width, 2 * HEIGHT)), np.uint8)
    way = cv2.INTER_AREA if len(grey) >= 2 * HEIGHT else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, (width, HEIGHT), interpolation=way), np.uint8)


def strip_of(grey: Bytes, stretch: float = 1.0) -> Floats:
    """(HEIGHT, width): 0 for paper and about 1 for the darkest ink, of dark writing on lighter paper."""
    import cv2

    small = to_height(grey, stretch)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, _PAPER_WINDOW), (9, 9))
    return _darkness(np.ascontiguousarray(small), np.asarray(paper, np.uint8))


@kernel
def _darkness(grey: Bytes, paper: Bytes) -> Floats:
    darkness, counts = np.empty(grey.shape, np.float32), np.zeros(256, np.int64)
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            light = np.float32(paper[y, x])
            darkness[y, x] = (light - np.float32(grey[y, x])) / max(light, np.float32(40))
        for x in range(grey.shape[1]):
            counts[min(max(int(darkness[y, x] * 255), 0), 255)] += 1
    usual, darkest, below = 0, 0, 0
    for level in range(256):
        usual = level if below < 0.4 * grey.size else usual
        darkest = level if below < grey.size - 20 else darkest  # a speck does not set the scale
        below += counts[level]
    floor, gain = np.float32(usual / 255), np.float32(max((darkest - usual) / 255, _FAINTEST) ** -_STRETCH)
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            darkness[y, x] = min((darkness[y, x] - floor) * gain, np.float32(1.5))
    return darkness


@kernel
def slant_evidence(strip: Floats) -> Floats:
    """For each of `SLANTS`, how well the strokes gather into columns once it is undone."""
    height, width = strip.shape
    columns, inked = np.zeros((len(SLANTS), width + 2 * height), np.float32), 0.3 * strip.max()
    for y in range(height):
        for x in range(width):
            if strip[y, x] > inked:
                for k in range(len(SLANTS)):
                    columns[k, int(x + height + SLANTS[k] * (y - height / 2) + 0.5)] += strip[y, x]
    evidence: Floats = (columns * columns).sum(axis=1)
    return evidence
