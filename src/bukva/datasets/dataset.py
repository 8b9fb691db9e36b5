"""Labelled glyphs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bukva.arrays import Bytes, Floats, Ints
from bukva.errors import InputError
from bukva.imaging.glyph import fit_ink
from bukva.imaging.glyphs import Glyphs

NOISE = "<noise>"  # the label of a scribble, a blot, a foreign sign or several characters at once
FRAGMENT = "<fragment>"  # the label of a part of a character

Strings = NDArray[np.str_]
OnError = Callable[[InputError], None]


def small_form(letter: str) -> str:
    """The label of a small letter that is learnt apart from its capital, and read as that capital."""
    return f"<{letter}>"


class Samples(NamedTuple):
    """Some of a dataset's samples, as its files hold them."""

    pictures: Sequence[Bytes] | Bytes
    labels: Sequence[str]
    names: Sequence[str]  # where each came from, for messages and reports
    writers: Sequence[str] = ()
    is_ink: bool = False  # the pictures are a letter table's bitmaps, which need no cleaning or cropping


@dataclass(frozen=True)
class Dataset:
    """Cropped ink to train on. `writers` is "" where unknown; `weights` say how often to show each sample."""

    glyphs: Glyphs
    labels: Strings
    writers: Strings
    weights: Floats
    cyrillic: bool = False  # Latin look-alikes mean its Cyrillic labels, as in a letter table

    @staticmethod
    def of_ink(glyphs: Iterable[Bytes], labels: Sequence[str], writers: Sequence[str] = ()) -> "Dataset":
        packed = Glyphs.pack([fit_ink(ink) for ink in glyphs])
        return Dataset(
            packed, np.array(labels, str), np.array(writers or [""] * len(labels), str), np.ones(len(labels))
        )

    @staticmethod
    def join(parts: "Sequence[Dataset]") -> "Dataset":
        return Dataset(
            Glyphs.join([part.glyphs for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.writers for part in parts]),
            np.concatenate([part.weights for part in parts]),
            all(part.cyrillic for part in parts),
        )

    def take(self, chosen: Ints) -> "Dataset":
        return Dataset(
            self.glyphs.take(chosen),
            self.labels[chosen],
            self.writers[chosen],
            self.weights[chosen],
            self.cyrillic,
        )

    def weighing(self, total: float) -> "Dataset":
        """The same samples, with weights that sum to `total`."""
        return replace(self, weights=self.weights * (total / self.weights.sum()))

    def balanced(self, strength: float) -> "Dataset":
        """The same samples, rare classes weighing more; at a `strength` of 1 all classes weigh alike."""
        classes = np.unique(self.labels, return_inverse=True)[1]
        return replace(self, weights=self.weights * np.bincount(classes, self.weights)[classes] ** -strength)

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels in the order of their first samples."""
        return tuple(dict.fromkeys(self.labels.tolist()))

    def __len__(self) -> int:
        return len(self.labels)
