"""Tells at a glance whether a picture holds one character, so that it need not be searched for lines."""

from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes
from bukva.imaging.blobs import Blobs
from bukva.imaging.ink import page_ink, shrink
from bukva.results import Box

TINY = 28  # pixels; no two characters can be read in less
CROP = 200  # pixels; a picture up to this size is lit evenly
THUMBNAIL = 400  # pixels that a larger one is looked at in
WIDEST = 1.6  # heights; anything wider may be Щ in a broad hand, or two characters that touch
MOST_PIECES = 60  # of one character and the dirt around it; a page has hundreds
MOST_CROSSINGS = 5  # strokes that a straight line through one character meets, with a rule on either side


def is_lone_glyph(grey: Bytes) -> bool:
    """Whether `grey` is surely one character or a blank crop. If not, `read_page` still reads it rightly."""
    height, width = map(int, grey.shape)
    if max(height, width) <= TINY and width < 1.5 * height:
        return True
    is_crop = max(height, width) <= CROP
    mask = _crop_mask(shrink(grey, 1 + (min(height, width) > 80))) if is_crop else _page_mask(grey)
    if not is_crop and np.count_nonzero(Blobs.of(mask).boxes[:, 2:].min(axis=1) > 2) > MOST_PIECES:
        return False
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [cast(Box, cv2.boundingRect(outline)) for outline in outlines]
    size = max((max(box[2:]) for box in boxes), default=0)
    if size < 0.04 * max(mask.shape):  # of a page of print, a thumbnail shows only crumbs
        return is_crop
    parts = sorted(box for box in boxes if max(box[2:]) > 0.4 * size)
    left, top = parts[0][0], min(box[1] for box in parts)
    right, bottom = max(box[0] + box[2] for box in parts), max(box[1] + box[3] for box in parts)
    if right - left > WIDEST * (bottom - top) or bottom - top > 1.8 * size or len(parts) > 5:
        return False
    if not is_crop and _is_crowded(mask, boxes, parts, (left, top, right, bottom)):
        return False
    _, _, wide, high = box = max(parts, key=lambda part: part[2] * part[3])
    if 2 * wide > high > 20 and cv2.contourArea(outlines[boxes.index(box)]) > 0.93 * (wide - 1) * (high - 1):
        return is_crop and cv2.countNonZero(mask) > 0.4 * wide * high  # a frame, unless it is bold type
    # A slim stroke at the picture's edge is a neighbour's.
    tall = [box for box in parts if box[3] > 0.6 * (bottom - top)]
    inner = [box for box in tall if 3 * box[2] > box[3] or (box[0] > 0 and box[0] + box[2] < mask.shape[1])]
    return len(inner) < 2 or _is_one_letter(mask, inner)


def _crop_mask(small: Bytes) -> Bytes:
    mask = np.asarray(cv2.threshold(small, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1], np.uint8)
    inner = mask[1:-1, 1:-1]
    dark, inner_dark = np.count_nonzero(mask), np.count_nonzero(inner)
    # Paper is the tone of most of the picture and of most of its edge; bold type tips only the first.
    dark_paper = dark / mask.size + (dark - inner_dark) / (mask.size - inner.size) > 1
    return np.asarray(mask ^ 1 if dark_paper else mask)


def _page_mask(grey: Bytes) -> Bytes:
    step = max(1, max(grey.shape) // (2 * THUMBNAIL))
    small = shrink(np.ascontiguousarray(grey[::step, ::step]), 1 + (max(grey.shape) > 1.5 * THUMBNAIL))
    low, span = int(small.min()), int(np.ptp(small))
    greys = np.count_nonzero((small > low + 0.12 * span) & (small < low + 0.88 * span))
    if span > 128 and greys < 0.07 * small.size:  # black and white, with no shadow
        return _crop_mask(small)
    mask = (page_ink(small, widest_stroke=1 / 6) > 90).view(np.uint8)
    edge = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return mask if edge.mean() < 0.02 else np.zeros_like(mask)  # the table around a sheet is no character


def _is_crowded(mask: Bytes, boxes: list[Box], parts: list[Box], edges: Box) -> bool:
    """Whether the biggest thing on a page is a frame, a table or a drawing, with writing in or around it."""
    left, top, right, bottom = edges
    inside = mask[top:bottom, left:right]
    crossings = [np.count_nonzero(way[:, 1:] > way[:, :-1], axis=1) + way[:, 0] for way in (inside, inside.T)]
    others = sum(box[3] > 2 and box[2] * box[3] > 8 for box in boxes) - len(parts)
    filled = np.count_nonzero(inside) / inside.size
    sheet = filled > 0.75 and 3 * inside.shape[1] > len(inside)
    busy = max(np.percentile(way, 85) for way in crossings) >= MOST_CROSSINGS
    return bool(filled < 0.03 or sheet or others > 3 or busy)


def _is_one_letter(mask: Bytes, tall: list[Box]) -> bool:
    """Whether tall pieces make one letter: they overlap, or they are the two halves of Ы."""
    (left, top, width, height), (next_left, _, next_width, next_height) = tall[0], tall[-1]
    if len(tall) > 2:
        return False
    if left + width - next_left > 0.3 * min(width, next_width):
        return True
    soft_sign = mask[top : top + height, left : left + width]
    neck, bowl = _spread(soft_sign[: height // 4]), _spread(soft_sign[height // 2 :])
    return next_width < 0.4 * next_height and bowl > 0.33 * height and neck < 0.45 * bowl


def _spread(mask: Bytes) -> int:
    return int(cv2.boundingRect(np.ascontiguousarray(mask))[2])
