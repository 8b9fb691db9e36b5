"""What the API takes and answers, from which its OpenAPI description is made."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from bukva.forms.batch import Counts, StoredForm
from bukva.forms.records import FieldReading
from bukva.forms.template import Kind
from bukva.results import Box, Character
from bukva.tables import Table

Revision = Annotated[
    str,
    Field(
        pattern=r"^[0-9]{1,18}-[0-9a-f]{8}$", description="As last seen; 409 if the field has changed since."
    ),
]
Offset = Annotated[int, Query(ge=0)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Script = Literal["cyrillic", "latin", ""]


class Refusal(BaseModel):
    detail: str
    code: str = Field("", description="Names the cause, whatever the language.")
    can_force: bool = Field(False, description="The value breaks its field's rule; `force` would store it.")
    pages: int | None = Field(None, description="Of a document, one page of which cannot be shown.")
    row: int | None = Field(None, description="Of the cell to blame in a key, from 0.")
    column: int | None = None


class About(BaseModel):
    version: str
    model: str | None = Field(description="The name of the --model file; null for the bundled model.")
    recipes: list[str]
    has_batch: bool
    max_upload_bytes: int
    max_scan_bytes: int = Field(description="Of one file added to a project.")
    suffixes: list[str] = Field(description="Of the files in a folder that are taken for scans.")


class PageReading(BaseModel):
    file: str
    page: int
    text: str
    confidence: float
    doubtful: bool
    characters: list[Character]
    tables: list[Table] = []


class Failure(BaseModel):
    file: str
    error: str
    code: str


class Preview(BaseModel):
    reading: PageReading
    pages: int
    size: tuple[int, int] = Field(description="The width and height that the boxes refer to.")
    picture: str = Field(description="A data URL.")


class StageView(BaseModel):
    key: str
    kind: Literal["picture", "grid", "vector"]
    detail: str
    size: list[int]
    picture: str = Field(description="A data URL.")
    values: list[float] = Field(description="Of the outputs and other short vectors.")
    labels: tuple[str, ...]


class RecipeView(BaseModel):
    labels: tuple[str, ...]
    grid: tuple[int, int] | None = Field(description="Columns and rows, if the features are a grid.")
    examples: dict[str, str] = Field(description="A bitmap of each label.")


class BatchView(BaseModel):
    title: str
    counts: Counts
    teach_command: str


class FieldView(BaseModel):
    id: int
    name: str
    label: str
    type: Kind
    script: Script = Field(description="Of its letters, if only one is allowed.")
    page: int
    choices: tuple[str, ...]
    multiple: bool
    box: Box | None = Field(description="The part of the page that the field's image shows.")
    reading: FieldReading = Field(description="The original, which no correction changes.")
    value: str | bool
    proposed: str | None = Field(
        description="The reading with the characters settled so far, if they differ."
    )
    pending: bool = Field(description="It awaits review.")
    reason: str
    reviewed: bool
    revision: str = Field(description="To be sent back with a change.")


class FormView(BaseModel):
    form: StoredForm
    fields: list[FieldView]
    current: int | None = Field(description="The id of the field to show; a failed page has none.")
    counts: Counts


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    revision: Revision


class Review(Change):
    value: str | bool | None = Field(None, description="What the form says; null accepts the present value.")
    force: bool = Field(False, description="Store a value that breaks the field's rule.")
