"""A template's TOML into a checked `Template`."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace

from bukva.alphabet import composed
from bukva.errors import InputError, cause_of
from bukva.forms.template.entry import (
    Entry,
    bubbles_of,
    check_keys,
    overlapping,
    rectangles,
    refusal,
    shape_of,
    with_known_words,
)
from bukva.forms.template.fields import COLUMNS, VERSION, Field, Kind, Template, tidy
from bukva.forms.template.patterns import check_pattern
from bukva.forms.template.word_lists import read_word_list
from bukva.messages import Message
from bukva.runtime.files import FilePath, read_text
from bukva.runtime.settings import parse_toml

MAX_CELLS = 20_000  # in a whole form; a crowded A4 page has 1,500
MAX_CHARACTERS = 4_000_000  # of TOML: 200 for each of those cells

PageSide = Annotated[float, msgspec.Meta(ge=50, le=600)]  # mm; up to A2
Locate = Callable[[str], Path]  # where the file is that a template names


class _TemplateFile(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    title: str = ""
    page: tuple[PageSide, PageSide] = (210, 297)
    background: str | tuple[str, ...] = ()
    field: tuple[dict[str, object], ...] = ()


class _Versioned(msgspec.Struct):
    version: int = VERSION


def load_template(path: FilePath) -> Template:
    """Read and check a template. What is wrong is an `InputError` that names the field or the key."""
    return _Loader(str(path), Path(path).parent.joinpath).load(read_text(path))


def parse_template(text: str, name: FilePath, files: Mapping[str, FilePath] | FilePath) -> Template:
    """The template in `text`, which is not trusted. `name` is for messages.

    It may name only `files`: those within a folder, or the keys of a mapping from names to paths.
    """
    return _Loader(str(name), _confined(files)).load(text.removeprefix("\N{BYTE ORDER MARK}"))


def parse_field(
    keys: dict[str, object], name: FilePath, files: Mapping[str, FilePath] | FilePath
) -> list[Field]:
    """One `[[field]]` or its repeats, as `parse_template` makes them, but not checked against the other fields."""
    return [field for field, _ in _Loader(str(name), _confined(files)).fields((keys,))]


def _confined(files: Mapping[str, FilePath] | FilePath) -> Locate:
    return partial(_among, files) if isinstance(files, Mapping) else partial(_within, Path(files))


def _among(files: Mapping[str, FilePath], name: str) -> Path:
    """An uploaded file has lost its folder, so its last name will do."""
    if path := files.get(name) or files.get(PureWindowsPath(name).name):
        return Path(path)
    raise refusal("file_not_given", name=name)


def _within(folder: Path, name: str) -> Path:
    spelt = PureWindowsPath(name)  # knows both kinds of slash, drives and network shares
    if spelt.anchor or ".." in spelt.parts or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise refusal("file_outside", name=name)
    return folder / name


class _Loader:
    def __init__(self, file: str, locate: Locate) -> None:
        self.file, self.locate = file, locate
        self.word_lists: dict[tuple[Path, Kind], tuple[str, ...]] = {}

    def load(self, text: str) -> Template:
        if len(text) > MAX_CHARACTERS:
            raise self._error("too_long", limit=MAX_CHARACTERS)
        if (version := parse_toml(text, _Versioned, self.file).version) != VERSION:
            raise self._error("version", version=version, known=VERSION)
        file = parse_toml(text, _TemplateFile, self.file)
        numbered = self.fields(file.field)
        try:
            names = [file.background] if isinstance(file.background, str) else file.background
            background = tuple(str(self._path(name)) for name in names)
        except ValueError as error:
            raise InputError(self.file, error) from error
        names_known = {field.name for field, _ in numbered}
        fields = tuple(_linked(field, number, names_known) for field, number in numbered)
        word_lists = tuple(dict.fromkeys(str(path) for path, _ in self.word_lists))
        template = Template(fields, file.title, file.page, background, self.file, word_lists)
        self._check_names(template)
        self._check_places(template)
        self._check_replacements(template)
        return template

    def _error(self, code: str, **values: object) -> InputError:
        return InputError(self.file, Message(f"template.{code}", **values))

    def _path(self, name: str) -> Path:
        if not name.isprintable():
            raise refusal("bad_file_name", name=name)
        return self.locate(name)

    def fields(self, tables: tuple[dict[str, object], ...]) -> list[tuple[Field, int | None]]:
        """Every field, with its number if it is one of a repeat."""
        fields, cells = [], 0
        for place, keys in enumerate(tables, 1):
            name = keys.get("name", place)
            try:
                entry = parse_toml(msgspec.toml.encode(with_known_words(keys)).decode(), Entry, self.file)
                check_keys(entry, set(keys))
                first = self._field(entry)
            except (InputError, ValueError, TypeError) as error:
                own = isinstance(error, InputError) and error.file == self.file
                cause = cause_of(getattr(error, "cause", "") if own else error)
                raise self._error("in_field", name=name, cause=cause) from error
            if (cells := cells + len(first.cells) * (entry.repeat or 1)) > MAX_CELLS:
                raise self._error("too_many_cells", limit=MAX_CELLS, name=name)
            fields += _repeats(first, entry)
        return fields

    def _field(self, entry: Entry) -> Field:
        check_pattern(entry.pattern)
        words = self._words(entry)
        cells = rectangles(entry, len(words))
        if entry.type == "choice":
            words = words or tuple(str(box + 1) for box in range(len(cells)))
            if not len(cells) == len(words) == len(set(words)):
                raise refusal("box_names", count=len(cells))
        return Field(
            entry.name,
            entry.type,
            tuple(map(tuple, cells.tolist())),
            entry.label,
            entry.page,
            entry.required,
            composed(entry.pattern),
            words,
            entry.alphabet,
            entry.min_confidence,
            free=bool(entry.size) and entry.type != "checkbox",
            lines=entry.lines,
            shape=shape_of(entry),
            multiple=entry.multiple,
            bubbles=bubbles_of(entry),
            replaces=entry.replaces,
            task=entry.task,
            identifies=entry.identifies,
        )

    def _words(self, entry: Entry) -> tuple[str, ...]:
        if entry.one_of is None:
            return ()
        if not isinstance(entry.one_of, str):
            return _spelt([str(word) for word in entry.one_of], entry.type)
        if (key := (self._path(entry.one_of), entry.type)) not in self.word_lists:
            self.word_lists[key] = _spelt(read_word_list(*key), entry.type)
        return self.word_lists[key]

    def _check_names(self, template: Template) -> None:
        if not template.fields:
            raise self._error("no_fields")
        names = set(COLUMNS)
        for field in template.fields:
            if field.name in names:
                raise self._error(
                    "name_of_column" if field.name in COLUMNS else "name_taken", name=field.name
                )
            names.add(field.name)

    def _check_places(self, template: Template) -> None:
        for field in template.fields:
            if min(field.bounds) < 0 or np.greater(field.bounds[2:], template.size).any():
                raise self._error(
                    "off_page", name=field.name, width=template.size[0], height=template.size[1]
                )
        for page in range(1, template.pages + 1):
            fields, cells = template.on_page(page), template.cells_on_page(page)
            owners = np.repeat(np.arange(len(fields)), [len(field.cells) for field in fields])
            lefts, tops, rights, bottoms = *cells[:, :2].T.copy(), *(cells[:, :2] + cells[:, 2:]).T.copy()
            for index, field in enumerate(fields):
                left, top, right, bottom = field.bounds
                near = (
                    (owners > index) & (lefts < right) & (rights > left) & (tops < bottom) & (bottoms > top)
                )
                if (meets := overlapping(cells[near], np.array(field.cells)).any(axis=1)).any():
                    raise self._error("overlap", name=field.name, other=fields[owners[near][meets][0]].name)

    def _check_replacements(self, template: Template) -> None:
        named = {field.name: field for field in template.fields}
        tasks = {stem: template.tasks(stem) for stem in {f.replaces for f in template.fields if f.task}}
        for field in (field for field in template.fields if field.replaces):
            if field.task:
                number = named.get(field.task)
                if number is None or number is field or number.type not in ("digits", "number"):
                    raise self._error("no_task_field", name=field.name, task=field.task)
                if not (replaced := list(tasks[field.replaces].values())):
                    raise self._error("no_tasks", name=field.name, stem=field.replaces)
            elif field.replaces in named:
                replaced = [named[field.replaces]]
            else:
                raise self._error("nothing_replaced", name=field.name, other=field.replaces)
            for other in replaced:
                if other.replaces or other.is_yes_or_no != field.is_yes_or_no:
                    code = "replaces_replacement" if other.replaces else "replaces_other_type"
                    raise self._error(code, name=field.name, other=other.name)


def _spelt(typed: list[str], kind: Kind) -> tuple[str, ...]:
    words = tuple(filter(None, (word.strip() if kind == "choice" else tidy(word, kind) for word in typed)))
    if not words:
        raise refusal("no_words")
    return words


def _repeats(first: Field, entry: Entry) -> list[tuple[Field, int | None]]:
    """The field, or each of its repeats with its number."""
    fields: list[tuple[Field, int | None]] = []
    for index in range(entry.repeat or 1):
        corners = (np.array(first.cells)[:, :2] + np.multiply(entry.step or (0, 0), index)).round(3).tolist()
        field = replace(
            first, cells=tuple((x, y, *cell[2:]) for (x, y), cell in zip(corners, first.cells, strict=True))
        )
        number = entry.start + index if entry.repeat else None
        if number is not None:
            field = replace(field, name=f"{first.name}_{number}", label=f"{first.label} {number}".strip())
        fields.append((field, number))
    return fields


def _linked(field: Field, number: int | None, names: set[str]) -> Field:
    """A repeated replacement points to the field of its own number: r_3 to a_3, or to the task in n_3."""
    key = "task" if field.task else "replaces"
    if number is None or not (stem := getattr(field, key)):
        return field
    spellings = (f"{stem}_{number}", f"{stem}{number}", stem)
    return replace(field, **{key: next((name for name in spellings if name in names), spellings[0])})
