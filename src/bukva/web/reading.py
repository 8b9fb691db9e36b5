"""Routes that read an upload, show its pages, explain a character and write its tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from anyio import from_thread, to_thread
from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from bukva.api.explaining import explain
from bukva.api.reading import Reader
from bukva.errors import InputError, UsageError
from bukva.features.kinds import Segments
from bukva.imaging.files import count_pages, load_page
from bukva.messages import Message, code_of
from bukva.model.stages import Stage
from bukva.results import Reading
from bukva.tables import Table
from bukva.web.downloads import download
from bukva.web.language import said
from bukva.web.pictures import picture_url
from bukva.web.refusals import refusal
from bukva.web.schemas import Failure, PageReading, Preview, RecipeView, StageView
from bukva.web.scope import Served, Services
from bukva.web.upload import OPENAPI, Upload, Uploaded

MAX_PAGES = 500  # in one answer, which is held in memory
_PREVIEW_SIDE, _STAGE_SIDE = 1800, 256  # pixels
_MOST_VALUES = 12  # a longer vector is shown as a picture

router = APIRouter(tags=["read"])
Result = TypeVar("Result")


async def _in_thread(
    request: Request, services: Services, work: Callable[[Reader, list[Uploaded]], Result]
) -> Result:
    def start(upload: Upload) -> Result:
        model = services.recipes.get(upload.recipe).model
        reader = Reader(model, upload.layout, upload.alphabet or None, upload.min_confidence, upload.type)
        return work(reader, upload.sources())

    async with request.form() as form:
        return await to_thread.run_sync(start, Upload.of(request, form), limiter=services.readers)


@router.post("/read", response_model=list[PageReading | Failure], openapi_extra=OPENAPI)
async def read(request: Request, services: Served) -> JSONResponse:
    """The objects that `bukva read --format json` prints, one a page. 422 if nothing could be read."""
    return await _in_thread(request, services, lambda reader, sources: _read(reader, sources, request))


@router.post("/preview/{page}", response_model=Preview, openapi_extra=OPENAPI)
async def preview(request: Request, services: Served, page: Annotated[int, Path(ge=1)]) -> JSONResponse:
    """One page's reading, with a picture of the page that any browser can show. A refusal has `pages` too."""
    return await _in_thread(request, services, lambda reader, sources: _preview(reader, sources[0], page))


@router.post("/explain", openapi_extra=OPENAPI)
async def stages(request: Request, services: Served) -> list[StageView]:
    """The stages of reading one character, as `bukva read --explain` shows them."""
    return await _in_thread(request, services, _explain)


@router.get("/recipes/{name}")
def recipe(services: Served, name: str) -> RecipeView:
    """A recipe's labels and grid. The first call trains it, which takes a few seconds."""
    model, examples = services.recipes.get(name)
    kind = model.recipe.features
    grid = (kind.columns, kind.rows) if isinstance(kind, Segments) else None
    return RecipeView(labels=model.labels, grid=grid, examples=examples)


@router.post("/tables.xlsx", response_class=Response)
def workbook(pages: list[PageReading]) -> Response:
    """The workbook that `bukva read -o` writes for these readings, whose cells may have been corrected."""
    from bukva.api.tables import write_readings

    if not all(_is_rectangle(table) for page in pages for table in page.tables):
        raise UsageError(Message("web.ragged_table"))
    readings = (
        Reading(
            page.text,
            page.confidence,
            page.doubtful,
            tuple(page.characters),
            page.file,
            page.page,
            tables=tuple(page.tables),
        )
        for page in pages
    )
    return download("tables.xlsx", lambda path: write_readings(readings, path))


def page_count(content: bytes | str) -> int:
    try:
        return 1 if isinstance(content, str) else count_pages(content)
    except InputError:  # reading will name the cause
        return 1


def _is_rectangle(table: Table) -> bool:
    """Whether its cells cover each place once."""
    spans = [(y, x, cell) for y, row in enumerate(table.rows) for x, cell in enumerate(row)]
    if not spans or sum(abs(cell.rows * cell.columns) for _, _, cell in spans) != len(spans):
        return False
    covered = {
        (y + down, x + across)
        for y, x, cell in spans
        for down in range(cell.rows)
        for across in range(cell.columns)
    }
    return covered == {(y, x) for y, x, _ in spans} and len(set(map(len, table.rows))) == 1


def _read(reader: Reader, sources: list[Uploaded], request: Request) -> JSONResponse:
    if sum(page_count(content) for content, _ in sources) > MAX_PAGES:
        raise HTTPException(413, Message("web.too_many_pages", limit=MAX_PAGES))
    answers: list[dict[str, Any]] = []
    failures = []
    for content, name in sources:
        for result in reader.read_all([content], name):
            if len(answers) > 0 and from_thread.run(request.is_disconnected):
                raise ClientDisconnect
            if isinstance(result, InputError):
                failures.append(result)
                answers.append({"file": result.file, "error": said(result.cause), "code": code_of(result)})
            else:
                answers.append(result[1].to_dict())
    if len(failures) == len(answers):
        raise failures[0] if failures else InputError(sources[0].name, Message("web.no_pages"))
    return JSONResponse(answers)


def _preview(reader: Reader, source: Uploaded, number: int) -> JSONResponse:
    if isinstance(source.content, str):
        raise UsageError(Message("web.needs_file"))
    pages = page_count(source.content)
    try:
        grey = load_page(source.content, number, source.name).grey
        (result,) = reader.read_all([grey], source.name)
        if isinstance(result, InputError):
            raise result
    except InputError as error:
        return refusal(422, error, pages=pages)
    reading = replace(result[1], page=number).to_dict()
    picture = picture_url(grey, _PREVIEW_SIDE, "jpeg")
    return JSONResponse({"reading": reading, "pages": pages, "size": grey.shape[::-1], "picture": picture})


def _explain(reader: Reader, sources: list[Uploaded]) -> list[StageView]:
    content, name = sources[0]
    picture = content if isinstance(content, str) else load_page(content, name=name).grey
    return [_stage_view(stage) for stage in explain(picture, model=reader.model)]


def _stage_view(stage: Stage) -> StageView:
    as_numbers = stage.kind == "vector" and (stage.labels or len(stage.values) <= _MOST_VALUES)
    return StageView(
        key=stage.key,
        kind=stage.kind,
        detail=stage.detail,
        size=list(stage.values.shape[::-1]),
        picture=picture_url(stage.image(), _STAGE_SIDE, "png"),
        values=stage.values.tolist() if as_numbers else [],
        labels=stage.labels,
    )
