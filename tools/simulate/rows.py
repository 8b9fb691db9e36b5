"""One field's row of cells, written in and scanned, as a form's reader would cut it from the page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from bukva.datasets.dataset import Dataset
from bukva.forms.straight_page import FINE
from bukva.regions.region import Region
from tools.simulate.degrade import degrade, random_damage
from tools.simulate.hands import Hand, overwriting, pen_hand
from tools.simulate.writing import PER_MM, write_in_cells

CELLS = ((6, 8, 7), (5, 7, 5), (4.3, 6.7, 5.3))  # mm: width, height and pitch, from bukva's own to an exam's
MARGIN, MISPLACED = 2, 0.12  # mm; the second is the spread of aligning's error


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
    """`text` with spare cells after it, and `over` written over it but where that has spaces."""
    paper, cells = ruled(len(text) + 3, CELLS[rng.integers(len(CELLS))], rng)
    careless = rng.uniform(0.3, 1)
    for one, other, cell in zip(text, over.ljust(len(text)), cells[:, None] * PER_MM, strict=False):
        write_in_cells(paper, one, cell, hand if other == " " else overwriting(hand, other), rng, careless)
    return scanned(paper, cells, rng)


def ruled(
    count: int, size: Sequence[float], rng: np.random.Generator, comb: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Paper at 300 dpi with a row of cells of this width, height and pitch, and their boxes in millimetres."""
    width, height, pitch = size
    cells = np.array([(MARGIN + pitch * k, MARGIN, width, height) for k in range(count)], float)
    corner = (cells[-1, :2] + cells[-1, 2:] + MARGIN) * PER_MM
    paper, border = np.full(corner[::-1].astype(int), 255, np.uint8), int(rng.uniform(0, 130))
    for x, y, across, down in np.rint(cells * PER_MM).astype(int).tolist():
        cv2.rectangle(paper, (x, y), (x + across, y + down), border, 1 + (border > 65))
    if comb:
        paper[: round((MARGIN + height * rng.uniform(0.5, 0.8)) * PER_MM)] = 255
    if rng.random() < 0.25:  # dotted
        paper[np.add.outer(*map(np.arange, paper.shape)) % 7 > 2] = 255
    return paper, cells


def scanned(paper: np.ndarray, cells: np.ndarray, rng: np.random.Generator) -> Region:
    damage = replace(random_damage(rng), turns=0, skew=0, scale=1, perspective=0, curl=0, table=0)
    # A page's shadow changes little over one row, but a fax dithers it.
    paper = cv2.convertScaleAbs(paper, alpha=1 - damage.shadow * rng.random())
    damage = replace(damage, shadow=damage.shadow / 6)
    size = np.rint(np.array(paper.shape[::-1]) * FINE / PER_MM).astype(int)
    grey = cv2.resize(degrade(paper, damage, rng), size, interpolation=cv2.INTER_AREA)
    cells = cells + np.append(rng.normal(0, MISPLACED, 2), (0, 0))
    return Region.of_cells(cv2.GaussianBlur(grey, (0, 0), 0.7) if damage.bilevel else grey, cells * FINE)
