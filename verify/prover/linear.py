"""Inequalities as non-negative combinations of facts, of their multiples and of their products."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice
from typing import Any

from verify.prover import sums
from verify.prover.facts import TIMES, Fact, Facts, sign_of
from verify.prover.matching import Multiple, multiples
from verify.prover.polynomial import Monomial, Network, Poly, Sign, magnitude
from verify.prover.simplex import combination

MOST_COLUMNS = 250
MOST_FACTORS = 10


def multiple_sign(facts: Facts, fact: Fact, multiple: Multiple) -> Sign:
    algebra = facts.algebra
    if fact.sign == Sign.ZERO:
        return Sign.ZERO
    sign = TIMES[fact.sign, facts.sign(multiple.cofactor)]
    if sign not in Sign.NONNEGATIVE and sign not in Sign.NONPOSITIVE:
        return Sign.ANY
    outer = [guard for guard in multiple.guards if set(multiple.bound).isdisjoint(guard.form.symbols)]
    reached = sums.is_filled(algebra, Network(multiple.bound, multiple.guards, ()), multiple.bound) and all(
        map(algebra.ranges.implies, [*outer, *(guard.put(multiple.values) for guard in fact.guards)])
    )
    return sign if reached else sign | Sign.ZERO


def is_combination(facts: Facts, goal: Poly, strict: bool, lemmas: list[Fact]) -> bool:
    """Whether the goal is a sum of polynomials that are not negative, one of them positive if `strict`."""
    algebra, parts = facts.algebra, _parts(facts, goal, lemmas)
    for monomial in {m: None for poly in (goal, *parts) for m in poly.terms} | {Monomial(): None}:
        single = Poly(algebra, {monomial: 1})
        _keep(parts, single, facts.sign(single))
    polys = list(parts)
    columns: list[dict[Any, Any]] = [dict(poly.terms) for poly in polys]
    target: dict[Any, Any] = dict(goal.terms)
    if strict:
        # t·goal = Σ weight·part, where the weights of the positive parts add up to 1.
        columns = [
            column | {"positive": 1} if parts[poly] else column for poly, column in zip(polys, columns, strict=True)
        ]
        columns, target = [*columns, dict((-goal).terms)], {"positive": 1}
    weights = combination(columns, target, algebra.record)
    if weights is None:
        return False
    scale = weights.pop(len(polys), 0) if strict else 1
    return (
        all(weight > 0 for weight in (*weights.values(), scale))
        and algebra.total(polys[n] * weight for n, weight in weights.items()) == goal * scale
        and (not strict or any(parts[polys[n]] for n in weights))
    )


def _keep(parts: dict[Poly, bool], poly: Poly, sign: Sign) -> None:
    """Note ±poly where that is not negative, with whether it is positive."""
    for direction in (1, -1) if poly else ():
        if (turned := TIMES[sign, sign_of(direction)]) in Sign.NONNEGATIVE:
            scaled = poly * direction / magnitude(poly.terms[min(poly.terms)])
            parts[scaled] = parts.get(scaled, False) or turned == Sign.POSITIVE


def _parts(facts: Facts, goal: Poly, lemmas: list[Fact]) -> dict[Poly, bool]:
    assumed = [fact for fact in facts.known if fact.sign != Sign.NONZERO]
    usable = assumed + lemmas
    parts: dict[Poly, bool] = {}
    ground = [fact for fact in usable if not fact.symbols and not fact.guards] + list(facts.instances(goal))
    for fact in ground:
        _keep(parts, fact.poly, fact.sign)
    factors = dict.fromkeys(f for f in ground if len(f.poly) > 1 and f.sign not in (Sign.ZERO, Sign.NONZERO))
    for first, second in combinations(islice(factors, MOST_FACTORS), 2):
        _keep(parts, first.poly * second.poly, TIMES[first.sign, second.sign])
    pending, seen = list(goal.terms), set(goal.terms)
    for loose in (True, False):
        for monomial in pending:
            for poly, sign in _multiples(facts, assumed, lemmas, monomial, loose) if len(parts) < MOST_COLUMNS else ():
                _keep(parts, poly, sign)
        pending = list(dict.fromkeys(m for poly in parts for m in poly.terms if m not in seen))
    return parts


def _multiples(
    facts: Facts, assumed: list[Fact], lemmas: list[Fact], monomial: Monomial, first: bool
) -> Iterator[tuple[Poly, Sign]]:
    """Lemmas, and the constant terms of assumptions, are matched only with the goal's own terms."""
    for fact in assumed + lemmas if first else assumed:
        for term in fact.poly.terms if len(fact.poly) > 1 or fact.sign == Sign.ZERO else ():
            for multiple in multiples(fact, term, monomial, first and not term.guards and fact in assumed):
                if (sign := multiple_sign(facts, fact, multiple)) != Sign.ANY:
                    yield multiple.of(fact), sign


def eliminations(facts: Facts, goal: Poly) -> Iterator[tuple[Poly, bool]]:
    """Lower bounds on the goal, each with one term of one fact taken out everywhere, and whether it is strict."""
    for fact in [fact for fact in facts.known if fact.sign != Sign.NONZERO]:
        for term, weight in fact.poly:
            found: dict[object, Multiple] = {}
            for monomial, coefficient in goal:
                for multiple in islice(multiples(fact, term, monomial, loose=coefficient < 0 and not term.guards), 1):
                    key = (tuple(multiple.values.items()), multiple.bound, multiple.guards)
                    cofactor = multiple.cofactor * (Fraction(coefficient) / weight)
                    found[key] = multiple._replace(
                        cofactor=cofactor + found[key].cofactor if key in found else cofactor
                    )
            signed = [(multiple, multiple_sign(facts, fact, multiple)) for multiple in found.values()]
            signed = [(multiple, sign) for multiple, sign in signed if sign in Sign.NONNEGATIVE]
            if signed:
                rest = goal - facts.algebra.total(multiple.of(fact) for multiple, _ in signed)
                yield rest, any(sign == Sign.POSITIVE for _, sign in signed)
