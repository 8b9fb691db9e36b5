"""The perceptron that tells what an option holds."""

from enum import IntEnum

from bukva.arrays import Floats
from bukva.learn.calibration import soften
from bukva.learn.packing import unpacked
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
    return soften(unpacked(NETWORK_FILE).forward(features, softmax=False)[-1], 1)
