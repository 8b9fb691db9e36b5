"""A key's file, .xlsx or .csv, into cells of text."""

import csv
import datetime
import io
import re
import warnings
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from bukva.errors import InputError
from bukva.forms.exam.headings import variant_in_title
from bukva.forms.exam.key_table import MAX_COLUMNS, MAX_ROWS, KeyTable, Refusal, too_large
from bukva.runtime.files import FilePath, read_text
from bukva.runtime.workbook import EXACT_DIGITS

MAX_BYTES = 4 * 2**20  # of text, or of a workbook's cells unpacked; the largest key allowed takes under 2 MB
MAX_SHEETS = 100
_MONTHS = "янв фев мар апр май июн июл авг сен окт ноя дек"
_KEY_SHEET = re.compile("ключ|ответ|key|answer", re.IGNORECASE)

Rows = list[list[str]]


def read_key(path: FilePath, name: str | None = None) -> KeyTable:
    """The cells of the file, which messages will call `name`."""
    unread = KeyTable(name or str(path), [])
    suffix = Path(path).suffix.lower()
    try:
        if suffix in (".xlsx", ".xlsm"):
            return _chosen(_sheets(path), unread.name)
        if suffix not in (".csv", ".tsv", ".txt"):
            raise Refusal(None, "format")
        if Path(path).stat().st_size > MAX_BYTES:
            raise Refusal(None, "large_file", limit=MAX_BYTES >> 20)
        return KeyTable(unread.name, _split(read_text(path)))
    except Refusal as refusal:
        raise refusal.in_table(unread) from None
    except InputError as error:
        raise InputError(unread.name, error.cause) from error
    except Exception as error:  # openpyxl meets a damaged file with errors of every kind
        raise InputError(unread.name, error) from error


def _split(text: str) -> Rows:
    """Rows of cells. In a plain list a comma is a decimal mark, and a semicolon parts right answers."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(text.splitlines()) > MAX_ROWS:
        raise too_large()
    if len(lines) == 1 and ", " in text and not re.search("[;\t]", text):
        return [lines[0].split(", ")]
    bare = [re.sub('"[^"]*"', '""', line) for line in lines]
    marks = [mark for mark in ";\t," if 2 * sum(mark in line for line in bare) > len(lines)]
    if marks == [","] and all(re.fullmatch("[^,]*([0-9],[0-9]+)?", line.strip()) for line in bare):
        firsts = [line.partition(",")[0] for line in bare]
        marks *= firsts == [str(number + 1) for number in range(len(bare))]  # unless they count the tasks
    reader = csv.reader(io.StringIO(text), delimiter=marks[0] if marks else "\f", skipinitialspace=True)
    return _trimmed(list(reader))


def _sheets(path: FilePath) -> dict[str, Rows]:
    import openpyxl

    with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
        parts = ZipFile(file).infolist()
        if sum(part.file_size for part in parts if "/media/" not in part.filename) > MAX_BYTES:
            raise Refusal(None, "large_file", limit=MAX_BYTES >> 20)
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            if len(book.worksheets) > MAX_SHEETS:
                raise too_large()
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: rows for sheet in shown if (rows := _rows(sheet))}


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = []
    for number, cells in enumerate(sheet.iter_rows(max_row=MAX_ROWS + 1)):
        rows.append([_text(cell) for cell in cells[: MAX_COLUMNS + 1]])
        if any(rows[-1][MAX_COLUMNS:]) or (number == MAX_ROWS and any(rows[-1])):
            raise too_large()
    return _trimmed(rows)


def _trimmed(rows: Rows) -> Rows:
    for row in rows:
        while row and not row[-1].strip():
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _text(cell: Any) -> str:
    """The cell as Russian Excel shows it and saves it in a CSV, but never rounded."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return "да" if value else "нет"
    shown = (cell.number_format or "").lower()
    if isinstance(value, datetime.date):
        month = _MONTHS.split()[value.month - 1]
        if "y" not in shown:
            return f"{value.day:02}.{month}"
        return f"{value:%d.%m.%Y}" if "d" in shown else f"{month}.{value:%y}"
    if not isinstance(value, int | float):
        return str(value)
    if abs(value) >= 10**EXACT_DIGITS:
        return f"{value:.5E}"  # its last digits are lost, and it will be refused for that
    scale, sign = (100, "%") if "%" in shown else (1, "")
    digits = format(Decimal(f"{value * scale:.{EXACT_DIGITS}g}"), "f").replace(".", ",")
    return digits.zfill(len(shown) if not shown.strip("0") else 0) + sign


def _chosen(sheets: dict[str, Rows], name: str) -> KeyTable:
    """The sheet that holds the key, or the sheets of its variants one below another."""
    variants = {
        title: variant_in_title(title) or title.strip() * title.strip().isdecimal() for title in sheets
    }
    if sum(map(bool, variants.values())) > 1:
        table = KeyTable(name, [], [])
        for title in filter(variants.get, sheets):
            table.sheets.append((title, len(table.rows)))
            table.rows.extend([[f"Вариант {variants[title]}"], *sheets[title]])
        return table
    tables = [title for title, rows in sheets.items() if sum(bool(cell) for row in rows for cell in row) > 3]
    named = [title for title in tables if _KEY_SHEET.search(title)]
    if len(titles := named or tables or list(sheets)) > 1:
        raise Refusal(None, "several_sheets", sheets=", ".join(titles))
    return KeyTable(name, sheets[titles[0]] if titles else [])
