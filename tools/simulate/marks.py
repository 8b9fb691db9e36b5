"""Scraps of marked forms with the truth about each option, as the reader of marks is given them."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.forms.straight_page import FINE
from bukva.resources import FONT
from tools.simulate.degrade import Damage, degrade
from tools.simulate.marking_hand import Hand
from tools.simulate.pen_marks import flourish

DPI = FINE * 25.4
BORDER = 9 * FINE  # pixels of paper around the options
SHAPES = {"box": 0.33, "cell": 0.05, "round": 0.25, "word": 0.15, "signature": 0.22}  # and their shares
NAMES = ("АБВГДЕ", "ABCDEF", "abcdef", "123456", "067894")
WORDS = "да нет не знаю муж. жен. иногда Хорошо удовлетворительно очная среднее высшее 1 2 5 А Б в/о имею согласен"


@dataclass
class Scrap:
    """Part of a page. Each row of options is a field."""

    grey: np.ndarray
    blank_ink: np.ndarray
    places: np.ndarray  # (rows, columns, 4)
    marks: np.ndarray  # (rows, columns)
    deeds: np.ndarray  # (rows, columns): keys of DEEDS, or ""
    shape: str


def mirrored(scrap: Scrap, rng) -> Scrap:
    """Left for right, and measured a little differently."""
    places = scrap.places + rng.normal(0, 1, 4)
    places[..., 0] = scrap.grey.shape[1] - places[..., 0] - places[..., 2]
    return replace(
        scrap, grey=scrap.grey[:, ::-1].copy(), blank_ink=scrap.blank_ink[:, ::-1].copy(), places=places
    )


def simulate_scrap(seed: int | tuple[int, ...]) -> Scrap:
    rng = np.random.default_rng(seed)
    shape = str(rng.choice(list(SHAPES), p=list(SHAPES.values())))
    printed, places = _words(rng) if shape == "word" else _boxes(rng, shape)
    damage = _damage(rng)
    hand = Hand(rng, printed.shape, shape, places[..., 2:].min(), bold=bool(damage.bilevel))
    deeds = hand.mark_some(places)
    marks = np.array([hand.truth(deed) for deed in deeds.flat]).reshape(deeds.shape)
    toner = rng.uniform(0.65, 1) if rng.random() < 0.95 else rng.uniform(0, 0.5)  # scanners drop some colours
    light = (1 - printed / np.float32(255) * toner) * (1 - hand.ink())
    if rng.random() < 0.2:
        light *= 1 - _back_of_sheet(rng, printed, hand, places)
    if rng.random() < 0.25 and not damage.bilevel:
        shade, known = rng.uniform(0.03, 0.16), rng.integers(2)  # a pale band may be lost from the blank
        for band in _bands(rng, places):
            light[band] *= 1 - shade
            printed[band] = np.maximum(printed[band], int(255 * shade * known))
    if rng.random() < 0.2 and not damage.bilevel:  # a shaken camera doubles every line
        light = (light + np.roll(light, rng.integers(-6, 7, 2), (0, 1))) / 2
    paper = 255 if damage.bilevel else rng.uniform(150, 255)
    scan = degrade((light * paper).astype(np.uint8), damage, rng, DPI)
    scan = cv2.resize(scan, printed.shape[::-1], interpolation=cv2.INTER_LINEAR)
    if rng.random() < 0.2:  # phones sharpen
        scan = cv2.addWeighted(scan, 1.8, cv2.GaussianBlur(scan, (0, 0), 2), -0.8, 0)
    off = rng.normal(0, rng.choice((0.5, 1.5, 3 if shape in ("word", "signature") else 1)), 2)
    measured = (
        places
        + np.append(off, (0, 0))
        + rng.normal(0, 0.025) * places[..., 2:].min() * np.array((-1, -1, 2, 2))
    )
    return Scrap(scan, _blank(rng, printed, hand, places), measured, marks, deeds, shape)


def _bands(rng, places: np.ndarray) -> list[tuple[slice, slice]]:
    """Grey stripes behind every other row or column."""
    spare, first = rng.uniform(0, 1.5) * FINE, rng.integers(2)
    if rng.random() < 0.25:
        return [np.s_[:, int(x - spare) : int(x + width + spare)] for x, _, width, _ in places[0, first::2]]
    return [np.s_[int(y - spare) : int(y + height + spare), :] for _, y, _, height in places[first::2, 0]]


def _damage(rng) -> Damage:
    """A scan, a photo or a fax, after straightening has left up to half a millimetre."""
    damage = Damage(DPI, curl=rng.uniform(0, 0.45), noise=rng.uniform(0.5, 6), blur=rng.uniform(0.02, 0.08))
    kind = rng.random()
    if kind < 0.15:
        return replace(
            damage, dpi=float(rng.choice((130, DPI))), bilevel=str(rng.choice(("dither", "threshold")))
        )
    if kind < 0.55:
        damage = replace(damage, shadow=rng.uniform(0, 0.3), blur=rng.uniform(0.05, 0.25))
    return replace(
        damage, dpi=float(rng.choice((80, 100, 150, DPI, DPI, DPI))), quality=int(rng.integers(45, 95))
    )


def _blank(rng, printed: np.ndarray, hand: Hand, places: np.ndarray) -> np.ndarray:
    """The blank as the reader knows it: drawn exactly, scanned, or worked out from filled copies."""
    kind = rng.random()
    if kind < 0.08:  # the marks of this copy or of another are in it, or their ghosts
        left = np.roll(hand.ink(), round(places[1, 0, 1] - places[0, 0, 1]) * rng.integers(2), axis=0)
        printed = np.maximum(printed, (left * 235 * rng.choice((0.2, 0.4, 1))).astype(np.uint8))
    if kind < 0.45:
        printed = cv2.GaussianBlur(printed, (0, 0), rng.uniform(0.4, 1.8))
    gain = rng.uniform(0.8, 1.3) * (255 / max(printed.max(), 80)) ** rng.random()
    return cv2.addWeighted(printed, gain, printed, 0, -rng.uniform(0, 25))


def _back_of_sheet(rng, printed: np.ndarray, hand: Hand, places: np.ndarray) -> np.ndarray:
    """Print and writing that show through, mirrored."""
    back = np.maximum(printed, (hand.ink() * 235).astype(np.uint8))
    if rng.random() < 0.5:  # another part of the form, with its rows of cells
        cells = _boxes(rng, "box")[0][BORDER - FINE : FINE - BORDER, BORDER - FINE : FINE - BORDER]
        tiled = cv2.copyMakeBorder(cells, 0, len(back), 0, back.shape[1], cv2.BORDER_WRAP)
        back = np.maximum(back * (rng.random() < 0.3), tiled[: len(back), : back.shape[1]])
    for _ in range(rng.integers(places.size // 4 + 4)):
        _write(
            back,
            str(rng.choice(WORDS.split())),
            *rng.random(2) * back.shape[::-1],
            rng.uniform(3, 8) * FINE,
            255,
        )
    for y in rng.random(rng.integers(3)) * len(back):
        (stroke,) = flourish(rng, back.shape[1] / FINE / rng.uniform(3, 6))
        points = stroke * np.array((back.shape[1], 6 * FINE)) + np.array((back.shape[1] / 2, y))
        cv2.polylines(back, [points.astype(np.int32)], False, 200, 3)
    back = np.roll(back[:, ::-1], rng.integers(8, 60, 2), (0, 1))
    return cv2.GaussianBlur(back, (0, 0), rng.uniform(0.4, 2.2)) * np.float32(rng.uniform(0.06, 0.3) / 255)


@cache
def _lettering(text: str, size: int, bold: bool) -> np.ndarray:
    """The text's ink, as high as the font's size and a quarter, with its capitals in the middle."""
    font = ImageFont.truetype(str(FONT), 3 * size)
    picture = Image.new("L", (int(font.getlength(text)) + 6, round(3.75 * size)))
    ImageDraw.Draw(picture).text((3, 2.9 * size), text, 255, font, "ls", stroke_width=round(size / 14) * bold)
    return np.array(picture.reduce(3))


def _write(
    ink: np.ndarray, text: str, x: float, y: float, size: float, darkness: float, bold=False, align=0.5
):
    """Print text with its middle at height y."""
    letters = _lettering(text, round(size), bold)
    left, top = max(round(x - align * letters.shape[1]), 0), max(round(y - len(letters) / 2), 0)
    under = ink[top : top + len(letters), left : left + letters.shape[1]]
    under[:] = np.maximum(under, letters[: len(under), : under.shape[1]] * (darkness / 255))


def _boxes(rng, shape: str) -> tuple[np.ndarray, np.ndarray]:
    """The print of a grid of boxes, a table's cells, bubbles or places to sign, and where they are."""
    height = rng.uniform(2.8, 6.5) if rng.random() < 0.75 else rng.uniform(6, 10)
    size = np.array([height * (1 if rng.random() < 0.65 else rng.uniform(0.7, 1.7)), height])
    gaps = np.exp(rng.uniform(np.log(0.7), np.log((13, 9))))
    rows, columns = rng.integers(3, 8), rng.choice((1, 2, 3, 4, 5, 6), p=(0.2, 0.1, 0.1, 0.15, 0.2, 0.25))
    if shape == "cell":
        size, gaps, columns = rng.uniform((7, 5), (24, 10)), np.zeros(2), min(columns, 4)
    elif shape == "signature":
        size, rows, columns = rng.uniform((22, 6), (70, 18)), 4, 1
    elif shape == "box" and rng.random() < 0.1:
        gaps[0] = 0
    size, pitch = size * FINE, (size + gaps) * FINE
    corners = BORDER + np.stack(np.meshgrid(range(columns), range(rows)), axis=2) * pitch + rng.random(2)
    ink = np.zeros(np.ceil(corners[-1, -1] + size + BORDER).astype(int)[::-1], np.uint8)
    grey, width = int(rng.uniform(90, 255)), int(rng.choice((1, 2, 3), p=(0.5, 0.4, 0.1)))
    open_sides = rng.random() < (0.5 if shape == "signature" else 0.05)  # a line to sign on, or brackets
    tint = int(rng.uniform(15, 60)) * (rng.random() < 0.08)
    for x, y in corners.reshape(-1, 2):
        outline = _outline(shape, size) + np.array((x, y))
        cv2.fillPoly(ink, [np.rint(outline).astype(np.int32)], tint)
        parts = (
            [outline]
            if not open_sides
            else [outline[2:4]]
            if shape == "signature"
            else _brackets(shape, outline)
        )
        cv2.polylines(
            ink, [np.rint(part * 16).astype(np.int32) for part in parts], False, grey, width, cv2.LINE_AA, 4
        )
    if rng.random() < 0.1:  # dotted
        ink[np.add.outer(np.arange(len(ink)), np.arange(ink.shape[1])) % 5 < 2] //= 8
    _label(rng, ink, shape, corners, size, gaps * FINE)
    return ink, np.concatenate([corners, np.broadcast_to(size, corners.shape)], axis=2)


