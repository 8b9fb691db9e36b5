"""Looking at a batch: its table, a page of it at a time, its fields and its pages."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, get_args

from bukva.errors import InputError, UsageError
from bukva.forms.batch.rows import correction_of, empty_reading, place_of, present_reading, searchable
from bukva.forms.batch.schema import FieldRow, PageRow, message_of
from bukva.forms.batch.store import NotFound, Store, bounded
from bukva.forms.batch.stored import (
    Counts,
    Filter,
    Row,
    StoredField,
    StoredForm,
    StoredPage,
    StoredStatus,
    Table,
)
from bukva.forms.batch.templates import name_of
from bukva.forms.exam import mark
from bukva.forms.records import FieldReading, Record, unpack
from bukva.forms.template import Template
from bukva.messages import Message

_LAST = 2**63 - 1
_FORMS_AT_ONCE = 20  # in a transaction, so that a slow consumer of records never holds the file's lock
_FEW = 500  # rows that are quicker to sort than to pick out of a sorted index
_SORTS = {"": "id", "file": "rank", "status": "status", "score": "score"}
_FILTERS = {status: f"status = '{status}'" for status in get_args(StoredStatus)}
_FILTERS |= {"unmatched": "unmatched", "unconfirmed": "unconfirmed"}


class Listing(Store):
    def counts(self) -> Counts:
        def forms(status: str) -> str:
            return f"forms * ({_FILTERS[status]})"

        terms = [
            "forms",
            forms("failed"),
            "doubtful",
            "pending",
            "reviewed",
            *map(forms, ("ok", "review", "copy")),
        ]
        sums = [f"ifnull(sum({term}), 0)" for term in (*terms, forms("unmatched"), forms("unconfirmed"))]
        sums.insert(len(terms), "(SELECT blanks FROM batch)")
        with self.transaction():
            return Counts(*self.run(f"SELECT {', '.join(sums)} FROM tallies").fetchone())

    def forms(self, offset: int = 0, limit: int = 100, status: Filter | None = None) -> list[StoredForm]:
        """Forms in the table's order from index `offset`, or only those of one `status`."""
        with self.transaction():
            return self._forms(
                f"{_filter(status)} ORDER BY id LIMIT ? OFFSET ?", bounded(limit), bounded(offset)
            )

    def form(self, form: int) -> StoredForm:
        with self.transaction():
            if found := self._forms("id = ?", bounded(form)):
                return found[0]
        raise NotFound(Message("batch.no_form", form=form))

    def table(
        self,
        offset: int = 0,
        limit: int = 100,
        *,
        status: Filter | None = None,
        search: str = "",
        sort: str = "",
        descending: bool = False,
        template: int | None = None,
    ) -> Table:
        """A page of rows with their fields. `sort` is "file", "status", "score" or a field's name."""
        offset, limit, way = bounded(offset), bounded(limit), "DESC" if descending else "ASC"
        where = _filter(status) + ("" if template is None else f" AND forms.template = {bounded(template)}")
        words = searchable(search.encode(errors="replace").decode()).split()[:10]
        with self.transaction():
            if words:
                where += " AND instr(text, ?)" * len(words)
                found = self.column(f"SELECT id FROM forms WHERE {where}", *words)
                if (total := len(found)) <= _FEW:  # or looking for them again would take as long
                    where, words = f"forms.id IN ({', '.join(map(str, found))})", []
            else:
                total = self.one(f"SELECT ifnull(sum(forms), 0) FROM tallies AS forms WHERE {where}")
            if not total:
                ids = []
            elif sort in _SORTS and not self._places(sort, template):
                query = f"SELECT id FROM forms WHERE {where} ORDER BY {_SORTS[sort]} {way}, id {way}"
                ids = self.column(f"{query} LIMIT ? OFFSET ?", *words, min(limit, total), offset)
            elif places := self._places(sort, template):
                ids = self._by_value(
                    places[0], where, words, way, offset, min(limit, max(total - offset, 0)), total
                )
            else:
                raise NotFound(Message("batch.no_column", name=sort))
            return Table([Row(self.form(form), self.fields(form)) for form in ids], total)

    def _places(self, name: str, template: int | None) -> list[tuple[int, int]]:
        return [
            (index, place)
            for index, each in enumerate(self.templates)
            for place, field in enumerate(each.fields)
            if field.name == name and template in (None, index)
        ]

    def _by_value(
        self,
        column: tuple[int, int],
        where: str,
        words: list[str],
        way: str,
        offset: int,
        limit: int,
        total: int,
    ) -> list[int]:
        """Forms by the value of one field, then the rows that have no such field."""
        tables = "forms CROSS JOIN fields" if total <= _FEW else "fields CROSS JOIN forms"
        having = f"FROM {tables} ON forms.id = form WHERE fields.template = ? AND place = ? AND {where}"
        query = f"SELECT form {having} ORDER BY sort {way}, form {way} LIMIT ? OFFSET ?"
        ids = self.column(query, *column, *words, limit, offset)
        if len(ids) < limit:
            skipped = 0 if ids else offset - self.one(f"SELECT count(*) {having}", *column, *words)
            lacking = "(template != ? OR status IN ('failed', 'copy'))"
            query = f"SELECT id FROM forms WHERE {lacking} AND {where} ORDER BY id LIMIT ? OFFSET ?"
            ids += self.column(query, column[0], *words, limit - len(ids), skipped)
        return ids

    def fields(self, form: int) -> list[StoredField]:
        """A form's fields; a failed page or a copy has none."""
        with self.transaction():
            return self._fields("form = ? ORDER BY place", bounded(form))

    def field(self, field: int) -> StoredField:
        with self.transaction():
            if found := self._fields("id = ? AND form IS NOT NULL", bounded(field)):
                return found[0]
        raise NotFound(Message("batch.no_field", field=field))

    def next_doubtful(self, after: int = 0) -> StoredField | None:
        """The first field that awaits review after the one with this id, in the table's order."""
        return self._beside(after, "pending", forwards=True)

    def previous_doubtful(self, before: int) -> StoredField | None:
        return self._beside(before, "pending", forwards=False)

    def next_field(self, after: int = 0) -> StoredField | None:
        return self._beside(after, "TRUE", forwards=True)

    def previous_field(self, before: int) -> StoredField | None:
        return self._beside(before, "TRUE", forwards=False)

    def _beside(self, field: int, condition: str, forwards: bool) -> StoredField | None:
        with self.transaction():
            # An id that no field has stands just after the nearest one below it.
            query = "SELECT form, place + 0.5 * (id < ?) FROM fields WHERE id <= ? AND +form ORDER BY id DESC LIMIT 1"
            spot = self.run(query, bounded(field), bounded(field)).fetchone() or (0, 0)
            if field > (self.one("SELECT max(id) FROM fields") or 0):
                spot = _LAST, 0
            sign, way = (">", "ASC") if forwards else ("<", "DESC")
            where = f"{condition} AND (form, place) {sign} (?, ?) ORDER BY form {way}, place {way} LIMIT 1"
            return next(iter(self._fields(where, *spot)), None)

    def reviewed(self) -> Iterator[list[StoredField]]:
        """The accepted and corrected fields of each form that has any."""
        with self.transaction():
            forms = self.column("SELECT id FROM forms WHERE reviewed ORDER BY id")
        for form in forms:
            if fields := [
                each for each in self.fields(form) if each.correction is not None and not each.pending
            ]:
                yield fields

    def pages(
        self, kind: Literal["failed", "blank", "copy", "unmatched"], offset: int = 0, limit: int = 100
    ) -> list[StoredPage]:
        """The pages that are in no whole form. An unmatched one is in a form that lacks another."""
        unmatched = "? AND form IN (SELECT id FROM forms WHERE unmatched) ORDER BY form, page"
        where, value = (unmatched, True) if kind == "unmatched" else ("kind = ? ORDER BY id", kind)
        with self.transaction():
            found = self.page_rows(f"{where} LIMIT ? OFFSET ?", value, bounded(limit), bounded(offset))
            return [self._page(page) for page in found]

    def pages_of(self, form: int) -> list[StoredPage]:
        with self.transaction():
            return [self._page(page) for page in self.form_pages(form)]

    def records(self, after: int = 0, before: int = _LAST) -> Iterator[Record]:
        """The table, with corrections and scores; or its rows between two ids."""
        while True:
            with self.transaction():
                forms = self._forms("id > ? AND id < ? ORDER BY id LIMIT ?", after, before, _FORMS_AT_ONCE)
                records = [self._record(form) for form in forms]
            if not forms:
                return
            yield from records
            after = forms[-1].id

    def _record(self, form: StoredForm) -> Record:
        pages = self.page_rows("form = ? ORDER BY page", form.id)
        start = form.id if self.one("SELECT 1 FROM forms WHERE id < ?", form.id) else 0
        end = self.one("SELECT min(id) FROM forms WHERE id > ?", form.id) or _LAST
        blanks = self.page_rows("kind = 'blank' AND id > ? AND id < ? ORDER BY id", start, end)
        record = Record(
            form.file,
            form.page,
            "review" if form.status == "copy" else form.status,
            form.reason,
            pages=tuple(place_of(self, page) for page in pages),
            blanks=tuple(place_of(self, page) for page in blanks),
        )
        if form.status == "failed":
            return record
        template = self.templates[form.template]
        record = replace(
            record, template=form.template, template_name=name_of(template) * bool(self.templates[1:])
        )
        if form.status == "copy":
            empty = {field.name: empty_reading(field, form.reason) for field in template.fields}
            return replace(record, fields=empty, copy_of=self._page(pages[0]).original)
        readings = {
            row.name: present_reading(row) for row in self.field_rows("form = ? ORDER BY place", form.id)
        }
        if list(readings) != [field.name for field in template.fields]:
            raise InputError(self.path, Message("batch.lost_fields", form=form.id))
        marking = mark(readings, template, self.keys[form.template])
        return replace(record, fields=marking.fields, score=marking.score, points=marking.points)

    def _forms(self, where: str, *values: object) -> list[StoredForm]:
        columns = "id, file, page, status, reason, template, score, pending, unconfirmed, unmatched"
        return [
            StoredForm(*row[:4], message_of(row[4]), *row[5:8], *map(bool, row[8:]))  # type: ignore[call-arg]
            for row in self.run(f"SELECT {columns} FROM forms WHERE {where}", *values)
        ]

    def _fields(self, where: str, *values: object) -> list[StoredField]:
        templates = self.templates
        return [self._field(row, templates) for row in self.field_rows(where, *values)]

    def _field(self, row: FieldRow, templates: list[Template]) -> StoredField:
        history = "SELECT DISTINCT undone FROM history WHERE field = ?"
        steps, reading = self.column(history, row.id) if row.revision else [], unpack(row.reading)
        return StoredField(
            row.id,
            row.form or 0,
            templates[row.template or 0].fields[row.place or 0],
            reading,
            correction_of(row),
            row.revision,
            bool(row.pending),
            message_of(row.reason),
            bool(row.harmless),
            can_undo=0 in steps,
            can_redo=1 in steps,
            proposed=self._proposed(row.id, reading) if row.pending else None,
        )

    def _proposed(self, field: int, reading: FieldReading) -> str | None:
        changed = dict(
            self.run("SELECT position, settled FROM characters WHERE field = ? AND settled != text", field)
        )
        return (
            "".join(changed.get(at, each.text) for at, each in enumerate(reading.characters))
            if changed
            else None
        )

    def _page(self, page: PageRow) -> StoredPage:
        original = place_of(self, self.page_row(page.original)) if page.original else None
        reason = self.form(page.form).reason if page.form else ""
        place = place_of(self, page)
        return StoredPage(
            page.id, place.file, place.page, page.part, page.kind, reason, page.form or 0, page.page, original
        )


def _filter(status: Filter | None) -> str:
    if status and status not in _FILTERS:
        raise UsageError(Message("batch.no_status", status=status))
    return _FILTERS[status] if status else "TRUE"
