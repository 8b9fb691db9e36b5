"""Reviewing by field and by character, and teaching, in Chromium."""

import openpyxl
import pytest
from playwright.sync_api import expect

import bukva
from bukva.forms.batch import Batch
from tests.web.cards import CARD, failure, load, stock


@pytest.fixture
def open_review(open_page, site, batch):
    url = site(batch)

    def open_(field="", **options):
        page = open_page(f"{url}#review/{field}" if field else url, **options)
        expect(page.locator("#work")).to_have_attribute("aria-busy", "false")
        return page

    return open_


def press(page, *keys, typing=""):
    page.keyboard.type(typing)
    for key in keys:
        if key == "Enter" and not typing:
            page.wait_for_timeout(450)  # sooner, it would be a double press
        page.keyboard.press(key)
        expect(page.locator("#work")).to_have_attribute("aria-busy", "false")


def told(page):
    return expect(page.locator("#review-message"))


def test_review_by_keyboard_alone(open_review, batch, ids):
    page = open_review()
    expect(page.locator("#reason")).to_have_text("not a real date")
    press(page, "F2")
    expect(page.locator("#page-picture img")).to_be_visible()
    press(page, "F2", "Enter")
    told(page).to_contain_text("Not saved: not a real date")
    assert batch.field(ids.born1).correction is None
    press(page, "Shift+Enter")
    assert batch.field(ids.born1).correction == "55551990"

    expect(page.locator(".letters mark")).to_have_text(["О"])
    press(page, "Enter")
    press(page, "Enter", typing="123")
    told(page).to_contain_text("10 or 12 digits")
    press(page, "PageDown")  # what is typed is not dropped
    expect(page.locator("#value")).to_have_value("123")
    press(page, "Shift+Enter", "Enter", "Enter")
    expect(page.locator("#done-title")).to_have_text("1 page needs your decision")

    page.reload()
    expect(page.locator("#done")).to_be_visible()
    press(page, *["Control+z"] * 5)
    assert batch.counts().reviewed == 0

    press(page, "ArrowUp")  # to a field that is not doubtful
    press(page, "Enter", typing="алла")
    press(page, "ArrowDown", "ArrowDown", "0", "Enter", "4", "Enter")
    assert [batch.field(each).correction for each in (ids.name1, ids.agreed1, ids.mark1)] == [
        "АЛЛА",
        False,
        "4",
    ]
    with page.expect_download() as download:
        page.click("#review-exports >> text=Excel")
    with download.value.path().open("rb") as table:
        assert "АЛЛА" in [cell.value for cell in openpyxl.load_workbook(table).active[2]]


def test_typing_is_saved_whatever_was_clicked_and_however_early(open_review, batch, ids):
    page = open_review()
    for clicked, name in (("#field-picture", "born1"), ("#filters [value=review]", "name2")):
        page.click(clicked)
        press(page, "Enter", typing={"born1": "5.5.1990", "name2": "ГЛЕБ"}[name])
    assert [batch.field(each).correction for each in (ids.born1, ids.name2)] == ["1990-05-05", "ГЛЕБ"]

    held = []
    page.route("**/next?*", lambda route: held.append(route))
    page.keyboard.type("7707083893")
    with page.expect_request("**/next?*"):
        page.keyboard.press("Enter")
    page.keyboard.type("12")  # for the next field, which is still on its way
    page.keyboard.press("Enter")
    held[0].continue_()
    expect(page.locator("#field-label")).to_have_text("Улица")
    expect(page.locator("#value")).to_have_value("12")
    assert [batch.field(each).correction for each in (ids.inn2, ids.street2)] == ["7707083893", None]


def test_a_double_press_accepts_one_field(open_review, batch, ids):
    page = open_review(ids.street2)
    page.evaluate(
        "Object.defineProperty(Event.prototype, 'timeStamp', {get: () => 1000})"
    )  # however slow the test
    press(page, "Enter", "Enter")
    assert batch.counts().reviewed == 1
    press(page, "PageUp")
    expect(page.locator("#field-label")).to_have_text("Улица")  # the one just saved, and no doubtful one


def test_the_english_layout_gives_the_russian_that_was_meant(open_review, batch, ids):
    page = open_review(ids.name2)
    press(page, "Enter", typing=",jhz")
    press(page, "PageDown")
    press(page, "Enter", typing="vbhf 5")
    told(page).to_contain_text("English keyboard layout")
    page.click("#retype")
    press(page, "Enter")
    assert [batch.field(each).correction for each in (ids.name2, ids.street2)] == ["БОРЯ", "МИРА 5"]


