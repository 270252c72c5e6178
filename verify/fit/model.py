"""The fitted model as a scikit-learn pipeline that takes the file's own columns."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from verify.data.dataset import Dataset, Feature, design, listed
from verify.fit.training import Array, Trained


class Columns(TransformerMixin, BaseEstimator):
    """Numbers as they are, and categories as columns of 0 and 1.

    A data frame gives the columns by name, and may hold others. Anything else gives just these, in the file's order.
    """

    def __init__(self, features: tuple[Feature, ...]) -> None:
        self.features = features

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([term for feature in self.features for term in feature.terms], dtype=object)

    def transform(self, X: Any) -> Array:
        columns = self._columns(X)
        return design(self.features, map(_numbers, self.features, columns), len(columns[0]))

    def _columns(self, X: Any) -> list[Array]:
        names, labels = [feature.name for feature in self.features], list(getattr(X, "columns", ()))
        given = {" ".join(str(label).split()): label for label in labels}
        if len(set(names)) == len(names) and given.keys() >= set(names):
            return [np.asarray(X[given[name]]) for name in names]
        if given.keys() & set(names) and list(given) != names and all(isinstance(label, str) for label in labels):
            raise ValueError(f"X lacks the columns {listed([name for name in names if name not in given])}.")
        table = np.asarray(X, dtype=object if any(feature.levels for feature in self.features) else np.float64)
        if table.ndim != 2 or table.shape[1] != len(names):
            raise ValueError(f"X has shape {table.shape}, and the model takes rows of {len(names)}: {listed(names)}.")
        return list(table.T)


def _numbers(feature: Feature, cells: Array) -> Array:
    if not feature.levels:
        return cells.astype(np.float64)
    if (new := np.isnan(codes := feature.codes(cells))).any():
        raise ValueError(f"{cells[new][0]!r} is none of the categories of {feature.name}: {listed(feature.levels)}.")
    return codes


def pipeline(data: Dataset, trained: Trained, is_classifier: bool) -> Pipeline:
    estimator = copy(trained.estimator)
    if is_classifier:  # It was fitted on the numbers of the classes, which are in this order.
        estimator.classes_ = np.unique(data.y)
    steps = {"columns": Columns(data.columns), "powers": trained.inputs.powers, "scaler": trained.inputs.scaler}
    return Pipeline([*((name, step) for name, step in steps.items() if step is not None), ("solver", estimator)])
