"""The solvers against exact rational arithmetic and NIST's certified values."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import PolynomialFeatures

from solvers.least_squares import LinearRegression, PolynomialRegression, Ridge, loops
from solvers.least_squares import sparse as sparse_route

NIST = Path(__file__).parents[3] / "shared" / "data" / "nist"


def rational(array):
    return fmpq_mat([[fmpq(*Fraction(value).as_integer_ratio()) for value in row] for row in array])


def exact(X, y, weights=None, intercept=True, alpha=0.0):
    """The exact (w, b). A vanishing penalty stands for "the shortest w"."""
    rows = [[*row, 1] if intercept else list(row) for row in X]
    A, d = rational(rows), len(X[0])
    weighted = A.transpose() if weights is None else A.transpose() * rational(np.diag(weights))
    hessian = weighted * A
    for j in range(d):
        hessian[j, j] += fmpq(*float(alpha).as_integer_ratio()) + fmpq(1, 2**600)
    solution = [int(v.p) / int(v.q) for v in hessian.solve(weighted * rational(np.reshape(y, (-1, 1)))).entries()]
    return np.array(solution[:d]), solution[d] if intercept else 0.0


def assert_exact(model, X, y, weights=None, rtol=1e-15):
    model.fit(X, y, sample_weight=weights)
    w, b = exact(X, y, weights, model.fit_intercept, getattr(model, "alpha", 0.0))
    assert_allclose([*model.coef_, model.intercept_], [*w, b], rtol=rtol, atol=1e-60)


def with_condition(rng, n, d, condition):
    left, right = np.linalg.qr(rng.normal(size=(n, d)))[0], np.linalg.qr(rng.normal(size=(d, d)))[0]
    return left * np.geomspace(1, 1 / condition, d) @ right


@pytest.mark.skipif(not NIST.is_dir(), reason="the NIST data sets are not here")
@pytest.mark.parametrize(
    "name", ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{k}" for k in range(1, 6))]
)
def test_thirteen_digits_on_nist(name):
    lines = (NIST / f"{name}.dat").read_text().splitlines()
    certified = [float(line.split()[1]) for line in lines[30:60] if re.match(r"\s*B\d+\s", line)]
    data, intercept = np.loadtxt(lines[60:]), not name.startswith("NoInt")
    degree = len(certified) - intercept
    models = [PolynomialRegression(degree, intercept)] if name != "Longley" else []
    if name in ("Longley", "Norris", "NoInt1", "NoInt2"):
        models += [LinearRegression(fit_intercept=intercept), Ridge(0, fit_intercept=intercept)]
    for model in models:
        model.fit(data[:, 1:], data[:, 0])
        assert_allclose([model.intercept_, *model.coef_][not intercept :], certified, rtol=1e-13)


def test_the_articles_cubic():
    x = np.linspace(0, 1, 10)
    t = np.sin(2 * np.pi * x) + np.random.RandomState(1).normal(0, 0.2, 10)
    model = PolynomialRegression(3).fit(x[:, None], t)
    assert_allclose([model.intercept_, *model.coef_], [0.20577355, 7.65794846, -25.18979138, 17.31203561], atol=1e-8)


@pytest.mark.parametrize("scale", [1e7, 1e20, 1e-20, 1e200, 1e-200])
def test_a_small_column_beside_a_large_one_is_kept(scale):
    X = np.array([[1, 0], [2, 1], [3, 1], [4, 0]]) * [scale, 1]
    model = LinearRegression().fit(X, X[:, 1])
    assert [*model.coef_, model.intercept_, model.rank_] == [0, 1, 0, 2]


@pytest.mark.parametrize("offset", [4e9, 1e12, 2.0**52])
def test_a_line_far_from_the_origin(offset):
    x, y = offset + np.arange(4.0)[:, None], np.arange(4.0)
    for model in (LinearRegression(), Ridge(0), PolynomialRegression(1)):
        model.fit(x, y)
        assert (model.coef_[0], model.intercept_) == (1, -offset)


@pytest.mark.parametrize("offset", [4e9, 1e13])
def test_an_offset_with_the_users_own_column_of_ones(offset):
    X = np.column_stack([offset + np.arange(4.0), np.ones(4)])
    assert_array_equal(LinearRegression(fit_intercept=False).fit(X, np.arange(4.0)).coef_, [1, -offset])


@pytest.mark.parametrize("condition", [1, 1e3, 1e5, 1e7, 1e10, 1e12])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("alpha", [0, 1e-18, 1e-3])
def test_every_coefficient_is_exact_at_any_condition(condition, intercept, alpha):
    rng = np.random.default_rng(0)
    X = with_condition(rng, 70, 6, condition) * 10.0 ** rng.integers(-8, 9, 6)
    y, weights = rng.normal(size=70), rng.uniform(0.1, 3, 70)
    assert_exact(Ridge(alpha, fit_intercept=intercept), X, y, weights, rtol=1e-13)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("spread", [0, 25])
def test_the_shortest_solution_at_any_rank_and_scale(seed, spread):
    rng = np.random.default_rng(seed)
    n, d, rank = rng.integers(2, 14), rng.integers(2, 14), rng.integers(1, 9)
    mixing = rng.integers(-3, 4, (rank, d)) * (rng.random((rank, d)) < 0.5)
    X = rng.integers(-5, 6, (n, rank)) @ mixing * 2.0 ** rng.integers(-spread, spread + 1, d)
    y, intercept, alpha = rng.normal(size=n), bool(seed % 2), [0, 0, 1e-9, 1][seed // 2 % 4]
    model = Ridge(alpha, fit_intercept=intercept).fit(X, y)
    w, b = exact(X, y, None, intercept, alpha)
    assert_allclose(model.predict(X), X @ w + b, atol=1e-11)
    assert np.linalg.norm(model.coef_ - w) <= (1e-7 if spread else 1e-12) * np.linalg.norm(w)


@pytest.mark.parametrize("alpha", [0, 1e-12, 10])
@pytest.mark.parametrize("solver", ["auto", "svd"])
def test_wide_designs(alpha, solver):
    rng = np.random.default_rng(1)
    X, y, weights = rng.normal(size=(8, 20)) + 1e6, rng.normal(size=8), rng.uniform(1, 2, 8)
    assert_exact(Ridge(alpha, solver=solver), X, y, weights, rtol=1e-11)


@pytest.mark.parametrize("columns", [9, 1100])
def test_wide_ridge_with_offsets_and_scales(columns):
    rng = np.random.default_rng(8)
    X = (rng.integers(0, 4, (4, columns)) + rng.choice([0, 4e9], columns)) * 2.0 ** rng.integers(-20, 21, columns)
    y, A = rng.normal(size=4), rational(X)
    dual = (A * A.transpose() + rational(np.eye(4))).solve(rational(y[:, None]))
    w = np.array([float(value) for value in (A.transpose() * dual).entries()])
    assert np.linalg.norm(Ridge(fit_intercept=False).fit(X, y).coef_ - w) <= 1e-5 * np.linalg.norm(w)


def test_columns_that_differ_only_by_rounding_are_dependent():
    rng = np.random.default_rng(2)
    celsius, shares = rng.normal(15, 0.1, 500), rng.dirichlet(np.ones(9), 500)
    model = LinearRegression().fit(np.c_[celsius, celsius + 273.15, shares.sum(axis=1)], 2 * celsius + shares[:, 0])
    slope = np.polyfit(celsius, 2 * celsius + shares[:, 0], 1)[0]
    assert model.rank_ == 1
    assert_allclose(model.coef_, [slope / 2, slope / 2, 0], atol=1e-9)


def test_the_fit_comes_before_the_shortest_solution():
    rng = np.random.default_rng(3)
    large, small = rng.integers(1, 9, 20) * 2.0**40, rng.integers(1, 9, 20) * 1.0
    X = np.c_[large, small, large + small]
    assert_allclose(LinearRegression().fit(X, small / 3).predict(X), small / 3, rtol=1e-9)


@pytest.mark.parametrize("dependent", [False, True])
def test_threads_give_the_same_answer_as_one(dependent):
    rng = np.random.default_rng(4)
    X = np.c_[np.eye(6)[rng.integers(0, 6, 150_000)][:, not dependent :], rng.normal(size=(150_000, 3))]
    y = X @ np.arange(X.shape[1]) + rng.normal(size=len(X))
    one, two = LinearRegression(n_jobs=1).fit(X, y), LinearRegression(n_jobs=2).fit(X, y)
    assert one.rank_ == two.rank_ == 8
    assert_allclose(one.coef_, two.coef_, rtol=1e-12)
    assert_allclose(two.coef_, np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-9)[0], atol=1e-11)


@pytest.mark.parametrize(
    ("x", "degree"),
    [
        (np.arange(1990.0, 2021), 8),
        (1.7e9 + np.arange(30) * 0.1, 4),
        (np.linspace(-1, 1, 80), 40),
        (np.geomspace(1e-6, 1e6, 30), 7),
        (np.append(np.linspace(0, 1, 20), 1e6), 6),
        (np.array([0.0, 1, 1, 2, 3]), 6),
    ],
    ids=["years", "timestamps", "high degree", "twelve decades", "outlier", "too few points"],
)
@pytest.mark.parametrize("intercept", [True, False])
def test_polynomials_are_exact_in_the_powers_of_x(x, degree, intercept):
    y = np.random.default_rng(5).normal(size=len(x))
    model = PolynomialRegression(degree, intercept).fit(x[:, None], y)
    w, b = exact([[Fraction(value) ** k for k in range(1, degree + 1)] for value in x], y, intercept=intercept)
    assert_allclose([*model.coef_, model.intercept_], [*w, b], rtol=1e-11, atol=1e-60)
    residual = y - model.predict(x[:, None])
    assert abs(residual @ (y - residual)) < 1e-12


def test_polynomials_in_several_columns_follow_polynomial_features():
    rng = np.random.default_rng(6)
    X, y = rng.integers(-9, 10, (40, 3)).astype(float), rng.normal(size=40)
    features, model = PolynomialFeatures(3, include_bias=False).fit(X), PolynomialRegression(3).fit(X, y)
    assert_array_equal(model.powers_, features.powers_)
    assert_allclose(model.coef_, exact(features.transform(X), y)[0], rtol=1e-15)


def test_degree_zero_is_the_mean():
    model = PolynomialRegression(0).fit([[1], [2], [4]], [1, 2, 6])
    assert (model.coef_.size, model.intercept_, model.predict([[9]])[0]) == (0, 3, 3)


@pytest.fixture
def large_sparse(monkeypatch):
    monkeypatch.setattr(sparse_route, "is_small", lambda X: False)
    rng = np.random.default_rng(7)
    X = np.c_[np.eye(5)[rng.integers(0, 5, 200)], rng.normal(size=(200, 6)) * (rng.random((200, 6)) < 0.2)]
    return X, rng.normal(size=200), rng.uniform(0.5, 2, 200)


@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize("intercept", [True, False])
def test_large_sparse_designs_get_the_shortest_solution(large_sparse, alpha, intercept):
    X, y, weights = large_sparse
    model = Ridge(alpha, fit_intercept=intercept).fit(sparse.csc_matrix(X), y, weights)
    w, b = exact(X, y, weights, intercept, alpha)
    assert model.solver_ == "lsqr"
    assert_allclose([*model.coef_, model.intercept_], [*w, b], atol=1e-10)


def test_large_sparse_designs_with_scales_and_offsets(large_sparse):
    X, y, _ = large_sparse
    X = np.c_[X[:, 1:] * np.geomspace(1e-9, 1e9, 10), 4e9 + np.arange(200) % 7]
    assert_allclose(LinearRegression().fit(sparse.csr_array(X), y).coef_, exact(X, y)[0], rtol=1e-9)


def test_an_unfinished_sparse_fit_says_so(large_sparse):
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        Ridge(max_iter=2).fit(sparse.csr_array(large_sparse[0]), large_sparse[1])


@pytest.mark.parametrize("seed", range(4))
def test_wide_ridge_whose_penalty_is_lost_beside_some_columns(seed):
    rng = np.random.default_rng(seed)
    X, y = (rng.normal(size=(4, 12)) + 1e9 * (np.arange(12) % 2)) * np.geomspace(1e-8, 1e8, 12), rng.normal(size=4)
    w, _ = exact(X, y, intercept=False, alpha=1e-4)
    assert_allclose(Ridge(1e-4, fit_intercept=False).fit(X, y).coef_, w, atol=1e-5 * np.abs(w).max())


@pytest.mark.parametrize("scale", [1e-7, 1e-20, 1e-200])
def test_positive_ridge_keeps_columns_far_smaller_than_the_penalty(scale):
    X = np.random.default_rng(0).normal(size=(30, 4))
    y, X = X @ [-1, 2, 3, 1], X * [scale, scale, 1, scale]
    assert_allclose(Ridge(positive=True).fit(X, y).coef_, [0, *exact(X[:, 1:], y, alpha=1)[0]], rtol=1e-14)


def gives_up(A, y, maxiter):
    raise RuntimeError("Maximum number of iterations reached.")


@pytest.mark.parametrize(
    "nnls",
    [optimize.nnls, gives_up, lambda A, y, maxiter: (np.zeros(len(A.T)), 0), lambda A, y, maxiter: (A[0], 0)],
    ids=["as installed", "raises", "zeros", "anything"],
)
def test_positive_fits_are_optimal_whatever_scipy_returns(nnls, monkeypatch):
    monkeypatch.setattr(optimize, "nnls", nnls)
    model = LinearRegression(positive=True, fit_intercept=False).fit([[1, 1, -1, 3, 1], [1, 2, -2, 1, 0]], [0, 2])
    assert_allclose(model.coef_, [0, 0.8, 0, 0, 0])
    for seed in range(60):
        rng, alpha = np.random.default_rng(seed), [0, 0, 0.5][seed % 3]
        X = rng.integers(-3, 4, rng.integers(2, 9, 2)).astype(float)
        y, weights = rng.integers(-3, 4, len(X)), rng.integers(1, 4, len(X))
        model = Ridge(alpha, positive=True, fit_intercept=bool(seed % 2)).fit(X, y, weights)
        slopes = (weights * (y - model.predict(X))) @ X - alpha * model.coef_
        assert model.coef_.min() >= 0
        assert max(slopes.max(), np.abs(slopes * model.coef_).max()) <= 1e-10


@pytest.mark.parametrize("intercept", [True, False])
def test_the_pass_for_wide_designs_is_exact_too(intercept, monkeypatch):
    monkeypatch.setattr(loops, "_WIDE", 1)
    rng = np.random.default_rng(9)
    X = with_condition(rng, 70, 6, 1e10) * 10.0 ** rng.integers(-8, 9, 6)
    assert_exact(Ridge(0, fit_intercept=intercept), X, rng.normal(size=70), rng.uniform(0.1, 3, 70), rtol=1e-13)
    X, y = rng.normal(size=(40, 300)) + 50, rng.normal(size=40)
    by_tiles = Ridge(fit_intercept=intercept).fit(X, y).coef_
    monkeypatch.undo()
    assert_allclose(by_tiles, Ridge(fit_intercept=intercept).fit(X, y).coef_, rtol=1e-14)


@pytest.mark.parametrize(("alpha", "route"), [(1, "lsqr"), (1e-4, "cholesky")])
def test_a_thin_design_skips_its_factor_only_where_the_penalty_keeps_it_well_conditioned(alpha, route):
    thin = sparse.random_array((30_000, 250), density=0.04, format="csr", rng=0)
    X, y = sparse.hstack([thin, sparse.csr_array((30_000, 260))]).tocsc(), np.random.default_rng(0).normal(size=30_000)
    model, dense = Ridge(alpha).fit(X, y), Ridge(alpha).fit(thin.toarray(), y)
    assert model.solver_ == route
    assert_allclose([*model.coef_, model.intercept_], [*dense.coef_, *np.zeros(260), dense.intercept_], atol=1e-12)
