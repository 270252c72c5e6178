"""Random terms, rewritten truly and mutated falsely. Neither the prover nor the refuter has a part in making them."""

from fractions import Fraction

import numpy as np
from flint import arb, ctx

from verify import terms as t
from verify.terms.numeric import evaluate

n, d = t.Var("n", kind="size"), t.Var("d", kind="size")
SHAPES = {"A": (n, n), "B": (n, n), "X": (n, d), "x": (n,), "y": (n,), "w": (d,), "a": (), "b": ()}
VARIABLES = [t.Var(name, shape) for name, shape in SHAPES.items()]
DECLARATIONS = (
    r"Let $A, B \in \mathbb{R}^{n \times n}$, $X \in \mathbb{R}^{n \times d}$, $x, y \in \mathbb{R}^n$, "
    r"$w \in \mathbb{R}^d$ and $a, b \in \mathbb{R}$."
)
T, ONE = t.Transpose, t.as_term(1)


def grow(random, shape, depth):
    """A term of the given shape."""
    leaves = [v for v in VARIABLES if v.shape == shape] + [
        T(v) for v in VARIABLES if v.shape == shape[::-1] and shape[1:]
    ]
    if depth <= 0 and leaves:
        return random.choice(leaves)

    def sub(*sizes):
        return grow(random, sizes, depth - random.choice((1, 1, 2)))

    k = random.choice((n, d)) if depth > 0 else n
    options = [lambda: sub(*shape[:1], k) @ sub(k, *shape[1:]) if shape else sub(k) @ sub(k)]
    if depth > 0:
        options += [
            options[0],
            lambda: sub(*shape) + sub(*shape),
            lambda: sub(*shape) - sub(*shape),
            lambda: random.choice((2, Fraction(1, 2), -3, sub())) * sub(*shape),
        ]
    if depth > 0 and not shape:
        options += [
            lambda: t.Trace(sub(k, k)),
            lambda: t.Norm(sub(k)) ** 2,
            lambda: sub() ** 2,
            lambda: t.Apply(random.choice(("exp", "tanh")), grow(random, (), min(depth - 1, 1))),
            lambda: t.Apply("log", 1 + sub() ** 2),
        ]
    if depth > 0 and len(shape) == 2:
        options += [lambda: t.Outer(sub(shape[0]), sub(shape[1])), lambda: T(sub(*shape[::-1]))]
    return random.choice(options)()


def summed(term, size, body):
    index = t.fresh(t.Var("i", kind="index"), term)
    return t.Reduce("sum", index, ONE, size, body(index))


def rewrite(term):
    """An equal term, by a textbook identity at the root."""
    match term:
        case t.MatMul(t.Add(parts), right):
            return t.Add(tuple(part @ right for part in parts))
        case t.MatMul(left, t.Add(parts)):
            return t.Add(tuple(left @ part for part in parts))
        case t.MatMul(t.Outer(u, v), right) if len(right.shape) == 1:
            return (v @ right) * u
        case t.MatMul(left, t.MatMul(middle, right)) if len(middle.shape) == 2:
            return (left @ middle) @ right
        case t.MatMul(t.Var() as left, t.Var() as right) if not term.shape:
            return summed(term, left.shape[0], lambda i: t.Entry(left, (i,)) * t.Entry(right, (i,)))
        case t.MatMul(left, right) if not term.shape:
            return t.Trace(t.Outer(right, left))
        case t.MatMul(left, right) if len(term.shape) == 2:
            return T(T(right) @ T(left))
        case t.Trace(t.MatMul(left, right)):
            return t.Trace(right @ left)
        case t.Trace(t.Var() as matrix):
            return summed(term, matrix.shape[0], lambda i: t.Entry(matrix, (i, i)))
        case t.Trace(matrix):
            return t.Trace(T(matrix))
        case t.Outer(u, v):
            return T(t.Outer(v, u))
        case t.Pow(t.Norm(vector), _):
            return vector @ vector
        case t.Pow(t.Add((p, q)), _):
            return p * p + 2 * p * q + q * q
        case t.Apply("exp", t.Add((p, q))):
            return t.Apply("exp", p) * t.Apply("exp", q)
        case t.Apply("tanh", p):
            return 1 - 2 / (t.Apply("exp", 2 * p) + 1)
        case t.Mul((factor, t.Add(parts))):
            return t.Add(tuple(factor * part for part in parts))
        case t.Add(parts):
            return t.Add(parts[::-1])
    return term


def mutate(random, term):
    """A term with one of the usual slips at the root. It may still be equal: `differ` tells."""
    options = [-term, 2 * term, (1 + Fraction(1, 10**12)) * term]
    if len(term.shape) == 2 and term.shape[0] == term.shape[1]:
        options += [T(term)] * 3
    if isinstance(term, t.MatMul) and term.left.shape == term.right.shape:
        options += [term.right @ term.left] * 3
    if isinstance(term, t.Add):
        options += [term.terms[0]] * 2
    if isinstance(term, t.Reduce):
        options += [t.Reduce("sum", term.index, ONE + 1, term.high, term.body)] * 3
    return random.choice(options)


def somewhere(random, term, change):
    """The term with `change` applied at one place, which is not in an exponent, an entry or a sum."""
    closed = t.Var | t.Reduce | t.Entry | t.Build | t.Fill | t.Identity | t.If
    parts = [] if isinstance(term, closed) else list(t.children(term))[: 1 if isinstance(term, t.Pow) else None]
    if not parts or random.random() < 0.4:
        return change(term)
    chosen = random.choice(parts)
    return t.map_children(term, lambda part: somewhere(random, part, change) if part is chosen else part)


def differ(left, right):
    """Whether the terms differ beyond doubt at some random point."""
    rng = np.random.default_rng(0)
    sizes = {n: 4, d: 3}
    balls = np.frompyfunc(lambda number: arb(float(number)), 1, 1)
    with ctx.workprec(400):
        values = {
            v: np.asarray(balls(rng.uniform(-1, 1, [sizes[s] for s in v.shape])), dtype=object) for v in VARIABLES
        }
        return any(not entry.contains(0) for entry in np.ravel(evaluate(left - right, values)))


def true_pair(random):
    left = right = grow(random, random.choice([(), (), (n,), (d,), (n, n)]), 3)
    for _ in range(6):
        right = somewhere(random, right, rewrite)
    return left, right


def false_pair(random):
    """None where the slip happened to change nothing."""
    left, right = true_pair(random)
    right = somewhere(random, right, lambda part: mutate(random, part))
    return (left, right) if differ(left, right) else None
