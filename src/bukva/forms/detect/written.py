"""The places that people write in: cells, open boxes and underlines, less printed samples and headings."""

import re

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.detect.places import Place, bounds_of, inside, window
from bukva.forms.detect.printed import INKED, Print, is_typeset, text_of
from bukva.forms.detect.shapes import LARGEST_TICK, WALL, Shapes
from bukva.forms.detect.underlines import LABEL_REACH, ROOM, line_places
from bukva.forms.detect.vocabulary import SAMPLE, meaning_of
from bukva.forms.straight_page import FINE
from bukva.imaging.blobs import Blobs
from bukva.recognise.tables import LineReader

LONGEST_GROUP = 7  # cells, in a part of a date, a phone number or a document's number
GROUP_GAP = 1.3  # cell widths between such parts, at most
SMALLEST_BOX = (3.5, 3.8)  # mm
_ALPHABETS = ("АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "01234567890")


def written_places(shapes: Shapes, ink: Bytes, words: Print, read: LineReader) -> list[Place]:
    cells = _cell_places(shapes.runs, words)
    others = np.vstack([*shapes.runs, shapes.ticks, shapes.bubbles])
    boxes = [place for box in shapes.boxes if (place := _box_place(box, shapes, others, words))]
    lines = line_places(shapes.lines, np.vstack([others, *(place.boxes for place in boxes)]), shapes, words)
    samples = _samples(cells + boxes, ink, words, read)
    return [place for place in cells + boxes if place not in samples] + lines


def _cell_places(runs: list[Floats], words: Print) -> list[Place]:
    """Each run of cells, with the short ones that follow it closely, as in a date."""
    places: list[Place] = []
    for run in runs:
        if places and len(run) <= LONGEST_GROUP:
            last = places[-1].boxes[-1]
            gap = np.array([last[0] + last[2], last[1], run[0, 0], last[1] + last[3]])
            near = 0 < gap[2] - gap[0] < GROUP_GAP * last[2] and np.abs(run[0, 1:] - last[1:]).max() < 1
            if near and not re.search(r"[^\W1I]", text_of(words.within(gap))):
                places[-1].boxes = np.vstack([places[-1].boxes, run])
                continue
        places.append(Place("cells", run))
    return places


def _samples(places: list[Place], ink: Bytes, words: Print, read: LineReader) -> list[Place]:
    """The rows of cells that come filled in: with an alphabet, with print, or after the word "example"."""
    samples = []
    for place in places:
        letters = [_letter(ink, box) for box in place.boxes]
        boxes = np.array([box for box in letters if box is not None])
        alike = sum(
            len(other.boxes) == len(letters) and abs(other.bounds[0] - place.bounds[0]) < 2
            for other in places
        )
        if place.look != "cells" or not len(boxes) or (alike > 3 and len(boxes) < len(letters)):
            continue
        told = text_of(words.before(place.bounds, 25) or words.above(place.bounds, 9))
        spelt = read([~ink[window(place.bounds, -1)]], None)[0].text.replace(" ", "")
        in_order = sum(
            any(spelt[at : at + 2] in letters for letters in _ALPHABETS) for at in range(len(spelt) - 1)
        )
        full = len(boxes) > max(5, 0.8 * len(letters))
        left, top, right, bottom = place.bounds
        heralds = [
            one
            for one in words.phrases
            if top - 9 < one.bottom < bottom and one.left < right and one.right > left - 25
        ]
        if SAMPLE.search(text_of(heralds)) or (
            full and not meaning_of(told).is_personal and (in_order > 0.4 * len(boxes) or is_typeset(boxes))
        ):
            samples.append(place)
    for _ in range(2):  # rows of samples stand close together, and small ones are found in pieces
        near = np.array(
            [np.append(one.bounds[:2], np.diff(one.bounds.reshape(2, 2), axis=0)) for one in samples]
        ).reshape(-1, 4)
        samples += [
            place
            for place in places
            if place not in samples
            and inside(place.boxes, near + np.array([-15, -5, 30, 10])).any()
            and np.mean([_letter(ink, box) is not None for box in place.boxes]) > 0.6
        ]
    return samples


def _letter(ink: Bytes, cell: Floats) -> list[int] | None:
    """The box, in fine pixels, of what is written in a cell."""
    area = window(bounds_of(cell), WALL)
    blobs = Blobs.of(ink[area] > INKED)
    large = blobs.boxes[(blobs.boxes[:, 2:].max(axis=1) > 1.2 * FINE) & (blobs.areas > FINE * 2)]
    if not len(large):
        return None
    left, top, right, bottom = bounds_of(large.astype(float)).astype(int).tolist()
    return [left + area[1].start, top + area[0].start, right - left, bottom - top]


def _box_place(box: Floats, shapes: Shapes, others: Floats, words: Print) -> Place | None:
    """An empty box, or the room that its own label leaves in it. None for a heading or a frame."""
    bounds = bounds_of(box)
    smaller = shapes.boxes[shapes.boxes[:, 2:].prod(axis=1) < 0.9 * box[2] * box[3]]
    rules = shapes.lines[shapes.lines[:, 2] > max(25, 0.4 * box[2])]
    if (box[2:] < SMALLEST_BOX).any() or inside(
        np.vstack([others, smaller[smaller[:, 2] > 7], rules]), box[None]
    ).any():
        return None
    printed = [
        one
        for one in words.within(bounds)
        if one.is_printed_in(bounds[0], bounds[2]) and re.search(r"\w", one.text)
    ]
    beside = (np.abs(shapes.boxes[:, 0] - bounds[2]) < 1) & (np.abs(shapes.boxes[:, 1] - bounds[1]) < 1)
    under = (np.abs(shapes.boxes[:, 0] - bounds[0]) < 1) & (np.abs(shapes.boxes[:, 1] - bounds[3]) < 1)
    have_print = [
        any(one.is_typeset for one in words.within(bounds_of(other)))
        for other in shapes.boxes[beside | under]
    ]
    if not printed:  # unless it is the corner between a table's headings
        is_corner = len(have_print) == 2 and all(have_print) and not words.before(bounds, LABEL_REACH)
        is_cell = box[2] < min(box[3], LARGEST_TICK) and not have_print
        return None if is_corner else Place("cells" if is_cell else "box", box[None])
    in_table = inside(np.array([[box[0] - 3, box[1], 2, box[3]]]), shapes.boxes).any()
    is_asked = not in_table and meaning_of(text_of(words.before(bounds, 30))).name
    if is_asked and len(text_of(printed)) < 40:  # however neat, it answers the label
        return Place("box", box[None])
    left, right = min(one.left for one in printed), max(one.right for one in printed)
    bottom, label = max(one.bottom for one in printed) + 0.5, text_of(printed)
    if (
        not all(have_print)
        or len(printed) > 2
        or left - bounds[0] > 5
        or not (meaning_of(label).name or label[-1] in ":?")
    ):
        return None
    if bounds[3] - bottom > 1.5 * ROOM[0]:
        return Place("box", np.array([[box[0], bottom, box[2], bounds[3] - bottom]]), label)
    return (
        Place("box", np.array([[right + 1, box[1], bounds[2] - right - 1, box[3]]]), label)
        if bounds[2] - right > 15
        else None
    )
