"""Filled-in forms with known values. `python -m tools.simulate.forms` makes the example scans again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from bukva.forms.printing import blank_pdf
from bukva.forms.template import Field, Template, load_template
from bukva.forms.values import NAME_TYPES, names_of
from bukva.imaging.files import open_pages
from bukva.resources import FONT
from tools.simulate.degrade import Damage, degrade, random_damage
from tools.simulate.hands import Hand, font_hand, pen_hand, real_hand
from tools.simulate.values import random_value
from tools.simulate.writing import PER_MM, draw_mark, sign, write_along, write_in_cells

__all__ = ["PER_MM", "Hand", "font_hand", "pen_hand", "random_value", "real_hand"]

WRITTEN_TYPES = (*NAME_TYPES, "text", "latin", "email", "phone", "date", "number", "digits", "inn", "snils")
LAYOUTS = ("cells", "line", "box")


@cache
def blank_pages(template: Template) -> list[np.ndarray]:
    """The template's blank at 300 dpi."""
    return [
        page.grey for source in template.background or [blank_pdf(template)] for page in open_pages(source)
    ]


def fill(
    template: Template,
    values: dict,
    hand: Hand,
    rng: np.random.Generator,
    careless: float = 1,
    page: int = 1,
    *,
    small: float = 0,
    mid_commas: float = 0,
    shared_cells: float = 0,
) -> np.ndarray:
    """A page with `values` written in. At `careless` 1, about a third of the glyphs cross a border.

    The shares are of fields written in small letters after the first, of commas set in the middle of their
    cell, and of commas and minus signs that share a digit's cell.
    """
    paper = blank_pages(template)[page - 1].copy()
    for field in template.on_page(page):
        value, cells = values.get(field.name, ""), np.array(field.cells) * PER_MM
        if not value or field.type == "barcode":
            continue
        if field.type == "signature":
            sign(paper, cells[0], rng)
        elif not field.is_written:
            for box in _marked(field, value):
                draw_mark(paper, {"round": "●", "word": "_"}.get(field.shape, "✓"), cells[box], rng)
        else:
            if small and rng.random() < small:
                value = value.lower() if field.type == "email" else value.title()
            if field.free:
                write_along(paper, value, cells[0], hand, rng, careless)
            else:
                write_in_cells(paper, value, cells, hand, rng, careless, mid_commas, shared_cells)
    return paper


def _marked(field: Field, value: str | bool) -> list[int]:
    """The boxes that give `value`."""
    if field.bubbles:
        return [column * len(field.bubbles) + field.bubbles.index(each) for column, each in enumerate(value)]
    if field.type == "checkbox":
        return [0]
    return [box for box, name in enumerate(field.one_of) if name in names_of(field, value)]


def foreign_blank(template: Template, path: Path, border: str = "dotted", squares: bool = False) -> None:
    """Write a blank as another program would: black "dotted", "solid" or "comb" cells, and other marks."""
    pdfmetrics.registerFont(TTFont("foreign", str(FONT)))
    width, height = template.size
    canvas = Canvas(str(path), (width * mm, height * mm), invariant=True, initialFontName="foreign")
    canvas.scale(mm, mm)
    canvas.setFont("foreign", 6)
    canvas.drawCentredString(width / 2, height - 20, template.title)
    canvas.setFont("foreign", 3)
    canvas.drawCentredString(width / 2, height - 27, "Заполнять чёрной ручкой ЗАГЛАВНЫМИ ПЕЧАТНЫМИ БУКВАМИ")
    canvas.drawString(20, 14, "Подпись участника ____________________")
    for x, y in [(8, 8), (width - 12, 8), (8, height - 12), (width - 12, height - 12)] * squares:
        canvas.rect(x, y, 4, 4, stroke=0, fill=1)
    canvas.setLineWidth(0.2)
    if border == "dotted":
        canvas.setDash(0.25, 0.35)
    for field in template.fields:
        left, top, _, bottom = field.bounds
        if len(field.label) < 3:
            canvas.drawRightString(left - 1.5, height - (top + bottom) / 2 - 1, field.label)
        else:
            canvas.drawString(left, height - top + 1.5, field.label)
        for x, y, across, down in field.cells:
            low = height - y - down
            if field.shape == "line":
                canvas.line(x, low, x + across, low)
            elif field.shape == "round":
                canvas.ellipse(x, low, x + across, low + down)
            elif border == "comb":
                canvas.lines(
                    [(x, low, x + across, low), *((at, low, at, low + down / 3) for at in (x, x + across))]
                )
            else:
                canvas.rect(x, low, across, down)
    canvas.save()


