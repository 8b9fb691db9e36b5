"""Trains a line network on lines that are made as it goes."""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats
from bukva.datasets.lines.simulator import Line
from bukva.errors import TrainingError
from bukva.learn.ctc import Target
from bukva.learn.line_descent import Descent
from bukva.learn.line_network import LineNetwork
from bukva.messages import Message
from bukva.runtime.parallel import map_ordered
from bukva.training.line_lessons import lesson

_WARMING, _COOLING = (
    0.02,
    0.7,
)  # shares of the updates over which the rate rises from nothing, and falls to it
_STEEPEST = 2.0  # times its usual length, past which a gradient is shortened


class Schedule(NamedTuple):
    updates: int
    shares: int  # of an update; a thread takes one at a time
    columns: int  # of lines in each share; a short line has 160
    rate: float
    weight_decay: float = 0.0
    seed: int = 0


Share = tuple[Sequence[Floats], Sequence[Target]]  # strips, and what they say


def share_of(
    source: Callable[[Random], Line], outputs: Sequence[str], step: int, schedule: Schedule, number: int
) -> Share:
    """The share with that `number`, counted through all updates. It is the same whoever makes it, and when."""
    rng, lessons, columns = Random(f"{schedule.seed} {number}"), [], 0
    while columns < schedule.columns:
        lessons.append(lesson(source(rng), outputs, step))
        columns += lessons[-1][0].shape[1]
    strips, targets = zip(*lessons, strict=True)
    return strips, targets


def descend(network: LineNetwork, shares: Callable[[int], Share], schedule: Schedule) -> Iterator[float]:
    """Train `network` in place, yielding each update's loss a character. The result does not depend on the cores."""

    def slopes_of(number: int) -> tuple[float, int, list[Floats]]:
        strips, targets = shares(number)
        loss, slopes = network.gradients(strips, targets)
        return loss, sum(len(target.outputs) for target in targets), slopes

    descent, usual = Descent(network, schedule.weight_decay), math.inf
    for update in range(schedule.updates):
        parts = map_ordered(slopes_of, range(update * schedule.shares, (update + 1) * schedule.shares))
        loss, characters, slopes = next(parts)
        for more_loss, more_characters, more in parts:
            loss, characters = loss + more_loss, characters + more_characters
            for slope, other in zip(slopes, more, strict=True):
                slope += other
        length = math.sqrt(sum(float(np.vdot(slope, slope)) for slope in slopes))
        if not math.isfinite(length):
            raise TrainingError(Message("lines.diverged"))
        if length > _STEEPEST * usual:
            slopes = [slope * (_STEEPEST * usual / length) for slope in slopes]
        usual = length if update == 0 else 0.9 * usual + 0.1 * min(length, _STEEPEST * usual)
        done = (update + 0.5) / schedule.updates
        descent.step(slopes, schedule.rate * min(1.0, done / _WARMING, (1 - done) / _COOLING))
        yield loss / max(characters, 1)
