"""A closer look at one cell. A strip is too coarse to show a small letter's loops, or strokes written over others."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from safetensors.numpy import load

from bukva.arrays import Bytes, Floats
from bukva.datasets.lines.outputs import OUTPUTS
from bukva.learn.calibration import soften
from bukva.learn.line_network import Layer, LineNetwork
from bukva.recognise.glyph_cuts import cell_glyphs, cut_start, found_in
from bukva.regions.region import Region
from bukva.resources import DATA

NETWORK_FILE = DATA / "cells.safetensors"
SIDE = 40  # pixels of a close-up, which the layers take in one step
LAYERS = (
    Layer(32, 5, 5, across=2, down=2),
    Layer(64, 3, 3, across=2, down=2),
    Layer(96, 3, 3, across=2, down=2),
    Layer(96, 3, 3),
    Layer(256, 9, across=5),
    Layer(256),
    Layer(len(OUTPUTS)),
)
_ROOM = 1.3  # a close-up's side over that of its ink, since pale strokes may not have been found
_CLOSEST = 0.5  # of a region's height


def close_ups(region: Region, cells: Sequence[int]) -> tuple[Floats, list[Bytes]]:
    """The darkness around the ink of each of these cells, (count, SIDE, SIDE) with nothing erased; and that ink."""
    assert region.cells is not None
    rim = len(region.grey)
    grey = cv2.copyMakeBorder(region.grey, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
    pictures = np.empty((len(cells), SIDE, SIDE), np.uint8)
    glyphs, boxes = found_in(cuts := cell_glyphs(region, cells))
    for picture, cell, cut, (x, y, width, height) in zip(pictures, cells, cuts, boxes.tolist(), strict=True):
        if not width:
            x, y, width, height = 0.1 * cut.shape[1], 0.1 * rim, 0.8 * cut.shape[1], 0.8 * rim
        x, y = rim + cut_start(region.grey, region.cells, cell) + x + width / 2, rim + y + height / 2
        side = max(_ROOM * max(width, height), _CLOSEST * rim)
        across, down = (min(max(_ROOM * own, 0.8 * side), 1.1 * rim) / 2 for own in (width, height))
        part = grey[round(y - down) : round(y + down) + 1, round(x - across) : round(x + across) + 1]
        picture[:] = cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    levels = np.sort(pictures.reshape(-1, SIDE * SIDE), kind="stable")[:, [8, SIDE * SIDE * 2 // 3]].astype(
        np.float32
    )
    ink, paper = levels.T[:, :, None, None] + 1
    # Pale ink stays a little paler than black ink, and the grain of bare paper paler still.
    return (1 - pictures / paper) / (1 - ink / paper).clip(0.05) ** 0.8, glyphs


def shares_of(pictures: Floats) -> Floats:
    """The chance of each of the line network's `OUTPUTS` in each close-up."""
    return soften(np.concatenate(_network().decision_function(list(pictures))), 1)


@cache
def _network() -> LineNetwork:
    layers = load(NETWORK_FILE.read_bytes())
    return LineNetwork(SIDE, LAYERS).load([layers[str(k)].astype(np.float32) for k in range(len(LAYERS))])
