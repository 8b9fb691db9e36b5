"""The rows of a CSV or text file, as people and spreadsheets save them."""

import csv
import io
from pathlib import Path

from bukva.errors import InputError, cause_of
from bukva.messages import Message
from bukva.runtime.files import read_text

Row = tuple[int, list[str]]  # a line's number and its cells


def read_rows(path: Path, encoding: str | None) -> list[Row]:
    return parse_rows(path, read_text(path, encoding))


def separator_of(text: str) -> str:
    """A comma, a semicolon, a tab, a bar or a space."""
    head = [line.strip(" ") for line in text[:20_000].splitlines() if line.strip()]
    # By lines, not characters: a label may be a comma. File names have spaces, so those come last.
    shares = {mark: sum(mark in line for line in head) / max(len(head), 1) for mark in ";\t|,"}
    return max(shares, key=shares.__getitem__) if max(shares.values()) > 0.4 else " "


def parse_rows(path: Path, text: str) -> list[Row]:
    """The rows that are neither empty nor comments."""
    reader = csv.reader(io.StringIO(text), delimiter=separator_of(text), skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(
            path, Message("datasets.in_line", line=reader.line_num, cause=cause_of(error))
        ) from error
    return [(line, cells) for line, cells in rows if any(cells) and not " ".join(cells[:1]).startswith("# ")]
