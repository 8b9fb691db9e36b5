"""A request's files and options, from its multipart form and its query."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, TypeVar

from fastapi import Request, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import FormData

from bukva.api.projects import safe_name
from bukva.api.reading import LAYOUTS
from bukva.datasets.letter_table import is_bitmap
from bukva.errors import InputError, UsageError
from bukva.messages import Message
from bukva.web.recipes import SERVED

_REPEATED = ("file", "alphabet")

Result = TypeVar("Result")


class Uploaded(NamedTuple):
    content: bytes | str  # a file or a bitmap
    name: str


class Upload(BaseModel):
    """What to read, and the options of `bukva read`. The options may also stand in the query."""

    model_config = ConfigDict(extra="forbid")

    file: list[UploadFile] = Field([], description="A picture or a PDF; /api/read takes several.")
    bitmap: str = Field("", max_length=10_000, description="Instead of a file: 0011000*0100100*...")
    alphabet: list[str] = Field([], description="letters, digits or the characters themselves.")
    layout: str = Field("auto", description=f"One of {', '.join(LAYOUTS)}.")
    type: str | None = Field(None, description="A written type of field; the picture is then one line.")
    min_confidence: float | None = Field(None, ge=0, le=1)
    recipe: str = Field(SERVED, description="One of those that /api/about lists.")

    @staticmethod
    def of(request: Request, form: FormData) -> "Upload":
        """FastAPI's own `Form` would take as long over this as reading a character does."""
        given = [pair for pair in request.query_params.multi_items() + form.multi_items() if pair[1] != ""]
        lists = {key: [value for name, value in given if name == key] for key in _REPEATED}
        try:
            return Upload.model_validate(dict(given) | lists)
        except ValidationError as error:
            raise RequestValidationError(
                [each | {"loc": ("body", *each["loc"])} for each in error.errors()]
            ) from error

    def sources(self) -> list[Uploaded]:
        if bool(self.file) == bool(self.bitmap):
            raise UsageError(Message("web.file_or_bitmap"))
        if self.bitmap:
            if not is_bitmap(self.bitmap):  # the library would take any other text for a path
                raise UsageError(Message("web.not_a_bitmap"))
            return [Uploaded(self.bitmap, self.bitmap)]
        named = [(file, file.filename or "upload") for file in self.file]
        return [Uploaded(file.file.read(), f"./{name}" if is_bitmap(name) else name) for file, name in named]


def saved_uploads(uploads: Sequence[UploadFile], folder: Path) -> dict[str, Path]:
    """Write each somewhere in `folder`. Returns their paths by their last names, made to differ."""
    saved: dict[str, Path] = {}
    for upload in uploads:
        name = PureWindowsPath(upload.filename or "").name or "upload"
        name = f"{len(saved) + 1} {name}" if name in saved else name
        saved[name] = Path(tempfile.mkdtemp(dir=folder), safe_name(name, is_file=True))
        with saved[name].open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    return saved


def read_upload(upload: UploadFile, read: Callable[[Path, str], Result]) -> Result:
    """What `read` makes of the upload's path and name. The file is gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="bukva-") as folder:
        ((name, path),) = saved_uploads([upload], Path(folder)).items()
        try:
            return read(path, name)
        except InputError as error:
            raise InputError(name, error.cause) from error


OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": Upload.model_json_schema()}},
    }
}
