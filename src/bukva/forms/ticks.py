"""Checkboxes and choices: which boxes hold a tick or a cross."""

import numpy as np

from bukva.arrays import Floats
from bukva.forms.records import STRAY, FieldReading
from bukva.forms.template import Field
from bukva.forms.values import broken_rule
from bukva.layout.cells import Cells

DUST, TICK = 0.17, 0.36  # of the box's side: ink that spans less is nothing, and more is meant
SCRIBBLE = 2.3  # strokes that a line through the box meets on average: a cross has under 2


def read_boxes(field: Field, cells: Cells, span: range, rectangles: Floats) -> FieldReading:
    """The checkbox or choice whose boxes are `span` of `cells` and `rectangles`."""
    extents = [
        0 if cells.empty[box] else cells.boxes[box, 2:].max() / rectangles[box, 2:].min() for box in span
    ]
    marked = [box for box, extent in zip(span, extents, strict=True) if extent >= TICK]
    clean = [box for box in marked if not _is_inked_over(cells, box)]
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


def _is_inked_over(cells: Cells, box: int) -> bool:
    ink = np.pad(cells.glyphs[box] > 127, 1)
    crossings = max(
        np.count_nonzero(np.diff(ink, axis=axis)) / 2 / (ink.shape[1 - axis] - 2) for axis in (0, 1)
    )
    solid = ink.sum() > 0.7 * cells.glyphs[box].size and cells.cover[box] > 0.2
    return bool(cells.struck[box] or solid or crossings > SCRIBBLE)
