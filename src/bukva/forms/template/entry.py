"""One `[[field]]` as it is typed: its keys, which of them go together, and where its cells lie."""

from typing import Annotated, get_args

import msgspec
import numpy as np

from bukva.alphabet import DIGITS, characters
from bukva.arrays import Floats
from bukva.forms.template.fields import MAX_PAGES, UNWRITTEN, Kind, Shape, tidy
from bukva.messages import Message

MAX_COUNT = 200  # of a field's cells, and of its repeats
TOUCH = 0.15  # mm by which cells that share a border may overlap through rounding
_USUAL_CELLS = {"date": (8, 10, 6), "inn": (12, 10), "snils": (11, 14), "checkbox": (1,)}  # the default first
_RULES = ("pattern", "alphabet", "one_of")
_ROW = ("cells", "cell", "pitch", "groups", "gap", "bubbles")
_NOT_FOR_TYPE = {
    "checkbox": (*_RULES, "bubbles", "identifies", "lines"),
    "choice": ("pattern", "alphabet", "bubbles", "identifies", "size", "lines"),
    "signature": (*_RULES, *_ROW, "identifies", "boxes", "lines"),
    "barcode": ("alphabet", *_ROW, "boxes", "lines"),
}
_NOT_WITH_KEY = {"size": (*_ROW, "boxes"), "boxes": (*_ROW, "at")}
_NEEDS_KEY = {"lines": "size", "task": "replaces", "step": "repeat"}

Length = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]  # mm
CellSide = Annotated[float, msgspec.Meta(ge=2, le=40)]  # mm
Side = Annotated[float, msgspec.Meta(ge=1, le=600)]  # mm
Count = Annotated[int, msgspec.Meta(ge=1, le=MAX_COUNT)]
Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
Boxes = Annotated[
    tuple[tuple[Length, Length, Side, Side], ...], msgspec.Meta(min_length=1, max_length=MAX_COUNT)
]


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    name: Name
    type: Kind
    at: tuple[Length, Length] | None = None
    label: str = ""
    cells: Count | None = None
    cell: tuple[CellSide, CellSide] = (6, 8)
    pitch: float | tuple[float, float] | None = None  # msgspec misreads bounds in this union
    groups: tuple[Count, ...] = ()
    gap: Length = 3
    size: tuple[Side, Side] | None = None
    lines: Annotated[int, msgspec.Meta(ge=1, le=50)] = 1
    boxes: Boxes | None = None
    bubbles: float | tuple[float, float] | None = None
    shape: Shape | None = None
    repeat: Count | None = None
    step: tuple[Length, Length] | None = None
    start: Annotated[int, msgspec.Meta(ge=0)] = 1
    page: Annotated[int, msgspec.Meta(ge=1, le=MAX_PAGES)] = 1
    required: bool = False
    pattern: Annotated[str, msgspec.Meta(max_length=1000)] = ""
    one_of: tuple[str | int, ...] | str | None = None
    alphabet: str = ""
    min_confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    multiple: bool = False
    replaces: str = ""
    task: str = ""
    identifies: bool = False


def refusal(code: str, **values: object) -> ValueError:
    """What is wrong with one field. The loader adds the file and the field's name."""
    return ValueError(Message(f"template.{code}", **values))


def with_known_words(keys: dict[str, object]) -> dict[str, object]:
    """The keys, with `type` and `shape` in small letters. An unknown one is refused with the known ones."""
    keys = dict(keys)
    for key, known in (("type", get_args(Kind)), ("shape", get_args(Shape))):
        if isinstance(typed := keys.get(key), str):
            keys[key] = typed.strip().lower()
            if keys[key] not in known:
                raise refusal("unknown_word", key=key, word=typed[:40], known=", ".join(known))
    return keys


def keys_of(kind: Kind) -> tuple[str, ...]:
    """The keys that a field of this type may have."""
    unsuited = (*_NOT_FOR_TYPE.get(kind, ()), "" if kind == "choice" else "multiple")
    return tuple(key for key in Entry.__struct_fields__ if key not in unsuited)


def check_keys(entry: Entry, given: set[str]) -> None:
    """Refuse keys that contradict each other or the type. `given` are those in the file."""
    given = {key for key in given if getattr(entry, key) not in ("", False)}
    if not entry.name.isprintable():
        raise refusal("control_character")
    if unsuited := sorted(given.difference(keys_of(entry.type))):
        raise refusal("not_for_type", type=entry.type, key=unsuited[0])
    for key, others in _NOT_WITH_KEY.items():
        if key in given and (other := next((other for other in others if other in given), None)):
            raise refusal("not_together", key=key, other=other)
    for key, other in _NEEDS_KEY.items():
        if key in given and other not in given:
            raise refusal("go_together", key=other, other=key)
    if (entry.repeat or 1) > 1 and not entry.step:
        raise refusal("go_together", key="repeat", other="step")
    if not (entry.at or entry.boxes):
        raise refusal("no_place")
    if entry.type in ("signature", "barcode") and not entry.size:
        raise refusal("needs_size", type=entry.type)
    if entry.shape not in (None, *(shapes := _shapes(entry))):
        raise refusal("wrong_shape", shape=entry.shape, known=", ".join(shapes))


