"""Support vector regression."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from solvers.svm import inputs
from solvers.svm.active_set import Unbounded
from solvers.svm.dual import Dual
from solvers.svm.estimator import FittedMachine
from solvers.svm.solve import solve


class SVR(RegressorMixin, FittedMachine):
    """Minimise ½‖w‖² + C·Σ max(0, |y − f(x)| − ε) (Vapnik, 1995).

    Parameters and attributes are those of `sklearn.svm.SVR`, with the differences listed under `solvers.SVC` and these.

    Parameters
    ----------
    tol : float
        In the units of y while its standard deviation is between 1 and 10⁶, and in proportion to it beyond those.

    Attributes
    ----------
    functional_margin_ : array of one value
        ε − max|y − f(x)|: how far inside the tube the worst training point lies.
    """

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 1024,
        verbose: int = False,
        max_iter: int = -1,
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight multiplies its row's C. A row of weight zero is left out."""
        inputs.check_parameters(self, vars(self))
        X, y = inputs.training_data(self, X, y)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        if np.abs(y).max() > 1e150:
            raise ValueError("y holds values so large that their squares overflow float64. Scale it.")
        weights = inputs.sample_weights(sample_weight, len(y))
        rows = np.flatnonzero(weights)
        # The intercept absorbs any offset of y, which would otherwise cost the residuals their digits.
        offset = np.partition(y[rows], len(rows) // 2)[len(rows) // 2]
        dual = Dual.regression(y[rows] - offset, float(self.C) * weights[rows], float(self.epsilon))
        unit = float(np.abs(dual.target).max())
        spread = unit * float((dual.target / unit).std()) if unit else 1.0
        settings = replace(self._settings(), tolerance=self.tol * max(min(spread, 1.0), 1e-6 * spread))
        start = self._previous(1, rows, len(y))
        with self._training(X, rows, weights) as (training, gram):
            try:
                solution = solve(gram, dual, settings, "SVR", None if start is None else start[0])
            except Unbounded:
                message = "No function of this kernel stays within epsilon of every y, so C=inf has no solution."
                raise ValueError(f"{message} Use a finite C or a wider epsilon.") from None
            measures = np.array([solution.measures._replace(intercept=solution.measures.intercept + offset)])
            # One pair whose second class is empty.
            self._keep(training, gram, np.array([0, len(rows), len(rows)]), solution.beta[None], measures, sign=1)
        self.n_support_ = np.array([len(self.support_)], np.int32)
        self.n_iter_ = solution.steps
        self._judge(np.array([solution.steps]), settings)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._model.decide(inputs.new_data(self, X), lambda decisions: decisions[:, 0])
