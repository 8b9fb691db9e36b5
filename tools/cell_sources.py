"""What the cell network learns from: scanned rows of cells, and what each cell holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import ascii_lowercase

import numpy as np

from bukva.alphabet import DIGITS, LATIN, LETTERS, MARKS
from bukva.datasets.dataset import NOISE, Dataset
from bukva.datasets.lines import paper as papers
from bukva.datasets.lines import writing
from bukva.datasets.lines.outputs import CANCELLED, SIGNS, output_of
from bukva.datasets.lines.shapes import BASE
from bukva.datasets.lines.simulator import Simulator
from bukva.features.distort import distort
from bukva.regions.region import Region
from tools import glyph_sources, line_sources, set_aside
from tools.simulate.hands import Hand, overwriting, with_one_pen
from tools.simulate.rows import CELLS, hand_of, ruled, scanned
from tools.simulate.writing import PER_MM, write_in_cells

LENGTH = 12
SMALL = LETTERS.lower()
KINDS = {DIGITS: 36, LETTERS: 27, SMALL: 30, LATIN: 5, ascii_lowercase: 2}
SPOILT, EMPTY, SIGNED = 0.06, 0.08, 0.03  # shares of the cells
SPOILT_DIGITS = 0.25  # an overwritten digit may pass for another, and no spelling shows it
IN_PLACE = 0.7  # of the overwritten; the rest have a size and place of their own
PICTURES, PRINTED = 0.6, 0.04  # shares of the rows; the rest are in the line simulator's hands
POOL = 12_000  # glyphs that are distorted at a time


@dataclass(frozen=True)
class Sources:
    glyphs: Dataset
    simulator: Simulator

    @staticmethod
    def load(train: Path) -> "Sources":
        """Those of the committee and of the line network, without the writers set aside."""
        real = set_aside.others(glyph_sources.Handwriting.load(train))
        glyphs = glyph_sources.mixed(glyph_sources.sources(real))
        glyphs = glyph_sources.relabelled(
            glyphs.take(np.flatnonzero(glyphs.labels != NOISE)), lambda label: label.strip("<>")
        )
        is_small = np.char.islower(glyphs.labels)
        small = glyphs.take(np.flatnonzero(is_small))
        # Any capital may be written at a small letter's size.
        shrunk = glyph_sources.relabelled(
            glyphs.take(np.flatnonzero(np.isin(glyphs.labels, [*LETTERS.replace("Т", "")]))), str.lower
        )
        glyphs = Dataset.join(
            [
                glyphs.take(np.flatnonzero(~is_small)),
                glyph_sources.with_thinned(small),
                shrunk.weighing(0.2 * small.weights.sum()),
            ]
        )
        return Sources(
            glyphs, line_sources.simulator(train, lambda dataset: set_aside.writers(dataset, aside=False))
        )

    def rows(self, count: int, seed: int) -> Iterator[tuple[Region, list[str]]]:
        """Rows, with the line network's output for each cell."""
        rng, numbers = Random(seed), np.random.default_rng(seed)
        pool = self.glyphs.take(
            numbers.choice(len(self.glyphs), POOL, p=self.glyphs.weights / self.glyphs.weights.sum())
        )
        hand = hand_of(Dataset.of_ink(distort(pool.glyphs, numbers, 1.0, 0.25), pool.labels.tolist()))
        for _ in range(count):
            height = rng.uniform(5, 9)
            width = height * rng.uniform(0.62, 1.2)
            size = rng.choice(
                [*CELLS, (width, height, width), (width, height, width), (width, height, width + 1)]
            )
            paper, cells = ruled(LENGTH, size, numbers, comb=rng.random() < 0.1)
            characters = rng.choices(list(KINDS), list(KINDS.values()))[0]
            text = "".join(
                rng.choices(
                    [rng.choice(characters), " ", rng.choice(MARKS * 9 + SIGNS[:-1])], [1, EMPTY, SIGNED]
                )[0]
                for _ in cells
            )
            if rng.random() < PICTURES:
                held = _paste(
                    paper,
                    text,
                    characters,
                    cells * PER_MM,
                    with_one_pen(hand, rng.uniform(0.45, 0.95)),
                    numbers,
                )
            else:
                held = self._pen(paper, text, cells * PER_MM, rng)
            if rng.random() < 0.08:
                paper = (paper * (1 - rng.uniform(0.05, 0.3) * papers.pattern(paper.shape, rng))).astype(
                    np.uint8
                )
            yield scanned(paper, cells, numbers), [output_of(one.strip()) for one in held]

    def _pen(self, paper: np.ndarray, text: str, cells: np.ndarray, rng: Random) -> list[str]:
        """Write with joins, slips and corrections, under the tails of a row above."""
        (left, top, width, height), pitch = cells[0], cells[1, 0] - cells[0, 0]
        size = height * rng.triangular(0.4, 1.0, 0.64)
        scale, baseline = (
            size / BASE,
            top + (height + size) / 2 + rng.triangular(-0.3, 0.5, 0.1) * (height - size),
        )
        hand = writing.Hand(self.simulator.shapes, rng, pitch / scale, not any(map(str.isalpha, text)))
        hand.mistakes = SPOILT
        if rng.random() < PRINTED / (1 - PICTURES):
            written = writing.printed(text, rng.choice(self.simulator.typefaces), rng, pitch / scale)
        else:
            written = hand.write(text)
        ink, start = np.zeros(paper.shape, np.float32), left - (pitch - width) / 2
        written.ink(ink, np.array([[scale, 0, start], [0, scale, baseline]]))
        if rng.random() < 0.15:
            hand.write(text[::-1]).ink(
                ink, np.array([[scale, 0, start], [0, scale, baseline - height * rng.uniform(1, 1.3)]])
            )
        paper[:] = paper * (1 - rng.uniform(0.45, 0.95) * ink)
        held = [""] * (3 * len(cells))
        for character, span in zip(written.characters, written.spans, strict=True):
            cell = max(int(sum(span) / 2 * scale / pitch), 0)
            if character.strip() and (not held[cell] or character not in SIGNS):  # a comma may share a cell
                held[cell] = character
        return held[: len(cells)]


def _paste(
    paper: np.ndarray, text: str, characters: str, cells: np.ndarray, hand: Hand, rng: np.random.Generator
) -> list[str]:
    """Write with pictures of glyphs, some over others."""
    careless, held = rng.uniform(0.3, 1.1), list(text)
    for k, (one, cell) in enumerate(zip(text, cells[:, None], strict=True)):
        own = hand
        if one.isalnum() and rng.random() < (SPOILT_DIGITS if one.isdigit() else SPOILT):
            other, held[k] = str(rng.choice(list(characters.replace(one, "")))), CANCELLED
            if rng.random() < IN_PLACE:
                own = overwriting(hand, other)
            else:
                write_in_cells(paper, other, cell, hand, rng, careless / 2)
        write_in_cells(paper, one, cell, own, rng, careless)
    return held
