"""Labelled glyphs from the fields of a batch that a person has accepted or corrected."""

from collections.abc import Iterator

import numpy as np

from bukva.arrays import Bytes
from bukva.forms.batch.review import Batch, StoredField
from bukva.forms.reader import cut_part, surroundings
from bukva.forms.values import written_form


def reviewed_glyphs(batch: Batch) -> Iterator[tuple[Bytes, str]]:
    """The ink of each cell whose character the review makes certain, and that character."""
    for reviewed in batch.reviewed():
        for page in sorted({stored.field.page for stored in reviewed if stored.reading.characters}):
            pixels = batch.page_pixels(reviewed[0].form, page)
            for stored in reviewed:
                if stored.field.page == page and (labels := _labels(stored)):
                    rectangles = np.array(stored.reading.cells, float)
                    area = surroundings(rectangles)
                    cells = cut_part(pixels[area[1] :, area[0] :][: area[3], : area[2]], area, rectangles)
                    written = [each for each in stored.reading.characters if each.text != " "]
                    for character, label in zip(written, labels, strict=True):
                        cell = int(np.abs(cells.boxes - character.box).sum(axis=1).argmin())
                        if label.isalnum() and not (cells.empty[cell] or cells.struck[cell]):
                            yield cells.glyphs[cell], label


def _labels(stored: StoredField) -> str:
    """The reviewed value, a character for each one read, or "" if the two cannot be paired with certainty."""
    if not isinstance(stored.value, str) or stored.reading.confidence == 0:  # struck out or covered
        return ""
    value, read = written_form(stored.field, stored.value), stored.reading.characters
    if len(value) != len(read) or any(
        (each.text == " ") != (c == " ") for each, c in zip(read, value, strict=True)
    ):
        return ""
    # Many sure characters changed mean a value taken from elsewhere, or shifted, rather than a misreading.
    overruled = sum(each.text != c and not each.doubtful for each, c in zip(read, value, strict=True))
    return "" if overruled > max(1, len(read) // 4) else value.replace(" ", "")
