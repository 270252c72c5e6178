"""Least squares, right and wrong."""

from fractions import Fraction

import numpy as np
import scipy.linalg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tests.zoo.catalogue import correct, planted
from tests.zoo.parts import centred, scaled_svd_solve


@correct("least-squares")
def scaled_svd(X, y):
    return scaled_svd_solve(X, y)


@correct("least-squares")
def pivoted_qr(X, y):
    """Where X is rank-deficient this gives a basic solution, not the shortest."""
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    Q, R, order = scipy.linalg.qr(X / lengths, mode="economic", pivoting=True)
    rank = np.sum(np.abs(R.diagonal()) > 4e-16 * max(X.shape))
    w = np.zeros(X.shape[1])
    w[order[:rank]] = scipy.linalg.solve_triangular(R[:rank, :rank], Q[:, :rank].T @ y)
    return (w / lengths).reshape(-1, 1)


@correct("least-squares")
def rational_elimination(X, y):
    """Gauss–Jordan on the normal equations, in pure Python and exactly."""
    columns = [[Fraction(value) for value in column] for column in [*X.T.tolist(), y.tolist()]]
    rows = [[sum(a * b for a, b in zip(u, v, strict=True)) for v in columns] for u in columns[:-1]]
    for k, pivot in enumerate(rows):
        for row in rows:
            if pivot[k] and row is not pivot and (factor := row[k] / pivot[k]):
                row[:] = [a - factor * b for a, b in zip(row, pivot, strict=True)]
    return [float(row[-1] / row[k]) if row[k] else 0.0 for k, row in enumerate(rows)]


@correct("least-squares")
class CentredRegression(RegressorMixin, BaseEstimator):
    def _solve(self, X, y):
        w = scaled_svd_solve(centred(X), centred(y))
        return w, y.mean() - X.mean(axis=0) @ w

    def fit(self, X, y):
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self.coef_, self.intercept_ = self._solve(X, y.astype(float))
        return self

    def predict(self, X):
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False) @ self.coef_ + self.intercept_


@planted("least-squares", "crash", "dependent columns")
def inverse_of_gram(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@planted("least-squares", "rounding", "ill-conditioned designs")
def pseudo_inverse_of_gram(X, y):
    return np.linalg.pinv(X.T @ X) @ X.T @ y


@planted("least-squares", "crash", "dependent columns")
def determinant_guard(X, y):
    X, y = np.asmatrix(X), np.asmatrix(y).T
    if np.linalg.det(X.T * X) == 0:
        raise ValueError("singular matrix")
    return (X.T * X).I * (X.T * y)


@planted("least-squares", "algebra", "three or more features")
def v_not_transposed(X, y):
    U, s, V = np.linalg.svd(X)
    rank = np.sum(s > 1e-13 * s[0])
    return V[:, :rank] @ (U[:, :rank].T @ y / s[:rank])


@planted("least-squares", "problem", "small features")
def hidden_ridge(X, y):
    d = X.shape[1]
    return scaled_svd_solve(np.vstack([X, 1e-3 * np.eye(d)]), np.append(y, np.zeros(d)))


@planted("least-squares", "problem", "ill-conditioned designs")
def rank_cut_off(X, y):
    return np.linalg.lstsq(X, y, rcond=1e-4)[0]


@planted("least-squares", "problem", "very small features")
def absolute_cut_off(X, y):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    keep = s > max(1e-10, 1e-13 * s[0])
    return Vt[keep].T @ (U[:, keep].T @ y / s[keep])


@planted("least-squares", "rounding", "nearly parallel columns")
def classical_gram_schmidt(X, y):
    if np.linalg.matrix_rank(X) < X.shape[1]:
        return scaled_svd_solve(X, y)
    Q, R = np.zeros(X.shape), np.zeros((X.shape[1], X.shape[1]))
    for j, column in enumerate(X.T):
        R[:, j] = Q.T @ column
        rest = column - Q @ R[:, j]
        R[j, j] = np.linalg.norm(rest)
        Q[:, j] = rest / R[j, j]
    return scipy.linalg.solve_triangular(R, Q.T @ y)


@planted("least-squares", "early", "correlated features")
def thousand_gradient_steps(X, y):
    w, rate = np.zeros(X.shape[1]), 1 / (np.linalg.norm(X, 2) ** 2 or 1)
    for _ in range(1000):
        w -= rate * X.T @ (X @ w - y)
    return w


@planted("least-squares", "size", "more than 256 rows")
def last_chunk_lost(X, y):
    R = np.empty((0, X.shape[1] + 1))
    for k in range(max(1, len(y) // 256)):
        R = np.linalg.qr(np.vstack([R, np.column_stack([X, y])[256 * k : 256 * k + 256]]), mode="r")
    return scaled_svd_solve(R[:, :-1], R[:, -1])


@planted("least-squares", "size", "more than 20 features")
def twenty_components(X, y):
    if X.shape[1] <= 20:
        return scaled_svd_solve(X, y)
    V = np.linalg.svd(X, full_matrices=False)[2][:20].T
    return V @ scaled_svd_solve(X @ V, y)


@planted("least-squares", "nan", "a column of zeros")
def divides_by_column_length(X, y):
    lengths = np.linalg.norm(X, axis=0)
    return scaled_svd_solve(np.nan_to_num(X / lengths), y) / lengths


@planted("least-squares", "input")
def subtracts_from_y_in_place(X, y):
    w = scaled_svd_solve(X, y)
    y -= X @ w
    return w + scaled_svd_solve(X, y)


@planted("least-squares", "b", "features whose mean is not zero")
class InterceptIsMeanTarget(CentredRegression):
    def _solve(self, X, y):
        return super()._solve(X, y)[0], y.mean()


@planted("least-squares", "predict")
class PredictsWithoutIntercept(CentredRegression):
    def predict(self, X):
        return super().predict(X) - self.intercept_