def trial_template(folder: Path, border: str = "") -> Path:
    """Write the template of a page of 300 cells: bukva's own, or a `foreign_blank` with this `border`."""
    width, height, pitch = {"": (6, 8, 7), "dotted": (4.3, 6.7, 5.3)}.get(border, (6, 8, 6))
    text = 'title = "Контрольный лист"\n' + f'background = "{border}.pdf"\n' * bool(border)
    kinds = [("digits", 6)] * 22 + [("letters", 6)] * 20
    places = [(22 + 58 * (index % 3), 48 + 14 * (index // 3)) for index in range(len(kinds))]
    kinds += [("inn", 12), ("snils", 11), ("inn", 12), ("snils", 11), ("checkbox", 1), ("checkbox", 1)]
    places += [(x, y) for y in (244, 258, 272) for x in (22, 112)]
    for index, ((kind, cells), (x, y)) in enumerate(zip(kinds, places, strict=True)):
        cell = [5, 5] if kind == "checkbox" else [width, height]
        text += f'[[field]]\nname = "{kind}{index}"\nlabel = "Поле № {index + 1}."\ntype = "{kind}"\n'
        text += f"at = [{x}, {y}]\ncells = {cells}\ncell = {cell}\npitch = {pitch}\n"
    path = folder / f"{border or 'printed'}.toml"
    path.write_text(text, "utf-8")
    if border:
        foreign_blank(load_template(path), path.with_suffix(".pdf"), border, squares=border == "dotted")
    return path


def mixed_template(
    folder: Path, kinds: Sequence[str] = WRITTEN_TYPES, shapes: Sequence[str] = LAYOUTS
) -> Path:
    """Write the template of a page with a field of each of `kinds` in each of `shapes`, named KIND_SHAPE_N.

    A shape is "cells", or "line" or "box" for a free field. Up to 36 fields fit.
    """
    text, pairs = 'title = "Анкета"\n', list(product(kinds, shapes))
    for index, (kind, shape) in enumerate(pairs):
        x, y = 20 + 88 * (index % 2), 43 + min(238 // -(-len(pairs) // 2), 16) * (index // 2)
        text += (
            f'[[field]]\nname = "{kind}_{shape}_{index}"\nlabel = "Поле № {index + 1}."\ntype = "{kind}"\n'
        )
        count = {"date": 8, "inn": 12, "snils": 11, "digits": 6, "number": 8, "letters": 6}.get(kind, 16)
        cells = f"cells = {count}\ncell = [5, 7]\npitch = 5"
        text += (
            f"at = [{x}, {y}]\n"
            + (cells if shape == "cells" else f'size = [80, 7.5]\nshape = "{shape}"')
            + "\n"
        )
    path = folder / "mixed.toml"
    path.write_text(text, "utf-8")
    return path


def simulate_scan(
    template: Template, hand: Hand, seed: int, stem: Path, **habits: float
) -> tuple[Path, dict]:
    """Fill a form at random, with the `habits` of `fill`, damage it and save it. Returns the file and the values."""
    rng = np.random.default_rng(seed)
    values = {field.name: random_value(field, rng) for field in template.fields}
    page = fill(template, values, hand, rng, **habits)
    if rng.random() < 0.25:  # a corner's mark is torn off, or under a thumb
        corner = [slice(200) if rng.random() < 0.5 else slice(-200, None) for _ in range(2)]
        page[tuple(corner)] = rng.choice((255, 70))
    damage = random_damage(rng)
    picture = Image.fromarray(degrade(page, replace(damage, quality=0), rng))
    path = stem.with_suffix(".tif" if damage.bilevel else ".jpg")
    if damage.bilevel:
        picture.convert("1").save(path, compression="group4")
    else:
        picture.save(path, quality=damage.quality)
    return path, values


def make_examples(folder: Path) -> None:
    """The exam's blank and the simulated scans of both example forms. The people are invented."""
    exam, questionnaire = (load_template(folder / f"{name}.toml") for name in ("exam", "questionnaire"))
    foreign_blank(exam, folder / "exam-blank.pdf")
    people = [
        "СОКОЛОВА|АННА ЛЬВОВНА|14031988|женский|500100732259|11223344595|КАЗАНЬ|420111|БАУМАНА, 35|АК004217|1250,50|1",
        "ЩЕРБАКОВ|ИЛЬЯ ЮРЬЕВИЧ|02111975|мужской|773605950159|08765430300|ТВЕРЬ|170100|ПР. ПОБЕДЫ, 8|МТ310586|900|1",
        "ЖУКОВА-ЛЕВИНА|ЭЛЬЗА|31062001|женский||15795191665|РОСТОВ-НА-ДОНУ|344002|САДОВАЯ 47|ВЕ072943|75|",
    ]
    names = [field.name for field in questionnaire.fields]
    forms = [(questionnaire, dict(zip(names, person.split("|"), strict=True))) for person in people]
    answers = dict(enumerate(["42", "-0,75", "1380", "", "6,5", "2413"], 1))
    answers |= dict(enumerate(["МЕТАФОРА", "ВСЛЕДСТВИЕ", "КТО-ТО", "ГЛАГОЛ"], 13))
    heading = {"surname": "ГРИГОРЬЕВ", "school": "001257", "variant": "104"}
    forms.append((exam, heading | {f"answer_{number}": text for number, text in answers.items()}))
    damages = {
        "questionnaires/scan.jpg": Damage(200, skew=1.2, blur=0.04, noise=2),
        "questionnaires/photo.jpg": Damage(
            170, 0, 5, perspective=0.05, table=0.1, shadow=0.4, blur=0.06, noise=2
        ),
        "questionnaires/fax.png": Damage(200, 2, -1, scale=0.95, blur=0.04, bilevel="dither"),
        "exams/scan.jpg": Damage(200, skew=-0.8, blur=0.04, noise=2),
    }
    rng = np.random.default_rng(0)
    for (template, values), (name, damage) in zip(forms, damages.items(), strict=True):
        values["consent"] = bool(values.get("consent"))
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(degrade(fill(template, values, pen_hand, rng, 0.6), damage, rng)).save(folder / name)


if __name__ == "__main__":
    make_examples(Path(__file__).parents[2] / "examples" / "forms")
