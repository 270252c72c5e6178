"""Proving that a polynomial is 0. Most are 0 as they stand; this is for the rest."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice

from verify.prover import cases, determinants, functions, sums, tangents, termwise
from verify.prover.factoring import cleared, factored, surds
from verify.prover.facts import Fact, Facts
from verify.prover.ideal import equations, ideal_of
from verify.prover.indices import Guard, symbol
from verify.prover.polynomial import Poly, Sign, Tensor
from verify.prover.record import Stuck
from verify.prover.samples import is_plainly_not
from verify.prover.signs import Signs

DEEPEST = 3
Tactic = Callable[[Poly, int], bool | None]


class Equality:
    """A tactic returns True if the goal is 0, False if no other need be tried, and None to pass it on."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.algebra, self.record = facts, facts.algebra, facts.algebra.record
        self.signs = Signs(facts, lambda poly: self.holds(poly, rounds=0))
        self._rounds = 0

    def holds(self, goal: Poly, rounds: int = 3) -> bool:
        """`rounds` says how far uphill the search among equations may go."""
        before, found = self._rounds, False
        try:
            for allowed in range(rounds + 1 if equations(self.facts) else 1):
                self._rounds = allowed
                found = found or self._holds(goal, DEEPEST)
        finally:
            self._rounds = before
        return found

    def _holds(self, goal: Poly, depth: int) -> bool:
        self.record.spend()
        if not goal or goal.value is not None or depth < 0:
            return not goal
        if is_plainly_not(self.facts, goal, Sign.ZERO):
            return False
        for tactic in self._tactics():
            mark = self.record.mark()
            try:
                verdict = tactic(goal, depth)
            except Stuck:
                verdict = None
            if verdict:
                return True
            self.record.forget(mark)
            if verdict is not None:
                break
        return False

    def _tactics(self) -> list[Tactic]:
        return [
            self._by_clearing,
            self._by_equations,
            self._by_guard,
            self._by_powers,
            self._by_congruence,
            self._by_cases,
            self._by_cells,
            self._by_inverses,
            self._by_determinants,
            self._by_logarithms,
            self._by_summands,
            self._by_factors,
            self._by_roots,
            self._by_cancelling,
        ]

    def _by_clearing(self, goal: Poly, depth: int) -> bool | None:
        top, below = cleared(goal)
        return (self._holds(top, depth) and self.record.rule("clear denominators")) if below else None

    def _by_equations(self, goal: Poly, depth: int) -> bool | None:
        if not equations(self.facts):
            return None
        ideal = ideal_of(self.facts)
        found = ideal.contains(goal, self._rounds)
        if not found and (split := termwise.in_partial_fractions(goal)) != goal:
            found = ideal.contains(split, self._rounds)
        if not found and any(head.kind == "base" for head in goal.heads):
            # A denominator under a sum may cancel only once the equations have been applied.
            rest = ideal.remainder(goal)
            found = rest != goal and bool(self._by_summands(rest, depth))
        return (found and self.record.rule("a combination of assumed equations and of AA⁻¹ = I")) or None

    def _by_guard(self, goal: Poly, depth: int) -> bool | None:
        guards = goal.guards
        return cases.by_guard(self.facts, goal, guards[0], lambda g: self._holds(g, depth)) if guards else None

    def _by_powers(self, goal: Poly, depth: int) -> bool | None:
        """xᵏ⁺ᶜ = xᵏ·xᶜ, where xᵏ is defined."""
        for pair in combinations([atom for atom in goal.atoms if atom.kind == "power"], 2):
            low, high = sorted(pair, key=lambda atom: atom.own[0].weight(0))
            step, base = (high.own[0] - low.own[0]).value, self.algebra.argument(low)
            if step is not None and low.head == high.head and low.indices[:-1] == high.indices[:-1]:
                if self.algebra.ranges.implies(Guard(low.own[0])) or self.facts.sign(base) in Sign.NONZERO:
                    return self._holds(functions.replaced(goal, high, self.algebra.of(low) * base**step), depth)
                if self.algebra.ranges.possible([Guard(low.own[0])]):
                    return cases.by_guard(self.facts, goal, Guard(low.own[0]), lambda g: self._holds(g, depth))
        return None

    def _by_congruence(self, goal: Poly, depth: int) -> bool | None:
        """A function has equal values at arguments that can be proved equal."""
        for other in self._congruent(goal, depth - 1):
            if self._holds(other, depth - 1):
                return self.record.rule("equal arguments give equal values")
        return None

    def _congruent(self, goal: Poly, depth: int) -> Iterator[Poly]:
        algebra, groups = self.algebra, tangents.exponentials(goal)
        merged: dict[Poly, Poly] = {}
        for u, coefficient in groups.items() if len(groups) <= 6 else ():
            same = next((v for v in merged if self._holds(u - v, depth)), u)
            merged[same] = merged.get(same, algebra.zero) + coefficient
        if 0 < len(merged) < len(groups):
            yield algebra.total(functions.exp(u) * coefficient for u, coefficient in merged.items())
        atoms = [atom for atom in cases.atoms_within(goal) if atom.head.bodies]
        changed = goal
        for atom in atoms:
            bodies = algebra.bodies(atom)
            simpler = tuple(body.with_entry(self._simpler(body.entry)) for body in bodies)
            if simpler != bodies:
                changed = functions.replaced(changed, atom, atom.head.build(simpler, atom.own))
        if changed != goal:
            yield changed
        for first, second in combinations(atoms if len(atoms) <= 8 else (), 2):
            alike = (first.kind, first.head.label, first.own) == (second.kind, second.head.label, second.own)
            if alike and first.kind != "exp" and self._same(algebra.bodies(first), algebra.bodies(second), depth):
                yield functions.replaced(goal, second, algebra.of(first))

    def _simpler(self, poly: Poly) -> Poly:
        return ideal_of(self.facts).remainder(poly)

    def _same(self, first: tuple[Tensor, ...], second: tuple[Tensor, ...], depth: int) -> bool:
        return [body.sizes for body in first] == [body.sizes for body in second] and all(
            self._holds(a.entry - b.at(*map(symbol, a.axes)), depth) for a, b in zip(first, second, strict=True)
        )

    def _by_cases(self, goal: Poly, depth: int) -> bool | None:
        atom = cases.splitting_atom(goal, inside_only=not equations(self.facts))
        if atom is None:
            return None
        if atom.kind in ("abs", "sign"):
            subject = self.algebra.argument(atom)
            with self.facts.case():
                self.facts.add(Fact(subject, self.signs.sign(subject)))
                return cases.by_value(self.facts, goal, atom, lambda g: self._holds(g, depth))
        return cases.by_value(self.facts, goal, atom, lambda g: self._holds(g, depth))

    def _by_cells(self, goal: Poly, depth: int) -> bool | None:
        if not any(head.kind in ("sum", "product") for head in goal.heads):
            return None
        whole = [fact.poly for fact in equations(self.facts) if not fact.symbols and not fact.guards]
        for other in [goal, *(goal + zero * way for zero in whole[:2] if depth == DEEPEST for way in (1, -1))]:
            cut = termwise.in_cells(termwise.peeled(other))
            if cut != other and self._holds(cut, depth - 1):
                return self.record.rule("split the ranges of sums")
        return None

    def _by_determinants(self, goal: Poly, depth: int) -> bool | None:
        others = determinants.rewritten(self.facts, goal, self.signs.is_invertible)
        return any(self._holds(other, depth - 1) and cite() for other, cite in others) or None

    def _by_inverses(self, goal: Poly, depth: int) -> bool | None:
        split = determinants.inverses_split(goal)
        return (split != goal and self._holds(split, depth - 1) and self.record.rule("(AB)⁻¹ = B⁻¹A⁻¹")) or None

    def _by_logarithms(self, goal: Poly, depth: int) -> bool | None:
        for change in (tangents.exponentiated, tangents.logarithmic) if equations(self.facts) else ():
            if (other := change(goal)) is not None and self._holds(other, depth - 1):
                return self.record.rule("exp and log are one to one")
        return None

    def _by_summands(self, goal: Poly, depth: int) -> bool | None:
        for keys, summand in islice(termwise.summands(goal, 1, only_knotted=True), 2):
            if self._holds(summand, depth - 1):
                return self.record.rule("term by term")
            # Dividing out within the sum may leave terms that cancel only once they are summed.
            again = sums.summed(_divided(summand), *keys)
            if again != goal and self._holds(again, depth - 1):
                return self.record.rule("term by term")
        return None

    def _by_factors(self, goal: Poly, depth: int) -> bool | None:
        if not equations(self.facts):
            return None
        scale, factors = factored(goal)
        parts = [factor for factor, exponent in factors if exponent > 0 and factor * scale != goal]
        return (any(self._holds(part, depth - 1) for part in parts) and self.record.rule("factorise")) or None

    def _by_cancelling(self, goal: Poly, depth: int) -> bool | None:
        if depth < DEEPEST or not equations(self.facts):
            return None
        nonzero = [f.poly for f in self.facts.known if f.sign in Sign.NONZERO and not f.symbols and not f.guards]
        for factor in nonzero:
            if factor.heads.isdisjoint(goal.heads) or len(factor) > 1:
                solved = frozenset().union(*(fact.poly.heads for fact in equations(self.facts)))
                shared = {head for head in factor.heads if head.kind in ("entry", "det", "call")} <= solved
                if shared and ideal_of(self.facts).contains(goal * factor, min(self._rounds, 1)):
                    return self.record.rule("cancel a factor that is not 0")
        return cases.by_zero_factor(self.facts, goal, lambda g: self._holds(g, depth - 1)) or None

    def _by_roots(self, goal: Poly, depth: int) -> bool | None:
        """A + B√S = 0, if A² = B²S and the signs are opposite."""
        for radicand, a, b in islice(surds(goal), 1):
            if self._holds(a * a - b * b * radicand, depth - 1) and self.signs.holds(-a * b, False, 2):
                return self.record.rule("compare squares")
        return None


def _divided(poly: Poly) -> Poly:
    """Cancel each denominator from the terms that hold it, taken together."""
    algebra = poly.algebra
    over = algebra.total(
        part for part in poly.parts() if any(e < 0 and a.kind == "base" for m, _ in part for a, e in m.factors)
    )
    if not over:
        return poly
    scale, factors = factored(over)
    return poly - over + algebra.product(functions.power(f, e) for f, e in factors) * scale