def _outline(shape: str, size: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 33)
    circle = (np.column_stack([np.cos(angles), np.sin(angles)]) + 1) / 2
    return (circle if shape == "round" else np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])) * size


def _brackets(shape: str, outline: np.ndarray) -> list[np.ndarray]:
    return (
        [outline[10:23], np.vstack([outline[26:], outline[:7]])]
        if shape == "round"
        else [outline[1:3], outline[3:]]
    )


def _label(rng, ink: np.ndarray, shape: str, corners: np.ndarray, size: np.ndarray, gaps: np.ndarray) -> None:
    """Names within, beside or below the options, and a number before each row."""
    names, bold = NAMES[rng.integers(len(NAMES))], rng.random() < 0.3
    inside = rng.random() < {"round": 0.65, "signature": 0.05}.get(shape, 0.25)
    letter, small, darkness = (
        min(*size, 7 * FINE) * rng.uniform(0.5, 0.9),
        rng.uniform(2.4, 4) * FINE,
        rng.uniform(100, 255),
    )
    beside, below, space = rng.random() < 0.7, rng.random() < 0.6, rng.uniform(0.6, 2.5) * FINE
    for number, row in enumerate(corners):
        _write(ink, str(number + 7), row[0, 0] - space, row[0, 1] + size[1] / 2, small, 255, align=1)
        for name, (x, y) in zip(names, row, strict=False):
            if inside:
                _write(ink, name, x + size[0] / 2, y + size[1] / 2, letter, darkness, bold)
            elif beside and (len(row) == 1 or gaps[0] > space + small):
                text = str(rng.choice(WORDS.split())) if len(row) == 1 else name
                _write(ink, text, x + size[0] + space, y + size[1] / 2, small, 255, bold, align=0)
            elif below and gaps[1] > 1.4 * small:
                _write(ink, name, x + size[0] / 2, y + size[1] + 0.8 * small, small, 255)


