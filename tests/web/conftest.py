import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image, ImageDraw, ImageFont

import bukva
from bukva.forms.batch import Batch
from bukva.forms.template import load_template
from bukva.resources import FONT
from bukva.web.app import create_app
from bukva.web.guard import Access
from bukva.web.recipes import Recipes
from tools.server import Server
from tools.simulate.forms import fill, font_hand

CARD = """
title = "Карточка <b>гостя</b>"
page = [148, 105]
field = [
    { name = "name", label = "Имя", type = "letters", at = [20, 48], cells = 10 },
    { name = "born", label = "Дата", type = "date", at = [20, 64], min_confidence = 1 },
    { name = "inn", label = "ИНН", type = "inn", at = [20, 80], cells = 10 },
    { name = "agreed", label = "Да", type = "checkbox", at = [105, 64], cell = [5, 5] },
]
"""
CARDS = {  # fields 2 (no such date) and 7 (a wrong check digit) are the doubtful ones
    "1.png": {"name": "АННА", "born": "55551990", "inn": "7707083893", "agreed": True},
    "2.png": {"name": "БОРИС", "inn": "7707083894", "agreed": False},
}


@pytest.fixture(scope="session")
def picture():
    """Renders text, a page for each argument, into a file's bytes."""

    def render(*texts, format="png"):
        font, pages = ImageFont.truetype(FONT, 64), []
        for text in texts:
            pages.append(Image.new("L", (int(font.getlength(text)) + 60, 130), 255))
            ImageDraw.Draw(pages[-1]).text((30, 20), text, 0, font)
        file = io.BytesIO()
        pages[0].save(file, format, save_all=len(pages) > 1, append_images=pages[1:], resolution=300)
        return file.getvalue()

    return render


@pytest.fixture(scope="session")
def cards(tmp_path_factory):
    """A folder with a template, scans of two cards, a file that is no image, and the batch of all three."""
    folder = tmp_path_factory.mktemp("cards")
    (folder / "scans").mkdir()
    (folder / "card.toml").write_text(CARD, "utf-8")
    template = load_template(folder / "card.toml")
    for name, values in CARDS.items():
        page = fill(template, values, font_hand(), np.random.default_rng(0), 0.3)
        Image.fromarray(page).save(folder / "scans" / name)
    (folder / "scans" / "<img src=x>.png").write_text("not a picture")
    list(bukva.read_forms(template, folder / "scans", batch=folder / "batch.db", jobs=1, min_confidence=0))
    return folder


@pytest.fixture
def batch_path(cards, tmp_path):
    return Path(shutil.copy(cards / "batch.db", tmp_path / "my batch.db"))


@pytest.fixture
def batch(batch_path):
    with Batch(batch_path) as opened:
        yield opened


@pytest.fixture(scope="session")
def make_client():
    """A client of the application in this process, with no socket."""
    recipes = Recipes()
    return lambda batch=None, **access: TestClient(
        create_app(recipes, batch, Access(**access)), "http://127.0.0.1:8000"
    )


@pytest.fixture
def client(make_client, batch):
    return make_client(batch)


@pytest.fixture
def serve():
    started = []
    yield lambda *options: started.append(Server(*options)) or started[-1]
    for server in started:
        server.kill()


@pytest.fixture(scope="session")
def plain_server():
    with Server() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # a first run compiles
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser):
    """Opens a tab. The test fails if a script throws, or if the page wants anything from elsewhere."""
    contexts, faults = [], []

    def open_(url, **options):
        contexts.append(browser.new_context(**{"locale": "en-GB"} | options))
        page, origin = contexts[-1].new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((origin, "data:")) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
