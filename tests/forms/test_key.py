"""Keys as teachers keep them, and the points that they give."""

import datetime
import random
import zipfile

import openpyxl
import pytest

from bukva.errors import InputError
from bukva.forms.exam import Key, KeyMisfit, KeyTable, blank_key, keys_for, read_key
from bukva.forms.template import Field, Template
from bukva.messages import code_of, words

CELLS = ((0, 0, 6, 8),) * 12
VARIANT = Field("variant", "digits", CELLS)
ANSWERS = {"1": ["-5", "0,5", "12"], "2": ["7", "2,25", "30"]}


def exam(*kinds, variant=True, **rules):
    tasks = [Field(f"answer_{number}", kind, CELLS, **rules) for number, kind in enumerate(kinds, 1)]
    return Template((Field("surname", "surname", CELLS), *[VARIANT] * variant, *tasks))


THREE = exam("number", "number", "number")


def key_of(text, template=THREE):
    return Key(KeyTable("key", [line.split(";") for line in text.split("\n")]), template)


def texts(key):
    return {variant: [answer.text for answer in answers.values()] for variant, answers in key.answers.items()}


def saved(path, *rows, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, lines in (sheets or {"Лист1": rows}).items():
        sheet = book.create_sheet(title.replace("_", " "))
        for y, line in enumerate(lines, 1):
            for x, value in enumerate(line, 1):
                value, shown = value if isinstance(value, tuple) else (value, "General")
                sheet.cell(y, x, value).number_format = shown
    book.save(path)
    return read_key(path, "key.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "Вариант;1;2;3\n1;-5;0,5;12\n2;7;2,25;30",
        "Вариант;1;2\n1;-5;7\n2;0,5;2,25\n3;12;30",
        "№ задания;I вариант;II вариант\n1.;-5;7\n2.;0,5;2,25\n3.;12;30",
        ";answer_1;ANSWER 2;Задание 3;Итого\n0001;-5;0,5;12;3\n0002;7;2,25;30;3",
        "Ключ, 9 класс\n\n;;Вариант;;№1;№2;№3\n;;1;;-5;0,5;12\n\n;;2;;7;2,25;30\nСоставила Иванова",
        "Вариант;Номер задания\n;1;2;3\n1;-5;0,5;12\n2;7;2,25;30",
        "Вариант;Задание;Ответ\n1;1;-5\n;2;0,5\n;3;12\n2;1;7\n;2;2,25\n;3;30",
        "Ответы\nВариант 1\n-5\n0,5\n12\nВариант 2\n1) 7\n2. 2,25\n3 - 30",
        "Вариант 1\n№;Ответ\n1;-5\n2;0,5\n3;12\nВариант 2\n1;2;3\n7;2,25;30",
        "Вариант 1;-5;0,5;12\nВариант 2;7;2,25;30",
        "Вариант 1;Вариант 2\n-5;7\n0,5;2,25\n12;30",
        "Задание;Тема;В1;В2\n1;дроби;-5;7\n2;дроби;0,5;2,25\n3;углы;12;30",
    ],
)
def test_every_layout_gives_the_same_key(text):
    assert texts(key_of(text)) == ANSWERS


@pytest.mark.parametrize(
    "text",
    [
        "-5\n0,5\n12\n",
        "Ответы\r\n\r\n-5\r\n0,5\r\n12",
        "-5;0,5;12",
        "-5, 0,5, 12",
        '1,-5\n2,"0,5"\n3,12',
        '\ufeffsep=;\n№;Ответ\n1;\'-5\n2;="0,5"\n3; 12\u00a0',
        "Баллы;Ответ;Автор;Задание\n1;-5;Ли;1\n1;0,5;Ли;2\n1;12;Ли;3\n3;;;Итого",
        "Задание\t1\t2\t3\nОтвет\t-5\t0,5\t12",
    ],
)
def test_a_plain_list_serves_every_variant(text, tmp_path):
    (tmp_path / "key.csv").write_bytes(text.encode())
    assert texts(Key(read_key(tmp_path / "key.csv"), THREE)) == {"": ANSWERS["1"]}


