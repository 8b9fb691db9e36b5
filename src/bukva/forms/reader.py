"""One scanned page into the readings of its fields."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.forms.align import Aligner, NotAligned, Placement, Scanned
from bukva.forms.blank import COARSE, load_blanks, pixels
from bukva.forms.cut import cut_fields, cut_part, surroundings  # noqa: F401
from bukva.forms.marks import MarkedFields
from bukva.forms.records import FieldReading, Scan, Sheet
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import Template
from bukva.forms.written import WrittenFields
from bukva.model.model import Model

LOST_FIELDS = 0.2  # share of fields whose cells are not there, past which the page is another form
PALE = 160  # ink; a blank's borders this light may be of a colour that scanners drop
JPEG_QUALITY = 50  # of the pages kept for review; strokes stay clear and the paper's grain costs little


class FormReader:
    """Reads scans of forms. It can be pickled for other processes, and shared by threads."""

    def __init__(
        self,
        templates: Sequence[Template] | Template,
        model: Model,
        min_confidence: float | None = None,
        keep_images: bool = False,
    ) -> None:
        self._one = isinstance(templates, Template)
        self.templates = [templates] if isinstance(templates, Template) else list(templates)
        self.template, self.keep_images = self.templates[0], keep_images
        self.aligners = [Aligner(load_blanks(template)) for template in self.templates]
        self.written = [WrittenFields(template, model, min_confidence) for template in self.templates]
        self.marked = [MarkedFields(template, min_confidence) for template in self.templates]

    def read(self, scan: Scan, grey: Bytes) -> Any:
        """A sheet for each form in the picture of `scan`. A page of no known form is a failed sheet."""
        for index in range(len(self.templates)):
            if not (sheet := self._sheet(scan, grey, index)).failure:
                break
        return sheet if self._one else [replace(sheet, template=index) if index and sheet.page else sheet]

    def _sheet(self, scan: Scan, grey: Bytes, index: int) -> Sheet:
        template = self.templates[index]
        scanned = Scanned(grey, pixels(template.size, COARSE))
        try:
            placement = self.aligners[index].place(scanned)
            if placement is None:
                return Sheet(scan)
            blank, fields = self.aligners[index].blanks[placement.page - 1], template.on_page(placement.page)
            ends = np.cumsum([len(field.cells) for field in fields])
            places = dict(zip((field.name for field in fields), np.split(blank.cells, ends), strict=False))
            straight = scanned.straightened(placement, pixels(template.size, FINE))
            page = StraightPage(straight, blank.fine, places, scanned.bilevel, scanned.dithered)
            readings = self._fields(index, scanned, placement, page) if fields else {}
            return Sheet(scan, placement.page, readings, image=self._jpeg(straight))
        except NotAligned as error:
            return Sheet(scan, failure=str(error), image=self._jpeg(scanned.small))

    def _jpeg(self, picture: Bytes) -> bytes:
        if not self.keep_images:
            return b""
        return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()

    def _fields(
        self, index: int, scanned: Scanned, placement: Placement, page: StraightPage
    ) -> dict[str, FieldReading]:
        template, blank = self.templates[index], self.aligners[index].blanks[placement.page - 1]
        fields = template.on_page(placement.page)
        cells, rectangles, spans = cut_fields(page, fields)
        drop_out = bool(template.background) and bool(np.median(blank.borders.max(axis=1)) < PALE)
        may_fade = placement.same_print and (scanned.bilevel or drop_out)
        lost = _lost_cells(cells.border, blank.borders, may_fade, scanned.bilevel)
        lost |= ~scanned.shows(placement.matrix, rectangles)
        absent = [lost[span].mean() > (0.6 if placement.same_print else 0) for span in spans]
        if sum(absent) > max(1, LOST_FIELDS * len(fields)) or all(absent):
            raise NotAligned(
                f"another form, or cut off: the cells of {fields[absent.index(True)].name!r} and "
                f"{sum(absent) - 1} more fields are not there"
            )
        written = [
            field for field in fields if field.type not in ("checkbox", "choice", "signature", "barcode")
        ]
        marked = [field for field in fields if field.type in ("checkbox", "choice", "signature", "barcode")]
        read = self.written[index].read(page, written) if written else {}
        read |= self.marked[index].read(page, marked) if marked else {}
        readings = {}
        for field, span in zip(fields, spans, strict=True):
            boxes = tuple(map(tuple, np.rint(page.places[field.name]).astype(int).tolist()))
            reading = replace(read[field.name], cells=boxes)
            if lost[span].any():
                reading = replace(
                    reading, confidence=0.0, doubtful=True, reason="cells are covered or cut off"
                )
            readings[field.name] = reading
        return readings


def _lost_cells(seen: Floats, printed: Floats, may_fade: bool, bilevel: bool) -> Flags:
    """Which cells' borders are far fainter than those of the rest of the page."""
    visible, kept = printed > 30, seen / printed.clip(1)
    low, usual = np.quantile(kept[visible], (0.3, 0.8)) if visible.any() else (0, 0)
    if may_fade and (usual < 0.3 or low < 0.6 * usual):  # the scanner drops pale or coloured borders
        return np.zeros(len(seen), bool)
    faint = kept < 0.2 * max(usual, 0.4)
    if may_fade and bilevel:  # a threshold takes out a stretch of border here and there
        lost = (faint | ~visible).all(axis=1) & visible.any(axis=1)
        return cast(Flags, lost & (np.convolve(lost, (1, 1, 1))[1:-1] > 2))
    return cast(Flags, (visible & faint).any(axis=1))
