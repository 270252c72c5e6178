"""Least squares for a sparse design that is too large to factor, by LSQR (Paige and Saunders, 1982)."""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.exceptions import ConvergenceWarning

from solvers.least_squares.loops import Array

_TOLERANCE = 1e-14
_OUT_OF_ITERATIONS = 7


def is_small(X: sparse.csr_array) -> bool:
    """Whether X fits in 512 MB when dense, and can be factored in a second or two."""
    n, d = X.shape
    return n * d <= 2**26 and n * d * min(n, d) <= 2**33


def solve(
    X: sparse.csr_array, y: Array, weights: Array, intercept: bool, alpha: float, max_iter: int | None
) -> tuple[Array, int]:
    """The coefficients with the intercept last, and the number of iterations."""
    A, means, norms = _centred(X, weights, intercept)
    (n, d), limit = X.shape, max_iter or 1000 + 10 * min(X.shape)
    mean = np.average(y, weights=weights) * intercept
    root = np.sqrt(alpha)
    scales = np.hypot(norms, root)
    scales[scales == 0] = np.inf
    # With unit columns, the number of iterations and the accuracy do not depend on the columns' units.
    balanced = LinearOperator(
        (n + d, d),
        lambda v: np.append(A @ (v / scales), root * v / scales),
        lambda r: (A.T @ r[:n] + root * r[n:]) / scales,
        dtype=np.float64,
    )
    v, converged, iterations = _lsqr(balanced, np.append((y - mean) * np.sqrt(weights), np.zeros(d)), limit)
    w = v / scales
    if not converged:
        message = f"LSQR stopped short of the least-squares solution after {iterations} iterations. Raise max_iter, "
        warnings.warn(message + "add a penalty, or pass X as a dense array.", ConvergenceWarning, stacklevel=4)
    elif alpha == 0:
        # Scaling changed which minimiser is the shortest. From zero, LSQR finds the shortest with these fitted values.
        fitted = A @ w
        shortest = _lsqr(A, fitted, limit)[0]
        shorter = np.linalg.norm(shortest) < (1 - 1e-9) * np.linalg.norm(w)
        if shorter and np.linalg.norm(A @ shortest - fitted) <= 1e-10 * np.linalg.norm(fitted):
            w = shortest
    return np.append(w, mean - means @ w), iterations


def _lsqr(A: LinearOperator, y: Array, limit: int) -> tuple[Array, bool, int]:
    size = np.abs(y).max() or 1.0
    w, stop, iterations = lsqr(A, y / size, atol=_TOLERANCE, btol=_TOLERANCE, conlim=0, iter_lim=limit)[:3]
    return w * size, stop != _OUT_OF_ITERATIONS, iterations


def _centred(X: sparse.csr_array, weights: Array, intercept: bool) -> tuple[LinearOperator, Array, Array]:
    """The operator with rows √sᵢ(xᵢ − mean), the means, and its columns' norms."""
    columns = sparse.csc_array(X, copy=True)
    columns.sum_duplicates()
    counts, total, root = np.diff(columns.indptr), weights.sum(), np.sqrt(weights)
    # A column with an offset has no zeros, so it can be shifted in place, before any cancellation.
    origin = np.where((counts == X.shape[0]) & intercept, columns[[0]].toarray()[0], 0.0)
    columns.data -= np.repeat(origin, counts)
    means = weights @ columns / total * intercept
    norms = np.sqrt(np.maximum(weights @ columns.power(2) - total * means**2, 0.0))
    operator = LinearOperator(
        X.shape,
        lambda w: root * (columns @ w - means @ w),
        lambda r: columns.T @ (root * r) - means * (root @ r),
        dtype=np.float64,
    )
    return operator, origin + means, norms
