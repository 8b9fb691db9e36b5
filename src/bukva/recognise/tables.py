"""Reads a ruled table. A column's other cells tell whether a doubtful one is a number, a date or a word."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.regions.table_writing import CellLine, cell_lines
from bukva.regions.tables import RuledTable
from bukva.results import Character, Reading
from bukva.tables import Cell, Table

LineReader = Callable[[Sequence[Bytes], str | None], list[Reading]]  # crops, and their type if it is known

USUAL = 0.6  # share of a column's written cells that gives it its type
AS_DIGITS = str.maketrans("ОOЗБЧIL", "0036411")  # letters that only their company tells from digits
_TYPES = {
    "date": re.compile(r"\d\d?([./-])\d\d?\1(\d\d){1,2}"),
    "number": re.compile(r"-?\d+([.,]\d+)?"),
}


def read_table(
    ruled: RuledTable, grey: Bytes, read: LineReader, picture_boxes: Callable[[Floats], Ints]
) -> tuple[Table, tuple[Character, ...]]:
    """The table on the straight page `grey`, and all its characters, with their boxes in the picture."""
    lines, disputed = cell_lines(ruled, grey)
    readings = read([line.grey for line in lines], None)
    places = ruled.places[[line.cell for line in lines]]
    headings = _headings(
        ruled.places, [one.text for one, place in zip(readings, places, strict=True) if not place[0]]
    )
    written = np.array([bool(one.text) for one in readings], bool)
    for column in range(ruled.shape[1]):
        body = np.flatnonzero(
            written & (places[:, 0] >= headings) & (places[:, 1] == column) & (places[:, 3] == 1)
        )
        settled = _settled([readings[index] for index in body], [lines[index].grey for index in body], read)
        for index, reading in zip(body.tolist(), settled, strict=True):
            readings[index] = reading
    parts: list[list[Reading]] = [[] for _ in ruled.places]
    for line, reading in zip(lines, readings, strict=True):
        parts[line.cell].append(reading)
    whole, *boxes = map(tuple, picture_boxes(np.vstack([ruled.bounds, ruled.boxes])).tolist())
    cells = np.empty(ruled.shape, object)
    for index, (row, column, rows, columns) in enumerate(ruled.places.tolist()):
        text = " ".join(part.text for part in parts[index] if part.text)
        confidence = math.prod(part.confidence for part in parts[index]) * (0.5 if index in disputed else 1.0)
        doubtful = index in disputed or any(part.doubtful for part in parts[index])
        cells[row : row + rows, column : column + columns] = Cell("", 1.0, False, boxes[index], 0, 0)
        cells[row, column] = Cell(text, confidence, doubtful, boxes[index], rows, columns)
    return Table(tuple(map(tuple, cells)), whole, headings), _characters(lines, readings, picture_boxes)


def _headings(places: Ints, first_row: list[str]) -> int:
    """How many rows name the columns: the first if it is mostly words, with those that its cells span."""
    if 2 * sum(map(_is_word, first_row)) <= len(first_row) or not places[:, 0].any():
        return 0
    return int(places[places[:, 0] == 0, 2].max())


def _is_word(text: str) -> bool:
    letters = sum(character.isalpha() for character in text.translate(AS_DIGITS))
    return letters > 1 and 2 * letters >= len(text.replace(" ", ""))


def _settled(column: list[Reading], crops: list[Bytes], read: LineReader) -> list[Reading]:
    """The column, with the cells that may be of its type read again as that."""
    kind = next(
        (
            kind
            for kind in _TYPES
            if sum(_may_be(kind, one.text) for one in column) > max(1, USUAL * len(column))
        ),
        None,
    )
    if kind is None:
        return _as_others(column)
    again = [
        index
        for index, one in enumerate(column)
        if not _is_word(one.text)
        and (one.doubtful or (_may_be(kind, one.text) and not _TYPES[kind].fullmatch(one.text)))
    ]
    column = list(column)
    for index, typed in zip(again, read([crops[index] for index in again], kind), strict=True):
        if kind == "date":  # as it is written, like its neighbours, rather than in ISO
            typed = replace(typed, text="".join(one.text for one in typed.characters).replace(" ", ""))
        if _TYPES[kind].fullmatch(typed.text):
            # 5А in a column of numbers must not become a sure 54.
            column[index] = typed if _may_be(kind, column[index].text) else replace(typed, doubtful=True)
    return column


def _may_be(kind: str, text: str) -> bool:
    return bool(_TYPES[kind].fullmatch(text.replace(" ", "").translate(AS_DIGITS)))


def _as_others(column: list[Reading]) -> list[Reading]:
    """A word takes the spelling that the column repeats, if one doubtful letter parts them. It stays doubtful."""
    counts = Counter(one.text for one in column)
    settled = []
    for one in column:
        spelt = one.text.replace(" ", "")
        for word, count in (
            counts.most_common(8) if one.doubtful and len(spelt) == len(one.characters) > 1 else ()
        ):
            if count > counts[one.text] and len(word) == len(spelt):
                unlike = [own for own, other in zip(one.characters, word, strict=True) if own.text != other]
                if len(unlike) == 1 and unlike[0].doubtful and word.isalpha():
                    letters = tuple(
                        replace(own, text=other) for own, other in zip(one.characters, word, strict=True)
                    )
                    one = replace(one, text=word, characters=letters)
                    break
        settled.append(one)
    return settled


def _characters(
    lines: list[CellLine], readings: list[Reading], picture_boxes: Callable[[Floats], Ints]
) -> tuple[Character, ...]:
    found = [(one, line) for line, reading in zip(lines, readings, strict=True) for one in reading.characters]
    boxes = (
        np.array([(one.box, (*line.corner, 0, 0)) for one, line in found], float)
        .reshape(-1, 2, 4)
        .sum(axis=1)
    )
    return tuple(
        replace(one, box=tuple(box))
        for (one, _), box in zip(found, picture_boxes(boxes).tolist(), strict=True)
    )
