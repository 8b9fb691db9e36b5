"""A task's right answers, from a key's cell, and the points that a pupil's answer gets."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from bukva.alphabet import to_cyrillic
from bukva.errors import UsageError
from bukva.forms.dates import month_named
from bukva.forms.exam.headings import Role
from bukva.forms.exam.key_table import KeyCell, Refusal
from bukva.forms.keyboard import to_latin
from bukva.forms.template import SEPARATOR, Field
from bukva.forms.values import Value, broken_rule, names_of, parse_typed, value_of

MAX_POINTS = 1000
ANYTHING, NO_TASK = "*", re.compile("[-–—]+")
_OR = re.compile(r"[|;]|<ИЛИ>| ИЛИ | OR | / |(?<=[^\W\d]) ?/ ?(?=[^\W\d])")
_ANY_ORDER = re.compile(
    r"[ ,]*\(?((В )?ЛЮБО[ЙМ] (ДРУГОЙ )?(ПОРЯД|ПОСЛЕДОВ)\w+|ПОРЯДОК (НЕ ?ВАЖЕН|ЛЮБОЙ)|(IN )?ANY ORDER)\)?\.?"
)
_OWN_POINTS = re.compile(r"(.*?) ?\(([0-9]+(?:[.,][0-9]+)?) ?(?:Б\.?|БАЛЛ\w*|POINTS?)\)")
_DAY_MONTH = re.compile(r"([0-9]{1,2})[-. ]([^\W\d]{3})\.?")
_MONTH_YEAR = re.compile(r"([^\W\d]{3})[-. ]+([0-9]{2})")
_ORDERS: dict[Role, tuple[str, str]] = {  # what a line's cell says for any order, and for the one given
    "order": (r"ЛЮБ.*|В ЛЮБ.*|НЕ ?ВАЖ.*|ANY.*", r"ВАЖ.*|СТРОГ.*|STRICT|FIXED|[-–—]?"),
    "any_order": (r"ДА|YES|TRUE|[1+XХV✓]", r"НЕТ|NO|FALSE|[-–—0]?"),
}

Symbols = tuple[str, ...]  # an answer's characters, or the boxes marked


class Right(NamedTuple):
    symbols: Symbols
    any_order: bool
    points: tuple[float, ...]  # with no mistake, with one...

    def points_for(self, given: Symbols) -> float:
        if given == self.symbols or _same_number(given, self.symbols):
            return self.points[0]
        if self.any_order:
            mistakes = max(len(given), len(self.symbols)) - (Counter(given) & Counter(self.symbols)).total()
        elif len(given) > len(self.symbols):  # as in the state exam, a sequence that is too long gets nothing
            return 0
        else:
            mistakes = sum(a != b for a, b in zip_longest(given, self.symbols))
        return self.points[mistakes] if mistakes < min(len(self.points), len(self.symbols)) else 0


@dataclass(frozen=True, slots=True)
class Answer:
    """What the key says of one task in one variant."""

    task: Field
    text: str  # as the teacher typed it
    most: float  # points
    rights: tuple[Right, ...]  # none if the task is cancelled, and everyone gets its points

    def points_for(self, value: Value) -> float:
        given = symbols_of(self.task, value)
        return max((right.points_for(given) for right in self.rights), default=self.most)


def symbols_of(task: Field, value: Value) -> Symbols:
    """`value` without what does not count: case, spaces, the dots of Ё, zeros that end a decimal."""
    if isinstance(value, bool):
        return (str(value),)
    if task.type == "choice":
        return tuple(names_of(task, value))
    text = to_cyrillic(value.upper().replace(" ", "")).replace("Ё", "Е")
    if number := re.fullmatch(r"\+?(-?[0-9]+)[.,]([0-9]+)", text):
        text = f"{number[1]},{number[2]}".rstrip("0").rstrip(",")
    return tuple(re.sub(r"(?<=[^\W\d]),|^-(?=0$)", "", text))


def _same_number(given: Symbols, right: Symbols) -> bool:
    """07 is 7, since Excel drops a key's leading zeros. One that kept them, such as 0110, wants them."""
    if "0" not in given[:2] or len(given) <= len(right):
        return False
    return re.sub("^(-?)0+(?=[0-9])", r"\1", "".join(given)) == "".join(right)


def parse_answer(task: Field, cell: KeyCell, rules: dict[Role, KeyCell]) -> Answer:
    """The answer in `cell`, with the points and the order that `rules` give it."""
    points = _points(rules.get("points"))
    if cell.text == ANYTHING:
        return Answer(task, cell.text, points[0], ())
    text, said = _ANY_ORDER.subn("", re.sub("[‐-―−]", "-", cell.text.upper()))
    any_order = bool(said) or task.multiple or any(_any_order(role, rules.get(role)) for role in _ORDERS)
    rights = []
    for part in _alternatives(task, text):
        own = _OWN_POINTS.fullmatch(part)
        typed = own[1] if own else part
        braced = typed.startswith("{") and typed.endswith("}")
        symbols = symbols_of(task, _value(task, typed[1:-1].strip() if braced else typed, cell))
        worth = _points(cell._replace(text=own[2])) if own else points
        rights.append(Right(symbols, any_order or braced, worth))
    if not (rights and all(right.symbols for right in rights)):
        raise Refusal(cell, "no_answer")
    return Answer(task, cell.text, max(right.points[0] for right in rights), tuple(rights))


