"""Lets the word, the row and the page settle what a character's shape leaves open."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import DIGITS, LETTERS, TWINS, Alphabet
from bukva.arrays import Flags, Floats, Ints
from bukva.layout import letters
from bukva.results import Character

if TYPE_CHECKING:
    from bukva.model.model import Model

CLEAR = 0.9  # a reading this likely from its shape alone is clearly written
STRONGEST = 100  # odds: the most that letters all round can say against a digit, or the reverse
TIE = np.log(4)  # letter statistics may favour one letter over another by no more than this
TIE_WEIGHT = 0.6  # surnames and codes follow the dictionary's statistics only loosely


@dataclass(frozen=True)
class Recogniser:
    """A model, the alphabet that it reads in, and what kind of character each of that alphabet is."""

    model: Model
    alphabet: tuple[str, ...]
    min_confidence: float
    to_alphabet: Floats  # (outputs, alphabet): turns the model's scores into the alphabet's
    is_letter: Flags
    is_digit: Flags
    codes: Ints  # for letter statistics: of the letter, or of a digit's twin; -1 for the rest
    twins: Ints  # (n, 2) a letter and its digit, where the alphabet has both

    @classmethod
    def of(cls, model: Model, wanted: Alphabet, min_confidence: float | None) -> Recogniser:
        each = model.decide(np.eye(len(model.outputs), dtype=np.float32), wanted, min_confidence)
        alphabet = each.alphabet
        as_letter = {digit: letter for letter, digit in TWINS} | {letter: letter for letter in LETTERS}
        twins = [[alphabet.index(one) for one in pair] for pair in TWINS if set(pair) <= set(alphabet)]
        return cls(
            model,
            alphabet,
            each.min_confidence,
            each.pooled[:, :-1],
            np.array([label in set(LETTERS) for label in alphabet]),
            np.array([label in set(DIGITS) for label in alphabet]),
            np.array([LETTERS.find(as_letter.get(label, "?")) for label in alphabet]),
            np.array(twins, np.int64).reshape(-1, 2),
        )

    @property
    def is_narrowed(self) -> bool:
        """Whether the user asked for only some of the model's labels."""
        return len(self.alphabet) < len(self.model.labels)

    def pooled(self, shares: Floats) -> Floats:
        """`shares` of the alphabet with each twin holding its pair's whole share."""
        pooled = shares.copy()
        pooled[:, self.twins] = shares[:, self.twins].sum(axis=2, keepdims=True)
        return pooled

    def kinds(self, shares: Floats) -> Floats:
        """(n, 2): how well each glyph passes for a letter, and for a digit. Other labels pass for both."""
        return np.stack([shares @ ~self.is_digit, shares @ ~self.is_letter], axis=1)


def settle(
    scores: Floats, starts: Flags, boxes: Ints, recogniser: Recogniser, spoilt: Flags | None = None
) -> list[Character]:
    """The characters of a page in reading order.

    `starts` marks each one that begins a word. Those that are `spoilt` are doubtful, and sway no others.
    """
    if not len(scores):
        return []
    alone = recogniser.model.decide(scores + 1e-9, recogniser.alphabet, recogniser.min_confidence)
    shares = alone.shares[:, :-1].astype(np.float64)
    spoilt = np.zeros(len(scores), bool) if spoilt is None else spoilt
    by_kind = _by_kind(shares, starts, spoilt, recogniser)
    settled = _break_ties(by_kind, starts, recogniser)
    chosen, seen = settled.argmax(axis=1), recogniser.pooled(shares)
    overruled = (seen.max(axis=1) >= CLEAR) & (seen[np.arange(len(seen)), chosen] < seen.max(axis=1))
    guessed = spoilt | overruled | (chosen != by_kind.argmax(axis=1))
    decided = replace(alone, pooled=np.hstack([settled, alone.shares[:, -1:]]))
    characters = [decided.character(index, tuple(box)) for index, box in enumerate(boxes.tolist())]
    return [
        replace(one, doubtful=True) if doubt else one for one, doubt in zip(characters, guessed, strict=True)
    ]


