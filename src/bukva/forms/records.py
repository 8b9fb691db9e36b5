"""What reading forms returns, and how read pages are put together into forms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from bukva.forms.template import Template
from bukva.results import Box, Character

Status = Literal["ok", "review", "failed"]
STRAY = "a faint or stray mark"  # a reason for doubt in any type of field


@dataclass(frozen=True, slots=True)
class FieldReading:
    """One field of one form. Boxes are in pixels of the straightened page."""

    value: str | bool
    confidence: float
    doubtful: bool
    reason: str = ""  # why it is doubtful
    characters: tuple[Character, ...] = ()  # as written, a space for a gap: a date is DDMMYYYY here
    cells: tuple[Box, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        confidence = round(self.confidence, 4)
        return {
            "value": self.value,
            "confidence": confidence,
            "doubtful": self.doubtful,
            "reason": self.reason,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (msgspec.msgpack.encode(self),)  # ten times quicker than pickling each character


def _unpack(packed: bytes) -> FieldReading:
    return msgspec.msgpack.decode(packed, type=FieldReading)


@dataclass(frozen=True, slots=True)
class Record:
    """One form, or one page that failed: a row of the table. `file` and `page` are where it starts."""

    file: str
    page: int
    status: Status
    reason: str = ""
    fields: dict[str, FieldReading] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """A line of the JSON Lines output."""
        fields = {name: reading.to_dict() for name, reading in self.fields.items()}
        return {
            "file": self.file,
            "page": self.page,
            "status": self.status,
            "reason": self.reason,
            "fields": fields,
        }


@dataclass(frozen=True, slots=True)
class Scan:
    """A page of an input file."""

    file: str
    number: int = 1
    count: int = 1  # of pages in the file
    digest: str = ""  # of the file, when a batch store needs it
    after_gap: bool = False  # the page before it was read by an earlier run


@dataclass(frozen=True, slots=True)
class Sheet:
    """A scan after reading: a page of the form, a failure, or blank if it is neither."""

    scan: Scan
    page: int = 0  # of the template
    fields: dict[str, FieldReading] = field(default_factory=dict)
    failure: str = ""
    image: bytes = b""  # JPEG, when a batch store needs it

    @property
    def blank(self) -> bool:
        return not (self.page or self.failure)


def gather(sheets: Iterable[Sheet], pages: int) -> Iterator[list[Sheet]]:
    """The sheets of each form of `pages` pages. A failed or blank sheet is a group of its own."""
    form: list[Sheet] = []
    for sheet in sheets:
        if form and (sheet.scan.after_gap or not (sheet.blank or _continues(form, sheet, pages))):
            yield form
            form = []
        if not sheet.page:
            yield [sheet]
        elif len(form := [*form, sheet]) == pages:
            yield form
            form = []
    if form:
        yield form


def _continues(form: list[Sheet], sheet: Sheet, pages: int) -> bool:
    """Whether `sheet` is surely the same person's. A split form gets reviewed; a mixed one would pass."""
    last, scan = form[-1], sheet.scan
    if not sheet.page or any(sheet.page == other.page for other in form):
        return False
    if scan.file != last.scan.file:
        one_sheet_each = max(scan.count, last.scan.count) <= 2
        return sheet.page > last.page and one_sheet_each
    return sheet.page > last.page or scan.count == pages


def record_of(sheets: list[Sheet], template: Template) -> Record:
    """The row for one group of `gather` that is not blank."""
    first = sheets[0]
    file = first.scan.file.encode(errors="backslashreplace").decode()  # a name need not be valid Unicode
    if first.failure:
        return Record(file, first.scan.number, "failed", first.failure)
    read = {name: reading for sheet in sheets for name, reading in sheet.fields.items()}
    fields = {
        each.name: read.get(each.name)
        or FieldReading(False if each.type == "checkbox" else "", 0.0, True, f"page {each.page} is missing")
        for each in template.fields
    }
    missing = sorted(set(range(1, template.pages + 1)) - {sheet.page for sheet in sheets})
    reason = "; ".join(f"page {page} is missing" for page in missing)
    doubtful = reason or any(reading.doubtful for reading in fields.values())
    return Record(file, first.scan.number, "review" if doubtful else "ok", reason, fields)
