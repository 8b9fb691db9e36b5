"""Which pages are one form."""

import random
import shutil
from pathlib import Path

import pytest

import bukva
from bukva.forms.batch import Batch
from bukva.messages import code_of
from tests.forms.stand_in import BLANK, page, read, rows, save, standing_in, template  # noqa: F401

pytestmark = pytest.mark.usefixtures("standing_in")


@pytest.fixture
def two():
    return template("two.toml", 'name = "name"', 'name = "sum", page = 2')


@pytest.fixture
def numbered():
    numbers = [f'name = "n{n}", page = {n}, identifies = true' for n in (1, 2)]
    return template("numbered.toml", 'name = "name"', 'name = "sum", page = 2', *numbers)


def front(person, **more):
    return page(1, name=f"А{person}", **more)


def back(person, **more):
    return page(2, sum=f"Б{person}", **more)


def whole(status, *people):
    return [(status, f"А{person}", f"Б{person}") for person in people]


@pytest.mark.parametrize("batch", [None, "batch.db"])
def test_order_alone_is_never_ok(two, batch):
    save("doublefeed.tif", front(1), back(2), front(3), BLANK, back(3))
    save("reversed.tif", back(5), front(5), back(4), front(4))
    records = read(two, ["doublefeed.tif", "reversed.tif"], batch=batch)
    assert rows(records) == [("review", "А1", "Б2"), *whole("review", 3, 5, 4)]
    assert {code_of(record.reason) for record in records} == {"batch.by_order"}
    assert [place.page for place in records[1].pages] == [3, 5]


@pytest.mark.parametrize("batch", [None, "batch.db"])
def test_a_file_or_folder_of_one_whole_form_is_a_form(two, batch):
    save("in/1.tif", front(1), BLANK)
    save("in/2.tif", back(2), front(2), BLANK)
    for name, scan in {"a/2": front(3), "a/1": back(3), "b/1": front(4), "c/2": back(5)}.items():
        save(f"in/{name}.tif", scan)
    expected = [("review", "А1", ""), *whole("ok", 2, 3), ("review", "А4", ""), ("review", "", "Б5")]
    assert rows(read(two, "in", batch=batch)) == expected


def test_a_failed_page_makes_a_stack_longer(two):
    save("s.tif", front(1), page(title="torn"), back(2))
    assert rows(read(two, "s.tif")) == [("review", "А1", ""), ("failed",), ("review", "", "Б2")]


def test_a_folder_that_grows_into_a_stack_is_doubted_but_one_that_moves_is_not(two):
    for name, scan in {"a/1": front(1), "a/2": back(1), "b/3": front(2), "b/4": back(2)}.items():
        save(f"in/{name}.tif", scan)
    assert rows(read(two, "in", batch="b.db")) == whole("ok", 1, 2)
    save("in/a/5.tif", front(3))
    for name, new in (("3", "z"), ("4", "0")):
        Path(f"in/b/{name}.tif").rename(f"in/a/{new}.tif")
    assert rows(read(two, "in", batch="b.db")) == [*whole("review", 1), *whole("ok", 2), ("review", "А3", "")]


@pytest.mark.parametrize("runs", [0, 1, 4])
def test_codes_join_pages_in_any_order_file_or_run(two, runs):
    scans = [side(person, code=f"BK{person}") for person in range(6) for side in (front, back)]
    random.Random(1).shuffle(scans)
    files = [save(f"{n}/s.tif", *scans[n::4]) for n in range(4)]
    for some in [[file] for file in files] if runs > 1 else [files]:
        records = read(two, some, batch="b.db" if runs else None)
    assert sorted(rows(records)) == whole("ok", *range(6))


def test_different_codes_part_even_a_file_of_one_form(two):
    save("s.tif", front(1, code="BK1"), back(2, code="BK2"))
    assert rows(read(two, "s.tif")) == [("review", "А1", ""), ("review", "", "Б2")]


