"""A trained reader of single glyphs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from bukva.alphabet import Alphabet, select
from bukva.arrays import Bytes, Floats, Ints
from bukva.datasets.dataset import FRAGMENT, NOISE
from bukva.errors import UsageError
from bukva.files import FilePath
from bukva.imaging.files import Source, load_page
from bukva.imaging.glyph import find_glyphs, fit_ink
from bukva.imaging.glyphs import Glyphs
from bukva.learn.calibration import soften
from bukva.learn.committee import Committee
from bukva.model.decision import Classification, pooling
from bukva.model.recipe import Recipe
from bukva.parallel import map_ordered
from bukva.resources import BUNDLED_MODEL

__all__ = ["FRAGMENT", "NOISE", "Checkpoint", "Model"]

_CHUNK = 256  # glyphs at a time: enough for BLAS, few enough to stay in the cache
_OTHER_TONE_PRIOR = 0.2  # how likely ink is to be the tone that fills more of the picture
_SCALELESS = (".", ",")  # alone in a picture, these cannot be told from a blot or a speck, so are never sure


class Checkpoint(NamedTuple):
    """A point of the training curve."""

    samples: int
    loss: float
    accuracy: float | None  # on the samples set aside, while there are any


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A recipe's features and trained classifiers, with the labels they tell apart. Threads may share one."""

    recipe: Recipe
    labels: tuple[str, ...]
    committee: Committee
    others: tuple[str, ...] = ()  # what it has learnt to tell from its labels: noise, fragments, signs
    temperature: float = 1.0
    cyrillic: bool = False  # whether Latin look-alikes in an alphabet stand for its Cyrillic labels
    curve: tuple[Checkpoint, ...] = ()
    memory: NDArray[np.int8] | None = None  # features of past samples, which adapting rehearses
    _poolings: dict[object, tuple[tuple[str, ...], Floats]] = field(default_factory=dict, init=False)

    @staticmethod
    @cache
    def bundled() -> "Model":
        """The model that ships with bukva: 33 capitals, 10 digits and . , -"""
        return Model.load(BUNDLED_MODEL)

    @staticmethod
    def load(path: FilePath, alphabet: Alphabet = None) -> "Model":
        """Open a model file, or a FoxPro weight table (.dbf), whose outputs `alphabet` may name."""
        if Path(path).suffix.lower() == ".dbf":
            from bukva.model.weight_table import read_weights

            return read_weights(Path(path), alphabet)
        from bukva.model.file import read_model

        return read_model(Path(path))

    def save(self, path: FilePath) -> None:
        """Write the model, atomically. A name ending in .dbf gives a FoxPro weight table."""
        if Path(path).suffix.lower() == ".dbf":
            from bukva.model.weight_table import write_weights

            write_weights(self, path)
        else:
            from bukva.model.file import write_model

            write_model(self, path)

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return self.labels + self.others

    @property
    def min_confidence(self) -> float:
        """A reading below this is doubtful, unless the caller says otherwise."""
        return self.recipe.min_confidence

    def resolve(self, alphabet: Alphabet) -> tuple[str, ...]:
        """The labels that `alphabet` stands for."""
        return self._pooling(alphabet)[0]

    def classify(
        self,
        images: Iterable[Source] | NDArray[Any],
        alphabet: Alphabet = None,
        min_confidence: float | None = None,
    ) -> Classification:
        """Read one character from each picture: an array (count, height, width), or a list of pictures or paths."""
        labels, threshold = self.resolve(alphabet), self._threshold(min_confidence)
        if not isinstance(images, Sequence | np.ndarray) and isinstance(images, Iterable):
            images = list(images)
        if not isinstance(images, list | tuple) and not (isinstance(images, np.ndarray) and images.ndim > 2):
            raise UsageError("classify takes a list of pictures or an array (count, height, width)")
        if len(images) == 0:
            return Classification(labels, np.empty((0, len(labels) + 1)), threshold, np.empty((0, 4), int))
        if len(images) <= _CHUNK:
            shares, boxes = self._read(images, alphabet)
        else:
            chunks = (images[start : start + _CHUNK] for start in range(0, len(images), _CHUNK))
            parts = list(map_ordered(lambda chunk: self._read(chunk, alphabet), chunks))
            shares, boxes = (
                np.concatenate([part[0] for part in parts]),
                np.concatenate([part[1] for part in parts]),
            )
        return Classification(labels, shares, threshold, boxes)

    def score_ink(self, glyphs: Sequence[Bytes]) -> Floats:
        """The probability of each of `outputs` for cleaned ink (0 paper, 255 ink), (count, outputs)."""

        def score(start: int) -> Floats:
            return self._score(Glyphs.pack([fit_ink(ink) for ink in glyphs[start : start + _CHUNK]]))

        return np.concatenate(list(map_ordered(score, range(0, len(glyphs) or 1, _CHUNK))))

    def decide(
        self, scores: Floats, alphabet: Alphabet = None, min_confidence: float | None = None
    ) -> Classification:
        """Scores of `outputs` into readings within `alphabet`."""
        return Classification(
            self.resolve(alphabet), self._shares(scores, alphabet), self._threshold(min_confidence)
        )

    def find(self, pictures: Sequence[Bytes] | Bytes) -> tuple[Glyphs, Ints, Floats]:
        """The ink, box and scores of the glyph in each grey picture.

        Where the ink may be either tone, a model that knows noise tries both and keeps the likelier glyph.
        """
        glyphs, boxes, unsure = find_glyphs(pictures)
        scores = self._score(glyphs)
        if NOISE in self.others and unsure.any():
            retried = np.flatnonzero(unsure)
            other = find_glyphs([pictures[index] for index in retried.tolist()], other_tone=True)
            rival = self._score(other.glyphs)
            better = (
                self._likeness(rival, other.boxes) * _OTHER_TONE_PRIOR
                > self._likeness(scores, boxes)[retried]
            )
            glyphs = Glyphs.join([glyphs, other.glyphs])
            chosen = np.arange(len(scores))
            chosen[retried[better]] = len(scores) + np.flatnonzero(better)
            return (
                glyphs.take(chosen),
                np.vstack([boxes, other.boxes])[chosen],
                np.vstack([scores, rival])[chosen],
            )
        return glyphs, boxes, scores

    def _likeness(self, scores: Floats, boxes: Ints) -> Floats:
        """How like a character each glyph is. A blank counts as a poor one."""
        return np.where(boxes[:, 2] == 0, 0.05, scores[:, : len(self.labels)].max(axis=1))

    def _read(self, images: Sequence[Source] | NDArray[Any], alphabet: Alphabet) -> tuple[Floats, Ints]:
        pictures: Sequence[Bytes] | Bytes
        if isinstance(images, np.ndarray) and images.ndim == 3 and images.dtype == np.uint8 and images.size:
            pictures = images
        else:
            pictures = [image if _is_grey(image) else load_page(image).grey for image in images]
        _, boxes, scores = self.find(pictures)
        shares, labels = self._shares(scores, alphabet), self.resolve(alphabet)
        for mark in _SCALELESS:
            if mark in labels:
                shares[:, labels.index(mark)] *= 0.5
                shares[:, -1] += shares[:, labels.index(mark)]
        return shares, boxes

    def _score(self, glyphs: Glyphs) -> Floats:
        return soften(self.committee.evidence(self.recipe.features.extract(glyphs)), self.temperature)

    def _shares(self, scores: Floats, alphabet: Alphabet) -> Floats:
        shares = scores @ self._pooling(alphabet)[1]
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _pooling(self, alphabet: Alphabet) -> tuple[tuple[str, ...], Floats]:
        key = alphabet if alphabet is None or isinstance(alphabet, str) else tuple(alphabet)
        if (known := self._poolings.get(key)) is None:
            labels = select(key, self.labels, "the model", cyrillic=self.cyrillic)
            if len(self._poolings) > 1000:  # a server's users may ask for any number of alphabets
                self._poolings.clear()
            known = self._poolings[key] = labels, pooling(self.outputs, labels)
        return known

    def _threshold(self, min_confidence: float | None) -> float:
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        return self.min_confidence if min_confidence is None else min_confidence

    def __repr__(self) -> str:
        return f"<bukva.Model of {len(self.labels)} labels: {' '.join(self.labels[:50])}>"


def _is_grey(image: object) -> TypeGuard[Bytes]:
    return isinstance(image, np.ndarray) and image.ndim == 2 and image.dtype == np.uint8 and image.size > 0
