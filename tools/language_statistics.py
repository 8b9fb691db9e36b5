"""Rebuilds the decoder's letter statistics: `python -m tools.language_statistics`."""

import zlib

import numpy as np

from bukva.decode.language import BASE, BREAK, CODES, FOLDER, ORDER, STEPS
from tools import word_lists

SIZES = {
    "russian": 300_000,
    "english": 80_000,
    "surname": 200_000,
    "first_name": 50_000,
    "patronymic": 50_000,
}


def is_left_out(surname: str) -> bool:
    """A tenth of the rare surnames stay out of the statistics, to measure what becomes of unknown ones."""
    return word_lists.names("surname")[surname] < 20 and zlib.crc32(surname[:-2].encode()) % 10 == 0


def weighted_words(name: str) -> dict[str, float]:
    """The root of a word's frequency lets rare words count too. The rarest weigh about 1."""
    if name in ("russian", "english"):
        words = word_lists.words(name[:2], 300_000 if name == "russian" else 60_000)
        rarest = min(words.values())
        return {word: (times / rarest) ** 0.5 for word, times in words.items()}
    listed = word_lists.names(name)
    if name == "surname":
        return {word: count**0.7 for word, count in listed.items() if not is_left_out(word)}
    return {word: 0.3 * count**0.85 for word, count in listed.items()}


def statistics(words: dict[str, float], size: int) -> tuple[np.ndarray, np.ndarray]:
    """The commonest `size` sequences, smoothed as Witten and Bell do, with the costs of backing off."""
    codes = np.array([code for word in words for code in (BREAK, *map(CODES.get, word), BREAK)])
    lengths = np.array([len(word) + 2 for word in words])
    weights, depths = (
        np.repeat(list(words.values()), lengths),
        np.arange(len(codes)) - np.repeat(lengths.cumsum() - lengths, lengths),
    )
    levels, keys = [], np.zeros_like(codes)
    for order in range(ORDER):
        keys = keys + np.roll(codes, order) * BASE**order
        counted = depths >= max(order, 1)
        found, which = np.unique(keys[counted], return_inverse=True)
        levels.append((found, np.bincount(which, weights[counted])))
    least = np.sort(np.concatenate([counts for _, counts in levels]))[::-1][:size][-1]
    kept = []  # for each order: its keys, their probabilities, and the weight of backing off from each
    for order, (found, counts) in enumerate(levels):
        contexts, which = np.unique(found // BASE, return_inverse=True)
        totals, kinds = np.bincount(which, counts)[which], 4 * np.bincount(which)[which]
        stays = (counts > least) | (order == 0)
        shorter = np.full(len(found), 1 / BASE)
        if order:
            below, chances, leaving = kept[-1]
            shorter = chances[np.searchsorted(below, found % BASE**order).clip(0, len(below) - 1)]
        own = (counts + kinds * shorter) / (totals + kinds)
        if order:
            ours, theirs = (1 - np.bincount(which, part * stays) for part in (own, shorter))
            known = np.isin(contexts, below)
            leaving[np.searchsorted(below, contexts[known])] = (ours / theirs.clip(1e-9))[known]
        kept.append((found[stays], own[stays], np.ones(stays.sum())))
    keys, chances, leaving = map(np.concatenate, zip(*kept, strict=True))
    costs = np.rint(-STEPS * np.log(np.column_stack([chances, leaving]).clip(1e-9))).clip(0, 255)
    return keys.astype(np.uint32), costs.astype(np.uint8)


def main() -> None:
    for name, size in SIZES.items():
        for part, array in zip(("keys", "costs"), statistics(weighted_words(name), size), strict=True):
            np.save(FOLDER / f"{name}-{part}.npy", array)


if __name__ == "__main__":
    main()
