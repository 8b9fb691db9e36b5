"""Routes that show a batch as a table and as pages, and that join, part, confirm and delete those."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from bukva.api.projects import Project
from bukva.forms.batch import Batch, StoredField, StoredForm, StoredPage
from bukva.forms.template import Kind
from bukva.web.language import said
from bukva.web.review import worded
from bukva.web.schemas import Limit, Offset
from bukva.web.scope import AnyProject, OpenBatch

_SUMMARY_VALUES = 3  # by which a person knows a form: usually the name

router = APIRouter()
CellState = Literal["", "weak", "reviewed"]


class Column(BaseModel):
    name: str
    label: str
    type: Kind


class CellView(BaseModel):
    id: int = Field(description="The field's.")
    value: str | bool
    state: CellState
    reason: str


class RowView(BaseModel):
    form: StoredForm
    cells: list[CellView] = Field(description="One for each column; none for a failed page or a copy.")


class TableView(BaseModel):
    titles: list[str] = Field(description="Of each template of a mixed stack.")
    columns: list[Column]
    has_scores: bool
    rows: list[RowView]
    total: int


class PageView(BaseModel):
    id: int
    file: str
    number: int


class Group(BaseModel):
    form: StoredForm | None = Field(description="Null for a blank page.")
    pages: list[PageView]
    summary: str
    first_field: int | None


class Joining(BaseModel):
    other: int


class Confirming(BaseModel):
    whole_file: bool = False


@router.get("/table")
def table(
    batch: OpenBatch,
    offset: Offset = 0,
    limit: Limit = 50,
    status: Literal["ok", "review", "failed", "copy"] | None = None,
    search: Annotated[str, Query(max_length=200)] = "",
    sort: Annotated[str, Query(max_length=250, description="file, status, score or a field's name.")] = "",
    descending: bool = False,
    template: Annotated[int, Query(ge=0)] = 0,
) -> TableView:
    """Some rows of the corrected table."""
    templates = batch.templates
    index = min(template, len(templates) - 1)
    fields, has_scores = templates[index].fields, any(batch.keys[index : index + 1])
    known = sort in ("file", "status", "score", *(field.name for field in fields))
    found = batch.table(
        offset,
        limit,
        status=status,
        search=search,
        sort=sort if known else "",
        descending=descending,
        template=index if templates[1:] else None,
    )
    return TableView(
        titles=[each.title or Path(each.file).stem for each in templates],
        columns=[Column(name=field.name, label=field.label, type=field.type) for field in fields],
        has_scores=has_scores,
        rows=[
            RowView(form=worded(row.form), cells=[_cell(each) for each in row.fields]) for row in found.rows
        ],
        total=found.total,
    )


@router.get("/pages")
def pages(
    batch: OpenBatch,
    kind: Literal["failed", "unmatched", "unconfirmed", "copy", "blank"] = "failed",
    form: int | None = None,
    offset: Offset = 0,
    limit: Limit = 24,
) -> list[Group]:
    """The pages of one `form`, or those of a `kind`, form by form."""
    if form is not None:
        return [_group(batch, batch.form(form))]
    if kind == "blank":
        return [
            Group(form=None, pages=[_page(page)], summary="", first_field=None)
            for page in batch.pages(kind, offset, limit)
        ]
    return [_group(batch, each) for each in batch.forms(offset, limit, kind)]


@router.get("/pages/{page}/image", response_class=Response)
def picture(batch: OpenBatch, page: int) -> Response:
    return Response(batch.picture(page), media_type="image/jpeg")


@router.post("/pages/{page}/part")
def part(batch: OpenBatch, page: int) -> StoredForm:
    """Take a page out of its form, into a row of its own."""
    return worded(batch.part(page))


@router.post("/forms/{form}/join")
def join(batch: OpenBatch, form: int, joining: Joining) -> StoredForm:
    return worded(batch.join(form, joining.other))


@router.post("/forms/{form}/confirm")
def confirm(batch: OpenBatch, form: int, confirming: Confirming) -> int:
    """Say that the form's pages, or those of each form in its file, belong together. Answers how many forms."""
    if confirming.whole_file:
        return batch.confirm_file(form)
    batch.confirm(form)
    return 1


@router.post("/forms/{form}/unconfirm")
def unconfirm(batch: OpenBatch, form: int) -> None:
    """Take back a joining, parting or confirming."""
    batch.unconfirm(form)


@router.delete("/forms/{form}", status_code=204)
def delete_form(batch: OpenBatch, project: AnyProject, form: int) -> None:
    """For good, with its corrections and pictures. A project's scan goes too once none of its pages is left."""
    _drop_scans(project, batch.delete(form))


@router.delete("/pages/{page}", status_code=204)
def delete_page(batch: OpenBatch, project: AnyProject, page: int) -> None:
    _drop_scans(project, batch.delete_page(page))


def _drop_scans(project: Project | None, files: list[Path]) -> None:
    if project:
        for file in files:
            project.drop_scan(file)


def _cell(stored: StoredField) -> CellView:
    state: CellState = "weak" if stored.pending else "" if stored.correction is None else "reviewed"
    return CellView(id=stored.id, value=stored.value, state=state, reason=said(stored.reason))


def _page(page: StoredPage) -> PageView:
    return PageView(id=page.id, file=page.file, number=page.number)


def _group(batch: Batch, form: StoredForm) -> Group:
    fields = batch.fields(form.id)
    values = [each.value for each in fields if each.value and isinstance(each.value, str)]
    return Group(
        form=worded(form),
        pages=[_page(page) for page in batch.pages_of(form.id)],
        summary=" · ".join(values[:_SUMMARY_VALUES]),
        first_field=fields[0].id if fields else None,
    )
