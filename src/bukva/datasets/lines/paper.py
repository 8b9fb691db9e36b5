"""What lies under simulated writing, and what scanning does to both. Canvases are 0 for paper and 1 for ink."""

import math
from functools import cache
from random import Random

import cv2
import numpy as np
from PIL import Image

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines.pen import RADIUS, XS, YS, inscribe, scaled, stroke
from bukva.imaging.strip import HEIGHT, to_height
from bukva.runtime.compiled import kernel

_EVEN = np.zeros(4)
_NOISE_SIZE = 1 << 20


class Ruler:
    """Draws one kind of printed line, solid, dashed or dotted. Lengths are in rows of a strip."""

    def __init__(self, rng: Random, solid: float = 0.7) -> None:
        self.rng, self.radius = rng, rng.choice([rng.uniform(0.2, 0.6), rng.uniform(0.3, 1.0)])
        self.period = 0.0 if rng.random() < solid else rng.uniform(1.8, 5.5)
        self.dash = rng.choice([0, rng.uniform(0.1, 0.55)])
        self._lines: list[tuple[float, ...]] = []

    def line(self, x: float, y: float, to_x: float, to_y: float) -> None:
        self._lines.append((x, y, to_x - x, to_y - y, self.rng.random() * bool(self.period)))

    def box(self, left: float, top: float, right: float, bottom: float) -> None:
        for ends in ((left, top, right, top), (left, bottom, right, bottom)):
            self.line(*ends)
        for x in (left, right):
            self.line(x, top, x, bottom)

    def draw(self, canvas: Floats, tilt: float) -> None:
        if not self._lines:
            return
        zoom = len(canvas) / HEIGHT
        dashes = _dashes(
            np.array(self._lines, float),
            self.period or 12.0,
            float(self.dash if self.period else 1),
            self.radius,
        )
        dashes[:, YS] += tilt * (dashes[:, XS] - canvas.shape[1] / zoom / 2)
        worn = np.array([self.rng.random(), self.rng.gauss(0, 0.1), 0.1, self.rng.uniform(0, 6)])
        inscribe(canvas, scaled(dashes, zoom), 0.0, worn if self.rng.random() < 0.3 else _EVEN)


