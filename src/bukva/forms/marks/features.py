"""What the network sees of an option (a box, a bubble, a word or a place to sign) and its surroundings.

The shipped network was trained on exactly these numbers: after any change, run tools/build_marks.py.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.forms.straight_page import FINE
from bukva.imaging.ink import paper_level, shrink

SCALE = 4  # pixels a mm at which marks are looked at: a fax's dots merge, and 80 dpi looks much like 300
MARGINS = (4 * SCALE, 8 * SCALE)  # pixels; around an option as much again is seen, within these limits
SLACK = 2  # pixels by which the scan may lie off the blank
INSIDE = 10  # samples across an option, whatever its size
OUTSIDE = (0.09, 0.28, 0.53, 0.84)  # shares of the margin at which the samples around it lie, ever sparser
SIDE = INSIDE + 2 * len(OUTSIDE)
PALEST = 0.2  # darkness; paler ink is not stretched to full contrast, or the paper's grain would be
AMOUNTS = 14  # the last features, which are single numbers and not samples
_WITHIN = slice(len(OUTSIDE), -len(OUTSIDE))
_WITH_BORDER = slice(len(OUTSIDE) - 1, 1 - len(OUTSIDE))


def mark_features(
    grey: Bytes, blank_ink: Bytes, places: Sequence[Floats], signatures: Sequence[bool]
) -> Floats:
    """A row for each option of one page, field after field. `places` has each field's (n, 4) in the pictures."""
    cells = [np.rint(place * SCALE / FINE).astype(int).clip((0, 0, 2, 2)) for place in places]
    sampled, peaks = zip(*(_sampled(grey, blank_ink, field) for field in cells), strict=True)
    planes = np.concatenate(sampled)
    peak_within, peak_around, boldest_print, misfit = np.concatenate(peaks).T
    added, change, printed, directions = planes[:, 0], planes[:, 1], planes[:, 2], planes[:, 3:]
    contrast = np.maximum(peak_around, PALEST)[:, None, None]
    to_sign = np.repeat(signatures, [len(field) for field in cells])
    amounts = [boldest_print, misfit, to_sign]
    # A ring or an underline has no ink within its option.
    for amount in (peak_within, peak_around, change[:, _WITHIN, _WITHIN].mean(axis=(1, 2))):
        # The page's other marks tell an erased one from a pale pencil. Those who mark in pencil sign in ink.
        most = np.where(to_sign, *(amount.max(where=kind, initial=PALEST) for kind in (to_sign, ~to_sign)))
        amounts += [amount, most, amount / most]
    change = _halved(change)
    parts = [
        np.sqrt(added / contrast),
        np.sqrt(_halved(directions) / contrast[..., None]),
        np.sign(change) * np.sqrt(np.abs(change)),
        printed[:, _WITH_BORDER, _WITH_BORDER],
        _halved(printed),
        3 * np.transpose(amounts),  # a few numbers among a thousand are learnt sooner if they are larger
        np.log(np.concatenate(cells)[:, 2:] / (5 * SCALE)),
    ]
    return np.hstack([part.reshape(len(planes), -1) for part in parts], dtype=np.float32)


def _halved(planes: Floats) -> Floats:
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) / 4


