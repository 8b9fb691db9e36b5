"""Writes a value on a page: a character a cell, or along a field that has no cells."""

import cv2
import numpy as np

from bukva.datasets.strokes import BASELINE, draw_lines, pen_path
from tools.simulate.hands import Hand

PER_MM = 300 / 25.4
PEN = 4  # pixels
# Where small letters start and end, as shares of a capital's height down from its top; most take 0.4 to 1.
_TOPS = dict.fromkeys("бвbdfhklt", 0.0) | dict.fromkeys("ёйij", 0.15)
_BOTTOMS = dict.fromkeys("дзруфgjpqy", 1.4) | dict.fromkeys("цщ", 1.2)


def write_in_cells(
    paper: np.ndarray,
    text: str,
    cells: np.ndarray,
    hand: Hand,
    rng: np.random.Generator,
    careless: float,
    mid_commas: float = 0,
    shared_cells: float = 0,
) -> None:
    """Write `text` in `cells`, (n, 4) in pixels. The shares are those of `fill`."""
    place = 0
    for cell in cells:
        if place == len(text):
            return
        character, following = text[place], text[place + 1 : place + 2]
        pair = (character.isdigit() and following in (",", ".")) or (place == 0 and character == "-")
        if shared_cells and pair and following and rng.random() < shared_cells:
            split = 0.4 if character == "-" else 0.72
            for each, start, share in ((character, 0, split), (following, split, 1 - split)):
                part = cell + np.array((start, 0, share - 1, 0)) * cell[2]
                _write_one(paper, each, part, hand, rng, careless / 2)
            place += 1
        elif character == "," and mid_commas and rng.random() < mid_commas:
            draw_mark(paper, ",", cell * (1, 1, 1, 1.4) - (0, 0.62 * cell[3], 0, 0), rng)
        else:
            _write_one(paper, character, cell, hand, rng, careless)
        place += 1


def _write_one(
    paper: np.ndarray, character: str, cell: np.ndarray, hand: Hand, rng: np.random.Generator, careless: float
) -> None:
    if character in ".,-":
        draw_mark(paper, character, cell, rng)
    elif character.isalnum() and not character.islower():
        _draw_glyph(paper, hand(character, rng), cell, rng, careless)
    elif character != " ":
        height = cell[3] * rng.uniform(0.65, 0.85)
        ink, top = _on_line(character, height, hand, rng)
        ink = _narrowed(ink, cell[2] * (0.85 + 0.2 * careless))
        offset = rng.normal(0, 0.05 * careless, 2) * cell[2:]
        _lay(paper, ink, cell[:2] + offset + ((cell[2] - ink.shape[1]) / 2, 0.8 * cell[3] - height + top))


def write_along(
    paper: np.ndarray, text: str, box: np.ndarray, hand: Hand, rng: np.random.Generator, careless: float
) -> None:
    """Write `text` along the foot of `box`, in pixels, or along its first line if it is tall."""
    room = min(box[3], 9 * PER_MM)
    height = min(rng.uniform(3.6, 5.2) * PER_MM, 0.75 * room)
    glyphs = [_on_line(character, height * rng.normal(1, 0.05), hand, rng) for character in text]
    gaps = height * (rng.uniform(0.08, 0.3) + rng.normal(0, 0.06 * careless, len(text)))
    length = sum(ink.shape[1] for ink, _ in glyphs) + gaps.sum()
    squeeze = min(1, (box[2] - 2 * PER_MM) / length)
    x = box[0] + PER_MM + rng.uniform(0, min(box[2] - 2 * PER_MM - squeeze * length, 8 * PER_MM) + 1e-3)
    top = box[1] + room - height - rng.uniform(0.6 - 0.6 * careless, 1.6) * PER_MM
    slope = rng.normal(0, 0.006 * careless)
    for (ink, drop), gap in zip(glyphs, gaps, strict=True):
        ink = _narrowed(ink, ink.shape[1] * squeeze)
        _lay(paper, ink, np.array((x, top + drop + slope * (x - box[0]) + rng.normal(0, 2 * careless))))
        x += ink.shape[1] + gap * squeeze


