"""The perceptron that tells what an option holds, and its file."""

from enum import IntEnum
from functools import cache

import numpy as np
from safetensors.numpy import load, save

from bukva.arrays import Floats
from bukva.learn.calibration import soften
from bukva.learn.perceptron import Perceptron
from bukva.resources import DATA

NETWORK_FILE = DATA / "marks.safetensors"
SUREST = 0.9999  # the most that is claimed of a mark or a barcode: a confidence of 1 is a reviewer's


class Mark(IntEnum):
    """The network's outputs."""

    EMPTY = 0  # dust, show-through and the ends of neighbours' marks too
    TICKED = 1  # a tick, a cross, a ring around it, a line under a word, or a signature
    FILLED = 2  # a bubble
    INKED = 3  # a square box filled in: an answer on some forms, and a cancelled tick on others
    STRAY = 4  # a dash, a dot, a passing stroke, an erased mark or one that misses
    CANCELLED = 5


def mark_probabilities(features: Floats) -> Floats:
    """(options, marks), each row summing to 1."""
    return soften(_network().forward(features, softmax=False)[-1], 1)


def packed(network: Perceptron) -> bytes:
    """The network's file."""
    layers = [np.vstack(layer) for layer in zip(network.weights_, network.biases_, strict=True)]
    return save({str(index): layer.astype(np.float16) for index, layer in enumerate(layers)})


@cache
def _network() -> Perceptron:
    layers = [layer for _, layer in sorted(load(NETWORK_FILE.read_bytes()).items())]
    return Perceptron().load([layer[:-1] for layer in layers], [layer[-1] for layer in layers])
