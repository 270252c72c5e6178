"""What it takes for a term to be defined. This is read off the term as written, before anything is simplified."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import prod
from typing import NamedTuple

from verify import terms as t

ZERO, ONE = t.as_term(0), t.as_term(1)
INDEX = t.Var("i", kind="index")
Orders = frozenset[tuple[t.Var, int]]
"""For each variable, how many derivatives are being taken in it."""


class Condition(NamedTuple):
    prop: t.Prop
    necessary: bool = True
    """False if the term may be defined without it, as |x|³ has a derivative at 0, but our rules need it."""


def constant(term: t.Term) -> Fraction | None:
    """The value of a term that is plain arithmetic."""
    if isinstance(term, t.Num):
        return term.value
    if not isinstance(term, t.Add | t.Mul | t.Pow) or t.free_variables(term):
        return None
    values = [constant(part) for part in t.children(term) if isinstance(part, t.Term)]
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return None
    if isinstance(term, t.Pow):
        return 1 / known[0] if known[1] == -1 and known[0] else None
    return sum(known, Fraction(0)) if isinstance(term, t.Add) else prod(known, start=Fraction(1))


def is_integer(term: t.Term) -> bool:
    """Whether a term is a polynomial in sizes and indices with integer coefficients."""
    if isinstance(term, t.Add | t.Mul) and constant(term) is None:
        return all(isinstance(part, t.Term) and is_integer(part) for part in t.children(term))
    value = constant(term)
    return (isinstance(term, t.Var) and term.kind != "real") or (value is not None and value.denominator == 1)


def zero_like(term: t.Term) -> t.Term:
    return t.Fill(ZERO, term.shape) if term.shape else ZERO


def negation(prop: t.Prop) -> t.Prop | None:
    """The opposite, where it can be stated."""
    if isinstance(prop, t.Relation):
        if prop.sign in ("=", "!="):
            return t.Relation("=" if prop.sign == "!=" else "!=", prop.left, prop.right)
        return None if prop.left.shape else t.Relation("<" if prop.sign == "<=" else "<=", prop.right, prop.left)
    if isinstance(prop, t.And | t.Or):
        parts = tuple(filter(None, map(negation, prop.parts)))
        return None if len(parts) < len(prop.parts) else t.Or(parts) if isinstance(prop, t.And) else t.And(parts)
    return None


def is_filled(low: t.Term, high: t.Term) -> bool:
    """Whether a range is plainly not empty."""
    weights = t.affine(high - low)
    sizes = all(key is None or (isinstance(key, t.Var) and key.kind == "size" and w > 0) for key, w in weights.items())
    return sizes and sum(weights.values()) >= 0


def _scope(node: t.Node) -> tuple[t.Var, t.Term, t.Term] | None:
    if isinstance(node, t.Reduce | t.ForAll):
        return node.index, node.low, node.high
    return (node.index, ONE, node.size) if isinstance(node, t.Build) else None


def index_ranges(*nodes: t.Node) -> list[t.Prop]:
    """That each free index is in range wherever it picks an entry, outside the branches of a choice."""
    found: dict[t.Prop, None] = {}
    seen: set[object] = set()

    def visit(node: t.Node, bound: frozenset[t.Var], reached: bool) -> None:
        if (id(node), bound, reached) in seen:
            return
        seen.add((id(node), bound, reached))
        if isinstance(node, t.Entry):
            for index, size in zip(node.indices, node.tensor.shape, strict=False):
                fixed = bound.isdisjoint(t.free_variables(index, size)) and is_integer(index)
                if fixed and (reached or (isinstance(index, t.Var) and index.kind == "index")):
                    found.update(dict.fromkeys([t.Relation("<=", ONE, index), t.Relation("<=", index, size)]))
        if (variable := t.bound_variable(node)) is not None:
            bound |= {variable}
        if (scope := _scope(node)) is not None:
            reached = reached and is_filled(*scope[1:])
        for part in [node.condition] if isinstance(node, t.If) else t.children(node):
            visit(part, bound, reached and not (isinstance(node, t.Implies) and part is node.conclusion))

    for node in nodes:
        visit(node, frozenset(), True)
    return list(found)


def conditions(node: t.Node) -> list[Condition]:
    """Inner conditions come first, so that each is defined once those before it hold."""
    return _Walk().of(node, frozenset())


class _Walk:
    def __init__(self) -> None:
        self._done: dict[tuple[int, Orders], tuple[t.Node, list[Condition]]] = {}

    def of(self, node: t.Node, orders: Orders) -> list[Condition]:
        free = t.free_variables(node)
        orders = frozenset(pair for pair in orders if pair[0] in free)
        if (id(node), orders) not in self._done:
            found = [*self._inside(node, orders), *_own(node, orders)]
            self._done[id(node), orders] = node, list(dict.fromkeys(found))
        return self._done[id(node), orders][1]

    def _inside(self, node: t.Node, orders: Orders) -> Iterator[Condition]:
        if isinstance(node, t.Derivative):
            variable = t.variable_of(node)
            raised = dict(orders) | {variable: dict(orders).get(variable, 0) + 1}
            yield from self.of(node.body, frozenset(raised.items()))
        elif isinstance(node, t.At):
            yield from self.of(node.value, orders)
            inner = dict(orders) | {node.variable: _order(node.value, orders)}
            for prop, necessary in self.of(node.body, frozenset(pair for pair in inner.items() if pair[1])):
                yield Condition(t.substitute(prop, {node.variable: node.value}), necessary)
        elif isinstance(node, t.If):
            yield from self.of(node.condition, orders)
            yield from _where(node.condition, self.of(node.then, orders))
            yield from _where(negation(node.condition), self.of(node.otherwise, orders))
        elif isinstance(node, t.Implies):
            yield from self.of(node.premise, orders)
            yield from _where(node.premise, self.of(node.conclusion, orders))
        elif isinstance(node, t.Reduce | t.Build | t.ForAll) and (scope := _scope(node)) is not None:
            for prop, necessary in self.of(node.body, orders):
                plain = scope[0] not in t.free_variables(prop) and is_filled(*scope[1:])
                yield Condition(prop if plain else t.ForAll(*scope, prop), necessary)
        else:
            for part in _smoothed(node, orders):
                for prop, necessary in self.of(part, orders):
                    yield Condition(prop, necessary and not isinstance(node, t.Or))


def _order(node: t.Node, orders: Orders) -> int:
    free = t.free_variables(node)
    return sum(order for variable, order in orders if variable in free)


def _smoothed(node: t.Node, orders: Orders) -> Iterator[t.Node]:
    """The parts of a node, skipping a kink that a power smooths away: ‖u‖², |u|³ or max(0, u)²."""
    if isinstance(node, t.Pow) and (power := constant(node.exponent)) is not None and power.denominator == 1:
        base, even = node.base, power > 0 and power % 2 == 0
        absolute = isinstance(base, t.Apply) and base.function == "abs"
        hinge = isinstance(base, t.Extreme) and len(base.terms) == 2 and ZERO in base.terms
        if even and (absolute or (isinstance(base, t.Norm) and base.order == "2")):
            return t.children(base)
        if power > _order(base, orders) and (absolute or hinge):
            return t.children(base)
    return t.children(node)


def _where(premise: t.Prop | None, found: list[Condition]) -> list[Condition]:
    return [Condition(t.Implies(premise, c.prop), c.necessary) if premise else Condition(c.prop, False) for c in found]


def _entrywise(term: t.Term, statement: Callable[[t.Term], t.Prop]) -> t.Prop:
    if not term.shape:
        return statement(term)
    index = t.fresh(INDEX, term)
    return t.ForAll(index, ONE, term.shape[0], _entrywise(t.Entry(term, (index,)), statement))


def _nonzero(term: t.Term, necessary: bool = True) -> Iterator[Condition]:
    if isinstance(term, t.Mul):
        for factor in term.factors:
            yield from _nonzero(factor, necessary)
    elif isinstance(term, t.Pow) and (power := constant(term.exponent)) and power.denominator == 1:
        yield from _nonzero(term.base, necessary)
    elif not constant(term) and not (isinstance(term, t.Var) and term.kind == "size"):
        yield Condition(_entrywise(term, lambda entry: t.Relation("!=", entry, ZERO)), necessary)


def _positive(term: t.Term, necessary: bool = True) -> Condition:
    return Condition(t.Relation("<", zero_like(term), term), necessary)


def _own(node: t.Node, orders: Orders) -> Iterator[Condition]:
    if isinstance(node, t.Pow):
        yield from _of_power(node, bool(_order(node.base, orders)))
    elif isinstance(node, t.Apply) and node.function == "log":
        yield _positive(node.argument)
    elif isinstance(node, t.Inverse):
        yield Condition(t.Is(node.matrix, "invertible"))
    elif isinstance(node, t.Reduce) and node.operation in ("max", "min") and not is_filled(node.low, node.high):
        yield Condition(t.Relation("<=", node.low, node.high))
    if orders:
        yield from _of_kink(node, orders)


def _of_power(node: t.Pow, moving: bool) -> Iterator[Condition]:
    base, value = node.base, constant(node.exponent)
    if value is not None and value.denominator == 1:
        yield from _nonzero(base) if value < 0 else ()
    elif is_integer(node.exponent):
        nonzero = _entrywise(base, lambda entry: t.Relation("!=", entry, ZERO))
        yield Condition(t.Or((t.Relation("<=", ZERO, node.exponent), nonzero)))
    elif value is None or value < 0:
        yield _positive(base, necessary=value is not None)
    else:
        yield Condition(t.Relation("<=", zero_like(base), base))
        yield from [_positive(base, necessary=False)] if moving else ()


def _of_kink(node: t.Node, orders: Orders) -> Iterator[Condition]:
    """Where the rules of differentiation apply to a node that holds the variable."""
    if isinstance(node, t.Norm) and node.order == "2":
        yield Condition(t.Relation("!=", node.argument, zero_like(node.argument)), False)
    elif isinstance(node, t.Norm) or (isinstance(node, t.Apply) and node.function in ("abs", "sign")):
        yield from _nonzero(node.argument, False)
    elif isinstance(node, t.Det):
        yield Condition(t.Is(node.matrix, "invertible"), False)
    elif isinstance(node, t.Extreme):
        spread = [t.Fill(term, node.shape) if term.shape != node.shape else term for term in node.terms]
        for n, first in enumerate(spread):
            for second in spread[:n]:
                yield from _nonzero(first if second == ZERO else first - second, False)
    elif isinstance(node, t.Reduce) and node.operation != "sum":
        # Distinct entries keep a largest one from changing places; a product is differentiated by its logarithm.
        other = t.fresh(node.index, node)
        gap = node.body - t.substitute(node.body, {node.index: other})
        for prop, _ in _nonzero(node.body if node.operation == "prod" else gap):
            if node.operation != "prod":
                prop = t.ForAll(other, node.low, node.index - 1, prop)
            yield Condition(t.ForAll(node.index, node.low, node.high, prop), False)
    elif isinstance(node, t.If):
        for part in t.descendants(node.condition):
            if isinstance(part, t.Relation) and _order(part, orders):
                yield from _nonzero(part.left - part.right, False)
