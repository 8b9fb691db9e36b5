"""Places as the [[field]] tables of a template, which is sure to load."""

from collections.abc import Iterator

import msgspec
import numpy as np

from bukva.arrays import Floats
from bukva.errors import InputError
from bukva.forms.detect.places import Place
from bukva.forms.detect.vocabulary import as_printed
from bukva.forms.template import parse_field
from bukva.forms.template.entry import overlapping

EVEN = 0.4  # mm by which a cell or a row may miss its place among evenly spaced ones
INSETS = (0.0, 0.1, 0.25, 0.6, 1.2)  # mm by which a field gives way to its neighbours, before it is left out

Entry = dict[str, object]


def page_entries(places: list[Place], size: tuple[float, float]) -> list[tuple[Entry, list[Place]]]:
    """Each table with its places, in their order. Cells and marks keep their room before open places do."""
    taken, found = np.zeros((0, 4)), []
    for run in sorted(_repeats(places), key=lambda run: run[0].look in ("box", "line", "barcode")):
        for inset in INSETS:
            entry = _entry(run, inset)
            try:
                fields = parse_field(
                    {key: entry[key] for key in entry if key not in ("replaces", "task")}, "", {}
                )
            except InputError:
                continue
            cells = np.array([cell for field in fields for cell in field.cells])
            on_page = cells.min() >= 0 and (cells[:, :2] + cells[:, 2:] <= size).all()
            if (
                on_page
                and not overlapping(cells, taken).any()
                and not np.triu(overlapping(cells, cells), 1).any()
            ):
                taken = np.vstack([taken, cells])
                found.append((entry, run))
                break
    return sorted(found, key=lambda one: places.index(one[1][0]))


def _repeats(places: list[Place]) -> Iterator[list[Place]]:
    """Runs of numbered places that are alike and evenly spaced."""
    run: list[Place] = []
    for place in places:
        if run and not _continues(run, place):
            yield run
            run = []
        run.append(place)
    yield from [run] if run else []


def _continues(run: list[Place], place: Place) -> bool:
    last = run[-1]
    same = all(getattr(last, key) == getattr(place, key) for key in ("name", "type", "options", "keys"))
    if (
        not same
        or last.number is None
        or place.number != last.number + 1
        or last.boxes.shape != place.boxes.shape
    ):
        return False
    boxes = np.array([_evened(one) for one in (*run, place)])
    off = boxes - _repeated(boxes)
    return bool(
        max(np.abs(off[..., :2] + off[..., 2:] / 2).max(), np.abs(off[..., 2:]).max() / 2) < 1.5 * EVEN
    )


def _repeated(boxes: Floats) -> Floats:
    """The evenly stepped copies of one field that are nearest to `boxes`, which is (rows, cells, 4)."""
    steps = (np.arange(len(boxes)) - (len(boxes) - 1) / 2)[:, None]
    step = (steps * boxes[..., :2].mean(axis=1)).sum(axis=0) / max((steps**2).sum(), 1e-9)
    return np.asarray(boxes.mean(axis=0) + np.pad(steps * step, ((0, 0), (0, 2)))[:, None])


def _evened(place: Place) -> Floats:
    """Its boxes, evenly spaced within each group, if that fits all but the few that writing has displaced."""
    boxes = place.boxes
    if len(boxes) < 2 or place.look == "word" or len(place.options) not in (0, len(boxes)):
        return boxes
    size, middles = np.median(boxes[:, 2:], axis=0), boxes[:, :2] + boxes[:, 2:] / 2
    steps = np.diff(middles, axis=0)
    way = int(np.ptp(middles[:, 1]) > np.ptp(middles[:, 0]))
    groups = np.append(
        0, np.cumsum(steps[:, way] > np.quantile(steps[:, way], 0.3) + 0.25 * size[way] + EVEN)
    )
    terms = np.stack([np.ones(len(boxes)), np.arange(len(boxes)), groups], 1)
    weights = np.ones((len(boxes), 1))
    for _ in range(3):
        along = terms @ np.linalg.lstsq(terms * weights, middles[:, way] * weights[:, 0])[0]
        weights = 1 / (1 + ((along - middles[:, way])[:, None] / EVEN) ** 2)
    even = np.full_like(middles, np.median(middles[:, 1 - way]))
    even[:, way] = along
    if np.mean(np.abs(even - middles).max(axis=1) < 1.5 * EVEN) < (1 if place.options else 0.75):
        return boxes
    return np.hstack([even - size / 2, np.broadcast_to(size, even.shape)])


