import numpy as np
import pytest

from solvers import PolynomialRegression


def test_the_polynomial_in_another_variable():
    x = np.arange(1990.0, 2020)[:, None]
    t = (x[:, 0] - 2000) / 8
    model = PolynomialRegression(6).fit(x, np.c_[3 - t + t**6, t**2])
    coef, intercept = model.in_variable(2000, 8)
    np.testing.assert_allclose(np.c_[intercept, coef], [[3, -1, 0, 0, 0, 0, 1], [0, 0, 1, 0, 0, 0, 0]], atol=1e-12)
    with pytest.raises(ValueError, match="scale"):
        model.in_variable(2000, 0)


def test_an_edit_that_predictions_would_ignore_is_refused():
    model = PolynomialRegression(degree=1).fit([[0.0], [1.0]], [0.0, 1.0])
    with pytest.raises(ValueError, match="read-only"):
        model.coef_[0] = 2
