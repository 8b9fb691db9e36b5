"""A list of pictures' file names and their labels, as people and spreadsheets save it."""

from pathlib import Path, PureWindowsPath

from bukva.alphabet import composed
from bukva.datasets.dataset import OnError
from bukva.datasets.rows import parse_rows, separator_of
from bukva.errors import InputError
from bukva.imaging.folders import is_picture_name
from bukva.messages import Message

_LABEL_HEADS = {
    *("label", "class", "char", "character", "letter", "text"),
    *("метка", "класс", "буква", "символ", "текст"),
}


def names_a_picture(cell: str) -> bool:
    return is_picture_name(PureWindowsPath(cell).name)  # a path of either system


def parse_list(path: Path, text: str, on_error: OnError, *, strings: bool) -> list[tuple[str, str]]:
    """Each file's name with its label. Titles and the header name no picture.

    With `strings` a label may be empty, and one in the header's last column may hold the separator unquoted.
    """
    rows = parse_rows(path, text)
    naming = (
        index for index, (_, cells) in enumerate(rows) if cells[1:] and any(map(names_a_picture, cells))
    )
    if (first := next(naming, None)) is None:
        raise InputError(path, Message("datasets.empty_list"))
    file_column = [names_a_picture(cell) for cell in rows[first][1]].index(True)
    heads = [cell.lower() for cell in rows[first - 1][1]] if first else []
    headed = max((column + 1 for column, head in enumerate(heads) if head), default=0)
    filled = {column for _, cells in rows[first:] for column, cell in enumerate(cells) if cell}
    columns = [column for column, head in enumerate(heads) if head in _LABEL_HEADS]
    columns = columns or sorted(filled - {file_column}) or [file_column + 1]
    if len(columns) != 1:
        raise InputError(path, Message("datasets.no_label_column"))
    column, lines, separator, listed = columns[0], text.split("\n"), separator_of(text), []
    for line, cells in rows[first:]:
        name, label = (cells[at] if at < len(cells) else None for at in (file_column, column))
        if strings and any(cells[max(headed, column + 1, file_column + 1) :]):  # the label ran over
            unquoted = column == headed - 1 and '"' not in lines[line - 1]
            label = _rest_of(lines[line - 1], separator, column) if unquoted else None
        if name and names_a_picture(name) and label is not None and (label or strings):
            listed.append((name.replace("\\", "/"), " ".join(composed(label).split()) if strings else label))
        elif [cell.lower() for cell in cells] != heads:
            on_error(InputError(path, Message("datasets.bad_line", line=line)))
    return listed


def _rest_of(line: str, separator: str, column: int) -> str:
    """`line` from that column on."""
    return line.split(None if separator == " " else separator, column)[-1].strip().rstrip(separator)