def _by_kind(shares: Floats, starts: Flags, spoilt: Flags, recogniser: Recogniser) -> Floats:
    """`shares` reweighted by how likely its neighbours make each glyph a letter or a digit."""
    if not (recogniser.is_letter.any() and recogniser.is_digit.any()):
        return shares
    evidence = np.where(spoilt[:, None], 1, recogniser.kinds(shares) + 0.003)
    odds = _letter_odds(evidence, starts, _spelling_odds(shares, starts, recogniser))[:, None]
    # Twins rest on context alone. Others yield to it only as far as the page has shown it to be regular.
    limit = min(STRONGEST, 5 + len(shares) / 2)
    weighted = shares * np.where(recogniser.is_letter, odds.clip(1 / limit, limit), 1)
    for pair in recogniser.twins:
        split = shares[:, pair] * np.hstack([odds, np.ones_like(odds)])
        weighted[:, pair] = split * (weighted[:, pair].sum(axis=1) / split.sum(axis=1))[:, None]
    movable = recogniser.is_letter | recogniser.is_digit
    weighted[:, movable] *= ((shares @ movable) / (weighted @ movable))[:, None]
    return weighted


def _spelling_odds(shares: Floats, starts: Flags, recogniser: Recogniser) -> Floats:
    """At the start of each word made only of twins, such as О or 300, the odds that it is no number."""
    odds = np.ones(len(shares))
    best = recogniser.pooled(shares).argmax(axis=1)
    firsts, codes, twin = np.flatnonzero(starts), recogniser.codes[best], np.isin(best, recogniser.twins)
    stops = np.append(firsts[1:], len(best))
    only_twins = np.logical_and.reduceat(twin, firsts)
    for first, stop in zip(firsts[only_twins], stops[only_twins], strict=True):
        spelt = np.pad(codes[first:stop], (letters.ORDER - 1, 1), constant_values=letters.BREAK)
        as_number = np.log(0.02 if codes[first] == LETTERS.index("О") else 0.5) - (stop - first) * np.log(10)
        odds[first] = np.exp(np.clip(letters.likelihood(spelt) - as_number, -8, 8))
    return odds


def _letter_odds(evidence: Floats, starts: Flags, spelling: Floats) -> Floats:
    """The odds that each glyph is a letter, given all the others: a two-state hidden Markov chain.

    How often letters and digits follow each other, within words and between them, is counted on this page.
    """
    clear = np.flatnonzero(evidence.max(axis=1) > 20 * evidence.min(axis=1))
    kinds, words = evidence[clear].argmax(axis=1), np.cumsum(starts)[clear]
    counts = np.array([[[8, 0.1], [0.1, 8]], [[1.5, 0.5], [0.75, 1.25]]])  # what is usual, as if seen
    np.add.at(counts, ((np.diff(words) > 0).astype(int), kinds[:-1], kinds[1:]), 1)
    steps = (counts / counts.sum(axis=2, keepdims=True))[starts.astype(int)].reshape(-1, 4).tolist()
    ratios = (evidence[:, 0] / evidence[:, 1] * spelling).tolist()
    before, after = [(np.sum(kinds == 0) + 1) / (np.sum(kinds == 1) + 1)], [1.0]
    for ratio, (stay, to_digit, to_letter, keep) in zip(ratios, steps[1:], strict=False):
        before.append((before[-1] * ratio * stay + to_letter) / (before[-1] * ratio * to_digit + keep))
    for ratio, (stay, to_digit, to_letter, keep) in zip(ratios[:0:-1], steps[:0:-1], strict=True):
        after.append((stay * after[-1] * ratio + to_digit) / (to_letter * after[-1] * ratio + keep))
    return np.asarray(np.array(before) * after[::-1] * spelling)


def _break_ties(shares: Floats, starts: Flags, recogniser: Recogniser) -> Floats:
    """`shares`, changed only where letter statistics prefer a letter that was a close second."""
    best = shares.argmax(axis=1)
    candidates = np.flatnonzero(recogniser.is_letter)
    tied = np.flatnonzero(recogniser.is_letter[best] & (recogniser.pooled(shares).max(axis=1) < CLEAR))
    if not len(tied):
        return shares
    places = np.arange(len(best)) + np.cumsum(starts)
    codes = np.full(places[-1] + 1, letters.BREAK)
    codes[places] = np.where(recogniser.is_letter[best], recogniser.codes[best], letters.BREAK)
    trials = np.repeat(letters.windows(codes)[places[tied], None], len(candidates), axis=1)
    trials[..., letters.ORDER - 1] = recogniser.codes[candidates]
    fit = letters.likelihood(trials)
    fit -= fit[candidates == best[tied, None]][:, None]
    own = shares[np.ix_(tied, candidates)]
    weighted = own * np.exp((TIE_WEIGHT * fit).clip(-TIE, TIE))
    weighted *= (own.sum(axis=1) / (weighted.sum(axis=1) + 1e-12))[:, None]
    changed = weighted.argmax(axis=1) != own.argmax(axis=1)
    settled = shares.copy()
    settled[np.ix_(tied[changed], candidates)] = weighted[changed]
    return settled
