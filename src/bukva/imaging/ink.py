"""A grey page into ink: 0 for paper, 255 for the page's full ink, whatever the light."""

from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes
from bukva.imaging.blobs import quantile
from bukva.imaging.isolate import FAINTEST_INK
from bukva.imaging.lighting import DIMMEST_PAPER

NOISE_MARGIN = 3.0  # ink is at least this many times the paper's own grain
_BLOT = 0.4  # of the light around it; a shadow on a page leaves more
_THUMBNAIL = 640  # pixels; enough to see the light, small enough to cost nothing


def page_ink(grey: Bytes, widest_stroke: float = 1 / 30) -> Bytes:
    """The ink of a page. What is wider than `widest_stroke` of the longer side is shadow, unless it is a blot."""
    step = max(1, max(grey.shape) // _THUMBNAIL)
    if is_light_on_dark(grey):
        grey = ~grey
    small = shrink(grey, step)
    window = max(round(max(small.shape) * widest_stroke), -(-31 // step))
    paper = cv2.resize(
        _without_blots(paper_level(small, window), window), grey.shape[::-1], interpolation=cv2.INTER_LINEAR
    )
    darkness = darkness_on(grey, cast(Bytes, paper))
    counts = cv2.calcHist([darkness[::2]], [0], None, [256], [0, 256]).ravel()
    share = np.cumsum(counts) / counts.sum()
    median, upper = (int(level) for level in np.searchsorted(share, (0.4, 0.65)))
    floor = median + NOISE_MARGIN * (upper - median)
    faintest = int(max(median + FAINTEST_INK, floor + 2 * (upper - median)))
    inked = np.cumsum(counts[faintest:])
    if not inked.size or inked[-1] < 3:
        return np.zeros_like(grey)
    full = faintest + int(np.searchsorted(inked, 0.85 * inked[-1]))
    floor = max(floor, median + 0.1 * (full - median))
    table = np.clip((np.arange(256) - floor) * 255 / (full - floor), 0, 255).astype(np.uint8)
    return cast(Bytes, cv2.LUT(darkness, table, darkness))


def _without_blots(paper: Bytes, window: int) -> Bytes:
    """`paper`, with its near-black islands painted over too. A shadow or a table reaches the picture's edge."""
    if paper.min() > _BLOT * paper.max():
        return paper
    around = paper_level(paper, 4 * window)
    count, labels = cv2.connectedComponents((paper < 0.8 * around).view(np.uint8))
    patches = np.asarray(labels, np.int32)
    is_blot = np.bincount(patches[paper < _BLOT * around], minlength=count) > 0
    is_blot[np.concatenate([[0], patches[0], patches[-1], patches[:, 0], patches[:, -1]])] = False
    return np.where(is_blot[patches], around, paper)


def shrink(picture: Bytes, step: int) -> Bytes:
    """The picture averaged over squares of `step` pixels."""
    step = min(step, *picture.shape)
    if step <= 1:
        return picture
    height, width = picture.shape[0] // step, picture.shape[1] // step
    whole = picture[: height * step, : width * step]  # an exact multiple takes OpenCV's fast path
    return cast(Bytes, cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))


def paper_level(grey: Bytes, window: int) -> Bytes:
    """The paper's brightness under each pixel: dark things narrower than `window` are painted over."""
    return cast(Bytes, cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((window | 1, window | 1), np.uint8)))


def darkness_on(grey: Bytes, paper: Bytes) -> Bytes:
    """How much of the paper's light each pixel takes away, 0 to 255."""
    lost = cv2.subtract(paper, grey)
    light = (
        paper
        if paper.min(initial=255) >= DIMMEST_PAPER
        else np.maximum(paper, np.full_like(paper, DIMMEST_PAPER))
    )
    return cast(Bytes, cv2.divide(lost, light, lost, scale=255))


def is_light_on_dark(grey: Bytes) -> bool:
    """Strokes are outliers from their surroundings, on one side; a shadow's edge is not."""
    step = max(1, max(grey.shape) // 256)
    sample = np.ascontiguousarray(grey[::step, ::step])
    if np.count_nonzero(sample > 160) > 0.6 * sample.size and np.ptp(sample) > 0:
        bright = np.count_nonzero(sample > quantile(sample) + 2 * FAINTEST_INK)
        if bright == 0:
            return False
    residual = sample.astype(np.float32) - cv2.medianBlur(sample, 21)
    return bool((residual * residual * residual).sum() > 0)