def test_a_list_of_decimals_is_not_split_at_its_commas(tmp_path):
    (tmp_path / "key.txt").write_text("2,5\n1,5\n3,75")
    assert texts(Key(read_key(tmp_path / "key.txt"), THREE)) == {"": ["2,5", "1,5", "3,75"]}


@pytest.mark.parametrize(
    ("text", "cell", "cause"),
    [
        ("Вариант;1;2;3\n1;-5;пять;12\n2;7;2;30", "C2", "does not fit the field answer_2: not a number"),
        ("Вариант;1;2;3\n1;-5;1;12\n2;7;;30", "C3", "no answer"),
        ("Вариант;1;2;3;4\n1;1;1;1;1\n2;2;2;2;2", "E1", 'no task "4"'),
        ("Вариант;1;2;3\n1;1;1;1\n01;2;2;2", "B3", "a second answer"),
        ("Вариант;1;2;3\n1;1;1;1\nБ;2;2;2", "A3", "no variant"),
        ("Вариант;1;2;3\n1;1;1;1\n;2;2;2", "A3", "no variant's number"),
        ("Вариант;1;;3\n1;1;1;1", "C1", "no task's number"),
        ("№;Ответ;Баллы\n1;5;много", "C2", "not points"),
        ("№;Ответ;Порядок\n1;5;да", "C2", "whether the order counts"),
        ("№;Ответ\n1;5\n2\n3;7", "B3", "no answer"),
        ("№;Ответ;Другой ответ\n1;5;6", "B1", "no variant"),
        ("1;2;3\n4;5;6\n7;8;9", "A2", "no variant's number"),
        ("1\n2\n3\n4", "A4", "the list has 4 answers"),
        ("1\n\n3", "A3", "an empty cell"),
        ("1\n1/2\n3", "A2", "not a number"),
        ("1\n12, 21\n3", "A2", "one answer or several"),
        ("1\n1,23457E+15\n3", "A2", "Excel"),
        ("1\n1234567890123\n3", "A2", "longer than the 12 cells"),
    ],
)
def test_a_misfit_names_its_cell(text, cell, cause):
    with pytest.raises(KeyMisfit, match=f"^key: cell {cell}: .*{cause}") as misfit:
        key_of(text)
    assert (misfit.value.column, misfit.value.row) == (ord(cell[0]) - ord("A"), int(cell[1]) - 1)
    assert words(misfit.value, "ru").startswith(f"key: ячейка {cell}: ")


def test_a_table_that_may_lie_either_way_is_refused():
    with pytest.raises(KeyMisfit, match="3 variants of 2 tasks, or 2 of 3"):
        key_of("Вариант;1;2\n1;-5;7\n2;0,5;2,25\n3;12;30", exam(*["number"] * 9))


def test_variants_need_a_field():
    with pytest.raises(KeyMisfit, match=r"A3.*no field named variant"):
        key_of("Вариант;1;2;3\n1;-5;0,5;12\n2;7;2,25;30", exam(*["number"] * 3, variant=False))


def test_headings_find_fields_by_name_label_and_number():
    fields = [
        Field("b1", "digits", CELLS),
        Field("x7", "digits", CELLS, "Столица"),
        Field("b2", "digits", CELLS),
    ]
    key = key_of("В1;столица;Задание 2\n4;5;6", Template(tuple(fields)))
    assert {name: answer.text for name, answer in key.answers[""].items()} == {
        "b1": "4",
        "x7": "5",
        "b2": "6",
    }
    with pytest.raises(KeyMisfit, match="any of the fields b1, a1"):
        key_of("№;Ответ\n1;4", Template((*fields, Field("a1", "digits", CELLS))))


