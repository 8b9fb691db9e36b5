"""The arithmetic of backpropagation: activations, losses and updates, each beside its derivative.

A mini-batch uses these kernels between BLAS products (see `Perceptron`). One sample at a time is too small
for BLAS, so `descend_by_sample` runs the same kernels between products of its own.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.runtime.compiled import inner, lean_kernel
from bukva.runtime.lanes import LANES, lane_sum, larger, load, smaller, spread, store

ACTIVATIONS = ("sigmoid", "tanh", "relu", "centred_sigmoid", "linear", "softmax")
SIGMOID, TANH, RELU, CENTRED_SIGMOID, LINEAR, SOFTMAX = range(len(ACTIVATIONS))
SATURATION = 10.0  # beyond this net input the centred sigmoid is exactly -0.5 or 0.5
KEPT_SAMPLES = 64  # a small training set is gathered once, not every epoch
_UNROLL = 4
_NEGLIGIBLE = np.float32(1e-20)  # smaller numbers are flushed: subnormals slow a processor a hundredfold


class Rule(NamedTuple):
    """The non-linearities of a network."""

    hidden: int
    output: int
    steepness: float
    slope_at_output: bool  # take the derivative at the neuron's output instead of its net input


@inner
def _exp(x: Any, real: Any) -> Any:
    """The exponent of each lane, to 1 part in 100,000: Taylor's series at x / 32, squared five times."""
    x = smaller(spread(real(20)), larger(spread(real(-20)), x)) * spread(real(1 / 32))
    result, square = spread(real(1 / 720)) + spread(real(1 / 5040)) * x, x * x
    for even, odd in ((1 / 24, 1 / 120), (1 / 2, 1 / 6), (1.0, 1.0)):
        result = (spread(real(even)) + spread(real(odd)) * x) + result * square
    for _ in range(5):
        result = result * result
    return result


@lean_kernel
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
    elif kind == SIGMOID and values.itemsize == 4:  # float32, where a vectorised exponent is exact enough
        one, whole = spread(real(1)), len(values) & -LANES
        for i in range(0, whole, LANES):
            store(values, i, one / (one + _exp(spread(real(-steepness)) * load(values, i), real)))
        for i in range(whole, len(values)):
            values[i] = real(1) / (real(1) + math.exp(real(-steepness) * values[i]))
    elif kind != LINEAR:
        for i in range(len(values)):
            net = values[i]
            values[i] = real(1) / (real(1) + math.exp(real(-steepness) * net))
            if kind == CENTRED_SIGMOID:
                values[i] = math.copysign(0.5, net) if abs(net) > SATURATION else values[i] - 0.5


@lean_kernel
def apply_slope(deltas: Floats, outputs: Floats, kind: int, steepness: float, at_output: bool) -> None:
    """Multiply each delta by its neuron's derivative, which follows from the neuron's output."""
    real = deltas.dtype.type
    if kind == RELU:
        for i in range(len(deltas)):
            deltas[i] = deltas[i] if outputs[i] > 0 else real(0)
    elif kind != LINEAR and kind != SOFTMAX:  # softmax's derivative cancels against cross-entropy's
        # Each of the sigmoids has the derivative gain * (y - low) * (high - y).
        low, high = (
            real(-1 if kind == TANH else -0.5 if kind == CENTRED_SIGMOID else 0),
            real(0.5 if kind == CENTRED_SIGMOID else 1),
        )
        gain, whole = real(steepness), 0 if at_output else len(deltas) & -LANES
        for i in range(0, whole, LANES):
            y = load(outputs, i)
            store(deltas, i, load(deltas, i) * spread(gain) * (y - spread(low)) * (spread(high) - y))
        for i in range(whole, len(deltas)):
            y = outputs[i]
            if at_output:
                y = low + (high - low) / (real(1) + math.exp((low - high) * gain * y))
            deltas[i] *= gain * (y - low) * (high - y)


@lean_kernel
def compare(outputs: Floats, targets: Floats, weights: Floats, deltas: Floats, kind: int) -> float:
    """The weighted loss of a batch; `deltas` gets the weighted differences. All but `weights` are flat."""
    width = len(outputs) // len(weights)
    loss = 0.0
    for sample in range(len(weights)):
        first, weight, total = np.uintp(sample * width), weights[sample], weights.dtype.type(0)
        for i in range(first, first + np.uintp(width)):
            error = outputs[i] - targets[i]
            deltas[i] = weight * error
            if kind != SOFTMAX:
                total += error * error
            elif targets[i] > 0:
                total -= targets[i] * math.log(outputs[i] + _NEGLIGIBLE)
        loss += weight * (total if kind == SOFTMAX else 0.5 * total)
    return loss


@lean_kernel
def momentum_step(
    values: Floats, gradient: Floats, velocity: Floats, rate: float, momentum: float, keep: float
) -> None:
    real = values.dtype.type
    for i in range(len(values)):
        speed = real(momentum) * velocity[i] + gradient[i]
        velocity[i] = real(0) if abs(speed) < _NEGLIGIBLE else speed
        values[i] = real(keep) * values[i] - real(rate) * speed


