"""A place to be filled in, and the geometry that places share."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bukva.arrays import Flags, Floats
from bukva.forms.straight_page import FINE
from bukva.forms.template import Kind
from bukva.regions.cells import overlapping

Look = Literal["cells", "box", "line", "tick", "round", "word", "barcode"]


@dataclass(eq=False)
class Place:
    """One field of the draft, as it takes shape."""

    look: Look
    boxes: Floats  # (n, 4) x, y, width, height in mm
    label: str = ""  # the print that is its own
    heading: str = ""  # the print over its column
    options: list[str] = field(default_factory=list)
    name: str = ""
    number: int | None = None  # among those of its name
    type: Kind = "text"
    keys: dict[str, object] = field(default_factory=dict)  # any others of its [[field]]

    @property
    def bounds(self) -> Floats:
        return bounds_of(self.boxes)


def bounds_of(boxes: Floats) -> Floats:
    """Left, top, right and bottom."""
    boxes = boxes.reshape(-1, 4)
    return np.append(boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0))


def window(bounds: Floats, inset: float = 0) -> tuple[slice, slice]:
    """The fine pixels within `bounds`, less `inset` mm all round."""
    left, top, right, bottom = (
        np.rint((bounds + inset * np.array([1, 1, -1, -1])) * FINE).astype(int).clip(0).tolist()
    )
    return np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]


def inside(boxes: Floats, others: Floats) -> Flags:
    """Which of `boxes` reach well into one of `others`, both in mm."""
    return overlapping(boxes * FINE, others * FINE)
