"""The one dual problem behind classification and regression, in signed coefficients β:

    maximise  tᵀβ − ε‖β‖₁ − ½ βᵀKβ   subject to  Σβ = 0,  lower ≤ β ≤ upper.

For classification t = y, ε = 0 and β = αy. For regression t = y and β = α − α*. The model is f = Kβ + b.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solvers.svm.compiled import compiled
from solvers.svm.extended import EPS, add


@compiled
def rise_offset(beta: float, upper: float, epsilon: float) -> float:
    """What to add to the residual to get the gain in the objective per unit rise of β."""
    return -np.inf if beta >= upper else (-epsilon if beta >= 0 else epsilon)


@compiled
def _slopes(
    beta: np.ndarray, residual: np.ndarray, lower: np.ndarray, upper: np.ndarray, epsilon: float, out: np.ndarray
) -> None:
    for k in range(len(beta)):
        out[0, k] = residual[k] + rise_offset(beta[k], upper[k], epsilon)
        out[1, k] = residual[k] - rise_offset(-beta[k], -lower[k], epsilon)


@compiled
def rescale(
    beta: np.ndarray, residual: np.ndarray, target: np.ndarray, lower: np.ndarray, upper: np.ndarray, epsilon: float
) -> None:
    """Warm start: move to the best feasible multiple of β, which keeps Σβ = 0 and needs no kernel values."""
    linear, quadratic, most = 0.0, 0.0, np.inf
    for k in range(len(beta)):
        linear += beta[k] * target[k] - epsilon * abs(beta[k])
        quadratic += beta[k] * (target[k] - residual[k])
        if beta[k] != 0:
            room = (upper[k] if beta[k] > 0 else lower[k]) / beta[k]
            most = room if room < most else most
    factor = linear / quadratic if quadratic > 0 else most
    factor = most if factor > most else factor
    if not 0 < factor < np.inf:
        factor = 0.0
    for k in range(len(beta)):
        value = factor * beta[k]
        bound = upper[k] if value > 0 else lower[k]
        beta[k] = bound if abs(value) > (1 - 4 * EPS) * abs(bound) else value
        residual[k] = target[k] - factor * (target[k] - residual[k])


@compiled
def balance(beta: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Cancel the rounding error in Σβ, which data far from the origin would magnify.

    The smallest free coefficient has the finest spacing, so it can usually take the excess exactly.
    """
    tried = 0.0
    for _ in range(4):
        excess, least, size = 0j, -1, np.inf
        for k in range(len(beta)):
            if beta[k] != 0:
                excess = add(excess, complex(beta[k], 0.0))
                if lower[k] < beta[k] < upper[k] and tried < abs(beta[k]) < size:
                    least, size = k, abs(beta[k])
        if excess.real == 0 or least < 0:
            return
        floor, ceiling = (0.0, upper[least]) if beta[least] > 0 else (lower[least], 0.0)
        value = beta[least] - excess.real
        beta[least] = floor if value < floor else ceiling if value > ceiling else value
        tried = abs(beta[least]) if abs(beta[least]) > size else size


class Measures(NamedTuple):
    """Of one problem, or as arrays, of each pair of classes."""

    intercept: float
    """The b that makes the largest breach of the KKT conditions smallest."""
    kkt_residual: float
    """The steepest gain of any pair (Keerthi et al., 2001)."""
    duality_gap: float
    objective: float
    squared_norm: float
    """‖w‖² = βᵀKβ."""
    functional_margin: float
    """The least y·f(x) of a classifier, or for a regression ε − max|y − f(x)|."""


@compiled
def measure(
    beta: np.ndarray, residual: np.ndarray, target: np.ndarray, lower: np.ndarray, upper: np.ndarray, epsilon: float
) -> Measures:
    """With r = t − f, the gap is a sum of non-negative terms: max over the box of u·r − ε|u|, less that at u = β."""
    gain, loss = -np.inf, np.inf
    for k in range(len(beta)):
        rise = residual[k] + rise_offset(beta[k], upper[k], epsilon)
        fall = residual[k] - rise_offset(-beta[k], -lower[k], epsilon)
        gain, loss = rise if rise > gain else gain, fall if fall < loss else loss
    intercept, regression, hard = (gain + loss) / 2, lower[0] < 0 < upper[0], False
    gap, objective, squared_norm, breach = 0.0, 0.0, 0.0, -np.inf
    for k in range(len(beta)):
        error = residual[k] - intercept
        outside = (abs(error) if regression else target[k] * error) - epsilon
        cost = upper[k] if upper[k] > 0 else -lower[k]
        hard |= cost == np.inf
        gap += (cost * outside if outside > 0 and cost < np.inf else 0.0) + (epsilon * abs(beta[k]) - beta[k] * error)
        objective += beta[k] * (target[k] + residual[k]) / 2 - epsilon * abs(beta[k])
        squared_norm += beta[k] * (target[k] - residual[k])
        breach = outside if outside > breach else breach
    if hard and breach > 0:
        # The primal point must be feasible. Scaling (w, b) mends a classifier that separates, but not a tube.
        growth = breach * (2 - breach) / ((1 - breach) * (1 - breach))
        gap = np.inf if breach >= 1 or regression else gap + growth * squared_norm / 2
    violation = np.nan if np.isnan(objective) else 0.0 if gain < loss else gain - loss
    margin = -breach if regression else 1 - breach
    return Measures(intercept, violation, 0.0 if gap < 0 else gap, objective, squared_norm, margin)


@dataclass
class Dual:
    """The problem, with the point that a solver has reached."""

    target: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    epsilon: float
    beta: np.ndarray
    residual: np.ndarray
    """t − Kβ, the gradient of the smooth part."""

    @classmethod
    def classification(cls, signs: np.ndarray, costs: np.ndarray) -> "Dual":
        lower, upper = np.where(signs < 0, -costs, 0.0), np.where(signs > 0, costs, 0.0)
        return cls(signs, lower, upper, 0.0, np.zeros(signs.shape), signs.copy())

    @classmethod
    def regression(cls, target: np.ndarray, costs: np.ndarray, epsilon: float) -> "Dual":
        return cls(target, -costs, costs, epsilon, np.zeros(len(target)), target.copy())

    @property
    def hard(self) -> bool:
        return bool(np.isinf(self.upper).any())

    def part(self, chosen: np.ndarray) -> "Dual":
        """The problem in the chosen variables, with the others held fixed."""
        target, lower, upper = self.target[chosen], self.lower[chosen], self.upper[chosen]
        return Dual(target, lower, upper, self.epsilon, self.beta[chosen], self.residual[chosen])

    def rescale(self) -> None:
        rescale(self.beta, self.residual, self.target, self.lower, self.upper, self.epsilon)

    def slopes(self) -> np.ndarray:
        """Two rows: the gain per unit rise of each β, and the loss per unit fall; −∞ and +∞ at the bounds.

        β is optimal when no gain exceeds any loss, and the intercept then lies between the two.
        """
        out = np.empty((2, len(self.beta)))
        _slopes(self.beta, self.residual, self.lower, self.upper, self.epsilon, out)
        return out

    def balance(self) -> None:
        balance(self.beta, self.lower, self.upper)

    def measure(self) -> Measures:
        return measure(self.beta, self.residual, self.target, self.lower, self.upper, self.epsilon)
