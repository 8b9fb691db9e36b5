"""A recipe and a dataset into a model."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.datasets.dataset import FRAGMENT, NOISE, Dataset
from bukva.errors import TrainingError
from bukva.learn.calibration import fit_temperature
from bukva.learn.committee import Committee
from bukva.messages import Message
from bukva.model.model import Checkpoint, Model
from bukva.model.recipe import Network, Recipe
from bukva.runtime.parallel import serial_blas
from bukva.training.lessons import Lessons
from bukva.training.memory import remember
from bukva.training.teaching import NetworkTeacher, PolynomialTeacher

# Samples shown, samples to show, the latest checkpoint.
OnProgress = Callable[[int, int, Checkpoint | None], None]

_REJOIN = 0.8  # of the schedule; here the confidence is fitted, and the samples set aside join the rest
_CHECKPOINTS = 25
_LEAST_HELD, _MOST_HELD = 40, 4000  # samples set aside: fewer calibrate nothing, more are wasted
_MOST_JUNK, _JUNK_SHOWINGS = 80_000, 10
_ROUGH = 1.6  # times the recipe's distortion: it stands in for other hands when no samples are set aside


def train_model(
    dataset: Dataset,
    recipe: Recipe,
    seed: int = 0,
    *,
    signs: Sequence[str] = (),
    progress: OnProgress | None = None,
) -> Model:
    """Train on `dataset`. Its labels that are among `signs` are learnt, but are not among the model's labels."""
    # How BLAS shares out a product changes its rounding, and backpropagation magnifies that.
    with serial_blas() if isinstance(recipe.classifier, Network) else nullcontext():
        return replace(_train(dataset, recipe, seed, signs, progress), cyrillic=dataset.cyrillic)


def _train(
    dataset: Dataset, recipe: Recipe, seed: int, signs: Sequence[str], progress: OnProgress | None
) -> Model:
    schedule, rng = recipe.training, np.random.default_rng(seed)
    held = _set_aside(dataset, schedule.holdout, rng)
    dataset, real = dataset.balanced(schedule.balance), len(dataset)
    total = max(schedule.epochs * real, schedule.min_samples)
    if schedule.junk:
        dataset = with_junk(dataset, schedule.junk, total, rng)
    others = tuple(label for label in (NOISE, FRAGMENT, *signs) if label in dataset.classes)
    labels = tuple(label for label in dataset.classes if label not in others)
    lessons = Lessons(dataset, labels + others, recipe, seed)
    held = held[lessons.truth[held] < len(labels)]
    teacher = (
        NetworkTeacher.new(recipe, recipe.classifier, len(lessons.outputs), seed)
        if isinstance(recipe.classifier, Network)
        else PolynomialTeacher(recipe.classifier, len(lessons.outputs))
    )
    run = Run(lessons, teacher, total, progress)
    everything = np.arange(len(dataset))
    if held.size:
        exam = lessons.plain(held), lessons.truth[held]
        rest = np.setdiff1d(everything, held)
        one_pass = run.total == real  # then the samples set aside are all that is left to show
        run.teach(rest, real - len(held) if one_pass else round(run.total * _REJOIN), exam)
        temperature = fit_temperature(teacher.committee.evidence(exam[0])[:, : len(labels)], exam[1])
        run.teach(held if one_pass else everything, run.total)
    else:
        run.teach(everything, run.total)
        temperature = _rough_temperature(teacher.committee, lessons, len(labels), rng)
    committee = teacher.committee
    _check_learnt(committee, lessons, len(labels), run.curve, rng)
    memory = remember(committee, lessons, rng) if schedule.memory else None
    return Model(recipe, labels, committee, others, temperature, curve=tuple(run.curve), memory=memory)


def with_junk(dataset: Dataset, share: float, shown: int, rng: "np.random.Generator") -> Dataset:
    """`dataset`, and junk of `share` of its weight: varied enough for a training that shows `shown` samples."""
    from bukva.datasets.junk import make_junk

    junk = make_junk(dataset, int(np.clip(shown * share / _JUNK_SHOWINGS, 1000, _MOST_JUNK)), rng)
    return Dataset.join([dataset, junk.weighing(dataset.weights.sum() * share)])


