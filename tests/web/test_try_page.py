"""The Try view, in Chromium."""

import re

import numpy as np
import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from bukva.web import STATIC
from tools.simulate.tables import Style, draw_table

ZHE = [[(0.2, 0.2), (0.48, 0.5), (0.2, 0.8)], [(0.5, 0.2), (0.5, 0.8)], [(0.8, 0.2), (0.52, 0.5), (0.8, 0.8)]]
YO = [
    [(0.7, 0.35), (0.3, 0.35), (0.3, 0.9), (0.7, 0.9)],
    [(0.3, 0.62), (0.62, 0.62)],
    [(0.38, 0.17)],
    [(0.6, 0.17)],
]
WIDE_YERY = [
    [(0.02, 0.02), (0.02, 0.98), (0.4, 0.98), (0.58, 0.85), (0.58, 0.6), (0.4, 0.47), (0.02, 0.47)],
    [(0.98, 0.02), (0.98, 0.98)],
]


@pytest.fixture
def open_try(open_page, site):
    def open_(**options):
        page = open_page(f"{site()}#try", **options)
        expect(page.locator("#no-reading")).to_be_visible()
        return page

    return open_


def on_pad(page, strokes):
    pad = page.locator("#pad").bounding_box()
    return [
        [(pad["x"] + x * pad["width"], pad["y"] + y * pad["height"]) for x, y in each] for each in strokes
    ]


def draw(page, strokes):
    page.click("#pad-clear")
    for first, *rest in on_pad(page, strokes):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()


