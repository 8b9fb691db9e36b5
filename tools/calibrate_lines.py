"""Fits a line network's temperature, odds and thresholds, on fields simulated from the writers set aside.

`python -m tools.calibrate_lines ../shared/data/train -o FILE` does so again for the bundled model.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from bukva.forms.values import NAME_TYPES
from bukva.model.model import Model
from tools import build_glyphs, set_aside, set_aside_fields
from tools.set_aside_fields import Sample

TEMPERATURES, ODDS = (0.7, 0.8, 0.9, 1.0, 1.1, 1.2), (1.0, 2.0, 3.0, 4.5, 7.0, 10.0)
THRESHOLDS = tuple(hundredths / 100 for hundredths in range(50, 100))
# What the product promises of the sure readings. Simulated cut-outs are harsher than most paper. Rows of cells are
# kinder, with their worst glyphs left out, so they are allowed half of the 0.8% that forms aim at.
WRONG_CUT_OUTS, WRONG_IN_CELLS, WRONG_CHARACTERS = 0.015, 0.004, 0.005

Outcomes = list[tuple[float, bool]]  # a confidence, and whether the reading was right


def outcomes(model: Model, samples: list[Sample]) -> tuple[Outcomes, Outcomes]:
    """Those of whole values, and of characters."""
    values, characters = [], []
    for sample, found in zip(samples, set_aside_fields.read(model, samples), strict=True):
        values.append((found.confidence, found.value == sample.text))
        if len(found.characters) == len(sample.text):
            pairs = zip(found.characters, sample.text, strict=True)
            characters += [(one.confidence, one.text == true) for one, true in pairs]
        else:  # with one more or fewer, the least sure character is the one at fault
            chances = sorted(one.confidence for one in found.characters)
            characters += [(chance, rank > 0) for rank, chance in enumerate(chances)]
    return values, characters


def surprise(found: Outcomes) -> float:
    """The logarithmic loss of the confidences: least when they agree with how often the readings are right."""
    confidences, right = np.array(found).T
    return float(-np.log(np.where(right, confidences, 1 - confidences).clip(1e-4)).mean())


def threshold(name: str, found: Outcomes, tolerated: float) -> float:
    """The lowest at which no more than `tolerated` of the sure readings are wrong."""
    confidences, right = np.array(found).T
    least = next(
        (one for one in THRESHOLDS if 1 - right[confidences >= one].mean() <= tolerated), THRESHOLDS[-1]
    )
    sure = confidences >= least
    print(
        f"{name} at {least}: {sure.mean():.1%} sure, {1 - right[sure].mean():.2%} of them wrong",
        file=sys.stderr,
    )
    return least


def calibrated(model: Model, stand_in: Model, train: Path) -> Model:
    """`stand_in` takes the committee's place, since that has met the writers."""
    cut_outs, rows = set_aside_fields.simulated(train, model)
    cut_outs = [one for one in cut_outs if one.kind not in NAME_TYPES]  # which statistics make easy

    def trial(temperature: float, odds: float = 1.0) -> Model:
        return replace(stand_in, lines=replace(model.lines, temperature=temperature, odds=odds))

    def best_odds(temperature: float) -> tuple[float, Outcomes]:
        values = {odds: outcomes(trial(temperature, odds), cut_outs)[0] for odds in ODDS}
        return min(values.items(), key=lambda pair: surprise(pair[1]))

    # The temperature shares the odds out among readings; `odds` then corrects the confidence in the first.
    # Each would make up for the other if it were left at 1, so they are fitted in turn.
    first, _ = best_odds(1.0)
    temperature = min(
        TEMPERATURES, key=lambda one: set_aside_fields.surprise(trial(one, first), cut_outs + rows)
    )
    odds, values = best_odds(temperature)
    print(f"temperature {temperature}, odds {odds}", file=sys.stderr)
    in_cells = outcomes(trial(temperature), [row for row in rows if row.text.isdigit()])[0]  # the hardest
    lines = replace(
        model.lines,
        temperature=temperature,
        odds=odds,
        min_confidence=threshold("cut-outs", values, WRONG_CUT_OUTS),
        min_cell_confidence=threshold("digits in cells", in_cells, WRONG_IN_CELLS),
        min_character_confidence=threshold(
            "characters", outcomes(trial(temperature), cut_outs)[1], WRONG_CHARACTERS
        ),
    )
    return replace(model, lines=lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    calibrated(Model.bundled(), set_aside.stand_in(arguments.train), arguments.train).save(arguments.output)
