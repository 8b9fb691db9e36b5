"""Simulated things that are no character, from which a model learns to doubt."""

from collections.abc import Callable

import cv2
import numpy as np

from bukva.arrays import Bytes
from bukva.datasets.dataset import FRAGMENT, NOISE, Dataset
from bukva.datasets.strokes import curve, draw_lines
from bukva.imaging.glyph import fit_ink

_SIZE = 44  # pixels
Pick = Callable[[], Bytes]


def make_junk(dataset: Dataset, count: int, rng: "np.random.Generator") -> Dataset:
    """`count` scribbles, blots, struck-out, paired, inverted and cut glyphs; the last four use the dataset's own."""
    sizes = dataset.glyphs.places[:, 1:]
    # Junk made of a dot, a dash or a bare stick would look like one of them.
    chances = (
        dataset.weights * ((sizes.min(axis=1) > 0.45 * sizes.max(axis=1)) & (sizes.max(axis=1) > 7)) + 1e-12
    )
    chosen = iter(rng.choice(len(dataset), 3 * count, p=chances / chances.sum()))

    def pick() -> Bytes:
        ink = dataset.glyphs[next(chosen)]
        width = max(4, min(round(ink.shape[1] * _SIZE / ink.shape[0]), 3 * _SIZE))
        return np.asarray(cv2.resize(ink, (width, _SIZE), interpolation=cv2.INTER_LINEAR), np.uint8)

    makers = [_scribble, _blot, _struck_out, _pair, _negative, _fragment]
    kinds = rng.choice(len(makers), count, p=[0.3, 0.05, 0.1, 0.3, 0.04, 0.21])
    glyphs = [fit_ink(makers[kind](pick, rng)) for kind in kinds]
    return Dataset.of_ink(glyphs, [FRAGMENT if makers[kind] is _fragment else NOISE for kind in kinds])


def _pen(rng: "np.random.Generator") -> float:
    return _SIZE * rng.uniform(0.03, 0.1)


def _scribble(_: Pick, rng: "np.random.Generator") -> Bytes:
    count, kind = round(6 + 16 * rng.random() ** 1.5), rng.random()
    points = rng.uniform(0, _SIZE, (count, 2))
    if kind < 0.2:  # to and fro
        points[:, 0] = np.sort(points[:, 0])
        points[:, 1] = 0.3 * points[:, 1] + 0.7 * _SIZE * (np.arange(count) % 2)
        points = points[:, :: rng.choice([1, -1])]
    elif kind < 0.4:  # a wandering pen
        points = np.cumsum(rng.normal(size=(3 * count, 2)), axis=0)
        points *= _SIZE / np.ptp(points, axis=0).max()
    elif kind < 0.5:  # loops, as in joined-up writing
        turn = np.arange(3 * count) * 1.3
        loops = np.column_stack([np.cos(turn) + turn * rng.uniform(0, 0.25), np.sin(turn)])
        points = (loops + rng.normal(0, 0.25, loops.shape)) * _SIZE / 3
    elif kind < 0.58:
        return draw_lines([*points[: count // 2 * 2].reshape(-1, 2, 2), points[[0, -1]]], _pen(rng))
    return draw_lines([curve(points) if rng.random() < 0.5 else points], _pen(rng))


def _blot(_: Pick, rng: "np.random.Generator") -> Bytes:
    cells = int(rng.choice([3, 4, 6, 10, 20, 40]))
    field = cv2.resize(rng.random((cells, cells)), (_SIZE, _SIZE), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.7:  # else a patch of texture
        field += 1.5 * (0.85 - np.hypot(*np.mgrid[-1 : 1 : _SIZE * 1j, -1 : 1 : _SIZE * 1j]))
    return np.asarray(np.clip((field - np.median(field)) * rng.uniform(2, 12), 0, 1) * 255, np.uint8)


def _struck_out(pick: Pick, rng: "np.random.Generator") -> Bytes:
    ink = np.pad(pick(), _SIZE // 5)
    height, width = ink.shape
    count = rng.integers(3, 10)
    across = np.column_stack(
        [np.arange(count) % 2 * 0.8 + rng.uniform(0, 0.2, count), rng.uniform(0.05, 0.95, count)]
    )
    if rng.random() < 0.25:  # a cross
        lines = list(np.array([[[0, 0], [1, 1]], [[1, 0], [0, 1]]]) * 0.8 + rng.uniform(0, 0.2, (2, 2, 2)))
    else:
        lines = [across[:, :: rng.choice([1, -1])]]
    scaled = [(line * [width, height]).astype(np.int32) for line in lines]
    return np.asarray(
        cv2.polylines(ink, scaled, False, (255,), max(1, round(_pen(rng))), cv2.LINE_AA), np.uint8
    )


def _pair(pick: Pick, rng: "np.random.Generator") -> Bytes:
    ink = pick()
    for _ in range(1 + (rng.random() < 0.15)):
        other = pick()
        if rng.random() < 0.25:
            other = other[:, : round(other.shape[1] * rng.uniform(0.55, 0.8))]
        gap = max(round(_SIZE * rng.uniform(-0.12, 0.15)), 1 - min(ink.shape[1], other.shape[1]))
        ink = np.maximum(
            np.pad(ink, ((0, 0), (0, other.shape[1] + gap))), np.pad(other, ((0, 0), (ink.shape[1] + gap, 0)))
        )
    # Many hands write tall and narrow.
    narrowed = (
        max(4, round(ink.shape[1] * rng.uniform(0.6, 1.0))),
        _SIZE,
    )
    return np.asarray(cv2.resize(ink, narrowed, interpolation=cv2.INTER_AREA), np.uint8)


def _negative(pick: Pick, rng: "np.random.Generator") -> Bytes:
    """The paper around a glyph, which is what reading sees when it tries the wrong tone."""
    ink = cv2.dilate(pick(), np.ones((rng.integers(1, 7),) * 2, np.uint8))
    x, y, width, height = cv2.boundingRect(ink // 128)
    return ~np.pad(np.asarray(ink[y : y + height + 1, x : x + width + 1], np.uint8), rng.choice([0, 0, 1, 4]))


def _fragment(pick: Pick, rng: "np.random.Generator") -> Bytes:
    ink = pick()
    kept = max(2, round(ink.shape[1] * rng.uniform(0.25, 0.6)))
    return ink[:, :kept] if rng.random() < 0.5 else ink[:, -kept:]
