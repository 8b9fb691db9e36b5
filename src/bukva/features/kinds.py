"""The kinds of features that a recipe can name, with their settings."""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from bukva.arrays import Flags, Floats
from bukva.features import directions
from bukva.features.normalise import normalise
from bukva.imaging.glyphs import Glyphs


class _Kind(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    pass


class Directions(_Kind, frozen=True, tag="directions"):
    """The strokes' edges in 16 directions on a 6x6 grid: 576 numbers for each view."""

    views: Annotated[tuple[Literal["moments", "density"], ...], Meta(min_length=1, max_length=2)] = (
        "moments",
    )

    @property
    def size(self) -> int:
        return directions.SIZE * len(self.views)

    def extract(self, glyphs: Glyphs) -> Floats:
        return directions.directions(normalise(glyphs, self.views))


class Segments(_Kind, frozen=True, tag="segments"):
    """A coarse grid: 1 for each segment in which black prevails."""

    columns: Annotated[int, Meta(ge=2, le=48)] = 8
    rows: Annotated[int, Meta(ge=2, le=48)] = 10
    stretch: bool = True

    @property
    def size(self) -> int:
        return self.columns * self.rows

    def grids(self, glyphs: Glyphs) -> Flags:
        from bukva.features.segments import segments

        grids = [segments(ink, self.columns, self.rows, self.stretch) for ink in glyphs]
        return np.array(grids, bool).reshape(-1, self.rows, self.columns)

    def extract(self, glyphs: Glyphs) -> Floats:
        return self.grids(glyphs).reshape(-1, self.size).astype(np.float64)


class Rows(Segments, frozen=True, tag="rows"):
    """One number for each row of the grid: the row read as binary, its leftmost bit the lowest."""

    columns: Annotated[int, Meta(ge=2, le=48)] = 7
    rows: Annotated[int, Meta(ge=2, le=48)] = 8
    stretch: bool = False

    @property
    def size(self) -> int:
        return self.rows

    def extract(self, glyphs: Glyphs) -> Floats:
        span = 2.0 ** (self.columns - 1) - 1  # 63 for 7 columns
        values: Floats = self.grids(glyphs) @ 2.0 ** np.arange(self.columns)
        return (values - span / 2) / span


FeatureKind = Directions | Segments | Rows
