from fractions import Fraction

import numpy as np
import pytest

from verify import terms as t
from verify.terms.latex import latex
from verify.terms.numeric import evaluate

n, d = t.Var("n", kind="size"), t.Var("d", kind="size")
i, j = t.Var("i", kind="index"), t.Var("j", kind="index")
A, X = t.Var("A", (n, n)), t.Var("X", (n, d))
x, w, s = t.Var("x", (n,)), t.Var("w", (d,)), t.Var("s")
one = t.as_term(1)
x_i, x_j = t.Entry(x, (i,)), t.Entry(x, (j,))
rng = np.random.default_rng(0)
a_, X_, x_, w_ = rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=3), rng.normal(size=2)
VALUES = {A: a_, X: X_, x: x_, w: w_, s: 1.5}


def total(body, index=i, low=one, high=n):
    return t.Reduce("sum", index, low, high, body)


@pytest.mark.parametrize("build", [lambda: X @ x, lambda: x + w, lambda: t.Inverse(X), lambda: t.Relation("=", x, s)])
def test_shapes_that_clash_are_refused(build):
    with pytest.raises(t.ShapeError):
        build()


def test_equal_sizes_compare_equal_however_they_are_written():
    assert t.Var("v", (n - 1 + 1,)).shape == x.shape
    assert t.Concat((x, w)).shape == t.Concat((w, x)).shape


def test_substitution_does_not_capture_a_bound_index():
    shifted = t.substitute(total(x_i * x_j), {j: i})
    assert evaluate(shifted, {x: x_, i: 2}) == pytest.approx(x_.sum() * x_[1])
    assert t.free_variables(total(x_i)) == (n, x)


@pytest.mark.parametrize(
    ("term", "expected", "text"),
    [
        (x @ A @ x / 2, x_ @ a_ @ x_ / 2, r"\frac{1}{2} x^{\top} A x"),
        (x @ X - 2 * w, x_ @ X_ - 2 * w_, r"X^{\top} x - 2 w"),
        (-(x - A @ x) / s**2, (a_ @ x_ - x_) / 2.25, r"-\frac{1}{s^{2}} (x - A x)"),
        (t.Outer(x, w), np.outer(x_, w_), r"x w^{\top}"),
        (t.Transpose(t.Inverse(A)), np.linalg.inv(a_).T, r"A^{-\top}"),
        (t.Diag(x * x) + t.Identity(n), np.diag(x_**2 + 1), None),
        (total(x_i) * s, x_.sum() * 1.5, r"\left(\sum_{i=1}^{n} x_{i}\right) s"),
        (total(total(x_i * x_j, j, low=i + 1)), (x_.sum() ** 2 - x_ @ x_) / 2, None),
        (total(x_i * t.Entry(X, (i,))), x_ @ X_, r"\sum_{i=1}^{n} x_{i} X_{i,:}"),
        (total(s), 4.5, None),
        (t.Build(i, n, t.Build(j, n, t.Entry(X, (i,)) @ t.Entry(X, (j,)))), X_ @ X_.T, None),
        (t.Build(i, n, t.If(t.Relation("=", i, one), s, x_i)), [1.5, *x_[1:]], None),
        (t.Extreme("max", (t.as_term(0), x)), np.maximum(0, x_), r"\max(0, x)"),
        (t.Concat((t.Stack((one, s)), w)), [1, 1.5, *w_], None),
        (t.Norm(A) + t.Norm(x, "1"), np.linalg.norm(a_) + abs(x_).sum(), r"\|A\|_F + \|x\|_1"),
    ],
)
def test_value_and_latex(term, expected, text):
    np.testing.assert_allclose(evaluate(term, VALUES), expected)
    assert text in (None, latex(term))


def test_fractions_stay_exact():
    thirds = np.array([Fraction(1, 3), Fraction(2, 3)], dtype=object)
    assert evaluate(t.Norm(x) ** 2 / 7 + total(x_i) / n, {x: thirds}) == Fraction(5, 63) + Fraction(1, 2)


def test_arrays_that_do_not_fit_are_named():
    with pytest.raises(ValueError, match="of w does not fit"):
        evaluate(X @ w, {X: X_, w: x_})
