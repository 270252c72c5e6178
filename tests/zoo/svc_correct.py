"""Correct classifiers, by different algorithms and in different return styles."""

from collections import namedtuple
from types import SimpleNamespace

import numpy as np

from tests.zoo.catalogue import correct
from tests.zoo.estimators import KernelClassifier
from tests.zoo.parts import SMO, SecondOrderSMO, SweepingSMO, gram, interior_point

Model = namedtuple("Model", "support_vectors support_labels alphas b")


@correct("svc")
def maximal_violating_pair(K, y, C):
    return SMO(K, y, C).solve()


@correct("svc")
def second_order_smo(X, y, C, kernel="linear", gamma=1.0):
    return SecondOrderSMO(gram(X, X, kernel, gamma), y, C).solve()


@correct("svc")
def random_sweeps(X, y, C):
    """Uses the global generator, prints a lot, and returns `np.matrix` columns."""

    class Chatty(SweepingSMO):
        def step(self, i, j):
            print(f"pair {i}, {j} changed")
            super().step(i, j)

    alpha, b = Chatty(X @ X.T, y, C).solve()
    return np.asmatrix(alpha).T, np.asmatrix(b)


@correct("svc")
def pure_python(X, y, C):
    X, y, n = X.tolist(), y.tolist(), len(y)
    K = [[sum(a * b for a, b in zip(u, v, strict=True)) for v in X] for u in X]
    beta, wants = [0.0] * n, list(y)
    low, high = [min(0.0, C * label) for label in y], [max(0.0, C * label) for label in y]
    while True:
        i = max((k for k in range(n) if beta[k] < high[k]), key=wants.__getitem__)
        j = min((k for k in range(n) if beta[k] > low[k]), key=wants.__getitem__)
        if wants[i] - wants[j] < 1e-3:
            return [abs(value) for value in beta], (wants[i] + wants[j]) / 2
        eta = K[i][i] + K[j][j] - 2 * K[i][j]
        t = min(high[i] - beta[i], beta[j] - low[j])
        if eta > 0:
            t = min(t, (wants[i] - wants[j]) / eta)
        beta[i], beta[j] = min(beta[i] + t, high[i]), max(beta[j] - t, low[j])
        wants = [want - t * (K[i][k] - K[j][k]) for k, want in enumerate(wants)]


@correct("svc")
def path_following(X, y, C, kernel="linear", gamma=1.0):
    return interior_point(gram(X, X, kernel, gamma), y, C)


def project(v, low, high):
    """The nearest point of the box whose entries sum to zero."""
    knots = np.sort(np.concatenate([v - low, v - high]))
    knots = knots[np.isfinite(knots)]
    reach = np.abs(v).sum() + np.abs(knots).max()
    knots = np.concatenate([[-2 * reach], knots, [2 * reach]])
    totals = np.clip(v - knots[:, None], low, high).sum(axis=1)
    k = np.argmax(totals <= 0)
    inside = (v - (knots[k - 1] + knots[k]) / 2 > low) & (v - (knots[k - 1] + knots[k]) / 2 < high)
    beta = np.clip(v - (knots[k - 1] + knots[k]) / 2, low, high)
    beta[inside] -= beta.sum() / max(inside.sum(), 1)
    return np.clip(beta, low, high)


@correct("svc")
def projected_gradient(K, y, C):
    """With Nesterov's momentum and restarts."""
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    curvature = np.linalg.norm(K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean(), 2)
    rate = 1 / max(curvature, 1 / C, 1e-300)
    beta = ahead = np.zeros(len(y))
    age = 0
    while True:
        wants = y - K @ beta
        top, bottom = (
            wants[beta < high - 1e-12 * np.abs(beta)].max(),
            wants[beta > low + 1e-12 * np.abs(beta).max()].min(),
        )
        if top - bottom < 1e-3:
            return beta * y, (top + bottom) / 2
        ascent = y - K @ ahead
        new = project(ahead + rate * (ascent - ascent.mean()), low, high)
        age = 0 if (new - ahead) @ (new - beta) < 0 else age + 1
        beta, ahead = new, new + age / (age + 3) * (new - beta)


@correct("svc")
def weights_only(X, y, C):
    mean = X.mean(axis=0)
    alpha, b = SecondOrderSMO((X - mean) @ (X - mean).T, y, C).solve()
    w = (alpha * y) @ (X - mean)
    return {"w": w, "b": b - w @ mean}


@correct("svc")
def interior_point_weights(X, y, C):
    alpha, b = interior_point(X @ X.T, y, C)
    return SimpleNamespace(w=(X.T @ (alpha * y))[:, None], b=b)


@correct("svc")
def support_vectors_only(X, y, C, kernel="linear", gamma=1.0):
    alpha, b = SecondOrderSMO(gram(X, X, kernel, gamma), y, C).solve()
    return Model(X[alpha > 0], y[alpha > 0], alpha[alpha > 0], b)


@correct("svc")
def shuffled_with_lowest_b(K, y, C):
    """Another valid α on each run, and the b at the very end of its range."""
    order = np.random.permutation(len(y))
    smo = SMO(K[np.ix_(order, order)], y[order], C)
    return smo.solve()[0][np.argsort(order)], smo.b_range()[0]


@correct("svc")
class EstimatorSVC(KernelClassifier):
    pass
