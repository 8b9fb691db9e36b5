"""Works out a row of the table from its pages, their readings and the corrections."""

import math
import re
from collections import defaultdict
from dataclasses import replace

import msgspec

from bukva.forms.batch.schema import FieldRow, PageRow, message_of, stored_message
from bukva.forms.batch.store import Store
from bukva.forms.exam import mark
from bukva.forms.records import FieldReading, Place, unpack
from bukva.forms.template import Field, Template
from bukva.forms.values import Value, broken_rule, written_form
from bukva.messages import Message, code_of, joined

_UNSURE = "written.unsure"  # the code of a doubt that lies in the characters alone
_ELSEWHERE = (
    0.02  # the chance, at most, of a reading that a look at the doubtful characters alone would not reveal
)
_REST_SURE = 0.9  # the confidence that a value must have once its doubtful characters are settled
_NUMBER = re.compile(r"-?[0-9]{1,15}(,[0-9]+)?")


def place_of(store: Store, page: PageRow) -> Place:
    return Place(store.one("SELECT name FROM files WHERE id = ?", page.file), page.number)


def correction_of(row: FieldRow) -> Value | None:
    return None if row.correction is None else msgspec.json.decode(row.correction, type=Value)


def present_reading(row: FieldRow) -> FieldReading:
    """The reading with its correction, and doubtful if it breaks a rule that came later."""
    reading, broken = unpack(row.reading), row.reading_breaks
    if (correction := correction_of(row)) is not None:
        reading = FieldReading(correction, 1.0, False, "", reading.characters, reading.cells)
        broken = row.correction_breaks
    return replace(reading, doubtful=True, reason=message_of(broken)) if broken else reading


def empty_reading(field: Field, reason: str) -> FieldReading:
    return FieldReading(False if field.is_yes_or_no else "", 0.0, True, reason)


def rule_broken(field: Field, value: Value, reading: FieldReading) -> str:
    """The rule of `field` that `value` breaks. A pattern may describe it as it was written, signs and all."""
    if isinstance(value, bool):
        return "" if value else broken_rule(field, "")
    rule = broken_rule(field, written_form(field, value))
    if rule and value == reading.value and reading.characters:
        return broken_rule(field, "".join(each.text for each in reading.characters)) and rule
    return rule


def build(store: Store, form: int) -> None:
    """Bring all that is worked out about `form` up to date. One with no pages left goes."""
    store.run("DELETE FROM forms WHERE id = ?", form)
    if not (pages := store.page_rows("form = ? ORDER BY page", form)):
        return
    first = min(pages)
    if first.kind == "form":
        _build_form(store, first, pages)
    elif first.original:
        original = place_of(store, store.page_row(first.original))
        _insert(store, first, "copy", Message("batch.copy", file=original.file, page=original.page))
    else:
        _insert(store, first, "failed", message_of(first.reason))


def _build_form(store: Store, first: PageRow, pages: list[PageRow]) -> None:
    template, key = store.templates[first.template], store.keys[first.template]
    rows = _shown_fields(store, template, first, pages)
    readings = {row.name: present_reading(row) for row in rows}
    marking = mark(readings, template, key)
    for place, row in enumerate(rows):
        marked, pending = marking.fields[row.name], row.name in marking.to_review
        derived = (first.id, first.template, place, pending, marked.harmless, stored_message(marked.reason))
        _derive(store, row, (*derived, _sort_key(marked.value)), marked)

    missing = sorted(set(range(1, template.pages + 1)) - {page.page for page in pages})
    stand_ins = [row for row, field in zip(rows, template.fields, strict=True) if field.page in missing]
    typed_in = all(row.correction is not None for row in stand_ins) and (stand_ins or first.confirmed)
    doubts = _doubts(store, pages)
    reasons = [*(Message("batch.missing", page=page) for page in missing), *doubts, marking.reason]
    doubtful = any(each.doubtful for each in marking.fields.values())
    reviewed = [row for row in rows if row.correction is not None and row.name not in marking.to_review]
    _insert(
        store,
        first,
        "review" if doubtful or doubts or marking.reason or (missing and not typed_in) else "ok",
        joined([reason for reason in reasons if reason]),
        marking.score,
        len(marking.to_review),
        bool(doubts),
        bool(missing),
        len(marking.to_review) + sum(unpack(row.reading).doubtful for row in reviewed),
        len(reviewed),
        "\n".join(each.value for each in marking.fields.values() if isinstance(each.value, str)),
    )


