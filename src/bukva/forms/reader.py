"""One scanned page into the readings of its fields."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.errors import UsageError
from bukva.forms.align import Aligner, NotAligned, Placement, Scanned
from bukva.forms.blank import COARSE, FINE, Blank, form_ink, load_blanks, pixels
from bukva.forms.decode import Decoder
from bukva.forms.records import FieldReading, Scan, Sheet
from bukva.forms.template import Template
from bukva.forms.ticks import read_boxes
from bukva.layout.cells import Cells, crop, cut_cells, score_cells
from bukva.model.model import Model
from bukva.results import Box

LOST_FIELDS = 0.2  # share of fields whose cells are not there, past which the page is another form
DITHER_GRAIN = 9  # of 255: what stray dots of a black-and-white scan leave when blurred
PALE = 160  # ink; a blank's borders this light may be of a colour that scanners drop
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
                    self.decoders[field.name] = Decoder(field, model, min_confidence)
            except UsageError as error:
                raise UsageError(f"{template.file}: field {field.name!r}: {error}") from error

    def read(self, scan: Scan, grey: Bytes) -> Sheet:
        """Read the picture of `scan`. A page that is not of this form is a failed sheet."""
        scanned = Scanned(grey, pixels(self.template.size, COARSE))
        try:
            placement = self.aligner.place(scanned)
            if placement is None:
                return Sheet(scan)
            whole = (0, 0, *pixels(self.template.size, FINE))
            page = scanned.straightened(placement.matrix, whole) if self.keep_images else None
            return Sheet(scan, placement.page, self._fields(scanned, placement, page), image=self._jpeg(page))
        except NotAligned as error:
            return Sheet(scan, failure=str(error), image=self._jpeg(scanned.small))

    def _jpeg(self, picture: Bytes | None) -> bytes:
        if picture is None or not self.keep_images:
            return b""
        return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()

    def _fields(self, scanned: Scanned, placement: Placement, page: Bytes | None) -> dict[str, FieldReading]:
        blank, fields = self.aligner.blanks[placement.page - 1], self.template.on_page(placement.page)
        if not fields:
            return {}
        spans = [range(*ends) for ends in pairwise(accumulate((len(f.cells) for f in fields), initial=0))]
        rectangles, cells = _cut(scanned, placement, blank, page)
        drop_out = bool(self.template.background) and bool(np.median(blank.borders.max(axis=1)) < PALE)
        may_fade = placement.same_print and (scanned.bilevel or drop_out)
        lost = _lost_cells(cells.border, blank.borders, may_fade, scanned.bilevel)
        lost |= ~scanned.shows(placement.matrix, rectangles)
        absent = [lost[span].mean() > (0.6 if placement.same_print else 0) for span in spans]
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
                reading = self.decoders[field.name].read(cells, scores, span)
            else:
                reading = read_boxes(field, cells, span, rectangles)
            if lost[span].any():
                reading = replace(
                    reading, confidence=0.0, doubtful=True, reason="cells are covered or cut off"
                )
            elif (
                not reading.doubtful
                and field.name in self.decoders
                and _runs_over(placement, blank, cells, span)
            ):
                reading = replace(reading, doubtful=True, reason="the writing goes on past the last cell")
            readings[field.name] = replace(reading, cells=tuple(boxes[span.start : span.stop]))
        return readings


def _cut(scanned: Scanned, placement: Placement, blank: Blank, page: Bytes | None) -> tuple[Floats, Cells]:
    """Where the cells lie and what is in them. With no straightened `page`, only their part is made."""
    rectangles = blank.cells.copy()
    rectangles[:, :2] += placement.bend(rectangles[:, :2] + rectangles[:, 2:] / 2)
    corners = np.array([tile[:2] for tile in blank.clutter]).reshape(-1, 2)
    moved = np.rint(corners + placement.bend(corners)).astype(int).tolist()
    clutter = [(x, y, tile[2]) for (x, y), tile in zip(moved, blank.clutter, strict=True)]
    x, y, width, height = area = surroundings(rectangles)
    part = (
        scanned.straightened(placement.matrix, area) if page is None else page[y : y + height, x : x + width]
    )
    return rectangles, cut_part(part, area, rectangles, clutter, DITHER_GRAIN * scanned.dithered)


def surroundings(rectangles: Floats) -> Box:
    """The part of a straightened page that the writing in these cells can reach."""
    left, top = (max(int(low) - 5 * FINE, 0) for low in rectangles[:, :2].min(axis=0))
    right, bottom = (int(high) + 5 * FINE for high in (rectangles[:, :2] + rectangles[:, 2:]).max(axis=0))
    return left, top, right - left, bottom - top


def cut_part(
    part: Bytes, area: Box, rectangles: Floats, clutter: Iterable[tuple[int, int, Bytes]] = (), grain: int = 0
) -> Cells:
    """The writing in the cells of `part`, the grey pixels of the page's `area`, less the blank's `clutter`."""
    ink = form_ink(part, FINE, grain)
    for x, y, most in clutter:
        near = crop(ink, x - area[0], y - area[1], *most.shape[::-1])
        near *= near > most
    origin = np.array((*area[:2], 0, 0))
    cells = cut_cells(ink, rectangles - origin)
    return replace(cells, boxes=cells.boxes + origin)


def _runs_over(placement: Placement, blank: Blank, cells: Cells, span: range) -> bool:
    """Whether a full field has what looks like one more character after it."""
    if cells.empty[span[-1]] or cells.marks[span[-1]].any():
        return False
    x, y, width, height = blank.cells[span[-1]] * COARSE / FINE
    area = (round(x + width + 2.5 * COARSE), round(y + 0.15 * height), round(width), round(0.7 * height))
    inked = (crop(placement.ink, *area) > 40) & (crop(blank.bare, *area) > 0)
    return bool(inked.any(axis=1).mean() > 0.6)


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
