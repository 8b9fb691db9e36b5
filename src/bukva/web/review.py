"""Routes that walk through a batch and store corrections."""

import sys
import zlib
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from bukva.forms.batch import Batch, Conflict, NotFound, StoredField, StoredForm
from bukva.forms.template import Field
from bukva.messages import Message
from bukva.web.language import said
from bukva.web.schemas import Change, FieldView, FormView, Limit, Offset, Review, Script
from bukva.web.scope import OpenBatch

_RUSSIAN = ("letters", "surname", "first_name", "patronymic")

router = APIRouter()


@router.get("/forms")
def forms(
    batch: OpenBatch,
    status: Literal["ok", "review", "failed", "copy"] | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> list[StoredForm]:
    """The rows of the table; a failed page comes with its reason."""
    return [worded(form) for form in batch.forms(offset, limit, status)]


@router.get("/forms/{form}")
def form(batch: OpenBatch, form: int) -> FormView:
    """A form, open at its first field that awaits review."""
    return _form_view(batch, form)


@router.get("/forms/{form}/pages/{page}", response_class=Response)
def page_image(batch: OpenBatch, form: int, page: int) -> Response:
    """JPEG of the straightened page, or of a failed page as it was scanned."""
    return Response(batch.page_image(form, page), media_type="image/jpeg")


@router.get("/next")
def next_doubtful(batch: OpenBatch, after: int = 0) -> FormView | None:
    """The next field that awaits review, going round at the end; null if none is left."""
    found = batch.next_doubtful(after) or batch.next_doubtful()
    return _form_view(batch, found.form, found.id) if found else None


@router.get("/previous")
def previous_doubtful(batch: OpenBatch, before: int = 0) -> FormView | None:
    """The same, backwards."""
    found = batch.previous_doubtful(before) or batch.previous_doubtful(sys.maxsize)
    return _form_view(batch, found.form, found.id) if found else None


@router.get("/fields/{field}")
def field(batch: OpenBatch, field: int, step: Annotated[int, Query(ge=-1, le=1)] = 0) -> FormView:
    """Any field within its form or, with a `step`, the one before or after it."""
    if not (found := (batch.previous_field, batch.field, batch.next_field)[step + 1](field)):
        raise NotFound(Message("web.no_neighbour"))
    return _form_view(batch, found.form, found.id)


@router.get("/fields/{field}/image", response_class=Response)
def field_image(batch: OpenBatch, field: int) -> Response:
    """PNG of the field's `box`."""
    return Response(batch.field_image(field), media_type="image/png")


@router.put("/fields/{field}")
def review(batch: OpenBatch, field: int, change: Review) -> FieldView:
    """Accept or correct a field. It is on disk when the answer comes."""
    revision = checked_revision(batch.field(field), change.revision)
    if change.value is None:
        return _field_view(batch.accept(field, revision, force=change.force))
    return _field_view(batch.correct(field, change.value, revision, force=change.force))


@router.post("/fields/{field}/undo")
def undo(batch: OpenBatch, field: int, change: Change) -> FieldView:
    """Take back the field's last review."""
    return _field_view(batch.undo(field, checked_revision(batch.field(field), change.revision)))


def worded(form: StoredForm) -> StoredForm:
    return replace(form, reason=said(form.reason))


def script_of(field: Field) -> Script:
    if field.alphabet:
        return ""
    return "latin" if field.is_latin else "cyrillic" if field.type in _RUSSIAN else ""


def revision_of(stored: StoredField) -> str:
    """Its second part tells apart the fields of two batches, for a tab left open while the server moved on."""
    return f"{stored.revision}-{zlib.crc32(stored.reading.packed()):08x}"


def checked_revision(stored: StoredField, revision: str) -> int:
    if revision != revision_of(stored):
        raise Conflict(stored)
    return stored.revision


def _form_view(batch: Batch, form: int, current: int | None = None) -> FormView:
    fields = batch.fields(form)
    if current is None and fields:
        current = next((each for each in fields if each.pending), fields[0]).id
    views = [_field_view(each) for each in fields]
    return FormView(form=worded(batch.form(form)), fields=views, current=current, counts=batch.counts())


def _field_view(stored: StoredField) -> FieldView:
    field = stored.field
    return FieldView(
        id=stored.id,
        name=field.name,
        label=field.label,
        type=field.type,
        script=script_of(field),
        page=field.page,
        choices=field.one_of if field.type == "choice" else (),
        multiple=field.multiple,
        box=stored.box,
        reading=replace(stored.reading, reason=said(stored.reading.reason)),
        value=stored.value,
        proposed=stored.proposed,
        pending=stored.pending,
        reason=said(stored.reason),
        reviewed=stored.correction is not None,
        revision=revision_of(stored),
    )
