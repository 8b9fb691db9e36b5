"""The list of every page that went in, for tables whose rows cannot show them all."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

from bukva.forms.records import Record
from bukva.messages import Language, Message, words
from bukva.runtime.files import FilePath, guarded_path
from bukva.runtime.workbook import as_text

HEADER = ("file", "page", "what", "row_file", "row_page")
Line = tuple[str, int, str, str, int | str]


def lines(record: Record) -> Iterator[Line]:
    """The record's pages and blanks, each with where its row starts. A copy's is the page that it repeats."""
    row, what = record.copy_of or record, Message("batch.page_copy" if record.copy_of else "batch.page_read")
    for place in record.pages:
        said = Message("batch.page_failed") if record.status == "failed" else what
        yield place.file, place.page, said, row.file, row.page
    for place in record.blanks:
        yield place.file, place.page, Message("batch.page_blank"), "", ""


def ledger_path(table: FilePath) -> Path:
    return Path(table).with_name(f"{Path(table).stem}.pages.csv")


def with_ledger(records: Iterable[Record], path: Path, language: Language | None) -> Iterator[Record]:
    """The same records. If they hide any page, or `path` would go stale, all pages are listed there."""
    needed = path.exists()
    with TemporaryFile("w+", encoding="utf-8", newline="") as listed:
        writer = csv.writer(listed, delimiter=";")
        writer.writerow(HEADER)
        for record in records:
            needed |= bool(record.blanks or record.pages[1:])
            writer.writerows([as_text(words(cell, language)) for cell in line] for line in lines(record))
            yield record
        if needed:
            listed.seek(0)
            with (
                guarded_path(path) as temporary,
                temporary.open("w", encoding="utf-8-sig", newline="") as file,
            ):
                file.writelines(listed)
