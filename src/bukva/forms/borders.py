"""Whether the printed borders of each field are there in a scan: if not, it is covered, cut off or another form's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.forms.frame import COARSE, whole
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field
from bukva.runtime.compiled import kernel

PIECE = 10 * COARSE  # coarse pixels: a free field is checked in pieces about this long
BAND = 2  # coarse pixels on either side of a border in which its ink is looked for
VISIBLE = 25  # of 255: the least ink of a border that is expected in a scan
PALE = 130  # ink; a blank's borders this light may be of a colour that scanners drop


@dataclass(frozen=True)
class Borders:
    """The cells of one page, or pieces of them, in coarse pixels."""

    pieces: Ints  # (n, 4) x, y, width, height
    owners: Ints  # the index of each one's field
    printed: Floats  # (n, 2) the blank's ink along its level and its upright sides

    @property
    def middles(self) -> Floats:
        return self.pieces[:, :2] + self.pieces[:, 2:] / 2

    @property
    def are_pale(self) -> bool:
        return bool(len(self.pieces) and np.median(self.printed.max(axis=1)) < PALE)

    def lost(self, ink: Bytes, may_fade: bool, bilevel: bool) -> Flags:
        """Which pieces have borders far fainter than those of the rest of the page with this coarse ink."""
        visible, kept = self.printed > VISIBLE, _side_ink(ink, self.pieces) / self.printed.clip(1)
        low, usual = np.quantile(kept[visible], (0.3, 0.8)) if visible.any() else (0, 0)
        if may_fade and (usual < 0.3 or low < 0.6 * usual):  # the scanner drops pale or coloured borders
            return np.zeros(len(kept), bool)
        faint = kept < 0.2 * min(max(usual, 0.4), 1)
        if may_fade and bilevel:  # a threshold takes out a stretch of border here and there
            lost = (faint | ~visible).all(axis=1) & visible.any(axis=1)
            return cast(Flags, lost & (np.convolve(lost, (1, 1, 1))[1:-1] > 2))
        return cast(Flags, (visible & faint).any(axis=1))


def study_borders(ink: Bytes, fields: Sequence[tuple[Field, Floats]]) -> Borders:
    """The borders on a blank with this coarse ink, and these fields with their cells in fine pixels."""
    pieces, owners, sides = [], [], []
    for index, (field, cells) in enumerate(fields):
        for x, y, width, height in (cells - (0.5, 0.5, 0, 0)) * COARSE / FINE:
            count = max(round(width / PIECE), 1) if field.free else 1
            for piece in range(count):
                if field.shape == "word":  # it has no border but its own letters
                    pieces.append((x, y + height / 2, width, 0))
                elif field.shape == "line":
                    pieces.append((x + piece * width / count, y + height, width / count, 0))
                else:
                    pieces.append((x + piece * width / count, y, width / count, height))
                owners.append(index)
                sides.append((field.type != "barcode", not field.free and field.shape != "word"))
    rounded = whole(np.array(pieces, float).reshape(-1, 4))
    return Borders(rounded, np.array(owners, int), _side_ink(ink, rounded) * np.reshape(sides, (-1, 2)))


@kernel
def _side_ink(ink: Bytes, pieces: Ints) -> Floats:
    """The mean, along the level and along the upright sides of each piece, of the most ink across the side."""
    means = np.zeros((len(pieces), 2))
    for piece in range(len(pieces)):
        for axis in range(2):
            start, length = pieces[piece, axis], pieces[piece, axis + 2]
            first, last = start + min(BAND + 1, length // 3), start + length - min(BAND + 1, length // 3)
            for side in range(2):
                middle = pieces[piece, 1 - axis] + side * pieces[piece, 3 - axis]
                for along in range(max(first, 0), min(last + 1, ink.shape[1 - axis])):
                    most = 0
                    for across in range(max(middle - BAND, 0), min(middle + BAND + 1, ink.shape[axis])):
                        most = max(most, ink[along, across] if axis else ink[across, along])
                    means[piece, axis] += most / (2 * (last + 1 - first))
    return means
