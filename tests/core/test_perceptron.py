import copy
import pickle

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

from bukva import BukvaError, TrainingError
from bukva.learn import Perceptron
from bukva.learn.rounded import Rounded
from bukva.runtime.products import LARGEST_BYTE

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(24, 5)), np.arange(24) % 3
KINDS = [
    (activation, loss)
    for activation in ("sigmoid", "tanh", "relu", "centred_sigmoid")
    for loss in ("mse", "cross_entropy")
]


def started(**settings):
    return Perceptron((9, 4), **{"dtype": "float64", "shuffle": False, "init": (-0.7, 0.7)} | settings).start(
        5, [0, 1, 2]
    )


def flat(network):
    return np.concatenate([array.ravel() for array in network.weights_ + network.biases_])


@pytest.mark.parametrize(("activation", "loss"), KINDS)
def test_gradients_match_finite_differences(activation, loss):
    network, weights = started(activation=activation, loss=loss, steepness=1.3), np.linspace(0.2, 2, len(X))
    _, by_weight, by_bias = network.gradients(X, Y, weights)
    for values, slopes in zip(network.weights_ + network.biases_, by_weight + by_bias, strict=True):
        for index in np.ndindex(values.shape):
            losses = []
            for step in (1e-6, -2e-6):
                values[index] += step
                losses.append(network.gradients(X, Y, weights)[0])
            values[index] += 1e-6
            assert slopes[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-7)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize(
    ("optimizer", "momentum", "batch"), [("sgd", 0, 1), ("sgd", 0.9, 1), ("sgd", 0.9, 10), ("adam", 0, 8)]
)
def test_training_follows_scikit_learn(activation, optimizer, momentum, batch):
    ours = started(
        activation=activation, optimizer=optimizer, momentum=momentum, batch_size=batch, learning_rate=0.02
    )
    peer = MLPClassifier(
        (9, 4),
        activation.replace("sigmoid", "logistic"),
        solver=optimizer,
        alpha=0,
        batch_size=batch,
        learning_rate_init=0.02,
        momentum=momentum,
        nesterovs_momentum=False,
        shuffle=False,
    ).partial_fit(X, Y, classes=[0, 1, 2])
    del peer._optimizer
    peer.coefs_, peer.intercepts_ = copy.deepcopy((ours.weights_, ours.biases_))
    for _ in range(3):
        ours.partial_fit(X, Y)
        peer.partial_fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize(("activation", "loss"), KINDS)
@pytest.mark.parametrize("extra", [{}, {"bias": False}, {"derivative": "at_output"}])
def test_the_compiled_per_sample_update_is_a_gradient_step(activation, loss, extra):
    settings = {
        "activation": activation,
        "loss": loss,
        "optimizer": "sgd",
        "batch_size": 1,
        "learning_rate": 0.05,
    } | extra
    samples, weights = X * (X > -0.3), np.linspace(0, 2, len(X))
    fast, slow = started(**settings).partial_fit(samples, Y, sample_weight=weights), started(**settings)
    for row in range(len(X)):
        _, by_weight, by_bias = slow.gradients(samples[[row]], Y[[row]], weights[[row]])
        for values, slopes in zip(slow.weights_ + slow.biases_, by_weight + by_bias, strict=True):
            values -= 0.05 * slopes
    np.testing.assert_allclose(flat(fast), flat(slow), atol=1e-12)


def test_one_update_worked_on_paper():
    network = Perceptron(
        (), activation="sigmoid", loss="mse", optimizer="sgd", learning_rate=2, batch_size=1, init=(0, 0)
    )
    network.partial_fit([[1.0, 3.0]], ["yes"], classes=["no", "yes"])
    # Both outputs are 1/2, so each delta is (1/2 - target) / 4, and the loss is (1/4 + 1/4) / 2.
    assert network.weights_[0].tolist() == [[-0.25, 0.25], [-0.75, 0.75]]
    assert network.loss_curve_ == [0.25]


@pytest.mark.parametrize(
    "settings", [{}, {"activation": "sigmoid", "loss": "mse", "optimizer": "sgd", "batch_size": 1}]
)
def test_learns_real_digits_and_repeats_for_a_seed(settings):
    images, labels = load_digits(return_X_y=True)
    one, two, other = (
        Perceptron((64,), epochs=80, seed=seed, **settings).fit(images[::2] / 16, labels[::2])
        for seed in (1, 1, 2)
    )
    assert one.score(images[1::2] / 16, labels[1::2]) > 0.92
    assert one.weights_[0].dtype == np.float32
    assert np.array_equal(flat(one), flat(two)) and not np.array_equal(flat(one), flat(other))


def test_a_copy_trains_on():
    network = started().partial_fit(X, Y)
    clone = pickle.loads(pickle.dumps(network))
    assert np.array_equal(flat(clone.partial_fit(X, Y)), flat(network.partial_fit(X, Y)))


@pytest.mark.parametrize("batch", [1, 8, 24])
@pytest.mark.parametrize("epochs", [1, 20])
def test_divergence_is_reported(batch, epochs):
    with pytest.raises(TrainingError, match="diverged"):
        Perceptron(
            (9,), loss="mse", optimizer="sgd", learning_rate=1e38, batch_size=batch, epochs=epochs
        ).fit(X * 1e3, Y)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Perceptron(activation="step").fit(X, Y), "activation"),
        (lambda: Perceptron((0,)).fit(X, Y), "hidden"),
        (lambda: Perceptron(dtype="decimal").fit(X, Y), "dtype"),
        (lambda: Perceptron((10**5, 10**5)).fit(X, Y), "limit"),
        (lambda: Perceptron().fit(X * np.nan, Y), "NaN"),
        (lambda: Perceptron().fit(X, Y[1:]), "24 samples"),
        (lambda: Perceptron().fit(X, Y * 0), "two classes"),
        (lambda: Perceptron().fit(X, Y, -Y), "sample_weight"),
        (lambda: Perceptron().predict(X), "not trained"),
        (lambda: started().predict(X[:, :3]), "3 features"),
        (lambda: started().partial_fit(X, Y + 1), "label 3 is new"),
    ],
)
def test_a_wrong_call_is_named(call, cause):
    with pytest.raises(BukvaError, match=cause):
        call()


def test_huge_inputs_are_not_taken_for_infinite():
    network = Perceptron((3,), activation="tanh", epochs=1).fit([[0, 1], [1, 0]], [0, 1])
    assert network.predict([[1e30, -1e30]]).shape == (1,)


@pytest.mark.parametrize("hidden", [(64,), (96, 32), (50,)])
def test_rounded_weights_give_nearly_the_same_evidence_in_any_batch(hidden):
    samples = np.random.default_rng(0).normal(size=(21, 128)).astype(np.float32)
    samples[3] = 0  # a blank
    network = Perceptron(hidden=hidden, activation="relu", loss="cross_entropy", epochs=3)
    network.fit(samples, np.arange(21) % 7)
    exact, rounded = network.forward(samples, softmax=False)[-1], pickle.loads(pickle.dumps(Rounded(network)))
    assert np.abs(rounded.evidence(samples) - exact).max() < 3.8 / LARGEST_BYTE * np.abs(exact).max()
    assert np.allclose(rounded.evidence(samples[5:6]), rounded.evidence(samples)[5], atol=1e-5)
