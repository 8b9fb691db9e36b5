"""Classifying 28x28 glyphs in memory, beside the CNN in ONNX Runtime and Tesseract."""

from collections.abc import Iterator

import cv2
import numpy as np
import tesserocr
from PIL import Image

from benchmarks import cnn
from benchmarks.harness import SHARED, TESSDATA, Row, best_time, report, versus
from bukva import Model
from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.load import Options, read_samples
from bukva.parallel import cores, map_ordered


def small_glyphs(name: str, side: int = 28) -> tuple[np.ndarray, np.ndarray]:
    """A dataset's pictures at one size, and their labels."""
    chunks = list(read_samples(SHARED / name, Options(training=name.startswith("train"))))
    pictures = [
        cv2.resize(one, (side, side), interpolation=cv2.INTER_AREA)
        for chunk in chunks
        for one in chunk.pictures
    ]
    return np.stack(pictures), np.concatenate([chunk.labels for chunk in chunks])


def mixed_glyphs(count: int) -> np.ndarray:
    """Real letters and digits, dark on light, in a fixed random order."""
    images = np.vstack([small_glyphs("test/comnist.zip")[0], ~small_glyphs("test/mnist")[0][:2500]])
    return images[np.random.default_rng(0).permutation(count) % len(images)]


def tesseract(images: np.ndarray) -> float:
    """Seconds a glyph, with an engine on each core."""
    engines = [tesserocr.PyTessBaseAPI(TESSDATA, "rus", tesserocr.PSM.SINGLE_CHAR) for _ in range(cores())]

    def read(number: int) -> None:
        engines[number].SetVariable("tessedit_char_whitelist", LETTERS + DIGITS)
        engines[number].SetVariable("tessedit_do_invert", "0")
        for image in images[number :: len(engines)]:
            engines[number].SetImage(Image.fromarray(image))
            engines[number].GetUTF8Text()

    return best_time(lambda: list(map_ordered(read, range(len(engines)))), 2) / len(images)


def measure() -> Iterator[Row]:
    model, images = Model.bundled(), mixed_glyphs(100_000)
    batch, few = images[:10_000], images[:1000]
    ours = best_time(lambda: model.classify(batch).labels) / len(batch)
    many = best_time(lambda: model.classify(images).labels, 1) / len(images)
    single = best_time(lambda: [model.classify(image[None]).labels for image in few]) / len(few)
    runtime = cnn.session(len(model.labels))
    peer = {
        size: best_time(lambda size=size: cnn.classify(runtime, few, size)) / len(few)
        for size in (1, 8, 32, 250)
    }
    yield versus("a 28x28 glyph in a batch of 10,000", ours, "CNN in ONNX Runtime", min(peer.values()), "3x")
    yield versus("the same in a batch of 100,000", many, "CNN in ONNX Runtime", min(peer.values()))
    yield versus("one glyph alone", single, "CNN in ONNX Runtime", peer[1], "1x")
    yield versus("a 28x28 glyph in a batch of 10,000", ours, "Tesseract", tesseract(images[:300]), "50x")


if __name__ == "__main__":
    report(measure())
