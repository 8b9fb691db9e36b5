"""Rubs the answers out of a filled copy that is given as a form's blank."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Flags, Floats
from bukva.forms.frame import around, cut_out, draw_borders, whole
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field
from bukva.imaging.blobs import grown

INK = 40  # of 255
HINT = 100  # ink at its darkest; anything paler in a cell is a printed hint
HANDWRITING = 3.0 * FINE  # pixels; a field with nothing as tall holds only small print
PRINTED_LETTER = 0.62  # of a box's side: the most that a letter printed in it spans
RULE = 15 * FINE  # pixels; no stroke of a pen is as long and as level
REACH = 4  # mm by which writing may leave its field


def rub_out_answers(ink: Bytes, fields: Sequence[tuple[Field, Floats]]) -> bool:
    """Clear, in place, what people wrote or marked in the fields of this fine ink, and say if there was any."""
    borders, rubbed = np.zeros_like(ink), False
    for field, cells in fields:
        draw_borders(borders, field, cells, FINE)
    lettered = _cleanest_boxes(ink, fields)
    for field, cells in fields:
        x, y, width, height = around(cells, REACH)
        area = np.s_[max(y, 0) : y + height, max(x, 0) : x + width]
        part, local = ink[area], cells - (max(x, 0), max(y, 0), 0, 0)
        inside = np.zeros_like(part)
        for left, top, across, down in whole(local).tolist():
            cv2.rectangle(inside, (left, top), (left + across, top + down), 255, -1)
        if field.type == "barcode":
            part &= ~inside
        elif field.shape == "word" or (part & inside & ~borders[area]).max(initial=0) > HINT:
            rubbed |= _rub_out(part, borders[area], inside, field, local, lettered)
    return rubbed


def _rub_out(
    ink: Bytes,
    borders: Bytes,
    inside: Bytes,
    field: Field,
    cells: Floats,
    lettered: dict[tuple[int, ...], Bytes],
) -> bool:
    strokes = cast(Bytes, cv2.compare(ink, np.array(float(INK)), cv2.CMP_GT))
    if field.free:
        rules = cv2.morphologyEx(strokes, cv2.MORPH_OPEN, np.ones((1, RULE + 1), np.uint8))
        borders = borders | grown(cast(Bytes, rules), 3, 3)
    strokes &= ~borders
    # A stroke that crosses a border stays one.
    bridges = cast(Bytes, cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((FINE + 3,) * 2, np.uint8)))
    joined = strokes | (bridges & borders)
    count, labels, shapes, _ = cv2.connectedComponentsWithStats(joined)
    labelled = np.asarray(labels, np.int32)
    dark = np.bincount(labelled[(ink > HINT) & (strokes > 0)], minlength=count) > 0
    within = np.bincount(labelled[inside > 0], minlength=count) / shapes[:, 4].clip(1)
    answers = np.zeros(count, bool)
    restored = []
    if field.is_written or field.type == "signature":
        answers = dark & (within > 0.4)
        answers &= (shapes[answers, 3] > HANDWRITING).any()
    else:
        for index, cell in enumerate(cells):
            letter = lettered.get(_kind(field, index, cell))
            marks = dark & _marks_of(
                cell, cast(Floats, shapes), within, field.shape == "word", letter is not None
            )
            answers |= marks
            restored += [(cell, letter)] if marks[1:].any() and letter is not None else []
    answers[0] = False
    ink &= ~(grown(answers[labelled].astype(np.uint8) * np.uint8(255), 5, 5) & ~borders)
    for cell, letter in restored:
        x, y = whole(cell[:2] + cell[2:] / 5).clip(0)
        under = ink[y : y + len(letter), x : x + letter.shape[1]]
        under[:] = letter[: len(under), : under.shape[1]]
    return bool(answers.any())


def _marks_of(cell: Floats, shapes: Floats, within: Floats, is_word: bool, has_letter: bool) -> Flags:
    """Which of the `shapes` (x, y, width, height) fill, tick, ring or underline this box."""
    middles, sizes = shapes[:, :2] + shapes[:, 2:4] / 2, shapes[:, 2:4]
    offsets = (middles - cell[:2] - cell[2:] / 2) / cell[2:]
    centred, spans = (np.abs(offsets) < 0.5).all(axis=1), (sizes / cell[2:]).max(axis=1)
    if is_word:
        below = (np.abs(offsets[:, 0]) < 0.4) & (np.abs(offsets[:, 1] - 0.5) < 0.35)
        flat = sizes[:, 0] > 5 * sizes[:, 1]
        wide = np.abs(sizes[:, 0] / cell[2] - 1.1) < 0.6
        return cast(Flags, wide & ((below & flat) | (centred & (within < 0.5))))
    return cast(Flags, centred & (spans > (PRINTED_LETTER if has_letter else 0)) & (spans < 3))


def _kind(field: Field, index: int, cell: Floats) -> tuple[int, ...]:
    """Boxes of one kind are printed alike: they are the same option of like fields."""
    options = len(field.bubbles) or len(field.cells)
    return options, index % options, round(cell[2] / FINE), round(cell[3] / FINE)


def _cleanest_boxes(ink: Bytes, fields: Sequence[tuple[Field, Floats]]) -> dict[tuple[int, ...], Bytes]:
    """For each kind of box that has something printed in it, the middle of the one with the least ink."""
    middles = defaultdict(list)
    for field, cells in fields:
        if not (field.is_written or field.free or field.shape == "word"):
            for index, cell in enumerate(cells):
                middle = whole(np.append(cell[:2] + cell[2:] / 5, cell[2:] * 0.6))
                middles[_kind(field, index, cell)].append(cut_out(ink, *middle.tolist()).copy())
    cleanest = {kind: min(boxes, key=lambda box: int(box.sum())) for kind, boxes in middles.items()}
    inked = {kind: box for kind, box in cleanest.items() if 0.03 < np.mean(box > INK) < 0.8}
    # Letters are printed in all of a field's options or in none, and a lone box has no letter.
    return {
        kind: box
        for kind, box in inked.items()
        if 2 * sum(other[0] == kind[0] and other[2:] == kind[2:] for other in inked) > max(kind[0], 2)
    }
