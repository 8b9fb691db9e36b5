"""Finds which cell of a key answers which task of which variant, however the teacher laid it out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bukva.forms.exam.headings import ExamFields, Role, role_of, variant_in_title
from bukva.forms.exam.key_table import KeyCell, Refusal
from bukva.forms.template import Field

Rows = list[list[KeyCell]]
_TITLE = re.compile(r"ключ|ответ|работ|тест|класс|экзамен|key|answer|test|exam|^sep=|^#", re.IGNORECASE)
_MORE_ANSWERS = re.compile(
    r"ответ|вар|балл|поряд|answer|variant|[0-9]|^$", re.IGNORECASE
)  # not a column of notes
_ITEM = re.compile(r"№? ?([0-9]{1,3})(?:[.:] | ?\) ?| [-–—] |[-–—.:](?=[^\W\d])| )(.+)")  # "1) 37,5"


class Entry(NamedTuple):
    variant: KeyCell | None  # its heading; None if the key has no variants
    task: Field
    answer: KeyCell
    rules: dict[Role, KeyCell]  # what the lines of points and of order say of it


def entries(rows: Rows, exam: ExamFields) -> Iterator[Entry]:
    """Every answer of the key, whose filled cells are `rows`."""
    blocks: list[tuple[KeyCell | None, Rows]] = [(None, [])]
    for row in rows:
        heads = variant_in_title(row[0].text)
        if heads and len(row) == 1:
            blocks.append((row[0], []))
        else:
            blocks[-1][1].append(row)
    if blocks[1:] and len(blocks[0][1]) < 2:  # a title above the first variant
        del blocks[0]
    for variant, block in blocks:
        if block:
            yield from (entry._replace(variant=entry.variant or variant) for entry in _block(block, exam))


def _block(rows: Rows, exam: ExamFields) -> Iterator[Entry]:
    if max(map(len, rows)) == 1:
        return _list([row[0] for row in rows], None, exam)
    grid = _grid(rows, exam)
    turned = [list(line) for line in zip(*grid, strict=True)]
    roles = [role_of(cell.text) for cell in grid[0]]
    others = [cell.text for cell, role in zip(grid[0], roles, strict=True) if role is None]
    if "task" in roles and roles.count("answers") == 1 and not any(map(_MORE_ANSWERS.search, others)):
        return _long(grid, roles, exam)
    for lines in (grid, turned):
        if len(lines) == 1 or all(variant_in_title(line[0].text) for line in lines):
            return _lists(lines, exam)
    for lines in (turned, grid):
        found = [tuple(exam.find(cell.text)) for cell in lines[0][: 2 if len(lines) == 2 else None]]
        if all(found) and len(set(found)) == len(found):  # the corner too is a task's heading
            return _table([[KeyCell("", *line[0][1:]), *line] for line in lines], exam)
    if "task" in roles[1:] and roles[0] not in ("task", "variant"):
        turned.insert(0, turned.pop(roles.index("task")))
        grid = [list(line) for line in zip(*turned, strict=True)]
    return _table(grid if _tasks_run_across(grid, turned, exam) else turned, exam)


def _grid(rows: Rows, exam: ExamFields) -> Rows:
    """The table as a rectangle, without the titles above it, the notes below and empty columns."""
    width = max(map(len, rows))
    top = next(number for number, row in enumerate(rows) if 2 * len(row) > width or _is_task(row, exam))
    body = [row for row in rows[top:] if len(row) > 1 or row is rows[top] or exam.find(row[0].text)]
    columns = sorted({cell.column for row in body for cell in row})
    filled = {(cell.row, cell.column): cell for row in rows for cell in row}
    grid = [[filled.get((row[0].row, x), KeyCell("", row[0].row, x)) for x in columns] for row in body]
    above = filled.get((grid[0][0].row - 1, columns[0]))
    if not grid[0][0].text and above and role_of(above.text):  # a corner merged down over two rows
        grid[0][0] = above
    return grid


def _is_task(row: list[KeyCell], exam: ExamFields) -> bool:
    return len(row) > 1 and bool(exam.find(row[0].text))


def _tasks_run_across(grid: Rows, turned: Rows, exam: ExamFields) -> bool:
    """Whether the first row holds the tasks' headings, rather than the first column."""
    across, down = (
        [line[0].text for line in lines[1:] if any(cell.text for cell in line[1:])]
        for lines in (turned, grid)
    )

    def named(tasks: list[str], others: list[str]) -> int:
        lines = sum(bool(variant_in_title(text) or role_of(text) not in (None, "note")) for text in others)
        return lines + sum(map(exam.is_named, tasks))

    def numbered(texts: list[str]) -> int:
        return sum(bool(re.search("[0-9]", text)) for text in texts)

    wide, tall, whole = numbered(across), numbered(down), len(exam.answers)
    corner = role_of(grid[0][0].text)
    for for_across, for_down in (
        (named(across, down), named(down, across)),
        (tall < 2 and exam.variant is None, wide < 2 and exam.variant is None),
        (wide == whole, tall == whole),
        (not tall, not wide),
        # The corner names the column below it, but some write it for the row; and tasks outnumber variants.
        (corner != "task" and wide >= tall, corner != "variant" and tall >= wide),
    ):
        if for_across != for_down:
            return for_across > for_down
    raise Refusal(grid[0][0], "which_way", across=wide, down=tall)


