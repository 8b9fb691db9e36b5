"""One form's readings into its final values, its score and what is worth a person's look."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bukva.forms.exam.answers import Answer
from bukva.forms.exam.key import Key, total
from bukva.forms.exam.replacements import Fields, carried, find_replacements, replaced, with_doubt
from bukva.forms.exam.risk import MAX_RISK, risk
from bukva.forms.records import FieldReading
from bukva.forms.template import Field, Template
from bukva.messages import Message, code_of

# Other doubts, such as a cancelled or cut-off character, are not in the probabilities.
_WEIGHABLE = ("written.unsure", "marks.unclear", "values.required")
_HARMLESS, _UNASKED, _AT_RISK = (Message(f"exam.{code}") for code in ("harmless", "unasked", "at_risk"))


@dataclass(frozen=True, slots=True)
class Marking:
    fields: Fields
    to_review: tuple[str, ...]  # the doubtful fields, but for answers that only share a replacement's doubt
    score: float | None = None  # None with no key, or none for the form's variant
    points: dict[str, float] = field(default_factory=dict)  # by task
    reason: str = ""  # why there is no score, or it is in doubt


def mark(
    readings: Mapping[str, FieldReading],
    template: Template,
    key: Key | None = None,
    max_risk: float = MAX_RISK,
) -> Marking:
    """Apply the replacements and, with a key, score. `readings` are as read or corrected, never as marked."""
    fields, template = dict(readings), key.template if key else template
    replacements = find_replacements(fields, template)
    variant = key.variant_of(fields) if key else None
    if key and variant is not None:
        _weigh_doubts(fields, replacements, key, variant, max_risk)
    for answer in (answer for answer in template.fields if answer.name in replacements):
        fields[answer.name] = replaced(answer, replacements[answer.name], fields)
    points, reason = {}, ""
    if key:
        points = _points(fields, key.answers[variant]) if variant is not None else {}
        reason = _doubt_variant(fields, key, variant, points)
    to_review = tuple(name for name, each in fields.items() if each.doubtful and name not in replacements)
    return Marking(fields, to_review, total(list(points.values())) if points else None, points, reason)


def _points(fields: Fields, answers: dict[str, Answer]) -> dict[str, float]:
    return {name: total([answer.points_for(fields[name].value)]) for name, answer in answers.items()}


def _weigh_doubts(
    fields: Fields, replacements: dict[str, Field], key: Key, variant: str, max_risk: float
) -> None:
    """Clear the doubts that do not bear on the score, and raise those where it is at risk."""
    answers = key.answers[variant]
    if key.variant_field and fields[key.variant_field.name].doubtful and len(key.answers) > 1:
        return  # another variant has other answers
    for each in key.template.fields:
        about = each.name if each.task else each.replaces or each.name
        if about in key.answer_fields and about not in answers and fields[each.name].doubtful:
            fields[each.name] = _cleared(fields[each.name], _UNASKED)
    for name, answer in answers.items():
        source = replacements.get(name, answer.task)
        reading = fields[source.name]
        value, rivals = reading.value, list[tuple[str | bool, float]](reading.rivals)
        if source is not answer.task:
            value = carried(answer.task, source, value)
            unreplaced = "" if source.task else fields[name].value
            rivals = [(carried(answer.task, source, each) or unreplaced, chance) for each, chance in rivals]
        if risk(answer, value, reading.confidence, rivals) > max_risk:
            fields[source.name] = with_doubt(reading, _AT_RISK)
        elif reading.doubtful and (not answer.rights or _is_weighable(reading, source)):
            fields[source.name] = _cleared(reading, _HARMLESS)


def _is_weighable(reading: FieldReading, source: Field) -> bool:
    return source.min_confidence is None and code_of(reading.reason) in _WEIGHABLE


def _cleared(reading: FieldReading, reason: str) -> FieldReading:
    return replace(reading, doubtful=False, harmless=True, reason=reason)


def _doubt_variant(fields: Fields, key: Key, variant: str | None, points: dict[str, float]) -> str:
    """Doubt a variant that the key lacks, or that the answers belie. Returns why there is no score."""
    if key.variant_field is None:
        return ""
    name = key.variant_field.name
    if variant is None:
        written = fields[name].value
        reason = Message("exam.unknown_variant", variant=written) if written else Message("exam.no_variant")
        fields[name] = with_doubt(fields[name], reason)
        return reason
    right = sum(map(bool, points.values()))
    for other, answers in key.answers.items() if 2 * right < len(points) else ():
        if sum(map(bool, _points(fields, answers).values())) > max(2 * right + 2, len(answers) / 3):
            fields[name] = with_doubt(fields[name], Message("exam.other_variant", variant=other))
            break
    return ""
