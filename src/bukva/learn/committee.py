"""Several trained classifiers that answer as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.learn.perceptron import Perceptron
from bukva.learn.polynomial import Terms


class Polynomials(NamedTuple):
    """What answering needs of a polynomial classifier: no moment matrix."""

    terms: Terms
    coefficients: Floats

    def forward(self, samples: Floats, *, softmax: bool = True) -> list[Floats]:
        return [
            samples,
            self.terms.apply(samples.astype(self.coefficients.dtype, copy=False), self.coefficients),
        ]


class Member(NamedTuple):
    classifier: Perceptron | Polynomials
    columns: Ints  # which of the committee's outputs this member's outputs are


@dataclass(frozen=True)
class Committee:
    """Members that share an output are averaged, so with a part of the classes each the largest output wins."""

    members: Sequence[Member]
    width: int
    glance: Perceptron | None = None  # a small network on the first features, to ask before the members

    @property
    def learners(self) -> list[Member]:
        """The members, then the glance."""
        return [*self.members, *([Member(self.glance, np.arange(self.width))] if self.glance else [])]

    def outputs(self, samples: Floats) -> Floats:
        """(samples, features) into (samples, width)."""
        return self._combined([member.classifier.forward(samples)[-1] for member in self.members])

    def evidence(self, samples: Floats) -> Floats:
        """The outputs on the scale that a softmax expects: a perceptron's own softmax is left out."""
        return self._combined(
            [member.classifier.forward(samples, softmax=False)[-1] for member in self.members]
        )

    def _combined(self, answers: Sequence[Floats]) -> Floats:
        if len(answers) == 1:
            return answers[0]
        total, votes = (
            np.zeros((len(answers[0]), self.width), answers[0].dtype),
            np.zeros(self.width, np.float32),
        )
        for member, answer in zip(self.members, answers, strict=True):
            total[:, member.columns] += answer
            votes[member.columns] += 1
        return total / votes
