"""Regions through the line network, and what their cells add to its lattice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.decode.decoder import Lattice
from bukva.imaging.strip import HEIGHT, strip_of
from bukva.model.lines import LineModel
from bukva.recognise.cutting import character_boxes
from bukva.regions.region import Region
from bukva.runtime.compiled import kernel

_BARE = 0.08  # in a strip; a cell with nothing darker inside it is not worth reading
_FAINT = 0.16  # likewise; what stands out so much may be writing, however rough the paper
_INKED_OVER = (
    0.35  # of the paper's light; a felt pen's 8 leaves more, and the network would take this for a shadow
)
_BORDER = 2  # columns of a strip that a cell's border darkens
_LEAST_STEPS = 8
_PAPER = 28  # columns of bare paper beside writing that are read; two such pieces make a clear space
_BESIDE = 9  # columns; a rule is as dark so far to either side, and writing is not
_INSIDE = 0.2  # of a cell's width, from either border


class Seen(NamedTuple):
    """A region as the line network saw it."""

    region: Region
    strip: Floats
    lattice: Lattice
    across: int  # columns of the strip in a step
    zoom: float  # columns of the region in one of the strip
    cells: Ints  # the first step of each cell that was read; none if the region has no cells
    # For some cells, the cell network's shares and the chance of overwriting, which all looks share.
    closer: dict[int, Floats]
    opinions: dict[int, Floats] | None = None  # the committee's, likewise

    def boxes(self, steps: Ints) -> Floats:
        """Those of the characters that were read at `steps`, in the region's pixels."""
        middles, limits = (steps + 0.25) * self.across, np.zeros((0, 2))
        if self.region.cells is not None:
            limits = self.region.cells[self.cells_at(steps)] / self.zoom + (_BORDER, -_BORDER)
        return character_boxes(self.strip, middles, limits) * (
            (self.zoom, len(self.region.grey) / HEIGHT) * 2
        )

    def cells_at(self, steps: Ints) -> Ints:
        return self.cells[1:].searchsorted(steps, "right")


def see(lines: LineModel, regions: Sequence[Region], stretches: Sequence[float], squeeze: bool) -> list[Seen]:
    """To `squeeze` a region is to read only a little of each long run of bare paper in it."""
    across, begun, blots = lines.network.step, [], []
    for region, stretch in zip(regions, stretches, strict=True):
        strip = strip_of(region.grey, stretch)
        if region.cells is None and squeeze and strip.shape[1] > 3 * _PAPER:
            region, strip = _without_bare_paper(region, strip)
        zoom, starts, inked_over = region.grey.shape[1] / strip.shape[1], np.zeros(0, int), np.zeros(0, bool)
        if region.cells is not None:
            # Forms are mostly empty cells, and the first of those that end a field stands for the rest.
            count, inked_over = _look_into(region.grey, strip, region.cells)
            if count < len(region.cells):
                strip = np.ascontiguousarray(strip[:, : int(region.cells[count - 1, 1] / zoom) + across])
            borders = (region.cells[1:count, 0] + region.cells[: count - 1, 1]) / (2 * zoom * across)
            starts = np.append(0, borders + 0.25).astype(int).clip(0, (strip.shape[1] - 1) // across)
        if (
            strip.max() < _BARE and not inked_over.any()
        ):  # bare paper of any size is read as a short piece of it
            strip, starts = np.zeros((HEIGHT, _LEAST_STEPS * across), np.float32), starts[:1]
        begun.append((region, strip, zoom, starts))
        blots.append(inked_over)
    seen = []
    for (region, strip, zoom, starts), inked_over, scores in zip(
        begun, blots, lines.score([one[1] for one in begun]), strict=True
    ):
        _part_by_cells(scores, starts, inked_over)
        seen.append(
            Seen(region, strip, Lattice(lines.outputs, scores, zoom * across), across, zoom, starts, {})
        )
    return seen


def _without_bare_paper(region: Region, strip: Floats) -> tuple[Region, Floats]:
    read = _near_writing(strip)
    if np.count_nonzero(read) > 0.85 * len(read):
        return region, strip
    kept = read[np.arange(len(region.xs)) * len(read) // len(region.xs)]
    places = {name: getattr(region, name)[kept] for name in ("xs", "tops", "scales")}
    return replace(region, grey=region.grey.compress(kept, axis=1), **places), strip.compress(read, axis=1)


@kernel
def _near_writing(strip: Floats) -> Flags:
    """The columns that have ink other than a rule's within `_PAPER` of them, and the first few."""
    width = strip.shape[1]
    ink, near = np.zeros(width, np.float32), np.zeros(width, np.bool_)
    for y in range(len(strip)):
        row, later, own = strip[y], strip[y, _BESIDE:], ink[_BESIDE // 2 :]
        for x in range(len(later)):
            own[x] = max(own[x], abs(row[x] - later[x]))
    grain = np.inf  # the least that any piece of the paper has
    for start in range(_BESIDE, width - _PAPER - _BESIDE, _BESIDE):
        grain = min(grain, ink[start : start + _PAPER].max())
    least = min(max(2 * grain, _BARE / 2), _FAINT)
    for x in range(width):
        if ink[x] > least or x == 0:
            near[max(x - _PAPER, 0) : x + _PAPER] = True
    return near


@kernel
def _look_into(grey: Bytes, strip: Floats, cells: Floats) -> tuple[int, np.ndarray]:
    """How many cells are worth reading, and which are inked over."""
    count, inked_over, zoom = 1, np.zeros(len(cells), np.bool_), strip.shape[1] / grey.shape[1]
    paper = max(grey[0].mean(), grey[-1].mean(), grey[len(grey) // 2].mean())
    for k in range(len(cells)):
        inset = _INSIDE * (cells[k, 1] - cells[k, 0])
        left = min(max(int(cells[k, 0] + inset), 0), grey.shape[1] - 1)
        right = max(int(cells[k, 1] - inset), left + 1)
        whole = grey[
            len(grey) // 5 : len(grey) * 4 // 5 + 1 : 3,
            max(left - int(inset / 2), 0) : right + int(inset / 2),
        ]
        inked_over[k] = whole.mean() < _INKED_OVER * paper
        inside = strip[
            HEIGHT // 4 : -HEIGHT // 4, min(int(left * zoom), strip.shape[1] - 1) : int(right * zoom) + 1
        ]
        if inked_over[k] or inside.max() > _BARE:
            count = min(k + 2, len(cells))
    return count, inked_over


@kernel
def _part_by_cells(scores: Floats, starts: Ints, inked_over: np.ndarray) -> None:
    """Put spaces, in place, where cells are empty and nowhere else; and one cancelled character in each blot."""
    was_empty = False
    for k in range(len(starts)):
        start, stop = starts[k], max(starts[k + 1] if k + 1 < len(starts) else len(scores), starts[k] + 1)
        written, spaced, middle = 0.0, 0.0, (start + stop) // 2
        for step in range(start, stop):
            written, spaced = (
                max(written, 1 - scores[step, 0] - scores[step, 1]),
                max(spaced, scores[step, 1]),
            )
            scores[step, 0], scores[step, 1] = scores[step, 0] + scores[step, 1], 0
        if inked_over[k]:
            scores[start:stop] = 0
            scores[start:stop, 0] = 1
            scores[middle] = 1e-6
            scores[middle, 2] = 1
        # One cell may seem empty because its character strayed over the border; the network then sees no gap.
        elif written < 0.5 and (spaced > 0.3 or was_empty):
            scores[middle, 0], scores[middle, 1] = 0, scores[middle, 0]
        was_empty = written < 0.5
