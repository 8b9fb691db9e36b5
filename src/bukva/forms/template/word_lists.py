"""The values of a `one_of` file, as typed in an editor or saved from a column in Excel."""

import csv

from bukva.errors import InputError
from bukva.forms.template.fields import Kind
from bukva.messages import Message
from bukva.runtime.files import FilePath, read_text

MAX_WORDS = 1_000_000  # three times as many as there are Russian surnames
MAX_WORD = 1000  # characters, as for any value
_SEPARATORS = {
    "choice": "\t",
    "text": "\t;",
    "number": "\t;",
    "barcode": "\t",
}  # where a value may hold the others


def read_word_list(path: FilePath, kind: Kind) -> list[str]:
    """One value a line, for a field of that type. Excel's quotes and empty columns are no part of a value."""
    lines = read_text(path).splitlines()
    if len(lines) > MAX_WORDS:
        raise InputError(path, Message("template.too_many_words", limit=MAX_WORDS))
    if long := next((number for number, line in enumerate(lines, 1) if len(line) > MAX_WORD), 0):
        raise InputError(path, Message("template.long_word", line=long, limit=MAX_WORD))
    stripped = (line.strip(" \t;,\N{NO-BREAK SPACE}") for line in lines)
    lines = [line for line in stripped if line and line != "sep="]  # Excel's hint at the separator
    for separator in _SEPARATORS.get(kind, "\t;,"):
        if lines and all(len(next(csv.reader([line], delimiter=separator))) > 1 for line in lines):
            raise InputError(path, Message("template.several_columns", text=" ".join(lines[0][:60].split())))
    return [line[1:-1].replace('""', '"') if line[0] == line[-1] == '"' else line for line in lines]
