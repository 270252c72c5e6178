"""Hard problems, and their objectives in mpmath at 150 digits: a judge that shares no code with verify.problems."""

import mpmath
import numpy as np

from verify.problems import SVC, SVR, Kernel

mp = mpmath.mp.clone()
mp.dps = 150

FAMILIES = (
    "gaussian",
    "separable",
    "duplicates",
    "both labels",
    "grid",
    "low rank",
    "mixed scales",
    "offset",
    "minority",
)


def hard_data(family, rng, largest=40):
    n, d = int(rng.integers(2, largest + 1)), int(rng.integers(1, 7))
    X = rng.normal(size=(n, d))
    y = rng.choice([-1.0, 1.0], n)
    if family == "grid":
        X = rng.integers(-2, 3, (n, d)).astype(float)
    if family == "low rank":
        X = X[:, :1] @ rng.normal(size=(1, d + 1))
    if family == "duplicates":
        X = X[rng.integers(0, n // 3 + 1, n)]
    if rng.random() < 0.5:
        y = np.where(X[:, 0] > np.median(X[:, 0]), 1.0, -1.0)
    if family == "minority":
        y[:] = -1
    y[:2] = (1, -1) if np.ptp(y) == 0 or family == "both labels" else y[:2]
    if family == "both labels":
        X[1] = X[0]
    if family == "separable":
        X[:, 0] += 3 * y
    if family == "mixed scales":
        return X * 10.0 ** rng.integers(-6, 7, d), y
    return (X + 1e4 * (family == "offset")) * 10.0 ** rng.choice([-6, -3, 0, 0, 3, 6]), y


def hard_problem(family, seed, regression=False, largest=40):
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    X, y = hard_data(family, rng, largest)
    C = 10.0 ** rng.choice([-6, -3, 0, 2, 5, 8])
    kernel = Kernel("rbf", 10.0 ** rng.choice([-9, -5, -2, 0, 3, 8])) if rng.random() < 0.45 else Kernel()
    if regression:
        return SVR(X, y + rng.normal(size=len(y)) / 3, C, kernel, epsilon=rng.choice([0, 0.1, 0.1, 5]))
    return SVC(X, y, C, kernel)


def numbers(values):
    return [mp.mpf(float(value)) for value in np.ravel(values)]


def kernel_value(kernel, x, z):
    gamma = mp.mpf(1 / len(x) if kernel.gamma is None else kernel.gamma)
    if kernel.name == "rbf":
        exponent = gamma * mp.fsum((a - b) ** 2 for a, b in zip(x, z, strict=True))
        return mp.exp(-exponent) if exponent < 1e4 else mp.zero
    if kernel.name == "linear":
        return mp.fdot(x, z)
    argument = gamma * mp.fdot(x, z) + kernel.coef0
    return argument**kernel.degree if kernel.name == "poly" else mp.tanh(argument)


def expansion(kernel, X, coef):
    rows, coef = [numbers(row) for row in X], numbers(coef)
    if kernel.name == "precomputed":
        return [mp.fdot(row, coef) for row in rows]
    return [mp.fsum(c * kernel_value(kernel, x, z) for c, z in zip(coef, rows, strict=True) if c) for x in rows]


def objectives(problem, alpha, b):
    """The primal and the dual, as the textbooks write them."""
    y, C = numbers(problem.y), numbers(problem.caps)
    coef = alpha * problem.y if isinstance(problem, SVC) else alpha
    g = expansion(problem.kernel, problem.X, coef)
    half_norm = mp.fdot(numbers(coef), g) / 2
    if isinstance(problem, SVC):
        losses = [max(0, 1 - label * (value + b)) for label, value in zip(y, g, strict=True)]
        return half_norm + mp.fdot(C, losses), mp.fsum(numbers(alpha)) - half_norm
    losses = [max(0, abs(target - value - b) - problem.epsilon) for target, value in zip(y, g, strict=True)]
    dual = mp.fdot(y, numbers(alpha)) - problem.epsilon * mp.fsum(numbers(np.abs(alpha))) - half_norm
    return half_norm + mp.fdot(C, losses), dual


def true_gap(problem, alpha, b):
    primal, dual = objectives(problem, alpha, b)
    return float(abs(primal - dual) / primal) if primal else float(abs(dual))
