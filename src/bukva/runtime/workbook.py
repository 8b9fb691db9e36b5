"""Writes tables for Excel, as .xlsx or .csv, a row at a time. Text stays text, and is never a formula."""

import csv
import datetime
import re
import shutil
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, Literal, Protocol
from zipfile import ZipFile

from bukva.errors import UsageError
from bukva.messages import Message
from bukva.runtime.files import FilePath, atomic_path, guarded_path, unwritable

EXACT_DIGITS = 15  # Excel rounds a number of more
MAX_ROWS, MAX_COLUMNS, MAX_NAME = 2**20, 2**14, 31  # Excel's, the last in characters of a sheet's name
NARROWEST, WIDEST = 6, 60  # characters, for a column that fits its content
CAPITAL_WIDTH = 1.3  # of a Russian capital, in the digits that Excel measures columns by

Content = str | bool | int | float | Decimal | datetime.date | None
Style = Literal["plain", "heading", "doubtful", "failed", "muted"]

_STYLES: dict[Style, dict[str, object]] = {
    "plain": {},
    "heading": {"bold": True, "bottom": 1},
    "doubtful": {"bg_color": "#FFEB9C"},  # Excel's own "neutral"
    "failed": {"bg_color": "#FFC7CE"},  # and "bad"
    "muted": {"font_color": "#7F7F7F"},
}
_HARMLESS = re.compile(r"[-+]?\d+([.,]\d+)?|-+")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]+)?")


@dataclass(frozen=True, slots=True)
class Cell:
    """Content with its looks. A merged cell stands at its top left; the places it covers hold anything."""

    content: Content
    style: Style = "plain"
    rows: int = 1
    columns: int = 1
    percent: bool = False  # show the share 0.25 as 25%
    digits: int = 1  # of a Decimal before its comma, with leading zeros where it has fewer


Row = Iterable[Cell | Content]


class Worksheet(Protocol):
    def add(self, row: Row) -> None: ...


class Workbook(Protocol):
    def sheet(
        self, name: str, header: Sequence[str] = (), widths: Sequence[float] = (), *, ruled: bool = False
    ) -> Worksheet:
        """A new sheet. `widths` are the least, in characters. Several sheets may be filled in turns."""


@contextmanager
def open_workbook(path: FilePath, *, guarded: bool = False) -> Iterator[Workbook]:
    """A workbook in the format that the suffix names. The file appears only when it is whole.

    With `guarded`, a file that was changed since bukva wrote it is kept beside the new one.
    """
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".xlsx"):
        raise UsageError(Message("workbook.suffix", file=path))
    with (
        (guarded_path if guarded else atomic_path)(path) as temporary,
        _csv_book(temporary) if suffix == ".csv" else _xlsx_book(temporary, path) as book,
    ):
        yield book


def typed(text: str) -> Content:
    """The number or ISO date that `text` is. A code such as 007, and a number that Excel would round, stay text."""
    if _NUMBER.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        return number if len(number.as_tuple().digits) <= EXACT_DIGITS else text
    if re.fullmatch("(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", text):  # Excel's calendar starts in 1900
        with suppress(ValueError):
            return datetime.date.fromisoformat(text)
    return text


def as_text(value: str) -> str:
    """`value`, behind an apostrophe if a spreadsheet that opens a CSV would otherwise evaluate it."""
    risky = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return f"'{value}" if risky and not _HARMLESS.fullmatch(value) else value


def _cells(row: Row) -> Iterator[Cell]:
    return (each if isinstance(each, Cell) else Cell(each) for each in row)


def _shown(cell: Cell) -> str:
    """The cell as Russian Excel would take it from a CSV."""
    content = cell.content
    if content is None or isinstance(content, str):
        return as_text(content or "")
    if isinstance(content, datetime.date):
        return content.isoformat()
    if cell.percent:
        return f"{content:.0%}"
    number = format(content, "f" if isinstance(content, Decimal) else f".{EXACT_DIGITS}g")
    return re.sub("[0-9]+", lambda whole: whole[0].zfill(cell.digits), number, count=1).replace(".", ",")


class CsvSheet:
    """Rows between semicolons, as Russian Excel splits them, into a text file opened with `newline=""`."""

    def __init__(self, file: IO[str]) -> None:
        self._writer = csv.writer(file, delimiter=";")

    def add(self, row: Row) -> None:
        self._writer.writerow([_shown(cell) for cell in _cells(row)])


class _CsvBook:
    def __init__(self, file: IO[str], opened: ExitStack) -> None:
        self.files: list[IO[str]] = []  # the real one, then a nameless one for each later sheet
        self._file, self._opened = file, opened

    def sheet(
        self, name: str, header: Sequence[str] = (), widths: Sequence[float] = (), *, ruled: bool = False
    ) -> Worksheet:
        self.files.append(self._spool() if self.files else self._file)
        sheet = CsvSheet(self.files[-1])
        if header:
            sheet.add(header)
        return sheet

    def _spool(self) -> IO[str]:
        return self._opened.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline=""))


@contextmanager
def _csv_book(path: Path) -> Iterator[Workbook]:
    # Excel takes UTF-8 only behind a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file, ExitStack() as opened:
        yield (book := _CsvBook(file, opened))
        for later in book.files[1:]:
            file.write("\r\n")
            later.seek(0)
            shutil.copyfileobj(later, file)


