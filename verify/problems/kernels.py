"""Kernels, with scikit-learn's names and parameters, in float64 with error bounds and in ball arithmetic."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import arb, arb_mat

from verify.errors import InputError
from verify.problems import inputs
from verify.problems.exact import balls, exact_product, from_flint, nearest, to_flint
from verify.problems.intervals import ROUNDOFF, UNDERFLOW, Array, Intervals, roundings

KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")

# A tile of 512 × 512 values stays in cache, and no sum within it is longer than 512 terms.
_TILE = 512
# NumPy documents at most 4 ulp for its vectorised exp and tanh, which is 8 roundings.
_ELEMENTARY = roundings(16)
# Past this relative error, ‖x‖² + ‖z‖² − 2⟨x, z⟩ gives way to the slower Σ(x − z)².
_EXPANSION_LIMIT = 1e-6

Tile = Callable[[slice, slice], Array]


@dataclass(frozen=True)
class Kernel:
    """⟨x, z⟩, (γ⟨x, z⟩ + coef0)^degree, exp(−γ‖x − z‖²) or tanh(γ⟨x, z⟩ + coef0). `gamma=None` means 1/d.

    With "precomputed", a point is its row of kernel values, and those floats are taken as exact.
    """

    name: str = "linear"
    gamma: float | None = None
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in KERNELS:
            raise InputError(f"the kernel must be one of {', '.join(KERNELS)}; it is {self.name!r}")
        if self.gamma is not None:
            object.__setattr__(self, "gamma", inputs.non_negative(self.gamma, "gamma"))
        object.__setattr__(self, "degree", inputs.whole(self.degree, "degree"))
        object.__setattr__(self, "coef0", inputs.scalar(self.coef0, "coef0"))
        if not math.isfinite(self.coef0):
            raise InputError(f"coef0 must be finite; it is {self.coef0}")

    @property
    def semidefinite(self) -> bool:
        """Whether every Gram matrix is positive semidefinite. A precomputed one is taken to be."""
        return self.name != "sigmoid" and not (self.name == "poly" and self.coef0 < 0)

    def gamma_for(self, X: Array) -> float:
        return 1 / X.shape[1] if self.gamma is None else self.gamma

    def gram(self, X: Any, Z: Any = None) -> Array:
        """The matrix of k(xᵢ, zⱼ) in float64; Z defaults to X."""
        X = inputs.matrix(X, "X")
        if self.name == "precomputed":
            return X
        Z = X if Z is None else _matching(Z, X)
        if self.name == "rbf":
            K = _squared_distances(X, Z)
            K *= -self.gamma_for(X)
            return np.exp(K, out=K)
        return self._of_products(X @ Z.T, self.gamma_for(X))

    def ball_gram(self, X: Array) -> Array:
        """The Gram matrix as arb balls, at flint's current precision."""
        if self.name == "precomputed":
            return balls(X)
        points, gamma = to_flint(balls(X), arb_mat), arb(self.gamma_for(X))
        products = from_flint(points * points.transpose())
        if self.name == "rbf":
            squares = products.diagonal()
            return np.exp((2 * products - squares[:, None] - squares) * gamma)
        return self._of_products(products, gamma)

    def largest(self, X: Array) -> float:
        """An upper bound on |k(x, z)| over the rows of X."""
        if self.name in ("rbf", "sigmoid"):
            return 1.0
        if self.name == "precomputed":
            return float(max(X.max(), -X.min()))
        square = _norms(X).max() ** 2
        return float(replace(self, coef0=abs(self.coef0))._of_products(square, self.gamma_for(X)) * 1.01)

    def apply(self, Z: Any, X: Any, coef: Any) -> Intervals:
        """Enclose Σⱼ coefⱼ·k(zᵢ, xⱼ) for each row of Z."""
        X = inputs.matrix(X, "X")
        return self.expansion(_matching(Z, X), X, inputs.vector(coef, len(X), "coef"))[0]

    @np.errstate(all="ignore")
    def expansion(self, Z: Array, X: Array, coef: Array) -> tuple[Intervals, Array]:
        """Enclose Σⱼ coefⱼ·k(zᵢ, xⱼ), and estimate Σⱼ|coefⱼ·k(zᵢ, xⱼ)| from above, without holding the Gram matrix."""
        support = np.flatnonzero(coef)
        if not np.isfinite(coef).all():
            return Intervals.of(np.full(len(Z), np.nan)), np.full(len(Z), np.inf)
        if not support.size:
            return Intervals.of(np.zeros(len(Z))), np.zeros(len(Z))
        if self.name == "precomputed":
            value, size, error = _tiled(lambda rows, columns: Z[rows, columns].copy(), len(Z), coef)
            return Intervals.around(value, error), size
        X, coef = X[support], coef[support]
        if self.name == "linear":
            return _linear(Z, X, coef)
        if self.name == "rbf":
            return _gaussian(Z, X, coef, self.gamma_for(X))
        gamma = self.gamma_for(X)
        value, size, error = _tiled(lambda rows, cols: self._of_products(Z[rows] @ X[cols].T, gamma), len(Z), coef)
        return Intervals.around(value, error + self._product_error(Z, X, np.abs(coef))), size

    def _of_products(self, products: Any, gamma: Any) -> Any:
        if self.name == "linear":
            return products
        argument = products * gamma + self.coef0
        return np.tanh(argument) if self.name == "sigmoid" else _power(argument, self.degree)

    def _product_error(self, Z: Array, X: Array, weights: Array) -> Array:
        """Bound Σⱼ weightⱼ·(the error of k(zᵢ, xⱼ)). The argument is off by at most e·(γ‖z‖‖x‖ + |coef0|)."""
        gamma, d = self.gamma_for(X), X.shape[1]
        z, x, offset = gamma * _norms(Z), _norms(X), abs(self.coef0) + UNDERFLOW
        if self.name == "sigmoid":
            return roundings(d + 3) * (z * (x @ weights) + offset * weights.sum()) + _ELEMENTARY * weights.sum()
        p, z, x = self.degree, z * x.max(), x / x.max()
        term = np.zeros(len(Z))
        for k in range(p + 1):
            term += float(math.comb(p, k)) * z**k * np.float64(offset) ** (p - k) * (x**k @ weights)
        return roundings(p * (d + 5)) * term


