"""The primal active-set method for an SVM's dual (Nocedal and Wright, Numerical Optimization, §16.5).

It runs in float64 or in arb midpoints. Nothing here is trusted: a certificate judges the result.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, arb_mat

from verify.problems.exact import from_flint, to_flint
from verify.problems.intervals import Array
from verify.problems.svm import SVM, Constraints

_HAIR = 2.0**-70

midpoints = np.frompyfunc(lambda value: arb(value).mid(), 1, 1)


@dataclass(frozen=True, eq=False)
class Dual:
    """Minimise ½βᵀKβ + ½·ridge·‖a‖² − demandᵀa over 0 ≤ a ≤ cap, where β = `constraints.coef(a)`.

    The ridge is far too small to matter, but makes every step unique, also where K is singular.
    """

    problem: SVM
    K: Array
    demand: Array
    cap: Array
    ridge: Any
    tolerance: Any

    @property
    def constraints(self) -> Constraints:
        return self.problem.constraints

    def tidy(self, values: Any) -> Any:
        return values

    def times(self, coef: Array) -> Array:
        return self.K @ coef

    def solve(self, matrix: Array, right: Array) -> Array:
        return np.linalg.solve(matrix, right)

    def gradient(self, a: Array) -> Array:
        """The slacks at b = 0."""
        point, sign = self.constraints.point, self.constraints.sign
        return self.tidy(self.times(self.constraints.coef(a))[point] * sign - self.demand + a * self.ridge)

    def minimise(self, start: Array, steps: int | None = None) -> Array:
        """Descend from `start` until no bound is worth releasing, or for `steps` steps."""
        a, sign = self._feasible(start), self.constraints.sign
        free = (a > 0) & (a < self.cap)
        if self.problem.intercept and not free.any():
            free[np.argmax(self.cap)] = True  # One multiplier is always free, since it sets b.
        for _ in range(steps or 200 + 20 * len(a)):
            if free.any() and (blocking := self._step(a, np.flatnonzero(free))) is not None:
                free[blocking] = False
                continue
            slack = self.gradient(a)
            if self.problem.intercept:
                anchor = np.argmax(free)
                slack = slack - sign * (slack[anchor] * sign[anchor])
            gain = self.tidy(np.where(free | (self.cap == 0), 0.0, np.where(a > 0, slack, -slack)))
            if not gain.max() > self.tolerance:
                break
            free[np.argmax(gain)] = True
        return a

    def b_range(self, a: Array, pattern: Array) -> tuple[Any, Any]:
        """The ends of the b at which slacks are ≤ 0 where `pattern` > 0, and ≥ 0 where `pattern` < C."""
        constraints = self.constraints
        expansion = self.times(constraints.coef(a))[constraints.point]
        touching = self.tidy(constraints.target - expansion - constraints.sign * constraints.epsilon)
        used, spare, positive = pattern > 0, pattern < constraints.cap, constraints.sign > 0
        lower, upper = touching[np.where(positive, spare, used)], touching[np.where(positive, used, spare)]
        if not self.problem.intercept:
            return self.tidy(0.0), self.tidy(0.0)
        if not (lower.size and upper.size):  # Only for multipliers that are far from feasible.
            return touching.min(), touching.max()
        return lower.max(), upper.min()

    def _feasible(self, start: Array) -> Array:
        """Clip to the box, then lower the heavier sign, free multipliers first, until Σ aₖsₖ = 0."""
        a, sign = self.tidy(np.minimum(np.maximum(start, 0.0), self.cap)), self.constraints.sign
        excess = self.tidy(a @ sign)
        if self.problem.intercept:
            for k in np.argsort(a >= self.cap, kind="stable"):
                cut = min(a[k], excess * sign[k])
                if cut > 0:
                    a[k], excess = self.tidy(a[k] - cut), self.tidy(excess - cut * sign[k])
        return a

    def _step(self, a: Array, free: Array) -> int | None:
        """Move the free multipliers towards their minimum, and return the one that meets a bound first, if any."""
        if self.problem.intercept and len(free) == 1:
            return None
        gradient = self.gradient(a)[free]
        direction, length, blocking = self._newton(free, gradient), 1.0, None
        if self._curves_down(free, direction):
            direction, length = -direction, np.inf
        bounds = np.where(direction > 0, self.cap[free], 0.0)
        for k in np.flatnonzero(direction != 0):
            reach = self.tidy((bounds[k] - a[free[k]]) / direction[k])
            if reach < length:
                length, blocking = reach, k
        a[free] = self.tidy(np.minimum(np.maximum(self.tidy(a[free] + direction * length), 0.0), self.cap[free]))
        if blocking is None:
            return None
        a[free[blocking]] = self.tidy(bounds[blocking])
        return int(free[blocking])

    def _hessian(self, free: Array) -> Array:
        point, sign = self.constraints.point[free], self.constraints.sign[free]
        hessian = self.K[np.ix_(point, point)] * np.outer(sign, sign)
        hessian[np.diag_indices(len(free))] += self.ridge
        return hessian

    def _newton(self, free: Array, gradient: Array) -> Array:
        hessian = self._hessian(free)
        if not self.problem.intercept:
            return self.solve(hessian, -gradient)
        border = self.constraints.sign[free][None]
        system = np.block([[hessian, border.T], [border, np.zeros((1, 1))]])
        return self.solve(system, np.append(-gradient, 0.0))[:-1]

    def _curves_down(self, free: Array, direction: Array) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class PreciseDual(Dual):
    """The same on arb midpoints, at flint's current precision."""

    def tidy(self, values: Any) -> Any:
        """Drop the radii, since overlapping balls cannot be ordered."""
        return midpoints(values)

    def snapped(self, a: Array) -> Array:
        """Undo the ridge, which lifts a multiplier off its bound by a hair."""
        near = _HAIR * self.problem.small_multiplier
        return midpoints(np.where(a < near, 0.0, np.where(self.cap - a < near, self.cap, a)))

    def denoised(self, b: Any) -> float:
        return 0.0 if abs(b) < _HAIR * self.problem.unit else float(b)

    @cached_property
    def _matrix(self) -> Any:
        return to_flint(self.K, arb_mat)

    def times(self, coef: Array) -> Array:
        return from_flint(self._matrix * to_flint(coef, arb_mat)).ravel()

    def solve(self, matrix: Array, right: Array) -> Array:
        solution = to_flint(matrix, arb_mat).solve(to_flint(right, arb_mat), algorithm="approx")
        return midpoints(from_flint(solution).ravel())

    def _curves_down(self, free: Array, direction: Array) -> bool:
        """A Gram matrix that was rounded to float64 has tiny negative eigenvalues, along which Newton's step climbs."""
        return bool(direction @ self._hessian(free) @ direction < -self.tolerance * np.abs(direction).sum())
