from types import SimpleNamespace

import numpy as np
import pytest
import sympy

from verify import InputError, Objective

rng = np.random.default_rng(0)
X, y, w = rng.normal(size=(5, 3)), rng.choice([-1.0, 1.0], 5), rng.normal(size=3)


def test_ridge_as_numpy():
    ridge = Objective(r"\|Xw - y\|^2 + \lambda \|w\|^2", wrt="w")
    given = {"X": X, "y": y, "w": w, "lambda_": 0.3}
    assert ridge.value.numpy(**given) == pytest.approx(np.sum((X @ w - y) ** 2) + 0.3 * w @ w)
    assert ridge.gradient.numpy(**given) == pytest.approx(2 * X.T @ (X @ w - y) + 0.6 * w)
    assert ridge.hessian.numpy(**given) == pytest.approx(2 * X.T @ X + 0.6 * np.eye(3))


def test_the_logistic_loss_over_samples():
    loss = Objective(r"\sum_{i=1}^n \log(1 + \exp(-y_i w^\top x_i))", wrt="w")
    assert loss.gradient.numpy(x=X, y=y, w=w) == pytest.approx(-X.T @ (y / (1 + np.exp(y * (X @ w)))))
    assert loss.convexity


def test_a_gradient_in_a_matrix():
    A = rng.normal(size=(3, 3)) + 4 * np.eye(3)
    assert Objective(r"\log \det A", wrt="A").gradient.numpy(A=A) == pytest.approx(np.linalg.inv(A).T)


def test_a_gradient_as_sympy():
    gradient = Objective(r"x^3 + a x", wrt="x").gradient.sympy
    a, x = sorted(gradient.free_symbols, key=str)
    assert sympy.expand(gradient - (3 * x**2 + a)) == 0


def test_the_latex_reads_back_as_the_same_function():
    latex = Objective(r"\|Xw - y\|^2", wrt="w").gradient.latex
    again = Objective(rf"v^\top ({latex})", wrt="v", context=r"Let $w, v \in \mathbb{R}^d$.")
    assert again.gradient.numpy(X=X, y=y, w=w, v=w) == pytest.approx(2 * X.T @ (X @ w - y))


@pytest.mark.parametrize(
    ("formula", "context", "verdict"),
    [
        (r"\|Xw - y\|^2", "", "proved"),
        (r"w^\top A w", "", "refuted"),
        (r"w^\top A w", "Let $A$ be symmetric positive semidefinite.", "proved"),
        (r"\|w\|^2 - \|Xw\|^2", "", "refuted"),
        (r"-|w|", r"Let $w \in \mathbb{R}$.", "refuted"),
        (r"\frac{1}{w^2}", "", "refuted"),
        (r"\frac{1}{w^2}", r"Let $w \neq 0$.", "refuted"),
        (r"\frac{1}{w^2}", "Let $w > 0$.", "proved"),
        (r"\frac12 \|w\|^2 + C \sum_i \max(0, 1 - y_i (w^\top x_i + b))", "Let $C > 0$.", "proved"),
        (r"\frac12 \|w\|^2 + C \sum_i \max(0, 1 - y_i (w^\top x_i + b))", "", "refuted"),
        (r"\frac1n \sum_{i=1}^n (\max(0, 1 - y_i w^\top x_i))^2", "", "proved"),
        (r"\sum_i \min(1, \max(0, 1 - y_i w^\top x_i))", "", "refuted"),
        (r"\sum_i \max(0, |y_i - w^\top x_i| - \epsilon)", "", "proved"),
        (r"\|Xw - y\|^2 + \lambda \|w\|_1", r"Let $\lambda \ge 0$.", "proved"),
        (r"\|Xw - y\|", "", "proved"),
        (r"(|w| - 1)^2", r"Let $w \in \mathbb{R}$.", "refuted"),
        (r"w_1^2 - w_2^2", r"Let $w \in \mathbb{R}^2$ with $w_2 \ge 0$ and $w_2 \le 0$.", "undecided"),
    ],
)
def test_convexity(formula, context, verdict):
    convexity = Objective(formula, wrt="w", context=context).convexity
    assert convexity.verdict == verdict
    assert bool(convexity) == (verdict == "proved")
    assert (convexity.counterexample is not None) == (verdict == "refuted")


@pytest.mark.parametrize(
    ("formula", "wrt", "cause"),
    [
        (r"X^\top X w", "w", "scalar"),
        (r"\|w\|^2", "v", "no variable v"),
        (r"w^2 = 1", "w", "no relation sign"),
        (r"\frac{w}{", "w", "expected one expression|cannot read"),
    ],
)
def test_bad_objectives_are_refused(formula, wrt, cause):
    with pytest.raises(InputError, match=cause):
        Objective(formula, wrt=wrt)


def test_bad_arguments_are_refused():
    gradient = Objective(r"\|Xw - y\|^2", wrt="w").gradient
    with pytest.raises(InputError, match="no variable z"):
        gradient.numpy(X=X, y=y, w=w, z=1)
    with pytest.raises(InputError, match="the variables are"):
        gradient.numpy(X=X, w=w)


@pytest.mark.parametrize(
    "formula",
    [
        r"-|w|",
        r"\frac{1}{w^2}",
        r"(|w| - 1)^2",
        r"\min(w, 0)",
        r"|w^2 - 1|",
        r"a |w|",
        r"w |w|",
        r"-\sqrt{w^2}",
        r"\exp(-|w|)",
    ],
)
def test_the_rules_alone_prove_no_false_convexity(formula, monkeypatch):
    monkeypatch.setattr("verify.convexity.search", lambda claim, quick: SimpleNamespace(counterexample=None))
    context = r"Let $a, w \in \mathbb{R}$ with $w \neq 0$."
    assert Objective(formula, wrt="w", context=context).convexity.verdict == "undecided"