def test_a_photocopied_code_proves_nothing_even_afterwards(two):
    save("1.tif", front(1, code="BK"), back(2, code="BK"), front(3, code="BK3"), back(3, code="BK3"))
    read(two, "1.tif", batch="b.db")
    save("2.tif", front(4, code="BK"), back(4, code="BK"))
    assert rows(read(two, "2.tif", batch="b.db")) == [("review", "А1", "Б2"), *whole("ok", 3, 4)]


def test_a_doubtful_number_joins_once_it_is_reviewed(numbered):
    save("s.tif", front(1, n1="1"), front(2, n1="2"), back(2, n2="2"), back(1, n2="7?"))
    assert [row[:3] for row in rows(read(numbered, "s.tif", batch="b.db"))] == [
        ("review", "А1", ""),
        *whole("ok", 2),
        ("review", "", "Б1"),
    ]
    with Batch("b.db") as batch:
        number = batch.fields(batch.forms()[-1].id)[-1]
        assert batch.correct(number.id, "1", 0).form == 1
        assert [row[:3] for row in rows(batch.records())] == whole("ok", 1, 2)
        batch.undo(number.id, 1)
        assert batch.counts().unmatched == 2


def test_numbers_that_differ_overrule_a_code(numbered):
    save("s.tif", front(1, n1="1", code="BK"), back(2, n2="2", code="BK"))
    assert [record.status for record in read(numbered, "s.tif")] == ["review", "review"]


def test_a_sheet_scanned_a_second_time_is_not_ok_twice(numbered):
    for name in "ab":  # the second scan has other pixels
        save(f"{name}.tif", front(1, n1="1", grain=name), back(1, n2="1", grain=name))
    first, second = read(numbered, ["a.tif", "b.tif"])
    assert (first.status, second.status, second.reason) == (
        "ok",
        "review",
        "has the same number as a.tif, page 1",
    )
    one = template("one.toml", 'name = "name"')
    save("c.tif", front(1, code="BK"), front(2, code="BK"), front(1, code="BK", grain="c"))
    assert [record.status for record in read(one, "c.tif")] == ["ok", "ok", "review"]


def test_an_inserted_page_finds_its_place(two):
    save("s.tif", front(1), back(2))
    assert rows(read(two, "s.tif", batch="b.db")) == [("ok", "А1", "Б2")]
    save("s.tif", front(1), back(1), front(2), back(2))
    assert rows(read(two, "s.tif", batch="b.db")) == whole("review", 1, 2)


def test_what_a_person_joins_parts_and_confirms_outlasts_later_runs(two):
    scans = [front(1), back(2), front(3), back(3), front(4), back(4), back(1), front(2)]
    read(two, save("s.tif", *scans), batch="b.db")
    with Batch("b.db") as batch:
        with pytest.raises(bukva.UsageError, match="different pages"):
            batch.join(1, 3)
        assert batch.part(2).unmatched and batch.counts().unmatched == 4
        assert [each.number for each in batch.pages("unmatched")] == [1, 2, 7, 8]
        assert (batch.join(7, 1).status, batch.join(2, 8).id) == ("ok", 2)
        assert batch.confirm(3).status == "ok" and batch.unconfirm(3).unconfirmed
        assert batch.confirm_file(5) == 2
    shutil.move(save("s.tif", *scans[::-1]), "t.tif")
    assert rows(read(two, "t.tif", batch="b.db")) == whole("ok", 1, 2, 3, 4)


def test_what_was_typed_for_a_missing_page_stays_but_an_accepted_gap_hides_nothing(two):
    read(two, save("1.tif", front(1, code="BK1"), front(2, code="BK2")), batch="b.db")
    with Batch("b.db") as batch:
        batch.correct(batch.fields(1)[1].id, "5", 0)
        batch.accept(batch.fields(2)[1].id, 0)
        assert batch.counts().ok == 2
    records = read(two, save("2.tif", back(1, code="BK1"), back(2, code="BK2")), batch="b.db")
    assert rows(records) == [("ok", "А1", "5"), *whole("ok", 2)]
    with Batch("b.db") as batch:
        assert batch.undo(batch.fields(1)[1].id, 1).value == "Б1"
