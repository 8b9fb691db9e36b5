"""A form's description: its TOML file, checked, with every repeated field and cell worked out."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
import regex

from bukva.alphabet import composed, to_cyrillic
from bukva.arrays import Floats
from bukva.errors import InputError
from bukva.runtime.files import FilePath, read_text
from bukva.runtime.settings import parse_toml

VERSION = 1
MAX_PAGES = 20
MAX_CELLS = 20_000  # in a whole form; a crowded A4 page has 1,500
COLUMNS = ("file", "page", "status", "review")  # what a table has before the fields
_USUAL_CELLS = {"date": (8, 10), "inn": (12, 10), "snils": (11, 14), "checkbox": (1,)}
_TOUCH = 0.15  # mm by which cells that share a border may overlap through rounding

Kind = Literal["letters", "digits", "text", "number", "date", "inn", "snils", "checkbox", "choice"]
Length = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]  # mm
CellSide = Annotated[float, msgspec.Meta(ge=2, le=40)]  # mm
PageSide = Annotated[float, msgspec.Meta(ge=50, le=600)]  # mm; up to A2
Count = Annotated[int, msgspec.Meta(ge=1, le=200)]


class _FieldEntry(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
    type: Kind
    at: tuple[Length, Length]
    label: str = ""
    cells: Count | None = None
    cell: tuple[CellSide, CellSide] = (6, 8)
    pitch: float | tuple[float, float] | None = None  # msgspec misreads bounds in this union
    groups: tuple[Count, ...] = ()
    gap: Length = 3
    repeat: Count | None = None
    step: tuple[Length, Length] | None = None
    start: Annotated[int, msgspec.Meta(ge=0)] = 1
    page: Annotated[int, msgspec.Meta(ge=1, le=MAX_PAGES)] = 1
    required: bool = False
    pattern: Annotated[str, msgspec.Meta(max_length=1000)] = ""
    one_of: tuple[str | int, ...] | str | None = None
    alphabet: str = ""
    min_confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


class _TemplateFile(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    title: str = ""
    page: tuple[PageSide, PageSide] = (210, 297)
    background: str | tuple[str, ...] = ()
    field: tuple[dict[str, object], ...] = ()


class _Versioned(msgspec.Struct):
    version: int = VERSION


class Field(msgspec.Struct, frozen=True, dict=True):
    """One value on a form."""

    name: str
    type: Kind
    cells: tuple[tuple[float, float, float, float], ...]  # x, y, width, height in mm
    label: str = ""
    page: int = 1
    required: bool = False
    pattern: str = ""
    one_of: tuple[str, ...] = ()  # for a choice, the name of each box
    alphabet: str = ""
    min_confidence: float | None = None

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom in mm."""
        first, last = self.cells[0], self.cells[-1]
        return first[0], first[1], last[0] + last[2], last[1] + last[3]


class Template(msgspec.Struct, frozen=True):
    """A form: its fields, and the files of its blank if it is not one that bukva prints."""

    fields: tuple[Field, ...]
    title: str = ""
    size: tuple[float, float] = (210, 297)  # mm
    background: tuple[str, ...] = ()
    file: str = ""

    @property
    def pages(self) -> int:
        return max(field.page for field in self.fields)

    def on_page(self, page: int) -> list[Field]:
        return [field for field in self.fields if field.page == page]

    def cells_on_page(self, page: int) -> Floats:
        """(n, 4) in mm, field after field."""
        return np.array([cell for field in self.on_page(page) for cell in field.cells], float).reshape(-1, 4)


def tidy(text: str) -> str:
    """Typed text as it would be read from cells: Cyrillic capitals and single spaces."""
    return to_cyrillic(" ".join(composed(text).upper().split()))


def load_template(path: FilePath) -> Template:
    """Read and check a template. What is wrong is an `InputError` that names the field or the key."""
    text, folder = read_text(path), Path(path).parent
    if (version := parse_toml(text, _Versioned, path).version) != VERSION:
        raise InputError(path, f"a template of version {version}; this bukva reads version {VERSION}")
    file = parse_toml(text, _TemplateFile, path)
    fields: list[Field] = []
    for number, keys in enumerate(file.field, 1):
        where = f"field {keys.get('name', number)!r}"
        try:
            fields += _expand(parse_toml(msgspec.toml.encode(keys).decode(), _FieldEntry, path), folder)
        except (InputError, ValueError) as error:
            own = isinstance(error, InputError) and error.file == str(path)
            raise InputError(path, f"{where}: {getattr(error, 'cause', '') if own else error}") from error
        if sum(len(field.cells) for field in fields) > MAX_CELLS:
            raise InputError(path, f"past the limit of {MAX_CELLS} cells at {where}")
    names = [file.background] if isinstance(file.background, str) else file.background
    template = Template(
        tuple(fields), file.title, file.page, tuple(str(folder / n) for n in names), str(path)
    )
    _check(template)
    return template


