"""A batch store with all that can be done to it."""

from collections.abc import Iterable, Sequence

import msgspec

from bukva.forms.batch import rows
from bukva.forms.batch.corrections import Corrections
from bukva.forms.batch.editing import Editing
from bukva.forms.batch.intake import Intake
from bukva.forms.batch.migration import migrate
from bukva.forms.batch.pictures import Pictures
from bukva.forms.batch.templates import adopt
from bukva.forms.exam import KeyTable, keys_for
from bukva.forms.records import Sheet
from bukva.forms.template import Template
from bukva.runtime.files import FilePath


class Batch(Corrections, Editing, Pictures):
    """A batch store, opened for review with `Batch(path)`."""

    def __init__(self, path: FilePath | None, template: Template | Sequence[Template] | None = None) -> None:
        """With a `template`, or several, create the store if need be, or bring it up to date with them."""
        super().__init__(path, template is not None, migrate)
        given = [template] if isinstance(template, Template) else template
        try:
            self.indexes = adopt(self, given) if given else []  # of those given, among `templates`
        except BaseException:
            self.close()
            raise

    def set_key(self, table: KeyTable | None) -> None:
        """Score every form by this key from now on, or by none. Raises `KeyMisfit`."""
        with self.transaction(write=True):
            if table is not None:
                keys_for(table, self.templates)
            if table != self.key_table:
                self.run("UPDATE batch SET key = ?", table and msgspec.json.encode(table))
                self.revise()
                for form in self.column("SELECT id FROM forms WHERE status IN ('ok', 'review')"):
                    rows.build(self, form)

    def expire_readings(self) -> None:
        """Have the next run read again every field that no person has reviewed, as for a new model."""
        with self.transaction(write=True):
            self.run("UPDATE fields SET stale = 1 WHERE correction IS NULL AND form IS NOT NULL")
            self.run("UPDATE pages SET stamp = '' WHERE kind = 'form'")

    def add(self, sheets: Iterable[Sheet]) -> None:
        """Store pages that were read outside a run. Their files need not exist."""
        Intake(self).add(sheets)
