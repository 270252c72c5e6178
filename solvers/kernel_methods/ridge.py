"""Kernel ridge regression."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array

from solvers.kernel_methods.base import KernelChoice, KernelMethod
from solvers.least_squares.linear import Ridge, penalties
from solvers.svm import inputs
from solvers.svm.compiled import read_only
from solvers.svm.extended import EPS

_WORST_CONDITION = 1e-3 / EPS


class KernelRidge(MultiOutputMixin, RegressorMixin, KernelMethod):
    """Minimise Σᵢ sᵢ(yᵢ − f(xᵢ))² + α‖w‖², with no intercept (Saunders, Gammerman and Vovk, 1998).

    Parameters
    ----------
    alpha : α ≥ 0, or one for each target.
    kernel, gamma, degree, coef0 : as in `SVC`, with the defaults of scikit-learn's `KernelRidge`. None is "auto".

    Attributes
    ----------
    dual_coef_ : β in f(x) = Σ βᵢK(x, xᵢ), in the shape of y.
    coef_ : w, for the linear kernel.
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        kernel: KernelChoice = "linear",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._checked(X, y, multi_output=True)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        Y, weights = y.reshape(len(y), -1), inputs.sample_weights(sample_weight, len(y))
        alphas, self._primal = penalties(self.alpha, Y.shape[1]), None
        if self.kernel == "linear" and alphas.all():
            # XXᵀ would square the condition number, and take n² numbers where X has n·d.
            self._primal = Ridge(alphas, fit_intercept=False).fit(X, Y, weights).coef_.reshape(Y.shape[1], -1)
            self.dual_coef_ = read_only((weights[:, None] * (Y - X @ self._primal.T) / alphas).reshape(y.shape))
            return self
        training, gram = self._gram(X, weights, shift=False)
        roots, matrix = np.sqrt(weights[training.rows, None]), gram.entries
        matrix *= roots
        matrix *= roots.T
        betas = roots * Y[training.rows]
        for alpha in np.unique(alphas):
            betas[:, alphas == alpha] = roots * _solve_shifted(matrix, alpha, betas[:, alphas == alpha])
        self.dual_coef_ = self._keep(training, gram, betas.T, np.zeros(len(alphas))).T.reshape(y.shape)
        return self

    def predict(self, X: Any) -> np.ndarray:
        primal = getattr(self, "_primal", None)
        values = self._values(X) if primal is None else inputs.new_data(self, X) @ primal.T
        return values[:, 0] if self.dual_coef_.ndim == 1 else values

    @property
    def coef_(self) -> np.ndarray:
        """w, for the linear kernel."""
        primal = getattr(self, "_primal", None)
        coef = self._linear_coef() if primal is None else read_only(primal)
        return coef[0] if self.dual_coef_.ndim == 1 else coef

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dual_coef_")


def _solve_shifted(matrix: np.ndarray, alpha: float, right: np.ndarray) -> np.ndarray:
    """(matrix + αI)⁺·right: by Cholesky's factor, or by eigenvectors where that is singular or indefinite."""
    scales = np.sqrt(np.abs(matrix.diagonal()) + alpha)[:, None]
    if scales.all():
        shifted = matrix / scales
        shifted /= scales.T
        shifted[np.diag_indices(len(matrix))] += alpha / scales[:, 0] ** 2
        norm = linalg.norm(shifted.T, 1, check_finite=False)
        factor, failed = linalg.lapack.dpotrf(shifted.T, overwrite_a=True, clean=False)
        if not failed and linalg.lapack.dpocon(factor, norm)[0] * _WORST_CONDITION > 1:
            return linalg.cho_solve((factor, False), right / scales, check_finite=False) / scales
    values, vectors = linalg.eigh(matrix)
    kept = np.abs(values + alpha) > 4 * np.sqrt(len(matrix)) * EPS * np.abs(values).max()
    if alpha and np.abs(values + alpha).min() * _WORST_CONDITION < np.abs(values).max():
        message = f"alpha={alpha:g} is lost to rounding beside this kernel, so the fit is inexact. Scale the features."
        warnings.warn(message, linalg.LinAlgWarning, stacklevel=3)
    return vectors[:, kept] @ (vectors[:, kept].T @ right / (values[kept, None] + alpha))
