"""What the API takes and answers, from which its OpenAPI description is made."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from bukva.forms.batch import Counts, StoredForm
from bukva.forms.records import FieldReading
from bukva.forms.template import Kind
from bukva.results import Box, Character

_REVISION = r"^[0-9]{1,18}-[0-9a-f]{8}$"


class Refusal(BaseModel):
    detail: str
    can_force: bool = Field(False, description="The value breaks its field's rule; `force` would store it.")


class About(BaseModel):
    version: str
    model: str | None = Field(description="The name of the --model file; null for the bundled model.")
    recipes: list[str]
    has_batch: bool
    max_upload_bytes: int


class PageReading(BaseModel):
    file: str
    page: int
    text: str
    confidence: float
    doubtful: bool
    characters: list[Character]


class Failure(BaseModel):
    file: str
    error: str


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
    page: int
    choices: tuple[str, ...]
    box: Box | None = Field(description="The part of the page that the field's image shows.")
    reading: FieldReading = Field(description="The original, which no correction changes.")
    value: str | bool
    reviewed: bool
    revision: str = Field(description="To be sent back with a change.")


class FormView(BaseModel):
    form: StoredForm
    fields: list[FieldView]
    current: int | None = Field(description="The id of the field to show; a failed page has none.")
    counts: Counts


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    revision: str = Field(pattern=_REVISION, description="As last seen; 409 if the field has changed since.")


class Review(Change):
    value: str | bool | None = Field(None, description="What the form says; null accepts the present value.")
    force: bool = Field(False, description="Store a value that breaks the field's rule.")
