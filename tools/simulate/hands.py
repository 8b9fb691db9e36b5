"""Hands: where the simulator takes the picture of each character from."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.datasets.strokes import draw_character
from bukva.resources import FONT

Hand = Callable[[str, np.random.Generator], np.ndarray]  # a character's ink, 0 to 1, cropped
RETRACED = 0.02  # share of the characters
LEAST_SIDE = 60  # pixels; the strokes of a smaller sample are thinned, or they would be a marker's


def real_hand(*archives: Path, small: Path | None = None) -> Hand:
    """Glyphs picked at random from zips of LABEL/NAME.png, as dark as they were written.

    The zip `small` has small letters, filed under their capitals. What no zip has is drawn by `pen_hand`.
    """
    members = defaultdict(list)
    for path in filter(None, (*archives, small)):
        archive = zipfile.ZipFile(path)
        for name in archive.namelist():
            if name.endswith(".png"):
                label = name.split("/")[0]
                members[label.lower() if path is small or "/small_" in name else label].append(
                    (archive, name)
                )

    def write(character: str, rng: np.random.Generator) -> np.ndarray:
        if character not in members:
            return pen_hand(character, rng)
        archive, name = members[character][rng.integers(len(members[character]))]
        grey = np.array(Image.open(io.BytesIO(archive.read(name))).convert("L"), np.float32)
        ink = (1 - grey / np.quantile(grey, 0.7) - 0.03).clip(0)
        if character.islower() and max(ink.shape) < LEAST_SIDE:
            ink = _thinned(cv2.resize(ink, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))
        return _cropped(ink * max(1, rng.uniform(0.55, 0.9) / ink.max()))

    return write


def _thinned(ink: np.ndarray) -> np.ndarray:
    """The middle two thirds or so of each stroke, however wide it is."""
    depth = cv2.distanceTransform((ink > 0.5 * ink.max()).astype(np.uint8), cv2.DIST_L2, 3)
    deepest = cv2.dilate(depth, np.ones((9, 9), np.uint8))
    return 0.8 * (depth - 0.35 * deepest).clip(0, 1)


def font_hand(path: Path = FONT) -> Hand:
    """Glyphs rendered from a font."""
    font = ImageFont.truetype(str(path), 90)

    @cache
    def rendered(character: str) -> np.ndarray:
        picture = Image.new("L", (200, 200))
        ImageDraw.Draw(picture).text((40, 40), character, 255, font)
        return _cropped(np.array(picture, np.float32) / 280)

    return lambda character, _: rendered(character)


def pen_hand(character: str, rng: np.random.Generator) -> np.ndarray:
    """Glyphs drawn from stroke skeletons, as if with a pen."""
    return _cropped(
        draw_character(character, rng, 90, None if character.islower() else "block") / np.float32(300)
    )


def with_one_pen(hand: Hand, darkness: float) -> Hand:
    """It sometimes goes over a character again, which changes nothing."""

    def write(character: str, rng: np.random.Generator) -> np.ndarray:
        ink = hand(character, rng)
        ink = ink * np.float32(darkness * rng.uniform(0.85, 1.05) / max(ink.max(), 0.1))
        if rng.random() > RETRACED:
            return ink
        down, across = rng.integers(1 + len(ink) // 14, size=2)
        return np.maximum(np.pad(ink, ((down, 0), (across, 0))), np.pad(ink, ((0, down), (0, across))))

    return write


def overwriting(hand: Hand, other: str) -> Hand:
    """`hand`, with `other` written over each character, in its place and at about its size."""

    def write(character: str, rng: np.random.Generator) -> np.ndarray:
        first, second = hand(character, rng), hand(other, rng)
        height = len(first) * rng.uniform(0.9, 1.1)
        width = np.average(
            [second.shape[1] * height / len(second), first.shape[1]], weights=rng.uniform((1, 0), (2, 1))
        )
        second = cv2.resize(second, (round(width) + 1, round(height) + 1), interpolation=cv2.INTER_AREA)
        paper = np.ones(np.maximum(first.shape, second.shape) + 2, np.float32)
        for ink in (first, second):
            y, x = rng.integers(np.subtract(paper.shape, ink.shape) + 1)
            paper[y : y + len(ink), x : x + ink.shape[1]] *= 1 - ink
        return 1 - paper

    return write


def _cropped(ink: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((ink > 0.3 * ink.max()).astype(np.uint8))
    return ink[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
