"""The exact optimum of least squares and ridge, at any rank."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from verify.problems.exact import fraction, from_flint, nearest, rational, rationals, to_flint
from verify.problems.intervals import Array
from verify.problems.least_squares import LeastSquares


@dataclass(frozen=True, eq=False)
class LeastSquaresOptimum:
    """The minimiser with the shortest w: exactly, and rounded to the nearest floats."""

    w: Array
    b: float
    objective: float
    rank: int
    """Of the design, with its column of ones if there is an intercept."""
    condition: float
    """Of the design with columns of length 1 and the penalty's rows, over its exact range."""
    exact_w: tuple[Fraction, ...] = field(repr=False)
    exact_b: Fraction = field(repr=False)


def least_squares_oracle(X: Any, y: Any, intercept: bool = False) -> LeastSquaresOptimum:
    """The exact minimiser of ‖Xw + b − y‖; the shortest one, where there are several."""
    return solve_least_squares(LeastSquares(X, y, intercept))


def ridge_oracle(X: Any, y: Any, penalty: float, intercept: bool = False) -> LeastSquaresOptimum:
    """The exact minimiser of ‖Xw + b − y‖² + penalty·‖w‖²."""
    return solve_least_squares(LeastSquares(X, y, intercept, penalty))


def solve_least_squares(problem: LeastSquares) -> LeastSquaresOptimum:
    w, b, rank = minimiser(problem)
    return LeastSquaresOptimum(
        w=np.array([nearest(entry) for entry in w]),
        b=nearest(b),
        objective=nearest(problem.evaluate(w, b)[0]),
        rank=rank,
        condition=condition(problem, rank),
        exact_w=tuple(fraction(entry) for entry in w),
        exact_b=fraction(b),
    )


def minimiser(problem: LeastSquares) -> tuple[Array, Any, int]:
    """w and b as fmpq, and the rank. An intercept is removed by centring, which is exact here."""
    n, d, share = len(problem.y), problem.features, fmpq(int(problem.intercept), len(problem.y))
    if problem.wide:
        X, y = problem.design, rationals(problem.y)
        means, level = X.sum(axis=0) * share, y.sum() * share
        rows = to_flint(X - means)
        gram = from_flint(rows * rows.transpose())
        dual, rank = _shortest_solution(gram, y - level, rational(problem.penalty))
        w = from_flint(rows.transpose() * to_flint(dual)).ravel()
    else:
        moments = problem.moments
        means, level = moments[d, :d] * share, moments[d, -1] * share
        gram = moments[:d, :d] - np.outer(means, means * n)
        w, rank = _shortest_solution(gram, moments[:d, -1] - means * (level * n), rational(problem.penalty))
    return w, level - means @ w, rank + problem.intercept


def _independent_columns(gram: Any) -> list[int]:
    echelon, _, rank = gram.numer_denom()[0].rref()
    return [next(j for j in range(k, echelon.ncols()) if echelon[k, j]) for k in range(rank)]


def _shortest_solution(gram: Array, right: Array, penalty: Any) -> tuple[Array, int]:
    """(G + penalty·I)⁺·right, and the rank of G."""
    size, G = len(gram), to_flint(gram)
    columns = _independent_columns(G)
    if penalty or len(columns) == size:
        return from_flint(to_flint(gram + np.eye(size, dtype=object) * penalty).solve(to_flint(right))).ravel(), len(
            columns
        )
    # The columns B span the range of G, which holds the shortest solution: it is B(BᵀGB)⁻¹Bᵀ·right.
    B = to_flint(gram[:, columns])
    solution = B * (B.transpose() * G * B).solve(B.transpose() * to_flint(right))
    return from_flint(solution).ravel(), len(columns)


def unit_hessian(problem: LeastSquares) -> tuple[Array, Array, Array]:
    """The Hessian in (w, b) scaled to a unit diagonal, as arb; the variables that it keeps; and their scales.

    A variable whose column is zero is left out.
    """
    d = problem.features
    hessian = problem.moments[: d + problem.intercept, : d + problem.intercept].copy()
    hessian[range(d), range(d)] += rational(problem.penalty)
    kept = np.flatnonzero(hessian.diagonal() != 0)
    scales = np.array([arb(entry).rsqrt() for entry in hessian.diagonal()[kept]], dtype=object)
    return hessian[np.ix_(kept, kept)] * scales * scales[:, None], kept, scales


def condition(problem: LeastSquares, rank: int) -> float:
    """An estimate that holds beyond 1e16 too, since it starts from the exact Gram matrix."""
    with ctx.workprec(320):
        if problem.wide:
            gram, floor = _unit_row_gram(problem)
        else:
            gram, floor = unit_hessian(problem)[0], None
        if not gram.size or not (rank or problem.penalty):
            return 1.0
        if floor is None:
            floor = _eigenvalue(gram, len(gram) if problem.penalty else rank)
        elif not problem.penalty:
            floor = _eigenvalue(gram, rank)
        largest = np.linalg.eigvalsh(gram.astype(float))[-1]
    return math.sqrt(max(largest / floor, 1.0)) if floor > 0 else math.inf


def _unit_row_gram(problem: LeastSquares) -> tuple[Array, float]:
    """AAᵀ for the design A with unit columns, and the least eigenvalue that the penalty guarantees."""
    size = problem.features + problem.intercept
    squares = problem.squared_lengths[:size] + rational(problem.penalty) * (np.arange(size) < problem.features).astype(
        object
    )
    scales = np.array([arb(square).rsqrt() if square else arb(0) for square in squares], dtype=object)
    A = to_flint(np.column_stack([problem.design, np.ones(len(problem.y), dtype=object)])[:, :size] * scales, arb_mat)
    return from_flint(A * A.transpose()), nearest(rational(problem.penalty) / (squares.max() or 1))


def _eigenvalue(gram: Array, position: int) -> float:
    """The `position`-th largest eigenvalue of a semidefinite matrix, to within a modest factor where it is tiny."""
    eigenvalues = np.linalg.eigvalsh(gram.astype(float))
    if eigenvalues[-position] > 1e-13 * eigenvalues[-1]:
        return float(eigenvalues[-position])
    # Cholesky's pivots, taken largest first, follow the eigenvalues.
    rest = gram
    for _ in range(position - 1):
        k = np.argmax(rest.diagonal().astype(float))
        if not rest[k, k] > 0:
            return 0.0
        others = np.delete(np.arange(len(rest)), k)
        rest = rest[np.ix_(others, others)] - np.outer(rest[others, k], rest[k, others] / rest[k, k])
    return float(rest.diagonal().astype(float).max())
