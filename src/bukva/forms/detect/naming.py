"""Gives each place its label, name and number, and finds the places that replace wrong answers."""

import re
from collections import Counter

import numpy as np

from bukva.forms.detect.choices import stacked
from bukva.forms.detect.places import Place, bounds_of
from bukva.forms.detect.printed import Print, text_of
from bukva.forms.detect.shapes import Shapes
from bukva.forms.detect.underlines import LABEL_REACH
from bukva.forms.detect.vocabulary import REPLACEMENT, meaning_of, name_of
from bukva.forms.template import COLUMNS
from bukva.recognise.tables import AS_DIGITS

HEADING_REACH = 14  # mm from a heading to the first field under it


def labelled_series(places: list[Place], shapes: Shapes, words: Print) -> list[list[Place]]:
    """The places with their labels, as lists in reading order: numbered ones together, and others alone."""
    for place in places:
        place.label = place.label or _label_beside(place, places, words)
    series: list[list[Place]] = []
    upright = [
        place
        for place in places
        if place.look in ("tick", "round")
        and np.ptp(place.boxes[:, 0]) < 2
        and _number(place.label) is not None
    ]
    for stack in stacked([place for place in places if place not in upright], words):
        heading = _heading(stack[0], shapes, words)
        heading = "" if any(heading == other.label for other in places) else heading
        worded = [
            len(re.findall(r"[^\W\d]", re.sub(r"ЗАДАНИЕ|ВОПРОС|ОТВЕТ", "", one.label))) > 2 for one in stack
        ]
        if len(stack) > 1 and (
            np.mean(worded) < 0.3 or len({re.sub(r"\W|\d", "", one.label) for one in stack}) == 1
        ):
            series.append(stack)
            for place in stack:
                place.heading = heading
        else:
            for place in stack:
                in_table = place.look == "box" and len(stack) > 1 and _in_table(stack[0], shapes, words)
                place.label = f"{place.label} {heading}" if in_table else place.label
                place.label = (
                    _label_around(place, places, words)
                    if not re.search(r"[^\W\d]{2}", place.label)
                    else place.label
                )
            series += [[place] for place in stack]
    series += [[place] for place in upright]
    for place in upright:
        place.number = _number(place.label)
    series = _in_reading_order(series)
    for at, stack in enumerate(series):
        if len(stack) > 1:
            _number_rows(stack, series[:at], places, words)
    return series


def _label_beside(place: Place, places: list[Place], words: Print) -> str:
    """The words on its left, unless another place stands between."""
    here = place.bounds
    level = here + np.array(
        [0, max(here[3] - here[1] - 4, 0) * (place.look == "line" and "lines" not in place.keys), 0, 0]
    )
    before = words.before(level, 120 if place.type == "choice" else LABEL_REACH)
    caption = words.below(here, 2.5)
    if before and caption and here[0] - before[-1].right > 8 and meaning_of(caption.text).type == "signature":
        return caption.text
    for other in places if before else ():
        left, top, right, bottom = other.bounds
        if (
            other is not place
            and top < before[-1].middle < bottom
            and before[-1].left < right
            and left < here[0] - 1
        ):
            return ""
        gap = max(top - before[-1].bottom, before[0].top - bottom)
        if left < (before[-1].left + before[-1].right) / 2 < right and 0 < gap < min(
            3.5, here[0] - before[-1].right - 2
        ):
            return ""  # it is the caption of that one
    return text_of(before)


def _label_around(place: Place, places: list[Place], words: Print) -> str:
    """The words right over it, or else under it, or else after it."""
    here = place.bounds
    for other in (
        places if place.type == "digits" else ()
    ):  # columns of bubbles, under cells for the same digits
        if other.look == "cells" and abs(other.bounds[0] - here[0]) < 4 and 0 < here[1] - other.bounds[3] < 6:
            return other.label or _label_around(other, [], words)
    above, below, after = words.above(here, 7), words.below(here, 2.5), words.after(here, 4)
    if (
        below
        and meaning_of(below.text).name
        and (not above or here[1] - above[-1].bottom > below.top - here[3])
    ):
        return below.text
    return text_of(above) or text_of([one for one in (below or after,) if one]) or place.label


def _in_table(place: Place, shapes: Shapes, words: Print) -> list[str]:
    """The print in the box right over `place`, which heads a table's column."""
    left, top, right, _ = place.bounds
    middle = (left + right) / 2
    over = [
        bounds
        for bounds in map(bounds_of, shapes.boxes)
        if bounds[0] < middle < bounds[2] and abs(bounds[3] - top) < 1.2
    ]
    return [one.text for bounds in over[:1] for one in words.within(bounds) if one.is_typeset]


