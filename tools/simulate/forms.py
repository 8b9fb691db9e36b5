"""Filled-in forms with known values. `python -m tools.simulate.forms` makes the example scans again."""

import datetime
import io
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.strokes import draw_character
from bukva.forms.printing import blank_pdf
from bukva.forms.template import Field, Template, load_template
from bukva.forms.values import broken_rule
from bukva.imaging.files import open_pages
from bukva.resources import FONT
from tools.simulate.degrade import Damage, degrade, random_damage

PER_MM = 300 / 25.4
Hand = Callable[[str, np.random.Generator], np.ndarray]  # a character's ink, 0 to 1, cropped


def real_hand(*archives: Path) -> Hand:
    """Glyphs picked at random from zips of LABEL/NAME.png, as dark as they were written."""
    members = defaultdict(list)
    for archive in map(zipfile.ZipFile, archives):
        for name in archive.namelist():
            if name.endswith(".png"):
                members[name.split("/")[0]].append((archive, name))

    def write(character: str, rng: np.random.Generator) -> np.ndarray:
        archive, name = members[character][rng.integers(len(members[character]))]
        grey = np.array(Image.open(io.BytesIO(archive.read(name))).convert("L"), np.float32)
        ink = (1 - grey / np.quantile(grey, 0.7) - 0.03).clip(0)
        return _cropped(ink * max(1, rng.uniform(0.55, 0.9) / ink.max()))

    return write


def font_hand(path: Path = FONT) -> Hand:
    """Glyphs rendered from a font."""
    font = ImageFont.truetype(str(path), 90)

    @cache
    def rendered(character: str) -> np.ndarray:
        picture = Image.new("L", (200, 200))
        ImageDraw.Draw(picture).text((40, 40), character, 255, font)
        return _cropped(np.array(picture, np.float32) / 280)

    return lambda character, _: rendered(character)


def pen_hand(character: str, rng: np.random.Generator) -> np.ndarray:
    """Glyphs drawn from stroke skeletons, as if with a pen."""
    return _cropped(draw_character(character, rng, 90, "block") / np.float32(300))


def _cropped(ink: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((ink > 0.3 * ink.max()).astype(np.uint8))
    return ink[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]


def random_value(field: Field, rng: np.random.Generator) -> str | bool:
    """What a person might write: a character a cell, or for boxes the value itself."""
    if field.type == "checkbox":
        return bool(rng.integers(2))
    if field.one_of:
        return str(rng.choice(field.one_of))
    if field.type == "date":
        return f"{datetime.date(1940, 1, 1) + datetime.timedelta(int(rng.integers(30_000))):%d%m%Y}"
    characters = list(LETTERS if field.type in ("letters", "text") else DIGITS)
    while True:
        value = "".join(rng.choice(characters, len(field.cells)))
        if field.type not in ("inn", "snils") or not broken_rule(field, value):
            return value


@cache
def blank_pages(template: Template) -> list[np.ndarray]:
    """The template's blank at 300 dpi."""
    return [
        page.grey for source in template.background or [blank_pdf(template)] for page in open_pages(source)
    ]


def fill(
    template: Template, values: dict, hand: Hand, rng: np.random.Generator, careless: float = 1, page: int = 1
) -> np.ndarray:
    """A page with `values` written in. At `careless` 1, about a third of the glyphs cross a border."""
    paper = blank_pages(template)[page - 1].copy()
    for field in template.on_page(page):
        value = values.get(field.name, "")
        if field.type in ("checkbox", "choice"):
            ticks = ["✓" if value and value in (True, name) else " " for name in field.one_of or [True]]
            value = "".join(ticks)
        for character, cell in zip(value, np.array(field.cells) * PER_MM, strict=False):
            if character in ".,-✓":
                _draw_mark(paper, character, cell, rng)
            elif character != " ":
                _draw_glyph(paper, hand(character, rng), cell, rng, careless)
    return paper


def _draw_glyph(
    paper: np.ndarray, ink: np.ndarray, cell: np.ndarray, rng: np.random.Generator, careless: float
):
    size = cell[2:] * (rng.uniform(0.75, 0.85 + 0.2 * careless), rng.uniform(0.6, 0.72 + 0.2 * careless))
    down = size[1] / ink.shape[0]
    across = min(down, size[0] / ink.shape[1])
    down = min(down, 1.3 * across)
    ink = cv2.resize(ink, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
    offset = rng.normal(0, 0.07 * careless, 2).clip(-0.2, 0.2) * cell[2:]
    x, y = np.rint(cell[:2] + (cell[2:] - ink.shape[::-1]) / 2 + offset).astype(int)
    under = paper[y : y + ink.shape[0], x : x + ink.shape[1]]
    under[:] = under * (1 - ink)


def _draw_mark(paper: np.ndarray, mark: str, cell: np.ndarray, rng: np.random.Generator) -> None:
    tick, cross = (
        [[(0.2, 0.5), (0.45, 0.85), (0.95, 0)]],
        [[(0.1, 0.1), (0.9, 0.9)], [(0.9, 0.1), (0.1, 0.9)]],
    )
    strokes = {
        ".": [[(0.5, 0.78), (0.53, 0.8), (0.48, 0.8)]],
        ",": [[(0.52, 0.72), (0.53, 0.82), (0.42, 0.95)]],
        "-": [[(0.2, 0.5), (0.8, 0.5)]],
        "✓": tick if rng.random() < 0.5 else cross,
    }[mark]
    for stroke in strokes:
        shake = rng.normal(0, 0.06 if mark == "✓" else 0.012, (len(stroke), 2))
        points = np.rint(cell[:2] + (np.array(stroke) + shake) * cell[2:]).astype(np.int32)
        cv2.polylines(paper, [points], False, 50, 4, cv2.LINE_AA)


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
            if border == "comb":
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


def simulate_scan(template: Template, hand: Hand, seed: int, stem: Path) -> tuple[Path, dict]:
    """Fill a form at random, damage it at random and save it. Returns the file and what was written."""
    rng = np.random.default_rng(seed)
    values = {field.name: random_value(field, rng) for field in template.fields}
    page = fill(template, values, hand, rng)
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
