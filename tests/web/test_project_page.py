"""Projects, scans, the table, the pages and an exam, in Chromium."""

import re
from dataclasses import replace
from types import SimpleNamespace

import openpyxl
import pytest
from playwright.sync_api import expect

from bukva.api import training
from bukva.forms.records import Scan, Sheet
from bukva.messages import Message
from bukva.web import phone
from tests.web.cards import CARD, load, sheet, stock

TWO_PAGES = """
page = [148, 105]
field = [
    { name = "name", type = "letters", at = [20, 48], cells = 10 },
    { name = "answer", type = "digits", at = [20, 48], cells = 5, repeat = 2, step = [0, 12], page = 2 },
]
"""


def answer(page, text=None):
    if text:
        page.fill("#question-answer", text)
    page.click("#question-yes")


def column(page, number):
    return expect(page.locator(f"#table tbody td:nth-child({number})"))


def test_the_example_is_one_click_away_and_its_workbook_opens(open_page, site, workspace, tmp_path):
    page = open_page(site(), locale="ru")
    page.click("#project-example")
    expect(page.locator("#table tbody tr")).to_have_count(12, timeout=600_000)
    expect(page.locator("#table th").nth(2)).to_have_text("Балл")
    page.click("#tabs >> text=Ключ и баллы")
    expect(page.locator("#tasks tbody tr")).to_have_count(16)
    with page.expect_download() as download:
        page.click("#exam-exports >> text=Excel")
    download.value.save_as(book := tmp_path / download.value.suggested_filename)
    assert book.name == "Пример контрольной.xlsx"
    pupils, tasks = openpyxl.load_workbook(book).worksheets
    assert not re.search("[a-z]", " ".join(cell.value for cell in (*pupils[1], *pupils["C"], *tasks[1])))

    page.click("#to-projects")
    page.click("text=Переименовать")
    answer(page, "9А #1 & 100%")
    expect(page.locator(".project h2")).to_have_text("9А #1 & 100%")
    page.click(".project h2", force=True)
    expect(page.locator("#batch-title")).to_have_text("9А #1 & 100%")
    page.click("#to-projects")
    page.click(".project >> text=Удалить")
    answer(page)
    expect(page.locator("#how")).to_be_visible()
    assert not list(workspace.folder.iterdir())


def test_dropped_files_and_folders_are_read_while_review_goes_on(
    open_page, site, project, drop, scan, tmp_path
):
    (folder := tmp_path / "9Б" / "вторник").mkdir(parents=True)
    (folder / "1.png").write_bytes(scan(load(CARD), name="ВЕРА"))
    (folder / "desktop.ini").write_text("")
    (tmp_path / "список.docx").write_text("")
    page = open_page(f"{site()}#project/Гости/results")
    expect(page.locator("#table tbody tr")).to_have_count(4)
    drop(page, folder.parent, tmp_path / "список.docx")
    expect(page.locator("#scans-message")).to_have_text("1 file added.")
    expect(page.locator("#scans-refused")).to_contain_text("список.docx: not a picture")
    page.click("#stop")
    page.click("#resume")
    page.click("#scans-next")
    expect(page.locator("#field-label")).to_have_text("Дата")
    expect(page.locator("#activity")).to_be_hidden(timeout=600_000)
    page.click("#steps >> text=Results")
    page.fill("#search", "вера")
    column(page, 3).to_have_text(["ВЕРА"])
    expect(page.locator("#table tbody a").first).to_have_attribute("title", "9Б/вторник/1.png")


def test_a_phone_sends_photos_by_the_code(open_page, site, project, monkeypatch, no_reading):
    monkeypatch.setattr(phone, "local_addresses", lambda: ["127.0.0.1"])
    page = open_page(f"{site()}#project/Гости/scans")
    page.click("#scans-phone")
    expect(page.locator("#phone-code")).to_be_visible()
    camera = open_page(page.locator("#phone-code").get_attribute("alt"), phone=390, locale="ru")
    for number in (1, 2):
        with camera.expect_file_chooser() as chooser:
            camera.tap("#camera")
        chooser.value.set_files({"name": "image.jpg", "mimeType": "image/jpeg", "buffer": bytes([number])})
        expect(camera.locator("#sent")).to_contain_text(f"Отправлено: {number}")
    page.click("#phone-off")
    expect(page.locator("#phone")).to_be_hidden()
    assert sorted(path.name for path in project.scans.iterdir()) == ["image (2).jpg", "image.jpg"]


def test_the_table_sorts_filters_searches_and_opens_a_field(open_page, site, project):
    page = open_page(f"{site()}#project/Гости/results")
    expect(page.locator("#table .weak")).to_have_count(5)
    page.select_option("#table-status", "review")
    for names in (["АННА", "БОРИС", "ЗОЯ"], ["ЗОЯ", "БОРИС", "АННА"]):
        page.click("#table th >> text=Имя")
        column(page, 3).to_have_text(names)
    page.fill("#search", "серпух")
    column(page, 3).to_have_text(["БОРИС"])
    page.click("#table >> text=7707083894")
    expect(page.locator("#value")).to_be_focused()
    page.keyboard.type("7707083893\n")
    expect(page.locator("#review-message")).to_contain_text("Saved")
    page.go_back()
    expect(page.locator("#table .reviewed")).to_have_text("7707083893")


