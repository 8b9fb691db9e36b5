"""The values of a `one_of` file, as typed in an editor or saved from a column in Excel."""

import csv
import re

from bukva.errors import InputError
from bukva.messages import Message
from bukva.runtime.files import FilePath, read_text

MAX_WORDS = 1_000_000  # three times as many as there are Russian surnames
MAX_WORD = 1000  # characters, as for any value


def read_word_list(path: FilePath) -> list[str]:
    """One value a line. Excel's quotes and empty columns are no part of it; a comma within it is."""
    lines = read_text(path).splitlines()
    if len(lines) > MAX_WORDS:
        raise InputError(path, Message("template.too_many_words", limit=MAX_WORDS))
    words = []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_WORD:
            raise InputError(path, Message("template.long_word", line=number, limit=MAX_WORD))
        line = line.strip(" \t;,\N{NO-BREAK SPACE}")
        if re.search('[";\t]', line):
            columns = next(csv.reader([line], delimiter="\t" if "\t" in line else ";"))
            if len(columns) > 1:
                raise InputError(path, Message("template.several_columns", line=number, text=line[:60]))
            line = columns[0]
        if number > 1 or line != "sep=":  # Excel's hint at the separator, which has been stripped
            words.append(line)
    return words
