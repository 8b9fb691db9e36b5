"""One scanned page into the readings of its fields."""

from dataclasses import replace
from itertools import accumulate, pairwise

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.errors import UsageError
from bukva.forms.align import Aligner, NotAligned, Placement, Scanned
from bukva.forms.blank import COARSE, FINE, crop, load_blanks, pixels
from bukva.forms.decode import Decoder
from bukva.forms.records import FieldReading, Scan, Sheet
from bukva.forms.template import Template
from bukva.forms.ticks import read_boxes
from bukva.imaging.ink import page_ink
from bukva.layout.cells import Cells, cut_cells, score_cells
from bukva.model.model import Model

MIN_CONFIDENCE = 0.85  # of a whole field
LOST_FIELDS = 0.2  # share of fields whose cells are not there, past which the page is another form
JPEG_QUALITY = 50  # of the pages kept for review; strokes stay clear and the paper's grain costs little


class FormReader:
    """Reads scans of one form. It can be pickled for other processes, and shared by threads."""

    def __init__(
        self, template: Template, model: Model, min_confidence: float | None = None, keep_images: bool = False
    ) -> None:
        self.template, self.model, self.keep_images = template, model, keep_images
        self.aligner = Aligner(load_blanks(template))
        self.decoders = {}
        for field in template.fields:
            try:
                if field.type not in ("checkbox", "choice"):
                    least = MIN_CONFIDENCE if min_confidence is None else min_confidence
                    self.decoders[field.name] = Decoder(field, model, least)
            except UsageError as error:
                raise UsageError(f"{template.file}: field {field.name!r}: {error}") from error

    def read(self, scan: Scan, grey: Bytes) -> Sheet:
        """Read the picture of `scan`. A page that is not of this form is a failed sheet."""
        scanned = Scanned(grey, pixels(self.template.size, COARSE))
        try:
            placement = self.aligner.place(scanned)
            if placement is None:
                return Sheet(scan)
            page = scanned.straightened(placement.matrix, pixels(self.template.size, FINE))
            return Sheet(scan, placement.page, self._fields(page, placement, scanned), image=self._jpeg(page))
        except NotAligned as error:
            return Sheet(scan, failure=str(error), image=self._jpeg(scanned.small))

    def _jpeg(self, picture: Bytes) -> bytes:
        if not self.keep_images:
            return b""
        return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()

    def _fields(self, page: Bytes, placement: Placement, scanned: Scanned) -> dict[str, FieldReading]:
        blank, fields = self.aligner.blanks[placement.page - 1], self.template.on_page(placement.page)
        if not fields:
            return {}
        spans = [range(*ends) for ends in pairwise(accumulate((len(f.cells) for f in fields), initial=0))]
        rectangles = blank.cells.copy()
        shifts = placement.bend(rectangles[:, :2] + rectangles[:, 2:] / 2)
        rectangles[:, :2] += shifts
        cells = cut_page(page, rectangles, blank.clutter, shifts)
        lost = _lost_cells(cells.border, blank.borders) | ~scanned.shows(placement.matrix, rectangles)
        absent = [lost[span].mean() > 0.6 for span in spans]
        if sum(absent) > max(1, LOST_FIELDS * len(fields)) or all(absent):
            raise NotAligned(
                f"another form, or cut off: the cells of {fields[absent.index(True)].name!r} and "
                f"{sum(absent) - 1} more fields are not there"
            )
        scores = score_cells(cells, self.model)
        boxes = [tuple(box) for box in np.rint(rectangles).astype(int).tolist()]
        readings = {}
        for field, span in zip(fields, spans, strict=True):
            if field.name in self.decoders:
                reading = self.decoders[field.name].read(cells, scores, span, rectangles)
            else:
                reading = read_boxes(field, cells, span, rectangles)
            if lost[span].any():
                reading = replace(
                    reading, confidence=0.0, doubtful=True, reason="cells are covered or cut off"
                )
            readings[field.name] = replace(reading, cells=tuple(boxes[span.start : span.stop]))
        return readings


def cut_page(
    page: Bytes, rectangles: Floats, clutter: Bytes | None = None, shifts: Floats | None = None
) -> Cells:
    """The writing in the cells of a straightened grey page, less the blank's `clutter` near each cell."""
    margin = 5 * FINE
    left, top = (rectangles[:, :2].min(axis=0) - margin).astype(int).clip(0)
    right, bottom = ((rectangles[:, :2] + rectangles[:, 2:]).max(axis=0) + margin).astype(int)
    ink = np.zeros_like(page)
    part = page[top:bottom, left:right]
    ink[top:bottom, left:right] = page_ink(part, widest_stroke=14 * FINE / max(part.shape))
    if clutter is not None and shifts is not None:
        reach = 3 * FINE
        areas = np.rint(np.hstack([rectangles + np.array((-1, -1, 2, 2)) * reach, shifts])).astype(int)
        for x, y, width, height, across, down in areas.tolist():
            near = crop(ink, x, y, width, height)
            near &= ~crop(clutter, x - across, y - down, width, height)
    return cut_cells(ink, rectangles)


def _lost_cells(seen: Floats, printed: Floats) -> Flags:
    """Which cells' borders are far fainter than those of the rest of the page."""
    visible = printed > 30
    if not visible.any():
        return visible
    kept = seen / printed.clip(1)
    usual = np.quantile(kept[visible], 0.75)
    # A scanner may drop pale or coloured borders altogether, and then they tell nothing.
    lost: Flags = visible & (kept < 0.2 * usual) & (usual > 0.12)
    return lost
