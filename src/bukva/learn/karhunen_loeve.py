"""The Karhunen-Loève transform."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bukva.arrays import Floats
from bukva.errors import UsageError
from bukva.learn.checks import as_samples
from bukva.learn.moments import principal_axes, zero_moments
from bukva.messages import Message

_BLOCK = 4096  # samples at a time, which bounds the memory beside X


@dataclass(eq=False)
class KarhunenLoeve:
    """Projects on the leading eigenvectors of the samples' autocorrelation matrix.

    components: how many to keep.
    center: subtract the mean first, which makes this principal component analysis.

    After training: `components_` (components, features), `eigenvalues_` (components,), `mean_` (features,).
    """

    components: int = 40
    _: KW_ONLY
    center: bool = False

    def fit(self, X: ArrayLike) -> Self:
        """Find the axes of X: (samples, features)."""
        self.__dict__.pop("_moments", None)
        return self.partial_fit(X)

    def partial_fit(self, X: ArrayLike) -> Self:
        """Add samples. Only their moments are kept, and the axes are found when next needed."""
        known = len(self._moments) if hasattr(self, "_moments") else None
        samples = as_samples(X, np.result_type(getattr(X, "dtype", float), np.float32), known)
        if not (len(samples) and 1 <= self.components <= samples.shape[1]):
            raise UsageError(Message("learn.too_many_components", count=self.components, shape=samples.shape))
        if known is None:
            self._moments: Floats = zero_moments(samples.shape[1])
            # Sums about a point near the mean lose no digits when the mean is taken out.
            self._origin = samples[:_BLOCK].mean(axis=0, dtype=np.float64) * self.center
            self._sum = np.zeros(samples.shape[1])
            self._count = 0
        for start in range(0, len(samples), _BLOCK):
            block = samples[start : start + _BLOCK] - self._origin
            self._moments += block.T @ block
            self._sum += block.sum(axis=0)
        self._count += len(samples)
        self._axes: tuple[Floats, Floats] | None = None
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """(samples, features) into (samples, components)."""
        axes = self.components_
        return (as_samples(X, np.float64, axes.shape[1]) - self.mean_) @ axes.T

    def fit_transform(self, X: ArrayLike) -> Floats:
        return self.fit(X).transform(X)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The nearest samples that the kept components can express."""
        return as_samples(X, np.float64, self.components) @ self.components_ + self.mean_

    @property
    def mean_(self) -> Floats:
        """What is subtracted before the projection: zeros unless `center` is set."""
        mean: Floats = (self._origin + self._sum / self._count) * self.center
        return mean

    @property
    def eigenvalues_(self) -> Floats:
        return self._solved()[0]

    @property
    def components_(self) -> Floats:
        return self._solved()[1]

    def _solved(self) -> tuple[Floats, Floats]:
        if not hasattr(self, "_moments"):
            raise UsageError(Message("learn.untrained_transform"))
        if self._axes is None:
            shift = self.mean_ - self._origin
            self._axes = principal_axes(self._moments / self._count - np.outer(shift, shift), self.components)
        return self._axes
