"""The exact optimum of least squares and ridge, at any rank."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat

from verify.problems.conditioning import condition
from verify.problems.exact import fraction, from_flint, independent_columns, nearest, rational, rationals, to_flint
from verify.problems.intervals import Array
from verify.problems.least_squares import LeastSquares
from verify.terms.precision import workprec

# An exact solution has about 100 bits for each unknown. Beyond this many, balls are tried first.
FEW_UNKNOWNS = 30
_BITS = 512


class NormalEquations:
    """(G + penalty·I)w = Xᵀy, with G = XᵀX; or, for a wide design, (G + penalty·I)z = y, with G = XXᵀ and w = Xᵀz.

    An intercept is removed by centring, which is exact here.
    """

    def __init__(self, problem: LeastSquares) -> None:
        n, d, share = len(problem.y), problem.features, fmpq(int(problem.intercept), len(problem.y))
        self.problem = problem
        if problem.wide:
            X, y = problem.design, rationals(problem.y)
            self.means, self.level = X.sum(axis=0) * share, y.sum() * share
            self.rows = to_flint(X - self.means)
            self.gram, self.right = from_flint(self.rows * self.rows.transpose()), y - self.level
            self.products = from_flint(self.rows.transpose() * to_flint(y)).ravel()
        else:
            moments = problem.moments
            self.means, self.level = moments[d, :d] * share, moments[d, -1] * share
            self.gram = moments[:d, :d] - np.outer(self.means, self.means * n)
            self.products = self.right = moments[:d, -1] - self.means * (self.level * n)
        self.columns = independent_columns(self.gram, at_most=n - problem.intercept)
        self.rank = len(self.columns) + problem.intercept

    def solve(self, kind: Any = fmpq_mat) -> Array:
        """The shortest w, then b, then the least objective: as fmpq, or with `arb_mat` as balls."""
        size, problem = len(self.gram), self.problem
        G = to_flint(self.gram + np.eye(size, dtype=object) * rational(problem.penalty))
        right = to_flint(self.right)
        if problem.penalty or len(self.columns) == size:
            solution = kind(G).solve(kind(right))
        else:
            # The columns B span the range of G, which holds the shortest solution: it is B(BᵀGB)⁻¹Bᵀ·right.
            B = to_flint(self.gram[:, self.columns])
            solution = kind(B) * kind(B.transpose() * G * B).solve(kind(B.transpose() * right))
        w = kind(self.rows.transpose()) * solution if problem.wide else solution
        at_means, explained = (kind(to_flint(np.array([self.means, self.products]))) * w).entries()
        total = problem.squared_lengths[-1] - self.level**2 * len(problem.y)
        return np.array([*w.entries(), self.level - at_means, (total - explained) / 2], dtype=object)

    def enclose(self) -> Array | None:
        """`solve` in balls, where that is faster and they can tell that the matrix is regular."""
        if len(self.gram) <= FEW_UNKNOWNS or not self.columns:
            return None
        with workprec(_BITS):
            try:
                return self.solve(arb_mat)
            except ZeroDivisionError:
                return None


@dataclass(frozen=True, eq=False)
class LeastSquaresOptimum:
    """The minimiser with the shortest w. `w` and `b` are the floats nearest to `exact_w` and `exact_b`."""

    problem: LeastSquares = field(repr=False)
    w: Array
    b: float
    objective: float
    rank: int
    """Of the design, with its column of ones if there is an intercept."""
    condition: float
    """Of the design with columns of length 1 and the penalty's rows, over its exact range."""

    @cached_property
    def _exact(self) -> list[Fraction]:
        return [fraction(entry) for entry in NormalEquations(self.problem).solve()[:-1]]

    @property
    def exact_w(self) -> tuple[Fraction, ...]:
        return tuple(self._exact[:-1])

    @property
    def exact_b(self) -> Fraction:
        return self._exact[-1]


def least_squares_oracle(X: Any, y: Any, intercept: bool = False) -> LeastSquaresOptimum:
    """The exact minimiser of ‖Xw + b − y‖; the shortest one, where there are several."""
    return solve_least_squares(LeastSquares(X, y, intercept))


def ridge_oracle(X: Any, y: Any, penalty: float, intercept: bool = False) -> LeastSquaresOptimum:
    """The exact minimiser of ‖Xw + b − y‖² + penalty·‖w‖²."""
    return solve_least_squares(LeastSquares(X, y, intercept, penalty))


def solve_least_squares(problem: LeastSquares) -> LeastSquaresOptimum:
    equations = NormalEquations(problem)
    values = _rounded(equations.enclose(), interpolates=equations.rank == len(problem.y) and not problem.penalty)
    *w, b, objective = values or [nearest(entry) for entry in equations.solve()]
    return LeastSquaresOptimum(problem, np.array(w), b, objective, equations.rank, condition(problem, equations.rank))


def _rounded(solution: Array | None, interpolates: bool) -> list[float] | None:
    """The nearest floats, if the balls are narrow enough to settle them all."""
    if solution is None or not all(ball.is_finite() for ball in solution):
        return None
    ends = [[nearest(ball.mid().fmpq() + side * ball.rad().fmpq()) for ball in solution] for side in (-1, 1)]
    if interpolates:
        ends[0][-1] = ends[1][-1] = 0.0
    return ends[0] if ends[0] == ends[1] else None
