"""Forms filled with the development sets' glyphs and degraded: `python -m benchmarks.forms [PART...]`.

The parts are accuracy, speed, cores and memory. Simulated scans are kept in the temporary folder.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import bukva
from benchmarks.harness import SHARED, Row, best_time, duration, report, versus
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.template import load_template
from bukva.forms.workers import Worker
from bukva.runtime.parallel import cores, use_one_core
from tools.simulate.degrade import Damage, degrade
from tools.simulate.forms import fill, random_value, real_hand, simulate_scan, trial_template

CACHE = Path(tempfile.gettempdir(), "bukva-forms-benchmark")
FORMS = {"": 200, "dotted": 50}  # printed by bukva; an existing blank with an exam's small dotted cells
THRESHOLDS = (0.5, 0.8, 0.9, 0.95, 0.97, 0.99)
TARGETS = {"digits": (99, 1.2, 25), "letters": (96.5, 3.5, 50), "INN, SNILS": (None, 0.2, 15)}


@cache
def hand():
    return real_hand(SHARED / "test" / "comnist.zip", SHARED / "test" / "numbers.zip")


def simulated(border: str) -> tuple[Path, list[tuple[str, dict]]]:
    """A template, and its scans with what is written on each."""
    folder = CACHE / (border or "printed")
    folder.mkdir(parents=True, exist_ok=True)
    path = trial_template(folder, border)
    template, scans = load_template(path), []
    for seed in range(FORMS[border]):
        truth = folder / f"{seed}.json"
        if not truth.exists():
            scan, values = simulate_scan(template, hand(), seed, folder / str(seed))
            truth.write_text(json.dumps([str(scan), values]))
        scans.append(json.loads(truth.read_text()))
    return path, scans


def accuracy() -> Iterator[Row]:
    for border in FORMS:
        template, scans = simulated(border)
        blank = f"{border} blank" if border else "printed blank"
        records = list(bukva.read_forms(template, [file for file, _ in scans]))
        aligned = sum(record.status != "failed" for record in records)
        yield Row(f"{blank}: pages aligned", f"{aligned} of {len(scans)}", target="99.5%")
        for kind, (right, wrong, marked) in TARGETS.items():
            pairs = [
                (reading, values[name])
                for record, (_, values) in zip(records, scans, strict=True)
                for name, reading in record.fields.items()
                if name.rstrip("0123456789") in kind.lower()
            ]
            if right:
                errors = sum(_edits(reading.value, truth) for reading, truth in pairs)
                share = 1 - errors / sum(len(truth) for _, truth in pairs)
                yield Row(f"{blank}, {kind}: characters right", f"{share:.2%}", target=f"{right}%")
            bad = np.array([reading.value != truth for reading, truth in pairs])
            doubtful = np.array([reading.doubtful for reading, _ in pairs])
            target = f"{wrong}% wrong, {marked}% marked"
            yield Row(f"{blank}, {kind}: {len(pairs)} fields", _trade(bad, doubtful), target=target)
            broken = np.array([reading.reason not in ("", "low confidence") for reading, _ in pairs])
            confidence = np.array([reading.confidence for reading, _ in pairs])
            for threshold in () if border else THRESHOLDS:
                trade = _trade(bad, broken | (confidence < threshold))
                yield Row(f"{blank}, {kind}: --min-confidence {threshold}", trade)


def _trade(wrong: np.ndarray, marked: np.ndarray) -> str:
    return f"{wrong[~marked].mean():.2%} of the unmarked wrong, {marked.mean():.1%} marked"


def _edits(read: str, truth: str) -> int:
    row = list(range(len(truth) + 1))
    for index, character in enumerate(read, 1):
        above, row = row, [index]
        for place, other in enumerate(truth):
            row.append(min(above[place] + (character != other), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def office_scans(count: int) -> tuple[Path, list[Path]]:
    """The printed template, and `count` links to a few grey JPEG scans of it at 300 dpi."""
    folder = CACHE / "office"
    folder.mkdir(parents=True, exist_ok=True)
    path = trial_template(folder)
    template, files = load_template(path), [folder / f"{index}.jpg" for index in range(count)]
    for index, file in enumerate(files):
        if not file.exists() and index >= 5:
            os.link(files[index % 5], file)
        elif not file.exists():
            rng = np.random.default_rng(index)
            page = fill(
                template, {field.name: random_value(field, rng) for field in template.fields}, hand(), rng
            )
            damage = Damage(skew=rng.uniform(-2, 2), shadow=0.1, blur=0.05, noise=3)
            Image.fromarray(degrade(page, damage, rng)).save(file, quality=85)
    return path, files


def speed() -> Iterator[Row]:
    """One page on one core, in a process of its own, since a process cannot get its cores back."""
    output = subprocess.run(
        [sys.executable, "-m", "benchmarks.forms", "--one-page"], capture_output=True, check=True
    )
    decoding, *readings = map(float, output.stdout.split())
    for work, reading in zip(("", ", keeping its picture for review"), readings, strict=True):
        cost = f"{duration(reading)}, {reading / decoding:.1f}x the decoding"
        yield Row(
            f"a page of 300 cells on one core{work}", cost, f"its JPEG: {duration(decoding)}", None, "6x"
        )


def _time_one_page() -> None:
    use_one_core()
    template, files = office_scans(5)
    decoders = (
        lambda file: Image.open(file).load(),
        lambda file: cv2.imread(str(file), cv2.IMREAD_GRAYSCALE),
    )
    print(
        min(best_time(lambda each=each: all(each(f) is not None for f in files)) for each in decoders)
        / len(files)
    )
    for keep_images in (False, True):
        reader = Worker(FormReader(load_template(template), bukva.Model.bundled(), keep_images=keep_images))
        print(best_time(lambda reader=reader: [reader.read(Scan(str(file))) for file in files]) / len(files))


def two_cores() -> Iterator[Row]:
    if cores() < 2:
        return
    template, files = office_scans(200)
    list(bukva.read_forms(template, files[:1]))  # so that nothing is left to compile
    everywhere, seconds = sorted(os.sched_getaffinity(0)), []
    for pages, count in ((1, 1), (200, 1), (200, 2)):
        start = time.perf_counter()
        _read(template, files[:pages], everywhere[:count])
        seconds.append(time.perf_counter() - start)
    start_up, one, two = seconds
    for work, less in (("whole process", 0), ("less the time of a one-page run", start_up)):
        yield versus(
            f"`form read`, 200 pages on two cores, {work}", two - less, "one core", one - less, "1.8x"
        )


def memory() -> Iterator[Row]:
    for count in (100, 1000):
        template, files = office_scans(count)
        with tempfile.TemporaryDirectory() as folder:
            usage = _read(template, files, os.sched_getaffinity(0), "--batch", f"{folder}/batch.db")
        yield Row(
            f"`form read --batch`, {count} pages: peak memory", f"{usage.ru_maxrss >> 10} MB", target="flat"
        )


def _read(template: Path, files: list[Path], processors, *options: str) -> resource.struct_rusage:
    command = [
        sys.executable,
        "-m",
        "bukva",
        "form",
        "read",
        template,
        *files,
        "-o",
        CACHE / "out.xlsx",
        *options,
    ]
    process = subprocess.Popen(
        command, stderr=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, processors)
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError("`bukva form read` failed")
    return usage


PARTS = {"accuracy": accuracy, "speed": speed, "cores": two_cores, "memory": memory}


def measure() -> Iterator[Row]:
    for part in PARTS.values():
        yield from part()


if __name__ == "__main__":
    if sys.argv[1:] == ["--one-page"]:
        _time_one_page()
    else:
        report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]())
