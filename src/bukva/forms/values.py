"""What each type of field may hold: the rules, and a value as written, as put out and as typed."""

import datetime
import re

import regex
from stdnum.ru import inn

from bukva.errors import UsageError
from bukva.forms.template import Field, tidy

YEARS = range(1900, 2100)
PATTERN_SECONDS = 0.05  # a pattern that backtracks for longer than this does not match
_SHAPES = {
    "letters": (r"[^\W\d_]+([ -]+[^\W\d_]+)*", "not letters, spaces and hyphens"),
    "digits": (r"[0-9]+", "not only digits"),
    "number": (r"-?[0-9]+(,[0-9]+)?", "not a number"),
    "date": (r"[0-9]{8}", "not a date of 8 digits"),
    "inn": (r"[0-9]{10}|[0-9]{12}", "an INN has 10 or 12 digits"),
    "snils": (r"[0-9]{11}", "a SNILS has 11 digits"),
}
_MONTHS = "ЯНВ|JAN ФЕВ|FEB МАР АПР|APR МАЙ|МАЯ|MAY ИЮН|JUN ИЮЛ|JUL АВГ|AUG СЕН|SEP ОКТ|OCT НОЯ|NOV ДЕК|DEC"
_TICKED = {tidy(word) for word in ("1", "true", "yes", "y", "да", "д", "x", "v", "+", "истина", "✓")}
_UNTICKED = {tidy(word) for word in ("", "0", "false", "no", "n", "нет", "н", "-", "ложь")}

Value = str | bool


class BrokenRule(UsageError):
    """A typed value breaks its field's rule. `value` is what it would be stored as."""

    def __init__(self, rule: str, value: Value) -> None:
        super().__init__(rule)
        self.value = value


def broken_rule(field: Field, written: str) -> str:
    """The rule that the characters `written` in the field break, or ""."""
    if not written:
        return "required, but blank" if field.required else ""
    shape, rule = _SHAPES.get(field.type, (".*", ""))
    if not field.alphabet and not re.fullmatch(shape, written):
        return rule
    if field.type == "date" and not _date(written):
        return "not a real date"
    if (field.type == "inn" and not inn.is_valid(written)) or (field.type == "snils" and not _snils(written)):
        return "wrong check digit"
    if field.pattern and not matches(field.pattern, written):
        return f"does not match the pattern {field.pattern}"
    if field.one_of and _listed(field, written) is None:
        return "not one of the allowed values"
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
    """The value to put out: a real date in ISO, a listed word as it is listed, anything else as written."""
    if field.type == "date" and (date := _date(written)):
        return date.isoformat()
    return _listed(field, written) or written


def written_form(field: Field, value: str) -> str:
    """The characters that stand in the cells for `value`."""
    iso = re.fullmatch(r"([0-9]{4})-([0-9]{2})-([0-9]{2})", value)
    return "".join(reversed(iso.groups())) if iso and field.type == "date" else value


def parse_typed(field: Field, typed: Value) -> Value:
    """The value that a person means by `typed`. Raises `BrokenRule` if the field may not hold it."""
    text = tidy(re.sub("[‐-―−]", "-", str(typed)))
    if len(text) > 1000 or not text.isprintable():
        raise UsageError("a value is at most 1000 printable characters")
    if field.type == "checkbox":
        if text not in _TICKED | _UNTICKED:
            raise UsageError("a checkbox is yes or no")
        if field.required and text in _UNTICKED:
            raise BrokenRule(broken_rule(field, ""), False)
        return text in _TICKED
    if field.type == "date":
        text = _typed_date(text)
    elif field.type == "number":
        text = text.replace(" ", "").replace(".", ",").removeprefix("+")
    elif field.type in ("digits", "inn", "snils") and not field.alphabet:
        text = re.sub("[ -]", "", text)
    if rule := broken_rule(field, text):
        raise BrokenRule(rule, value_of(field, text))
    return value_of(field, text)


def _typed_date(text: str) -> str:
    """DDMMYYYY from 1.2.2024, 01/02/2024, 2024-02-01 or 1 февраля 2024 г. The year needs four digits."""
    parts = re.findall(r"[0-9]+|[^\W\d_]{3,}", text.removesuffix("ГОДА"))
    if len(parts) != 3:
        return text
    for number, names in enumerate(tidy(_MONTHS).split(), 1):
        if re.match(names, parts[0]):
            parts[:2] = parts[1], parts[0]
        if re.match(names, parts[1]):
            parts[1] = str(number)
    day, month, year = reversed(parts) if len(parts[0]) == 4 else parts
    return f"{day:0>2}{month:0>2}{year}" if len(year) == 4 else text


def _date(written: str) -> datetime.date | None:
    if not (re.fullmatch("[0-9]{8}", written) and int(written[4:]) in YEARS):
        return None
    try:
        return datetime.date(int(written[4:]), int(written[2:4]), int(written[:2]))
    except ValueError:
        return None


def _snils(written: str) -> bool:
    if not re.fullmatch("[0-9]{11}", written):
        return False
    total = sum(int(digit) * (9 - place) for place, digit in enumerate(written[:9]))
    return total % 101 % 100 == int(written[9:])


def _listed(field: Field, written: str) -> str | None:
    """The word of `one_of` that `written` spells. People write Е for Ё."""
    if not field.one_of:
        return None
    if "spellings" not in field.__dict__:  # kept on the field: hashing a long list for a cache is slow
        loose = {tidy(word).replace("Ё", "Е"): word for word in field.one_of}
        field.__dict__["spellings"] = loose | {tidy(word): word for word in field.one_of}
    spellings: dict[str, str] = field.__dict__["spellings"]
    return spellings.get(written) or spellings.get(written.replace("Ё", "Е"))
