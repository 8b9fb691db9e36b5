"""Forms filled with the development sets' glyphs and degraded: `python -m benchmarks.forms [PART...]`.

The parts are accuracy, names, speed, cores and memory. Simulated scans are kept in the temporary folder.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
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
from bukva.forms.values import NAME_TYPES
from bukva.forms.workers import Worker
from bukva.runtime.parallel import cores, use_one_core
from bukva.training.line_evaluation import edit_distance
from tools import word_lists
from tools.language_statistics import is_left_out
from tools.simulate.degrade import Damage, degrade, random_damage
from tools.simulate.forms import (
    WRITTEN_TYPES,
    fill,
    mixed_template,
    random_value,
    real_hand,
    simulate_scan,
    trial_template,
)

CACHE = Path(tempfile.gettempdir(), "bukva-forms-benchmark")
FORMS = {"": 100, "dotted": 25}  # printed by bukva; an existing blank with an exam's small dotted cells
NAME_FORMS = 60
THRESHOLDS = (0.5, 0.8, 0.9, 0.95, 0.97, 0.99)
TARGETS = {"digits": (99, 0.8, 12), "letters": (96.5, 3.5, 50), "INN, SNILS": (None, 0.2, 15)}


@cache
def hand():
    return real_hand(
        *(SHARED / "test" / f"{name}.zip" for name in ("comnist", "numbers", "latin")),
        small=SHARED / "test" / "small.zip",
    )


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
                errors = sum(edit_distance(reading.value, truth) for reading, truth in pairs)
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


def names() -> Iterator[Row]:
    """Real names by their frequency, a third of the fields in small letters. The last column of each page has
    only rare surnames that were left out of the statistics."""
    folder = CACHE / "names"
    folder.mkdir(parents=True, exist_ok=True)
    path = mixed_template(folder, (*NAME_TYPES, "surname") * 6, ("cells",))
    template, scans = load_template(path), []
    unknown = [name for name in word_lists.names("surname") if is_left_out(name) and 3 < len(name) <= 16]
    for seed in range(NAME_FORMS):
        rng = np.random.default_rng(seed)
        values = {field.name: random_value(field, rng) for field in template.fields}
        values |= {field.name: unknown[rng.integers(len(unknown))] for field in template.fields[3::4]}
        damage = random_damage(rng)
        scans.append((file := folder / f"{seed}.{'png' if damage.bilevel else 'jpg'}", values))
        if not file.exists():
            page = degrade(fill(template, values, hand(), rng, small=1 / 3), replace(damage, quality=0), rng)
            Image.fromarray(page).save(file, quality=damage.quality)
    records = bukva.read_forms(path, [file for file, _ in scans])
    outcomes = [
        [
            (reading.value.replace("Ё", "Е") != values[name].replace("Ё", "Е"), reading.doubtful)
            for name, reading in record.fields.items()
        ]
        for record, (_, values) in zip(records, scans, strict=True)
        if record.fields
    ]
    table, rare = np.array(outcomes), np.arange(len(template.fields)) % 4 == 3
    for work, part, target in (
        ("names", ~rare, "0.7% wrong, 20% marked"),
        ("unknown surnames", rare, "1.5% wrong"),
    ):
        wrong, marked = table[:, part].reshape(-1, 2).T
        yield Row(
            f"{work}: {len(wrong)} fields",
            f"{1 - wrong.mean():.1%} right; {_trade(wrong, marked)}",
            target=target,
        )


def office_scans(count: int, free: bool = False) -> tuple[Path, list[Path]]:
    """A template of 300 cells or of 30 `free` fields, and `count` grey JPEG scans of it at 300 dpi."""
    folder = CACHE / ("free" if free else "office")
    folder.mkdir(parents=True, exist_ok=True)
    path = (
        mixed_template(folder, WRITTEN_TYPES[:10], ("line", "box", "line"))
        if free
        else trial_template(folder)
    )
    template, files = load_template(path), [folder / f"{index}.jpg" for index in range(count)]
    for index, file in enumerate(files):
        if not file.exists() and index >= 5:  # the same paper, but no copy pixel for pixel
            with Image.open(files[index % 5]) as scan:
                Image.fromarray(np.roll(scan, divmod(index // 5, 15), (0, 1))).save(file, quality=85)
        elif not file.exists():
            rng = np.random.default_rng(index)
            values = {field.name: random_value(field, rng) for field in template.fields}
            damage = Damage(skew=rng.uniform(-2, 2), shadow=0.1, blur=0.05, noise=3)
            Image.fromarray(degrade(fill(template, values, hand(), rng), damage, rng)).save(file, quality=85)
    return path, files


def speed() -> Iterator[Row]:
    """One page on one core, in a process of its own, since a process cannot get its cores back."""
    output = subprocess.run(
        [sys.executable, "-m", "benchmarks.forms", "--one-page"], capture_output=True, check=True
    )
    for work, line in zip(("300 cells", "30 free fields"), output.stdout.splitlines(), strict=True):
        decoding, reading = map(float, line.split())
        cost = f"{duration(reading)}, {reading / decoding:.1f}x the decoding"
        yield Row(f"a page of {work} on one core", cost, f"its JPEG: {duration(decoding)}", None, "5x")


def _time_one_page(free: bool) -> None:
    template, files = office_scans(5, free)
    decoders = (
        lambda file: Image.open(file).load(),
        lambda file: cv2.imread(str(file), cv2.IMREAD_GRAYSCALE),
    )
    decoding = min(best_time(lambda each=each: [each(file) for file in files]) for each in decoders)
    worker = Worker(FormReader([load_template(template)], bukva.Model.bundled()))
    reading = best_time(lambda: [worker.read(Scan(str(file))) for file in files])
    print(decoding / len(files), reading / len(files))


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


PARTS = {"accuracy": accuracy, "names": names, "speed": speed, "cores": two_cores, "memory": memory}


def measure() -> Iterator[Row]:
    for part in PARTS.values():
        yield from part()


if __name__ == "__main__":
    if sys.argv[1:] == ["--one-page"]:
        use_one_core()
        _time_one_page(free=False)
        _time_one_page(free=True)
    else:
        report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]())
