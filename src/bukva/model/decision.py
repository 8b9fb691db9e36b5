"""A model's scores into readings within an alphabet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bukva.alphabet import TWINS, to_cyrillic
from bukva.arrays import Flags, Floats, Ints
from bukva.datasets.dataset import FRAGMENT, NOISE
from bukva.results import Alternative, Box, Character, Reading

# How likely these are in a place for one character of the alphabet, relative to how often training showed them.
_PRIORS = {NOISE: 0.5, FRAGMENT: 0.03}
_OUTSIDER_PRIOR = 0.01
_TWIN_SHARE = 0.3  # of a twin's score goes to the other: only the data's habits, not shape, tell them apart
_MOST_ALTERNATIVES = 3
_LEAST_ALTERNATIVE = 0.001


class Pooling(NamedTuple):
    """Matrices from the scores of a model's outputs to those of `alphabet` and, last, of "none of these"."""

    alphabet: tuple[str, ...]
    in_context: Floats
    alone: Floats  # for a glyph alone in its picture, where a dot cannot be told from a blot or a speck


def pooling(outputs: Sequence[str], alphabet: tuple[str, ...]) -> Pooling:
    column = {label: index for index, label in enumerate(alphabet)}
    pairs = [*TWINS, *((label, to_cyrillic(label)) for label in outputs if to_cyrillic(label) != label)]
    twins = {one: other for pair in pairs for one, other in (pair, pair[::-1])}
    matrix = np.zeros((len(outputs), len(alphabet) + 1), np.float32)
    for row, label in enumerate(outputs):
        own, twin = column.get(label), column.get(twins.get(label, label))
        if own is None and twin is None:
            matrix[row, -1] = _PRIORS.get(label, _OUTSIDER_PRIOR)
        elif own is None or twin in (None, own):
            matrix[row, twin if own is None else own] = 1
        else:
            matrix[row, [own, twin]] = 1 - _TWIN_SHARE, _TWIN_SHARE
    alone, marks = matrix.copy(), [column[mark] for mark in ".," if mark in column]
    alone[:, marks] /= 2
    alone[:, -1] += alone[:, marks].sum(axis=1)
    return Pooling(alphabet, matrix, alone)


@dataclass(eq=False)
class Classification:
    """The readings of a batch of glyphs. A blank picture has the label "" and is not doubtful."""

    alphabet: tuple[str, ...]
    pooled: Floats  # (count, len(alphabet) + 1); the last column is "none of these"
    min_confidence: float
    boxes: Ints | None = None  # (count, 4), where the glyphs were found in their pictures

    @cached_property
    def shares(self) -> Floats:
        """`pooled`, each row summing to 1."""
        shares: Floats = self.pooled / self.pooled.sum(axis=1, keepdims=True).clip(min=1e-30)
        return shares

    @property
    def _best(self) -> Ints:
        best: Ints = self.pooled[:, :-1].argmax(axis=1)
        return best

    @property
    def blank(self) -> Flags:
        return np.zeros(len(self), bool) if self.boxes is None else self.boxes[:, 2] == 0

    @cached_property
    def labels(self) -> list[str]:
        """The best reading of each glyph, doubtful or not."""
        pairs = zip(self._best.tolist(), self.blank.tolist(), strict=True)
        return ["" if blank else self.alphabet[best] for best, blank in pairs]

    @cached_property
    def probabilities(self) -> Floats:
        """(count, len(alphabet)), each row summing to 1: the share of "none of these" is spread evenly."""
        return self.shares[:, :-1] + self.shares[:, -1:] / len(self.alphabet)

    @cached_property
    def confidences(self) -> Floats:
        """The probability that each label is right."""
        return np.where(self.blank, 1, self.shares[np.arange(len(self)), self._best])

    @cached_property
    def doubtful(self) -> Flags:
        return self.confidences < self.min_confidence

    def character(self, index: int, box: Box) -> Character:
        """One reading with its alternatives; the runner-up is always among them."""
        shares = self.shares[index, :-1]
        best, *others = np.argsort(-shares, kind="stable")[: 1 + _MOST_ALTERNATIVES].tolist()
        kept = [other for other in others if other == others[0] or shares[other] >= _LEAST_ALTERNATIVE]
        alternatives = tuple(Alternative(self.alphabet[other], float(shares[other])) for other in kept)
        return Character(
            self.alphabet[best], float(shares[best]), bool(self.doubtful[index]), box, alternatives
        )

    def readings(self) -> list[Reading]:
        """The reading of each picture that `Model.classify` was given."""
        assert self.boxes is not None
        readings = []
        for index, box in enumerate(self.boxes.tolist()):
            one = self.character(index, tuple(box))
            readings.append(
                Reading(one.text, one.confidence, one.doubtful, (one,))
                if box[2]
                else Reading("", 1.0, False, ())
            )
        return readings

    def __len__(self) -> int:
        return len(self.pooled)
