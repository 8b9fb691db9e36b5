"""What a batch shows of its forms, pages and fields."""

from dataclasses import dataclass
from typing import Literal

from bukva.errors import BukvaError
from bukva.forms.batch.schema import Kind
from bukva.forms.records import FieldReading, Place
from bukva.forms.template import Field
from bukva.forms.values import Value
from bukva.messages import Message
from bukva.results import Box

FIELD_MARGIN = 20  # pixels around a field's cells in its picture: 2.5 mm, for strokes that stray
OVERRUN = 112  # pixels shown past a written field's end: two cells, for writing that did not fit

StoredStatus = Literal["ok", "review", "failed", "copy"]
Filter = StoredStatus | Literal["unmatched", "unconfirmed"]


@dataclass(frozen=True, slots=True)
class Counts:
    forms: int  # rows of the table, failed pages and copies included
    failed: int
    doubtful: int  # fields that await review, or were doubtful until they had it
    pending: int  # of those, the ones not yet reviewed
    reviewed: int  # fields accepted or corrected, doubtful or not
    ok: int = 0
    review: int = 0
    copies: int = 0
    blank: int = 0
    unmatched: int = 0
    unconfirmed: int = 0


@dataclass(frozen=True, slots=True)
class StoredForm:
    """A row of the table. Its id is that of its earliest page."""

    id: int
    file: str
    page: int
    status: StoredStatus
    reason: str
    template: int = 0
    score: float | None = None
    pending: int = 0  # fields that await review
    unconfirmed: bool = False  # there is a doubt about the form as a whole, which `confirm` ends
    unmatched: bool = False  # a page of it is missing


@dataclass(frozen=True, slots=True)
class StoredPage:
    id: int
    file: str
    number: int  # in the file
    part: int  # which of several forms on the scan, from 1; 0 for the only one
    kind: Kind
    reason: str
    form: int  # 0 for a blank
    page: int  # of the template; 0 for a blank or a failure
    original: Place | None  # of a copy


@dataclass(frozen=True, slots=True)
class StoredField:
    """A field of one form. It keeps its id when its page joins another form."""

    id: int
    form: int
    field: Field
    reading: FieldReading  # the original, which no correction changes
    correction: Value | None  # None until it is accepted or corrected
    revision: int
    pending: bool = False  # it awaits review
    reason: str = ""  # why it does, or why its doubt is harmless
    harmless: bool = False
    can_undo: bool = False
    can_redo: bool = False
    proposed: str | None = None  # the reading with the characters settled so far, if they change it

    @property
    def value(self) -> Value:
        return self.reading.value if self.correction is None else self.correction

    @property
    def box(self) -> Box | None:
        """The part of the page's image that the field's image shows; None if the page is missing."""
        if not self.reading.cells:
            return None
        boxes = [*self.reading.cells, *(each.box for each in self.reading.characters if all(each.box[2:]))]
        left, top = (max(0, min(box[axis] for box in boxes) - FIELD_MARGIN) for axis in (0, 1))
        right, bottom = (max(box[axis] + box[axis + 2] for box in boxes) + FIELD_MARGIN for axis in (0, 1))
        if self.field.is_written:
            right = max(right, max(cell[0] + cell[2] for cell in self.reading.cells) + OVERRUN)
        return left, top, right - left, bottom - top


@dataclass(frozen=True, slots=True)
class StoredCharacter:
    """A doubtful character: `index` is its place among the `characters` of the field's reading."""

    field: int
    revision: int
    index: int
    text: str
    confidence: float
    box: Box
    form: int
    page: int  # of the template


@dataclass(frozen=True, slots=True)
class Row:
    form: StoredForm
    fields: list[StoredField]


@dataclass(frozen=True, slots=True)
class Table:
    rows: list[Row]
    total: int  # of the rows that match, on this page and the others


class Conflict(BukvaError):
    """The field was changed since it was shown; `current` is how it stands now."""

    def __init__(self, current: StoredField) -> None:
        super().__init__(Message("batch.conflict", name=current.field.name))
        self.current = current
