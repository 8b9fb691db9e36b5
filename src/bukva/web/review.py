"""Routes that walk through a batch and store corrections."""

import sys
import zlib
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response

from bukva.forms.batch import Batch, Conflict, StoredField, StoredForm
from bukva.forms.records import Status
from bukva.web.schemas import Change, FieldView, FormView, Review


def routes(batch: Batch) -> APIRouter:
    router = APIRouter(prefix="/api/batch", tags=["review"])

    @router.get("/forms")
    def forms(
        status: Status | None = None,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> list[StoredForm]:
        """The rows of the table; a failed page comes with its reason."""
        return batch.forms(offset, limit, status)

    @router.get("/forms/{form}")
    def form(form: int) -> FormView:
        """A form, open at its first field that awaits review."""
        return _form_view(batch, form)

    @router.get("/forms/{form}/pages/{page}", response_class=Response)
    def page_image(form: int, page: int) -> Response:
        """JPEG of the straightened page, or of a failed page as it was scanned."""
        return Response(batch.page_image(form, page), media_type="image/jpeg")

    @router.get("/next")
    def next_doubtful(after: int = 0) -> FormView | None:
        """The next field that awaits review, going round at the end; null if none is left."""
        found = batch.next_doubtful(after) or batch.next_doubtful()
        return _form_view(batch, found.form, found.id) if found else None

    @router.get("/previous")
    def previous_doubtful(before: int = 0) -> FormView | None:
        """The same, backwards."""
        found = batch.previous_doubtful(before) or batch.previous_doubtful(sys.maxsize)
        return _form_view(batch, found.form, found.id) if found else None

    @router.get("/fields/{field}")
    def field(field: int) -> FormView:
        """Any field, within its form."""
        return _form_view(batch, batch.field(field).form, field)

    @router.get("/fields/{field}/image", response_class=Response)
    def field_image(field: int) -> Response:
        """PNG of the field's `box`."""
        return Response(batch.field_image(field), media_type="image/png")

    @router.put("/fields/{field}")
    def review(field: int, change: Review) -> FieldView:
        """Accept or correct a field. It is on disk when the answer comes."""
        revision = _revision(batch.field(field), change)
        if change.value is None:
            return _field_view(batch.accept(field, revision))
        return _field_view(batch.correct(field, change.value, revision, force=change.force))

    @router.post("/fields/{field}/undo")
    def undo(field: int, change: Change) -> FieldView:
        """Take back the field's last review."""
        return _field_view(batch.undo(field, _revision(batch.field(field), change)))

    return router


def _form_view(batch: Batch, form: int, current: int | None = None) -> FormView:
    fields = batch.fields(form)
    if current is None and fields:
        current = next(
            (each for each in fields if each.reading.doubtful and each.correction is None), fields[0]
        ).id
    views = [_field_view(each) for each in fields]
    return FormView(form=batch.form(form), fields=views, current=current, counts=batch.counts())


def _field_view(stored: StoredField) -> FieldView:
    field = stored.field
    return FieldView(
        id=stored.id,
        name=field.name,
        label=field.label,
        type=field.type,
        page=field.page,
        choices=field.one_of if field.type == "choice" else (),
        box=stored.box,
        reading=stored.reading,
        value=stored.value,
        reviewed=stored.correction is not None,
        revision=f"{stored.revision}-{_fingerprint(stored)}",
    )


def _fingerprint(stored: StoredField) -> str:
    """Tells apart the fields of two batches, for a tab left open while the server moved to another."""
    return f"{zlib.crc32(msgspec.json.encode(stored.reading)):08x}"


def _revision(stored: StoredField, change: Change) -> int:
    number, fingerprint = change.revision.split("-")
    if fingerprint != _fingerprint(stored):
        raise Conflict(stored)
    return int(number)