def test_undo_takes_back_the_change_on_show_and_can_be_redone(open_review, batch, ids):
    page = open_review()
    press(page, "Enter", typing="5.5.1990")
    batch.correct(ids.name2, "ГЛЕБ", 0)  # in another tab
    press(page, "Enter", typing="ОЛЕГ")
    told(page).to_contain_text("is now: ГЛЕБ")
    press(page, "Control+z")
    expect(page.locator("#value")).to_have_value("ГЛЕБ")
    press(page, "Control+z")
    told(page).to_have_text("Undone. Имя: was ГЛЕБ, and is now БОРИС.")
    press(page, "Control+y")
    assert batch.field(ids.name2).correction == "ГЛЕБ"

    page.click("#revert")
    told(page).to_contain_text("taken back")
    press(page, "Control+z")
    told(page).to_have_text("Restored. Имя: ГЛЕБ")
    press(page, "Control+y")
    assert [batch.field(each).correction for each in (ids.born1, ids.name2)] == ["1990-05-05", None]


def test_an_edit_survives_and_a_failed_export_is_told(open_review, ids):
    page = open_review(ids.inn2)
    page.on("dialog", lambda dialog: dialog.accept())
    page.keyboard.type("77")
    page.click("#review-exports >> text=CSV")
    told(page).to_contain_text("not saved")
    page.click("#steps >> text=Results")
    page.click("#language")
    expect(page.locator("#original")).to_contain_text("Прочитано")
    page.reload()
    expect(page.locator("#reason")).to_contain_text("цифр")
    expect(page.locator("#value")).to_have_value("77")

    page.context.set_offline(True)
    press(page, "Shift+Enter")
    told(page).to_contain_text("Не сохранено: Программа не отвечает")
    press(page, "Escape")
    page.click("#review-exports >> text=CSV")
    expect(page.locator("#page-message")).to_contain_text("Программа не отвечает")


@pytest.mark.parametrize("width", [320, 390])
def test_a_long_field_and_a_stray_letter_on_a_phone(open_review, batch, ids, width):
    page = open_review(ids.street2, locale="ru", phone=width)
    expect(page.locator("#batch-title")).to_have_text("Карточка <b>гостя</b>")
    rows = page.locator("#field-picture img").all()
    first, last = (row.bounding_box() for row in (rows[0], rows[-1]))
    assert first["x"] > 0 and last["x"] + last["width"] < width
    assert page.evaluate("(text => text.scrollHeight <= text.clientHeight)(document.getElementById('value'))")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.keyboard.insert_text("ъ")
    page.tap("#discard")
    page.tap("#submit")
    told(page).to_contain_text("Сохранено")
    assert batch.field(ids.street2).correction == "БОЛЬШАЯ СЕРПУХОВСКАЯ 128"
    page.tap("#filters [value=failed]")
    page.tap("#forms >> text=<img src=x>.png")
    expect(page.locator("#reason")).to_contain_text("не изображение")


def test_a_batch_of_failures_says_so(open_page, site, tmp_path):
    with Batch(stock(tmp_path / "failed.db", load(CARD), [failure("1.png")])) as batch:
        page = open_page(site(batch))
        expect(page.locator("#done-title")).to_have_text("No page could be read")
        page.click("#done-link")
        expect(page.locator(".group")).to_contain_text("not a picture or a PDF")


def test_strangers_are_picked_from_the_sheet_of_one_character(open_review, batch, ids):
    page = open_review()
    page.click("#tabs >> text=By character")
    expect(page.locator("#sheet-title")).to_have_text("All these were read as О")
    _, street, zoya = page.locator(".tile img").all()
    street.click()
    page.keyboard.type("f")  # any script may stand in a text
    page.keyboard.type("е")
    zoya.click()
    page.click("#sheet-accept")
    expect(page.locator("#sheet-message")).to_have_text("Characters saved: 2.")
    assert [batch.field(each).correction for each in (ids.name2, ids.name3)] == ["БОРИС", None]
    page.click("#sheet-undo")
    expect(page.locator(".tile")).to_have_count(3)
    assert batch.counts().reviewed == 0

    street.click()
    page.keyboard.type("е")
    page.click("#sheet-accept")
    expect(page.locator("#sheet-title")).to_have_text("All these were read as А")
    page.evaluate(f"location.hash = 'review/{ids.street2}'")  # half settled, it starts from what was settled
    expect(page.locator("#value")).to_have_value("БЕЛЬШАЯ СЕРПУХОВСКАЯ 128")
    press(page, "Enter")
    assert batch.field(ids.street2).correction == "БЕЛЬШАЯ СЕРПУХОВСКАЯ 128"


def test_teaching_takes_a_value_of_another_length_and_says_what_it_learnt(open_review, ids, tmp_path):
    page = open_review(ids.name2)
    press(page, "Enter", typing="БОРИСЫЧ")
    page.click("#tabs >> text=Teach")
    expect(page.locator("#teach-count")).to_have_text("Fields reviewed: 1")
    with page.expect_download(timeout=600_000) as download:
        page.click("#teach-start")
    expect(page.locator("#teach-message")).to_contain_text("1 field")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert bukva.Model.load(tmp_path / "mine.bukva").labels == bukva.Model.bundled().labels
