"""Routes that read an upload, show its pages and explain a character."""

import base64
import io
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, from_thread, to_thread
from fastapi import APIRouter, HTTPException, Path, Request
from fastapi.responses import JSONResponse
from PIL import Image
from starlette.requests import ClientDisconnect

from bukva.api.explaining import explain
from bukva.api.reading import Reader
from bukva.arrays import Bytes
from bukva.errors import InputError, UsageError
from bukva.features.kinds import Segments
from bukva.imaging.files import count_pages, load_page
from bukva.model.stages import Stage
from bukva.web.recipes import Recipes
from bukva.web.schemas import Failure, PageReading, Preview, RecipeView, StageView
from bukva.web.upload import OPENAPI, Source, Upload

MAX_PAGES = 500  # in one answer, which is held in memory
_READERS = 4  # uploads read at once; the rest wait, which bounds the memory and leaves threads for review
_PREVIEW_SIDE, _STAGE_SIDE = 1800, 256  # pixels
_MOST_VALUES = 12  # a longer vector is shown as a picture

Result = TypeVar("Result")


def routes(recipes: Recipes) -> APIRouter:
    router, limiter = APIRouter(prefix="/api", tags=["read"]), CapacityLimiter(_READERS)

    async def in_thread(request: Request, work: Callable[[Reader, list[Source]], Result]) -> Result:
        def start(upload: Upload) -> Result:
            model = recipes.get(upload.recipe).model
            reader = Reader(model, upload.layout, upload.alphabet or None, upload.min_confidence)
            return work(reader, upload.sources())

        async with request.form() as form:
            return await to_thread.run_sync(start, Upload.of(request, form), limiter=limiter)

    @router.post("/read", response_model=list[PageReading | Failure], openapi_extra=OPENAPI)
    async def read(request: Request) -> JSONResponse:
        """The objects that `bukva read --format json` prints, one a page. 422 if nothing could be read."""
        return await in_thread(request, lambda reader, sources: _read(reader, sources, request))

    @router.post("/preview/{page}", openapi_extra=OPENAPI)
    async def preview(request: Request, page: Annotated[int, Path(ge=1)]) -> Preview:
        """One page's reading, with a picture of the page that any browser can show."""
        return await in_thread(request, lambda reader, sources: _preview(reader, sources[0], page))

    @router.post("/explain", openapi_extra=OPENAPI)
    async def stages(request: Request) -> list[StageView]:
        """The stages of reading one character, as `bukva read --explain` shows them."""
        return await in_thread(request, _explain)

    @router.get("/recipes/{name}")
    def recipe(name: str) -> RecipeView:
        """A recipe's labels and grid. The first call trains it, which takes a few seconds."""
        model, examples = recipes.get(name)
        kind = model.recipe.features
        grid = (kind.columns, kind.rows) if isinstance(kind, Segments) else None
        return RecipeView(labels=model.labels, grid=grid, examples=examples)

    return router


def _read(reader: Reader, sources: list[Source], request: Request) -> JSONResponse:
    if sum(map(_pages, sources)) > MAX_PAGES:
        raise HTTPException(413, f"the upload is past the limit of {MAX_PAGES} pages; use `bukva read`")
    answers: list[dict[str, Any]] = []
    for content, name in sources:
        for result in reader.read_all([content], name):
            if len(answers) > 0 and from_thread.run(request.is_disconnected):
                raise ClientDisconnect
            if isinstance(result, InputError):
                answers.append({"file": result.file, "error": result.cause})
            else:
                answers.append(result[1].to_dict())
    if all("error" in answer for answer in answers):
        raise InputError(sources[0].name, answers[0]["error"] if answers else "has no pages")
    return JSONResponse(answers)


def _pages(source: Source) -> int:
    try:
        return 1 if isinstance(source.content, str) else count_pages(source.content)
    except InputError:  # reading will name the cause
        return 1


def _preview(reader: Reader, source: Source, number: int) -> Preview:
    if isinstance(source.content, str):
        raise UsageError("a preview needs a file")
    grey = load_page(source.content, number, source.name).grey
    (result,) = reader.read_all([grey], source.name)
    if isinstance(result, InputError):
        raise result
    return Preview(
        reading=PageReading(**replace(result[1], page=number).to_dict()),
        pages=_pages(source),
        size=(grey.shape[1], grey.shape[0]),
        picture=_data_url(grey, _PREVIEW_SIDE, "jpeg"),
    )


def _explain(reader: Reader, sources: list[Source]) -> list[StageView]:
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
        picture=_data_url(stage.image(), _STAGE_SIDE, "png"),
        values=stage.values.tolist() if as_numbers else [],
        labels=stage.labels,
    )


def _data_url(grey: Bytes, side: int, format: str) -> str:
    picture, encoded = Image.fromarray(grey), io.BytesIO()
    picture.thumbnail((side, side), Image.Resampling.BOX)
    picture.save(encoded, format, quality=85, compress_level=1)
    return f"data:image/{format};base64,{base64.b64encode(encoded.getvalue()).decode()}"
