"""The kernel perceptron."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar

from solvers.kernel_methods.base import KernelChoice, KernelClassifier
from solvers.svm.compiled import compiled


@compiled
def _sweep(K: np.ndarray, signs: np.ndarray, bias: float, beta: np.ndarray, f: np.ndarray) -> int:
    """One pass over the rows, which keeps f = (K + bias)·β. Returns the number of mistakes."""
    mistakes = 0
    for i in range(len(signs)):
        row, sign = K[i], signs[i]
        if sign * f[i] <= 0:
            mistakes += 1
            beta[i] += sign
            for j in range(len(f)):
                f[j] += sign * (row[j] + bias)
    return mistakes


class KernelPerceptron(KernelClassifier):
    """Go through the rows in order, and add y to βᵢ and to b where y·f(xᵢ) ≤ 0 (Aizerman et al., 1964).

    Parameters
    ----------
    kernel, gamma, degree, coef0 : as in `SVC`.
    fit_intercept : whether b is learnt, or zero.
    max_iter : the most passes. A fit ends with the first pass that makes no mistake.

    Attributes
    ----------
    dual_coef_, intercept_ : β and b for each model. |βᵢ| counts the mistakes on row i.
    n_iter_ : the most passes that any model took.
    """

    def __init__(
        self,
        *,
        kernel: KernelChoice = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        max_iter: int = 1000,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        classes, signs = self._signs(y, np.ones(len(y)))
        training, gram = self._gram(X, np.ones(len(y)), shift=False)
        (betas, values), bias, self.n_iter_ = np.zeros((2, *signs.shape)), float(self.fit_intercept), 0
        models = list(range(len(signs)))
        while models and self.n_iter_ < self.max_iter:
            models = [k for k in models if _sweep(gram.entries, signs[k], bias, betas[k], values[k])]
            self.n_iter_ += 1
        self._keep_classifier(classes, training, gram, betas, bias * betas.sum(axis=1))
        if (signs * values <= 0).any():
            message = f"The perceptron still makes mistakes after max_iter={self.max_iter} passes. If this kernel does"
            warnings.warn(f"{message} not separate the classes, it never settles.", ConvergenceWarning, stacklevel=2)
        return self
