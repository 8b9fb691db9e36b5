"""Seeing inside a reading."""

from bukva.alphabet import Alphabet
from bukva.api.reading import ModelSource, first_page, open_model
from bukva.datasets.letter_table import is_bitmap
from bukva.imaging.files import Source
from bukva.model.stages import Stage, trace


def explain(source: Source, *, model: ModelSource = None, alphabet: Alphabet = None) -> list[Stage]:
    """Each stage from the picture or bitmap of one character to the model's output vector."""
    return trace(open_model(model, alphabet), first_page(source).grey, is_bitmap=is_bitmap(source))
