"""What the glyph committee, and the rest of the page, add to a line network's lattice."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from bukva.alphabet import LATIN, MARKS, TWINS, to_cyrillic
from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.datasets.lines.outputs import RAISED_POINT, SIGNS
from bukva.decode.decoder import Lattice
from bukva.model.model import Model
from bukva.recognise.glyph_cuts import cell_glyphs, found_in, line_glyphs
from bukva.recognise.seen import Seen
from bukva.runtime.compiled import kernel

_CLEAR = 0.9  # in a line, the committee is not asked about a character that the network is so sure of
_CLEAR_IN_CELLS = 0.9995
_OPEN_MIND = 0.02  # added to each of the committee's shares: it knows neither size nor neighbours
# The power of its shares, and the part of them that stands even where the network gives nothing. In a line its
# glyphs are cut from their neighbours by guesswork. `tools.fit_trust` fits them.
_IN_CELLS, _IN_LINES = (0.2, 0.1), (0.45, 0.0)
_ROW = 6  # characters that a row of cells needs before its own kind counts for more than its page's
_RAREST = 0.07  # of letters against digits in a row, or the other way round


class _Columns(NamedTuple):
    """How a committee's labels stand to the outputs of a lattice."""

    added: tuple[str, ...]  # the labels that the lattice lacks
    sources: Floats  # (labels, outputs): which label speaks for which output
    weighed: Flags  # the outputs among which the committee chooses


class _Question(NamedTuple):
    """What the committee is asked about one region. A character's key is its cell, or else its step."""

    region: int
    columns: _Columns
    spans: Ints
    keys: list[int]
    new: list[int]  # the keys that `opinions` lacks
    cuts: list[Bytes]  # and their glyphs
    opinions: dict[int, Floats]  # the committee's shares


def with_committee(
    model: Model, seen: Sequence[Seen], alphabets: Sequence[tuple[str, ...]], again: bool
) -> list[Seen]:
    """`seen`, with its letters and digits weighed by the committee, each within its alphabet.

    A committee with no line network of its own has the whole say on them, as it has on labels that the network lacks.
    Otherwise it is not asked `again` about a line.
    """
    found, asked, alone, usual = list(seen), defaultdict(list), model.lines is None, model.resolve(None)
    for index, (one, allowed) in enumerate(zip(seen, alphabets, strict=True)):
        labels, in_cells = _glyph_alphabet(usual, model.labels, allowed), one.region.cells is not None
        columns = _columns(one.lattice.outputs, labels, alone, allowed if in_cells else None)
        clear = 2.0 if alone or columns.added else _CLEAR_IN_CELLS if in_cells else 0.0 if again else _CLEAR
        if not clear:
            continue
        spans, unclear = _character_spans(one.lattice.scores, columns.weighed, clear, bool(columns.added))
        if unclear.any():
            opinions = one.opinions if one.opinions is not None and in_cells else {}
            keys = (one.cells_at(spans[:, 2]) if in_cells else spans[:, 2])[unclear].tolist()
            new = [key for key in dict.fromkeys(keys) if key not in opinions]
            cuts = cell_glyphs(one.region, new) if in_cells else line_glyphs(one, spans[:, 2], unclear)
            found[index] = one._replace(opinions=opinions)
            asked[labels].append(_Question(index, columns, spans[unclear], keys, new, cuts, opinions))
    for labels, questions in asked.items():
        if cuts := [ink for question in questions for ink in question.cuts]:
            shares = iter(model.decide(model.score_ink(found_in(cuts)[0], labels), labels).shares)
            for question in questions:
                question.opinions.update(zip(question.new, shares, strict=False))
        for index, (added, sources, weighed), spans, keys, _, _, opinions in questions:
            (outputs, scores, pace), own = seen[index].lattice, np.array([opinions[key] for key in keys])
            scores = np.pad(scores, ((0, 0), (0, len(added)))) if added else scores
            trust = _IN_LINES if seen[index].region.cells is None else _IN_CELLS
            _weigh(
                scores, spans, own[:, :-1] @ sources, own[:, -1].copy(), weighed, len(outputs), *trust, alone
            )
            found[index] = found[index]._replace(lattice=Lattice(outputs + added, scores, pace))
    return found


