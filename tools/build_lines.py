"""Trains the bundled line network, on lines simulated from all but a few of the training writers."""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from threading import Lock

import numpy as np

from bukva.datasets.lines.outputs import OUTPUTS
from bukva.datasets.lines.simulator import Simulator
from bukva.imaging.strip import HEIGHT
from bukva.learn.line_network import Layer, LineNetwork
from bukva.model.lines import LineModel
from bukva.runtime.parallel import cores, use_one_core
from bukva.training.line_network import Schedule, Share, descend, share_of
from tools import line_sources
from tools.set_aside import writers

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
REPORTS, AHEAD = 40, 24  # the second is in shares


@cache
def _simulator(train: Path) -> Simulator:
    return line_sources.simulator(train, lambda dataset: writers(dataset, aside=False))


def _share(train: Path, step: int, number: int) -> Share:
    return share_of(_simulator(train).line, OUTPUTS, step, SCHEDULE, number)


def build(train: Path, on_report: Callable[[LineModel], None] = lambda _: None) -> LineModel:
    """The simulator runs ahead in processes of its own: in threads it would keep the network waiting for Python."""
    model, losses = LineModel(LineNetwork(HEIGHT, LAYERS).initialise(), OUTPUTS), []
    numbers, ahead, lock = count(), {}, Lock()
    with ProcessPoolExecutor(max(cores() // 2, 1), get_context("spawn"), use_one_core) as pool:

        def share(number: int) -> Share:
            with lock:
                while len(ahead) < AHEAD:
                    later = next(numbers)
                    ahead[later] = pool.submit(_share, train, model.network.step, later)
                made = ahead.pop(number)
            return made.result()

        for update, loss in enumerate(descend(model.network, share, SCHEDULE), 1):
            losses.append(loss)
            if update % (every := SCHEDULE.updates // REPORTS) == 0:
                print(
                    f"lines: {update / SCHEDULE.updates:.0%}, loss {np.mean(losses[-every:]):.3f}",
                    file=sys.stderr,
                )
                on_report(model)
    return model
