"""Approximate inverses of the Hessian H = AᵀA + diag(penalty), for iterative refinement to correct.

Cholesky's factor of the normal equations is the cheapest, and serves while κ(A)² is well below 1/ε. Beyond that, the
factor comes from A itself, which serves until A's columns are dependent to within their own rounding.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from solvers.least_squares.design import EPSILON, Design, are_whole
from solvers.least_squares.loops import Array

_SLOWEST_RATE = 1e-3
"""A Cholesky factor is used only if each refinement is expected to shrink the error by this much."""


@dataclass(frozen=True)
class Factor:
    """An approximate H⁻¹ on the columns that vary."""

    solve: Callable[[Array], Array]
    norms: Array
    """√Hⱼⱼ. A coefficient times its norm is that column's share of the fitted values."""
    slack: float
    """An estimate of the error left in those shares by a step of size 1 in the norm of H."""
    rank: int
    root: Array
    """A matrix with the singular values of A, when there is no penalty."""
    method: str = "cholesky"


def _rounding(design: Design) -> float:
    """The relative error of a factorisation: rounding errors in a sum grow as the root of its length."""
    return 4 * EPSILON * float(np.sqrt(design.X.shape).sum())


def _noise(design: Design, norms: Array, exact: Array | bool = False) -> Array:
    """How much of each column may be rounding: ours, and that of its entries, which an offset makes larger."""
    offset = np.abs(design.centre[0] * design.unit)[design.varies] * np.sqrt(design.total_weight)
    return _rounding(design) * norms + 4 * EPSILON * np.where(exact, 0.0, offset)


def _cholesky(matrix: Array) -> tuple[Array, float]:
    """The upper factor and an estimate of the smallest eigenvalue, which is 0 if there is no factor."""
    upper, failed = linalg.lapack.dpotrf(matrix)
    return upper, 0.0 if failed else linalg.lapack.dpocon(upper, 1.0)[0]


def _solve(upper: Array, right: Array) -> Array:
    return linalg.cho_solve((upper, False), right, check_finite=False)


def normal(design: Design, gram: Array) -> Factor | None:
    """Cholesky's factor of the normal equations, or None where they lose too much."""
    hessian = (gram + np.diag(design.penalty))[np.ix_(design.varies, design.varies)]
    norms = np.sqrt(hessian.diagonal())
    if not norms.all():
        return None
    hessian /= np.outer(norms, norms)
    upper, smallest = _cholesky(hessian)
    error = _rounding(design) * linalg.norm(hessian, 1)
    if error >= _SLOWEST_RATE * smallest or (_noise(design, norms) / norms).max() >= np.sqrt(smallest):
        return None
    return Factor(lambda g: _solve(upper, g / norms) / norms, norms, error / smallest**1.5, len(norms), upper * norms)


def dual(design: Design, rows: Array) -> Factor | None:
    """For more columns than rows, Cholesky's factor of K = AAᵀ, or None where that loses too much.

    With a penalty α that counts, H⁻¹ = (I − Aᵀ(K + αI)⁻¹A)/α. Otherwise Aᵀ(K + αI)⁻¹K⁻¹A inverts H on A's row space,
    where the shortest solution lies. Lengths are the user's, so all columns are brought to one common unit.
    """
    unit, penalty = design.unit[design.varies], design.penalty[design.varies]
    common, alpha = unit.min() / unit, penalty[unit.argmin()]
    A, norms = rows * common, np.sqrt(np.einsum("ij,ij->j", rows, rows) + penalty)
    K = A @ A.T
    if design.intercept:
        # Centring leaves K singular along √s. Nothing depends on that direction, so it is filled in.
        K += np.outer(np.sqrt(design.weights), np.sqrt(design.weights)) * (K.trace() / len(K) / design.total_weight)
    error, rank = _rounding(design) * (linalg.norm(K, 1) + alpha), len(K) - design.intercept
    shifted, _ = _cholesky(K + alpha * np.eye(len(K)))
    if error < _SLOWEST_RATE * alpha:
        smallest = alpha

        def solve(g: Array) -> Array:
            return (g - A.T @ _solve(shifted, A @ g)) / alpha
    else:
        upper, smallest = _cholesky(K)
        if error >= _SLOWEST_RATE * smallest or (_noise(design, norms) * common).max() >= np.sqrt(smallest):
            return None

        def solve(g: Array) -> Array:
            return A.T @ _solve(shifted, _solve(upper, A @ g))

    slack = error / smallest * (norms * common).max() / np.sqrt(smallest)
    return Factor(lambda g: common * solve(common * g), norms, slack, rank, rows)


