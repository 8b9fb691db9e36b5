"""How likely a letter is after those before it, in Russian, in English and in Russian names."""

from functools import cache
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from bukva.alphabet import LETTERS
from bukva.arrays import Bytes, Ints
from bukva.resources import DATA

FOLDER = DATA / "language"
ORDER = 6  # letters in the longest sequence that is counted
BREAK = 1  # the code of a word's start or end; the letters follow it
BASE = 36  # a sequence's key is its codes as the digits of a number, which then fits 32 bits
STEPS = 16  # of a stored cost in one natural logarithm
CODES = {
    letter: code for script in (LETTERS, ascii_uppercase) for code, letter in enumerate(script, BREAK + 1)
}


class Language(NamedTuple):
    """Counted letter sequences, and how far they are trusted."""

    keys: Ints  # sorted
    costs: Bytes  # (sequences, 2): of its last letter after the others; of leaving it for a shorter sequence
    strength: float  # the power to which odds are raised
    most: float  # the odds that they may give one letter over another; a clearer shape always stands


# There are few first names and patronymics, and no end of surnames, words and misspellings.
_TRUST = {
    "russian": (0.6, 30.0),
    "english": (0.5, 30.0),
    "surname": (0.7, 30.0),
    "first_name": (0.9, 150.0),
    "patronymic": (0.9, 150.0),
}
NAMES = tuple(_TRUST)


@cache
def language(name: str) -> Language:
    """The statistics of that name; for "", none."""
    keys, costs = (np.load(FOLDER / f"{name or 'english'}-{part}.npy", "r") for part in ("keys", "costs"))
    return Language(np.asarray(keys), np.asarray(costs), *_TRUST.get(name, (0.0, 1.0)))
