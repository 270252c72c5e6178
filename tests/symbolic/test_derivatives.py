import numpy as np
import pytest
import sympy

from tests.prover.notation import *  # noqa: F403
from verify import terms as t
from verify.errors import InputError
from verify.refuter import search
from verify.symbolic import derive, to_sympy
from verify.terms.numeric import evaluate

# ruff: noqa: F405

logistic = total(i, log(1 + exp(-at(y, i) * (at(X, i) @ w))))
dual = total(i, at(p, i)) - (p * y) @ K @ (p * y) / 2
lse = log(total(i, exp(at(x, i))))
IN_MATRIX_FORM = {
    "least squares": d(sq(X @ w - y), w),
    "ridge Hessian": d(sq(X @ w - y) + lam * sq(w), w, w),
    "logistic": d(logistic, w),
    "logistic Hessian": d(logistic, w, w),
    "dual": d(dual, p),
    "dual Hessian": d(dual, p, p),
    "softmax": d(lse, x),
    "softmax Jacobian": d(lse, x, x),
    "Gaussian": d(exp(-lam * sq(w - u)), w),
    "norm": d(norm(w), w, w),
    "hinge": d(total(i, hinge(1 - at(X, i) @ w)), w),
    "trace": d(tr(K @ A @ K @ B), K),
    "log det": d(log(det(A)), A),
    "inverse": d(tr(inv(K + s * IN)), s),
    "constant": d(x @ y, w),
    "at a point": t.At(d(sq(w), w), w, u + v),
}
BY_ENTRIES = {
    "third order": d(sq(w) ** 2, w, w, w),
    "one entry": d(sq(X @ w - y), at(w, k)),
    "differences": d(total(i, (at(x, i + 1) - at(x, i)) ** 2, 1, N - 1), x),
    "triangle": d(total(i, total(j, a * at(x, i) * at(y, j), i + 1)), a),
    "polynomial": d(total(i, total(j, at(w, j) * at(x, i) ** (j - 1), 1, D) ** 2), w),
    "explicit": d(vector(a * b, a**2), a),
    "product": d(product(i, a + at(x, i)), a),
}


@pytest.mark.parametrize("name", IN_MATRIX_FORM | BY_ENTRIES)
def test_the_derived_term_is_equal_and_holds_no_derivative(name):
    term = (IN_MATRIX_FORM | BY_ENTRIES)[name]
    result = derive(term)
    banned = t.Derivative | t.At | t.Reduce | t.Build if name in IN_MATRIX_FORM else t.Derivative | t.At
    assert not any(isinstance(part, banned) for part in t.descendants(result))
    found = search(claim(eq(term, result)), quick=True)
    assert found.counterexample is None
    assert found.tested


def test_assumptions_tidy_the_result():
    assert derive(d(x @ A @ x, x), [symmetric(A)]) == 2 * (A @ x)


def test_the_derivative_of_an_unknown_function_has_no_closed_form():
    assert derive(d(t.Call("f", (w,)), w)) is None


def test_it_is_sympy_that_differentiates(monkeypatch):
    from verify.prover import calculus

    calculus._partials.cache_clear()
    monkeypatch.setitem(calculus.FUNCTIONS, "exp", sympy.sin)
    try:
        assert derive(d(exp(a), a)) == cos(a)
    finally:
        calculus._partials.cache_clear()


@pytest.mark.parametrize(
    "name", ["least squares", "ridge Hessian", "logistic", "dual Hessian", "softmax Jacobian", "trace"]
)
def test_the_sympy_expression_has_the_same_value(name):
    term, random = derive(IN_MATRIX_FORM[name]), np.random.default_rng(0)
    sizes = {N: 3, D: 2}
    values = {
        var: random.integers(1, 4, [sizes[n] for n in var.shape]) / 4
        for var in t.free_variables(term)
        if var not in sizes
    }
    expression = to_sympy(term).subs({to_sympy(size): n for size, n in sizes.items()}).as_explicit().doit()
    named = {var.name: np.atleast_1d(value).reshape(*value.shape[:1] or (1,), -1) for var, value in values.items()}
    numbers = {
        e: named[e.parent.name][int(e.i), int(e.j)]
        for e in expression.atoms(sympy.matrices.expressions.matexpr.MatrixElement)
    }
    got = expression.xreplace(numbers).subs(
        {to_sympy(var): float(value) for var, value in values.items() if not var.shape}
    )
    expected = evaluate(term, values)
    np.testing.assert_allclose(np.array(got, float).reshape(expected.shape), expected)


def test_a_name_is_never_parsed():
    name = "print('run')"
    assert to_sympy(t.Var(name, (N,))).name == name


def test_what_sympy_cannot_hold_is_refused():
    with pytest.raises(InputError, match="more than two axes"):
        to_sympy(d(X @ w, X))


def test_the_logistic_gradient_does_not_overflow():
    values = {X: np.array([[1.0], [-1.0]]), y: np.ones(2), w: np.array([1000.0])}
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(evaluate(derive(d(logistic, w)), values), [1.0])


def test_nested_sums_print_with_indices_of_their_own():
    names = [index.name for index in to_sympy(x @ A @ x).atoms(sympy.Dummy)]
    assert len(names) == len(set(names)) == 2