def _expand(entry: _FieldEntry, folder: Path) -> list[Field]:
    """The field, or each of its repeats."""
    if (entry.repeat is None) != (entry.step is None) and entry.repeat != 1:
        raise ValueError("`repeat` and `step` go together")
    if not entry.name.isprintable():
        raise ValueError("the name has a control character")
    if entry.type in ("checkbox", "choice") and (entry.pattern or entry.alphabet):
        raise ValueError(f"a {entry.type} takes no `pattern` or `alphabet`")
    try:
        regex.compile(entry.pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"`pattern` is not a regular expression: {error}") from error
    words = _words(entry, folder)
    corners = _corners(entry, len(words))
    if entry.type == "choice":
        words = words or tuple(str(box + 1) for box in range(len(corners)))
        if not len(corners) == len(words) == len(set(words)):
            raise ValueError(f"`one_of` must give each of the {len(corners)} boxes a name of its own")
    fields = []
    for index in range(entry.repeat or 1):
        name, label = entry.name, entry.label
        if entry.repeat:
            name, label = f"{name}_{entry.start + index}", f"{label} {entry.start + index}".strip()
        placed = (corners + np.multiply(entry.step or (0, 0), index)).round(3).tolist()
        cells = tuple((x, y, *entry.cell) for x, y in placed)
        rules = (entry.required, entry.pattern, words, entry.alphabet, entry.min_confidence)
        fields.append(Field(name, entry.type, cells, label, entry.page, *rules))
    return fields


def _words(entry: _FieldEntry, folder: Path) -> tuple[str, ...]:
    if entry.one_of is None:
        return ()
    if entry.type == "checkbox":
        raise ValueError("a checkbox takes no `one_of`")
    listed = read_text(folder / entry.one_of).splitlines() if isinstance(entry.one_of, str) else entry.one_of
    spell = str.strip if entry.type == "choice" else tidy
    if not (words := tuple(filter(None, (spell(str(word)) for word in listed)))):
        raise ValueError("`one_of` is empty")
    return words


def _corners(entry: _FieldEntry, words: int) -> Floats:
    """The top left corner of each cell."""
    usual = _USUAL_CELLS.get(entry.type, (words if entry.type == "choice" else 0,))
    count = entry.cells or sum(entry.groups) or usual[0]
    if not 0 < count <= 200:
        raise ValueError("`cells` must say how many cells there are, up to 200")
    if entry.type in _USUAL_CELLS and (count < min(usual) or (entry.type == "checkbox" and count > 1)):
        raise ValueError(f"the type {entry.type} needs {' or '.join(map(str, usual))} cells, not {count}")
    if entry.groups and sum(entry.groups) != count:
        raise ValueError(f"`groups` add up to {sum(entry.groups)}, but there are {count} cells")
    given = entry.cell[0] + 1 if entry.pitch is None else entry.pitch
    pitch = np.array(given if isinstance(given, tuple) else (given, 0), float)
    if not (np.abs(pitch) <= 1000).all():
        raise ValueError("`pitch` must be a length of up to 1000 mm")
    if count > 1 and (min(*pitch, entry.gap) < 0 or (pitch + _TOUCH < entry.cell).all()):
        raise ValueError("its cells overlap: `pitch` is less than a cell, or `gap` is negative")
    gaps = np.searchsorted(np.cumsum(entry.groups), np.arange(count), side="right") * entry.gap
    corners: Floats = entry.at + np.outer(np.arange(count), pitch) + np.outer(gaps, pitch > 0)
    return corners


def _check(template: Template) -> None:
    if not template.fields:
        raise InputError(template.file, "has no [[field]]")
    names = set(COLUMNS)
    for field in template.fields:
        if field.name in names:
            taken = "a column of the output" if field.name in COLUMNS else "another field"
            raise InputError(template.file, f"field {field.name!r} has the name of {taken}")
        names.add(field.name)
        if min(field.bounds) < 0 or np.greater(field.bounds[2:], template.size).any():
            page = "{:g} x {:g} mm".format(*template.size)
            raise InputError(template.file, f"field {field.name!r} leaves the page of {page}")
    for page_number in range(1, template.pages + 1):
        fields = template.on_page(page_number)
        cells = template.cells_on_page(page_number)
        owners = np.repeat(np.arange(len(fields)), [len(field.cells) for field in fields])
        low, high = cells[:, :2], cells[:, :2] + cells[:, 2:] - _TOUCH
        for index, field in enumerate(fields):
            near = (owners > index) & ((low < field.bounds[2:]) & (high > field.bounds[:2])).all(axis=1)
            own = owners == index
            meets = ((low[near, None] < high[own]) & (high[near, None] > low[own])).all(axis=2).any(axis=1)
            if meets.any():
                other = fields[owners[near][meets][0]]
                raise InputError(template.file, f"fields {field.name!r} and {other.name!r} overlap")
