"""What each type of field may hold: the rules, and a value as written, as put out and as typed."""

import datetime
import operator
import re
from collections.abc import Iterable

import regex

from bukva.alphabet import composed, to_cyrillic
from bukva.decode.language import NAMES
from bukva.errors import UsageError
from bukva.forms import keyboard
from bukva.forms.dates import date_of, date_parts
from bukva.forms.template import SEPARATOR, Field, tidy
from bukva.messages import Message

PATTERN_SECONDS = 0.05  # a pattern that backtracks for longer than this does not match
MAX_TYPED = 1000  # characters; a line across A4 holds 40
LAST_UNCHECKED_SNILS = 1_001_998  # the numbers up to this were issued without check digits
NAME_TYPES = NAMES  # each has statistics of its own

_INN_WEIGHTS = (3, 7, 2, 4, 10, 3, 5, 9, 4, 6, 8)
_NAME = r"(?![ЬЪ])[Ѐ-ӿ]+([ '-]+[Ѐ-ӿ]+)*"
_SHAPES = {
    kind: (re.compile(shape), Message(f"values.{rule}"))
    for kind, shape, rule in (
        ("letters", r"[^\W\d_]+([ -]+[^\W\d_]+)*", "not_letters"),
        *((kind, _NAME, "not_name") for kind in NAME_TYPES),
        ("latin", r"[A-Z]+([ '-]+[A-Z]+)*", "not_latin"),
        ("digits", r"[0-9]+", "not_digits"),
        ("number", r"-?[0-9]+(,[0-9]+)?", "not_number"),
        ("inn", r"[0-9]{10}|[0-9]{12}", "inn_length"),
        ("snils", r"[0-9]{11}", "snils_length"),
        ("phone", r"(\+?[0-9 -]*\(|\(\+)[0-9 -]+\)[0-9 -]+|\+?[0-9 -]+", "not_phone"),
        ("email", r"(?ai)[\w%+-]+(\.[\w%+-]+)* ?@ ?([A-Z0-9]+(-+[A-Z0-9]+)*\. ?)+[A-Z]{2,}", "not_email"),
    )
}
# Russian with its country, its area or neither; or foreign. A lost or added digit then shows.
_PHONE = re.compile(r"(\+7|[78])[0-9]{10}|(?!89)[3489][0-9]{9}|[1-9][0-9]{4,6}|\+[1-689][0-9]{7,14}")
_BIRTH = re.compile("рожд|rozhd|birth|born", re.IGNORECASE)
_TICKED = {tidy(word) for word in ("1", "true", "yes", "y", "да", "д", "x", "v", "+", "истина", "✓", "lf")}
_UNTICKED = {tidy(word) for word in ("", "0", "false", "no", "n", "нет", "н", "-", "ложь", "ytn")}
# Made once: the decoder asks about many readings of each field.
_REQUIRED, _NOT_DATE, _UNREAL_DATE, _SHORT_YEAR, _CHECK_DIGIT, _ZEROS, _UNLISTED = (
    Message(f"values.{rule}")
    for rule in ("required", "not_date", "unreal_date", "short_year", "check_digit", "zeros", "unlisted")
)

Value = str | bool


class BrokenRule(UsageError):
    """A typed value breaks its field's rule. `value` is what it would be stored as."""

    def __init__(self, rule: str, value: Value) -> None:
        super().__init__(rule)
        self.value = value


def broken_rule(field: Field, written: str) -> str:
    """The rule that the characters `written` in the field break, or ""."""
    if not written:
        return _REQUIRED if field.required else ""
    if rule := _broken_by_type(field, written):
        return rule
    if field.pattern and not any(matches(field.pattern, text) for text in {written, _bare(field, written)}):
        return Message("values.pattern", pattern=field.pattern)
    names = names_of(field, written) if field.type == "choice" else [written]
    if field.one_of and any(_listed(field, name) is None for name in names):
        return _UNLISTED
    return ""