def _shown_fields(store: Store, template: Template, first: PageRow, pages: list[PageRow]) -> list[FieldRow]:
    """One row for each of the template's fields, made if there is none. The pages' other rows are put aside."""
    homes, named = {page.page: page.id for page in pages}, defaultdict(list)
    for page in pages:
        for row in store.field_rows("page = ?", page.id):
            named[row.name].append(row)
    shown, spare = [], []
    for field in template.fields:
        home, rows = homes.get(field.page), named.pop(field.name, [])
        if not any(home in (None, row.page) for row in rows):
            rows.append(_add_empty(store, field, home, first.id))
        # A value typed in while its page was missing outranks that page's reading, but not its correction.
        rows.sort(key=lambda row: (_weight(row, home), row.page == home, -row.id))
        shown.append(rows.pop())
        spare += [(row, row.page != home and not row.revision) for row in rows]
    for row, useless in [*spare, *((row, False) for rows in named.values() for row in rows)]:
        if useless:
            store.run("DELETE FROM fields WHERE id = ?", row.id)
        else:
            _derive(store, row, (None, None, None, False, False, None, None), None)
    return shown


def _weight(row: FieldRow, home: int | None) -> bool:
    return row.correction is not None if home in (None, row.page) else bool(correction_of(row))


def _add_empty(store: Store, field: Field, home: int | None, anchor: int) -> FieldRow:
    reason = Message("batch.unread") if home else Message("batch.missing", page=field.page)
    row = (home or anchor, field.name, bool(home), empty_reading(field, reason).packed())
    added = store.run("INSERT INTO fields (page, name, stale, reading) VALUES (?, ?, ?, ?)", *row).lastrowid
    return store.field_rows("id = ?", added)[0]


def _derive(store: Store, row: FieldRow, derived: tuple[object, ...], marked: FieldReading | None) -> None:
    if derived == (row.form, row.template, row.place, row.pending, row.harmless, row.reason, row.sort):
        return
    columns = "form = ?, template = ?, place = ?, pending = ?, harmless = ?, reason = ?, sort = ?"
    store.run(f"UPDATE fields SET {columns} WHERE id = ?", *derived, row.id)
    if marked and derived[3] and (unsure := _unsure_characters(marked)):
        rows = [(row.id, position, marked.characters[position].text) for position in unsure]
        store.run_each("INSERT OR IGNORE INTO characters VALUES (?, ?, ?, NULL)", rows)
    elif row.pending:
        store.run("DELETE FROM characters WHERE field = ? AND settled IS NULL", row.id)


def _unsure_characters(reading: FieldReading) -> list[int]:
    """The positions of the doubtful characters, if settling them would leave no doubt about the field."""
    if code_of(reading.reason) != _UNSURE:
        return []
    unsure = [index for index, each in enumerate(reading.characters) if each.doubtful and each.text != " "]
    theirs = math.prod(reading.characters[index].confidence for index in unsure)
    return (
        unsure if reading.confidence >= _REST_SURE * theirs or _rivals_differ_only_at(reading, unsure) else []
    )


def _rivals_differ_only_at(reading: FieldReading, positions: list[int]) -> bool:
    """A value that was looked at in several ways is less sure than its characters, so its rivals must tell."""
    text = "".join(each.text for each in reading.characters)
    if text != reading.value or not reading.rivals:
        return False
    others = [index for index in range(len(text)) if index not in positions]
    elsewhere = sum(
        share
        for rival, share in reading.rivals
        if len(rival) != len(text) or any(rival[at] != text[at] for at in others)
    )
    return (
        elsewhere <= _ELSEWHERE
        and math.prod(reading.characters[at].confidence for at in others) >= _REST_SURE
    )


def _doubts(store: Store, pages: list[PageRow]) -> list[str]:
    """What a person must confirm about the form as a whole."""
    doubts = list(
        dict.fromkeys(message_of(page.reason) for page in pages if page.reason and not page.confirmed)
    )
    if pages[0].basis == "order":
        doubts.append(Message("batch.by_order"))
    if pages[0].likeness and not pages[0].confirmed:
        for twin in store.page_rows(
            "likeness = ? AND id < ? ORDER BY id LIMIT 1", pages[0].likeness, pages[0].id
        ):
            code, place = "batch.same_number" if twin.identity else "batch.same_sheet", place_of(store, twin)
            doubts.append(Message(code, file=place.file, page=place.page))
    return doubts


def _insert(
    store: Store,
    first: PageRow,
    status: str,
    reason: str,
    score: float | None = None,
    pending: int = 0,
    unconfirmed: bool = False,
    unmatched: bool = False,
    doubtful: int = 0,
    reviewed: int = 0,
    values: str = "",
) -> None:
    name = place_of(store, first).file
    rank = re.sub("[0-9]+", lambda digits: digits[0].zfill(12), f"{searchable(name)} {first.number}")
    shown = (first.id, name, first.number, status, stored_message(reason), first.template, score, pending)
    counted = (unconfirmed, unmatched, doubtful, reviewed, rank, searchable(f"{name}\n{values}"))
    store.run(f"INSERT INTO forms VALUES ({', '.join('?' * 14)})", *shown, *counted)


def searchable(text: str) -> str:
    return text.upper().replace("Ё", "Е")


def _sort_key(value: Value) -> float | str:
    if isinstance(value, bool):
        return float(value)
    return float(value.replace(",", ".")) if _NUMBER.fullmatch(value) else searchable(value)
