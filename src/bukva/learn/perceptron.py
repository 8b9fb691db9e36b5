"""The multilayer perceptron."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bukva.arrays import Floats, Ints
from bukva.errors import TrainingError, UsageError
from bukva.learn import backprop
from bukva.learn.backprop import ACTIVATIONS, LINEAR, RELU, SOFTMAX, Rule
from bukva.learn.checks import as_samples, as_targets, as_weights, find_classes
from bukva.learn.classifier import Classifier
from bukva.messages import Message
from bukva.runtime.lanes import LANES

MAX_WEIGHTS = 200_000_000  # with Adam's state, 3 GB in float32
_STEPS_A_CALL = 20_000  # few enough that Ctrl-C is heard
_BLOWN_UP = 1e10  # no trained weights have such a norm
_LEVELS = {"tanh": (-1.0, 1.0), "centred_sigmoid": (-0.5, 0.5)}
_CHOICES = {
    "activation": ACTIVATIONS[:LINEAR],
    "loss": ("mse", "cross_entropy"),
    "optimizer": ("sgd", "adam"),
    "derivative": ("true", "at_output"),
}


@dataclass(eq=False)
class Perceptron(Classifier):
    """A multilayer perceptron trained by backpropagation.

    hidden: the sizes of the hidden layers.
    activation: "sigmoid", "tanh", "relu", or "centred_sigmoid" (the sigmoid less 0.5).
    loss: "cross_entropy" on a softmax, or "mse", half the sum of squared errors, on outputs with the hidden
        activation (linear ones for ReLU). A batch's loss is the mean over its samples.
    optimizer: "adam", or "sgd" with `momentum`.
    learning_rate: by default 0.001 for Adam and 0.1 for SGD.
    weight_decay: each step multiplies all weights by `1 - learning_rate * weight_decay`.
    init: the range of uniform starting weights; by default it suits each layer's size.
    steepness: `a` in `f(a * s)`, for all activations but ReLU.
    derivative: "at_output" evaluates the derivative at a neuron's output, which is not the true gradient.

    After training: `classes_`, `weights_` (a matrix (inputs, neurons) a layer), `biases_`, and
    `loss_curve_` (the mean loss of each epoch).
    """

    hidden: Sequence[int] = (100,)
    _: KW_ONLY
    activation: str = "relu"
    loss: str = "cross_entropy"
    optimizer: str = "adam"
    learning_rate: float | None = None
    momentum: float = 0.0
    weight_decay: float = 0.0
    batch_size: int = 128
    epochs: int = 20
    shuffle: bool = True
    bias: bool = True
    init: tuple[float, float] | None = None
    steepness: float = 1.0
    derivative: str = "true"
    dtype: DTypeLike = "float32"
    seed: int = 0
    _state: Floats | None = field(default=None, init=False, repr=False)  # the gradient and its moments
    _steps: int = field(default=0, init=False, repr=False)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from new weights. X: (samples, features). y: (samples,) labels or (samples, outputs) targets."""
        self._check_settings()
        samples = as_samples(X, self.dtype)
        self.start(samples.shape[1], find_classes(y, None))
        return self._train(samples, y, sample_weight, self.epochs)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One more epoch on these samples. The first call names `classes` if its `y` lacks some."""
        if not hasattr(self, "classes_"):
            self.start(as_samples(X, self.dtype).shape[1], find_classes(y, classes))
        return self._train(self._samples(X), y, sample_weight, 1)

    def start(self, features: int, classes: ArrayLike) -> Self:
        """Draw the starting weights, which may then be read or overwritten in place."""
        self._check_settings()
        self._allocate([features, *self.hidden, len(np.asarray(classes))])
        self.classes_ = np.asarray(classes)
        for weights, biases in zip(self.weights_, self.biases_, strict=True):
            limit = math.sqrt(6 / sum(weights.shape))
            weights[:] = self._random.uniform(*(self.init or (-limit, limit)), weights.shape)
            if self.init and self.bias:
                biases[:] = self._random.uniform(*self.init, biases.shape)
        return self

    def load(self, weights: Sequence[Floats], biases: Sequence[Floats]) -> Self:
        """Take trained layers; the classes become the output numbers."""
        self._check_settings()
        self._allocate([len(weights[0]), *(layer.shape[1] for layer in weights)])
        self.classes_ = np.arange(weights[-1].shape[1])
        for ours, given in zip([*self.weights_, *self.biases_], [*weights, *biases], strict=True):
            if ours.shape != given.shape:
                raise UsageError(Message("learn.layers_differ"))
            ours[:] = given
        return self

    @property
    def weights_(self) -> list[Floats]:
        return [layer[:-1] for layer in self._layers]

    @property
    def biases_(self) -> list[Floats]:
        return [layer[-1] for layer in self._layers]

    @property
    def levels(self) -> tuple[float, float]:
        """The targets of a wrong and of the right output."""
        return _LEVELS.get(self.activation, (0.0, 1.0)) if self.loss == "mse" else (0.0, 1.0)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The output layer, (samples, outputs)."""
        return self.forward(self._samples(X))[-1]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(samples, classes), each row summing to 1. Squared-error outputs are clipped and rescaled to that."""
        low, high = self.levels
        shares = (self.decision_function(X) - low).clip(1e-30, high - low)
        probabilities: Floats = shares / shares.sum(axis=1, keepdims=True)
        return probabilities

    def gradients(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> tuple[float, list[Floats], list[Floats]]:
        """The mean loss on one batch, and its gradients by `weights_` and by `biases_`."""
        samples = self._samples(X)
        targets = as_targets(y, self.classes_, len(samples), self.dtype, self.levels)
        slopes = self._split(np.zeros_like(self._values))
        loss = self._backward(samples, targets, as_weights(sample_weight, len(samples), self.dtype), slopes)
        return loss, [layer[:-1] for layer in slopes], [layer[-1] for layer in slopes]

    def forward(self, samples: Floats, *, softmax: bool = True) -> list[Floats]:
        """The outputs of every layer, the input first, for samples that are already checked.

        Without `softmax`, a softmax layer gives its net inputs.
        """
        rule, outputs = self._rule, [samples.astype(self.dtype, copy=False)]
        for layer in self._layers:
            net = outputs[-1] @ layer[:-1]
            net += layer[-1]
            kind = rule.output if layer is self._layers[-1] else rule.hidden
            if softmax or kind != SOFTMAX:
                backprop.activate(net.ravel(), net.shape[1], kind, rule.steepness)
            outputs.append(net)
        return outputs

    def _backward(self, samples: Floats, targets: Floats, weights: Floats, slopes: list[Floats]) -> float:
        rule, outputs = self._rule, self.forward(samples)
        delta, kind = np.empty_like(targets), rule.output
        loss = backprop.compare(
            outputs[-1].ravel(), targets.ravel(), weights / len(weights), delta.ravel(), kind
        )
        for k in reversed(range(len(slopes))):
            backprop.apply_slope(
                delta.ravel(), outputs[k + 1].ravel(), kind, rule.steepness, rule.slope_at_output
            )
            np.matmul(outputs[k].T, delta, out=slopes[k][:-1])
            if self.bias:
                delta.sum(axis=0, out=slopes[k][-1])
            if k:
                delta, kind = delta @ self._layers[k][:-1].T, rule.hidden
        return loss

    def _train(self, samples: Floats, y: ArrayLike, sample_weight: ArrayLike | None, epochs: int) -> Self:
        count = len(samples)
        targets = as_targets(y, self.classes_, count, self.dtype, self.levels)
        weights = as_weights(sample_weight, count, self.dtype)
        plain = self.batch_size == 1 and self.optimizer == "sgd" and not (self.momentum or self.weight_decay)
        with np.errstate(all="ignore"):
            for loss in (self._by_sample if plain else self._by_batch)(samples, targets, weights, epochs):
                self.loss_curve_.append(loss / count)
                if not math.isfinite(loss):
                    break
            if not (math.isfinite(self.loss_curve_[-1]) and self._values @ self._values < _BLOWN_UP**2):
                raise TrainingError(Message("learn.weights_blew_up"))
        return self

    def _by_batch(self, samples: Floats, targets: Floats, weights: Floats, epochs: int) -> Iterator[float]:
        if self._state is None:
            self._state = np.zeros((3, len(self._values)), self.dtype)
        gradient, mean, square = self._state
        slopes, rate = self._split(gradient), self._rate
        keep = 1 - rate * self.weight_decay
        for order in chain.from_iterable(self._orders(len(samples), epochs)):
            loss = 0.0
            for start in range(0, len(order), self.batch_size):
                stop = start + self.batch_size
                batch = order[start:stop] if self.shuffle else slice(start, stop)
                inputs = samples[batch]
                loss += self._backward(inputs, targets[batch], weights[batch], slopes) * len(inputs)
                self._steps += 1
                if self.optimizer == "adam":
                    backprop.adam_step(self._values, gradient, mean, square, rate, self._steps, keep)
                else:
                    backprop.momentum_step(self._values, gradient, mean, rate, float(self.momentum), keep)
            yield loss

    def _by_sample(self, samples: Floats, targets: Floats, weights: Floats, epochs: int) -> Iterator[float]:
        shapes = [(len(layer), -(-layer.shape[1] // LANES) * LANES) for layer in self._layers]
        starts = np.cumsum([0, 0, *map(math.prod, shapes)])
        rows = (len(self._sizes) + backprop.KEPT_SAMPLES, (max(self._sizes) // LANES + 2) * LANES)
        space = backprop.Workspace(
            _aligned_zeros(starts[-1], self.dtype),
            np.array(self._sizes),
            starts,
            _aligned_zeros(math.prod(rows), self.dtype).reshape(rows),
            _aligned_zeros(math.prod(rows), self.dtype).reshape(rows),
            np.zeros(rows, np.uint32),
        )
        padded = [
            space.weights[start:stop].reshape(shape)[:, : layer.shape[1]]
            for (start, stop), shape, layer in zip(pairwise(starts[1:]), shapes, self._layers, strict=True)
        ]
        for copy, layer in zip(padded, self._layers, strict=True):
            copy[:] = layer
        rule, rate = self._rule, self._rate
        for orders in self._orders(len(samples), epochs):
            losses = np.zeros(len(orders))
            backprop.descend_by_sample(
                space, samples, targets, weights, orders, rule, rate, self.bias, losses
            )
            yield from losses.tolist()
        for copy, layer in zip(padded, self._layers, strict=True):
            layer[:] = copy

    def _orders(self, count: int, epochs: int) -> Iterator[Ints]:
        """The order of the samples, a row an epoch; short epochs come many at a time."""
        together = max(1, _STEPS_A_CALL // count)
        for done in range(0, epochs, together):
            orders = np.tile(np.arange(count), (min(together, epochs - done), 1))
            yield self._random.permuted(orders, axis=1, out=orders) if self.shuffle else orders

    @property
    def _rate(self) -> float:
        default = 0.001 if self.optimizer == "adam" else 0.1
        return default if self.learning_rate is None else float(self.learning_rate)

    def _samples(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "classes_"):
            raise UsageError(Message("learn.untrained_perceptron"))
        return as_samples(X, self.dtype, self._sizes[0])

    def _allocate(self, sizes: list[int]) -> None:
        count = sum((inputs + 1) * neurons for inputs, neurons in pairwise(sizes))
        if count > MAX_WEIGHTS:
            raise UsageError(Message("learn.too_many_weights", sizes=sizes, count=count, limit=MAX_WEIGHTS))
        hidden = ACTIVATIONS.index(self.activation)
        output = SOFTMAX if self.loss == "cross_entropy" else LINEAR if hidden == RELU else hidden
        self._rule = Rule(hidden, output, float(self.steepness), self.derivative == "at_output")
        self._sizes = sizes
        self._values: Floats = np.zeros(count, self.dtype)  # one array, so that one call updates all layers
        self._layers = self._split(self._values)
        self._state, self._steps = None, 0
        self._generator: np.random.Generator | None = None
        self.loss_curve_: list[float] = []

    @property
    def _random(self) -> "np.random.Generator":
        if self._generator is None:  # made late: reading has no use for numpy.random and its import time
            self._generator = np.random.default_rng(self.seed)
        return self._generator

    def _split(self, values: Floats) -> list[Floats]:
        """A view of each layer: a row for each input, and a last row of biases."""
        shapes = [(inputs + 1, neurons) for inputs, neurons in pairwise(self._sizes)]
        parts = np.split(values, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_values" in state:  # copying and pickling turn views into arrays of their own
            self._layers = self._split(self._values)

    def _check_settings(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise UsageError(
                    Message(
                        "learn.bad_choice",
                        name=name,
                        choices=", ".join(choices),
                        given=repr(getattr(self, name)),
                    )
                )
        counts = [*self.hidden, self.batch_size, self.epochs] if np.ndim(self.hidden) == 1 else [None]
        if not all(isinstance(count, int | np.integer) and count > 0 for count in counts):
            raise UsageError(Message("learn.bad_counts"))
        if not (self._rate > 0 and 0 <= self.momentum < 1 and self.weight_decay >= 0):
            raise UsageError(Message("learn.bad_rates"))
        if self.init and not -1e6 < self.init[0] <= self.init[1] < 1e6:
            raise UsageError(Message("learn.bad_init", given=self.init))
        if self.dtype not in ("float32", "float64", np.float32, np.float64, float):
            raise UsageError(Message("learn.bad_dtype", given=str(self.dtype)))


def _aligned_zeros(count: int, dtype: DTypeLike) -> Floats:
    """Zeros that start on a cache line: a vector that straddles two lines costs double."""
    spare: Floats = np.zeros(count + 16, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count]
