"""A model to and from its file: safetensors, with everything but the arrays in the metadata."""

import json
import math
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from bukva.datasets.lines.outputs import OUTPUTS
from bukva.errors import InputError, cause_of
from bukva.imaging.strip import HEIGHT
from bukva.learn.committee import Committee, Member, Polynomials
from bukva.learn.line_network import Layer, LineNetwork
from bukva.learn.perceptron import Perceptron
from bukva.learn.polynomial import Terms
from bukva.messages import Message
from bukva.model.lines import LineModel
from bukva.model.model import Checkpoint, Model
from bukva.model.recipe import Network, Recipe
from bukva.runtime.files import FilePath, atomic_path

FORMAT_VERSION = 2  # a model with no line network is still written as version 1
Tensors = Mapping[str, NDArray[Any]]


class _LineDetails(msgspec.Struct):
    layers: tuple[Layer, ...]
    outputs: tuple[str, ...]
    temperature: float
    min_confidence: float
    min_character_confidence: float
    odds: float = 1.0
    min_cell_confidence: float | None = None


class _Details(msgspec.Struct, omit_defaults=True):
    others: tuple[str, ...]
    temperature: float
    cyrillic: bool
    curve: tuple[Checkpoint, ...]
    lines: _LineDetails | None = None


def write_model(model: Model, path: FilePath) -> None:
    tensors: dict[str, NDArray[Any]] = {} if model.memory is None else {"memory": model.memory}
    for number, (classifier, columns) in enumerate(model.committee.learners):
        arrays: dict[str, NDArray[Any]] = {"columns": columns}
        if isinstance(classifier, Perceptron):
            for layer, (weights, biases) in enumerate(
                zip(classifier.weights_, classifier.biases_, strict=True)
            ):
                arrays |= {f"weights.{layer}": weights, f"biases.{layer}": biases}
        else:
            terms = classifier.terms
            arrays |= {
                "projection": terms.projection,
                "factors": terms.factors,
                "coefficients": classifier.coefficients,
            }
        tensors |= {f"{number}.{name}": np.ascontiguousarray(array) for name, array in arrays.items()}
    details = _Details(model.others, model.temperature, model.cyrillic, model.curve)
    if lines := model.lines:
        details.lines = _LineDetails(
            lines.network.layers,
            lines.outputs,
            lines.temperature,
            lines.min_confidence,
            lines.min_character_confidence,
            lines.odds,
            lines.min_cell_confidence,
        )
        tensors |= {f"lines.{k}": layer for k, layer in enumerate(lines.network.weights_)}
    parts = {"recipe": model.recipe, "alphabet": model.labels, "details": details}
    metadata = {name: msgspec.json.encode(part).decode() for name, part in parts.items()}
    metadata |= {
        "checksum": _checksum(metadata, tensors),
        "format": "bukva",
        "format_version": str(FORMAT_VERSION if model.lines else 1),
    }
    with atomic_path(path) as temporary:
        temporary.write_bytes(_with_sorted_header(safetensors.numpy.save(tensors, metadata)))


def _with_sorted_header(data: bytes) -> bytes:
    """safetensors writes the metadata in a random order; one model should be one file, byte for byte."""
    end = 8 + int.from_bytes(data[:8], "little")
    header = msgspec.json.encode(json.loads(data[8:end]), order="sorted")
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + data[end:]


def _checksum(metadata: Mapping[str, str], tensors: Tensors) -> str:
    checksum = zlib.crc32("".join(metadata[name] for name in ("recipe", "alphabet", "details")).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].ravel().view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def read_model(path: Path) -> Model:
    try:
        path.open("rb").close()  # for the system's own words on a missing or locked file
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "bukva":
                raise InputError(path, Message("lines.not_a_model"))
            if (version := int(metadata["format_version"])) > FORMAT_VERSION:
                raise InputError(path, Message("lines.newer_model", version=version))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["checksum"] != _checksum(metadata, tensors):
            raise ValueError(Message("lines.model_checksum"))
        return _assemble(metadata, tensors)
    except OSError as error:
        raise InputError(path, error) from error
    except SafetensorError as error:
        raise InputError(path, Message("lines.cut_model")) from error
    except (KeyError, IndexError, TypeError, ValueError, msgspec.MsgspecError) as error:
        raise InputError(path, Message("lines.damaged_model", cause=cause_of(error))) from error


def _perceptron(network: Network, tensors: Tensors, number: int) -> Perceptron:
    layers = range(len(network.hidden) + 1)
    weights, biases = ([tensors[f"{number}.{kind}.{k}"] for k in layers] for kind in ("weights", "biases"))
    return network.build().load(weights, biases)


def _assemble(metadata: Mapping[str, str], tensors: Tensors) -> Model:
    recipe = msgspec.json.decode(metadata["recipe"], type=Recipe)
    labels = msgspec.json.decode(metadata["alphabet"], type=tuple[str, ...])
    details = msgspec.json.decode(metadata["details"], type=_Details)
    members = []
    for number in range(recipe.committee.members):
        classifier: Perceptron | Polynomials
        if isinstance(recipe.classifier, Network):
            classifier = _perceptron(recipe.classifier, tensors, number)
        else:
            terms = Terms(
                tensors[f"{number}.projection"], tensors[f"{number}.factors"], recipe.classifier.degree
            )
            classifier = Polynomials(terms, tensors[f"{number}.coefficients"])
        members.append(Member(classifier, tensors[f"{number}.columns"]))
    glance = _perceptron(recipe.glance[1], tensors, len(members)) if recipe.committee.glance else None
    committee = Committee(members, len(labels) + len(details.others), glance)
    trials = [committee.evidence(np.ones((1, recipe.features.size), np.float32))]
    if glance:
        trials.append(glance.forward(np.ones((1, recipe.glance[0].size), np.float32))[-1])
    fitting = all(trial.shape == (1, committee.width) and np.isfinite(trial).all() for trial in trials)
    if not (fitting and labels and details.temperature > 0):
        raise ValueError(Message("lines.model_misfit"))
    memory = tensors.get("memory")
    return Model(
        recipe,
        labels,
        committee,
        details.others,
        details.temperature,
        details.cyrillic,
        details.curve,
        memory,
        _line_model(details.lines, tensors) if details.lines else None,
    )


def _is_modest(layer: Layer) -> bool:
    """Its planes and its padded weights can take far more memory than it does in the file."""
    sized = all(0 < size < 5000 for size in layer._replace(rows=layer.rows or 1))
    return sized and layer.columns * layer.dilation <= 64 and layer.columns * (layer.rows or HEIGHT) <= 128


def _line_model(details: _LineDetails, tensors: Tensors) -> LineModel:
    step = math.prod(layer.across for layer in details.layers)
    if not (0 < len(details.layers) <= 64 and step <= 64 and all(map(_is_modest, details.layers))):
        raise ValueError(Message("lines.model_misfit"))
    weights = [tensors[f"lines.{k}"] for k in range(len(details.layers))]
    sound = all(layer.dtype == np.float32 and np.isfinite(layer).all() for layer in weights)
    named = details.outputs[:3] == OUTPUTS[:3] and len(details.outputs) == details.layers[-1].neurons
    if not (sound and named and details.temperature > 0 and details.odds > 0):
        raise ValueError(Message("lines.model_misfit"))
    network = LineNetwork(HEIGHT, details.layers).load(weights)
    return LineModel(
        network,
        details.outputs,
        details.temperature,
        details.min_confidence,
        details.min_character_confidence,
        details.odds,
        details.min_cell_confidence,
    )
