"""The walk-through of docs/exams.md, and the real school sheet."""

from pathlib import Path

import openpyxl

import bukva
from bukva.api.forms import export_batch
from bukva.forms.batch import Batch
from bukva.forms.exam import Key, mark, read_key
from bukva.forms.records import FieldReading
from bukva.forms.template import load_template

EXAMPLE = Path(__file__).parents[2] / "examples" / "exam"
SCORES = [10, 10, 6, 4, 6, 8]


def scores(path):
    header, *rows = openpyxl.load_workbook(path).worksheets[0].values
    return [row[header.index("score")] for row in rows]


def test_scores_follow_a_correction_and_a_changed_key_without_the_scans(tmp_path):
    scans, store, table = tmp_path / "scans.pdf", tmp_path / "class.db", tmp_path / "marks.xlsx"
    scans.write_bytes((EXAMPLE / "scans.pdf").read_bytes())
    records = bukva.read_forms(EXAMPLE / "exam.toml", [scans], key=EXAMPLE / "key.xlsx", batch=store, jobs=1)
    assert [record.score for record in records] == SCORES
    scans.unlink()

    with Batch(store) as batch:
        field = next(each for each in batch.table().rows[-1].fields if each.field.name == "answer_1")
        batch.correct(field.id, "17", field.revision)
    export_batch(store, table)
    assert scores(table) == [*SCORES[:-1], 9]

    key = openpyxl.load_workbook(EXAMPLE / "key.xlsx")
    key.active["B3"] = "-0,75 или 0,75"
    key.save(tmp_path / "key.xlsx")
    export_batch(store, table, key=tmp_path / "key.xlsx")
    assert scores(table) == [10, 10, 7, 4, 7, 9]


def test_the_school_key_gives_ten_for_what_its_sheet_says(shared):
    folder = shared / "forms" / "school"
    template = load_template(folder / "template.toml")
    answers = ["-275", "37,5", "14", "3478", "24,5", "104", "-3", "0,5", "17,5", "-0,75"]
    written = {f"a{number}": answer for number, answer in enumerate(answers, 1)}
    written |= {"variant": "0002", "r6": "102", "r8": "-0,5"}
    fields = {each.name: FieldReading(written.get(each.name, ""), 1.0, False) for each in template.fields}
    assert mark(fields, template, Key(read_key(folder / "key.xlsx"), template)).score == 10