@pytest.mark.parametrize(
    ("kind", "row", "points"),
    [
        ("number", "0.50", {"0,5": 1, "0,500": 1, "5": 0, "-0,5": 0, "": 0}),
        ("number", "−1 200", {"-1200": 1, "-1200,0": 1, "-120": 0, "-01200": 1}),
        ("text", "0,5", {"0.50": 1, "05": 0}),
        ("digits", "0110", {"0110": 1, "110": 0, "00110": 0}),
        ("digits", "1, 3, 4", {"134": 1, "143": 0}),
        ("digits", "{134}", {"431": 1, "13": 0, "1344": 0}),
        ("digits", "134 (в любом порядке);2/1", {"341": 2, "13": 1, "1345": 1, "135": 1, "1": 0, "156": 0}),
        ("digits", "134;02.янв;любой", {"341": 2, "13": 1}),
        ("digits", "3142;2|1", {"3142": 2, "3143": 1, "314": 1, "1342": 0, "31425": 0, "": 0}),
        ("digits", "3;2|1", {"3": 2, "4": 0, "": 0}),
        ("digits", "12/21", {"12": 1, "21": 1}),
        ("number", "12 или -12 (0,5 балла);2", {"12": 2, "-12": 0.5, "1": 0}),
        ("number", "*;3", {"": 3, "1": 3}),
        ("letters", "ёж|кое-что", {"ЕЖ": 1, "ЁЖ": 1, "КОЕ-ЧТО": 1, "КОЕЧТО": 0}),
        ("letters", "так же/тoже", {"ТАКЖЕ": 1, "ТОЖЕ": 1}),
        ("latin", "has been or wаs", {"HASBEEN": 1, "WAS": 1, "IS": 0}),
        ("date", "9 мая 1945", {"1945-05-09": 1, "1945-09-05": 0}),
        ("checkbox", "нет", {False: 1, True: 0}),
    ],
)
def test_points(kind, row, points):
    answer = key_of(f"Задание;Ответ;Баллы;Порядок\n1;{row}", exam(kind)).answers[""]["answer_1"]
    assert {value: answer.points_for(value) for value in points} == points


def test_several_boxes_count_in_any_order():
    template = exam("choice", one_of=tuple("ABCD"), multiple=True)
    answer = key_of("№;Ответ;Баллы\n1;св;2|1", template).answers[""]["answer_1"]
    assert [answer.points_for(value) for value in ("B, C", "B", "A, B, C", "A", "")] == [2, 1, 1, 0, 0]


def test_variants_may_differ_in_tasks_and_points():
    key = key_of("№;Вариант 1;Баллы;Вариант 2;Баллы\n1;5;2;6;3\n2;7;;-;")
    assert [key.most(variant) for variant in key.variants] == [3, 3]
    assert texts(key) == {"1": ["5", "7"], "2": ["6"]}


def test_what_excel_did_to_answers_is_undone_or_refused(tmp_path):
    def key(*answers):
        return Key(saved(tmp_path / "k.xlsx", [1, 2, 3], answers), THREE).answers[""].values()

    dates = (datetime.date(2026, 11, 2), "d-mmm"), (datetime.date(1975, 5, 1), "mmm-yy")
    given = "0,3", "2,11", "5,75"
    assert [
        answer.points_for(value) for answer, value in zip(key(0.1 + 0.2, *dates), given, strict=True)
    ] == [1] * 3
    assert [answer.text for answer in key(1e-5, (110, "0000"), 14.0)] == ["0,00001", "0110", "14"]
    for spoilt, said in (
        ((datetime.date(2026, 5, 1), "d-mmm"), "1,5 or 1,05"),
        ((datetime.date(2026, 5, 1), "dd.mm.yyyy"), "into the date"),
        (1234567890123456789, "type it again"),
        ("=1/4", "no answer|no task's"),
    ):
        with pytest.raises(KeyMisfit, match=f"B2.*({said})"):
            key(1, spoilt, 3)


