"""Degenerate and badly scaled problems, and a judge in 300-bit arithmetic that shares nothing with the solver."""

import flint
import numpy as np

FAMILIES = ("gaussian", "grid", "duplicates", "both labels", "low rank", "one minority", "separable", "mixed scales")


def points(family, rng, n):
    d = int(rng.integers(1, 6))
    X = rng.normal(size=(n, d))
    y = rng.choice([-1.0, 1.0], n)
    if family == "grid":
        X = rng.integers(-2, 3, (n, d)).astype(float)
    elif family == "duplicates":
        X = X[rng.integers(0, max(n // 3, 2), n)]
    elif family == "low rank":
        X = np.outer(X[:, 0], rng.normal(size=d + 2))
    elif family == "one minority":
        y[:] = 1
    elif family == "mixed scales":
        X *= 10.0 ** rng.integers(-3, 4, d)
    y[:2] = 1, -1
    if family in ("separable", "both labels"):
        X[:, 0] = y * (np.abs(X[:, 0]) + 0.1)
    if family == "both labels":
        X[1] = X[0]
    return X, y


def problem(seed, largest=40):
    """X, y and the parameters of an SVC."""
    rng = np.random.default_rng(seed)
    X, y = points(FAMILIES[seed % len(FAMILIES)], rng, int(rng.integers(2, largest + 1)))
    if rng.random() < 0.3:
        X = X + 10.0 ** rng.integers(2, 9)
    if rng.random() < 0.5:
        X = X * 10.0 ** rng.integers(-6, 7)
    kernel = str(rng.choice(["linear", "rbf", "poly"], p=[0.45, 0.4, 0.15]))
    gamma = 10.0 ** rng.integers(-9, 9) if kernel == "rbf" else 1.0
    return X, y, {"C": 10.0 ** rng.integers(-6, 9), "kernel": kernel, "gamma": gamma, "degree": 2, "coef0": 1.0}


def exact_decisions(model, X):
    """Σβ·K + b from the public attributes of a two-class or regression model."""

    def kernel(x, z):
        if model.kernel == "rbf":
            return (-model.gamma_ * sum((a - b) * (a - b) for a, b in zip(x, z, strict=True))).exp()
        inner = sum(a * b for a, b in zip(x, z, strict=True))
        return inner if model.kernel == "linear" else (model.gamma_ * inner + model.coef0) ** model.degree

    with flint.ctx.workprec(300):
        rows = [[flint.arb(value) for value in row] for row in X.tolist()]
        terms = list(zip(model.dual_coef_[0].tolist(), model.support_.tolist(), strict=True))
        intercept = flint.arb(float(model.intercept_[0]))
        return np.array([float(sum((beta * kernel(rows[j], x) for beta, j in terms), intercept)) for x in rows])


def breach(model, X, y, decisions=None):
    """The largest breach of a KKT condition, after checking feasibility. y is ±1 for a classifier."""
    beta = np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    assert np.abs(beta).max() <= model.C
    assert abs(beta.sum()) <= 1e-12 * np.abs(beta).sum()
    error = y - (exact_decisions(model, X) if decisions is None else decisions)
    epsilon = getattr(model, "epsilon", 0.0)
    can_rise, can_fall = beta < model.C, beta > -model.C
    if not hasattr(model, "epsilon"):
        assert (beta * y >= 0).all()
        can_rise, can_fall = can_rise & ((y > 0) | (beta < 0)), can_fall & ((y < 0) | (beta > 0))
    gain, loss = error - np.where(beta >= 0, epsilon, -epsilon), error + np.where(beta <= 0, epsilon, -epsilon)
    return max(gain[can_rise].max(initial=0), -loss[can_fall].min(initial=0))
