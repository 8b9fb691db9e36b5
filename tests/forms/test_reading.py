from itertools import permutations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import bukva
from bukva.alphabet import DIGITS
from bukva.api.cut_outs import field_of
from bukva.forms.grammars import grammar_of
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.template import load_template
from bukva.recognise.fields import Place, read_places
from bukva.recognise.recogniser import Recogniser
from tools.simulate.degrade import Damage
from tools.simulate.forms import font_hand, real_hand
from tools.simulate.rows import row_of_cells

WRITTEN = {
    "surname": "РИМСКИЙ-КОРСАКОВ",
    "name": "ПЁТР ИЛЬИЧ",
    "born": "29021984",
    "sex": "женский",
    "inn": "500100732259",
    "snils": "11223344595",
    "city": "ОРЕЛ",
    "postcode": "003400",
    "address": "УЛ. ЗОРГЕ, 304",
    "ticket": "ОЗ034034",
    "fee": "-12.50",
    "consent": True,
}
EXPECTED = WRITTEN | {"born": "1984-02-29", "city": "ОРЁЛ", "fee": "-12,50"}
DAMAGES = {
    "pdf": Damage(),
    "150 dpi, sideways": Damage(150, turns=1, skew=-3, scale=0.9, blur=0.05, noise=4, quality=70),
    "600 dpi, upside down": Damage(600, turns=2, scale=1.05),
    "photo": Damage(220, 3, 7, perspective=0.06, curl=0.6, table=0.1, shadow=0.5, blur=0.08, noise=4),
    "fax": Damage(200, skew=1.5, blur=0.04, bilevel="dither"),
}


def values(fields):
    return {name: reading.value for name, reading in fields.items()}


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_type_of_field_is_read_with_one_mark_torn_off(questionnaire, damage):
    page = questionnaire.filled(WRITTEN)
    page[:200, :200] = 255
    assert values(questionnaire.read(page, DAMAGES[damage]).fields) == EXPECTED


@pytest.fixture
def hand(shared):
    return real_hand(shared / "test" / "comnist.zip", shared / "test" / "numbers.zip")


def assert_read_or_doubted(sheet, expected, most_wrong):
    wrong = [name for name, value in expected.items() if sheet.fields[name].value != value]
    assert len(wrong) <= most_wrong and not sheet.doubt
    assert [name for name in wrong if not sheet.fields[name].doubtful] == []


@pytest.mark.parametrize("damage", ["150 dpi, sideways", "photo", "fax"])
def test_real_handwriting_is_read_or_doubted(questionnaire, hand, damage):
    sheet = questionnaire.read(questionnaire.filled(WRITTEN, hand=hand), DAMAGES[damage])
    assert_read_or_doubted(sheet, EXPECTED, most_wrong=3)


def test_real_handwriting_in_small_dotted_cells(exam, hand):
    written = {
        "surname": "ЩУКИНА",
        "school": "001257",
        "answer_1": "-0,25",
        "answer_2": "348",
        "answer_24": "ЖЮРИ",
    }
    assert_read_or_doubted(exam.read(exam.filled(written, hand=hand)), written, most_wrong=1)


def test_real_handwriting_on_lines_and_in_open_boxes(make_form, hand):
    form = make_form("""
        page = [148, 105]
        field = [
            { name = "surname", type = "surname", at = [20, 44], size = [90, 9], shape = "line" },
            { name = "city", type = "letters", at = [20, 60], size = [60, 10] },
            { name = "sum", type = "number", at = [90, 60], size = [38, 10] },
            { name = "code", type = "digits", at = [20, 77], size = [50, 9], shape = "line" },
        ]
    """)
    written = {"surname": "СМИРНОВА", "city": "КАЗАНЬ", "sum": "1250", "code": "904718"}
    assert_read_or_doubted(form.read(form.filled(written, hand=hand)), written, most_wrong=1)


@pytest.mark.parametrize("damage", ["150 dpi, sideways", "photo", "fax"])
def test_an_existing_blank_with_dotted_cells_and_no_marks(exam, damage):
    written = {"surname": "ЩУКИНА", "school": "001257", "answer_1": "-0,25", "answer_24": "ЖЮРИ"}
    fields = exam.read(exam.filled(written), DAMAGES[damage]).fields
    assert {name: value for name, value in values(fields).items() if value} == written


