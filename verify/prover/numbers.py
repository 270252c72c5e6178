"""The sign of an expression with no variables, by ball arithmetic."""

from collections.abc import Callable

import flint

from verify import terms as t
from verify.prover.polynomial import Atom, Poly, Rational, Sign
from verify.terms.precision import workprec

BITS = 2_048
_FUNCTIONS: dict[str, Callable[[flint.arb], flint.arb]] = {
    "base": lambda ball: ball,
    "abs": abs,
    "exp": flint.arb.exp,
    "log": lambda ball: abs(ball).log(),
    "sin": flint.arb.sin,
    "cos": flint.arb.cos,
}


def numeric_sign(poly: Poly) -> Sign | None:
    """The sign, if the expression is a number and its ball does not hold 0."""
    for head in poly.heads:
        if not isinstance(head.label, t.Pi) and (head.kind not in _FUNCTIONS or head.bodies[0].entry.guards):
            return None
    if poly.guards:
        return None
    with workprec(BITS):
        ball = _ball(poly)
        return Sign.POSITIVE if ball > 0 else Sign.NEGATIVE if ball < 0 else None


def _ball(poly: Poly) -> flint.arb:
    total = flint.arb(0)
    for monomial, coefficient in poly:
        term = _exact(coefficient)
        for atom, exponent in monomial.factors:
            term *= _of_atom(atom) ** (exponent if isinstance(exponent, int) else _exact(exponent))
        total += term
    return total


def _of_atom(atom: Atom) -> flint.arb:
    return flint.arb.pi() if atom.kind == "entry" else _FUNCTIONS[atom.kind](_ball(atom.head.bodies[0].entry))


def _exact(value: Rational) -> flint.arb:
    return flint.arb(flint.fmpq(value.numerator, value.denominator))
