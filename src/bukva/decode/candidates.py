"""The likely readings of a stretch of a lattice, weighed by shape, statistics and the script of their neighbours."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.decode.beam import CYRILLIC, LATIN, search
from bukva.decode.grammar import Grammar, Symbols
from bukva.decode.language import language
from bukva.runtime.compiled import kernel

# A word that would be a number if О, З and Ч were digits seldom is anything else. No number begins as ООО does.
_NUMBER_IN_TWINS = re.compile(r"\b(?=\d*[ОЗЧ])[\dЗЧ][\dОЗЧ]+\b"), 0.03
_LATIN_LINES, _SCRIPT_CHANGES = 0.03, 0.02  # share of the lines; of the gaps between words


@dataclass(slots=True)
class Candidate:
    """One reading. Its `code` and `look` have a character for each symbol; in `look`, twins of two scripts are one."""

    code: str
    look: str
    text: str
    steps: Ints
    script: int  # `CYRILLIC` or `LATIN` if it has letters of that script alone, their sum if of both
    weight: float


class Stretch(NamedTuple):
    """The readings of some steps of a lattice, and the share of all readings that each step left."""

    start: int
    candidates: list[Candidate]
    kept: Floats
    trifles: float = 0.0  # the weight of readings that are too unlikely to list


class Found(NamedTuple):
    """What the search of a stretch found in one look, as `beam.search` gives it."""

    codes: list[str]
    looks: list[str]
    steps: Ints
    scripts: Ints
    shares: list[float]
    kept: Floats

    @property
    def best(self) -> int:
        return self.shares.index(max(self.shares))

    @property
    def clarity(self) -> float:
        """The share of all readings that look like the likeliest."""
        best = self.looks[self.best]
        alike = (share for look, share in zip(self.looks, self.shares, strict=True) if look == best)
        return sum(alike) * math.prod(self.kept.tolist())


weight_of = attrgetter("weight")


def search_stretch(scores: Floats, symbols: Symbols, grammar: Grammar, width: int) -> Found:
    cyrillic, latin = language(grammar.cyrillic), language(grammar.latin)
    spelt, steps, scripts, shares, kept = search(
        scores, symbols.table, cyrillic, latin, grammar.is_code, grammar.expected, width
    )
    codes, looks = spelt.view(f"U{spelt.shape[2]}")[:, :, 0].tolist()
    return Found(codes, looks, steps, scripts, shares.tolist(), kept)


def gathered(start: int, looks: Sequence[Found], symbols: Symbols, grammar: Grammar) -> Stretch:
    """The readings of one stretch in several looks at it, each look counting alike. Steps are the first look's."""
    merged: dict[str, Candidate] = {}
    kept = looks[0].kept
    for number, found in enumerate(looks):
        steps, surviving = found.steps, math.prod(found.kept.tolist()) + 1e-9
        if number:
            steps, kept = _taken_in(kept, found.kept, found.steps, 1 / (number + 1))
        for k, (code, share) in enumerate(zip(found.codes, found.shares, strict=True)):
            if not share:
                continue
            first, last = 0, len(code.rstrip(" "))
            if grammar.filler and last and not (code[0].isalnum() and code[last - 1].isalnum()):
                for filler in grammar.filler.finditer(code, 0, last):
                    first, last = (first, filler.start()) if filler.start() else (filler.end(), last)
            if (code := code[first:last]) not in merged:
                text = code.translate(symbols.long_names) if symbols.long_names else code
                look = found.looks[k][first:last]
                merged[code] = Candidate(code, look, text, steps[k, first:last], int(found.scripts[k]), 0.0)
            merged[code].weight += share * surviving
    if unusual := grammar.unusual or (grammar.cyrillic and _NUMBER_IN_TWINS):
        for code in filter(unusual[0].search, merged):
            merged[code].weight *= unusual[1]
    return Stretch(start, list(merged.values()), kept)


@kernel
def _taken_in(kept: Floats, other: Floats, steps: Ints, share: float) -> tuple[Ints, Floats]:
    """Another look's `steps` as if it had as many as `kept` has, and `kept` with that `share` of what it kept."""
    theirs = np.ones(len(kept))
    for step in range(len(other)):
        theirs[(2 * step + 1) * len(kept) // (2 * len(other))] *= other[step]
    return (2 * steps + 1) * len(kept) // (2 * len(other)), kept + share * (theirs - kept)


def weigh_scripts(stretches: list[Stretch]) -> None:
    """Favour, in place, the script of the words around: a line seldom changes it, and is seldom Latin."""
    if not any(candidate.script >= LATIN for stretch in stretches for candidate in stretch.candidates):
        return
    odds = []
    for stretch in stretches:
        total = sum(map(weight_of, stretch.candidates))
        cyrillic, latin = (
            sum(c.weight for c in stretch.candidates if c.script == s) / total for s in (CYRILLIC, LATIN)
        )
        odds.append((1 - cyrillic + 1e-9) / (1 - latin + 1e-9))

    def passed(odds: float) -> float:
        return (odds * (1 - _SCRIPT_CHANGES) + _SCRIPT_CHANGES) / (
            odds * _SCRIPT_CHANGES + 1 - _SCRIPT_CHANGES
        )

    before, after = [_LATIN_LINES], [1.0]
    for left, right in zip(odds, odds[::-1], strict=True):
        before.append(min(passed(before[-1] * left), before[-1] * left + _SCRIPT_CHANGES))
        after.append(passed(after[-1] * right))
    for stretch, left, right in zip(stretches, before, after[-2::-1], strict=False):
        latin = left * right / (1 + left * right)
        in_one_script = {
            candidate.look for candidate in stretch.candidates if candidate.script != CYRILLIC + LATIN
        }
        for candidate in stretch.candidates:
            if candidate.script in (CYRILLIC, LATIN):
                candidate.weight *= min(1.0, 2 * (latin if candidate.script == LATIN else 1 - latin))
            elif candidate.script:
                candidate.weight *= _SCRIPT_CHANGES ** (2 if candidate.look in in_one_script else 0.5)
