"""What `bukva read` has read, as text, JSON Lines or a table, on standard output or in a file."""

import io
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from bukva.cli.common import Failures, printable, say
from bukva.errors import InputError
from bukva.messages import Message, code_of, words
from bukva.results import Alternative, Character, Reading
from bukva.runtime.files import guarded_path

Result = Reading | InputError


def reported(results: Iterable[Result], failures: Failures, *, doubts: bool) -> Iterator[Result]:
    """The same results, with a line on standard error for each failure and, with `doubts`, each doubt."""
    for result in results:
        if isinstance(result, InputError):
            failures(result)
        yield result
        if doubts and isinstance(result, Reading) and result.doubtful:
            say(f"{words(_place(result))}: {words(_doubt(result))}")


def print_readings(results: Iterator[Result], format: str, named: bool) -> None:
    """`named` is whether plain text says which file each reading is of."""
    if format != "csv":
        _write_lines(results, sys.stdout, format, named)
        return
    from bukva.api.tables import LISTED_COLUMNS, listed_row
    from bukva.runtime.workbook import CsvSheet

    first = next(results)  # a wrong call fails before anything is printed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")
    if not sys.stdout.isatty():
        sys.stdout.write("\N{BYTE ORDER MARK}")  # or Excel would not take it for UTF-8
    sheet = CsvSheet(sys.stdout)
    for row in chain([LISTED_COLUMNS], map(listed_row, chain([first], results))):
        sheet.add(row)


def save_readings(results: Iterable[Result], output: Path, format: str, named: bool) -> None:
    """Write `output`, unless nothing could be read."""
    if format == "csv":
        from bukva.api.tables import write_readings

        write_readings(_unless_all_failed(results, output), output)
    else:
        with guarded_path(output) as temporary, temporary.open("w", encoding="utf-8") as file:
            _write_lines(_unless_all_failed(results, output), file, format, named)
    say(Message("cli.wrote", file=output))


def _write_lines(results: Iterable[Result], file: IO[str], format: str, named: bool) -> None:
    for result in results:
        if format == "json":
            file.write(json.dumps(_record(result), ensure_ascii=False) + "\n")
        elif isinstance(result, Reading) and named:
            gap = "\n" if "\n" in result.text else " "
            file.write(f"{printable(_place(result))}:{gap}{result.text}\n")
        elif isinstance(result, Reading):
            file.write("\f" * (result.page > 1) + result.text + "\n")


def _unless_all_failed(results: Iterable[Result], output: Path) -> Iterator[Result]:
    read = False
    for result in results:
        read |= isinstance(result, Reading)
        yield result
    if not read:
        raise InputError(output, Message("cli.nothing_read"))


def _record(result: Result) -> dict[str, object]:
    if isinstance(result, Reading):
        return result.to_dict()
    return {"file": result.file, "error": result.cause, "code": code_of(result)}


def _place(reading: Reading) -> str:
    return Message("cli.page_of", file=reading.file, page=reading.page) if reading.page > 1 else reading.file


def _doubt(reading: Reading) -> str:
    if len(reading.characters) == 1:
        guesses: tuple[Character | Alternative, ...] = (
            reading.characters[0],
            *reading.characters[0].alternatives,
        )
        shown = ", ".join(f"{guess.text} {guess.confidence:.2f}" for guess in guesses)
        return Message("cli.doubtful_character", guesses=shown)
    if count := sum(character.doubtful for character in reading.characters):
        return Message("cli.doubtful_characters", count=count, total=len(reading.characters))
    return Message("cli.doubtful")
