"""What the cell network adds to the lattice of a row of cells."""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from bukva.alphabet import DIGITS, MARKS
from bukva.arrays import Flags, Floats, Ints
from bukva.datasets.lines.outputs import CANCELLED, OUTPUTS, RAISED_POINT
from bukva.recognise.cell_network import close_ups, shares_of
from bukva.recognise.overwriting import overwritten
from bukva.recognise.seen import Seen
from bukva.runtime.compiled import kernel

_TRACE, _CLEAR = 0.002, 0.9995  # a cell is looked at if the line network's best character lies between them
_OPEN_MIND = 1e-4  # added to each of either network's shares
# A comma or a dash may share a character's cell, and is left to the line network.
_WEIGHED = np.isin(OUTPUTS, ("", " ", RAISED_POINT, *MARKS), invert=True)
_CANCELLED, _DIGITS = OUTPUTS.index(CANCELLED), np.isin(OUTPUTS, [*DIGITS]).astype(np.float32)

# The power of each network's shares, which `tools.fit_trust` fits. They count alike: a fit of each would favour the
# cell network, whose simulator also makes the samples.
_TRUST = 0.5
_SPOILT = 0.5  # people correct a character less often than the simulator does


def weigh_cells(seen: Sequence[Seen]) -> None:
    """Join, in place, each unclear cell's shares with those of the cell network."""
    rows = [(one, cells) for one in seen if len(cells := _unclear(one.lattice.scores, one.cells, _WEIGHED))]
    new = [(one, own) for one, cells in rows if (own := [k for k in cells.tolist() if k not in one.closer])]
    if new:
        pictures, glyphs = zip(*(close_ups(one.region, own) for one, own in new), strict=True)
        shares = shares_of(np.concatenate(pictures))
        are_digits, spoilt = (
            np.concatenate([_are_digits(one, own) for one, own in new]),
            np.zeros(len(shares)),
        )
        if are_digits.any():
            spoilt[are_digits] = overwritten(list(compress(chain(*glyphs), are_digits)))
        found = iter(np.column_stack([shares, spoilt]))
        for one, own in new:
            one.closer.update(zip(own, found, strict=False))
    for one, cells in rows:
        said = np.array([one.closer[cell] for cell in cells.tolist()])
        _join(one.lattice.scores, one.cells, cells, said, _WEIGHED, _TRUST)


def _are_digits(seen: Seen, cells: list[int]) -> Flags:
    """By the line network, which has seen their neighbours."""
    written = np.add.reduceat(seen.lattice.scores, seen.cells)[cells]
    return np.asarray(2 * written @ _DIGITS > written[:, _CANCELLED + 1 :].sum(axis=1))


@kernel
def _unclear(scores: Floats, starts: Ints, weighed: Flags) -> Ints:
    unclear = np.zeros(len(starts), np.bool_)
    for cell in range(len(starts)):
        best = 0.0
        for step in range(starts[cell], starts[cell + 1] if cell + 1 < len(starts) else len(scores)):
            for output in range(len(weighed)):
                best = max(best, scores[step, output] * weighed[output])
        unclear[cell] = _TRACE < best < _CLEAR
    return np.flatnonzero(unclear)


@kernel
def _join(scores: Floats, starts: Ints, cells: Ints, said: Floats, weighed: Flags, trust: float) -> None:
    for k, cell in enumerate(cells):
        written, theirs, their_odds = _parted(said[k, :-1], weighed, trust)
        least = said[k, -1] / (1 - said[k, -1] + _OPEN_MIND)  # the odds of an overwritten digit
        # A comma may stray from its cell, but not so far that the cell before is empty too.
        bare = said[k, 0] * said[k - 1, 0] if k and cells[k - 1] == cell - 1 else 0.0
        present, marked = written + _OPEN_MIND, 1 - bare + _OPEN_MIND
        for row in scores[starts[cell] : starts[cell + 1] if cell + 1 < len(starts) else len(scores)]:
            if row[0] > 1 - _OPEN_MIND:
                continue
            mass, joint, our_odds = _parted(row, weighed, trust)
            joint *= theirs
            joint[_CANCELLED] = joint.sum() * max(_SPOILT * our_odds**trust * their_odds, least)
            scale = mass * present / joint.sum()
            for output in range(_CANCELLED, len(row)):
                row[output] = joint[output] * scale if weighed[output] else row[output] * marked
            row /= row.sum()


@kernel
def _parted(shares: Floats, weighed: Flags, power: float) -> tuple[float, Floats, float]:
    """The sum of the `weighed` shares; each character's part of it, to that `power`; and the odds of none of them."""
    parts, mass = np.zeros(len(shares)), (shares * weighed).sum()
    legible = max(mass - shares[_CANCELLED], 0.0) + _OPEN_MIND * mass + 1e-30
    least = _OPEN_MIND**power
    for output in range(_CANCELLED + 1, len(shares)):
        part = shares[output] / legible
        parts[output] = weighed[output] * (part**power if part > _OPEN_MIND else least)
    return mass, parts, shares[_CANCELLED] / legible + _OPEN_MIND
