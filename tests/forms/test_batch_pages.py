"""Every page is accounted for, whatever becomes of the template, and no command destroys what a user made."""

import json
import shutil
import threading
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import bukva
from bukva.api.forms import export_batch, fill_batch, print_form
from bukva.cli.forms import app
from bukva.forms.batch import Batch, NotFound
from bukva.forms.records import Place
from bukva.forms.template import load_template
from bukva.forms.values import BrokenRule
from bukva.messages import code_of, words
from tests.forms.stand_in import BLANK, Reader, page, picture, png, read, rows, save, standing_in, template  # noqa: F401

pytestmark = pytest.mark.usefixtures("standing_in")
NAME, SUM = 'name = "name"', 'name = "sum"'


@pytest.fixture
def form():
    return template("form.toml", NAME, SUM)


def person(name, amount="1", **more):
    return page(name=name, sum=amount, **more)


def command(line):
    return CliRunner().invoke(app, line.split())


def fill(form, scans, **options):
    return fill_batch("b.db", form, scans, jobs=1, **options)


def table():
    with Batch("b.db") as batch:
        return rows(batch.records())


@pytest.mark.parametrize("batch", [None, "b.db"])
def test_blanks_copies_failures_and_two_forms_a_scan_are_all_found(form, batch):
    save("s.tif", BLANK, person("А") + person("Б"), BLANK, page(title="other"), person("А") + person("Б"))
    first, second, failed, copy = read(form, "s.tif", batch=batch)
    assert rows([first, second, failed]) == [("ok", "А", "1"), ("ok", "Б", "1"), ("failed",)]
    assert (first.blanks, second.blanks) == ((Place("s.tif", 1),), (Place("s.tif", 3),))
    assert (copy.status, copy.page, copy.copy_of, copy.fields["sum"].value) == (
        "review",
        5,
        Place("s.tif", 2),
        "",
    )
    assert words(copy.reason, "ru").startswith("копия")


def test_each_kind_of_table_lists_the_blank_pages(form):
    save("s.tif", person("А"), BLANK)
    for suffix in ("csv", "xlsx", "jsonl"):
        done = command(f"read form.toml s.tif -o out.{suffix}")
        assert done.exit_code == 0 and "s.tif: blank page 2" in done.stderr
    assert Path("out.pages.csv").read_text("utf-8-sig").split()[1:] == [
        "s.tif;1;read;s.tif;1",
        "s.tif;2;blank;;",
    ]
    assert ("s.tif", 2, "blank", None, None) in openpyxl.load_workbook("out.xlsx")["pages"].values
    assert json.loads(Path("out.jsonl").read_text("utf-8"))["blanks"] == [{"file": "s.tif", "page": 2}]


def test_records_come_before_the_last_file_is_read(form):
    seen = []
    files = [save(f"{number}.tif", person("А", str(number))) for number in range(5)]
    next(bukva.read_forms(form, files, jobs=1, progress=lambda progress: seen.append(progress.read)))
    assert max(seen) < 3


def test_pictures_in_memory_are_read_and_known_again(form):
    given = [png(person("А")), ("б.png", png(person("Б"))), np.array(picture(person("В"))), b""]
    for _ in range(2):
        records = read(form, iter(given), batch="b.db")
        assert [(each.file, each.status) for each in records] == [
            ("<image 1>", "ok"),
            ("б.png", "ok"),
            ("<image 3>", "ok"),
            ("<image 4>", "failed"),
        ]
    assert rows(read(form, given[0])) == [("ok", "А", "1")]


def test_a_fault_on_one_page_fails_that_page(form):
    picture(person("А")).rotate(180).save("odd.png")  # which the stand-in chokes on
    failed, good = read(form, ["odd.png", save("s.tif", person("Б"))])
    assert (code_of(failed.reason), good.status) == ("batch.fault", "ok")


def test_names_follow_moved_and_swapped_files_without_reading_them(form):
    fill(form, [save("in/1.tif", person("А")), save("in/2.tif", person("Б"))])
    Path("in/1.tif").rename("done.tif")
    Path("in/2.tif").rename("in/1.tif")
    save("in/2.tif", person("В"))
    assert fill(form, ["in", "done.tif"]).read == 1
    with Batch("b.db") as batch:
        assert [Path(each.file).as_posix() for each in batch.forms()] == ["done.tif", "in/1.tif", "in/2.tif"]


