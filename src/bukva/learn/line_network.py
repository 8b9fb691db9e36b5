"""A network that reads a line: perceptron layers whose weights are shared by every place along it."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bukva.arrays import Floats, Ints
from bukva.learn import backprop
from bukva.learn.ctc import Target, ctc_loss
from bukva.learn.line_passes import PLAN, backwards, forwards, plane_sizes
from bukva.runtime.products import HALF, HAS_BYTES, PANEL, aligned, byte_scales, group_of, into_panels

_RIBBON_STEPS = 330  # steps read at a time: few enough to stay in the cache


class Layer(NamedTuple):
    """A perceptron layer, and the window of the layer below that it sees from each place."""

    neurons: int
    columns: int = 1
    rows: int = 0  # 0 is the whole height
    across: int = 1  # columns from one place to the next
    down: int = 1
    dilation: int = 1  # columns between those that it sees


class _Factors(NamedTuple):
    """A network's weights as `line_passes` multiplies by them."""

    first: Floats
    weights: np.ndarray
    ends: Floats  # the scale and the bias of each neuron
    transposed: np.ndarray  # only for learning


class LineNetwork:
    """Gives a line of `height` rows a score for each output every `step` columns. Output 0 is "nothing here".

    The hidden layers are ReLU. One that has the shape of the layer below is added to it. Unless it is `exact`, a
    network of float32 reads in bytes and learns in bfloat16, on a processor that is quicker so.
    """

    def __init__(self, height: int, layers: Sequence[Layer], *, exact: bool = False) -> None:
        self.height, self.layers, self.exact = height, tuple(layers), exact
        self.step = math.prod(layer.across for layer in layers)
        self._plan = _plan(height, self.layers)
        self._depths = [1, *(layer.neurons for layer in layers)]
        self.shapes = [
            (int(plane["columns"] * plane["rows"]) * depth + 1, layer.neurons)
            for plane, depth, layer in zip(self._plan, self._depths, layers, strict=False)
        ]
        self.weights_: list[Floats] = []  # (inputs, neurons) a layer, the biases in the last row
        self._factors: dict[bool, _Factors] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_factors": {}}  # another machine may have other instructions

    def initialise(self, seed: int = 0, dtype: type = np.float32) -> Self:
        rng = np.random.default_rng(seed)
        gains = [0.3 if added else 2**0.5 for added in self._plan["added"][:-2]] + [0.3]
        weights = [
            rng.normal(0, gain / n**0.5, (n, m)) for gain, (n, m) in zip(gains, self.shapes, strict=True)
        ]
        for layer in weights:
            layer[-1] = 0
        weights[-1][-1, 0] = math.log(4 * self.layers[-1].neurons)  # most steps hold nothing
        return self.load([layer.astype(dtype) for layer in weights])

    def load(self, weights: Sequence[Floats]) -> Self:
        """Take these weights. After changing them in place, load them again."""
        if [layer.shape for layer in weights] != self.shapes or self._plan[-1]["height"] != 1:
            raise ValueError("the weights do not fit the layers")
        self.weights_, self._factors = list(weights), {}
        return self

    def decision_function(self, lines: Sequence[Floats]) -> list[Floats]:
        """The net inputs of the softmax, (steps, outputs), for each line, (height, width)."""
        return [
            net[start:stop]
            for some in self.ribbons(lines)
            for net, starts in [self.ribbon_scores(lines[some])]
            for start, stop in pairwise(starts.tolist())
        ]

    def ribbon_scores(self, lines: Sequence[Floats]) -> tuple[Floats, Ints]:
        """The same for all `lines` end to end, and the step at which each starts and the last ends."""
        with _Scratch() as scratch:
            return self._forwards(lines, scratch, learning=False)[:2]

    def gradients(self, lines: Sequence[Floats], targets: Sequence[Target]) -> tuple[float, list[Floats]]:
        """The summed CTC loss of `lines`, and its gradient by each of `weights_`."""
        plan, transposed, loss = self._plan, self.prepare(learning=True).transposed, 0.0
        found = [np.empty_like(layer) for layer in self.weights_]
        with _Scratch() as scratch:
            slopes, bias_slopes = (
                scratch(name, (plan[-1][name],), found[0].dtype) for name in ("weights", "neurons")
            )
            slopes[:] = bias_slopes[:] = 0
            for some in self.ribbons(lines):
                net, starts, real, short = self._forwards(lines[some], scratch, learning=True)
                errors = np.ascontiguousarray(net)
                backprop.activate(errors.ravel(), errors.shape[1], backprop.SOFTMAX, 1.0)
                loss += sum(map(ctc_loss, np.split(errors, starts[1:-1]), targets[some]))
                room = scratch("room", (3, 2 * real.shape[1]), short.dtype)
                backwards(plan, errors, starts, transposed, real, short, room, slopes, bias_slopes)
            for k, layer in enumerate(found):
                own = self._unpadded(slopes, k)
                layer[:-1].reshape(own.shape)[:] = own
                layer[-1] = bias_slopes[plan[k]["neurons"] :][: layer.shape[1]]
        return loss, found

    def ribbons(self, lines: Sequence[Floats]) -> Iterator[slice]:
        """Runs of `lines` that are best computed together."""
        first, width = 0, 0
        for index, line in enumerate(lines):
            width += line.shape[1]
            if width >= _RIBBON_STEPS * self.step or index == len(lines) - 1:
                yield slice(first, index + 1)
                first, width = index + 1, 0

    def prepare(self, *, learning: bool) -> _Factors:
        """Round and arrange the weights, once for each time that they are loaded."""
        if learning not in self._factors:
            self._factors[learning] = self._arranged(learning)
        return self._factors[learning]

    def _arranged(self, learning: bool) -> _Factors:
        plan, real = self._plan, self.weights_[0].dtype
        short = HALF if learning else np.int8 if HAS_BYTES else np.float32
        kind = real if self.exact or real != np.float32 else short
        padded, ends = np.zeros(plan[-1]["weights"], real), np.zeros((2, plan[-1]["neurons"]), real)
        first, weights = np.empty(plan[1]["weights"], real), aligned(len(padded), kind)
        transposed = aligned(len(padded) * learning, kind)
        for k, layer in enumerate(self.weights_):
            own, span = self._unpadded(padded, k), slice(*plan["weights"][k : k + 2])
            own[:] = layer[:-1].reshape(own.shape)
            matrix, (scales, biases) = (
                padded[span].reshape(-1, plan[k + 1]["depth"]),
                ends[:, slice(*plan["neurons"][k : k + 2])],
            )
            biases[: layer.shape[1]] = layer[-1]
            scales[:] = byte_scales(matrix) if k and kind is np.int8 else 1
            _into_panels(matrix, 1 / scales, weights[span] if k else first)
            if learning and k:
                _into_panels(matrix.T, np.ones(len(matrix), real), transposed[span])
        return _Factors(first, weights, ends, transposed)

    def _unpadded(self, padded: Floats, k: int) -> Floats:
        """A view of layer `k`'s own part of all the weights, (window, depth, neurons), which are padded to panels."""
        below, above = self._plan[k : k + 2]
        whole = padded[below["weights"] : above["weights"]].reshape(-1, below["depth"], above["depth"])
        return whole[:, : self._depths[k], : self._depths[k + 1]]

    def _forwards(
        self, lines: Sequence[Floats], scratch: "_Scratch", *, learning: bool
    ) -> tuple[Floats, Ints, Floats, np.ndarray]:
        first, weights, ends, _ = self.prepare(learning=learning)
        widths = [line.shape[1] for line in lines]
        starts = np.array([0, *accumulate(-(-width // self.step) for width in widths)])
        sizes = plane_sizes(self._plan, starts).tolist()
        real = scratch("real", (2, max(sizes)), first.dtype)
        kind = np.dtype(np.uint8) if weights.dtype == np.int8 else weights.dtype
        short = scratch("short", (sum(sizes) if learning else max(sizes),), kind)
        pictures = np.ascontiguousarray(np.concatenate(lines, axis=1, dtype=first.dtype))
        net = forwards(
            self._plan, pictures, np.array(widths), starts, first, weights, ends, real, short, learning
        )
        return net[:, : self._depths[-1]], starts, real, short


def _plan(height: int, layers: Sequence[Layer]) -> np.ndarray:
    plan = np.zeros(len(layers) + 1, PLAN)
    columns, depth, weights, neurons = math.prod(layer.across for layer in layers), 1, 0, 0
    for k, layer in enumerate([*layers, Layer(0)]):
        rows, places = layer.rows or height, -(-height // layer.down) if layer.rows else 1
        above, padded = 0 if places == 1 else (rows - 1) // 2, layer.neurons + -layer.neurons % PANEL
        gap, margin = (
            max(layer.columns // 2 * layer.dilation, 1),
            max(above, (places - 1) * layer.down - above + rows - height),
        )
        added = 0 < k < len(layers) - 1 and (layers[k - 1].neurons, height, 1) == (
            layer.neurons,
            places,
            layer.across,
        )
        window = layer.columns, rows, layer.across, layer.down, layer.dilation, above
        plan[k] = (columns, height, depth, gap, margin, *window, added, weights, neurons)
        weights, neurons = weights + layer.columns * rows * depth * padded, neurons + padded
        columns, height, depth = columns // layer.across, places, padded
    for planes in np.split(
        plan, 1 + np.flatnonzero(plan["added"][:-1] == 0)
    ):  # those added together are laid alike
        planes["gap"], planes["margin"] = planes["gap"].max(), planes["margin"].max()
    return plan


def _into_panels(matrix: Floats, gains: Floats, flat: np.ndarray) -> None:
    into_panels(matrix, gains, flat.reshape(matrix.shape[1] // PANEL, -1, PANEL, group_of(flat)))


class _Scratch:
    """Memory that is used again by the next caller: fresh pages would cost as much as the arithmetic in them."""

    _idle: ClassVar[list[dict[object, np.ndarray]]] = []

    def __enter__(self) -> Self:
        try:
            self._kept = self._idle.pop()
        except IndexError:
            self._kept = {}
        return self

    def __exit__(self, *_: object) -> None:
        self._idle.append(self._kept)

    def __call__(self, name: str, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        key, size = (name, dtype), math.prod(shape)
        if key not in self._kept or len(self._kept[key]) < size:
            self._kept[key] = aligned(size + size // 4, dtype)
        return self._kept[key][:size].reshape(shape)
