"""A key as the teacher laid it out: cells of text, which a batch stores and the web page edits."""

from typing import NamedTuple

import msgspec

from bukva.alphabet import composed
from bukva.errors import InputError
from bukva.messages import Message

MAX_ROWS, MAX_COLUMNS = 5000, 250  # 50 variants of 100 tasks, a row each; a field repeats up to 200 times
MAX_CELLS = 20_000  # that are filled
MAX_CHARACTERS = 500  # in a cell


class KeyTable(msgspec.Struct, frozen=True):
    name: str  # of its file, for messages
    rows: list[list[str]]
    # With a sheet for each variant: the title of each, and the row that holds it, above the sheet's own rows.
    sheets: list[tuple[str, int]] = []


class KeyCell(NamedTuple):
    """A cell's text and its place, from 0."""

    text: str
    row: int
    column: int


class KeyMisfit(InputError):
    """The key does not fit the template. `row` and `column`, from 0, are those of the cell to blame, if any."""

    row: int | None = None
    column: int | None = None


class Refusal(Exception):
    """A `KeyMisfit` before it knows its table."""

    def __init__(self, cell: KeyCell | None, code: str, **values: object) -> None:
        self.cell, self.cause = cell, Message(f"exam.{code}", text=cell.text if cell else "", **values)

    def in_table(self, table: KeyTable) -> KeyMisfit:
        if self.cell is None:
            return KeyMisfit(table.name, self.cause)
        from openpyxl.utils import get_column_letter

        _, row, column = self.cell
        sheet, top = next(((f"{title}!", at + 1) for title, at in table.sheets[::-1] if at <= row), ("", 0))
        name = f"{sheet}{get_column_letter(column + 1)}{max(row - top, 0) + 1}"
        misfit = KeyMisfit(table.name, Message("exam.in_cell", cell=name, cause=self.cause))
        misfit.row, misfit.column = row, column
        return misfit


def filled_rows(table: KeyTable) -> list[list[KeyCell]]:
    """The cells that hold something, of each row that has any."""
    if len(table.rows) > MAX_ROWS or any(len(row) > MAX_COLUMNS for row in table.rows):
        raise too_large()
    rows = [
        [KeyCell(text, y, x) for x, typed in enumerate(row) if typed and (text := _plain(typed))]
        for y, row in enumerate(table.rows)
    ]
    if sum(map(len, rows)) > MAX_CELLS:
        raise too_large()
    for cell in (cell for row in rows for cell in row if len(cell.text) > MAX_CHARACTERS):
        raise Refusal(cell, "long_cell", limit=MAX_CHARACTERS)
    return [row for row in rows if row]


def too_large() -> Refusal:
    return Refusal(None, "too_large", rows=MAX_ROWS, columns=MAX_COLUMNS, cells=MAX_CELLS)


def _plain(typed: str) -> str:
    """Without unseen characters, and without the wrappers by which people keep Excel from changing a text."""
    lines = (" ".join(line.split()) for line in composed(typed).splitlines())
    text = "|".join(filter(None, ("".join(filter(str.isprintable, line)) for line in lines)))
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    return text.removeprefix("'").strip()
