"""The likeliest strings of a lattice, by a beam search over their prefixes."""

import math

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.decode.language import BASE, BREAK, ORDER, STEPS, Language
from bukva.runtime.compiled import inner, kernel

NOTHING, SPACE, FOREIGN = range(
    3
)  # the first symbols: no character, a gap, and what the grammar has no place for
SIGN, DIGIT, CYRILLIC, LATIN = range(4)  # kinds of symbol
_CONSIDERED = 1e-4  # of the best symbol at a step, and of the best prefix
_FAINT = 2e-5  # of the best of both together
_NEGLIGIBLE = 5e-5  # of the weight of the string that shape alone would give
_LETTER, _WORD_END = 1 / 24, 1 / 6.5  # their chances with no knowledge of what came before
_WARNING = math.log(0.5)  # the most that a warning weighs, against the clearest string
_MIXED = math.log(0.3)  # for a digit beside a letter, and for each further letter on a number


@inner
def _find(keys: Ints, key: int) -> int:
    low, high = 0, len(keys) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low if keys[low] == key else -1


@inner
def _favour(statistics: Language, history: int, code: int) -> float:
    """The logarithm of how much likelier `code` is after `history` than anywhere."""
    if statistics.strength == 0:
        return 0.0
    cost, span = 0.0, BASE**ORDER
    for _ in range(ORDER):
        span //= BASE
        if history < span // BASE:  # the word is not that long yet
            continue
        context = history % span
        found = _find(statistics.keys, context * BASE + code)
        if found >= 0:
            cost += statistics.costs[found, 0]
            break
        shorter = _find(statistics.keys, context)
        if shorter >= 0:
            cost += statistics.costs[shorter, 1]
    usual, odd = _WORD_END if code == BREAK else _LETTER, statistics.unheard_of
    return statistics.strength * math.log((1 - odd) * math.exp(-cost / STEPS) / usual + odd)


@inner
def _differences(ours: Ints, theirs: Ints) -> int:
    """At how many places two strings differ; if their lengths do, all between a common head and tail."""
    if len(ours) == len(theirs):
        count = 0
        for k in range(len(ours)):
            count += ours[k] != theirs[k]
        return count
    head, tail, shorter = 0, 0, min(len(ours), len(theirs))
    while head < shorter and ours[head] == theirs[head]:
        head += 1
    while tail < shorter - head and ours[-1 - tail] == theirs[-1 - tail]:
        tail += 1
    return max(len(ours) - head - tail, 1)


@inner
def _shares(looks: Ints, lengths: Ints, shapes: Floats, favours: Floats, most: float, warns: bool) -> Floats:
    """Those of some strings, from logarithms. The statistics give one no more than `most` for each letter by which
    it differs from the string that shape alone would give. If they `warn`, the rest of their odds counts too, short of
    overruling that string."""
    clearest, shares = 0, np.empty(len(shapes))
    for k in range(len(shapes)):
        better = shapes[k] + 1e-3 * favours[k] > shapes[clearest] + 1e-3 * favours[clearest]
        clearest = k if better else clearest
    for k in range(len(shapes)):
        gain = favours[k] - favours[clearest]
        count = _differences(looks[clearest, : lengths[clearest]], looks[k, : lengths[k]])
        if count:
            gain = min(
                gain, max(most * count, shapes[clearest] - shapes[k] + _WARNING) if warns else most * count
            )
        shares[k] = math.exp(min(shapes[k] - shapes[clearest] + gain, 600))
    total = shares.sum()
    for k in range(len(shapes)):
        shares[k] = shares[k] / total if shares[k] > _NEGLIGIBLE else 0
    return shares


