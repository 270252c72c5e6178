"""Other forms of a fact: without denominators, roots, logarithms or exponentials, or term by term."""

from collections.abc import Iterator
from itertools import islice

from verify.prover import tangents, termwise
from verify.prover.factoring import factored, surds
from verify.prover.facts import TIMES, Fact, Facts, power_sign, sign_of
from verify.prover.polynomial import Poly, Sign


def learn(facts: Facts, fact: Fact) -> None:
    """Add a fact with its consequences."""
    if not fact.poly:
        return
    plain = list(_divided(facts, fact))
    found = [fact, *plain]
    if fact.sign == Sign.ZERO:
        found += [other._replace(poly=termwise.in_partial_fractions(other.poly)) for other in found]
    for source in dict.fromkeys((fact, *plain[-1:])):
        others = [tangents.exponentiated(source.poly), tangents.logarithmic(source.poly)]
        others += [_squared(facts, *parts, source.sign) for parts in islice(surds(source.poly), 1)]
        for other in filter(None, others):
            found += _divided(facts, source._replace(poly=other))
        found += _vanishing(facts, source)
    for more in found:
        facts.add(more)


def is_evident(facts: Facts, fact: Fact) -> bool:
    """Whether the signs of its factors give a fact already, as for 1 − σ(a) > 0."""
    if not any(head.kind == "exp" for head in fact.poly.heads):
        return False
    scale, factors = factored(fact.poly)
    sign = sign_of(scale)
    for factor, exponent in factors:
        sign = TIMES[sign, power_sign(facts.sign(factor), exponent)]
    return sign in fact.sign


def _divided(facts: Facts, fact: Fact) -> Iterator[Fact]:
    """Divide by each factor that is not 0, if its sign is known or does not matter."""
    scale, factors = factored(fact.poly)
    if fact.sign in Sign.NONZERO:
        unknown = (factor for factor, _ in factors if facts.sign(factor) not in Sign.NONZERO)
        yield from (fact._replace(poly=factor, sign=Sign.NONZERO) for factor in unknown)
    sign, rest = TIMES[sign_of(scale), fact.sign], []
    for factor, exponent in factors:
        known = power_sign(facts.sign(factor), exponent)
        if exponent < 0 or fact.sign in Sign.NONZERO:
            known &= Sign.NONZERO
        if known in Sign.NONZERO and (known != Sign.NONZERO or fact.sign == Sign.ZERO):
            sign = TIMES[sign, known]
        else:
            rest.append(factor if exponent % 2 or fact.sign == Sign.ZERO else factor * factor)
    if scale and rest:
        yield fact._replace(poly=facts.algebra.product(rest), sign=sign)


def _squared(facts: Facts, radicand: Poly, a: Poly, b: Poly, sign: Sign) -> Poly | None:
    """A polynomial without the root that has the sign of A + B√S, or is 0 with it."""
    if sign == Sign.ZERO or (facts.sign(a) in Sign.NONNEGATIVE and facts.sign(b) in Sign.NONPOSITIVE):
        return a * a - b * b * radicand
    return b * b * radicand - a * a if facts.sign(a) in Sign.NONPOSITIVE and facts.sign(b) in Sign.NONNEGATIVE else None


def _vanishing(facts: Facts, fact: Fact) -> Iterator[Fact]:
    """If terms that are not negative have a sum that is not positive, each of them is 0."""
    for zero in _vanishing_terms(facts, fact):
        for plain in _divided(facts, zero):
            yield from (plain, *_vanishing(facts, plain))


def _vanishing_terms(facts: Facts, fact: Fact) -> list[Fact]:
    ways = [way for way, sign in ((1, Sign.NONPOSITIVE), (-1, Sign.NONNEGATIVE)) if fact.sign in sign]
    if not ways or fact.poly.guards:
        return []
    parts = fact.poly.parts()
    if len(parts) > 1 and any(all(facts.sign(part * way) in Sign.NONNEGATIVE for part in parts) for way in ways):
        return [fact._replace(poly=part, sign=Sign.ZERO) for part in parts]
    for keys, summand in islice(termwise.summands(fact.poly, 1), 2):
        scale, factors = factored(summand) if summand else (0, [])
        odd = facts.algebra.product(factor for factor, exponent in factors if exponent % 2 == 1) * scale
        if scale and any(facts.sign(odd * way) in Sign.NONNEGATIVE for way in ways):
            guards = fact.guards + facts.algebra.ranges.scope[keys[0]]
            return [Fact(summand, Sign.ZERO, fact.symbols + keys, guards)]
    return []
