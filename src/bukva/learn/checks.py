"""Checks of the arrays that users pass to the classifiers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bukva.arrays import Floats
from bukva.errors import UsageError
from bukva.messages import Message


def as_samples(X: ArrayLike, dtype: DTypeLike, features: int | None = None) -> Floats:
    """`X` as a contiguous matrix of finite numbers, with `features` columns if that is given."""
    try:
        samples: Floats = np.ascontiguousarray(X, dtype)
    except (TypeError, ValueError) as error:
        raise UsageError(Message("learn.not_numbers", detail=error)) from error
    if samples.ndim != 2 or samples.shape[1] == 0:
        raise UsageError(Message("learn.not_matrix", shape=samples.shape))
    if features is not None and samples.shape[1] != features:
        raise UsageError(Message("learn.other_features", count=samples.shape[1], trained=features))
    # The sum of squares is the quickest look at every number; huge ones may overflow it though finite.
    if not (np.isfinite(np.vdot(samples, samples)) or np.isfinite(samples).all()):
        raise UsageError(Message("learn.not_finite"))
    return samples


def as_weights(sample_weight: ArrayLike | None, count: int, dtype: DTypeLike) -> Floats:
    weights: Floats = np.ones(count, dtype) if sample_weight is None else np.array(sample_weight, dtype)
    if weights.shape != (count,) or not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise UsageError(Message("learn.bad_weights", count=count))
    return weights


def find_classes(y: ArrayLike, classes: ArrayLike | None) -> NDArray[Any]:
    """The sorted labels, or the column numbers when `y` is a matrix of targets."""
    if np.ndim(y) == 2:
        return np.arange(np.shape(y)[1])
    found: NDArray[Any] = np.unique(y if classes is None else classes)
    if len(found) < 2:
        raise UsageError(Message("learn.one_class"))
    return found


def as_targets(
    y: ArrayLike, classes: NDArray[Any], count: int, dtype: DTypeLike, levels: tuple[float, float] = (0, 1)
) -> Floats:
    """Labels as rows that hold the higher of `levels` in the label's column. A matrix is taken as it is."""
    labels = np.asarray(y)
    if labels.ndim not in (1, 2) or len(labels) != count or count == 0:
        raise UsageError(Message("learn.other_count", shape=labels.shape, count=count))
    if labels.ndim == 2:
        return as_samples(labels, dtype, len(classes))
    columns = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (unknown := labels[classes[columns] != labels]).size:
        raise UsageError(Message("learn.new_label", label=str(unknown[0])))
    targets: Floats = np.full((count, len(classes)), levels[0], dtype)
    targets[np.arange(count), columns] = levels[1]
    return targets
