"""Glyphs and pictures into a probability for each of a model's outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.datasets.dataset import NOISE
from bukva.features.kinds import Directions
from bukva.imaging.glyph import find_glyphs
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.isolate import MAX_SIDE
from bukva.learn.calibration import soften
from bukva.learn.committee import Committee
from bukva.learn.rounded import Rounded
from bukva.model.pooling import Rivalry, rivalry
from bukva.model.recipe import Recipe
from bukva.runtime.compiled import kernel

_DISTORTED_SIDE = 40  # pixels; `distort` redraws larger glyphs at about this size
_SURE = 0.97  # a glance that gives one label this much, with its twin, is taken at its word
_VERY_SURE = 0.99  # a member that gives this much would not be outvoted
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

    def score(self, glyphs: Glyphs, alphabet: tuple[str, ...] | None = None) -> Floats:
        """(count, outputs). Most glyphs are clear at a glance; only the rest pay for the committee.

        More are clear if the `alphabet` is known that the scores will be pooled into.
        """
        rivals = rivalry(self.labels, self.others, alphabet)
        if self.committee.glance is None:
            return self._study(glyphs, self._evidence(glyphs), rivals)
        first_view = self._views[0].extract(glyphs)
        scores = soften(self._rounded[-1].evidence(first_view), self.temperature)
        if (unsure := _unsure(scores, rivals, _SURE)).size:
            hard = glyphs.take(unsure)
            features = np.hstack([first_view[unsure], *(view.extract(hard) for view in self._views[1:])])
            scores[unsure] = self._study(hard, self._consult(features, rivals), rivals)
        return scores

    def _consult(self, features: Floats, rivals: Rivalry) -> Floats:
        """The committee's evidence; where its first member is very sure, that member's alone."""
        first, *rest, _ = self._rounded
        evidence = first.evidence(features)
        if rest and (unsure := _unsure(soften(evidence, self.temperature), rivals, _VERY_SURE)).size:
            hard = features[unsure]
            others = sum(member.evidence(hard) for member in rest)
            evidence[unsure] = (evidence[unsure] + others) / (1 + len(rest))
        return evidence

    def _study(self, glyphs: Glyphs, evidence: Floats, rivals: Rivalry) -> Floats:
        scores = soften(evidence, self.temperature)
        if self.recipe.second_look:
            unclear = np.empty(len(scores), np.int64)
            if count := _find_unclear(scores, rivals.sides, unclear):
                from bukva.features.distort import LOOKS, other_looks

                unclear = unclear[:count]
                again = self._evidence(other_looks(glyphs.take(unclear))).reshape(count, LOOKS, -1)
                scores[unclear] = soften(
                    again.sum(axis=1) + evidence[unclear], self.temperature * (LOOKS + 1)
                )
        return scores

    def find(
        self, pictures: Sequence[Bytes] | Bytes, alphabet: tuple[str, ...] | None = None
    ) -> tuple[Glyphs, Ints, Floats]:
        """The ink, box and scores of the glyph in each grey picture.

        Where the ink may be either tone, a model that knows noise tries both and keeps the likelier glyph.
        """
        glyphs, boxes, unsure = find_glyphs(pictures, self.side)
        scores = self.score(glyphs, alphabet)
        if not (np.count_nonzero(unsure) and NOISE in self.others):
            return glyphs, boxes, scores
        retried = np.flatnonzero(unsure)
        other = find_glyphs([pictures[index] for index in retried.tolist()], self.side, other_tone=True)
        rival = self.score(other.glyphs, alphabet)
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
        sides = rivalry(self.labels, self.others, None).sides
        pooled = scores @ (sides[:, None] == np.arange(len(self.labels))).astype(scores.dtype)
        return np.where(boxes[:, 2] == 0, _BLANK_LIKENESS, pooled.max(axis=1))

    @cached_property
    def _rounded(self) -> list[Rounded]:
        """The members, then the glance."""
        return [Rounded(learner.classifier) for learner in self.committee.learners]

    @cached_property
    def _views(self) -> list[Directions]:
        assert isinstance(self.recipe.features, Directions)
        return [Directions((view,)) for view in self.recipe.features.views]


def _unsure(scores: Floats, rivals: Rivalry, sure: float) -> Ints:
    unsure = np.empty(len(scores), np.int64)
    return unsure[: _find_unsure(scores, *rivals, sure, unsure)]


@kernel
def _find_unsure(scores: Floats, sides: Ints, weights: Floats, sure: float, unsure: Ints) -> int:
    """List the glyphs that are neither `sure` to be one side's, nor no label. Returns how many."""
    count = 0
    for index in range(len(scores)):
        row = scores[index]
        best, top, whole, letters = -1, np.float32(0), np.float32(0), np.float32(0)
        for output in range(len(sides)):
            share = row[output] * weights[output]
            whole += share
            if sides[output] >= 0:
                letters += row[output]
                if share > top:
                    best, top = sides[output], share
        own = np.float32(0)
        for output in range(len(sides)):
            own += row[output] * weights[output] if sides[output] == best else np.float32(0)
        if own < sure * whole and letters > _LEAST_HOPE:
            unsure[count] = index
            count += 1
    return count


@kernel
def _find_unclear(scores: Floats, sides: Ints, unclear: Ints) -> int:
    """List the glyphs that may be either of two sides'. Returns how many there are."""
    count = 0
    for index in range(len(scores)):
        row, best, rivals = scores[index], 0, 0
        for output in range(len(sides)):
            best = output if sides[output] >= 0 and row[output] > row[best] else best
        for output in range(len(sides)):
            rivals += 0 <= sides[output] != sides[best] and row[output] > _RIVAL * row[best]
        if rivals and row[best] > _LEAST_SCORE:
            unclear[count] = index
            count += 1
    return count
