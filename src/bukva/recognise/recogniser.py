"""Regions into lattices, and lattices into characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bukva.alphabet import LATIN, Alphabet, select
from bukva.datasets.lines.outputs import OWN_SHAPE, RAISED_POINT, SIGNS
from bukva.decode.decoder import Decoded, Decoder, decode
from bukva.decode.grammar import Grammar
from bukva.messages import Message
from bukva.model.lines import LineModel
from bukva.model.model import Model
from bukva.recognise.evidence import with_committee
from bukva.recognise.seen import Seen, see
from bukva.regions.region import Region
from bukva.results import Character

UNSURE = Message("written.unsure")
_CLEAR = 0.96  # the mean chance that a line's characters are right
_LEGIBLE = 0.8  # mean confidence; in a line with less, even the sure characters may be accidents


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
        own = [one for one in self.lines.outputs[3:] if one not in OWN_SHAPE] + list(LATIN)
        return tuple(dict.fromkeys((*self.model.labels, *(own if self.model.lines else SIGNS))))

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

    def see(
        self, regions: Sequence[Region], grammars: Sequence[Grammar], stretches: Sequence[float] = ()
    ) -> list[Seen]:
        seen = see(self.lines, regions, stretches or [1.0] * len(regions))
        return with_committee(self.model, seen, [grammar.characters for grammar in grammars])

    def read(self, seen: Seen, grammar: Grammar) -> Written:
        """A line whose characters are each sure or doubtful on their own."""
        return written(seen, decode(seen.lattice, grammar), self._sure_character)

    def read_lines(self, regions: Sequence[Region], grammar: Grammar) -> list[tuple[Character, ...]]:
        """The characters of each line of a page. An unclear line is looked at again, smaller and leaning more."""
        seen = self.see(regions, [grammar] * len(regions))
        decoders = [Decoder(one.lattice, grammar) for one in seen]
        unclear = [k for k, one in enumerate(decoders) if one.clarity < _CLEAR ** len(one.character_steps())]
        views, stretches = [], []
        for region in (regions[k] for k in unclear):
            more = len(region.grey) // 12
            views.append(region.view(-more, len(region.grey) + 2 * more, -0.6 * region.slant))
            stretches.append(len(views[-1].grey) / len(region.grey))
        for k, again in zip(unclear, self.see(views, [grammar] * len(views), stretches), strict=True):
            decoders[k].add(again.lattice)
        return [
            written(one, decoder.decoded(), self._sure_character).characters
            for one, decoder in zip(seen, decoders, strict=True)
        ]

    @property
    def _sure_character(self) -> float:
        return self.lines.min_character_confidence if self.min_confidence is None else self.min_confidence


def written(seen: Seen, decoded: Decoded, min_confidence: float) -> Written:
    """`decoded` with its boxes and doubts."""
    reason = decoded.reason or (UNSURE if decoded.confidence < min_confidence else "")
    if not (letters := decoded.letters()):
        return Written(decoded.value, decoded.confidence, reason, (), decoded.rivals)
    steps = np.array([letter.step for letter in letters])
    boxes = np.rint(seen.region.on_page(seen.boxes(steps))).astype(int).tolist()
    legible = (sum(one.confidence for one in letters) + 2) / (len(letters) + 2) >= min(
        _LEGIBLE, min_confidence
    )
    characters = tuple(
        Character(
            one.text,
            one.confidence,
            one.confidence < min_confidence or not legible,
            tuple(box),
            one.alternatives,
        )
        for one, box in zip(letters, boxes, strict=True)
    )
    cells = tuple(seen.cells_at(steps).tolist()) if len(seen.cells) else ()
    return Written(decoded.value, decoded.confidence, reason, characters, decoded.rivals, cells)
