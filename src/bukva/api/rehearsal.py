"""A tiny job of each kind that bukva does, on pictures that it draws itself."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import bukva
from bukva.alphabet import DIGITS, LETTERS
from bukva.api.forms import print_form
from bukva.datasets.fonts import render
from bukva.datasets.lines.simulator import Line
from bukva.forms.template import load_template
from bukva.imaging.files import load_page
from bukva.learn import Perceptron
from bukva.resources import FONT
from bukva.training.line_adapting import adapt_lines, widened

VALUES = {"name": "ИВАНОВ", "born": "14031988", "sum": "125", "agreed": "X"}
_TEMPLATE = """
title = "Карточка"
page = [148, 105]
field = [
    { name = "name", label = "Фамилия", type = "surname", at = [20, 48], cells = 10 },
    { name = "born", label = "Дата", type = "date", at = [20, 64] },
    { name = "sum", label = "Сумма", type = "number", at = [20, 80], size = [50, 9] },
    { name = "agreed", label = "Да", type = "checkbox", at = [105, 64], cell = [5, 5] },
]
"""


def rehearse() -> None:
    """The commonest jobs come first, as a user may already be waiting for them."""
    with TemporaryDirectory(prefix="bukva-") as name:
        template, scan = draw_form(Path(name))
        list(bukva.read_forms(template, scan, batch=Path(name, "batch.db"), jobs=1))
        bukva.read(scan)
        _rehearse_lines()
        _rehearse_table()
        _rehearse_glyphs()
    _rehearse_teaching()


def _rehearse_lines() -> None:
    """Upside down, so that the network is unsure and the committee is asked."""
    line = render(ImageFont.truetype(FONT, 32), " ".join(VALUES.values()))[::-1]
    bukva.read(np.vstack([line] * 2), layout="text")


def _rehearse_table() -> None:
    """A ruled table, and below it a line to write on."""
    page = Image.new("L", (800, 500), 255)
    pen, font = ImageDraw.Draw(page), ImageFont.truetype(FONT, 32)
    for index, text in enumerate(VALUES.values()):
        x, y = 50 + 350 * (index % 2), 50 + 90 * (index // 2)
        pen.rectangle((x, y, x + 350, y + 90), outline=0, width=2)
        pen.text((x + 30, y + 30), text, 0, font)
    pen.text((80, 360), VALUES["name"], 0, font)
    pen.line((50, 400, 750, 400), 0, 2)
    bukva.read(page)


def _rehearse_glyphs() -> None:
    """Clear glyphs and unclear ones, which a model that a user has trained gives a second look."""
    pictures = [render(ImageFont.truetype(FONT, 96), text) for text in (*LETTERS, *DIGITS, *"&@#Ѣ")]
    bukva.read(pictures[0])
    model = bukva.Model.bundled()
    model = replace(model, recipe=msgspec.structs.replace(model.recipe, second_look=True))
    model.classify([*pictures, *(picture[::-1] for picture in pictures)])


class _Enough(Exception):
    """The first update has called every kernel that the rest would."""


def _rehearse_teaching() -> None:
    def stop(*_: object) -> None:
        raise _Enough

    line = Line(render(ImageFont.truetype(FONT, 32), VALUES["name"]), VALUES["name"])
    if lines := bukva.Model.bundled().lines:
        next(adapt_lines(widened(lines, [line]), [line], updates=1, seed=0))
    with suppress(_Enough):
        bukva.train(FONT, alphabet="АБ", start_from="bundled", progress=stop)
    bukva.train("builtin:letters-7x8", "letters-7x8", alphabet="АБ")
    Perceptron(hidden=(2,), optimizer="sgd", momentum=0.9, epochs=1).fit(np.eye(2, dtype=np.float32), [0, 1])


def draw_form(folder: Path) -> tuple[Path, Path]:
    """Write a template, and a scan of it filled in with `VALUES`. Returns their paths."""
    template, blank, scan = folder / "card.toml", folder / "blank.pdf", folder / "scan.png"
    template.write_text(_TEMPLATE, "utf-8")
    print_form(template, blank)
    form, page = load_template(template), Image.fromarray(load_page(blank).grey)
    scale = page.width / form.size[0]
    font, pen = ImageFont.truetype(FONT, 6 * scale), ImageDraw.Draw(page)
    for field in form.fields:
        parts = [VALUES[field.name]] if field.free else list(VALUES[field.name])
        for part, (x, y, width, height) in zip(parts, field.cells, strict=False):
            pen.text((scale * (x + width / 2), scale * (y + height / 2)), part, 40, font, anchor="mm")
    page.rotate(1, Image.Resampling.BILINEAR, fillcolor=255).reduce(2).save(scan)
    return template, scan
