"""The places that people mark: tick boxes and bubbles."""

from itertools import pairwise

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.detect.places import Look, Place, bounds_of
from bukva.forms.detect.printed import Print, text_of
from bukva.forms.detect.vocabulary import as_printed
from bukva.forms.straight_page import FINE
from bukva.recognise.tables import LineReader
from bukva.regions.cells import in_rows

OPTION_REACH = 6  # mm from a box to the words that name it
UNEVEN = 1.13  # of a row's usual step; a longer one with no words in it parts two questions
LIST_STEP = 14  # mm between the boxes of an upright list, at most
_SEQUENCES = ("ABCDEFGHIJKLM", "АБВГДЕЖЗИКЛМН", "123456789", "0123456789", "1234567890")
_TWINS = str.maketrans("АВСЕНКМОO", "ABCEHKM00")


def marked_places(look: Look, marks: Floats, ink: Bytes, words: Print, read: LineReader) -> list[Place]:
    """The marks of one look, gathered into questions: along rows, down lists, or down the columns of a grid."""
    groups = [group for row in in_rows(marks) for group in _groups(row, words)]
    places = _lists(look, [group[0] for group in groups if len(group) == 1], words)
    for block in stacked([Place(look, group) for group in groups if len(group) > 1], words):
        places += _block(look, np.array([place.boxes for place in block]), ink, words, read)
    return places


def stacked(places: list[Place], words: Print) -> list[list[Place]]:
    """Places of one look and size that stand right under each other, with no heading between them."""
    stacks: list[list[Place]] = []
    for place in sorted(places, key=lambda one: float(one.boxes[0, 1])):
        here = place.bounds
        for stack in stacks:
            last = stack[-1].bounds
            alike = (stack[-1].look, len(stack[-1].boxes)) == (place.look, len(place.boxes))
            alike &= np.abs(here - last)[::2].max() < 2 and abs(here[3] - here[1] - last[3] + last[1]) < 2
            if (
                alike
                and -1 < here[1] - last[3] < 9
                and not words.within(np.array([here[0], last[3] + 1, here[2], here[1] - 1]))
            ):
                stack.append(place)
                break
        else:
            stacks.append([place])
    return stacks


def _groups(row: Floats, words: Print) -> list[Floats]:
    """A row's marks, parted into questions."""
    steps = np.diff(row[:, 0] + row[:, 2] / 2)
    named = [words.after(bounds_of(box), OPTION_REACH) for box in row]
    cuts, start = [], 0
    for at, (box, following) in enumerate(pairwise(row)):
        between = words.within(np.array([box[0] + box[2], box[1] - 0.5, following[0], box[1] + box[3] + 0.5]))
        own = named[at]
        if abs(np.log(following[3] / box[3])) > 0.2 or len(between) > 1:
            parted = True
        elif between and own and named[start] and named[at + 1]:  # each has its name on its right
            parted = following[0] - own.right > 45 or own.text[-1:] in (":", "?")
        else:
            usual = np.median(steps[start:at]) if at > start else steps[at : at + 2].min()
            parted = steps[at] > (1.3 if between else UNEVEN) * usual and (
                at > start or steps[at] > 2 * usual
            )
        if parted:
            cuts.append(start := at + 1)
    return np.split(row, cuts)


def _lists(look: Look, marks: list[Floats], words: Print) -> list[Place]:
    """Marks that are alone in their rows: lists of named options, and lone boxes."""
    places: list[Place] = []
    for box in marks:
        bounds = bounds_of(box)
        option = words.after(bounds, OPTION_REACH)
        before = words.before(bounds, 25 if option else 120)
        name = option.text if option else text_of(before)
        for place in places:
            last = place.boxes[-1]
            # A new question starts further left than the options do.
            heading = [
                one
                for one in words.within(np.array([0, last[1] + last[3] + 1, 1000, box[1]]))
                if one.left < box[0] + box[2] < one.right + 20
            ]
            asked = option and before and before[-1].text[-1:] in (":", "?")
            if (
                abs(last[0] - box[0]) < 1.2
                and box[1] - last[1] < LIST_STEP
                and not (heading and option)
                and not asked
                and name
            ):
                place.boxes = np.vstack([place.boxes, box])
                place.options.append(name)
                break
        else:
            if name:
                above = words.above(bounds + np.array([-10, 0, 40, 0]), 9)
                places.append(
                    Place(look, box[None], text_of((before if option else []) or above), options=[name])
                )
    for place in places:
        place.type = "choice" if len(place.boxes) > 1 else "checkbox"
        place.label, place.options = (
            (place.label, distinct(place.options)) if len(place.boxes) > 1 else (place.options[0], [])
        )
    return places


