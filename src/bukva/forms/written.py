"""Reads the fields that people write characters in."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from bukva.arrays import Floats
from bukva.errors import UsageError
from bukva.forms.blank import form_ink
from bukva.forms.cut import cut_fields
from bukva.forms.decode import Decoder
from bukva.forms.records import FieldReading
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import Field, Template
from bukva.layout.cells import score_cells
from bukva.model.model import Model


class WrittenFields:
    """Reads the written fields of one template, on any number of pages."""

    def __init__(self, template: Template, model: Model, min_confidence: float | None) -> None:
        self.model, self.decoders = model, {}
        for field in template.fields:
            try:
                if field.type not in ("checkbox", "choice"):
                    self.decoders[field.name] = Decoder(field, model, min_confidence)
            except UsageError as error:
                raise UsageError(f"{template.file}: field {field.name!r}: {error}") from error

    def read(self, page: StraightPage, fields: Sequence[Field]) -> dict[str, FieldReading]:
        cells, rectangles, spans = cut_fields(page, fields)
        scores, readings = score_cells(cells, self.model), {}
        for field, span in zip(fields, spans, strict=True):
            reading, last = self.decoders[field.name].read(cells, scores, span), span[-1]
            full = not (cells.empty[last] or cells.marks[last].any())
            if full and not reading.doubtful and _runs_over(page, rectangles[last], rectangles):
                reading = replace(reading, doubtful=True, reason="the writing goes on past the last cell")
            readings[field.name] = reading
        return readings


def _runs_over(page: StraightPage, last: Floats, cells: Floats) -> bool:
    """Whether a field has what looks like one more character after its `last` cell."""
    x, y, width, height = last
    left, top = x + width + 2.5 * FINE, y + 0.15 * height
    area = np.s_[round(top) : round(top + 0.7 * height), round(left) : round(left + width)]
    corner, far = np.array((left, top)), np.array((left + width, top + 0.7 * height))
    if ((cells[:, :2] < far) & (cells[:, :2] + cells[:, 2:] > corner)).all(axis=1).any():
        return False
    if min(page.grey[area].shape) < FINE:
        return False
    bare = cv2.dilate(page.blank_ink[area], np.ones((17, 17), np.uint8)) < 30
    return bool(((form_ink(page.grey[area], FINE) > 80) & bare).any(axis=1).mean() > 0.6)
