"""Limits in one real number, from the leading term of each part."""

from fractions import Fraction
from typing import Any

from verify import terms as t
from verify.notes.inference.reader import Reader
from verify.notes.inference.values import Value
from verify.notes.notation.atoms import Atom, Unread, integer, is_letter, product, shown, unraised
from verify.notes.syntax import tree as s

_NOT_CONTINUOUS = (t.If, t.Derivative, t.At, t.PseudoInverse)


def limit(r: Reader, head: s.Big, run: tuple[s.Node, ...]) -> Value:
    """As a number goes to 0 or to ∞."""
    match head.under:
        case s.Relation((Atom() as letter, end), ("to",)) if is_letter(letter) and not letter.capital:
            end = end.terms[0][1] if isinstance(end, s.Sum) and end.terms[0][0] == "+" and not end.terms[1:] else end
            way = -1 if end == s.Mark("infinity") else 1 if integer(unraised(end)[0]) == 0 else 0
            if way and letter.name not in {*r.scope.conventions.sizes, *r.scope.conventions.indices} - {"t"}:
                variable = t.Var(letter.name + "''")
                with r.binding(arguments={letter.name: Value(variable)}):
                    value = r.value(product(run))
                return value.with_plan(_limit, value.plan, variable, way)
    raise Unread(f"{shown(head)} is not supported")


def _limit(body: t.Term, variable: t.Var, way: int) -> t.Term:
    order, leading = _leading(body, variable, way)
    if order < 0:
        raise Unread("the limit is not found from the leading terms")
    return 0 * leading if order else leading


def _leading(term: Any, variable: t.Var, way: int) -> tuple[Fraction, Any]:
    """k and c such that the term is c·hᵏ + o(hᵏ), where the variable is h or 1/h. It holds wherever c is defined."""
    if variable not in t.free_variables(term):
        return Fraction(0), term
    if term == variable:
        return Fraction(way), t.as_term(1)
    if isinstance(term, _NOT_CONTINUOUS) or getattr(term, "function", "") == "sign":
        raise Unread("the limit of what may not be continuous is not supported")
    found = {part: _leading(part, variable, way) for part in t.children(term)}
    orders, leading = [found[part][0] for part in t.children(term)], t.map_children(term, lambda part: found[part][1])
    divides = isinstance(term, t.Inverse) or (isinstance(term, t.Pow) and getattr(term.exponent, "value", -1) < 0)
    if (divides or getattr(term, "function", "") == "log") and _may_vanish(next(t.children(term)), variable, way):
        raise Unread("the limit is not found from the leading terms")
    match term:
        case t.Add(parts):
            return min(orders), t.Add(tuple(found[x][1] * int(found[x][0] == min(orders)) for x in parts))
        case t.Mul() | t.MatMul() | t.Outer() | t.Transpose() | t.Trace() | t.Entry() | t.Diag() | t.Fill():
            return sum(orders, Fraction(0)), leading
        case t.Reduce("sum") | t.Build():
            return sum(orders, Fraction(0)), leading
        case t.Inverse():
            return -orders[0], leading
        case t.Pow(_, t.Num(power)) if power.denominator == 1:
            return power * orders[0], leading
    if min(orders) < 0 or (max(orders) > 0 and (divides or getattr(term, "function", "") == "log")):
        raise Unread("the limit is not found from the leading terms")
    return Fraction(0), t.map_children(term, lambda part: 0 * found[part][1] if found[part][0] else found[part][1])


def _may_vanish(term: t.Node, variable: t.Var, way: int) -> bool:
    """Whether the leading term may be 0 where the whole is not, as in eʰ − 1 or sin h."""
    for part in (x for x in t.descendants(term) if variable in t.free_variables(x)):
        orders = [_leading(x, variable, way)[0] for x in part.terms] if isinstance(part, t.Add) else []
        if (isinstance(part, t.Apply) and part.function != "exp") or (orders and orders.count(min(orders)) > 1):
            return True
    return False