class Run:
    """Follows the schedule, and keeps the training curve."""

    def __init__(
        self,
        lessons: Lessons,
        teacher: NetworkTeacher | PolynomialTeacher,
        total: int,
        progress: OnProgress | None,
    ) -> None:
        self.lessons, self.teacher, self.total, self.progress = lessons, teacher, total, progress
        self.curve: list[Checkpoint] = []
        self.shown = 0

    def teach(self, pool: Ints, until: int, exam: tuple[Floats, Ints] | None = None) -> None:
        lessons, schedule, losses = self.lessons, self.lessons.recipe.training, []
        goal = (lessons.plain(pool), lessons.truth[pool]) if schedule.stop_early else None
        for features, targets in lessons.stream(pool, until - self.shown, stage=self.shown):
            loss = self.teacher.teach(features, targets, self.shown / self.total)
            self.shown += len(targets) // schedule.repeats
            finished = goal is not None and self._accuracy(*goal) == 1
            if loss is not None:
                losses.append(loss)
                if finished or self.shown * _CHECKPOINTS >= self.total * (len(self.curve) + 1):
                    self.curve.append(
                        Checkpoint(self.shown, float(np.mean(losses)), exam and self._accuracy(*exam))
                    )
                    losses.clear()
            if self.progress:
                self.progress(self.shown, self.total, self.curve[-1] if self.curve else None)
            if finished:
                return

    def _accuracy(self, features: Floats, truth: Ints) -> float:
        return float(
            np.mean(self.teacher.committee.outputs(features)[:, : truth.max() + 1].argmax(axis=1) == truth)
        )


def _set_aside(dataset: Dataset, share: float, rng: "np.random.Generator") -> Ints:
    """Samples to fit the confidence on: whole writers where they are known, and never most of a class."""
    wanted = min(int(len(dataset) * share), _MOST_HELD)
    if wanted < _LEAST_HELD:
        return np.empty(0, np.int64)
    writers, groups, sizes = np.unique(dataset.writers, return_inverse=True, return_counts=True)
    if (writers != "").sum() < 5:
        groups, sizes = np.arange(len(dataset)), np.ones(len(dataset), int)
    # Several small writers say more about other hands than one prolific writer does.
    small = sizes <= wanted // 8
    fitting = small if sizes[small].sum() >= 2 * wanted else sizes <= max(2 * wanted, sizes.min())
    order = rng.permutation(np.flatnonzero(fitting))
    held = np.isin(groups, order[: np.searchsorted(np.cumsum(sizes[order]), wanted) + 1])
    classes = np.unique(dataset.labels, return_inverse=True)[1]
    scarce = np.bincount(classes, held) > 0.4 * np.bincount(classes)
    chosen = np.flatnonzero(held & ~scarce[classes])
    return chosen if len(chosen) >= _LEAST_HELD else chosen[:0]


def _rough_temperature(
    committee: Committee, lessons: Lessons, labels: int, rng: "np.random.Generator"
) -> float:
    chosen = rng.choice(np.flatnonzero(lessons.truth < labels), 300)
    evidence = committee.evidence(
        lessons.distorted(chosen, rng, max(0.4, _ROUGH * lessons.recipe.training.distortion))
    )
    return fit_temperature(evidence[:, :labels], lessons.truth[chosen])


def _check_learnt(
    committee: Committee,
    lessons: Lessons,
    labels: int,
    curve: Sequence[Checkpoint],
    rng: "np.random.Generator",
) -> None:
    """Too high a rate may saturate or kill every neuron while the loss stays finite."""
    chosen = rng.permutation(np.flatnonzero(lessons.truth < labels))[:500]
    features = lessons.plain(chosen)
    outputs = committee.outputs(features)
    constant = np.ptp(outputs, axis=0).max() < 1e-7 and np.ptp(features, axis=0).max() > 0
    wrong = np.mean(outputs[:, :labels].argmax(axis=1) != lessons.truth[chosen])
    hopeless = (
        bool(curve) and curve[-1].loss > 3 * np.log(committee.width) + committee.width / 2 and wrong > 0.3
    )
    if constant or hopeless or not np.isfinite(outputs).all():
        raise TrainingError(Message("training.not_learnt"))
