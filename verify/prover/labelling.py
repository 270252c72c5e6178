"""Names for the indices of a sum that depend only on how its factors are joined."""

from collections.abc import Iterator, Sequence

from verify.prover.indices import FIRST_PARAMETER, Index, symbol
from verify.prover.polynomial import Network
from verify.prover.record import Record

Colours = dict[int, int]


def labelled(network: Network, free: Sequence[int], record: Record) -> tuple[Network, list[tuple[int, ...]]]:
    """The least renaming of a network, with each order of its free symbols that gives it.

    Any renaming is sound. The search (colour refinement, then trying each member of a tied class) only makes equal
    sums look alike.
    """
    found: dict[Network, dict[tuple[int, ...], None]] = {}
    start = dict.fromkeys(network.bound, 0) | dict.fromkeys(free, 1)
    for colours in _discrete(network, start):
        record.spend(len(start))
        order = tuple(sorted(free, key=colours.__getitem__))
        names = {key: symbol(-n) for n, key in enumerate(sorted(network.bound, key=colours.__getitem__), 1)}
        names |= {key: symbol(n) for n, key in enumerate(order, FIRST_PARAMETER)}
        renamed = Network(
            tuple(range(-len(network.bound), 0)),
            tuple(sorted(guard.put(names) for guard in network.guards)),
            tuple(sorted((atom.renamed(names), exponent) for atom, exponent in network.factors)),
        )
        found.setdefault(renamed, {})[order] = None
    least = min(found)
    return least, list(found[least])


def _discrete(network: Network, colours: Colours) -> Iterator[Colours]:
    colours = _refined(network, colours)
    shades = list(colours.values())
    tied = min((shade for shade in shades if shades.count(shade) > 1), default=None)
    if tied is None:
        yield colours
    for key in (key for key, shade in colours.items() if shade == tied):
        yield from _discrete(network, {other: 2 * shade + (other != key) for other, shade in colours.items()})


def _refined(network: Network, colours: Colours) -> Colours:
    """Split each class by the classes of its members' neighbours, until none splits."""
    while len(set(colours.values())) < len(colours):
        uses: dict[int, list[tuple]] = {key: [] for key in colours}
        for atom, exponent in network.factors:
            seen = [_painted(index, colours) for index in atom.indices]
            symmetric = bool(atom.head.symmetries)
            whole = sorted(seen) if symmetric else seen
            for place, index in enumerate(atom.indices):
                for key, weight in index:
                    if key in uses:
                        uses[key].append((atom.head, exponent, 0 if symmetric else place, weight, whole))
        for guard in network.guards:
            for key, weight in guard.form:
                if key in uses:
                    uses[key].append((-1, guard.equality, 0, weight, [_painted(guard.form, colours)]))
        signatures = {key: (colours[key], sorted(uses[key])) for key in colours}
        ordered = sorted(signatures.values())
        finer = {key: ordered.index(signature) for key, signature in signatures.items()}
        if len(set(finer.values())) == len(set(colours.values())):
            break
        colours = finer
    return colours


def _painted(index: Index, colours: Colours) -> list[tuple[int, int]]:
    return sorted((-1 - colours[key] if key in colours else key, weight) for key, weight in index)
