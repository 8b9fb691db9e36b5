"""What each option holds, into the value of its field."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from bukva.arrays import Flags, Floats
from bukva.forms.marks.barcode import read_barcode
from bukva.forms.marks.features import mark_features
from bukva.forms.marks.network import SUREST, Mark, mark_probabilities
from bukva.forms.records import FieldReading
from bukva.forms.straight_page import StraightPage
from bukva.forms.template import SEPARATOR, Field, Template
from bukva.forms.values import broken_rule, value_of
from bukva.messages import Message

MIN_CONFIDENCE = 0.95  # the default, as for digits
USUAL_OPTIONS = 4  # of one answer, on the forms that the network learnt from
DITHER = 1.3  # pixels of blur that turn a fax's dots and stairs back into grey
RIVAL = 1e-4  # the least chance at which another value is listed
LIKELY = 0.15  # a spoilt or faint mark this likely to be meant is put forward as the doubtful value


class MarkedFields:
    """Reads the fields of one template that are not written, on any number of pages."""

    def __init__(self, template: Template, min_confidence: float | None) -> None:
        self.min_confidence = MIN_CONFIDENCE if min_confidence is None else min_confidence

    def read(self, page: StraightPage, fields: Sequence[Field]) -> dict[str, FieldReading]:
        """Give all such fields of a page at once: its marks are compared with each other."""
        readings = {field.name: read_barcode(page, field) for field in fields if field.type == "barcode"}
        if marked := [field for field in fields if field.type != "barcode"]:
            places = [page.places[field.name] for field in marked]
            signatures = [field.type == "signature" for field in marked]
            grey = (
                np.asarray(cv2.GaussianBlur(page.grey, (0, 0), DITHER), np.uint8)
                if page.bilevel
                else page.grey
            )
            marks = mark_probabilities(mark_features(grey, page.blank_ink, places, signatures))
            readings |= self._decide(
                marked, np.split(marks, np.cumsum([len(place) for place in places])[:-1])
            )
        return {field.name: readings[field.name] for field in fields}

    def _decide(self, fields: Sequence[Field], marks: Sequence[Floats]) -> dict[str, FieldReading]:
        """The readings of a page's fields, from (options, marks) probabilities for each."""
        boxes = [each for field, each in zip(fields, marks, strict=True) if field.type != "signature"]
        counts = np.bincount([mark for each in boxes for mark in each.argmax(axis=1)], minlength=len(Mark))
        fills_boxes = bool(counts[Mark.INKED] + counts[Mark.FILLED] > max(2 * counts[Mark.TICKED], 1))
        return {
            field.name: self._reading(field, _options(field, each, fills_boxes))
            for field, each in zip(fields, marks, strict=True)
        }

    def _reading(self, field: Field, options: "_Options") -> FieldReading:
        written, clash = _spelt(field, options) if field.bubbles else _named(field, options.chosen)
        confidence = min(float(options.confidences.prod()), SUREST)
        least = self.min_confidence if field.min_confidence is None else field.min_confidence
        reason = options.doubt or clash
        if not reason and (field.bubbles or not written):
            reason = broken_rule(field, written)
        if not reason and confidence < least:
            reason = Message("marks.unclear")
        value = value_of(field, written) if field.bubbles else written
        rivals = _rivals(field, options) if field.type == "choice" else ()
        return FieldReading(
            bool(value) if field.is_yes_or_no else value, confidence, bool(reason), reason, rivals=rivals
        )


@dataclass(frozen=True)
class _Options:
    """What was found in one field."""

    chosen: Flags
    confidences: Floats  # that each is rightly chosen, or rightly not
    doubt: str  # what is wrong with the worst of them


def _options(field: Field, marks: Floats, fills_boxes: bool) -> _Options:
    if len(field.bubbles) > USUAL_OPTIONS:
        # People slip once an answer, not once a bubble: in a long column each is less likely to be spoilt.
        marks = marks * np.where(np.arange(len(Mark)) < Mark.STRAY, 1, USUAL_OPTIONS / len(field.bubbles))
        marks /= marks.sum(axis=1, keepdims=True)
    inked_chooses = fills_boxes or field.shape == "round" or bool(field.bubbles)
    choosing = [Mark.TICKED, Mark.FILLED, *[Mark.INKED] * inked_chooses]
    yes, no = marks[:, choosing].sum(axis=1), marks[:, Mark.EMPTY]
    chosen = yes > np.maximum(no, LIKELY)
    confidences = np.where(chosen, yes, no).astype(float).clip(1e-9, 1)
    worst = marks[confidences.argmin()]
    kinds = set(marks[chosen].argmax(axis=1)) & set(choosing)
    doubt = ""
    if confidences.min() < 0.5:
        faults = [mark for mark in (Mark.INKED, Mark.STRAY, Mark.CANCELLED) if mark not in choosing]
        doubt = Message(f"marks.{max(faults, key=lambda mark: worst[mark]).name.lower()}")
    elif Mark.TICKED in kinds and len(kinds) > 1:  # one of the two may be meant to cancel
        doubt = Message("marks.mixed")
    return _Options(chosen, confidences, doubt)


def _named(field: Field, chosen: Flags) -> tuple[str, str]:
    """The names of the chosen options, and why they may not all be chosen."""
    names = list(compress(field.one_of or [field.name], chosen))
    written = SEPARATOR.join(names)
    return written, Message("marks.several", names=written) if len(names) > 1 and not field.multiple else ""


def _spelt(field: Field, options: _Options) -> tuple[str, str]:
    """What columns of bubbles say, with a space for a gap, and which column has several marks."""
    columns = (options.chosen * options.confidences).reshape(-1, len(field.bubbles))
    said = "".join(field.bubbles[column.argmax()] if column.any() else " " for column in columns)
    crowded = np.flatnonzero(np.count_nonzero(columns, axis=1) > 1)
    clash = Message("marks.column", column=int(crowded[0]) + 1) if len(crowded) else ""
    return " ".join(said.split()), clash


def _rivals(field: Field, options: _Options) -> tuple[tuple[str, float], ...]:
    """The value and its chance if just one option is the other way, likeliest first."""
    chances = (1 - options.confidences) * options.confidences.prod() / options.confidences
    places = np.arange(len(chances))
    return tuple(
        (_named(field, options.chosen ^ (places == place))[0], float(chances[place]))
        for place in np.argsort(-chances)
        if chances[place] >= RIVAL
    )