def test_a_failure_stays_until_it_is_mended_or_forgotten(form):
    save("a/1.tif", page(title="other"))
    Path("a/2.tif").write_text("damaged")
    fill(form, ["a", "mistyped"])
    assert (
        fill(form, save("b/1.tif", person("А"))).read == 2
    )  # what could not be opened is quick to try again
    assert table() == [("failed",), ("failed",), ("ok", "А", "1")]
    fill(form, save("a/2.tif", person("Б")))
    assert table() == [("failed",), ("ok", "А", "1"), ("ok", "Б", "1")]
    assert [command(f"forget b.db {name}").exit_code for name in ("a/1.tif", "b/1.tif")] == [0, 1]
    assert table() == [("ok", "А", "1"), ("ok", "Б", "1")]


def test_another_stack_under_an_old_name_mends_no_failure(form):
    fill(form, save("scan.tif", person("А"), page(title="torn")))
    fill(form, save("scan.tif", person("Б")))
    assert table() == [("ok", "А", "1"), ("failed",), ("ok", "Б", "1")]


def test_failures_are_tried_again_when_the_template_or_the_program_changes(form, monkeypatch):
    fill(form, save("s.tif", person("А", title="Т"), person("Б", title="Т", doubt="the year differs")))
    assert fill(form, []).read == 0
    monkeypatch.setattr("bukva.forms.plan._program", lambda: b"next")
    assert fill(form, []).read == 2 and table() == [("failed",)] * 2
    fill(template("form.toml", NAME, SUM, title="Т"), [])
    assert table() == [("ok", "А", "1"), ("review", "Б", "1")]
    with Batch("b.db") as batch:
        assert batch.confirm(2).status == "ok"


def test_changed_rules_apply_to_readings_and_corrections(form):
    fill(form, save("s.tif", person("А", "1"), person("Б", "22"), person("В", "33")))
    with Batch("b.db") as batch:
        batch.correct(batch.fields(3)[1].id, "3", 0)
        assert fill(template("form.toml", NAME, SUM + ', pattern = ".."'), "s.tif").read == 0
        assert table() == [("review", "А", "1"), ("ok", "Б", "22"), ("review", "В", "3")]
        broken = batch.next_doubtful()
        assert code_of(broken.reason) == "values.pattern"
        with pytest.raises(BrokenRule):
            batch.accept(broken.id, broken.revision)
        assert not batch.accept(broken.id, broken.revision, force=True).pending
    fill(form, save("t.tif", person("Г", "4")))
    fill(template("form.toml", NAME, SUM), [])
    assert [row[0] for row in table()] == ["ok"] * 4


@pytest.mark.parametrize("at_once", [1, 64])
def test_a_page_that_turns_up_in_another_file_is_read_by_the_present_template(at_once, monkeypatch):
    monkeypatch.setattr(
        "bukva.forms.run.PAGES_AT_ONCE", at_once
    )  # stored before the run looks back, or after
    fill(template("form.toml", NAME, SUM + ', pattern = ".."'), save("s.tif", person("А", more="5")))
    save("s.tif", person("А", more="5"), person("Б", more="6"))
    fill(template("form.toml", NAME, SUM, 'name = "more"'), "s.tif")
    assert table() == [("ok", "А", "1", "5"), ("ok", "Б", "1", "6")]


def test_no_doubt_names_a_rule_that_is_gone_even_before_the_page_is_read_again():
    def reason_under(rule):
        with Batch("b.db", load_template(template("form.toml", NAME, SUM + rule))) as batch:
            return batch.fields(1)[1].reason

    fill(template("form.toml", NAME, SUM + ', pattern = "[2-5]"'), save("s.tif", person("А")))
    assert "[6-9]" in reason_under(', pattern = "[6-9]"')
    assert code_of(reason_under(', one_of = ["2", "3"]')) == "values.unlisted"
    assert code_of(reason_under("")) == "batch.unread"
    fill("form.toml", [])
    assert table() == [("ok", "А", "1")]


