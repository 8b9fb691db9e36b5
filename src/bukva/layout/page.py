"""A grey picture into its text, whether it holds cells, lines or one character."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import MARKS, Alphabet
from bukva.arrays import Bytes
from bukva.layout.context import Recogniser
from bukva.layout.grid import Fit, find_cells, read_cells
from bukva.layout.survey import Survey
from bukva.layout.text import Row, read_lines
from bukva.regions.lone_glyph import CROP
from bukva.regions.straighten import straight_sheet
from bukva.results import Reading

if TYPE_CHECKING:
    from bukva.model.model import Model

ILLEGIBLE = 0.2  # mean confidence of a page's blobs, under which it is a picture and is not read
CONVINCING = 0.9  # mean confidence at which no other way up is tried
UPRIGHT = 1.2  # sure characters by which a turned reading must beat the page as it was given
MANY = 40  # blobs; so many show at once which way is up, and whether they are writing
FEW = 4  # blobs; no one character is in more big pieces
PAIR = 0.85  # of the confidence in one character: several that are together as likely as this are believed
MOST_BLOBS = 20_000  # of a character's size; an A4 page of small print has 8,000


def read_page(
    grey: Bytes,
    model: Model,
    *,
    layout: str = "auto",
    alphabet: Alphabet = None,
    min_confidence: float | None = None,
) -> Reading:
    """Read `grey` as a "grid", as "text", or as whichever it is. Boxes are in its own pixels."""
    recogniser = Recogniser.of(model, alphabet, min_confidence)
    fallback = "text" if layout == "auto" else layout
    sheet = straight_sheet(grey)
    if sheet is None:
        return Reading("", 1.0, False, (), layout=fallback)
    page = Survey.of(sheet)
    if len(page.characters) > MOST_BLOBS or len(page.blobs.areas) > 5 * MOST_BLOBS:
        return Reading("", 0.0, True, (), layout=fallback)
    may_be_lone = len(page.characters) <= (FEW if max(grey.shape) > CROP else 3 * FEW)
    # The pieces of one character, or a pair of digits, read well in too many ways.
    may_be_turned = len(page.characters) > (2 if max(grey.shape) > CROP else 3 * FEW)
    reading = _read_any_way_up(page, recogniser, layout, may_be_turned)
    if layout == "auto" and reading.layout == "text" and may_be_lone:
        return _as_one_glyph(grey, reading, recogniser) or reading
    return reading


def _read_any_way_up(page: Survey, recogniser: Recogniser, layout: str, may_be_turned: bool) -> Reading:
    ways_up, legibility = page.ways_up(recogniser.model) if may_be_turned else ([0], 1)
    is_picture = len(page.characters) > MANY and legibility < ILLEGIBLE
    readings: dict[int, Reading] = {}
    for turns in ways_up:
        turned = Survey.of(page.sheet.turned(turns)) if turns else page
        reading = readings[turns] = _read_upright(turned, recogniser, layout, is_picture)
        if reading.confidence > CONVINCING and len(reading.characters) > FEW * (turns > 0):
            break
        # The blobs of a grid may be mostly its boxes, which do not show which way is up.
        if len(page.characters) > MANY and (reading.layout == "text" or reading.confidence > 0.75):
            break
    return readings[max(readings, key=lambda turns: _merit(readings[turns]) + UPRIGHT * (turns == 0))]


def _read_upright(page: Survey, recogniser: Recogniser, layout: str, is_picture: bool) -> Reading:
    cells = find_cells(page) if layout != "text" else []
    if cells and ((fit := Fit.of(page, cells)).is_grid or layout == "grid"):
        reading = _reading(read_cells(page, cells, recogniser), "grid")
        return reading if fit.is_whole else replace(reading, doubtful=True)
    reading = _reading([] if is_picture else read_lines(page, recogniser), "text")
    if not reading.characters and len(page.characters):
        return replace(reading, confidence=0.0, doubtful=True)
    unread = len(reading.characters) < 0.6 * len(page.characters) - FEW
    return replace(reading, doubtful=True) if unread or layout == "grid" else reading


def _merit(reading: Reading) -> float:
    """Sure characters less unsure ones; marks and 1 prove little, since any stroke makes one."""
    return sum(2 * one.confidence - 1 for one in reading.characters if one.text.isalnum() and one.text != "1")


def _as_one_glyph(grey: Bytes, as_text: Reading, recogniser: Recogniser) -> Reading | None:
    """The picture read as a single character, unless it reads better as text."""
    labels = set(recogniser.alphabet) - set(MARKS)
    written = [character for character in as_text.characters if character.text in labels]
    if not written and max(grey.shape) > CROP:
        return None
    whole = recogniser.model.classify([grey], recogniser.alphabet, recogniser.min_confidence)
    if whole.boxes is None or whole.blank[0]:
        return None
    lone = whole.character(0, tuple(whole.boxes[0].tolist()))
    if len(written) == 1 and lone.confidence < written[0].confidence - 0.3:  # it took a rule for a stroke
        lone = written[0]
    if len(written) > 1:
        sides = [one.box[0] + side for one in written for side in (0, one.box[2])]
        spans_all = 0.8 * np.ptp(sides) < lone.box[2] < 2.2 * lone.box[3]
        # The model is too ready to take a pair for one character, so a sure pair wins.
        if not spans_all or np.prod([one.confidence for one in written]) > PAIR * lone.confidence:
            return None
    return _reading([[lone]], "glyph")


def _reading(rows: list[Row], layout: str) -> Reading:
    characters = tuple(character for row in rows for character in row if character)
    text = "\n".join("".join(character.text if character else " " for character in row) for row in rows)
    confidence = float(np.mean([character.confidence for character in characters])) if characters else 1.0
    return Reading(text, confidence, any(one.doubtful for one in characters), characters, layout=layout)