def favour_usual_kind(seen: Sequence[Seen]) -> None:
    """Favour, in place, digits in a row of digits and letters in a row of letters. A short row follows its page."""
    kinds = [_kinds(one.lattice.outputs) for one in seen]
    counts = np.array([one.lattice.scores.sum(axis=0) @ own[1] for one, own in zip(seen, kinds, strict=True)])
    usual = (counts.sum(axis=0) + 1) / (counts.sum() + 2)
    for one, own, count in zip(seen, kinds, counts + _ROW * usual, strict=True):
        written = one.lattice.scores[:, 2:]
        before = written.sum(axis=1, keepdims=True)
        written *= 1 + own[0][2:] @ ((2 * count / count.sum()).clip(_RAREST, 1) ** 2 - 1)
        written *= before / written.sum(axis=1, keepdims=True).clip(1e-30)


@lru_cache(maxsize=8)
def _kinds(outputs: tuple[str, ...]) -> Floats:
    """(2, outputs, 2): which are letters and which digits; and the same without those that may be either."""
    kinds = np.array([[output.isalpha(), output.isdigit()] for output in outputs], np.float32)
    return np.stack([kinds, kinds * ~np.isin(outputs, [*chain(*TWINS), "I", "L", "1"])[:, None]])


@kernel
def _character_spans(scores: Floats, weighed: Flags, clear: float, any_output: bool) -> tuple[Ints, Flags]:
    """For each character of the likeliest path: the steps that are nearer to it than to another, and the step at
    which it stands. Also whether it is less sure there than `clear`, and something that the committee knows."""
    spans, unclear, count, last = np.zeros((len(scores), 3), np.int64), np.zeros(len(scores), np.bool_), 0, 0
    for step in range(len(scores)):
        written = 1 - scores[step, 0] - scores[step, 1]
        best = 2 + int(scores[step, 2:].argmax()) if written > 0.4 else 0
        if best and best != last:
            start = (spans[count - 1, 2] + step + 1) // 2 if count else 0
            spans[max(count - 1, 0), 1] = start
            spans[count, 0], spans[count, 1], spans[count, 2] = start, len(scores), step
            unclear[count] = scores[step, best] < clear * written and (
                any_output or best == 2 or weighed[best]
            )
            count += 1
        last = best
    return spans[:count], unclear[:count]


@kernel
def _weigh(
    scores: Floats,
    spans: Ints,
    said: Floats,
    none: Floats,
    weighed: Flags,
    known: int,
    power: float,
    rescue: float,
    alone: bool,
) -> None:
    """Share out anew, in place, what each step gives to the `weighed` outputs. Those from `known` on are new."""
    factors = np.empty(known)
    for glyph in range(len(spans)):
        for output in range(known):
            factors[output] = weighed[output] * (said[glyph, output] + _OPEN_MIND + none[glyph]) ** power
        new = said[glyph, known:].sum()
        for step in range(spans[glyph, 0], spans[glyph, 1]):
            row, written, both = scores[step], 0.0, 1e-30
            for output in range(known):
                written += row[output] * weighed[output]
            for output in range(known):
                row[output] += rescue * (written + row[2]) * said[glyph, output] * weighed[output]
                both += row[output] * factors[output]
            # The network takes a character that it never learnt for a letter, or for a scribble.
            written += (new + rescue) * row[2]
            row[2] = row[2] * (1 - new) + alone * written * none[glyph]
            for output in range(3, len(weighed)):
                if output >= known or (alone and weighed[output]):
                    row[output] = written * said[glyph, output]
                elif weighed[output]:
                    row[output] *= factors[output] * written / both * (1 - new)


@lru_cache(maxsize=64)
def _glyph_alphabet(
    usual: tuple[str, ...], labels: tuple[str, ...], allowed: tuple[str, ...]
) -> tuple[str, ...]:
    """The committee's labels among `allowed`, with a twin of both scripts only once."""
    kept = (
        label
        for label in labels
        if label in allowed and (label in usual or to_cyrillic(label) not in allowed)
    )
    return tuple(kept) or usual


@lru_cache(maxsize=64)
def _columns(
    outputs: tuple[str, ...], labels: tuple[str, ...], alone: bool, in_cells: tuple[str, ...] | None
) -> _Columns:
    """A sign is known by its size and place, which only the network sees; but in a cell, one that is not among
    the characters allowed `in_cells` is a letter or digit misread."""
    added = tuple(label for label in labels if label not in outputs and (alone or label not in set(LATIN)))
    looks = [output if alone else to_cyrillic(output.upper()) for output in outputs] + list(added)
    sources = np.array(
        [[look == (label if alone else to_cyrillic(label)) for look in looks] for label in labels]
    )
    misread = set() if in_cells is None else set(SIGNS) - {*in_cells, *MARKS, RAISED_POINT}
    weighed = np.array(
        [output.isalnum() or output in added or output in misread for output in outputs + added]
    )
    return _Columns(added, sources.astype(np.float32), weighed)
