"""Which forms a scan holds: several, pale, squashed, of other templates or of another edition."""

import pickle
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import bukva
from bukva.forms.align import Aligner
from bukva.forms.blank import load_blanks
from bukva.forms.printing import blank_pdf
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.register import Registrar
from bukva.forms.template import load_template
from bukva.imaging.files import open_pages
from bukva.imaging.sheet import find_sheets
from bukva.messages import code_of
from tools.simulate.degrade import Damage, degrade
from tools.simulate.forms import PER_MM, fill, font_hand, foreign_blank, pen_hand

SCAN = Damage(200, skew=1, blur=0.04, noise=2)
PHOTO = Damage(
    190, 1, 6, perspective=0.05, curl=0.6, table=0.2, desk="checked", shadow=0.4, blur=0.08, noise=4
)
FAX = Damage(200, skew=-1, blur=0.04, noise=3, bilevel="threshold")
TICKET = """
    title = "Отчёт за 2026 год"
    page = [148, 105]
    field = [
        { name = "income", label = "Доход", type = "digits", at = [20, 50], cells = 6 },
        { name = "spent", label = "Расход", type = "digits", at = [20, 68], cells = 8 },
    ]
"""
SURVEY = """
    title = "Анкета пациента"
    page = [148, 105]
    background = "blank.pdf"
    field = [
        { name = "name", label = "Фамилия и имя", type = "letters", at = [15, 36], size = [110, 8], shape = "line" },
        { name = "age", label = "Полных лет", type = "digits", at = [15, 52], size = [30, 9] },
        { name = "room", label = "Кабинет", type = "digits", at = [70, 52], cells = 4 },
        { name = "mark", label = "Оценка", type = "choice", at = [15, 72], cells = 4, cell = [5, 5], pitch = 9, shape = "round" },
        { name = "agreed", label = "Согласен", type = "checkbox", at = [70, 72], cell = [5, 5] },
    ]
"""  # noqa: E501
ANSWERS = {"name": "ЩУКИНА ЭЛЬЗА", "age": "41", "room": "1207", "mark": "3", "agreed": True}


def scanned(page, damage=SCAN):
    return degrade(np.ascontiguousarray(page), damage, np.random.default_rng(0))


def read(reader, page, damage=SCAN):
    return reader.read(Scan("scan"), scanned(page, damage))


def template_of(folder, text, name="form", border=""):
    path = folder / f"{name}.toml"
    path.write_text(text.replace("blank.pdf", f"{name}.pdf"), "utf-8")
    template = load_template(path)
    if border:
        foreign_blank(template, folder / f"{name}.pdf", border)
    return template


def written(template, values, hand=pen_hand):
    return fill(template, values, hand, np.random.default_rng(0), 0.5)


@pytest.fixture(scope="module")
def ticket(make_form):
    return make_form(TICKET)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """A blank with no marks, and every shape of field."""
    template = template_of(tmp_path_factory.mktemp("survey"), SURVEY, border="solid")
    return template, Aligner(load_blanks(template))


@pytest.mark.parametrize(
    ("columns", "rows", "damage"),
    [(1, 2, SCAN), (2, 2, replace(SCAN, turns=1)), (2, 2, FAX), (2, 4, SCAN), (1, 2, PHOTO)],
)
def test_several_forms_on_a_scan_are_sheets_in_reading_order(ticket, columns, rows, damage):
    numbers = [str(2470 + index) for index in range(columns * rows)]
    pages = [ticket.filled({"income": number}) for number in numbers]
    sheets = read(ticket.reader, np.block([pages[row * columns :][:columns] for row in range(rows)]), damage)
    assert [(s.part, s.fields["income"].value, s.doubt) for s in sheets] == [
        (part, number, "") for part, number in enumerate(numbers, 1)
    ]


def test_four_forms_with_no_marks_are_found(survey):
    template, aligner = survey
    page = written(template, ANSWERS)
    forms = aligner.forms_in(
        scanned(np.block([[page, page[::-1, ::-1]], [page, page]]), replace(SCAN, turns=3))
    )
    assert [form.doubt for form in forms] == [""] * 4