def _matching(Z: Any, X: Array) -> Array:
    Z = inputs.matrix(Z, "Z")
    if Z.shape[1] != X.shape[1]:
        raise InputError(f"Z has {Z.shape[1]} columns, but X has {X.shape[1]}")
    return Z


def _power(base: Any, degree: int) -> Any:
    """By products alone: `**` is slow on floats, and gives NaN on a ball that holds zero."""
    if degree <= 1:
        return base if degree else base * 0 + 1
    half = _power(base, degree // 2)
    return half * half * base if degree % 2 else half * half


def _norms(X: Array) -> Array:
    """Upper bounds on the rows' lengths; the added term covers products that underflow."""
    return np.sqrt(np.einsum("ij,ij->i", X, X) + X.shape[1] * UNDERFLOW) * (1 + roundings(X.shape[1] + 2))


def _squared_distances(Z: Array, X: Array) -> Array:
    from scipy.spatial.distance import cdist

    return cdist(Z, X, "sqeuclidean")


def _tiled(tile: Tile, rows: int, coef: Array) -> tuple[Array, Array, Array]:
    """K·coef, |K|·|coef|, and a bound on the error of the sums, for the K whose tiles are given."""
    value, size, weights = np.zeros(rows), np.zeros(rows), np.abs(coef)
    for top in range(0, rows, _TILE):
        band = slice(top, top + _TILE)
        for left in range(0, len(coef), _TILE):
            columns = slice(left, left + _TILE)
            K = tile(band, columns)
            value[band] += K @ coef[columns]
            size[band] += np.abs(K, out=K) @ weights[columns]
    terms = min(len(coef), _TILE) + len(coef) // _TILE + 1
    return value, size, roundings(terms) * size + UNDERFLOW * (weights.sum() + len(coef))


def weight_vector(X: Array, coef: Array) -> Array:
    """w = Xᵀ·coef, summed exactly and rounded once: the sum often cancels almost wholly."""
    return np.array([nearest(entry) for entry in exact_product([X], [coef[:, None]]).ravel()])


def linear_values(X: Array, w: Array) -> Intervals:
    """Enclose Xw, also for a w that is one rounding away from this one."""
    size = np.concatenate([np.abs(X[top : top + _TILE]) @ (np.abs(w) + UNDERFLOW) for top in range(0, len(X), _TILE)])
    return Intervals.around(X @ w, roundings(len(w) + 2) * size + len(w) * UNDERFLOW)


def _linear(Z: Array, X: Array, coef: Array) -> tuple[Intervals, Array]:
    return linear_values(Z, weight_vector(X, coef)), np.abs(Z) @ (np.abs(coef) @ np.abs(X))


def _gaussian(Z: Array, X: Array, coef: Array, gamma: float) -> tuple[Intervals, Array]:
    d, centre = X.shape[1], X.mean(axis=0)
    A, B = Z - centre, X - centre
    a, b = np.einsum("ij,ij->i", A, A), np.einsum("ij,ij->i", B, B)
    # The exponent is off by at most (d + 8) roundings of γ(‖a‖ + ‖b‖)², centring included.
    drift = gamma * (roundings(d + 8) * 2 * (a + b.max()) + 4 * d * UNDERFLOW)

    def expanded(rows: slice, columns: slice) -> Array:
        K = A[rows] @ B[columns].T
        K -= a[rows, None] / 2
        K -= b[columns] / 2
        K *= 2 * gamma
        return np.exp(K, out=K)

    def direct(rows: slice, columns: slice) -> Array:
        return np.exp(-gamma * _squared_distances(Z[rows], X[columns]))

    tile = expanded
    if not drift.max() <= _EXPANSION_LIMIT:
        # Here the exponent has a small relative error, and beyond −746 the value underflows whatever that is.
        tile, drift = direct, 746 * roundings(d + 4) + gamma * d * UNDERFLOW
        if gamma < 1e-300:  # A distance that overflows need not mean a value of zero.
            drift = np.inf
    value, size, error = _tiled(tile, len(Z), coef)
    return Intervals.around(value, error + 1.01 * (np.expm1(drift) + _ELEMENTARY + ROUNDOFF) * size), size
