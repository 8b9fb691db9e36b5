"""Fits a line network's temperature and thresholds, on lines simulated from the writers set aside from it.

`python -m tools.calibrate_lines ../shared/data/train` prints what it finds for the bundled model.
"""

import argparse
import sys
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

import bukva
from bukva.alphabet import DIGITS
from bukva.datasets.lines.outputs import CANCELLED
from bukva.datasets.lines.simulator import Line
from bukva.model.model import Model
from tools import build_glyphs, build_lines, line_sources

FIELDS = 1500  # of each type
TEMPERATURES, ODDS = (0.9, 1.0, 1.1, 1.2, 1.3), (2.0, 3.0, 4.5, 7.0)
THRESHOLDS = (0.7, 0.75, 0.8, 0.85, 0.88, 0.9, 0.91, 0.92, 0.93, 0.94, 0.95, 0.96, 0.97, 0.98)
WRONG_VALUES, WRONG_CHARACTERS = 0.015, 0.005  # of the sure ones; these lines are harsher than most paper

Outcomes = list[tuple[float, bool]]  # a confidence, and whether the reading was right


def outcomes(model: Model, written: dict[str, list[Line]]) -> tuple[Outcomes, Outcomes]:
    """Those of whole values, and of characters."""
    values, characters = [], []
    for kind, lines in written.items():
        for line, reading in zip(
            lines, bukva.read_lines([one.grey for one in lines], kind, model=model), strict=True
        ):
            values.append((reading.confidence, reading.text == line.text))
            if len(reading.characters) == len(line.text):
                characters += [
                    (one.confidence, one.text == true)
                    for one, true in zip(reading.characters, line.text, strict=True)
                ]
            else:  # with one more or fewer, the least sure character is the one at fault
                chances = sorted(one.confidence for one in reading.characters)
                characters += [(chance, rank > 0) for rank, chance in enumerate(chances)]
    return values, characters


def surprise(found: Outcomes) -> float:
    """The logarithmic loss of the confidences: least when they agree with how often the readings are right."""
    confidences, right = np.array(found).T
    return float(-np.log(np.where(right, confidences, 1 - confidences).clip(1e-4)).mean())


def threshold(name: str, found: Outcomes, tolerated: float) -> float:
    """The lowest at which no more than `tolerated` of the sure readings are wrong."""
    confidences, right = np.array(found).T
    errors = {least: 1 - right[confidences >= least].mean() for least in THRESHOLDS}
    for least, error in errors.items():
        print(
            f"{name} at {least}: {np.mean(confidences >= least):.1%} sure, {error:.2%} of them wrong",
            file=sys.stderr,
        )
    return next((least for least, error in errors.items() if error <= tolerated), THRESHOLDS[-1])


def calibrated(model: Model, train: Path) -> Model:
    rng = Random(0)
    simulator = line_sources.simulator(
        train, lambda dataset: build_lines.writers(dataset, aside=True), real_only=True
    )
    texts = {
        "digits": ["".join(rng.choices(DIGITS, k=rng.randint(2, 6))) for _ in range(FIELDS)],
        "letters": [rng.choice(simulator.texts.russian)[:9] for _ in range(FIELDS)],
    }
    written = {kind: [simulator.line(rng, text) for text in own] for kind, own in texts.items()}
    written = {kind: [line for line in own if CANCELLED not in line.text] for kind, own in written.items()}

    @cache
    def trial(heat: float, odds: float) -> tuple[Outcomes, Outcomes]:
        return outcomes(replace(model, lines=replace(model.lines, temperature=heat, odds=odds)), written)

    # Characters count too: pages and cells have no odds to make up for a wrong temperature.
    heat, odds = min(product(TEMPERATURES, ODDS), key=lambda pair: sum(map(surprise, trial(*pair))))
    print(f"temperature {heat}, odds {odds}", file=sys.stderr)
    values, characters = trial(heat, odds)[0], trial(heat, 1.0)[1]
    return replace(
        model,
        lines=replace(
            model.lines,
            temperature=heat,
            odds=odds,
            min_confidence=threshold("values", values, WRONG_VALUES),
            min_character_confidence=threshold("characters", characters, WRONG_CHARACTERS),
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    found = calibrated(Model.bundled(), parser.parse_args().train).lines
    print(f"thresholds: {found.min_confidence} for a value, {found.min_character_confidence} for a character")
