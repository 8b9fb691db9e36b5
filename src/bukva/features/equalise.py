"""Spreads a glyph's strokes evenly over its plane, so that a cramped part and a sprawling one count alike."""

import numpy as np

from bukva.arrays import Floats
from bukva.runtime.compiled import inner, kernel
from bukva.runtime.lanes import LANES, larger, load, smaller, spread, store

SIDE = 32  # pixels of a plane
PITCH = SIDE + 2  # with a rim of zeros for the gradient
_STRIPS = 3
# Density added everywhere, in mean densities: empty space shrinks, but does not vanish.
_FLOOR = np.float32(0.7)
_PLACES = np.arange(SIDE)
_MIDDLES = _PLACES.astype(np.float32) + 0.5
# How much each row belongs to each of the overlapping strips, and a blur along a strip.
_SHARES = np.exp(-0.5 * ((_PLACES - np.linspace(4, SIDE - 5, _STRIPS)[:, None]) / 6) ** 2)
_SHARES = (_SHARES / _SHARES.sum(axis=0)).astype(np.float32).ravel()
_BLUR = np.exp(-0.5 * ((_PLACES - _PLACES[:, None]) / 2) ** 2).astype(np.float32).ravel()


def equalise(planes: Floats, view: int) -> None:
    """Warp that view of each glyph in place. planes: (count, views, PITCH, PITCH)."""
    _equalise(planes.reshape(*planes.shape[:2], PITCH * PITCH), view, _SHARES, _BLUR, _MIDDLES)


@inner
def _invert(density: Floats, blur: Floats, middles: Floats, sources: Floats, at: int) -> None:
    """Fill `sources` from `at` with the places that split one strip's `density` into equal parts."""
    for x in range(0, SIDE, LANES):
        total = spread(np.float32(0))
        for k in range(SIDE):
            total = total + spread(density[at + k]) * load(blur, k * SIDE + x)
        store(sources, at + x, total)
    mass = np.float32(1e-6)
    for x in range(SIDE):
        mass += sources[at + x]
    for x in range(SIDE):
        density[at + x] = (sources[at + x] * (np.float32(SIDE) / mass) + _FLOOR) / (np.float32(1) + _FLOOR)
    # A part's place is the number of pixels, whole or in part, that its share of the density covers.
    zero, one = spread(np.float32(0)), spread(np.float32(1))
    for u in range(0, SIDE, LANES):
        wanted, place = load(middles, u), spread(np.float32(0.5))
        for x in range(SIDE):
            place = place + smaller(larger(wanted * spread(np.float32(1) / density[at + x]), zero), one)
            wanted = wanted - spread(density[at + x])
        store(sources, at + u, place)


@kernel
def _equalise(planes: Floats, view: int, shares: Floats, blur: Floats, middles: Floats) -> None:
    original, fractions = np.empty(PITCH * PITCH, np.float32), np.empty(2 * SIDE, np.float32)
    density, sources = np.empty(2 * _STRIPS * SIDE, np.float32), np.empty(2 * _STRIPS * SIDE, np.float32)
    spots = np.empty(SIDE, np.uint32)
    zero, down = spread(np.float32(0)), _STRIPS * SIDE  # the columns' strips follow the rows'
    for index in range(len(planes)):
        plane = planes[index, view]
        for i in range(PITCH * PITCH):
            original[i] = plane[i]
        for i in range(2 * down):
            density[i] = 0
        for y in range(SIDE):
            for x in range(0, SIDE, LANES):
                at = (y + 1) * PITCH + x + 1
                across, along = (
                    load(plane, at + 1) - load(plane, at - 1),
                    load(plane, at + PITCH) - load(plane, at - PITCH),
                )
                store(fractions, x, larger(along, zero - along))
                for strip in range(0, down, SIDE):
                    weighted = spread(shares[strip + y]) * larger(across, zero - across)
                    store(density, strip + x, load(density, strip + x) + weighted)
            for strip in range(0, down, SIDE):
                total = np.float32(0)
                for x in range(SIDE):
                    total += shares[strip + x] * fractions[x]
                density[down + strip + y] = total
        for strip in range(0, 2 * down, SIDE):
            _invert(density, blur, middles, sources, strip)
        for y in range(SIDE):
            for x in range(0, SIDE, LANES):
                column = row = zero
                for strip in range(0, down, SIDE):
                    column = column + spread(shares[strip + y]) * load(sources, strip + x)
                    row = row + load(shares, strip + x) * spread(sources[down + strip + y])
                store(fractions, x, column)
                store(fractions, SIDE + x, row)
            for x in range(SIDE):
                left, top = np.int32(fractions[x]), np.int32(fractions[SIDE + x])
                spots[x] = top * np.int32(PITCH) + left
                fractions[x] -= np.float32(left)
                fractions[SIDE + x] -= np.float32(top)
            for x in range(SIDE):
                over, under = spots[x], spots[x] + np.uint32(PITCH)
                upper = original[over] + fractions[x] * (original[over + np.uint32(1)] - original[over])
                lower = original[under] + fractions[x] * (original[under + np.uint32(1)] - original[under])
                plane[(y + 1) * PITCH + x + 1] = upper + fractions[SIDE + x] * (lower - upper)
