"""Letter tables: a name and a bitmap such as 0011000*0100100*... a row; a name ending in 2 is a distorted copy."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bukva.alphabet import composed, to_cyrillic
from bukva.arrays import Bytes
from bukva.datasets.dataset import Samples
from bukva.datasets.rows import Row, read_rows
from bukva.errors import InputError, UsageError, cause_of
from bukva.messages import Message
from bukva.resources import DATA
from bukva.runtime.files import FilePath

BUILTIN = DATA / "letters-7x8.csv"
PARTS = ("reference", "distorted")
_BITMAP = re.compile(r"[01]+(\*[01]+)+\*?")


class Letter(NamedTuple):
    label: str
    distorted: bool
    bitmap: str


def is_bitmap(text: object) -> bool:
    return isinstance(text, str) and bool(_BITMAP.fullmatch(text.strip()))


def parse_bitmap(text: str) -> Bytes:
    """The ink of a bitmap written as rows of 0 and 1 joined by *."""
    rows = text.strip().rstrip("*").split("*")
    if not is_bitmap(text) or len(set(map(len, rows))) != 1:
        raise ValueError(Message("datasets.bad_bitmap"))
    return np.array([[255 * (bit == "1") for bit in row] for row in rows], np.uint8)


def read_letters(path: Path, encoding: str | None = None) -> list[Letter]:
    """The rows of a table in DBF, CSV or text."""
    if path.suffix.lower() != ".dbf":
        return parse_letters(path, read_rows(path, encoding))
    from bukva.classic.foxpro import read_table

    records = read_table(path, ("Nm", "Lttr"), encoding)
    return parse_letters(
        path, [(n, list(map(str, record))) for n, record in enumerate(records, 1) if any(record)]
    )


def parse_letters(path: Path, rows: Sequence[Row]) -> list[Letter]:
    """Rows above the first bitmap are a title and a header."""
    letters: list[Letter] = []
    shape, header = None, None
    for line, cells in rows:
        bitmaps = [cell for cell in cells if cell.count("*") > 1 or is_bitmap(cell)]
        names = [cell for cell in cells if cell and cell not in bitmaps]
        if not bitmaps and (not letters or cells == header):
            header = cells
            continue
        if header and "nm" in (heads := [cell.lower() for cell in header]):
            names = [cell for cell in cells[heads.index("nm") :][:1] if cell]
        try:
            if len(bitmaps) != 1 or len(names) != 1:
                raise ValueError(Message("datasets.no_name_and_bitmap"))
            found = parse_bitmap(bitmaps[0]).shape
            if found != (shape := shape or found):
                raise ValueError(
                    Message(
                        "datasets.other_bitmap_size",
                        size=f"{found[1]}x{found[0]}",
                        first=f"{shape[1]}x{shape[0]}",
                    )
                )
        except ValueError as error:
            raise InputError(path, Message("datasets.in_row", row=line, cause=cause_of(error))) from error
        name = to_cyrillic(composed(names[0]).upper())
        distorted = len(name) > 1 and name.endswith("2")
        letters.append(Letter(name[:-1] if distorted else name, distorted, bitmaps[0].rstrip("*")))
    if not letters:
        raise InputError(path, Message("datasets.no_rows"))
    return letters


def letter_samples(path: Path, letters: Sequence[Letter], part: str) -> Samples:
    if part not in PARTS:
        raise UsageError(Message("datasets.bad_part", part=part))
    chosen = [letter for letter in letters if letter.distorted == (part == "distorted")]
    if not chosen:
        raise InputError(path, Message("datasets.empty_part", part=part))
    bitmaps = [parse_bitmap(letter.bitmap) for letter in chosen]
    return Samples(bitmaps, [letter.label for letter in chosen], list(map(_name, chosen)), is_ink=True)


def write_letters(path: FilePath, letters: Sequence[Letter], encoding: str = "cp1251") -> None:
    """Write the letters as a FoxPro table with the fields Nm and Lttr."""
    from bukva.classic.foxpro import write_table

    records = [(_name(letter), letter.bitmap) for letter in letters]
    name_width, bitmap_width = (max(2, *map(len, column)) for column in zip(*records, strict=True))
    write_table(path, f"Nm C({name_width}); Lttr C({bitmap_width})", records, encoding)


def _name(letter: Letter) -> str:
    return letter.label + "2" * letter.distorted
