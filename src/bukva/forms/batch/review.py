"""Reviewing a batch store: its forms, fields and pictures, corrections, and the corrected table."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import cv2
import msgspec
import numpy as np

from bukva.arrays import Bytes
from bukva.errors import BukvaError, InputError, UsageError
from bukva.forms.batch.store import Store
from bukva.forms.records import FieldReading, Record, Status
from bukva.forms.template import Field
from bukva.forms.values import BrokenRule, Value, parse_typed
from bukva.results import Box

FIELD_MARGIN = 20  # pixels around a field's cells in its picture: 2.5 mm, for strokes that stray
_PENDING = "doubtful AND correction IS NULL"
_FIELDS = "SELECT id, form, place, correction, revision, reading FROM fields"


class NotFound(UsageError):
    """The batch has no such form, field or picture."""


class Conflict(BukvaError):
    """The field was changed since it was shown; `current` is how it stands now."""

    def __init__(self, current: "StoredField") -> None:
        super().__init__(f"field {current.field.name!r} was changed elsewhere")
        self.current = current


@dataclass(frozen=True, slots=True)
class Counts:
    forms: int  # rows of the table, failed pages included
    failed: int
    doubtful: int  # fields read as doubtful
    pending: int  # of those, the ones not yet reviewed
    reviewed: int  # fields accepted or corrected, doubtful or not


@dataclass(frozen=True, slots=True)
class StoredForm:
    id: int
    file: str
    page: int
    status: Status
    reason: str


@dataclass(frozen=True, slots=True)
class StoredField:
    """A field of one form. Ids rise through the batch, and in a form in the template's order."""

    id: int
    form: int
    field: Field
    reading: FieldReading  # the original, which no correction changes
    correction: Value | None  # None until it is accepted or corrected
    revision: int

    @property
    def value(self) -> Value:
        return self.reading.value if self.correction is None else self.correction

    @property
    def box(self) -> Box | None:
        """The part of the page's image that the field's image shows; None if the page is missing."""
        if not (cells := self.reading.cells):
            return None
        left, top = (max(0, min(cell[axis] for cell in cells) - FIELD_MARGIN) for axis in (0, 1))
        right, bottom = (max(cell[axis] + cell[axis + 2] for cell in cells) + FIELD_MARGIN for axis in (0, 1))
        return left, top, right - left, bottom - top


