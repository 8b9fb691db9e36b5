"""Simulated ruled tables with known cells: a printed heading, and a body filled in by hand, on A4."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.resources import FONT
from tools.simulate.pages import Hand, drawn_hand

DPI = 200
MM = DPI / 25.4
GOODS = "ГВОЗДИ ДОСКА ШУРУПЫ ВЕДРО ЛОПАТА МЫЛО БУМАГА СТУЛ ПРОВОД ЗАМОК ПЛИТКА ЩЁТКА ФОНАРЬ МЕЛ ГРУНТ".split()  # noqa: SIM905
COLUMNS = {  # each heading's width in mm, and what is written under it
    "Код": (24, lambda rng: f"{rng.integers(10**4):04}"),
    "Наименование товара": (44, lambda rng: rng.choice(GOODS)),
    "Ед.": (15, lambda rng: rng.choice(["ШТ", "КГ", "УП"])),
    "Кол-во": (18, lambda rng: str(rng.integers(1, 10 ** rng.integers(1, 4)))),
    "Цена за единицу": (26, lambda rng: f"{rng.integers(1, 900)},{rng.integers(100):02}"),
    "Дата": (34, lambda rng: f"{rng.integers(1, 29):02}.{rng.integers(1, 13):02}.{rng.integers(20, 27)}"),
    "Балл": (13, lambda rng: str(rng.integers(2, 6))),
}
Place = tuple[int, int, int, int]  # row, column, and how many of each the cell spans


@dataclass(frozen=True)
class Style:
    """How a table is printed and filled in. Lengths are in mm."""

    row: float = 9
    rule: float = 0.2  # thickness
    darkness: float = 0.9  # of the rules
    dotted: bool = False  # the inner level rules
    shaded: bool = False  # the heading
    merged: bool = False  # a heading of two rows, a cell over several rows, and a total
    empty: float = 0.1  # share of the cells
    writing: float = 0.52  # its height, as a share of the row's
    overrun: float = 0.1  # share of the cells whose writing runs over the next rule


@dataclass(frozen=True)
class SimulatedTable:
    grey: np.ndarray
    cells: dict[Place, str]


def random_table(rng: np.random.Generator, hand: Hand = drawn_hand) -> SimulatedTable:
    names = rng.permutation(list(COLUMNS))[: rng.integers(3, 7)].tolist()
    style = Style(
        row=rng.uniform(6.5, 11),
        rule=rng.choice([0.13, 0.2, 0.35]),
        darkness=rng.choice([0.35, 0.6, 0.9, 0.9]),
        dotted=rng.random() < 0.1,
        shaded=rng.random() < 0.3,
        merged=rng.random() < 0.5,
        empty=rng.uniform(0, 0.3),
        writing=rng.uniform(0.45, 0.72),
    )
    return draw_table(names, int(rng.integers(4, 19)), style, rng, hand)


def draw_table(
    names: list[str], rows: int, style: Style, rng: np.random.Generator, hand: Hand = drawn_hand
) -> SimulatedTable:
    """A page with a title and a table: a column of printed numbers, then `rows` under each of `names`."""
    headings = 1 + style.merged
    cells: dict[Place, str] = {(0, column, headings, 1): name for column, name in enumerate(["№", *names])}
    for row in range(headings, headings + rows):
        cells[row, 0, 1, 1] = str(row - headings + 1)
        for column, name in enumerate(names, 1):
            cells[row, column, 1, 1] = "" if rng.random() < style.empty else str(COLUMNS[name][1](rng))
    if style.merged:
        last = len(names)
        cells[0, last - 1, 1, 2] = "Принято"
        for column in (last - 1, last):
            cells[1, column, 1, 1] = cells.pop((0, column, 2, 1)).split()[0]
        cells[3, 1, 2, 1] = cells.pop((3, 1, 1, 1))
        del cells[4, 1, 1, 1]
        cells |= {(2 + rows, 0, 1, last): "Итого", (2 + rows, last, 1, 1): ""}
    xs = (14 + np.cumsum([0, 10, *(COLUMNS[name][0] for name in names)])) * MM
    ys = (32 + np.cumsum([0, 11, *[style.row] * (rows + 2 * style.merged)])) * MM
    size = round(210 * MM), round(297 * MM)
    print_, writing = Image.new("L", size), Image.new("L", size)
    pen = ImageDraw.Draw(print_)
    pen.text((xs[0], 24 * MM), "Опись имущества № 7", 235, _font(round(4.5 * MM)), anchor="ls")
    if style.shaded:
        pen.rectangle((xs[0], ys[0], xs[-1], ys[headings]), 40)
    for (row, column, down, across), text in cells.items():
        left, top, right, bottom = xs[column], ys[row], xs[column + across], ys[row + down]
        _rule(pen, (left, top, right, bottom), style, dotted=style.dotted and row > headings)
        if row < headings or not column:
            face = _font(round(3.3 * MM))
            broken = text.replace(" ", "\n", 1) if face.getlength(text) > right - left - MM else text
            pen.text(((left + right) / 2, (top + bottom) / 2), broken, 235, face, anchor="mm", align="center")
        elif text:
            overrun = rng.random() < style.overrun and len(text) > 2
            word = written_line(text, round(style.writing * style.row * MM), right - left - 3 * MM, hand, rng)
            x = (
                right - word.width + rng.uniform(0.5, 1.2) * MM
                if overrun
                else left + rng.uniform(1.6, 2.4) * MM
            )
            y = (top + bottom) / 2 - word.height / 2 + rng.normal(0.02, 0.05) * style.row * MM
            writing.paste(255, (round(x), round(y)), word)
    pen.line((xs[0], ys[-1], xs[-1], ys[-1]), round(255 * style.darkness), max(1, round(style.rule * MM)))
    light = (1 - np.asarray(print_, np.float32) / 255) * (1 - 0.8 / 255 * np.asarray(writing, np.float32))
    return SimulatedTable((250 * light).astype(np.uint8), {p: cells[p].upper() for p in sorted(cells)})


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size)


def _rule(pen: ImageDraw.ImageDraw, box: tuple[float, ...], style: Style, dotted: bool) -> None:
    """A cell's top and sides."""
    left, top, right, bottom = box
    dashes = [(x, x + 0.3 * MM) for x in np.arange(left, right, 0.9 * MM)] if dotted else [(left, right)]
    for line in [
        *((a, top, b, top) for a, b in dashes),
        (left, top, left, bottom),
        (right, top, right, bottom),
    ]:
        pen.line(line, round(255 * style.darkness), max(1, round(style.rule * MM)))


def written_line(text: str, height: int, room: float, hand: Hand, rng: np.random.Generator) -> Image.Image:
    """The ink of `text`, squeezed into `room` as a writer would."""
    line, x = Image.new("L", (2 * height * len(text), round(1.6 * height))), 0
    for character in text:
        if character == " ":
            x += round(0.6 * height)
        elif character in ",.":
            tail = 0.3 * height * (character == ",")
            ends = (x + 0.12 * height, 1.2 * height, x + 0.1 * height - tail / 3, 1.3 * height + tail)
            ImageDraw.Draw(line).line(ends, 255, max(2, height // 11))
            x += round(0.35 * height)
        else:
            glyph = Image.fromarray(hand(character, round(height * rng.normal(1, 0.04)), rng))
            line.paste(
                255, (x, round(1.3 * height + 0.14 * height * (character in "ДЦЩ")) - glyph.height), glyph
            )
            x += glyph.width + round(height * rng.uniform(0.08, 0.22))
    line = line.crop((0, 0, line.getbbox()[2], line.height))
    return line.resize((min(line.width, round(room)), line.height))
