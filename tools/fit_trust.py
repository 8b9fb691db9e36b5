"""Fits how far second opinions and statistics are trusted: `python -m tools.fit_trust ../shared/data/train`.

Each setting in turn takes the value under which the writers set aside are best foretold. The values are constants of
the source: copy in what this prints, then run `tools.calibrate_lines`.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bukva.decode import language
from bukva.model import second_opinion
from bukva.model.model import Model
from bukva.recognise import cell_evidence, evidence
from tools import build_glyphs, set_aside, set_aside_fields
from tools.glyph_sources import Handwriting


def fit(name: str, values: Sequence[Any], loss_of: Callable[[Any], float]) -> None:
    """`loss_of` puts a value in force and measures it. The best stays in force."""
    losses = {value: loss_of(value) for value in values}
    loss_of(best := min(losses, key=losses.__getitem__))
    print(
        f"{name} = {best}  # of",
        ", ".join(f"{value}: {loss:.4f}" for value, loss in losses.items()),
        flush=True,
    )


def main(model: Model, train: Path) -> None:
    cut_outs, rows = set_aside_fields.simulated(train, Model.bundled())
    # Without the glyphs that they all misread, several opinions would seem surer together than they are.
    _, unsifted = set_aside_fields.simulated(train, None)
    glyphs = set_aside.glyphs(Handwriting.load(train))
    pictures = [~np.pad(ink, 8) for ink in glyphs.glyphs]

    def of_glyphs() -> float:
        found = model.classify(pictures, ("letters", "digits"))
        truth = found.shares[np.arange(len(pictures)), list(map(found.alphabet.index, glyphs.labels))]
        return float(-np.log(truth.clip(set_aside_fields.LEAST)).mean())

    def constant(module: Any, name: str, values: Sequence[Any], loss: Callable[[], float]) -> None:
        fit(f"{module.__name__}.{name}", values, lambda value: setattr(module, name, value) or loss())

    def statistics(
        kinds: Sequence[str], samples: list[set_aside_fields.Sample], unheard: Sequence[float]
    ) -> None:
        def loss_of(value: tuple[float, float]) -> float:
            for kind in kinds:
                file, _, most, _ = language._KINDS[kind]
                language._KINDS[kind] = file, value[0], most, value[1]
            language.language.cache_clear()
            return set_aside_fields.surprise(model, samples)

        fit(f"strength and unheard_of for {kinds}", [*product((0.4, 0.55, 0.7, 0.85, 1.0), unheard)], loss_of)

    constant(second_opinion, "_TRUST", (0.0, 0.1, 0.2, 0.3, 0.4), of_glyphs)  # more could make a glyph sure
    for _ in range(2):  # the opinions of a cell make up for each other
        trusts = [*product((0.2, 0.45), (0.025, 0.1, 0.3))]
        constant(evidence, "_IN_CELLS", trusts, lambda: set_aside_fields.surprise(model, unsifted))
        trusts = [0.35, 0.4, 0.45, 0.5, 0.55, 0.6]
        constant(cell_evidence, "_TRUST", trusts, lambda: set_aside_fields.surprise(model, unsifted))
    trusts = [(power, 0.0) for power in (0.15, 0.3, 0.45, 0.6, 0.9)]
    constant(evidence, "_IN_LINES", trusts, lambda: set_aside_fields.surprise(model, cut_outs))
    statistics(["russian"], [one for one in cut_outs if one.kind == "text"], [0.03])
    statistics(["surname"], [one for one in cut_outs + rows if one.kind == "surname"], [0.03])
    given = ["first_name", "patronymic"]
    statistics(given, [one for one in cut_outs + rows if one.kind in given], [0.0003, 0.003, 0.03])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    folder = parser.parse_args().train
    main(replace(set_aside.stand_in(folder), lines=Model.bundled().lines), folder)
