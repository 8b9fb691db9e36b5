"""Marks drawn here with plain strokes, not by the simulator that the network learnt from."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import zxingcpp
from msgspec.structs import replace

import bukva
from bukva.forms.marks import MarkedFields
from bukva.forms.printing import blank_pdf
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import load_template
from bukva.imaging.files import load_page
from bukva.messages import code_of
from tools.simulate.degrade import Damage, degrade

TEMPLATE = load_template(Path(__file__).parents[1] / "fixtures" / "form-v1-marks.toml")
FIELDS = {field.name: field for field in TEMPLATE.fields if not field.is_written}
DPI = FINE * 25.4
SCAN = Damage(DPI, blur=0.05, noise=3, quality=80)

TURN = np.linspace(0, 2 * np.pi, 40)
CIRCLE = np.column_stack([np.cos(TURN), np.sin(TURN)])
TICK = [[(0.15, 0.5), (0.42, 0.85), (1, -0.05)]]
CROSS = [[(0.1, 0.1), (0.9, 0.9)], [(0.9, 0.1), (0.1, 0.9)]]
RING = [0.5 + 0.85 * CIRCLE]
FILL = [0.5 + radius * CIRCLE for radius in np.arange(0, 0.48, 0.04)]
INKED = [[(0.05, y), (0.95, y)] for y in np.arange(0.05, 1, 0.04)]
UNDERLINE = [[(0, 1.02), (1.02, 1.08)]]
DASH = [[(0.15, 0.5), (0.85, 0.52)]]
WAVE = [np.column_stack([TURN * 0.6 - 1.6, 0.5 + 0.45 * np.sin(3 * TURN)])]
SIGNATURE = [np.column_stack([0.15 + TURN / 11 + 0.05 * np.cos(5 * TURN), 0.5 + 0.3 * np.sin(5 * TURN)])]
CROSSED_OUT = [*FILL, [(-0.35, -0.35), (1.35, 1.35)], [(1.35, -0.35), (-0.35, 1.35)]]


@cache
def blank():
    size = [round(side * FINE) for side in TEMPLATE.size]
    return cv2.resize(load_page(blank_pdf(TEMPLATE)).grey, size, interpolation=cv2.INTER_AREA)


def marked(*marks):
    """The blank with marks, each a field, its option, strokes within it, and perhaps a grey."""
    page = blank().copy()
    for name, option, strokes, *grey in marks:
        cell, ink = np.array(FIELDS[name].cells[option]) * FINE, np.full_like(page, 255)
        points = [np.rint(cell[:2] + np.array(stroke) * cell[2:]).astype(np.int32) for stroke in strokes]
        cv2.polylines(ink, points, False, grey[0] if grey else 50, 2, cv2.LINE_AA)
        page = np.minimum(page, ink)
    return page


def read(page, damage=SCAN, fields=FIELDS, min_confidence=None):
    scan = cv2.resize(degrade(page, damage, np.random.default_rng(0), DPI), page.shape[::-1])
    places = {name: np.array(field.cells) * FINE for name, field in fields.items()}
    return MarkedFields(TEMPLATE, min_confidence).read(
        StraightPage(scan, ~blank(), places), [*fields.values()]
    )


def sure(readings):
    return {name: reading.value for name, reading in readings.items() if not reading.doubtful}


def with_code(page, text, kind, scale, left=0):
    code = np.array(zxingcpp.create_barcode(text, kind).to_image())
    code = cv2.resize(code, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)[: 18 * FINE]
    x, y = (round(length * FINE) + FINE for length in FIELDS["ticket"].cells[0][:2])
    page[y : y + len(code), x + left : x + left + code.shape[1]] = code
    return page


NOTHING = {name: False if field.is_yes_or_no else "" for name, field in FIELDS.items()}
ANSWERS = [
    ("smokes", 1, UNDERLINE),
    *(("number", 10 * column + digit, FILL) for column, digit in enumerate((0, 4, 9, 4))),
    ("q_1", 2, FILL),
    ("q_2", 0, CROSS),
    ("q_3", 3, FILL, 120),
    ("pains", 0, TICK),
    ("pains", 2, CROSS),
    ("agrees", 0, RING),
    ("signed", 0, SIGNATURE),
]
VALUES = NOTHING | {"smokes": "нет", "number": "0494", "q_1": "В", "q_2": "А", "q_3": "Г"}
VALUES |= {"pains": "кашель, слабость", "agrees": True, "signed": True}


def test_each_way_of_marking_chooses_and_an_unmarked_form_is_surely_empty():
    assert sure(read(marked(*ANSWERS))) == VALUES
    assert sure(read(marked())) == NOTHING


@pytest.mark.parametrize(
    "damage",
    [
        Damage(80, blur=0.05, noise=3, quality=75),
        Damage(DPI, blur=0.05, noise=3, bilevel="threshold"),
        Damage(DPI, blur=0.05, bilevel="dither"),
        Damage(150, curl=0.3, shadow=0.5, blur=0.18, noise=4, quality=70),
    ],
)
def test_marks_survive_a_coarse_scan_a_fax_and_a_photo(damage):
    readings = read(marked(*ANSWERS), damage)
    assert {name: reading.value for name, reading in readings.items()} == VALUES
    assert len(sure(readings)) >= len(VALUES) - 2


def test_a_photographed_form_is_read_from_end_to_end():
    page = with_code(marked(*ANSWERS), "Билет 17", zxingcpp.BarcodeFormat.QRCode, 4)
    photo = Damage(220, 1, 3, perspective=0.03, table=0.1, shadow=0.3, blur=0.06, noise=3, quality=85)
    reader = FormReader([TEMPLATE], bukva.Model.bundled())
    (sheet,) = reader.read(Scan("photo"), degrade(page, photo, np.random.default_rng(0), DPI))
    assert sure({name: sheet.fields[name] for name in FIELDS}) == VALUES | {"ticket": "Билет 17"}


@pytest.mark.parametrize(
    "spoilt",
    [
        ("agrees", 0, DASH),
        ("agrees", 0, WAVE),
        ("agrees", 0, INKED),
        ("agrees", 0, [*TICK, [(-0.3, 0.4), (1.3, 0.45)], [(-0.3, 0.65), (1.3, 0.7)]]),
        ("q_4", 1, CROSSED_OUT),
        ("q_4", 1, FILL, 215),
        ("agrees", 0, RING, 205),
        ("smokes", 2, [[(-0.05, 0.5), (1.05, 0.55)]]),
        ("signed", 0, DASH),
    ],
    ids=[
        "dash",
        "wave",
        "inked",
        "struck tick",
        "crossed bubble",
        "erased",
        "erased ring",
        "struck word",
        "dash to sign",
    ],
)
def test_a_spoilt_mark_is_doubtful_and_spoils_no_other(spoilt):
    readings = read(marked(("pains", 0, TICK), ("q_1", 0, FILL), spoilt))
    assert [name for name, reading in readings.items() if reading.doubtful] == [spoilt[0]]


def test_a_spoilt_mark_is_doubtful_at_any_threshold():
    assert read(marked(("agrees", 0, DASH)), min_confidence=0)["agrees"].reason == "a faint or stray mark"


def test_the_back_of_the_sheet_chooses_nothing():
    back = np.roll(marked(*ANSWERS)[:, ::-1], 25 * FINE + 3, axis=1)  # its ticks fall on the front's boxes
    readings = read(cv2.subtract(blank(), cv2.GaussianBlur(~back, (0, 0), 1.2) // 5))
    assert not any(sure(readings).values()) and len(sure(readings)) >= len(FIELDS) - 3


def test_filled_boxes_are_answers_where_that_is_how_the_page_is_marked():
    values = sure(read(marked(("pains", 1, INKED), ("agrees", 0, INKED))))
    assert (values["pains"], values["agrees"]) == ("температура", True)


def test_marks_that_contradict_each_other_or_a_rule_are_doubtful():
    twice = [("q_1", 1, FILL), ("q_1", 2, FILL), ("number", 11, FILL), ("number", 13, FILL)]
    fields = FIELDS | {"signed": replace(FIELDS["signed"], required=True)}
    readings = read(marked(*twice, ("pains", 0, TICK), ("pains", 2, INKED)), fields=fields)
    codes = {name: code_of(reading.reason) for name, reading in readings.items() if reading.doubtful}
    assert codes.pop("signed") and readings["q_1"].value == "Б, В"
    assert codes == {"q_1": "marks.several", "number": "marks.column", "pains": "marks.mixed"}
    assert read(marked(("number", 1, FILL), ("number", 22, FILL)))["number"].reason == "not only digits"


def test_a_barcode_is_read_and_a_damaged_or_second_one_is_doubtful():
    page = with_code(marked(), "No-0042", zxingcpp.BarcodeFormat.Code128, 3)
    assert sure(read(page))["ticket"] == "No-0042"
    page[:, 120 * FINE : 124 * FINE] = 255
    assert code_of(read(page)["ticket"].reason) == "marks.unreadable_barcode"
    qr = zxingcpp.BarcodeFormat.QRCode
    page = with_code(with_code(marked(), "1", qr, 4), "2", qr, 4, left=25 * FINE)
    assert code_of(read(page)["ticket"].reason) == "marks.barcodes"
