"""Brings a store up to date with templates that may have changed since its pages were read."""

import dataclasses
import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bukva.errors import InputError
from bukva.forms.batch import rows
from bukva.forms.batch.joining import Joiner, joining
from bukva.forms.batch.schema import FieldRow, stored_message
from bukva.forms.batch.store import Store
from bukva.forms.records import FieldReading, unpack
from bukva.forms.template import Field, Template
from bukva.forms.values import Value, value_of, written_form
from bukva.messages import Message, code_of

_SAME_FORM = 0.5  # share of fields that two editions of a template have in common, by name or by place
_TEMPLATE_RULES = (
    "values.required",
    "values.pattern",
    "values.unlisted",
)  # the rest come with a field's type
_UNREAD = Message("batch.unread")


def name_of(template: Template) -> str:
    return Path(template.file).stem


def adopt(store: Store, given: Sequence[Template]) -> list[int]:
    """Take these templates in place of their earlier editions. Returns the index of each among the store's."""
    with joining(store) as joiner:
        stored, paths = list(store.templates), store.column("SELECT paths FROM templates ORDER BY id")
        used = {index for index in range(len(stored)) if _has_forms(store, index)}
        places = _editions(given, stored, paths)
        if used and len(given) == 1 and not places:
            raise InputError(store.path, Message("batch.other_form", template=given[0].file))
        free = (index for index in count() if index not in used and index not in places.values())
        indexes = [places[number] if number in places else next(free) for number in range(len(given))]
        names = {name_of(each).lower() for index, each in enumerate(stored) if index not in indexes}
        changed = False
        for index, template in zip(indexes, given, strict=True):
            kept = Template(template.fields, template.title, template.size, file=_free_name(template, names))
            if stored[index : index + 1] != [kept] or paths[index] != _paths(template):
                row = (index, _paths(template), msgspec.json.encode(kept))
                changed = bool(store.run("INSERT OR REPLACE INTO templates VALUES (?, ?, ?)", *row))
        if changed:
            store.revise()
        for index, template in zip(indexes, given, strict=True):
            if index in used and stored[index].fields != template.fields:
                _apply(store, index, stored[index], template, joiner)
        return indexes


def _has_forms(store: Store, index: int) -> bool:
    return bool(store.one("SELECT sum(forms) FROM tallies WHERE template = ? AND status != 'failed'", index))


def _paths(template: Template) -> bytes:
    return b"\0".join(os.fsencode(os.path.realpath(file)) for file in template.files)


def files_of_templates(store: Store) -> list[str]:
    """Where the store's templates, their blanks and their word lists last were."""
    with store.transaction():
        stored = store.column("SELECT paths FROM templates")
        return [os.fsdecode(path) for paths in stored for path in paths.split(b"\0") if path]


def _free_name(template: Template, taken: set[str]) -> str:
    stem = name_of(template).encode(errors="replace").decode() or "form"
    name = next(each for n in count(1) if (each := stem if n == 1 else f"{stem} {n}").lower() not in taken)
    taken.add(name.lower())
    return f"{name}.toml"


def _editions(given: Sequence[Template], stored: list[Template], paths: list[bytes]) -> dict[int, int]:
    """Which stored template each given one is an edition of. Forms may share all fields, and differ in print."""
    pairs = []
    for number, new in enumerate(given):
        for index, old in enumerate(stored):
            size = max(len(old.fields), len(new.fields))
            shared = len(_successors(old, new)) / size
            placed = len(set(map(_spot, old.fields)) & set(map(_spot, new.fields))) / size
            same_file = paths[index].split(b"\0")[0] == _paths(new).split(b"\0")[0] != b""
            same_name, same_title = name_of(old) == name_of(new), old.title == new.title
            akin = same_title and (same_name or old.title) and shared >= _SAME_FORM
            if (same_file and (same_title or shared)) or placed >= _SAME_FORM or akin:
                pairs.append(((same_file, same_name, same_title, shared, placed), number, index))
    places: dict[int, int] = {}
    for _, number, index in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if number not in places and index not in places.values():
            places[number] = index
    return places


