"""A training set as the solver sees it, and the fitted model that comes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from solvers.svm import extended
from solvers.svm.gram import spans
from solvers.svm.inputs import count_rows
from solvers.svm.kernels import Kernel
from solvers.svm.pairs import Expansion, has_clear_winner, pair_number
from solvers.svm.points import Frame, Matrix, Points
from solvers.svm.rough import RoughDistances
from solvers.svm.sources import DEAR, Computed, Source, Stored, gather
from solvers.svm.workers import workers_for

_ROUGH_ROWS, _ROUGH_ERROR = 500, 0.3
"""Float32 pays from this many rows, while the bound on the error of its decision values is below this."""
_ASYMMETRY = 1e-5
"""What a kernel matrix made in float32 may show, as a share of its largest entry."""


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Rows of a matrix or a frame, or items of a list: a callable kernel may work on strings or graphs."""
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


def call_kernel(function: Callable[[Any, Any], Any], left: Any, right: Any) -> np.ndarray:
    values, shape = function(left, right), (count_rows(left), count_rows(right))
    values = np.ascontiguousarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float64)
    if values.shape != shape:
        raise ValueError(f"The kernel function must return a matrix of shape {shape}, not {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("The kernel function returned NaN or infinity.")
    return values


def _given_source(matrix: np.ndarray, rows: np.ndarray) -> Stored:
    """The symmetric part of the user's matrix, which is all that βᵀKβ depends on."""
    matrix = gather(matrix, rows, rows, np.empty((len(rows), len(rows))))
    reach = float(max(matrix.max(), -matrix.min()))
    parts = spans(len(matrix), 256)
    for k, top in enumerate(parts):
        for side in parts[k:]:
            difference = matrix[side, top].T - matrix[top, side]
            if difference.any():
                if np.abs(difference).max() > _ASYMMETRY * reach:
                    raise ValueError("The kernel matrix is not symmetric: K[i, j] must equal K[j, i].")
                matrix[top, side] += difference / 2
                matrix[side, top] = matrix[top, side].T
    return Stored(matrix, reach)


@dataclass(frozen=True)
class Training:
    """Some rows of X, in the given order."""

    X: Any
    rows: np.ndarray
    source: Source
    frame: Frame | None = None
    function: Callable[[Any, Any], Any] | None = None

    @classmethod
    def of(cls, X: Any, rows: np.ndarray, kernel: Any, budget: float, shift: bool = True) -> "Training":
        """`kernel` is a name or a function. `shift` lets the linear kernel move the origin."""
        if callable(kernel):
            return cls(X, rows, _given_source(call_kernel(kernel, X, X), rows), function=kernel)
        if kernel == "precomputed":
            return cls(X, rows, _given_source(X, rows))
        frame, points = Frame.fitted(X, rows, Kernel(kernel), budget, shift)
        return cls(X, rows, Computed(points, points, distances=kernel == "rbf"), frame)


class Model:
    """Decision values for new rows, a batch at a time, so that memory does not grow with their number."""

    def __init__(self, training: Training, support: np.ndarray, expansion: Expansion) -> None:
        """`support` holds positions in the training set, and `expansion` their coefficients."""
        self.expansion, self.frame, self._function = expansion, training.frame, training.function
        self.support = training.rows[support]
        self._X = training.X if self._function else None
        given = self.frame is None and self._function is None
        self.vectors = np.empty((0, 0)) if given else take_rows(training.X, self.support)
        self.weights: Matrix = None
        """For the linear kernel, w of each pair, in the frame."""
        self._points: Points | None = None
        if isinstance(training.source, Computed):
            if expansion.kernel.name == "linear":
                self.weights = self._weights(training.source.right.data, support)
            else:
                self._points = training.source.right.take(support)

    def _weights(self, points: Matrix, support: np.ndarray) -> np.ndarray:
        """w = Σβx, summed in double-double: at a large C nearly all of it cancels."""
        coefficients, bounds = self.expansion.coefficients, self.expansion.bounds
        models, others, rows = np.nonzero(coefficients)
        own = np.searchsorted(bounds, rows, side="right") - 1
        pairs = pair_number(np.minimum(own, others), np.maximum(own, others + 1), len(bounds) - 1)
        totals = np.zeros((self.expansion.intercepts.size, points.shape[1]), complex)
        places = models * self.expansion.intercepts.shape[1] + pairs
        extended.add_terms(totals, places, coefficients[models, others, rows], points, support[rows])
        return totals.real.copy()

    def linear_form(self) -> tuple[np.ndarray, np.ndarray]:
        """w and b of each pair, in the user's coordinates."""
        assert self.frame is not None
        coef = np.zeros((len(self.weights), len(self.frame.origin)))
        coef[:, self.frame.varying] = self.weights[:, :-1]
        return coef, self.expansion.intercepts.ravel() - coef @ self.frame.origin

    def decide(self, X: Any, reduce: Callable[[np.ndarray], np.ndarray], winners: bool = False) -> np.ndarray:
        """`reduce` of the decision values: a row for each of X, and a column for each pair of each model.

        `winners` says that of a row in which one class wins all its pairs, `reduce` needs no more than that.
        """
        if self._function is not None:
            X = call_kernel(self._function, X, self._X)
        count, pairs = X.shape[0], self.expansion.intercepts.size
        features = 1 if self.frame is None else len(self.frame.varying) + 1
        width = max(pairs, features if self.frame is not None and self.frame.dense else len(self.support), 1)
        batch = int(np.clip(2**21 // width, 16, 640 if self.weights is None else 8192))
        terms = pairs if self.weights is not None else len(self.support)
        rough = self._rough() if winners and count >= _ROUGH_ROWS else None

        def finish(span: slice) -> np.ndarray:
            with np.errstate(over="ignore", invalid="ignore"):
                decisions = self._batch(X[span], rough)
            if not np.isfinite(decisions).all():
                raise ValueError("The decision values of these rows overflow float64. Scale them as in training.")
            return reduce(decisions)

        with workers_for(count * terms * (features + 8)) as workers:
            return np.concatenate(workers.map(finish, spans(count, batch)))

    def _rough(self) -> RoughDistances | None:
        """Float32, if it saves much and is accurate enough to settle most labels."""
        points, kernel = self._points, self.expansion.kernel
        if kernel.name != "rbf" or points is None or points.integral or sparse.issparse(points.data):
            return None
        if min(points.data.shape) < DEAR or np.iscomplexobj(self.expansion.coefficients):
            return None
        rough = RoughDistances(points)
        return rough if rough.error(kernel.gamma) * self.expansion.masses().mean() < _ROUGH_ERROR else None

    def _batch(self, X: Any, rough: RoughDistances | None) -> np.ndarray:
        rows, columns = np.arange(X.shape[0]), np.arange(len(self.support))
        source: Source
        if not len(columns):
            return np.tile(self.expansion.intercepts.ravel(), (len(rows), 1))
        if self.frame is None:
            source = Stored(np.ascontiguousarray(X[:, self.support], dtype=np.float64), np.inf)
        else:
            points = self.frame.place(X.astype(float) if sparse.issparse(X) else np.ascontiguousarray(X, float), rows)
            if self._points is None:
                return points.data @ self.weights.T + self.expansion.intercepts.ravel()
            if rough is not None:
                source, errors = rough.against(points, self.expansion.kernel.gamma)
                decisions, classes = (
                    self.expansion.evaluate(source, rows, columns)[:, 0],
                    len(self.expansion.bounds) - 1,
                )
                unclear = np.flatnonzero(
                    ~has_clear_winner(decisions, np.outer(errors, self.expansion.masses()), classes)
                )
                if len(unclear):
                    decisions[unclear] = self._batch(X[unclear], None)
                return decisions
            source = Computed(points, self._points, distances=self.expansion.kernel.name == "rbf")
        return self.expansion.evaluate(source, rows, columns).reshape(len(rows), -1)