@pytest.mark.parametrize("damage", ["photo", "fax"])
def test_blank_fields_are_blank_and_only_a_required_one_is_doubtful(questionnaire, damage):
    fields = questionnaire.read(questionnaire.filled({}), DAMAGES[damage]).fields
    assert not any(values(fields).values())
    assert {name: r.reason for name, r in fields.items() if r.doubtful} == {"surname": "required, but blank"}


def test_clearly_written_invalid_values_come_back_as_written(questionnaire):
    written = {"inn": "500100732258", "snils": "11223344596", "born": "30021984", "city": "ТУЛА"}
    fields = questionnaire.fields(written | {"ticket": "АБВ12"})
    assert {name: fields[name].value for name in written} == written
    assert all(fields[name].doubtful for name in [*written, "ticket"])
    assert fields["inn"].reason == "wrong check digit"


def test_dashes_in_unused_cells_are_no_part_of_a_typed_value(questionnaire, fonts):
    mono = next(font for font in fonts if "FreeMono" in str(font))
    written = {"surname": "ПЕТРОВ".ljust(24, "-"), "inn": "7707083893--", "fee": "----1250", "name": "-" * 24}
    fields = questionnaire.read(questionnaire.filled(written, hand=font_hand(mono))).fields
    assert [fields[name].value for name in written] == ["ПЕТРОВ", "7707083893", "1250", ""]


def test_spoilt_fields_are_doubtful(questionnaire):
    page = questionnaire.filled(WRITTEN)
    x, y, width, height = questionnaire.cell("name")
    cv2.line(page, (x, y + 40), (x + 11 * width, y + 55), 40, 4)
    x, y, width, height = questionnaire.cell("consent")
    page[y + 5 : y + height - 5, x + 5 : x + width - 5] = 40
    x, y, width, height = questionnaire.cell("sex")
    cv2.line(page, (x + 10, y + 10), (x + width - 10, y + height - 10), 40, 4)
    cv2.line(page, (x + width - 10, y + 10), (x + 10, y + height - 10), 40, 4)
    x, y, width, height = questionnaire.cell("fee")
    page[y - 10 : y + height + 10, x - 10 : x + 10 * width] = 255  # a sticker
    x, y, width, height = questionnaire.cell("snils", -1)
    cv2.ellipse(page, (x + 130, y + 47), (20, 32), 0, 0, 360, 40, 4)
    reasons = {name: r.reason for name, r in questionnaire.read(page).fields.items()}
    assert reasons["name"] == "struck out or inked over"
    assert reasons["snils"] == "the writing goes on past the last cell"
    assert reasons["consent"] == "inked over"
    assert reasons["sex"].startswith("several boxes")
    assert reasons["fee"] == "cells are covered or cut off"


@pytest.mark.parametrize("scale", [1, 0.75])
def test_corrected_answers_are_doubted_and_are_no_other_edition(shared, scale):
    folder = shared.parent / "cases" / "corrections"
    scan = Image.open(folder / "scan.jpg").convert("L")
    scan = scan.resize([int(side * scale) for side in scan.size], Image.Resampling.LANCZOS)
    scan = scan.rotate(1.2, Image.Resampling.BICUBIC, expand=True, fillcolor=250)
    reader = FormReader([load_template(folder / "exam.toml")], bukva.Model.bundled())
    (sheet,) = reader.read(Scan("scan"), np.array(scan))
    assert not sheet.doubt
    assert [k for k in range(1, 41) if not sheet.fields[f"a_{k}"].doubtful] == []


def test_a_digit_written_over_another_is_doubted(shared):
    hand, rng = real_hand(shared / "test" / "numbers.zip"), np.random.default_rng(0)
    recogniser = Recogniser(bukva.Model.bundled())
    digits = grammar_of(field_of("digits"), recogniser)

    def sure(pairs):
        places = [Place(row_of_cells(first, hand, rng, second), digits) for first, second in pairs]
        return np.mean([not found.reason for found in read_places(recogniser, places)])

    assert sure(permutations(DIGITS, 2)) < 0.05
    assert sure((digit, "") for digit in DIGITS * 9) > 0.85


