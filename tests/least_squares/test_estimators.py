"""The solvers as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.utils.estimator_checks import parametrize_with_checks

from solvers.least_squares import LinearRegression, PolynomialRegression, Ridge

RNG = np.random.default_rng(0)
X, Y, WEIGHTS = RNG.normal(size=(30, 4)), RNG.normal(size=(30, 3)), RNG.integers(0, 4, 30)
ALL = [LinearRegression, Ridge, PolynomialRegression]


@parametrize_with_checks([LinearRegression(), Ridge(), PolynomialRegression(2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ours", [LinearRegression, Ridge])
@pytest.mark.parametrize("y", [Y[:, 0], Y[:, :1], Y], ids=["flat", "column", "three"])
@pytest.mark.parametrize("parameters", [{}, {"fit_intercept": False}, {"positive": True, "tol": 1e-12}])
@pytest.mark.parametrize("rows", [30, 4])
def test_attributes_agree_with_scikit_learn(ours, y, parameters, rows):
    if rows == 4 and "positive" in parameters:
        rows = 12
    peer = getattr(linear_model, ours.__name__)(**parameters).fit(X[:rows], y[:rows], WEIGHTS[:rows] + 1)
    model = ours(**parameters).fit(X[:rows], y[:rows], WEIGHTS[:rows] + 1)
    assert model.get_params() == peer.get_params()
    for name in {"coef_", "intercept_", "rank_", "singular_"} & set(vars(peer)):
        assert_allclose(getattr(model, name), getattr(peer, name), atol=1e-6, strict=np.ndim(getattr(peer, name)) > 0)
    assert_allclose(model.predict(X), peer.predict(X), atol=1e-6, strict=True)


def test_one_alpha_for_each_target():
    alphas = np.array([0.1, 10, 0.1])
    assert_allclose(Ridge(alphas).fit(X, Y).coef_, linear_model.Ridge(alphas).fit(X, Y).coef_)


@pytest.mark.parametrize("estimator", ALL)
@pytest.mark.parametrize("convert", [np.asfortranarray, sparse.coo_array, pd.DataFrame, np.ndarray.tolist])
def test_every_container_gives_the_same_answer(estimator, convert):
    assert_array_equal(estimator().fit(convert(X), Y).coef_, estimator().fit(X, Y).coef_)


@pytest.mark.parametrize("estimator", ALL)
def test_weights_are_repeated_rows(estimator):
    repeated = estimator().fit(X.repeat(WEIGHTS, axis=0), Y.repeat(WEIGHTS, axis=0))
    assert_allclose(estimator().fit(X, Y, WEIGHTS).coef_, repeated.coef_, rtol=1e-14)


@pytest.mark.parametrize("estimator", ALL)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([[1.0], [np.nan]], [1, 2]), "NaN"),
        (([[np.inf], [np.inf]], [1, 2]), "infinity"),
        (([[1.0], [np.nan]], [1, 2], [1, 0]), "NaN"),
        (([[1.0], [2.0]], [1, np.nan]), "NaN"),
        ((np.empty((0, 1)), []), "0 sample"),
        (([[1.0], [2.0]], [1, 2], [1, -1]), "negative"),
        (([[1e-300], [2e-300]], [1e300, -1e300]), "overflow"),
    ],
)
def test_bad_data_is_named(estimator, data, message):
    with pytest.raises(ValueError, match=message):
        (Ridge(0) if estimator is Ridge else estimator()).fit(*data)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Ridge(solver="saga"), "solver='saga' is not available"),
        (Ridge(-1), "alpha"),
        (Ridge([1, 2]), "2 entries"),
        (Ridge(fit_intercept="no"), "fit_intercept"),
        (LinearRegression(tol=0.1), "cut-off"),
        (PolynomialRegression(2.5), "degree"),
        (PolynomialRegression(30), "limit is 10,000"),
    ],
)
def test_parameters_that_we_lack_are_refused(model, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, Y[:, 0])


def test_a_refit_leaves_no_rank_of_the_last_fit():
    model = LinearRegression().fit(np.eye(3), [1, 2, 3])
    assert not hasattr(model.set_params(positive=True).fit(np.eye(3), [1, 2, 3]), "rank_")
