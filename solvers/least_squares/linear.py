"""LinearRegression and Ridge, with scikit-learn's parameters and attributes."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import linalg
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from solvers.least_squares import dense, nonnegative, sparse
from solvers.least_squares.design import Design
from solvers.least_squares.loops import Array


class LeastSquaresRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """What the least-squares estimators share: their input, and the shapes of their attributes."""

    fit_intercept: bool

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Array, Array]:
        """X, the targets as columns, and the weights, without the rows of weight zero."""
        for name in ("fit_intercept", "copy_X", "positive"):
            check_scalar(getattr(self, name, True), name, (bool, np.bool_))
        # The first pass over a dense X finds NaN and infinity at no extra cost.
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=np.float64, ensure_all_finite=issparse(X), multi_output=True
        )
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        weights = _weights(sample_weight, len(y))
        if not weights.all():
            assert_all_finite(X, input_name="X")
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        return X, y, weights

    def _store(self, coefficients: Array, flat: bool) -> None:
        """Set the attributes from one row for each target, with the intercept last."""
        dense.refuse_overflow(coefficients)
        self.coef_ = coefficients[0, :-1] if flat else coefficients[:, :-1]
        self.intercept_ = (coefficients[0, -1] if flat else coefficients[:, -1]) if self.fit_intercept else 0.0

    def _store_spectrum(self, solution: dense.Solution, shape: tuple[int, ...]) -> None:
        singular = linalg.svdvals(solution.root, check_finite=False)[: min(shape)] if solution.root.size else []
        self.rank_, self.singular_ = solution.rank, np.pad(singular, (0, min(shape) - len(singular)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _weights(sample_weight: Any, n: int) -> Array:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(n, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n} samples.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and at least one weight must not be zero.")
    return weights


class _LinearModel(LeastSquaresRegressor):
    positive: bool

    def predict(self, X: Any) -> Array:
        """⟨x, w⟩ + b for each row of X."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse=["csr", "csc", "coo"], dtype=np.float64, reset=False)
        return X @ self.coef_.T + self.intercept_

    def _minimise(
        self,
        X: Any,
        Y: Array,
        weights: Array,
        alpha: float,
        *,
        threads: int | None = None,
        max_iter: int | None = None,
        stable: bool = False,
    ) -> tuple[Array, dense.Solution | None, list[int]]:
        """The coefficients, the dense solution if there is one, and the iterations for each target if there is not."""
        direct = self.positive or stable
        if issparse(X) and (not sparse.is_small(X) or (not direct and sparse.is_easy(X, weights, alpha))):
            if direct:
                raise ValueError("positive=True and solver='svd' need a dense X, and this sparse one is too large.")
            fits = [sparse.solve(csr_array(X), y, weights, self.fit_intercept, alpha, max_iter) for y in Y.T]
            return np.array([fit[0] for fit in fits]), None, [fit[1] for fit in fits]
        X = X.toarray() if issparse(X) else X

        def design(columns: Any = slice(None)) -> Design:
            return Design(X[:, columns], weights, bool(self.fit_intercept), alpha, threads)

        if not self.positive:
            solution = dense.solve(design(), Y, stable=stable)
            return solution.coefficients[:, 0], solution, []
        return np.array([nonnegative.solve(design, y, stable) for y in Y.T]), None, []


class LinearRegression(_LinearModel):
    """Minimise Σᵢ sᵢ(yᵢ − ⟨xᵢ, w⟩ − b)². Where many w do so, take the shortest.

    Parameters
    ----------
    fit_intercept : whether b is free, or zero.
    copy_X : X is never changed, whichever is given.
    tol : the accuracy asked for. The solver always goes on to the limit of float64. A value above the default would ask
        for scikit-learn's cut-off on singular values, and is refused.
    n_jobs : the most threads to use. None takes as many as BLAS may use.
    positive : whether w must be non-negative.

    Attributes
    ----------
    coef_, intercept_ : w and b, with one row for each target if y has two dimensions.
    rank_, singular_ : of the centred and weighted X. Not set with `positive`, or for a large sparse X.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if check_scalar(self.tol, "tol", Real, min_val=0) > 1e-6:
            raise ValueError(
                f"tol={self.tol} asks for a cut-off on singular values, which this LinearRegression does not have: "
                "it drops only what rounding cannot tell from zero. Use Ridge to damp small singular values."
            )
        threads = None if self.n_jobs is None else effective_n_jobs(check_scalar(self.n_jobs, "n_jobs", Integral))
        X, y, weights = self._training_data(X, y, sample_weight)
        coefficients, solution, _ = self._minimise(X, y.reshape(len(y), -1), weights, 0.0, threads=threads)
        self._store(coefficients, flat=y.ndim == 1)
        for stale in ("rank_", "singular_"):
            self.__dict__.pop(stale, None)
        if solution:
            self._store_spectrum(solution, X.shape)
        return self


class Ridge(_LinearModel):
    """Minimise Σᵢ sᵢ(yᵢ − ⟨xᵢ, w⟩ − b)² + α‖w‖².

    Parameters
    ----------
    alpha : α ≥ 0, or one for each target.
    fit_intercept : whether b is free, or zero. It is never penalised.
    copy_X : X is never changed, whichever is given.
    max_iter : the most LSQR iterations, for a large sparse X.
    tol : the accuracy asked for. The solver always goes on to the limit of float64.
    solver : "auto" and "cholesky" start from the normal equations, and "svd" from an orthogonal factorisation.
        scikit-learn's other solvers are refused.
    positive : whether w must be non-negative.
    random_state : as in scikit-learn, none of these solvers draws random numbers.

    Attributes
    ----------
    coef_, intercept_ : w and b, with one row for each target if there are several.
    n_iter_ : LSQR's iterations for each target. Any other route counts as one.
    solver_ : the route taken: "cholesky", "svd", "nnls" or "lsqr".
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.solver not in ("auto", "cholesky", "svd"):
            raise ValueError(f"solver={self.solver!r} is not available. Use 'auto', 'cholesky' or 'svd'.")
        check_scalar(self.tol, "tol", Real, min_val=0)
        if self.max_iter is not None:
            check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        X, y, weights = self._training_data(X, y, sample_weight)
        Y = y.reshape(len(y), -1)
        alphas = penalties(self.alpha, Y.shape[1])
        coefficients, counts = np.empty((len(alphas), X.shape[1] + 1)), np.empty(len(alphas), dtype=int)
        for alpha in np.unique(alphas):
            chosen = alphas == alpha
            coefficients[chosen], solution, iterations = self._minimise(
                X, Y[:, chosen], weights, alpha, max_iter=self.max_iter, stable=self.solver == "svd"
            )
            counts[chosen] = iterations or 1
        self._store(coefficients, flat=y.ndim == 1)
        if Y.shape[1] == 1:
            self.coef_ = self.coef_.ravel()
        self.n_iter_ = counts
        self.solver_ = solution.method if solution else "lsqr" if iterations else "nnls"
        return self


def penalties(alpha: Any, targets: int) -> Array:
    """One α for each target."""
    alphas = np.ravel(alpha)
    if alphas.dtype.kind not in "iuf" or not (np.isfinite(alphas) & (alphas >= 0)).all():
        raise ValueError(f"alpha must be a finite number that is not negative, but it is {alpha!r}.")
    if len(alphas) not in (1, targets):
        raise ValueError(f"alpha has {len(alphas)} entries, but y has {targets} targets.")
    return np.broadcast_to(alphas.astype(np.float64), targets)
