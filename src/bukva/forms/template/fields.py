"""A loaded template. Batch stores keep it as JSON, so a new attribute needs a default."""

import re
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np

from bukva.alphabet import composed, to_cyrillic
from bukva.arrays import Floats

VERSION = 1
MAX_PAGES = 20
COLUMNS = ("file", "page", "status", "review")  # what a table has before the fields
SEPARATOR = ", "  # between the names in the value of a choice with several marks

Kind = Literal[
    "letters", "digits", "text", "number", "date", "inn", "snils",
    "surname", "first_name", "patronymic", "latin", "phone", "email",
    "checkbox", "choice", "signature", "barcode",
]  # fmt: skip
Shape = Literal["box", "round", "word", "line"]
Rectangle = tuple[float, float, float, float]  # x, y, width, height in mm

UNWRITTEN = ("checkbox", "choice", "signature", "barcode")
_LATIN = ("latin", "email")


class Field(msgspec.Struct, frozen=True, dict=True):
    """One value on a form."""

    name: str
    type: Kind
    cells: tuple[Rectangle, ...]
    label: str = ""
    page: int = 1
    required: bool = False
    pattern: str = ""
    one_of: tuple[str, ...] = ()  # for a choice, the name of each box
    alphabet: str = ""
    min_confidence: float | None = None
    free: bool = False  # it has no cells: `cells` holds its one rectangle
    lines: int = 1  # of writing, that a free field is ruled for
    shape: Shape = "box"  # what the blank shows of each cell
    multiple: bool = False
    bubbles: str = ""  # what the bubbles of each column say; `cells` holds them column after column
    replaces: str = ""  # a field's name or, with `task`, the name that the tasks have before their numbers
    task: str = ""  # the field in which the number of the replaced task is written
    identifies: bool = False

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom in mm."""
        lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in self.cells), strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)

    @property
    def is_written(self) -> bool:
        """Whether it holds handwriting to be read, rather than marks, a signature or a barcode."""
        return self.type not in UNWRITTEN and not self.bubbles

    @property
    def is_latin(self) -> bool:
        return self.type in _LATIN

    @property
    def is_yes_or_no(self) -> bool:
        """Whether its value is a bool."""
        return self.type in ("checkbox", "signature")


class Template(msgspec.Struct, frozen=True):
    """A form: its fields, and the files of its blank if it is not one that bukva prints."""

    fields: tuple[Field, ...]
    title: str = ""
    size: tuple[float, float] = (210, 297)  # mm
    background: tuple[str, ...] = ()
    file: str = ""
    word_lists: tuple[str, ...] = ()

    @property
    def pages(self) -> int:
        return max(field.page for field in self.fields)

    @property
    def files(self) -> tuple[str, ...]:
        """Every file that it was made from, none of which may become an output."""
        return tuple(filter(None, (self.file, *self.background, *self.word_lists)))

    def on_page(self, page: int) -> list[Field]:
        return [field for field in self.fields if field.page == page]

    def cells_on_page(self, page: int) -> Floats:
        """(n, 4) in mm, field after field."""
        return np.array([cell for field in self.on_page(page) for cell in field.cells], float).reshape(-1, 4)

    def tasks(self, stem: str) -> dict[int, Field]:
        """The fields named `stem` and a number, such as a_1 or a1 for "a", by that number."""
        numbered = re.compile(re.escape(stem) + "_?([0-9]{1,9})")
        return {int(found[1]): field for field in self.fields if (found := numbered.fullmatch(field.name))}


def tidy(text: str, kind: Kind = "letters") -> str:
    """Typed text as it would be read from a field of that type: capitals and single spaces.

    Latin look-alikes become Cyrillic, except in the Latin types and in a plainly Latin word of a `text`.
    """
    words = composed(text).upper().split()
    if kind == "barcode":
        return text.strip()
    if kind in _LATIN:
        return " ".join(words)
    return " ".join(word if kind == "text" and _is_latin(word) else to_cyrillic(word) for word in words)


def _is_latin(word: str) -> bool:
    return bool(re.search("[A-Z]", to_cyrillic(word))) and not re.search("[А-ЯЁ]", word)
