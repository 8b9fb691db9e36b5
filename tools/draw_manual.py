"""Takes the docs' pictures of the web page, in Chromium, from the simulated examples: `python -m tools.draw_manual`."""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from tools.server import Server
from tools.simulate.degrade import Damage, degrade
from tools.simulate.tables import Style, draw_table

ROOT = Path(__file__).parents[1]
IMAGES, EXAMPLES = ROOT / "docs" / "images", ROOT / "examples"
SCREEN = {"width": 1100, "height": 700}
COLOURS = 128  # keeps a picture to some 50 KB
PATIENCE = 600_000  # ms: a first run compiles
GAP = 12  # pixels between the four pictures of the README's
ZHE = (  # strokes, in shares of the drawing pad
    ((0.2, 0.22), (0.45, 0.5), (0.18, 0.8)),
    ((0.51, 0.2), (0.49, 0.81)),
    ((0.81, 0.2), (0.55, 0.5), (0.83, 0.79)),
)


def shot(page: Page, ready: str, height: int = SCREEN["height"]) -> Image.Image:
    page.locator(ready).first.wait_for()
    page.mouse.move(0, 0)
    page.wait_for_timeout(800)  # for pictures to be painted and bars to grow
    page.evaluate("scrollTo(0, 0)")
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB").crop((0, 0, SCREEN["width"], height))


def save(picture: Image.Image, name: str) -> None:
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def go(page: Page, view: str) -> None:
    page.evaluate("view => location.hash = location.hash.split('/').slice(0, 2).concat(view).join('/')", view)


def job(page: Page) -> dict[str, Image.Image]:
    """The open example project's views."""
    pictures = {}
    for view, ready in (("review", ".letters span"), ("results", "#table .weak"), ("exam", "#tasks td")):
        go(page, view)
        pictures[view] = shot(page, ready)
    go(page, "form")
    page.locator("#entries button").nth(3).click()
    return {"form": shot(page, "#field-sample:not(:empty)"), **pictures}


def example(page: Page) -> None:
    save(shot(page, "#how", 400), "ru-projects")
    page.click("#project-example")
    expect(page.locator("#table tbody tr")).to_have_count(12, timeout=PATIENCE)
    expect(page.locator("#activity")).to_be_hidden(timeout=PATIENCE)
    for view, picture in job(page).items():
        save(picture, f"ru-{view}")

    page.click("#language")
    pictures = list(job(page).values())
    save(pictures[1], "web-review")
    width, height = (side + GAP for side in SCREEN.values())
    together = Image.new("RGB", (2 * width - GAP, 2 * height - GAP), "#8a94a6")
    for index, picture in enumerate(pictures):
        together.paste(picture, (index % 2 * width, index // 2 * height))
    save(together.resize([side * 2 // 3 for side in together.size], Image.Resampling.LANCZOS), "web-job")
    page.click("#language")

    go(page, "scans")
    page.set_input_files("#scans-drop-input", EXAMPLES / "forms" / "questionnaires" / "photo.jpg")
    page.locator("#scans-counts >> text=Страниц с вопросами").wait_for()
    expect(page.locator("#activity")).to_be_hidden(timeout=PATIENCE)
    save(shot(page, "#scans-counts", 560), "ru-scans")
    go(page, "pages")
    save(shot(page, ".group img"), "ru-pages")


def characters(page: Page) -> None:
    """Twelve papers have too few doubts to fill a sheet, so every surname is set to be reviewed."""
    go(page, "form")
    page.locator("#entries button").first.click()
    page.click("#properties summary")
    page.fill("[name=min_confidence]", "100")
    go(page, "scans")
    page.locator("#activity").wait_for()
    expect(page.locator("#activity")).to_be_hidden(timeout=PATIENCE)
    go(page, "characters")
    save(shot(page, ".tile", 660), "ru-characters")


def lone_table(page: Page, folder: Path) -> None:
    rng = np.random.default_rng(0)
    table = draw_table(["Наименование товара", "Кол-во", "Цена за единицу", "Дата"], 6, Style(overrun=0), rng)
    Image.fromarray(degrade(table.grey, Damage(200, skew=0.7, blur=0.04), rng)).save(folder / "опись.png")
    page.click("#to-try")
    page.set_input_files("#dropzone-input", folder / "опись.png")
    save(shot(page, "#tables td", 600), "ru-table")


def lone_character(page: Page) -> None:
    page.click("#language")
    page.set_viewport_size(SCREEN | {"height": 900})
    page.click("#modes [value=draw]")
    pad = page.locator("#pad").bounding_box()
    for stroke in ZHE:
        for index, (x, y) in enumerate(stroke):
            page.mouse.move(pad["x"] + x * pad["width"], pad["y"] + y * pad["height"], steps=8)
            if not index:
                page.mouse.down()
        page.mouse.up()
    expect(page.locator("#best")).to_have_text("Ж")
    save(shot(page, "#stages li", 870), "web-try")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(locale="ru", viewport=SCREEN).new_page()
        page.set_default_timeout(PATIENCE / 5)
        page.goto(server.url)
        example(page)
        characters(page)
        lone_table(page, Path(folder))
        lone_character(page)


if __name__ == "__main__":
    main()
