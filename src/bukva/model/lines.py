"""The part of a model that reads whole lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bukva.arrays import Floats
from bukva.learn.calibration import soften
from bukva.learn.line_network import LineNetwork
from bukva.runtime.parallel import map_ordered


@dataclass(frozen=True, eq=False)
class LineModel:
    """A line network, what its outputs stand for, and its calibration."""

    network: LineNetwork
    outputs: tuple[str, ...]
    temperature: float = 1.0
    min_confidence: float = 0.9  # of a field's whole value
    min_character_confidence: float = 0.9  # in a line or grid
    odds: float = 1.0  # that a value with no cells is right, over the odds that its looks give it
    min_cell_confidence: float | None = None  # of the value of a field with cells, if it differs

    def score(self, strips: Sequence[Floats]) -> list[Floats]:
        """The probability of each output at each step of each strip."""

        def ribbon(some: slice) -> list[Floats]:
            net, starts = self.network.ribbon_scores(strips[some])
            scores = soften(net, self.temperature)
            return [scores[start:stop] for start, stop in pairwise(starts.tolist())]

        return [scores for part in map_ordered(ribbon, self.network.ribbons(strips)) for scores in part]
