"""What the glyph committee, and the rest of the page, add to a line network's lattice."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from bukva.alphabet import LATIN, to_cyrillic
from bukva.arrays import Bytes, Flags, Floats, Ints
from bukva.decode.decoder import Lattice
from bukva.model.model import Model
from bukva.recognise.seen import Seen
from bukva.regions.region import ABOVE, BELOW, Region
from bukva.runtime.compiled import kernel

_INSET = 0.07  # of a cell: its border, which the committee is not shown
_SIDE = 40  # pixels that a glyph is cut out at
_CLEAR = 0.995  # the committee could not sway a character that the network is so sure of
_OPEN_MIND = 0.02  # added to each of the committee's shares: it knows neither size nor neighbours
_WEIGHT = 0.6  # the power of its shares
_EACH_KIND = 5  # letters, and digits, that a page is expected to have before it is seen


def with_committee(model: Model, seen: Sequence[Seen], alphabets: Sequence[tuple[str, ...]]) -> list[Seen]:
    """`seen`, with its letters and digits weighed by the committee, each within its alphabet.

    A committee with no line network of its own has the whole say on them, as it has on labels that the network lacks.
    """
    found, asked = list(seen), defaultdict(list)
    for index, (one, allowed) in enumerate(zip(seen, alphabets, strict=True)):
        labels = _glyph_alphabet(model.resolve(None), model.labels, allowed)
        added, _, weighed = _columns(one.lattice.outputs, labels, model.lines is not None)
        spans = _character_spans(one.lattice.scores)
        unclear = (
            (spans[:, 3] < 1000 * _CLEAR) & weighed[spans[:, 4]]
            if model.lines and not added
            else spans[:, 3] >= 0
        )
        if unclear.any():
            asked[labels].append((index, spans[unclear, :2], _pictures(one, spans[:, 2], unclear)))
    for labels, lines in asked.items():
        shares = model.classify([picture for line in lines for picture in line[2]], labels).shares
        added, sources, weighed = _columns(seen[0].lattice.outputs, labels, model.lines is not None)
        said, start = shares[:, :-1] @ sources, 0
        for index, spans, _ in lines:
            lattice, own = seen[index].lattice, slice(start, start + len(spans))
            scores = np.pad(lattice.scores, ((0, 0), (0, len(added)))) if added else lattice.scores
            _weigh(
                scores,
                spans,
                said[own],
                shares[own, -1].copy(),
                weighed,
                len(lattice.outputs),
                model.lines is None,
            )
            found[index], start = (
                seen[index]._replace(lattice=Lattice(lattice.outputs + added, scores)),
                own.stop,
            )
    return found


def favour_usual_kind(seen: Sequence[Seen]) -> None:
    """Favour, in place, digits on a page of digits and letters on a page of letters."""
    kinds = [np.array([[o.isalpha(), o.isdigit()] for o in one.lattice.outputs], np.float32) for one in seen]
    counts = np.sum(
        [one.lattice.scores.sum(axis=0) @ own for one, own in zip(seen, kinds, strict=True)], axis=0
    )
    weights = (2 * (counts + _EACH_KIND) / (counts + _EACH_KIND).sum()).clip(0, 1) - 1
    for one, own in zip(seen, kinds, strict=True):
        written = one.lattice.scores[:, 2:]
        before = written.sum(axis=1, keepdims=True)
        written *= 1 + own[2:] @ weights
        written *= before / written.sum(axis=1, keepdims=True).clip(1e-30)


def cell_pictures(region: Region, cells: Ints) -> list[Bytes]:
    """The insides of these cells of `region`."""
    assert region.cells is not None
    top, bottom = (
        len(region.grey) * part / (1 + ABOVE + BELOW) for part in (ABOVE + _INSET, ABOVE + 1 - _INSET)
    )
    sides = ((left, right, _INSET * (right - left)) for left, right in region.cells[cells].tolist())
    return [_glyph(region.grey, left + inset, top, right - inset, bottom) for left, right, inset in sides]


def _pictures(seen: Seen, steps: Ints, wanted: Flags) -> list[Bytes]:
    if seen.region.cells is not None:
        return cell_pictures(seen.region, seen.cells_at(steps[wanted]))
    boxes = seen.boxes(steps)[wanted].tolist()
    return [
        _glyph(seen.region.grey, x - h / 20, y - h / 10, x + w + h / 20, y + 1.1 * h) for x, y, w, h in boxes
    ]


def _glyph(grey: Bytes, left: float, top: float, right: float, bottom: float) -> Bytes:
    x, y = min(max(round(left), 0), grey.shape[1] - 1), min(max(round(top), 0), len(grey) - 1)
    crop = grey[y : max(round(bottom), y + 1), x : max(round(right), x + 1)]
    zoom = _SIDE / max(crop.shape)
    size = (max(round(crop.shape[1] * zoom), 1), max(round(len(crop) * zoom), 1))
    return np.asarray(
        cv2.resize(crop, size, interpolation=cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR), np.uint8
    )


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
    scores: Floats, spans: Ints, said: Floats, none: Floats, weighed: Flags, known: int, alone: bool
) -> None:
    """Share out anew, in place, what each step gives to the `weighed` outputs. Those from `known` on are new."""
    factors = np.empty(len(weighed))
    for glyph in range(len(spans)):
        for output in range(len(weighed)):
            factors[output] = (said[glyph, output] + _OPEN_MIND + none[glyph]) ** _WEIGHT
        new = said[glyph, known:].sum()
        for step in range(spans[glyph, 0], spans[glyph, 1]):
            row, written, both = scores[step], 0.0, 1e-30
            for output in range(known):
                written, both = (
                    written + row[output] * weighed[output],
                    both + row[output] * weighed[output] * factors[output],
                )
            # The network takes a character that it never learnt for a letter, or for a scribble.
            written, row[2] = (
                written + new * row[2],
                row[2] * (1 - new) + (written * none[glyph] if alone else 0),
            )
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
    outputs: tuple[str, ...], labels: tuple[str, ...], own: bool
) -> tuple[tuple[str, ...], Floats, Flags]:
    """The labels that the lattice lacks; (labels, outputs) which label speaks for which; the outputs to weigh."""
    added = tuple(label for label in labels if label not in outputs and not (own and label in set(LATIN)))
    looks = [
        to_cyrillic(output.upper()) if own and output in outputs else output for output in outputs + added
    ]
    sources = np.array(
        [[look == (to_cyrillic(label) if own else label) for look in looks] for label in labels]
    )
    weighed = np.array([output.isalnum() or output in added for output in outputs + added])
    return added, sources.astype(np.float32), weighed