@kernel
def _dashes(lines: Floats, period: float, dash: float, radius: float) -> Floats:
    """The shape of `lines`, rows of (x, y, across, down, phase), with that share of each `period` inked."""
    counts = [max(1, int(math.hypot(line[2], line[3]) / period)) for line in lines]
    shape, row = np.ones((sum(counts), 6), np.float32), 0
    for k, count in enumerate(counts):
        for place in range(count):
            for i in range(4):
                shape[row, i] = (
                    lines[k, i % 2] + (place + lines[k, 4] + dash * (i // 2)) / count * lines[k, 2 + i % 2]
                )
            shape[row, RADIUS], row = radius, row + 1
    return shape


@cache
def _noise() -> Floats:
    return np.random.default_rng(0).standard_normal(_NOISE_SIZE, np.float32)


def grain(shape: tuple[int, ...], rng: Random) -> Floats:
    start = rng.randrange(_NOISE_SIZE - shape[0] * shape[1])
    return _noise()[start : start + shape[0] * shape[1]].reshape(shape)


def clouds(shape: tuple[int, ...], size: float, rng: Random) -> Floats:
    """Noise of spread about 1, in patches of `size` pixels."""
    coarse = grain((2 + int(shape[0] / size), 2 + int(shape[1] / size)), rng)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def pattern(shape: tuple[int, ...], rng: Random) -> Floats:
    """Security print: waves, nets or dots."""
    zoom = shape[0] / HEIGHT
    ys, xs = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    bent, layers = clouds(shape, zoom * rng.uniform(25, 90), rng) * rng.uniform(0, 9), []
    for _ in range(rng.randint(1, 2)):
        angle, pace = rng.uniform(0, 3.14), 6.3 / zoom / rng.uniform(2.8, 9)
        wave = np.sin(xs * np.float32(pace * np.cos(angle)) + ys * np.float32(pace * np.sin(angle)) + bent)
        layers.append((wave * 0.5 + 0.5) ** 2)
    return np.asarray(layers[0] * layers[-1] if rng.random() < 0.5 else np.maximum(layers[0], layers[-1]))


def specks(canvas: Floats, rng: Random) -> None:
    """Dust, smaller or paler than a full stop."""
    for _ in range(rng.randint(1, 5)):
        x, y = rng.uniform(0, canvas.shape[1]), rng.uniform(0, len(canvas))
        radius = rng.uniform(0.1, 0.4) * len(canvas) / HEIGHT
        inscribe(canvas, stroke((x, y), (x + rng.gauss(0, 0.4), y + rng.gauss(0, 0.4)), radius), 0.0, _EVEN)


def faxed(darkness: Floats, ink: float, rng: Random) -> Bytes:
    """A black-and-white scan, thresholded or dithered, of a canvas whose writing is `ink` dark."""
    height, width = darkness.shape
    rows = rng.choice([height, height, height, height // 2, height * 2 // 3])
    soft = cv2.resize(
        cv2.GaussianBlur(darkness, (0, 0), rng.uniform(0.4, 1.0)), (width, rows), interpolation=cv2.INTER_AREA
    )
    if rng.random() < 0.25:
        shadow = 1 - rng.choice([0, rng.uniform(0, 0.25)])
        white = np.asarray(
            Image.fromarray((255 * shadow * (1 - soft)).astype(np.uint8)).convert("1").convert("L")
        )
    else:
        noise = rng.choice([0.04, 0.04, 0.08, 0.14]) * grain((rows, width), rng)
        white = (soft + ink * noise < ink * rng.uniform(0.26, 0.62)).view(np.uint8) * np.uint8(255)
    return to_height(
        np.asarray(
            cv2.GaussianBlur(cv2.resize(white, (width, height)), (0, 0), rng.uniform(0.4, 1.1)), np.uint8
        )
    )


def photographed(darkness: Floats, ink: float, size: float, rng: Random) -> Bytes:
    """A grey scan or photo of a canvas whose smallest letters are `size` rows of a strip high."""
    height, width = darkness.shape
    zoom, light = height / HEIGHT, rng.choice([rng.uniform(225, 255), rng.uniform(110, 250)])
    if rng.random() < 0.55:
        blur = zoom * size * rng.uniform(0.018, 0.07)
        darkness = np.asarray(cv2.GaussianBlur(darkness, (0, 0), blur * rng.uniform(0.7, 1.3), sigmaY=blur))
    grey = light * (1 - darkness)
    if rng.random() < 0.5:
        grey *= 1 + clouds(grey.shape, zoom * rng.uniform(12, 70), rng) * rng.uniform(0, 0.07) * ink**0.5
    if (coarse := rng.random() < 0.25 and min(1.0, rng.uniform(11, 20) / size)) or zoom > 1:
        rows = round(HEIGHT * (coarse or 1))
        grey = np.asarray(
            cv2.resize(grey, (max(width * rows // height, 2), rows), interpolation=cv2.INTER_AREA), np.float32
        )
    grey += grain(grey.shape, rng) * (light * ink * rng.choice([0.0, 0.04, 0.1]) * rng.random())
    picture = np.asarray(grey.clip(0, 255), np.uint8)
    if rng.random() < 0.25:
        packed = cv2.imencode(
            ".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(35 if ink > 0.3 else 75, 92))
        )[1]
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.uint8)
    if picture.shape != (HEIGHT, round(width / zoom)):
        return np.asarray(
            cv2.resize(picture, (round(width / zoom), HEIGHT), interpolation=cv2.INTER_CUBIC), np.uint8
        )
    return picture
