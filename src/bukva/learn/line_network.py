"""A network that reads a line: perceptron layers whose weights are shared by every place along it."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.learn import backprop
from bukva.learn.ctc import Target, ctc_loss
from bukva.runtime.compiled import lean_kernel

_RIBBON_STEPS = 192  # steps read at a time: enough for BLAS, few enough to stay in the cache


class Layer(NamedTuple):
    """A perceptron layer, and the window of the layer below that it sees from each place."""

    neurons: int
    columns: int = 1
    rows: int = 0  # 0 is the whole height
    across: int = 1  # columns from one place to the next
    down: int = 1
    dilation: int = 1  # columns between those that it sees


class _Window(NamedTuple):
    """A layer with the sizes that follow from those below it."""

    columns: int
    rows: int
    across: int
    down: int
    dilation: int
    columns_a_step: int  # of the layer below, as are the next two
    height: int
    depth: int
    places: int  # down a column of this layer

    @property
    def inputs(self) -> int:
        return self.columns * self.rows * self.depth + 1  # the last is 1, for the bias


class LineNetwork:
    """Gives a line of `height` rows a score for each output every `step` columns. Output 0 is "nothing here".

    The hidden layers are ReLU. One that has the shape of the layer below is added to it.
    """

    def __init__(self, height: int, layers: Sequence[Layer]) -> None:
        self.height, self.layers = height, tuple(layers)
        self.step = math.prod(layer.across for layer in layers)
        self._windows: list[_Window] = []
        columns, depth = self.step, 1
        for layer in layers:
            places = -(-height // layer.down) if layer.rows else 1
            shape = (layer.columns, layer.rows or height, layer.across, layer.down, layer.dilation)
            self._windows.append(_Window(*shape, columns, height, depth, places))
            columns, height, depth = columns // layer.across, places, layer.neurons
        self.shapes = [(w.inputs, layer.neurons) for w, layer in zip(self._windows, layers, strict=True)]
        self.weights_: list[Floats] = []  # (inputs, neurons) a layer, the biases in the last row

    def initialise(self, seed: int = 0, dtype: type = np.float32) -> Self:
        rng = np.random.default_rng(seed)
        gains = [0.3 if self._is_added(k) else 2**0.5 for k in range(len(self.layers) - 1)] + [0.3]
        weights = [
            rng.normal(0, gain / n**0.5, (n, m)) for gain, (n, m) in zip(gains, self.shapes, strict=True)
        ]
        for layer in weights:
            layer[-1] = 0
        weights[-1][-1, 0] = math.log(4 * self.layers[-1].neurons)  # most steps hold nothing
        return self.load([layer.astype(dtype) for layer in weights])

    def load(self, weights: Sequence[Floats]) -> Self:
        if [layer.shape for layer in weights] != self.shapes or self._windows[-1].places != 1:
            raise ValueError("the weights do not fit the layers")
        self.weights_ = list(weights)
        return self

    def decision_function(self, lines: Sequence[Floats]) -> list[Floats]:
        """The net inputs of the softmax, (steps, outputs), for each line, (height, width)."""
        scores: list[Floats] = []
        for some in self.ribbons(lines):
            ribbon, owners, starts = self._joined(lines[some])
            with _Scratch() as scratch:
                scores += np.split(
                    self._forward(ribbon, owners, scratch, keep=False)[-1][1].copy(), starts[1:-1]
                )
        return scores

    def gradients(self, lines: Sequence[Floats], targets: Sequence[Target]) -> tuple[float, list[Floats]]:
        """The summed CTC loss of `lines`, and its gradient by each of `weights_`."""
        with _Scratch() as scratch:
            return self._backward(lines, targets, scratch)

    def _backward(
        self, lines: Sequence[Floats], targets: Sequence[Target], scratch: "_Scratch"
    ) -> tuple[float, list[Floats]]:
        ribbon, owners, starts = self._joined(lines)
        passed = self._forward(ribbon, owners, scratch, keep=True)
        delta = passed[-1][1]
        backprop.activate(delta.ravel(), delta.shape[1], backprop.SOFTMAX, 1.0)
        loss = sum(map(ctc_loss, np.split(delta, starts[1:-1]), targets))
        slopes: list[Floats] = []
        for k in reversed(range(len(passed))):
            seen = passed[k][0]
            slopes.append(seen.T @ delta)
            if k:
                below = passed[k - 1][1]
                np.matmul(delta, self.weights_[k].T, out=seen)
                if not self._is_added(k):
                    delta = scratch(("delta", k), below.shape, below)
                    delta[:] = 0
                _slide(delta.ravel(), seen.ravel(), owners, self._windows[k], True)
                backprop.apply_slope(delta.ravel(), below.ravel(), backprop.RELU, 1.0, False)
        return loss, slopes[::-1]

    def ribbons(self, lines: Sequence[Floats]) -> Iterator[slice]:
        """Runs of `lines` that are best computed together."""
        first, width = 0, 0
        for index, line in enumerate(lines):
            width += line.shape[1]
            if width >= _RIBBON_STEPS * self.step or index == len(lines) - 1:
                yield slice(first, index + 1)
                first, width = index + 1, 0

    def _joined(self, lines: Sequence[Floats]) -> tuple[Floats, Ints, Ints]:
        """The lines end to end, (columns, height); the line of each step; and each line's first step."""
        steps = [-(-line.shape[1] // self.step) for line in lines]
        starts = np.cumsum([0, *steps])
        ribbon = np.zeros((starts[-1] * self.step, self.height), self.weights_[0].dtype)
        for line, start in zip(lines, (starts * self.step).tolist(), strict=False):
            ribbon[start : start + line.shape[1]] = line.T
        return ribbon, np.repeat(np.arange(len(lines)), steps), starts

    def _forward(
        self, below: Floats, owners: Ints, scratch: "_Scratch", *, keep: bool
    ) -> list[tuple[Floats, Floats]]:
        """What each layer sees and gives, a row a place. Unless asked to `keep` them, it reuses their memory."""
        passed = []
        for k, (window, weights) in enumerate(zip(self._windows, self.weights_, strict=True)):
            count = len(owners) * window.columns_a_step // window.across * window.places
            seen = scratch(("seen", k if keep else 0), (count, window.inputs), weights)
            _slide(below.ravel(), seen.ravel(), owners, window, False)
            net = scratch(("net", k if keep else k % 2), (count, weights.shape[1]), weights)
            np.matmul(seen, weights, out=net)
            if self._is_added(k):
                net += below
            if k < len(self.layers) - 1:
                backprop.activate(net.ravel(), net.shape[1], backprop.RELU, 1.0)
            passed.append((seen, below := net))
        return passed

    def _is_added(self, k: int) -> bool:
        window = self._windows[k]
        same = (window.depth, window.height, window.across) == (self.layers[k].neurons, window.places, 1)
        return same and 0 < k < len(self.layers) - 1


class _Scratch:
    """Memory that is used again by the next caller: fresh pages would cost as much as the arithmetic in them."""

    _idle: ClassVar[list[dict[object, Floats]]] = []

    def __enter__(self) -> Self:
        try:
            self._kept = self._idle.pop()
        except IndexError:
            self._kept = {}
        return self

    def __exit__(self, *_: object) -> None:
        self._idle.append(self._kept)

    def __call__(self, name: tuple[str, int], shape: tuple[int, ...], like: Floats) -> Floats:
        key, size = (name, like.itemsize), math.prod(shape)
        if key not in self._kept or len(self._kept[key]) < size:
            self._kept[key] = np.empty(size + size // 4, like.dtype)
        return self._kept[key][:size].reshape(shape)


@lean_kernel
def _slide(below: Floats, seen: Floats, owners: Ints, window: _Window, backwards: bool) -> None:
    """Copy each place's window of `below` into a row of `seen` or, `backwards`, add the rows onto `below`.

    A window sees zeros beyond its own line, so a line's scores do not depend on its neighbours.
    """
    columns, rows, across, down, dilation, columns_a_step, height, depth, places = window
    width, above, run = len(owners) * columns_a_step, 0 if places == 1 else (rows - 1) // 2, rows * depth
    pitch = columns * run + 1
    for x in range(width // across):
        line = owners[x * across // columns_a_step]
        for column in range(columns):
            source = x * across + (column - (columns - 1) // 2) * dilation
            inside = 0 <= source < width and owners[source // columns_a_step] == line
            for y in range(places):
                top, start = y * down - above, (x * places + y) * pitch + column * run
                low, high = (max(0, -top) * depth, min(rows, height - top) * depth) if inside else (0, 0)
                ours, theirs = np.uintp(start + low), np.uintp((source * height + top) * depth + low)
                if backwards:
                    for i in range(np.uintp(high - low)):
                        below[theirs + i] += seen[ours + i]
                    continue
                if high - low < run:
                    seen[start : start + run] = 0
                for i in range(np.uintp(high - low)):
                    seen[ours + i] = below[theirs + i]
                seen[(x * places + y + 1) * pitch - 1] = 1