def orthogonal(design: Design, root: Array) -> Iterator[Factor]:
    """Factors from any `root` with rootᵀroot = AᵀA, for a design of any rank.

    The rank is the number of singular values above 1 when each column is measured in its own noise, so it does not
    depend on the columns' units. If it is not full, the first factor leads to the shortest solution, and, without a
    penalty, a second to the solution with the least cancellation between columns.
    """
    damping = np.sqrt(design.penalty[design.varies])
    norms, whole = np.hypot(linalg.norm(root, axis=0), damping), are_whole(design.X)[design.varies]
    # A penalty is more rows. Where those cost too much, or a wide design's columns drown them in noise, the search
    # keeps to A's row space, which holds the answer.
    affordable = damping.any() and len(damping) <= max(2 * len(root), 1000)
    for rows in [np.vstack([root, np.diag(damping)]), root] if affordable else [root]:
        noise = _noise(design, linalg.norm(rows, axis=0), whole) + np.finfo(np.float64).tiny
        _, singular, directions = linalg.svd(rows / noise, full_matrices=False)
        rank = int((singular > 1).sum())
        if len(norms) <= max(rank, len(root)):
            break
    if rank == 0:
        yield Factor(np.zeros_like, norms, 0.0, 0, root, "svd")
        return
    rate = 1 / singular[rank - 1]
    slack = rate**2 / _rounding(design)

    def restricted_to(basis: Array) -> Factor:
        image = np.vstack([root @ basis, damping[:, None] * basis]) if damping.any() else root @ basis
        upper = np.asarray(np.linalg.qr(image, mode="r"))
        return Factor(lambda g: basis @ _solve(upper, basis.T @ g), norms, slack, rank, root, "svd")

    if rank == len(norms):
        yield restricted_to(np.eye(rank))
        return
    unit = design.unit[design.varies]
    lengths = np.maximum(unit.min() / unit, 1e-140)
    basis = _echelon(directions[:rank], noise * lengths, min(rate, np.sqrt(EPSILON))) * lengths[:, None]
    yield restricted_to(basis / np.abs(basis).max(axis=0))
    if not damping.any():
        yield restricted_to(directions[:rank].T / noise[:, None])


def _echelon(directions: Array, scales: Array, uncertainty: float) -> Array:
    """A basis [I; Cᵀ] of the row space of directions·diag(scales), where the rows of `directions` are orthonormal.

    C writes the smaller columns in terms of the larger. Pivoted QR alone would take what rounding leaves of a large
    dependent column for more than a small independent one, so a remainder within `uncertainty` of its own column is set
    to zero (Hough and Vavasis, "Complete orthogonal decomposition for weighted least squares", 1997).
    """
    rank, d = directions.shape
    R, order, done = directions * scales, np.arange(d), 0
    while done < rank:
        block, pivots = linalg.qr(R[done:, done:], mode="r", pivoting=True)
        R[:, done:], order[done:] = R[:, done:][:, pivots], order[done:][pivots]
        remainders = np.sqrt(np.cumsum(np.square(block / scales[order[done:]])[::-1], axis=0)[::-1])
        # Below a spurious pivot the rows are mixed by a reflection, which leaves each remainder's length as it was.
        R[done:, done:] = np.where(remainders > uncertainty, block, 0.0)
        done += int(np.append(R.diagonal()[done:] != 0, False).argmin())
    basis = np.empty((d, rank))
    basis[order] = np.vstack([np.eye(rank), linalg.solve_triangular(R[:, :rank], R[:, rank:]).T])
    return basis
