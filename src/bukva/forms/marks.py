"""Reads the fields that people mark."""

from collections.abc import Sequence

from bukva.forms.cut import cut_fields
from bukva.forms.records import FieldReading
from bukva.forms.straight_page import StraightPage
from bukva.forms.template import Field, Template
from bukva.forms.ticks import read_boxes


class MarkedFields:
    """Reads the checkboxes and choices of one template, on any number of pages."""

    def __init__(self, template: Template, min_confidence: float | None) -> None:
        self.template, self.min_confidence = template, min_confidence

    def read(self, page: StraightPage, fields: Sequence[Field]) -> dict[str, FieldReading]:
        cells, rectangles, spans = cut_fields(page, fields)
        return {
            field.name: read_boxes(field, cells, span, rectangles)
            for field, span in zip(fields, spans, strict=True)
        }
