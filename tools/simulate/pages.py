"""Simulated pages with known text: lines and cells, printed or in the hand of one writer, at 300 dpi."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.strokes import draw_character
from bukva.resources import FONT
from bukva.training.line_evaluation import edit_distance

PROSE = """ВЕЧЕРОМ НАД РЕКОЙ ПОДНЯЛСЯ ГУСТОЙ ТУМАН, И ПАРОМ ОСТАЛСЯ У БЕРЕГА. ПРОШУ ВЫДАТЬ МНЕ СПРАВКУ О СОСТАВЕ СЕМЬИ.
ПОЕЗД 304 ОТХОДИТ В 18 ЧАСОВ С ПЯТОГО ПУТИ. ЩУКИН ЮРИЙ ЭДУАРДОВИЧ ЖИВЁТ НА УЛИЦЕ ЧЕХОВА, ДОМ 40, КВАРТИРА 273.
В ПОДЪЕЗДЕ ПАХЛО СВЕЖЕЙ КРАСКОЙ И ХВОЕЙ. ЗАВТРА МЫ ПОЙДЁМ В ЛЕС ЗА ГРИБАМИ! СКОЛЬКО СТОИТ ЭТОТ ФОНАРЬ?
КУПИТЬ: ХЛЕБ, СЫР, ЯЙЦА И 300 ГРАММОВ МАСЛА. ШОФЁР ДОЛГО ИСКАЛ ОБЪЕЗД, НО ДОРОГУ ЗАМЕЛО. ЗНАНИЕ - СИЛА.
ЗАКАЗ 59016 БУДЕТ ГОТОВ К СРЕДЕ. ХАБИБУЛЛИНА ЗУЛЬФИЯ РАБОТАЕТ ВРАЧОМ С 1997 ГОДА. РЫЖИЙ ПЁС ЛЕЖАЛ У КРЫЛЬЦА.
ЛЮДИ ВЫШЛИ НА ПЛОЩАДЬ, ЧТОБЫ УВИДЕТЬ ЗАТМЕНИЕ. Я НЕ ЗНАЮ, КОГДА ОН ВЕРНЁТСЯ ИЗ ЭКСПЕДИЦИИ. ТЕЛЕФОН 8652 471930."""
SENTENCES = re.split(r"(?<=[.!?])\s+", PROSE)
PAPERS = ("plain", "lined", "dotted", "squared")
CELLS = ("table", "boxes", "comb")

Hand = Callable[[str, int, np.random.Generator], np.ndarray]  # a character and its height into cropped ink


@dataclass(frozen=True)
class Page:
    grey: np.ndarray
    text: str


def error_rate(read: str, true: str) -> float:
    """Edit distance over the true length, once punctuation is space and each run of white space is one."""
    read, true = (" ".join(re.findall(r"\w+", text)) for text in (read, true))
    return edit_distance(read, true) / len(true)


def prose(rng: np.random.Generator, lines: int, width: int = 34) -> list[str]:
    words = " ".join(rng.choice(SENTENCES) for _ in range(2 * lines)).split()
    rows = [""]
    for word in words:
        if len(rows[-1]) + len(word) > width and word != "-":
            rows.append("")
        rows[-1] = f"{rows[-1]} {word}".strip()
    return rows[:lines]


def drawn_hand(character: str, height: int, rng: np.random.Generator) -> np.ndarray:
    """Simulated pen strokes."""
    return _cropped(draw_character(character, rng, height, "block"))


def font_hand(font: Path = FONT) -> Hand:
    return lambda character, height, _: _cropped(255 - printed_page([character], font, height).grey)


def writer_hand(archives: list[Path], rng: np.random.Generator, pen: float = 0.075) -> Hand:
    """Real glyphs of one writer from each archive, redrawn with one pen, `pen` heights wide."""
    samples: dict[str, list[bytes]] = {}
    for archive in archives:
        writers = _by_writer(archive)
        full = [own for own in writers.values() if len(own) >= 0.7 * len(writers[""])]
        samples |= writers[""] | full[rng.integers(len(full))]

    def write(character: str, height: int, rng: np.random.Generator) -> np.ndarray:
        grey = np.asarray(
            Image.open(io.BytesIO(rng.choice(np.array(samples[character], object)))).convert("L")
        )
        mask = _cropped(
            cv2.threshold(cv2.blur(grey, (2, 2)), 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        )
        scale = 3 * height * (1.28 if character in "ЁЙ" else 1.15 if character in "ДЦЩ" else 1) / len(mask)
        big = np.pad(cv2.resize(mask, None, fx=scale, fy=scale) > 127, height).astype(np.uint8)
        depth = cv2.distanceTransform(big, cv2.DIST_L2, 3) - cv2.distanceTransform(1 - big, cv2.DIST_L2, 3)
        width = 4 * depth[big > 0].mean() - 2
        redrawn = np.uint8(255) * (depth > min((width - 3 * pen * height) / 2, 0.25 * width))
        return _cropped(cv2.resize(redrawn, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA))

    return write


@cache
def _by_writer(archive: Path) -> dict[str, dict[str, list[bytes]]]:
    """Each writer's files by label; under "" are everyone's."""
    writers: dict = defaultdict(lambda: defaultdict(list))
    with zipfile.ZipFile(archive) as opened:
        for name in opened.namelist():
            label, _, file = name.partition("/")
            for writer in ("", file.partition("_")[0]) if file else ():
                writers[writer][label].append(opened.read(name))
    return writers


def printed_page(lines: list[str], font: Path = FONT, height: int = 34) -> Page:
    """`lines` in type whose capitals are `height` pixels high."""
    _, top, _, bottom = ImageFont.truetype(font, 200).getbbox("Н")
    face = ImageFont.truetype(font, round(200 * height / (bottom - top)))
    picture = Image.new(
        "L", (int(max(map(face.getlength, lines))) + 4 * height, (2 * len(lines) + 3) * height), 255
    )
    for number, line in enumerate(lines):
        ImageDraw.Draw(picture).text((2 * height, (3 + 1.9 * number) * height), line, 0, face, anchor="ls")
    return Page(np.asarray(picture), "\n".join(lines))


def written_page(
    lines: list[str],
    hand: Hand,
    rng: np.random.Generator,
    paper: str = "plain",
    height: int = 52,
    slant: float = 0,
    gap: float = 0.2,
) -> Page:
    """`lines` by `hand`, with `gap` heights between letters on average: at 0.1 many of them touch."""
    leading = 118 if paper == "squared" else round(1.75 * height)
    ink = np.zeros((leading * (len(lines) + 2), (2 * max(map(len, lines)) + 6) * height), np.uint8)
    right = 0.0
    for number, line in enumerate(lines):
        strip, x = np.zeros((3 * height, ink.shape[1]), np.uint8), 2.0 * height
        wander = np.cumsum(rng.normal(0, 0.015 * height, len(line))) * (1 if paper == "plain" else 0.3)
        for character, drift in zip(line, wander, strict=True):
            if character == " ":
                x += rng.uniform(0.2, 0.75) * height
                continue
            size = round(height * rng.normal(1, 0.05))
            glyph = hand(character, size, rng) if character in LETTERS + DIGITS else _mark(character, size)
            drop = {"-": -0.45, ",": 0.2}.get(character, 0.14 * (character in "ДЦЩ")) + rng.normal(0, 0.03)
            _stamp(strip, glyph, x, (2 + drop) * height + drift - len(glyph))
            x += glyph.shape[1] + max(rng.normal(gap, 0.08), -0.05) * height
        shear = np.array([[1, -slant, 2 * height * slant], [0, 1, 0]], float)
        _stamp(ink, cv2.warpAffine(strip, shear, strip.shape[::-1]), 0, leading * (number + 1.5) - 2 * height)
        right = max(right, x)
    ink = ink[:, : int(right) + 3 * height]
    ruling = np.zeros_like(ink)
    for y in range(leading // 2, len(ink), 59 if paper == "squared" else leading) if paper != "plain" else ():
        _line(ruling, (0, y), (ink.shape[1], y), dotted=paper == "dotted")
    for x in range(20, ink.shape[1], 59) if paper == "squared" else ():
        _line(ruling, (x, 0), (x, len(ink)))
    return Page(
        _on_paper(ink, ruling, rng.uniform(0.2, 0.45 if paper == "squared" else 0.9)), "\n".join(lines)
    )


def cell_page(
    rows: list[str],
    hand: Hand,
    rng: np.random.Generator,
    kind: str = "table",
    cell: tuple[int, int] = (72, 94),
    dotted: bool = False,
    darkness: float = 0.9,
) -> Page:
    """`rows` one character a cell, some of them over the borders; a space is an empty cell."""
    width, height = cell
    across, down = width + (width // 6) * (kind == "boxes"), height + (height // 2) * (kind != "table")
    ink = np.zeros((down * len(rows) + 2 * height, across * max(map(len, rows)) + 2 * height), np.uint8)
    ruling = np.zeros_like(ink)
    for row, text in enumerate(rows):
        for column, character in enumerate(text):
            left, top = height + across * column, height + down * row
            right, bottom = left + width, top + height
            for x in (left, right):
                _line(ruling, (x, bottom - height // 4 if kind == "comb" else top), (x, bottom), dotted)
            for y in (bottom,) if kind == "comb" else (top, bottom):
                _line(ruling, (left, y), (right, y), dotted)
            if character != " ":
                size = round(height * rng.uniform(0.52, 0.68))
                glyph = (
                    hand(character, size, rng) if character in LETTERS + DIGITS else _mark(character, size)
                )
                glyph = cv2.resize(glyph, (min(glyph.shape[1], round(0.85 * width)), len(glyph)))
                x, y = np.array([left + right - glyph.shape[1], top + bottom - len(glyph)]) / 2
                x, y = rng.normal((x, y + 0.3 * height * (character in ".,")), (0.07 * width, 0.05 * height))
                _stamp(ink, glyph, x, y)
    return Page(_on_paper(ink, ruling, darkness), "\n".join(rows))


def _mark(character: str, height: int) -> np.ndarray:
    return font_hand()(character, height, None)


def _cropped(ink: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect((ink > 30).astype(np.uint8))
    return ink[top : top + height, left : left + width]


def _stamp(ink: np.ndarray, glyph: np.ndarray, x: float, y: float) -> None:
    place = ink[max(round(y), 0) :, max(round(x), 0) :][: glyph.shape[0], : glyph.shape[1]]
    np.maximum(place, glyph[: place.shape[0], : place.shape[1]], out=place)


def _line(ruling: np.ndarray, start: tuple[int, int], end: tuple[int, int], dotted: bool = False) -> None:
    ys, xs = np.ogrid[
        start[1] - 1 : min(end[1] + 2, len(ruling)), max(start[0] - 1, 0) : min(end[0] + 2, ruling.shape[1])
    ]
    along = xs if start[1] == end[1] else ys
    ruling[ys, xs] |= np.uint8(255) * (along % 11 < (5 if dotted else 11))


def _on_paper(ink: np.ndarray, ruling: np.ndarray, darkness: float) -> np.ndarray:
    light = (1 - 0.85 / 255 * ink) * (1 - darkness / 255 * ruling)
    return cv2.GaussianBlur((250 * light).astype(np.uint8), (0, 0), 0.6)