def test_other_pages_fail(questionnaire, exam, make_form):
    text = questionnaire.path.read_text("utf-8").replace('"cities.txt"', '["А"]')
    retitled = make_form(text.replace("Анкета участника", "Заявление на отпуск"))
    moved = make_form(text.replace("at = [20, 1", "at = [23.5, 1").replace("at = [20, 70]", "at = [20, 73]"))
    noise = np.random.default_rng(0).integers(0, 256, (900, 700), np.uint8)
    pages = [exam.filled({}), retitled.filled(WRITTEN), moved.filled(WRITTEN), noise]
    pages += [np.fliplr(questionnaire.filled(WRITTEN)), questionnaire.filled(WRITTEN)[:1300]]
    for number, page in enumerate(pages):
        sheet = questionnaire.read(np.ascontiguousarray(page))
        assert sheet.failure and not sheet.fields, number


def test_pages_laid_out_alike_are_told_apart_and_gathered(make_form, tmp_path):
    form = make_form("""
        page = [148, 105]
        field = [
            { name = "one", type = "digits", at = [20, 50], cells = 6 },
            { name = "two", type = "digits", at = [20, 50], cells = 6, page = 2 },
        ]
    """)
    back = np.minimum(np.fliplr(form.filled({})).astype(int) + 225, 250).astype(np.uint8)  # show-through
    order = [("1", 1), None, ("2", 2), None, ("5", 2), ("6", 1), ("7", 2), ("8", 1)]
    pages = [form.filled({"one": each[0], "two": each[0]}, each[1]) if each else back for each in order]
    first, *rest = map(Image.fromarray, pages)
    first.save(tmp_path / "stack.pdf", save_all=True, append_images=rest, resolution=300)
    seen, by_order = [], "its pages are joined by their order alone"
    records = bukva.read_forms(form.path, tmp_path / "stack.pdf", progress=seen.append)
    assert [(r.page, *values(r.fields).values(), r.reason) for r in records] == [
        (1, "1", "2", by_order),
        (5, "", "5", "page 1 is missing"),
        (6, "6", "7", by_order),
        (8, "8", "", "page 2 is missing"),
    ]
    assert (seen[-1].read, seen[-1].blank) == (8, 2)


def test_a_tinted_blank_with_hints_in_its_cells(exam, make_form, tmp_path):
    blank = np.minimum(exam.filled({}), 215)
    for field in exam.template.fields:
        for index in range(len(field.cells)):
            x, y, width, height = exam.cell(field.name, index)
            blank[y + 2 : y + height - 1, x + 2 : x + width - 1] = 255
            if field.name in ("school", "variant"):
                cv2.putText(blank, "8", (x + 6, y + height - 18), cv2.FONT_HERSHEY_SIMPLEX, 2, 205, 2)
    Image.fromarray(blank).save(tmp_path / "blank.bmp")
    form = make_form(
        exam.path.read_text("utf-8").replace("exam-blank.pdf", (tmp_path / "blank.bmp").as_posix())
    )
    written = {"surname": "ЩУКИНА", "school": "001257", "answer_1": "25"}
    fields = form.read(form.filled(written)).fields
    assert {name: value for name, value in values(fields).items() if value} == written


def test_a_scribbled_box_is_doubtful_and_a_large_tick_is_not(card):
    x, y, side, _ = card.cell("agreed")
    zigzag = [(0.1 + 0.8 * (turn % 2), 0.1 + 0.1 * turn) for turn in range(9)]
    for points, doubtful in ((zigzag, True), ([(-0.1, 0.4), (0.4, 0.9), (1.4, -0.4)], False)):
        page = card.filled({})
        cv2.polylines(page, [(np.array(points) * side + np.array((x, y))).astype(np.int32)], False, 40, 4)
        reading = card.read(page).fields["agreed"]
        assert (reading.doubtful, reading.value) == (doubtful, not doubtful)


@settings(max_examples=25)
@given(
    height=st.sampled_from([1, 2, 9, 400, 3000]),
    width=st.sampled_from([1, 3, 40, 700]),
    levels=st.sampled_from([(0, 1), (255, 256), (0, 256), (120, 130)]),
    grain=st.sampled_from([1, 16]),
)
def test_no_picture_without_the_form_gives_values(card, height, width, levels, grain):
    coarse = np.random.default_rng(0).integers(*levels, (height // grain + 1, width // grain + 1), np.uint8)
    picture = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)
    assert not card.reader.read(Scan("scan"), picture)[0].fields
