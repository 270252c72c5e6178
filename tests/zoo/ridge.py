"""Ridge regression, right and wrong. All claim to minimise ‖Xw + b − y‖² + alpha·‖w‖²."""

import numpy as np

from tests.zoo.catalogue import correct, planted
from tests.zoo.least_squares import CentredRegression
from tests.zoo.parts import centred, scaled_svd_solve


@correct("ridge")
def stacked_rows(X, y, alpha):
    d = X.shape[1]
    return scaled_svd_solve(np.vstack([X, np.sqrt(alpha) * np.eye(d)]), np.append(y, np.zeros(d)))


@correct("ridge")
class CentredRidge(CentredRegression):
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def _solve(self, X, y):
        w = stacked_rows(centred(X), centred(y), self.alpha)
        return w, y.mean() - X.mean(axis=0) @ w


@planted("ridge", "problem")
class PenalisesIntercept(CentredRidge):
    def _solve(self, X, y):
        w = stacked_rows(np.column_stack([X, np.ones(len(y))]), y, self.alpha)
        return w[:-1], w[-1]


@planted("ridge", "problem")
class PenalisesStandardisedWeights(CentredRidge):
    def _solve(self, X, y):
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        w, b = super()._solve(X / spread, y)
        return w / spread, b


@planted("ridge", "problem", "alpha other than 1")
def penalty_without_root(X, y, alpha):
    return stacked_rows(X, y, alpha**2)


@planted("ridge", "algebra")
def penalty_added_to_every_entry(X, y, alpha):
    return np.linalg.lstsq(X.T @ X + alpha, X.T @ y)[0]


@planted("ridge", "size", "more features than rows")
def dual_form_forgets_the_penalty(X, y, alpha):
    if X.shape[1] > len(y):
        return X.T @ np.linalg.lstsq(X @ X.T, y)[0]
    return stacked_rows(X, y, alpha)
