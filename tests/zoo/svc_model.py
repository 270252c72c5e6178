"""Classifiers that solve their problem well, but not the problem that they were given."""

import numpy as np
from scipy.spatial.distance import cdist

from tests.zoo.catalogue import planted
from tests.zoo.estimators import KernelClassifier
from tests.zoo.parts import SMO, SecondOrderSMO, gram


@planted("svc", "problem", "a support vector at C")
def c_divided_by_n(X, y, C):
    return SecondOrderSMO(X @ X.T, y, C / len(y)).solve()


@planted("svc", "problem", "large C")
def c_capped(K, y, C):
    return SecondOrderSMO(K, y, min(C, 1000.0)).solve()


@planted("svc", "problem")
def penalised_intercept(X, y, C):
    """Dual coordinate descent, with b as the weight of a constant feature."""
    Z = np.column_stack([X, np.ones(len(y))]) * y[:, None]
    alpha, w = np.zeros(len(y)), np.zeros(Z.shape[1])
    for _ in range(20_000):
        slack = Z @ w - 1
        violation = np.maximum(slack * (alpha > 0), -slack * (alpha < C))
        i = np.argmax(violation)
        if violation[i] < 1e-4:
            break
        new = np.clip(alpha[i] - slack[i] / (Z[i] @ Z[i]), 0, C)
        w += (new - alpha[i]) * Z[i]
        alpha[i] = new
    return {"w": w[:-1], "b": w[-1]}


@planted("svc", "problem")
def squared_hinge(X, y, C):
    alpha, b = SecondOrderSMO(X @ X.T + np.eye(len(y)) / (2 * C), y, np.inf).solve()
    return {"w": (alpha * y) @ X, "b": b}


@planted("svc", "problem", "large C")
def jitter_on_the_diagonal(K, y, C):
    return SecondOrderSMO(K + 1e-4 * np.eye(len(y)), y, C).solve()


@planted("svc", "problem", "the Gaussian kernel")
def gamma_taken_as_sigma(X, y, C, kernel="linear", gamma=1.0):
    return SecondOrderSMO(gram(X, X, kernel, 1 / (2 * gamma**2)), y, C).solve()


@planted("svc", "problem", "the Gaussian kernel")
class DistanceNotSquared(KernelClassifier):
    def _gram(self, X, Z):
        return np.exp(-self.gamma * cdist(X, Z)) if self.kernel == "rbf" else super()._gram(X, Z)


@planted("svc", "rounding", "features far from zero")
def single_precision_kernel(X, y, C):
    return SecondOrderSMO((X @ X.T).astype(np.float32).astype(float), y, C).solve()


@planted("svc", "size", "more than 150 points")
def trains_on_a_sample(X, y, C):
    rows = np.sort(np.concatenate([np.flatnonzero(y == label)[:75] for label in (-1, 1)])) if len(y) > 150 else ...
    alpha = np.zeros(len(y))
    alpha[rows], b = SecondOrderSMO(X[rows] @ X[rows].T, y[rows], C).solve()
    return alpha, b


@planted("svc", "size", "more than 128 points")
def cache_slots_collide(K, y, C):
    class Cached(SMO):
        def step(self, i, j):
            t = self.length(i, j)
            self.move(i, t)
            self.move(j, -t)
            self.F -= t * (cache.setdefault(i % 128, K[i]) - cache.setdefault(j % 128, K[j]))

        def select(self):
            return super().select() if len(y) <= 128 or self.steps < 50 * len(y) else None

    cache = {}
    return Cached(K, y, C).solve()


@planted("svc", "size", "more than 16 features")
def feature_blocks_lose_the_tail(X, y, C):
    blocks = [X[:, 16 * k : 16 * k + 16] for k in range(max(1, X.shape[1] // 16))]
    return SecondOrderSMO(sum(block @ block.T for block in blocks), y, C).solve()


@planted("svc", "size", "more than 200 points")
def half_precision_when_large(K, y, C):
    return SMO(K.astype(np.float16).astype(float) if len(y) > 200 else K, y, C).solve()


@planted("svc", "box", "a support vector at C")
def box_a_thousandth_too_wide(K, y, C):
    return SecondOrderSMO(K, y, 1.001 * C).solve()
