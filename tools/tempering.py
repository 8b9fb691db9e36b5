"""Makes a small perceptron's outputs agree with how often it is right."""

import numpy as np

from bukva.learn import Perceptron
from bukva.learn.calibration import fit_temperature


def temper(network: Perceptron, features: np.ndarray, truth: np.ndarray) -> None:
    """Fit a temperature on samples set aside, and fold it into the last layer."""
    evidence = network.forward(features, softmax=False)[-1]
    temperature = fit_temperature(evidence, truth)
    right = np.mean(evidence.argmax(axis=1) == truth)
    print(f"{len(truth):,} samples set aside: {right:.2%} right, temperature {temperature:.2f}")
    network.weights_[-1][:] /= temperature
    network.biases_[-1][:] /= temperature
