"""Rearranging a polynomial's sums: under one Σ, or cut at the same places."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from verify.prover import functions, sums
from verify.prover.factoring import lone, times
from verify.prover.indices import Guard, Index, number, symbol
from verify.prover.matching import network_of
from verify.prover.polynomial import Algebra, Monomial, Network, Poly
from verify.prover.record import Stuck

Range = tuple[Index, Index]


def knotted(network: Network) -> set[int]:
    """The bound symbols that stand in a function or a denominator."""
    found: set[int] = set()
    for atom, exponent in network.factors:
        plain = isinstance(exponent, int) and exponent > 0 and atom.kind != "power"
        found.update(key for index in atom.indices[: atom.head.arity if plain else None] for key in index.symbols)
    return found & set(network.bound)


def summands(poly: Poly, count: int, only_knotted: bool = False) -> Iterator[tuple[tuple[int, ...], Poly]]:
    """Write a polynomial as Σ F over `count` symbols with one range, in a way that is symmetric in them.

    A term with several such sums is averaged over the choices, and one with too few is divided by the range's length.
    With two symbols, Σa²·Σb² − (Σab)² becomes Σ ½(aᵢbⱼ − aⱼbᵢ)², which is Lagrange's identity.
    """
    algebra = poly.algebra
    networks = [(network_of(algebra, monomial), coefficient) for monomial, coefficient in poly]
    found: dict[Range, tuple[bool, int]] = {}
    for network, _ in networks:
        boxes = [sums.box(network, key) for key in network.bound]
        for key, ends in zip(network.bound, boxes, strict=True):
            if ends and boxes.count(ends) >= count and (key in knotted(network) or not only_knotted):
                depth = max((len(a.head.inside) for a, _ in network.factors if key in a.symbols), default=0)
                found[ends] = max(found.get(ends, (False, 0)), (key in knotted(network), depth))
    for ends in sorted(found, key=found.__getitem__, reverse=True):
        keys = tuple(algebra.ranges.ranging(*ends) for _ in range(count))
        try:
            yield keys, algebra.total(_spread(algebra, network, keys, ends) * c for network, c in networks)
        except Stuck:
            continue


def _spread(algebra: Algebra, network: Network, keys: tuple[int, ...], ends: Range) -> Poly:
    mine = [key for key in network.bound if sums.box(network, key) == ends]
    taken, knots = min(len(mine), len(keys)), knotted(network)
    choices = list(permutations(mine, taken))
    most = max(len(knots.intersection(choice)) for choice in choices)
    parts = [
        sums.fixed(algebra, network, dict(zip(choice, map(symbol, places), strict=True)))
        for choice in choices
        if len(knots.intersection(choice)) == most
        for places in combinations(keys, taken)
    ]
    if taken < len(keys) and not algebra.ranges.implies(Guard(ends[1] - ends[0])):
        raise Stuck
    share = functions.power(algebra.value(ends[1] - ends[0] + 1), taken - len(keys))
    return algebra.total(parts) * share / len(parts)


def in_cells(poly: Poly) -> Poly:
    """Cut all sums at the same places, so that sums over ranges that overlap can cancel. No range is ever widened."""
    algebra = poly.algebra
    networks = [(network_of(algebra, monomial), coefficient) for monomial, coefficient in poly]
    cuts: dict[object, set[Index]] = {}
    ordered = False
    for network, _ in networks:
        for guard in network.guards:
            keys = [key for key in guard.form.symbols if key in network.bound]
            ordered |= len(keys) > 1
            if len(keys) == 1 and abs(weight := guard.form.weight(keys[0])) == 1:
                for place in _places(network, keys[0]):
                    cuts.setdefault(place, set()).add(guard.form.solved(keys[0]) - (weight > 0))
    if not ordered and all(len(found) <= 2 for found in cuts.values()):
        return poly
    parts = []
    for network, coefficient in networks:
        splits = [
            Guard(cut - symbol(key))
            for key in network.bound
            for cut in sorted({cut for place in _places(network, key) for cut in cuts.get(place, ())})
        ]
        if ordered:
            pairs = [(i, j) for i, j in combinations(network.bound, 2) if _both_triangular(network, i, j, networks)]
            splits += [Guard(symbol(i) - symbol(j) - step) for i, j in pairs for step in (0, 1)]
        parts.append(_cut(algebra, network, splits) * coefficient)
    return algebra.total(parts)


def _places(network: Network, key: int) -> list[object]:
    """Which axes of which tensors a symbol runs along."""
    uses = (sums.anchor(key, [atom]) for atom, _ in network.factors)
    return [use[:2] for use in uses if use is not None] or [None]


def _both_triangular(network: Network, i: int, j: int, networks: Sequence[tuple[Network, object]]) -> bool:
    """Whether both symbols run along axes on which some sum is triangular."""
    linked = {
        place
        for other, _ in networks
        for guard in other.guards
        if len(keys := [key for key in guard.form.symbols if key in other.bound]) > 1
        for key in keys
        for place in _places(other, key)
    }
    return all(not linked.isdisjoint(_places(network, key)) for key in (i, j))


def _cut(algebra: Algebra, network: Network, splits: list[Guard]) -> Poly:
    algebra.record.spend()
    if not splits:
        return sums.fixed(algebra, network, {})
    sides = [(*network.guards, side) for side in (splits[0], *splits[0].opposites())]
    sides = [guards for guards in sides if algebra.ranges.possible(guards, network.bound)]
    return algebra.total(_cut(algebra, network._replace(guards=guards), splits[1:]) for guards in sides)


def peeled(poly: Poly) -> Poly:
    """Take the last or the first factor off a product, where another has all the rest."""
    algebra = poly.algebra
    for long, short in permutations([atom for atom in poly.atoms if atom.kind == "product"], 2):
        (first,), (second,) = algebra.bodies(long), algebra.bodies(short)
        if first.sizes[0] == second.sizes[0] + 1 and algebra.ranges.implies(Guard(second.sizes[0])):
            for shift, end in ((0, first.sizes[0]), (1, number(1))):
                if first.at(symbol(second.axes[0]) + shift) == second.entry:
                    return peeled(functions.replaced(poly, long, algebra.of(short) * first.at(end)))
    return poly


def in_partial_fractions(poly: Poly) -> Poly:
    """E/(E + c) = 1 − c/(E + c) for an exponential E and c > 0, also under sums, so that sigmoids have one form."""
    algebra = poly.algebra

    def term(monomial: Monomial) -> Poly:
        exponents = dict(monomial.factors)
        for base in (atom for atom, e in monomial.factors if atom.kind == "base" and isinstance(e, int) and e < 0):
            c = algebra.argument(base).terms.get(Monomial(), 0)
            top = lone(algebra.argument(base) - c)
            if c > 0 and top is not None and top.kind == "exp" and exponents.get(top, 0) >= 1:
                over = algebra.monomial(monomial.guards, (*monomial.factors, (top, -1)))
                return lowered(times(over, ((base, 1),)) - over * c)
        return Poly(algebra, {monomial: 1})

    def lowered(summand: Poly) -> Poly:
        return algebra.total(term(monomial) * coefficient for monomial, coefficient in summand)

    if not {"sum", "base", "exp"} <= {head.kind for head in poly.heads}:
        return poly
    return algebra.total(sums.closed(algebra, network_of(algebra, monomial), lowered) * c for monomial, c in poly)
