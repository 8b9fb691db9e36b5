"""Keeps users' text from turning into a spreadsheet formula."""

import re

_HARMLESS = re.compile(r"[-+]?\d+([.,]\d+)?|-+")


def as_text(value: str) -> str:
    """`value`, behind an apostrophe if a spreadsheet would otherwise evaluate it."""
    risky = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return f"'{value}" if risky and not _HARMLESS.fullmatch(value) else value
