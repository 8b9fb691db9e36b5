"""Counts letter n-grams in the word forms of a Hunspell dictionary, for `bukva.layout.letters`.

apt-get install hunspell-ru && python -m tools.letter_statistics
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from bukva.alphabet import LETTERS
from bukva.layout.letters import BREAK, ORDER, STEPS, TABLE

DICTIONARY = Path("/usr/share/hunspell/ru_RU.dic")
# A dictionary lists a preposition once, as it does a rare term. Words are weighted so that each length
# from 1 to 14 and more has roughly its share of running text, in per cent.
LENGTH_SHARES = np.array([10, 9, 9, 8, 11, 11, 11, 9, 7, 6, 4, 2.5, 1.5, 1])
ONE_LETTER_WORDS = "ИИИИВВВВССЯЯАКУО"  # repeated as they are common
SMOOTHING = 30  # words' worth of the shorter context that is mixed into a longer one


def word_forms(dictionary: Path = DICTIONARY) -> dict[str, float]:
    """Every inflected form in capitals, with a weight; the forms of one word weigh as much as any other's."""
    suffixes = defaultdict(list)
    for line in dictionary.with_suffix(".aff").read_text("utf-8").splitlines():
        if len(fields := line.split()) == 5 and fields[0] == "SFX":
            _, flag, strip, add, condition = (field.strip("0") for field in fields)
            suffixes[flag].append((strip, add, re.compile(f"{condition}$")))
    weights: dict[str, float] = defaultdict(float)
    for entry in dictionary.read_text("utf-8").splitlines()[1:]:
        stem, _, flags = entry.partition("/")
        if len(stem) < 2 or stem.isupper() or not set(stem.upper()) <= set(LETTERS):
            continue
        forms = [stem] + [
            stem.removesuffix(strip) + add
            for flag in flags
            for strip, add, condition in suffixes[flag]
            if stem.endswith(strip) and condition.search(stem)
        ]
        for form in forms:
            weights[form.upper()] += len(forms) ** -0.5
    for word in ONE_LETTER_WORDS:
        weights[word] += 1
    return weights


def surprise_table(weights: dict[str, float]) -> np.ndarray:
    """For each n-gram, minus the logarithm of its last letter's probability, in steps of one byte."""
    lengths = np.array([len(word) for word in weights])
    groups, weight = lengths.clip(max=len(LENGTH_SHARES)) - 1, np.array(list(weights.values()))
    weight *= (LENGTH_SHARES * weight.sum() / 100 / np.bincount(groups, weight))[groups]
    text = "".join(" " * (ORDER - 1) + word for word in weights) + " "
    codes = np.frombuffer(text.translate({ord(c): i for i, c in enumerate(LETTERS + " ")}).encode(), np.uint8)
    grams = np.lib.stride_tricks.sliding_window_view(codes, ORDER)
    counts = np.zeros((BREAK + 1,) * ORDER)
    np.add.at(counts, tuple(grams.T), np.repeat(weight, lengths + ORDER - 1)[: len(grams)])
    counts[..., BREAK, BREAK] = 0
    probability = np.full(BREAK + 1, 1 / (BREAK + 1))
    for context in range(ORDER):
        seen = counts.sum(axis=tuple(range(ORDER - 1 - context)))
        probability = (seen + SMOOTHING * probability) / (seen.sum(axis=-1, keepdims=True) + SMOOTHING)
    # What comes before a break has no bearing on the next word.
    for place in range(1, ORDER - 1):
        probability[(slice(None),) * place + (BREAK,)] = probability[(BREAK,) * (place + 1)]
    probability[..., BREAK, BREAK] = 1
    return (np.rint(-np.log(probability) * STEPS / 4) * 4).clip(0, 12 * STEPS).astype(np.uint8)


if __name__ == "__main__":
    np.savez_compressed(TABLE, surprise=surprise_table(word_forms()))
