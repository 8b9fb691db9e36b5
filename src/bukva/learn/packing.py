"""The file of a small bundled perceptron that has no recipe or labels of its own."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from bukva.learn.perceptron import Perceptron


def packed(network: Perceptron) -> bytes:
    layers = [np.vstack(layer) for layer in zip(network.weights_, network.biases_, strict=True)]
    return save({str(index): layer.astype(np.float16) for index, layer in enumerate(layers)})


@cache
def unpacked(file: Path) -> Perceptron:
    layers = [layer for _, layer in sorted(load(file.read_bytes()).items())]
    return Perceptron().load([layer[:-1] for layer in layers], [layer[-1] for layer in layers])