def test_a_second_form_that_reaches_out_of_a_photo_is_read(ticket):
    picture = np.full((2900, 2100), 60, np.uint8)
    picture[150:, 150:][:1200, :1700] = ticket.filled({"income": "25"})[:1200, :1700]
    picture[-1200:, 200:][:, :1700] = ticket.filled({"income": "47"})[:1200, :1700]
    assert [sheet.fields["income"].value for sheet in read(ticket.reader, picture, Damage(200))] == [
        "25",
        "47",
    ]


def test_what_lies_beside_a_form_is_not_lost(ticket, survey):
    form, other = ticket.filled({"income": "25"}), written(survey[0], ANSWERS)
    sheets = read(ticket.reader, np.vstack([form, other]))
    assert [(s.part, s.page, code_of(s.failure)) for s in sheets] == [(1, 1, ""), (2, 0, "scans.left_over")]
    (alone,) = read(ticket.reader, np.vstack([form, np.full_like(form, 255)]))
    assert (alone.part, alone.fields["income"].value) == (0, "25")


def test_desk_inside_a_sheets_outline_is_no_second_form(ticket, monkeypatch):
    def too_wide(grey):
        return [sheet + 0.15 * (sheet - sheet.mean(axis=0)) for sheet in find_sheets(grey)]

    monkeypatch.setattr("bukva.forms.scanned.find_sheets", too_wide)
    (sheet,) = read(ticket.reader, ticket.filled({"income": "25"}), replace(PHOTO, table=0.4))
    assert sheet.fields["income"].value == "25"


@pytest.mark.parametrize("turns", [0, 1])
def test_a_fax_with_unequal_resolutions(ticket, survey, turns):
    damage = replace(FAX, squash=0.5, turns=turns)
    sheet = ticket.read(ticket.filled({"income": "2047"}), damage)
    assert (sheet.fields["income"].value, sheet.doubt) == ("2047", "")
    (form,) = survey[1].forms_in(scanned(written(survey[0], ANSWERS), damage))
    assert not (form.doubt or form.covered)


@pytest.mark.parametrize("damage", [PHOTO, replace(PHOTO, table=0.9, desk="wood"), Damage(80, 2, 2, noise=3)])
def test_a_blank_with_no_marks_is_laid_exactly(survey, damage):
    template, aligner = survey
    (form,) = aligner.forms_in(scanned(written(template, {}), damage))
    assert not (form.doubt or form.covered)
    assert np.corrcoef(form.page.blank_ink.ravel(), _darkness(form.page.grey).ravel())[0, 1] > 0.7


def _darkness(grey):
    return (cv2.dilate(grey, np.ones((15, 15))) - grey) * np.pad(np.ones(np.subtract(grey.shape, 80)), 40)


def test_a_curled_corner_is_followed(exam):
    page = exam.filled({})
    rows, columns = np.indices(page.shape, np.float32)
    lift = 1.2 * PER_MM * np.exp(-((columns / PER_MM - 190) ** 2 + (rows / PER_MM - 110) ** 2) / 2 / 25**2)
    (form,) = exam.reader.aligner.forms_in(scanned(cv2.remap(page, columns, rows + lift, cv2.INTER_LINEAR)))
    there = np.s_[700:1100, 1300:1550]
    ours, theirs = (each[there].astype(np.float32) for each in (form.page.blank_ink, ~form.page.grey))
    assert np.abs(np.array(cv2.phaseCorrelate(*(cv2.blur(e, (5, 5)) for e in (ours, theirs)))[0])).max() < 1.5
    assert not form.covered


def test_only_paper_with_nothing_on_it_is_blank(ticket, survey):
    def paled(page):
        return (255 - (255 - page) * 0.2).astype(np.uint8)

    assert ticket.read(paled(ticket.filled({"income": "2047"})), SCAN).fields["income"].value == "2047"
    assert ticket.read(paled(written(survey[0], ANSWERS))).failure
    paper = np.full_like(ticket.filled({}), 255)
    assert ticket.read(paper).blank and ticket.read(paper, PHOTO).blank
    assert ticket.read(paled(ticket.filled({}))[:, ::-1].copy()).blank  # the back of a form
    assert ticket.read(cv2.putText(paper, "7", (800, 600), cv2.FONT_HERSHEY_SIMPLEX, 2, 90, 3)).failure