@pytest.mark.parametrize("rule", ['pattern = "[0-5]"', 'one_of = ["1", "2"]', "min_confidence = 0.99"])
def test_a_reading_that_a_rule_may_have_steered_does_not_outlast_it(rule):
    fill(template("form.toml", NAME, f"{SUM}, {rule}"), save("s.tif", person("А?", "1?")))
    fill(template("form.toml", NAME, SUM), [], model="better")
    with Batch("b.db") as batch:
        assert [field.pending for field in batch.fields(1)] == [True, False]


def test_corrections_follow_renamed_fields_and_come_back_with_removed_ones(form):
    fill(form, save("s.tif", person("А", who="Я", more="5")))
    Path("s.tif").unlink()  # so the stored picture is read
    with Batch("b.db") as batch:
        for field, typed in zip(batch.fields(1), "Б2", strict=True):
            batch.correct(field.id, typed, 0)
    fill(template("form.toml", 'name = "who"', 'name = "more", at = [90, 90]'), [])
    assert table() == [("ok", "Б", "5")]
    fill(template("form.toml", NAME, SUM), [])
    assert table() == [("ok", "Б", "2")]


def test_a_new_model_reads_only_what_was_not_reviewed(form):
    fill(form, save("s.tif", person("А?", "1?")))
    with Batch("b.db") as batch:
        batch.correct(batch.fields(1)[0].id, "Б", 0)
    assert fill(form, [], model="better").read == 0
    fill(form, [], model="better", reread=True)
    assert table() == [("ok", "Б", "1")]


def test_a_run_stops_when_asked_and_goes_on(form):
    stop, scans = threading.Event(), save("s.tif", *(person("А", str(number)) for number in range(6)))
    assert fill(form, scans, stop=stop, progress=lambda so_far: so_far.read == 2 and stop.set()).read == 3
    assert len(table()) == 3 and fill(form, scans).read == 3 and len(table()) == 6


def test_a_mixed_stack_goes_to_its_templates_in_one_batch():
    template("forms/б.toml", NAME, title="Б")
    save("s.tif", person("А", title="Б"), page(1, "А", name="Я", code="BK"), page(2, "А", sum="7", code="BK"))
    assert rows(read("forms", "s.tif", batch="b.db")) == [("ok", "А"), ("failed",), ("failed",)]
    template("forms/а.toml", NAME, SUM + ", page = 2", title="А")
    assert command("read forms s.tif --batch b.db -o out.xlsx").exit_code == 0
    book = openpyxl.load_workbook("out.xlsx")
    assert [list(book[name].values)[1][4:] for name in "аб"] == [("Я", "7"), ("А",)]
    assert [each.template_name for each in read("forms/а.toml", [], batch="b.db")] == ["б", "а"]


def test_scores_and_the_queue_follow_corrections_and_the_key():
    exam = template("exam.toml", *(f'name = "a{task}", type = "digits"' for task in (1, 2)))
    Path("key.csv").write_text("a1;a2\n12;55\n")
    (record,) = read(exam, save("s.tif", page(a1="12?", a2="31?")), batch="b.db", key="key.csv")
    assert (record.score, record.fields["a1"].doubtful, record.fields["a2"].harmless) == (1, True, True)
    with Batch("b.db") as batch:
        assert batch.counts().pending == 1
        batch.correct(batch.next_doubtful().id, "19", 0)
        assert (batch.form(1).score, batch.form(1).status) == (0, "ok")
        Path("key.csv").write_text("a1;a2\n19;39\n")
        export_batch("b.db", "out.jsonl", "key.csv")
        assert (batch.form(1).score, batch.next_doubtful().field.name) == (1, "a2")


def test_the_table_is_sorted_filtered_searched_and_paged(form):
    people = [
        person("ЁЖ", "10"),
        person("УЖ?", "9"),
        page(title="other"),
        person("КОТ", "-1,5"),
        person("ЁЖ", "10"),
    ]
    fill(form, save("s.tif", *people))
    with Batch("b.db") as batch:

        def ids(*paging, **options):
            found = batch.table(*paging, **options)
            return [row.form.id for row in found.rows], found.total

        assert ids(sort="sum") == ([4, 2, 1, 3, 5], 5)
        assert [ids(at, 2, sort="sum", descending=True)[0] for at in (0, 2, 4, 6)] == [
            [1, 2],
            [4, 3],
            [5],
            [],
        ]
        assert ids(search="еж") == ([1], 1) and ids(search="ж", status="review", sort="file") == ([2], 1)
        assert ids(search="%") == ([], 0) and ids(status="copy") == ([5], 1)
        assert batch.picture(batch.pages("copy")[0].id) == batch.page_image(1)
        assert batch.next_field(batch.fields(2)[-1].id) == batch.fields(4)[0]
        with pytest.raises(NotFound):
            batch.table(sort="id; DROP TABLE forms")


