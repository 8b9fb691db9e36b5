"""The models that the page offers: the served one, and the classical recipes, trained on first use."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bukva.alphabet import DIGITS, LETTERS
from bukva.api.reading import open_model
from bukva.datasets.dataset import Dataset
from bukva.errors import UsageError
from bukva.features.kinds import Segments
from bukva.messages import Message
from bukva.model.model import Model
from bukva.runtime.parallel import serial_blas

SERVED = "default"
_BUILTIN = {  # recipe: its data and alphabet
    "letters-7x8": ("builtin:letters-7x8", "АБВГДЕЖЗИК"),
    "letters-committee": ("builtin:letters-7x8", None),
    "digits-8x10": ("builtin:digits-8x10", None),
}
_DRAWN = 100  # simulated samples a character for the polynomial recipe: a few seconds' wait


class Offer(NamedTuple):
    model: Model
    examples: dict[str, str]  # a bitmap of each label, to start the grid from


class Recipes:
    """Threads may share it."""

    def __init__(self, model: str | None = None) -> None:
        self.served_path = model or "bundled"
        self.served_name = None if self.served_path == "bundled" else Path(self.served_path).name
        self.names = [SERVED, "polynomial", *_BUILTIN]
        self._offers = {SERVED: Offer(open_model(model), {})}
        self._training = threading.Lock()

    def get(self, name: str) -> Offer:
        if name not in self.names:
            raise UsageError(Message("web.unknown_recipe", names=", ".join(self.names)))
        if name not in self._offers:
            with self._training, serial_blas():  # on a busy machine, BLAS threads only wait for each other
                if name not in self._offers:
                    self._offers[name] = (
                        _train_on_builtin(name) if name in _BUILTIN else _train_on_drawn(name)
                    )
        return self._offers[name]


def _train_on_builtin(recipe: str) -> Offer:
    from bukva.api.training import train
    from bukva.datasets.load import load_dataset

    source, alphabet = _BUILTIN[recipe]
    model, dataset = train(source, recipe, alphabet=alphabet), load_dataset(source)
    assert isinstance(model.recipe.features, Segments)
    firsts = np.array([dataset.labels.tolist().index(label) for label in model.labels])
    grids = np.where(model.recipe.features.grids(dataset.glyphs.take(firsts)), "1", "0")
    bitmaps = ("*".join(map("".join, grid)) for grid in grids)
    return Offer(model, dict(zip(model.labels, bitmaps, strict=True)))


def _train_on_drawn(recipe: str) -> Offer:
    from bukva.datasets.strokes import draw_character
    from bukva.model.recipe import load_recipe
    from bukva.training.glyphs import train_model

    rng, labels = np.random.default_rng(0), list(LETTERS + DIGITS) * _DRAWN
    dataset = Dataset.of_ink([draw_character(label, rng, height=40) for label in labels], labels)
    return Offer(train_model(replace(dataset, cyrillic=True), load_recipe(recipe)), {})
