"""Factorials, and the exponential series in closed form."""

from collections.abc import Iterator
from fractions import Fraction
from math import factorial as _factorial

from verify import terms as t
from verify.notes.notation.atoms import Unread
from verify.terms.latex import latex

_ONE, _COUNTER = t.as_term(1), t.Var("r", kind="index")
_MOST_LEFT_OUT = 6


def factorial(count: t.Term) -> t.Term:
    weights = t.affine(count)
    whole = (key is None or (isinstance(key, t.Var) and key.kind != "real") for key in weights)
    if count.shape or not all(whole) or any(weight.denominator != 1 for weight in weights.values()):
        raise Unread(f"the factorial of ${latex(count)}$, which is no size or index, is not supported")
    if any(weight < (0 if key else -1) for key, weight in weights.items()):
        raise Unread(f"the factorial of ${latex(count)}$, which may be negative, is not supported")
    index = t.fresh(_COUNTER, count)
    return t.Reduce("prod", index, _ONE, t.canonical_size(count), index)


def _powers(term: t.Term, power: Fraction, index: t.Var) -> Iterator[tuple[t.Term, t.Term]]:
    """Bases and exponents whose product is the term to a power."""
    if index not in t.free_variables(term):
        yield term, t.as_term(power)
    elif isinstance(term, t.Mul) and power.denominator == 1:
        for factor in term.factors:
            yield from _powers(factor, power, index)
    elif isinstance(term, t.Pow) and isinstance(term.exponent, t.Num):
        yield from _powers(term.base, power * term.exponent.value, index)
    elif isinstance(term, t.Pow) and power.denominator == 1:
        yield term.base, power * term.exponent
    else:
        yield term, t.as_term(power)


def summed(index: t.Var, low: t.Term, body: t.Term) -> t.Term:
    """Σₖ c·uᵏ/k! = c·exp u, less the terms before `low`."""
    scale, ratio, factorials = [_ONE], [_ONE], Fraction(0)
    unknown = Unread("of infinite sums, only the exponential series is supported")
    for base, exponent in _powers(body, Fraction(1), index):
        weights = t.affine(exponent)
        step, rest = weights.pop(index, 0), weights.pop(None, Fraction(0))
        if base == factorial(index) and not step and not weights:
            factorials += rest
        elif index in t.free_variables(base) or weights or (step and base.shape):
            raise unknown
        else:
            scale += [base if rest == 1 else base**rest] if rest else []
            ratio += [base if step == 1 else base**step] if step else []
    if factorials != -1 or not isinstance(low, t.Num) or low.value not in range(_MOST_LEFT_OUT):
        raise unknown
    u = t.Mul(tuple(ratio))
    first = (-(u**k if k else _ONE) / _factorial(k) for k in range(int(low.value)))
    return t.Mul((*scale, t.Add((t.Apply("exp", u), *first))))
