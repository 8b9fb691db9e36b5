"""A date from the ways people write and type it."""

import datetime
import re

YEARS = range(1900, 2100)
YEARS_AHEAD = 10  # a two-digit year may lie this far in the future, as an expiry date does
_MONTHS = (
    "ЯНВ|JAN ФЕВ|FEB МАР|MAR АПР|APR МАЙ|МАЯ|MAY ИЮН|JUN ИЮЛ|JUL АВГ|AUG СЕН|SEP ОКТ|OCT НОЯ|NOV ДЕК|DEC"
)
_MONTH_NAME = re.compile("(?:" + "|".join(f"({names})" for names in _MONTHS.split()) + r")[^\W\d]*")
_GAP, _DAY, _MONTH = r'[-./, "«»]', r"(?P<day>[0-9]{1,2})", r"(?P<month>[0-9]{1,2})"
_NAME, _YEAR = r"(?P<month>[^\W\d]{3,})", r"(?P<year>[0-9]{4}|[0-9]{2})"
_FORMS = [
    re.compile(rf'["«]?{form} ?(?:ГОДА|Г)?\.?')
    for form in (
        rf"{_DAY}{_GAP}+{_MONTH}{_GAP}+{_YEAR}",
        rf"(?P<year>[0-9]{{4}})[-./]{_MONTH}[-./]{_DAY}",
        rf"(?P<day>[0-9]{{2}}){_GAP}*(?P<month>[0-9]{{2}}){_GAP}*{_YEAR}",
        rf"{_DAY}{_GAP}*{_NAME}{_GAP}*{_YEAR}",
        rf"{_NAME}{_GAP}*{_DAY}{_GAP}+{_YEAR}",
    )
]


def month_named(name: str) -> int:
    """The number of the month whose Russian or English name, in capitals, is `name`; 0 for another word."""
    match = _MONTH_NAME.fullmatch(name)
    return match.lastindex or 0 if match else 0


def date_parts(text: str) -> tuple[int, int, str] | None:
    """The day, the month and the year's digits, if `text`, in capitals, has the shape of a date."""
    for form in _FORMS:
        if match := form.fullmatch(text):
            month = match["month"]
            return int(match["day"]), int(month) if month.isdecimal() else month_named(month), match["year"]
    return None


def date_of(text: str, *, past: bool = False) -> datetime.date | None:
    """The real date that `text` spells.

    A two-digit year is the latest that is at most `YEARS_AHEAD` away or, if `past`, not in the future.
    """
    if not (parts := date_parts(text)):
        return None
    day, month, digits = parts
    year = int(digits)
    if len(digits) == 2:
        latest = datetime.date.today().year + (0 if past else YEARS_AHEAD)
        year = latest - (latest - year) % 100
    try:
        return datetime.date(year, month, day) if year in YEARS else None
    except ValueError:
        return None
