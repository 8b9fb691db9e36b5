"""Regions into lattices, and lattices into characters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bukva.alphabet import LATIN, Alphabet, select, to_cyrillic
from bukva.arrays import Bytes, Floats, Ints
from bukva.datasets.lines.outputs import OWN_SHAPE, RAISED_POINT, SIGNS
from bukva.decode.decoder import Decoded, Lattice, decode
from bukva.decode.grammar import Grammar
from bukva.imaging.strip import HEIGHT, strip_of
from bukva.messages import Message
from bukva.model.lines import LineModel
from bukva.model.model import Model
from bukva.recognise import evidence
from bukva.recognise.cutting import character_boxes
from bukva.regions.region import Region
from bukva.results import Character

FREE = False
UNSURE = Message("written.unsure")
_BARE = 0.08  # in a strip; a cell with nothing darker inside it is not worth reading
_EACH_KIND = 5  # letters, and digits, that a page is expected to have before it is seen
_LEGIBLE = 0.8  # mean confidence; in a line with less, even the sure characters may be accidents


class Seen(NamedTuple):
    """A region as the line network saw it."""

    region: Region
    strip: Floats
    lattice: Lattice
    step: float  # columns of the region


class Written(NamedTuple):
    """What a region says. `characters` include the spaces, and have their boxes on the page."""

    value: str
    confidence: float
    reason: str  # why it is doubtful, or ""
    characters: tuple[Character, ...]
    rivals: tuple[tuple[str, float], ...] = ()
    cells: tuple[int, ...] = ()  # that of each character, if the region has cells


@dataclass(frozen=True)
class Recogniser:
    """Reads regions with one model."""

    model: Model
    min_confidence: float | None = None

    @cached_property
    def lines(self) -> LineModel:
        lines = self.model.lines or Model.bundled().lines
        assert lines is not None
        return lines

    @cached_property
    def known(self) -> tuple[str, ...]:
        """Every character that a line may be read as."""
        own = (
            (*(one for one in self.lines.outputs[3:] if one not in OWN_SHAPE), *LATIN)
            if self.model.lines
            else SIGNS
        )
        return tuple(dict.fromkeys((*self.model.labels, *own)))

    def resolve(self, alphabet: Alphabet) -> tuple[str, ...]:
        if alphabet is None:
            return self.known
        return select(alphabet, self.known, Message("alphabet.model"), cyrillic=self.model.cyrillic)

    def grammar(self, alphabet: Alphabet = None) -> Grammar:
        """That of free text. A sign outside the alphabet is a space, so that 12,50 is never 1250."""
        allowed = self.resolve(alphabet)
        aliases = {sign: " " for sign in SIGNS if sign not in allowed}
        if RAISED_POINT in aliases and "." in allowed:
            aliases[RAISED_POINT] = "."
        return Grammar(allowed, aliases=tuple(aliases.items()))

    def see(self, regions: Sequence[Region], grammars: Sequence[Grammar], stretch: float = 1.0) -> list[Seen]:
        strips = [strip_of(region.grey, stretch) for region in regions]
        steps = [
            self.lines.network.step * r.grey.shape[1] / s.shape[1]
            for r, s in zip(regions, strips, strict=True)
        ]
        strips = list(map(self._inked_part, regions, strips))
        scores = self.lines.score(strips)
        seen = [
            Seen(*parts, Lattice(self.lines.outputs, own), step)
            for *parts, own, step in zip(regions, strips, scores, steps, strict=True)
        ]
        for one in seen:
            if one.region.cells is not None:
                evidence.part_by_cells(one.lattice.scores, _cell_steps(one))
        return self._with_committee(seen, grammars)

    @staticmethod
    def with_page_prior(seen: list[Seen]) -> list[Seen]:
        """Favour, in place, digits on a page of digits and letters on a page of letters."""
        kinds = [
            np.array([[o.isalpha(), o.isdigit()] for o in one.lattice.outputs], np.float32) for one in seen
        ]
        counts = (
            sum(one.lattice.scores.sum(axis=0) @ own for one, own in zip(seen, kinds, strict=True))
            + _EACH_KIND
        )
        weights = (2 * counts / np.sum(counts)).clip(0, 1) - 1
        for one, own in zip(seen, kinds, strict=True):
            scores = one.lattice.scores
            before = scores[:, 2:].sum(axis=1, keepdims=True)
            scores *= 1 + own @ weights
            scores[:, 2:] *= before / scores[:, 2:].sum(axis=1, keepdims=True).clip(1e-30)
        return seen

    def read(self, seen: Seen, grammar: Grammar, min_confidence: float | None = None) -> Written:
        return self.written(seen, decode(seen.lattice, grammar), min_confidence)

    def written(self, seen: Seen, decoded: Decoded, min_confidence: float | None = None) -> Written:
        """`decoded` with its boxes and doubts."""
        choices = (min_confidence, self.min_confidence, self.lines.min_confidence)
        least = next(choice for choice in choices if choice is not None)
        reason = decoded.reason or (UNSURE if decoded.confidence < least else "")
        if not (letters := decoded.letters):
            return Written(decoded.value, decoded.confidence, reason, (), decoded.rivals)
        steps = np.array([letter.step for letter in letters])
        boxes = np.rint(seen.region.on_page(self._boxes(seen, steps))).astype(int).tolist()
        chances = [letter.confidence for letter in letters]
        legible = (sum(chances) + 2) / (len(chances) + 2) >= min(_LEGIBLE, least)
        characters = tuple(
            Character(
                one.text, one.confidence, one.confidence < least or not legible, tuple(box), one.alternatives
            )
            for one, box in zip(letters, boxes, strict=True)
        )
        cells = () if seen.region.cells is None else np.searchsorted(_borders(seen), steps, "right").tolist()
        return Written(decoded.value, decoded.confidence, reason, characters, decoded.rivals, tuple(cells))

    def _inked_part(self, region: Region, strip: Floats) -> Floats:
        """`strip` without the cells after the first of the bare ones that end it."""
        if region.cells is None:
            return strip
        cells = region.cells * strip.shape[1] / region.grey.shape[1]
        inside = (cells + np.diff(cells) * (0.2, -0.2)).astype(int).clip(0, strip.shape[1] - 1)
        darkest = np.maximum.reduceat(strip[HEIGHT // 4 : -HEIGHT // 4].max(axis=0), inside.ravel())[::2]
        last = int(np.flatnonzero(darkest > _BARE).max(initial=-1)) + 1
        return strip[:, : int(cells[last, 1]) + 4] if last < len(cells) - 1 else strip

    def _boxes(self, seen: Seen, steps: Ints) -> Floats:
        """In the region's pixels."""
        across = self.lines.network.step
        boxes = character_boxes(np.ascontiguousarray(seen.strip), (steps + 0.25) * across)
        zoom: Floats = np.array([seen.step / across, len(seen.region.grey) / HEIGHT] * 2)
        return boxes * zoom

    def _with_committee(self, seen: list[Seen], grammars: Sequence[Grammar]) -> list[Seen]:
        asked: dict[tuple[str, ...], list[tuple[int, list[Bytes], list[int]]]] = {}
        for index, (one, grammar) in enumerate(zip(seen, grammars, strict=True)):
            wanted = one.region.cells is not None or self._needs_committee or FREE
            if wanted and len(steps := evidence.character_steps(one.lattice.scores)):
                labels = _glyph_alphabet(self.model.resolve(None), self.model.labels, grammar.characters)
                asked.setdefault(labels, []).append((index, *self._glyphs(one, steps)))
        for labels, lines in asked.items():
            shares, start = (
                self.model.classify([each for line in lines for each in line[1]], labels).shares,
                0,
            )
            for index, pictures, borders in lines:
                own, start = shares[start : start + len(pictures)], start + len(pictures)
                lattice = evidence.with_committee(
                    seen[index].lattice, borders, own, labels, self.model.lines is None
                )
                seen[index] = seen[index]._replace(lattice=lattice)
        return seen

    @cached_property
    def _needs_committee(self) -> bool:
        """Whether it knows what the network does not."""
        return self.model.lines is None or not set(self.model.labels) <= {*self.lines.outputs, *LATIN}

    def _glyphs(self, seen: Seen, steps: Ints) -> tuple[list[Bytes], list[int]]:
        """The picture of each character that stands at `steps`, and the steps that part them."""
        if seen.region.cells is not None:
            cells = np.unique(np.searchsorted(_borders(seen), steps, "right"))
            return evidence.cell_pictures(seen.region, cells), _borders(seen)[cells[1:] - 1].tolist()
        x, y, wide, high = self._boxes(seen, steps).T
        rim = 0.1 * high
        edges = np.column_stack([x - rim / 2, y - rim, x + wide + rim / 2, y + high + rim])
        pictures = [evidence.glyph_picture(seen.region.grey, *edge) for edge in edges.tolist()]
        return pictures, [(a + b + 1) // 2 for a, b in pairwise(steps.tolist())]


@lru_cache(maxsize=64)
def _glyph_alphabet(
    usual: tuple[str, ...], labels: tuple[str, ...], allowed: tuple[str, ...]
) -> tuple[str, ...]:
    """The committee's labels among `allowed`, with a twin of both scripts only once."""
    return (
        tuple(
            label
            for label in labels
            if label in allowed and (label in usual or to_cyrillic(label) not in allowed)
        )
        or usual
    )


def flagged(written: Written) -> Written:
    """`written` as a whole value: if that is unsure, so is at least its weakest character."""
    characters = written.characters
    if (
        written.reason != UNSURE
        or any(one.doubtful and one.text != " " for one in characters)
        or not characters
    ):
        return written
    weakest = min(characters, key=lambda one: (one.text == " ", one.confidence))
    return written._replace(
        characters=tuple(replace(one, doubtful=True) if one is weakest else one for one in characters)
    )


def _borders(seen: Seen) -> Ints:
    """The first step of each cell but the first."""
    assert seen.region.cells is not None
    return np.rint((seen.region.cells[1:, 0] + seen.region.cells[:-1, 1]) / 2 / seen.step - 0.25).astype(int)


def _cell_steps(seen: Seen) -> Ints:
    """(n, 2): the first step of each cell that was read, and that of the next."""
    borders, count = _borders(seen), len(seen.lattice.scores)
    starts = np.unique(np.append(0, borders[borders < count - 1]))
    return np.column_stack([starts, np.append(starts[1:], count)])
