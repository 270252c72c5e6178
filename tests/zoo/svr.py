"""Support vector regression, right and wrong. α is signed: the prediction is Kα + b."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tests.zoo.catalogue import correct, planted
from tests.zoo.parts import SMO, SecondOrderSMO, gram, interior_point, svr_dual


@correct("svr")
def svr_smo(X, y, C, epsilon=0.1, kernel="linear", gamma=1.0):
    smo, beta = svr_dual(gram(X, X, kernel, gamma), y, C, epsilon, SecondOrderSMO)
    return beta, smo.intercept()


@correct("svr")
class InteriorPointSVR(RegressorMixin, BaseEstimator):
    def __init__(self, C=1.0, epsilon=0.1, kernel="linear", gamma=1.0):
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma

    def _solve(self, K, y):
        n, level = len(y), y.mean()
        demand = np.concatenate([y - level, level - y]) - self.epsilon
        alpha, b = interior_point(np.tile(K, (2, 2)), np.repeat([1.0, -1.0], n), self.C, demand)
        return alpha[:n] - alpha[n:], b + level

    def fit(self, X, y):
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        beta, b = self._solve(gram(X, X, self.kernel, self.gamma), y.astype(float))
        self.support_, self.support_vectors_ = np.arange(len(y)), X
        self.dual_coef_, self.intercept_ = beta[None], np.array([b])
        return self

    def predict(self, X):
        check_is_fitted(self)
        K = gram(validate_data(self, X, dtype=float, reset=False), self.support_vectors_, self.kernel, self.gamma)
        return K @ self.dual_coef_[0] + self.intercept_[0]


@planted("svr", "b")
def svr_b_forgets_epsilon(X, y, C, epsilon=0.1):
    smo, beta = svr_dual(X @ X.T, y, C, epsilon, SecondOrderSMO)
    free = (beta != 0) & (np.abs(beta) < C)
    return beta, np.mean((y - X @ (beta @ X))[free]) if free.any() else smo.intercept()


@planted("svr", "b")
def svr_b_is_mean_residual(X, y, C, epsilon=0.1):
    w = svr_dual(X @ X.T, y, C, epsilon, SecondOrderSMO)[1] @ X
    return {"w": w, "b": np.mean(y - X @ w)}


@planted("svr", "problem")
def svr_epsilon_as_full_width(X, y, C, epsilon=0.1, kernel="linear", gamma=1.0):
    smo, beta = svr_dual(gram(X, X, kernel, gamma), y, C, epsilon / 2, SecondOrderSMO)
    return beta, smo.intercept()


@planted("svr", "crash", "every point inside the tube")
def svr_needs_a_support_vector(K, y, C, epsilon=0.1):
    smo, beta = svr_dual(K, y, C, epsilon, SecondOrderSMO)
    first = np.flatnonzero(smo.alpha)[0]
    return beta, smo.F[first] if smo.free()[first] else smo.intercept()


@planted("svr", "early", "many iterations")
def svr_steps_limited_by_n(X, y, C, epsilon=0.1):
    class Limited(SMO):
        def select(self):
            return super().select() if self.steps < 10 * len(self.y) else None

    smo, beta = svr_dual(X @ X.T, y, C, epsilon, Limited)
    return beta, smo.intercept()


@planted("svr", "problem", "targets whose spread is not 1")
class StandardisesTargets(InteriorPointSVR):
    def _solve(self, K, y):
        spread = y.std() or 1.0
        beta, b = super()._solve(K, y / spread)
        return beta * spread, b * spread