def _words(rng) -> tuple[np.ndarray, np.ndarray]:
    """Lines of words to underline."""
    size, bold = round(rng.uniform(3, 5.5) * FINE), rng.random() < 0.2
    words = rng.choice(WORDS.split(), (rng.integers(3, 8), rng.integers(2, 5))).tolist()
    pitch, between, space = (
        size * rng.uniform(1.35, 3),
        str(rng.choice(("/", ",", " "))),
        size * rng.uniform(0.7, 2.2),
    )
    widths = np.array([[_lettering(word, size, bold).shape[1] for word in row] for row in words])
    lefts = BORDER + np.cumsum(widths + space, axis=1) - widths - space
    ink = np.zeros((int(pitch * len(words)) + 2 * BORDER, int((lefts + widths).max()) + BORDER), np.uint8)
    places, pad, height = (
        np.zeros((*widths.shape, 4)),
        rng.uniform(0, 0.5) * space,
        size * rng.uniform(0.9, 1.45),
    )
    for (row, column), left in np.ndenumerate(lefts):
        y = BORDER + (row + 0.5) * pitch
        _write(ink, words[row][column], left, y, size, 255, bold, align=0)
        _write(ink, between if column else "ите?", left - space / 2, y, size, 255, align=0.5 if column else 1)
        places[row, column] = left - pad, y - height / 2 + 0.08 * size, widths[row, column] + 2 * pad, height
    return ink, places
