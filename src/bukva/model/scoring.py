"""Glyphs and pictures into a probability for each of a model's outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bukva.alphabet import TWINS
from bukva.arrays import Bytes, Floats, Ints
from bukva.datasets.dataset import NOISE
from bukva.features.kinds import Directions
from bukva.imaging.glyph import find_glyphs
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.isolate import MAX_SIDE
from bukva.learn.calibration import soften
from bukva.learn.committee import Committee
from bukva.model.recipe import Recipe
from bukva.runtime.compiled import kernel

_DISTORTED_SIDE = 40  # pixels; `distort` redraws larger glyphs at about this size
_SURE = 0.98  # a glance that gives one label this much, with its twin, is taken at its word
_LEAST_HOPE = 0.05  # one that leaves less than this for all labels together has seen junk
_RIVAL = 0.08  # a second label with this share of the first one's score makes a glyph unclear
_LEAST_SCORE = 0.25  # a glyph whose best label has less is junk, and another look would not change that
_OTHER_TONE_PRIOR = 0.2  # how likely ink is to be the tone that fills more of the picture
_BLANK_LIKENESS = 0.17  # a blank counts as a poor character when the two tones compete


@dataclass(frozen=True, eq=False)
class Scorer:
    """The features, classifiers and calibration of a model, as one step."""

    recipe: Recipe
    committee: Committee
    temperature: float
    labels: tuple[str, ...]
    others: tuple[str, ...]

    @cached_property
    def side(self) -> int:
        """The largest that a glyph is scored at: the size that training showed, where strokes look as they did."""
        return _DISTORTED_SIDE if self.recipe.training.distortion else MAX_SIDE

    def score(self, glyphs: Glyphs) -> Floats:
        """(count, outputs). Most glyphs are clear at a glance; only the rest pay for the committee."""
        if (glance := self.committee.glance) is None:
            return self._study(glyphs)
        scores = soften(glance.forward(self._first_view.extract(glyphs), softmax=False)[-1], self.temperature)
        unsure = np.empty(len(scores), np.int64)
        if count := _find_unsure(scores, self._twins, _SURE, unsure):
            scores[unsure[:count]] = self._study(glyphs.take(unsure[:count]))
        return scores

    def _study(self, glyphs: Glyphs) -> Floats:
        evidence = self._evidence(glyphs)
        scores = soften(evidence, self.temperature)
        if self.recipe.second_look:
            unclear = np.empty(len(scores), np.int64)
            if count := _find_unclear(scores, self._twins, unclear):
                from bukva.features.distort import LOOKS, other_looks

                unclear = unclear[:count]
                again = self._evidence(other_looks(glyphs.take(unclear))).reshape(count, LOOKS, -1)
                scores[unclear] = soften(
                    again.sum(axis=1) + evidence[unclear], self.temperature * (LOOKS + 1)
                )
        return scores

    def find(self, pictures: Sequence[Bytes] | Bytes) -> tuple[Glyphs, Ints, Floats]:
        """The ink, box and scores of the glyph in each grey picture.

        Where the ink may be either tone, a model that knows noise tries both and keeps the likelier glyph.
        """
        glyphs, boxes, unsure = find_glyphs(pictures, self.side)
        scores = self.score(glyphs)
        if not (np.count_nonzero(unsure) and NOISE in self.others):
            return glyphs, boxes, scores
        retried = np.flatnonzero(unsure)
        other = find_glyphs([pictures[index] for index in retried.tolist()], self.side, other_tone=True)
        rival = self.score(other.glyphs)
        better = (
            self._likeness(rival, other.boxes) * _OTHER_TONE_PRIOR > self._likeness(scores, boxes)[retried]
        )
        chosen = np.arange(len(scores))
        chosen[retried[better]] = len(scores) + np.flatnonzero(better)
        glyphs = Glyphs.join([glyphs, other.glyphs]).take(chosen)
        return glyphs, np.vstack([boxes, other.boxes])[chosen], np.vstack([scores, rival])[chosen]

    def _evidence(self, glyphs: Glyphs) -> Floats:
        return self.committee.evidence(self.recipe.features.extract(glyphs))

    def _likeness(self, scores: Floats, boxes: Ints) -> Floats:
        return np.where(boxes[:, 2] == 0, _BLANK_LIKENESS, scores[:, : len(self.labels)].max(axis=1))

    @cached_property
    def _first_view(self) -> Directions:
        return self.recipe.glance[0]

    @cached_property
    def _twins(self) -> Ints:
        """The number of each label's twin, or its own."""
        twin = {
            one: other for pair in TWINS if set(pair) <= set(self.labels) for one, other in (pair, pair[::-1])
        }
        return np.array([self.labels.index(twin.get(label, label)) for label in self.labels], np.int64)


@kernel
def _find_unsure(scores: Floats, twins: Ints, sure: float, unsure: Ints) -> int:
    """List the glyphs that are neither `sure` to be one label or its twin, nor no label. Returns how many."""
    count = 0
    for index in range(len(scores)):
        best, total = 0, 0.0
        for label in range(len(twins)):
            best = label if scores[index, label] > scores[index, best] else best
            total += scores[index, label]
        twin = scores[index, twins[best]] if twins[best] != best else 0
        if scores[index, best] + twin < sure and total > _LEAST_HOPE:
            unsure[count] = index
            count += 1
    return count


@kernel
def _find_unclear(scores: Floats, twins: Ints, unclear: Ints) -> int:
    """List the glyphs that may be either of two labels, not counting twins. Returns how many there are."""
    count = 0
    for index in range(len(scores)):
        best, rivals = 0, 0
        for label in range(len(twins)):
            best = label if scores[index, label] > scores[index, best] else best
        for label in range(len(twins)):
            rivals += (
                label != best and label != twins[best] and scores[index, label] > _RIVAL * scores[index, best]
            )
        if rivals and scores[index, best] > _LEAST_SCORE:
            unclear[count] = index
            count += 1
    return count
