"""A trained perceptron in bytes, which processors multiply two to four times as fast."""

import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.learn.committee import Polynomials
from bukva.learn.perceptron import Perceptron
from bukva.runtime.compiled import lean_kernel
from bukva.runtime.lanes import LANES, lane_least, larger, load, smaller, spread
from bukva.runtime.products import HAS_BYTES, PANEL, aligned, byte_scales, into_panels, multiply

_GROUP = 4  # bytes that are multiplied at once


class _Layer:
    def __init__(self, weights: Floats, biases: Floats) -> None:
        inputs, self.neurons = weights.shape
        padding = -self.neurons % PANEL
        weights = np.pad(weights, ((0, 0), (0, padding))) if padding else np.ascontiguousarray(weights)
        self.biases, self.sums = np.pad(biases, (0, padding)), weights.sum(axis=0)
        self.scales = byte_scales(weights)
        self.terms, self.panels = np.arange(0, inputs, _GROUP), np.arange(0, len(self.biases), PANEL)
        flat = aligned(weights.size, np.int8)
        into_panels(weights, 1 / self.scales, flat.reshape(len(self.panels), -1, PANEL, _GROUP))
        self.factor = flat, self.terms * PANEL, self.panels * inputs

    def net(self, samples: Floats, floor: float) -> Floats:
        """The net inputs for `samples`, of which any number under `floor` counts as that."""
        count, inputs = samples.shape
        short, steps = np.empty(samples.size, np.uint8), np.empty(count, np.float32)
        net = np.empty((count, len(self.biases)), np.float32)
        _into_bytes(samples, floor, self.sums, short, steps, net)
        left = short, np.arange(0, samples.size, inputs), self.terms
        result = net.ravel(), np.arange(0, net.size, len(self.biases)), self.panels
        multiply(left, self.factor, result, (steps, self.scales, self.biases))
        return net


@lean_kernel
def _into_bytes(
    samples: Floats, floor: float, sums: Floats, short: Bytes, steps: Floats, net: Floats
) -> None:
    """Count each sample in 255 `steps` up from its least number, whose own share of the `net` inputs is exact."""
    for index in range(len(samples)):
        row, counted, least = samples[index], short[index * samples.shape[1] :], np.float32(floor)
        lows = highs = load(row, 0)
        for i in range(0, len(row), LANES):
            lows, highs = smaller(lows, load(row, i)), larger(highs, load(row, i))
        low, high = max(lane_least(lows), least), max(-lane_least(spread(np.float32(0)) - highs), least)
        steps[index] = (high - low) / np.float32(255) + np.float32(1e-20)
        gain = np.float32(1) / steps[index]
        for i in range(len(row)):
            counted[i] = np.int32((max(row[i], low) - low) * gain + np.float32(0.5))
        for i in range(len(sums)):
            net[index, i] = low * sums[i]


class Rounded:
    """Gives the net inputs of a softmax layer over layers of ReLU to a hundredth or two. Others stay exact."""

    def __init__(self, classifier: Perceptron | Polynomials) -> None:
        self._exact, self._layers = classifier, []
        if HAS_BYTES and isinstance(classifier, Perceptron) and _is_suited(classifier):
            self._layers = list(map(_Layer, classifier.weights_, classifier.biases_))

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Rounded, (self._exact,)  # another machine may have other instructions

    def evidence(self, samples: Floats) -> Floats:
        if not self._layers:
            return self._exact.forward(samples, softmax=False)[-1]
        for k, layer in enumerate(self._layers):
            samples = layer.net(samples, 0.0 if k else -np.inf)
        return samples[:, : self._layers[-1].neurons]


def _is_suited(network: Perceptron) -> bool:
    is_plain = (network.activation, network.loss) == ("relu", "cross_entropy")
    return is_plain and all(one.dtype == np.float32 and len(one) % PANEL == 0 for one in network.weights_)
