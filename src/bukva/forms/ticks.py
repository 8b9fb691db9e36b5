"""Checkboxes and choices: which boxes hold a tick or a cross."""

import cv2
import numpy as np

from bukva.arrays import Floats
from bukva.forms.records import STRAY, FieldReading
from bukva.forms.template import Field
from bukva.forms.values import broken_rule
from bukva.layout.cells import Cells, crop

DUST, TICK = 0.17, 0.36  # of the box's side: ink that spans less is nothing, and more is meant
RIM = 0.12  # of the box's side, where ink may be the border's
FILLED = 0.63  # share of the box inside its rim under ink; only the boldest cross in a small box has more
SCRIBBLE = 2.5  # length of all strokes, in diagonals of the box: a cross has 2


def read_boxes(field: Field, cells: Cells, span: range, rectangles: Floats) -> FieldReading:
    """The checkbox or choice whose boxes are `span` of `cells` and `rectangles`."""
    extents = [
        0 if cells.empty[box] else cells.boxes[box, 2:].max() / rectangles[box, 2:].min() for box in span
    ]
    marked = [box for box, extent in zip(span, extents, strict=True) if extent >= TICK]
    clean = [box for box in marked if not _is_inked_over(cells, box, rectangles[box])]
    value: str | bool = bool(clean)
    if field.type == "choice":
        value = field.one_of[clean[0] - span.start] if len(clean) == 1 else ""
    if len(clean) < len(marked):
        reason = "inked over"
    elif len(clean) > 1:
        reason = "several boxes are marked: " + ", ".join(field.one_of[box - span.start] for box in clean)
    elif not clean and (max(extents) > DUST or cells.faint[span].any()):
        reason = STRAY
    else:
        rule = "" if clean else broken_rule(field, "")
        return FieldReading(value, 1.0, bool(rule), rule)
    return FieldReading(value, 0.5, True, reason)


def _is_inked_over(cells: Cells, box: int, rectangle: Floats) -> bool:
    """Whether the box is filled or scribbled in: a tick or a cross is two strokes that enclose nothing."""
    x, y = np.rint(rectangle[:2] + RIM * rectangle[2:] - cells.boxes[box, :2]).astype(int)
    width, height = np.rint((1 - 2 * RIM) * rectangle[2:]).astype(int)
    ink = (crop(cells.glyphs[box], x, y, width, height) > 127).astype(np.uint8)
    outlines = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    holes = sum(cv2.contourArea(outline, oriented=True) > 0 for outline in outlines)
    length = sum(cv2.arcLength(outline, True) for outline in outlines) / 2 / np.hypot(width, height)
    return bool(
        cells.struck[box] or ink.mean() > FILLED or length > SCRIBBLE or (holes > 1 and ink.mean() > 0.25)
    )
