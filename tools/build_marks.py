"""Rebuild the network that reads marks, from simulated forms alone: `python -m tools.build_marks`."""

import cv2
import numpy as np

from bukva.forms.marks.features import AMOUNTS, mark_features
from bukva.forms.marks.network import NETWORK_FILE, Mark
from bukva.learn import Perceptron
from bukva.learn.packing import packed
from bukva.runtime.files import atomic_path
from tools.simulate.marks import Scrap, mirrored, simulate_scrap
from tools.tempering import temper

TRAINING, CALIBRATION = 1, 2  # the first part of each scrap's seed, which keeps the two apart
SCRAPS = 6700  # about 15 options each
HIDDEN = (320, 192, 96)
EPOCHS = 12
RATE = 0.003
DROPOUT = 0.25  # share of the features hidden from each sample, against learning samples by heart
SPOILT = 0.5  # how much rarer spoilt marks are taken to be than in the simulation, where they are a third
CHUNK = 4096  # samples between two changes of the learning rate


def features_of(scrap: Scrap) -> np.ndarray:
    signatures = [scrap.shape == "signature"] * len(scrap.places)
    return mark_features(scrap.grey, scrap.blank_ink, list(scrap.places), signatures)


def simulated(use: int, count: int, *, mirror: bool) -> tuple[np.ndarray, np.ndarray]:
    """The features and the true marks of all options of so many scraps."""
    features, marks, rng = [], [], np.random.default_rng(use)
    for number in range(count):
        scrap = simulate_scrap((use, number))
        for view in (scrap, mirrored(scrap, rng)) if mirror else (scrap,):
            features.append(features_of(view).astype(np.float16))
            marks.append(view.marks.ravel())
    return np.concatenate(features), np.concatenate(marks)


def trained(features: np.ndarray, marks: np.ndarray) -> Perceptron:
    rng, network = np.random.default_rng(0), Perceptron(HIDDEN, batch_size=256, weight_decay=0.3)
    order = np.concatenate([rng.permutation(len(marks)) for _ in range(EPOCHS)])
    mean = features[::10].mean(axis=0, dtype=np.float32)
    kept = (rng.random((2 * CHUNK, len(mean))) > DROPOUT) / np.float32(1 - DROPOUT)
    kept[:, -AMOUNTS:] = 1
    for start in range(0, len(order), CHUNK):
        done, chunk = (start + CHUNK / 2) / (len(order) + CHUNK), order[start : start + CHUNK]
        network.learning_rate = RATE * min(done / 0.03, 1 - done)
        shown = (features[chunk] - mean) * kept[rng.integers(CHUNK) :][: len(chunk)]
        network.partial_fit(shown, marks[chunk], classes=np.arange(len(Mark)))
    network.biases_[0][:] -= mean @ network.weights_[0]  # so that it takes features as they are
    return network


def calibrated_file(network: Perceptron, features: np.ndarray, marks: np.ndarray) -> bytes:
    temper(network, features, marks)
    network.biases_[-1][[Mark.STRAY, Mark.CANCELLED]] += np.log(SPOILT)  # Bayes's rule for another prior
    return packed(network)


if __name__ == "__main__":
    cv2.setNumThreads(1)  # the pictures are too small to share out
    network = trained(*simulated(TRAINING, SCRAPS, mirror=True))
    with atomic_path(NETWORK_FILE) as temporary:
        temporary.write_bytes(calibrated_file(network, *simulated(CALIBRATION, SCRAPS // 12, mirror=False)))
