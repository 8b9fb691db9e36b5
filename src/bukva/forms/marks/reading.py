"""What each option holds, into the value of its field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bukva.arrays import Flags, Floats
from bukva.forms.marks.barcode import read_barcode
from bukva.forms.marks.features import mark_features
from bukva.forms.marks.network import Mark, mark_probabilities
from bukva.forms.records import FieldReading
from bukva.forms.straight_page import StraightPage
from bukva.forms.template import SEPARATOR, Field, Template
from bukva.forms.values import broken_rule, value_of
from bukva.messages import Message

MIN_CONFIDENCE = 0.95  # the default, as for digits
LIKELY = 0.2  # a spoilt or faint mark this likely to be meant is put forward as the doubtful value


class MarkedFields:
    """Reads the fields of one template that are not written, on any number of pages."""

    def __init__(self, template: Template, min_confidence: float | None) -> None:
        self.template = template
        self.min_confidence = MIN_CONFIDENCE if min_confidence is None else min_confidence

    def read(self, page: StraightPage, fields: Sequence[Field]) -> dict[str, FieldReading]:
        """Give all such fields of a page at once: its marks are compared with each other."""
        readings = {field.name: read_barcode(page, field) for field in fields if field.type == "barcode"}
        if marked := [field for field in fields if field.type != "barcode"]:
            places = [page.places[field.name] for field in marked]
            signatures = [field.type == "signature" for field in marked]
            marks = mark_probabilities(mark_features(page.grey, page.blank_ink, places, signatures))
            readings |= self.decide(marked, np.split(marks, np.cumsum([len(place) for place in places])[:-1]))
        return {field.name: readings[field.name] for field in fields}

    def decide(self, fields: Sequence[Field], marks: Sequence[Floats]) -> dict[str, FieldReading]:
        """The readings of a page's fields, from (options, marks) probabilities for each."""
        boxes = [each for field, each in zip(fields, marks, strict=True) if field.type != "signature"]
        counts = np.bincount([mark for each in boxes for mark in each.argmax(axis=1)], minlength=len(Mark))
        fills_boxes = bool(counts[Mark.INKED] + counts[Mark.FILLED] > max(counts[Mark.TICKED], 1))
        return {
            field.name: self._reading(field, _options(each, fills_boxes or bool(field.bubbles)))
            for field, each in zip(fields, marks, strict=True)
        }

    def _reading(self, field: Field, options: "_Options") -> FieldReading:
        written, clash = _written(field, options)
        confidence = float(options.confidences.prod())
        least = self.min_confidence if field.min_confidence is None else field.min_confidence
        reason = (
            options.doubt or clash or ("" if written and not field.bubbles else broken_rule(field, written))
        )
        if not reason and confidence < least:
            reason = Message("marks.unclear")
        value = (
            bool(written) if field.is_yes_or_no else value_of(field, written) if field.bubbles else written
        )
        return FieldReading(value, 0.0 if clash else confidence, bool(reason), reason)


@dataclass(frozen=True)
class _Options:
    """What was found in one field."""

    chosen: Flags
    confidences: Floats  # that each is rightly chosen, or rightly not
    doubt: str  # what is wrong with the worst of them


def _options(marks: Floats, inked_chooses: bool) -> _Options:
    choosing = [Mark.TICKED, Mark.FILLED, *[Mark.INKED] * inked_chooses]
    yes, no = marks[:, choosing].sum(axis=1), marks[:, Mark.EMPTY]
    chosen = yes > np.maximum(no, LIKELY)
    confidences = np.where(chosen, yes, no).astype(float).clip(0, 1)
    worst = marks[confidences.argmin()]
    kinds = set(marks[chosen].argmax(axis=1)) & set(choosing)
    doubt = ""
    if confidences.min() < 0.5:
        faults = [mark for mark in (Mark.INKED, Mark.STRAY, Mark.CANCELLED) if mark not in choosing]
        doubt = Message(f"marks.{max(faults, key=lambda mark: worst[mark]).name.lower()}")
    elif Mark.TICKED in kinds and len(kinds) > 1:  # one of the two may be meant to cancel
        doubt = Message("marks.mixed")
    return _Options(chosen, confidences, doubt)


def _written(field: Field, options: _Options) -> tuple[str, str]:
    """What the chosen options say, and why they may not all be chosen."""
    if field.bubbles:
        columns = options.chosen.reshape(-1, len(field.bubbles))
        surest = (options.chosen * options.confidences).reshape(columns.shape).argmax(axis=1)
        said = "".join(
            field.bubbles[row] if any(column) else " " for row, column in zip(surest, columns, strict=True)
        )
        crowded = np.flatnonzero(columns.sum(axis=1) > 1)
        return " ".join(said.split()), Message("marks.column", column=int(crowded[0]) + 1) if len(
            crowded
        ) else ""
    names = [
        name for name, chosen in zip(field.one_of or [field.name], options.chosen, strict=True) if chosen
    ]
    written = SEPARATOR.join(names)
    return written, Message("marks.several", names=written) if len(names) > 1 and not field.multiple else ""
