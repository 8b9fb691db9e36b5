"""Which of a model's outputs count for which character of an alphabet, and how much."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bukva.alphabet import DIGITS, LATIN, LATIN_ONLY, LETTERS, SMALL_TWINS, TWINS, to_cyrillic, to_latin
from bukva.arrays import Floats, Ints
from bukva.datasets.dataset import FRAGMENT, NOISE, small_form

# How likely each kind of output is in a place for one character of the alphabet, relative to how often
# training showed it.
_PRIORS = {NOISE: 0.5, FRAGMENT: 0.03}
_OUTSIDER = 0.01  # a character that the alphabet lacks
_LATIN = 2.5  # training shows a Latin capital that much less often than a Russian one
_LATIN_UNASKED = 0.01  # with no alphabet given, an S must not cast doubt on a 5
_LATIN_AS_RUSSIAN = 0.1  # a Latin M may be written as m, which in Russian is another letter
_SMALL = 0.5  # forms ask for capitals
_SMALL_AMONG_DIGITS = 0.1  # with no neighbours to show its size, г is a 2, ь a 6 and д a 9
_TWIN_SHARE = 0.3  # of a twin's score goes to the other: only the data's habits, not shape, tell them apart
_LATIN_TWIN_SHARE = 0.002  # of a Russian letter's score, where the alphabet has its Latin twin too

_RUSSIAN, _LATIN_LETTERS = frozenset(LETTERS), frozenset(LATIN)
_SMALL_LETTERS = {small_form(letter): letter for letter in (LETTERS + LATIN).lower()}
_WRITTEN_AS_LATIN = {russian: latin.upper() for latin, russian in SMALL_TWINS.items()}


class Pooling(NamedTuple):
    """Matrices from the scores of a model's outputs to those of `alphabet` and, last, of "none of these"."""

    alphabet: tuple[str, ...]
    in_context: Floats
    alone: Floats  # for a glyph alone in its picture, where a dot cannot be told from a blot or a speck


class Rivalry(NamedTuple):
    """Which outputs compete for a glyph. Twins, and a letter's forms, are on one side."""

    sides: Ints  # the first output of each one's side; -1 for noise, fragments and signs
    weights: Floats


def pooling(outputs: Sequence[str], alphabet: tuple[str, ...]) -> Pooling:
    column = {label: index for index, label in enumerate(alphabet)}
    pairs = list(TWINS)
    if knows_forms(outputs):
        readings = [_reading(output, column) for output in outputs]
    else:
        readings = [(output, 1.0) for output in outputs]
        pairs += [(label, to_cyrillic(label)) for label in outputs if to_cyrillic(label) != label]
    twins = {one: other for pair in pairs for one, other in (pair, pair[::-1])}
    matrix = np.zeros((len(outputs), len(alphabet) + 1), np.float32)
    for row, (label, prior) in enumerate(readings):
        own, twin = column.get(label), column.get(twins.get(label, label))
        if own is None and twin is None:
            matrix[row, -1] = _PRIORS.get(label, _OUTSIDER)
        elif own is None or twin in (None, own):
            matrix[row, twin if own is None else own] = prior
        else:
            matrix[row, [own, twin]] = prior * (1 - _TWIN_SHARE), prior * _TWIN_SHARE
    for latin, index in column.items():
        if to_cyrillic(latin) in column and not matrix[:, index].any():
            matrix[:, index] = _LATIN_TWIN_SHARE * matrix[:, column[to_cyrillic(latin)]]
    alone, marks = matrix.copy(), [column[mark] for mark in ".," if mark in column]
    alone[:, marks] /= 2
    alone[:, -1] += alone[:, marks].sum(axis=1)
    return Pooling(alphabet, matrix, alone)


@lru_cache(256)
def rivalry(labels: tuple[str, ...], others: tuple[str, ...], alphabet: tuple[str, ...] | None) -> Rivalry:
    """Every output weighs 1, but for the Latin and small letters that `alphabet` makes unlikely."""
    outputs, twins = labels + others, {digit: letter for letter, digit in TWINS if letter in labels}
    names, weights = list(outputs), np.ones(len(outputs), np.float32)
    if knows_forms(others):
        names = [
            to_cyrillic(_SMALL_LETTERS[name].upper() if name in _SMALL_LETTERS else name) for name in outputs
        ]
        if alphabet is not None:
            rare = [output in _SMALL_LETTERS or output in _LATIN_LETTERS for output in outputs]
            weights[rare] = pooling(outputs, alphabet).in_context[rare].sum(axis=1)
    place = {label: index for index, label in enumerate(labels)}
    return Rivalry(np.array([place.get(twins.get(name, name), -1) for name in names], np.int64), weights)


def knows_forms(outputs: Sequence[str]) -> bool:
    """Whether these are the outputs of the bundled model's kind, which reads two scripts in two cases."""
    return not _SMALL_LETTERS.keys().isdisjoint(outputs)


def read_as(output: str, alphabet: Collection[str]) -> str:
    """The label that `output` stands for within `alphabet`, in a model that `knows_forms`."""
    return _reading(output, alphabet)[0]


def _reading(output: str, alphabet: Collection[str]) -> tuple[str, float]:
    """The label that `output` stands for, and its prior if `alphabet` has that label or its digit twin."""
    letter = _SMALL_LETTERS.get(output, output)
    capital, is_small = letter.upper(), output in _SMALL_LETTERS
    if capital in _RUSSIAN:
        latin = _WRITTEN_AS_LATIN.get(letter, capital) if is_small else to_latin(capital)
        if capital not in alphabet and latin in alphabet:
            return latin, _SMALL if is_small else 1.0
        if is_small and capital in alphabet:
            return capital, _SMALL_AMONG_DIGITS if any(digit in alphabet for digit in DIGITS) else _SMALL
    elif capital in _LATIN_LETTERS:
        russian = capital if is_small else to_cyrillic(capital)
        if russian != capital and (russian in alphabet or capital not in alphabet):
            return russian, _LATIN_AS_RUSSIAN
        if _is_default(alphabet):
            return capital if capital in alphabet else output, _LATIN_UNASKED
        if capital in alphabet:
            return capital, _SMALL if is_small else _LATIN
    return output, 1.0


def _is_default(alphabet: Collection[str]) -> bool:
    """Whether this is what no alphabet means: Russian, and the Latin letters that have no twin."""
    return all(letter in alphabet for letter in LETTERS + LATIN_ONLY) and "A" not in alphabet
