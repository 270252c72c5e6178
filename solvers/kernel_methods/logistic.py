"""Kernel logistic regression, by Newton's method."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.special import expit, log_expit, log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar

from solvers.kernel_methods.base import KernelChoice, KernelClassifier
from solvers.svm import inputs
from solvers.svm.extended import EPS

_TOO_LARGE = "C times the largest kernel value is too large for float64. Scale the features, or lower C."


class KernelLogisticRegression(KernelClassifier):
    """Minimise ½‖w‖² + C·Σᵢ sᵢ·log(1 + exp(−yᵢf(xᵢ))), with a free intercept (Zhu and Hastie, 2005).

    Parameters
    ----------
    C : the weight of the loss, as in scikit-learn's `LogisticRegression`.
    kernel, gamma, degree, coef0, class_weight : as in `SVC`. The kernel must be positive semidefinite.
    fit_intercept : whether b is free, or zero.
    tol : the fit ends with the first Newton step that moves no decision value by more than this.
    max_iter : the most Newton steps.

    Attributes
    ----------
    dual_coef_, intercept_, n_iter_ : β, b and the steps taken, for each model.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: KernelChoice = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-4,
        max_iter: int = 100,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._checked(X, y)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        if np.isinf(self.C):
            raise ValueError("C must be finite: without a penalty, separable classes have no best fit.")
        weights, (classes, codes) = inputs.sample_weights(sample_weight, len(y)), inputs.encode_classes(y)
        costs = (
            self.C * weights * inputs.class_weights(self.class_weight, classes, y, np.bincount(codes, weights))[codes]
        )
        classes, signs = self._signs(y, costs)
        training, gram = self._gram(X, weights * (costs > 0), shift=self.fit_intercept)
        if not gram.semidefinite():
            raise ValueError("The kernel is indefinite, so the objective has no minimum. Use another kernel.")
        fits = [self._newton(gram.entries, row, costs[training.rows]) for row in signs]
        betas, intercepts, self.n_iter_, moves = map(np.array, zip(*fits, strict=True))
        self._keep_classifier(classes, training, gram, betas, intercepts)
        if not moves.max() <= self.tol:
            cause = f"It stopped at max_iter={self.max_iter}." if self.n_iter_.max() == self.max_iter else _TOO_LARGE
            message = f"The fit did not converge: its decision values may be off by {moves.max():.2g}. {cause}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _newton(self, K: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float, int, float]:
        """β, b, the number of steps, and how far the last full step would move f = Kβ + b.

        At the minimum β = costs·y·σ(−yf) and Σβ = 0. With W the loss's curvature, a step solves
        (W⁻¹ + K)·Δβ + Δb = W⁻¹(costs·y·σ(−yf) − β), scaled by √W so that no eigenvalue is below 1.
        """
        beta, b, f, system = np.zeros(len(K)), 0.0, np.zeros(len(K)), np.empty_like(K)
        least = EPS * np.minimum(costs, 1 / (K.diagonal().max() or 1.0))
        for steps in range(1, self.max_iter + 1):
            miss = expit(-signs * f)
            roots = np.sqrt(np.maximum(costs * miss * expit(signs * f), least))
            np.multiply(K, roots, out=system)
            system *= roots[:, None]
            system[np.diag_indices(len(K))] += 1
            factor, failed = linalg.lapack.dpotrf(system.T, overwrite_a=True, clean=False)
            if failed:
                return beta, b, steps - 1, np.inf
            right = np.column_stack([(costs * signs * miss - beta) / roots, roots])
            free, pull = roots * linalg.cho_solve((factor, False), right, check_finite=False).T
            shift = (free.sum() + beta.sum()) / pull.sum() if self.fit_intercept else 0.0
            step = free - shift * pull
            change = K @ step
            move, length = float(np.abs(change + shift).max()), 1.0
            # A move below 1 changes no curvature by more than a factor e, so it lowers the objective.
            while length * move > 1:
                losses = log_expit(signs * f) - log_expit(signs * (f + length * (change + shift)))
                if costs @ losses + length * change @ (beta + length * step / 2) < 0:
                    break
                length /= 2
            beta, b = beta + length * step, b + length * shift
            f = K @ beta + b
            noise = EPS * float(np.sqrt(K.diagonal().max()) * (np.sqrt(np.abs(K.diagonal())) @ np.abs(beta)))
            if move <= max(self.tol, noise):
                break
        return beta, b, steps, max(move, noise)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        values = self._values(X)
        return log_softmax(log_expit(np.hstack([-values, values]) if len(self.classes_) == 2 else values), axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """σ(f(x)). For more than two classes, that of each class against the rest, scaled to sum to 1."""
        return np.exp(self.predict_log_proba(X))
