import pickle

import numpy as np
import pytest
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.linear_model import Ridge
from sklearn.preprocessing import PolynomialFeatures

from bukva import UsageError
from bukva.learn import KarhunenLoeve, PolynomialClassifier
from bukva.learn.moments import solve_in_place

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 6)) * [3, 2.5, 2, 1.5, 1, 0.5] + 1
Y = (X[:, 1] * X[:, 4] > 1).astype(int) + (X[:, 4] > 1.5)


def ridge(terms):
    return Ridge(0.5).fit(terms, np.eye(3)[Y]).predict(terms)


def products(features, degree=2):
    return PolynomialFeatures(degree, include_bias=False).fit_transform(features)


def outputs(degree=2, **settings):
    return PolynomialClassifier(degree, ridge=0.5, **settings).fit(X, Y).decision_function(X)


def peer(center, count):
    return (
        PCA(count, svd_solver="full") if center else TruncatedSVD(count, algorithm="arpack", random_state=0)
    )


@pytest.mark.parametrize("center", [False, True])
def test_karhunen_loeve_matches_svd_and_pca(center):
    ours = KarhunenLoeve(3, center=center).partial_fit(X[:150]).partial_fit(X[150:])
    theirs = peer(center, 3).fit(X)
    np.testing.assert_allclose(np.abs(ours.transform(X)), np.abs(theirs.transform(X)), atol=1e-8)
    np.testing.assert_allclose(ours.eigenvalues_, theirs.singular_values_**2 / len(X))
    np.testing.assert_allclose(
        ours.inverse_transform(ours.transform(X)), theirs.inverse_transform(theirs.transform(X)), atol=1e-8
    )


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_matches_ridge_regression(degree):
    np.testing.assert_allclose(outputs(degree), ridge(products(X, degree)), atol=1e-7)


@pytest.mark.parametrize("center", [False, True])
def test_both_karhunen_loeve_reductions(center):
    before = ridge(products(peer(center, 4).fit_transform(X)))
    after = ridge(peer(center, 9).fit_transform(products(X)))
    np.testing.assert_allclose(outputs(components=4, center=center), before, atol=1e-7)
    np.testing.assert_allclose(
        outputs(components=9, center=center, reduction="kl_enhanced"), after, atol=1e-7
    )


def test_products_of_the_best_features():
    ranking = np.argsort(-np.abs(Ridge(0.5).fit(X, np.eye(3)[Y]).coef_).sum(axis=0))
    assert PolynomialClassifier(ridge=0.5).fit(X, Y).rank_features().tolist() == ranking.tolist()
    expected = ridge(np.hstack([X, products(X[:, ranking[:2]])[:, 2:]]))
    np.testing.assert_allclose(outputs(components=2, reduction="best"), expected, atol=1e-7)


@pytest.mark.parametrize("degree", [2, 3])
def test_samples_are_added_and_features_dropped_without_the_data(degree):
    classifier = PolynomialClassifier(degree, ridge=0.5).fit(X[:100], Y[:100])
    size = len(pickle.dumps(classifier))
    classifier.partial_fit(X[100:], Y[100:]).drop_features([0, 3])
    assert len(pickle.dumps(classifier)) == size
    np.testing.assert_allclose(
        classifier.decision_function(X), ridge(products(X[:, [1, 2, 4, 5]], degree)), atol=1e-7
    )


def test_a_matrix_too_large_is_refused_with_its_size():
    with pytest.raises(UsageError, match=r"131,841 terms would take 129\.5 GB"):
        PolynomialClassifier(2).fit(np.ones((4, 512)), [0, 1, 0, 1])


@pytest.mark.parametrize("size", [1, 128, 300])
def test_the_blocked_solver_agrees_with_numpy(size):
    rng = np.random.default_rng(size)
    terms, right = rng.normal(size=(size, 2 * size)), rng.normal(size=(size, 3))
    moments = terms @ terms.T
    np.testing.assert_allclose(
        solve_in_place(moments.copy(), right), np.linalg.solve(moments, right), atol=1e-10
    )
