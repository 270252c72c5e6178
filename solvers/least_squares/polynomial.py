"""Polynomial least squares from x itself, so that no power of x is ever rounded to float64.

The fit is made in Newton's basis at Leja points of the data, which stays well conditioned at any offset, spacing and
degree (Reichel, "Newton interpolation at Leja points", 1990). It is evaluated in double-double, and the answer is
expanded in powers of x in exact rationals.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from solvers.least_squares import dense, loops
from solvers.least_squares.design import EPSILON, Design, are_whole, reciprocal_power_of_two
from solvers.least_squares.linear import LeastSquaresRegressor
from solvers.least_squares.loops import Array

MOST_TERMS = 10_000
HIGHEST_DEGREE = 100


@dataclass(frozen=True)
class _Newton:
    """The polynomials p₀ = 1, pₖ₊₁ = pₖ·(x − nodeₖ)·scaleₖ in one column. With all nodes zero, they are its powers."""

    nodes: Array
    scales: Array

    @classmethod
    def at_leja_points(cls, x: Array, weights: Array, degree: int, through_origin: bool) -> Self:
        """Take each node where the last polynomial is largest. Once the distinct x run out, the rest are zero."""
        nodes, scales, sizes = np.zeros(degree), np.zeros(degree), np.sqrt(weights / weights.max())
        # Values that differ only by rounding are one point.
        blur = 0.0 if are_whole(x[:, None]).all() else 4 * EPSILON
        for k in range(degree):
            nodes[k] = 0.0 if through_origin and k == 0 else x[sizes.argmax()]
            distances = np.abs(x - nodes[k])
            sizes *= np.where(distances > blur * abs(nodes[k]), distances, 0.0)
            scales[k] = reciprocal_power_of_two(sizes.max()) * sizes.any()
            sizes *= scales[k]
        return cls(nodes, scales)

    def values(self, x: Array) -> list[Array]:
        """Each polynomial from degree 0 up, in double-double."""
        table = [loops.widen(np.ones_like(x))]
        for node, scale in zip(self.nodes, self.scales, strict=True):
            table.append(loops.multiply(table[-1], np.array(loops.two_sum(x, -node)) * scale))
        return table

    def expansions(self, centre: float, unit: float) -> list[Any]:
        """The exact coefficients of each polynomial, in t = (x − centre)/unit."""
        table = [np.array([Fraction(1)])]
        for node, scale in zip(self.nodes, self.scales, strict=True):
            slope, offset = Fraction(unit) * Fraction(scale), (Fraction(centre) - Fraction(node)) * Fraction(scale)
            table.append(np.append(0, table[-1]) * slope + np.append(table[-1], 0) * offset)
        return table


_Basis = list[_Newton]
"""One family of polynomials for each column. A term is a product with one factor from each."""


def _terms(basis: _Basis, X: Array, powers: Array) -> tuple[Array, Array]:
    """The high and low parts of the design matrix."""
    tables = [family.values(x) for family, x in zip(basis, X.T, strict=True)]
    design = np.empty((2, len(X), len(powers)))
    for j, term in enumerate(powers):
        design[:, :, j] = reduce(loops.multiply, [tables[column][term[column]] for column in np.flatnonzero(term)])
    return design[0], design[1]


def _expand(basis: _Basis, powers: Array, solutions: Array, centre: Any = 0.0, unit: Any = 1.0) -> Array:
    """The coefficients of the powers of (x − centre)/unit, from double-double ones in `basis`. Intercepts come last."""
    centres, units = (np.broadcast_to(np.asarray(each, dtype=np.float64), len(basis)) for each in (centre, unit))
    tables = [family.expansions(c, u) for family, c, u in zip(basis, centres, units, strict=True)]
    terms = [tuple(term) for term in powers.tolist()] + [(0,) * len(basis)]
    exact = np.array([[Fraction(high) + Fraction(low) for high, low in solution.T] for solution in solutions])
    parts = defaultdict(list)
    for term, coefficients in zip(terms, exact.T, strict=True):
        for power in product(*(range(k + 1) for k in term)):
            factor = math.prod(table[k][p] for table, k, p in zip(tables, term, power, strict=True) if k)
            parts[power].append((factor, coefficients))
    return np.array([_rounded_sum(parts[term]) for term in terms]).T


def _rounded_sum(parts: list[tuple[Any, Any]]) -> list[float]:
    products = np.array([factor * coefficients for factor, coefficients in parts])
    totals, sizes = products.sum(axis=0), np.abs(products).sum(axis=0)
    return [_to_float(total) if abs(total) * 10**28 > size else 0.0 for total, size in zip(totals, sizes, strict=True)]


def _to_float(value: Fraction) -> float:
    return float(value) if abs(value) <= np.finfo(np.float64).max.item() else math.inf


class PolynomialRegression(LeastSquaresRegressor):
    """Minimise Σᵢ sᵢ(yᵢ − p(xᵢ))² over the polynomials p of the given degree.

    X is usually one column x, and then `coef_[k]` multiplies x^(k+1). With several columns, the terms are all products
    up to that degree, in the order of scikit-learn's PolynomialFeatures.

    Parameters
    ----------
    degree : from 0 to 100, with at most 10,000 terms in all.
    fit_intercept : whether p has a constant term.

    Attributes
    ----------
    coef_, intercept_ : with one row for each target if y has two dimensions. `coef_` is read-only, since
        predictions come from a more precise form.
    powers_ : `powers_[k, j]` is the power of column j in the term that `coef_[k]` multiplies.
    rank_ : how many of the terms the data can tell apart.
    """

    def __init__(self, degree: int = 2, fit_intercept: bool = True) -> None:
        self.degree = degree
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_scalar(self.degree, "degree", Integral, min_val=0 if self.fit_intercept else 1, max_val=HIGHEST_DEGREE)
        X, y, weights = self._training_data(X, y, sample_weight)
        self.powers_ = _all_powers(X.shape[1], self.degree)
        X = X.toarray() if issparse(X) else X
        assert_all_finite(X, input_name="X")

        def fit_in(basis: _Basis) -> dense.Solution | None:
            high, low = _terms(basis, X, self.powers_)
            if not np.isfinite(low).all():
                return None
            design = Design(high, weights, bool(self.fit_intercept), 0.0, None, low)
            return dense.solve(design, y.reshape(len(y), -1), all_digits=True)

        basis = [_Newton.at_leja_points(x, weights, self.degree, not self.fit_intercept) for x in X.T]
        solution = fit_in(basis)
        if solution is None or solution.rank < len(self.powers_):
            # Many polynomials fit equally well, and the one with the shortest `coef_` is wanted. It is found in the
            # powers themselves, unless they are too ill conditioned to reach the same fit.
            powers = [_Newton(np.zeros(self.degree), np.ones(self.degree))] * X.shape[1]
            if (shortest := fit_in(powers)) and (solution is None or shortest.rank >= solution.rank):
                basis, solution = powers, shortest
        if solution is None:
            raise ValueError(f"The terms of degree {self.degree} overflow float64. Scale X down.")
        self._store(_expand(basis, self.powers_, solution.coefficients), flat=y.ndim == 1)
        self.coef_.flags.writeable = False
        self.rank_, self._basis, self._in_basis = solution.rank, basis, solution.coefficients
        return self

    def in_variable(self, centre: Any, scale: Any = 1.0) -> tuple[Array, Any]:
        """`coef_` and `intercept_` of the same polynomial in t = (x − centre)/scale, each a number or one a column.

        Far from the origin the powers of x cancel, and `coef_` no longer gives the fit in float64. These do.
        """
        check_is_fitted(self)
        if not (np.isfinite(centre).all() and np.isfinite(scale).all() and np.all(scale)):
            raise ValueError("centre and scale must be finite, and scale must not be zero.")
        found = _expand(self._basis, self.powers_, self._in_basis, centre, scale)
        return (found[0, :-1], found[0, -1]) if self.coef_.ndim == 1 else (found[:, :-1], found[:, -1])

    def predict(self, X: Any) -> Array:
        """p(x) in the basis of the fit, which stays accurate where the terms in `coef_` would cancel."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        high, _ = _terms(self._basis, X.toarray() if issparse(X) else X, self.powers_)
        predictions = high @ self._in_basis[:, 0, :-1].T + self._in_basis[:, 0, -1]
        return predictions[:, 0] if self.coef_.ndim == 1 else predictions


def _all_powers(columns: int, degree: int) -> Array:
    if (count := math.comb(columns + degree, degree) - 1) > MOST_TERMS:
        raise ValueError(f"Degree {degree} in {columns} columns has {count:,} terms, and the limit is {MOST_TERMS:,}.")
    terms = [term for k in range(1, degree + 1) for term in combinations_with_replacement(range(columns), k)]
    return np.array([np.bincount(term, minlength=columns) for term in terms], dtype=int).reshape(-1, columns)