class _XlsxBook:
    def __init__(self, book: Any, target: FilePath) -> None:
        self.book, self.target = book, target
        self.sheets: list[_XlsxSheet] = []
        self._formats: dict[tuple[Style, str, bool, bool], Any] = {}

    def sheet(
        self, name: str, header: Sequence[str] = (), widths: Sequence[float] = (), *, ruled: bool = False
    ) -> Worksheet:
        self.sheets.append(_XlsxSheet(self, self._free_name(name), header, widths, ruled))
        return self.sheets[-1]

    def format(self, style: Style, number: str, ruled: bool, wrapped: bool) -> Any:
        if (key := (style, number, ruled, wrapped)) not in self._formats:
            frame = {"border": 1, "valign": "vcenter"} if ruled else {}
            indent = int(number == "@")  # or text runs into the number on its left
            looks = {"num_format": number, "indent": indent, "text_wrap": wrapped, **_STYLES[style], **frame}
            self._formats[key] = self.book.add_format(looks)
        return self._formats[key]

    def _free_name(self, wanted: str) -> str:
        plain = " ".join(re.sub(r"[][:*?/\\'\x00-\x1f]|[^\x00-\ud7ff]", " ", wanted).split()) or "1"
        taken = {
            "history",
            *(sheet.name.lower() for sheet in self.book.worksheets()),
        }  # Excel keeps the first
        endings = ("", *(f" ({number})" for number in range(2, len(taken) + 2)))
        names = (plain[: MAX_NAME - len(ending)] + ending for ending in endings)
        return next(name for name in names if name.lower() not in taken)


class _XlsxSheet:
    def __init__(
        self, book: _XlsxBook, name: str, header: Sequence[str], widths: Sequence[float], ruled: bool
    ) -> None:
        self._book, self._sheet = book, book.book.add_worksheet(name)
        self._ruled, self._headed, self._rows = ruled, bool(header), 0
        self._widths = dict(enumerate(widths))
        self._covered: set[tuple[int, int]] = set()  # places still to come that a merged cell covers
        if header:
            self.add(Cell(heading, "heading") for heading in header)
            self._sheet.freeze_panes(1, 0)

    def add(self, row: Row) -> None:
        for column, cell in enumerate(_cells(row)):
            place = self._rows, column
            last = self._rows + cell.rows - 1, column + cell.columns - 1
            if last[0] >= MAX_ROWS or last[1] >= MAX_COLUMNS:
                raise unwritable(self._book.target, Message("workbook.too_large"))
            if place in self._covered:
                self._covered.remove(place)
                cell = Cell(None, cell.style)
            elif last != place:
                # `merge_range` would write the rows below, and with flat memory that ends this one.
                self._sheet.merge.append([*place, *last])
                across = range(column, last[1] + 1)
                self._covered |= {(y, x) for y in range(self._rows, last[0] + 1) for x in across} - {place}
            self._write(place, cell)
        self._rows += 1

    def _write(self, place: tuple[int, int], cell: Cell) -> None:
        content, shown = cell.content, _shown(cell)
        wrapped = "\n" in shown or cell.columns > 1
        looks = self._book.format(cell.style, _number_format(cell), self._ruled, wrapped)
        if not isinstance(content, str) or not content:
            self._sheet.write(*place, content, looks)
        elif content.startswith("<r>"):  # `write_string` would pass it on as markup
            self._sheet.write_rich_string(*place, *content[:2], content[2:], looks)
        else:
            self._sheet.write_string(*place, content, looks)
        if cell.columns == 1:
            longest = max(map(len, shown.split("\n"))) * (CAPITAL_WIDTH if shown.isupper() else 1.1)
            button = 2 * (self._headed and not self._rows)  # the filter's
            self._widths[place[1]] = max(self._widths.get(place[1], 0), min(longest + 3 + button, WIDEST))

    def finish(self) -> None:
        for column, width in self._widths.items():
            self._sheet.set_column(column, column, max(width, NARROWEST))
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})  # codes are meant as text
        if self._headed:
            self._sheet.autofilter(0, 0, self._rows - 1, max(self._widths))


def _number_format(cell: Cell) -> str:
    content = cell.content
    if cell.percent:
        return "0%"
    if isinstance(content, Decimal):  # with as many decimals as were written
        return ("0" * cell.digits + "." + "0" * len(f"{content:f}".partition(".")[2])).rstrip(".")
    if isinstance(content, datetime.date):
        return "dd.mm.yyyy"
    return (
        "@" if isinstance(content, str) else "General"
    )  # "@" keeps leading zeros even when a cell is edited


@contextmanager
def _xlsx_book(path: Path, target: FilePath) -> Iterator[Workbook]:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    # XlsxWriter keeps the rows in files, which it leaves behind when it fails.
    with tempfile.TemporaryDirectory(prefix="bukva-") as folder:
        options = {"constant_memory": True, "tmpdir": folder}
        book = _XlsxBook(xlsxwriter.Workbook(path, options), target)
        try:
            yield book
            for sheet in book.sheets:
                sheet.finish()
            try:
                book.book.close()
            except FileCreateError as error:
                raise error.args[0] from None
        except BaseException as error:
            _close_files(book.book, error)
            raise


def _close_files(book: Any, error: BaseException) -> None:
    """Close what a failed XlsxWriter holds open: Windows would not delete it, and it would complain at exit."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [frame for frame in frames if frame.f_globals.get("__package__") == "xlsxwriter"]
    for holder in [*book.worksheets(), *(value for frame in own for value in frame.f_locals.values())]:
        files = [getattr(holder, name, None) for name in ("fh", "row_data_fh")]
        for file in filter(None, [holder] if isinstance(holder, ZipFile) else files):
            with suppress(OSError, ValueError):
                file.close()
