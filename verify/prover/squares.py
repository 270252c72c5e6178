"""Completing the square under sums: LDLᵀ on a quadratic form whose variables are vectors of any length.

Whatever the matching finds, what is taken off the goal is built as Σ W·u·u with a weight W that is semidefinite.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

from verify.prover import axioms, functions, sums
from verify.prover.factoring import lone, times, unwrapped
from verify.prover.facts import Facts
from verify.prover.indices import Guard, Index, number, symbol
from verify.prover.matching import network_of
from verify.prover.polynomial import Atom, Factors, Monomial, Poly, Rational, Sign, Tensor, atom_of, magnitude, merged
from verify.prover.record import Stuck

MatrixJudge = Callable[[Tensor, bool], bool]
"""Whether a matrix is semidefinite, or definite if asked to be strict."""


class Form(NamedTuple):
    """u ↦ Σₛ W(s)·u(s)², or if `paired`, u ↦ Σₛₜ W(s, t)·u(s)·u(t)."""

    keys: tuple[int, ...]
    weight: Poly
    paired: bool
    definite: bool

    def mirrored(self, poly: Poly) -> Poly:
        return poly.put({self.keys[0]: symbol(self.keys[1])}) if self.paired else poly

    def of(self, u: Poly, v: Poly) -> Poly:
        return sums.summed(self.weight * u * self.mirrored(v), *self.keys)

    def length(self, u: Poly) -> Poly:
        return sums.summed(u * u, *(self.keys[:1] if self.paired else self.keys))


def pivots(facts: Facts, poly: Poly, judge: MatrixJudge) -> Iterator[tuple[Form, Poly]]:
    """Forms, with vectors a such that form(a, a) is a term of the polynomial up to a scalar. The longest come first."""
    algebra = facts.algebra
    networks = [(network_of(algebra, monomial), c) for monomial, c in poly]
    networks.sort(
        key=lambda pair: (pair[1] < 0, -sum(magnitude(e) for a, e in pair[0].factors if a.indices), len(pair[0].bound))
    )
    for network, _ in networks:
        boxes = {key: ends for key in network.bound if (ends := sums.box(network, key))}
        for chosen in [*combinations(boxes, 1), *combinations(boxes, 2)]:
            keys = tuple(algebra.ranges.ranging(*boxes[key]) for key in chosen)
            inner = sums.fixed(algebra, network, dict(zip(chosen, map(symbol, keys), strict=True)))
            if len(inner) == 1 and not inner.guards:
                factors = tuple(f for f in next(iter(inner.terms)).factors if not f[0].symbols.isdisjoint(keys))
                yield from _plain(facts, factors, keys)
                if len(keys) == 2 and boxes[chosen[0]] == boxes[chosen[1]]:
                    yield from _paired(facts, factors, keys, judge)


def _plain(facts: Facts, factors: Factors, keys: tuple[int, ...]) -> Iterator[tuple[Form, Poly]]:
    half = merged((atom, e // 2) for atom, e in factors if e > 0 and atom.kind != "exp")
    weight = facts.algebra.monomial((), merged(factors + tuple((atom, -2 * e) for atom, e in half)))
    if any(atom.symbols >= set(keys) for atom, _ in half) and (sign := facts.sign(weight)) in Sign.NONNEGATIVE:
        yield Form(keys, weight, False, sign == Sign.POSITIVE), facts.algebra.monomial((), half)


def _paired(facts: Facts, factors: Factors, keys: tuple[int, ...], judge: MatrixJudge) -> Iterator[tuple[Form, Poly]]:
    algebra, (s, t) = facts.algebra, keys
    weight = algebra.monomial((), tuple(factor for factor in factors if {s, t} <= factor[0].symbols))
    left, right = (algebra.monomial((), tuple(f for f in factors if key not in f[0].symbols)) for key in (t, s))
    if weight != algebra.one and left.put({s: symbol(t)}) == right and is_kernel(facts, weight, s, t, judge):
        definite = (atom := lone(weight)) is not None and _is_given(facts, atom, s, t, judge, strict=True)
        yield Form(keys, weight, True, definite), left


def is_kernel(facts: Facts, poly: Poly, s: int, t: int, judge: MatrixJudge) -> bool:
    """Whether W(s, t) is semidefinite, as a sum of products of terms g(s)·g(t) and semidefinite atoms."""
    algebra = facts.algebra
    for monomial, coefficient in poly:
        parts: dict[tuple[bool, bool], Factors] = {}
        for atom, exponent in monomial.factors:
            place = (s in atom.symbols, t in atom.symbols)
            parts[place] = (*parts.get(place, ()), (atom, exponent))
        left, right = (algebra.monomial((), parts.get(place, ())) for place in ((True, False), (False, True)))
        scalar = algebra.monomial((), parts.get((False, False), ()), coefficient)
        if monomial.guards or left.put({s: symbol(t)}) != right or facts.sign(scalar) not in Sign.NONNEGATIVE:
            return False
        shared = parts.get((True, True), ())
        for atom, exponent in shared:
            if exponent < 0 or not (isinstance(exponent, int) or atom.kind == "exp"):
                return False
            if not _is_kernel_atom(facts, atom, s, t, judge):
                return False
        if sum(1 if atom.kind == "exp" else exponent for atom, exponent in shared) > 1:
            algebra.record.axiom(axioms.SCHUR)
    return True


def _is_kernel_atom(facts: Facts, atom: Atom, s: int, t: int, judge: MatrixJudge) -> bool:
    algebra = facts.algebra
    if _is_given(facts, atom, s, t, judge, strict=False):
        return True
    if atom.kind == "exp":
        return is_kernel(facts, algebra.argument(atom), s, t, judge) and algebra.record.axiom(axioms.EXPONENTIAL)
    if atom.kind == "power":
        whole = {s, t}.isdisjoint(atom.own[0].symbols) and algebra.ranges.implies(Guard(atom.own[0]))
        return whole and is_kernel(facts, algebra.argument(atom), s, t, judge) and algebra.record.axiom(axioms.SCHUR)
    if atom.kind != "sum":
        return False
    network = sums.opened(algebra, atom)
    if any(not {s, t}.isdisjoint(guard.form.symbols) for guard in network.guards):
        return False
    matrix = _matrix(facts, atom, s, t)
    return is_kernel(facts, sums.summand(algebra, network), s, t, judge) or (
        matrix is not None and judge(matrix, False)
    )


def _matrix(facts: Facts, atom: Atom, s: int, t: int) -> Tensor | None:
    ends = sums.limits(s, facts.algebra.ranges.scope[s])
    return Tensor(facts.algebra.of(atom), (s, t), (ends[1],) * 2) if ends and ends[0] == number(1) else None


def _is_given(facts: Facts, atom: Atom, s: int, t: int, judge: MatrixJudge, strict: bool) -> bool:
    """Whether the atom is an entry of a matrix that is assumed semidefinite, or of the inverse of one that is."""
    algebra, indices = facts.algebra, (symbol(s), symbol(t))

    def covers(size: Index) -> bool:
        return all(algebra.ranges.implies(Guard(form)) for index in indices for form in (index - 1, size - index))

    if atom.kind == "inverse" and sorted(atom.own) == sorted(indices) and set(indices).isdisjoint(atom.indices[:-2]):
        (body,) = algebra.bodies(atom)
        if covers(body.sizes[0]) and judge(body, False):
            return algebra.record.rule("the inverse of a semidefinite matrix is definite")
    for known in facts.qualities:
        if known.quality == "definite" or (known.quality == "semidefinite" and not strict):
            for values in facts.choices(known, [atom]):
                fixed = all({s, t}.isdisjoint(index.symbols) for index in values.values())
                entry = known.matrix.at(*indices).put(values)
                if fixed and covers(known.matrix.sizes[0].put(values)) and entry == algebra.of(atom):
                    return True
    return False


def crossing(form: Form, a: Poly, poly: Poly) -> tuple[Poly, Poly]:
    """The scalar A and the vector b with which poly = A·form(a, a) + form(a, b) + terms that do not hold a."""
    algebra = poly.algebra
    scalar, vector = algebra.zero, algebra.zero
    for monomial, coefficient in poly:
        options = list(_partners(form, a, monomial))
        multiples = [q for b in options if (q := _quotient(b, a)) is not None and set(q.symbols).isdisjoint(form.keys)]
        if multiples:
            scalar += multiples[0] * coefficient
        elif options:
            vector += options[0] * coefficient
    return scalar, vector


def _quotient(poly: Poly, divisor: Poly) -> Poly | None:
    """One monomial over another, if it holds each of its factors."""
    if len(poly) != 1 or len(divisor) != 1 or poly.guards:
        return None
    ((above, _),), ((below, coefficient),) = poly, divisor
    exponents = dict(above.factors)
    for atom, exponent in below.factors:
        if Fraction(exponents.get(atom, 0)) / exponent < 1 and atom.head.values != (-1, 1):
            return None
    return times(poly, tuple((atom, -e) for atom, e in below.factors)) / coefficient


def _partners(form: Form, a: Poly, monomial: Monomial) -> Iterator[Poly]:
    """Vectors b for which form(b, a) is the monomial."""
    algebra = a.algebra
    network = network_of(algebra, monomial)
    ranges = [sums.limits(key, algebra.ranges.scope[key]) for key in form.keys]
    for chosen in permutations(network.bound, len(form.keys)):
        if [sums.box(network, key) for key in chosen] == ranges:
            inner = sums.fixed(algebra, network, dict(zip(chosen, map(symbol, form.keys), strict=True)))
            b = _quotient(inner, form.weight * form.mirrored(a))
            if b is not None and not (form.paired and form.keys[1] in b.symbols):
                yield b
    yield from _through_inverse(form, a, monomial)


def _through_inverse(form: Form, a: Poly, monomial: Monomial) -> Iterator[Poly]:
    """aᵀc = aᵀW·(W⁻¹c), where the weight is an inverse matrix or is positive."""
    algebra, atom = a.algebra, lone(form.weight)
    network, s = network_of(algebra, monomial), form.keys[0]
    for key in network.bound if form.weight != algebra.one else ():
        if sums.box(network, key) == sums.limits(s, algebra.ranges.scope[s]):
            c = _quotient(sums.fixed(algebra, network, {key: symbol(s)}), a)
            if c is not None and form.paired and atom is not None and atom.kind == "inverse":
                (body,) = algebra.bodies(atom)
                yield sums.summed(body.at(symbol(s), symbol(form.keys[1])) * form.mirrored(c), form.keys[1])
            elif c is not None and form.definite and len(form.keys) == 1:
                yield c * functions.power(form.weight, -1)


def quadratics(poly: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
    """Coefficients a, b, c with which the polynomial is a·v² + b·v + c in a power v of one of its atoms."""
    zero = poly.algebra.zero
    for atom in reversed(poly.atoms):
        by_power = poly.by_power(atom)
        top = max(by_power)
        half = Fraction(top) / 2
        real = half.denominator == 1 or poly.algebra.sign(unwrapped(poly, atom)) in Sign.NONNEGATIVE
        if top > 0 and real and by_power.keys() <= {0, half, top} and (half in by_power or half.denominator == 1):
            yield by_power[top], by_power.get(half, zero), by_power.get(0, zero)


def with_diagonal(poly: Poly) -> Tensor | None:
    """A matrix M that holds an inverse, such that the polynomial is Mᵢᵢ at its one free index i."""
    algebra = poly.algebra
    if len(poly.symbols) != 1 or poly.guards or all(head.kind != "inverse" for head in poly.heads):
        return None
    (key,) = poly.symbols
    size = algebra.ranges.last(key)
    if size is None:
        return None

    def term(monomial: Monomial, i: Index, j: Index) -> Poly:
        network = sums.flattened(algebra, monomial, lambda atom: key in atom.symbols)
        # The other rows must be defined wherever row i is.
        if any(key in atom.symbols and not _is_plain_at(atom, e, key) for atom, e in network.factors):
            raise Stuck
        uses = [(atom, n) for atom, _ in network.factors for n, index in enumerate(atom.indices) if index.bare == key]
        if not uses:
            return algebra.bracket(Guard(i - j, True)) * Poly(algebra, {monomial: 1})
        atom, n = uses[0]
        moved = atom_of(atom.head, (*atom.indices[:n], j, *atom.indices[n + 1 :]))
        factors = merged((*network.factors, (atom, -1), (moved, 1)))
        return sums.fixed(algebra, network._replace(factors=factors), {key: i})

    matrix = algebra.tensor((size, size), lambda i, j: algebra.total(term(m, i, j) * c for m, c in poly))
    matrix = matrix.with_entry((matrix.entry + matrix.transposed.at(*map(symbol, matrix.axes))) / 2)
    return matrix if matrix.at(symbol(key), symbol(key)) == poly else None


def _is_plain_at(atom: Atom, exponent: Rational, key: int) -> bool:
    inside = any(key in index.symbols for index in atom.indices[: atom.head.arity])
    return atom.kind in ("entry", "inverse") and not inside and isinstance(exponent, int) and exponent > 0
