"""Least squares over w ≥ 0, by Lawson and Hanson's active-set method ("Solving Least Squares Problems", 1974).

SciPy's `nnls` only proposes the first support: some of its releases stop short, or raise, on small problems. Each
support is solved to the last bit, and the gradient in double-double says whether a column is missing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize

from solvers.least_squares import dense
from solvers.least_squares.design import EPSILON, Design
from solvers.least_squares.loops import Array


def solve(design_of: Callable[[Any], Design], y: Array, stable: bool) -> Array:
    """The coefficients, with the intercept last. `design_of` gives the design on the chosen columns."""
    design = design_of(slice(None))
    (scaled,), (unit,), (mean,), centred = dense.standardise_targets(design, y[:, None])
    A = design.matrix()
    reach = np.abs(A).max(axis=0) * np.sqrt(len(A))

    def fit(support: np.ndarray) -> Array:
        coefficients = np.zeros((2, len(support) + 1))
        solution = dense.solve(design_of(support), y[:, None], stable=stable)
        coefficients[:, np.append(support, True)] = solution.coefficients[0]
        return coefficients

    def missing(coefficients: Array) -> np.ndarray:
        """The columns at zero along which the objective falls by more than rounding explains, steepest first."""
        v = np.column_stack([coefficients[:, :-1] * unit / design.unit, [mean, 0.0]])
        slopes = design.descent(scaled, v)[:-1] / np.where(reach > 0, reach, np.inf)
        columns = np.flatnonzero((v[0, :-1] == 0) & (slopes > EPSILON * (v[0, :-1] @ reach + EPSILON)))
        return columns[np.argsort(-slopes[columns])]

    support = _proposal(A, centred[:, 0], design.penalty)
    while ((best := fit(support))[0, :-1] < 0).any():
        support &= best[0, :-1] >= 0
    # Each move lowers the objective, so only rounding could bring a support back.
    tried: set[bytes] = set()
    while True:
        for column in missing(best):
            support = best[0, :-1] > 0
            support[column] = True
            if support.tobytes() not in tried:
                tried.add(support.tobytes())
                if (trial := fit(support))[0, column] > 0:
                    best = _retreat(fit, best[0, :-1], trial)
                    break
        else:
            return best[0]


def _proposal(A: Array, y: Array, penalty: Array) -> np.ndarray:
    if penalty.any():
        A, y = np.vstack([A, np.diag(np.sqrt(penalty))]), np.append(y, np.zeros(len(penalty)))
    try:
        return optimize.nnls(A, y, maxiter=30 * A.shape[1])[0] > 0
    except (RuntimeError, np.linalg.LinAlgError):
        return np.zeros(A.shape[1], bool)


def _retreat(fit: Callable[[np.ndarray], Array], w: Array, trial: Array) -> Array:
    """Go from the feasible w towards `trial`, and drop each column that reaches zero, until the fit is feasible."""
    while len(negative := np.flatnonzero(trial[0, :-1] < 0)):
        shares = w[negative] / (w[negative] - trial[0, negative])
        w = np.maximum(w + shares.min() * (trial[0, :-1] - w), 0.0)
        w[negative[shares.argmin()]] = 0.0
        trial = fit(w > 0)
    return trial