def sign(paper: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> None:
    """Scrawl a signature in `box`."""
    along = np.linspace(0, 1, 300)
    turns = 2 * np.pi * rng.uniform(4, 8) * along ** rng.uniform(0.7, 1.3)
    loops = np.stack([0.07 * np.cos(turns), 0.4 * np.sin(turns)], axis=1) * (1.1 - along[:, None])
    points = loops + np.stack([0.15 + rng.uniform(0.4, 0.75) * along, np.full(300, 0.5)], axis=1)
    cv2.polylines(
        paper, [np.rint(box[:2] + points * box[2:]).astype(np.int32)], False, 50, PEN - 1, cv2.LINE_AA
    )


def _on_line(character: str, height: float, hand: Hand, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """A character's ink beside capitals of this `height`, and how far below their top it starts."""
    if character == " ":
        return np.zeros((1, round(0.45 * height)), np.float32), 0
    if not character.isalnum():
        lines = [line * height / BASELINE for line in pen_path(character, rng)]
        return draw_lines(lines, PEN) / np.float32(300), min(line[:, 1].min() for line in lines) - PEN / 2
    top, bottom = (_TOPS.get(character, 0.4), _BOTTOMS.get(character, 1)) if character.islower() else (0, 1)
    ink = hand(character, rng)
    ratio = (bottom - top) * height / len(ink)
    ink = cv2.resize(
        ink, (max(round(ink.shape[1] * ratio), 2), round(len(ink) * ratio)), None, 0, 0, cv2.INTER_AREA
    )
    return _narrowed(ink, 1.15 * height), top * height


def _narrowed(ink: np.ndarray, width: float) -> np.ndarray:
    return cv2.resize(ink, (min(ink.shape[1], max(round(width), 1)), len(ink)), interpolation=cv2.INTER_AREA)


def _lay(paper: np.ndarray, ink: np.ndarray, corner: np.ndarray) -> None:
    x, y = np.rint(corner).astype(int).clip(0)
    under = paper[y : y + ink.shape[0], x : x + ink.shape[1]]
    under[:] = under * (1 - ink[: len(under), : under.shape[1]])


def _draw_glyph(
    paper: np.ndarray, ink: np.ndarray, cell: np.ndarray, rng: np.random.Generator, careless: float
):
    size = cell[2:] * (rng.uniform(0.75, 0.85 + 0.2 * careless), rng.uniform(0.6, 0.72 + 0.2 * careless))
    down = size[1] / ink.shape[0]
    across = min(down, size[0] / ink.shape[1])
    down = min(down, 1.3 * across)
    ink = cv2.resize(ink, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
    offset = rng.normal(0, 0.07 * careless, 2).clip(-0.2, 0.2) * cell[2:]
    _lay(paper, ink, cell[:2] + (cell[2:] - ink.shape[::-1]) / 2 + offset)


def draw_mark(paper: np.ndarray, mark: str, cell: np.ndarray, rng: np.random.Generator) -> None:
    """Draw one of . , - in a cell, ✓ for a tick or a cross, _ for an underline, or ● to fill a bubble."""
    if mark == "●":
        middle, size = cell[:2] + cell[2:] * rng.normal(0.5, 0.03, 2), cell[2:] * rng.uniform(0.8, 1, 2)
        cv2.ellipse(paper, (middle.tolist(), size.tolist(), 0), 60, -1, cv2.LINE_AA)
        return
    tick, cross = (
        [[(0.2, 0.5), (0.45, 0.85), (0.95, 0)]],
        [[(0.1, 0.1), (0.9, 0.9)], [(0.9, 0.1), (0.1, 0.9)]],
    )
    strokes = {
        ".": [[(0.5, 0.78), (0.53, 0.8), (0.48, 0.8)]],
        ",": [[(0.52, 0.72), (0.53, 0.82), (0.42, 0.95)]],
        "-": [[(0.2, 0.5), (0.8, 0.5)]],
        "_": [[(0, 0.98), (0.5, 1.02), (1, 0.98)]],
        "✓": tick if rng.random() < 0.5 else cross,
    }[mark]
    for stroke in strokes:
        shake = rng.normal(0, 0.06 if mark == "✓" else 0.012, (len(stroke), 2))
        points = np.rint(cell[:2] + (np.array(stroke) + shake) * cell[2:]).astype(np.int32)
        cv2.polylines(paper, [points], False, 50, PEN, cv2.LINE_AA)
