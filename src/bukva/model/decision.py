"""A model's scores into readings within an alphabet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bukva.arrays import Flags, Floats, Ints
from bukva.results import Alternative, Box, Character, Reading

_MOST_ALTERNATIVES = 3
_LEAST_ALTERNATIVE = 0.001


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

    @cached_property
    def _ranking(self) -> list[tuple[list[int], list[float], bool]]:
        """For each glyph: its likeliest labels, their shares, and whether it is doubtful."""
        left, rows, ranks = self.shares[:, :-1].copy(), np.arange(len(self)), []
        for _ in range(min(1 + _MOST_ALTERNATIVES, len(self.alphabet))):
            ranks.append(left.argmax(axis=1))
            left[rows, ranks[-1]] = -1
        labels = np.stack(ranks, axis=1)
        shares = self.shares[rows[:, None], labels]
        return list(zip(labels.tolist(), shares.tolist(), self.doubtful.tolist(), strict=True))

    def character(self, index: int, box: Box) -> Character:
        """One reading with its alternatives; the runner-up is always among them."""
        labels, shares, doubtful = self._ranking[index]
        alternatives = tuple(
            Alternative(self.alphabet[labels[rank]], shares[rank])
            for rank in range(1, len(labels))
            if rank == 1 or shares[rank] >= _LEAST_ALTERNATIVE
        )
        return Character(self.alphabet[labels[0]], shares[0], doubtful, box, alternatives)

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
