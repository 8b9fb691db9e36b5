"""Steps a line network's weights down their gradient."""

import numpy as np

from bukva.arrays import Floats
from bukva.learn import backprop
from bukva.learn.line_network import LineNetwork
from bukva.runtime.parallel import map_ordered

_MOMENTUM = 0.95
_ADAM_SIZE = 0.2  # the usual root mean square of Adam's step, which the orthogonal step is given too
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # a polynomial that drives every singular value to about 1


class Descent:
    """Adam for the biases and the outer layers, and Muon for the rest: its step is the momentum made
    orthogonal, so that rare directions learn as fast as common ones."""

    def __init__(self, network: LineNetwork, weight_decay: float = 0.0) -> None:
        self.network, self.weight_decay, self.steps = network, weight_decay, 0
        self._moments = [np.zeros((2, *layer.shape), layer.dtype) for layer in network.weights_]

    def step(self, slopes: list[Floats], rate: float) -> None:
        self.steps += 1
        keep = 1 - rate * self.weight_decay

        def update(k: int) -> None:
            weights, slope, (mean, square) = self.network.weights_[k], slopes[k], self._moments[k]
            inner = 0 < k < len(slopes) - 1
            flat = (array[-1 if inner else 0 :].ravel() for array in (weights, slope, mean, square))
            backprop.adam_step(next(flat), next(flat), next(flat), next(flat), rate, self.steps, keep)
            if inner:
                weights, slope, mean = weights[:-1], slope[:-1], mean[:-1]
                mean *= _MOMENTUM
                mean += slope + 1e-20  # a dead neuron's momentum would decay into subnormal numbers
                weights *= keep
                weights -= (
                    rate * _ADAM_SIZE * max(weights.shape) ** 0.5 * _orthogonal(slope + _MOMENTUM * mean)
                )

        list(map_ordered(update, sorted(range(len(slopes)), key=lambda k: -slopes[k].size)))
        self.network.load(self.network.weights_).prepare(learning=True)


def _orthogonal(matrix: Floats) -> Floats:
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (float(np.linalg.norm(matrix)) + 1e-12) + 1e-12
    for _ in range(5):
        gram = matrix.T @ matrix
        mix = b * gram + c * (gram @ gram)
        mix.flat[:: len(mix) + 1] += a
        matrix = matrix @ mix
    return matrix
