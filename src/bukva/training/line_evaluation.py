"""How well a model reads labelled lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bukva.errors import InputError
from bukva.messages import Message
from bukva.results import Reading

THRESHOLDS = (0.5, 0.8, 0.9, 0.95, 0.98, 0.99)


class Outcome(NamedTuple):
    name: str
    label: str
    answer: str
    confidence: float
    doubtful: bool


@dataclass(frozen=True)
class LineEvaluation:
    """The outcome of each line. One is right only if all of it is."""

    data: str
    outcomes: list[Outcome]
    min_confidence: float

    @staticmethod
    def of(data: str, read: Iterable[tuple[str, Reading, str]], min_confidence: float) -> "LineEvaluation":
        outcomes = [Outcome(name, label, one.text, one.confidence, one.doubtful) for label, one, name in read]
        if not outcomes:
            raise InputError(data, Message("teaching.no_lines"))
        return LineEvaluation(data, outcomes, min_confidence)

    @property
    def count(self) -> int:
        return len(self.outcomes)

    @property
    def accuracy(self) -> float:
        return sum(one.label == one.answer for one in self.outcomes) / self.count

    @property
    def character_error(self) -> float:
        """The edit distance over the length of the labels."""
        edits = sum(edit_distance(one.label, one.answer) for one in self.outcomes)
        return edits / max(sum(len(one.label) for one in self.outcomes), 1)

    def to_dict(self) -> dict[str, Any]:
        """The object that `bukva evaluate --lines --format json` prints."""
        sure = [one for one in self.outcomes if not one.doubtful]
        rows = []
        for least in sorted({*THRESHOLDS, self.min_confidence}):
            kept = (
                sure
                if least == self.min_confidence
                else [one for one in self.outcomes if one.confidence >= least]
            )
            rows.append(
                {"min_confidence": least, "rejected": 1 - len(kept) / self.count, "error": _wrong(kept)}
            )
        return {
            "data": self.data,
            "count": self.count,
            "accuracy": self.accuracy,
            "character_error": self.character_error,
            "sure": len(sure) / self.count,
            "wrong_among_sure": _wrong(sure),
            "rejection": rows,
            "mistakes": [one._asdict() for one in self.outcomes if one.label != one.answer],
        }


def _wrong(outcomes: list[Outcome]) -> float:
    return sum(one.label != one.answer for one in outcomes) / max(len(outcomes), 1)


def edit_distance(one: str, other: str) -> int:
    steps, codes = np.arange(len(other) + 1), np.array([ord(character) for character in other])
    row = steps
    for character in one:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (codes != ord(character))))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
