"""Sequential minimal optimisation with second-order selection (Fan, Chen and Lin, JMLR 6, 2005).

A step raises βᵢ and lowers βⱼ by the same amount. Both loops over the variables are free of branches, so that they
vectorise: a variable at a bound is masked by an infinite offset, and an arg max is the integer maximum of values that
carry their own position in their lowest bits.
"""

import numpy as np

from solvers.svm.compiled import compiled, fma, from_bits, to_bits
from solvers.svm.dual import rescale, rise_offset
from solvers.svm.extended import EPS

_POSITION = (1 << 16) - 1
_MAGNITUDE = (1 << 63) - 1
LARGEST = _POSITION + 1
"""The most variables that `pair_steps` takes."""


@compiled
def _partner(
    row: np.ndarray, diagonal: np.ndarray, residual: np.ndarray, fall: np.ndarray, own: float, gain: float, flat: float
) -> tuple[int, float]:
    """The j whose step with i gains most, slope² / (Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ), and the steepest slope of any j."""
    best = steepest = 0
    for k in range(len(residual)):
        slope = gain - (residual[k] + fall[k])
        curvature = fma(-2.0, row[k], own + diagonal[k])
        curvature = curvature if curvature > flat else flat
        # A slope that is not positive gives a negative integer, which never wins.
        key = (to_bits(slope * abs(slope) / curvature) & ~_POSITION) | k
        best = key if key > best else best
        steepest = to_bits(slope) if to_bits(slope) > steepest else steepest
    return best & _POSITION, from_bits(steepest)


@compiled
def _move(
    residual: np.ndarray, first: np.ndarray, second: np.ndarray, rise: np.ndarray, step: float, level: float
) -> int:
    """Update the residual, and return the variable that now gains most by rising."""
    best = -_MAGNITUDE
    for k in range(len(residual)):
        residual[k] = value = fma(step, second[k] - first[k], residual[k])
        bits = to_bits(value - level + rise[k])
        key = ((bits ^ ((bits >> 63) & _MAGNITUDE)) & ~_POSITION) | k
        best = key if key > best else best
    return best & _POSITION


@compiled
def pair_steps(
    gram: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    epsilon: float,
    flat: float,
    tolerance: float,
    limit: int,
) -> int:
    """Step until the KKT residual is within `tolerance`, at most `limit` times, and return the number of steps.

    A curvature below `flat` is taken as `flat`, so that a step along a flat or concave direction runs to a bound.
    """
    size = len(beta)
    diagonal, rise, fall = np.empty(size), np.empty(size), np.empty(size)
    i = 0
    for k in range(size):
        diagonal[k] = gram[k, k]
        rise[k] = rise_offset(beta[k], upper[k], epsilon)
        fall[k] = -rise_offset(-beta[k], -lower[k], epsilon)
        if residual[k] + rise[k] > residual[i] + rise[i]:
            i = k
    for steps in range(limit):
        gain = residual[i] + rise[i]
        j, violation = _partner(gram[i], diagonal, residual, fall, diagonal[i], gain, flat)
        slope = gain - (residual[j] + fall[j])
        if not (violation > tolerance and slope > 0):
            return steps
        curvature = diagonal[i] + diagonal[j] - 2 * gram[i, j]
        step = slope / (curvature if curvature > flat else flat)
        # |β| has a kink at zero, where a step must stop.
        ceiling, floor = 0.0 if beta[i] < 0 else upper[i], 0.0 if beta[j] > 0 else lower[j]
        above, below = ceiling - beta[i], beta[j] - floor
        step = above if above < step else step
        step = below if below < step else step
        # A variable left a rounding error short of its bound would count as free, and pin the intercept.
        reach = step * (1 + 8 * EPS)
        beta[i] = ceiling if above <= reach + 4 * EPS * abs(beta[i]) else beta[i] + step
        beta[j] = floor if below <= reach + 4 * EPS * abs(beta[j]) else beta[j] - step
        for k in (i, j):
            rise[k] = rise_offset(beta[k], upper[k], epsilon)
            fall[k] = -rise_offset(-beta[k], -lower[k], epsilon)
        i = _move(residual, gram[i], gram[j], rise, step, gain)
    return limit


@compiled
def follow_path(
    gram: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    costs: np.ndarray,
    flat: float,
    aim: float,
    tolerance: float,
    limit: int,
    betas: np.ndarray,
    intercepts: np.ndarray,
) -> int:
    """Solve a classification dual for each of the ascending `costs`, each from the answer before.

    Steps go on to a KKT residual of `aim`. Returns how many were solved: it stops at the first that needs more than
    `limit` steps, or more than float64, to meet `tolerance`.
    """
    size = len(signs)
    beta, residual, lower, upper = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        beta[k], residual[k] = 0.0, signs[k]
    for solved in range(len(costs)):
        for k in range(size):
            bound = costs[solved] * weights[k]
            lower[k], upper[k] = (0.0, bound) if signs[k] > 0 else (-bound, 0.0)
        rescale(beta, residual, signs, lower, upper, 0.0)
        pair_steps(gram, beta, residual, lower, upper, 0.0, flat, aim, limit)
        gain, loss, mass = -np.inf, np.inf, 0.0
        for k in range(size):
            gain = residual[k] if beta[k] < upper[k] and residual[k] > gain else gain
            loss = residual[k] if beta[k] > lower[k] and residual[k] < loss else loss
            mass += abs(beta[k])
            betas[solved, k] = beta[k]
        if not (gain - loss <= tolerance and 100 * flat * mass < tolerance):
            return solved
        intercepts[solved] = (gain + loss) / 2
    return len(costs)
