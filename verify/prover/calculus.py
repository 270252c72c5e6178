"""Partial derivatives in one entry of a tensor.

SymPy differentiates each summand as a scalar expression in `Indexed` entries, which yields Kronecker deltas. What
stands inside a function is a SymPy symbol, differentiated in turn by the chain rule. SymPy's matrix calculus is not
used, as it returns wrong results in silence; the rules for an inverse, a determinant and a product are in `_of_atom`.
"""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy

from verify.prover import functions, matrices, sums
from verify.prover.indices import Guard, Index, number, symbol
from verify.prover.polynomial import Algebra, Atom, Factors, Head, Poly, Rational
from verify.prover.record import Stuck

FUNCTIONS = {"exp": sympy.exp, "log": sympy.log, "abs": sympy.Abs, "sin": sympy.sin, "cos": sympy.cos}
_BACK = {
    sympy.exp: functions.exp,
    sympy.log: functions.log,
    sympy.Abs: functions.absolute,
    sympy.sign: functions.signum,
    sympy.sin: functions.sin,
    sympy.cos: functions.cos,
}
_TENSOR = sympy.IndexedBase("x", real=True)


def differentiated(poly: Poly, variable: Head, target: tuple[Index, ...]) -> Poly:
    """∂poly / ∂variable[target], at points away from the kinks of |u| and sign u."""
    algebra, parts = poly.algebra, []
    algebra.record.rule("differentiate entry by entry, with SymPy")
    for monomial, coefficient in poly:
        moving = tuple(f for f in monomial.factors if variable in f[0].head.inside and f[0].kind != "sign")
        if moving:
            still = algebra.monomial(
                monomial.guards, tuple(f for f in monomial.factors if f not in moving), coefficient
            )
            parts.append(still * _of_product(algebra, moving, variable, target))
    return algebra.total(parts)


@lru_cache(maxsize=2_000)
def _partials(pattern: tuple[tuple[str, Rational], ...], rank: int) -> tuple[Any, list[Any]]:
    """SymPy's derivatives of Πₙ fₙ(uₙ)ᵉ: in the entry x[t], and in each uₙ."""
    expression, inner = sympy.S.One, sympy.symbols(f"u:{len(pattern)}", real=True)
    for n, (kind, exponent) in enumerate(pattern):
        if kind == "entry":
            factor = _entry(f"i{n}_", rank)
        elif kind == "power":
            factor = inner[n] ** sympy.Symbol(f"k{n}", integer=True)
        else:
            factor = FUNCTIONS[kind](inner[n]) if kind in FUNCTIONS else inner[n]
        expression *= factor ** sympy.Rational(exponent.numerator, exponent.denominator)
    return expression.diff(_entry("t_", rank)), [sympy.powsimp(expression.diff(u), combine="exp") for u in inner]


def _entry(prefix: str, rank: int) -> Any:
    return _TENSOR[sympy.symbols(f"{prefix}:{rank}", integer=True)] if rank else sympy.Symbol("x", real=True)


def _of_product(algebra: Algebra, factors: Factors, variable: Head, target: tuple[Index, ...]) -> Poly:
    direct, partials = _partials(tuple((atom.kind, exponent) for atom, exponent in factors), len(target))
    atoms: dict[Any, Atom] = {}
    indices = {f"t_{n}": index for n, index in enumerate(target)}
    for n, (atom, _) in enumerate(factors):
        atoms[_entry(f"i{n}_", len(target)) if atom.kind == "entry" else sympy.Symbol(f"u{n}", real=True)] = atom
        indices |= {f"i{n}_{place}": index for place, index in enumerate(atom.own)}
        indices |= {f"k{n}": atom.own[0]} if atom.kind == "power" else {}
    result = _read(direct, algebra, atoms, indices)
    for (atom, _), partial in zip(factors, partials, strict=True):
        if atom.kind != "entry":
            result += _read(partial, algebra, atoms, indices) * _of_atom(algebra, atom, variable, target)
    return result


def _of_atom(algebra: Algebra, atom: Atom, variable: Head, target: tuple[Index, ...]) -> Poly:
    """The derivative of what the SymPy symbol for this atom stands for."""

    def d(poly: Poly) -> Poly:
        return differentiated(poly, variable, target)

    if atom.kind == "sum":
        return sums.closed(algebra, sums.opened(algebra, atom), d)
    if _is_function(atom):
        return d(algebra.argument(atom))
    bodies = algebra.bodies(atom)
    if atom.kind == "call":
        name, symmetric, wrt = atom.head.label
        return algebra.total(
            sums.summed(
                d(body.entry) * matrices.call(name, symmetric, bodies, (*wrt, n), (*atom.own, *map(symbol, body.axes))),
                *body.axes,
            )
            for n, body in enumerate(bodies)
            if variable in body.entry.heads
        )
    (body,) = bodies
    if atom.kind == "product":
        return algebra.of(atom) * sums.summed(d(body.entry) * functions.power(body.entry, -1), *body.axes)
    if atom.kind == "max":
        raise Stuck
    inverse, (i, j) = matrices.inverse(body), map(symbol, body.axes)
    if atom.kind == "det":
        algebra.record.rule("Jacobi's formula: d det A = det A · tr(A⁻¹ dA)")
        return algebra.of(atom) * sums.summed(inverse.at(j, i) * d(body.entry), *body.axes)
    algebra.record.rule("d A⁻¹ = −A⁻¹ dA A⁻¹")
    return -sums.summed(inverse.at(atom.own[0], i) * d(body.entry) * inverse.at(j, atom.own[1]), *body.axes)


def _is_function(atom: Atom) -> bool:
    return atom.kind in FUNCTIONS or atom.kind in ("base", "power")


def _read(expression: Any, algebra: Algebra, atoms: dict[Any, Atom], indices: dict[str, Index]) -> Poly:
    """SymPy's result in normal form."""

    def read(part: Any) -> Poly:
        return _read(part, algebra, atoms, indices)

    def index(part: Any) -> Index:
        weights = part.expand().as_coefficients_dict().items()
        if not all(weight.is_Integer for _, weight in weights):
            raise Stuck
        return sum(((number(1) if key == 1 else indices[key.name]).times(int(w)) for key, w in weights), Index())

    if expression.is_Rational:
        return algebra.constant(Fraction(expression.p, expression.q))
    if expression in atoms:
        atom = atoms[expression]
        return algebra.argument(atom) if _is_function(atom) else algebra.of(atom)
    if expression.is_Symbol:
        return algebra.value(indices[expression.name])
    if expression.is_Add or expression.is_Mul:
        return (algebra.total if expression.is_Add else algebra.product)(map(read, expression.args))
    if isinstance(expression, sympy.KroneckerDelta):
        return algebra.bracket(Guard(index(expression.args[0] - expression.args[1]), True))
    if expression.is_Pow and expression.exp.is_Rational:
        return functions.power(read(expression.base), Fraction(expression.exp.p, expression.exp.q))
    if expression.is_Pow:
        return functions.integer_power(read(expression.base), index(expression.exp))
    if expression.func in _BACK:
        return _BACK[expression.func](read(expression.args[0]))
    raise Stuck
