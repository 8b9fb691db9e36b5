"""The arithmetic of backpropagation: activations, losses and updates, each beside its derivative.

A mini-batch uses these kernels between BLAS products (see `Perceptron`). One sample at a time is too small
for BLAS, so `descend_by_sample` runs the same kernels between products of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.compiled import inner, kernel
from bukva.lanes import LANES, load, spread, store

ACTIVATIONS = ("sigmoid", "tanh", "relu", "centred_sigmoid", "linear", "softmax")
SIGMOID, TANH, RELU, CENTRED_SIGMOID, LINEAR, SOFTMAX = range(len(ACTIVATIONS))
SATURATION = 10.0  # beyond this net input the centred sigmoid is exactly -0.5 or 0.5
_NEGLIGIBLE = np.float32(1e-20)  # smaller numbers are flushed: subnormals slow a processor a hundredfold


class Rule(NamedTuple):
    """The non-linearities of a network."""

    hidden: int
    output: int
    steepness: float
    slope_at_output: bool  # take the derivative at the neuron's output instead of its net input


@kernel
def activate(values: Floats, width: int, kind: int, steepness: float) -> None:
    """Net inputs into outputs, in place. `values` is flat, `width` numbers a sample."""
    real = values.dtype.type
    if kind == RELU:
        for i in range(len(values)):
            values[i] = real(0) if values[i] < 0 else values[i]
    elif kind == SOFTMAX:
        for start in range(0, len(values), width):
            row = values[start : start + width]
            top, total = row[0], real(0)
            for i in range(width):
                top = row[i] if row[i] > top else top
            for i in range(width):
                row[i] = math.exp(row[i] - top) if not row[i] - top < -40 else 0
                total += row[i]
            for i in range(width):
                row[i] /= total
    elif kind == TANH:
        for i in range(len(values)):
            values[i] = math.tanh(real(steepness) * values[i])
    elif kind != LINEAR:
        for i in range(len(values)):
            net = values[i]
            values[i] = real(1) / (real(1) + math.exp(real(-steepness) * net))
            if kind == CENTRED_SIGMOID:
                values[i] = math.copysign(0.5, net) if abs(net) > SATURATION else values[i] - 0.5


@kernel
def apply_slope(deltas: Floats, outputs: Floats, kind: int, steepness: float, at_output: bool) -> None:
    """Multiply each delta by its neuron's derivative, which follows from the neuron's output."""
    real = deltas.dtype.type
    if kind == RELU:
        for i in range(len(deltas)):
            deltas[i] = deltas[i] if outputs[i] > 0 else real(0)
    elif kind == TANH:
        for i in range(len(deltas)):
            y = math.tanh(real(steepness) * outputs[i]) if at_output else outputs[i]
            deltas[i] *= real(steepness) * (real(1) - y * y)
    elif kind != LINEAR and kind != SOFTMAX:  # softmax's derivative cancels against cross-entropy's
        shift = real(0.5 if kind == CENTRED_SIGMOID else 0)
        for i in range(len(deltas)):
            y = (
                real(1) / (real(1) + math.exp(real(-steepness) * outputs[i]))
                if at_output
                else outputs[i] + shift
            )
            deltas[i] *= real(steepness) * y * (real(1) - y)


@kernel
def compare(outputs: Floats, targets: Floats, weights: Floats, deltas: Floats, kind: int) -> float:
    """The weighted loss of a batch; `deltas` gets the weighted differences. All but `weights` are flat."""
    width = len(outputs) // len(weights)
    loss = 0.0
    for sample in range(len(weights)):
        for i in range(sample * width, (sample + 1) * width):
            error = outputs[i] - targets[i]
            deltas[i] = weights[sample] * error
            if kind != SOFTMAX:
                loss += 0.5 * weights[sample] * error * error
            elif targets[i] > 0:
                loss -= weights[sample] * targets[i] * math.log(outputs[i] + _NEGLIGIBLE)
    return loss


@kernel
def momentum_step(
    values: Floats, gradient: Floats, velocity: Floats, rate: float, momentum: float, keep: float
) -> None:
    real = values.dtype.type
    for i in range(len(values)):
        speed = real(momentum) * velocity[i] + gradient[i]
        velocity[i] = real(0) if abs(speed) < _NEGLIGIBLE else speed
        values[i] = real(keep) * values[i] - real(rate) * speed


@kernel
def adam_step(
    values: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, step: int, keep: float
) -> None:
    """Adam with the usual constants: betas 0.9 and 0.999, epsilon 1e-8."""
    real = values.dtype.type
    unbias = math.sqrt(1 - 0.999 ** float(step))
    size, epsilon = real(rate * unbias / (1 - 0.9 ** float(step))), real(1e-8 * unbias)
    for i in range(len(values)):
        m = real(0.9) * mean[i] + real(0.1) * gradient[i]
        v = real(0.999) * square[i] + real(0.001) * gradient[i] * gradient[i] + real(1e-32)
        mean[i] = real(0) if abs(m) < _NEGLIGIBLE else m
        square[i] = v
        values[i] = real(keep) * values[i] - size * m / (math.sqrt(v) + epsilon)


class Workspace(NamedTuple):
    """A network laid out for `descend_by_sample`.

    Layer k has `sizes[k]` neurons, padded to `pitch`, a multiple of `LANES`. Its matrix starts at
    `starts[k]` in `weights`, a row for each neuron below and a last row of biases.
    """

    weights: Floats
    sizes: Ints
    starts: Ints
    outputs: Floats  # a row a layer
    deltas: Floats  # a row a layer
    active: Ints  # a row a layer: the neurons whose output is not zero, then their count in the last place


@inner
def _pitch(size: int) -> int:
    return (size + LANES - 1) // LANES * LANES


@kernel
def descend_by_sample(
    space: Workspace,
    samples: Floats,
    targets: Floats,
    sample_weights: Floats,
    order: Ints,
    rule: Rule,
    rate: float,
    bias: bool,
) -> float:
    """One plain gradient step for each sample in `order`. Returns the summed loss."""
    weights, sizes, starts, outputs, deltas, active = space
    top, loss = len(sizes) - 1, 0.0
    for sample in order:
        for i in range(sizes[0]):
            outputs[0, i] = samples[sample, i]
        for layer in range(1, top + 1):
            below, net, used, pitch = (
                outputs[layer - 1],
                outputs[layer],
                active[layer - 1],
                _pitch(sizes[layer]),
            )
            count = 0
            for i in range(sizes[layer - 1]):  # half of a bitmap is zeros, which neither add nor learn
                used[np.uintp(count)] = i
                count += below[i] != 0
            used[-1] = count
            for column in range(0, pitch, LANES):
                total = load(weights, starts[layer] + sizes[layer - 1] * pitch + column)
                for k in range(count):
                    total = total + spread(below[used[k]]) * load(
                        weights, starts[layer] + used[k] * pitch + column
                    )
                store(net, column, total)
            activate(
                net[: sizes[layer]],
                sizes[layer],
                rule.output if layer == top else rule.hidden,
                rule.steepness,
            )
        loss += compare(
            outputs[top][: sizes[top]],
            targets[sample],
            sample_weights[sample : sample + 1],
            deltas[top],
            rule.output,
        )
        for layer in range(top, 0, -1):
            below, delta, used, pitch = (
                outputs[layer - 1],
                deltas[layer],
                active[layer - 1],
                _pitch(sizes[layer]),
            )
            kind = rule.output if layer == top else rule.hidden
            apply_slope(delta[: sizes[layer]], outputs[layer], kind, rule.steepness, rule.slope_at_output)
            if layer > 1:  # before the update: all deltas come from the old weights
                for i in range(sizes[layer - 1]):
                    row, passed = np.uintp(starts[layer] + i * pitch), weights.dtype.type(0)
                    for j in range(np.uintp(pitch)):
                        passed += weights[row + j] * delta[j]
                    deltas[layer - 1, i] = passed
            for column in range(0, pitch, LANES):
                step = spread(weights.dtype.type(rate)) * load(delta, column)
                for k in range(used[-1]):
                    at = starts[layer] + used[k] * pitch + column
                    store(weights, at, load(weights, at) - spread(below[used[k]]) * step)
                if bias:
                    at = starts[layer] + sizes[layer - 1] * pitch + column
                    store(weights, at, load(weights, at) - step)
    return loss
