"""Common denominators and irreducible factors, with the atoms as independent variables."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from math import lcm

import flint

from verify.prover.polynomial import (
    Atom,
    Factors,
    Monomial,
    Poly,
    Rational,
    Sign,
    Tensor,
    closure,
    free_symbols,
    merged,
)

MOST_TERMS = 400
Factored = tuple[Rational, list[tuple[Poly, Rational]]]


def lone(poly: Poly) -> Atom | None:
    """The atom that a polynomial is, if it is one."""
    atoms = poly.atoms
    return atoms[0] if len(atoms) == 1 and poly.terms == {Monomial((), ((atoms[0], 1),)): 1} else None


def unwrapped(poly: Poly, atom: Atom) -> Poly:
    """An atom as a polynomial; a "base" only wraps a polynomial, so that it can carry an exponent."""
    return poly.algebra.argument(atom) if atom.kind == "base" else poly.algebra.of(atom)


def denominator(poly: Poly) -> Factors:
    """The common denominator, of those atoms that are certainly not 0."""
    algebra, lowest, certain = poly.algebra, dict[Atom, Rational](), set()
    for monomial, _ in poly:
        for atom, exponent in monomial.factors:
            if exponent < 0:
                lowest[atom] = max(lowest.get(atom, 0), -exponent)
                if atom.kind == "exp" or not (monomial.guards or algebra.guarded):
                    certain.add(atom)
    return merged(
        (atom, exponent)
        for atom, exponent in lowest.items()
        if atom in certain or algebra.sign(unwrapped(poly, atom)) in Sign.NONZERO
    )


def times(poly: Poly, factors: Factors) -> Poly:
    """Multiply by powers of atoms, cancelling before any is expanded."""
    make = poly.algebra.monomial
    return poly.algebra.total(make(m.guards, m.factors + factors, c) for m, c in poly) if factors else poly


def cleared(poly: Poly) -> tuple[Poly, Factors]:
    """A numerator, and the denominator that it stands over."""
    below: Factors = ()
    for _ in range(3):
        more = denominator(poly)
        if not more:
            break
        poly, below = times(poly, more), merged(below + more)
    return poly, below


def monic(poly: Poly) -> tuple[Rational, Poly]:
    """Split off a coefficient, chosen without regard to the names of the free indices."""
    if len(poly) == 1:
        return next(iter(poly))[1], Poly(poly.algebra, dict.fromkeys(poly.terms, 1))
    candidates = []
    for order in permutations(free_symbols([Tensor(poly)])):
        key = closure(Tensor(poly), order).entry.key
        scale = key[0][1] if key else 1
        candidates.append(([(monomial, Fraction(c) / scale) for monomial, c in key], scale))
    _, scale = min(candidates, key=lambda candidate: candidate[0])
    return scale, poly / scale


def factored(poly: Poly) -> Factored:
    """c·Π fᵉ, where each f is an atom, a prime under a root, or a monic polynomial. The polynomial is not 0."""
    memo = poly.algebra.memo
    if ("factored", poly) not in memo:
        memo["factored", poly] = _factored(poly)
    return memo["factored", poly]


def _factored(poly: Poly) -> Factored:
    top, below = cleared(poly) if len(poly) > 1 else (poly, ())
    if not top:
        return 0, []
    if top.guards or (len(top) > 1 and any(e < 0 for m, _ in top for _, e in m.factors)):
        scale, whole = monic(poly)
        return scale, [(whole, 1)]
    common = merged((atom, min(dict(m.factors).get(atom, 0) for m, _ in top)) for atom in top.atoms)
    rest = Poly(poly.algebra, {Monomial((), merged(m.factors + _inverted(common))): c for m, c in top})
    scale, found = _irreducible(rest)
    exponents: dict[Poly, Rational] = {}
    for factor, exponent in [*found, *((unwrapped(poly, atom), e) for atom, e in common + _inverted(below))]:
        exponents[factor] = exponents.get(factor, 0) + exponent
    return scale, [(factor, exponent) for factor, exponent in exponents.items() if exponent]


def _inverted(factors: Factors) -> Factors:
    return tuple((atom, -exponent) for atom, exponent in factors)


def _irreducible(poly: Poly) -> Factored:
    algebra, atoms = poly.algebra, poly.atoms
    if poly.value is not None:
        return poly.value, []
    steps = [lcm(*(e.denominator for m, _ in poly for a, e in m.factors if a == atom)) for atom in atoms]
    terms = {
        tuple(int(dict(m.factors).get(atom, 0) * step) for atom, step in zip(atoms, steps, strict=True)): flint.fmpq(
            c.numerator, c.denominator
        )
        for m, c in poly
    }
    if len(poly) > MOST_TERMS or max(map(sum, terms)) > 60:
        scale, whole = monic(poly)
        return scale, [(whole, 1)]
    algebra.record.spend(2 * len(poly))
    unit, factors = flint.fmpq_mpoly_ctx.get(("x", len(atoms))).from_dict(terms).factor()
    scale, found = Fraction(int(unit.p), int(unit.q)), []
    for factor, exponent in factors:
        part = algebra.total(
            algebra.monomial(
                (),
                tuple((atom, Fraction(int(n), step)) for atom, n, step in zip(atoms, powers, steps, strict=True)),
                Fraction(int(c.p), int(c.q)),
            )
            for powers, c in factor.to_dict().items()
        )
        weight, part = monic(part)
        scale *= Fraction(weight) ** int(exponent)
        found.append((part, int(exponent)))
    return scale, list(found)


def surds(poly: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
    """S, A and B with which the polynomial is A + B√S."""
    for atom in reversed(poly.atoms):
        by_power = poly.by_power(atom)
        if atom.kind != "exp" and min(by_power) >= 0 and max(e.denominator for e in by_power) == 2:
            radicand = unwrapped(poly, atom)
            if not poly.algebra.guarded or poly.algebra.sign(radicand) in Sign.NONNEGATIVE:
                a, b = ([c * radicand ** int(e) for e, c in by_power.items() if e.denominator == n] for n in (1, 2))
                yield radicand, poly.algebra.total(a), poly.algebra.total(b)
