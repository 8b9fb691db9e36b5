"""Everything that bukva says to people, from a code into English or Russian words.

The code "forms.blank_page" is the table `[blank_page]` of `forms.toml` in this folder, with the keys `en` and
`ru`. They are format strings; `{count:form|forms}` and `{count:бланк|бланка|бланков}` give the noun that agrees.
"""

import locale
import os
import tomllib
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, Self

Language = Literal["en", "ru"]
FOLDER = Path(__file__).parent


class Message(str):
    """Its English words, which remember their code. Values may be messages too."""

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, /, **values: object) -> Self:
        plain = {name: v if isinstance(v, str | int | float) else str(v) for name, v in values.items()}
        message = super().__new__(cls, _phrase(code, plain, "en"))
        message.code, message.values = code, plain
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return from_data, (to_data(self),)


def words(said: object, language: Language | None = None) -> str:
    """A message or an error in `language`, by default the user's. Other text stays as it is."""
    said = getattr(said, "message", said)
    return (
        _phrase(said.code, said.values, language or user_language())
        if isinstance(said, Message)
        else str(said)
    )


def code_of(said: object) -> str:
    """The code of a message or an error; "" for other text."""
    said = getattr(said, "cause", None) or getattr(said, "message", said)
    return said.code if isinstance(said, Message) else ""


def joined(parts: list[str]) -> str:
    """Several messages as one, between semicolons."""
    return (
        Message("common.and", first=parts[0], rest=joined(parts[1:]))
        if parts[1:]
        else "".join(parts) and parts[0]
    )


def to_data(said: Any) -> Any:
    """A message as JSON's types, for storing. Other values stay as they are."""
    if not isinstance(said, Message):
        return said
    return [said.code, {name: to_data(value) for name, value in said.values.items()}]


def from_data(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    return Message(data[0], **{name: from_data(value) for name, value in data[1].items()})


def user_language() -> Language:
    """BUKVA_LANG if it is set, or else the system's language."""
    named = (os.environ.get(name) for name in ("BUKVA_LANG", "LC_ALL", "LC_MESSAGES", "LANG"))
    return (
        "ru"
        if (next(filter(None, named), None) or locale.setlocale(locale.LC_CTYPE)).lower()[:2] == "ru"
        else "en"
    )


@cache
def catalogue(area: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / f"{area}.toml").read_text("utf-8"))


def _phrase(code: str, values: dict[str, Any], language: Language) -> str:
    area, name = code.split(".")
    return _Phrasing(language).vformat(catalogue(area)[name][language], (), values)


class _Phrasing(Formatter):
    def __init__(self, language: Language) -> None:
        self.language = language

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return super().convert_field(
            words(value, self.language) if isinstance(value, Message) else value, conversion
        )

    def format_field(self, value: Any, spec: str) -> str:
        if "|" not in spec:
            text = format(value, spec)
            grouped = self.language == "ru" and "," in spec  # a comma is the decimal mark in Russian
            return text.replace(",", "\N{NO-BREAK SPACE}") if grouped else text
        nouns = spec.split("|")
        if self.language == "en":
            return nouns[0 if value == 1 else 1]
        last = 0 if 11 <= value % 100 <= 14 else value % 10
        return nouns[0 if last == 1 else 1 if 2 <= last <= 4 else 2]
