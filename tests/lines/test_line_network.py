import json
import os
import subprocess
import sys

import numpy as np
import pytest

from bukva.learn.ctc import Target, ctc_loss
from bukva.learn.line_descent import Descent
from bukva.learn.line_network import Layer, LineNetwork

LAYERS = [
    Layer(4, 5, 5, 2, 2),
    Layer(6, 3, 3, 2, 2),
    Layer(6, 3, 3),
    Layer(9),
    Layer(9, 3, dilation=2),
    Layer(5),
]


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    network = LineNetwork(12, LAYERS).initialise(dtype=np.float64)
    for layer in network.weights_:
        layer += rng.normal(0, 0.1, layer.shape)
    lines = [rng.random((12, width)) for width in (40, 24, 12)]
    return network, lines, [Target(np.array(outputs, int)) for outputs in ([1, 1, 4, 2], [3], [])]


def test_loss_and_gradients_agree_with_pytorch(problem):
    torch = pytest.importorskip("torch", reason="needs PyTorch as a peer")
    network, lines, targets = problem
    weights = [torch.tensor(layer, requires_grad=True) for layer in network.weights_]
    expected = 0
    for line, target in zip(lines, targets, strict=True):
        below = torch.tensor(line)[None, None]
        for k, (layer, matrix) in enumerate(zip(LAYERS, weights, strict=True)):
            kernel = matrix[:-1].reshape(layer.columns, -1, below.shape[1], layer.neurons).permute(3, 2, 1, 0)
            padding = (layer.rows // 2, layer.columns // 2 * layer.dilation)
            net = torch.conv2d(
                below, kernel, matrix[-1], (layer.down, layer.across), padding, (1, layer.dilation)
            )
            below = net if layer is LAYERS[-1] else torch.relu(net + below if k in (2, 4) else net)
        scores = below[0, :, 0].T.log_softmax(1)
        outputs = torch.tensor(target.outputs)
        expected += torch.nn.functional.ctc_loss(
            scores, outputs, (len(scores),), (len(outputs),), reduction="sum"
        )
    expected.backward()
    loss, slopes = network.gradients(lines, targets)
    assert loss == pytest.approx(expected.item())
    for ours, theirs in zip(slopes, weights, strict=True):
        np.testing.assert_allclose(ours, theirs.grad.numpy(), atol=1e-6)


def test_gradients_with_known_places_agree_with_finite_differences(problem):
    network, lines, targets = problem
    targets[0] = targets[0]._replace(spans=np.array([[0, 2], [2, 4], [5, 6], [7, 9]]))
    slopes = network.gradients(lines, targets)[1]
    for layer, slope in zip(network.weights_, slopes, strict=True):
        place = np.unravel_index(np.abs(slope).argmax(), slope.shape)
        losses = []
        for change in (1e-6, -2e-6):
            layer[place] += change
            losses.append(network.load(network.weights_).gradients(lines, targets)[0])
        layer[place] += 1e-6
        assert (losses[0] - losses[1]) / 2e-6 == pytest.approx(slope[place], rel=1e-4)


def test_a_line_scores_the_same_whatever_is_read_with_it(problem):
    network, lines, _ = problem
    for line, together in zip(lines, network.decision_function(lines), strict=True):
        np.testing.assert_allclose(network.decision_function([line])[0], together)


def test_a_string_too_long_for_its_line_teaches_nothing():
    probabilities = np.full((2, 3), 1 / 3)
    assert ctc_loss(probabilities, Target(np.array([1, 1]))) == 0
    assert not probabilities.any()


def test_descent_learns_the_strings(problem):
    network, lines, targets = problem
    descent = Descent(network)
    for _ in range(150):
        loss, slopes = network.gradients(lines, targets)
        descent.step(slopes, 0.02)
    assert loss < 0.1


def test_outputs_that_a_label_does_not_tell_apart_share_its_gradient():
    net, target = (
        np.random.default_rng(0).normal(size=(6, 5)),
        Target(np.array([1, 3]), groups=np.array([0, 1, 1, 3, 0])),
    )

    def loss_and_slopes(net):
        probabilities = np.exp(net) / np.exp(net).sum(axis=1, keepdims=True)
        return ctc_loss(probabilities, target), probabilities

    slopes = loss_and_slopes(net)[1]
    for place in np.ndindex(net.shape):
        nudge = np.zeros_like(net)
        nudge[place] = 1e-6
        change = (loss_and_slopes(net + nudge)[0] - loss_and_slopes(net - nudge)[0]) / 2e-6
        assert change == pytest.approx(slopes[place], abs=1e-6)


def test_short_numbers_give_nearly_the_exact_scores_and_gradients():
    rng = np.random.default_rng(0)
    quick = LineNetwork(
        12, [Layer(8, 5, 5, 2, 2), Layer(40, 3, 3, 2, 2), Layer(40, 3, 3), Layer(70), Layer(5)]
    )
    exact = LineNetwork(12, quick.layers, exact=True).load(quick.initialise().weights_)
    lines = [
        rng.normal(0, scale, (12, width)).astype(np.float32) for scale, width in ((9, 37), (0.1, 2), (1, 900))
    ]
    targets = [Target(np.array([1]))] * len(lines)
    for line, ours, theirs in zip(
        lines, quick.decision_function(lines), exact.decision_function(lines), strict=True
    ):
        changes = theirs - exact.weights_[-1][-1]
        assert np.linalg.norm(ours - theirs) < 0.04 * np.linalg.norm(changes)
        np.testing.assert_array_equal(quick.decision_function([line])[0], ours)
    for ours, theirs in zip(
        quick.gradients(lines, targets)[1], exact.gradients(lines, targets)[1], strict=True
    ):
        assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)


def test_a_processor_with_narrow_vectors_and_no_short_products_scores_alike(tmp_path):
    program = (
        "import numpy as np; from bukva.learn.line_network import *;"
        f"network = LineNetwork(12, {LAYERS}, exact=True).initialise();"
        "print(network.decision_function([np.eye(12, 70, dtype=np.float32)])[0].tolist())"
    )
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | plain, capture_output=True, check=True
    )
    ours = (
        LineNetwork(12, LAYERS, exact=True).initialise().decision_function([np.eye(12, 70, dtype=np.float32)])
    )
    np.testing.assert_allclose(json.loads(run.stdout), ours[0], atol=1e-4)