def _sampled(grey: Bytes, blank_ink: Bytes, cells: Ints) -> tuple[Floats, Floats]:
    """For one field, (n, planes, SIDE, SIDE) samples, and (n, 4) peaks.

    The peaks are of added ink within and around each option, and of the field's print as this scan shows it
    and as it misses the blank's: blur and misalignment do the same to a mark.
    """
    margins = cells[:, 2:].min(axis=1, keepdims=True).clip(*MARGINS)
    starts, stops = cells[:, :2] - margins, cells[:, :2] + cells[:, 2:] + margins
    corner, end = starts.min(axis=0), stops.max(axis=0)
    scan = _part(grey, corner - SLACK, end + SLACK)
    widest_mark = int(1.5 * cells[:, 2:].min(axis=1).max()) + 4 * SCALE
    planes, boldest_print = _planes(
        _darkness(scan, widest_mark), _part(blank_ink, corner, end) / np.float32(255)
    )
    samples, peaks = np.empty((len(cells), len(planes), SIDE, SIDE), np.float32), np.empty((len(cells), 4))
    windows = np.hstack([starts - corner, cells[:, 2:], margins]).tolist()
    for index, (x, y, width, height, margin) in enumerate(windows):
        near = planes[:, y : y + height + 2 * margin, x : x + width + 2 * margin]
        samples[index] = _sampler(height, margin) @ near @ _sampler(width, margin).T
        peaks[index, :2] = [near[0, edge:-edge, edge:-edge].max() for edge in (margin, margin // 2)]
    peaks[:, 2:] = boldest_print, -planes[1].min()
    return samples, peaks


def _part(picture: Bytes, corner: Ints, end: Ints) -> Bytes:
    """This part of a straightened page at SCALE. Past the page's edge, its last pixels go on."""
    step = FINE // SCALE
    size = ((end - corner) * step).tolist()
    return shrink(
        cast(Bytes, cv2.getRectSubPix(picture, size, ((corner + end) * step / 2 - 0.5).tolist())), step
    )


def _darkness(grey: Bytes, widest_mark: int) -> Floats:
    """The share of the paper's light that each pixel takes away, 0 to 1."""
    smooth = cast(Bytes, cv2.GaussianBlur(grey, (3, 3), 0.6))
    darkness = 1 - smooth / np.maximum(paper_level(smooth, widest_mark), 40, dtype=np.float32)
    some = darkness[::3, ::3].ravel()
    return cast(Floats, np.maximum(darkness - np.partition(some, len(some) // 3)[len(some) // 3], 0))


def _planes(darkness: Floats, blank: Floats) -> tuple[Floats, float]:
    """Added ink, any change, the blank, and the added ink's edges in four directions; and how dark the print is."""
    printed = cv2.GaussianBlur(blank, (3, 3), 0.7)
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(darkness, printed, cv2.TM_CCORR))
    darkness = darkness[y : y + blank.shape[0], x : x + blank.shape[1]]
    gain = float(np.vdot(darkness, printed)) / max(float(np.vdot(printed, printed)), 1e-3)
    expected = printed * min(max(gain, 0.3), 1.5)  # the print as dark as this scan shows it
    change = darkness - expected
    # A stroke shows clear of the print, even if that is a little off; a fill shows through it, on average.
    clear = darkness - cv2.dilate(expected, np.ones((3, 3), np.uint8))
    added = np.maximum(np.maximum(clear, cv2.GaussianBlur(change, (7, 7), 1.8)), 0)
    across, down = (cv2.Sobel(added, cv2.CV_32F, dx, 1 - dx, scale=0.25) for dx in (1, 0))
    length = cv2.magnitude(across, down) + 1e-6
    upright, slanted = (across * across - down * down) / length, 2 * across * down / length
    edges = [np.maximum(edge, 0) for edge in (upright, -upright, slanted, -slanted)]
    return np.stack([added, change, printed, *edges]), float(expected.max())


@lru_cache(maxsize=4096)
def _sampler(length: int, margin: int) -> Floats:
    """(SIDE, pixels): each sample's weights along an option of this length with its margins."""
    outside = margin * np.array(OUTSIDE)
    centres = np.concatenate([-outside[::-1], (np.arange(INSIDE) + 0.5) * length / INSIDE, length + outside])
    places = np.interp((np.arange(4 * (length + 2 * margin)) + 0.5) / 4 - margin, centres, np.arange(SIDE))
    weights = (1 - np.abs(places - np.arange(SIDE)[:, None])).clip(0).reshape(SIDE, -1, 4).sum(axis=2)
    return cast(Floats, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
