"""Shows lessons to a recipe's classifiers."""

import math

import numpy as np

from bukva.arrays import Floats
from bukva.errors import TrainingError, UsageError
from bukva.learn.committee import Committee, Member, Polynomials
from bukva.learn.perceptron import Perceptron
from bukva.messages import Message
from bukva.model.recipe import Network, Polynomial, Recipe
from bukva.runtime.parallel import map_ordered

_WARM_UP = 0.03  # of the schedule, over which a decaying rate first rises
_WORTH_THREADS = 500_000  # numbers in a lesson
_FIRST_LESSON = 8192  # samples on which a polynomial classifier chooses its reduction


class NetworkTeacher:
    """Trains the perceptrons of a committee side by side, on the same lessons."""

    def __init__(self, recipe: Recipe, committee: Committee, rate: float) -> None:
        self.recipe, self.committee, self.rate = recipe, committee, rate

    @staticmethod
    def new(recipe: Recipe, network: Network, width: int, seed: int) -> "NetworkTeacher":
        team = recipe.committee
        if team.split and team.members > width:
            raise UsageError(Message("training.too_many_members", members=team.members, labels=width))
        everything = np.arange(width)
        parts = np.array_split(everything, team.members) if team.split else [everything] * team.members
        members = [
            Member(
                network.build(seed + 1000 * number).start(recipe.features.size, np.arange(len(columns))),
                columns,
            )
            for number, columns in enumerate(parts)
        ]
        glance = None
        if team.glance:
            view, small = recipe.glance
            glance = small.build(seed + 500).start(view.size, everything)
        return NetworkTeacher(recipe, Committee(members, width, glance), network.learning_rate)

    def teach(self, features: Floats, targets: Floats, done: float) -> float:
        """One pass over a lesson, when the share `done` of training is over. Returns the loss."""
        rate = self.rate
        if self.recipe.training.decay:
            rate *= min(0.1 + done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)

        def learn(member: Member) -> float | None:
            network, columns = member
            assert isinstance(network, Perceptron)
            low, high = network.levels
            samples, wanted = features[:, : len(network.weights_[0])], targets[:, columns]
            if not self.recipe.committee.outsiders:
                mine = np.isin(targets.argmax(axis=1), columns)
                samples, wanted = samples[mine], wanted[mine]
            if len(samples) == 0:
                return None
            network.learning_rate = max(rate, 1e-12)
            return network.partial_fit(samples, low + (high - low) * wanted).loss_curve_.pop()

        each = map_ordered if features.size >= _WORTH_THREADS else map
        reported = list(each(learn, self.committee.learners))[: len(self.committee.members)]
        losses = [loss for loss in reported if loss is not None]
        loss = sum(losses) / len(losses)
        if loss > 1000 * self.committee.width:
            raise TrainingError(Message("training.loss_blew_up"))
        return loss


class PolynomialTeacher:
    """Gathers a polynomial classifier's moments."""

    def __init__(self, settings: Polynomial, width: int) -> None:
        self._classifier, self._width = settings.build(), width
        self._waiting: list[tuple[Floats, Floats]] = []

    def teach(self, features: Floats, targets: Floats, done: float) -> None:
        self._waiting.append((features, targets))
        if sum(len(waiting) for waiting, _ in self._waiting) >= _FIRST_LESSON:
            self._flush()

    def _flush(self) -> None:
        if self._waiting:
            features, targets = (np.concatenate(part) for part in zip(*self._waiting, strict=True))
            self._classifier.partial_fit(features, targets)
            self._waiting.clear()

    @property
    def committee(self) -> Committee:
        self._flush()
        solved = Polynomials(self._classifier.terms_, self._classifier.coefficients_)
        return Committee([Member(solved, np.arange(self._width))], self._width)
