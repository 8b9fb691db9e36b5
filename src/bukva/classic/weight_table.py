"""The FoxPro weight table of the 7x8 letter network: Lr (layer), D (neuron), D2 (input) and W."""

import math
from pathlib import Path

import msgspec
import numpy as np

from bukva.alphabet import DIGITS, LETTERS, Alphabet, characters, select, to_cyrillic
from bukva.arrays import Floats
from bukva.classic.foxpro import read_table, write_table
from bukva.datasets import letter_table
from bukva.errors import InputError, UsageError
from bukva.learn.committee import Committee, Member
from bukva.learn.perceptron import Perceptron
from bukva.messages import Message
from bukva.model.model import Model
from bukva.model.recipe import Network, Recipe, load_recipe
from bukva.runtime.files import FilePath

_RECIPE = "letters-7x8"
_TEMPERATURE = 0.2  # the table keeps none; at this one only a near-perfect output vector is sure
_LARGEST_WEIGHT = 1e6  # N(18,10) leaves six digits and a sign before the point


def _table_labels() -> tuple[str, ...]:
    return tuple(
        letter.label for letter in letter_table.read_letters(letter_table.BUILTIN) if not letter.distorted
    )


def _published() -> tuple[Recipe, Network]:
    recipe = load_recipe(_RECIPE)
    assert isinstance(recipe.classifier, Network)
    return recipe, recipe.classifier


def read_weights(path: Path, alphabet: Alphabet = None) -> Model:
    """The network in a weight table. Its outputs mean the letter table's first letters, or those of `alphabet`."""
    layers = _layers(path)
    recipe, network = _published()
    if len(layers[0]) != recipe.features.size:
        raise InputError(
            path, Message("classic.wrong_inputs", count=len(layers[0]), wanted=recipe.features.size)
        )
    count = layers[-1].shape[1]
    labels = _table_labels()[:count]
    if alphabet is not None:
        named = select(
            alphabet, _table_labels() if alphabet == "letters" else LETTERS + DIGITS, "bukva", cyrillic=True
        )
        if len(named) == count:
            labels = _in_typed_order(alphabet, named)
        elif not (set(named) <= set(labels) or alphabet == "letters"):
            raise UsageError(Message("classic.wrong_alphabet", file=path, count=count, named=len(named)))
    if len(labels) != count:
        raise InputError(path, Message("classic.unnamed_outputs", count=count))
    network = msgspec.structs.replace(network, hidden=tuple(layer.shape[1] for layer in layers[:-1]))
    perceptron = network.build().load(layers, [np.zeros(layer.shape[1]) for layer in layers])
    committee = Committee([Member(perceptron, np.arange(count))], count)
    return Model(
        msgspec.structs.replace(recipe, classifier=network), labels, committee, (), _TEMPERATURE, True
    )


def _in_typed_order(alphabet: Alphabet, labels: tuple[str, ...]) -> tuple[str, ...]:
    typed = [to_cyrillic(character.upper()) for character in characters(alphabet)]
    return tuple(sorted(labels, key=typed.index))


def _layers(path: Path) -> list[Floats]:
    """A matrix (inputs, neurons) for each layer."""
    cells: dict[int, dict[tuple[int, int], float]] = {}
    for row, record in enumerate(read_table(path, ("Lr", "D", "D2", "W")), 1):
        numbers = all(isinstance(value, int | float) and math.isfinite(value) for value in record)
        if not numbers or any(value < 1 or value % 1 for value in record[:3]):
            raise InputError(path, Message("classic.bad_row", row=row))
        layer, neuron, source = map(int, record[:3])
        if (source, neuron) in cells.setdefault(layer, {}):
            raise InputError(
                path, Message("classic.repeated_row", row=row, source=source, neuron=neuron, layer=layer)
            )
        cells[layer][source, neuron] = record[3]
    if not cells or max(cells) != len(cells):
        raise InputError(path, Message("classic.empty_layer"))
    layers: list[Floats] = []
    for number, weights in sorted(cells.items()):
        inputs, neurons = (max(indexes) for indexes in zip(*weights, strict=True))
        if len(weights) != inputs * neurons or (layers and layers[-1].shape[1] != inputs):
            raise InputError(path, Message("classic.partial_layer", layer=number))
        layers.append(np.array([weights[key] for key in sorted(weights)], float).reshape(inputs, neurons))
    return layers


def write_weights(model: Model, path: FilePath) -> None:
    """Write the table, unless it would then load as another model."""
    if obstacle := _obstacle(model):
        raise InputError(path, Message("classic.cannot_hold", obstacle=obstacle))
    network = model.committee.members[0].classifier
    assert isinstance(network, Perceptron)
    records = (
        (layer, neuron + 1, source + 1, float(weight))
        for layer, weights in enumerate(network.weights_, 1)
        for (neuron, source), weight in np.ndenumerate(weights.T)
    )
    write_table(path, "Lr I; D I; D2 I; W N(18,10)", records)


def _obstacle(model: Model) -> str | None:
    recipe, published = _published()
    network = model.committee.members[0].classifier
    if not isinstance(network, Perceptron) or len(model.committee.members) > 1:
        return Message("classic.one_perceptron")
    if model.recipe.features != recipe.features:
        return Message("classic.other_features", recipe=_RECIPE)
    if any(biases.any() for biases in network.biases_):
        return Message("classic.biases")
    if (network.activation, network.loss, network.steepness) != (published.activation, published.loss, 1):
        return Message("classic.other_neurons")
    if model.outputs != (first := _table_labels()[: len(model.outputs)]):
        return Message("classic.other_labels", labels=" ".join(model.outputs), loaded=" ".join(first))
    if max(np.abs(weights).max() for weights in network.weights_) >= _LARGEST_WEIGHT:
        return Message("classic.large_weight")
    return None
