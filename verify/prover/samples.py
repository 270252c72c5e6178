"""A quick look in floating point, to skip subgoals that are plainly false. It can lose a proof, but never make one."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from random import Random

from verify import terms as t
from verify.prover.facts import Fact, Facts, sign_of
from verify.prover.indices import FIRST_PARAMETER, Guard, Index, is_size, number
from verify.prover.polynomial import Atom, Factors, Head, Poly, Sign, Tensor, atom_of

MOST_POINTS, MOST_TRIES = 8, 40
TIGHT, LOOSE = 1e-11, 1e-4
Values = dict[int, int]
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "base": float,
    "exp": math.exp,
    "log": lambda u: math.log(abs(u)),
    "abs": abs,
    "sign": lambda u: (u > 0) - (u < 0),
    "sin": math.sin,
    "cos": math.cos,
}
_FAILURES = (ArithmeticError, ValueError)


def is_plainly_not(facts: Facts, poly: Poly, sign: Sign) -> bool:
    """Whether the polynomial has another sign at a point that seems to meet the facts."""
    memo = facts.algebra.memo
    if "points" not in memo:
        points = (_Point(facts, seed) for seed in range(MOST_TRIES))
        memo["points"] = list(islice((point for point in points if point.fits()), MOST_POINTS))
    for point in memo["points"]:
        with suppress(*_FAILURES):
            if point.sign(poly, {}, LOOSE) not in sign:
                return True
    return False


class _Point:
    """Every size is 1, or every size is 2. Entries and free indices are drawn when they are first asked for."""

    def __init__(self, facts: Facts, seed: int) -> None:
        self.facts, self.ranges, self.random = facts, facts.algebra.ranges, Random(seed)
        plain = not facts.qualities and all(fact.sign != Sign.ZERO for fact in facts.known)
        self.size, self.positive = 1 + (plain and seed % 2), seed % 3 == 1
        self.entries: dict[Atom, float] = {}
        self.indices: Values = {}
        self.atoms: dict[tuple[Head, tuple[int, ...]], float] = {}

    def fits(self) -> bool:
        self.facts.algebra.record.spend(2)
        with suppress(*_FAILURES):
            for fact in self.facts.known:
                self._solve(fact) if fact.sign == Sign.ZERO else None
            return (
                all(self.meets(guard, {}) for guard in self.ranges.known)
                and all(self.index(form, {}) for form in self.ranges.distinct)
                and all(
                    self.has(f.poly, f.sign, at) for f in self.facts.known for at in self.each(f.symbols, f.guards, {})
                )
            )
        return False

    def _solve(self, fact: Fact) -> None:
        """Move one entry, new to this equation if possible, by the secant rule."""
        for at in self.each(fact.symbols, fact.guards, {}):
            before = set(self.entries)
            if self.has(fact.poly, Sign.ZERO, at):
                continue
            free = [atom for atom in self.entries if atom.head in fact.poly.heads and not atom.head.values]
            self.random.shuffle(free)
            for atom in sorted(free, key=before.__contains__)[:1]:
                for _ in range(6):
                    value = self.poly(fact.poly, at)
                    self.entries[atom], self.atoms = self.entries[atom] + 1e-4, {}
                    slope = (self.poly(fact.poly, at) - value) / 1e-4
                    self.entries[atom], self.atoms = self.entries[atom] - 1e-4 - value / slope, {}

    def sign(self, poly: Poly, at: Values, tolerance: float) -> Sign:
        terms = list(self._terms(poly, at))
        total = sum(terms)
        if not math.isfinite(total):
            raise ValueError
        return Sign.ZERO if abs(total) <= tolerance * (1 + sum(map(abs, terms))) else sign_of(total)

    def has(self, poly: Poly, sign: Sign, at: Values) -> bool:
        return self.sign(poly, at, TIGHT if Sign.ZERO in sign else 10 * LOOSE) in sign

    def index(self, index: Index, at: Values) -> int:
        return sum(weight * (at[key] if key in at else self._symbol(key)) for key, weight in index)

    def _symbol(self, key: int) -> int:
        if key == 0 or is_size(key):
            return self.size if key else 1
        if key not in self.indices:
            self.indices[key] = self.random.randint(1, self.size)
        if not all(self.meets(guard, self.indices) for guard in self.ranges.scope.get(key, ())):
            raise ValueError
        return self.indices[key]

    def meets(self, guard: Guard, at: Values) -> bool:
        return self.index(guard.form, at) == 0 if guard.equality else self.index(guard.form, at) >= 0

    def each(self, keys: Sequence[int], guards: Sequence[Guard], at: Values) -> Iterator[Values]:
        """Gives up on a range that may reach beyond 1 … size."""
        for guard in guards:
            mine = [key for key in guard.form.symbols if key in keys]
            if len(mine) == 1 and self.meets(
                guard, at | {mine[0]: 0 if guard.form.weight(mine[0]) > 0 else self.size + 1}
            ):
                raise ValueError
        for values in product(range(1, self.size + 1), repeat=len(keys)):
            inner = at | dict(zip(keys, values, strict=True))
            if all(self.meets(guard, inner) for guard in guards):
                yield inner

    def poly(self, poly: Poly, at: Values) -> float:
        return sum(self._terms(poly, at))

    def _terms(self, poly: Poly, at: Values) -> Iterator[float]:
        for monomial, coefficient in poly:
            if all(self.meets(guard, at) for guard in monomial.guards):
                yield float(coefficient) * self._product(monomial.factors, at)

    def _product(self, factors: Factors, at: Values) -> float:
        return math.prod(math.pow(self._atom(atom, at), exponent) for atom, exponent in factors)

    def _atom(self, atom: Atom, at: Values) -> float:
        key = (atom.head, tuple(self.index(index, at) for index in atom.indices))
        if key not in self.atoms:
            self.atoms[key] = self._applied(*key)
        return self.atoms[key]

    def _applied(self, head: Head, indices: tuple[int, ...]) -> float:
        at = dict(enumerate(indices[: head.arity], FIRST_PARAMETER))
        if head.kind == "entry":
            return self._entry(atom_of(head, tuple(map(number, indices))))
        if head.kind == "value":
            return indices[0]
        if head.kind == "sum":
            return sum(self._product(head.network.factors, inner) for inner in self.each(*head.network[:2], at))
        values = self._entries(head.bodies[0], at)
        if head.kind in _FUNCTIONS:
            return _FUNCTIONS[head.kind](values[0])
        if head.kind in ("product", "max"):
            return math.prod(values) if head.kind == "product" else max(values)
        if head.kind == "call" or len(values) != 1:
            raise ValueError
        return math.pow(values[0], {"power": indices[-1] if indices else 1, "inverse": -1, "det": 1}[head.kind])

    def _entries(self, body: Tensor, at: Values) -> list[float]:
        places = product(*(range(1, self.index(size, at) + 1) for size in body.sizes))
        return [self.poly(body.entry, at | dict(zip(body.axes, place, strict=True))) for place in islice(places, 25)]

    def _entry(self, atom: Atom) -> float:
        if isinstance(atom.head.label, t.Pi):
            return math.pi
        if atom not in self.entries:
            value = self.random.uniform(0.05, 1) * self.random.choice((1, 1, 3))
            known = self.facts.sign(self.facts.algebra.of(atom))
            if known in Sign.NONPOSITIVE or (
                known not in Sign.NONNEGATIVE and not self.positive and self.random.random() < 0.5
            ):
                value = -value
            self.entries[atom] = float(self.random.choice(atom.head.values)) if atom.head.values else value
        return self.entries[atom]
