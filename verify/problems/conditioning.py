"""The condition number of a least-squares design, once its columns are scaled to length 1."""

import math

import numpy as np
from flint import arb, arb_mat

from verify.problems.exact import from_flint, nearest, rational, to_flint
from verify.problems.intervals import Array
from verify.problems.least_squares import LeastSquares
from verify.terms.precision import workprec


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
    with workprec(320):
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