def _block(look: Look, grid: Floats, ink: Bytes, words: Print, read: LineReader) -> list[Place]:
    """The questions in a grid of marks, which is (rows, columns, 4)."""
    rows, columns = grid.shape[:2]
    height, width = np.rint(np.median(grid[..., :1:-1], axis=(0, 1)) * 0.72 * FINE).astype(int).tolist()
    corners = (
        np.rint((grid[..., :2] + grid[..., 2:] / 2) * FINE - (width / 2, height / 2)).astype(int).clip(0)
    )
    middles = np.array(
        [[np.resize(ink[y : y + height, x : x + width], (height, width)) for x, y in row] for row in corners]
    )
    sides = [text_of(words.before(bounds_of(row[0]), 15)) for row in grid]
    tops = [text_of(words.above(bounds_of(box), 12)) for box in grid[0]]
    across, down = (_sequence(_letters(middles.swapaxes(0, way), read)) for way in (1, 0))
    if rows > 2 and not across:  # then the rows may be the options
        down = down or (list("0123456789") if rows == 10 and _sequence(sides) == list("0123456789") else [])
        if rows == 10 and down and all(map(str.isdigit, down)):
            return [Place(look, grid.swapaxes(0, 1).reshape(-1, 4), type="digits", options=list(down))]
        if down or (columns > 10 and rows < 7 and _sequence(sides)):
            names = list(down or _sequence(sides))
            return [
                Place(look, column, top, options=names, type="choice")
                for column, top in zip(grid.swapaxes(0, 1), tops, strict=True)
            ]
    places = []
    for row in grid:
        named = [words.after(bounds_of(box), OPTION_REACH) for box in row]
        beside = [one.text for one in named if one] if all(named) else []
        ahead = [text_of(words.before(bounds_of(box), OPTION_REACH)) for box in row]
        names = (
            across
            or beside
            or (ahead if all(ahead) else [])
            or (tops if len(set(tops) - {""}) == columns else [])
        )
        label = (
            ""
            if names is not ahead
            else text_of(words.before(bounds_of(row) - np.array([OPTION_REACH + 2, 0, 0, 0]), 70))
        )
        places.append(
            Place(
                look,
                row,
                label,
                options=_sequence(names) or distinct(names),
                type="choice",
            )
        )
    return places


def _letters(middles: Bytes, read: LineReader) -> list[str]:
    """What is printed in each line of marks, read from those of them that are least marked."""
    crops = []
    for line in middles:
        cleanest = line[np.argsort(line.sum(axis=(1, 2)))[: 1 + len(line) // 3]].astype(np.float32)
        ys, xs = (np.linspace(-1, 1, side) ** 2 for side in line.shape[1:])
        letter = (cleanest[len(cleanest) // 2] - np.median(cleanest)).clip(0) * (ys[:, None] + xs < 1.1)
        crops.append(
            ~np.pad(letter * (letter.max() > 50) * 255 / max(letter.max(), 1), FINE).astype(np.uint8)
        )
    return [reading.text for reading in read(crops, None)]


def _sequence(names: list[str]) -> list[str]:
    """The run of letters or digits that most of `names` spell, or none."""
    seen = [name.strip(".) ").translate(_TWINS) for name in names]
    runs = [list(run[: len(names)]) for run in _SEQUENCES if len(run) >= len(names)]
    runs.append([str(number + 1) for number in range(len(names))])
    hits = [sum(own.translate(_TWINS) == other for own, other in zip(run, seen, strict=True)) for run in runs]
    return (
        runs[int(np.argmax(hits))]
        if max(hits) > 1 and 2 * max(hits) >= len(names) and max(map(len, seen)) < 3
        else []
    )


def distinct(names: list[str]) -> list[str]:
    """Options as the table will show them. One that could not be read, or comes twice, has its number."""
    shown = [name if len(name) < 2 else as_printed(name).lower().strip(" ,;.") for name in names]
    return [
        name if name and shown.count(name) == 1 else f"{name} {at + 1}".strip()
        for at, name in enumerate(shown)
    ]