def test_reviews_are_undone_and_redone(form):
    fill(form, save("s.tif", person("А?")))
    with Batch("b.db") as batch:
        field = batch.correct(batch.correct(1, "Б", 0).id, "В", 1)
        for step, value in zip(
            [batch.undo, batch.undo, batch.redo, batch.redo, batch.undo], "БАБВБ", strict=True
        ):
            field = step(1, field.revision)
            assert (field.value, field.pending, field.can_redo) == (value, value == "А", value != "В")
        assert not batch.correct(1, "Г", field.revision).can_redo


def test_doubtful_characters_are_grouped_and_settled(form):
    fill(form, save("s.tif", person("А", "13?"), person("Б", "23?"), person("В?")))
    with Batch("b.db") as batch:
        assert batch.doubtful_characters() == {"3": 2, "В": 1}
        first, second = batch.characters("3")
        assert batch.character_image(first.field, first.index).startswith(b"\x89PNG")
        assert not batch.settle(first.field, first.index, "7").pending
        assert batch.settle(first.field, first.index, None).pending and len(batch.characters("3")) == 2
        batch.settle(first.field, first.index, "8")
        batch.accept(second.field, second.revision)
        assert batch.doubtful_characters() == {"В": 1}
    assert table()[:2] == [("ok", "А", "18"), ("ok", "Б", "23")]


def test_deleting_leaves_nothing_in_the_file(form):
    save("in/СЕКРЕТ.tif", person("ТАЙНА?"))
    shutil.copy("in/СЕКРЕТ.tif", "in/я.tif")
    save("in/1.tif", person("А"), person("ТАЙНА", "2"))
    fill(form, "in")
    with Batch("b.db") as batch:
        batch.correct(batch.next_doubtful().id, "ПАРОЛЬ", 0)
        traces = [word.encode() for word in ("СЕКРЕТ", "ТАЙНА", "ПАРОЛЬ")] + [batch.picture(3)]
        assert all(trace in Path("b.db").read_bytes() for trace in traces)
        assert batch.delete(2) == []
        for file in batch.delete(3):
            file.unlink()
    fill(form, "in")
    assert table() == [("ok", "А", "1")]
    assert not any(trace in Path("b.db").read_bytes() for trace in traces)


def test_no_command_destroys_what_a_user_made():
    Path("names.csv").write_text("А\n", "utf-8")
    template("form.toml", NAME + ', one_of = "names.csv"')
    Path("key.csv").write_text("name\nА\n", "utf-8")
    save("s.tif", person("А"))
    assert [command("read form.toml s.tif -o out.csv --batch b.db").exit_code for _ in range(2)] == [0, 0]
    before = {file: file.read_bytes() for file in Path().iterdir()}
    for line in (
        "read form.toml s.tif -o names.csv",
        "read form.toml s.tif -o key.csv --key key.csv",
        "read form.toml out.csv -o out.csv",
        "read form.toml s.tif -o new.csv --batch new.csv",
        "read form.toml s.tif -o new.csv --batch s.tif",
        "read form.toml mistyped -o out.csv",
        "export b.db -o key.csv --key key.csv",
        "export b.db -o names.csv",
    ):
        assert isinstance(command(line).exception, bukva.BukvaError), line
        assert {file: file.read_bytes() for file in Path().iterdir()} == before, line
    for line in ("read form.toml s.tif -o out.csv", "export b.db -o out.csv"):
        Path("out.csv").write_text(line)
        assert command(line).exit_code == 0
        assert line in [file.read_text("utf-8-sig") for file in Path().glob("out (*).csv")]


def test_a_blank_is_not_printed_over_its_own_background(form):
    print_form(form, "blank.pdf")
    Path("own.toml").write_text('background = "blank.pdf"\n' + Path(form).read_text("utf-8"), "utf-8")
    with pytest.raises(bukva.UsageError):
        print_form("own.toml", "blank.pdf", copies=2)
