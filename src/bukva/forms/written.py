"""Reads the fields that people write characters in."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.errors import UsageError, cause_of
from bukva.forms.frame import form_ink
from bukva.forms.grammars import grammar_of
from bukva.forms.records import FieldReading
from bukva.forms.show_through import bare_paper, show_through, without_show_through
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import Field, Template
from bukva.imaging.ink import paper_level
from bukva.messages import Message
from bukva.model.model import Model
from bukva.recognise.fields import Place, read_places
from bukva.recognise.recogniser import UNSURE, Recogniser, Written
from bukva.regions.region import Region

_AROUND = 1.2  # mm of paper that is read around a field with no cells
_UNDER_LINE = 2.5  # mm; tails hang below a line that is written on
_RIM = FINE // 2  # pixels either side of a cell's border
_PALEST = 40  # grey levels; no writing is paler
_GAP, _RUNS_OVER = Message("written.gap_in_number"), Message("written.runs_over")
_SIGN_OUTSIDE = Message("written.sign_outside")


class WrittenFields:
    """Reads the written fields of one template, on any number of pages."""

    def __init__(self, template: Template, model: Model, min_confidence: float | None) -> None:
        self.recogniser, self.grammars = Recogniser(model, min_confidence), {}
        self._on_blank: dict[str, tuple[Region, Bytes | None]] = {}
        self._bare: dict[tuple[str, ...], Flags] = {}
        for field in template.fields:
            try:
                if field.is_written:
                    self.grammars[field.name] = grammar_of(field, self.recogniser)
            except UsageError as error:
                said = Message("lines.in_field", file=template.file, name=field.name, cause=cause_of(error))
                raise UsageError(said) from error

    def read(self, page: StraightPage, fields: Sequence[Field]) -> dict[str, FieldReading]:
        places = [
            Place(self._region(page, field), self.grammars[field.name], field.min_confidence)
            for field in fields
        ]
        found, readings = read_places(self.recogniser, places), {}
        unsure = [k for k, one in enumerate(found) if one.reason]
        if unsure and (ghost := self._show_through(page)):
            cleared = [
                places[k]._replace(region=without_show_through(places[k].region, ghost)) for k in unsure
            ]
            for k, one in zip(unsure, read_places(self.recogniser, cleared), strict=True):
                found[k] = max(found[k], one, key=lambda each: each.confidence)
        for field, one in zip(fields, found, strict=True):
            reason = (_misplaced(page, field, one) if one.reason in ("", UNSURE) else "") or one.reason
            readings[field.name] = FieldReading(
                one.value, one.confidence, bool(reason), reason, one.characters, rivals=one.rivals
            )
        return readings

    def _show_through(self, page: StraightPage) -> float:
        key = tuple(page.places)
        if key not in self._bare:
            self._bare[key] = bare_paper(page)
        return show_through(page, self._bare[key])

    def _region(self, page: StraightPage, field: Field) -> Region:
        """The field with its borders, but without the words that the blank has in and around it."""
        if field.name not in self._on_blank:
            blank = field_region(page.blank_ink, field, page.places[field.name])
            self._on_blank[field.name] = blank, _printed_words(blank, page)
        blank, darkest = self._on_blank[field.name]
        region = replace(blank, grey=blank.like(page.grey))
        if darkest is None:
            return region
        # Pale print, such as a hint in a cell, hides only ink that is not clearly darker than itself.
        paper = paper_level(region.grey, 3 * FINE)
        hidden = (darkest > 0) & (cv2.divide(paper - region.grey, paper, scale=255) <= darkest)
        return replace(region, grey=np.where(hidden, cv2.blur(paper, (9, 9)), region.grey).astype(np.uint8))


def field_region(page: Bytes, field: Field, cells: Floats) -> Region:
    if not field.free:
        return Region.of_cells(page, cells)
    x, y, width, height = cells[0]
    around, under = _AROUND * FINE, (_UNDER_LINE if field.shape == "line" else _AROUND) * FINE
    xs = np.arange(round(x - around), round(x + width + around), dtype=float)
    return Region.along(page, xs, np.full(len(xs), y - around), height + around + under)


def _printed_words(region: Region, page: StraightPage) -> Bytes | None:
    """For each pixel of a region of the blank, the most darkness that is print but no rule; None if none is."""
    ink = region.grey
    words = np.where(ink > 15, ink, 0).astype(np.uint8)
    for brush in (np.ones((1, 5 * FINE), np.uint8), np.ones((5 * FINE, 1), np.uint8)):
        words[cv2.dilate(cv2.morphologyEx(ink, cv2.MORPH_OPEN, brush), np.ones((3, 3), np.uint8)) > 15] = 0
    rims = np.zeros_like(page.blank_ink)
    for x, y, width, height in np.rint(np.vstack([*page.places.values()])).astype(int).tolist():
        cv2.rectangle(rims, (x, y), (x + width, y + height), 255, 2 * _RIM)
    clear = region.like(rims) == 0
    if np.count_nonzero(words * clear) < FINE:
        return None
    return np.asarray(
        cv2.dilate(cv2.convertScaleAbs(words * clear, alpha=1.6), np.ones((5, 5), np.uint8)) * clear, np.uint8
    )


def _misplaced(page: StraightPage, field: Field, written: Written) -> str:
    """What the cells of a field's characters say against it, or ""."""
    cells = [cell for cell, one in zip(written.cells, written.characters, strict=False) if one.text != " "]
    if field.type in ("digits", "number") and any(after - before > 1 for before, after in pairwise(cells)):
        return _GAP
    if not cells:
        return ""
    if cells[-1] == len(field.cells) - 1:
        x, y, width, height = page.places[field.name][-1]
        if (
            _new_ink(page, x + width + 2.5 * FINE, y + 0.15 * height, width, 0.7 * height).any(axis=1).mean()
            > 0.6
        ):
            return _RUNS_OVER
    x, y, _, height = page.places[field.name][0]
    if field.type == "number" and written.value[:1] != "-":
        before = _new_ink(page, x - 4.5 * FINE, y + 0.25 * height, 4 * FINE, 0.5 * height)
        return _SIGN_OUTSIDE if before.any(axis=0).sum() > 1.2 * FINE else ""
    return ""


def _new_ink(page: StraightPage, left: float, top: float, width: float, height: float) -> Flags:
    """Where this part of the page has ink that neither its blank nor another field accounts for."""
    area, none = (
        np.s_[round(top) : round(top + height), max(round(left), 0) : round(left + width)],
        np.zeros((1, 1), bool),
    )
    if min(page.grey[area].shape) < FINE or np.ptp(page.grey[area]) < _PALEST:
        return none
    cells = np.vstack([*page.places.values()])
    if (
        ((cells[:, :2] < (left + width, top + height)) & (cells[:, :2] + cells[:, 2:] > (left, top)))
        .all(axis=1)
        .any()
    ):
        return none
    bare = cv2.dilate(page.blank_ink[area], np.ones((7, 7), np.uint8)) < 30
    inked: Flags = (form_ink(page.grey[area], FINE) > 80) & bare
    return inked
