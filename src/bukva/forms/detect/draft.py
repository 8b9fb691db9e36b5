"""From the pages of a form to its fields and its blank."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.arrays import Bytes
from bukva.forms.blank_answers import rub_out_answers
from bukva.forms.detect.choices import marked_places
from bukva.forms.detect.copies import FormPage, ink_of
from bukva.forms.detect.entries import Entry, page_entries
from bukva.forms.detect.kinds import held_values, settle_types
from bukva.forms.detect.naming import labelled_series, name_places
from bukva.forms.detect.places import Place, bounds_of, inside, window
from bukva.forms.detect.printed import INKED, Print, text_of
from bukva.forms.detect.shapes import WALL, Shapes
from bukva.forms.detect.vocabulary import NUMERIC_ANSWERS, as_printed
from bukva.forms.detect.words import word_places
from bukva.forms.detect.written import written_places
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field, Template
from bukva.imaging.blobs import Blobs, grown
from bukva.recognise.tables import LineReader
from bukva.regions.bubbles import FILLED
from bukva.resources import FONT

DOT = 0.9  # mm; a longer blob among the dots of a border is none of them
QUIET_ZONE = 2  # mm around a barcode
NARROWEST_UNNAMED = 25  # mm; a narrower box that no word names is an ornament
_COLOURS = ((0, 90, 200), (200, 60, 0), (0, 130, 60))


@dataclass(frozen=True)
class Draft:
    title: str
    entries: list[Entry]


def draft_fields(pages: list[FormPage], read: LineReader) -> Draft:
    found = [_series_on(page, read) for page in pages]
    name_places([stack for series, _ in found for stack in series])
    places = [[place for stack in series for place in stack] for series, _ in found]
    held: dict[Place, list[str]] = {}
    for page, own in zip(pages, places, strict=True):
        held |= held_values(own, [ink_of(copy) for copy in page.copies], read)
    numeric = any(NUMERIC_ANSWERS.search(text_of(words.phrases)) for _, words in found)
    settle_types([place for own in places for place in own], held, numeric)
    entries: list[tuple[Entry, list[Place]]] = []
    for number, (page, own) in enumerate(zip(pages, places, strict=True), 1):
        own.sort(key=partial(_order, tuple(own)))
        entries += [
            (entry | ({"page": number} if number > 1 else {}), run)
            for entry, run in page_entries(own, page.size)
        ]
    kept = {(place.name, place.number) for _, run in entries for place in run}
    for entry, run in entries:  # a field that found no room can be neither replaced nor a task's number
        if any((entry.get("task", entry.get("replaces")), place.number) not in kept for place in run):
            entry.pop("replaces", None)
            entry.pop("task", None)
    return Draft(_title(found[0][1], pages[0].size), [entry for entry, _ in entries])


def _order(places: tuple[Place, ...], place: Place) -> tuple[int, int]:
    """Places of one name come together, where the first of them is."""
    return next(at for at, other in enumerate(places) if other.name == place.name), place.number or 0


def _series_on(page: FormPage, read: LineReader) -> tuple[list[list[Place]], Print]:
    codes = page.barcodes + QUIET_ZONE * np.array([-1, -1, 2, 2])
    ink = page.ink.copy()
    for code in codes:
        ink[window(bounds_of(code), QUIET_ZONE / 2)] = 0
    shapes = Shapes.of(ink)
    words = Print(shapes.rubbed_out(ink), page.written, read)
    places = [
        *(
            place
            for place in written_places(shapes, ink, words, read)
            if not inside(codes, place.boxes).any()
        ),
        *marked_places("tick", shapes.ticks, ink, words, read),
        *marked_places("round", shapes.bubbles, ink, words, read),
    ]
    places += [
        place
        for place in word_places(words, ink)
        if not any(inside(place.boxes, other.boxes).any() for other in places)
    ]
    series = labelled_series(places, shapes, words)
    numbered = [
        stack[0].boxes[0, 3]
        for stack in series
        if stack[0].look == "round" and stack[0].number and stack[0].label
    ]
    series = [stack for stack in series if not _is_ornament(stack, ink, max(numbered, default=0))]
    return [*series, *([Place("barcode", code[None], type="barcode")] for code in codes)], words


def _is_ornament(stack: list[Place], ink: Bytes, bubble: float) -> bool:
    """A small box with no label, or a sample of marking: beside numbered bubbles, a lone one or smaller filled ones."""
    first = stack[0]
    if first.look == "round":
        filled = any(
            ink[window(bounds_of(box), 0.5)].mean() > FILLED for place in stack for box in place.boxes
        )
        return bool(bubble) and (len(first.boxes) == 1 or (filled and first.boxes[0, 3] < 0.9 * bubble))
    return (
        first.look in ("box", "cells")
        and len(stack) == len(first.boxes) == 1
        and not first.label
        and first.boxes[0, 2] < NARROWEST_UNNAMED
    )


def _title(words: Print, size: tuple[float, float]) -> str:
    """The tallest print at the top and in the middle of the page, if it reads surely."""
    top = [
        one
        for one in words.phrases
        if one.bottom < size[1] / 5 and len(one.text) > 5 and one.is_printed_in(0, size[0])
    ]
    title = max(
        top,
        key=lambda one: one.bottom - one.top - (one.top + abs(one.left + one.right - size[0])) / 50,
        default=None,
    )
    return as_printed(title.text) if title and not any(one.doubtful for one in title.characters) else ""


def blank_picture(page: FormPage, fields: list[Field]) -> Image.Image:
    """The page without anything that was written in its fields."""
    placed = [(field, np.array(field.cells) * FINE) for field in fields]
    ink = ink_of(page.copies[0])
    rub_out_answers(ink, placed)
    if (
        len(page.copies) > 1
    ):  # they show writing outside the fields too, but patching bites into marks' outlines
        marks = np.zeros_like(ink, bool)
        for cell in (
            cell for field in fields if not (field.is_written or field.free) for cell in field.cells
        ):
            marks[window(bounds_of(np.array(cell)), -WALL)] = True
        ink = np.where(marks, ink, np.minimum(ink, page.ink))
    for field in fields:  # on a dotted border, what is left of a stroke would show
        if field.is_written and not field.free:
            part = ink[window(np.array(field.bounds), -WALL)]
            blobs = Blobs.of(part > INKED)
            if (lengths := blobs.boxes[:, 2:].max(axis=1)).size > 8 * len(field.cells) and np.median(
                lengths
            ) < DOT * FINE / 2:
                part *= 1 - grown(blobs.mask_of(lengths > DOT * FINE), 3, 3)
    return Image.fromarray(~ink)


def fields_picture(blank: Image.Image, template: Template, page: int) -> Image.Image:
    """The blank with each field coloured and named."""
    picture = blank.convert("RGB")
    pen, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.truetype(str(FONT), 3 * FINE)
    for number, field in enumerate(template.on_page(page)):
        colour = _COLOURS[number % len(_COLOURS)]
        for x, y, width, height in np.array(field.cells) * FINE:
            pen.rectangle((x, y, x + width, y + height), (*colour, 50), colour)
        corner = (
            field.bounds[0] * FINE + 4,
            field.bounds[1] * FINE - (3.2 if field.type == "choice" else 1) * FINE,
        )
        pen.text(corner, f"{field.name}: {field.type}", colour, font, stroke_width=3, stroke_fill="white")
    return picture
