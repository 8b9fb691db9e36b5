"""Reads places that hold one value: a row of cells, or a cut-out with one line of writing or several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.decode.decoder import Lattice, decode
from bukva.decode.grammar import Grammar
from bukva.imaging.strip import HEIGHT, strip_of, to_height
from bukva.recognise.recogniser import Recogniser, Written, flagged
from bukva.regions.region import Region

_LEAST_BAND = 11  # rows of a strip; lower writing is too small for the network
_ROOMY = 64  # pixels; a lower cut-out has no more to show than its strip does


class Place(NamedTuple):
    """A region, and what may be written in it."""

    region: Region
    grammar: Grammar
    min_confidence: float | None = None


def read_places(recogniser: Recogniser, places: Sequence[Place]) -> list[Written]:
    found = []
    for place, seen in zip(
        places,
        recogniser.see([place.region for place in places], [place.grammar for place in places]),
        strict=True,
    ):
        written = recogniser.read(seen, place.grammar, place.min_confidence)
        if place.region.cells is None and len(place.region.grey) >= _ROOMY:
            odd = _is_not_one_line(seen.strip)
            if (odd or written.confidence < 0.5) and (closer := _by_lines(recogniser, place)):
                written = max(written, closer, key=lambda one: _merit(one) + odd * (one is closer))
        found.append(flagged(written))
    return found


def as_one_line(region: Region) -> Bytes:
    """The picture of `region`, or if that is not one line of a legible size, of its lines end to end."""
    from bukva.regions.survey import Survey

    if region.cells is None and len(region.grey) >= _ROOMY and _is_not_one_line(strip_of(region.grey)):
        page = Survey.of_picture(region.grey)
        if parts := [to_height(part.grey) for line in (page.lines() if page else ()) for part in line]:
            return np.hstack(parts)
    return region.grey


def _merit(written: Written) -> float:
    return sum(2 * one.confidence - 1 for one in written.characters if one.text.isalnum())


def _is_not_one_line(strip: Floats) -> bool:
    """Whether the rows with writing in them make a band too low to read, or several bands."""
    inked = strip > 0.3 * max(float(strip.max()), 0.5)
    inked[:, inked.mean(axis=0) > 0.7] = False  # borders
    rows = inked.sum(axis=1)
    written = (rows > max(1, 0.1 * np.sort(rows)[-5])) & (rows < 0.7 * strip.shape[1])
    ends = np.flatnonzero(np.diff(written, prepend=False, append=False)).reshape(-1, 2).tolist()
    bands = [
        stop - start
        for start, stop in ends
        if stop - start >= (3 if 0 < start < stop < HEIGHT else _LEAST_BAND)
    ]
    return bool(bands) and (
        max(bands) < _LEAST_BAND or sorted([0, *bands])[-2] > 4 or max(bands) > 0.8 * HEIGHT
    )


def _by_lines(recogniser: Recogniser, place: Place) -> Written | None:
    """The place read as the lines that a page's finder sees in it, one after another."""
    from bukva.regions.survey import Survey

    page = Survey.of_picture(place.region.grey)
    if page is None or not (regions := [region for line in page.lines() for region in line]):
        return None
    seen = recogniser.see(regions, [place.grammar] * len(regions))
    outputs = max((one.lattice.outputs for one in seen), key=len)
    space = np.eye(1, len(outputs), 1, np.float32)
    padded = (
        np.pad(one.lattice.scores, ((0, 0), (0, len(outputs) - len(one.lattice.outputs)))) for one in seen
    )
    decoded = decode(
        Lattice(outputs, np.vstack([part for scores in padded for part in (scores, space)])), place.grammar
    )
    characters, start = [], 0
    for one in seen:
        stop = start + len(one.lattice.scores) + 1
        letters = [
            letter._replace(step=letter.step - start)
            for letter in decoded.letters
            if start <= letter.step < stop
        ]
        part = recogniser.written(one, decoded._replace(letters=letters), place.min_confidence)
        characters, start = [*characters, *part.characters], stop
    boxes = place.region.on_page(
        page.level.picture_boxes(np.array([one.box for one in characters]).reshape(-1, 4))
    )
    placed = zip(characters, np.rint(boxes).astype(int).tolist(), strict=True)
    return part._replace(characters=tuple(replace(one, box=tuple(box)) for one, box in placed))
