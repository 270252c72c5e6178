"""True inequalities about the terms of a goal, offered to the search for a linear combination."""

from collections.abc import Iterator
from itertools import combinations, islice

from verify.prover import matrices, squares, sums
from verify.prover.facts import Fact, Facts
from verify.prover.ideal import ideal_of
from verify.prover.indices import between, number, symbol
from verify.prover.matching import network_of
from verify.prover.polynomial import Poly, Sign, Tensor, merged

MOST_PIVOTS = 4


def lemmas(facts: Facts, goal: Poly, judge: squares.MatrixJudge) -> tuple[list[Fact], list[Fact]]:
    """Those that are elementary, and those that are cases of the Cauchy–Schwarz inequality."""
    parts = list(_parts_of_sums(facts, goal))
    plain, cited = [*parts, *_of_atoms(facts, goal), *_scalar_squares(goal)], []
    for source in (goal, *(facts.algebra.total(p for p in (-part).parts() if p.key[0][1] > 0) for part in parts[:2])):
        for form, a in islice(squares.pivots(facts, source, judge), MOST_PIVOTS):
            plain.append(square := form.of(a, a))
            others = [squares.crossing(form, a, facts.algebra.of(atom))[1] for atom in goal.atoms if atom.kind == "sum"]
            for b in filter(None, others):
                plain += [form.of(a + b * way, a + b * way) for way in (1, -1)]
                cited.append(square * form.of(b, b) - form.of(a, b) ** 2)
    return [*_forms(facts, goal), *_not_negative(facts, plain)], _not_negative(facts, cited)


def _not_negative(facts: Facts, polys: list[Poly]) -> list[Fact]:
    if any(known.quality == "invertible" for known in facts.qualities):
        polys = [ideal_of(facts).remainder(poly) for poly in polys]
    return [Fact(poly, Sign.NONNEGATIVE) for poly in dict.fromkeys(polys) if poly]


def _forms(facts: Facts, goal: Poly) -> Iterator[Fact]:
    """vᵀMv ≥ 0 for a semidefinite M, and > 0 for a definite M and v ≠ 0."""
    for known in facts.qualities:
        if known.quality == "invertible" or not known.is_plain or not known.matrix.entry.heads & goal.heads:
            continue
        yield from _minors(facts, known.matrix, goal)
        for vector in facts.vectors:
            if vector.sizes == known.matrix.sizes[:1] and vector.entry.heads <= goal.heads:
                nonzero = facts.sign(matrices.matmul(vector, vector).entry) == Sign.POSITIVE
                form = matrices.matmul(vector, matrices.matmul(known.matrix, vector)).entry
                yield Fact(form, Sign.POSITIVE if nonzero and known.quality == "definite" else Sign.NONNEGATIVE)


def _minors(facts: Facts, matrix: Tensor, goal: Poly) -> Iterator[Fact]:
    """What a semidefinite matrix says of two rows and columns."""
    implies = facts.algebra.ranges.implies
    indices = dict.fromkeys(index for atom in goal.atoms for index in atom.indices)
    inside = [index for index in indices if all(map(implies, between(number(1), index, matrix.sizes[0])))]
    for i, j in islice(combinations(inside, 2), MOST_PIVOTS):
        a, b, c = matrix.at(i, i), matrix.at(i, j), matrix.at(j, j)
        yield from (Fact(poly, Sign.NONNEGATIVE) for poly in (a + c - b * 2, a + c + b * 2, a * c - b * b) if poly)


def _parts_of_sums(facts: Facts, goal: Poly) -> Iterator[Poly]:
    """A sum of terms that are not negative is at least any one of them, and at least its diagonal."""
    algebra = facts.algebra
    for monomial in goal.terms:
        network = network_of(algebra, monomial)
        if network.bound and facts.sign(sums.summand(algebra, network)) in Sign.NONNEGATIVE:
            whole = Poly(algebra, {monomial: 1})
            for key in network.bound:
                yield from (whole - sums.fixed(algebra, network, {key: symbol(free)}) for free in goal.symbols)
            for first, second in combinations(network.bound, 2):
                yield whole - sums.fixed(algebra, network, {first: symbol(second)})


def _of_atoms(facts: Facts, goal: Poly) -> Iterator[Poly]:
    algebra = facts.algebra
    for atom in goal.atoms:
        if atom.kind == "value":
            guards = (*algebra.ranges.scope.get(atom.indices[0].bare, ()), *algebra.ranges.known)
            yield from (algebra.value(guard.form) for guard in guards if atom.indices[0].bare in guard.form.symbols)
        elif atom.kind in ("sin", "cos", "sign"):
            yield from (algebra.of(atom) * way + 1 for way in (1, -1))


def _scalar_squares(goal: Poly) -> Iterator[Poly]:
    """(a ± b)² ≥ 0, where a² and b² are terms of the goal."""
    even = [m.factors for m in goal.terms if not m.guards and all(e > 0 and e % 2 == 0 for _, e in m.factors)]
    roots = [goal.algebra.monomial((), merged((atom, e // 2) for atom, e in factors)) for factors in even[:MOST_PIVOTS]]
    yield from ((a + b * way) ** 2 for a, b in combinations(roots, 2) for way in (1, -1))
