"""Finds the round and oval bubbles of an answer sheet, empty, lettered or filled in."""

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.imaging.blobs import grown, opened
from bukva.regions.cells import apart, best_places, common_sizes, in_company, overlapping

SIDES = (2.4, 12)  # mm, the least and the most
ASPECTS = (0.65, 2.4)  # width over height
ROUND = (0.72, 0.89)  # share of its box that a bubble fills: an ellipse 0.79, a rounded slot up to 0.88
CLEAR = (0.42, 0.24)  # of its height: the paper before and after a mark
TALLEST_LETTER = 7  # mm; a longer stroke is a rule
RINGED = 0.85  # share of its outline that must be inked
FILLED = 120  # mean ink in a bubble that is filled in
POINTS = 24  # at which an outline is looked at
INKED = (30, 70, 130)  # ink; a pale ring needs the first, and a blurred or tinted page the last


def find_bubbles(ink: Bytes, scale: float) -> Floats:
    """(n, 4) x, y, width and height of the bubbles on a page of `scale` pixels a mm."""
    rings = apart(np.vstack([_rings((ink > level).view(np.uint8), scale) for level in INKED[::-1]]))
    strokes = (ink > INKED[1]).view(np.uint8)
    rings = standing_apart(rings, strokes, scale)
    inked = grown((ink > INKED[0]).view(np.uint8), 3, 3)
    bubbles: Floats = np.zeros((0, 4))
    for seeds in common_sizes(rings):
        seeds = seeds[~overlapping(seeds, bubbles)]
        if in_company(seeds, reach=14).any():
            size = np.median(seeds[:, 2:], axis=0)
            # A marked bubble is no clear ring, but it stands in a row and a column of those that are.
            more = best_places(_inked_outline(inked, size - 2) > RINGED * POINTS, *size)
            off = np.abs(more[:, None, :2] - seeds[:, :2]) / size
            beside, above = ((off[..., way] < 0.25) & (off[..., 1 - way] < 8) for way in (1, 0))
            dark = (
                cv2.blur(ink, (size * 0.7).astype(int).tolist())[
                    *(more[:, 1::-1] + size[::-1] / 2).astype(int).T
                ]
                > FILLED
            )
            alone = np.isin(more[:, 0], standing_apart(np.vstack([seeds, more]), strokes, scale)[:, 0])
            more = more[
                (beside.any(axis=1) & above.any(axis=1) & (off.max(axis=2) < 3).any(axis=1))
                | ((beside | above).any(axis=1) & (dark | alone))
            ]
            around = _inked_outline(inked, size + 2 * scale) if len(more) else inked
            more = more[around[*(more[:, 1::-1] + size[::-1] / 2).astype(int).T] < 0.4 * POINTS]
            bubbles = apart(np.vstack([bubbles, seeds, more]))
    return apart(np.vstack([bubbles, rings[in_company(np.vstack([rings, bubbles]), reach=3)[: len(rings)]]]))


def standing_apart(boxes: Floats, mask: Bytes, scale: float) -> Floats:
    """Those of `boxes` that have only paper, rules or each other beside them, unlike the letters of a word."""
    others = mask & ~opened(mask, TALLEST_LETTER * scale, 1) & ~opened(mask, 1, TALLEST_LETTER * scale)
    whole = np.rint(boxes).astype(int).clip(0).tolist()
    for x, y, width, height in whole:
        others[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4] = 0
    beside = [
        others[
            y : y + height, max(x - round(CLEAR[0] * height), 0) : x + width + round(CLEAR[1] * height)
        ].sum()
        / height
        for x, y, width, height in whole
    ]
    return boxes[np.array(beside) < 0.3]


def _rings(mask: Bytes, scale: float) -> Floats:
    """The boxes of the elliptic outlines."""
    rings = []
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        sized = min(width, height) > SIDES[0] * scale and max(width, height) < SIDES[1] * scale
        if sized and ASPECTS[0] < width / height < ASPECTS[1]:
            area = -cv2.contourArea(outline, oriented=True)  # a hole's is positive
            convex = area > 0.95 * cv2.contourArea(cv2.convexHull(outline))
            if convex and ROUND[0] < area / (width - 1) / (height - 1) < ROUND[1]:
                rings.append((x, y, width, height))
    return np.array(rings, float).reshape(-1, 4)


def _inked_outline(inked: Bytes, size: Floats) -> Bytes:
    """For an ellipse of this size about each pixel, how many of its `POINTS` are inked."""
    width, height = (int(side / 2) for side in size)
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    xs, ys = np.rint([width * (1 + np.cos(angles)), height * (1 + np.sin(angles))]).astype(int)
    padded, total = np.pad(inked, ((height, height), (width, width))), np.zeros_like(inked)
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        total += padded[y : y + len(inked), x : x + inked.shape[1]]
    return total
