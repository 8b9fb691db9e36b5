"""The polynomial classifier: least squares on features and their products."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bukva.arrays import Floats, Ints
from bukva.errors import TrainingError, UsageError
from bukva.learn.checks import as_samples, as_targets, find_classes
from bukva.learn.classifier import Classifier
from bukva.learn.karhunen_loeve import KarhunenLoeve
from bukva.learn.moments import principal_axes, solve_in_place, zero_moments
from bukva.messages import Message

REDUCTIONS = ("kl", "best", "kl_enhanced")
_BLOCK_BYTES = 128 * 2**20  # of terms at a time


class Terms(NamedTuple):
    """How a sample becomes terms: 1, its base features, then the products of the `factors` among them."""

    projection: Floats  # (features + 1, base features), the last row an offset; empty for the plain features
    factors: Ints
    degree: int

    def expand(self, samples: Floats) -> Floats:
        """(samples, features) into (terms, samples)."""
        base = (samples @ self.projection[:-1] + self.projection[-1] if self.projection.size else samples).T
        count = len(self.factors)
        terms = np.empty((self.size(len(base)), len(samples)), samples.dtype)
        terms[0], terms[1 : 1 + len(base)] = 1, base
        lower = factors = terms[1 + self.factors]
        row = 1 + len(base)
        for degree in range(2, self.degree + 1):
            first = row
            for i in range(count):  # factor i times each product of a lower degree that has no earlier factor
                length = math.comb(count - i + degree - 2, degree - 1)
                np.multiply(factors[i], lower[-length:], out=terms[row : row + length])
                row += length
            lower = terms[first:row]
        return terms

    def size(self, base: int) -> int:
        products = (math.comb(len(self.factors) + degree - 1, degree) for degree in range(2, self.degree + 1))
        return 1 + base + sum(products)

    def apply(self, samples: Floats, coefficients: Floats) -> Floats:
        """The polynomials' values, (samples, outputs)."""
        step = _block(len(coefficients))
        blocks = [
            self.expand(samples[at : at + step]).T @ coefficients for at in range(0, len(samples) or 1, step)
        ]
        return np.concatenate(blocks)


