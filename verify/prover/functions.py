"""Scalar functions as atoms. Each identity used here holds wherever the function is defined.

The atom "log" is log|u|, so that the logarithm of a product splits whatever the signs of the factors.
"""

from collections.abc import Callable, Collection
from fractions import Fraction

import flint

from verify.prover import sums
from verify.prover.factoring import factored, lone
from verify.prover.indices import Guard, Index, number, symbol
from verify.prover.polynomial import (
    LARGEST_EXPONENT,
    Atom,
    Build,
    Head,
    Monomial,
    Poly,
    Rational,
    Sign,
    Tensor,
    magnitude,
)
from verify.prover.record import Stuck

LARGEST_FACTORED = 10**18


def _builder(function: Callable[[Poly], Poly]) -> Build:
    return lambda bodies, _: function(bodies[0].entry)


def _applied(kind: str, function: Callable[[Poly], Poly], argument: Poly) -> Poly:
    return argument.algebra.atom(kind, (Tensor(argument),), _builder(function))


def _primes(value: Rational) -> list[tuple[int, int]]:
    """|value| as a product of powers; a number too large to factor counts as a prime."""
    if not value:
        raise Stuck
    found = []
    for whole, direction in ((abs(value.numerator), 1), (value.denominator, -1)):
        factors = flint.fmpz(whole).factor() if whole < LARGEST_FACTORED else [(whole, 1)]
        found += [(int(prime), int(exponent) * direction) for prime, exponent in factors]
    return found


def _raised(factor: Poly, exponent: Rational) -> Poly:
    """A power of a polynomial as it stands. For a fractional exponent it must not be negative."""
    algebra = factor.algebra
    if exponent.denominator == 1 and exponent >= 0:
        return factor ** int(exponent)
    if (atom := lone(factor)) is None:
        spellings = [(None, (Tensor(factor),), ())]
        atom = algebra.spelled_atom("base", spellings, (), _builder(lambda poly: poly))
    return algebra.of(atom, exponent)


def power(base: Poly, exponent: Rational) -> Poly:
    """A rational power."""
    algebra = base.algebra
    if magnitude(exponent) > LARGEST_EXPONENT:
        raise Stuck
    if exponent.denominator == 1 and exponent >= 0:
        return base ** int(exponent)
    scale, factors = factored(base) if base else (0, [])
    if not scale:
        if exponent < 0:
            raise Stuck
        return algebra.zero
    if exponent.denominator == 1:
        return algebra.product(_raised(f, e * exponent) for f, e in factors) * Fraction(scale) ** int(exponent)
    roots = [_raised(algebra.constant(prime), Fraction(e) * exponent) for prime, e in _primes(scale)]
    if len(factors) == 1 and factors[0][1] in (1, -1) and (scale > 0 or lone(factors[0][0]) is None):
        # The base is not negative, and that settles the sign of its only factor.
        factor, e = factors[0]
        return algebra.product([*roots, _raised(factor if scale > 0 else -factor, e * exponent)])
    return algebra.product([*roots, *(_absolute_power(f, e, e * exponent) for f, e in factors)])


def _absolute_power(factor: Poly, old: Rational, new: Rational) -> Poly:
    """|f|ⁿᵉʷ, for a factor that stood with the exponent `old`."""
    sign = Sign.NONNEGATIVE if old.denominator > 1 else factor.algebra.sign(factor)
    if sign in Sign.NONNEGATIVE or (new.denominator == 1 and new % 2 == 0):
        return _raised(factor, new)
    if sign in Sign.NONPOSITIVE:
        return _raised(factor, new) * -1 if new.denominator == 1 else _raised(-factor, new)
    return _raised(_applied("abs", absolute, factor), new)


def absolute(argument: Poly) -> Poly:
    scale, factors = factored(argument) if argument else (0, [])
    return argument.algebra.product(_absolute_power(f, e, e) for f, e in factors) * magnitude(scale)


def signum(argument: Poly) -> Poly:
    algebra = argument.algebra
    scale, factors = factored(argument) if argument else (0, [])
    known = {Sign.POSITIVE: algebra.one, Sign.NEGATIVE: -algebra.one, Sign.ZERO: algebra.zero}
    result = algebra.constant((scale > 0) - (scale < 0))
    for factor, exponent in factors:
        sign = algebra.sign(factor)
        result *= (known[sign] if sign in known else _applied("sign", signum, factor)) ** (1 if exponent % 2 else 2)
    return result


def exp(argument: Poly) -> Poly:
    """exp(Σ c·m) = Π exp(m)ᶜ, and exp(log|u|) = |u|."""
    algebra, parts = argument.algebra, []
    for monomial, coefficient in argument:
        part = Poly(algebra, {monomial: 1})
        atom = lone(part)
        if atom is not None and atom.kind == "log":
            parts.append(power(absolute(algebra.argument(atom)), coefficient))
        elif atom is not None and (inner := _sum_of_logs(part, atom)) is not None:
            parts.append(power(product(inner.with_entry(absolute(inner.entry))), coefficient))
        else:
            parts.append(_raised(_applied("exp", exp, part), coefficient))
    return algebra.product(parts)


