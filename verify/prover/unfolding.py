"""Goals without the nodes that have no normal form: pseudo-inverses, Kronecker products and vec."""

from itertools import count
from typing import Any

from verify import terms as t
from verify.prover.conditions import ONE
from verify.prover.record import Stuck

Assumed = tuple[t.Prop, ...]
Axes = tuple[tuple[t.Term, ...], ...]
"""For each axis, the sizes of which it is the product; or as many indices, the slowest first."""


def _is_free(part: t.Term, *nodes: t.Node) -> bool:
    """Whether nothing binds its variables, or differentiates in them."""
    inside = (x for node in nodes for x in t.descendants(node))
    bound = (t.variable_of(x) if isinstance(x, t.Derivative) else t.bound_variable(x) for x in inside)
    return set(t.free_variables(part)).isdisjoint(bound)


def without_pseudo_inverse(goal: t.Prop, assumed: Assumed) -> tuple[t.Prop, Assumed] | None:
    """A⁺ by its formula at full rank; or else as a variable, with Penrose's equations and four that follow."""
    found = (x for node in (goal, *assumed) for x in t.descendants(node) if isinstance(x, t.PseudoInverse))
    node = next((x for x in found if _is_free(x, goal, *assumed)), None)
    if node is None:
        return None
    a, g = node.matrix, t.fresh(t.Var("G", node.shape), goal, *assumed)
    at, gt = t.Transpose(a), t.Transpose(g)
    for tall, formula in ((a, t.Inverse(at @ a) @ at), (at, at @ t.Inverse(a @ at))):
        gram = t.Is(at @ a if tall is a else a @ at, "invertible")
        if {gram, t.Is(tall, "full column rank")} & set(assumed):
            return t.replaced(goal, {node: formula}), (*(t.replaced(prop, {node: formula}) for prop in assumed), gram)
    pairs = [(a @ g @ a, a), (g @ a @ g, g), (gt @ at, a @ g), (at @ gt, g @ a)]
    pairs += [(at @ a @ g, at), (g @ a @ at, at), (at @ gt @ g, g), (g @ gt @ at, g)]
    known = (*(t.replaced(prop, {node: g}) for prop in assumed), *(t.Relation("=", *pair) for pair in pairs))
    return t.replaced(goal, {node: g}), known


def _is_composite(node: t.Node) -> bool:
    return any(isinstance(part, t.Kronecker | t.Vec) for part in t.descendants(node))


def by_entries(goal: t.Prop) -> t.Prop | None:
    """An equation with ⊗ or vec, entry by entry, with one index for each factor of an axis."""
    if not isinstance(goal, t.Relation) or goal.sign != "=" or not _is_composite(goal):
        return None
    entries = _Entries({x.name for x in t.descendants(goal) if isinstance(x, t.Var)})
    try:
        axes = entries.axes(goal.left - goal.right)
        at = entries.indices(axes)
        prop: t.Prop = t.Relation("=", entries.of(goal.left, at), entries.of(goal.right, at))
    except Stuck:
        return None
    for index, size in _ranges(at, axes):
        prop = t.ForAll(index, ONE, size, prop)
    return prop


def _ranges(at: Axes, axes: Axes) -> list[tuple[Any, t.Term]]:
    return [pair for indices, sizes in zip(at, axes, strict=True) for pair in zip(indices, sizes, strict=True)]


class _Entries:
    def __init__(self, taken: set[str]) -> None:
        self._names = (name for k in count() if (name := f"i_{{{k}}}") not in taken)

    def indices(self, axes: Axes) -> Axes:
        return tuple(tuple(t.Var(next(self._names), kind="index") for _ in sizes) for sizes in axes)

    def axes(self, term: t.Term) -> Axes:
        if not term.shape or not _is_composite(term):
            return tuple((size,) for size in term.shape)
        match term:
            case t.Kronecker(left, right):
                return tuple(a + b for a, b in zip(self.axes(left), self.axes(right), strict=True))
            case t.Vec(matrix):
                rows, columns = self.axes(matrix)
                return (columns + rows,)
            case t.Add(parts) | t.Mul(parts) if len(found := {self.axes(x) for x in parts if x.shape}) == 1:
                return found.pop()
            case t.Transpose(matrix) | t.Inverse(matrix):
                return self.axes(matrix)[::-1]
            case t.MatMul(left, right):
                return self.axes(left)[:-1] + self.axes(right)[1:]
            case t.Outer(left, right):
                return self.axes(left) + self.axes(right)
        raise Stuck

    def _summed(self, at: Axes, axes: Axes, body: t.Term) -> t.Term:
        for index, size in _ranges(at, axes):
            body = t.Reduce("sum", index, ONE, size, body)
        return body

    def of(self, term: t.Term, at: Axes) -> t.Term:
        if not _is_composite(term):
            return t.Entry(term, tuple(index for (index,) in at)) if at else term
        match term:
            case t.Kronecker(left, right):
                cuts = [(indices, len(sizes)) for indices, sizes in zip(at, self.axes(left), strict=True)]
                return self.of(left, tuple(x[:k] for x, k in cuts)) * self.of(right, tuple(x[k:] for x, k in cuts))
            case t.Vec(matrix):
                cut = len(self.axes(matrix)[1])
                return self.of(matrix, (at[0][cut:], at[0][:cut]))
            case t.Add(parts) | t.Mul(parts):
                self.axes(term)
                return type(term)(tuple(self.of(part, at if part.shape else ()) for part in parts))
            case t.Transpose(matrix):
                return self.of(matrix, at[::-1])
            case t.Outer(left, right):
                return self.of(left, at[:1]) * self.of(right, at[1:])
            case t.MatMul(left, right) if (inner := self.axes(left)[-1:]) == self.axes(right)[:1]:
                k, cut = self.indices(inner), len(left.shape) - 1
                return self._summed(k, inner, self.of(left, at[:cut] + k) * self.of(right, k + at[cut:]))
            case t.Trace(matrix) if (inner := self.axes(matrix)[:1]) == self.axes(matrix)[1:]:
                k = self.indices(inner)
                return self._summed(k, inner, self.of(matrix, k * 2))
            case t.Norm(inside, "2"):
                k = self.indices(inner := self.axes(inside))
                return self._summed(k, inner, self.of(inside, k) ** 2) ** (ONE / 2)
            case t.Pow(base, exponent) if not at and not _is_composite(exponent):
                return self.of(base, at) ** exponent
            case t.Inverse(t.Kronecker(left, right)) if len(set(left.shape)) == len(set(right.shape)) == 1:
                return self.of(t.Kronecker(t.Inverse(left), t.Inverse(right)), at)
            case t.Det(t.Kronecker(left, right)) if len(set(left.shape)) == len(set(right.shape)) == 1:
                return self.of(t.Det(left), ()) ** right.shape[0] * self.of(t.Det(right), ()) ** left.shape[0]
        raise Stuck