def _spot(field: Field) -> object:
    return field.page, field.cells


def _successors(old: Template, new: Template) -> dict[str, Field]:
    """What each old field has become: the field in just its place, or else the one of its name."""
    at = {_spot(field): field for field in new.fields}
    found = {field.name: at[_spot(field)] for field in old.fields if _spot(field) in at}
    taken = {field.name for field in found.values()}
    left = {field.name for field in old.fields} - set(found) - taken
    return found | {field.name: field for field in new.fields if field.name in left}


def _apply(store: Store, index: int, old: Template, new: Template, joiner: Joiner) -> None:
    before, after = {field.name: field for field in old.fields}, {field.name: field for field in new.fields}
    successors = _successors(old, new)
    inherited = {field.name for field in successors.values()}
    for id_ in store.column("SELECT id FROM pages WHERE kind = 'form' AND template = ?", index):
        page = store.page_row(id_)
        for row in store.field_rows("page = ?", id_):
            if field := successors.get(row.name):
                _revise(store, row, before[row.name], field, page.page)
            elif row.name in inherited:  # another field has taken its name
                store.run("UPDATE fields SET name = ? WHERE id = ?", f"\0{row.id}", row.id)
            elif field := after.get(row.name):  # it was left out for a while, and is back with its correction
                _revise(store, row, None, field, page.page)
        store.run("UPDATE pages SET stamp = '' WHERE id = ?", id_)
        joiner.touch([page])
        joiner.identify(page)
        if old.pages != new.pages and page.basis != "hand":
            joiner.loosen(page)


def _revise(store: Store, row: FieldRow, old: Field | None, new: Field, page: int) -> None:
    if old == new:
        return
    reading, correction, stale = unpack(row.reading), rows.correction_of(row), bool(row.stale)

    def newly_broken(value: Value, already: object) -> str:
        if isinstance(value, bool) != new.is_yes_or_no:
            return Message("batch.other_type")
        return rows.rule_broken(new, value, reading) if already or not broke(value) else ""

    def broke(value: Value) -> bool:
        return old is not None and bool(rows.rule_broken(old, value, reading))

    if new.page != page:
        reading, stale = rows.empty_reading(new, Message("batch.missing", page=new.page)), False
    elif old is None or _as_read(old) != _as_read(new):
        reading, stale = rows.empty_reading(new, _UNREAD), True
    else:
        stale |= _would_read_otherwise(reading, old, new)
        if code_of(reading.reason) in _TEMPLATE_RULES:
            # Only a new reading can tell whether a value that a rule doubted is sure without that rule.
            rule = rows.rule_broken(new, reading.value, reading)
            reading, stale = dataclasses.replace(reading, reason=rule or _UNREAD), stale or not rule
    if not reading.characters:
        store.run("DELETE FROM characters WHERE field = ?", row.id)
    reading_breaks = newly_broken(reading.value, row.reading_breaks) if reading.confidence else ""
    correction_breaks = "" if correction is None else newly_broken(correction, row.correction_breaks)
    columns = "name = ?, reading = ?, stale = ?, reading_breaks = ?, correction_breaks = ?, sort = NULL"
    breaks = stored_message(reading_breaks), stored_message(correction_breaks)
    store.run(f"UPDATE fields SET {columns} WHERE id = ?", new.name, reading.packed(), stale, *breaks, row.id)


def _would_read_otherwise(reading: FieldReading, old: Field, new: Field) -> bool:
    """A pattern or a list steers the decoder, so a reading does not outlast one that it may have been made under."""
    steered = old.pattern not in ("", new.pattern) or old.one_of not in ((), new.one_of)
    respelled = isinstance(value := reading.value, str) and value_of(new, written_form(new, value)) != value
    return steered or (respelled and old.one_of != new.one_of) or old.min_confidence != new.min_confidence


def _as_read(field: Field) -> Field:
    """The field without what can change and leave its readings true."""
    boxes = field.one_of if field.type == "choice" else ()
    unruled = replace(field, required=False, pattern="", one_of=boxes, min_confidence=None)
    return replace(unruled, name="", label="", replaces="", task="", identifies=False)
