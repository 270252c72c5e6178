"""What SVC and SVR have in common."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from solvers.svm import inputs
from solvers.svm.compiled import read_only
from solvers.svm.decomposition import Settings
from solvers.svm.dual import Measures
from solvers.svm.gram import Gram
from solvers.svm.model import Model, Training
from solvers.svm.pairs import Expansion
from solvers.svm.workers import workers_for


class KernelMachine(BaseEstimator):
    """The parameters that every estimator here reads in the same way."""

    kernel: Any
    tol: float
    cache_size: float
    max_iter: int
    shrinking: bool
    verbose: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def _settings(self) -> Settings:
        budget = min(float(self.cache_size), 2.0**40) * 2**20
        steps = math.inf if self.max_iter < 0 else self.max_iter
        return Settings(float(self.tol), 10 * float(self.tol), budget, steps, self.shrinking)


def unconverged(residual: float, settings: Settings, steps: int) -> ConvergenceWarning:
    cause = (
        f"It stopped at max_iter={settings.max_steps}."
        if steps >= settings.max_steps
        else "C times the largest kernel value is too large for dual coefficients in float64. Scale the features, "
        "lower C, or raise tol."
    )
    return ConvergenceWarning(
        f"The SVM did not converge: its KKT residual is {residual:.2g}, above {settings.tolerance:.2g}. {cause}"
    )


class FittedMachine(KernelMachine):
    """An estimator that ends as one kernel expansion."""

    gamma: Any
    warm_start: bool

    @contextmanager
    def _training(self, X: Any, rows: np.ndarray, weights: np.ndarray) -> Iterator[tuple[Training, Gram]]:
        """The given rows and their Gram matrix, with threads to work on it."""
        kernel = inputs.make_kernel(self, self.gamma, X, weights)
        training = Training.of(X, rows, self.kernel, self._settings().budget)
        kernel.check_range(training.source.reach)
        with workers_for(len(rows) ** 2 * training.source.cost, bool(self.verbose)) as workers:
            yield training, Gram(kernel, training.source, np.arange(len(rows)), workers)

    def _previous(self, others: int, rows: np.ndarray, count: int) -> np.ndarray | None:
        """For a warm start, the last fit's coefficients on these rows, if its data had the same shape."""
        if not (self.warm_start and hasattr(self, "_model") and self.shape_fit_[0] == count):
            return None
        fitted = self._model.expansion.coefficients[0].real
        if len(fitted) != others:
            return None
        coefficients = np.zeros((others, count))
        coefficients[:, self.support_] = fitted
        return coefficients[:, rows]

    def _keep(
        self,
        training: Training,
        gram: Gram,
        bounds: np.ndarray,
        coefficients: np.ndarray,
        measures: np.ndarray,
        sign: int,
    ) -> None:
        """Set the fitted attributes, with a row of `Measures` for each pair.

        `sign` turns the solver's positive class into scikit-learn's.
        """
        support = np.flatnonzero(coefficients.any(axis=0))
        columns = Measures(*measures.T.copy())
        intercepts = np.asarray(columns.intercept)
        expansion = Expansion(
            gram.kernel, np.searchsorted(support, bounds), coefficients[None, :, support], intercepts[None]
        )
        self._model: Model = Model(training, support, expansion)
        self.shape_fit_: tuple[int, ...] = getattr(training.X, "shape", None) or (len(training.X),)
        self.support_: np.ndarray = self._model.support.astype(np.int32)
        self.support_vectors_ = self._model.vectors
        self.dual_coef_ = read_only(sign * expansion.coefficients[0].real)
        self.gamma_ = self._gamma = gram.kernel.gamma
        self._coef = None
        if gram.kernel.name == "linear":
            coef, intercepts = self._model.linear_form()
            self._coef = sign * coef
        self.intercept_ = read_only(sign * intercepts)
        self._keep_measures(columns, gram.semidefinite())

    def _keep_measures(self, measures: Measures, semidefinite: bool) -> None:
        self.kkt_residual_ = np.asarray(measures.kkt_residual)
        self.functional_margin_, self.dual_objective_ = measures.functional_margin, measures.objective
        # With an indefinite kernel there is no w, no primal problem, and no proof that a stationary point is the best.
        unknown = np.full(len(self.kkt_residual_), np.nan)
        self.duality_gap_ = measures.duality_gap if semidefinite else unknown
        squares = np.maximum(measures.squared_norm, 0.0)
        norms = np.sqrt(squares) if self._coef is None else np.linalg.norm(self._coef, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            self.margin_ = 1 / (norms if semidefinite else unknown)
            self.geometric_margin_ = self.functional_margin_ * self.margin_

    def _judge(self, steps: np.ndarray, settings: Settings) -> None:
        worst = self.kkt_residual_.argmax()  # NaN counts as the largest.
        self.fit_status_ = int(not self.kkt_residual_[worst] <= settings.tolerance)
        if self.fit_status_:
            warnings.warn(unconverged(self.kkt_residual_[worst], settings, steps[worst]), stacklevel=3)

    @property
    def coef_(self) -> np.ndarray:
        """w, for the linear kernel. It cannot be edited, since predictions come from a more precise form."""
        check_is_fitted(self)
        if self._coef is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        return read_only(self._coef)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")
