"""Connectionist temporal classification: the loss of a string over every way to place it along a line."""

import math
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.runtime.compiled import kernel

_LEAST = 1e-12  # of a probability: a string that the network rules out must still teach it
_NEGLIGIBLE = 1e-9  # smaller derivatives are dropped, since subnormal numbers slow BLAS a hundredfold


class Target(NamedTuple):
    """The outputs that a line spells, none of them 0."""

    outputs: Ints
    spans: Ints | None = None  # (outputs, 2): the first and last step at which each may stand, if known
    groups: Ints | None = (
        None  # for each output, the one that it counts as, where the string does not tell them apart
    )


def ctc_loss(probabilities: Floats, target: Target) -> float:
    """Minus the logarithm of the string's probability. `probabilities`, a softmax's (steps, outputs), become
    the loss's derivatives by its net inputs. A string that cannot fit has no loss and teaches nothing."""
    spans = (
        np.tile((0, len(probabilities)), (len(target.outputs), 1)) if target.spans is None else target.spans
    )
    if target.groups is None:
        return _forward_backward(probabilities, target.outputs, spans)
    grouped = probabilities @ np.eye(len(target.groups), dtype=probabilities.dtype)[target.groups]
    slopes = grouped.copy()
    loss = _forward_backward(slopes, target.groups[target.outputs], spans)
    probabilities *= (slopes / (grouped + _LEAST))[:, target.groups]
    probabilities[np.abs(probabilities) < _NEGLIGIBLE] = 0
    return loss


@kernel
def _forward_backward(probabilities: Floats, outputs: Ints, spans: Ints) -> float:
    steps, states = len(probabilities), 2 * len(outputs) + 1  # even states are the nothing between outputs
    emitted, leaps = np.zeros((steps, states)), np.zeros(states + 2)
    for state in range(states):
        k = state // 2
        leaps[state] = state % 2 == 1 and k > 0 and outputs[k] != outputs[k - 1]
        for step in range(steps):
            if state % 2 == 0:
                emitted[step, state] = probabilities[step, 0] + _LEAST
            elif spans[k, 0] <= step <= spans[k, 1]:
                emitted[step, state] = probabilities[step, outputs[k]] + _LEAST
    # Both passes are rescaled at each step. Row 0 of `before` is the start, and its states are shifted by two.
    before, loss = np.zeros((steps + 1, states + 2)), 0.0
    before[0, 2] = 1
    for step in range(steps):
        last, total = before[step], 1e-300
        for state in range(states):
            arriving = last[state + 2] + last[state + 1] + leaps[state] * last[state]
            before[step + 1, state + 2] = arriving * emitted[step, state]
            total += arriving * emitted[step, state]
        for state in range(states):
            before[step + 1, state + 2] /= total
        loss -= math.log(total)
    ended = before[steps, states + 1] + before[steps, states]
    if not ended > 1e-200:
        probabilities[:] = 0
        return 0.0
    after = np.zeros(states + 2)
    after[max(states - 2, 0) : states] = 1
    for step in range(steps - 1, -1, -1):
        through, total = 1e-300, 1e-300
        for state in range(states):
            through += before[step + 1, state + 2] * after[state]
        for state in range(states):
            output = outputs[state // 2] if state % 2 else 0
            probabilities[step, output] -= before[step + 1, state + 2] * after[state] / through
            after[state] *= emitted[step, state]
            total += after[state]
        for state in range(states):
            after[state] = (after[state] + after[state + 1] + leaps[state + 2] * after[state + 2]) / total
        for output in range(probabilities.shape[1]):
            if abs(probabilities[step, output]) < _NEGLIGIBLE:
                probabilities[step, output] = 0
    return loss - math.log(ended)
