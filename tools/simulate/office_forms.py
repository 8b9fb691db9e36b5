"""Simulated forms as people make them in a word processor, with no marks to align by, and copies filled in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.resources import FONT
from tools.simulate.pages import Hand, drawn_hand
from tools.simulate.tables import MM, written_line

LEFT, RIGHT = 20, 190  # mm
Box = tuple[float, float, float, float]  # x, y, width, height in mm


@dataclass(frozen=True)
class Asked:
    """One thing that the form asks for."""

    look: str
    boxes: list[Box]
    options: tuple[str, ...] = ()


class OfficeForm:
    """A page of A4 that is typed from the top down. `asked` has its fields by label."""

    def __init__(self, title: str, font: Path = FONT) -> None:
        self.ink = Image.new("L", (round(210 * MM), round(297 * MM)))
        self.pen, self.font, self.y = ImageDraw.Draw(self.ink), font, 36.0
        self.asked: dict[str, Asked] = {}
        self.text(105, 22, title, 5.5, "ms")

    def text(self, x: float, y: float, text: str, size: float = 4.0, anchor: str = "ls") -> float:
        """Type at this place, and return where the text ends."""
        face = ImageFont.truetype(self.font, size * MM)
        self.pen.text((x * MM, y * MM), text, 240, face, anchor)
        return x + face.getlength(text) / MM

    def outline(self, box: Box, look: str = "box") -> Box:
        x, y, width, height = (length * MM for length in box)
        draw = self.pen.ellipse if look == "round" else self.pen.rectangle
        draw((x - 1, y - 1, x + width + 1, y + height + 1), None, 230, 2)
        return box

    def paragraph(self, text: str) -> None:
        self.text(LEFT, self.y, text)
        self.y += 9

    def line(self, label: str, lines: int = 1) -> None:
        left = self.text(LEFT, self.y, label) + 2
        for y in self.y + 0.6 + 9 * np.arange(lines):
            self.pen.line((left * MM, y * MM, RIGHT * MM, y * MM), 230, 2)
        self._ask(label, "line", [(left, self.y - 7.4, RIGHT - left, 8)], 3 + 9 * lines)

    def cells(self, label: str, *groups: int) -> None:
        x, boxes = self.text(LEFT, self.y, label) + 4, []
        for count in groups:
            boxes += [self.outline((x + 6.5 * cell, self.y - 6, 6.5, 8.5)) for cell in range(count)]
            x += 6.5 * count + 3.5
        self._ask(label, "cells", boxes, 13)

    def box(self, label: str, width: float, height: float = 10) -> None:
        left = self.text(LEFT, self.y, label) + 4
        self._ask(label, "box", [self.outline((left, self.y - 6, width, height))], height + 5)

    def ticks(self, label: str, *options: str) -> None:
        self.text(LEFT, self.y, label)
        boxes = [self.outline((LEFT + 4, self.y + 3 + 7 * at, 4, 4)) for at in range(len(options))]
        for box, option in zip(boxes, options, strict=True):
            self.text(box[0] + 6.5, box[1] + 3.4, option)
        self._ask(label, "tick", boxes, 7 * len(options) + 11, options)

    def bubbles(self, label: str, *options: str) -> None:
        x, boxes = self.text(LEFT, self.y, label) + 6, []
        for option in options:
            boxes.append(self.outline((x, self.y - 3.8, 4.6, 4.6), "round"))
            x = self.text(x + 6.2, self.y, option) + 6
        self._ask(label, "round", boxes, 11, options)

    def words(self, label: str, *options: str) -> None:
        x, boxes = self.text(LEFT, self.y, f"{label} "), []
        for option in options:
            boxes.append((x, self.y - 3, self.text(x, self.y, option) - x, 3))
            x = self.text(
                x + boxes[-1][2], self.y, " (нужное подчеркнуть)" if option == options[-1] else " / "
            )
        self._ask(label, "word", boxes, 11, options)

    def questions(self, count: int, options: str = "АБВГ") -> None:
        """Numbered rows of ovals with letters in them."""
        for number in range(1, count + 1):
            self.text(LEFT + 5, self.y, str(number), anchor="rs")
            boxes = [
                self.outline((LEFT + 9 + 9 * at, self.y - 3.8, 6.4, 4.8), "round")
                for at in range(len(options))
            ]
            for box, option in zip(boxes, options, strict=True):
                self.text(box[0] + 3.2, self.y - 0.3, option, 3.2, "ms")
            self._ask(str(number), "round", boxes, 7.5, tuple(options))
        self.y += 5

    def _ask(
        self, label: str, look: str, boxes: list[Box], height: float, options: tuple[str, ...] = ()
    ) -> None:
        self.asked[label] = Asked(look, boxes, options)
        self.y += height

    def filled(
        self, answers: dict[str, str], rng: np.random.Generator, hand: Hand = drawn_hand
    ) -> np.ndarray:
        """A grey copy with `answers` by label: what is written, options between commas, or "~" to sign."""
        writing = Image.new("L", self.ink.size)
        for label, answer in answers.items():
            asked = self.asked[label]
            if asked.options or answer == "~":
                for option in answer.split(", "):
                    box = asked.boxes[asked.options.index(option) if asked.options else 0]
                    _mark(ImageDraw.Draw(writing), asked.look, np.array(box) * MM, rng)
                continue
            for (x, y, width, height), text in zip(
                asked.boxes, answer if asked.look == "cells" else [answer], strict=False
            ):
                word = written_line(text, round(4.8 * MM), (width - 2) * MM, hand, rng)
                x = (
                    (x + width / 2) * MM - word.width / 2
                    if asked.look == "cells"
                    else (x + rng.uniform(2, 6)) * MM
                )
                writing.paste(
                    255, (round(x), round((y + min(height, 9) - 7.6 + rng.normal(0, 0.25)) * MM)), word
                )
        light = (1 - np.asarray(self.ink, np.float32) / 255) * (
            1 - 0.8 / 255 * np.asarray(writing, np.float32)
        )
        return (250 * light).astype(np.uint8)


def _mark(pen: ImageDraw.ImageDraw, look: str, box: np.ndarray, rng: np.random.Generator) -> None:
    turns = np.linspace(0, 1, 120)
    path = {
        "tick": [(0.15, 0.45), (0.42, 0.85), (1.05, -0.05)],
        "word": [(0, 1.42), (0.5, 1.38), (1, 1.4)],
        "round": 0.5 + 0.44 * np.sqrt(turns)[:, None] * np.stack([np.cos(45 * turns), np.sin(45 * turns)], 1),
        "box": np.stack(
            [0.15 + 0.5 * turns + 0.06 * np.cos(28 * turns), 0.5 + 0.3 * (1 - turns) * np.sin(28 * turns)], 1
        ),
    }[look]
    points = box[:2] + (np.array(path) + rng.normal(0, 0.03, 2)) * box[2:]
    pen.line(points.ravel().tolist(), 255, 5 if look == "round" else 3, "curve")


def library_form(font: Path = FONT) -> OfficeForm:
    """A library's questionnaire, with a field of every kind."""
    form = OfficeForm("АНКЕТА ЧИТАТЕЛЯ", font)
    form.line("Фамилия")
    form.line("Имя")
    form.cells("Дата рождения", 2, 2, 4)
    form.cells("Телефон", 11)
    form.box("Адрес", 150)
    form.box("Номер билета", 32)
    form.ticks("Что вы читаете? (можно несколько)", "романы", "стихи", "журналы", "учебники")
    form.bubbles("Оценка работы", "1", "2", "3", "4", "5")
    form.words("Удобное время:", "утро", "день", "вечер")
    form.line("Пожелания", lines=2)
    form.paragraph("С правилами пользования библиотекой ознакомлен.")
    form.box("Подпись", 55, 15)
    return form


def library_answers(form: OfficeForm, reader: int) -> dict[str, str]:
    """What one of three invented readers answers."""
    answers = (
        "ОРЛОВА|ВЕРА|07051991|89005550134|САДОВАЯ 14|3072|романы, журналы|5|вечер|БОЛЬШЕ КНИГ|~",
        "ГУСЕВ|ПАВЕЛ|23111978|89005550178|ЛЕСНАЯ 8|1546|учебники|4|утро||~",
        "ЗАЙЦЕВА|ДАРЬЯ|30012004|89005550162|ШКОЛЬНАЯ 25|2890|романы, стихи|4|день|СПАСИБО|~",
    )[reader]
    return {label: answer for label, answer in zip(form.asked, answers.split("|"), strict=True) if answer}
