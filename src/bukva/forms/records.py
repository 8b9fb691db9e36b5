"""What reading forms returns."""

from dataclasses import dataclass, field
from typing import Any, Literal, cast

import msgspec

from bukva.messages import Message, code_of, from_data, to_data
from bukva.results import Box, Character

Status = Literal["ok", "review", "failed"]
STRAY = Message("batch.stray")  # a reason for doubt in any type of field
_Rivals = tuple[tuple[str, float], ...]
_Packed = tuple[str | bool, float, bool, Any, tuple[Character, ...], tuple[Box, ...], _Rivals, bool]
_UNPACKER = msgspec.msgpack.Decoder(_Packed)


@dataclass(frozen=True, slots=True)
class FieldReading:
    """One field of one form. Boxes are in pixels of the straightened page."""

    value: str | bool
    confidence: float
    doubtful: bool
    reason: str = ""  # why it is doubtful
    characters: tuple[Character, ...] = ()  # as written, a space for a gap: a date is DDMMYYYY here
    cells: tuple[Box, ...] = ()
    rivals: _Rivals = ()  # other likely values, with their probabilities
    harmless: bool = False  # it would be doubtful, but the doubt cannot change the result

    def to_dict(self) -> dict[str, Any]:
        said = {"doubtful": self.doubtful, **_said(self.reason)}
        harmless = {"harmless": True} if self.harmless else {}
        return {"value": self.value, "confidence": round(self.confidence, 4), **said, **harmless}

    def packed(self) -> bytes:
        """As it is sent between processes and kept in a batch store. New members go last, with a default."""
        said = self.value, self.confidence, self.doubtful, to_data(self.reason)
        return msgspec.msgpack.encode((*said, self.characters, self.cells, self.rivals, self.harmless))

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (self.packed(),)  # ten times quicker than pickling each character


def stored_words(data: Any) -> str:
    """A stored message. One whose code a later release has dropped is just that code."""
    try:
        return cast(str, from_data(data))
    except (KeyError, FileNotFoundError):
        return str(data[0])


def unpack(packed: bytes) -> FieldReading:
    value, confidence, doubtful, reason, *rest = _UNPACKER.decode(packed)
    return FieldReading(value, confidence, doubtful, stored_words(reason), *rest)  # type: ignore[arg-type]


@dataclass(frozen=True, slots=True)
class Place:
    """Where a page came from; `page` counts from 1."""

    file: str
    page: int

    def to_dict(self) -> dict[str, Any]:
        return {"file": self.file, "page": self.page}


@dataclass(frozen=True, slots=True)
class Record:
    """A row of the table: a form, a page that failed, or a copy. `file` and `page` are where it starts."""

    file: str
    page: int
    status: Status
    reason: str = ""
    fields: dict[str, FieldReading] = field(default_factory=dict)
    template: int = 0  # which of the templates it belongs to
    template_name: str = ""  # only in a mixed stack
    pages: tuple[Place, ...] = ()  # all that the row was read from
    blanks: tuple[Place, ...] = ()  # the blank pages that came after it; for the first row, also before
    copy_of: Place | None = None  # the values are in that page's row, and this one's are empty
    score: float | None = None  # None without a key, or if the key has no such variant
    points: dict[str, float] = field(default_factory=dict)  # by the name of each task's field

    def to_dict(self) -> dict[str, Any]:
        """A line of the JSON Lines output. It leaves out what does not apply."""
        line: dict[str, Any] = {"file": self.file, "page": self.page, "status": self.status}
        line |= _said(self.reason)
        line["fields"] = {name: reading.to_dict() for name, reading in self.fields.items()}
        if self.score is not None:
            line |= {"score": self.score, "points": self.points}
        more = {
            "template": self.template_name,
            "pages": self.pages[1:] and [place.to_dict() for place in self.pages],
            "blanks": [place.to_dict() for place in self.blanks],
            "copy_of": self.copy_of and self.copy_of.to_dict(),
        }
        return line | {name: value for name, value in more.items() if value}


def _said(reason: str) -> dict[str, str]:
    code = code_of(reason)
    return {"reason": str(reason), "code": code} if code else {"reason": str(reason)}


@dataclass(frozen=True, slots=True)
class Scan:
    """A page of an input file."""

    file: str
    number: int = 1
    count: int = 1  # of pages in the file
    entry: int = 0  # the file's id in the store that the page goes to
    content: Any = field(default=None, compare=False)  # the file's bytes or pixels, if it is not on disk
    picture_of: int = 0  # the stored page whose own picture this is, because its file is gone
    look_only: bool = False  # it has been read, and only its `look` is wanted


@dataclass(frozen=True, slots=True)
class Sheet:
    """A scan after reading: a page of the form, a failure, or blank if it is neither."""

    scan: Scan
    page: int = 0  # of the template
    fields: dict[str, FieldReading] = field(default_factory=dict)
    failure: str = ""
    image: bytes = b""  # JPEG, when a batch store needs it
    template: int = 0  # which of the reader's templates
    part: int = 0  # which of several forms on the scan, from 1; 0 for the only one
    code: str = ""  # the QR code of this copy of the blank
    doubt: str = ""  # keeps the row from "ok"
    look: str = ""  # the digest of the scan's pixels

    @property
    def blank(self) -> bool:
        return not (self.page or self.failure)
