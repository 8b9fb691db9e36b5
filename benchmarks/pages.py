"""Whole pages against Tesseract: errors, time in process and as a command, and growth with more pages."""

import atexit
import ctypes
import ctypes.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import bukva
from benchmarks.harness import SHARED, Row, best_time, duration, report, versus
from bukva.parallel import cores
from tools.fonts import held_out_fonts
from tools.simulate import pages
from tools.simulate.degrade import degrade, random_damage

TESSDATA = os.environ.get("TESSDATA_PREFIX", "/usr/share/tesseract-ocr/5/tessdata")
PAGE, GRID = SHARED / "test" / "page.jpg", SHARED / "test" / "grid.jpg"
PEAK_MEMORY = """
import resource, sys, time, bukva
next(bukva.read_pages(sys.argv[2]))
start = time.perf_counter()
sum(1 for _ in bukva.read_pages(sys.argv[1]))
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def installed_tesseract() -> Callable[[Path], str]:
    """The library behind the `tesseract` command, in this process.

    The newer one inside tesserocr's wheel skips most lines of page.jpg, so its time is not that of the job.
    """
    library = ctypes.CDLL(ctypes.util.find_library("tesseract"))
    library.TessBaseAPICreate.restype = ctypes.c_void_p
    library.TessBaseAPIGetUTF8Text.restype = ctypes.c_char_p
    api = ctypes.c_void_p(library.TessBaseAPICreate())
    if library.TessBaseAPIInit3(api, TESSDATA.encode(), b"rus"):
        raise SystemExit(f"no Russian data for Tesseract in {TESSDATA}")
    atexit.register(library.TessBaseAPIDelete, api)

    def read(path: Path) -> str:
        with Image.open(path) as picture:
            grey = picture.convert("L")
        library.TessBaseAPISetImage(api, grey.tobytes(), *grey.size, 1, grey.width)
        library.TessBaseAPISetSourceResolution(api, 300)
        return library.TessBaseAPIGetUTF8Text(api).decode()

    return read


def speed() -> Iterator[Row]:
    # Tesseract's threads cost it more than they give on few cores, so one is its best setting.
    os.environ["OMP_THREAD_LIMIT"] = "1" if cores() <= 2 else str(cores())
    tesseract = installed_tesseract()
    for path in (PAGE, GRID):
        ours, theirs = best_time(partial(bukva.read, path), 3), best_time(partial(tesseract, path), 1)
        yield versus(f"{path.name} in process", ours, "Tesseract", theirs, "3x")
    for path in (PAGE, GRID):
        ours, theirs = (
            best_time(partial(subprocess.run, command, check=True, capture_output=True), 1)
            for command in (
                [sys.executable, "-m", "bukva", "read", path],
                ["tesseract", path, "-", "-l", "rus", "--psm", "6"],
            )
        )
        yield versus(f"{path.name}, whole process", ours, "Tesseract", theirs, "1x")


def growth() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Image.open(PAGE) as page:
        for count in (4, 40):
            path = Path(folder) / "pages.pdf"
            page.save(path, save_all=True, append_images=[page.copy()] * (count - 1), resolution=300)
            command = [sys.executable, "-c", PEAK_MEMORY, path, PAGE]
            seconds, kilobytes = map(float, subprocess.check_output(command).split())
            yield Row(f"a PDF of {count} pages", f"{duration(seconds)}, {kilobytes / 1024:.0f} MB")


def accuracy() -> Iterator[Row]:
    error = pages.error_rate(bukva.read(PAGE).text, PAGE.with_suffix(".txt").read_text("utf-8"))
    yield Row("page.jpg, character errors", f"{error:.2%}", target="5%")
    read, true = bukva.read(GRID).text.split("\n"), GRID.with_suffix(".txt").read_text("utf-8").split()
    right = [a == b for rows in zip(read, true, strict=True) for a, b in zip(*rows, strict=True) if b != "?"]
    yield Row("grid.jpg, labelled cells right", f"{sum(right)} of {len(right)}", target="99.5%")

    rng = np.random.default_rng(0)
    printed = [pages.printed_page(pages.prose(rng, 6, 44), font) for font in held_out_fonts()]
    yield _errors("print in held-out fonts", printed, "0.5%")
    archives = [SHARED / "test" / "comnist.zip", SHARED / "test" / "numbers.zip"]
    written = [
        pages.written_page(pages.prose(rng, 5), pages.writer_hand(archives, rng), rng, paper, slant=slant)
        for paper in pages.PAPERS
        for slant in (0, 0, 0.3)
    ]
    yield _errors("lines simulated from development glyphs", written)
    yield _errors("the same scanned, faxed or photographed", [_damaged(page, rng) for page in written])
    celled = [
        pages.cell_page([row[:16].ljust(16) for row in pages.prose(rng, 6)], hand, rng, kind)
        for kind in pages.CELLS
        for hand in (pages.writer_hand(archives, rng) for _ in range(4))
    ]
    yield _errors("tables, boxes and combs, likewise damaged", [_damaged(page, rng) for page in celled])


def _damaged(page: pages.Page, rng: np.random.Generator) -> pages.Page:
    return pages.Page(
        degrade(np.pad(page.grey, 200, constant_values=250), random_damage(rng), rng), page.text
    )


def _errors(work: str, samples: list[pages.Page], target: str = "") -> Row:
    rate = np.mean([pages.error_rate(bukva.read(page.grey).text, page.text) for page in samples])
    return Row(f"{work} ({len(samples)} pages), character errors", f"{rate:.2%}", target=target)


PARTS = {"speed": speed, "growth": growth, "accuracy": accuracy}


def measure() -> Iterator[Row]:
    for part in PARTS.values():
        yield from part()


if __name__ == "__main__":
    report(PARTS[sys.argv[1]]() if len(sys.argv) > 1 else measure())
