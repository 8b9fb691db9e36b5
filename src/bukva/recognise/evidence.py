"""What the glyph committee, and the rest of the page, add to a line network's lattice."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from bukva.alphabet import LATIN, MARKS, TWINS, to_cyrillic
from bukva.arrays import Flags, Floats, Ints
from bukva.datasets.lines.outputs import RAISED_POINT, SIGNS
from bukva.decode.decoder import Lattice
from bukva.model.model import Model
from bukva.recognise.glyph_cuts import glyphs_at, isolated
from bukva.recognise.seen import Seen
from bukva.runtime.compiled import kernel

_CLEAR = 0.995  # in a line, the committee is not asked about a character that the network is so sure of
_OPEN_MIND = 0.02  # added to each of the committee's shares: it knows neither size nor neighbours
# The power of its shares, and the part of them that stands even where the network gives nothing. In a line its
# glyphs are cut from their neighbours by guesswork.
_IN_CELLS, _IN_LINES = (0.7, 0.025), (0.6, 0.0)
_ROW = 6  # characters that a row of cells needs before its own kind counts for more than its page's
_RAREST = 0.07  # of letters against digits in a row, or the other way round


class _Columns(NamedTuple):
    """How a committee's labels stand to the outputs of a lattice."""

    added: tuple[str, ...]  # the labels that the lattice lacks
    sources: Floats  # (labels, outputs): which label speaks for which output
    weighed: Flags  # the outputs among which the committee chooses


def with_committee(model: Model, seen: Sequence[Seen], alphabets: Sequence[tuple[str, ...]]) -> list[Seen]:
    """`seen`, with its letters and digits weighed by the committee, each within its alphabet.

    A committee with no line network of its own has the whole say on them, as it has on labels that the network lacks.
    """
    found, asked, alone = list(seen), defaultdict(list), model.lines is None
    for index, (one, allowed) in enumerate(zip(seen, alphabets, strict=True)):
        labels = _glyph_alphabet(model.resolve(None), model.labels, allowed)
        in_cells = one.region.cells is not None
        columns = _columns(one.lattice.outputs, labels, alone, allowed if in_cells else None)
        spans = _character_spans(one.lattice.scores)
        clear = 1001 if alone or in_cells or columns.added else 1000 * _CLEAR
        if (
            unclear := (spans[:, 3] < clear)
            & (columns.weighed[spans[:, 4]] | (spans[:, 4] == 2) | bool(columns.added))
        ).any():
            asked[labels].append((index, columns, spans[unclear, :2], glyphs_at(one, spans[:, 2], unclear)))
    for labels, lines in asked.items():
        glyphs = isolated([ink for line in lines for ink in line[3]])
        shares, start = model.decide(model.score_ink(glyphs, labels), labels).shares, 0
        for index, (added, sources, weighed), spans, _ in lines:
            (outputs, scores, pace), own = seen[index].lattice, shares[start : start + len(spans)]
            scores = np.pad(scores, ((0, 0), (0, len(added)))) if added else scores
            trust = _IN_LINES if seen[index].region.cells is None else _IN_CELLS
            _weigh(
                scores, spans, own[:, :-1] @ sources, own[:, -1].copy(), weighed, len(outputs), *trust, alone
            )
            found[index], start = (
                seen[index]._replace(lattice=Lattice(outputs + added, scores, pace)),
                start + len(spans),
            )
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
def _character_spans(scores: Floats) -> Ints:
    """For each character of the likeliest path: the steps that are nearer to it than to another, the step at which
    it stands, how sure it is there in thousandths, and its output."""
    spans, count, last = np.zeros((len(scores), 5), np.int64), 0, 0
    for step in range(len(scores)):
        written = 1 - scores[step, 0] - scores[step, 1]
        best = 2 + int(scores[step, 2:].argmax()) if written > 0.4 else 0
        if best and best != last:
            start = (spans[count - 1, 2] + step + 1) // 2 if count else 0
            spans[max(count - 1, 0), 1] = start
            spans[count, 0], spans[count, 1], spans[count, 2] = start, len(scores), step
            spans[count, 3], spans[count, 4] = 1000 * scores[step, best] / written, best
            count += 1
        last = best
    return spans[:count]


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
