"""Aligning on simulated pages: `python -m benchmarks.scans [pages|editions|desks|speed|stacks]...`"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import msgspec
import numpy as np

from benchmarks.harness import BUKVA, SHARED, Row, best_time, duration, report, run
from bukva.forms.align import Aligner
from bukva.forms.blank import load_blanks
from bukva.forms.template import Template, load_template
from bukva.imaging.sheet import find_sheets
from bukva.runtime.parallel import use_one_core
from tools.simulate.degrade import DESKS, Damage, degrade, random_damage
from tools.simulate.forms import WRITTEN_TYPES, fill, mixed_template, random_value, real_hand, trial_template

CACHE = Path(tempfile.gettempdir(), "bukva-scans-benchmark")
KINDS = ("scan", "photo", "fax", "standard fax", "80 dpi scan", "shaken photo")
PAGES = 24  # of each kind
OFFICE = Damage(skew=1.3, shadow=0.1, blur=0.05, noise=3)


@cache
def hand():
    return real_hand(SHARED / "test" / "comnist.zip", SHARED / "test" / "numbers.zip")


@cache
def templates() -> list[Template]:
    """Two blanks that bukva prints, of cells and of free fields, and two made elsewhere."""
    CACHE.mkdir(exist_ok=True)
    free = mixed_template(CACHE, WRITTEN_TYPES[-5:] + ("text",) * 5, ("line", "box", "line"))
    paths = [trial_template(CACHE), free, trial_template(CACHE, "dotted"), trial_template(CACHE, "comb")]
    return [load_template(path) for path in paths]


@cache
def aligner(template: Template) -> Aligner:
    return Aligner(load_blanks(template))


def scanned(template: Template, kind: str, seed: int, name: str) -> np.ndarray:
    """A filled page after a random trip of that `kind`, kept under `name` for the next run."""
    path = CACHE / f"{name}-{kind}-{seed}.npy"
    if not path.exists():
        rng = np.random.default_rng([seed, KINDS.index(kind)])
        damage = random_damage(rng, kind.split()[-1])
        damage = replace(
            damage, dpi=80 if "80" in kind else min(damage.dpi, 300), desk=str(rng.choice(DESKS))
        )
        damage = replace(damage, shake=rng.uniform(0.4, 1) * ("shaken" in kind))
        np.save(
            path, degrade(filled(template, rng), replace(damage, squash=1 - ("standard" in kind) / 2), rng)
        )
    return np.load(path)


def filled(template: Template, rng: np.random.Generator) -> np.ndarray:
    return fill(template, {field.name: random_value(field, rng) for field in template.fields}, hand(), rng)


def pages() -> Iterator[Row]:
    for kind in KINDS:
        forms = []
        for seed in range(PAGES):
            template = templates()[seed % 4]
            found = aligner(template).forms_in(scanned(template, kind, seed, "good"))
            forms += [found[0]] if len(found) == 1 and not isinstance(found[0], str) else []
        yield Row(f"{kind}: aligned", f"{len(forms)} of {PAGES}")
        yield Row(
            f"{kind}: print wrongly doubted", f"{sum(bool(form.doubt) for form in forms)} of {len(forms)}"
        )
        fields = sum(len(form.blank.places) for form in forms)
        yield Row(
            f"{kind}: wrongly called covered", f"{sum(len(f.covered) for f in forms)} of {fields} fields"
        )


EDITS = ("a year's last digit", "two labels exchanged", "a word of a label", "a digit of a label")


def edition(seed: int) -> tuple[Template, Template]:
    """A template, and one whose print differs from it by one of `EDITS`."""
    rng, change = np.random.default_rng(seed), msgspec.structs.replace
    words = ["Доход", "Расход", "Остаток", "Налог", "Взнос", "Долг"]
    fields = [
        change(f, label=f"{words[k % 6]} за {k // 6 + 1} квартал")
        for k, f in enumerate(templates()[0].fields[:24])
    ]
    year, other_year = rng.choice(10, 2, replace=False)
    base = change(templates()[0], title=f"Отчёт за 202{year} год", fields=tuple(fields))
    one = int(rng.integers(23))
    label = fields[one].label
    if seed % 4 == 0:
        return base, change(base, title=f"Отчёт за 202{other_year} год")
    if seed % 4 == 1:
        label, fields[one + 1] = fields[one + 1].label, change(fields[one + 1], label=label)
    elif seed % 4 == 2:
        label = label.replace("квартал", "месяц")
    else:
        label = label.replace(str(one // 6 + 1), str(rng.integers(5, 10)))
    fields[one] = change(fields[one], label=label)
    return base, change(base, fields=tuple(fields))


def editions() -> Iterator[Row]:
    caught = np.zeros((len(KINDS), PAGES), bool)
    for seed in range(PAGES):
        base, other = edition(seed)
        reader = Aligner(load_blanks(base))
        for index, kind in enumerate(KINDS):
            form = reader.forms_in(scanned(other, kind, seed, "edition"))[0]
            caught[index, seed] = isinstance(form, str) or bool(form.doubt)
    for kind, row in zip(KINDS, caught, strict=True):
        each = ", ".join(f"{edit} {row[index::4].sum()}" for index, edit in enumerate(EDITS))
        yield Row(f"{kind}: other editions kept from ok", f"{row.sum()} of {PAGES} ({each})")


def desks() -> Iterator[Row]:
    page = cv2.resize(filled(templates()[1], np.random.default_rng(0)), None, None, 0.3, 0.3, cv2.INTER_AREA)
    for desk in DESKS:
        found = 0
        for seed in range(100, 100 + PAGES):
            rng = np.random.default_rng(seed)
            damage = replace(
                random_damage(rng, "photo"), dpi=90, scale=1, desk=desk, table=rng.uniform(0.15, 0.4)
            )
            areas = [cv2.contourArea(corners) for corners in find_sheets(degrade(page, damage, rng, 90))]
            found += len(areas) == 1 and abs(areas[0] / page.size - 1) < 0.2
        yield Row(f"sheet found on a {desk} desk", f"{found} of {PAGES}")


def speed() -> Iterator[Row]:
    use_one_core()
    for template, name in zip(templates(), ("300 cells", "30 free fields"), strict=False):
        rng = np.random.default_rng(0)
        jpeg = cv2.imencode(
            ".jpg", degrade(filled(template, rng), OFFICE, rng), (cv2.IMWRITE_JPEG_QUALITY, 85)
        )[1]
        decoding = best_time(lambda jpeg=jpeg: cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
        grey, reader = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), aligner(template)
        seconds = best_time(lambda grey=grey, reader=reader: reader.forms_in(grey))
        cost = f"{duration(seconds)}, {seconds / decoding:.1f}x the decoding"
        yield Row(
            f"aligning and checking a page of {name}", cost, f"its JPEG: {duration(decoding)}", None, "2.5x"
        )


def stacks(count: int = 200) -> Iterator[Row]:
    """`form read` of ten templates' pages mixed, beside as many pages of one. They differ only in a title."""
    folder = CACHE / "stack"
    shutil.rmtree(folder, ignore_errors=True)  # or the pages of a longer run would be read too
    text = Path(templates()[0].file).read_text("utf-8")
    for name in ("templates", "mixed", "alike"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for index in range(10):
        path, rng = folder / "templates" / f"{index}.toml", np.random.default_rng(index)
        path.write_text(text.replace("Контрольный лист", f"Контрольный лист № {index}"), "utf-8")
        for name, template in (("mixed", path), ("alike", path.with_stem("0"))):
            page = degrade(filled(load_template(template), rng), OFFICE, rng)
            for copy in range(count // 10):  # moved a little, so that none is taken for a copy
                cv2.imwrite(str(folder / name / f"{copy}-{index}.jpg"), np.roll(page, copy, axis=0))
    one, ten = (
        run(BUKVA, "form", "read", template, folder / name, "-o", folder / f"{name}.xlsx", repeats=2).seconds
        for template, name in ((folder / "templates" / "0.toml", "alike"), (folder / "templates", "mixed"))
    )
    cost = f"{duration(ten)}, {ten / one:.2f}x"
    yield Row(f"`form read`, {count} pages of ten templates", cost, f"of one: {duration(one)}", None, "1.3x")


PARTS = {"pages": pages, "editions": editions, "desks": desks, "stacks": stacks, "speed": speed}

if __name__ == "__main__":
    report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]())
