"""The places that people write in: cells, open boxes and underlines, less printed samples and headings."""

import re

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.detect.places import Place, bounds_of, inside, window
from bukva.forms.detect.printed import INKED, Phrase, Print, is_typeset, text_of
from bukva.forms.detect.shapes import LARGEST_TICK, WALL, Shapes
from bukva.forms.detect.vocabulary import SAMPLE, meaning_of
from bukva.forms.straight_page import FINE
from bukva.imaging.blobs import Blobs
from bukva.recognise.tables import LineReader

LONGEST_GROUP = 7  # cells, in a part of a date, a phone number or a document's number
GROUP_GAP = 1.3  # cell widths between such parts, at most
ROOM = (4.0, 8.5)  # mm over an underline: the least that is of use, and what writing takes
SMALLEST_BOX = (3.5, 3.8)  # mm
LABEL_REACH = 70  # mm from a label to the place on its right
_ALPHABETS = ("АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "01234567890")


def written_places(shapes: Shapes, ink: Bytes, words: Print, read: LineReader) -> list[Place]:
    cells = _cell_places(shapes.runs, words)
    others = np.vstack([*shapes.runs, shapes.ticks, shapes.bubbles])
    boxes = [place for box in shapes.boxes if (place := _box_place(box, shapes, others, words))]
    lines = _line_places(shapes.lines, np.vstack([others, *(place.boxes for place in boxes)]), shapes, words)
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
    if (
        meaning_of(text_of(words.before(bounds, 30))).name and len(text_of(printed)) < 40
    ):  # it asks, so this answers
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


def _line_places(lines: Floats, taken: Floats, shapes: Shapes, words: Print) -> list[Place]:
    """The room over each line that something asks to be written on. Lines that follow each other are one."""
    places: list[Place] = []
    last = np.zeros(4)
    for line in _joined(lines):
        left, y, right, _ = bounds_of(line).tolist()
        for one in words.level_with(
            np.array([left, y - 2.5, right, y])
        ):  # a line may run on under its neighbours
            left = one.right if one.left < left < one.right < left + 4 else left
            right = one.left if right - 8 < one.left < right < one.right else right
        over = [
            one
            for one in words.phrases
            if one.is_printed_in(left, right)
            and one.left < right - 2
            and one.right > left + 2
            and one.top < y - 0.5
        ]
        ceilings = [one.bottom for one in over] + [
            box[1] + box[3]
            for box in np.vstack([taken, lines, shapes.boxes])
            if box[0] < right - 2 and box[0] + box[2] > left + 2 and box[1] + box[3] < y - 1
        ]
        top = max(y - ROOM[1], *ceilings, 0) + 0.2
        room = np.array([left, top, right - left, y - top])
        if room[3] < 0.7 * ROOM[0] or room[2] < ROOM[0] or inside(room[None], taken).any():
            continue
        caption = words.below(bounds_of(room), 2.5)
        before, above = (
            words.before(np.array([left, y - 3.5, right, y]), LABEL_REACH),
            words.above(bounds_of(room), 6),
        )
        follows = (
            places and 0 < y - last[1] < 13 and abs(right - last[0] - last[2]) < 3 and left < last[0] + 3
        )
        if (
            follows
            and not before
            and not (above and above[-1].middle > last[1])
            and not _is_caption(caption, line)
        ):
            if abs(left - last[0]) < 3:
                places[-1].boxes[0, 3] = y - places[-1].boxes[0, 1]
                places[-1].keys["lines"] = int(str(places[-1].keys.get("lines", 1))) + 1
            else:  # it starts under the label, so it is another rectangle
                places.append(
                    Place(
                        "line",
                        room[None],
                        places[-1].label or text_of(words.before(places[-1].bounds, LABEL_REACH)),
                    )
                )
        elif _is_caption(caption, line) and caption:
            places.append(
                Place(
                    "line",
                    room[None],
                    text_of(before)
                    if meaning_of(text_of(before)).name and not meaning_of(caption.text).name
                    else caption.text,
                )
            )
        elif (
            before
            or words.after(bounds_of(room), 4)
            or (
                above
                and (
                    above[-1].text[-1] in ":?"
                    or meaning_of(text_of(above)).name
                    or abs(above[0].left - left) < 3
                )
            )
        ):
            places.append(Place("line", room[None]))
        else:
            continue
        last = line
    return _with_dates(places, words)


def _with_dates(places: list[Place], words: Print) -> list[Place]:
    """The three lines of «__» ________ 20__ as one date."""
    for year in list(places):
        level = sorted(
            (
                one
                for one in places
                if abs(one.bounds[3] - year.bounds[3]) < 1 and one.bounds[0] < year.bounds[0]
            ),
            key=lambda one: one.bounds[0],
        )
        if len(level) > 1 and year.boxes[0, 2] < 20:
            day, month = level[-2:]
            century = re.fullmatch(r"\W*[2Z][0ОO]\w?\W*", text_of(words.before(year.bounds, 4)))
            if century and day.boxes[0, 2] < 18 and month.bounds[0] - day.bounds[2] < 8:
                day.boxes[0, 2], day.type = year.bounds[2] - day.bounds[0], "date"
                day.label = (
                    text_of([one for one in words.before(day.bounds, 30) if len(one.text) > 3]) or "ДАТА"
                )
                places = [one for one in places if one not in (month, year)]
    return places


def _joined(lines: Floats) -> list[Floats]:
    """The lines from top to bottom, with those that writing or wear has broken made whole."""
    whole: list[Floats] = []
    for line in lines[np.argsort(lines[:, 0])]:
        before = next(
            (one for one in whole if abs(one[1] - line[1]) < 0.6 and line[0] - one[0] - one[2] < 1.2), None
        )
        if before is None:
            whole.append(line.copy())
        else:
            before[2] = max(before[2], line[0] + line[2] - before[0])
    return sorted(whole, key=lambda line: float(line[1]))


def _is_caption(phrase: Phrase | None, line: Floats) -> bool:
    """Whether the words under a line say what to write on it, rather than start the next paragraph."""
    if not phrase or phrase.right - phrase.left > line[2] + 4:
        return False
    centred = abs((phrase.left + phrase.right) / 2 - line[0] - line[2] / 2) < 0.25 * line[2]
    return phrase.text[0] == "(" or (
        centred and phrase.bottom - phrase.top < 3.2 and bool(meaning_of(phrase.text).name)
    )
