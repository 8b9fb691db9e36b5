"""The likely readings of a stretch of a lattice, weighed by shape, statistics and the script of their neighbours."""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.decode.beam import CYRILLIC, LATIN, search
from bukva.decode.grammar import Grammar, Symbols
from bukva.decode.language import language

# A word that would be a number if О, З and Ч were digits seldom is anything else. No number begins as ООО does.
_NUMBER_IN_TWINS, _NOT_A_NUMBER = re.compile(r"\b(?=\d*[ОЗЧ])[\dЗЧ][\dОЗЧ]+\b"), 0.03
_NEGLIGIBLE = math.log(5e-5)  # of the clearest reading's weight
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


def weight_of(candidate: Candidate) -> float:
    return candidate.weight


def search_stretch(scores: Floats, start: int, symbols: Symbols, grammar: Grammar, width: int) -> Stretch:
    cyrillic, latin = language(grammar.cyrillic), language(grammar.latin)
    spelt, steps, scripts, logs, kept = search(
        scores, symbols.table, cyrillic, latin, grammar.is_code, grammar.expected, width
    )
    codes, looks = spelt.view(f"U{spelt.shape[2]}")[:, :, 0].tolist()
    shapes, favours = logs.tolist()
    clearest = int((logs[0] + 1e-3 * logs[1]).argmax())
    most = math.log(max(cyrillic.most, latin.most))
    merged: dict[str, Candidate] = {}
    for k, (code, look, shape, favour) in enumerate(zip(codes, looks, shapes, favours, strict=True)):
        if (gain := favour - favours[clearest]) > most:
            gain = min(gain, most * len(disputed(looks[clearest], look)) or gain)
        if (weight := shape - shapes[clearest] + gain) < _NEGLIGIBLE:
            continue
        first, last = 0, len(code.rstrip(" "))
        for filler in grammar.filler.finditer(code, 0, last) if grammar.filler and "-" in code else ():
            first, last = (first, filler.start()) if filler.start() else (filler.end(), last)
        if (code := code[first:last]) not in merged:
            text = code.translate(symbols.long_names) if symbols.long_names else code
            merged[code] = Candidate(code, look[first:last], text, steps[k, first:last], int(scripts[k]), 0.0)
        misread = cyrillic.strength and _NUMBER_IN_TWINS.search(code)
        merged[code].weight += math.exp(min(weight, 600)) * (_NOT_A_NUMBER if misread else 1)
    return Stretch(start, list(merged.values()), kept)


def mixed(looks: list[Stretch]) -> Stretch:
    """The readings of one stretch in several looks at it, each look counting alike."""
    merged: dict[str, Candidate] = {}
    for look in looks:
        total = sum(map(weight_of, look.candidates)) / float(look.kept.prod() + 1e-9)
        for one in look.candidates:
            merged.setdefault(one.code, replace(one, weight=0.0)).weight += one.weight / total
    return Stretch(looks[0].start, list(merged.values()), np.mean([look.kept for look in looks], axis=0))


def disputed(ours: str, theirs: str) -> list[int] | range:
    """The places of `ours` at which `theirs` differs. What it adds is held against the letter before."""
    if len(ours) == len(theirs):
        return [k for k, one in enumerate(ours) if one != theirs[k]]
    head, tail, shorter = 0, 0, min(len(ours), len(theirs))
    while head < shorter and ours[head] == theirs[head]:
        head += 1
    while tail < shorter - head and ours[-1 - tail] == theirs[-1 - tail]:
        tail += 1
    return range(head, len(ours) - tail) or range(max(head - 1, 0), min(max(head, 1), len(ours)))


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
