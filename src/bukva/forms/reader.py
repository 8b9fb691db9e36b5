"""One scan into the readings of the fields of each form on it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2

from bukva.arrays import Bytes
from bukva.forms.align import Aligned, Aligner
from bukva.forms.blank import load_blanks
from bukva.forms.codes import copy_code
from bukva.forms.frame import whole
from bukva.forms.marks import MarkedFields
from bukva.forms.records import FieldReading, Scan, Sheet
from bukva.forms.template import Template
from bukva.forms.written import WrittenFields
from bukva.imaging.sheet_outline import thumbnail
from bukva.messages import Message
from bukva.model.model import Model

JPEG_QUALITY = 50  # of the pages kept for review; strokes stay clear and the paper's grain costs little
FAILED_SIDE = 1200  # pixels of the longer side of a failed page's picture: enough to see what it is


class FormReader:
    """Reads scans of the forms of `templates`. It can be pickled for other processes, and shared by threads."""

    def __init__(
        self,
        templates: Sequence[Template],
        model: Model,
        min_confidence: float | None = None,
        keep_images: bool = False,
    ) -> None:
        self.templates, self.keep_images = list(templates), keep_images
        self.aligner = Aligner([blank for template in self.templates for blank in load_blanks(template)])
        self.written = [WrittenFields(template, model, min_confidence) for template in self.templates]
        self.marked = [MarkedFields(template, min_confidence) for template in self.templates]

    def read(self, scan: Scan, grey: Bytes) -> list[Sheet]:
        """A sheet for each form in the picture of `scan`, and a failed one for anything else; or one blank sheet."""
        sheets = [
            Sheet(scan, failure=form, image=self._jpeg(thumbnail(grey, min(FAILED_SIDE, max(grey.shape)))))
            if isinstance(form, str)
            else self._sheet(scan, form)
            for form in self.aligner.forms_in(grey)
        ]
        if len(sheets) > 1:
            return [replace(sheet, part=part) for part, sheet in enumerate(sheets, 1)]
        return sheets or [Sheet(scan)]

    def _sheet(self, scan: Scan, form: Aligned) -> Sheet:
        index = next(index for index, each in enumerate(self.templates) if each is form.blank.template)
        return Sheet(
            scan,
            form.blank.page,
            self._fields(index, form),
            image=self._jpeg(form.page.grey),
            template=index,
            code=copy_code(form.page),
            doubt=form.doubt,
        )

    def _fields(self, index: int, form: Aligned) -> dict[str, FieldReading]:
        fields = self.templates[index].on_page(form.blank.page)
        read: dict[str, FieldReading] = {}
        if written := [field for field in fields if field.is_written]:
            read |= self.written[index].read(form.page, written)
        if marked := [field for field in fields if not field.is_written]:
            read |= self.marked[index].read(form.page, marked)
        for name in form.covered:
            read[name] = replace(read[name], confidence=0.0, doubtful=True, reason=Message("scans.covered"))
        return {
            name: replace(read[name], cells=tuple(map(tuple, whole(cells).tolist())))
            for name, cells in form.page.places.items()
        }

    def _jpeg(self, picture: Bytes) -> bytes:
        if not self.keep_images:
            return b""
        return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
