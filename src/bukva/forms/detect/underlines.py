"""The places that people write on: the room over each underline."""

import re

import numpy as np

from bukva.arrays import Floats
from bukva.forms.detect.places import Place, bounds_of, inside
from bukva.forms.detect.printed import Phrase, Print, text_of
from bukva.forms.detect.shapes import LARGEST_TICK, Shapes
from bukva.forms.detect.vocabulary import meaning_of

ROOM = (4.0, 8.5)  # mm over an underline: the least that is of use, and what writing takes
LABEL_REACH = 70  # mm from a label to the place on its right


def line_places(lines: Floats, taken: Floats, shapes: Shapes, words: Print) -> list[Place]:
    """The room over each line that something asks to be written on. Lines that follow each other are one."""
    places: list[Place] = []
    lines, last = _without_strokes(np.array(_joined(lines)).reshape(-1, 4)), np.zeros(4)
    ceilings = np.vstack([taken, lines, shapes.boxes[shapes.boxes[:, 2] > LARGEST_TICK]])
    for line in lines:
        room = _room(line, ceilings, words)
        if room[3] < 0.7 * ROOM[0] or room[2] < ROOM[0] or inside(room[None], taken).any():
            continue
        left, _, right, y = bounds = bounds_of(room)
        if any(
            one.left - 2 < left and right < one.right + 2 and one.top - 0.6 < y < one.bottom
            for one in words.phrases
        ):
            continue  # on a coarse scan, the tops of a word's letters run together
        caption = words.below(bounds, 2.5)
        told = caption.text if caption and _is_caption(caption, line) else ""
        before, above = (
            text_of(words.before(np.array([left, y - 3.5, right, y]), LABEL_REACH)),
            words.above(bounds, 6),
        )
        follows = (
            places and 0 < y - last[1] < 13 and abs(right - last[0] - last[2]) < 3 and left < last[0] + 3
        )
        if follows and not (
            before or told or (above and above[-1].middle > last[1] and above[-1].is_typeset)
        ):
            first = places[-1]
            if abs(left - last[0]) < 3:
                first.boxes[0, 3] = y - first.boxes[0, 1]
                first.keys["lines"] = int(str(first.keys.get("lines", 1))) + 1
            else:  # it starts under the label, so it is another rectangle
                places.append(
                    Place("line", room[None], first.label or text_of(words.before(first.bounds, LABEL_REACH)))
                )
        elif told:
            places.append(
                Place(
                    "line",
                    room[None],
                    before if meaning_of(before).name and not meaning_of(told).name else told,
                )
            )
        elif before or words.after(bounds, 4) or _asks(above, left):
            places.append(Place("line", room[None]))
        else:
            continue
        last = line
    return _with_dates(places, words)


def _room(line: Floats, ceilings: Floats, words: Print) -> Floats:
    """The box over a line, up to the print or the shapes above it."""
    left, y, right, _ = bounds_of(line).tolist()
    level = np.array([left, y - 2.5, right, y])
    for one in words.level_with(level):  # a line may run on under its neighbours
        left = one.right if one.left < left < one.right < left + 4 else left
        right = one.left if right - 8 < one.left < right < one.right else right
    over = [
        one for one in words.phrases if one.left < right - 2 and one.right > left + 2 and one.top < y - 0.5
    ]
    on_it = [one for one in over if one.bottom > y - 3 and one.left > left]
    if words.before(level, LABEL_REACH) and sum(one.right - one.left for one in on_it) < 0.7 * (right - left):
        over = [one for one in over if one not in on_it]  # however neat, it answers the label
    feet = ceilings[:, 1] + ceilings[:, 3]
    feet = feet[(ceilings[:, 0] < right - 2) & (ceilings[:, 0] + ceilings[:, 2] > left + 2) & (feet < y - 1)]
    top = max(y - ROOM[1], *feet, *(one.bottom for one in over if one.is_printed_in(left, right)), 0) + 0.2
    return np.array([left, top, right - left, y - top])


def _asks(above: list[Phrase], left: float) -> bool:
    """Whether the words over a line are its question, rather than a heading that it sets off."""
    return bool(
        above
        and (above[-1].text[-1] in ":?" or meaning_of(text_of(above)).name or abs(above[0].left - left) < 3)
    )


def _without_strokes(lines: Floats) -> Floats:
    """A short line just over a long one is part of what is written on that."""
    x, y, length, _ = lines.T
    within = (
        (x[:, None] > x)
        & (x[:, None] + length[:, None] < x + length)
        & (length[:, None] < np.minimum(length / 3, 20))
    )
    return np.asarray(lines[~(within & (np.abs(y - y[:, None] - 3.5) < 3)).any(axis=1)])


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