def _broken_by_type(field: Field, written: str) -> str:
    if field.type == "date":
        if not (parts := date_parts(written)):
            return _NOT_DATE
        if not _date(field, written):
            return _UNREAL_DATE
        # In the cells of DDMMYYYY, 140319 may as well be 14.03.19.. with its end lost.
        unfinished = len(field.cells) == 8 and parts[2] in ("19", "20") and "." not in written
        return _SHORT_YEAR if unfinished else ""
    if field.type not in _SHAPES:
        return ""
    shape, rule = _SHAPES[field.type]
    if not field.alphabet and not shape.fullmatch(written):
        return rule
    if field.type == "phone" and not field.pattern and not _PHONE.fullmatch(_bare(field, written)):
        return rule
    if field.type in ("inn", "snils"):
        if not written.strip("0"):
            return _ZEROS
        if not (_inn if field.type == "inn" else _snils)(written):
            return _CHECK_DIGIT
    return ""


def matches(pattern: str, written: str, *, partly: bool = False) -> bool:
    """Whether `written` fits the pattern or, `partly`, begins something that does."""
    compiled = regex.compile(pattern, regex.IGNORECASE)
    try:
        # The range А-Я leaves out Ё, which few who write it intend.
        spellings = {written, written.replace("Ё", "Е")}
        return any(compiled.fullmatch(text, partial=partly, timeout=PATTERN_SECONDS) for text in spellings)
    except TimeoutError:
        return False


def value_of(field: Field, written: str) -> str:
    """The value to put out: a date in ISO, a phone bare, an address in small letters, a word as it is listed."""
    if field.type == "date" and (date := _date(field, written)):
        return date.isoformat()
    if field.type == "choice":
        return chosen(field, [_listed(field, name) or name for name in names_of(field, written)])
    if field.type == "email":
        return written.replace(" ", "").lower()
    if field.type == "phone":
        return _bare(field, written)
    return _listed(field, written) or written


def written_form(field: Field, value: str) -> str:
    """Characters that give `value`: those in the cells, but for a date's or a phone's signs and short year."""
    iso = re.fullmatch(r"([0-9]{4})-([0-9]{2})-([0-9]{2})", value)
    if iso and field.type == "date":
        return "".join(reversed(iso.groups()))
    return value.upper() if field.type == "email" else value


def chosen(field: Field, names: Iterable[str]) -> str:
    """The value of a choice in which the boxes `names` are marked."""
    places = {name: place for place, name in enumerate(field.one_of)}
    return SEPARATOR.join(sorted(dict.fromkeys(names), key=lambda name: places.get(name, len(places))))


def names_of(field: Field, value: str) -> list[str]:
    """The boxes that a choice's value names. Of several, typed, "B, C", "B; C", "B C" and "BC" are alike."""
    if not (value and field.multiple) or _listed(field, value):
        return [value] if value else []
    rest, found = tidy(value).replace("Ё", "Е"), list[str]()
    longest_first = sorted(_spellings(field), key=len, reverse=True)  # a name may hold a comma or a space
    while rest := rest.lstrip(",; "):
        if (spelling := next((name for name in longest_first if rest.startswith(name)), None)) is None:
            return [*found, rest]
        found.append(_spellings(field)[spelling])
        rest = rest.removeprefix(spelling)
    return found


def parse_typed(field: Field, typed: Value) -> Value:
    """The value that a person means by `typed`.

    Raises `BrokenRule` if the field may not hold it though the paper might, and `UsageError` if no paper does.
    """
    text = " ".join(composed(str(typed)).split())
    if len(text) > MAX_TYPED or not text.isprintable():
        raise UsageError(Message("values.unprintable", limit=MAX_TYPED))
    if field.is_yes_or_no:
        if tidy(text) not in _TICKED | _UNTICKED:
            raise UsageError(Message("values.yes_or_no"))
        if field.required and tidy(text) in _UNTICKED:
            raise BrokenRule(_REQUIRED, False)
        return tidy(text) in _TICKED
    if field.type != "barcode":
        text = _in_its_script(field, _as_written(field, text))
    rule = broken_rule(field, text)
    if rule and rule != _SHORT_YEAR:
        raise BrokenRule(rule, value_of(field, text))
    return value_of(field, text)


def _as_written(field: Field, typed: str) -> str:
    """Typed text in the characters that the reader would give."""
    text = re.sub("[‐-―−]", "-", typed.upper()).replace("’", "'")
    if field.type == "number":
        # The key that gives a comma or a point in one layout gives Б, Ю, ? or / in the other.
        text = re.sub("(?<=[0-9])[БЮ?](?=[0-9])|[.]", ",", text.replace(" ", "")).removeprefix("+")
    elif field.type in ("digits", "inn", "snils") and not field.alphabet:
        text = re.sub("[ -]", "", text)
    elif field.type == "phone":
        text = text.replace(".", " ")
    return text


