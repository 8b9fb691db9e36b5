"""Backpropagation on plain arrays, beside scikit-learn, PyTorch, FANN and OpenCV."""

import ctypes
import ctypes.util
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier
from torch import nn

from benchmarks.harness import PEERS, Row, best_time, report, versus
from bukva.datasets.load import load_dataset
from bukva.features.kinds import Segments
from bukva.learn import Perceptron
from bukva.runtime.parallel import cores

EPOCH = "an epoch of 512-512-43 on 30,720 samples, Adam, batch 128"
ONLINE = "80-40-10, 20 samples, 500 epochs, an update a sample"
_OPENCV = """
import sys, time, cv2, numpy as np
X, T = np.load(sys.argv[1]).values()
times = []
for _ in range(6):
    net = cv2.ml.ANN_MLP_create()
    net.setLayerSizes(np.array([80, 40, 10]))
    net.setActivationFunction(cv2.ml.ANN_MLP_SIGMOID_SYM, 1, 1)
    net.setTrainMethod(cv2.ml.ANN_MLP_BACKPROP, 0.1, 0)
    net.setTermCriteria((cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 500, 1e-30))
    start = time.perf_counter()
    net.train(X, cv2.ml.ROW_SAMPLE, T)
    times.append(time.perf_counter() - start)
print(min(times))
"""


def torch_epoch(X: np.ndarray, y: np.ndarray, *, bfloat16: bool) -> float:
    torch.set_num_threads(cores())
    count = len(X) // 10 if bfloat16 else len(X)  # emulated where the processor lacks it, and then very slow
    inputs, targets = torch.tensor(X[:count]), torch.tensor(y[:count])
    model = nn.Sequential(nn.Linear(512, 512), nn.ReLU(inplace=True), nn.Linear(512, 43))
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def epoch() -> None:
        for batch in torch.randperm(count).split(128):
            optimiser.zero_grad()
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                loss = nn.functional.cross_entropy(model(inputs[batch]), targets[batch])
            loss.backward()
            optimiser.step()

    return best_time(epoch, 8) * len(X) / count


def fann_run(X: np.ndarray, targets: np.ndarray) -> float:
    """FANN's own training loop, in float32, with its faster stepwise sigmoid."""
    fann = ctypes.CDLL(ctypes.util.find_library("floatfann"))
    fann.fann_create_standard_array.restype = fann.fann_read_train_from_file.restype = ctypes.c_void_p
    with tempfile.NamedTemporaryFile() as file:
        np.savetxt(file.name, np.hstack([X, targets]), "%g", header=f"{len(X)} 80 10", comments="")
        data = ctypes.c_void_p(fann.fann_read_train_from_file(file.name.encode()))
    incremental, linear_error, stepwise_sigmoid = 0, 0, 4

    def run() -> None:
        network = ctypes.c_void_p(fann.fann_create_standard_array(3, (ctypes.c_uint * 3)(80, 40, 10)))
        fann.fann_set_training_algorithm(network, incremental)
        fann.fann_set_train_error_function(network, linear_error)
        fann.fann_set_activation_function_hidden(network, stepwise_sigmoid)
        fann.fann_set_activation_function_output(network, stepwise_sigmoid)
        fann.fann_set_learning_rate(network, ctypes.c_float(0.1))
        fann.fann_train_on_data(network, data, 500, 0, ctypes.c_float(-1))
        fann.fann_destroy(network)

    return best_time(run)


def opencv_run(X: np.ndarray, targets: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "digits.npz"), X, targets)
        command = [PEERS / "opencv4" / "bin" / "python", "-c", _OPENCV, Path(folder, "digits.npz")]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)


def measure() -> Iterator[Row]:
    digits = load_dataset("builtin:digits-8x10")
    grids, labels = Segments().extract(digits.glyphs).astype(np.float32), digits.labels.astype(int)
    online = Perceptron((40,), activation="sigmoid", loss="mse", optimizer="sgd", batch_size=1, epochs=500)
    ours, targets = best_time(lambda: online.fit(grids, labels), 20), np.eye(10, dtype=np.float32)[labels]
    yield versus(ONLINE, ours, "FANN", fann_run(grids, targets), "10x")
    yield versus(ONLINE, ours, "OpenCV 4 ANN_MLP", opencv_run(grids, targets), "10x")

    rng = np.random.default_rng(0)
    X = rng.standard_normal((30_720, 512), np.float32)
    y = (X @ rng.standard_normal((512, 43))).argmax(axis=1)
    ours = best_time(lambda: Perceptron((512,), epochs=1).fit(X, y), 8)
    with warnings.catch_warnings(action="ignore"):
        peer = best_time(lambda: MLPClassifier((512,), batch_size=128, max_iter=1, alpha=0).fit(X, y), 8)
    yield versus(EPOCH, ours, "scikit-learn", peer, "2x")
    yield versus(EPOCH, ours, "PyTorch, float32", torch_epoch(X, y, bfloat16=False), "2x")
    yield versus(EPOCH, ours, "PyTorch, bfloat16", torch_epoch(X, y, bfloat16=True))


if __name__ == "__main__":
    report(measure())
