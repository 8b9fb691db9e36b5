"""Reads places that hold one value: a row of cells, or a cut-out with one line of writing or several."""

from collections.abc import Sequence
from dataclasses import replace
from operator import add, sub
from statistics import median
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats
from bukva.decode.decoder import MOST_CONFIDENCE, Decoded, Decoder
from bukva.decode.grammar import Grammar
from bukva.imaging.strip import HEIGHT, SLANTS, slant_evidence, strip_of
from bukva.recognise.recogniser import UNSURE, Recogniser, View, Written, written
from bukva.recognise.seen import Seen
from bukva.regions.region import Region

_CLEAR = 0.92  # a value that is read with less confidence is looked at in other ways
_LEAST_BAND = 11  # rows of a strip; lower writing is too small for the network
_ROOMY = 64  # pixels; a lower cut-out has no more to show than its strip does
_FILL, _PITCH = 0.66, 18  # the share of a strip's height, and its columns, at which a character is read best

Look = tuple[Seen, Decoder]


class Place(NamedTuple):
    """A region, and what may be written in it."""

    region: Region
    grammar: Grammar
    min_confidence: float | None = None


def read_places(recogniser: Recogniser, places: Sequence[Place]) -> list[Written]:
    def look(regions: dict[int, Region]) -> dict[int, Look]:
        seen = recogniser.see([*regions.values()], [places[k].grammar for k in regions])
        return {
            k: (one, Decoder(one.lattice, places[k].grammar)) for k, one in zip(regions, seen, strict=True)
        }

    looks = look({k: place.region for k, place in enumerate(places)})
    lined = {
        k: region for k, (seen, _) in looks.items() if (region := as_one_line(places[k].region, seen.strip))
    }
    for k, closer in look(lined).items():
        looks[k] = max(closer, looks[k], key=_merit)
    recogniser.look_again(
        [view for one in looks.values() if one[1].clarity < _CLEAR for view in _other_views(*one)]
    )
    found = []
    for place, (seen, decoder) in zip(places, looks.values(), strict=True):
        lines, in_cells = recogniser.lines, place.region.cells is not None
        own = (in_cells and lines.min_cell_confidence) or lines.min_confidence
        choices = (place.min_confidence, recogniser.min_confidence, own)
        decoded = _calibrated(decoder.decoded(), 1 if in_cells else lines.odds)
        found.append(_flagged(written(seen, decoded, next(least for least in choices if least is not None))))
    return found


def as_one_line(region: Region, strip: Floats | None = None) -> Region | None:
    """The lines of a cut-out end to end, unless it is one line of a legible size already."""
    if region.cells is not None or len(region.grey) < _ROOMY:
        return None
    if not _is_not_one_line(strip_of(region.grey) if strip is None else strip):
        return None
    from bukva.regions.survey import Survey

    page = Survey.of_field(region.grey)
    parts = [part for line in (page.lines() if page else ()) for part in line]
    return region.joined(parts) if parts else None


def _merit(look: Look) -> float:
    return sum(1.5 * one.confidence - 0.5 for one in look[1].decoded().letters() if one.text.isalnum())


def _other_views(seen: Seen, decoder: Decoder) -> list[View]:
    """Those that show the writing as the network reads it best, now that its size is known."""
    if seen.region.cells is not None or not (steps := decoder.character_steps()):
        return [View(seen, decoder, seen.region, stretch) for stretch in (1.2, 0.85)]
    _, tops, _, heights = zip(*seen.boxes(np.array(steps)).tolist(), strict=True)
    top, bottom, whole = median(tops), median(map(add, tops, heights)), len(seen.region.grey)
    height = min(max((bottom - top) / _FILL, 0.55 * whole), 1.4 * whole)
    slant = 0.7 * float(SLANTS[slant_evidence(seen.strip[HEIGHT // 6 : -HEIGHT // 6]).argmax()])
    pitch = median(map(sub, steps[1:], steps)) * seen.across if len(steps) > 1 else _PITCH
    stretch = min(max(_PITCH / max(pitch, 1), 0.7), 1.4)
    return [
        View(seen, decoder, seen.region.view((top + bottom - height) / 2, height, slant)),
        View(seen, decoder, seen.region, stretch if abs(stretch - 1) > 0.12 else 1.15),
    ]


def _calibrated(decoded: Decoded, odds: float) -> Decoded:
    """`decoded`, with its doubts divided by `odds` in place. That of its chief rival is not vague, and falls less."""
    rivals = [
        (value, share / (odds if rank else odds**0.5)) for rank, (value, share) in enumerate(decoded.rivals)
    ]
    unlisted = max(1 - decoded.confidence - sum(share for _, share in decoded.rivals), 0)
    total = decoded.confidence + sum(share for _, share in rivals) + unlisted / odds
    decoded.confidence = min(decoded.confidence / total, MOST_CONFIDENCE)
    decoded.rivals = tuple((value, share / total) for value, share in rivals)
    return decoded


def _flagged(found: Written) -> Written:
    """If a whole value is unsure, so is at least its weakest character."""
    characters = [one for one in found.characters if one.text != " "]
    if found.reason != UNSURE or not characters or any(one.doubtful for one in characters):
        return found
    weakest = min(characters, key=lambda one: one.confidence)
    return found._replace(characters=tuple(replace(one, doubtful=one is weakest) for one in found.characters))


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
