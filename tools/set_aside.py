"""The training writers that are set aside to fit confidence on, and a committee that has not met them."""

import dataclasses
import zlib
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from bukva.datasets.dataset import Dataset
from bukva.model.model import Model
from bukva.model.recipe import load_recipe
from tools import build_glyphs
from tools.glyph_sources import Handwriting

STAND_IN_SAMPLES = 2_500_000


def writers(dataset: Dataset, *, aside: bool) -> Dataset:
    """One writer in twelve is set aside."""
    names = sorted(set(dataset.writers.tolist()), key=lambda name: zlib.crc32(name.encode()))
    return dataset.take(np.flatnonzero(np.isin(dataset.writers, names[::12]) == aside))


def well_labelled(dataset: Dataset, model: Model) -> Dataset:
    """Without the glyphs that `model` takes for another though it was taught their labels, one in two hundred.

    They are filed wrongly or cut short, and would count as sure errors at any threshold.
    """
    found = model.decide(model.score_ink(list(dataset.glyphs)), tuple(sorted(set(dataset.labels.tolist()))))
    return dataset.take(np.flatnonzero(np.array(found.labels) == dataset.labels))


def glyphs(real: Handwriting, *, aside: bool = True) -> Dataset:
    """Their Russian capitals and digits, or everyone else's."""
    return Dataset.join([writers(one, aside=aside) for one in (real.letters, real.digits)])


def short_run(real: Handwriting) -> Model:
    """A committee of the bundled recipe, shown fewer samples."""
    recipe = load_recipe(build_glyphs.RECIPE)
    training = replace(recipe.training, min_samples=STAND_IN_SAMPLES)
    return build_glyphs.trained(real, replace(recipe, training=training))


def others(real: Handwriting) -> Handwriting:
    """All that is not set aside."""
    return real._replace(letters=writers(real.letters, aside=False), digits=writers(real.digits, aside=False))


def stand_in(train: Path) -> Model:
    """A committee that has not met them. The bundled one learns from every writer."""
    return dataclasses.replace(
        short_run(others(Handwriting.load(train))), temperature=build_glyphs.TEMPERATURE
    )
