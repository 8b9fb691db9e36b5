"""What the headings of a key mean, and which of a template's fields are its tasks and its variant."""

import re
from collections import defaultdict
from typing import Literal

import msgspec

from bukva.alphabet import to_cyrillic
from bukva.forms.template import Field, Template
from bukva.forms.values import NAME_TYPES

Role = Literal["variant", "task", "answers", "points", "order", "any_order", "note"]

LONGEST_ROLE = 80  # characters; a longer heading is a title or a note
_NUMBER_WORD = r"(№|n|no|#|номера?|number)\W{0,4}"
_ROLES: dict[Role, str] = {
    "variant": rf"({_NUMBER_WORD})?(вар(иант[аыов]*)?|variants?|versions?)\W{{0,4}}({_NUMBER_WORD})?",
    "task": rf"{_NUMBER_WORD}(п\W?п)?|({_NUMBER_WORD})?(зад(ани|ач)\w*|вопрос\w*|tasks?|questions?)\W{{0,4}}(№)?",
    "answers": r"(правильн\w* |верн\w* |right |correct )?(ответ|ключ|эталон|answer|key)\w*",
    "points": r"((макс|кол|первичн|max)[\w-]*\W{0,4})?(балл\w*|вес|points?|marks?|score|weight)( за .*)?",
    "order": r"порядок.*|order",
    "any_order": r"(в )?любо[йм] поряд\w+|(in )?any order",
    "note": r"(итог|всего|сумм|тем|примеч|коммент|решени|поясн|уров|тип|total|note|comment|topic)[^0-9]*",
}
_VARIANT_WORD = r"(?:вариант|вар|variant|version)"
_VARIANT_TITLE = re.compile(
    rf"\b{_VARIANT_WORD}(?:[ауе]?\W{{0,4}}([0-9]+)|\W{{1,4}}([^\W\d]|[ivx]+))\b"
    rf"|\b([0-9]+|[ivx]+)(?:-?й)?\W{{0,4}}{_VARIANT_WORD}\b",
    re.IGNORECASE,
)
_ROMAN = {to_cyrillic(roman): str(n) for n, roman in enumerate(["I", "II", "III", "IV", "V", "VI"], 1)}
_NUMBERED = re.compile(r"(.{0,200}?)[\W_]{0,4}([0-9]{1,9})\W{0,4}")
_ANSWER_NAME = re.compile(
    r"answer|otvet|ответ|task|zadani|задани|question|vopros|вопрос|[aq]$", re.IGNORECASE
)
_REPLACEMENT_NAME = re.compile(r"r$|repl|fix|zamen|замен|isprav|исправ", re.IGNORECASE)


def role_of(heading: str) -> Role | None:
    """What a heading that has no number stands above."""
    text = heading.casefold().strip(" .:")
    if len(text) > LONGEST_ROLE:
        return None
    return next((role for role, words in _ROLES.items() if re.fullmatch(words, text)), None)


def variant_in_title(title: str) -> str:
    """The variant that words such as "Вариант 2" or "II вариант" name, or ""."""
    found = _VARIANT_TITLE.search(title)
    return found[found.lastindex or 0] if found else ""


def variant_name(text: str) -> str:
    """One spelling for 2, 0002, II, В-2 and "Вариант 2"."""
    name = to_cyrillic((variant_in_title(text) or text).upper().strip(" .:"))
    number = re.fullmatch(r"(?:[В№]\W{0,4})?0*([0-9]+)([.,]0+)?", name)
    return number[1] if number else _ROMAN.get(name, name)


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|[0-9]+", to_cyrillic(name.upper()).replace("Ё", "Е")))


def _stem(field: Field) -> str | None:
    found = _NUMBERED.fullmatch(field.name)
    return found[1] if found else None


