"""Puts an HTML page together from its files."""

import re

from bukva.web import STATIC

_INCLUDED = re.compile(r"<!-- (\S+\.html) -->")


def markup(name: str) -> str:
    """The page, with the files that a comment names, such as `<!-- */view.html -->`, in that comment's place."""
    return _INCLUDED.sub(lambda comment: _text(comment[1]), _text(name))


def _text(pattern: str) -> str:
    return "".join(file.read_text("utf-8") for file in sorted(STATIC.glob(pattern)))
