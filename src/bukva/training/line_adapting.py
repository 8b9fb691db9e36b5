"""Teaches a line network a user's lines, without its forgetting the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from random import Random

import cv2
import numpy as np

from bukva.datasets.lines.outputs import output_of
from bukva.datasets.lines.shapes import Shapes
from bukva.datasets.lines.simulator import Line, Simulator
from bukva.datasets.lines.texts import Texts
from bukva.datasets.lines.typefaces import Typeface
from bukva.imaging.strip import HEIGHT
from bukva.learn.line_network import LineNetwork
from bukva.model.lines import LineModel
from bukva.resources import FONT
from bukva.training.line_lessons import pen_shapes
from bukva.training.line_network import Schedule, descend, share_of

_REHEARSED = 0.3  # share of the columns shown that are simulated lines
_SHOWINGS, _FEWEST_UPDATES, _MOST_UPDATES = 25, 80, 450  # of each line; of them all
_SHARES, _COLUMNS, _RATE = 2, 900, 0.0006
_SIMULATED_WIDTH = 160  # columns of a usual simulated line


@cache
def rehearsal() -> Simulator:
    shapes = Shapes()
    shapes.add(pen_shapes(24), 1)
    return Simulator(shapes, [Typeface([FONT])], Texts())


def updates_for(lines: Sequence[Line]) -> int:
    columns = _SHOWINGS * sum(map(_width, lines)) / (1 - _REHEARSED)
    return int(np.clip(columns / _COLUMNS / _SHARES, _FEWEST_UPDATES, _MOST_UPDATES))


def widened(model: LineModel, lines: Sequence[Line]) -> LineModel:
    """A copy of `model`, with an output for each character of `lines` that it lacks."""
    said = dict.fromkeys(output_of(character) for line in lines for character in line.text)
    outputs = (*model.outputs, *(output for output in said if output not in model.outputs))
    *hidden, last = (layer.copy() for layer in model.network.weights_)
    last = np.pad(last, ((0, 0), (0, len(outputs) - len(model.outputs))), "mean")
    layers = (*model.network.layers[:-1], model.network.layers[-1]._replace(neurons=len(outputs)))
    return replace(model, network=LineNetwork(HEIGHT, layers).load([*hidden, last]), outputs=outputs)


def adapt_lines(
    model: LineModel, lines: Sequence[Line], updates: int, seed: int, gently: float = 1.0
) -> Iterator[float]:
    """Train `model` in place, yielding each update's loss."""
    usual = float(np.mean([_width(line) for line in lines]))
    odds = _REHEARSED / (1 - _REHEARSED) * usual / _SIMULATED_WIDTH
    simulated: Callable[[Random], Line] = rehearsal().line

    def source(rng: Random) -> Line:
        return simulated(rng) if rng.random() < odds / (1 + odds) else _varied(rng.choice(lines), rng)

    schedule = Schedule(updates, _SHARES, _COLUMNS, _RATE * gently, seed=seed)
    return descend(
        model.network, partial(share_of, source, model.outputs, model.network.step, schedule), schedule
    )


def _width(line: Line) -> float:
    return float(line.grey.shape[1] * HEIGHT / len(line.grey))


def _varied(line: Line, rng: Random) -> Line:
    """`line` a little stretched, slanted, moved and blurred."""
    height, width = line.grey.shape
    across, down, slant = rng.lognormvariate(0.1, 0.16), rng.lognormvariate(0, 0.08), rng.gauss(0, 0.1)
    tilt = rng.gauss(0, 0.04) * height / max(width, height)
    wide = round(width * across + 0.1 * height)
    matrix = np.array([[across, slant, 0], [tilt, down, 0]])
    matrix[:, 2] = np.array([wide, height]) / 2 - matrix[:, :2] @ (width / 2, height / 2)
    matrix[:, 2] += [rng.gauss(0, 0.02) * height, rng.gauss(0, 0.04) * height]
    grey = cv2.warpAffine(line.grey, matrix, (wide, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    if rng.random() < 0.3:
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.01, 0.022) * height)
    return line._replace(grey=np.asarray(grey, np.uint8))
