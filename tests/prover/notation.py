"""Short ways to write claims."""

from fractions import Fraction

from verify import terms as t
from verify.terms import Det as det  # noqa: F401
from verify.terms import Inverse as inv  # noqa: F401
from verify.terms import Norm as norm
from verify.terms import Outer as outer  # noqa: F401
from verify.terms import Trace as tr  # noqa: F401
from verify.terms import Transpose as T  # noqa: F401

N, D, P = (t.Var(name, kind="size") for name in "NDP")
i, j, k, m = (t.Var(name, kind="index") for name in "ijkm")
a, b, c, s, lam = (t.Var(name) for name in ("a", "b", "c", "s", "lambda"))
w, u, v = (t.Var(name, (D,)) for name in "wuv")
x, y, z, p, q = (t.Var(name, (N,)) for name in "xyzpq")
X, U = t.Var("X", (N, D)), t.Var("U", (N, D))
V = t.Var("V", (D, N))
A, B, K = (t.Var(name, (N, N)) for name in "ABK")
C = t.Var("C", (D, D))
IN, ID = t.Identity(N), t.Identity(D)
half = Fraction(1, 2)


def _fitted(left, right):
    left, right = t.as_term(left), t.as_term(right)
    return [
        t.Fill(side, other.shape) if other.shape and not side.shape else side
        for side, other in ((left, right), (right, left))
    ]


def eq(left, right):
    return t.Relation("=", *_fitted(left, right))


def ne(left, right):
    return t.Relation("!=", *_fitted(left, right))


def le(left, right):
    return t.Relation("<=", *_fitted(left, right))


def lt(left, right):
    return t.Relation("<", *_fitted(left, right))


def at(tensor, *indices):
    return t.Entry(tensor, tuple(map(t.as_term, indices)))


def total(index, body, low=1, high=N, operation="sum"):
    return t.Reduce(operation, index, t.as_term(low), t.as_term(high), t.as_term(body))


def product(index, body, low=1, high=N):
    return total(index, body, low, high, "prod")


def every(index, body, low=1, high=N):
    return t.ForAll(index, t.as_term(low), t.as_term(high), body)


def d(body, *variables):
    for variable in variables:
        body = t.Derivative(body, variable)
    return body


def _function(name):
    return lambda argument: t.Apply(name, t.as_term(argument))


exp, log, tanh, sin, cos, mod, sign = map(_function, ("exp", "log", "tanh", "sin", "cos", "abs", "sign"))


def sqrt(term):
    return t.as_term(term) ** half


def sq(term):
    return norm(term) ** 2


def sigmoid(term):
    return 1 / (1 + exp(-term))


def hinge(term):
    return t.Extreme("max", (t.as_term(0), term))


def when(condition, then, otherwise=0):
    return t.If(condition, t.as_term(then), t.as_term(otherwise))


def delta(first, second):
    return when(eq(first, second), 1)


def vector(*items):
    return t.Stack(tuple(map(t.as_term, items)))


def labels(term, values=(-1, 1)):
    return t.OneOf(term, tuple(map(Fraction, values)))


def psd(matrix):
    return t.Is(matrix, "semidefinite")


def pd(matrix):
    return t.Is(matrix, "definite")


def regular(matrix):
    return t.Is(matrix, "invertible")


def symmetric(matrix):
    return t.Is(matrix, "symmetric")


def full_rank(matrix):
    return t.Is(matrix, "full column rank")


def claim(statement, *assumptions):
    return t.Claim(statement, assumptions)
