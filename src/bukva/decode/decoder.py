"""The one decoder of pages, grids and forms. Statistics and rules steer a reading and never overrule it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.decode.beam import NOTHING, SPACE
from bukva.decode.candidates import (
    Candidate,
    Found,
    Stretch,
    gathered,
    search_stretch,
    weigh_scripts,
    weight_of,
)
from bukva.decode.grammar import Grammar, Rules, Symbols
from bukva.decode.language import NAMES
from bukva.messages import Message
from bukva.results import Alternative
from bukva.runtime.compiled import kernel

CLOSE = 0.03  # of the likeliest reading's probability: a rule may pick a reading this likely, and no less
MOST_RIVALS = 8
STRUCK = Message("lines.cancelled")
_BEAM, _WIDE_BEAM = 12, 120  # the second is for a field whose rules no reading of the first one meets
_FIRM = 10  # rules with more `favour` leave few readings, so those are searched for and none is too unlikely
_TRIFLE = 0.008  # of the doubt about a reading; a rival with less is not worth the time
_CANCELLED, _STRUCK = 2, 0.25  # its output, and the score in most looks that makes a value doubtful
_STRUCK_IN_NAMES = 0.75  # short of that, the rest of a name may settle the letter
_CLEAR_WORD = 0.995
_SURE_SPACE = 0.9  # the words on either side of one are searched apart
MOST_CONFIDENCE = 0.9999  # only a person's review is certain
_BESIDE_SIGN = re.compile(r" (?=[^\w.,])|(?<=\W) (?!\d)|(?<=\D\W) ")
_LEAST_ALTERNATIVE, _LEAST_DOUBT = 1e-3, 2e-4


class Lattice(NamedTuple):
    """The probability of each output at each step along a line. The first three are "", " " and the cancelled."""

    outputs: tuple[str, ...]
    scores: Floats
    pace: float = 1.0  # columns of the region in a step


class Letter(NamedTuple):
    """A character or a space that was read."""

    text: str
    step: int
    confidence: float
    alternatives: tuple[Alternative, ...] = ()


class _Choice(NamedTuple):
    """The reading of a stretch, and the shares of those that have another value."""

    stretch: Stretch
    chosen: Candidate
    value: str
    confidence: float
    others: list[tuple[Candidate, str, float]]
    kept: Floats


@dataclass(slots=True)
class Decoded:
    """A reading, the share of the allowed readings that has its value, and the likeliest other values."""

    value: str
    confidence: float
    reason: str  # why it is doubtful whatever its confidence
    rivals: tuple[tuple[str, float], ...]
    _choices: list[_Choice]
    _symbols: Symbols

    def letters(self) -> list[Letter]:
        """None is less sure than the whole."""
        letters: list[Letter] = []
        for choice in self._choices:
            own = _letters(choice, self._symbols, self.confidence)
            if letters and own:
                letters.append(Letter(" ", (letters[-1].step + own[0].step) // 2, 1.0))
            letters += own
        return letters


class Decoder:
    """Decodes one region from one look at it, or from several."""

    def __init__(self, lattice: Lattice, grammar: Grammar) -> None:
        self.grammar, self._symbols = grammar, grammar.symbols(lattice.outputs)
        self._is_steered = bool(grammar.rules and grammar.rules.favour > 1)
        scores = lattice.scores @ self._symbols.pooling
        cuts = [] if self._is_steered else _sure_spaces(scores).tolist()
        self._ends = [(a, b) for a, b in pairwise([0, *cuts, len(scores)]) if b > a + 1 or not cuts]
        self._steps, self._pace, self._struck = len(scores), lattice.pace, 0
        self._scores: list[list[Floats]] = [[] for _ in self._ends]
        self._found: list[list[Found]] = [[] for _ in self._ends]
        self._search(lattice, scores, range(len(self._ends)))

    @property
    def clarity(self) -> float:
        """How likely the first look's best reading is, before the rules have their say."""
        return math.prod(looks[0].clarity for looks in self._found)

    def character_steps(self) -> list[int]:
        """Where that reading's letters and digits stand."""
        return [
            start + step
            for (start, _), (found, *_) in zip(self._ends, self._found, strict=True)
            for code, step in zip(found.codes[found.best], found.steps[found.best].tolist(), strict=False)
            if code.isalnum()
        ]

    def add(self, lattice: Lattice) -> None:
        """Another look, which has its say on the unclear words."""
        unclear = [k for k, looks in enumerate(self._found) if looks[0].clarity < _CLEAR_WORD]
        # Bare paper at the end of a region is not read, and looks may differ on where it starts.
        scores = np.zeros(
            (math.ceil(self._steps * self._pace / lattice.pace - 1e-6), len(self._symbols.table)), np.float32
        )
        read = min(len(scores), len(lattice.scores))
        scores[:read], scores[read:, NOTHING] = lattice.scores[:read] @ self._symbols.pooling, 1
        self._search(lattice, scores, unclear)

    def _search(self, lattice: Lattice, scores: Floats, stretches: Iterable[int]) -> None:
        least = _STRUCK_IN_NAMES if self.grammar.cyrillic in NAMES else _STRUCK
        self._struck += 1 if lattice.scores[:, _CANCELLED].max() > least else -1
        for k in stretches:
            start, stop = (end * len(scores) // self._steps for end in self._ends[k])
            self._scores[k].append(own := scores[start : max(stop, start + 1)])
            self._found[k].append(search_stretch(own, self._symbols, self.grammar, _BEAM))

    def decoded(self) -> Decoded:
        rules, stretches = self.grammar.rules, self._stretches(self._found)
        if rules and self._is_steered:
            choice, reason = _by_rules(stretches[0], rules)
            if reason and rules.favour > _FIRM and len(stretches[0].candidates) > _BEAM // 2:
                wider = [
                    search_stretch(own, self._symbols, self.grammar, _WIDE_BEAM) for own in self._scores[0]
                ]
                choice, reason = _by_rules(self._stretches([wider])[0], rules)
            choices, value, confidence = [choice], choice.value, choice.confidence
            rivals = [(other, share) for _, other, share in choice.others]
        else:
            choices = [_choose(stretch, max(stretch.candidates, key=weight_of)) for stretch in stretches]
            value, confidence, rivals = _joined(choices)
            reason = rules.broken(value) if rules else ""
        shares: dict[str, float] = defaultdict(float)
        for other, share in rivals:
            shares[other] += share
        likeliest = tuple(sorted(shares.items(), key=less_likely)[:MOST_RIVALS])
        reason = STRUCK if self._struck > 0 else reason
        return Decoded(value, min(confidence, MOST_CONFIDENCE), reason, likeliest, choices, self._symbols)

    def _stretches(self, found: list[list[Found]]) -> list[Stretch]:
        stretches = [
            gathered(start, looks, self._symbols, self.grammar)
            for (start, _), looks in zip(self._ends, found, strict=True)
        ]
        weigh_scripts(stretches)
        is_firm = self.grammar.rules and self.grammar.rules.favour > _FIRM
        return stretches if is_firm else list(map(_without_trifles, stretches))


def _without_trifles(stretch: Stretch) -> Stretch:
    weights = list(map(weight_of, stretch.candidates))
    least = _TRIFLE * (sum(weights) - max(weights))
    listed = [one for one in stretch.candidates if one.weight >= least]
    return Stretch(stretch.start, listed, stretch.kept, sum(weights) - sum(map(weight_of, listed)))


def decode(lattice: Lattice, grammar: Grammar) -> Decoded:
    return Decoder(lattice, grammar).decoded()


@kernel
def _sure_spaces(scores: Floats) -> Ints:
    """A step in each gap between characters that surely holds a space, though no one step of it may be sure."""
    cuts, count, joined, best = np.empty(len(scores), np.int64), 0, 1.0, 0
    for step in range(len(scores)):
        gap = scores[step, NOTHING] + scores[step, SPACE]
        if gap > 0.5:
            best = step if joined == 1 or scores[step, SPACE] > scores[best, SPACE] else best
            joined *= 1 - scores[step, SPACE] / max(gap, 1)
        if gap <= 0.5 or step == len(scores) - 1:
            cuts[count] = best
            count, joined = count + (joined < 1 - _SURE_SPACE), 1.0
    return cuts[:count]


def less_likely(rival: tuple[str, float]) -> float:
    return -rival[1]


def _by_rules(stretch: Stretch, rules: Rules) -> tuple[_Choice, str]:
    """The reading, and the rule that it breaks."""
    best = max(stretch.candidates, key=weight_of)
    reasons = {candidate.text: rules.broken(candidate.text) for candidate in stretch.candidates}
    # To be blank is no merit: a rule must not make writing vanish.
    valid = [one for one in stretch.candidates if not reasons[one.text] and (one.text or one is best)]
    chosen = max(valid, key=weight_of, default=best)
    if reasons[chosen.text] or chosen.weight < CLOSE * best.weight or not chosen.text:
        return _choose(stretch, best, rules), reasons[best.text]
    for candidate in stretch.candidates:
        if reasons[candidate.text]:
            candidate.weight /= rules.favour
    return _choose(stretch, chosen, rules, rules.valid_share), ""


def _choose(
    stretch: Stretch, chosen: Candidate, rules: Rules | None = None, unseen_share: float = 1.0
) -> _Choice:
    """Of the readings that the search lost, `unseen_share` count as rivals."""
    kept = stretch.kept if unseen_share == 1 else 1 - unseen_share * (1 - stretch.kept)
    surviving = math.prod(kept.tolist())
    scale = surviving / (sum(map(weight_of, stretch.candidates)) + stretch.trifles)
    surviving -= stretch.trifles * scale
    value, others = rules.value(chosen.text) if rules else chosen.text, []
    look = _plain(chosen.look)
    for candidate in stretch.candidates:
        if (
            _plain(candidate.look) != look
            and (other := rules.value(candidate.text) if rules else candidate.text) != value
        ):
            others.append((candidate, other, candidate.weight * scale))
    return _Choice(
        stretch, chosen, value, max(surviving - sum(share for _, _, share in others), 0), others, kept
    )


def _plain(look: str) -> str:
    """Twins of two scripts are the same reading of the paper, and so is a sign with a space beside it or without."""
    return _BESIDE_SIGN.sub("", look) if " " in look else look


def _joined(words: list[_Choice]) -> tuple[str, float, list[tuple[str, float]]]:
    texts, confidence = [word.value for word in words], math.prod(word.confidence for word in words)
    rivals = [
        (share * confidence / max(word.confidence, 1e-30), k, other)
        for k, word in enumerate(words)
        for _, other, share in word.others
    ]
    likeliest = sorted(rivals, reverse=True)[:MOST_RIVALS]
    spelt = [
        (" ".join(filter(None, [*texts[:k], other, *texts[k + 1 :]])), share) for share, k, other in likeliest
    ]
    return " ".join(filter(None, texts)), confidence, spelt


def _letters(choice: _Choice, symbols: Symbols, least: float) -> list[Letter]:
    chosen, steps = choice.chosen, choice.chosen.steps.tolist()
    if not steps:
        return []
    # What the search lost at a step is held against the nearest letter.
    chances = np.multiply.reduceat(choice.kept, [0, *((a + b + 1) // 2 for a, b in pairwise(steps))]).tolist()
    doubts, instead = [0.0] * len(steps), defaultdict[int, dict[str, float]](dict)
    total = choice.confidence + sum(share for _, _, share in choice.others) + 1e-30
    for other, _, share in choice.others:
        if share > _LEAST_DOUBT:
            for place, code in _disputes(chosen, steps, other):
                doubts[place] += share / total
                if code:
                    instead[place][code] = instead[place].get(code, 0) + share / total * chances[place]
    letters = []
    for place, code in enumerate(chosen.code):
        likeliest = sorted(instead[place].items(), key=less_likely)[:3] if place in instead else ()
        alternatives = (
            Alternative(symbols.name(one), share) for one, share in likeliest if share > _LEAST_ALTERNATIVE
        )
        confidence = max((1 - doubts[place]) * chances[place], least)
        letters.append(
            Letter(symbols.name(code), choice.stretch.start + steps[place], confidence, tuple(alternatives))
        )
    return letters


def _disputes(ours: Candidate, steps: list[int], theirs: Candidate) -> Iterable[tuple[int, str]]:
    """The places of `ours` that `theirs` reads otherwise, each with what it has there, or "". A character that
    it adds is held against the nearest, and a space against none."""
    if len(ours.look) == len(theirs.look):
        return [(k, theirs.code[k].strip()) for k, one in enumerate(ours.look) if one != theirs.look[k]]
    places, place, found = theirs.steps.tolist(), 0, {}
    for k, step in enumerate(places):
        while place < len(steps) and steps[place] < step - 1:
            found[place], place = "", place + 1
        if place < len(steps) and ours.look[place] == theirs.look[k] and steps[place] <= step + 1:
            place += 1
        elif theirs.look[k] != " ":
            found[min(place, len(steps) - 1)] = ""
    return (found | dict.fromkeys(range(place, len(steps)), "")).items()
