"""The answers themselves: known optima, degenerate problems, and measures that tell the truth."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from solvers import SVC, SVR
from solvers.svm.kernels import Kernel
from tests.svm.hard_problems import breach, exact_decisions, problem


def noisy(n, seed=0, features=5):
    X, y = make_classification(n, features, flip_y=0.2, random_state=seed)
    return X, 2.0 * y - 1


def column(*x):
    return np.array(x, float)[:, None]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e3, 1e9])
def test_large_and_small_features(scale):
    model = SVC(kernel="linear", C=max(1, scale**-2)).fit(scale * column(-2, -1, 1, 3), [-1, -1, 1, 1])
    assert_allclose(model.coef_, [[1 / scale]], rtol=1e-9)


@pytest.mark.parametrize("offset", [10000.1, -1e8, 1e12])
def test_features_far_from_the_origin(offset):
    X = offset + column(0, 1, 2, 3)
    model = SVC(kernel="linear", C=10).fit(X, [0, 0, 1, 1])
    assert_allclose(model.coef_, [[2]], rtol=1e-9)
    assert_allclose(model.decision_function(X), [-3, -1, 1, 3], rtol=1e-9)


def test_support_counts_rows_without_weight():
    model = SVC(kernel="linear", C=10).fit(column(-5, 0, 1, 6), [0, 0, 1, 1], [0, 1, 1, 1])
    assert model.support_.tolist() == [1, 2]
    assert model.support_vectors_.tolist() == [[0], [1]]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_all_targets_inside_the_tube(kernel):
    model = SVR(kernel=kernel, epsilon=0.5).fit(column(0, 1, 2), [0, 0.05, 0.1])
    assert len(model.support_) == 0
    assert_allclose(model.predict(column(0, 7)), 0.05)


def test_hard_margin_and_its_measures():
    model = SVC(kernel="linear", C=np.inf).fit([[0, 0], [-1, -3], [3, 4], [9, 9]], [0, 0, 1, 1])
    assert_allclose(model.coef_, [[6 / 25, 8 / 25]])
    assert_allclose([model.functional_margin_, model.geometric_margin_, model.margin_], [[1], [2.5], [2.5]])
    assert_allclose([model.duality_gap_, model.kkt_residual_], 0, atol=1e-12)


@pytest.mark.parametrize("gap", [1e-2, 1e-6])
def test_a_thin_hard_margin(gap):
    X, y = noisy(300)
    X[:, 0] = y * (gap + np.abs(X[:, 0]) * (np.arange(300) > 100))
    assert_allclose(SVC(kernel="linear", C=np.inf).fit(X, y).margin_, gap, rtol=2e-3)


@pytest.mark.parametrize(
    ("kernel", "X", "y"),
    [
        ("linear", column(0, 1, 2), [0, 1, 0]),
        ("rbf", column(0, 1, 1), [0, 1, 0]),
        ("linear", column(3, 3), [0, 1]),
        ("linear", *noisy(1500)),
        ("poly", *noisy(400)),
        ("precomputed", noisy(50)[0] @ noisy(50)[0].T, noisy(50)[1]),
    ],
)
def test_inseparable_classes_have_no_hard_margin(kernel, X, y):
    with pytest.raises(ValueError, match="not separable"):
        SVC(kernel=kernel, C=np.inf).fit(X, y)


def test_a_tube_too_narrow_has_no_hard_fit():
    with pytest.raises(ValueError, match="wider epsilon"):
        SVR(kernel="linear", C=np.inf).fit(column(0, 1, 2), [0, 1, 0])


def fit_and_judge(model, X, y):
    """Either the answer is optimal in 300-bit arithmetic, or float64 cannot hold it and the model says so."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y)
    assert [warning.category for warning in caught] == [ConvergenceWarning] * model.fit_status_
    kernel = Kernel(model.kernel, model.gamma_, model.degree, model.coef0)
    if model.fit_status_:
        assert model.C * kernel.bound((X * X).sum(axis=1).max()) > 1e11
    else:
        # intercept_ is one float, however far the points are from the origin.
        assert breach(model, X, y) <= 1e-3 * max(1, np.abs(y).max()) + 4e-16 * abs(model.intercept_[0])


