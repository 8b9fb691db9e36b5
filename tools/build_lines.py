"""Trains the bundled line network, on lines simulated from all but a few of the training writers."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bukva.datasets.dataset import Dataset
from bukva.datasets.lines.outputs import OUTPUTS
from bukva.imaging.strip import HEIGHT
from bukva.learn.line_network import Layer, LineNetwork
from bukva.model.lines import LineModel
from bukva.training.line_network import Schedule, descend
from tools import line_sources

LAYERS = (
    Layer(32, 5, 5, across=2, down=2),
    Layer(64, 3, 3, across=2, down=2),
    Layer(64, 3, 3),
    Layer(96, 3, 3, down=2),
    Layer(224),
    *(Layer(224, 3, dilation=dilation) for dilation in (1, 2, 4, 8, 1)),
    Layer(len(OUTPUTS)),
)
SCHEDULE = Schedule(updates=24_000, shares=4, columns=2600, rate=0.0014, weight_decay=0.22)
REPORTS = 40


def writers(dataset: Dataset, *, aside: bool) -> Dataset:
    """One writer in twelve is set aside, to fit the confidence on."""
    names = sorted(set(dataset.writers.tolist()), key=lambda name: zlib.crc32(name.encode()))
    return dataset.take(np.flatnonzero(np.isin(dataset.writers, names[::12]) == aside))


def build(train: Path, on_report: Callable[[LineModel], None] = lambda _: None) -> LineModel:
    simulator = line_sources.simulator(train, lambda dataset: writers(dataset, aside=False))
    model, losses = LineModel(LineNetwork(HEIGHT, LAYERS).initialise(), OUTPUTS), []
    for update, loss in enumerate(descend(model.network, OUTPUTS, simulator.line, SCHEDULE), 1):
        losses.append(loss)
        if update % (every := SCHEDULE.updates // REPORTS) == 0:
            print(
                f"lines: {update / SCHEDULE.updates:.0%}, loss {np.mean(losses[-every:]):.3f}",
                file=sys.stderr,
            )
            on_report(model)
    return model
