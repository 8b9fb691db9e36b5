"""The template editor, in Chromium."""

import tomllib

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from bukva.imaging.files import count_pages
from tests.web.cards import load
from tools.simulate.forms import foreign_blank

FORM = """# Made by hand
page = [148, 105]

# Who it is
[[field]]
name = "born"
label = "Дата"
type = "date"
at = [20, 42]  # measured
groups = [2, 2, 4]

[[field]]
name = "answer"
type = "digits"
at = [20, 56]
cells = 6
repeat = 3
step = [0, 11]
"""


def at(page, x, y):
    """The place on the screen of a point in mm, on a page that is 148 mm wide."""
    paper = page.locator("#paper").bounding_box()
    return paper["x"] + x * paper["width"] / 148, paper["y"] + y * paper["width"] / 148


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def handle(page, name):
    box = page.locator(f"[data-handle={name}]").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def save(page, project):
    page.click("#form-save")
    expect(page.locator("#form-save")).to_have_text("Saved")
    return tomllib.loads(project.template_file.read_text("utf-8"))["field"]


@pytest.fixture
def form(workspace):
    project = workspace.create("Форма")
    project.template_file.write_text(FORM, "utf-8")
    return project


@pytest.fixture
def open_editor(open_page, site, form, no_reading):
    def open_(**options):
        page = open_page(
            f"{site()}#project/Форма/form", **{"viewport": {"width": 1280, "height": 1000}} | options
        )
        expect(page.locator("#paper-picture[src^=data]")).to_be_visible()
        return page

    return open_


def test_editing_by_keyboard_changes_only_what_was_edited(open_editor, form):
    page = open_editor()
    for key in (
        "PageDown",
        "ArrowRight",
        "ArrowRight",
        "PageDown",
        "Shift+ArrowRight",
        "Delete",
        "Control+z",
    ):
        page.keyboard.press(key)
    save(page, form)
    edited = FORM.replace("[20, 42]", "[22, 42]").replace("cells = 6", "cells = 7")
    assert form.template_file.read_text("utf-8") == edited

    page.locator("#paper").focus()
    for _ in range(7):
        page.keyboard.press("ArrowUp")
    expect(page.locator("#form-problem")).to_contain_text("overlap")
    page.click("#form-next")
    expect(page.locator("#form-problem")).to_contain_text("Not saved")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#paper .faulty")).to_have_count(4)
    page.click("#form-revert")
    page.click("#form-next")
    expect(page.locator("#scans-drop")).to_be_visible()
    assert form.template_file.read_text("utf-8") == edited


def test_the_step_may_be_left_while_its_sample_is_being_read(open_editor):
    page, held = open_editor(), []
    page.route("**/template/sample/1", lambda route: held.append(route))
    with page.expect_request("**/template/sample/1"):
        page.keyboard.press("PageDown")
        page.keyboard.press("ArrowRight")
    page.click("#form-next")
    expect(page.locator("#scans-drop")).to_be_visible()
    held[-1].continue_()
    expect(page.locator("#entries")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#page-message")).to_be_empty()


def test_a_blank_is_detected_redrawn_with_snapping_and_tried_on_a_copy(
    open_editor, form, drop, scan, tmp_path
):
    foreign_blank(load(FORM), blank := tmp_path / "бланк.pdf", "solid")
    page = open_editor()
    drop(page, blank)
    page.click("#question-yes")
    expect(page.locator("#form-message")).to_contain_text("fields found", timeout=600_000)
    expect(page.locator("#form-save")).to_have_text("Saved")
    assert [len(field.cells) for field in form.template().fields if not field.free] == [8, 6, 6, 6]

    page.wait_for_function("import('/static/editor/paper.js').then((paper) => paper.printedPlaces().length)")
    for _ in page.locator("#entries button").all():
        page.locator("#entries button").first.click()
        page.keyboard.press("Delete")
    drag(page, at(page, 17, 53.5), at(page, 64, 88))  # roughly around the three rows
    page.keyboard.type("Ответ")
    page.select_option("[name=type]", "digits")
    drag(page, at(page, 16, 40), at(page, 84, 52))
    page.select_option("[name=type]", "date")
    drag(page, at(page, 30, 46), at(page, 30.9, 46.8))  # it snaps back
    answers, born = save(page, form)
    assert (answers["name"], answers["cells"], answers["repeat"], born["groups"]) == (
        "Ответ",
        6,
        3,
        [2, 2, 4],
    )
    assert answers["at"] + answers["step"] + born["at"] == pytest.approx([20, 56, 0, 11, 20, 42], abs=0.4)

    printed = replace(form.template(), background=(str(blank),))
    copy = {"name": "копия.png", "mimeType": "", "buffer": scan(printed, Ответ_2="2468")}
    page.set_input_files("#sample-pick-input", copy)
    page.locator("#entries button").first.click()
    expect(page.locator("#field-sample")).to_contain_text("Read: 2468")
    x, y = handle(page, "e")
    drag(page, (x, y), (x - at(page, 14, 0)[0] + at(page, 0, 0)[0], y))
    expect(page.locator("[name=cells]")).to_have_value("4")


def test_every_type_and_look_gives_a_sound_field(open_editor):
    page = open_editor()
    page.locator("#entries button").last.click()
    page.click("#field-delete")
    page.locator("#entries button").click()
    kinds = page.locator("[name=type] option").evaluate_all("options => options.map(({value}) => value)")
    steps = [("type", kind) for kind in (*kinds, "choice", "digits")] + [
        ("look", look) for look in ("line", "box", "cells")
    ]
    for control, value in [*steps, ("look", "line"), ("type", "checkbox"), ("type", "snils")]:
        with page.expect_response("**/outline") as checked:
            page.select_option(f"[name={control}]", value)
        assert checked.value.json()["problem"] == "", value


def test_a_form_is_made_by_touch_and_printed(open_editor, form, swipe):
    page = open_editor(phone=390, viewport={"width": 390, "height": 720})
    page.tap("#field-draw")
    swipe(page, at(page, 84, 58), at(page, 100, 62), at(page, 118, 66))
    expect(page.locator("[name=cells]")).to_have_value("5")
    swipe(page, at(page, 100, 62), at(page, 100, 70), at(page, 100, 73))
    page.touchscreen.tap(*at(page, 30, 46))
    expect(page.locator("[name=label]")).to_have_value("Дата")
    assert save(page, form)[2]["at"] == pytest.approx([84, 69], abs=2)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.tap("#print-many")
    page.fill("#question-answer", "3")
    with page.expect_download() as download:
        page.tap("#question-yes")
    assert count_pages(download.value.path()) == 3
