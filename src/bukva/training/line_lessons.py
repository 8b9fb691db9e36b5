"""Labelled lines into what a line network is shown."""

from collections.abc import Sequence
from string import ascii_letters

import numpy as np

from bukva.alphabet import DIGITS, LETTERS
from bukva.arrays import Floats, Ints
from bukva.datasets.lines.outputs import OWN_SHAPE, RAISED_POINT, SIGNS, output_of
from bukva.datasets.lines.shapes import Bank, drawn
from bukva.datasets.lines.simulator import Line
from bukva.imaging.strip import strip_of
from bukva.learn.ctc import Target

_MIDDLE = 0.3  # of a character's width, either side of its middle: where its output is to stand


def pen_shapes(each: int) -> Bank:
    """So many shapes of every character, from the pen paths."""
    characters = LETTERS + LETTERS.lower() + ascii_letters + DIGITS + SIGNS.replace(RAISED_POINT, "")
    return drawn([*characters, "other"], each, np.random.default_rng(0))


def lesson(line: Line, outputs: Sequence[str], step: int) -> tuple[Floats, Target]:
    """The strip of `line` and its target. Known places speed learning, and let outputs be matched to cells."""
    numbers = np.array([outputs.index(output_of(character)) for character in line.text], np.int64)
    if line.spans is None:
        return strip_of(line.grey), Target(numbers, groups=_groups(line, outputs))
    middles, reach = (
        line.spans.mean(axis=1) / step,
        np.maximum(np.ptp(line.spans, axis=1) * _MIDDLE / step, 1.2),
    )
    spans = np.column_stack([middles - reach + 0.5, middles + reach - 0.5])
    return strip_of(line.grey), Target(numbers, np.rint(spans - 0.25).astype(np.int64))


def _groups(line: Line, outputs: Sequence[str]) -> Ints:
    """A typed label does not say a letter's case, nor a number's decimal mark."""
    counts_as = {small: output_of(small.upper()) for small in OWN_SHAPE} | {RAISED_POINT: "."}
    if not any(map(str.isalpha, line.text)):
        counts_as |= {",": "."}
    counts_as |= dict.fromkeys(line.ignored, "")
    return np.array([outputs.index(counts_as.get(output, output)) for output in outputs])