def _shapes(entry: Entry) -> tuple[Shape, ...]:
    """The shapes that suit the field, its default first."""
    if entry.bubbles is not None:
        return "round", "box"
    if entry.type in ("checkbox", "choice"):
        return "box", "round", "word"
    return ("box", "line") if entry.size else ("box",)


def shape_of(entry: Entry) -> Shape:
    return entry.shape or _shapes(entry)[0]


def bubbles_of(entry: Entry) -> str:
    """What the bubbles of one column say, in order; "" if it is not a field of bubbles."""
    if entry.bubbles is None:
        return ""
    if entry.alphabet:
        typed = "".join(characters(entry.alphabet))
        said = tidy(typed, entry.type)
        if len(set(said)) == len(said) > 1:
            return said
    elif entry.type in ("digits", "number", "date", "inn", "snils", "phone"):
        return DIGITS
    raise refusal("bubbles_need_alphabet")


def rectangles(entry: Entry, words: int) -> Floats:
    """(n, 4): x, y, width and height of each cell. A choice has `words` of them unless it says otherwise."""
    if entry.size and entry.at:
        return np.array([(*entry.at, *entry.size)], float)
    if entry.boxes:
        _count(entry, len(entry.boxes))
        cells = np.array(entry.boxes, float)
    else:
        usual = _USUAL_CELLS.get(entry.type, (words if entry.type == "choice" else 0,))[0]
        corners = _corners(entry, _count(entry, entry.cells or sum(entry.groups) or usual))
        if entry.bubbles is None:
            return np.hstack([corners, np.broadcast_to(entry.cell, corners.shape)])
        down = np.outer(np.arange(len(bubbles_of(entry))), _step(entry.bubbles, "bubbles", axis=1))
        if len(down) > MAX_COUNT or len(corners) * len(down) > 5 * MAX_COUNT:
            raise refusal("too_many_bubbles", limit=5 * MAX_COUNT)
        corners = (corners[:, None] + down).reshape(-1, 2)
        cells = np.hstack([corners, np.broadcast_to(entry.cell, corners.shape)])
    if np.triu(overlapping(cells, cells), 1).any():
        raise refusal("own_cells_overlap", key="boxes" if entry.boxes else "bubbles")
    return cells


def overlapping(some: Floats, others: Floats) -> np.ndarray:
    """(len(some), len(others)): which rectangles overlap by more than a shared border."""
    some_ends, other_ends = (cells[:, :2] + cells[:, 2:] - TOUCH for cells in (some, others))
    return np.asarray(((some[:, None, :2] < other_ends) & (some_ends[:, None] > others[:, :2])).all(axis=2))


def _count(entry: Entry, count: int) -> int:
    if not 0 < count <= MAX_COUNT:
        raise refusal("no_cells" if entry.type in UNWRITTEN else "no_cells_or_size", limit=MAX_COUNT)
    usual = _USUAL_CELLS.get(entry.type, (1,))
    if count < min(usual) or (entry.type == "checkbox" and count > 1):
        raise refusal("cells_for_type", type=entry.type, usual=", ".join(map(str, usual)), count=count)
    if entry.groups and sum(entry.groups) != count:
        raise refusal("groups", total=sum(entry.groups), count=count)
    return count


def _step(given: float | tuple[float, float], key: str, axis: int) -> Floats:
    """A step as x and y. A single number runs along `axis`."""
    step = np.zeros(2)
    step[slice(2) if isinstance(given, tuple) else axis] = given
    if not (np.abs(step) <= 1000).all():
        raise refusal("not_a_length", key=key)
    return step


def _corners(entry: Entry, count: int) -> Floats:
    """The top left corner of each cell, or of each column's first bubble."""
    pitch = _step(entry.cell[0] + 1 if entry.pitch is None else entry.pitch, "pitch", axis=0)
    if count > 1 and (min(*pitch, entry.gap) < 0 or (pitch + TOUCH < entry.cell).all()):
        raise refusal("cells_overlap")
    gaps = np.searchsorted(np.cumsum(entry.groups), np.arange(count), side="right") * entry.gap
    corners: Floats = np.array(entry.at) + np.outer(np.arange(count), pitch) + np.outer(gaps, pitch > 0)
    return corners