@kernel
def search(
    scores: Floats,
    symbols: Ints,
    cyrillic: Language,
    latin: Language,
    mixes_scripts: bool,
    expected: Floats,
    width: int,
) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """Search `scores`, (steps, symbols). See `Symbols.table` and `Grammar.expected`.

    Returns the strings' codes and looks, (2, strings, longest); the step of each of their symbols; their scripts;
    their shares among those found; and for each step the share of all strings that it left in the search.
    """
    steps, count = scores.shape
    room = width * count
    # A prefix: its node (or, if it is new, -1 less its parent), last symbol, the script of its word,
    # its last letters (-1 if they follow a digit), its hash and its length.
    prefixes, grown = np.zeros((width, 6), np.int64), np.empty((room, 6), np.int64)
    # Its score by paths that end in nothing, by those that end in its last symbol, and its favour.
    masses, grown_masses = np.zeros((width, 3)), np.empty((room, 3))
    nodes = np.zeros((steps * width + 1, 3), np.int64)  # parent, symbol, step
    row, kept, totals = np.empty(count), np.ones(steps), np.empty(room)
    standing = np.ones(width)  # of each prefix: its share of all, or that by shape alone if it is more
    masses[0, 0], prefixes[0, 1], alive, used = 1.0, SPACE, 1, 1
    for step in range(steps):
        allowed, signs, best = 1e-30, 0.0, 0.0
        for symbol in range(FOREIGN + 1, count):
            allowed += scores[step, symbol] * (symbols[symbol, 0] != SIGN)
            signs += scores[step, symbol] * (symbols[symbol, 0] == SIGN)
        foreign = scores[step, FOREIGN]
        kept[step] = 1 - foreign / (foreign + allowed + signs + scores[step, NOTHING] + scores[step, SPACE])
        for symbol in range(count):  # a foreign character is replaced by the best guess, not dropped
            row[symbol] = scores[step, symbol] * (1 + foreign / allowed if symbols[symbol, 0] != SIGN else 1)
            best = best if symbol == FOREIGN else max(best, row[symbol])
        row[FOREIGN], made = 0, alive
        for k in range(alive):
            last, both = prefixes[k, 1], masses[k, 0] + masses[k, 1]
            for part in range(6):
                grown[k, part] = prefixes[k, part]
            grown_masses[k, 0] = both * (row[NOTHING] + (row[SPACE] if last == SPACE else 0) + 1e-30)
            grown_masses[k, 1], grown_masses[k, 2] = masses[k, 1] * row[last] * (last != SPACE), masses[k, 2]
        for symbol in range(SPACE, count):
            if row[symbol] < _CONSIDERED * best or row[symbol] == 0:
                continue
            kind, code = symbols[symbol, 0], symbols[symbol, 1]
            for k in range(alive):
                last, script, history = prefixes[k, 1], prefixes[k, 2], prefixes[k, 3]
                mass = row[symbol] * (masses[k, 0] + (masses[k, 1] if symbol != last else 0))
                mass *= expected[min(prefixes[k, 5], len(expected) - 1), kind]
                clash = kind >= CYRILLIC and script != 0 and script != kind and not mixes_scripts
                if clash or mass < 1e-300 or (symbol == SPACE and last == SPACE):
                    continue
                hashed, same = prefixes[k, 4] * 1_000_003 + symbol, 0
                while same < alive and prefixes[same, 4] != hashed:
                    same += 1
                if same < alive:
                    if (
                        mass > grown_masses[same, 0] + grown_masses[same, 1]
                    ):  # most of its paths begin it here
                        grown[same, 0] = -1 - prefixes[k, 0]
                    grown_masses[same, 1] += mass
                    continue
                if standing[k] * row[symbol] < _FAINT * best:
                    continue
                favour, before = masses[k, 2], symbols[last, 0]
                if history and (kind != before or not code):
                    is_word = history > 0 and kind != DIGIT
                    favour += (
                        _favour(latin if before == LATIN else cyrillic, history, BREAK) if is_word else 0
                    )
                    history = 0
                if code and (before == DIGIT or history < 0):  # letters on a number are no word
                    favour, history = favour + (_MIXED if history < 0 else 0), -1
                elif code:
                    history = history or BREAK
                    favour += _favour(latin if kind == LATIN else cyrillic, history, code)
                    history = (history * BASE + code) % BASE ** (ORDER - 1)
                if min(kind, before) == DIGIT and max(kind, before) >= CYRILLIC and not mixes_scripts:
                    favour += _MIXED
                grown[made, 0], grown[made, 1], grown[made, 3] = -1 - prefixes[k, 0], symbol, history
                grown[made, 2] = script if kind == DIGIT else kind
                grown[made, 4], grown[made, 5] = hashed, prefixes[k, 5] + 1
                grown_masses[made, 0], grown_masses[made, 1], grown_masses[made, 2] = 0, mass, favour
                made += 1
        top, everything, staying, scale = -np.inf, 0.0, 0.0, 0.0
        for k in range(made):
            top, scale = max(top, grown_masses[k, 2]), max(scale, grown_masses[k, 0] + grown_masses[k, 1])
        for k in range(made):
            totals[k] = (grown_masses[k, 0] + grown_masses[k, 1]) / scale * math.exp(grown_masses[k, 2] - top)
            everything += totals[k]
        alive = 0
        while alive < min(width, made):
            k = int(totals[:made].argmax())
            # A reading that shape alone would give stays, however little the statistics like it.
            if alive == 1:
                clearest = int((grown_masses[:made, 0] + grown_masses[:made, 1]).argmax())
                k = clearest if totals[clearest] >= 0 else k
            elif totals[k] < _CONSIDERED**1.5 * everything:
                break
            standing[alive] = max(totals[k] / everything, (grown_masses[k, 0] + grown_masses[k, 1]) / scale)
            staying, totals[k] = staying + totals[k], -1
            for part in range(6):
                prefixes[alive, part] = grown[k, part]
            masses[alive, 0], masses[alive, 1] = grown_masses[k, 0] / scale, grown_masses[k, 1] / scale
            masses[alive, 2] = grown_masses[k, 2]
            if grown[k, 0] < 0:
                nodes[used, 0], nodes[used, 1], nodes[used, 2] = -1 - grown[k, 0], grown[k, 1], step
                prefixes[alive, 0], used = used, used + 1
            alive += 1
        kept[step] *= staying / everything
    longest = max(prefixes[:alive, 5].max(), 1)
    spelt, places = np.zeros((2, alive, longest), np.uint32), np.zeros((alive, longest), np.int64)
    scripts, logs = np.zeros(alive, np.int64), np.empty((2, alive))
    for k in range(alive):
        node, last, history = prefixes[k, 0], prefixes[k, 1], prefixes[k, 3]
        for place in range(prefixes[k, 5] - 1, -1, -1):
            node, symbol, places[k, place] = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            spelt[0, k, place], spelt[1, k, place] = symbols[symbol, 2], symbols[symbol, 3]
            if symbols[symbol, 0] >= CYRILLIC:
                scripts[k] = symbols[symbol, 0] if scripts[k] in (0, symbols[symbol, 0]) else CYRILLIC + LATIN
        logs[0, k], logs[1, k] = math.log(masses[k, 0] + masses[k, 1] + 1e-300), masses[k, 2]
        if history > 0:
            logs[1, k] += _favour(latin if symbols[last, 0] == LATIN else cyrillic, history, BREAK)
    most = math.log(max(cyrillic.most, latin.most))
    return (
        spelt,
        places,
        scripts,
        _shares(spelt[1], prefixes[:, 5], logs[0], logs[1], most, cyrillic.warns),
        kept,
    )
