"""What the classifiers have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bukva.arrays import Floats


class Classifier(ABC):
    """Answers with the class of its largest output."""

    classes_: NDArray[Any]

    @abstractmethod
    def decision_function(self, X: ArrayLike) -> Floats:
        """The outputs, (samples, classes)."""

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of the largest output, (samples,)."""
        outputs = self.decision_function(X)
        labels: NDArray[Any] = self.classes_[outputs.argmax(axis=1)]
        return labels

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of samples that get their label."""
        return float(np.mean(self.predict(X) == np.asarray(y)))
