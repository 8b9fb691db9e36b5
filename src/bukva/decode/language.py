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
    unheard_of: float  # the share of letters that follow no statistics, as in codes and misspellings
    warns: bool  # whether greater odds than `most` still make a reading doubtful


# The file and the trust for each kind of text; `tools.fit_trust` fits those of Russian and of names. There are few
# first names and patronymics, and no end of surnames. A field of letters may be an exam's answer, which is as likely
# to be misspelt as anything is.
_KINDS = {
    "russian": ("russian", 0.55, 30.0, 0.03),
    "english": ("english", 0.5, 30.0, 0.03),
    "letters": ("russian", 0.3, 6.0, 0.03),
    "latin": ("english", 0.3, 6.0, 0.03),
    "surname": ("surname", 0.55, 30.0, 0.03),
    "first_name": ("first_name", 0.7, 3000.0, 0.03),
    "patronymic": ("patronymic", 0.7, 3000.0, 0.03),
    "": ("english", 0.0, 1.0, 1.0),
}
# How often a name's letter that is clearly one is meant for a given other. A name one letter from a usual one is then
# doubtful; but this is less than one in `most`, so it still comes back as it was written.
NAMES, SLIP = ("surname", "first_name", "patronymic"), 2e-4


@cache
def language(kind: str) -> Language:
    """The statistics of a kind of text; for "", none."""
    file, strength, most, unheard_of = _KINDS[kind]
    keys, costs = (np.load(FOLDER / f"{file}-{part}.npy", "r") for part in ("keys", "costs"))
    return Language(np.asarray(keys), np.asarray(costs), strength, most, unheard_of, kind in NAMES)
