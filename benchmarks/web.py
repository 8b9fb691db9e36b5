"""The web server: a drawn character against its floor; review and the table in a small project, in a large one and
while that is being read; and the memory that uploading and reading take.

`python -m benchmarks.web [PAGES]` sets the large project's size.
"""

import io
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPConnection

import httpx
import numpy as np
import psutil
from PIL import Image

import bukva
from benchmarks.harness import Row, duration, report, versus
from bukva.api.projects import Project, Workspace
from bukva.datasets.strokes import draw_character
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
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
ROUNDS = 60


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
        if answer.status >= 300:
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


def make_project(workspace: Workspace, name: str, pages: int) -> tuple[Project, np.ndarray]:
    """A project with one simulated page, read once and stored under `pages` names; and that page."""
    project = workspace.create(name)
    project.template_file.write_text(CARD, "utf-8")
    page = fill(project.template(), WRITTEN, pen_hand, np.random.default_rng(0))
    (sheet,) = FormReader([project.template()], bukva.Model.bundled(), keep_images=True).read(Scan(""), page)

    def numbered(number: int):
        surname = "".join("АБВГДЕЖЗИК"[int(digit)] for digit in f"{number:05}"[::-1])
        fields = sheet.fields | {"name": replace(sheet.fields["name"], value=surname)}
        return replace(sheet, scan=Scan(f"old/{number}.jpg"), fields=fields, look=str(number))

    with project.open_batch() as batch:
        batch.add(map(numbered, range(pages)))
    return project, page


def requests(client: Client, project: Project, pages: int) -> dict[str, Callable[[], object]]:
    """What the page sends for each thing that a user does, starting in the middle of the batch."""
    batch = f"projects/{project.name}/batch"
    view = json.loads(client("GET", f"{batch}/forms/{pages // 2}"))

    def accept_and_move_on() -> None:
        nonlocal view
        field = next(each for each in view["fields"] if each["id"] == view["current"])
        change = {"revision": field["revision"], "force": True}
        client("PUT", f"{batch}/fields/{field['id']}", json.dumps(change).encode())
        view = json.loads(client("GET", f"{batch}/next?after={field['id']}"))
        client("GET", f"{batch}/fields/{view['current']}/image")
        client("GET", f"{batch}/forms?limit=51")

    return {
        "accept a field and load the next": accept_and_move_on,
        "the table": lambda: client("GET", f"{batch}/table"),
        "the table, filtered and sorted by a field": lambda: client(
            "GET", f"{batch}/table?status=review&sort=name&descending=true"
        ),
        "the table, searched": lambda: client("GET", f"{batch}/table?search=%D0%B0"),
    }


def upload(client: Client, project: Project, page: np.ndarray, count: int) -> None:
    """Add `count` scans that differ by a few pale pixels, and start to read them."""
    scan = np.array(Image.fromarray(page).reduce(2))
    for number in range(count):
        scan[:8, :128] = np.repeat([255 - 20 * int(bit) for bit in f"{number:016b}"], 8)
        Image.fromarray(scan).save(file := io.BytesIO(), "jpeg")
        client("PUT", f"projects/{project.name}/scans?name={number}.jpg", file.getvalue(), "image/jpeg")
    client("POST", f"projects/{project.name}/reading")


def reading_of(client: Client, project: Project) -> dict:
    reading = json.loads(client("GET", f"projects/{project.name}"))["reading"]
    if reading["error"]:
        raise RuntimeError(reading["error"])
    return reading


def warmed_up(server: Server) -> Client:
    client = Client(server)
    client("GET", "about")
    while any(
        child.status() != psutil.STATUS_ZOMBIE for child in psutil.Process(server.process.pid).children()
    ):
        time.sleep(0.5)
    return Client(server)  # the first has been idle for too long


def answers(workspace: Workspace, pages: int) -> Iterator[Row]:
    (small, _), (large, page) = make_project(workspace, "small", 100), make_project(workspace, "large", pages)
    with Server("--workspace", workspace.folder) as server:
        client = warmed_up(server)
        yield drawn_character(client)
        few, many = requests(client, small, 100), requests(client, large, pages)
        quiet = {}
        for work in many:
            floor, quiet[work] = medians(ROUNDS, few[work], many[work])
            yield versus(f"{work}, {pages:,} pages", quiet[work], "100 pages", floor, "about 1x")
        upload(client, large, page, max(300, pages // 10))
        while not reading_of(client, large)["done"]:
            time.sleep(0.1)
        busy = medians(ROUNDS // 2, *many.values())
        if reading_of(client, large)["state"] != "reading":
            raise RuntimeError("the reading ended before the measurement did")
        client("DELETE", f"projects/{large.name}/reading")
        for work, taken in zip(many, busy, strict=True):
            yield versus(f"{work}, while it is being read", taken, "at rest", quiet[work], "at least 0.33x")


def peak_megabytes(workspace: Workspace, pages: int) -> float:
    """The most that the server and its processes hold together while `pages` scans are added and read."""
    project, page = make_project(workspace, f"new{pages}", 0)
    with Server("--workspace", workspace.folder) as server:
        client, process, peak = warmed_up(server), psutil.Process(server.process.pid), 0
        upload(client, project, page, pages)
        while reading_of(client, project)["state"] != "idle":
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
            time.sleep(0.1)
    return peak / 2**20


def measure(pages: int = 10_000) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from answers(Workspace(folder), pages)
        few, many = (peak_megabytes(Workspace(folder), count) for count in (pages // 100, pages // 10))
        peer = f"{pages // 100:,} pages: {few:.0f} MB"
        yield Row(
            f"memory to upload and read {pages // 10:,} pages", f"{many:.0f} MB", peer, few / many, "about 1x"
        )


if __name__ == "__main__":
    report(measure(*map(int, sys.argv[1:])))
