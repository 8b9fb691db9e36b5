"""Stores of every format open whole.

batch-v1-pages was read, reviewed and exported by release 0.1. batch-v2.db holds its scans, a copy and a key.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image, ImageSequence

import bukva
from bukva.api.forms import fill_batch
from bukva.forms.batch import Batch
from bukva.messages import code_of

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The batch and its scans, as if they had been read here."""
    monkeypatch.chdir(shutil.copytree(FIXTURES / "batch-v1-pages", tmp_path / "work"))
    with closing(sqlite3.connect("batch.db")) as database, database:
        for scan, path in database.execute("SELECT id, path FROM scans").fetchall():
            here = os.fsencode(os.path.realpath(os.fsdecode(path[1:])))
            database.execute("UPDATE scans SET path = ? WHERE id = ?", [here, scan])


def forms():
    with Batch("batch.db") as batch:
        return [
            [field.value for field in each.fields.values()] for each in batch.records() if each.status == "ok"
        ]


def test_version_1_gives_the_table_that_it_gave(released):
    exported = [json.loads(line) for line in Path("table.jsonl").read_text("utf-8").splitlines()]
    with Batch("batch.db") as batch:
        lines = [record.to_dict() for record in batch.records()]
        assert [{name: line[name] for name in exported[0]} for line in lines] == exported
        assert lines[0]["blanks"] == [{"file": "scans/1.tif", "page": 3}]
        amount = batch.fields(batch.forms()[1].id)[1]
        assert batch.field_image(amount.id).startswith(b"\x89PNG") and batch.picture(
            batch.pages("failed")[1].id
        )
        assert [batch.undo(amount.id, revision).value for revision in (2, 3)] == ["5671", "5679"]


def test_an_interrupted_migration_leaves_version_1(released, monkeypatch):
    before = Path("batch.db").read_bytes()
    monkeypatch.setattr("bukva.forms.batch.rows.build", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        Batch("batch.db")
    assert Path("batch.db").read_bytes() == before


def test_a_read_only_store_of_version_1_opens_unchanged(released, monkeypatch):
    before = Path("batch.db").read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write to anything
    assert len(forms()) == 3 and Path("batch.db").read_bytes() == before
    with Batch("batch.db") as batch, pytest.raises(bukva.InputError, match="read-only"):
        batch.accept(2, 0)


@pytest.mark.parametrize("change", ["none", "moved", "copied", "repaginated"])
def test_reading_its_scans_again_doubles_nothing(released, change):
    before, scans = forms(), "scans"
    if change == "moved":
        scans = shutil.move("scans", "done")
    elif change == "copied":
        scans = shutil.copytree("scans", "again")
    elif change == "repaginated":
        with Image.open("scans/1.tif") as stack:
            pages = [page.copy() for page in ImageSequence.Iterator(stack)]
        pages[3].save("scans/1.tif", save_all=True, append_images=[pages[4], pages[0], pages[1]])
    for _ in range(2):
        fill_batch("batch.db", "two.toml", scans, jobs=1)
        with Batch("batch.db") as batch:
            counts = batch.counts()
        assert forms() == before and (counts.review, counts.copies) == (0, 5 * (change == "copied"))


def test_another_person_under_an_old_name_is_not_taken_for_the_old_one(released):
    with Image.open("scans/2.png") as other:
        other.save("scans/1.tif")
    Path("scans/2.png").unlink()
    fill_batch("batch.db", "two.toml", "scans", jobs=1)
    with Batch("batch.db") as batch:
        assert len(batch.pages("unmatched")) == 2 and len(forms()) == 3


def test_a_store_of_version_2_opens(tmp_path):
    with Batch(shutil.copy(FIXTURES / "batch-v2.db", tmp_path)) as batch:
        first, second, unmatched, unopened, other, copy = batch.records()
        assert (first.status, first.score, first.blanks[0].page) == ("ok", 1, 3)
        assert (code_of(second.reason), second.fields["sum"].value) == ("batch.by_order", "5678")
        assert (unmatched.reason, unopened.status, other.status) == ("page 2 is missing", "failed", "failed")
        assert copy.copy_of == unmatched.pages[0]
        amount = batch.fields(batch.forms()[1].id)[1]
        assert batch.field_image(amount.id).startswith(b"\x89PNG") and len(amount.reading.characters) == 4
        assert batch.redo(amount.id, amount.revision).value == "1234" and batch.form(amount.form).score == 1
