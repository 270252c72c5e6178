"""Each kernel as a function of one number: the squared distance for RBF, and the inner product for the rest."""

import math
from dataclasses import dataclass

import numpy as np

from solvers.svm import extended
from solvers.svm.compiled import compiled, fma, from_bits, to_bits

_TAYLOR = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_LN2_LEAD, _LN2_REST = 0.6931471805599453, 2.3190468138462996e-17
_ROUNDER = 1.5 * 2.0**52
_UNDERFLOW = -700.0


@compiled
def exp_negative(x: float) -> float:
    """eˣ for x ≤ 0, to two units in the last place. Unlike the C library's, it vectorises.

    x = k·ln 2 + r with |r| ≤ ½ ln 2, and eˣ = 2ᵏ·eʳ by Taylor's series.
    """
    shifted = fma(x, 1 / _LN2_LEAD, _ROUNDER)
    k = shifted - _ROUNDER
    r = fma(k, -_LN2_REST, fma(k, -_LN2_LEAD, x))
    series = 0.0
    for coefficient in _TAYLOR:
        series = fma(series, r, coefficient)
    return from_bits(to_bits(series) + (to_bits(shifted) << 52)) if x > _UNDERFLOW else 0.0


@compiled
def _gaussian(distances: np.ndarray, gamma: float) -> None:
    for k in range(len(distances)):
        distances[k] = exp_negative(-gamma * distances[k])


@dataclass(frozen=True)
class Kernel:
    """exp(−γ‖x − z‖²), ⟨x, z⟩, (γ⟨x, z⟩ + coef0)^degree, tanh(γ⟨x, z⟩ + coef0), or values that the user gives."""

    name: str = "precomputed"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def shift_invariant(self) -> bool:
        """Whether moving the origin leaves the dual unchanged. For the linear kernel that follows from Σβ = 0."""
        return self.name in ("rbf", "linear")

    @property
    def indefinite(self) -> bool:
        """Whether the formula allows a Gram matrix with a negative eigenvalue."""
        return self.name == "sigmoid" or (self.name == "poly" and self.coef0 < 0 and self.degree > 1)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Turn a contiguous block of distances or inner products into kernel values, in place."""
        if self.name == "rbf":
            _gaussian(values.reshape(-1), self.gamma)
        elif self.name in ("poly", "sigmoid"):
            values *= self.gamma
            values += self.coef0
            if self.name == "sigmoid":
                np.tanh(values, out=values)
            else:
                _raise(values, self.degree)
        return values

    def apply_precisely(self, values: np.ndarray) -> np.ndarray:
        """The same in double-double. exp and tanh are exact to float64 in their distance from 0 or ±1."""
        if self.name == "poly":
            extended.raise_affine(values, self.gamma, self.coef0, self.degree)
        elif self.name == "sigmoid":
            extended.raise_affine(values, self.gamma, self.coef0, 1)
            x = values.real
            lead, decay = np.tanh(x), np.exp(-2 * np.abs(x))
            rest = np.sign(x) * ((1 - np.abs(lead)) - 2 * decay / (1 + decay))
            return lead + 1j * np.where(np.abs(lead) > 0.5, rest, 0.0)
        elif self.name == "rbf":
            x = -self.gamma * values.real
            lead = np.exp(x)
            return lead + 1j * np.where(lead > 0.5, np.expm1(x) - (lead - 1), 0.0)
        return values

    def bound(self, reach: float) -> float:
        """The largest |K(x, z)| when no |⟨x, z⟩| exceeds `reach`."""
        if self.name == "rbf":
            return 1.0
        if self.name in ("linear", "precomputed"):
            return reach
        inner = self.gamma * reach + abs(self.coef0)
        with np.errstate(over="ignore"):
            return math.tanh(inner) if self.name == "sigmoid" else float(np.float64(inner) ** self.degree)

    def check_range(self, reach: float) -> None:
        if not self.bound(reach) < 1e300:
            raise ValueError("The kernel overflows float64. Scale the features, or lower gamma or the degree.")

    def rounding(self, reach: float) -> float:
        """The size of the error in one value from `apply`."""
        if self.name == "rbf":
            return extended.EPS * (1 + min(2 * self.gamma * reach, 1 / CANCELLATION))
        if self.name == "sigmoid":
            return extended.EPS * (self.gamma * reach + abs(self.coef0))
        return extended.EPS * self.bound(reach) * (max(self.degree, 1) if self.name == "poly" else 1)

    def precise_rounding(self, reach: float) -> float:
        """The size of the error in one value from `apply_precisely`."""
        floor = 16 * extended.EPS**2 * self.bound(reach)
        if self.name == "rbf":
            return floor + extended.EPS * min(4 * self.gamma * reach, 1.0) / 2
        return floor + (extended.EPS * self.bound(reach) / 2 if self.name == "sigmoid" else 0.0)


CANCELLATION = 2.0**-10
"""‖x‖² + ‖z‖² − 2⟨x, z⟩ is not trusted when it is below this share of ‖x‖² + ‖z‖²."""


def _raise(values: np.ndarray, degree: int) -> None:
    """Repeated squaring, which is many times faster than `pow`."""
    base = values.copy()
    values.fill(1.0)
    while degree:
        if degree & 1:
            values *= base
        degree >>= 1
        if degree:
            base *= base
