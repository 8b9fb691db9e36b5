"""Marks and the codes of copies, on simulated forms: `python -m benchmarks.marks [SCRAPS [COPIES]]`."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import bukva
from benchmarks.harness import Row, report
from bukva.forms.marks import MarkedFields
from bukva.forms.marks.network import Mark
from bukva.forms.printing import blank_pdf
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.straight_page import StraightPage
from bukva.forms.template import Field, Template, parse_template
from bukva.imaging.files import open_pages
from tools.simulate.degrade import degrade, random_damage
from tools.simulate.marks import simulate_scrap

MEASURING = 3  # the first part of each scrap's seed: the network was trained on 1 and calibrated on 2
GROUPS = {
    "empty options": ("",),
    "ticks and crosses": ("tick", "cross"),
    "filled bubbles": ("fill",),
    "rings": ("ring",),
    "underlined words": ("underline",),
    "signatures": ("sign",),
    "dashes, dots and other characters": ("dash", "dot", "slash", "scrawl", "half"),
    "passing strokes and ticks that miss": ("passing", "miss"),
    "erased marks": ("erased",),
    "cancelled marks": ("struck", "scribbled", "crossed fill"),
}
CARD = (
    'title = "Анкета"\nfield = [{ name = "a", type = "checkbox", at = [30, 60], repeat = 9, step = [9, 20] }]'
)


def read_options(scraps: int) -> list[tuple[str, Mark, bool, float, bool]]:
    """The deed, truth, value, confidence and doubt of each option, read as a field of its own."""
    outcomes = []
    for number in range(scraps):
        scrap = simulate_scrap((MEASURING, number))
        places = {str(index): place for index, place in enumerate(scrap.places.reshape(-1, 1, 4))}
        fields = [
            Field(name, "signature" if scrap.shape == "signature" else "checkbox", ()) for name in places
        ]
        page = StraightPage(scrap.grey, scrap.blank_ink, places)
        readings = MarkedFields(Template(tuple(fields)), None).read(page, fields).values()
        for deed, truth, reading in zip(scrap.deeds.flat, scrap.marks.flat, readings, strict=True):
            if truth != Mark.INKED:  # whether a filled box is an answer depends on the rest of its page
                outcomes.append((deed, truth, reading.value, reading.confidence, reading.doubtful))
    return outcomes


def measure_marks(scraps: int) -> Iterator[Row]:
    deeds, truths, values, confidences, doubtful = map(np.array, zip(*read_options(scraps), strict=True))
    right = (truths < Mark.STRAY) & (values == (truths != Mark.EMPTY))
    for name, kinds in GROUPS.items():
        these = np.isin(deeds, kinds)
        wrong = ~right[these] & ~doubtful[these]
        chosen, missed = (np.mean(wrong & (values[these] == value)) for value in (True, False))
        figures = (
            f"{doubtful[these].mean():.1%} doubtful; sure and wrong: {chosen:.1%} chosen, {missed:.1%} empty"
        )
        yield Row(f"{these.sum()} {name}", figures)
    for low, high in ((0.5, 0.9), (0.9, 0.99), (0.99, 1)):
        these = (confidences > low) & (confidences <= high)
        figures = f"mean {confidences[these].mean():.2%}, right {right[these].mean():.2%}"
        yield Row(f"{these.sum()} with a confidence from {low} to {high}", figures)


def measure_codes(copies: int) -> Iterator[Row]:
    template, rng = parse_template(CARD, "card.toml", {}), np.random.default_rng(0)
    reader = FormReader([template], bukva.Model.bundled())
    for kind, changes in (("scan", {}), ("photo", {}), ("fax", {}), ("fax", {"squash": 0.5})):
        codes = set()
        for page in open_pages(blank_pdf(template, copies)):
            scan = degrade(page.grey, replace(random_damage(rng, kind), **changes), rng)
            codes |= {sheet.code for sheet in reader.read(Scan("scan"), scan)}
        yield Row(
            f"codes read, {kind}{' of 100 rows an inch' * bool(changes)}", f"{len(codes - {''})} of {copies}"
        )


def measure(scraps: int = 700, copies: int = 15) -> Iterator[Row]:
    yield from measure_marks(scraps)
    yield from measure_codes(copies)


if __name__ == "__main__":
    report(measure(*map(int, sys.argv[1:])))
