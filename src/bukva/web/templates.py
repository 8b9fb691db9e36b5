"""Routes of the template editor."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Response, UploadFile
from fastapi import Path as InPath
from pydantic import BaseModel, Field

from bukva.api import editing
from bukva.api.drafts import Draft, draft_of
from bukva.api.projects import Project
from bukva.errors import BukvaError
from bukva.forms.template import MAX_PAGES, Kind, Rectangle, Shape, keys_of
from bukva.messages import Message
from bukva.runtime.files import read_text
from bukva.web.language import said
from bukva.web.pictures import data_url, picture_url
from bukva.web.scope import NamedProject, Served
from bukva.web.upload import saved_uploads

MAX_FILES = 50  # from which a form is found; a few copies of each of 20 pages
_PAGE_SIDE = 2000  # pixels of the blank's picture: print stays legible at the editor's closest zoom

router = APIRouter(prefix="/projects/{project}/template", tags=["template"])
PageNumber = Annotated[int, InPath(ge=1, le=MAX_PAGES)]
Result = TypeVar("Result")


class TemplateView(BaseModel):
    draft: Draft
    revision: str | None
    problem: str = Field(description="Why the file could not be opened; the draft is then empty.")
    types: dict[str, tuple[str, ...]] = Field(description="The keys that each type of field takes.")


class Saving(BaseModel):
    draft: Draft
    revision: str | None = Field(
        description="As last seen; 409 if the file has changed since. Null overwrites."
    )


class Saved(BaseModel):
    revision: str


class Detected(BaseModel):
    draft: Draft
    note: str


class FieldOutline(BaseModel):
    name: str
    cells: tuple[Rectangle, ...]
    shape: Shape


class EntryOutline(BaseModel):
    fields: list[FieldOutline] | None
    problem: str


class OutlineView(BaseModel):
    entries: list[EntryOutline]
    problem: str = Field(description="What keeps the draft from being saved.")
    pages: int


class BlankPage(BaseModel):
    picture: str = Field(description="A data URL.")
    places: list[tuple[float, float, float, float, Shape]] = Field(
        description="Printed cells and lines, in mm."
    )


class Sample(BaseModel):
    picture: str = Field(description="The straightened page, as a data URL.")
    fields: dict[str, dict[str, Any]]


@router.get("")
def open_template(project: NamedProject) -> TemplateView:
    draft, revision, problem = Draft("", {}, []), editing.revision_of(""), ""
    try:
        text = read_text(project.template_file)
        draft, revision = draft_of(text, project.template_file.name), editing.revision_of(text)
    except BukvaError as error:
        problem = said(error)
    types = {kind: keys_of(kind) for kind in get_args(Kind)}
    return TemplateView(draft=draft, revision=revision, problem=problem, types=types)


@router.put("")
def save_template(services: Served, project: NamedProject, saving: Saving) -> Saved:
    """Only what has changed is written anew. The scans are then read by it; corrections stay."""
    with services.readings.paused(project):
        revision = editing.save(project, saving.draft, saving.revision)
    services.readings.start(project)
    return Saved(revision=revision)


@router.post("/outline")
def outline(project: NamedProject, draft: Draft) -> OutlineView:
    """The cells of each entry of a draft, and what is wrong."""
    found = editing.outline(project, draft)
    entries = [
        EntryOutline(
            fields=[FieldOutline(name=each.name, cells=each.cells, shape=each.shape) for each in fields or ()]
            or None,
            problem=said(problem),
        )
        for fields, problem in zip(found.fields, found.problems, strict=True)
    ]
    return OutlineView(entries=entries, problem=said(found.problem), pages=found.pages)


@router.post("/pages/{page}")
async def blank_page(services: Served, project: NamedProject, page: PageNumber, draft: Draft) -> BlankPage:
    """A page of a draft's blank."""

    def draw() -> BlankPage:
        from bukva.api.detecting import writing_places

        grey, size, is_own = editing.blank_page(project, draft, page)
        return BlankPage(
            picture=picture_url(grey, _PAGE_SIDE, "jpeg"), places=writing_places(grey, size) if is_own else []
        )

    return await to_thread.run_sync(draw, limiter=services.readers)


@router.post("/sample/{page}")
async def read_sample(
    services: Served, project: NamedProject, page: PageNumber, draft: Draft
) -> Sample | None:
    """What a draft reads on a filled copy: the one chosen, or else a scan."""

    def read() -> Sample | None:
        if not (sheet := editing.read_sample(project, draft, page, services.model(project))):
            return None
        fields = {name: each.to_dict() | {"reason": said(each.reason)} for name, each in sheet.fields.items()}
        return Sample(picture=data_url(sheet.image, "jpeg"), fields=fields)

    return await to_thread.run_sync(read, limiter=services.readers)


@router.post("/sample")
async def choose_sample(services: Served, project: NamedProject, file: list[UploadFile]) -> None:
    await to_thread.run_sync(_with_files, project, file, editing.keep_samples, limiter=services.readers)


@router.post("/detect")
async def detect(services: Served, project: NamedProject, file: list[UploadFile]) -> Detected:
    """A draft from a blank, from filled copies, or from a template and the files that it names. It is not saved."""

    def find(project: Project, files: dict[str, Path]) -> Detected:
        draft, note = editing.detect(project, files, services.model(project))
        return Detected(draft=draft, note=said(note))

    return await to_thread.run_sync(_with_files, project, file, find, limiter=services.readers)


@router.get("/blank.pdf", response_class=Response)
def print_blank(project: NamedProject, copies: int | None = None) -> Response:
    """The saved template's blank; with `copies`, that many, each with a code of its own."""
    from bukva.forms.printing import blank_pdf

    headers = {"content-disposition": 'attachment; filename="blank.pdf"'}
    return Response(blank_pdf(project.template(), copies), headers=headers, media_type="application/pdf")


def _with_files(
    project: Project, uploads: list[UploadFile], use: Callable[[Project, dict[str, Path]], Result]
) -> Result:
    if len(uploads) > MAX_FILES:
        raise HTTPException(413, Message("web.too_many_files", limit=MAX_FILES))
    with project.incoming() as folder:
        return use(project, saved_uploads(uploads, folder))
