"""What is assumed, in normal form, and the signs that follow from it at a glance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice, permutations, product
from typing import NamedTuple

from verify import terms as t
from verify.prover import sums
from verify.prover.indices import Guard, Guards, Index, is_size, symbol
from verify.prover.numbers import numeric_sign
from verify.prover.polynomial import Algebra, Atom, Head, Monomial, Network, Poly, Rational, Sign, Tensor

MOST_INSTANCES = 30
_UNITS = {Sign.NEGATIVE: -1, Sign.ZERO: 0, Sign.POSITIVE: 1}


def sign_of(value: Rational | float) -> Sign:
    return Sign.POSITIVE if value > 0 else Sign.NEGATIVE if value else Sign.ZERO


def _table(combine: str) -> dict[tuple[Sign, Sign], Sign]:
    table = {}
    for first, second in product(map(Sign, range(8)), repeat=2):
        table[first, second] = Sign(0)
        for (a, x), (b, y) in product(_UNITS.items(), repeat=2):
            if a in first and b in second:
                table[first, second] |= sign_of(x * y) if combine == "*" else Sign.ANY if x * y < 0 else sign_of(x + y)
    return table


TIMES, PLUS = _table("*"), _table("+")


def power_sign(sign: Sign, exponent: Rational) -> Sign:
    if exponent.denominator > 1 or exponent % 2 == 0:
        return (sign & Sign.ZERO) | Sign.POSITIVE
    return sign


class Fact(NamedTuple):
    """The polynomial has one of these signs, for all values of the symbols that meet the guards."""

    poly: Poly
    sign: Sign
    symbols: tuple[int, ...] = ()
    guards: Guards = ()


class Quality(NamedTuple):
    """The matrix is "semidefinite", "definite" or "invertible", for all values of the symbols that meet the guards."""

    matrix: Tensor
    quality: str
    symbols: tuple[int, ...] = ()
    guards: Guards = ()

    @property
    def is_plain(self) -> bool:
        """Whether it speaks of one matrix, under no guard."""
        return not self.symbols and not self.guards


class Facts:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra, algebra.sign = algebra, self.sign
        self.known: list[Fact] = []
        self.qualities: list[Quality] = []
        self.vectors: list[Tensor] = []
        """Vectors at which it is worth looking at a quadratic form."""
        self._opened: set[Head] = set()

    def add(self, fact: Fact) -> None:
        if fact.poly and fact.sign != Sign.ANY and not any(_same(fact, other) for other in self.known):
            self.known.append(fact)
            self.algebra.memo = {}

    @contextmanager
    def case(self, *facts: Fact, guard: Guard | None = None, distinct: Index | None = None) -> Iterator[None]:
        """Assume more for a while."""
        algebra, ranges = self.algebra, self.algebra.ranges
        before = self.known, self.vectors, algebra.memo, ranges.known, ranges.distinct
        self.known, algebra.memo = [*self.known, *facts], {}
        ranges.known += (guard,) if guard else ()
        ranges.distinct += (distinct,) if distinct else ()
        try:
            yield
        finally:
            self.known, self.vectors, algebra.memo, ranges.known, ranges.distinct = before

    def choices(self, about: Fact | Quality, near: Iterable[Atom]) -> Iterator[dict[int, Index]]:
        """Values in range for the symbols of a fact, suggested by atoms that it shares with others."""
        if not about.symbols and not about.guards:
            yield {}
            return
        pattern = about.poly if isinstance(about, Fact) else about.matrix.entry
        options: dict[int, dict[Index, None]] = {key: {} for key in about.symbols}
        near = list(near)
        for mine, theirs in product(pattern.atoms, near):
            for order in (mine.head.symmetries or [range(len(mine.indices))]) if mine.head == theirs.head else ():
                for index, place in zip(mine.indices, order, strict=True):
                    for key in index.symbols:
                        if key in options and abs(index.weight(key)) == 1 and len(options.keys() & index.symbols) == 1:
                            options[key][(theirs.indices[place] - index).times(index.weight(key)) + symbol(key)] = None
        others = [symbol(key) for key in sorted({key for atom in near for key in atom.symbols}) if not is_size(key)]
        for chosen in islice(product(*(list(found) or others for found in options.values())), MOST_INSTANCES):
            values = dict(zip(options, chosen, strict=True))
            if all(self.algebra.ranges.implies(guard.put(values)) for guard in about.guards):
                yield values

    def instances(self, poly: Poly) -> Iterator[Fact]:
        """The facts that share a head with a polynomial, at its indices."""
        atoms = poly.atoms
        heads = {atom.head for atom in atoms}
        for fact in self.known:
            if not heads.isdisjoint([atom.head for atom in fact.poly.atoms]):
                yield from (Fact(fact.poly.put(values), fact.sign) for values in self.choices(fact, atoms))

    def sign(self, poly: Poly) -> Sign:
        """The signs that a polynomial may have, from those of its atoms and from one fact at a time."""
        if (value := poly.value) is not None:
            return sign_of(value)
        memo = self.algebra.memo
        if poly not in memo:
            memo[poly] = Sign.ANY  # What a circular question is told.
            memo[poly] = sign = self._termwise(poly) if len(poly) > 1 else self._of_term(poly)
            if sign not in _UNITS and (numeric := numeric_sign(poly)) is not None:
                memo[poly] = numeric
            elif sign not in _UNITS:
                memo[poly] &= self._looked_up(poly)
        return memo[poly]

    def _termwise(self, poly: Poly) -> Sign:
        sign = Sign.ZERO
        for monomial, coefficient in poly:
            sign = PLUS[sign, TIMES[sign_of(coefficient), self.sign(Poly(self.algebra, {monomial: 1}))]]
            if sign == Sign.ANY:
                break
        return sign

    def _of_term(self, poly: Poly) -> Sign:
        ((monomial, coefficient),) = poly
        if coefficient == 1 and not monomial.guards and [e for _, e in monomial.factors] == [1]:
            return self._of_atom(monomial.factors[0][0])
        sign = sign_of(coefficient)
        for atom, exponent in monomial.factors:
            alone = Poly(self.algebra, {Monomial((), ((atom, 1),)): 1})
            factor = power_sign(self.sign(alone), exponent)
            if exponent < 0 and not self.algebra.guarded and factor != Sign.ZERO:
                factor &= Sign.NONZERO
            sign = TIMES[sign, factor]
        return sign | Sign.ZERO if monomial.guards else sign

    def _looked_up(self, poly: Poly) -> Sign:
        sign = Sign.ANY
        for fact in self.instances(poly):
            for ratio in {Fraction(poly.terms[m]) / c for m, c in fact.poly if m in poly.terms and m != Monomial()}:
                sign &= PLUS[TIMES[sign_of(ratio), fact.sign], self._termwise(poly - fact.poly * ratio)]
        if all(atom.kind == "value" for atom in poly.atoms):
            sign &= self._of_integer(poly)
        return sign

    def _of_integer(self, poly: Poly) -> Sign:
        """The signs of an affine form in sizes and indices."""
        if poly.guards or any([e for _, e in m.factors] not in ([], [1]) or c.denominator > 1 for m, c in poly):
            return Sign.ANY
        form = Index.of((m.factors[0][0].indices[0].bare if m.factors else 0, int(c)) for m, c in poly)
        cases = {Sign.NEGATIVE: Guard(-form - 1), Sign.ZERO: Guard(form, True), Sign.POSITIVE: Guard(form - 1)}
        return Sign(sum(sign for sign, guard in cases.items() if self.algebra.ranges.possible([guard])))

    def _of_atom(self, atom: Atom) -> Sign:
        algebra, head = self.algebra, atom.head
        if head.kind == "exp" or isinstance(head.label, t.Pi):
            return Sign.POSITIVE
        if head.values:
            return Sign(sum({sign_of(value) for value in head.values}))
        if head.kind == "sum":
            return self._of_sum(atom)
        if head.kind in ("base", "sign", "abs", "power", "log"):
            inner = self.sign(algebra.argument(atom))
            if head.kind == "log":
                return self.sign(algebra.argument(atom) - 1) if inner in Sign.NONNEGATIVE else Sign.ANY
            if head.kind == "power":
                return inner | Sign.POSITIVE
            return power_sign(inner, 2) if head.kind == "abs" else inner
        if head.kind in ("product", "max"):
            inner = self.sign(algebra.bodies(atom)[0].entry)
            return inner | Sign.POSITIVE if head.kind == "product" else inner
        return Sign.ANY

    def _of_sum(self, atom: Atom) -> Sign:
        # Each opening makes new symbols, so the memo would never notice a sum that leads back to itself.
        if atom.head in self._opened:
            return Sign.ANY
        network = sums.opened(self.algebra, atom)
        self._opened.add(atom.head)
        try:
            sign = self.sign(sums.summand(self.algebra, network))
            if sign not in Sign.NONNEGATIVE and sign not in Sign.NONPOSITIVE:
                return Sign.NONNEGATIVE if self._is_sum_of_squares(network) else Sign.ANY
        finally:
            self._opened.remove(atom.head)
        return sign if sums.is_filled(self.algebra, network, network.bound) else sign | Sign.ZERO

    def _is_sum_of_squares(self, network: Network) -> bool:
        """Whether fixing one index folds a chain in two, as in vᵀXᵀXv = Σₖ (Xv)ₖ²."""
        for key in network.bound if len(network.bound) in (3, 5, 7) else ():
            if (ends := sums.box(network, key)) is not None:
                inner = sums.fixed(self.algebra, network, {key: symbol(self.algebra.ranges.ranging(*ends))})
                folded = any(e == 2 and atom.kind == "sum" for monomial, _ in inner for atom, e in monomial.factors)
                if folded and self.sign(inner) in Sign.NONNEGATIVE:
                    return True
        return False


def _same(first: Fact, second: Fact) -> bool:
    """Whether two facts differ only by a factor and in the names of their symbols."""
    if len(first.poly) != len(second.poly) or first.poly.heads != second.poly.heads:
        return False
    for order in permutations(second.symbols) if len(first.symbols) == len(second.symbols) <= 3 else ():
        names = dict(zip(first.symbols, map(symbol, order), strict=True))
        if {guard.put(names) for guard in first.guards} == set(second.guards):
            renamed = first.poly.put(names)
            if renamed.terms.keys() == second.poly.terms.keys():
                ratio = Fraction(second.poly.key[0][1]) / renamed.key[0][1]
                if renamed * ratio == second.poly and TIMES[sign_of(ratio), first.sign] == second.sign:
                    return True
    return False
