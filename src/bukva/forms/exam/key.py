"""A key checked against a template: the right answers of each variant."""

from collections.abc import Mapping, Sequence

from bukva.forms.exam.answers import NO_TASK, Answer, parse_answer
from bukva.forms.exam.headings import ExamFields, variant_name
from bukva.forms.exam.key_table import KeyCell, KeyMisfit, KeyTable, Refusal, filled_rows
from bukva.forms.exam.layout import entries
from bukva.forms.records import FieldReading
from bukva.forms.template import Template
from bukva.messages import Message

SCORE = "score"  # the table's column


class Key:
    """Raises `KeyMisfit`, which names the cell, if `table` does not fit `template`."""

    def __init__(self, table: KeyTable, template: Template) -> None:
        exam = ExamFields(template)
        self.table, self.template, self.variant_field = table, exam.template, exam.variant
        self.answers: dict[str, dict[str, Answer]] = {}  # by variant ("" if it has none), then by task
        try:
            self._fill(exam)
        except Refusal as refusal:
            raise refusal.in_table(table) from None
        asked = {name for answers in self.answers.values() for name in answers}
        self.tasks = [field for field in self.template.fields if field.name in asked]
        # With the places for answers that this exam does not use.
        self.answer_fields = asked | {field.name for field in exam.kin(self.tasks)}

    @property
    def variants(self) -> list[str]:
        return list(self.answers)

    @property
    def summary(self) -> str:
        """How the key was understood, for the teacher to check."""
        most = max(map(self.most, self.answers))
        return Message("exam.summary", variants=len(self.answers), tasks=len(self.tasks), most=f"{most:g}")

    def most(self, variant: str) -> float:
        return total([answer.most for answer in self.answers[variant].values()])

    def variant_of(self, fields: Mapping[str, FieldReading]) -> str | None:
        """The key's variant that the form is of; None if the key has no such."""
        written = str(fields[self.variant_field.name].value) if self.variant_field else ""
        if len(self.answers) == 1 and (not written or "" in self.answers):
            return self.variants[0]
        return name if (name := variant_name(written)) in self.answers else None

    def _fill(self, exam: ExamFields) -> None:
        if any(field.name == SCORE for field in self.template.fields):
            raise Refusal(None, "score_taken")
        seen = set()
        for heading, task, cell, rules in entries(filled_rows(self.table), exam):
            variant = self._variant(heading, cell)
            if (variant, task.name) in seen:
                raise Refusal(cell, "twice", name=task.name)
            seen.add((variant, task.name))
            if not NO_TASK.fullmatch(cell.text):
                self.answers.setdefault(variant, {})[task.name] = parse_answer(task, cell, rules)
        if not self.answers:
            raise Refusal(None, "empty")

    def _variant(self, heading: KeyCell | None, answer: KeyCell) -> str:
        name, field = variant_name(heading.text) if heading else "", self.variant_field
        if name in self.answers:
            return name
        if (heading and not name) or (self.answers and not (name and all(self.answers))):
            raise Refusal(heading or answer, "unnamed_variant")
        if field is None:
            if self.answers:
                raise Refusal(heading, "no_variant_field")
        elif name and (
            name not in map(variant_name, field.one_of)
            if field.one_of
            else field.type in ("digits", "number") and not name.isdecimal()
        ):
            raise Refusal(heading, "unfit_variant", name=field.name)
        return name


def total(points: Sequence[float]) -> float:
    """Their sum, a whole number if it is one: 0.1 and 0.2 make 0.3."""
    exact = round(sum(points), 6)
    return int(exact) if exact == int(exact) else exact


def keys_for(table: KeyTable, templates: Sequence[Template]) -> list[Key | None]:
    """The key for each template that it fits. Raises if it fits none."""
    keys: list[Key | None] = []
    misfits: list[tuple[int, int, KeyMisfit]] = []
    for template in templates:
        try:
            keys.append(Key(table, template))
        except KeyMisfit as misfit:
            keys.append(None)
            misfits.append((-(misfit.row or 0), len(misfits), misfit))
    if not any(keys):
        raise min(misfits)[2]  # that of the template which it fitted for longest
    return keys


def blank_key(template: Template, variants: int = 1) -> KeyTable:
    """A key's headings, to be filled in: a row for each task and a column for each variant."""
    exam = ExamFields(template)
    names = [f"Вариант {number + 1}" for number in range(variants)] if variants > 1 else ["Ответ"]
    header = ["Задание", *names, "Баллы", "Порядок"]
    rows = [header]
    for number, task in enumerate(exam.answers, 1):
        heading = next(text for text in (str(number), task.label, task.name) if exam.find(text) == [task])
        rows.append([heading] + [""] * (len(header) - 1))
    return KeyTable("key.csv", rows)
