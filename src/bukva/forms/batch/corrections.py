"""Reviewing fields: accepting, correcting, taking back, and settling doubtful characters one by one."""

from contextlib import suppress

import msgspec

from bukva.errors import UsageError
from bukva.forms.batch.joining import joining
from bukva.forms.batch.listing import Listing
from bukva.forms.batch.rows import rule_broken
from bukva.forms.batch.store import NotFound, bounded
from bukva.forms.batch.stored import Conflict, StoredCharacter, StoredField
from bukva.forms.template import tidy
from bukva.forms.values import BrokenRule, Value, parse_typed
from bukva.messages import Message


class Corrections(Listing):
    """Each change takes the field's `revision`, and raises `Conflict` unless that is its current one."""

    def accept(self, field: int, revision: int, force: bool = False) -> StoredField:
        """Confirm the field's present value. Raises `BrokenRule`, unless `force` says the form has just that."""
        with self.transaction(write=True):
            current = self._current(field, revision)
            if not force and (rule := rule_broken(current.field, current.value, current.reading)):
                raise BrokenRule(rule, current.value)
            return self._review(current, current.value)

    def correct(self, field: int, typed: Value, revision: int, *, force: bool = False) -> StoredField:
        """Store what a person typed. Raises `BrokenRule`, unless `force` says the form has just that."""
        with self.transaction(write=True):
            current = self._current(field, revision)
            try:
                value = parse_typed(current.field, typed)
            except BrokenRule as broken:
                if not force:
                    raise
                value = broken.value
            return self._review(current, value)

    def undo(self, field: int, revision: int) -> StoredField:
        """Take back the field's last `accept` or `correct`."""
        return self._step(field, revision, "NOT undone ORDER BY id DESC", Message("batch.nothing_to_undo"))

    def redo(self, field: int, revision: int) -> StoredField:
        """Take back the field's last `undo`."""
        return self._step(field, revision, "undone ORDER BY id", Message("batch.nothing_to_redo"))

    def doubtful_characters(self) -> dict[str, int]:
        """How many await review, by what they were read as; the commonest first."""
        with self.transaction():
            query = (
                "SELECT text, count(*) FROM characters WHERE settled IS NULL GROUP BY text ORDER BY 2 DESC, 1"
            )
            return dict(self.run(query))

    def characters(self, text: str, offset: int = 0, limit: int = 100) -> list[StoredCharacter]:
        """The doubtful characters that were read as `text`."""
        query = "SELECT field, position FROM characters WHERE text = ? AND settled IS NULL ORDER BY 1, 2"
        found = []
        with self.transaction():
            for field, index in self.run(
                f"{query} LIMIT ? OFFSET ?", text, bounded(limit), bounded(offset)
            ).fetchall():
                stored = self.field(field)
                read, where = stored.reading.characters[index], (stored.form, stored.field.page)
                found.append(
                    StoredCharacter(field, stored.revision, index, text, read.confidence, read.box, *where)
                )
        return found

    def settle(self, field: int, index: int, character: str | None) -> StoredField:
        """Say what a doubtful character is: "" if it is none, or None to take that back.

        With its last one the field is reviewed, unless its value then breaks a rule.
        """
        with self.transaction(write=True):
            current = self.field(field)
            if character is not None:
                character = tidy(character, current.field.type)
                if len(character) > 1 or not character.isprintable():
                    raise UsageError(Message("batch.one_character"))
            settled = dict(self.run("SELECT position, settled FROM characters WHERE field = ?", field))
            if index not in settled:
                raise NotFound(Message("batch.no_character"))
            settled[index] = character
            if current.correction is not None:  # any other review would have dropped its characters
                current = self.undo(field, current.revision)
            if None not in settled.values():
                written = (settled.get(at, each.text) for at, each in enumerate(current.reading.characters))
                with suppress(UsageError):
                    self._review(current, parse_typed(current.field, "".join(written)))
            rows = [(field, at, current.reading.characters[at].text, said) for at, said in settled.items()]
            self.run_each("INSERT OR REPLACE INTO characters VALUES (?, ?, ?, ?)", rows)
            return self.field(field)

    def _current(self, field: int, revision: int) -> StoredField:
        if (current := self.field(field)).revision != revision:
            raise Conflict(current)
        return current

    def _review(self, current: StoredField, value: Value) -> StoredField:
        self.run("DELETE FROM history WHERE field = ? AND undone", current.id)
        self.run("INSERT INTO history SELECT NULL, id, correction, 0 FROM fields WHERE id = ?", current.id)
        return self._set(current, msgspec.json.encode(value))

    def _step(self, field: int, revision: int, which: str, refusal: str) -> StoredField:
        """Exchange the field's correction with that of a step in its history."""
        with self.transaction(write=True):
            current = self._current(field, revision)
            query = f"SELECT id, correction FROM history WHERE field = ? AND {which}"
            if not (step := self.run(query, field).fetchone()):
                raise UsageError(refusal)
            present = self.one("SELECT correction FROM fields WHERE id = ?", field)
            self.run("UPDATE history SET correction = ?, undone = NOT undone WHERE id = ?", present, step[0])
            return self._set(current, step[1])

    def _set(self, current: StoredField, correction: bytes | None) -> StoredField:
        page = self.page_row(self.one("SELECT page FROM fields WHERE id = ?", current.id))
        with joining(self) as joiner:
            change = "correction = ?, correction_breaks = NULL, revision = revision + 1"
            self.run(f"UPDATE fields SET {change} WHERE id = ?", correction, current.id)
            self.run("DELETE FROM characters WHERE field = ?", current.id)
            joiner.touch([page])
            if current.field.identifies:
                joiner.identify(page)
        return self._fields("form = ? AND name = ?", self.page_row(page.id).form, current.field.name)[0]
