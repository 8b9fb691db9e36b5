"""How well real cut-out fields are read, beside PP-OCRv6, and what teaching adds."""

import re
import time
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

import bukva
from benchmarks.harness import SHARED, Row, report
from benchmarks.ppocr_line import NumberReader
from bukva.datasets.pictures import line_samples

SCHOOL = {"code": "1235", "variant": "0002", "r6": "102", "r8": "-0,5"} | {
    f"a{task}": answer
    for task, answer in enumerate(
        ("-275", "37,5", "14", "3478", "24,5", "104", "-3", "0,5", "17,5", "-0,75"), 1
    )
}


def cut_outs(name: str) -> tuple[list[np.ndarray], list[str], np.ndarray]:
    """The pictures, their labels, and which are of the third that nobody looked at during development."""
    chunks = list(line_samples(SHARED / "test" / f"{name}.zip", None, print))
    pictures, labels, names = ([one for chunk in chunks for one in chunk[part]] for part in range(3))
    unread = np.array([zlib.crc32(PurePosixPath(name).name.encode()) % 3 == 0 for name in names])
    return pictures, [label.replace(".", ",") for label in labels], unread


def _rows(work: str, name: str, target: str, model: bukva.Model | None = None) -> Iterator[Row]:
    pictures, labels, unread = cut_outs(name)

    def right(texts: list[str]) -> np.ndarray:
        plain = [re.sub(r"\D", "", text) for text in texts] if name == "amounts" else texts
        return np.array(plain) == labels

    readings = bukva.read_lines(pictures, "number", model=model)
    ours, sure = right([one.text for one in readings]), np.array([not one.doubtful for one in readings])
    theirs = None if model else right(NumberReader().numbers(pictures))
    for part, some in (("all", np.ones_like(unread)), ("the unread third", unread)):
        wrong = 1 - ours[some & sure].mean()
        trade = f"{ours[some].mean():.1%} right; {sure[some].mean():.1%} sure, {wrong:.1%} of them wrong"
        yield Row(
            f"{work}, {part}",
            trade,
            "" if theirs is None else f"PP-OCRv6: {theirs[some].mean():.1%}",
            target=target,
        )
    confidences = np.array([one.confidence for one in readings])
    bins = [
        (low <= confidences) & (confidences < high)
        for low, high in ((0, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1.1))
    ]
    pairs = (f"{confidences[some].mean():.0%}: {ours[some].mean():.0%}" for some in bins if some.any())
    yield Row(f"{work}, confidence: share right", ", ".join(pairs))


def measure() -> Iterator[Row]:
    yield from _rows("logbook cells", "cells", "82%; 50% sure, 3% wrong")
    yield from _rows("cheque amounts", "amounts", "83%")
    started = time.perf_counter()
    model = bukva.train(SHARED / "test" / "cells-teach.zip", start_from="bundled", lines=True)
    yield from _rows(
        f"logbook cells after {time.perf_counter() - started:.0f} s of teaching", "cells", "90%", model
    )
    school = SHARED / "forms" / "school"
    (sheet,) = bukva.read_forms(school / "template.toml", [school / "scan.pdf"])
    right = sum(sheet.fields[name].value == value for name, value in SCHOOL.items())
    doubts = sum(reading.doubtful for reading in sheet.fields.values())
    yield Row("the school sheet's 14 written fields", f"{right} right, {doubts} doubtful", target="14, 2")


if __name__ == "__main__":
    report(measure())
