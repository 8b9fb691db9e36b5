"""A field's type and rules as a grammar for the decoder."""

import re
from functools import partial

import numpy as np

from bukva.alphabet import DIGITS, LATIN, LETTERS, Alphabet
from bukva.arrays import Floats
from bukva.datasets.lines.outputs import RAISED_POINT
from bukva.decode.beam import SIGN
from bukva.decode.grammar import Grammar, Rules, kind_of
from bukva.forms.template import Field
from bukva.forms.values import NAME_TYPES, broken_rule, matches, value_of
from bukva.recognise.recogniser import Recogniser

_CHARACTERS = {
    "letters": LETTERS + "-",
    **dict.fromkeys(NAME_TYPES, LETTERS + "-"),
    "latin": LATIN + "-",
    "email": LATIN + DIGITS + "@._-+",
    "number": DIGITS + ",-",
    "date": DIGITS + "./-Г",
    "phone": DIGITS + "+()-",
}
_STATISTICS = {  # for Russian words, and for Latin ones
    "text": ("russian", "english"),
    "latin": ("", "latin"),
    **{kind: (kind, "") for kind in ("letters", *NAME_TYPES)},
}
# What a sign is taken for. An INN or a SNILS has a fixed length, so a lost digit shows.
_SEPARATORS = dict.fromkeys(" .,-" + RAISED_POINT, "")
_ALIASES = {
    "number": {" ": "", ".": ",", RAISED_POINT: ",", "=": "-", "_": "-"},
    "digits": {" ": "", "-": ""},
    "inn": _SEPARATORS,
    "snils": _SEPARATORS,
    "date": {",": ".", RAISED_POINT: "."},
    "phone": {" ": "", ".": "-", RAISED_POINT: "-"},
    "email": {" ": "", ",": ".", RAISED_POINT: "."},
}
# Dashes fill unused cells, as on tax forms; one before a number is its sign.
_FILLER, _FILLER_AFTER_SIGN = re.compile("^[- ]+|[- ]+$"), re.compile("^(- ?){2,}|[- ]+$")
_FILLER_OF_NUMBER = re.compile("^-{2,}|,?-+$|(?<=[0-9]),$")
_LEADING_ZERO = re.compile("^-?0[0-9]"), 0.15  # 05 is more often 0,5 with a faint comma
_LONGEST_CODE, _UNEXPECTED = 20, 0.3
# How much likelier people are to write one given valid value than one given invalid value, and the share of all
# strings that are valid. Of checked codes 97 in 100 are copied rightly, and 1 string in 10 or 100 is valid.
_CHECKED, _LISTED, _SHAPED = (100.0, 0.1), (100.0, 0.02), (10.0, 1.0)


def grammar_of(field: Field, recogniser: Recogniser, alphabet: Alphabet = None) -> Grammar:
    """Raises `UsageError` if the model lacks what the field needs."""
    kind, known = field.type, recogniser.known
    if alphabet := alphabet or field.alphabet:
        characters = recogniser.resolve(alphabet)
    elif kind == "text":
        characters = tuple(one for one in known if one != RAISED_POINT and _suits(one, field))
    else:
        wanted = _CHARACTERS.get(kind, DIGITS)
        recogniser.resolve("latin" if field.is_latin else "letters" if wanted[0].isalpha() else "digits")
        characters = tuple(one for one in known if one in set(wanted))
    aliases = {RAISED_POINT: "."} | _ALIASES.get(kind, {})
    aliases = {
        sign: other for sign, other in aliases.items() if sign not in characters or other in characters
    }
    if field.one_of or field.pattern or kind in ("inn", "snils"):
        steering = _LISTED if field.one_of else _CHECKED
    else:
        steering = (1.0, 1.0) if kind == "text" else _SHAPED
    is_coded = (field.pattern or field.alphabet or field.one_of) and kind not in NAME_TYPES
    return Grammar(
        characters,
        *(("", "") if is_coded else _STATISTICS.get(kind, ("", ""))),
        tuple(aliases.items()),
        bool(field.pattern) or kind == "email",
        {"number": _FILLER_OF_NUMBER, "text": _FILLER_AFTER_SIGN}.get(kind, _FILLER),
        Rules(partial(broken_rule, field), partial(value_of, field), *steering),
        _expected(field.pattern, characters),
        _LEADING_ZERO if kind == "number" and not field.pattern else None,
    )


def _expected(pattern: str, characters: tuple[str, ...]) -> Floats:
    """Where the pattern takes only letters or only digits. Without this, a code of twins such as ОЗ034 would have
    more readings than a search can keep."""
    rows: list[list[float]] = []
    starts = [""]
    while pattern and len(rows) < _LONGEST_CODE:
        starts = [
            start + one
            for start in starts
            for one in (*characters, " ")
            if matches(pattern, start + one, partly=True)
        ]
        if not (kinds := {kind_of(start[-1]) for start in starts}):
            break
        rows.append([1.0 if kind in kinds or kind == SIGN else _UNEXPECTED for kind in range(4)])
        starts = (
            list({kind_of(start[-1]): start for start in starts}.values()) + starts[:: len(starts) // 2 + 1]
        )
    return np.array([*rows, [1.0] * 4])


def _suits(character: str, field: Field) -> bool:
    """A pattern or a list that names letters of one script alone rules the other out."""
    named = re.sub(r"\\p\{.*?\}|\\.|\(\?[a-zP]+", "", field.pattern) + "".join(field.one_of)
    latin, cyrillic = (bool(re.search(script, named, re.IGNORECASE)) for script in ("[a-z]", "[а-яё]"))
    if not character.isalpha() or not (field.pattern or field.one_of):
        return True
    return latin if character.isascii() else cyrillic or not latin
