"""Regions into lattices, and lattices into characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bukva.alphabet import LATIN, Alphabet, select
from bukva.datasets.lines.outputs import OUTPUTS, OWN_SHAPE, RAISED_POINT, SIGNS
from bukva.decode.decoder import Decoded, Decoder, decode
from bukva.decode.grammar import Grammar
from bukva.messages import Message
from bukva.model.lines import LineModel
from bukva.model.model import Model
from bukva.recognise.cell_evidence import weigh_cells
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


class View(NamedTuple):
    """Another way to show the columns of a region that was seen."""

    first: Seen
    decoder: Decoder
    region: Region
    stretch: float = 1.0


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

    def see(self, regions: Sequence[Region], grammars: Sequence[Grammar]) -> list[Seen]:
        return self._weighed(
            see(self.lines, regions, [1.0] * len(regions), squeeze=True), grammars, again=False
        )

    def look_again(self, views: Sequence[View]) -> None:
        """Let each view's decoder have another look."""
        seen = see(
            self.lines, [view.region for view in views], [view.stretch for view in views], squeeze=False
        )
        seen = [
            one._replace(closer=view.first.closer, opinions=view.first.opinions)
            for one, view in zip(seen, views, strict=True)
        ]
        grammars = [view.decoder.grammar for view in views]
        for view, one in zip(views, self._weighed(seen, grammars, again=True), strict=True):
            view.decoder.add(one.lattice)

    def _weighed(self, seen: list[Seen], grammars: Sequence[Grammar], again: bool) -> list[Seen]:
        if self._has_usual_characters:
            weigh_cells([one for one in seen if one.region.cells is not None])
        return with_committee(self.model, seen, [grammar.characters for grammar in grammars], again)

    @cached_property
    def _has_usual_characters(self) -> bool:
        """The cell network would take a user's own characters for scribbles."""
        lines = self.model.lines
        return lines is not None and lines.outputs == OUTPUTS and set(self.model.labels) <= {*OUTPUTS, *LATIN}

    def read(self, seen: Seen, grammar: Grammar) -> Written:
        """A line whose characters are each sure or doubtful on their own."""
        return written(seen, decode(seen.lattice, grammar), self._sure_character)

    def read_lines(self, regions: Sequence[Region], grammar: Grammar) -> list[tuple[Character, ...]]:
        """The characters of each line of a page. An unclear line is looked at again, smaller and leaning more."""
        seen = self.see(regions, [grammar] * len(regions))
        decoders = [Decoder(one.lattice, grammar) for one in seen]
        views = []
        for one, decoder in zip(seen, decoders, strict=True):
            if decoder.clarity < _CLEAR ** len(decoder.character_steps()):
                height = len(one.region.grey)
                view = one.region.view(-(height // 12), height + 2 * (height // 12), -0.6 * one.region.slant)
                views.append(View(one, decoder, view, len(view.grey) / height))
        self.look_again(views)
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
