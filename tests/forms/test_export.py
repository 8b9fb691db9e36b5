import csv
import datetime

import openpyxl
import pytest

from bukva.errors import InputError
from bukva.forms.batch.export import write_table
from bukva.forms.exam import Key, KeyTable, mark
from bukva.forms.records import FieldReading, Place, Record
from bukva.forms.template import Field, Template
from bukva.messages import Message

CELLS = ((0, 0, 6, 8),) * 8
YELLOW = "FFFFEB9C"
FAILED = Record("bad.jpg", 1, "failed", Message("common.EISDIR"))


def template_of(name, /, **kinds):
    fields = (
        Field(field, kind, CELLS, one_of=("1", "2") * (kind == "choice")) for field, kind in kinds.items()
    )
    return Template(tuple(fields), file=f"{name}.toml")


def readings(template, *values):
    """A value that ends in ? is doubtful."""
    return {
        field.name: FieldReading(value.rstrip("?"), 0.5 if "?" in value else 0.9999, "?" in value)
        for field, value in zip(template.fields, values, strict=True)
    }


def test_numbers_and_dates_can_be_summed_and_codes_keep_their_zeros(tmp_path):
    form = template_of(
        "f", n="number", padded="number", d="date", bad="date", code="digits", scale="choice", t="text"
    )
    values = "-12,50?", "007", "1988-03-14", "31021988", "0042", "2", "=1+1"
    records = [Record("a.jpg", 1, "review", fields=readings(form, *values)), FAILED]
    for suffix in ("xlsx", "csv"):
        write_table(records, form, tmp_path / f"t.{suffix}", language="ru")
    _, row, failed = openpyxl.load_workbook(tmp_path / "t.xlsx")["forms"].rows
    date = datetime.datetime(1988, 3, 14)
    assert [cell.value for cell in row[3:]] == ["n", -12.5, 7, date, "31021988", "0042", 2, "=1+1"]
    assert (row[4].fill.fgColor.rgb, row[5].number_format, row[-1].data_type) == (YELLOW, "000", "s")
    assert failed[3].value == "это папка"
    line = "a.jpg;1;review;n;-12,50;007;1988-03-14;31021988;0042;2;'=1+1"
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()[1] == line


def test_headings_are_russian_only_in_a_workbook_that_is_asked_for_so(tmp_path):
    form = template_of("f", n="number")
    records = [Record("a.pdf", 1, "ok", "", readings(form, "5"), blanks=(Place("a.pdf", 2),)), FAILED]

    def sheets(**options):
        write_table(records, form, tmp_path / "t.xlsx", language="ru", **options)
        return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "t.xlsx")}

    plain, russian = sheets(), sheets(translate=True)
    assert plain["forms"][:2] == [("file", "page", "status", "review", "n"), ("a.pdf", 1, "ok", None, 5)]
    assert russian["Бланки"][0] == ("Файл", "Страница", "Состояние", "Что проверить", "n")
    assert [row[2] for row in russian["Бланки"][1:]] == ["готов", "не прочитан"]
    assert (plain["pages"][0][2], russian["Страницы"][0][2]) == ("what", "Что это")
    write_table(records, form, tmp_path / "t.csv", language="ru", translate=True)
    assert (tmp_path / "t.csv").read_text("utf-8-sig").startswith("file;page;status;review;n")


def test_a_translated_workbook_names_fields_by_the_labels_that_tell_them_apart(tmp_path):
    labels = {"surname": "Фамилия", "a": "Да", "b": "Да"}
    form = Template(tuple(Field(name, "text", CELLS, label=label) for name, label in labels.items()))
    records = [Record("a.jpg", 1, "review", fields=readings(form, "ЛИ?", "1?", "2"))]
    write_table(records, form, tmp_path / "t.xlsx", language="ru", translate=True)
    header, row = openpyxl.load_workbook(tmp_path / "t.xlsx").active.values
    assert (header[4:], row[3]) == (("Фамилия", "a", "b"), "Фамилия, a")


def test_a_mixed_stack_has_a_sheet_for_each_template_or_one_csv(tmp_path):
    forms = [
        template_of("visit", name="letters", age="number"),
        template_of("order", name="letters", sum="number"),
    ]
    records = [
        Record("a.pdf", 1, "ok", "", readings(forms[1], "ЛИ", "5"), 1, "order", blanks=(Place("a.pdf", 2),)),
        FAILED,
        Record("a.pdf", 3, "ok", "", readings(forms[0], "КИМ", "40"), 0, "visit"),
    ]
    for suffix in ("xlsx", "csv"):
        write_table(records, forms, tmp_path / f"t.{suffix}", language="en")
    sheets = {
        sheet.title: [row[:2] + row[4:] for row in sheet.values][1:]
        for sheet in openpyxl.load_workbook(tmp_path / "t.xlsx")
    }
    assert sheets == {
        "visit": [("a.pdf", 3, "КИМ", 40)],
        "order": [("a.pdf", 1, "ЛИ", 5)],
        "other pages": [("bad.jpg", 1)],
        "pages": [("a.pdf", 2, None)],
    }
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        assert [row[4:] for row in csv.reader(file, delimiter=";")] == [
            ["template", "name", "age", "sum"],
            ["order", "ЛИ", "", "5"],
            ["", "", "", ""],
            ["visit", "КИМ", "40", ""],
        ]


def test_an_exam_has_a_sheet_of_pupils_and_one_of_tasks(tmp_path):
    form = template_of("exam", a1="number", a2="number", surname="surname")
    key = Key(KeyTable("key", [["№", "Ответ", "Баллы"], ["1", "5", "2"], ["2", "0,5", "0,5"]]), form)
    records = [
        FAILED,
        Record("c.jpg", 1, "review", "", readings(form, "?", "?", "?"), copy_of=Place("a.jpg", 1)),
    ]
    for values in (("5", "0,50", "ЛИ"), ("5", "0,2?", "КИМ")):
        marking = mark(readings(form, *values), form, key)
        records.append(
            Record("a.jpg", 1, "ok", "", marking.fields, score=marking.score, points=marking.points)
        )
    write_table(records, form, tmp_path / "t.xlsx", [key], "en")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    header, _, copy, *pupils = (row[3:10] for row in book["pupils"].values)
    assert header == ("review", "surname", "score", "points_1", "points_2", "a1", "a2")
    assert (any(copy), pupils) == (False, [(None, "ЛИ", 2.5, 2, 0.5, 5, 0.5), ("a2", "КИМ", 2, 2, 0, 5, 0.2)])
    assert [cell.fill.fgColor.rgb == YELLOW for cell in book["pupils"][5][5:8]] == [True, False, True]
    assert list(book["tasks"].values)[2][1:11] == ("a2", "0,5", 0.5, 2, 1, 0.5, 0, 0, "0,2", 1)


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv", "t.jsonl"])
def test_a_run_that_breaks_off_leaves_the_old_table(name, tmp_path):
    def records():
        yield FAILED
        raise InputError("scans", "gone")

    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="gone"):
        write_table(records(), template_of("f", n="number"), tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
