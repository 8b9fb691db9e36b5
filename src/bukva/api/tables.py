"""Writes readings for Excel: tables in their rows and columns, and the text around them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from bukva.errors import InputError
from bukva.forms.dates import date_of
from bukva.messages import words
from bukva.results import Reading
from bukva.runtime.files import FilePath
from bukva.runtime.workbook import Cell, Content, Style, Worksheet, open_workbook, typed
from bukva.tables import Table

LISTED_COLUMNS = ("file", "page", "text", "confidence", "doubtful", "error")
MOST_SHEETS = 200  # each holds a file open; later tables follow each other on the last
_DATE = re.compile(r"\d\d?([./-])\d\d?\1(\d\d){1,2}( ?Г\.?)?")
_THOUSANDS = re.compile(r"-?\d{1,3}( \d{3})+([.,]\d+)?")


def write_readings(readings: Iterable[Reading | InputError], output: FilePath) -> None:
    """Write .xlsx or .csv. A page with tables has a worksheet of its own; the others share one, a row each."""
    with open_workbook(output, guarded=True) as book:
        listed: Worksheet | None = None
        sheets = 0
        for reading in readings:
            if isinstance(reading, Reading) and reading.tables:
                name = PurePath(reading.file).stem + (f" {reading.page}" if reading.page > 1 else "")
                if (sheets := sheets + 1) <= MOST_SHEETS:
                    sheet = book.sheet(name, ruled=True)
                else:
                    sheet.add([])
                    sheet.add([Cell(name, "heading")])
                for row in _page_rows(reading):
                    sheet.add(row)
            else:
                listed = listed or book.sheet("pages", LISTED_COLUMNS)
                listed.add(listed_row(reading))


def listed_row(reading: Reading | InputError) -> list[Cell | Content]:
    """A page as one row under `LISTED_COLUMNS`."""
    if isinstance(reading, InputError):
        return [reading.file, None, None, None, None, Cell(words(reading.cause), "failed")]
    text = Cell(_content(reading.text), "doubtful" if reading.doubtful else "plain")
    confidence = round(float(reading.confidence), 4)
    return [reading.file, reading.page, text, confidence, str(reading.doubtful).lower(), None]


def _page_rows(reading: Reading) -> Iterator[list[Cell]]:
    """The tables, and each line outside them as one cell across their width."""
    width, rest = max(len(table.rows[0]) for table in reading.tables), reading.text
    outside = [
        one for one in reading.characters if not any(_holds(table, one.box) for table in reading.tables)
    ]
    for table in (*reading.tables, None):
        # A table that was edited is no longer in the text.
        before, _, rest = rest.partition(table.text) if table and table.text in rest else ("", "", rest)
        for line in filter(str.strip, (before if table else rest).split("\n")):
            if "\t" not in line:
                own, outside = outside[: (count := len(line.replace(" ", "")))], outside[count:]
                style: Style = "doubtful" if any(one.doubtful for one in own) else "plain"
                yield [Cell(line, style, columns=width), *[Cell(None)] * (width - 1)]
        if table:
            yield from _table_rows(table)
            if table is not reading.tables[-1]:
                yield []


def _holds(table: Table, box: tuple[int, int, int, int]) -> bool:
    return table.box[1] <= box[1] + box[3] / 2 <= table.box[1] + table.box[3]


def _table_rows(table: Table) -> Iterator[list[Cell]]:
    body = table.rows[table.headings :]
    # Where one number of a column starts with a zero, they are all codes, and sort together as text.
    codes = [
        any(re.fullmatch(r"0\d+", row[column].text) and not row[column].doubtful for row in body)
        for column in range(len(table.rows[0]))
    ]
    for number, row in enumerate(table.rows):
        heading = number < table.headings
        yield [
            Cell(
                (cell.text if heading or is_code else _content(cell.text)) if cell.text else None,
                "doubtful" if cell.doubtful else "heading" if heading else "plain",
                max(cell.rows, 1),
                max(cell.columns, 1),
            )
            for cell, is_code in zip(row, codes, strict=True)
        ]


def _content(text: str) -> Content:
    """A number or a date as such, and anything else as text."""
    if _DATE.fullmatch(text):
        return date_of(text) or text
    return typed(text.replace(" ", "") if _THOUSANDS.fullmatch(text) else text)
