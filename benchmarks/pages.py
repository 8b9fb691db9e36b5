"""Whole pages against Tesseract: errors, time in process and as a command, and growth with more pages."""

import re
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import bukva
from benchmarks.harness import BUKVA, SHARED, Row, best_time, report, run, versus
from benchmarks.tesseract import BLOCK, Tesseract
from bukva.training.line_evaluation import edit_distance
from tools.fonts import held_out_fonts
from tools.simulate import pages
from tools.simulate.degrade import degrade, random_damage

PAGE, MIXED, GRID = (SHARED / "test" / f"{name}.jpg" for name in ("page", "mixed", "grid"))


def speed() -> Iterator[Row]:
    tesseract = Tesseract(BLOCK)
    for path in (PAGE, GRID):
        theirs = best_time(lambda path=path: tesseract.read(np.array(Image.open(path).convert("L"))), 5)
        yield versus(
            f"{path.name} in process", best_time(partial(bukva.read, path)), "Tesseract", theirs, "5x"
        )
    for path in (PAGE, GRID):
        ours = run(BUKVA, "read", path, repeats=3)
        peer = run(
            "env", "OMP_THREAD_LIMIT=1", "tesseract", path, "-", "-l", "rus", "--psm", BLOCK, repeats=3
        )
        yield Row(
            f"`bukva read {path.name}`", str(ours), f"Tesseract: {peer}", peer.seconds / ours.seconds, "2x"
        )


def growth() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Image.open(PAGE) as page:
        for count in (10, 100):
            path = Path(folder) / "pages.pdf"
            page.save(path, save_all=True, append_images=[page.copy()] * (count - 1), resolution=300)
            yield Row(f"`bukva read` on a PDF of {count} pages", str(run(BUKVA, "read", path)))


def accuracy() -> Iterator[Row]:
    tesseract = Tesseract(BLOCK)
    for path, rate, target in ((PAGE, pages.error_rate, "0.8%, 8% doubtful"), (MIXED, _with_signs, "5%")):
        reading, text = bukva.read(path), path.with_suffix(".txt").read_text("utf-8")
        doubtful = np.mean([character.doubtful for character in reading.characters])
        theirs = rate(tesseract.read(np.array(Image.open(path).convert("L"))).upper(), text)
        ours = f"{rate(reading.text, text):.2%}, {doubtful:.1%} doubtful"
        yield Row(f"{path.name}, character errors", ours, f"Tesseract: {theirs:.1%}", target=target)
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


def _with_signs(read: str, true: str) -> float:
    read, true = (re.sub(r"[\s·]", "", text) for text in (read, true))
    return edit_distance(read, true) / len(true)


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
