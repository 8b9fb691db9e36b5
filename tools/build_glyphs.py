"""Trains the bundled model's glyph committee."""

from dataclasses import replace
from pathlib import Path

from bukva.model.model import Model
from bukva.model.recipe import Recipe, load_recipe
from bukva.training.glyphs import train_model
from tools import fonts
from tools.glyph_sources import SIGNS, SMALL_FORMS, Handwriting, mixed, sources

RECIPE = Path(__file__).with_name("bundled.toml")
TEMPERATURE = 0.79  # from `tools.calibrate_model`, so that this model can learn from every writer
TRAIN_HELP = "the folder with comnist.zip, numbers.zip, latin.zip and mnist/"


def trained(real: Handwriting, recipe: Recipe) -> Model:
    fonts.install()
    return train_model(mixed(sources(real)), recipe, signs=(*SIGNS, *SMALL_FORMS))


def build(train_folder: Path) -> Model:
    return replace(trained(Handwriting.load(train_folder), load_recipe(RECIPE)), temperature=TEMPERATURE)
