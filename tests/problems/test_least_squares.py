from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from verify.errors import InputError
from verify.problems import (
    LeastSquares,
    Ridge,
    certify_least_squares,
    exact,
    least_squares_certificate,
    least_squares_oracle,
    ridge_oracle,
    solve_least_squares,
)


def fractions(array):
    return np.frompyfunc(Fraction, 1, 1)(array)


def same(product, expected):
    return (np.frompyfunc(exact.fraction, 1, 1)(product) == expected).all()


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(arrays(float, (4, 3), elements=st.floats(allow_nan=False, allow_infinity=False), fill=st.nothing()))
def test_products_are_exact_for_any_floats(A):
    assert same(exact.exact_product([A]), fractions(A).T @ fractions(A))
    assert same(exact.exact_product([A[:, :1]], [A[:, 1:]]), fractions(A[:, :1]).T @ fractions(A[:, 1:]))


def test_products_are_exact_past_the_range_of_int64():
    rows, value = 2**23 + 5, 1 - 2.0**-53
    assert same(exact.exact_product([np.broadcast_to(value, (rows, 1))]), rows * Fraction(value) ** 2)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(("n", "d", "rank"), [(6, 3, 3), (6, 4, 2), (3, 5, 3), (4, 6, 2), (3, 2, 0), (1, 2, 1)])
def test_the_oracle_is_the_exact_pseudo_inverse(n, d, rank, intercept):
    rng = np.random.default_rng(n * d)
    X, y = rng.integers(1, 9, (n, rank)) @ rng.integers(-9, 9, (rank, d)), rng.integers(-9, 9, n)
    centre = sympy.eye(n) - sympy.ones(n) * sympy.Rational(int(intercept), n)
    A, t = centre * sympy.Matrix(X), centre * sympy.Matrix(y)
    optimum = least_squares_oracle(X, y, intercept)
    assert list(optimum.exact_w) == list(A.pinv() * t)
    assert optimum.exact_b == intercept * sum(y.astype(object) - X.astype(object) @ optimum.exact_w) / n
    assert optimum.rank == A.rank() + intercept
    assert optimum.condition < 1e4
    assert list(ridge_oracle(X, y, 0.5, intercept).exact_w) == list((A.T * A + sympy.eye(d) / 2).inv() * A.T * t)
    assert certify_least_squares(LeastSquares(X, y, intercept), optimum.w, optimum.b).error.within(1e-13)


def test_the_problems_that_scikit_learn_and_numpy_get_wrong():
    X = np.array([[1e7, 0], [2e7, 1], [3e7, 1], [4e7, 0]])
    assert least_squares_oracle(X, X[:, 1], intercept=True).w.tolist() == [0, 1]
    line = LeastSquares(4e9 + np.arange(4), np.arange(4), intercept=True)
    assert solve_least_squares(line).w == [1]
    w, b = np.linalg.lstsq(np.column_stack([line.X, np.ones(4)]), line.y)[0]
    assert certify_least_squares(line, w, b).summary().message.startswith("not optimal")


def test_a_polynomial_uses_exact_powers():
    x = np.linspace(-9, -3, 30)
    powers = fractions(x)[:, None] ** np.arange(1, 11).astype(object)
    optimum = solve_least_squares(LeastSquares(x, np.sin(x), intercept=True, degree=10))
    residual = powers @ optimum.exact_w + optimum.exact_b - fractions(np.sin(x))
    assert not (residual @ powers).any() and residual.sum() == 0
    design = np.vander(x, 11)
    assert 0.1 < optimum.condition / np.linalg.cond(design / np.linalg.norm(design, axis=0)) < 10


@pytest.mark.parametrize("penalty", [0, 2.5])
@pytest.mark.parametrize(("n", "d"), [(10, 3), (5000, 4), (90, 35), (4, 9), (33, 50)])
def test_the_error_is_the_distance_of_the_fitted_values(n, d, penalty):
    rng = np.random.default_rng(n)
    problem = LeastSquares(rng.normal(size=(n, d)), rng.normal(size=n), True, penalty)
    optimum, step = solve_least_squares(problem), rng.normal(size=d) / 100
    distance = np.sqrt(np.sum((problem.X @ step + 0.01) ** 2) + penalty * step @ step) / np.linalg.norm(problem.y)
    moved = certify_least_squares(problem, optimum.w + step, optimum.b + 0.01)
    assert (moved.error.lo, moved.error.hi) == pytest.approx((distance, distance), rel=1e-9)
    assert moved.rank == min(n, d + 1)
    assert moved.gradient.exceeds(1e-4) and not moved.summary().certified
    assert certify_least_squares(problem, optimum.w, optimum.b).summary(1e-14).certified


def test_the_float_bound_encloses_the_exact_error(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 32)) * np.logspace(0, -4, 32) @ np.linalg.qr(rng.normal(size=(32, 32)))[0]
    problem, w = Ridge(X, rng.normal(size=60), penalty=1e-12), rng.normal(size=32)
    bounded = certify_least_squares(problem, w).error
    monkeypatch.setattr(least_squares_certificate, "FEW_UNKNOWNS", 100)
    true = certify_least_squares(problem, w).error
    assert bounded.lo < true.lo and true.hi < bounded.hi < 1.01 * bounded.lo


@pytest.mark.parametrize(("n", "d"), [(50, 32), (32, 40)])
def test_many_dependent_columns(n, d):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-9, 9, (n, d)).astype(float), rng.normal(size=n)
    X[:, 1], X[:, 2] = X[:, 3] - X[:, 4], 0
    X[1] = X[0]
    optimum = least_squares_oracle(X, y, intercept=True)
    assert optimum.w.tolist() == [float(entry) for entry in optimum.exact_w]
    certificate = certify_least_squares(optimum.problem, optimum.w, optimum.b + 1)
    assert certificate.rank == optimum.rank == np.linalg.matrix_rank(np.column_stack([X, np.ones(n)]))
    assert certificate.error.mid == pytest.approx(n**0.5 / np.linalg.norm(y))


def test_any_minimiser_is_right():
    assert certify_least_squares(LeastSquares([[1, 1], [2, 2]], [1, 2]), [101, -100]).error.within(0)


def test_columns_that_are_dependent_but_for_rounding():
    rng = np.random.default_rng(0)
    parts, y = rng.normal(size=(50, 2)).round(2), rng.normal(size=50)
    problem = LeastSquares(np.column_stack([parts, parts.sum(axis=1).round(2)]), y)
    w = np.linalg.lstsq(problem.X, y)[0]
    certificate = certify_least_squares(problem, w)
    assert certificate.condition > 1e14 and certificate.error.exceeds(1e-6)
    assert certificate.summary().certified and "dependent but for rounding" in certificate.summary().message
    assert not certify_least_squares(problem, w + 1e-3).summary().certified


@pytest.mark.parametrize(("w", "b"), [([np.nan], 0), ([np.inf], 0), ([1], np.nan)])
def test_nan_fails_every_comparison(w, b):
    certificate = certify_least_squares(LeastSquares([1, 2], [1, 2], True), w, b)
    assert certificate.error.exceeds(1e300) and not certificate.gradient.within(1e300)
    assert not certificate.summary().certified


def test_bad_input_names_its_cause():
    with pytest.raises(InputError, match="penalty must be finite and not negative"):
        ridge_oracle([1, 2], [1, 2], -1)
    with pytest.raises(InputError, match="one column"):
        LeastSquares(np.eye(2), [1, 2], degree=2)
    with pytest.raises(InputError, match="complex"):
        LeastSquares([1j, 2], [1, 2])