class ExamFields:
    """A template's fields by the part that they play in an exam."""

    def __init__(self, template: Template) -> None:
        self.template = _with_implied_replacements(template)
        numbers = {field.task for field in template.fields}
        self.variant = next(filter(_is_variant, template.fields), None)
        self._own = [
            field
            for field in self.template.fields
            if not (field.replaces or field.name in numbers or field == self.variant)
        ]
        self._by_name: dict[str, list[Field]] = defaultdict(list)
        self._by_label: dict[str, list[Field]] = defaultdict(list)
        self._by_number: dict[int, list[Field]] = defaultdict(list)
        for field in self._own:
            self._by_name[_plain(field.name)].append(field)
            self._by_label[_plain(field.label)].append(field)
            if found := _NUMBERED.fullmatch(field.name):
                self._by_number[int(found[2])].append(field)
        self._by_label.pop("", None)
        self.answers = self._answers()  # in the order of a plain list

    def find(self, heading: str) -> list[Field]:
        """The fields that a task's heading may mean: by name, by label, or by the number that ends the name."""
        plain = _plain(heading)
        found = self._by_name.get(plain) or self._by_label.get(plain, [])
        if not found and not variant_in_title(heading) and (number := _task_number(heading)) is not None:
            found = self._by_label.get(str(number)) or self._by_number.get(number, [])
        best = max(map(self._rank, found), default=None)
        return [field for field in found if field.name == heading] or [
            field for field in found if self._rank(field) == best
        ]

    def is_named(self, heading: str) -> bool:
        """Whether the heading can only be a task's, unlike a bare number."""
        if (numbered := _NUMBERED.fullmatch(heading)) and not re.search(r"[^\W\d_]", heading):
            return False
        plain = _plain(heading)
        return (
            plain in self._by_name
            or plain in self._by_label
            or bool(numbered and role_of(numbered[1]) == "task")
        )

    def kin(self, fields: list[Field]) -> list[Field]:
        """The fields numbered along with any of these."""
        stems = {_stem(field) for field in fields} - {None}
        return [field for field in self._own if _stem(field) in stems]

    def _rank(self, field: Field) -> tuple[bool, bool, bool]:
        """How much like an answer it is named, of fields that end in the same number. Of a1 and b1, neither is more."""
        stem = _stem(field) or ""
        called = len(stem) > 1 and bool(_ANSWER_NAME.match(stem))
        return not _REPLACEMENT_NAME.match(stem), called, len(stem) == 1

    def _answers(self) -> list[Field]:
        numbered = [field for field in self._own if _stem(field) is not None]
        best = max(map(self._rank, numbered), default=None)
        personal = (*NAME_TYPES, "signature", "barcode")
        return [field for field in numbered if self._rank(field) == best] or [
            field for field in self._own if field.type not in personal
        ]


def _task_number(heading: str) -> int | None:
    found = _NUMBERED.fullmatch(re.sub("[.,]0+$", "", heading))
    if found and (
        role_of(found[1]) in ("task", "answers") or re.fullmatch(r"\W{0,4}([^\W\d]|зад|q)?", found[1].lower())
    ):
        return int(found[2])
    return None


def _is_variant(field: Field) -> bool:
    names = field.name.replace("_", " ").replace("nomer ", "").replace("varianta", "variant"), field.label
    return not field.is_yes_or_no and "variant" in map(role_of, names)


def _with_implied_replacements(template: Template) -> Template:
    """Fields named like r1 or zamena_1, one for each of a1, a2..., are replacements though they do not say so."""
    families: dict[str, dict[int, Field]] = defaultdict(dict)
    for field in template.fields:
        if not field.replaces and (found := _NUMBERED.fullmatch(field.name)):
            families[found[1]][int(found[2])] = field
    spare = [family for stem, family in families.items() if _REPLACEMENT_NAME.match(stem)]
    answers = [family for stem, family in families.items() if _ANSWER_NAME.match(stem)]
    if len(spare) != 1 or len(answers) != 1 or spare[0].keys() != answers[0].keys():
        return template
    replaced = {field.name: answers[0][number].name for number, field in spare[0].items()}
    fields = tuple(
        msgspec.structs.replace(field, replaces=replaced[field.name]) if field.name in replaced else field
        for field in template.fields
    )
    return msgspec.structs.replace(template, fields=fields)