def _alternatives(task: Field, text: str) -> list[str]:
    if text in map(str.upper, task.one_of):
        return [text]
    if task.multiple and ";" in text:  # "А; В" is then one answer of two boxes
        text = text.replace(";", ",")
    orders = text.split("/")
    if len({tuple(sorted(order)) for order in orders}) == 1 and orders[0].isdecimal() and task.type != "date":
        return orders  # 134/431
    return [part.strip() for part in _OR.split(text) if part.strip()]


def _value(task: Field, text: str, cell: KeyCell) -> Value:
    """The value that a pupil who wrote `text` would have in the table."""
    if re.fullmatch(r"-?[0-9][.,]?[0-9]*E[+-][0-9]+|#+|#.*[!?]|#Н/Д|#N/A|[0-9]+:[0-9]{2}:00", text):
        raise Refusal(cell, "spoilt")
    if task.type != "date":
        text = _undated(task, text, cell)
    if task.is_yes_or_no:
        try:
            return parse_typed(task, text)
        except UsageError as error:
            raise Refusal(cell, "unfit", name=task.name, rule=error.message) from None
    written = _as_written(task, text, cell)
    if rule := broken_rule(task, written):
        raise Refusal(cell, "unfit", name=task.name, rule=rule)
    value = value_of(task, written)
    room = len(task.cells) // (len(task.bubbles) or 1)
    needed = len(re.sub("[-,]", "", "".join(symbols_of(task, value))))  # a sign may share a cell
    if needed > room and task.type not in ("choice", "date") and not task.free:
        raise Refusal(cell, "too_long", name=task.name, cells=room)
    return value


def _as_written(task: Field, text: str, cell: KeyCell) -> str:
    if task.type == "choice":
        return SEPARATOR.join(names_of(task, text))
    if task.type in ("number", "digits") or re.fullmatch("[-+0-9][0-9 .,]*", text):
        if re.fullmatch("[0-9](, ?[0-9]){2,}|[0-9](,? [0-9])+", text):  # a sequence: 1, 3, 4
            if task.type != "digits" and re.fullmatch("[0-9], [0-9]", text):
                raise Refusal(cell, "unclear_list")
            return re.sub("[ ,]", "", text)
        if " " in text and task.type in ("number", "digits"):
            if re.search("[0-9],? [0-9]", re.sub(r"(?<=[0-9]) (?=[0-9]{3}\b)", "", text)):
                raise Refusal(cell, "unclear_list")
            text = text.replace(" ", "")
        if task.type in ("number", "digits"):
            text = re.sub("^(-?),", r"\g<1>0,", text.removeprefix("+").replace(".", ","))
            return text if task.type == "number" else re.sub(",0+$", "", text)
    if task.type != "date" and re.search(r"[^\W\d], ", text):
        raise Refusal(cell, "unclear_list")
    if task.is_latin or task.alphabet.lower() == "latin":
        return to_latin(text)
    return text if task.type in ("text", "date") and not broken_rule(task, text) else to_cyrillic(text)


def _undated(task: Field, text: str, cell: KeyCell) -> str:
    """The number that Russian Excel took for a date: 2.11 becomes 02.ноя, and 5.75 май.75."""
    if (found := _MONTH_YEAR.fullmatch(text)) and (month := month_named(found[1])):
        meant = [f"{month},{found[2]}"]
    elif (found := _DAY_MONTH.fullmatch(text)) and (month := month_named(found[2])):
        meant = list(dict.fromkeys((f"{int(found[1])},{month}", f"{int(found[1])},{month:02}")))
    elif task.type in ("number", "digits") and re.fullmatch(r"[0-9]+([-./])[0-9]{1,2}\1[0-9]+", text):
        meant = []
    else:
        return text
    if task.type != "number" or not meant:
        raise Refusal(cell, "became_date")
    if meant[1:]:
        raise Refusal(cell, "date_of_two", first=meant[0], second=meant[1])
    return meant[0]


def _points(cell: KeyCell | None) -> tuple[float, ...]:
    if cell is None or not cell.text:
        return (1,)
    text = re.sub(r" ?(Б\.?|БАЛЛ\w*|POINTS?)$", "", cell.text.upper()).replace(",", ".")
    if (dated := _DAY_MONTH.fullmatch(text)) and int(dated[1]) == month_named(dated[2]) + 1:
        text = f"{dated[1]}/{int(dated[1]) - 1}"  # Excel takes 2/1 for the second of January
    parts = re.split(" ?[|;/] ?", text)
    if not all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", part) for part in parts):
        raise Refusal(cell, "not_points", limit=MAX_POINTS)
    points = tuple(map(float, parts))
    if points[0] > MAX_POINTS or list(points) != sorted(points, reverse=True):
        raise Refusal(cell, "not_points", limit=MAX_POINTS)
    return points


def _any_order(role: Role, cell: KeyCell | None) -> bool:
    free, fixed = (re.fullmatch(words, cell.text.upper() if cell else "") for words in _ORDERS[role])
    if not (free or fixed):
        raise Refusal(cell, "not_order")
    return bool(free)
