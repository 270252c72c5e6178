import pickle

import numpy as np
import pytest

from verify.errors import InputError
from verify.functions import FunctionFault, check_gradient, check_hessian
from verify.objective import Objective

RIDGE = r"\|Xw - y\|^2 + \lambda \|w\|^2"
LOGISTIC = r"\sum_{i=1}^n \log(1 + \exp(-y_i w^\top x_i))"


def ridge_gradient(X, y, w, lam):
    return 2 * X.T @ (X @ w - y) + 2 * lam * w


def on_columns(X, y, w, lam):
    X, y, w = map(np.asmatrix, (X, y, w))
    return 2 * X.T * (X * w - y) + 2 * lam * w


def in_place(X, y, w, lam):
    y -= X @ w
    return list(2 * lam * w - 2 * y @ X)


def in_single_precision(X, y, w, lam):
    return ridge_gradient(*map(np.float32, (X, y, w, lam)))


@pytest.mark.parametrize("gradient", [ridge_gradient, on_columns, in_place, in_single_precision])
def test_a_right_gradient_passes_in_any_style_and_half_of_it_does_not(gradient):
    check_gradient(gradient, RIDGE, "w")
    with pytest.raises(FunctionFault, match="off by a factor of 1/2"):
        check_gradient(lambda X, y, w, lam: np.divide(gradient(X, y, w, lam), 2), RIDGE, "w")


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        (lambda X, y, w, lam: -ridge_gradient(X, y, w, lam), "the sign is wrong"),
        (lambda X, y, w, lam: ridge_gradient(X, y, w, lam / 2), "is wrong"),
        (lambda X, y, w, lam: ridge_gradient(X, y, w, lam) * 1.001, "is wrong"),
        (lambda X, y, w, lam: ridge_gradient(X[:3], y[:3], w, lam), "is wrong"),
        (lambda X, y, w, lam: ridge_gradient(X, y, w, lam) * np.nan, "nan"),
        (lambda X, y, w, lam: 2 * X @ (X @ w - y) + 2 * lam * w, "raises ValueError|is wrong|shape"),
        (lambda X, y, w, lam: None, "returns None"),
    ],
)
def test_a_wrong_gradient_is_caught(gradient, message):
    with pytest.raises(FunctionFault, match=message):
        check_gradient(gradient, RIDGE, "w")


def test_the_counterexample_is_small_and_real():
    with pytest.raises(FunctionFault, match="the derived gradient is") as caught:
        check_gradient(lambda X, y, w, lam: ridge_gradient(X, y, w, 0), RIDGE, "w")
    arguments = pickle.loads(pickle.dumps(caught.value)).counterexample
    assert arguments["X"].shape == (1, 1)
    assert arguments["lam"] * arguments["w"] != 0


def test_hessians():
    def logistic(x, y, w):
        p = 1 / (1 + np.exp(y * (x @ w)))
        return x.T * (p * (1 - p)) @ x

    labelled = Objective(LOGISTIC, "w", context=r"Let $y_i \in \{-1, 1\}$.")
    check_hessian(logistic, labelled)
    with pytest.raises(FunctionFault, match="the Hessian is wrong"):
        check_hessian(logistic, LOGISTIC, "w")
    with pytest.raises(FunctionFault, match="the Hessian is wrong"):
        check_hessian(lambda X, lam: 2 * X.T @ X + 2 * lam, RIDGE, "w")


def test_assumptions_are_honoured():
    check_gradient(lambda A, x: 2 * A @ x, Objective(r"x^\top A x", "x", context="Let $A$ be symmetric."))
    with pytest.raises(FunctionFault):
        check_gradient(lambda A, x: 2 * A @ x, r"x^\top A x", "x")


def test_a_transposed_gradient_is_caught():
    check_gradient(lambda A: np.linalg.inv(A).T, r"\log \det A", "A")
    with pytest.raises(FunctionFault, match="transposed"):
        check_gradient(lambda A: np.linalg.inv(A), r"\log \det A", "A")


def test_kinks_and_domains_are_no_fault():
    check_gradient(lambda w: np.where(w >= 0, 1.0, -1.0), r"\sum_{i=1}^d |w_i|", "w")
    check_gradient(lambda w: w / np.linalg.norm(w), r"\|w\|", "w")
    check_gradient(lambda p: np.log(p) + 1, r"\sum_{i=1}^d p_i \log p_i", "p")
    with pytest.raises(FunctionFault):
        check_gradient(lambda p: np.log(p), r"\sum_{i=1}^d p_i \log p_i", "p")


def test_a_function_that_holds_its_data():
    rng = np.random.default_rng(0)
    data = {"X": 1e4 + rng.normal(size=(20, 3)), "y": rng.normal(size=20), "lambda_": 0.1}

    def gradient(theta):
        return ridge_gradient(data["X"], data["y"], theta, 0.1)

    check_gradient(gradient, RIDGE, "w", values=data)
    with pytest.raises(InputError, match="depends on X"):
        check_gradient(gradient, RIDGE, "w")


def test_a_function_of_one_size():
    check_gradient(lambda w: [2 * w[0], 2 * w[1]], r"\|w\|^2", "w", values={"w": np.zeros(2)})
    with pytest.raises(FunctionFault):
        check_gradient(lambda w: [2 * w[0], w[1]], r"\|w\|^2", "w", values={"w": np.zeros(2)})


def test_bad_input_names_its_cause():
    with pytest.raises(InputError, match="no variable for the parameter targets"):
        check_gradient(lambda X, targets, w: w, RIDGE, "w")
    with pytest.raises(InputError, match="wrt"):
        check_gradient(ridge_gradient, RIDGE)
    with pytest.raises(InputError, match="nothing could be checked"):
        check_gradient(lambda x: 0, r"\log(-1 - x^2)", "x")
