"""One field's row of cells, written in and scanned, as a form's reader would cut it from the page."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np

from bukva.datasets.dataset import Dataset
from bukva.forms.straight_page import FINE
from bukva.regions.region import Region
from tools.simulate.degrade import degrade, random_damage
from tools.simulate.hands import Hand, pen_hand
from tools.simulate.writing import PER_MM, write_in_cells

CELLS = ((6, 8, 7), (5, 7, 5), (4.3, 6.7, 5.3))  # mm: width, height and pitch, from bukva's own to an exam's
MARGIN, MISPLACED = 4, 0.12  # mm; the second is the spread of aligning's error


def hand_of(dataset: Dataset) -> Hand:
    """Glyphs picked at random from `dataset`. What it lacks is drawn by `pen_hand`."""
    own = defaultdict(list)
    for ink, label in zip(dataset.glyphs, dataset.labels.tolist(), strict=True):
        own[label].append(ink)

    def write(character: str, rng: np.random.Generator) -> np.ndarray:
        if character not in own:
            return pen_hand(character, rng)
        return own[character][rng.integers(len(own[character]))] * np.float32(rng.uniform(0.55, 0.9) / 255)

    return write


def row_of_cells(text: str, hand: Hand, rng: np.random.Generator, over: str = "") -> Region:
    """`text` with a spare cell after it, and then `over` written in the same cells but where it has spaces."""
    width, height, pitch = CELLS[rng.integers(len(CELLS))]
    cells = np.array([(MARGIN + pitch * k, MARGIN, width, height) for k in range(len(text) + 1)], float)
    size = (cells[-1, :2] + cells[-1, 2:] + MARGIN) * PER_MM
    paper, border = np.full(size[::-1].astype(int), 255, np.uint8), int(rng.uniform(0, 130))
    for x, y, across, down in np.rint(cells * PER_MM).astype(int).tolist():
        cv2.rectangle(paper, (x, y), (x + across, y + down), border, 1 + (border > 65))
    if rng.random() < 0.25:  # dotted
        paper[np.indices(paper.shape).sum(axis=0) % 7 > 2] = 255
    careless = rng.uniform(0.3, 1)
    write_in_cells(paper, text, cells * PER_MM, hand, rng, careless)
    write_in_cells(paper, over, cells * PER_MM, hand, rng, careless / 2)
    damage = replace(random_damage(rng), turns=0, skew=0, scale=1, perspective=0, curl=0, table=0)
    scan = degrade(paper, damage, rng)
    grey = cv2.resize(scan, np.rint(size * FINE / PER_MM).astype(int), interpolation=cv2.INTER_AREA)
    cells[:, :2] += rng.normal(0, MISPLACED, 2)
    return Region.of_cells(cv2.GaussianBlur(grey, (0, 0), 0.7) if damage.bilevel else grey, cells * FINE)
