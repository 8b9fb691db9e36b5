"""Checks a field's `pattern` before it is compiled: `regex` unrolls repeats, so a short one can fill the memory."""

import re

import regex

from bukva.forms.template.entry import refusal

MAX_UNROLLED = 20_000  # characters and classes; so many compile in a few hundredths of a second

_REPEAT = r"\{(?P<least>[0-9]*)(?:,[0-9]*)?\}|(?P<plus>\+)"
_TOKEN = re.compile(rf"{_REPEAT}|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\]|.", re.DOTALL)
# With comments, free spacing or nested sets, a bracket need not be what it seems.
_ODD_SYNTAX = re.compile(r"\(\?(?:#|[\w-]*(?:x|V1))|\[:[^\]]*[^\w^:\]]")


def check_pattern(pattern: str) -> None:
    if _unrolled(pattern) > MAX_UNROLLED:
        raise refusal("pattern_too_large", limit=MAX_UNROLLED)
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise refusal("bad_pattern", detail=" ".join(str(error).split())) from error


def _unrolled(pattern: str) -> int:
    """At least the pattern's size with each repeat written out its least number of times, and once more."""
    if _ODD_SYNTAX.search(pattern):
        return _unrolled_at_worst(pattern)
    groups = [[0]]  # the sizes of the items in each open group
    for token in _TOKEN.finditer(pattern):
        if token["least"] or token["plus"]:
            groups[-1][-1] *= int(token["least"] or 1) + 1
        elif token[0] == "(":
            groups.append([0])
        elif token[0] == ")" and len(groups) > 1:
            size = sum(groups.pop())
            groups[-1].append(size + 1)
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))


def _unrolled_at_worst(pattern: str) -> int:
    """As if every repeat lay within the next."""
    size = 1
    for least in re.findall(r"\+|\{((?:[0-9\s]|#.*)*)", pattern):
        size *= int("".join(re.sub("#.*", "", least).split()) or 1) + 1
    return size
