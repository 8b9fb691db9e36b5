"""The Try view, in Chromium."""

import re

from playwright.sync_api import expect

from bukva.web import STATIC

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
ZHE = [[(0.2, 0.2), (0.48, 0.5), (0.2, 0.8)], [(0.5, 0.2), (0.5, 0.8)], [(0.8, 0.2), (0.52, 0.5), (0.8, 0.8)]]
HAND_OVER = """([kind, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    dispatchEvent(kind === "drop" ? new DragEvent(kind, {dataTransfer: data})
        : new ClipboardEvent(kind, {clipboardData: data}));
}"""


def strokes(page):
    expect(page.locator("#no-reading")).to_be_visible()
    pad = page.locator("#pad").bounding_box()
    return [
        [{"x": pad["x"] + x * pad["width"], "y": pad["y"] + y * pad["height"]} for x, y in each]
        for each in ZHE
    ]


def test_drawing_with_a_mouse(open_page, plain_server):
    page = open_page(plain_server.url)
    for first, *rest in strokes(page):
        page.mouse.move(**first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(**point)
        page.mouse.up()
    expect(page.locator("#best")).to_have_text("Ж")
    expect(page.locator("#output-bars .winner b")).to_have_text("Ж")
    expect(page.locator("#stages")).to_contain_text("Edges in 16 directions")
    expect(page.locator("#pad-boxes i")).to_have_count(1)
    assert page.locator("#candidates b").count() > 1
    page.click("#pad-clear")
    expect(page.locator("#best")).to_be_hidden()


def test_drawing_with_a_finger_in_russian(open_page, plain_server):
    page = open_page(plain_server.url, locale="ru-RU", **PHONE)
    screen = page.context.new_cdp_session(page)
    for first, *rest in strokes(page):
        for kind, points in [("Start", [first]), *(("Move", [point]) for point in rest), ("End", [])]:
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(page.locator("#best")).to_have_text("Ж")
    expect(page.locator("#stages")).to_contain_text("Скрытый слой")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("#language")
    expect(page.locator("nav a").first).to_have_text("Try")


def test_dropping_and_pasting_files(open_page, plain_server, picture):
    page = open_page(plain_server.url)
    expect(page.locator("#no-reading")).to_be_visible()
    page.evaluate(HAND_OVER, ["drop", "two.pdf", list(picture("МИР ДОМУ", "2468", format="pdf"))])
    expect(page.locator("#text")).to_have_text("МИР ДОМУ")
    expect(page.locator("#document i")).to_have_count(7)
    page.locator("#document i").nth(2).hover()
    expect(page.locator("#best")).to_have_text("Р")
    page.click("#page-on")
    expect(page.locator("#text")).to_have_text("2468")
    page.evaluate(HAND_OVER, ["paste", "<b>x</b>", list(b"no picture")])
    expect(page.locator("#try-message")).to_contain_text("<b>x</b>: not an image")
    page.set_input_files("#file", {"name": "one.png", "mimeType": "image/png", "buffer": picture("Щ")})
    expect(page.locator("#output-bars .winner b")).to_have_text("Щ")
    expect(page.locator("#pager")).to_be_hidden()


def test_toggling_a_cell_moves_the_outputs(open_page, plain_server):
    page = open_page(plain_server.url)
    expect(page.locator("#no-reading")).to_be_visible()
    page.click("#modes [value=grid]")
    expect(page.locator("#output-bars .winner b")).to_have_text("А")
    expect(page.locator("#grid input")).to_have_count(7 * 8)
    before = page.locator("#output-bars").text_content()
    page.get_by_label("Row 1, column 7").click()
    expect(page.locator("#output-bars")).not_to_have_text(before)
    page.select_option("#recipe", "digits-8x10")
    expect(page.locator("#grid input")).to_have_count(8 * 10)
    page.click("#examples >> text=7")
    expect(page.locator("#best")).to_have_text("7")


def test_the_page_asks_for_the_token(open_page, serve):
    server = serve("--token", "a-token-of-some-length")
    page = open_page(server.url)
    page.fill("#token", "a-token-of-some-length")
    page.keyboard.press("Enter")
    expect(page.locator("#no-reading")).to_be_visible()
    assert page.url == server.url


def test_every_phrase_is_in_both_languages(open_page, plain_server):
    words = open_page(plain_server.url).evaluate("import('/static/words.js').then((module) => module.WORDS)")
    text = "".join(path.read_text("utf-8") for path in STATIC.iterdir())
    assert set(re.findall(r'(?:say\(|data-say=|data-label=)"(\w+)"', text)) <= set(words)
    assert all(english.count("{}") == russian.count("{}") for english, russian in words.values())
