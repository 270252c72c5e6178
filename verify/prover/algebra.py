"""Making monomials and atoms in normal form, and substituting for their indices."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import permutations
from math import floor
from typing import Any

from verify.prover import functions, sums
from verify.prover.indices import FIRST_PARAMETER, Guard, Guards, Index, Ranges, is_size, number, symbol
from verify.prover.polynomial import (
    LARGEST_EXPONENT,
    Atom,
    Build,
    Factors,
    Head,
    Monomial,
    Poly,
    Rational,
    Sign,
    Spelling,
    Tensor,
    atom_of,
    closure,
    free_symbols,
    merged,
)
from verify.prover.record import Record, Stuck


class Algebra:
    """The heads and index symbols of one proof."""

    def __init__(self, record: Record, explicit: bool) -> None:
        self.record, self.ranges = record, Ranges()
        self.explicit = explicit
        """Whether sums and matrices of a small fixed size are written out."""
        self.guarded = False
        """Whether a denominator may be 0 in a branch that is not taken, or in an empty sum."""
        self.sign: Callable[[Poly], Sign] = lambda _: Sign.ANY
        self.memo: dict[object, Any] = {}
        """Results that depend on what is assumed."""
        self._heads: dict[object, Head] = {}
        self.zero, self.one = Poly(self, {}), self.constant(1)

    def constant(self, value: Rational) -> Poly:
        return Poly(self, {Monomial(): value} if value else {})

    def total(self, parts: Iterable[Poly]) -> Poly:
        terms: dict[Monomial, Rational] = {}
        for part in parts:
            for monomial, coefficient in part.terms.items():
                terms[monomial] = terms[monomial] + coefficient if monomial in terms else coefficient
        return Poly(self, {monomial: coefficient for monomial, coefficient in terms.items() if coefficient})

    def product(self, parts: Iterable[Poly]) -> Poly:
        result = self.one
        for part in parts:
            result = part if result is self.one else result * part
        return result

    def of(self, atom: Atom, exponent: Rational = 1) -> Poly:
        return self.monomial((), ((atom, exponent),))

    def bracket(self, *guards: Guard) -> Poly:
        return self.monomial(guards, ())

    def monomial(self, guards: Guards, factors: Factors, coefficient: Rational = 1) -> Poly:
        """The normal form of coefficient·guards·factors."""
        self.record.spend()
        if guards:
            solved = self._solved(guards)
            if solved is None:
                return self.zero
            guards, values = solved
            if values and any(not atom.symbols.isdisjoint(values) for atom, _ in factors):
                inner = self.substituted(Monomial((), factors), values)
                return self.total(self.monomial(guards + m.guards, m.factors, c * coefficient) for m, c in inner)
        factors = merged(factors)
        for n, (atom, exponent) in enumerate(factors):
            if (exponent != 1 or atom.head.kind == "base") and (lower := self._lowered(atom, exponent)) is not None:
                return self.monomial(guards, factors[:n] + factors[n + 1 :], coefficient) * lower
        return Poly(self, {Monomial(guards, factors): coefficient})

    def _solved(self, guards: Guards) -> tuple[Guards, dict[int, Index]] | None:
        """Simplified guards, and the values that their equalities give to the newest indices."""
        if guards not in self.memo:
            self.memo[guards] = self._solve(guards)
        return self.memo[guards]

    def _solve(self, guards: Guards) -> tuple[Guards, dict[int, Index]] | None:
        rest = self.ranges.simplified(guards)
        if rest is None:
            return None
        values: dict[int, Index] = {}
        while pivots := [(k, g) for g in rest if g.equality for k, w in g.form if k and abs(w) == 1 and not is_size(k)]:
            key, guard = max(pivots)
            step = {key: guard.form.solved(key)}
            values = {**{old: index.put(step) for old, index in values.items()}, **step}
            rest = tuple(other.put(step) for other in rest)
        equalities = {Guard(max(symbol(key) - index, index - symbol(key)), True) for key, index in values.items()}
        return tuple(sorted(equalities | {guard for guard in rest if guard.form})), values

    def _lowered(self, atom: Atom, exponent: Rational) -> Poly | None:
        """A power in lower terms, where the atom has a relation such as y² = 1 or |u|² = u²."""
        head, whole = atom.head, floor(exponent)
        if abs(whole) > LARGEST_EXPONENT:
            raise Stuck
        if head.kind == "base":
            prime = head.bodies[0].entry.value
            if prime is not None and whole:
                return self.of(atom, exponent - whole) * Fraction(prime) ** whole
            if whole > 0:
                return self.of(atom, exponent - whole) * self.argument(atom) ** whole
        elif head.kind == "abs" and whole >= 2:
            return self.of(atom, exponent - 2) * self.argument(atom) ** 2
        elif exponent != whole:
            return None
        elif head.values == (-1, 1) or (head.kind == "power" and head.bodies[0].entry.value == -1):
            return self.of(atom, whole % 2)
        elif head.values == (0, 1) and whole > 1:
            return self.of(atom)
        elif head.kind == "sign" and whole > 2:
            return self.of(atom, whole - 2)
        elif head.kind == "cos" and whole >= 2:
            return self.of(atom, whole - 2) * (self.one - functions.sin(self.argument(atom)) ** 2)
        return None

    def head(self, kind: str, key: object) -> tuple[Head, bool]:
        """The head with this key, and whether it is new."""
        if (kind, key) in self._heads:
            return self._heads[kind, key], False
        head = self._heads[kind, key] = Head(len(self._heads))
        head.kind, head.inside = kind, frozenset({head})
        return head, True

    def variable(self, label: object) -> Head:
        head, _ = self.head("entry", label)
        head.label = label
        return head

    def entry(self, head: Head, *indices: Index) -> Poly:
        return self.of(atom_of(head, indices))

    def value(self, index: Index) -> Poly:
        """An index as a number."""
        head, _ = self.head("value", None)
        index = index.put({key: pin for key in index.symbols if (pin := self.ranges.pinned(key)) is not None})
        return self.total((self.entry(head, symbol(key)) if key else self.one) * weight for key, weight in index)

    def axes(self, sizes: Sequence[Index]) -> tuple[int, ...]:
        return tuple(self.ranges.ranging(number(1), size) for size in sizes)

    def tensor(self, sizes: Sequence[Index], entry: Callable[..., Poly]) -> Tensor:
        axes = self.axes(sizes)
        return Tensor(entry(*map(symbol, axes)), axes, tuple(sizes))

    def atom(self, kind: str, bodies: tuple[Tensor, ...], build: Build) -> Poly:
        """An atom that has no indices of its own and only one spelling."""
        return self.spelled(kind, [(None, bodies, ())], (), build)

    def spelled(self, kind: str, spellings: Sequence[Spelling], own: tuple[Index, ...], build: Build) -> Poly:
        return self.of(self.spelled_atom(kind, spellings, own, build))

    def spelled_atom(self, kind: str, spellings: Sequence[Spelling], own: tuple[Index, ...], build: Build) -> Atom:
        """The atom for the least of several equal spellings, with its free indices made parameters."""
        found = []
        for label, bodies, own_order in spellings:
            free = free_symbols(bodies)
            for order in permutations(free):
                closed = tuple(closure(body, order) for body in bodies)
                key = (label, tuple((body.sizes, body.entry.key) for body in closed))
                found.append((key, (*order, *(-1 - n for n in own_order)), closed))
        key, places, closed = min(found, key=lambda candidate: candidate[0])
        head, new = self.head(kind, key)
        if new:
            head.label, head.bodies, head.build, head.arity = key[0], closed, build, len(places) - len(own)
            ties = {tuple(map(places.index, other)) for k, other, _ in found if k == key and set(other) == set(places)}
            head.symmetries = tuple(sorted(ties)) if len(ties) > 1 else ()
            head.inside = head.inside.union(*(body.entry.heads for body in closed))
            atoms = [atom for body in closed for atom in body.entry.atoms]
            head.anchors = tuple(sums.anchor(FIRST_PARAMETER + n, atoms) for n in range(head.arity))
        return atom_of(head, tuple(own[-1 - place] if place < 0 else symbol(place) for place in places))

    def bodies(self, atom: Atom) -> tuple[Tensor, ...]:
        """What an atom is a function of, at its indices."""
        values = dict(enumerate(atom.indices[: atom.head.arity], FIRST_PARAMETER))
        opened = []
        for body in atom.head.bodies:
            sizes = tuple(size.put(values) for size in body.sizes)
            axes = self.axes(sizes)
            opened.append(
                Tensor(body.entry.put(values | dict(zip(body.axes, map(symbol, axes), strict=True))), axes, sizes)
            )
        return tuple(opened)

    def argument(self, atom: Atom) -> Poly:
        if ("argument", atom) not in self.memo:
            self.memo["argument", atom] = self.bodies(atom)[0].entry
        return self.memo["argument", atom]

    def substituted(self, monomial: Monomial, values: Mapping[int, Index]) -> Poly:
        guards = tuple(guard.put(values) for guard in monomial.guards)
        if guards and self._solved(guards) is None:
            return self.zero
        plain, rebuilt = [], []
        for atom, exponent in monomial.factors:
            moved = atom.renamed(values)
            if moved == atom or self.is_normal(moved):
                plain.append((moved, exponent))
            else:
                rebuilt.append(self.power(self.instance(moved), exponent))
        return self.product([self.monomial(guards, tuple(plain)), *rebuilt])

    def instance(self, atom: Atom) -> Poly:
        """The normal form of an atom whose indices were changed."""
        if self.is_normal(atom):
            return self.of(atom)
        if ("instance", atom) not in self.memo:
            if atom.kind == "value":
                result = self.value(atom.indices[0])
            elif atom.kind == "sum":
                result = sums.closed(self, sums.opened(self, atom), lambda summand: summand)
            else:
                result = atom.head.build(self.bodies(atom), atom.own)
            self.memo["instance", atom] = result
        return self.memo["instance", atom]

    def power(self, base: Poly, exponent: Rational) -> Poly:
        """A rational power."""
        return functions.power(base, exponent)

    @staticmethod
    def is_normal(atom: Atom) -> bool:
        """Whether new indices leave the body as it is: they do if they are distinct free symbols."""
        if atom.kind in ("entry", "value", "power"):
            return atom.kind == "entry" or (atom.kind == "value" and atom.indices[0].bare != 0)
        keys = {index.bare for index in atom.indices[: atom.head.arity]}
        return len(keys) == atom.head.arity and not any(key == 0 or is_size(key) for key in keys)
