"""How often one Russian letter follows others, counted by tools/letter_statistics.py."""

from functools import cache

import numpy as np

from bukva.alphabet import LETTERS
from bukva.arrays import Floats, Ints
from bukva.resources import DATA

TABLE = DATA / "letters" / "ngrams.npz"
ORDER = 4  # letters in an n-gram
BREAK = len(LETTERS)  # the code of the space around a word; a letter's is its place in the alphabet
STEPS = 16  # of the table's bytes in one natural logarithm


@cache
def _table() -> Ints:
    with np.load(TABLE) as file:
        return np.asarray(file["surprise"])


def likelihood(codes: Ints) -> Floats:
    """The logarithm of the probability of each row of `codes`, given its first `ORDER - 1` codes."""
    steps = codes.shape[-1] - ORDER + 1
    grams = tuple(codes[..., offset : offset + steps] for offset in range(ORDER))
    return np.asarray(_table()[grams].sum(axis=-1) / -STEPS)


def windows(codes: Ints) -> Ints:
    """(n, 2 * ORDER - 1): each code with the neighbours that bear on it."""
    padded = np.pad(codes, ORDER - 1, constant_values=BREAK)
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * ORDER - 1)
