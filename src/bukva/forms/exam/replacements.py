"""Answers that the pupil replaced: beside the answer, or by the task's number as on the state blank."""

from dataclasses import replace

from bukva.forms.records import FieldReading
from bukva.forms.template import Field, Template
from bukva.forms.values import Value, broken_rule, value_of, written_form
from bukva.messages import Message

Fields = dict[str, FieldReading]


def is_reviewed(reading: FieldReading) -> bool:
    return reading.confidence >= 1 and not reading.doubtful


def with_doubt(reading: FieldReading, reason: str) -> FieldReading:
    """`reading` made doubtful, unless it is already, or a person has seen it."""
    return (
        reading
        if reading.doubtful or is_reviewed(reading)
        else replace(reading, doubtful=True, reason=reason)
    )


def find_replacements(fields: Fields, template: Template) -> dict[str, Field]:
    """The replacement of each answer that has one; the last, if several. Marks faulty ones in `fields`."""
    found = {}
    replacements = [field for field in template.fields if field.replaces]
    named = {field.name: field for field in template.fields} if replacements else {}
    for field in replacements:
        value = fields[field.name].value
        answer = named[field.replaces] if value and not field.task else None
        # As in the state exam, a task's number with nothing beside it cancels the answer.
        if field.task and ((number := str(fields[field.task].value)) or value):
            answer = template.tasks(field.replaces).get(int(number)) if number.isdecimal() else None
            if answer is None:
                reason = (
                    Message("exam.no_such_task", number=number) if number else Message("exam.no_task_number")
                )
                fields[field.task] = with_doubt(fields[field.task], reason)
        if answer is not None:
            found[answer.name] = field
            if (
                value
                and isinstance(value, str)
                and (rule := broken_rule(answer, _written(answer, field, value)))
            ):
                fields[field.name] = with_doubt(fields[field.name], rule)
    return found


def carried(answer: Field, replacement: Field, value: Value) -> Value:
    """A replacement's value as the answer's own field would give it."""
    return value if isinstance(value, bool) else value_of(answer, _written(answer, replacement, value))


def replaced(answer: Field, replacement: Field, fields: Fields) -> FieldReading:
    """The answer's reading once it is replaced. It is as doubtful as its replacement."""
    new = fields[replacement.name]
    number = fields[replacement.task] if replacement.task else None
    return replace(
        fields[answer.name],
        value=carried(answer, replacement, new.value),
        confidence=new.confidence * (number.confidence if number else 1),
        doubtful=new.doubtful or bool(number and number.doubtful),
        reason=Message("exam.replaced", name=replacement.name),
        rivals=(),
        harmless=False,
    )


def _written(answer: Field, replacement: Field, value: str) -> str:
    written = written_form(replacement, value)
    return written.replace(".", ",") if answer.type == "number" else written