@pytest.mark.parametrize("damage", [SCAN, PHOTO, FAX], ids=["scan", "photo", "fax"])
def test_another_edition_is_doubted_and_the_same_is_not(ticket, tmp_path, damage):
    swapped = TICKET.replace("Доход", "-").replace("Расход", "Доход").replace('"-"', '"Расход"')
    texts = [
        TICKET.replace("2026", "2028"),
        swapped,
        TICKET.replace("Доход", "Доход 2"),
        TICKET.replace("Доход", ""),
    ]
    values = {"income": "204791", "spent": "385"}
    for number, text in enumerate(texts):
        sheet = ticket.read(written(template_of(tmp_path, text), values), damage)
        assert code_of(sheet.doubt) == "scans.other_print", number
    page = written(ticket.template, values)
    cv2.ellipse(page, (290, 555), (90, 60), 20, 0, 360, 40, 4)  # a teacher's ring across a label
    cv2.putText(page, "5+", (1100, 800), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 4, 40, 4)
    sheet = ticket.read(page, damage)
    assert sheet.page and not sheet.doubt


@pytest.mark.parametrize("damage", [Damage(100, skew=1, blur=0.06, noise=3), PHOTO], ids=["100 dpi", "photo"])
def test_one_small_digit_for_a_like_one_is_another_edition(make_form, tmp_path, damage):
    text = TICKET.replace("Доход", "Долг за 2 квартал")
    form, other = make_form(text), template_of(tmp_path, text.replace("за 2 ", "за 7 "))
    assert code_of(form.read(written(other, {}), damage).doubt) == "scans.other_print"
    assert not form.read(written(form.template, {}), damage).doubt