class Batch(Store):
    """A batch store, opened for review with `Batch(path)`."""

    def counts(self) -> Counts:
        with self.transaction() as database:
            return Counts(*database.execute("SELECT * FROM counts").fetchone())

    def forms(self, offset: int = 0, limit: int = 100, status: Status | None = None) -> list[StoredForm]:
        """Forms in the table's order from index `offset`, or only those of one `status`."""
        where = "WHERE status = :status" if status else ""
        with self.transaction() as database:
            query = f"SELECT * FROM forms {where} ORDER BY id LIMIT :limit OFFSET :offset"
            rows = database.execute(query, {"status": status, "limit": _row(limit), "offset": _row(offset)})
            return [StoredForm(*row) for row in rows]

    def form(self, form: int) -> StoredForm:
        with self.transaction() as database:
            if row := database.execute("SELECT * FROM forms WHERE id = ?", [_row(form)]).fetchone():
                return StoredForm(*row)
        raise NotFound(f"there is no form {form}")

    def fields(self, form: int) -> list[StoredField]:
        """A form's fields; a failed page has none."""
        with self.transaction() as database:
            return self._select(database, "form = ? ORDER BY id", form)

    def field(self, field: int) -> StoredField:
        with self.transaction() as database:
            return self._field(database, field)

    def next_doubtful(self, after: int = 0) -> StoredField | None:
        """The first field after the id `after` that still awaits review."""
        with self.transaction() as database:
            return next(
                iter(self._select(database, f"{_PENDING} AND id > ? ORDER BY id LIMIT 1", after)), None
            )

    def previous_doubtful(self, before: int) -> StoredField | None:
        with self.transaction() as database:
            found = self._select(database, f"{_PENDING} AND id < ? ORDER BY id DESC LIMIT 1", before)
            return next(iter(found), None)

    def page_image(self, form: int, page: int = 1) -> bytes:
        """JPEG of the form's straightened `page`, or of a failed page as it was scanned."""
        with self.transaction() as database:
            query = "SELECT image FROM scans WHERE form = ? AND page IN (0, ?)"
            row = database.execute(query, [_row(form), _row(page)]).fetchone()
        if not (row and isinstance(row[0], bytes) and row[0]):
            raise NotFound(f"form {form} has no picture of page {page}")
        return row[0]

    def page_pixels(self, form: int, page: int = 1) -> Bytes:
        grey = cv2.imdecode(np.frombuffer(self.page_image(form, page), np.uint8), cv2.IMREAD_GRAYSCALE)
        if grey is None:
            raise InputError(self.path, f"the picture of form {form} is damaged")
        return np.asarray(grey, np.uint8)

    def field_image(self, field: int) -> bytes:
        """PNG of the field's `box`."""
        stored = self.field(field)
        x, y, width, height = stored.box or (0, 0, 0, 0)
        part = self.page_pixels(stored.form, stored.field.page)[y : y + height, x : x + width]
        if not part.size:
            raise NotFound(f"field {field} has no picture")
        return cv2.imencode(".png", part)[1].tobytes()

    def accept(self, field: int, revision: int) -> StoredField:
        """Confirm the field's present value. Raises `Conflict` unless `revision` is its current one."""
        with self.transaction(write=True) as database:
            current = self._field(database, field, revision)
            return self._review(database, current, current.value)

    def correct(self, field: int, typed: Value, revision: int, *, force: bool = False) -> StoredField:
        """Store what a person typed. Raises `BrokenRule`, unless `force` says the form has just that."""
        with self.transaction(write=True) as database:
            current = self._field(database, field, revision)
            try:
                value = parse_typed(current.field, typed)
            except BrokenRule as broken:
                if not force:
                    raise
                value = broken.value
            return self._review(database, current, value)

    def undo(self, field: int, revision: int) -> StoredField:
        """Take back the field's last `accept` or `correct`."""
        with self.transaction(write=True) as database:
            current = self._field(database, field, revision)
            query = "SELECT id, correction FROM history WHERE field = ? ORDER BY id DESC"
            if not (last := database.execute(query, [field]).fetchone()):
                raise UsageError("this field has nothing to undo")
            database.execute("DELETE FROM history WHERE id = ?", last[:1])
            return self._set(database, current, last[1])

    def reviewed(self) -> Iterator[list[StoredField]]:
        """The accepted and corrected fields of each form that has any."""
        with self.transaction() as database:
            query = "SELECT DISTINCT form FROM fields WHERE id IN (SELECT field FROM history) ORDER BY form"
            forms = database.execute(query).fetchall()
        for (form,) in forms:
            yield [field for field in self.fields(form) if field.correction is not None]

    def records(self) -> Iterator[Record]:
        """The table, with corrections in place of the readings."""
        last = 0
        while True:  # a few forms at a time, so that a slow consumer never holds the file's lock
            with self.transaction() as database:
                rows = database.execute("SELECT * FROM forms WHERE id > ? ORDER BY id LIMIT 20", [last])
                if not (
                    forms := [
                        msgspec.convert(dict(zip(StoredForm.__slots__, row, strict=True)), StoredForm)
                        for row in rows
                    ]
                ):
                    return
                stored = self._select(
                    database, "form BETWEEN ? AND ? ORDER BY form, id", last + 1, forms[-1].id
                )
            by_form = {form: list(fields) for form, fields in groupby(stored, lambda each: each.form)}
            for form in forms:
                fields = {each.field.name: _corrected(each) for each in by_form.get(form.id, ())}
                if form.status != "failed" and len(fields) != len(self.template.fields):
                    raise InputError(self.path, f"damaged: form {form.id} has lost fields")
                yield Record(form.file, form.page, form.status, form.reason, fields)
            last = forms[-1].id

    def _select(self, database: sqlite3.Connection, where: str, *ids: int) -> list[StoredField]:
        return [self._stored(*row) for row in database.execute(f"{_FIELDS} WHERE {where}", [*map(_row, ids)])]

    def _stored(
        self, id_: int, form: int, place: int, correction: Any, revision: int, reading: Any
    ) -> StoredField:
        value = None if correction is None else msgspec.json.decode(correction, type=Value)
        original = msgspec.json.decode(reading, type=FieldReading)
        return StoredField(id_, form, self.template.fields[place], original, value, revision)

    def _field(self, database: sqlite3.Connection, field: int, revision: int | None = None) -> StoredField:
        if not (found := self._select(database, "id = ?", field)):
            raise NotFound(f"there is no field {field}")
        if revision not in (None, found[0].revision):
            raise Conflict(found[0])
        return found[0]

    def _review(self, database: sqlite3.Connection, current: StoredField, value: Value) -> StoredField:
        database.execute(
            "INSERT INTO history SELECT NULL, id, correction FROM fields WHERE id = ?", [current.id]
        )
        return self._set(database, current, msgspec.json.encode(value))

    def _set(
        self, database: sqlite3.Connection, current: StoredField, correction: bytes | None
    ) -> StoredField:
        change = "UPDATE fields SET correction = ?, revision = revision + 1 WHERE id = ?"
        database.execute(change, [correction, current.id])
        pending = f"EXISTS (SELECT 1 FROM fields WHERE form = ?1 AND {_PENDING})"
        database.execute(
            f"UPDATE forms SET status = iif({pending}, 'review', 'ok') WHERE id = ?1", [current.form]
        )
        return self._field(database, current.id)


def _corrected(stored: StoredField) -> FieldReading:
    if stored.correction is None:
        return stored.reading
    return replace(stored.reading, value=stored.correction, confidence=1.0, doubtful=False, reason="")


def _row(number: int) -> int:
    """`number` within what SQLite can hold; no row has an id outside it."""
    return max(0, min(number, 2**63 - 1))
