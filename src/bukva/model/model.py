"""A trained reader."""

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
from bukva.imaging.files import Source, load_page
from bukva.imaging.glyph import fit_ink
from bukva.imaging.glyphs import Glyphs
from bukva.learn.committee import Committee
from bukva.messages import Message
from bukva.model.decision import Classification
from bukva.model.lines import LineModel
from bukva.model.pooling import Pooling, pooling
from bukva.model.recipe import Recipe
from bukva.model.scoring import Scorer
from bukva.model.second_opinion import reconsider
from bukva.resources import BUNDLED_MODEL
from bukva.runtime.files import FilePath
from bukva.runtime.parallel import map_ordered

__all__ = ["FRAGMENT", "NOISE", "Checkpoint", "Model"]

_CHUNK = 512  # glyphs at a time: enough for BLAS, few enough to stay in the cache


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
    lines: LineModel | None = (
        None  # without it, the bundled one finds the characters for the committee to read
    )
    _poolings: dict[object, Pooling] = field(default_factory=dict, init=False)

    @staticmethod
    @cache
    def bundled() -> "Model":
        """The model that ships with bukva: Russian and Latin letters, digits and signs."""
        return Model.load(BUNDLED_MODEL)

    @staticmethod
    def load(path: FilePath, alphabet: Alphabet = None) -> "Model":
        """Open a model file, or a FoxPro weight table (.dbf), whose outputs `alphabet` may name."""
        if Path(path).suffix.lower() == ".dbf":
            from bukva.classic.weight_table import read_weights

            return read_weights(Path(path), alphabet)
        from bukva.model.file import read_model

        return read_model(Path(path))

    def save(self, path: FilePath) -> None:
        """Write the model, atomically. A name ending in .dbf gives a FoxPro weight table."""
        if Path(path).suffix.lower() == ".dbf":
            from bukva.classic.weight_table import write_weights

            write_weights(self, path)
        else:
            from bukva.model.file import write_model

            write_model(self, path)

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return self.labels + self.others

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.recipe, self.committee, self.temperature, self.labels, self.others)

    @property
    def min_confidence(self) -> float:
        """A reading below this is doubtful, unless the caller says otherwise."""
        return self.recipe.min_confidence

    def resolve(self, alphabet: Alphabet) -> tuple[str, ...]:
        """The labels that `alphabet` stands for."""
        return self._pooling(alphabet).alphabet

    def classify(
        self,
        images: Iterable[Source] | NDArray[Any],
        alphabet: Alphabet = None,
        min_confidence: float | None = None,
    ) -> Classification:
        """Read one character from each picture: an array (count, height, width), or a list of pictures or paths."""
        (labels, _, matrix), threshold = self._pooling(alphabet), self._threshold(min_confidence)
        if (
            isinstance(images, str | bytes)
            or not isinstance(images, Iterable)
            or getattr(images, "ndim", 3) < 3
        ):
            raise UsageError(Message("lines.not_pictures", call="classify"))
        pictures = images if isinstance(images, np.ndarray) else list(images)

        boxes = np.empty((len(pictures), 4), np.int64)
        pooled = np.empty((len(pictures), len(labels) + 1), np.float32)

        def read(start: int) -> None:
            some = slice(start, start + _CHUNK)
            glyphs, boxes[some], scores = self._find(pictures[some], labels)
            pooled[some] = scores @ matrix  # here, or BLAS would wake threads that then spin beside ours
            if self.lines:
                reconsider(self.lines, glyphs, labels, pooled[some])

        if 0 < len(pictures) <= _CHUNK:
            read(0)
        else:
            list(map_ordered(read, range(0, len(pictures), _CHUNK)))
        return Classification(labels, pooled, threshold, boxes)

    def score_ink(self, glyphs: Sequence[Bytes], alphabet: Alphabet = None) -> Floats:
        """The probability of each of `outputs` for cleaned ink (0 paper, 255 ink), (count, outputs)."""

        def score(start: int) -> Floats:
            fitted = [fit_ink(ink, self.scorer.side) for ink in glyphs[start : start + _CHUNK]]
            return self.scorer.score(
                Glyphs.pack(fitted), None if alphabet is None else self.resolve(alphabet)
            )

        return np.concatenate(list(map_ordered(score, range(0, len(glyphs) or 1, _CHUNK))))

    def decide(
        self, scores: Floats, alphabet: Alphabet = None, min_confidence: float | None = None
    ) -> Classification:
        """Scores of `outputs` into readings within `alphabet`."""
        labels, matrix, _ = self._pooling(alphabet)
        return Classification(labels, scores @ matrix, self._threshold(min_confidence))

    def _find(
        self, images: Sequence[Source] | NDArray[Any], labels: tuple[str, ...]
    ) -> tuple[Glyphs, Ints, Floats]:
        if isinstance(images, np.ndarray) and images.ndim == 3 and images.dtype == np.uint8 and images.size:
            return self.scorer.find(images, labels)
        return self.scorer.find(
            [image if _is_grey(image) else load_page(image).grey for image in images], labels
        )

    def _pooling(self, alphabet: Alphabet) -> Pooling:
        key = alphabet if alphabet is None or isinstance(alphabet, str) else tuple(alphabet)
        if (known := self._poolings.get(key)) is None:
            if len(self._poolings) > 1000:  # a server's users may ask for any number of alphabets
                self._poolings.clear()
            labels = select(key, self.labels, Message("alphabet.model"), cyrillic=self.cyrillic)
            known = self._poolings[key] = pooling(self.outputs, labels)
        return known

    def _threshold(self, min_confidence: float | None) -> float:
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(Message("lines.bad_confidence", value=min_confidence))
        return self.min_confidence if min_confidence is None else min_confidence

    def __repr__(self) -> str:
        return f"<bukva.Model of {len(self.labels)} labels: {' '.join(self.labels[:50])}>"


def _is_grey(image: object) -> TypeGuard[Bytes]:
    return isinstance(image, np.ndarray) and image.ndim == 2 and image.dtype == np.uint8 and image.size > 0