@pytest.mark.parametrize("seed", range(240))
def test_degenerate_and_badly_scaled_classification(seed):
    X, y, parameters = problem(seed)
    fit_and_judge(SVC(**parameters), X, y)


@pytest.mark.parametrize("seed", range(1000, 1120))
def test_degenerate_and_badly_scaled_regression(seed):
    X, y, parameters = problem(seed)
    y = y + np.random.default_rng(seed).integers(0, 3, len(y)) / 2
    fit_and_judge(SVR(epsilon=seed % 3 / 4, **parameters), X, y)


@pytest.mark.parametrize(("C", "scale"), [(1e4, 1), (1e8, 1), (100, 1e4)])
def test_steps_do_not_grow_with_c(C, scale):
    X, y = noisy(400)
    model = SVC(kernel="linear", C=C).fit(X * scale, y)
    assert model.n_iter_[0] < 200_000
    assert breach(model, X * scale, y) <= 1e-3


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_working_sets_that_crawl_give_way_to_pivots(kernel):
    X, y = noisy(100)
    assert breach(SVC(kernel=kernel, C=1e7, gamma=0.02, cache_size=0.01).fit(X, y), X, y) <= 1e-3


def test_coefficients_are_rounded_so_that_their_errors_cancel():
    """Rounded one by one, they breach the conditions by 5e-4."""
    X, y = load_breast_cancer(return_X_y=True)
    assert breach(SVC(kernel="linear", C=np.inf).fit(X, y), X, 2.0 * y - 1) <= 2e-5


def test_the_judge_rejects_an_unfinished_fit_and_so_does_the_model():
    X, y = noisy(100)
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        model = SVC(max_iter=5).fit(X, y)
    assert (model.fit_status_, model.n_iter_[0]) == (1, 5)
    assert_allclose(model.kkt_residual_, 2 * breach(model, X, y))
    assert model.kkt_residual_ > 0.1


@pytest.mark.parametrize("kind", [SVC, SVR])
@pytest.mark.parametrize("tol", [0.3, 1e-3])
def test_measures_follow_their_definitions(kind, tol):
    X, y = noisy(250)
    model = kind(C=5, gamma=0.3, tol=tol).fit(X, y)
    beta, f = model.dual_coef_[0], exact_decisions(model, X)
    norm = np.sqrt(beta @ rbf_kernel(model.support_vectors_, gamma=0.3) @ beta)
    epsilon, room = (0, y * f - 1) if kind is SVC else (0.1, 0.1 - np.abs(y - f))
    primal = norm**2 / 2 + 5 * np.maximum(-room, 0).sum()
    dual = beta @ y[model.support_] - epsilon * np.abs(beta).sum() - norm**2 / 2
    assert_allclose(model.dual_objective_, dual)
    assert_allclose(model.duality_gap_, primal - dual, atol=1e-9)
    assert_allclose(model.functional_margin_, room.min() + (kind is SVC))
    assert_allclose(model.geometric_margin_, model.functional_margin_ / norm)
    assert_allclose(model.kkt_residual_, 2 * breach(model, X, y, f), atol=1e-9)
    assert model.kkt_residual_ <= tol


@pytest.mark.parametrize("kernel", ["sigmoid", "precomputed"])
def test_an_indefinite_kernel_gets_a_stationary_point_and_no_gap(kernel):
    X, y = noisy(150)
    K = np.tanh(X @ X.T - 1)
    assert np.linalg.eigvalsh(K)[0] < -1
    model = SVC(kernel=kernel, gamma=1, coef0=-1, C=10).fit(X if kernel == "sigmoid" else K, y)
    assert breach(model, X, y, K[:, model.support_] @ model.dual_coef_[0] + model.intercept_) <= 1e-3
    assert np.isnan([model.duality_gap_, model.geometric_margin_]).all()
