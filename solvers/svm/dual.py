"""The one dual problem behind classification and regression, in signed coefficients β:

    maximise  tᵀβ − ε‖β‖₁ − ½ βᵀKβ   subject to  Σβ = 0,  lower ≤ β ≤ upper.

For classification t = y, ε = 0 and β = αy. For regression t = y and β = α − α*. The model is f = Kβ + b.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from solvers.svm.compiled import compiled
from solvers.svm.extended import EPS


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


@dataclass
class Dual:
    """The problem, with the point that a solver has reached. The measures also take a stack of problems, one a row."""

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

    @property
    def two_sided(self) -> bool:
        """Whether this is a regression, in which each β may take either sign."""
        return bool(self.lower.flat[0] < 0 < self.upper.flat[0])

    def part(self, chosen: Any) -> "Dual":
        """The problem in the chosen variables, with the others held fixed."""
        target, lower, upper = self.target[chosen], self.lower[chosen], self.upper[chosen]
        return Dual(target, lower, upper, self.epsilon, self.beta[chosen], self.residual[chosen])

    def rescale(self) -> None:
        rescale(self.beta, self.residual, self.target, self.lower, self.upper, self.epsilon)

    def slopes(self) -> np.ndarray:
        """Two rows: the gain per unit rise of each β, and the loss per unit fall; −∞ and +∞ at the bounds.

        β is optimal when no gain exceeds any loss, and the intercept then lies between the two.
        """
        out = np.empty((2, self.beta.size))
        _slopes(self.beta.ravel(), self.residual.ravel(), self.lower.ravel(), self.upper.ravel(), self.epsilon, out)
        return out.reshape(2, *self.beta.shape)

    def violation(self) -> Any:
        """The KKT residual: the steepest gain of any pair (Keerthi et al., 2001)."""
        gain, loss = self.slopes()
        return np.maximum(gain.max(-1) - loss.min(-1), 0.0)

    def intercept(self) -> Any:
        """The b that makes the largest breach of the KKT conditions smallest."""
        gain, loss = self.slopes()
        return (gain.max(-1) + loss.min(-1)) / 2

    def balance(self) -> None:
        """Cancel the rounding error in Σβ, which data far from the origin would magnify.

        The smallest free coefficient has the finest spacing, so it can usually take the excess exactly.
        """
        beta = self.beta
        free = np.flatnonzero((beta != 0) & (beta > self.lower) & (beta < self.upper))
        for k in free[np.argsort(np.abs(beta[free]))[:4]]:
            excess = math.fsum(beta.tolist())
            if excess == 0:
                return
            floor, ceiling = (0.0, self.upper[k]) if beta[k] > 0 else (self.lower[k], 0.0)
            beta[k] = min(max(beta[k] - excess, floor), ceiling)

    def _errors(self) -> np.ndarray:
        """t − f."""
        return self.residual - self.intercept()[..., None]

    def functional_margin(self) -> Any:
        """The least y·f(x) of a classifier, or for a regression ε − max|y − f(x)|."""
        if self.two_sided:
            return self.epsilon - np.abs(self._errors()).max(-1)
        return 1 - (self.target * self._errors()).max(-1)

    def squared_norm(self) -> Any:
        """‖w‖² = βᵀKβ."""
        return np.vecdot(self.beta, self.target - self.residual)

    def norm_is_lost(self) -> Any:
        """Whether Kβ is too small beside t to be recovered from t − Kβ."""
        return np.abs(self.squared_norm()) < 1e-9 * np.vecdot(np.abs(self.beta), np.abs(self.target))

    def objective(self) -> Any:
        return np.vecdot(self.beta, self.target + self.residual) / 2 - self.epsilon * np.abs(self.beta).sum(-1)

    def _gap_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With r = t − f: how far r is above ε, how far below −ε, and ε|β| − βr."""
        error = self._errors()
        slack = self.epsilon * np.abs(self.beta) - self.beta * error
        return np.maximum(error - self.epsilon, 0), np.minimum(error + self.epsilon, 0), slack

    def soft_gap(self) -> Any:
        """Primal minus dual objective at a finite C, as a sum of non-negative terms.

        Each is max over the box of (u·r − ε|u|), less the same at u = β.
        """
        above, below, slack = self._gap_terms()
        return np.maximum((self.upper * above + self.lower * below + slack).sum(-1), 0.0)

    def duality_gap(self) -> float:
        """Under a hard margin the primal point must be feasible, so it is (w, b) over the least functional margin."""
        if not self.hard:
            return float(self.soft_gap())
        above, below, slack = self._gap_terms()
        breach = max(above[self.upper > 0].max(), -below[self.lower < 0].min())
        if breach > 0 and (breach >= 1 or self.two_sided):
            return math.inf  # Scaling mends a classifier that separates; it cannot put points inside a tube.
        growth = breach * (2 - breach) / (1 - breach) ** 2
        return max(float(slack.sum() + growth * self.squared_norm() / 2), 0.0)