def _sum_of_logs(poly: Poly, atom: Atom) -> Tensor | None:
    """The vector u, if the atom is Σᵢ log|uᵢ|."""
    algebra = poly.algebra
    if atom.kind != "sum" or [(a.kind, e) for a, e in atom.head.network.factors] != [("log", 1)]:
        return None
    network = sums.opened(algebra, atom)
    key = network.bound[0]
    if len(network.bound) > 1 or (ends := sums.limits(key, network.guards)) is None:
        return None
    inner = algebra.argument(network.factors[0][0])
    return algebra.tensor([ends[1] - ends[0] + 1], lambda i: inner.put({key: i + ends[0] - 1}))


def log(argument: Poly) -> Poly:
    """log|c·Π fᵉ| = log|c| + Σ e·log|f|."""
    algebra = argument.algebra
    scale, factors = factored(argument) if argument else (0, [])
    parts = [_applied("log", log, algebra.constant(prime)) * exponent for prime, exponent in _primes(scale)]
    for factor, exponent in factors:
        atom = lone(factor)
        if atom is not None and atom.kind == "exp":
            part = algebra.argument(atom)
        elif atom is not None and atom.kind == "abs":
            part = log(algebra.argument(atom))
        elif atom is not None and atom.kind == "product":
            (vector,) = algebra.bodies(atom)
            part = sums.summed(log(vector.entry), *vector.axes)
        elif atom is not None and atom.kind == "power" and algebra.sign(algebra.argument(atom)) in Sign.NONZERO:
            part = algebra.value(atom.own[0]) * log(algebra.argument(atom))
        elif factor.value is not None or (len(factor) > 1 and factored(factor) != (1, [(factor, 1)])):
            part = _log_of_wrapped(factor)
        else:
            part = _applied("log", log, factor)
        parts.append(part * exponent)
    return algebra.total(parts)


def _log_of_wrapped(factor: Poly) -> Poly:
    """The logarithm of what stood under a root, which need not be monic."""
    scale, factors = factored(factor)
    if len(factors) == 1 and factors[0][1] == 1:
        return log(factor.algebra.constant(scale)) + _applied("log", log, factors[0][0])
    return log(factor)


def tanh(argument: Poly) -> Poly:
    return argument.algebra.one - power(exp(argument * 2) + 1, -1) * 2


def sine_and_cosine(argument: Poly) -> tuple[Poly, Poly]:
    """By the addition theorems, down to single monomials."""
    algebra = argument.algebra
    sine, cosine = algebra.zero, algebra.one
    for monomial, coefficient in argument:
        angle, turns = Poly(algebra, {monomial: Fraction(1, coefficient.denominator)}), coefficient.numerator
        s = _applied("sin", sin, angle) * (1 if turns > 0 else -1)
        c = _applied("cos", cos, angle)
        for _ in range(abs(turns)):
            sine, cosine = sine * c + cosine * s, cosine * c - sine * s
    return sine, cosine


def sin(argument: Poly) -> Poly:
    return sine_and_cosine(argument)[0]


def cos(argument: Poly) -> Poly:
    return sine_and_cosine(argument)[1]


def integer_power(base: Poly, exponent: Index) -> Poly:
    """A power whose exponent is an index or a size."""
    algebra = base.algebra
    exponent = exponent.put({key: pin for key in exponent.symbols if (pin := algebra.ranges.pinned(key)) is not None})
    if exponent.value is not None:
        return power(base, exponent.value)
    scale, factors = factored(base) if base else (0, [])
    if not scale:
        return algebra.bracket(Guard(exponent, True))
    result = exp(algebra.value(exponent) * log(algebra.constant(scale)))
    if scale < 0:
        odd = [key for key, weight in exponent if weight % 2]
        result *= algebra.product(_power_atom(-algebra.one, symbol(key)) if key else -algebra.one for key in odd)
    for factor, e in factors:
        if algebra.sign(factor) == Sign.POSITIVE:
            result *= exp(algebra.value(exponent) * log(factor) * e)
        else:
            result *= _split_power(_raised(factor, Fraction(1, e.denominator)), exponent.times(e.numerator))
    return result


