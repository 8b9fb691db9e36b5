"""A request's files and options, from its multipart form and its query."""

from typing import Any, Literal, NamedTuple

from fastapi import Request, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import FormData

from bukva.datasets.letter_table import is_bitmap
from bukva.errors import UsageError
from bukva.web.recipes import SERVED

_REPEATED = ("file", "alphabet")


class Source(NamedTuple):
    content: bytes | str  # a file or a bitmap
    name: str


class Upload(BaseModel):
    """What to read, and the options of `bukva read`. The options may also stand in the query."""

    model_config = ConfigDict(extra="forbid")

    file: list[UploadFile] = Field([], description="A picture or a PDF; /api/read takes several.")
    bitmap: str = Field("", max_length=10_000, description="Instead of a file: 0011000*0100100*...")
    alphabet: list[str] = Field([], description="letters, digits or the characters themselves.")
    layout: Literal["auto", "glyph", "grid", "text"] = "auto"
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

    def sources(self) -> list[Source]:
        if bool(self.file) == bool(self.bitmap):
            raise UsageError("send a picture or a PDF as the multipart field `file`, or else a `bitmap`")
        if self.bitmap:
            if not is_bitmap(self.bitmap):  # the library would take any other text for a path
                raise UsageError("a bitmap is rows of 0 and 1 joined by *")
            return [Source(self.bitmap, self.bitmap)]
        named = [(file, file.filename or "upload") for file in self.file]
        return [Source(file.file.read(), f"./{name}" if is_bitmap(name) else name) for file, name in named]


OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": Upload.model_json_schema()}},
    }
}
