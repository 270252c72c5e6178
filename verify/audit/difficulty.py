"""How much work a problem honestly takes, so that running out of iterations is told from a fault."""

import numpy as np

from verify.problems.svm import SVM


def pair_steps(problem: SVM, most: int) -> int:
    """The steps of textbook SMO to a tolerance of 1e-3, or `most` if it needs that many.

    It moves the maximal violating pair (Keerthi et al., 2001), on the multipliers of `problem.constraints`.
    """
    constraints = problem.constraints
    K, sign, point = problem.gram(), constraints.sign, constraints.point
    low, high = np.where(sign > 0, 0.0, -constraints.cap), np.where(sign > 0, constraints.cap, 0.0)
    coef, slope = np.zeros(len(sign)), sign * constraints.demand.mid
    for step in range(most):
        rising, falling = np.where(coef < high, slope, -np.inf), np.where(coef > low, slope, np.inf)
        i, j = rising.argmax(), falling.argmin()
        if not rising[i] - falling[j] > 1e-3:
            return step
        difference = K[point[i]] - K[point[j]]
        curvature = max(difference[point[i]] - difference[point[j]], 1e-100)
        move = min((slope[i] - slope[j]) / curvature, high[i] - coef[i], coef[j] - low[j])
        coef[i] = high[i] if move == high[i] - coef[i] else coef[i] + move
        coef[j] = low[j] if move == coef[j] - low[j] else coef[j] - move
        slope -= move * difference[point]
    return most
