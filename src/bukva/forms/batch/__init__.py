"""A batch keeps read forms, so that they can be reviewed and exported."""

from bukva.forms.batch.review import Batch
from bukva.forms.batch.store import NotFound
from bukva.forms.batch.stored import (
    Conflict,
    Counts,
    Filter,
    Row,
    StoredCharacter,
    StoredField,
    StoredForm,
    StoredPage,
    Table,
)

__all__ = [
    "Batch",
    "Conflict",
    "Counts",
    "Filter",
    "NotFound",
    "Row",
    "StoredCharacter",
    "StoredField",
    "StoredForm",
    "StoredPage",
    "Table",
]
