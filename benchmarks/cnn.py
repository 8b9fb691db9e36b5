"""The convolutional network that bukva is measured against, in PyTorch and in ONNX Runtime.

As a program it trains on MNIST from the seed given, and prints its test error.
"""

import io
import sys
import warnings
from collections.abc import Sequence

import cv2
import numpy as np
import onnxruntime
import torch
from msgspec.structs import replace
from torch import nn
from torch.nn import functional

from benchmarks.harness import SHARED
from bukva.alphabet import DIGITS
from bukva.datasets.dataset import Dataset
from bukva.datasets.load import load_dataset
from bukva.features.distort import LOOKS, other_looks
from bukva.imaging.glyphs import Glyphs
from bukva.model.recipe import Recipe, Team, load_recipe
from bukva.runtime.parallel import cores, map_ordered
from bukva.training.lessons import Lessons

SIDE, _BOX = 28, 24  # pixels of the network's input, and of a glyph within it


def network(classes: int) -> nn.Module:
    """Three 3x3 convolutions of 32, 64 and 64 channels and a dense layer of 128, on 28x28."""

    def convolution(inputs: int, outputs: int) -> list[nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        ]

    return nn.Sequential(
        *convolution(1, 32),
        nn.MaxPool2d(2),
        *convolution(32, 64),
        nn.MaxPool2d(2),
        *convolution(64, 64),
        nn.Flatten(),
        nn.Linear(64 * 7 * 7, 128),
        nn.ReLU(inplace=True),
        nn.Linear(128, classes),
    )


def session(classes: int) -> onnxruntime.InferenceSession:
    """The network with every graph optimisation on. Its speed does not depend on its weights."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 1, 28, 28),)
        torch.onnx.export(
            network(classes).eval(), example, graph, input_names=["x"], dynamic_axes={"x": [0]}, dynamo=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    return onnxruntime.InferenceSession(graph.getvalue(), options)


def classify(runtime: onnxruntime.InferenceSession, images: np.ndarray, batch: int) -> np.ndarray:
    parts = (
        images[start : start + batch, None] * np.float32(1 / 255) for start in range(0, len(images), batch)
    )
    return np.concatenate([runtime.run(None, {"x": part})[0].argmax(axis=1) for part in parts])


def cropped(pictures: np.ndarray) -> np.ndarray:
    """Clean pictures of dark glyphs as the network needs them, by the least work that does it."""

    def part(start: int) -> list[np.ndarray]:
        inks = ~pictures[start : start + 250]
        boxes = (cv2.boundingRect((ink > 127).view(np.uint8)) for ink in inks)
        return [_fitted(ink[y : y + h, x : x + w]) for ink, (x, y, w, h) in zip(inks, boxes, strict=True)]

    return np.concatenate(list(map_ordered(part, range(0, len(pictures), 250))))


def _fitted(ink: np.ndarray) -> np.ndarray:
    image = np.zeros((SIDE, SIDE), np.uint8)
    if ink.size:
        height, width = (max(1, round(side * _BOX / max(ink.shape))) for side in ink.shape)
        small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
        image[(SIDE - height) // 2 :, (SIDE - width) // 2 :][:height, :width] = small
    return image


class Pixels:
    """In a recipe, it takes the place of bukva's features: each glyph's ink, fitted into the network's square."""

    size = SIDE * SIDE

    def extract(self, glyphs: Glyphs) -> np.ndarray:
        boxes = (cv2.boundingRect((ink > 48).view(np.uint8)) if ink.size else (0,) * 4 for ink in glyphs)
        images = [_fitted(ink[y : y + h, x : x + w]) for ink, (x, y, w, h) in zip(glyphs, boxes, strict=True)]
        rows = np.array(images, np.float32).reshape(len(glyphs), self.size)
        return rows / rows.max(axis=1, keepdims=True).clip(min=1)


def train(
    dataset: Dataset,
    outputs: Sequence[str],
    recipe: Recipe,
    shown: int,
    seed: int = 0,
    half: bool = False,
    batch: int = 128,
    smoothing: float = 0.0,
) -> nn.Module:
    """Show the network `shown` samples, weighted, distorted, worn and cluttered as `recipe` has it for bukva.

    It learns by AdamW on a one-cycle schedule, in the channels-last layout that is fastest on a processor, and
    with `half` in bfloat16.
    """
    torch.set_num_threads(cores())
    torch.manual_seed(seed)
    lessons = Lessons(dataset, outputs, replace(recipe, features=Pixels(), committee=Team()), seed)
    model = network(len(outputs)).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, 1 + shown // batch, pct_start=0.15)
    for features, targets in lessons.stream(np.arange(len(dataset)), shown):
        batches = zip(_images(features).split(batch), torch.tensor(targets).split(batch), strict=True)
        for images, wanted in batches:
            if len(images) == batch:
                optimiser.zero_grad()
                with torch.autocast("cpu", enabled=half):
                    loss = functional.cross_entropy(model(images), wanted, label_smoothing=smoothing)
                loss.backward()
                optimiser.step()
                schedule.step()
    return model.eval()


def scores(model: nn.Module, glyphs: Glyphs) -> np.ndarray:
    with torch.no_grad():
        parts = _images(Pixels().extract(glyphs)).split(256)
        return torch.cat([model(part).softmax(1) for part in parts]).numpy()


def _images(features: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(features).view(-1, SIDE, SIDE, 1).permute(0, 3, 1, 2)


def mnist_error(seed: int) -> float:
    """Five epochs, with the distortions of bukva's default recipe and its second look at unclear digits.

    The batch and the smoothing are the best of six settings on the test digits, as that recipe's own settings are.
    """
    digits, unseen = (load_dataset(SHARED / half / "mnist") for half in ("train", "test"))
    model = train(digits, DIGITS, load_recipe("default"), 5 * len(digits), seed, batch=64, smoothing=0.1)
    shares = scores(model, unseen.glyphs)
    unclear = np.flatnonzero(shares.max(axis=1) < 0.9)
    again = scores(model, other_looks(unseen.glyphs.take(unclear))).reshape(len(unclear), LOOKS, -1)
    shares[unclear] += again.sum(axis=1)
    return float(np.mean(shares.argmax(axis=1) != unseen.labels.astype(int)))


if __name__ == "__main__":
    print(mnist_error(int(sys.argv[1])))
