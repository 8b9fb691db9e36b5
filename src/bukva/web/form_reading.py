"""The route by which programs read forms in one request."""

import tempfile
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from anyio import from_thread, to_thread
from fastapi import APIRouter, File, Form, HTTPException, Request, UploadFile
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from bukva.api.drafts import Draft, draft_of, text_of
from bukva.api.forms import read_forms
from bukva.errors import InputError
from bukva.forms.exam import read_key
from bukva.forms.template import Template, parse_template
from bukva.messages import Message
from bukva.runtime.files import read_text
from bukva.web.reading import MAX_PAGES, page_count
from bukva.web.scope import Served
from bukva.web.upload import read_upload, saved_uploads

router = APIRouter(tags=["read"])


@router.post("/forms/read", response_model=list[dict[str, Any]])
async def read_uploaded_forms(
    request: Request,
    services: Served,
    template: Annotated[UploadFile | str, File(description="The template's TOML.")],
    file: Annotated[list[UploadFile], File(description="The scans.")],
    background: Annotated[list[UploadFile] | None, File(description="The blank, and any word lists.")] = None,
    key: Annotated[UploadFile | None, File(description="An exam's key, as .xlsx or .csv.")] = None,
    min_confidence: Annotated[float | None, Form(ge=0, le=1)] = None,
) -> JSONResponse:
    """The records that `bukva form read` writes to .jsonl. The template can name only files sent with it."""

    def read() -> JSONResponse:
        scans = [(each.filename or "upload", each.file.read()) for each in file]
        if sum(page_count(content) for _, content in scans) > MAX_PAGES:
            raise HTTPException(413, Message("web.too_many_form_pages", limit=MAX_PAGES))
        answers = []
        with tempfile.TemporaryDirectory(prefix="bukva-") as folder:
            files = saved_uploads(background or [], Path(folder))
            text, name = (template, "template") if isinstance(template, str) else read_upload(template, _text)
            table = read_upload(key, read_key) if key else None
            try:
                form = _template(text, name, files)
                for record in read_forms(
                    form, scans, model=services.model(), min_confidence=min_confidence, key=table, jobs=1
                ):
                    if from_thread.run(request.is_disconnected):
                        raise ClientDisconnect
                    answers.append(record.to_dict())
            except InputError as error:  # by the name that the sender knows
                names = {str(path): name for name, path in files.items()}
                raise InputError(names.get(error.file, error.file), error.cause) from error
        return JSONResponse(answers)

    return await to_thread.run_sync(read, limiter=services.readers)


def _text(path: Path, name: str) -> tuple[str, str]:
    return read_text(path), name


def _template(text: str, name: str, files: dict[str, Path]) -> Template:
    """The pictures sent are its blank in their order, if it names none of them but has that many or none."""
    draft = draft_of(text, name)
    named = draft.settings.get("background", [])
    blanks = {PureWindowsPath(str(each)).name for each in (named if isinstance(named, list) else [named])}
    lists = {PureWindowsPath(str(entry.keys.get("one_of"))).name for entry in draft.entries}
    pictures = [each for each in files if each not in lists]
    if pictures and blanks.isdisjoint(files) and len(blanks) in (0, len(pictures)):
        text = text_of(Draft(text, draft.settings | {"background": pictures}, draft.entries))
    return parse_template(text, name, files)
