"""Each stage from a picture to the output vector, for any recipe."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.features.directions import CELLS, DIRECTIONS
from bukva.features.kinds import Directions, Rows
from bukva.features.normalise import normalise
from bukva.features.segments import black_and_white
from bukva.imaging.glyphs import Glyphs
from bukva.learn.perceptron import Perceptron
from bukva.messages import Message
from bukva.model.model import Model


@dataclass(frozen=True)
class Stage:
    """One step's result.

    A "picture" is a matrix from 0 (paper) to 1 (ink), a "grid" one of few cells, and a "vector" a row of
    numbers, which have `labels` if they are outputs. `key` names the step, and `detail` tells it from its like.
    """

    key: str
    kind: Literal["picture", "grid", "vector"]
    values: Floats
    detail: str = ""
    labels: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        name = Message(f"stages.{self.key}")
        if self.detail:  # a view's name, or a layer's number
            detail = Message(f"stages.{self.detail}") if self.detail.isalpha() else self.detail
            name = Message("stages.detailed", name=name, detail=detail)
        return Message("stages.title", name=name, size=" x ".join(map(str, self.values.shape[::-1])))

    def image(self) -> Bytes:
        """The values as grey pixels, the largest black; a vector is folded into rows."""
        values = self.values
        if self.kind == "vector":
            values = (values - values.min()) / (np.ptp(values) or 1)
            width = min(len(values), max(32, math.ceil(2 * math.sqrt(len(values)))))
            values = np.pad(values, (0, -len(values) % width)).reshape(-1, width)
        pixels: Bytes = (255 - 255 * values.clip(0, 1)).astype(np.uint8)
        return pixels


def trace(model: Model, grey: Bytes, *, is_bitmap: bool = False) -> list[Stage]:
    """The stages of reading `grey` as one character. A blank has only the first."""
    stages = [Stage("picture", "grid" if is_bitmap else "picture", 1 - grey / np.float32(255))]
    glyphs = Glyphs.pack([~grey]) if is_bitmap else model.scorer.find([grey])[0]
    if not glyphs[0].any():
        return stages
    if not is_bitmap:
        stages.append(Stage("ink", "picture", glyphs[0] / np.float32(255)))
    kind = model.recipe.features
    features = kind.extract(glyphs)
    if isinstance(kind, Directions):
        views = features.reshape(-1, CELLS, CELLS, 2, DIRECTIONS // 2)
        for view, plane, edges in zip(kind.views, normalise(glyphs, kind.views)[0], views, strict=True):
            maps = np.pad((edges - edges.min()) / (np.ptp(edges) or 1), ((0, 1), (0, 1), (0, 0), (0, 0)))
            # Opposite directions one above the other.
            tiles = maps.transpose(2, 0, 3, 1).reshape(2 * (CELLS + 1), -1)[:-1]
            stages += [
                Stage("normalised", "picture", plane[1:-1, 1:-1], view),
                Stage("directions", "picture", tiles[:, :-1], view),
            ]
    else:
        if not is_bitmap:
            stages.append(Stage("filter", "picture", black_and_white(glyphs[0]).astype(float)))
        if grey.shape != (kind.rows, kind.columns) or not is_bitmap:
            stages.append(Stage("segments", "grid", kind.grids(glyphs)[0].astype(float)))
        if isinstance(kind, Rows):
            stages.append(Stage("rows", "vector", features[0]))
    members = model.committee.members
    for number, (classifier, _) in enumerate(members, 1):
        if isinstance(classifier, Perceptron):
            prefix = f"{number}." if len(members) > 1 else ""
            hidden = classifier.forward(features)[1:-1]
            stages += [
                Stage("hidden", "vector", layer[0], f"{prefix}{k}") for k, layer in enumerate(hidden, 1)
            ]
        else:
            terms, projection = classifier.terms.expand(features)[:, 0], classifier.terms.projection
            if projection.size:
                stages.append(Stage("components", "vector", terms[1 : 1 + projection.shape[1]]))
            stages.append(Stage("terms", "vector", terms))
    return [*stages, Stage("outputs", "vector", model.committee.outputs(features)[0], labels=model.outputs)]
