import io
import shutil
import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
import uvicorn
from fastapi.testclient import TestClient
from PIL import Image, ImageDraw, ImageFont

from bukva.api.projects import Workspace
from bukva.forms.batch import Batch
from bukva.resources import FONT
from bukva.web.app import create_app
from bukva.web.background import Readings
from bukva.web.guard import Access
from bukva.web.recipes import Recipes
from tests.web.cards import CARD, card_sheets, field_ids, load, stock
from tools.server import Server
from tools.simulate.forms import fill, font_hand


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
def scan():
    """A filled copy of a template, as the bytes of a PNG."""

    def fill_in(template, **values):
        file = io.BytesIO()
        page = Image.fromarray(fill(template, values, font_hand(), np.random.default_rng(0), 0.3))
        page.reduce(2).save(file, "png", compress_level=1)
        return file.getvalue()

    return fill_in


@pytest.fixture(scope="session")
def cards(tmp_path_factory):
    """A folder with the cards' template and batch."""
    folder = tmp_path_factory.mktemp("cards")
    (folder / "template.toml").write_text(CARD, "utf-8")
    stock(folder / "batch.db", load(CARD), card_sheets())
    return folder


@pytest.fixture
def batch_path(cards, tmp_path):
    return Path(shutil.copy(cards / "batch.db", tmp_path / "my batch.sqlite"))


@pytest.fixture
def batch(batch_path):
    with Batch(batch_path) as opened:
        yield opened


@pytest.fixture(scope="session")
def ids(cards):
    """The id of each field of the cards, by its name and the card's number: ids.born1."""
    with Batch(cards / "batch.db") as opened:
        return field_ids(opened)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "мои проекты")


@pytest.fixture
def project(workspace, cards):
    """The cards as a project named Гости."""
    return workspace.project(shutil.copytree(cards, workspace.folder / "Гости").name)


@pytest.fixture(scope="session")
def recipes():
    return Recipes()


@pytest.fixture
def make_app(recipes, workspace):
    with closing(Readings(workspace)) as readings:
        yield lambda batch=None, **access: create_app(recipes, batch, Access(**access), readings)


@pytest.fixture
def make_client(make_app):
    """A client of the application in this process, with no socket."""
    return lambda batch=None, **access: TestClient(make_app(batch, **access), "http://127.0.0.1:8000")


@pytest.fixture
def client(make_client, batch):
    return make_client(batch)


@pytest.fixture
def no_reading(monkeypatch):
    """Spares a test that is not about reading the start of a process."""
    monkeypatch.setattr(Readings, "_read", lambda *_: None)


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 600  # a first run compiles
        while not (met := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return met

    return wait


@contextmanager
def listening(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(
            uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=5)
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def site(make_app):
    """Serves the application from a thread of this process, and gives its address."""
    with ExitStack() as stack:
        yield lambda batch=None, **access: stack.enter_context(listening(make_app(batch, **access)))


@pytest.fixture
def serve():
    """Starts the real command."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(Server(*options))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)  # a first run compiles
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser, site):
    """Opens a tab; `phone` is a touch screen's width. It fails if a script throws, or wants anything from elsewhere."""
    contexts, faults = [], []

    def open_(url, phone=0, **options):
        screen = {"viewport": {"width": phone, "height": 720}, "has_touch": True, "is_mobile": True}
        contexts.append(browser.new_context(**{"locale": "en-GB"} | (screen if phone else {}) | options))
        page, origin = contexts[-1].new_page(), "/".join(url.split("/")[:3])
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((origin, "data:")) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    # The page's own refusals, which it has shown, also arrive here.
    assert not [fault for fault in faults if getattr(fault, "name", "") != "Error"]


@pytest.fixture(scope="session")
def drop():
    """Drops files and folders on the page, as from a file manager."""

    def drop_(page, *paths):
        session = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 100, "y": 200, "data": data})

    return drop_


@pytest.fixture(scope="session")
def swipe():
    """Draws a finger through points of the screen."""

    def swipe_(page, first, *rest):
        session = page.context.new_cdp_session(page)
        for kind, points in [("Start", [first]), *(("Move", [point]) for point in rest), ("End", [])]:
            touches = [{"x": x, "y": y} for x, y in points]
            session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})

    return swipe_
