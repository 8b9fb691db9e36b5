"""What can be learnt from the fields of a batch that a person has accepted or corrected."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bukva.arrays import Bytes
from bukva.datasets.lines.outputs import RAISED_POINT
from bukva.datasets.lines.simulator import Line
from bukva.decode.decoder import STRUCK
from bukva.forms.batch import Batch, StoredField
from bukva.forms.template import Field
from bukva.forms.values import written_form
from bukva.forms.written import field_region
from bukva.recognise.fields import as_one_line
from bukva.recognise.glyph_cuts import cell_glyphs, found_in
from bukva.regions.region import Region

_LAID_OUT = ("date", "phone", "inn", "snils")  # their values have lost the signs that were written in them
_SEPARATORS = " .,-/()" + RAISED_POINT


class Reviewed(NamedTuple):
    """A field's picture, with its value and what is therefore written in it."""

    field: Field
    region: Region
    line: Line
    value: str
    cells: list[int]  # that of each character of the line but spaces, if the review leaves no doubt of it


def reviewed_fields(batch: Batch) -> Iterator[Reviewed]:
    """All but those that were struck out or covered: their pictures do not show their values."""
    for reviewed in batch.reviewed():
        shown = [
            one
            for one in reviewed
            if one.field.is_written
            and one.reading.cells
            and one.reading.confidence > 0
            and one.reading.reason != STRUCK
        ]
        for page, fields in groupby(shown, key=lambda one: one.field.page):
            pixels = batch.page_pixels(reviewed[0].form, page)
            for stored in fields:
                region = field_region(pixels, stored.field, np.array(stored.reading.cells, float))
                text, ignored = _written(stored)
                line = Line((as_one_line(region) or region).grey, text, ignored=ignored)
                yield Reviewed(stored.field, region, line, str(stored.value), _cells(stored, text))


def reviewed_glyphs(batch: Batch) -> Iterator[tuple[Bytes, str]]:
    """The ink of each cell whose character the review makes certain, and that character."""
    for one in reviewed_fields(batch):
        if one.cells:
            glyphs, _ = found_in(cell_glyphs(one.region, one.cells))
            pairs = zip(glyphs, one.line.text.replace(" ", ""), strict=True)
            yield from ((ink, label) for ink, label in pairs if label.isalnum() and ink.size)


def _written(stored: StoredField) -> tuple[str, str]:
    """The characters of the value, and the signs that may stand among them besides."""
    field, text = stored.field, written_form(stored.field, str(stored.value))
    if field.type not in _LAID_OUT:
        return text, "" if field.type == "number" or "-" in text else "-"
    text = re.sub(f"[{re.escape(_SEPARATORS)}]", "", text)
    if field.type != "date" or len(text) != 8:
        return text, _SEPARATORS
    # Of the ways to write this date, take the one as long as what was read.
    seen = sum(one.text.isdigit() for one in stored.reading.characters)
    day, month, year = text[:2], text[2:4], text[4:]
    ways = [
        start + end
        for start in (day + month, day.lstrip("0") + month, f"{int(day)}{int(month)}")
        for end in (year, year[2:])
    ]
    return min(ways, key=lambda way: abs(len(way) - seen)), _SEPARATORS + "Г"


def _cells(stored: StoredField, text: str) -> list[int]:
    read, labels = [one for one in stored.reading.characters if one.text != " "], text.replace(" ", "")
    if stored.field.free or len(read) != len(labels) or not read:
        return []
    # Many sure characters changed mean a value that has shifted, rather than a misreading.
    if sum(one.text != label and not one.doubtful for one, label in zip(read, labels, strict=True)) > max(
        1, len(read) // 4
    ):
        return []
    cells, boxes = np.array(stored.reading.cells), np.array([one.box for one in read])
    apart = (boxes[:, :2] + boxes[:, 2:] / 2)[:, None] - (cells[:, :2] + cells[:, 2:] / 2)
    homes: list[int] = np.abs(apart).sum(axis=2).argmin(axis=1).tolist()
    return homes if len(set(homes)) == len(homes) else []
