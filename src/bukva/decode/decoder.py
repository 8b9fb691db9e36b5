"""The one decoder of pages, grids and forms. Statistics and rules steer a reading and never overrule it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bukva.alphabet import to_cyrillic
from bukva.arrays import Floats
from bukva.datasets.lines.outputs import CANCELLED
from bukva.decode.beam import CYRILLIC, LATIN, SPACE, search
from bukva.decode.grammar import Grammar, Rules, Symbols
from bukva.decode.language import language
from bukva.messages import Message
from bukva.results import Alternative

CLOSE = 0.03  # of the likeliest reading's probability: a rule may pick a reading this likely, and no less
_BEAM, _WIDE_BEAM = 16, 160  # the second is for a field whose rules no reading of the first one meets
_SURE_SPACE = 0.98  # the words on either side of one are searched apart
_LATIN_LINES, _SCRIPT_CHANGES = 0.03, 0.02  # share of the lines; of the gaps between words
_MOST_CONFIDENCE = 0.9999  # only a person's review is certain
_MOST_RIVALS = 8
STRUCK = Message("lines.cancelled")


class Lattice(NamedTuple):
    """The probability of each output at each step along a line. The first three are "", " " and `CANCELLED`."""

    outputs: tuple[str, ...]
    scores: Floats


class Letter(NamedTuple):
    """A character or a space that was read."""

    text: str
    step: int
    confidence: float
    alternatives: tuple[Alternative, ...] = ()


class Decoded(NamedTuple):
    """A reading, the share of the allowed readings that has its value, and the likeliest other values."""

    letters: list[Letter]
    value: str
    confidence: float
    reason: str = ""  # why it is doubtful whatever its confidence
    rivals: tuple[tuple[str, float], ...] = ()


@dataclass(slots=True)
class _Candidate:
    letters: list[str]
    steps: list[int]
    text: str
    script: int  # `CYRILLIC` or `LATIN` if it has letters of that script alone
    weight: float = 0.0


class _Stretch(NamedTuple):
    """The readings of some steps of a lattice, and the share of all readings that each step left."""

    start: int
    candidates: list[_Candidate]
    kept: Floats


def decode(lattice: Lattice, grammar: Grammar) -> Decoded:
    symbols = grammar.symbols(lattice.outputs)
    scores = lattice.scores @ symbols.pooling
    rules = grammar.rules
    whole = rules is not None and rules.favour > 1
    cuts = [] if whole else np.flatnonzero(scores[:, SPACE] > _SURE_SPACE).tolist()
    ends = pairwise([0, *cuts, len(scores)])
    stretches = [_search(scores[a:b], a, symbols, grammar, _BEAM) for a, b in ends if b > a + 1 or not cuts]
    _weigh_scripts(stretches)
    if whole and rules:
        decoded = _by_rules(stretches[0], rules)
        if decoded.reason and len(stretches[0].candidates) > _BEAM // 2:
            wider = _search(scores, 0, symbols, grammar, _WIDE_BEAM)
            _weigh_scripts([wider])
            decoded = _by_rules(wider, rules)
    else:
        decoded = _joined(
            [_choose(stretch, max(stretch.candidates, key=_weight), 1.0) for stretch in stretches]
        )
        if rules:
            rivals = tuple((rules.value(text), share) for text, share in decoded.rivals)
            text = decoded.value
            decoded = decoded._replace(value=rules.value(text), reason=rules.broken(text), rivals=rivals)
    if lattice.scores[:, lattice.outputs.index(CANCELLED)].max() > 0.5:
        return decoded._replace(reason=STRUCK)
    return decoded


def _weight(candidate: _Candidate) -> float:
    return candidate.weight


def _search(scores: Floats, start: int, symbols: Symbols, grammar: Grammar, width: int) -> _Stretch:
    statistics = language(grammar.cyrillic), language(grammar.latin)
    strings, places, logs, kept = search(scores, symbols.table, *statistics, grammar.is_code, width)
    kinds = symbols.table[strings, 0]
    scripts = (kinds == CYRILLIC).any(axis=1) * CYRILLIC + (kinds == LATIN).any(axis=1) * LATIN
    found = []
    for string, steps, script in zip(
        strings.tolist(), (places + start).tolist(), scripts.tolist(), strict=True
    ):
        letters = [symbols.names[symbol] for symbol in string if symbol]
        first, last = 0, len(letters) - (letters[-1:] == [" "])
        for filler in (
            grammar.filler.finditer("".join(one[0] for one in letters[:last])) if grammar.filler else ()
        ):
            first, last = (first, filler.start()) if filler.start() else (filler.end(), last)
        found.append(_Candidate(letters[first:last], steps[first:last], "".join(letters[first:last]), script))
    shapes, favours = logs.T.tolist()
    clearest = max(range(len(found)), key=lambda k: shapes[k] + 1e-3 * favours[k])
    most = math.log(statistics[0].most)
    merged: dict[str, _Candidate] = {}
    for candidate, shape, favour in zip(found, shapes, favours, strict=True):
        if (gain := favour - favours[clearest]) > most:
            gain = min(gain, most * len(_differences(found[clearest].letters, candidate.letters)) or gain)
        merged.setdefault(candidate.text, candidate).weight += math.exp(
            min(shape - shapes[clearest] + gain, 600)
        )
    return _Stretch(start, list(merged.values()), kept)


def _weigh_scripts(stretches: list[_Stretch]) -> None:
    """Favour, in place, the script of the words around: a line seldom changes it, and is seldom Latin."""
    if not any(candidate.script == LATIN for stretch in stretches for candidate in stretch.candidates):
        return
    odds = []
    for stretch in stretches:
        total = sum(map(_weight, stretch.candidates))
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
        for candidate in stretch.candidates:
            if candidate.script in (CYRILLIC, LATIN):
                candidate.weight *= min(1.0, 2 * (latin if candidate.script == LATIN else 1 - latin))
            elif candidate.script:
                candidate.weight *= _SCRIPT_CHANGES**0.5


def _by_rules(stretch: _Stretch, rules: Rules) -> Decoded:
    best = max(stretch.candidates, key=_weight)
    reasons = {candidate.text: rules.broken(candidate.text) for candidate in stretch.candidates}
    # To be blank is no merit: a rule must not make writing vanish.
    valid = [one for one in stretch.candidates if not reasons[one.text] and (one.text or one is best)]
    chosen = max(valid, key=_weight, default=best)
    if reasons[chosen.text] or chosen.weight < CLOSE * best.weight:
        decoded = _choose(stretch, best, 1.0, rules)
        return decoded._replace(reason=reasons[best.text])
    for candidate in stretch.candidates:
        if reasons[candidate.text] and chosen.text:
            candidate.weight /= rules.favour
    return _choose(stretch, chosen, rules.valid_share if chosen.text else 1.0, rules)


def _choose(
    stretch: _Stretch, chosen: _Candidate, unseen_share: float, rules: Rules | None = None
) -> Decoded:
    """`chosen` with its confidence. Of the readings that the search lost, `unseen_share` count as rivals."""
    total = sum(map(_weight, stretch.candidates))
    kept = 1 - unseen_share * (1 - stretch.kept)
    doubts: list[dict[str, float]] = [defaultdict(float) for _ in chosen.letters]
    value = rules.value(chosen.text) if rules else chosen.text
    rivals: dict[str, float] = defaultdict(float)
    look = to_cyrillic(value)
    for candidate in stretch.candidates:
        if candidate is not chosen:
            other = rules.value(candidate.text) if rules else candidate.text
            if to_cyrillic(other) != look:  # twins of two scripts are the same reading of the paper
                rivals[other] += candidate.weight / total
                for place, instead in _differences(chosen.letters, candidate.letters):
                    doubts[place][instead] += candidate.weight / total
    surviving = float(kept.prod())
    letters = []
    if chosen.letters:
        # What the search lost at a step is held against the nearest letter.
        starts = [0, *((one + other + 1) // 2 - stretch.start for one, other in pairwise(chosen.steps))]
        shares = np.multiply.reduceat(kept, starts).tolist()
        for text, step, doubt, share in zip(chosen.letters, chosen.steps, doubts, shares, strict=True):
            others = sorted(
                (pair for pair in doubt.items() if pair[0].strip() and pair[1] > 1e-3), key=_less_likely
            )
            alternatives = tuple(Alternative(other, chance * share) for other, chance in others[:3])
            letters.append(Letter(text, step, max(1 - sum(doubt.values()), 0) * share, alternatives))
    confidence = min(max(1 - sum(rivals.values()), 0) * surviving, _MOST_CONFIDENCE)
    likeliest = sorted(((other, share * surviving) for other, share in rivals.items()), key=_less_likely)
    return Decoded(letters, value, confidence, "", tuple(likeliest[:_MOST_RIVALS]))


def _less_likely(rival: tuple[str, float]) -> float:
    return -rival[1]


def _differences(ours: list[str], theirs: list[str]) -> list[tuple[int, str]]:
    """The places of `ours` that `theirs` disputes, each with what it has there instead, or ""."""
    if len(ours) == len(theirs):
        pairs = enumerate(zip(ours, theirs, strict=True))
        return [
            (k, other) for k, (one, other) in pairs if one != other and to_cyrillic(one) != to_cyrillic(other)
        ]
    ours, theirs = ([to_cyrillic(one) for one in letters] for letters in (ours, theirs))
    head, tail, shorter = 0, 0, min(len(ours), len(theirs))
    while head < shorter and ours[head] == theirs[head]:
        head += 1
    while tail < shorter - head and ours[-1 - tail] == theirs[-1 - tail]:
        tail += 1
    # What they add is held against the letter before it.
    places = range(head, len(ours) - tail) or range(max(head - 1, 0), min(max(head, 1), len(ours)))
    added = theirs[head : len(theirs) - tail]
    return [(place, " " if added == [" "] else "") for place in places]


def _joined(words: list[Decoded]) -> Decoded:
    if len(words) == 1:
        return words[0]
    letters: list[Letter] = []
    for word in words:
        if letters and word.letters:
            letters.append(Letter(" ", (letters[-1].step + word.letters[0].step) // 2, 1.0))
        letters += word.letters
    texts, confidence = [word.value for word in words], math.prod(word.confidence for word in words)
    rivals = [
        (k, other, share * confidence / max(word.confidence, 1e-30))
        for k, word in enumerate(words)
        for other, share in word.rivals
    ]
    likeliest = sorted(rivals, key=lambda rival: -rival[2])[:_MOST_RIVALS]
    spelt = tuple(
        (" ".join(filter(None, [*texts[:k], other, *texts[k + 1 :]])), share) for k, other, share in likeliest
    )
    return Decoded(letters, " ".join(filter(None, texts)), confidence, "", spelt)