def _block(terms: int) -> int:
    return max(256, _BLOCK_BYTES // (4 * terms))


@dataclass(eq=False)
class PolynomialClassifier(Classifier):
    """A linear classifier on the features and their products, solved from the moment matrix.

    degree: 1 to 3.
    components: how many things `reduction` keeps; None forms all products of all features.
    reduction: "kl" transforms the features before the products are formed; "best" keeps all features and
        forms products of the best ones; "kl_enhanced" transforms the features and products together.
        The first two are chosen on the samples of `fit`, or of the first `partial_fit`.
    center: subtract the mean before the Karhunen-Loève transform.
    ridge: added to the diagonal of the summed moment matrix, for all terms but the constant.
    dtype: of the terms; the moments are always summed in float64.

    After training: `classes_`, `terms_`, and `coefficients_` (terms, classes), the constant first.
    """

    degree: int = 2
    _: KW_ONLY
    components: int | None = None
    reduction: str = "kl"
    center: bool = False
    ridge: float = 1e-3
    dtype: DTypeLike = "float64"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train anew. X: (samples, features). y: (samples,) labels or (samples, outputs) targets."""
        self.__dict__.pop("classes_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add samples to the moment matrix. The first call names `classes` if its `y` lacks some."""
        started = hasattr(self, "classes_")
        samples = as_samples(X, self.dtype, self._features if started else None)
        known = self.classes_ if started else find_classes(y, classes)
        targets = as_targets(y, known, len(samples), self.dtype)
        if not started:
            self._start(samples, targets)
            self.classes_ = known
        step = _block(len(self._moments))
        for at in range(0, len(samples), step):
            terms = self.terms_.expand(samples[at : at + step])
            self._moments += terms @ terms.T
            self._correlations += terms @ targets[at : at + step]
        self._coefficients: Floats | None = None
        return self

    def drop_features(self, features: Iterable[int]) -> Self:
        """Leave out these features (components, after "kl") and their products, with no pass over the data.

        X keeps all its columns; the dropped ones are ignored.
        """
        self._require_training()
        dropped = set(features)
        if not dropped <= set(range(self._base)):
            raise UsageError(Message("learn.no_such_feature", last=self._base - 1))
        members: list[tuple[int, ...]] = [(), *((feature,) for feature in range(self._base))]
        for degree in range(2, self.degree + 1):
            members += combinations_with_replacement(self.terms_.factors.tolist(), degree)
        self._kept &= np.array([dropped.isdisjoint(term) for term in members])
        self._coefficients = None
        return self

    def rank_features(self) -> Ints:
        """The features (components, after "kl"), best first, by a linear classifier's summed |coefficients|."""
        self._require_training()
        linear = np.flatnonzero(self._kept[: 1 + self._base])
        strength = np.abs(self._solve(linear, None)[1:]).sum(axis=1)
        ranking: Ints = (linear[1:] - 1)[np.argsort(-strength, kind="stable")]
        return ranking

    @property
    def coefficients_(self) -> Floats:
        self._require_training()
        if self._coefficients is None:
            coefficients = np.zeros(self._correlations.shape, self.dtype)
            dimension = self.components if self.reduction == "kl_enhanced" else None
            coefficients[self._kept] = self._solve(np.flatnonzero(self._kept), dimension)
            self._coefficients = coefficients
        return self._coefficients

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each class's polynomial, (samples, classes): near 1 for the sample's own and near 0 for the rest."""
        coefficients = self.coefficients_
        return self.terms_.apply(as_samples(X, self.dtype, self._features), coefficients)

    def _start(self, samples: Floats, targets: Floats) -> None:
        if self.degree not in (1, 2, 3) or self.reduction not in REDUCTIONS or not self.ridge >= 0:
            raise UsageError(Message("learn.bad_polynomial", reductions=", ".join(REDUCTIONS)))
        self._features: int = samples.shape[1]
        reduction = self.reduction if self.components is not None else None
        count = self.components if reduction in ("kl", "best") and self.components else self._features
        self._base = count if reduction == "kl" else self._features
        terms = Terms(np.empty((0, 0), self.dtype), np.arange(count), self.degree)
        size = terms.size(self._base)
        most = size - 1 if reduction == "kl_enhanced" else self._features
        if self.components is not None and not 1 <= self.components <= most:
            raise UsageError(Message("learn.bad_components", most=most, given=self.components))
        self._moments = zero_moments(size)
        self._correlations = np.zeros((size, targets.shape[1]))
        self._kept = np.ones(size, bool)
        if reduction == "kl":
            transform = KarhunenLoeve(count, center=self.center).fit(samples)
            axes = transform.components_.T
            terms = terms._replace(projection=np.vstack([axes, -transform.mean_ @ axes]).astype(self.dtype))
        elif reduction == "best":
            linear = PolynomialClassifier(1, ridge=self.ridge).fit(samples, targets)
            terms = terms._replace(factors=np.sort(linear.rank_features()[:count]))
        self.terms_ = terms

    def _solve(self, kept: Ints, dimension: int | None) -> Floats:
        """The coefficients of the `kept` terms, within their leading `dimension` axes if that is given."""
        moments = self._moments.copy() if len(kept) == len(self._kept) else self._moments[np.ix_(kept, kept)]
        correlations = self._correlations[kept]
        if dimension is not None:
            spread = moments[1:, 1:] - self.center * np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
            axes = principal_axes(spread, min(dimension, len(spread)))[1]
            basis = np.zeros((len(kept), 1 + len(axes)))
            basis[0, 0], basis[1:, 1:] = 1, axes.T
            moments, correlations = basis.T @ moments @ basis, basis.T @ correlations
        diagonal = np.arange(1, len(moments))
        # The sums' rounding errors must not make the matrix indefinite.
        rounding = 4 * float(np.finfo(self.terms_.projection.dtype).eps) * math.sqrt(len(moments))
        moments[diagonal, diagonal] += self.ridge + rounding * moments[diagonal, diagonal]
        try:
            solution = solve_in_place(moments, correlations)
        except np.linalg.LinAlgError as error:
            raise TrainingError(Message("learn.singular")) from error
        return solution if dimension is None else basis @ solution

    def _require_training(self) -> None:
        if not hasattr(self, "classes_"):
            raise UsageError(Message("learn.untrained_classifier"))
