import csv
import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import bukva
from bukva.api.forms import export_batch, print_form
from bukva.forms.batch import Batch, Conflict, Counts, NotFound
from bukva.forms.batch.samples import reviewed_fields
from bukva.forms.values import BrokenRule
from bukva.imaging.files import open_pages

FIXTURE = Path(__file__).parents[1] / "fixtures" / "batch-v1.db"


def run(card, scans, batch):
    """The names in the whole batch, and how many pages this run read."""
    seen = []
    records = list(bukva.read_forms(card.path, scans, batch=batch, progress=seen.append))
    return [r.fields["name"].value if r.fields else r.status for r in records], seen[-1].read


@pytest.fixture
def batch(card, cards, tmp_path):
    run(card, cards, tmp_path / "batch.db")
    with Batch(tmp_path / "batch.db") as opened:
        yield opened


def test_review_corrects_keeps_the_reading_and_undoes(batch, card, cards):
    field = batch.next_doubtful()
    assert (field.field.name, field.reading.reason) == ("inn", "wrong check digit")
    assert batch.counts() == Counts(forms=3, failed=0, doubtful=1, pending=1, reviewed=0, ok=2, review=1)
    assert batch.previous_doubtful(field.id + 1) == field and batch.next_doubtful(field.id) is None
    picture = cv2.imdecode(np.frombuffer(batch.field_image(field.id), np.uint8), 0)
    assert picture.shape[::-1] == field.box[2:] and picture.min() < 100
    with pytest.raises(BrokenRule):
        batch.correct(field.id, "7707083895", 0)
    batch.correct(field.id, "77 07 083893", 0)
    with pytest.raises(Conflict) as conflict:
        batch.accept(field.id, 0)
    assert (conflict.value.current.value, conflict.value.current.reading.value) == (
        "7707083893",
        "7707083894",
    )
    again = list(bukva.read_forms(card.path, cards, batch=batch.path))[1]
    assert (again.status, again.fields["inn"].value) == ("ok", "7707083893")
    assert (batch.counts().pending, batch.counts().reviewed) == (0, 1)
    assert batch.undo(field.id, 1).value == "7707083894"
    assert (batch.counts().pending, batch.form(field.form).status) == (1, "review")
    with pytest.raises(NotFound):
        batch.field(10**30)


def test_only_new_scans_are_read_wherever_the_old_ones_moved(card, cards, tmp_path):
    scans, store = shutil.copytree(cards, tmp_path / "scans"), tmp_path / "batch.db"
    (scans / "4.jpg").write_bytes((scans / "1.jpg").read_bytes()[:3000])
    assert run(card, scans, store) == (["АННА", "БОРИС", "ВЕРА", "failed"], 4)
    card.save(scans / "4.jpg", {"name": "ГЛЕБ"})
    assert run(card, scans, store) == (["АННА", "БОРИС", "ВЕРА", "ГЛЕБ"], 1)
    assert run(card, scans.rename(tmp_path / "moved"), store) == (["АННА", "БОРИС", "ВЕРА", "ГЛЕБ"], 0)


def test_pages_appended_to_a_file_are_not_doubled(card, cards, tmp_path):
    first, *rest = (Image.open(file) for file in sorted(cards.iterdir()))
    for count, names in ((1, ["АННА", "БОРИС"]), (2, ["АННА", "БОРИС", "ВЕРА"])):
        first.save(tmp_path / "stack.tif", save_all=True, append_images=rest[:count])
        assert run(card, tmp_path / "stack.tif", tmp_path / "batch.db")[0] == names


