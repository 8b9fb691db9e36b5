"""What people write in each type of field. Names are drawn from `russiannames`, as often as people bear them."""

import datetime
from functools import cache

import numpy as np

from bukva.alphabet import DIGITS, LETTERS
from bukva.forms.template import SEPARATOR, Field
from bukva.forms.values import NAME_TYPES, broken_rule

FREE_PITCH = 4.0  # mm that a character takes in a field with no cells
TRIES = 2000  # one random INN in a hundred has the right check digits
_LATIN = str.maketrans("АБВГДЕЁЗИЙКЛМНОПРСТУФЫЭ", "ABVGDEEZIYKLMNOPRSTUFYE", "ЪЬ") | str.maketrans(
    {"Ж": "ZH", "Х": "KH", "Ц": "TS", "Ч": "CH", "Ш": "SH", "Щ": "SHCH", "Ю": "YU", "Я": "YA"}
)
_STREETS = ("ЛЕНИНА", "МИРА", "САДОВАЯ", "ГАГАРИНА", "ШКОЛЬНАЯ", "ПОБЕДЫ", "ЧЕХОВА", "ЮЖНАЯ", "ФРУНЗЕ")
_DOMAINS = ("EXAMPLE.RU", "EXAMPLE.COM", "MAIL.EXAMPLE.ORG")


def random_value(field: Field, rng: np.random.Generator) -> str | bool:
    """The characters that a person might write, or for marks the value itself.

    `letters` and `digits` fill every cell at random, so that no language helps to read them.
    """
    if field.is_yes_or_no:
        return bool(rng.integers(2))
    if field.type == "barcode":
        return ""
    if field.multiple:
        return SEPARATOR.join(name for name in field.one_of if rng.random() < 0.4)
    if field.one_of:
        return str(rng.choice(field.one_of))
    room = len(field.cells) // (len(field.bubbles) or 1)
    if field.free:
        room = max(int(field.cells[0][2] / FREE_PITCH), 1)
    for _ in range(TRIES):
        value = _of_type(field, room, rng)
        if len(value) <= room and (field.pattern or not broken_rule(field, value)):
            return value
    raise ValueError(f"no {field.type} fits the field {field.name!r}")


def _of_type(field: Field, room: int, rng: np.random.Generator) -> str:
    def digits(count: int) -> str:
        return "".join(rng.choice(list(DIGITS), count))

    kind = field.type
    if kind in NAME_TYPES:
        return _name(kind, rng)
    if kind == "date":
        shape = (
            "%d.%m.%Y" if room >= 10 else "%d.%m.%y" if field.free else "%d%m%Y" if room >= 8 else "%d%m%y"
        )
        return format(datetime.date(1940, 1, 1) + datetime.timedelta(int(rng.integers(30_000))), shape)
    if kind == "number":
        integer = str(rng.integers(10 ** int(rng.integers(1, 5))))
        return (
            "-" * (rng.random() < 0.2)
            + integer
            + ("," + digits(int(rng.integers(1, 3)))) * (rng.random() < 0.5)
        )
    if kind == "phone":
        shape = rng.choice(
            ["89##-###-##-##", "+7 9## ###-##-##", "8(9##)###-##-##", "+79#########", "89#########"]
        )
        return "".join(digits(1) if sign == "#" else sign for sign in shape)
    if kind in ("latin", "email"):
        word = _name(str(rng.choice(NAME_TYPES[:2])), rng).translate(_LATIN)
        return word if kind == "latin" else f"{word}{digits(int(rng.choice((0, 2))))}@{rng.choice(_DOMAINS)}"
    if kind == "text":
        house = f"{rng.integers(1, 130)}{rng.choice(['', '', '', 'А', 'Б', '/2'])}"
        shape = rng.choice(["{} {}", "УЛ. {}, {}", "{} {} КВ {}", "УЛ. {}, Д. {}, КВ. {}"])
        return shape.format(rng.choice(_STREETS), house, rng.integers(1, 300))[: max(room, 1)].rstrip(" ,./")
    if kind in ("inn", "snils"):
        return digits(11 if kind == "snils" else 12 if room >= 12 else 10)
    count = int(rng.integers(1, min(room, 12) + 1)) if field.free else room
    return "".join(rng.choice(list(LETTERS), count)) if kind == "letters" else digits(count)


def _name(kind: str, rng: np.random.Generator) -> str:
    names, shares = _names(kind)
    return names[np.searchsorted(shares, rng.random())]


@cache
def _names(kind: str) -> tuple[list[str], np.ndarray]:
    from tools.word_lists import names

    counts = {name: count for name, count in names(kind).items() if len(name) > 1}
    return list(counts), np.cumsum(list(counts.values())) / sum(counts.values())