def _in_its_script(field: Field, text: str) -> str:
    """`text` in the script that the field wants. Raises if it was typed with the other layout on."""
    if not (keyboard.LATIN.search(text) or keyboard.CYRILLIC.search(text) or field.one_of):
        return text
    cyrillic, latin = to_cyrillic(text), keyboard.to_latin(text)
    russian, english = keyboard.on_russian_layout(text), keyboard.on_english_layout(text)
    if field.one_of or field.pattern:  # the rule says what was meant
        alike = [each for each in (text, cyrillic, latin) if not broken_rule(field, each)]
        slips = [each for each in (russian, english) if each != text and not broken_rule(field, each)]
        if field.one_of and alike and slips and text not in field.one_of:
            meant = dict.fromkeys(value_of(field, each) for each in (alike[0], slips[0]))
            if len(meant) > 1:
                raise UsageError(Message("values.either_layout", **dict(zip("ab", meant, strict=True))))
        if (field.one_of and (alike or slips)) or (alike and not slips):
            return (alike or slips)[0]
    if field.is_latin or field.alphabet.lower() == "latin":
        if keyboard.CYRILLIC.search(latin) or not keyboard.LATIN.search(text):
            raise UsageError(Message("values.russian_layout", meant=english))
        return latin
    if field.type in (*NAME_TYPES, "letters"):
        # Of look-alikes alone, CTKBY is СЕЛИН with the English layout on, and not СТКВУ.
        all_latin = len(keyboard.LATIN.findall(text)) > 1 and not keyboard.CYRILLIC.search(text)
        if all_latin or keyboard.LATIN.search(cyrillic):
            raise UsageError(Message("values.english_layout", meant=russian))
        return cyrillic
    if (settled := keyboard.in_one_script(text)) is None:
        raise UsageError(Message("values.mixed_script"))
    if field.type == "text" and keyboard.seems_russian(text):
        raise BrokenRule(Message("values.english_layout", meant=russian), settled)
    return text if field.type == "date" and date_parts(text) else settled


def _bare(field: Field, written: str) -> str:
    """`written` without the signs that only lay a date or a phone number out."""
    if field.type == "phone":
        return re.sub("[ ()-]", "", written)
    date = _date(field, written) if field.type == "date" else None
    return f"{date:%d%m%Y}" if date else written


def _date(field: Field, written: str) -> datetime.date | None:
    return date_of(written, past=bool(_BIRTH.search(field.name + field.label)))


def _inn(written: str) -> bool:
    """A firm's ends in one check digit, and a person's in two, each of all the digits before it."""
    if not re.fullmatch("[0-9]{10}|[0-9]{12}", written):
        return False
    digits = [int(digit) for digit in written]
    return all(
        sum(map(operator.mul, digits, _INN_WEIGHTS[-at:])) % 11 % 10 == digits[at]
        for at in ((9,) if len(digits) == 10 else (10, 11))
    )


def _snils(written: str) -> bool:
    if not re.fullmatch("[0-9]{11}", written):
        return False
    total = sum(int(digit) * (9 - place) for place, digit in enumerate(written[:9]))
    return int(written[:9]) <= LAST_UNCHECKED_SNILS or total % 101 % 100 == int(written[9:])


def _listed(field: Field, written: str) -> str | None:
    """The word of `one_of` that `written` spells. People write Е for Ё."""
    if not field.one_of:
        return None
    if field.type == "choice" and written in field.one_of:  # two boxes may differ only in case or script
        return written
    spellings, spelt = _spellings(field), to_cyrillic(written.upper())
    return spellings.get(spelt) or spellings.get(spelt.replace("Ё", "Е"))


def _spellings(field: Field) -> dict[str, str]:
    if "spellings" not in field.__dict__:  # kept on the field: hashing a long list for a cache is slow
        loose = {tidy(word).replace("Ё", "Е"): word for word in field.one_of}
        field.__dict__["spellings"] = loose | {tidy(word): word for word in field.one_of}
    spellings: dict[str, str] = field.__dict__["spellings"]
    return spellings
