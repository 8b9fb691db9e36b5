"""How well a model reads labelled samples."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bukva.alphabet import Alphabet, composed, to_cyrillic
from bukva.arrays import Bytes, Flags, Floats
from bukva.datasets.dataset import Samples, Strings
from bukva.errors import InputError
from bukva.imaging.glyph import fit_ink
from bukva.imaging.glyphs import Glyphs
from bukva.messages import Message
from bukva.model.model import Model

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999)
_MOST_MISTAKES = 300  # kept with their pictures, the surest first
_MOST_CONFUSIONS = 10


class Mistake(NamedTuple):
    name: str
    label: str
    answer: str
    confidence: float
    picture: Bytes


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model's answer for each sample, and the figures that follow."""

    model: Model
    data: str
    alphabet: tuple[str, ...]
    labels: Strings
    answers: Strings
    confidences: Floats
    min_confidence: float
    left_out: int  # samples whose label is outside the alphabet
    mistakes: tuple[Mistake, ...]
    outputs: tuple[Floats, ...]  # each sample's output vector, if that was asked for
    seconds: float

    @property
    def count(self) -> int:
        return len(self.labels)

    @property
    def right(self) -> Flags:
        right: Flags = self.labels == self.answers
        return right

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    def at_threshold(self, min_confidence: float) -> dict[str, float]:
        """The share of samples rejected as doubtful, and the error among the rest."""
        accepted = (self.confidences >= min_confidence) | (self.answers == "")
        error = np.count_nonzero(accepted & ~self.right) / max(int(accepted.sum()), 1)
        return {
            "min_confidence": min_confidence,
            "rejected": float(1 - accepted.mean()),
            "error": float(error),
        }

    def classes(self) -> dict[str, dict[str, Any]]:
        """For each label, its samples, the share of them read right, and the share of its answers that are right."""
        counts, answered = Counter(self.labels.tolist()), Counter(self.answers.tolist())
        hits = Counter(self.labels[self.right].tolist())
        return {
            label: {
                "count": counts[label],
                "accuracy": hits[label] / counts[label],
                "precision": hits[label] / answered[label] if answered[label] else None,
            }
            for label in self.alphabet
            if counts[label]
        }

    def confusions(self) -> Counter[tuple[str, str]]:
        """How often each label got each wrong answer."""
        return Counter(
            zip(self.labels[~self.right].tolist(), self.answers[~self.right].tolist(), strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        """The object that `bukva evaluate --format json` prints."""
        commonest = self.confusions().most_common(_MOST_CONFUSIONS)
        return {
            "count": self.count,
            "accuracy": self.accuracy,
            "left_out": self.left_out,
            "min_confidence": self.min_confidence,
            "classes": self.classes(),
            "confusions": [
                {"label": label, "answer": answer, "count": count} for (label, answer), count in commonest
            ],
            "rejection": [self.at_threshold(level) for level in sorted({*THRESHOLDS, self.min_confidence})],
        }

    def __repr__(self) -> str:
        return f"<bukva.Evaluation: {self.accuracy:.2%} of {self.count} right>"


def _label_in(alphabet: tuple[str, ...], label: str, cyrillic: bool) -> str:
    """The alphabet's own spelling of a dataset's label."""
    capital = composed(label).upper()
    spellings = [label, composed(label), *([capital, to_cyrillic(capital)] if cyrillic else [])]
    return next((spelling for spelling in spellings if spelling in alphabet), label)


def evaluate_model(
    model: Model,
    chunks: Iterable[Samples],
    data: str,
    alphabet: Alphabet,
    min_confidence: float | None,
    keep_outputs: bool,
) -> Evaluation:
    """Read the samples as `bukva read --layout glyph` would, a chunk at a time."""
    started = time.perf_counter()
    setting = model.classify([], alphabet, min_confidence)
    labels: list[str] = []
    answers: list[str] = []
    confidences: list[float] = []
    mistakes: list[Mistake] = []
    outputs: list[Floats] = []
    left_out = 0
    for samples in chunks:
        spelt = {label: _label_in(setting.alphabet, label, model.cyrillic) for label in set(samples.labels)}
        kept = [index for index, label in enumerate(samples.labels) if spelt[label] in setting.alphabet]
        left_out += len(samples.labels) - len(kept)
        pictures = [samples.pictures[index] for index in kept]
        found = (
            model.decide(model.score_ink(pictures), alphabet)
            if samples.is_ink
            else model.classify(pictures, alphabet)
        )
        if keep_outputs and pictures:
            glyphs = Glyphs.pack(pictures) if samples.is_ink else model.scorer.find(pictures)[0]
            outputs.extend(model.committee.outputs(model.recipe.features.extract(glyphs)))
        for index, picture, answer, confidence in zip(
            kept, pictures, found.labels, found.confidences.tolist(), strict=True
        ):
            labels.append(spelt[samples.labels[index]])
            answers.append(answer)
            confidences.append(confidence)
            if answer != labels[-1]:
                shown = ~picture if samples.is_ink else fit_ink(picture).copy()
                mistakes.append(Mistake(samples.names[index], labels[-1], answer, confidence, shown))
        mistakes = sorted(mistakes, key=lambda mistake: -mistake.confidence)[:_MOST_MISTAKES]
    if not labels:
        raise InputError(data, Message("training.no_known_label", count=left_out))
    answered = np.array(labels), np.array(answers), np.array(confidences)
    seconds = time.perf_counter() - started
    return Evaluation(
        model,
        data,
        setting.alphabet,
        *answered,
        setting.min_confidence,
        left_out,
        tuple(mistakes),
        tuple(outputs),
        seconds,
    )
