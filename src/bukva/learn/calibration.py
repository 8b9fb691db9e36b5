"""Outputs into probabilities that mean what they say."""

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.learn.backprop import SOFTMAX, activate


def soften(evidence: Floats, temperature: float) -> Floats:
    """The softmax of `evidence / temperature`, by rows."""
    values = np.multiply(evidence, 1 / temperature, dtype=np.float32, order="C")
    activate(values.ravel(), values.shape[1], SOFTMAX, 1.0)
    return values


def fit_temperature(evidence: Floats, truth: Ints) -> float:
    """The temperature at which `soften` gives the true columns the most likelihood."""
    # As in Platt's scaling, a set without errors does not prove certainty: one more sample might be wrong.
    doubt = 1 / (len(truth) + 2)
    rows = np.arange(len(truth))

    def loss(temperature: float) -> float:
        right = soften(evidence, temperature)[rows, truth].astype(np.float64).clip(1e-4, 1 - 1e-7)
        return -float(((1 - doubt) * np.log(right) + doubt * np.log1p(-right)).mean())

    return float(min(np.geomspace(0.01, 10, 140), key=loss))
