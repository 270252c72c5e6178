"""Decide whether an objective is convex: by its Hessian where it is smooth, and by composition where it has kinks.

The composition rules are those of Boyd and Vandenberghe, "Convex Optimization", section 3.2.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from verify import terms as t
from verify.findings import Witness
from verify.prover import prove
from verify.refuter import search

COMPOSITION = "sums, maxima, norms of affine maps and increasing convex functions preserve convexity"
_ZERO = t.as_term(0)


@dataclass(frozen=True)
class Convexity:
    """The verdict on "the objective is convex wherever the assumptions hold". It is truthy only if proved."""

    verdict: Literal["proved", "refuted", "undecided"]
    axioms: tuple[str, ...] = ()
    counterexample: Witness | None = None

    def __bool__(self) -> bool:
        return self.verdict == "proved"


def convexity(term: t.Term, variable: t.Var, assumptions: tuple[t.Prop, ...], quick: bool = False) -> Convexity:
    """`quick` looks for a counterexample at a few points only."""
    domain = tuple(prop for prop in assumptions if variable in t.free_variables(prop))
    claims = [_below_the_chord(term, variable, assumptions, domain)]
    if not domain:
        claims.append(t.Claim(_curves_up(term, variable, assumptions), assumptions))
    for claim in claims:
        if (found := search(claim, quick=quick).counterexample) is not None:
            return Convexity("refuted", counterexample=found.witness())
    # Curvature shows convexity on a convex set only, so any other assumption on the variable is left out.
    rules = _Rules(variable, ())
    rules = replace(rules, assumed=tuple(prop for prop in assumptions if rules.is_convex_set(prop)))
    return Convexity("proved", tuple(dict.fromkeys(rules.axioms))) if rules.convex(term, 1) else Convexity("undecided")


def _below_the_chord(term: t.Term, u: t.Var, assumptions: tuple[t.Prop, ...], domain: tuple[t.Prop, ...]) -> t.Claim:
    """f((u + v)/2) ≤ (f(u) + f(v))/2, with all three points in the domain."""
    v = t.fresh(u, term, u, *assumptions)
    middle = (u + v) / 2
    inside = (t.substitute(prop, {u: point}) for point in (v, middle) for prop in domain)
    chord = (term + t.substitute(term, {u: v})) / 2
    return t.Claim(t.Relation("<=", t.substitute(term, {u: middle}), chord), (*assumptions, *inside))


def _curves_up(term: t.Term, variable: t.Var, assumptions: tuple[t.Prop, ...]) -> t.Prop:
    """The second derivative along any line is not negative."""
    if len(variable.shape) == 1:
        return t.Is(t.Derivative(t.Derivative(term, variable), variable), "semidefinite")
    step = t.fresh(t.Var("s"), term, *assumptions)
    direction = t.fresh(t.Var("v", variable.shape), term, *assumptions)
    along = t.substitute(term, {variable: variable + step * direction})
    return t.Relation("<=", _ZERO, t.At(t.Derivative(t.Derivative(along, step), step), step, _ZERO))


@dataclass(frozen=True)
class _Rules:
    variable: t.Var
    assumed: tuple[t.Prop, ...]
    axioms: list[str] = field(default_factory=list)

    def convex(self, term: t.Term, sign: int) -> bool:
        """Whether each entry of sign·term is shown to be convex."""
        if self._affine(term):
            return True
        if not term.shape and not self._has_kinks(term):
            curved = _curves_up(term if sign > 0 else -term, self.variable, self.assumed)
            if self._holds(curved):
                return True
        self.axioms.append(COMPOSITION)
        return self._composed(term, sign)

    def _composed(self, term: t.Term, sign: int) -> bool:
        extreme = "max" if sign > 0 else "min"
        match term:
            case t.Add(parts):
                return all(self.convex(part, sign) for part in parts)
            case t.Extreme(which, parts) if which == extreme:
                return all(self.convex(part, sign) for part in parts)
            case t.Reduce(operation, index, low, high, body) if operation in ("sum", extreme):
                own = t.fresh(index, term, *self.assumed)
                within = (*self.assumed, t.Relation("<=", low, own), t.Relation("<=", own, high))
                return replace(self, assumed=within).convex(t.substitute(body, {index: own}), sign)
            case t.Mul(factors) if len(varying := list(filter(self._varies, factors))) == 1:
                weight = t.Mul((t.as_term(1), *(factor for factor in factors if not self._varies(factor))))
                return any(self._not_negative(way * weight) and self.convex(varying[0], way * sign) for way in (1, -1))
            case t.Norm(argument) | t.Apply("abs", argument):
                return sign > 0 and self._affine(argument)
            case t.Apply("exp", argument):
                return sign > 0 and self.convex(argument, 1)
            case t.Pow(base, t.Num(power)) if power >= 1:
                return sign > 0 and self._not_negative(base) and self.convex(base, 1)
        return False

    def is_convex_set(self, prop: t.Prop) -> bool:
        match prop:
            case t.Relation("=" | "<" | "<=", left, right) if self._affine(left) and self._affine(right):
                return True
            case t.Is(matrix, "symmetric" | "diagonal" | "semidefinite" | "definite") if self._affine(matrix):
                return True
            case t.ForAll(body=body):
                return self.is_convex_set(body)
        return not self._varies(prop)

    def _varies(self, node: t.Node) -> bool:
        return self.variable in t.free_variables(node)

    def _affine(self, term: t.Node) -> bool:
        varying = list(filter(self._varies, t.children(term)))
        match term:
            case t.Add() | t.Stack() | t.Transpose() | t.Trace() | t.Entry() | t.Reduce(operation="sum"):
                return all(map(self._affine, varying))
            case t.Mul() | t.MatMul() | t.Outer():
                return len(varying) <= 1 and all(map(self._affine, varying))
        return not varying

    def _has_kinks(self, term: t.Term) -> bool:
        """A Hessian says nothing of the points where it does not exist: −|x| curves up wherever it has one."""

        def switches(part: t.Node) -> bool:
            match part:
                case t.Apply("abs" | "sign") | t.Reduce("max" | "min") | t.Extreme() | t.Norm(order="1" | "inf"):
                    return self._varies(part)
                case t.If(condition):
                    return self._varies(condition)
            return False

        return any(map(switches, t.descendants(term)))

    def _not_negative(self, term: t.Term) -> bool:
        return self._holds(t.Relation("<=", t.Fill(_ZERO, term.shape) if term.shape else _ZERO, term))

    def _holds(self, statement: t.Prop) -> bool:
        """A condition on the variable would leave holes in the domain, as in 1/x²."""
        theorem = prove(t.Claim(statement, self.assumed))
        if theorem is None or any(map(self._varies, theorem.conditions)):
            return False
        self.axioms.extend(theorem.axioms)
        return True
