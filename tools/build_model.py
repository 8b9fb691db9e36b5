"""Rebuilds the bundled model: `python -m tools.build_model ../shared/data/train`."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from bukva.alphabet import DIGITS, LETTERS, MARKS
from bukva.datasets.dataset import NOISE, Dataset
from bukva.datasets.fonts import font_samples
from bukva.datasets.load import Options, load_dataset, to_dataset
from bukva.datasets.strokes import draw_character
from bukva.errors import InputError
from bukva.model.recipe import load_recipe
from bukva.resources import BUNDLED_MODEL
from bukva.training.glyphs import train_model
from tools import fonts

RECIPE = Path(__file__).with_name("bundled.toml")
HANDWRITING = ("comnist.zip", "numbers.zip", "mnist")
TEMPERATURE = 0.75  # from runs of `tools.calibrate_model`, so that this model can learn from every writer
SIGNS = "!?()/№+=%«»"
FOREIGN = "DFGJLNQRSVWZ@#&$*§€£¥<>[]{}~^±Ω∑"
DRAWN_SIGNS = "!?()+=%№"


def rendered(paths: Sequence[Path], characters: str) -> Dataset:
    parts = []
    for path in paths:
        try:
            samples = font_samples(path, characters)
        except InputError:  # a web font's file holds one script only
            continue
        parts.append(to_dataset(samples._replace(writers=()), Options(on_error=lambda _: None)))
    return Dataset.join(parts)


def drawn(characters: Sequence[str], each: int, rng: np.random.Generator) -> Dataset:
    labels = [character for character in characters for _ in range(each)]
    return Dataset.of_ink([draw_character(label, rng, 44) for label in labels], labels)


def thinned(dataset: Dataset) -> Dataset:
    """The glyphs with only the middles of their strokes left: CoMNIST's brush, as a ballpoint would write."""
    glyphs = []
    for ink in dataset.glyphs:
        large = cv2.resize(np.pad(ink, 2), None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
        depth = cv2.distanceTransform((large > 110).view(np.uint8), cv2.DIST_L2, 5)
        pen = np.median(depth[(depth > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3))))])
        middles = (255 * np.clip((depth - max(pen - 2.2, 0)) / 1.2, 0, 1)).astype(np.uint8)
        glyphs.append(cv2.resize(middles, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return Dataset.of_ink(glyphs, dataset.labels.tolist(), dataset.writers.tolist())


def as_noise(dataset: Dataset) -> Dataset:
    return replace(dataset, labels=np.full(len(dataset), NOISE))


def sources(letters: Dataset, digits: Dataset, mnist: Dataset) -> list[tuple[Dataset, float]]:
    """The real handwriting and what is rendered and simulated, each with its share of the samples shown."""
    rng = np.random.default_rng(0)
    printed, pen_like = fonts.printed_fonts(), fonts.pen_like_fonts()
    characters = LETTERS + DIGITS + MARKS
    return [
        (Dataset.join([letters, thinned(letters).weighing(0.6 * len(letters))]), 40),
        (digits, 12),
        (mnist, 7),
        (drawn(characters, 1500, rng), 24),
        (rendered(printed, characters), 8),
        (rendered(pen_like, characters), 7),
        (rendered(printed[::2] + pen_like, SIGNS), 1.6),
        (drawn(DRAWN_SIGNS, 300, rng), 1),
        (as_noise(rendered(printed[::3] + pen_like, FOREIGN)), 1.8),
        (as_noise(drawn(["other"], 4000, rng)), 1.6),
    ]


def mixed(parts: Sequence[tuple[Dataset, float]]) -> Dataset:
    """The sources as one dataset, in the order of the alphabet."""
    dataset = Dataset.join([part.weighing(share) for part, share in parts])
    order = {label: rank for rank, label in enumerate([*LETTERS, *DIGITS, *MARKS, *SIGNS, NOISE])}
    return replace(dataset, cyrillic=True).take(
        np.argsort([order[label] for label in dataset.labels], kind="stable")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="the folder with comnist.zip, numbers.zip and mnist/")
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_MODEL)
    arguments = parser.parse_args()
    fonts.install()
    dataset = mixed(sources(*(load_dataset(arguments.train / name) for name in HANDWRITING)))
    model = train_model(dataset, load_recipe(RECIPE), signs=tuple(SIGNS))
    replace(model, temperature=TEMPERATURE).save(arguments.output)


if __name__ == "__main__":
    main()
