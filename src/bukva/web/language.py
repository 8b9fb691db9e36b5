"""The language of a request, in which the server's messages are answered."""

from contextvars import ContextVar

from bukva.messages import Language, words

HEADER = (
    "bukva-language"  # not Accept-Language: a program in a Russian browser still gets the documented English
)
language: ContextVar[Language] = ContextVar("language", default="en")


def said(message: object) -> str:
    return words(message, language.get())
