"""Records into a CSV, XLSX or JSON Lines file, a row at a time."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

from bukva.errors import InputError, UsageError
from bukva.forms.records import Record
from bukva.forms.template import COLUMNS, Template
from bukva.runtime.files import FilePath, atomic_path, check_writable
from bukva.runtime.spreadsheet import as_text

DOUBTFUL_COLOUR, FAILED_COLOUR = "#FFEB9C", "#FFC7CE"  # Excel's own "neutral" and "bad"


def check_output(path: FilePath) -> None:
    """Refuse now a table that could not be written after the reading."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise UsageError(f"{path}: the table's name must end in .csv, .xlsx or .jsonl")
    check_writable(path)


def write_table(records: Iterable[Record], template: Template, path: FilePath) -> None:
    """Write in the format that the suffix names. The file appears only when it is whole."""
    check_output(path)
    with atomic_path(path) as temporary:
        _WRITERS[Path(path).suffix.lower()](records, template, temporary)


def _row(record: Record, template: Template) -> list[str | int | bool]:
    doubtful = ", ".join(name for name, reading in record.fields.items() if reading.doubtful)
    review = "; ".join(filter(None, (record.reason, doubtful)))
    values = [record.fields[field.name].value if record.fields else "" for field in template.fields]
    return [record.file, record.page, record.status, review, *values]


def _header(template: Template) -> list[str]:
    return [*COLUMNS, *(field.name for field in template.fields)]


def _write_csv(records: Iterable[Record], template: Template, path: Path) -> None:
    # Russian Excel splits at semicolons, and takes UTF-8 only behind a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(map(as_text, _header(template)))
        for record in records:
            writer.writerow(
                as_text(cell) if isinstance(cell, str) else int(cell) for cell in _row(record, template)
            )


def _write_jsonl(records: Iterable[Record], template: Template, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(record.to_dict(), ensure_ascii=False) + "\n" for record in records)


def _write_xlsx(records: Iterable[Record], template: Template, path: Path) -> None:
    import xlsxwriter

    header = _header(template)
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("forms")
        # The text format keeps leading zeros even when the cell is edited.
        plain, doubtful, failed = (
            book.add_format({"num_format": "@"} | fill)
            for fill in ({}, {"bg_color": DOUBTFUL_COLOUR}, {"bg_color": FAILED_COLOUR})
        )
        bold = book.add_format({"bold": True, "bottom": 1})
        widths = [30, 4, 6, 24, *(1.3 * len(field.cells) for field in template.fields)]
        for column, (name, width) in enumerate(zip(header, widths, strict=True)):
            sheet.set_column(column, column, max(width, len(name) + 2, 7) + 2)
            sheet.write_string(0, column, name, bold)
        sheet.freeze_panes(1, 0)
        row = 0
        for row, record in enumerate(records, 1):
            styles = [failed if record.status == "failed" else plain] * len(COLUMNS)
            styles += [doubtful if reading.doubtful else plain for reading in record.fields.values()]
            for column, (cell, style) in enumerate(zip(_row(record, template), styles, strict=False)):
                write = sheet.write_string if isinstance(cell, str) and cell else sheet.write
                if write(row, column, cell, style) == -1:
                    raise InputError("the table", "has more rows or columns than Excel allows; write a .csv")
        sheet.autofilter(0, 0, row, len(header) - 1)


_WRITERS = {".csv": _write_csv, ".xlsx": _write_xlsx, ".jsonl": _write_jsonl}
