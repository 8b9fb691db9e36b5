"""Records into a CSV, XLSX or JSON Lines file, a row at a time."""

import datetime
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import count
from pathlib import Path
from typing import get_args

from bukva.errors import UsageError
from bukva.forms.batch import ledger
from bukva.forms.exam import Key, Tally
from bukva.forms.exam.key import SCORE
from bukva.forms.exam.statistics import COMMONEST
from bukva.forms.records import FieldReading, Record, Status
from bukva.forms.template import COLUMNS, Field, Template
from bukva.messages import Language, Message, words
from bukva.runtime.files import FilePath, check_writable, guarded_path
from bukva.runtime.workbook import Cell, Content, Style, Workbook, Worksheet, open_workbook, typed

TEMPLATE, HARMLESS = "template", "harmless"  # columns of a mixed stack's CSV, and of an exam
_PLAIN_NUMBER = re.compile("-?(0|[1-9][0-9]*)")


def check_output(path: FilePath) -> None:
    """Refuse now a table that could not be written after the reading."""
    if Path(path).suffix.lower() not in (".csv", ".xlsx", ".jsonl"):
        raise UsageError(Message("workbook.table_suffix", file=path))
    check_writable(path)


def write_table(
    records: Iterable[Record],
    templates: Template | Sequence[Template],
    path: FilePath,
    keys: Sequence[Key | None] = (),
    language: Language | None = None,
    translate: bool = False,
) -> None:
    """Write in the format that the suffix names. The file appears only when it is whole.

    `keys` has the key of each template, by which its records were marked. Programs find columns by their
    English names, so a workbook's headings and statuses are in `language` only with `translate`.
    """
    check_output(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".jsonl":
        with guarded_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(json.dumps(record.to_dict(), ensure_ascii=False) + "\n" for record in records)
        return
    templates = [templates] if isinstance(templates, Template) else templates
    keys = keys or [None] * len(templates)
    named = _Names(language, translate and suffix == ".xlsx")
    layouts = [_Layout(template, key, language, named) for template, key in zip(templates, keys, strict=True)]
    with open_workbook(path, guarded=True) as book:
        if suffix == ".csv":
            _write_one_table(records, layouts, book)
        else:
            _write_sheets(records, layouts, book, language, named)


@dataclass(frozen=True)
class _Names:
    """Words the names of sheets, columns and statuses: for people if `translate`, or else for programs."""

    language: Language | None
    translate: bool

    def __call__(self, name: str, **values: object) -> str:
        return words(Message(f"headings.{name}", **values), self.language if self.translate else "en")

    def of_fields(self, template: Template) -> dict[str, str]:
        """People know a field by its label, unless another has it too."""
        labels = Counter(field.label for field in template.fields)
        return {
            field.name: field.label
            if self.translate and field.label and labels[field.label] == 1
            else field.name
            for field in template.fields
        }


class _Layout:
    """The columns of one template's records."""

    def __init__(self, template: Template, key: Key | None, language: Language | None, named: _Names) -> None:
        self.template, self.key, self.language = template, key, language
        self.statuses = {status: named(f"status_{status}") for status in get_args(Status)}
        self.headings = named.of_fields(template)
        self.before, self.after = list(template.fields), list[Field]()  # the score and the points
        if key:
            numbers = {field.task for field in template.fields}
            answers = {f.name for f in key.template.fields if f.replaces} | numbers | key.answer_fields
            self.before = [field for field in template.fields if field.name not in answers]
            self.after = [field for field in template.fields if field.name in answers]
        marks = (
            [named(SCORE), *(named("points", task=name) for name in _short_names(key.tasks))] if key else []
        )
        names = ([self.headings[field.name] for field in fields] for fields in (self.before, self.after))
        self.header = [
            *map(named, COLUMNS),
            *next(names),
            *marks,
            *next(names),
            *[named(HARMLESS)] * bool(key),
        ]

    def row(self, record: Record) -> list[Cell]:
        """The record's cells. Those of a failed page or a copy, which have no values, end after `COLUMNS`."""
        readings = record.fields if _has_values(record) else {}
        doubtful = [name for name, reading in readings.items() if reading.doubtful]
        review = "; ".join(filter(None, (words(record.reason, self.language), self._listed(doubtful))))
        style: Style = "failed" if record.status == "failed" else "plain"
        about = record.file, record.page, self.statuses[record.status], review
        cells = [Cell(content, style) for content in about]
        if not readings:
            return cells
        cells += [_cell(field, readings[field.name]) for field in self.before]
        if self.key:
            cells += self._marks(record, self.key, set(doubtful))
            cells += [_cell(field, readings[field.name]) for field in self.after]
            cells.append(
                Cell(self._listed(name for name, each in readings.items() if each.harmless), "muted")
            )
        return cells

    def _listed(self, names: Iterable[str]) -> str:
        return ", ".join(self.headings[name] for name in names)

    def _marks(self, record: Record, key: Key, doubtful: set[str]) -> list[Cell]:
        points = [Cell(record.points.get(task.name), _style(task.name in doubtful)) for task in key.tasks]
        # A doubtful replacement that was read as blank, or for another task, may yet change an answer.
        bearing = {field.name for field in (*self.after, key.variant_field) if field}
        return [Cell(record.score, _style(record.score is None or bool(doubtful & bearing))), *points]


def _short_names(tasks: list[Field]) -> list[str]:
    """The tasks' numbers or, if those do not tell them apart, their names."""
    numbers = [re.sub(".*[^0-9]", "", task.name) for task in tasks]
    return numbers if all(numbers) and len(set(numbers)) == len(tasks) else [task.name for task in tasks]


def _has_values(record: Record) -> bool:
    return record.status != "failed" and not record.copy_of


def _style(doubtful: bool) -> Style:
    return "doubtful" if doubtful else "plain"


def _cell(field: Field, reading: FieldReading) -> Cell:
    """Numbers, dates and marks on a scale as such. Digits are a code, and stay text."""
    value = reading.value
    cell = Cell(value, "muted" if reading.harmless else _style(reading.doubtful))
    if isinstance(value, bool):
        return cell
    if field.type == "number" and (padded := re.fullmatch("(-?)0+([0-9]+)(,[0-9]+)?", value)):
        number = typed("".join(padded.groups("")))
        digits = padded.end(2) - padded.end(1)
        return cell if isinstance(number, str) else replace(cell, content=number, digits=digits)
    scale = field.type == "choice" and not field.multiple and all(map(_PLAIN_NUMBER.fullmatch, field.one_of))
    wanted = datetime.date if field.type == "date" else Decimal if scale or field.type == "number" else None
    return replace(cell, content=content) if wanted and isinstance(content := typed(value), wanted) else cell


def _write_one_table(records: Iterable[Record], layouts: list[_Layout], book: Workbook) -> None:
    """Programs read a CSV as one table, so templates share it, and the columns that they name alike."""
    mixed = len(layouts) > 1
    own = [_numbered(layout.header) for layout in layouts]
    columns = list(dict.fromkeys(column for each in own for column in each))
    header = [name for name, _ in columns]
    sheet = book.sheet("", [*header[: len(COLUMNS)], *[TEMPLATE] * mixed, *header[len(COLUMNS) :]])
    for record in records:
        cells = dict(zip(own[record.template], layouts[record.template].row(record), strict=False))
        row: list[Cell | Content] = [cells.get(column) for column in columns]
        if mixed:
            row.insert(len(COLUMNS), record.template_name if record.status != "failed" else "")
        sheet.add(row)


def _numbered(header: list[str]) -> list[tuple[str, int]]:
    """Each name with how often it came before: a field may be named like a column of points."""
    counters: dict[str, count[int]] = defaultdict(count)
    return [(name, next(counters[name])) for name in header]


def _write_sheets(
    records: Iterable[Record],
    layouts: list[_Layout],
    book: Workbook,
    language: Language | None,
    named: _Names,
) -> None:
    def said(code: str, **values: object) -> str:
        return words(Message(f"exam.{code}", **values), language)

    mixed = len(layouts) > 1
    sheets, tallies = [], {}
    for index, layout in enumerate(layouts):
        alone = said("pupils_sheet") if layout.key else named("forms")
        name = Path(layout.template.file).stem if mixed else alone
        sheets.append(book.sheet(name, layout.header))
        if layout.key:
            header = said("tasks_header").split(";")
            for number in range(1, COMMONEST + 1):
                header += [said("wrong_answer", number=number), said("wrong_count", number=number)]
            title = said("tasks_sheet") + f" {name}" * mixed
            tallies[index] = Tally(layout.key), book.sheet(title, header)
    # These two are made only if they are needed.
    failures = cache(lambda: book.sheet(said("others_sheet"), list(map(named, COLUMNS))))
    pages = cache(lambda: book.sheet(named("pages"), list(map(named, ledger.HEADER))))
    for record in records:
        sheet = failures() if mixed and record.status == "failed" else sheets[record.template]
        sheet.add(layouts[record.template].row(record))
        if record.template in tallies and _has_values(record):
            tallies[record.template][0].add(record.fields)
        for line in ledger.lines(record) if record.blanks or record.pages[1:] else ():
            pages().add(words(each, language) if isinstance(each, Message) else each for each in line)
    for tally, sheet in tallies.values():
        _write_tasks(tally, sheet)


def _write_tasks(tally: Tally, sheet: Worksheet) -> None:
    for task in tally.tasks():
        counts = task.points, task.pupils, task.right, Cell(task.share, percent=True), task.partly, task.blank
        wrong = [each for pair in task.wrong for each in pair]
        sheet.add([typed(task.variant), task.label or task.task, task.answer, *counts, *wrong])
