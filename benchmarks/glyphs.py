"""Classifying glyphs in memory, beside the CNN in ONNX Runtime and Tesseract."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks import cnn
from benchmarks.harness import SHARED, Row, best_time, pictures_of, report, versus
from benchmarks.tesseract import CHARACTER, Tesseract
from bukva import Model
from bukva.runtime.parallel import cores, map_ordered


def mixed_glyphs(count: int) -> np.ndarray:
    """Real letters and digits, dark on light, in a fixed random order."""
    letters, digits = (pictures_of(SHARED / "test" / name)[0][:2500] for name in ("comnist.zip", "mnist"))
    small = [cv2.resize(letter, (28, 28), interpolation=cv2.INTER_AREA) for letter in letters]
    images = np.vstack([small, ~np.array(digits)])
    return images[np.random.default_rng(0).permutation(count) % len(images)]


def tesseract(images: np.ndarray) -> float:
    """Seconds a glyph, with an engine on each core. Naming the alphabet would slow it fourfold."""
    jobs = [(Tesseract(CHARACTER), images[core :: cores()]) for core in range(cores())]
    return best_time(lambda: list(map_ordered(lambda job: list(map(job[0].read, job[1])), jobs)), 2) / len(
        images
    )


def measure() -> Iterator[Row]:
    model, images = Model.bundled(), mixed_glyphs(100_000)
    batch, few = images[:10_000], images[:1000]
    ours = best_time(lambda: model.classify(batch).labels) / len(batch)
    many = best_time(lambda: model.classify(images).labels, 1) / len(images)
    single = best_time(lambda: [model.classify(image[None]).labels for image in few]) / len(few)
    typical = np.median([best_time(lambda one=one: model.classify(one).labels, 1) for one in few[:, None]])
    runtime = cnn.session(len(model.outputs))
    peer = {
        size: best_time(lambda size=size: cnn.classify(runtime, few, size)) / len(few)
        for size in (1, 8, 32, 250)
    }
    yield versus("a 28x28 glyph in a batch of 10,000", ours, "CNN in ONNX Runtime", min(peer.values()), "4x")
    yield versus("the same in a batch of 100,000", many, "CNN in ONNX Runtime", min(peer.values()))
    yield versus("one glyph alone, the median", typical, "CNN in ONNX Runtime", peer[1], "1x")
    yield versus("one glyph alone, the mean", single, "CNN in ONNX Runtime", peer[1], "1x")
    large = np.array(pictures_of(SHARED / "test" / "comnist.zip")[0])
    size = min(peer, key=peer.__getitem__)
    yield versus(
        f"a 96x96 glyph in a batch of {len(large):,}",
        best_time(lambda: model.classify(large).labels) / len(large),
        "cropping, scaling and the CNN",
        best_time(lambda: cnn.classify(runtime, cnn.cropped(large), size)) / len(large),
        "3x",
    )
    yield versus("a 28x28 glyph in a batch of 10,000", ours, "Tesseract", tesseract(images[:300]), "50x")


if __name__ == "__main__":
    report(measure())
