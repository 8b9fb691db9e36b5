"""What cells and the glyph committee add to a line network's lattice."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from bukva.alphabet import to_cyrillic
from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.datasets.lines.outputs import CANCELLED
from bukva.decode.decoder import Lattice
from bukva.regions.region import ABOVE, BELOW, Region

_INSET = 0.07  # of a cell: its border, which the committee is not shown
_SIDE = 40  # pixels that a glyph is cut out at
_OPEN_MIND = 0.02  # added to each of the committee's shares: it knows neither size nor neighbours
_WEIGHT = 0.6  # the power of its shares


def part_by_cells(scores: Floats, cells: Ints) -> None:
    """Put spaces, in place, where `cells`, (n, 2) steps, are empty, and nowhere else."""
    written, spaced = (
        np.maximum.reduceat(part, cells[:, 0]) for part in (1 - scores[:, :2].sum(axis=1), scores[:, 1])
    )
    scores[:, 0] += scores[:, 1]
    scores[:, 1] = 0
    # One cell may seem empty because its character strayed over the border; the network then sees no gap.
    empty = written < 0.5
    twice = empty & np.append(empty[1:], False)
    middles = cells.sum(axis=1)[twice | (spaced > 0.3)] // 2
    scores[middles, :2] = scores[middles, 1::-1]


def character_steps(scores: Floats) -> Ints:
    """The steps at which the likeliest output is a new character."""
    best = np.where(scores[:, :2].sum(axis=1) > 0.5, 0, 2 + scores[:, 2:].argmax(axis=1))
    return np.flatnonzero((best > 0) & (best != np.append(0, best[:-1])))


def glyph_picture(grey: Bytes, left: float, top: float, right: float, bottom: float) -> Bytes:
    crop = grey[
        max(round(top), 0) : max(round(bottom), round(top) + 1, 1),
        max(round(left), 0) : max(round(right), round(left) + 1, 1),
    ]
    if not crop.size:
        return np.full((1, 1), 255, np.uint8)
    zoom = _SIDE / max(crop.shape)
    size = (max(round(crop.shape[1] * zoom), 1), max(round(len(crop) * zoom), 1))
    return np.asarray(
        cv2.resize(crop, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR), np.uint8
    )


def cell_pictures(region: Region, cells: Ints) -> list[Bytes]:
    """The insides of these cells of `region`."""
    assert region.cells is not None
    sides = region.cells[cells] + np.diff(region.cells[cells]) * (_INSET, -_INSET)
    top, bottom = np.array([ABOVE + _INSET, ABOVE + 1 - _INSET]) * len(region.grey) / (1 + ABOVE + BELOW)
    return [glyph_picture(region.grey, left, top, right, bottom) for left, right in sides.tolist()]


def with_committee(
    lattice: Lattice, borders: Sequence[int], shares: Floats, labels: tuple[str, ...], alone: bool
) -> Lattice:
    """`lattice`, with the letters and digits between each two `borders` weighed by the committee's `shares`
    of `labels`. A committee that is `alone`, with no line network of its own, has the whole say on them."""
    added, sources, weighed = _columns(lattice.outputs, labels, not alone)
    scores = np.pad(lattice.scores, ((0, 0), (0, len(added))))
    owners = np.zeros(len(scores), int)
    for glyph, (start, stop) in enumerate(pairwise([0, *borders, len(scores)])):
        owners[start:stop] = glyph
    said, none = (shares[:, :-1] @ sources)[owners], shares[owners, -1:]
    written = scores[:, weighed].sum(axis=1, keepdims=True)
    if alone:
        scores[:, weighed] = written * said[:, weighed]
        scores[:, lattice.outputs.index(CANCELLED)] += (written * none)[:, 0]
    else:
        new = said[:, len(lattice.outputs) :]
        both = scores[:, weighed] * (said[:, weighed] + _OPEN_MIND + none) ** _WEIGHT
        scores[:, weighed] = both * (written / both.sum(axis=1, keepdims=True).clip(1e-30))
        if added:
            scores[:, 2:] *= 1 - new.sum(axis=1, keepdims=True)
            scores[:, len(lattice.outputs) :] = new * lattice.scores[:, 2:].sum(axis=1, keepdims=True)
    return Lattice(lattice.outputs + added, scores)


@lru_cache(maxsize=16)
def _columns(
    outputs: tuple[str, ...], labels: tuple[str, ...], own: bool
) -> tuple[tuple[str, ...], Floats, Flags]:
    """The labels that the lattice lacks; (labels, outputs) which label speaks for which; those that it weighs."""
    added = tuple(label for label in labels if (to_cyrillic(label) if own else label) not in outputs)
    looks = [to_cyrillic(output.upper()) if own else output for output in outputs + added]
    sources = np.array(
        [[look in (label, to_cyrillic(label) if own else label) for look in looks] for label in labels]
    )
    weighed = np.array([output.isalnum() or output in added for output in outputs + added])
    return added, sources.astype(np.float32), weighed
