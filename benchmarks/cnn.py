"""The convolutional network that bukva is measured against, in PyTorch and in ONNX Runtime.

As a program it trains on MNIST and prints its test error.
"""

import io
import math
import warnings
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
from torch import nn
from torch.nn import functional

from benchmarks.harness import SHARED, pictures_of
from bukva.datasets.dataset import Dataset
from bukva.datasets.load import load_dataset
from bukva.imaging.blobs import pen_width
from bukva.runtime.parallel import cores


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


def train(images: np.ndarray, labels: np.ndarray, epochs: int = 5) -> nn.Module:
    """AdamW on a one-cycle schedule, with affine jitter, in the channels-last layout that is fastest on a CPU."""
    torch.set_num_threads(cores())
    torch.manual_seed(0)
    inputs, targets = torch.tensor(images)[:, None], torch.tensor(labels).long()
    model = network(int(labels.max()) + 1).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.003, epochs * math.ceil(len(images) / 128))
    for _ in range(epochs):
        for batch in torch.randperm(len(images)).split(128):
            jitter = torch.eye(2, 3) + 0.12 * (2 * torch.rand(len(batch), 2, 3) - 1)
            grid = functional.affine_grid(jitter, [len(batch), 1, 28, 28], align_corners=False)
            moved = functional.grid_sample(inputs[batch] / 255, grid, align_corners=False)
            optimiser.zero_grad()
            functional.cross_entropy(
                model(moved.contiguous(memory_format=torch.channels_last)), targets[batch]
            ).backward()
            optimiser.step()
            schedule.step()
    return model.eval()


def predict(model: nn.Module, images: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return torch.cat(
            [model(part / 255).argmax(1) for part in torch.tensor(images)[:, None].split(256)]
        ).numpy()


class Reader:
    """The network trained on some datasets. It gets bukva's cleaned ink, fitted into 28x28 as MNIST's is."""

    def __init__(self, sources: list[Path], epochs: int) -> None:
        dataset = Dataset.join([load_dataset(source) for source in sources])
        self._labels, truth = np.unique(dataset.labels, return_inverse=True)
        self._model = train(_fitted(dataset), truth, epochs)

    def accuracy(self, data: Path) -> float:
        dataset = load_dataset(data)
        return float(np.mean(self._labels[predict(self._model, _fitted(dataset))] == dataset.labels))


def _fitted(dataset: Dataset) -> np.ndarray:
    images = np.zeros((len(dataset), 28, 28), np.uint8)
    for image, ink in zip(images, dataset.glyphs, strict=True):
        height, width = (max(1, round(side * 24 / max(ink.shape))) for side in ink.shape)
        pen = 1 + round(max(0.0, 0.1 * max(ink.shape) - pen_width(ink)))  # thin pens, as thick as in training
        ink = cv2.dilate(ink, np.ones((pen, pen), np.uint8))
        small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
        image[14 - height // 2 :, 14 - width // 2 :][:height, :width] = cv2.normalize(
            small, None, 255, 0, cv2.NORM_INF
        )
    return images


if __name__ == "__main__":
    (digits, labels), (unseen, answers) = (pictures_of(SHARED / half / "mnist") for half in ("train", "test"))
    print(
        np.mean(predict(train(np.array(digits), labels.astype(int)), np.array(unseen)) != answers.astype(int))
    )
