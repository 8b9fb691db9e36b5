"""Finds the bundled model's temperature and thresholds: `python -m tools.calibrate_model ../shared/data/train`.

It trains a shorter run of the same recipe without some writers, and measures it on them.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.dataset import Dataset
from bukva.learn.calibration import fit_temperature
from tools import build_glyphs
from tools.glyph_sources import Handwriting
from tools.set_aside import short_run

SET_ASIDE = 0.15
THRESHOLDS = (0.8, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99)
FIELD = 6  # characters


def split(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Most of the writers, and the rest."""
    writers, sizes = np.unique(dataset.writers, return_counts=True)
    order = np.random.default_rng(5).permutation(len(writers))
    count = np.searchsorted(np.cumsum(sizes[order]), SET_ASIDE * len(dataset)) + 1
    aside = np.isin(dataset.writers, writers[order[:count]])
    return dataset.take(np.flatnonzero(~aside)), dataset.take(np.flatnonzero(aside))


def print_trade(name: str, confidences: np.ndarray, right: np.ndarray) -> None:
    for threshold in THRESHOLDS:
        accepted = confidences >= threshold
        print(
            f"{name} at {threshold}: {accepted.mean():.1%} accepted, {1 - right[accepted].mean():.2%} of them wrong"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    real = Handwriting.load(parser.parse_args().train)
    (letters, digits), aside = zip(split(real.letters), split(real.digits), strict=True)
    model = short_run(real._replace(letters=letters, digits=digits))

    both = Dataset.join(aside)
    # These writers wrote Russian capitals and digits, which are the model's first outputs.
    evidence = model.committee.evidence(model.recipe.features.extract(both.glyphs))[
        :, : len(LETTERS + DIGITS)
    ]
    truth = np.array([model.labels.index(label) for label in both.labels])
    model = replace(model, temperature=fit_temperature(evidence, truth))
    print(f"temperature {model.temperature:.2f}")
    for alphabet, dataset in zip(("letters", "digits"), aside, strict=True):
        found = model.decide(model.score_ink(list(dataset.glyphs)), alphabet)
        right = np.array(found.labels) == dataset.labels
        print_trade(alphabet, found.confidences, right)
        fields = np.random.default_rng(0).integers(len(right), size=(50_000, FIELD))
        print_trade(
            f"fields of {alphabet}", found.confidences[fields].prod(axis=1), right[fields].all(axis=1)
        )


if __name__ == "__main__":
    main()
