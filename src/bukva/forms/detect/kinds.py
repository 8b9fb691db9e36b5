"""Guesses each field's type from its label and from what the copies hold."""

import re
from collections import defaultdict

import numpy as np

from bukva.arrays import Bytes
from bukva.forms.dates import date_of
from bukva.forms.detect.places import Place, bounds_of, window
from bukva.forms.detect.printed import INKED
from bukva.forms.detect.vocabulary import SEVERAL, meaning_of
from bukva.forms.template import Kind
from bukva.recognise.tables import AS_DIGITS, LineReader

USUAL = 0.75  # share of the values that gives a field its type
MARKED = 35  # mean ink by which a marked box is darker than the others of its question
_FEWEST_CELLS = {"date": 6, "inn": 10, "snils": 11, "phone": 6}
_HOLDS: tuple[tuple[Kind, str], ...] = (
    ("phone", r"(\+7|8)\(?9\d\d\)?-?\d{3}(-?\d\d){2}"),
    ("digits", r"\d+"),
    ("number", r"[-\d.,]*\d[.,]?"),
    ("email", r".+@.+"),
)


def held_values(places: list[Place], inks: list[Bytes], read: LineReader) -> dict[Place, list[str]]:
    """What is written in each place, and for a choice "" once for each copy with several marks in it."""
    held: dict[Place, list[str]] = defaultdict(list)
    for ink in inks:
        written = [
            place
            for place in places
            if place.look in ("cells", "box", "line")
            and any((ink[window(bounds_of(box), 0.8)] > INKED).sum() > 25 for box in place.boxes)
        ]
        crops = [~ink[window(place.bounds, -0.8)] for place in written]
        for place, reading in zip(written, read(crops, None), strict=True):
            held[place] += [reading.text] if reading.text else []
        for place in places:
            if place.type == "choice" and place.look != "word" and len(place.boxes) > 2:
                darkness = np.array(
                    [ink[window(bounds_of(box), 0.2 * box[2:].min())].mean() for box in place.boxes]
                )
                held[place] += [""] * int(np.count_nonzero(darkness > darkness.min() + MARKED) > 1)
    return held


def settle_types(places: list[Place], held: dict[Place, list[str]], numeric_answers: bool) -> None:
    """Places of one name get one type, and those that replace answers the answers' own."""
    families = defaultdict(list)
    for place in places:
        families[place.keys.get("replaces", place.name)].append(place)
    for name, family in families.items():
        found = [value for place in family for value in held.get(place, ())]
        values = list(filter(None, found))
        first = family[0]
        label = first.label if first.number is None else first.heading
        for place in family:
            if place.type == "choice":
                named = (one.options for one in family if len(one.options) == len(place.boxes))
                place.options = place.options or next(named, [str(at + 1) for at in range(len(place.boxes))])
                place.keys |= {"multiple": True} if "" in found or SEVERAL.search(label) else {}
            elif place.type == "text" and name == "answer" and first.number is not None:
                numeric = _held_type(values) in ("digits", "number") if values else numeric_answers
                place.type = "number" if numeric else "text"
            elif place.type == "text":
                place.type = _written_type(place, label, values)


def _written_type(place: Place, label: str, values: list[str]) -> Kind:
    meant, cells = meaning_of(label), len(place.boxes) if place.look == "cells" else 0
    groups = np.diff(
        [
            -1,
            *np.flatnonzero(np.diff(place.boxes[:, 0]) > 1.2 * np.diff(place.boxes[:, 0]).min(initial=99)),
            cells - 1,
        ]
    ).tolist()
    if meant.type == "signature":
        return "text" if cells else "signature"
    if cells and cells < _FEWEST_CELLS.get(meant.type, 0):
        return "digits"
    if meant.is_personal:
        return meant.type
    if groups in ([2, 2, 4], [2, 2, 2]) and meant.type == "text" and not values:
        return "date"
    kind = _held_type(values) if values else meant.type
    if {kind, meant.type} == {"digits", "number"}:
        return meant.type
    return "text" if cells and cells < _FEWEST_CELLS.get(kind, 0) else kind


def _held_type(values: list[str]) -> Kind:
    bare = [value.replace(" ", "").translate(AS_DIGITS) for value in values]
    if np.mean([bool(re.search(r"\d\D\d+\D\d", value) and date_of(value)) for value in bare]) >= USUAL:
        return "date"
    for kind, shape in _HOLDS:
        fits = np.mean([bool(re.fullmatch(shape, value)) for value in bare])
        if fits >= (1 if kind == "digits" else USUAL):
            return kind
    return "text"
