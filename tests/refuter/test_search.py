from fractions import Fraction

import pytest

from verify import terms as t
from verify.refuter import satisfiable, search

n, d = t.Var("n", kind="size"), t.Var("d", kind="size")
i, j = t.Var("i", kind="index"), t.Var("j", kind="index")
A, B, C = (t.Var(name, (n, n)) for name in "ABC")
X = t.Var("X", (n, d))
x, y, alpha = (t.Var(name, (n,)) for name in ("x", "y", "a"))
w = t.Var("w", (d,))
s, b = t.Var("s"), t.Var("b")
T, zero, one = t.Transpose, t.as_term(0), t.as_term(1)


def eq(left, right):
    return t.Relation("=", left, t.as_term(right))


def le(left, right):
    return t.Relation("<=", t.as_term(left), t.as_term(right))


def total(body, index=i):
    return t.Reduce("sum", index, one, n, body)


def at(vector, index=i):
    return t.Entry(vector, (index,))


def exp(term):
    return t.Apply("exp", term)


LABELS = t.OneOf(y, (Fraction(-1), Fraction(1)))
DUAL_FEASIBLE = (LABELS, le(t.Fill(zero, (n,)), alpha), eq(alpha @ y, 0))
MARGINS = (LABELS, t.ForAll(i, one, n, le(1, at(y) * (at(X) @ w + b))))
ORTHONORMAL = (eq(T(X) @ X, t.Identity(d)),)
NORMAL = eq(T(X) @ X @ w, T(X) @ y)
commutator = A @ B - B @ A
tanh_gram = t.Build(i, n, t.Build(j, n, t.Apply("tanh", at(X) @ at(X, j))))
gaussian_gram = t.Build(i, n, t.Build(j, n, exp(-(t.Norm(at(X) - at(X, j)) ** 2))))
log_det = t.Derivative(t.Apply("log", t.Det(A)), A)
hessian = t.Derivative(t.Derivative(t.Norm(x) ** 4, x), x)

# Each row: assumptions, a true statement, and a false one near it.
PAIRS = {
    "gradient": ((), eq(t.Derivative(x @ A @ x, x), (A + T(A)) @ x), eq(t.Derivative(x @ A @ x, x), 2 * (A @ x))),
    "symmetric": ((t.Is(A, "symmetric"),), eq(t.Derivative(x @ A @ x, x), 2 * (A @ x)), eq(A @ B, B @ A)),
    "hessian": ((), eq(hessian, 4 * (x @ x) * t.Identity(n) + 8 * t.Outer(x, x)), eq(hessian, 12 * t.Outer(x, x))),
    "log det": ((), eq(log_det, T(t.Inverse(A))), eq(log_det, t.Inverse(A))),
    "one entry": ((), eq(t.Derivative(x @ x, at(x)), 2 * at(x)), eq(t.Derivative(x @ x, at(x)), 2 * at(x, one))),
    "from size 3": ((), eq(t.Trace(commutator), 0), eq(commutator @ commutator @ C, C @ commutator @ commutator)),
    "from size 12": ((), le(total(at(x)) ** 2, n * (x @ x)), le(total(at(x)) ** 2, 11 * (x @ x))),
    "off by 1e-30": ((), eq(exp(s) ** 2, exp(2 * s)), eq(exp(s) ** 2, exp(2 * s) + Fraction(1, 10**30))),
    "narrow": ((), le(0, (7 * s - 9) ** 2), le(Fraction(1, 50), (7 * s - 9) ** 2)),
    "strict": ((t.Relation("!=", w, 0 * w),), le(0, t.Norm(X @ w)), t.Relation("<", zero, t.Norm(X @ w))),
    "orthonormal": (ORTHONORMAL, eq(t.Norm(X @ w), t.Norm(w)), eq(t.Norm(y @ X), t.Norm(y))),
    "unit": ((eq(t.Norm(x), 1),), le((x @ y) ** 2, y @ y), eq((x @ y) ** 2, y @ y)),
    "idempotent": ((eq(A @ A, A),), eq(A @ A @ A, A), t.Is(A, "symmetric")),
    "definite": ((t.Is(A, "definite"),), t.Is(t.Inverse(A), "definite"), t.Is(A - t.Identity(n), "semidefinite")),
    "eigenvector": ((eq(A @ x, s * x),), eq(A @ A @ x, s**2 * x), eq(x @ A, s * x)),
    "dual": (DUAL_FEASIBLE, le(0, total(at(alpha))), eq(total(at(alpha)), 0)),
    "margins": (MARGINS, le(n, total(at(y) * (at(X) @ w + b))), le(n, total(at(X) @ w + b))),
    "normal equations": ((NORMAL,), eq((y - X @ w) @ X @ w, 0), eq(X @ w, y)),
    "iff": ((), t.Iff(NORMAL, eq(w, t.Inverse(T(X) @ X) @ T(X) @ y)), t.Iff(NORMAL, eq(X @ w, y))),
    "irrational premise": ((eq(b, exp(s)), le(2, b)), le(0, s), le(b, 3)),
    "kernels": ((), t.Is(gaussian_gram, "semidefinite"), t.Is(tanh_gram, "semidefinite")),
    "rank": ((t.Is(X, "full column rank"),), t.Is(T(X) @ X, "invertible"), t.Is(X @ T(X), "invertible")),
    "kink": ((), eq(t.Derivative(t.Apply("abs", s), s) ** 2, 1), eq(t.Derivative(t.Apply("abs", s), s), 1)),
    "at a point": (
        (),
        eq(t.substitute(t.Derivative(s * b, s), {b: s}), s),
        eq(t.substitute(t.Derivative(s * b, s), {b: s}), 2 * s),
    ),
    "unknown function": (
        (),
        eq(t.Call("k", (x, y), symmetric=True), t.Call("k", (y, x), symmetric=True)),
        eq(t.Call("f", (x, y)), t.Call("f", (y, x))),
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_true_claim_is_tested_and_stands(name):
    assumptions, true, _ = PAIRS[name]
    found = search(t.Claim(true, assumptions))
    assert found.counterexample is None
    assert found.tested >= 10


@pytest.mark.parametrize("name", PAIRS)
def test_a_false_claim_falls(name):
    assumptions, _, false = PAIRS[name]
    assert search(t.Claim(false, assumptions)).counterexample.witness().values


def test_the_counterexample_is_small_and_shows_both_sides():
    witness = search(t.Claim(eq(total(at(x)) ** 2, x @ x))).counterexample.witness()
    assert (witness.values, witness.left, witness.right) == ({"n": "2", "x": "[1, 1]"}, "4", "2")


def test_sides_that_nearly_agree_are_shown_to_enough_digits():
    witness = search(t.Claim(eq(exp(one), exp(one) + Fraction(1, 10**15)))).counterexample.witness()
    assert witness.left != witness.right


def test_a_statement_that_is_nowhere_defined_is_not_tested():
    found = search(t.Claim(eq(1 / (s - s), 1)))
    assert (found.counterexample, found.tested) == (None, 0)


def test_contradictory_assumptions_are_not_satisfiable():
    assert satisfiable(DUAL_FEASIBLE + MARGINS)
    assert not satisfiable([le(1, s), le(s, 0)])


def test_shrinking_can_be_skipped():
    false = t.Claim(eq(total(at(x)) ** 2, x @ x))
    first = search(false, shrink=False).counterexample.witness()
    assert first.left != first.right
    assert first != search(false).counterexample.witness()
