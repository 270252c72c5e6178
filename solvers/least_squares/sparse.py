"""Least squares for a sparse design that is too large to factor, by LSQR (Paige and Saunders, 1982)."""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.exceptions import ConvergenceWarning

from solvers.least_squares.loops import Array
from solvers.svm.gram import spans
from solvers.svm.workers import Workers, workers_for

_TOLERANCE = 1e-14
_OUT_OF_ITERATIONS = 7


def is_small(X: sparse.csr_array) -> bool:
    """Whether X fits in 512 MB when dense, and can be factored in a second or two."""
    n, d = X.shape
    return n * d <= 2**26 and n * d * min(n, d) <= 2**33


def is_easy(X: sparse.csr_array, weights: Array, alpha: float) -> bool:
    """Whether X is thin and dear to factor, and α so large beside every column that LSQR is quick and accurate."""
    n, d = X.shape
    if not (alpha and n * d * min(n, d) > 2**28 and 20 * X.nnz < n * d):
        return False
    return bool(_squared_norms(X.tocsr(), weights).max() <= 1e4 * alpha)


def solve(
    X: sparse.csr_array, y: Array, weights: Array, intercept: bool, alpha: float, max_iter: int | None
) -> tuple[Array, int]:
    """The coefficients with the intercept last, and the number of iterations."""
    stored, coefficients = np.bincount(X.indices, minlength=X.shape[1]) > 0, np.zeros(X.shape[1] + 1)
    stored |= (
        2 * stored.sum() > len(stored) or not stored.any()
    )  # Few empty columns cost less than a copy without them.
    with workers_for(8 * X.nnz) as workers:
        centred = _centred(X if stored.all() else X[:, stored], weights, intercept, workers)
        coefficients[np.append(stored, True)], iterations = _solve(*centred, y, weights, intercept, alpha, max_iter)
    return coefficients, iterations


def _solve(
    A: LinearOperator,
    means: Array,
    norms: Array,
    y: Array,
    weights: Array,
    intercept: bool,
    alpha: float,
    max_iter: int | None,
) -> tuple[Array, int]:
    (n, d), limit = A.shape, max_iter or 1000 + 10 * min(A.shape)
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
        warnings.warn(message + "add a penalty, or pass X as a dense array.", ConvergenceWarning, stacklevel=5)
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


def _centred(
    X: sparse.csr_array, weights: Array, intercept: bool, workers: Workers
) -> tuple[LinearOperator, Array, Array]:
    """The operator with rows √sᵢ(xᵢ − mean), the means, and its columns' norms."""
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    (n, d), total, root = X.shape, weights.sum(), np.sqrt(weights)
    # A column with an offset has no zeros, so it can be shifted in place, before any cancellation.
    origin = np.where((np.bincount(X.indices, minlength=d) == n) & intercept, X[[0]].toarray()[0], 0.0)
    if origin.any():
        X = sparse.csr_array((X.data - origin[X.indices], X.indices, X.indptr), X.shape)
    means = weights @ X / total * intercept
    norms = np.sqrt(np.maximum(_squared_norms(X, weights) - total * means**2, 0.0))
    # A large X is halved for two threads, and for one as well, so that their number changes nothing.
    runs = spans(n, -(-n // 2) if X.nnz > 2**18 + 4 * d else n)
    parts = [X[rows] for rows in runs] if len(runs) > 1 else [X]
    transposes = [(part.T, rows) for part, rows in zip(parts, runs, strict=True)]

    def forward(w: Array) -> Array:
        return root * (np.concatenate(workers.map(lambda part: part @ w, parts)) - means @ w)

    def backward(r: Array) -> Array:
        r = root * r
        return sum(workers.map(lambda part: part[0] @ r[part[1]], transposes), -r.sum() * means)

    return LinearOperator(X.shape, forward, backward, dtype=np.float64), origin + means, norms


def _squared_norms(X: sparse.csr_array, weights: Array) -> Array:
    return weights @ sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)
