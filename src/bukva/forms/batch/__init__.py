"""A batch keeps read forms, so that they can be reviewed and exported."""

from bukva.forms.batch.review import Batch, Conflict, Counts, NotFound, StoredField, StoredForm

__all__ = ["Batch", "Conflict", "Counts", "NotFound", "StoredField", "StoredForm"]
