"""The rewriting of expectations, against distributions whose outcomes are listed."""

from fractions import Fraction

import pytest

from verify import terms as t
from verify.notes.inference.moments import Moments, covariance, mean
from verify.refuter import search

TWO = t.as_term(2)
x, y, A, b = t.Var("x", (TWO,)), t.Var("y"), t.Var("A", (TWO, TWO)), t.Var("b", (TWO,))


def vector(*numbers):
    return t.Stack(tuple(map(t.as_term, numbers)))


OUTCOMES = [(Fraction(1, 2), vector(1, 2), 3), (Fraction(1, 3), vector(-1, 0), 1), (Fraction(1, 6), vector(4, -3), -2)]


def average(body):
    return t.Add(tuple(p * t.substitute(body, {x: at, y: t.as_term(value)}) for p, at, value in OUTCOMES))


KNOWN = {
    r"\mathbb{E}[x]": average(x),
    r"\mathbb{E}[y]": average(y),
    r"\operatorname{Var}[x]": average(t.Outer(x - average(x), x - average(x))),
    r"\operatorname{Var}[y]": average((y - average(y)) ** 2),
    r"\operatorname{Cov}[x, y]": average((y - average(y)) * (x - average(x))),
}


def agrees(moment, listed):
    model = Moments([x, y])
    rewritten = model.resolved(moment)
    filled = t.substitute(rewritten, {variable: KNOWN[variable.name] for variable in model.variables})
    found = search(t.Claim(t.Relation("=", filled, listed)), quick=True)
    return found.counterexample is None and found.tested > 0


@pytest.mark.parametrize("body", [x @ (A @ x), t.Outer(A @ x + b, x), y * (b @ x) + y**2, t.Norm(x - y * b) ** 2])
def test_a_mean_of_degree_two_is_exact(body):
    assert Moments([x, y]).suffices([mean(body)])
    assert agrees(mean(body), average(body))


def test_a_covariance_is_exact():
    u, v = A @ x + y * b, x - b
    assert agrees(covariance(u, v), average(t.Outer(u - average(u), v - average(v))))
    assert not agrees(covariance(v, u), average(t.Outer(u - average(u), v - average(v))))


def test_two_moments_do_not_settle_a_cube():
    assert not Moments([x, y]).suffices([mean(y**3)])
    assert not agrees(mean(y**3), average(y**3))