def test_a_workbook_may_have_a_sheet_for_each_variant(tmp_path):
    sheets = {f"Вариант_{name}": list(enumerate(answers, 1)) for name, answers in ANSWERS.items()}
    sheets = {title: [list(row) for row in rows] for title, rows in sheets.items()}
    assert texts(Key(saved(tmp_path / "k.xlsx", **sheets), THREE)) == ANSWERS
    sheets["Вариант_2"][2][1] = "x"
    with pytest.raises(KeyMisfit, match="Вариант 2!B3"):
        Key(saved(tmp_path / "k.xlsx", **sheets), THREE)
    with pytest.raises(KeyMisfit, match="which of the sheets"):
        saved(tmp_path / "k.xlsx", Лист1=sheets["Вариант_1"], Лист2=sheets["Вариант_2"])


def test_a_blank_key_fits_once_it_is_filled():
    table = blank_key(THREE, variants=2)
    for row, *answers in zip(table.rows[1:3], *ANSWERS.values(), strict=False):
        row[1:3] = answers
    assert texts(Key(table, THREE)) == {name: answers[:2] for name, answers in ANSWERS.items()}


def test_in_a_mixed_stack_the_key_goes_to_the_templates_that_it_fits():
    table = KeyTable("key", [["1", "2", "3"], ["5", "6", "7"]])
    assert [bool(key) for key in keys_for(table, [exam("letters"), THREE])] == [False, True]
    with pytest.raises(KeyMisfit):
        keys_for(table, [exam("letters")])


def test_files_past_the_limits_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 5_000_000)
    (tmp_path / "long.csv").write_text("1\n" * 6000)
    (tmp_path / "old.xls").write_text("1")
    for name, code in (("packed.xlsx", "large_file"), ("long.csv", "too_large"), ("old.xls", "format")):
        with pytest.raises(InputError) as error:
            read_key(tmp_path / name)
        assert code_of(error.value) == f"exam.{code}"


def test_any_table_gives_a_key_or_one_line():
    chance = random.Random(1)
    pieces = [
        *["", "", "", "1", "2", "3", "1", "2", "3", "0", "-", "*", "|", "{", "{}", "{12}", "2/1", "0,5", "01.май"],
        *["Вариант", "Вариант 1", "Вариант 2", "Задание", "Ответ", "Баллы", "Порядок", "любой", "Итого", "№"],
        *["answer_1", "surname", "А", "²", "٣", "1) 2", "2. ", "(1 балл)", "\x00", "\n", "9" * 400, "да", "'"],
    ]  # fmt: skip
    templates = [
        THREE,
        exam("text", "checkbox", "date", variant=False),
        exam("choice", one_of=("1", "А")),
        exam(),
    ]
    fitted = 0
    for _ in range(4000):
        rows = [
            [
                "".join(chance.choices(pieces, k=chance.choice((1, 1, 1, 2))))
                for _ in range(chance.randint(0, 4))
            ]
            for _ in range(chance.randint(0, 4))
        ]
        try:
            key = Key(KeyTable("key", rows), chance.choice(templates))
        except KeyMisfit as misfit:
            assert words(misfit, "ru").isprintable(), rows
        else:
            fitted += 1
            assert key.tasks and key.summary, rows
    assert fitted > 50


def test_a_damaged_workbook_gives_a_key_or_one_line(tmp_path):
    chance, path = random.Random(2), tmp_path / "k.xlsx"
    saved(path, ["Вариант", 1, 2, 3], [1, -5, 0.5, (datetime.date(2026, 11, 2), "d-mmm")])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    refused = 0
    for _ in range(120):
        name = chance.choice([name for name in parts if "sheet1" in name or "workbook" in name])
        at = chance.randrange(len(parts[name]))
        junk = chance.choice([b"", b"9" * 12, b"-", b"<", b"E999", b"ZZZ"])
        with zipfile.ZipFile(path, "w") as archive:
            for each, data in (parts | {name: parts[name][:at] + junk + parts[name][at + 1 :]}).items():
                archive.writestr(each, data)
        try:
            Key(read_key(path), THREE)
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
    assert 0 < refused < 120