def _split_power(base: Poly, exponent: Index) -> Poly:
    """xⁱ⁺ʲ = xⁱ·xʲ, where no part is negative, since x may be 0."""
    implies, constant, parts = base.algebra.ranges.implies, exponent.weight(0), []
    if len(exponent.symbols) == 1 and abs(exponent.weight(exponent.symbols[0])) == 1:
        return _power_atom(base, exponent)
    for key in exponent.symbols:
        weight = exponent.weight(key)
        lowered = constant < 0 and implies(Guard(symbol(key) - 1))
        if weight < 0 or not implies(Guard(symbol(key))):
            return _power_atom(base, exponent)
        constant += weight * lowered
        parts.append(_power_atom(base, symbol(key) - int(lowered)) ** weight)
    return base.algebra.product(parts) * base**constant if constant >= 0 else _power_atom(base, exponent)


def _power_atom(base: Poly, exponent: Index) -> Poly:
    spellings = [(None, (Tensor(base),), (0,))]
    return base.algebra.spelled("power", spellings, (exponent,), lambda b, own: integer_power(b[0].entry, own[0]))


def product(vector: Tensor) -> Poly:
    """The product of the entries."""
    algebra, (key,), (size,) = vector.entry.algebra, vector.axes, vector.sizes
    if size.value is not None and size.value <= (sums.LONGEST_WRITTEN_OUT if algebra.explicit else 1):
        return algebra.product(vector.at(number(n + 1)) for n in range(size.value))
    if not algebra.ranges.implies(Guard(size)) or not vector.entry:
        return algebra.atom("product", (vector,), lambda bodies, _: product(bodies[0]))
    scale, factors = factored(vector.entry)
    result = integer_power(algebra.constant(scale), size)
    for factor, exponent in factors:
        atom = lone(factor)
        if atom is not None and atom.kind == "exp":
            result *= exp(sums.summed(algebra.argument(atom), key) * exponent)
        elif key not in factor.symbols:
            result *= integer_power(_raised(factor, exponent), size)
        else:
            whole = algebra.atom("product", (vector.with_entry(factor),), lambda bodies, _: product(bodies[0]))
            result *= _raised(whole, exponent)
    return result


def largest(tensor: Tensor) -> Poly:
    """The largest entry. A term that all entries share, and a positive number that scales them, come out."""
    algebra = tensor.entry.algebra
    sizes = [size.value for size in tensor.sizes]
    if algebra.explicit and len(sizes) == 1 and sizes[0] is not None and 0 < sizes[0] <= 4:
        result = tensor.at(number(1))
        for n in range(2, sizes[0] + 1):
            result = larger(result, tensor.at(number(n)))
        return result
    shared = algebra.total(part for part in tensor.entry.parts() if set(part.symbols).isdisjoint(tensor.axes))
    rest = tensor.entry - shared
    if not rest:
        return shared
    scale = algebra.constant(magnitude(rest.key[0][1]))
    for factor, exponent in factored(rest)[1]:
        if set(factor.symbols).isdisjoint(tensor.axes) and algebra.sign(factor) == Sign.POSITIVE:
            scale *= _raised(factor, exponent)
    inner = tensor.with_entry(rest * power(scale, -1))
    return shared + scale * algebra.atom("max", (inner,), lambda bodies, _: largest(bodies[0]))


def larger(first: Poly, second: Poly) -> Poly:
    return (first + second + absolute(first - second)) / 2


def rebuilt(poly: Poly, change: Callable[[Atom], Poly | None], heads: Collection[Head] | None = None) -> Poly:
    """Replace atoms at every depth by what `change` gives, and restore the normal form around them.

    Only atoms that hold one of `heads` are looked at; without `heads`, all are made anew under what is now assumed.
    """
    algebra, done = poly.algebra, dict[Atom, Poly]()

    def touched(atom: Atom) -> bool:
        return heads is None or not atom.head.inside.isdisjoint(heads)

    def remade(atom: Atom) -> Poly:
        if (new := change(atom)) is not None:
            return new
        if atom.kind in ("entry", "value"):
            return algebra.value(atom.indices[0]) if atom.kind == "value" else algebra.of(atom)
        if atom.kind == "sum":
            return sums.closed(algebra, sums.opened(algebra, atom), lambda inner: rebuilt(inner, change, heads))
        bodies = tuple(body.with_entry(rebuilt(body.entry, change, heads)) for body in algebra.bodies(atom))
        return atom.head.build(bodies, atom.own)

    def term(monomial: Monomial, coefficient: Rational) -> Poly:
        result = algebra.monomial(monomial.guards, tuple(f for f in monomial.factors if not touched(f[0])), coefficient)
        for atom, exponent in sorted(monomial.factors, key=lambda factor: factor[1] < 0):
            if result and touched(atom):
                if atom not in done:
                    done[atom] = remade(atom)
                result *= power(done[atom], exponent)
        return result

    return algebra.total(term(monomial, coefficient) for monomial, coefficient in poly)


def replaced(poly: Poly, atom: Atom, value: Poly) -> Poly:
    return rebuilt(poly, lambda other: value if other == atom else None, {atom.head})
