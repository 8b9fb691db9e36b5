"""The two sizes at which a page of a form is looked at, and its ink at either."""

from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.imaging.lighting import DIMMEST_PAPER
from bukva.runtime.compiled import kernel

COARSE = 4  # pixels a mm at which pages are aligned and compared with the blank
WIDEST_BLOT = 14  # mm; anything dark and wider is a shadow
FULL_INK = 200  # of 255: the share of the light that a ballpoint takes away


def pixels(size: tuple[float, float], scale: int) -> tuple[int, int]:
    """The width and height of a page of `size` mm."""
    return round(size[0] * COARSE) * scale // COARSE, round(size[1] * COARSE) * scale // COARSE


def scaling(across: float, down: float) -> Floats:
    """From a picture's pixels to those of a resized copy; a pixel's place is its centre."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def corners_of(width: float, height: float) -> Floats:
    """Clockwise from the top left."""
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)


def mapped(points: Floats, matrix: Floats) -> Floats:
    return cast(Floats, cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix).reshape(points.shape))


def form_ink(grey: Bytes, scale: int, grain: int = 0) -> Bytes:
    """The ink of a scan with `scale` pixels a mm. Unlike `page_ink`, it stretches no contrast: on a form
    with little writing, that would make strokes of the paper's grain."""
    light = paper_level(shrink(shrink(grey, 2), scale // 4), 2 * WIDEST_BLOT)
    light = cast(Bytes, cv2.resize(light, grey.shape[::-1]))
    counts = np.cumsum(np.bincount(darkness_on(grey[::9, ::9], light[::9, ::9]).ravel()))
    low, middle = np.searchsorted(counts, (0.15 * counts[-1], 0.45 * counts[-1])).tolist()
    floor = min(middle + max(3 * (middle - low), 8) + grain, FULL_INK / 2)
    _darken(grey.ravel(), light.ravel(), np.float32(floor))
    return light


@kernel
def _darken(grey: Bytes, light: Bytes, floor: np.float32) -> None:
    """Replace `light` with `darkness_on` it, stretched from `floor` to `FULL_INK`."""
    full, dimmest = np.float32(255), np.float32(DIMMEST_PAPER)
    gain = full / (np.float32(FULL_INK) - floor)
    for i in range(len(grey)):
        paper = np.float32(light[i])
        darkness = full * (paper - np.float32(grey[i])) / max(paper, dimmest)
        light[i] = np.int32(min(max((darkness - floor) * gain, np.float32(0)), full) + np.float32(0.5))


def softened(ink: Bytes) -> Bytes:
    """Coarse ink as it is compared: a pale border then counts for as much as a black pen."""
    return cast(Bytes, cv2.GaussianBlur(cv2.threshold(ink, 110, 0, cv2.THRESH_TRUNC)[1], (5, 5), 0.9))


def cut_out(picture: Bytes, x: int, y: int, width: int, height: int) -> Bytes:
    """A part of `picture`, with zeros wherever it passes the edge."""
    part = picture[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    if part.shape == (height, width):
        return part
    padded = np.zeros((height, width), np.uint8)
    padded[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return padded


def whole(rectangles: Floats) -> Ints:
    return cast(Ints, np.rint(rectangles).astype(np.int64))


def draw_borders(canvas: Bytes, field: Field, cells: Floats, thickness: int = 1) -> None:
    """Draw what a blank shows of the field's `cells`, which are in the canvas's pixels."""
    for x, y, width, height in whole(cells).tolist() if has_borders(field) else ():
        if field.shape == "round":
            cv2.ellipse(canvas, ((x + width / 2, y + height / 2), (width, height), 0), 255, thickness)
        else:
            cv2.rectangle(
                canvas, (x, y + height * (field.shape == "line")), (x + width, y + height), 255, thickness
            )


def has_borders(field: Field) -> bool:
    return field.shape != "word" and field.type != "barcode"


def around(cells: Floats, reach: float) -> tuple[int, int, int, int]:
    """The x, y, width and height that hold all `cells`, with `reach` mm to spare; both in fine pixels."""
    left, top = (cells[:, :2].min(axis=0) - reach * FINE).astype(int).tolist()
    right, bottom = ((cells[:, :2] + cells[:, 2:]).max(axis=0) + reach * FINE + 2).astype(int).tolist()
    return left, top, right - left, bottom - top
