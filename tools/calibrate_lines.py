"""Fits a line network's temperature and thresholds, on lines simulated from the writers set aside from it.

`python -m tools.calibrate_lines ../shared/data/train` prints what it finds for the bundled model.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

import bukva
from bukva.alphabet import DIGITS
from bukva.datasets.lines.outputs import CANCELLED
from bukva.datasets.lines.simulator import Line
from bukva.learn.calibration import soften
from bukva.learn.ctc import Target, ctc_loss
from bukva.model.lines import LineModel
from bukva.model.model import Model
from bukva.training.line_lessons import lesson
from tools import build_glyphs, build_lines, line_sources

FIELDS = 2000  # of each type
TEMPERATURES = np.arange(0.7, 1.35, 0.05)
THRESHOLDS = (0.7, 0.75, 0.8, 0.85, 0.88, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98)
WRONG_VALUES, WRONG_CHARACTERS = 0.007, 0.004  # the shares of the sure ones that may be wrong


def temperature(model: LineModel, lines: list[Line]) -> float:
    strips, targets = zip(*(lesson(line, model.outputs, model.network.step) for line in lines), strict=True)
    pairs = list(zip(model.network.decision_function(strips), targets, strict=True))
    losses = [
        sum(ctc_loss(soften(scores, heat), Target(target.outputs)) for scores, target in pairs)
        for heat in TEMPERATURES
    ]
    return round(float(TEMPERATURES[np.argmin(losses)]), 2)


def threshold(name: str, outcomes: list[tuple[float, bool]], tolerated: float) -> float:
    """The lowest at which no more than `tolerated` of the sure readings are wrong."""
    confidences, right = np.array(outcomes).T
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
    lines = replace(model.lines, temperature=temperature(model.lines, written["digits"] + written["letters"]))
    print(f"temperature {lines.temperature}", file=sys.stderr)
    values, characters = [], []
    for kind, own in written.items():
        readings = bukva.read_lines([line.grey for line in own], kind, model=replace(model, lines=lines))
        for line, reading in zip(own, readings, strict=True):
            values.append((reading.confidence, reading.text == line.text))
            # With one more or fewer, the least sure character is the one at fault.
            pairs = zip(reading.characters, line.text, strict=False)
            weakest = min(reading.characters, key=lambda one: one.confidence, default=None)
            alike = len(reading.characters) == len(line.text)
            characters += [
                (one.confidence, one.text == true if alike else one is not weakest) for one, true in pairs
            ]
    return replace(
        model,
        lines=replace(
            lines,
            min_confidence=threshold("values", values, WRONG_VALUES),
            min_character_confidence=threshold("characters", characters, WRONG_CHARACTERS),
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    found = calibrated(Model.bundled(), parser.parse_args().train).lines
    print(f"thresholds: {found.min_confidence} for a value, {found.min_character_confidence} for a character")