def _entry(run: list[Place], inset: float) -> Entry:
    first = run[0]
    boxes = _repeated(np.array([_evened(place) for place in run]))
    label = as_printed(first.label if first.number is None else first.heading if first.look == "box" else "")
    entry: Entry = {"name": first.name, "type": first.type} | ({"label": label} if label else {})
    entry |= _geometry(first, boxes[0] + inset * np.array([1, 1, -2, -2]))
    if first.look in ("line", "round", "word") or (first.look == "tick" and first.type == "digits"):
        entry["shape"] = "box" if first.look == "tick" else first.look
    if first.type == "choice":
        entry["one_of"] = first.options
    if first.number is not None:
        entry["repeat"] = len(run)
        entry |= {"step": _mm(boxes[1, 0, :2] - boxes[0, 0, :2], 3)} if len(run) > 1 else {}
        entry |= {"start": first.number} if first.number != 1 else {}
    return entry | {
        key: value for key, value in first.keys.items() if key != "lines" or first.type != "signature"
    }


def _geometry(place: Place, boxes: Floats) -> Entry:
    if place.look in ("box", "line", "barcode"):
        return {"at": _mm(boxes[0, :2]), "size": _mm(boxes[0, 2:])}
    if place.options and place.type == "digits":  # columns of bubbles
        grid, size = boxes.reshape(-1, len(place.options), 4), np.median(boxes[:, 2:], axis=0)
        pitch, down = (np.diff(grid[..., way].mean(axis=1 - way)).mean() for way in (0, 1))
        corner = grid[..., :2].mean(axis=(0, 1)) - (np.array(grid.shape[:2]) - 1) / 2 * (pitch, down)
        spacing = {"pitch": round(float(pitch), 3), "bubbles": round(float(down), 3)}
        return {
            "at": _mm(corner),
            "cells": len(grid),
            "cell": _mm(size),
            **spacing,
            "alphabet": "".join(place.options),
        }
    entry: Entry = {"at": _mm(boxes[0, :2]), "cells": len(boxes), "cell": _mm(boxes[0, 2:])}
    if len(boxes) == 1:
        return entry
    steps = np.diff(boxes[:, :2], axis=0)
    pitch = steps.min(axis=0)
    gaps = (steps - pitch).sum(axis=1)
    wide = gaps > 0.01
    if (
        np.ptp(boxes[:, 2:], axis=0).max() > 0.01
        or np.abs(pitch).min() > 0.01
        or (wide.any() and np.ptp(gaps[wide]) > 0.01)
    ):
        return {"boxes": [_mm(box) for box in boxes]}
    entry["cell"] = _mm(np.where(pitch > 0.01, np.minimum(boxes[0, 2:], pitch), boxes[0, 2:]))
    entry["pitch"] = round(float(pitch[0]), 3) if pitch[0] > pitch[1] else _mm(pitch.clip(0), 3)
    if wide.any():
        entry["groups"] = np.diff([0, *(np.flatnonzero(wide) + 1), len(boxes)]).tolist()
        entry["gap"] = round(float(gaps[wide].mean()), 2)
    return entry


def _mm(lengths: Floats, digits: int = 2) -> list[float]:
    return [round(length, digits) + 0.0 for length in lengths.tolist()]


def toml_of(head: Entry, entries: list[Entry]) -> str:
    """With each list on one line; these values are spelt the same in JSON."""
    tables = [
        "".join(
            f"{key} = {msgspec.json.format(msgspec.json.encode(value), indent=0).decode()}\n"
            for key, value in table.items()
        )
        for table in (head, *entries)
    ]
    return "\n[[field]]\n".join(tables)
