"""How the pupils did on each task."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import msgspec

from bukva.forms.exam.answers import Answer, Symbols, symbols_of
from bukva.forms.exam.key import Key
from bukva.forms.records import FieldReading
from bukva.forms.values import Value

COMMONEST = 3  # wrong answers shown for a task


class TaskStatistics(msgspec.Struct, frozen=True):
    variant: str
    task: str  # its field's name
    label: str
    answer: str  # as in the key
    points: float  # the most that it gives
    pupils: int
    right: int
    partly: int
    blank: int
    share: float | None  # of the pupils who were right; None if nobody had this variant
    wrong: list[tuple[Value, int]]  # the commonest answers short of full points, with their counts


class Tally:
    """Counts the answers of marked forms, one form at a time."""

    def __init__(self, key: Key) -> None:
        self._key = key
        self._given: dict[tuple[str, str], Counter[Value]] = defaultdict(Counter)

    def add(self, fields: Mapping[str, FieldReading]) -> None:
        if fields and (variant := self._key.variant_of(fields)) is not None:
            for name in self._key.answers[variant]:
                self._given[variant, name][fields[name].value] += 1

    def tasks(self) -> list[TaskStatistics]:
        return [
            _statistics(variant, answer, self._given[variant, name])
            for variant, answers in self._key.answers.items()
            for name, answer in answers.items()
        ]


def _statistics(variant: str, answer: Answer, given: Counter[Value]) -> TaskStatistics:
    right = partly = blank = 0
    wrong: Counter[Value] = Counter()
    spellings: dict[Symbols, Value] = {}  # 0,5 and 0,50 are one mistake, shown as most wrote it
    any_order = all(each.any_order for each in answer.rights)
    for value, count in given.most_common():
        points = answer.points_for(value)
        if points == answer.most:
            right += count
        elif value == "":
            blank += count
        else:
            partly += count * (points > 0)
            symbols = symbols_of(answer.task, value)
            wrong[spellings.setdefault(tuple(sorted(symbols)) if any_order else symbols, value)] += count
    task, pupils = answer.task, given.total()
    counts = pupils, right, partly, blank, right / pupils if pupils else None
    return TaskStatistics(
        variant, task.name, task.label, answer.text, answer.most, *counts, wrong.most_common(COMMONEST)
    )
