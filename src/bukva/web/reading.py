"""Routes that read an upload, show its pages and explain a character."""

import base64
import io
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Form, HTTPException, Path, Query
from fastapi.responses import JSONResponse
from PIL import Image

from bukva.api.explaining import explain
from bukva.api.reading import Reader
from bukva.arrays import Bytes
from bukva.datasets.letter_table import is_bitmap
from bukva.errors import InputError, UsageError
from bukva.features.kinds import Segments
from bukva.imaging.files import count_pages, load_page
from bukva.model.stages import Stage
from bukva.web.recipes import Recipes
from bukva.web.schemas import Failure, Options, PageReading, Preview, RecipeView, StageView, Upload

MAX_PAGES = 500  # in one answer, which is held in memory
_READERS = 4  # uploads read at once; the rest wait, which bounds the memory and leaves threads for review
_PREVIEW_SIDE, _STAGE_SIDE = 1800, 256  # pixels
_MOST_VALUES = 12  # a longer vector is shown as a picture

Result = TypeVar("Result")
FormFields = Annotated[Upload, Form(media_type="multipart/form-data")]
QueryFields = Annotated[Options, Query()]


class Source(NamedTuple):
    content: bytes | str  # a file or a bitmap
    name: str


def routes(recipes: Recipes) -> APIRouter:
    router, limiter = APIRouter(prefix="/api", tags=["read"]), CapacityLimiter(_READERS)

    async def in_thread(
        work: Callable[[Reader, list[Source]], Result], upload: Upload, query: Options
    ) -> Result:
        def start() -> Result:
            chosen = upload.model_copy(update=query.model_dump(exclude_defaults=True))
            model = recipes.get(chosen.recipe).model
            reader = Reader(model, chosen.layout, chosen.alphabet or None, chosen.min_confidence)
            return work(reader, _sources(upload))

        return await to_thread.run_sync(start, limiter=limiter)

    @router.post("/read", response_model=list[PageReading | Failure])
    async def read(upload: FormFields, query: QueryFields) -> JSONResponse:
        """The objects that `bukva read --format json` prints, one a page. 422 if nothing could be read."""
        return await in_thread(_read, upload, query)

    @router.post("/preview/{page}")
    async def preview(page: Annotated[int, Path(ge=1)], upload: FormFields, query: QueryFields) -> Preview:
        """One page's reading, with a picture of the page that any browser can show."""
        return await in_thread(lambda reader, sources: _preview(reader, sources[0], page), upload, query)

    @router.post("/explain")
    async def stages(upload: FormFields, query: QueryFields) -> list[StageView]:
        """The stages of reading one character, as `bukva read --explain` shows them."""
        return await in_thread(_explain, upload, query)

    @router.get("/recipes/{name}")
    def recipe(name: str) -> RecipeView:
        """A recipe's labels and grid. The first call trains it, which takes a few seconds."""
        model, examples = recipes.get(name)
        kind = model.recipe.features
        grid = (kind.columns, kind.rows) if isinstance(kind, Segments) else None
        return RecipeView(labels=model.labels, grid=grid, examples=examples)

    return router


def _sources(upload: Upload) -> list[Source]:
    if bool(upload.file) == bool(upload.bitmap):
        raise UsageError("send a picture or a PDF as the multipart field `file`, or else a `bitmap`")
    if upload.bitmap:
        if not is_bitmap(upload.bitmap):  # the library would take any other text for a path
            raise UsageError("a bitmap is rows of 0 and 1 joined by *")
        return [Source(upload.bitmap, upload.bitmap)]
    named = [(file, file.filename or "upload") for file in upload.file]
    return [Source(file.file.read(), f"./{name}" if is_bitmap(name) else name) for file, name in named]


def _read(reader: Reader, sources: list[Source]) -> JSONResponse:
    if sum(map(_pages, sources)) > MAX_PAGES:
        raise HTTPException(413, f"the upload is past the limit of {MAX_PAGES} pages; use `bukva read`")
    answers: list[dict[str, Any]] = [
        {"file": result.file, "error": result.cause}
        if isinstance(result, InputError)
        else result[1].to_dict()
        for content, name in sources
        for result in reader.read_all([content], name)
    ]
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