def _heading(first: Place, shapes: Shapes, words: Print) -> str:
    wider = first.bounds + np.array([0, 0, 15, 0]) * (len(first.boxes) == 2 and first.look == "cells")
    return " ".join(_in_table(first, shapes, words)) or text_of(words.above(wider, HEADING_REACH))


def _number(label: str) -> int | None:
    label = re.sub(r"^(N|М|№)\W*[2ОOG°]?(?=\W*\d)", "", label)
    found = re.fullmatch(r"\D{0,9}?\W*(\d{1,3})\W*", label.translate(AS_DIGITS) if len(label) < 4 else label)
    return int(found[1]) if found else None


def _in_reading_order(series: list[list[Place]]) -> list[list[Place]]:
    series = sorted(series, key=lambda stack: float(stack[0].bounds[3]))
    lines = np.cumsum(np.diff([stack[0].bounds[3] for stack in series], prepend=0) > 3).tolist()
    return [
        stack
        for _, stack in sorted(zip(lines, series, strict=True), key=lambda one: (one[0], one[1][0].bounds[0]))
    ]


def _number_rows(stack: list[Place], earlier: list[list[Place]], places: list[Place], words: Print) -> None:
    """Number a stack as most of its printed numbers say; else as the stack beside it, or on from one like it."""
    numbers = [_number(place.label) for place in stack]
    starts = Counter(number - at for at, number in enumerate(numbers) if number is not None and number >= at)
    start, votes = starts.most_common(1)[0] if starts else (1, 0)
    # A sign before the numbers, such as №, may pass for a digit.
    from_one = sum(str(number).endswith(str(at)) for at, number in enumerate(numbers, 1))
    start, votes = (1, from_one) if from_one > votes else (start, votes)
    if votes < max(2, 0.3 * len(stack)):
        beside = [
            one[0]
            for one in earlier
            if len(one) == len(stack) and abs(one[0].bounds[3] - stack[0].bounds[3]) < 2
        ]
        start = (beside[-1].number or 1) if beside else 1
    for at, place in enumerate(stack):
        place.number = start + at


def name_places(series: list[list[Place]]) -> None:
    """Give the places of all pages their names. Stacks of like places share one, unless their numbers clash."""
    _find_replacements(series)
    owners: dict[str, list[Place]] = {column: [] for column in COLUMNS}
    for stack in series:
        first = stack[0]
        wanted = first.name or _wanted_name(first)
        for name in (wanted + (f"{count}" if count > 1 else "") for count in range(1, len(series) + 3)):
            others = owners.get(name)
            if (
                others
                and first.number is not None
                and others[0].number is not None
                and _are_alike(others[0], first)
            ):
                clash = {one.number for one in others} & {one.number for one in stack}
                if (
                    clash and _number(first.label) is None and len(first.boxes) == len(others[0].boxes)
                ):  # they are numbered by us
                    for at, place in enumerate(stack, 1):
                        place.number = len(others) + at
                elif clash:
                    continue
            elif others is not None:
                continue
            owners.setdefault(name, []).extend(stack)
            for place in stack:
                place.name = name
            break
    answers = {place.number for place in owners.get("answer", [])} - {None}
    for place in (place for stack in series for place in stack):
        if not answers or ("task" not in place.keys and place.number not in answers):
            place.keys.pop("replaces", None)
            place.keys.pop("task", None)


def _wanted_name(place: Place) -> str:
    if place.number is None:
        return name_of(place.label) or ("barcode" if place.look == "barcode" else "field")
    if place.look in ("box", "line"):
        return name_of(place.heading) or "answer"
    return "answer" if meaning_of(place.heading).type == "text" else name_of(place.heading)


def _are_alike(one: Place, other: Place) -> bool:
    """Whether two numbered places may be of one series: an exam's answers need not be of one kind."""
    return "box" not in (one.look, other.look) or one.heading == other.heading


def _find_replacements(series: list[list[Place]]) -> None:
    """Under a heading that speaks of replacing: a field for each answer, or pairs of a task's number and its answer."""
    stacks = [stack for stack in series if stack[0].number is not None]
    for stack in stacks:
        here = stack[0].bounds
        level = [one for one in stacks if len(one) == len(stack) and abs(one[0].bounds[1] - here[1]) < 2]
        tasks = [
            one
            for one in level
            if len(one[0].boxes) in (1, 2, 3)
            and 0 < here[0] - one[0].bounds[2] < 12
            and one[0].look == "cells"
        ]
        if tasks and any(REPLACEMENT.search(one[0].heading) for one in level):
            for task, place in zip(tasks[0], stack, strict=True):
                task.name, task.type, task.label, task.keys = "fix_task", "digits", "", {}
                place.name, place.label, place.keys = "fix", "", {"replaces": "answer", "task": "fix_task"}
        elif REPLACEMENT.search(stack[0].heading):
            for place in stack:
                place.name, place.keys["replaces"] = "fix", "answer"