def downloaded(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()


def test_drawing_with_a_mouse(open_try):
    page = open_try()
    for strokes, letter in ((ZHE, "Ж"), (YO, "Ё"), (WIDE_YERY, "Ы")):
        draw(page, strokes)
        expect(page.locator("#best")).to_have_text(letter)
        expect(page.locator("#output-bars .winner b")).to_have_text(letter)
    expect(page.locator("#stages")).to_contain_text("Edges in 16 directions")
    expect(page.locator("#pad-boxes i")).to_have_count(1)

    page.select_option("#alphabet", "digits")  # the tallest output is now not the answer
    expect(page.locator("#best")).to_have_text(re.compile("[0-9]"))
    expect(page.locator("#output-bars .winner b")).to_have_text(page.locator("#best").text_content())
    expect(page.locator("#outputs-note")).to_contain_text("raw outputs")


@pytest.mark.parametrize("width", [320, 390])
def test_a_phone_keeps_the_result_in_view(open_try, swipe, picture, width):
    page = open_try(locale="ru-RU", phone=width)
    for stroke in on_pad(page, YO):
        swipe(page, *stroke)
    expect(page.locator("#best")).to_have_text("Ё")
    expect(page.locator("#best")).to_be_in_viewport(ratio=1)
    page.set_input_files(
        "#dropzone-input", {"name": "two.pdf", "mimeType": "", "buffer": picture("МИР", "2468", format="pdf")}
    )
    expect(page.locator("#text")).to_have_text("МИР")
    for part in ("#text", "#page-on", "#modes", "#to-try", "#language"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_files_and_folders_are_all_read_kept_and_taken_away(open_try, drop, picture, tmp_path):
    (folder := tmp_path / "папка").mkdir()
    (folder / "10.png").write_bytes(picture("ЛЕС"))
    (folder / "2.pdf").write_bytes(picture("МИР ДОМУ", "2468", format="pdf"))
    (folder / "Thumbs.db").write_bytes(b"?")
    (bad := tmp_path / "я <b>.png").write_bytes(b"no picture")
    page = open_try(permissions=["clipboard-read"])
    drop(page, folder, bad)
    expect(page.locator("#text")).to_have_text("МИР ДОМУ")
    expect(page.locator("#verdict")).to_have_text(re.compile("No doubts|Doubtful: . of 7 characters"))
    page.locator("#document i").nth(2).hover()
    expect(page.locator("#best")).to_have_text("Р")
    page.click("#page-on")
    expect(page.locator("#text")).to_have_text("2468")
    page.click("#text-copy")
    assert page.evaluate("navigator.clipboard.readText()") == "2468"
    assert downloaded(page, "#text-download").read_text("utf-8") == "МИР ДОМУ\n\n2468\n\nЛЕС\n"

    page.click("#language")
    page.reload()
    expect(page.locator("#page-number")).to_have_text("2.pdf · файл 1 из 3 · Страница 2 из 2")
    page.click("#page-on")
    expect(page.locator("#text")).to_have_text("ЛЕС")
    page.click("#page-on")
    expect(page.locator("#try-message")).to_have_text(re.compile("^я <b>.png: [^a-z]*$"))


def test_a_page_that_fails_leaves_the_others_within_reach(open_try, picture):
    damaged = re.sub(rb"/Kids \[ \d", b"/Kids [ 0", picture("МИР", "2468", format="pdf"))
    page = open_try()
    page.set_input_files("#dropzone-input", {"name": "x.pdf", "mimeType": "", "buffer": damaged})
    expect(page.locator("#try-message")).to_contain_text("x.pdf")
    page.click("#page-on")
    expect(page.locator("#text")).to_have_text("2468")


def test_a_table_is_corrected_and_becomes_a_workbook(open_try, tmp_path):
    table = draw_table(["Кол-во", "Балл", "Дата"], 3, Style(empty=0, overrun=0), np.random.default_rng(0))
    Image.fromarray(table.grey).save(tmp_path / "опись.png")
    page = open_try()
    page.set_input_files("#dropzone-input", tmp_path / "опись.png")
    expect(page.locator("#tables tr")).to_have_count(4)
    page.get_by_label("Row 2, column 1").fill("12,5")
    page.get_by_label("Row 3, column 1").fill("=1+1")
    page.reload()
    expect(page.get_by_label("Row 3, column 1")).to_have_value("=1+1")
    with downloaded(page, "#tables-download").open("rb") as file:
        cells = [row[0] for row in openpyxl.load_workbook(file).active.rows]
    assert [(cell.value, cell.data_type) for cell in cells[-3:-1]] == [(12.5, "n"), ("=1+1", "s")]


def test_the_grid_borrows_a_recipe_and_gives_it_back(open_try):
    page = open_try()
    page.click("#modes [value=grid]")
    expect(page.locator("#output-bars .winner b")).to_have_text("А")
    expect(page.locator("#grid input")).to_have_count(7 * 8)
    before = page.locator("#output-bars").text_content()
    page.get_by_label("Row 1, column 7").click()
    expect(page.locator("#output-bars")).not_to_have_text(before)
    page.click("#modes [value=draw]")
    expect(page.locator("#recipe")).to_have_value("default")

    held = []
    page.route("**/recipes/digits-8x10", lambda route: held.append(route), times=1)  # it is training
    page.select_option("#recipe", "digits-8x10")
    page.click("#modes [value=grid]")
    held[0].continue_()
    expect(page.locator("#grid input")).to_have_count(8 * 10)
    page.click("#examples >> text=7")
    expect(page.locator("#best")).to_have_text("7")


def test_the_page_asks_for_the_token(open_page, site):
    page = open_page(site(token="a-token-of-some-length"))
    page.fill("#token", "a-token-of-some-length")
    page.keyboard.press("Enter")
    expect(page.locator("#project-new")).to_be_visible()
    assert "token" not in page.url


def test_every_phrase_is_in_both_languages(open_page, site, client, project):
    lists = open_page(site()).evaluate(
        "import('/static/common/language.js').then((module) => module.WORD_LISTS)"
    )
    words = {key: phrases for some in lists for key, phrases in some.items()}
    assert len(words) == sum(map(len, lists))
    for key, (english, russian) in words.items():
        assert english.count("{}") == russian.count("{}"), key
        assert re.search("[а-яё]", russian, re.IGNORECASE) or key in ("otherLanguage", "range", "nothing"), (
            key
        )
        for phrase, forms in ((english, 2), (russian, 3)):
            assert {each.count("|") + 1 for each in re.findall(r"\{([^{}]+)\}", phrase)} <= {forms}, key

    source = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.*") if path.name != "words.js")
    asked = re.findall(r'data-(?:say|label|hint)="([\w.]+)"', source)
    for arguments in re.findall(r"\bsay\(([^,()`]*)", source):
        asked += re.findall(r'(?:^|[?:])\s*"([\w.]+)"', arguments)
    asked += [f"type.{kind}" for kind in client.get("/api/projects/Гости/template").json()["types"]]
    asked += [f"recipe.{name}" for name in client.get("/api/about").json()["recipes"]]
    assert set(asked) - set(words) == set()
    named = set(re.findall(r'"([\w.]+)"', source))
    assert {key for key in words if key not in named and key.isalpha()} == {
        "moments",
        "density",
    }  # the server's