def test_a_minus_written_over_a_fields_number_is_no_other_print(make_form):
    form = make_form("""
        page = [148, 105]
        field = [{ name = "a", type = "number", at = [30, 50], cells = 6, repeat = 3, step = [0, 12] }]
    """)
    page, (x, y, _, height) = form.filled({}), form.cell("a_2")
    cv2.line(page, (x - 55, y + height // 2), (x - 12, y + height // 2), 0, 6)
    assert not form.read(page).doubt


def test_a_blank_printed_by_the_first_release_is_no_other_edition():
    fixtures = Path(__file__).parents[1] / "fixtures"
    (page,) = open_pages(fixtures / "form-v1-blank.png")
    (form,) = Aligner(load_blanks(load_template(fixtures / "form-v1.toml"))).forms_in(page.grey)
    assert not (form.doubt or form.covered)


def test_a_copys_code_is_read_and_is_no_difference(ticket):
    pages = [page.grey for page in open_pages(blank_pdf(ticket.template, copies=2))]
    first, second = (ticket.read(page) for page in pages)
    assert first.code and second.code and first.code != second.code
    assert not (first.doubt or second.doubt or ticket.read(ticket.filled({})).code)


@pytest.mark.parametrize("border", ["", "solid"], ids=["printed", "backgrounds"])
def test_each_page_of_a_mixed_stack_goes_to_its_own_template(tmp_path, border):
    text = 'background = "blank.pdf"\n' * bool(border) + TICKET
    more = '{ name = "tax", label = "Налог", type = "digits", at = [90, 50], cells = 3 },\n    ]'
    texts = [text.replace("2026", f"202{year}") for year in (3, 5, 6, 8)]
    texts += [
        text.replace("\n    ]", more),
        text.replace("[20, 68]", "[60, 72]"),
        text.replace("105]", "210]"),
    ]
    templates = [template_of(tmp_path, each, str(index), border) for index, each in enumerate(texts)]
    reader = pickle.loads(pickle.dumps(FormReader(templates, bukva.Model.bundled())))
    for index, template in enumerate(templates):
        (sheet,) = read(
            reader, written(template, {"income": "2047"}, font_hand()), (SCAN, FAX, PHOTO)[index % 3]
        )
        assert (sheet.template, sheet.doubt, sheet.fields["income"].value) == (index, "", "2047")


def test_templates_printed_just_alike_are_never_sure(ticket, tmp_path):
    twin = template_of(tmp_path, TICKET.replace("income", "profit"))
    (sheet,) = read(FormReader([ticket.template, twin], bukva.Model.bundled()), ticket.filled({}))
    assert code_of(sheet.doubt) == "scans.twins"


def test_a_filled_copy_serves_as_the_blank(survey, tmp_path):
    template, clean = survey[0], survey[1].blanks[0].ink
    Image.fromarray(scanned(written(template, ANSWERS), replace(SCAN, skew=0))).save(tmp_path / "copy.png")
    aligner = Aligner(load_blanks(template_of(tmp_path, SURVEY.replace("blank.pdf", "copy.png"))))
    left = (aligner.blanks[0].ink > 100) & (cv2.dilate(clean, np.ones((9, 9))) < 50)
    assert left.sum() < 40  # pixels; the answers have thousands
    for values in (ANSWERS, {}, {"name": "ЛИ", "mark": "1"}):
        (form,) = aligner.forms_in(scanned(written(template, values)))
        assert not (form.doubt or form.covered)


def test_answers_outside_the_template_and_folds_are_no_other_print(survey, tmp_path):
    lines = [line for line in SURVEY.splitlines() if not any(name in line for name in ("mark", "room"))]
    (tmp_path / "form.pdf").write_bytes(Path(survey[0].background[0]).read_bytes())
    aligner = Aligner(load_blanks(template_of(tmp_path, "\n".join(lines))))
    page = written(survey[0], ANSWERS)
    page[305:309] //= 2
    assert not aligner.forms_in(scanned(page))[0].doubt


def test_covered_and_cut_off_fields_of_any_shape(survey):
    template, aligner = survey
    for field in template.fields:
        page = written(template, ANSWERS)
        x, y, width, height = np.rint((np.add(field.cells[-1], (-1, -0.8, 2, 2))) * PER_MM).astype(int)
        page[y : y + height, x + width - min(width, 300) : x + width] = 255
        assert aligner.forms_in(scanned(page))[0].covered == {field.name}
    assert aligner.forms_in(scanned(written(template, ANSWERS)[:, :1300]))[0].covered == {"name"}


@pytest.mark.parametrize("damage", [SCAN, PHOTO, FAX], ids=["scan", "photo", "fax"])
def test_writing_in_moved_cells_is_not_taken_for_their_borders(ticket, tmp_path, damage):
    other = template_of(tmp_path, TICKET.replace("[20, 68]", "[22, 68]"))
    page = written(other, {"income": "204791", "spent": "88808088"}, font_hand())
    (form,) = ticket.reader.aligner.forms_in(scanned(page, damage))
    assert form.covered == {"spent"}


def test_a_copy_is_laid_on_another_with_no_template(survey, ticket):
    reference, copy = (written(survey[0], values) for values in (ANSWERS, {"name": "КИМ", "age": "7"}))
    registrar = Registrar(reference, survey[0].size)
    laid = registrar.laid_over(scanned(copy, PHOTO))
    assert np.corrcoef(_darkness(laid).ravel(), _darkness(copy).ravel())[0, 1] > 0.75
    assert registrar.laid_over(ticket.filled({})) is None


def test_a_closer_look_comes_from_the_scan_itself(ticket):
    page = ticket.filled({})
    page[900:1000, 1200:1400] = np.arange(200) // 2 % 2 * 255  # bars too fine for the straightened page
    (form,) = ticket.reader.aligner.forms_in(page)
    closer = form.page.closer(np.array((1210, 910, 180, 80)) * 8 / PER_MM, 24)
    assert np.count_nonzero(np.diff(closer[50] > 127)) in (89, 90)


def test_a_stored_page_aligns_again(ticket):
    reader = FormReader([ticket.template], bukva.Model.bundled(), keep_images=True)
    (first,) = read(reader, ticket.filled({"income": "2047"}), FAX)
    (again,) = reader.read(Scan("scan"), cv2.imdecode(np.frombuffer(first.image, np.uint8), 0))
    assert (again.fields["income"].value, again.fields["spent"].doubtful, again.doubt) == ("2047", False, "")