def test_a_second_click_on_a_heading_reverses_it_before_the_first_is_answered(open_page, site, project):
    page, held = open_page(f"{site()}#project/Гости/results"), []
    expect(page.locator("#table .weak")).to_have_count(5)
    page.route("**/table?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/table?*"):
        page.dblclick("#table th >> text=Имя")
    held[0].continue_()
    expect(page.locator("#table th[aria-sort]")).to_have_attribute("aria-sort", "descending", timeout=20_000)


@pytest.fixture
def stack(workspace):
    """A project of two forms in one file, and one whose pages came apart, with a blank page and a copy."""
    project, template = workspace.create("Пачка"), load(TWO_PAGES)
    project.template_file.write_text(TWO_PAGES, "utf-8")
    pages = [
        ({"name": "АННА"}, 1),
        ({"answer_1": "12", "answer_2": "7"}, 2),
        ({"name": "ГЛЕБ"}, 1),
        ({"answer_1": "21"}, 2),
    ]
    sheets = [sheet(template, Scan("a/все.pdf", number, 4), *page) for number, page in enumerate(pages, 1)]
    sheets.append(sheet(template, Scan("b/2.png"), {"answer_1": "12", "answer_2": "8"}, 2))
    sheets.append(sheet(template, Scan("c/1.png"), {"name": "ЗОЯ"}))
    sheets += [Sheet(Scan("d/пусто.png"), look="blank"), replace(sheets[-1], scan=Scan("e/копия.png"))]
    stock(project.batch_file, template, sheets)
    return project


def test_pages_are_joined_parted_confirmed_and_deleted_by_touch(open_page, site, stack):
    page = open_page(f"{site()}#project/Пачка/pages", phone=390)
    kinds = expect(page.locator("#page-kinds a"))
    kinds.to_have_text(["A page is missing2", "To confirm2", "Copies1", "Blank1"])
    for tick in page.locator(".group .tick").all():
        tick.tap()
    page.tap("#join")
    expect(page.locator(".group figure")).to_have_count(2)
    page.tap("text=To confirm")
    page.tap("text=Confirm the whole file")
    expect(page.locator("#pages-message")).to_have_text("Forms confirmed: 2.")
    expect(page.locator(".group")).to_contain_text(["c/1.png"])
    page.tap(".group >> text=Delete")
    answer(page)
    kinds.to_have_text(["Blank1"])
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.tap("#tabs >> text=Table")
    column(page, 4).to_have_text(["12", "21", "12"])
    page.tap("#table tbody a")
    page.tap("text=Take out of this form")
    kinds.to_have_text(["A page is missing2", "Blank1"])


def test_a_key_is_typed_or_uploaded_and_scores_follow(open_page, site, stack, tmp_path):
    page = open_page(f"{site()}#project/Пачка/exam")
    page.get_by_label("Row 2, column 2").click()
    page.keyboard.type("12\nсемь")
    page.click("#tabs >> text=Table")
    expect(page.locator("#key-message")).to_contain_text("not saved")
    page.click("#key-save")
    expect(page.locator("#key-table .faulty")).to_have_value("семь")
    page.locator("#key-table .faulty").fill("7")
    page.click("#key-save")
    expect(page.locator("#tasks tbody tr").first).to_contain_text("21 (1)")
    page.click("#scores-link")
    expect(page.locator("#table .score").first).to_have_text("2")

    (tmp_path / "ключ.csv").write_text("Задание;Ответ;Баллы\n1;21;5\n2;7;1\n", "utf-8-sig")
    page.go_back()
    page.set_input_files("#key-upload-input", tmp_path / "ключ.csv")
    expect(page.locator("#scores-summary")).to_contain_text("out of 6")
    assert stack.key().rows[1] == ["1", "21", "5"]


@pytest.mark.parametrize(("right_after", "told"), [(5, "now uses"), (3, "nothing has changed")])
def test_a_taught_model_is_used_unless_it_is_worse(
    open_page, site, project, ids, recipes, monkeypatch, no_reading, right_after, told
):
    taught = SimpleNamespace(
        model=recipes.get("default").model,
        right_before=4,
        right_after=right_after,
        summary=Message("web.no_batch"),
    )
    monkeypatch.setattr(training, "teach", lambda *_, **__: taught)
    with project.open_batch() as batch:
        batch.accept(ids.name2, 0)
    page = open_page(f"{site()}#project/Гости/teach")
    page.click("#teach-start")
    expect(page.locator("#teach-message")).to_contain_text(told)
    assert project.model_file.exists() == (right_after == 5)


def test_a_click_made_while_a_project_opens_is_not_lost(open_page, site, workspace):
    workspace.create("9А")
    page, held = open_page(site()), []
    expect(page.locator(".project h2")).to_have_text("9А")
    page.route("**/api/projects/**", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/projects/**"):
        page.click(".project h2", force=True)
    page.click("#to-projects")
    with page.expect_request("**/api/projects", timeout=20_000):
        held[0].continue_()
    expect(page.locator(".project h2")).to_be_visible()