@lean_kernel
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

    Layer k has `sizes[k]` neurons, padded to a multiple of `LANES`. Its matrix starts at `starts[k]` in
    `weights`, a row for each neuron below and a last row of biases. The other arrays have a row a layer,
    then `KEPT_SAMPLES` rows of samples without their zeros, which neither add nor learn.
    """

    weights: Floats
    sizes: Ints
    starts: Ints
    outputs: Floats
    deltas: Floats
    rows: (
        Ints  # where the weights that leave each output start; a row ends with its sample + 1 and its length
    )


@lean_kernel
def descend_by_sample(
    space: Workspace,
    samples: Floats,
    targets: Floats,
    sample_weights: Floats,
    orders: Ints,
    rule: Rule,
    rate: float,
    bias: bool,
    losses: Floats,
) -> None:
    """One plain gradient step a sample, an epoch for each row of `orders`, whose loss is added to `losses`."""
    weights, sizes, starts, outputs, deltas, rows = space
    top, real = len(sizes) - 1, weights.dtype.type
    for layer in range(1, top):
        for i in range(sizes[layer] + _UNROLL):
            rows[layer, i] = starts[layer + 1] + min(i, sizes[layer]) * _pitch(sizes[layer + 1])
        rows[layer, -1] = sizes[layer]
    for epoch in range(len(orders)):
        for sample in orders[epoch]:
            slot = top + 1 + (sample & (KEPT_SAMPLES - 1))
            if rows[slot, -2] != sample + 1:
                _gather(samples[sample], _pitch(sizes[1]), outputs[slot], rows[slot])
                _end_with_bias(outputs[slot], rows[slot, -1], bias)
                rows[slot, -2] = sample + 1
            for layer in range(1, top + 1):
                pitch, below, net = _pitch(sizes[layer]), layer - 1 or slot, outputs[layer]
                kind = rule.output if layer == top else rule.hidden
                _forward(weights, outputs[below], rows[below], net, pitch)
                activate(
                    net[: sizes[layer] if kind == SOFTMAX else pitch], sizes[layer], kind, rule.steepness
                )
                if layer < top:
                    _end_with_bias(net, sizes[layer], bias)
            weight = sample_weights[sample : sample + 1]
            losses[epoch] += compare(
                outputs[top][: sizes[top]], targets[sample], weight, deltas[top], rule.output
            )
            for layer in range(top, 0, -1):
                pitch, below, delta = _pitch(sizes[layer]), layer - 1 or slot, deltas[layer]
                kind = rule.output if layer == top else rule.hidden
                apply_slope(delta[:pitch], outputs[layer], kind, rule.steepness, rule.slope_at_output)
                if layer > 1:  # before the update: all deltas come from the old weights
                    _backward(weights, starts[layer], pitch, delta, deltas[layer - 1], sizes[layer - 1])
                _update(weights, outputs[below], rows[below], delta, pitch, real(rate))


@inner
def _end_with_bias(signals: Floats, count: int, bias: bool) -> None:
    """The bias is one more input, of 1; zeros fill the last group."""
    for spare in range(_UNROLL):
        signals[np.uintp(count + spare)] = bias and spare == 0


@inner
def _pitch(size: int) -> int:
    return (size + LANES - 1) & -LANES


@inner
def _gather(sample: Floats, pitch: int, signals: Floats, rows: Ints) -> None:
    count = np.uintp(0)
    for i in range(len(sample)):
        signal = sample[i]
        signals[count], rows[count] = signal, i * pitch
        count += np.uintp(signal != 0)
    for spare in range(np.uintp(_UNROLL)):
        rows[count + spare] = len(sample) * pitch
    rows[-1] = count


@inner
def _forward(weights: Floats, signals: Floats, rows: Ints, net: Floats, pitch: int) -> None:
    for column in range(0, pitch, LANES):
        a = b = c = d = spread(weights.dtype.type(0))  # separate sums do not wait for each other
        for group in range(rows[-1] // _UNROLL + 1):
            k = group * _UNROLL
            a = a + spread(signals[k]) * load(weights, rows[k] + column)
            b = b + spread(signals[k + 1]) * load(weights, rows[k + 1] + column)
            c = c + spread(signals[k + 2]) * load(weights, rows[k + 2] + column)
            d = d + spread(signals[k + 3]) * load(weights, rows[k + 3] + column)
        store(net, column, (a + b) + (c + d))


@inner
def _backward(weights: Floats, start: int, pitch: int, delta: Floats, passed: Floats, size: int) -> None:
    for i in range(size):
        products = load(weights, start + i * pitch) * load(delta, 0)
        for column in range(LANES, pitch, LANES):
            products = products + load(weights, start + i * pitch + column) * load(delta, column)
        passed[i] = lane_sum(products)


@inner
def _update(weights: Floats, signals: Floats, rows: Ints, delta: Floats, pitch: int, rate: Any) -> None:
    for group in range(rows[-1] // _UNROLL + 1):
        k = group * _UNROLL
        a, b = spread(rate * signals[k]), spread(rate * signals[k + 1])
        c, d = spread(rate * signals[k + 2]), spread(rate * signals[k + 3])
        row_a, row_b, row_c, row_d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        for column in range(0, pitch, LANES):
            step = load(delta, column)
            store(weights, row_a + column, load(weights, row_a + column) - a * step)
            store(weights, row_b + column, load(weights, row_b + column) - b * step)
            store(weights, row_c + column, load(weights, row_c + column) - c * step)
            store(weights, row_d + column, load(weights, row_d + column) - d * step)
