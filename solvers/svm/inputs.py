"""Checks of what users pass to the estimators."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length, get_tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from solvers.svm.gram import spans
from solvers.svm.kernels import Kernel

_KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")


def _one_of(value: Any, *names: str) -> bool:
    return isinstance(value, str) and value in names


def _finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


Rule = tuple[Callable[[Any], Any], str]
_FLAG: Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_POSITIVE: Rule = (lambda value: isinstance(value, Real) and float(value) > 0, "a number above 0")
_RULES: dict[str, Rule] = {
    "C": _POSITIVE,
    "cache_size": _POSITIVE,
    "tol": (lambda value: _finite(value) and value > 0, "a finite number above 0"),
    "epsilon": (lambda value: _finite(value) and value >= 0, "a finite number, 0 or more"),
    "coef0": (_finite, "a finite number"),
    "kernel": (lambda value: callable(value) or _one_of(value, *_KERNELS), f"a function or one of {_KERNELS}"),
    "degree": (lambda value: isinstance(value, Integral) and int(value) >= 0, "an integer, 0 or more"),
    "gamma": (
        lambda value: _one_of(value, "scale", "auto") or (_finite(value) and value >= 0),
        "'scale', 'auto' or a finite number, 0 or more",
    ),
    "max_iter": (lambda value: isinstance(value, Integral) and int(value) >= -1, "a count, or -1 for no limit"),
    "class_weight": (
        lambda value: value is None or isinstance(value, dict) or _one_of(value, "balanced"),
        "None, 'balanced' or a dictionary",
    ),
    "decision_function_shape": (lambda value: _one_of(value, "ovr", "ovo"), "'ovr' or 'ovo'"),
    "probability": (
        lambda value: value in (False, "deprecated"),
        "False (for probabilities, wrap the estimator in sklearn.calibration.CalibratedClassifierCV)",
    ),
    "verbose": (lambda value: isinstance(value, Integral | np.bool_), "True, False or an integer"),
    "shrinking": _FLAG,
    "break_ties": _FLAG,
    "warm_start": _FLAG,
    "refit": _FLAG,
    "fit_intercept": _FLAG,
}


def check_parameters(estimator: Any, parameters: Mapping[str, Any]) -> None:
    for name, value in parameters.items():
        if name in _RULES and not _RULES[name][0](value):
            owner = type(estimator).__name__
            raise ValueError(f"The {name!r} parameter of {owner} must be {_RULES[name][1]}. Got {value!r} instead.")


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def _untouched(estimator: Any, X: Any, reset: bool) -> Any:
    """Only the user's kernel function knows what X may hold. Of a table, the columns are counted and named."""
    if len(getattr(X, "shape", ())) == 2:
        validate_data(estimator, X, skip_check_array=True, reset=reset)
    elif reset:
        for stale in ("n_features_in_", "feature_names_in_"):
            vars(estimator).pop(stale, None)
    if not count_rows(X):
        raise ValueError("X has 0 samples, and at least 1 is needed.")
    return X


def _as_csr(estimator: Any, X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    if _one_of(estimator.kernel, "precomputed"):
        raise TypeError("A sparse precomputed kernel is not supported. Pass a dense matrix, or the features.")
    X = sparse.csr_array(X, copy=not X.has_canonical_format)
    X.sum_duplicates()
    return X


def training_data(estimator: Any, X: Any, y: Any, multi_output: bool = False) -> tuple[Any, np.ndarray]:
    """y may be None for an estimator that needs none."""
    unsupervised = y is None and not get_tags(estimator).target_tags.required
    if callable(estimator.kernel):
        y = None if unsupervised else validate_data(estimator, y=y, multi_output=multi_output)
        check_consistent_length(X, y)
        return _untouched(estimator, X, reset=True), y
    form = {"dtype": np.float64, "order": "C", "accept_sparse": "csr"}
    if unsupervised:
        X = validate_data(estimator, X, **form)
    else:
        X, y = validate_data(estimator, X, y, multi_output=multi_output, **form)
    if _one_of(estimator.kernel, "precomputed") and X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed kernel must be a square matrix. Got {X.shape[0]} × {X.shape[1]}.")
    return _as_csr(estimator, X), y


def new_data(estimator: Any, X: Any) -> Any:
    """Rows to predict. They keep their type, since a float64 copy of them all might not fit."""
    if callable(estimator.kernel):
        return _untouched(estimator, X, reset=False)
    kept = [np.float64, np.float32, np.uint8]
    return _as_csr(estimator, validate_data(estimator, X, dtype=kept, accept_sparse="csr", reset=False))


def sample_weights(weights: Any, count: int) -> np.ndarray:
    if weights is None:
        return np.ones(count)
    weights = np.full(count, weights) if isinstance(weights, Real) else weights
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must hold one number for each of the {count} rows. Got shape {weights.shape}.")
    if weights.min() < 0:
        raise ValueError("Negative values in sample_weight have no meaning for this estimator.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to fit.")
    return weights


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels, and each row's position among them."""
    if y.dtype.kind not in "biu":
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if y.dtype.kind in "biu" and 2 * len(classes) > len(y):
        check_classification_targets(y)  # Of integers, it can only warn that they look like a regression's.
    return classes, codes


def class_weights(class_weight: Any, classes: np.ndarray, y: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """`totals` has the sample weight of each class, which "balanced" evens out as it would repeated rows."""
    if class_weight is None:
        return np.ones(len(classes))
    if class_weight == "balanced":
        return np.divide(totals.sum() / np.count_nonzero(totals), totals, out=np.zeros(len(totals)), where=totals > 0)
    weights = compute_class_weight(class_weight, classes=classes, y=y)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"Each class weight must be a finite number, 0 or more. Got {class_weight!r}.")
    return weights


def by_class(codes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have weight, sorted by class; the classes among them; and where each class starts."""
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    present, starts = np.unique(codes[rows], return_index=True)
    if len(present) < 2:
        which = "" if len(rows) == len(codes) else " among the rows that have weight"
        raise ValueError(f"The number of classes has to be greater than one; got {len(present)} class{which}.")
    return rows, present, np.append(starts, len(rows))


def _variance(X: Any, weights: np.ndarray) -> float:
    """The variance of all entries, with each row counted as often as its weight."""
    share = weights / (weights.sum() * X.shape[1])
    mean = float((share @ X).sum())
    if sparse.issparse(X):
        stored = np.diff(X.indptr)
        return float(np.repeat(share, stored) @ (X.data - mean) ** 2 + share @ (X.shape[1] - stored) * mean**2)
    batches = spans(len(X), 1 + 2**16 // X.shape[1])
    return sum(float(share[rows] @ np.square(X[rows] - mean).sum(axis=1)) for rows in batches)


def make_kernel(estimator: Any, gamma: Any, X: Any, weights: np.ndarray) -> Kernel:
    name = "precomputed" if callable(estimator.kernel) else estimator.kernel
    if name == "precomputed" or (name == "linear" and isinstance(gamma, str)):
        return Kernel(name)
    if gamma == "scale":
        with np.errstate(over="ignore"):
            variance = _variance(X, weights) if X.max() > X.min() else 0.0
        gamma = 1 / (X.shape[1] * variance) if variance > 1e-300 else 1.0
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    return Kernel(name, float(gamma), int(estimator.degree), float(estimator.coef0))
