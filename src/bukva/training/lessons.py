"""A dataset into the stream of features and labels that a recipe's schedule asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.datasets.dataset import Dataset
from bukva.features.clutter import clutter
from bukva.features.distort import distort
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.isolate import isolate
from bukva.model.recipe import Recipe
from bukva.runtime.parallel import map_ordered

LESSON = 2048  # samples at a time
_SLICE = 256  # of them go through the features together, within the cache

Lesson = tuple[Floats, Floats]  # features, and targets from 0 to 1


@dataclass(frozen=True)
class Lessons:
    """The features of a dataset's samples, plain or distorted. The same seed gives the same on any number of cores."""

    dataset: Dataset
    outputs: Sequence[str]
    recipe: Recipe
    seed: int

    @cached_property
    def truth(self) -> Ints:
        labels, inverse = np.unique(self.dataset.labels, return_inverse=True)
        truth: Ints = np.array([self.outputs.index(label) for label in labels])[inverse]
        return truth

    def plain(self, chosen: Ints) -> Floats:
        starts = range(0, len(chosen), _SLICE)
        slices = (self.dataset.glyphs.take(chosen[start : start + _SLICE]) for start in starts)
        return np.concatenate(list(map_ordered(self.recipe.features.extract, slices)))

    def distorted(self, chosen: Ints, rng: "np.random.Generator", strength: float) -> Floats:
        schedule = self.recipe.training
        features = np.empty((len(chosen), self.recipe.features.size), np.float32)
        for start in range(0, len(chosen), _SLICE):
            glyphs = distort(
                self.dataset.glyphs.take(chosen[start : start + _SLICE]), rng, strength, schedule.wear
            )
            if (cluttered := np.flatnonzero(rng.random(len(glyphs)) < schedule.clutter)).size:
                cropped = Glyphs.pack(glyphs.take(cluttered))
                isolate(cropped)
                features[start + cluttered] = self.recipe.features.extract(clutter(cropped, rng))
            clean = np.setdiff1d(np.arange(len(glyphs)), cluttered, assume_unique=True)
            features[start + clean] = self.recipe.features.extract(glyphs.take(clean))
        return features

    def stream(self, pool: Ints, count: int, stage: int = 0) -> Iterator[Lesson]:
        """`count` samples from `pool`, epoch after epoch. Other cores prepare the lessons ahead."""
        schedule = self.recipe.training
        changing = schedule.distortion or schedule.wear or schedule.clutter
        # Unchanging features are computed once, if they are used again and are not too many.
        reused = not changing and count > len(pool) and len(self.dataset) * self.recipe.features.size < 2**26
        known = self.plain(np.arange(len(self.dataset))) if reused else None

        def prepare(numbered: tuple[int, Ints]) -> Lesson:
            number, chosen = numbered
            if changing or schedule.flips:
                rng = np.random.default_rng([self.seed, stage, number])
            if changing:
                features = self.distorted(chosen, rng, schedule.distortion)
            else:
                features = self.plain(chosen) if known is None else known[chosen]
            if schedule.flips:
                features = np.where(rng.random(features.shape) < schedule.flips, 1 - features, features)
            targets = np.full(
                (len(chosen), len(self.outputs)), schedule.smoothing / len(self.outputs), np.float32
            )
            targets[np.arange(len(chosen)), self.truth[chosen]] += 1 - schedule.smoothing
            if schedule.repeats > 1:
                return np.repeat(features, schedule.repeats, axis=0), np.repeat(
                    targets, schedule.repeats, axis=0
                )
            return features, targets

        lessons = enumerate(self._choices(pool, count, stage))
        return map_ordered(prepare, lessons) if changing else map(prepare, lessons)

    def _choices(self, pool: Ints, count: int, stage: int) -> Iterator[Ints]:
        schedule = self.recipe.training
        rng = np.random.default_rng([self.seed, stage])
        bounds = np.cumsum(self.dataset.weights[pool])
        # Shuffled epochs of a tiny dataset are run together: a batch needs more samples than it has.
        size = max(len(pool), LESSON) if schedule.shuffle and schedule.min_samples else len(pool)
        for done in range(0, count, size):
            order = pool
            if schedule.shuffle:  # evenly spaced draws show each sample as often as its weight says
                draws = (np.arange(size) + rng.random()) * (bounds[-1] / size)
                order = rng.permutation(pool[np.searchsorted(bounds, draws).clip(max=len(pool) - 1)])
            order = order[: count - done]
            for start in range(0, len(order), LESSON):
                yield order[start : start + LESSON]
