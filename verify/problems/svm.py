"""Support vector classification and regression, as one kind of problem.

Both minimise ½‖w‖² + Σₖ Cₖ·max(0, −rₖ) over a list of constraints with slacks rₖ = sₖ·f(x) − pₖ and signs sₖ = ±1.
A classifier has one for each point, r = y·f − 1. A regression has two, r = ±(f − y) + ε. The dual maximises
Σ aₖpₖ − ½‖w‖² over multipliers 0 ≤ aₖ ≤ Cₖ with w = Σ aₖsₖφ(x), and Σ aₖsₖ = 0 if there is an intercept.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from verify.derivations import formulas
from verify.errors import InputError
from verify.problems import inputs
from verify.problems.exact import balls
from verify.problems.intervals import Array, Intervals
from verify.problems.kernels import Kernel


@dataclass(frozen=True, eq=False)
class Constraints:
    """For each constraint its point, sign and cap. Its slack is sign·(f − target) + epsilon."""

    point: Array
    sign: Array
    cap: Array
    target: Array
    epsilon: float

    @property
    def demand(self) -> Intervals:
        """p, the least value of sign·f that costs nothing."""
        return Intervals.of(self.sign * self.target) - self.epsilon

    def slack(self, decision: Intervals) -> Intervals:
        return decision[self.point] * self.sign - self.demand

    def coef(self, multipliers: Array) -> Array:
        """Σ aₖsₖ over each point's constraints."""
        return (multipliers * self.sign).reshape(-1, self.point[-1] + 1).sum(axis=0)


@dataclass(frozen=True, eq=False)
class SVM(ABC):
    """What `SVC` and `SVR` share. With a precomputed kernel, X is the Gram matrix. `weights` multiply C."""

    X: Array
    y: Array
    C: float = 1.0
    kernel: Kernel = field(default_factory=Kernel)
    intercept: bool = True
    weights: Array | None = None

    def __post_init__(self) -> None:
        X = inputs.matrix(self.X, "X")
        object.__setattr__(self, "X", X)
        object.__setattr__(self, "y", inputs.finite(inputs.vector(self.y, len(X), "y"), "y"))
        object.__setattr__(self, "C", inputs.scalar(self.C, "C"))
        if not isinstance(self.kernel, Kernel):
            object.__setattr__(self, "kernel", Kernel(self.kernel))
        if not self.C > 0:
            raise InputError(f"C must be positive; it is {self.C}")
        if self.kernel.name == "precomputed" and X.shape[0] != X.shape[1]:
            raise InputError(f"a precomputed kernel must be a square matrix; its shape is {X.shape}")
        if self.weights is not None:
            weights = inputs.finite(inputs.vector(self.weights, len(X), "weights"), "weights")
            if weights.min() < 0 or weights.max() == 0:
                raise InputError("weights must not be negative, and one at least must be positive")
            object.__setattr__(self, "weights", weights)

    @property
    def hard(self) -> bool:
        return math.isinf(self.C)

    @cached_property
    def caps(self) -> Array:
        """Each point's C."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return np.where(weights > 0, self.C, 0.0) * weights

    @cached_property
    def largest_kernel(self) -> float:
        return self.kernel.largest(self.X)

    @cached_property
    def small_multiplier(self) -> float:
        """The floor of relative measures, for where every multiplier is zero but for noise.

        A classifier's optimum always has a multiplier of this size.
        """
        return min(float(self.caps.max()), self.unit / (self.largest_kernel or 1.0)) / len(self.y)

    def gram(self) -> Array:
        return self.kernel.gram(self.X)

    def coef(self, alpha: Any) -> Array:
        """The signed coefficients β of f = Kβ + b."""
        return self.constraints.coef(self.multipliers(inputs.vector(alpha, len(self.y), "alpha")))

    @property
    @abstractmethod
    def unit(self) -> float:
        """The size of decision values, by which KKT residuals are divided."""

    @property
    @abstractmethod
    def constraints(self) -> Constraints: ...

    @abstractmethod
    def multipliers(self, alpha: Array) -> Array:
        """One multiplier for each constraint."""

    @abstractmethod
    def alpha(self, multipliers: Array) -> Array:
        """The inverse of `multipliers`."""

    @abstractmethod
    def derived_dual(self, K: Array, alpha: Array) -> tuple[Any, Array]:
        """The dual objective, and Kβ read off its gradient, by the derived formulas on arb balls."""


@dataclass(frozen=True, eq=False)
class SVC(SVM):
    """Minimise ½‖w‖² + C·Σ max(0, 1 − yᵢf(xᵢ)) for labels ±1. `C=inf` is the hard margin."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (np.abs(self.y) == 1).all():
            raise InputError(f"labels must be −1 and +1; found {self.y[np.abs(self.y) != 1][0]:g}")
        if self.intercept and np.ptp(self.y[self.caps > 0]) == 0:
            raise InputError("a classifier needs points of both labels, −1 and +1")

    @property
    def unit(self) -> float:
        return 1.0

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(np.arange(len(self.y)), self.y, self.caps, self.y, 0.0)

    def multipliers(self, alpha: Array) -> Array:
        return alpha

    def alpha(self, multipliers: Array) -> Array:
        return multipliers

    def derived_dual(self, K: Array, alpha: Array) -> tuple[Any, Array]:
        dual, y = formulas.svc_dual(), balls(self.y)
        return dual.objective(K=K, y=y, alpha=alpha), y * (1 - dual.gradient(K=K, y=y, alpha=alpha))


@dataclass(frozen=True, eq=False)
class SVR(SVM):
    """Minimise ½‖w‖² + C·Σ max(0, |yᵢ − f(xᵢ)| − ε). Its `alpha` is signed: α − α*."""

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "epsilon", inputs.non_negative(self.epsilon, "epsilon"))
        if self.hard:
            raise InputError("support vector regression needs a finite C")

    @cached_property
    def unit(self) -> float:
        spread = np.ptp(self.y) / 2 if self.intercept else np.abs(self.y).max()
        return float(max(spread, self.epsilon) or np.abs(self.y).max() or 1.0)

    @cached_property
    def constraints(self) -> Constraints:
        point = np.tile(np.arange(len(self.y)), 2)
        return Constraints(point, np.repeat([1.0, -1.0], len(self.y)), self.caps[point], self.y[point], self.epsilon)

    def multipliers(self, alpha: Array) -> Array:
        return np.maximum(np.concatenate([alpha, -alpha]), 0.0)

    def alpha(self, multipliers: Array) -> Array:
        return self.constraints.coef(multipliers)

    def derived_dual(self, K: Array, alpha: Array) -> tuple[Any, Array]:
        dual, y = formulas.svr_dual(), balls(self.y)
        smooth = dual.objective(K=K, y=y, beta=alpha)
        return smooth - np.abs(alpha).sum() * self.epsilon, y - dual.gradient(K=K, y=y, beta=alpha)
