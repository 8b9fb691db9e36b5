"""The features of a few past samples, which a model keeps so that it can learn more without forgetting."""

import numpy as np
from numpy.typing import NDArray

from bukva.arrays import Floats
from bukva.learn.committee import Committee
from bukva.training.lessons import Lessons

_SCALE = 24  # features lie within about -1 to 5, and are kept in a byte
_CANDIDATES = 8  # samples looked at for each one kept


def remember(committee: Committee, lessons: Lessons, rng: "np.random.Generator") -> NDArray[np.int8]:
    """For each output, half typical samples and half of those nearest to another class."""
    schedule, kept = lessons.recipe.training, []
    for output in np.unique(lessons.truth):
        pool = np.flatnonzero(lessons.truth == output)
        weights = lessons.dataset.weights[pool]
        chosen = rng.choice(pool, schedule.memory * _CANDIDATES, p=weights / weights.sum())
        features = lessons.distorted(chosen, rng, schedule.distortion / 2)
        evidence = committee.evidence(features)
        margin = evidence[:, output] - np.delete(evidence, output, axis=1).max(axis=1)
        typical = schedule.memory // 2
        nearest = typical + np.argsort(np.abs(margin[typical:]))[: schedule.memory - typical]
        kept += [features[:typical], features[nearest]]
    return np.rint(np.concatenate(kept) * _SCALE).clip(-127, 127).astype(np.int8)


def recall(memory: NDArray[np.int8], count: int, rng: "np.random.Generator") -> Floats:
    """`count` feature vectors at and between the remembered ones."""
    one, other = rng.integers(len(memory), size=(2, count))
    share = (rng.random((count, 1), np.float32) ** 3 * 0.5).astype(np.float32)
    recalled: Floats = ((1 - share) * memory[one] + share * memory[other]) / np.float32(_SCALE)
    return recalled
