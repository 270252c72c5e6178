"""An active-set method in double-double, for problems on which pair steps crawl.

It keeps a basis of free variables that all have the same slope. A pivot moves the worst variable outside the basis
together with the whole basis, so that their slopes stay equal, as far as the optimum on that line or the first bound
(Cauwenberghs and Poggio, NIPS 2000; Scheinberg, JMLR 7, 2006). The number of pivots does not grow with C·max|K|, and a
singular or indefinite K needs no special case: without curvature, the move ends at a bound.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from solvers.svm import cholesky
from solvers.svm.compiled import compiled
from solvers.svm.dual import Dual
from solvers.svm.extended import EPS, add, add_multiple, add_rows, divide, multiply, root

_LEAST_BUDGET = 2**25
"""Bytes that the method may take whatever the budget: with no room for the free variables it would crawl too."""


class Unbounded(ArithmeticError):
    """The dual grows without limit, so the hard-margin primal has no feasible point."""


@compiled
def _edge(column: np.ndarray, origin: np.ndarray, members: np.ndarray, out: np.ndarray) -> None:
    """⟨φⱼ − φ₀, φₖ − φ₀⟩ for each member k after the first, from the kernel columns of j and of the first."""
    shift = add(origin[members[0]], -column[members[0]])
    for k in range(len(out)):
        out[k] = add(add(column[members[k + 1]], -origin[members[k + 1]]), shift)


@compiled
def _advance(
    beta: np.ndarray, members: np.ndarray, direction: np.ndarray, ends: np.ndarray, slope: complex, curvature: complex
) -> complex:
    """Move β along `direction` to the optimum or the first of `ends`. Returns the step, or ∞ without a move."""
    step = divide(slope, curvature) if curvature.real > 0 else complex(np.inf, 0.0)
    if not step.real < np.inf:
        step = complex(np.inf, 0.0)
    for k in range(len(members)):
        if direction[k].real != 0 and abs(ends[k]) < np.inf:
            room = divide(add(complex(ends[k], 0.0), -beta[members[k]]), direction[k])
            if room.real < step.real or (room.real == step.real and room.imag < step.imag):
                step = room
    if step.real < np.inf:
        for k in range(len(members)):
            move = multiply(step, direction[k])
            value = add(beta[members[k]], move)
            short = abs(add(value, complex(-ends[k], 0.0)).real)
            beta[members[k]] = complex(ends[k], 0.0) if short <= 64 * EPS**2 * abs(move.real) else value
    return step


class ActiveSet:
    """The state of the method. `beta` and `residual` are double-double; `dual` supplies only the problem."""

    def __init__(self, dual: Dual, column: Callable[[int], np.ndarray], rounding: float, budget: float) -> None:
        self.beta, self.residual = dual.beta.astype(complex), dual.residual.astype(complex)
        self._dual, self._column, self._rounding = dual, column, rounding
        size = len(self.beta)
        self._capacity = min(size, max(int(max(budget, _LEAST_BUDGET) / (64 * size)), 64))
        self._columns = np.empty((min(self._capacity + 1, 64), size), complex)
        self._factor = np.empty((len(self._columns),) * 2, complex)
        self._members: list[int] = []
        self._slots: list[int] = []
        """The row of `_columns` that holds each member's kernel column."""
        self._sides = np.zeros(size)
        """For a member, the sign that its β keeps while it is in the basis."""

    @property
    def size(self) -> int:
        return len(self._members)

    def inner_beta(self) -> np.ndarray:
        """Floats with the signs of β that lie on a bound only where β does, remainder included."""
        return np.where(self.beta.imag != 0, self.beta.real / 2, self.beta.real)

    def restore_balance(self) -> None:
        """Make Σβ vanish to double-double accuracy, by shrinking the largest coefficient of the heavier sign."""
        terms = self.beta.real.tolist()
        lead = math.fsum(terms)
        k = (np.sign(lead) * self.beta.real).argmax()
        self.beta[k] = add(self.beta[k], -complex(lead, math.fsum([*terms, -lead])))

    def _slopes(self) -> np.ndarray:
        """As `Dual.slopes`, but measured from near the intercept, so that a huge intercept costs no digits."""
        level = self.residual[self._members[0] if self._members else np.abs(self.beta.real).argmax()]
        residual = (self.residual.real - level.real) + (self.residual.imag - level.imag)
        return replace(self._dual, beta=self.inner_beta(), residual=residual).slopes()

    def pivot(self, tolerance: float) -> bool:
        """Bring the worst variable to its optimum or a bound. Returns False when none is worse than `tolerance`."""
        gain, loss = self._slopes()
        riser, faller = int(gain.argmax()), int(loss.argmin())
        if not gain[riser] - loss[faller] > tolerance:
            return False
        if self._members:
            level = -self._dual.epsilon * self._sides[self._members[0]]
            entering, way = (riser, 1) if gain[riser] - level > level - loss[faller] else (faller, -1)
            if entering in self._members:  # Rounding has spoilt the factor.
                self._members, self._slots = [], []
        if not self._members:
            entering, way = riser, 1
            self._append(faller, -1)
        self._append(entering, way)
        while self.size > 1 and self._move(way):
            pass
        return True

    def _append(self, variable: int, way: int) -> None:
        if self.size == len(self._columns):
            more = min(self.size, self._capacity + 1 - self.size)
            self._columns = np.pad(self._columns, ((0, more), (0, 0)))
            self._factor = np.pad(self._factor, (0, more))
        slot = min(set(range(self.size + 1)).difference(self._slots))
        self._columns[slot] = self._column(variable)
        self._sides[variable] = np.sign(self.beta[variable].real) or way
        self._members.append(variable)
        self._slots.append(slot)

    def _move(self, way: int) -> bool:
        """One move of the last member against the others. Returns True if another member's bound cut it short."""
        dual, members, edges = self._dual, np.array(self._members), self.size - 2
        first, last = members[0], members[-1]
        edge, direction = np.empty(edges + 1, complex), np.empty(edges + 2, complex)
        _edge(self._columns[self._slots[-1]], self._columns[self._slots[0]], members, edge)
        curvature = add(edge[-1], -cholesky.project(self._factor, edge[:-1], direction))
        direction *= way
        sides = self._sides[members]
        slope = way * add(
            add(self.residual[last], -self.residual[first]), complex(dual.epsilon * (sides[0] - sides[-1]))
        )
        if not slope.real > 0:
            self._members, self._slots = [], []
            return False
        outward = direction.real * sides > 0
        ends = np.where(outward, np.where(sides > 0, dual.upper[members], dual.lower[members]), 0.0)
        flat = curvature.real <= self._rounding * np.abs(direction.real).sum() ** 2
        step = _advance(self.beta, members, direction, ends, slope, 0j if flat and dual.hard else curvature)
        if step.real == np.inf:
            raise Unbounded
        change = np.zeros(len(self.beta), complex)
        add_rows(change, direction, self._columns, np.array(self._slots))
        add_multiple(self.residual, -step, change)
        blocked = np.flatnonzero(self.beta[members] == ends).tolist()
        if not blocked and self.size <= self._capacity:
            self._factor[:edges, edges] = edge[:-1]
            self._factor[edges, edges] = root(curvature)
            return False
        stays = bool(blocked) and blocked[-1] != edges + 1
        for point in reversed(blocked or [edges + 1]):
            if point <= edges:
                cholesky.remove(self._factor, max(self.size - 1 - stays, 0), point)
            del self._members[point], self._slots[point]
        return stays
