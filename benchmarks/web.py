"""The web server: a drawn character against its floor, and review in a small batch and a large one."""

import io
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

import bukva
from benchmarks.harness import Row, duration, report, versus
from bukva.datasets.strokes import draw_character
from bukva.forms.batch import Batch
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.template import load_template
from tools.server import Server
from tools.simulate.forms import fill, pen_hand

# A small form keeps the large batch's pictures to some 150 MB.
CARD = """
title = "Карточка"
page = [148, 105]
field = [
    { name = "name", type = "letters", at = [20, 48], cells = 10 },
    { name = "born", type = "date", at = [20, 64] },
    { name = "inn", type = "inn", at = [20, 80], cells = 10 },
]
"""
WRITTEN = {"name": "БОРИС", "born": "55551990", "inn": "7707083894"}  # the last two break their rules


class Client:
    """One kept-alive connection, as a browser has. It adds less time of its own than httpx would."""

    def __init__(self, server: Server) -> None:
        self._connection = HTTPConnection("127.0.0.1", server.port)

    def __call__(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/json"
    ) -> bytes:
        self._connection.request(method, f"/api/{path}", body, {"content-type": kind})
        answer = self._connection.getresponse()
        content = answer.read()
        if answer.status != 200:
            raise RuntimeError(f"{path}: {answer.status} {content!r}")
        return content


def medians(rounds: int, *functions: Callable[[], object]) -> list[float]:
    """The median seconds of each function, called in turn so that all meet the same noise."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds):
        for function, taken in zip(functions, times, strict=True):
            start = time.perf_counter()
            function()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def drawn_character(client: Client) -> Row:
    canvas, png = Image.new("RGB", (280, 280), "white"), io.BytesIO()
    canvas.paste(Image.fromarray(~draw_character("Ж", np.random.default_rng(0), 160, "block")), (40, 50))
    canvas.save(png, "png")
    upload = httpx.Request("POST", "/", data={"layout": "glyph"}, files={"file": png.getvalue()})
    body, kind = upload.read(), upload.headers["content-type"]
    ours, empty, library = medians(
        300,
        lambda: client("POST", "read", body, kind),
        lambda: client("GET", "about"),
        lambda: bukva.read(png.getvalue(), layout="glyph"),
    )
    floor = f"an empty request ({duration(empty)}) and the library call ({duration(library)})"
    return versus("a drawn character over HTTP", ours, floor, empty + library, "at least 0.33x")


def make_batch(path: Path, pages: int) -> Path:
    """A batch of one simulated page, read once and stored under `pages` names."""
    path.with_suffix(".toml").write_text(CARD, "utf-8")
    template = load_template(path.with_suffix(".toml"))
    page = fill(template, WRITTEN, pen_hand, np.random.default_rng(0))
    sheet = FormReader(template, bukva.Model.bundled(), keep_images=True).read(Scan(""), page)
    with Batch(path, template) as batch:
        with batch.transaction() as database:
            pass
        # For this connection only; the server's waits for the disk.
        database.execute("PRAGMA synchronous = OFF")
        for number in range(pages):
            batch.add([replace(sheet, scan=Scan(f"{number}.jpg", digest=str(number)))])
    return path


def reviewer(client: Client, pages: int) -> Callable[[], None]:
    """What the page sends at each Enter, starting in the middle of the batch."""
    view = json.loads(client("GET", f"batch/forms/{pages // 2}"))

    def accept_and_move_on() -> None:
        nonlocal view
        field = next(each for each in view["fields"] if each["id"] == view["current"])
        client("PUT", f"batch/fields/{field['id']}", json.dumps({"revision": field["revision"]}).encode())
        view = json.loads(client("GET", f"batch/next?after={field['id']}"))
        client("GET", f"batch/fields/{view['current']}/image")
        client("GET", "batch/forms?limit=51")

    return accept_and_move_on


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        batches = {pages: make_batch(Path(folder, f"{pages}.db"), pages) for pages in (100, 10_000)}
        started = {pages: servers.enter_context(Server("--batch", path)) for pages, path in batches.items()}
        yield drawn_character(Client(started[100]))
        small, large = medians(150, *(reviewer(Client(server), pages) for pages, server in started.items()))
        yield versus("accept a field and load the next, 10,000 pages", large, "100 pages", small, "about 1x")


if __name__ == "__main__":
    report(measure())
