"""The Review and Teach views, in Chromium."""

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import bukva
from bukva.forms.batch.samples import reviewed_glyphs

NAME, BORN, AGREED, INN = 1, 2, 4, 7


@pytest.fixture
def server(serve, batch_path):
    return serve("--batch", batch_path)


@pytest.fixture
def open_review(open_page, server):
    def open_(**options):
        page = open_page(server.url, **options)
        expect(page.locator("#field-label")).to_have_text("Дата")
        return page

    return open_


def press(page, *keys, typing=""):
    page.keyboard.type(typing)
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("#work")).to_have_attribute("aria-busy", "false")


def test_review_by_keyboard_alone(open_review, batch):
    page = open_review()
    expect(page.locator("#reason")).to_have_text("not a real date")
    expect(page.locator(".letters mark")).to_have_text(list("55551990"))  # this field trusts no character
    press(page, "F2")
    expect(page.locator("#page-picture img")).to_be_visible()
    press(page, "F2", "Enter")
    assert batch.field(BORN).correction == "55551990"
    expect(page.locator("#reason")).to_have_text("wrong check digit")
    expect(page.locator(".letters b")).to_have_text(list("7707083894"))

    press(page, "Enter", typing="123")
    expect(page.locator("#review-message")).to_contain_text("10 or 12 digits")
    press(page, "PageDown")  # what is typed is not dropped
    expect(page.locator("#value")).to_have_value("123")
    press(page, "Shift+Enter")
    assert batch.field(INN).correction == "123"
    expect(page.locator("#done")).to_be_visible()

    page.reload()
    expect(page.locator("#done")).to_be_visible()
    press(page, "Control+z")
    assert batch.field(INN).correction is None
    press(page, "Control+z")
    assert batch.field(BORN).correction is None

    press(page, "ArrowUp")  # to a field that is not doubtful
    press(page, "Enter", typing="алла")
    press(page, "ArrowDown", "ArrowDown", "0", "Enter")
    assert [batch.field(each).correction for each in (NAME, AGREED)] == ["АЛЛА", False]
    with page.expect_download() as download:
        page.click("text=XLSX")
    with download.value.path().open("rb") as table:
        assert openpyxl.load_workbook(table).active["E2"].value == "АЛЛА"


def test_two_tabs_never_overwrite_each_other_silently(open_review, batch, server):
    one, other = open_review(), open_review()
    press(one, "Enter", typing="5.5.1990")
    press(other, "Enter", typing="6.6.1990")
    expect(other.locator("#review-message")).to_contain_text("is now: 05.05.1990")
    assert batch.field(BORN).value == "1990-05-05"
    press(other, "Enter")  # now knowingly
    press(one, "Control+z")
    expect(one.locator("#review-message")).to_contain_text("is now: 06.06.1990")
    assert batch.field(BORN).value == "1990-06-06"

    server.kill()
    press(other, "Enter", typing="7707083893")
    expect(other.locator("#review-message")).to_contain_text("Not saved")
    expect(other.locator("#value")).to_have_value("7707083893")


def test_failed_pages_and_markup_on_a_russian_phone(open_review):
    page = open_review(locale="ru", viewport={"width": 360, "height": 740})
    expect(page.locator("#reason")).to_have_text("такой даты нет")
    expect(page.locator("#batch-title")).to_have_text("Карточка <b>гостя</b>")
    press(page, "Shift+Enter", typing="<u>1</u>")
    expect(page.locator("#review-message")).to_contain_text("<U>1</U>")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("#filters [value=failed]")
    expect(page.locator("#forms button")).to_have_text(
        ["<img src=x>.pngэто не изображение и не PDF, или файл повреждён"]
    )
    page.click("#forms button")
    expect(page.locator("#form-name")).to_contain_text("<img src=x>.png")


def test_teaching_gives_a_model_that_has_learnt_the_correction(open_review, batch, tmp_path):
    page = open_review()
    press(page, "ArrowUp")
    press(page, "Enter", typing="АНПА")
    page.click("nav >> text=Teach")
    expect(page.locator("#teach-count")).to_have_text("Fields reviewed: 1")
    with page.expect_download(timeout=120_000) as download:
        page.click("#teach-start")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    (glyph,) = [ink for ink, label in reviewed_glyphs(batch) if label == "П"]
    before, after = (
        np.ravel(model.score_ink([glyph]))[model.labels.index("П")]
        for model in (bukva.Model.bundled(), bukva.Model.load(tmp_path / "mine.bukva"))
    )
    assert after > 2 * before