def _table(lines: Rows, exam: ExamFields) -> Iterator[Entry]:
    """The first line holds the tasks' headings, and each other a variant or a rule under its own heading."""
    variants: list[tuple[list[KeyCell], dict[Role, list[KeyCell]]]] = []
    rules: dict[Role, list[list[KeyCell]]] = {"points": [], "order": [], "any_order": []}
    for line in lines[1:]:
        role = role_of(line[0].text)
        if role in rules:
            rules[role].append(line)
            if variants:
                variants[-1][1][role] = line
        elif role not in ("note", "task") and any(cell.text for cell in line[1:]):
            variants.append((line, {}))
    common = {role: found[0] for role, found in rules.items() if len(found) == 1}
    answered = [place for place in range(1, len(lines[0])) if any(line[place].text for line, _ in variants)]
    for place in range(min(answered, default=1), max(answered, default=0) + 1):  # a gap is a lost answer
        heading = lines[0][place]
        if role_of(heading.text) == "note" or not (place in answered or exam.find(heading.text)):
            continue
        task = _task(heading, exam)
        for line, own in variants:
            named = line[0] if len(variants) > 1 or (line[0].text and not role_of(line[0].text)) else None
            said = {role: cells[place] for role, cells in (common | own).items()}
            yield Entry(named, task, line[place], said)


def _long(grid: Rows, roles: list[Role | None], exam: ExamFields) -> Iterator[Entry]:
    """A row for each answer, under headings in any order. An empty variant is the one above, as if merged."""
    rows = [{role: cell for role, cell in [*zip(roles, row, strict=True)][::-1] if role} for row in grid[1:]]
    answered = [place for place, cells in enumerate(rows) if cells["answers"].text]
    variant = None
    for place, cells in enumerate(rows[: max(answered, default=-1) + 1]):
        variant = (
            cells["variant"] if "variant" in cells and (cells["variant"].text or not variant) else variant
        )
        lost = place > answered[0] and exam.find(cells["task"].text)
        if lost or (cells["answers"].text and role_of(cells["task"].text) != "note"):
            yield Entry(variant, _task(cells["task"], exam), cells["answers"], cells)


def _lists(lines: Rows, exam: ExamFields) -> Iterator[Entry]:
    for line in lines:
        variant = line[0] if variant_in_title(line[0].text) else None
        yield from _list([cell for cell in line[bool(variant) :] if cell.text], variant, exam)


def _list(cells: list[KeyCell], variant: KeyCell | None, exam: ExamFields) -> Iterator[Entry]:
    """Answers one after another, numbered or in the template's order."""
    tasks = exam.answers
    word_first = len(cells) == len(tasks) and tasks[0].type not in ("digits", "number", "choice")
    while cells and _TITLE.search(cells[0].text) and not (word_first or _ITEM.fullmatch(cells[0].text)):
        cells = cells[1:]
    items = [_ITEM.fullmatch(cell.text) for cell in cells]
    numbers = [int(item[1]) for item in items if item]
    if numbers[1:] and 2 * len(numbers) > len(cells) and numbers[0] == 1:
        for cell, item in zip(cells, items, strict=True):
            if not item:
                raise Refusal(cell, "no_number")
            yield Entry(variant, _task(cell._replace(text=item[1]), exam), cell._replace(text=item[2]), {})
        return
    if len(cells) > len(tasks):
        raise Refusal(cells[len(tasks)], "too_many_answers", answers=len(cells), tasks=len(tasks))
    for place, (task, cell) in enumerate(zip(tasks, cells, strict=False)):
        gap = place and cell.row + cell.column > cells[place - 1].row + cells[place - 1].column + 1
        if gap and len(cells) < len(tasks):  # an answer may be left out there, which would shift the rest
            raise Refusal(cell, "gap_in_list")
        yield Entry(variant, task, cell, {})


def _task(heading: KeyCell, exam: ExamFields) -> Field:
    if not heading.text:
        raise Refusal(heading, "no_heading")
    found = exam.find(heading.text)
    if len(found) != 1:
        names = ", ".join(field.name for field in found[:5])
        raise Refusal(heading, "several_fields" if found else "no_field", names=names)
    return found[0]