def test_a_batch_of_another_form_or_a_newer_release_is_refused(batch, questionnaire, cards):
    with pytest.raises(bukva.InputError, match="other fields"):
        run(questionnaire, cards, batch.path)
    with closing(sqlite3.connect(batch.path)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(bukva.InputError, match="version 3"):
        Batch(batch.path)


def test_reviewed_fields_are_there_to_learn_from(batch):
    first, second, _ = (batch.fields(form.id) for form in batch.forms())
    batch.accept(first[0].id, 0)
    batch.correct(first[1].id, "1.2.1990", 0)
    batch.correct(second[0].id, "БОРИСЛАВ", 0)
    learnt = list(reviewed_fields(batch))
    assert [each.line.text for each in learnt] == ["АННА", "01021990", "БОРИСЛАВ"]
    assert (learnt[1].cells, learnt[2].cells) == (list(range(8)), [])  # a longer name fits no cells


def test_printed_copies_find_their_pages_in_a_shuffled_stack(tmp_path):
    (form := tmp_path / "two.toml").write_text(
        """page = [148, 105]
        field = [
            { name = "a", type = "digits", at = [20, 48], cells = 6 },
            { name = "b", type = "digits", at = [20, 58], cells = 6, page = 2 },
        ]"""
    )
    print_form(form, tmp_path / "blanks.pdf", copies=2)
    pages = [page.grey for page in open_pages(tmp_path / "blanks.pdf")]
    records = list(bukva.read_forms(form, [pages[index] for index in (0, 3, 2, 1)], jobs=1))
    assert [(each.status, *(place.file for place in each.pages)) for each in records] == [
        ("ok", "<image 1>", "<image 4>"),
        ("ok", "<image 3>", "<image 2>"),
    ]


def test_tables_keep_text_as_text(card, cards, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(cards / "2.jpg", "=1+1.jpg")
    run(card, ["=1+1.jpg", "absent.jpg"], "batch.db")
    with Batch("batch.db") as batch:
        batch.correct(batch.fields(1)[0].id, "=2*3", 0, force=True)
        batch.correct(batch.fields(1)[1].id, "007", 0, force=True)
    for suffix in ("csv", "xlsx", "jsonl"):
        export_batch("batch.db", f"out.{suffix}")

    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbffile;page;status;review;name;")
    _, row, failed = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines(), delimiter=";")
    assert row == ["'=1+1.jpg", "1", "review", "inn", "'=2*3", "007", "7707083894", "1"]
    assert failed[2:5] == ["failed", "No such file or directory", ""]
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.value for cell in cells] == [
        "=1+1.jpg",
        1,
        "review",
        "inn",
        "=2*3",
        "007",
        "7707083894",
        True,
    ]
    assert not any(cell.data_type == "f" for cell in cells)
    assert [cell.column for cell in cells if cell.fill.fill_type] == [7]
    line = json.loads(Path("out.jsonl").read_text("utf-8").splitlines()[0])
    sure = pytest.approx(1, abs=0.01)
    assert line["fields"]["agreed"] == {"value": True, "confidence": sure, "doubtful": False, "reason": ""}


def test_a_batch_of_version_1_still_opens(tmp_path):
    with Batch(shutil.copy(FIXTURE, tmp_path)) as batch:
        form, failed = batch.records()
        assert (form.fields["name"].value, form.fields["born"].value) == ("АННА", "1990-02-07")
        assert failed.status == "failed"
        assert batch.undo(batch.fields(1)[1].id, 1).value == "1990-02-01"
        assert batch.field_image(batch.next_doubtful().id).startswith(b"\x89PNG")


@settings(max_examples=100)
@given(
    store=st.sampled_from([FIXTURE, FIXTURE.with_name("batch-v2.db")]),
    place=st.floats(0, 1),
    junk=st.binary(min_size=1, max_size=8),
    cut=st.sampled_from([False] * 9 + [True]),
)
def test_a_damaged_batch_opens_or_is_refused_in_one_line(tmp_path_factory, store, place, junk, cut):
    content, folder = store.read_bytes(), tmp_path_factory.getbasetemp()
    used = np.flatnonzero(np.frombuffer(content, np.uint8))
    at = used[int(place * (len(used) - 1))]
    (folder / "damaged.db").write_bytes(content[:at] + (b"" if cut else junk + content[at + len(junk) :]))
    try:
        export_batch(folder / "damaged.db", folder / "damaged.csv")
        with Batch(folder / "damaged.db") as batch, suppress(NotFound):
            batch.field_image(batch.accept(1, 0).id)
    except bukva.BukvaError as error:
        assert "\n" not in str(error)
    else:
        assert (folder / "damaged.csv").read_text("utf-8-sig").startswith("file;page;")
