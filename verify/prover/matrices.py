"""Matrix products, inverses, determinants and unknown functions, entry by entry."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

from verify.prover import functions, sums
from verify.prover.factoring import denominator, lone, monic, times
from verify.prover.indices import Guard, Index, number, symbol
from verify.prover.polynomial import Algebra, Atom, Monomial, Poly, Spelling, Tensor, magnitude, merged

LARGEST_WRITTEN_OUT = 4
PRODUCT_OF_DETERMINANTS = "det AB = det A · det B"


def identity(algebra: Algebra, size: Index) -> Tensor:
    return algebra.tensor((size, size), lambda i, j: algebra.bracket(Guard(i - j, True)))


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Contract the last axis of one with the first of the other."""
    algebra, split = left.entry.algebra, len(left.axes) - 1

    def entry(*indices: Index) -> Poly:
        (k,) = algebra.axes(right.sizes[:1])
        return sums.summed(left.at(*indices[:split], symbol(k)) * right.at(symbol(k), *indices[split:]), k)

    return algebra.tensor(left.sizes[:-1] + right.sizes[1:], entry)


def stacked(algebra: Algebra, items: Sequence[Tensor]) -> Tensor:
    return algebra.tensor(
        (number(len(items)), *items[0].sizes),
        lambda i, *rest: algebra.total(
            algebra.bracket(Guard(i - n, True)) * item.at(*rest) for n, item in enumerate(items, 1)
        ),
    )


def entries(tensor: Tensor) -> list[Poly]:
    """The general entry, or each entry along the axes that are written out."""
    explicit = tensor.entry.algebra.explicit
    choices = [
        [number(n + 1) for n in range(size.value)]
        if explicit and size.value is not None and size.value <= sums.LONGEST_WRITTEN_OUT
        else [symbol(axis)]
        for axis, size in zip(tensor.axes, tensor.sizes, strict=True)
    ]
    return [tensor.at(*indices) for indices in product(*choices)]


def _rows(matrix: Tensor) -> list[list[Poly]] | None:
    size = matrix.sizes[0].value
    if size is None or not 0 < size <= (LARGEST_WRITTEN_OUT if matrix.entry.algebra.explicit else 1):
        return None
    return [[matrix.at(number(i + 1), number(j + 1)) for j in range(size)] for i in range(size)]


def _laplace(algebra: Algebra, rows: list[list[Poly]]) -> Poly:
    return algebra.total(a * _cofactor(algebra, rows, 0, j) for j, a in enumerate(rows[0])) if rows else algebra.one


def _cofactor(algebra: Algebra, rows: list[list[Poly]], i: int, j: int) -> Poly:
    return _laplace(algebra, [row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]) * (-1) ** (i + j)


def diagonal(matrix: Tensor) -> Tensor | None:
    """The diagonal, if every term holds δᵢⱼ."""
    algebra = matrix.entry.algebra
    delta = algebra.bracket(Guard(symbol(matrix.axes[0]) - symbol(matrix.axes[1]), True))
    return algebra.tensor(matrix.sizes[:1], lambda i: matrix.at(i, i)) if delta * matrix.entry == matrix.entry else None


def uninverted(matrix: Tensor) -> Tensor | None:
    """M, if the matrix is M⁻¹."""
    atom, axes = lone(matrix.entry), tuple(map(symbol, matrix.axes))
    if atom is None or atom.kind != "inverse" or sorted(atom.own) != sorted(axes):
        return None
    if not set(axes).isdisjoint(atom.indices[: atom.head.arity]):
        return None
    (body,) = matrix.entry.algebra.bodies(atom)
    return None if body.sizes != matrix.sizes else body if atom.own == axes else body.transposed


def content(matrix: Tensor) -> tuple[Poly, Tensor]:
    """Write a matrix that is not 0 as c·M, with the scalar factors and denominators in c."""
    algebra, entry = matrix.entry.algebra, matrix.entry
    below = tuple((atom, e) for atom, e in denominator(entry) if atom.symbols.isdisjoint(matrix.axes))
    entry = times(entry, below)
    scalars = (atom for atom in entry.atoms if atom.symbols.isdisjoint(matrix.axes))
    common = merged((atom, max(0, min(dict(m.factors).get(atom, 0) for m, _ in entry))) for atom in scalars)
    entry = times(entry, tuple((atom, -e) for atom, e in common))
    if not entry:
        return algebra.one, matrix
    scale = magnitude(monic(entry)[0]) * (-1 if all(c < 0 for _, c in entry) else 1)
    return algebra.monomial((), common + tuple((a, -e) for a, e in below), scale), matrix.with_entry(entry / scale)


def inverse(matrix: Tensor) -> Tensor:
    algebra = matrix.entry.algebra
    if (rows := _rows(matrix)) is not None:
        scale, places = functions.power(_laplace(algebra, rows), -1), range(len(rows))
        columns = [[Tensor(_cofactor(algebra, rows, j, i) * scale) for j in places] for i in places]
        return stacked(algebra, [stacked(algebra, column) for column in columns])
    if (vector := diagonal(matrix)) is not None:
        unit = identity(algebra, matrix.sizes[0])
        return unit.with_entry(unit.entry * functions.power(vector.at(symbol(unit.axes[0])), -1))
    scale, matrix = content(matrix)
    if (result := uninverted(matrix)) is None:
        spellings: list[Spelling] = [(None, (matrix,), (0, 1)), (None, (matrix.transposed,), (1, 0))]
        result = algebra.tensor(
            matrix.sizes,
            lambda *own: algebra.spelled("inverse", spellings, own, lambda bodies, at: inverse(bodies[0]).at(*at)),
        )
    return result.with_entry(result.entry * functions.power(scale, -1))


def determinant(matrix: Tensor) -> Poly:
    algebra = matrix.entry.algebra
    if (rows := _rows(matrix)) is not None:
        return _laplace(algebra, rows)
    if (vector := diagonal(matrix)) is not None:
        return functions.product(vector)
    scale, matrix = content(matrix)
    scale = functions.integer_power(scale, matrix.sizes[0])
    if (original := uninverted(matrix)) is not None:
        return scale * functions.power(determinant(original), -1)
    for left, right in products(matrix):
        if left.sizes == matrix.sizes and algebra.record.rule(PRODUCT_OF_DETERMINANTS):
            return scale * determinant(left) * determinant(right)
    spellings: list[Spelling] = [(None, (matrix,), ()), (None, (matrix.transposed,), ())]
    return scale * algebra.spelled("det", spellings, (), lambda bodies, _: determinant(bodies[0]))


def products(matrix: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Ways to write a matrix of one term as UV, where U may be a single column."""
    algebra, (row, column) = matrix.entry.algebra, matrix.axes
    if len(matrix.entry) != 1 or matrix.entry.guards:
        return
    ((monomial, coefficient),) = matrix.entry
    network = sums.flattened(algebra, monomial, lambda atom: {row, column} <= atom.symbols)
    cuts = [(algebra.axes([number(1)])[0], number(1), matrix.entry)]
    for key in network.bound:
        ends = sums.limits(key, network.guards)
        if ends is not None and ends[0] == number(1) and {row, column, *network.bound}.isdisjoint(ends[1].symbols):
            (inner,) = algebra.axes(ends[1:])
            cuts.append((inner, ends[1], sums.fixed(algebra, network, {key: symbol(inner)}) * coefficient))
    for inner, size, cut in cuts:
        if len(cut) != 1 or cut.guards or any({row, column} <= atom.symbols for atom in cut.atoms):
            continue
        ((monomial, coefficient),) = cut
        left = Monomial((), tuple(factor for factor in monomial.factors if column not in factor[0].symbols))
        right = Monomial((), tuple(factor for factor in monomial.factors if column in factor[0].symbols))
        u = Tensor(Poly(algebra, {left: coefficient}), (row, inner), (matrix.sizes[0], size))
        v = Tensor(Poly(algebra, {right: 1}), (inner, column), (size, matrix.sizes[1]))
        yield u, v


def call(
    name: object, symmetric: bool, arguments: tuple[Tensor, ...], wrt: tuple[int, ...], own: tuple[Index, ...]
) -> Poly:
    """An entry of an unknown smooth function, differentiated in the arguments at the places `wrt`.

    The own indices pick the entry, and then the entry of each of those arguments in turn. The order of the
    derivatives does not matter, by Schwarz's theorem.
    """
    ranks = [len(arguments[place].axes) for place in wrt]
    rank = len(own) - sum(ranks)
    groups = [range(rank + sum(ranks[:n]), rank + sum(ranks[: n + 1])) for n in range(len(wrt))]
    readings = [(arguments, wrt)]
    if symmetric and len(arguments) == 2 and arguments[0].sizes == arguments[1].sizes:
        readings.append((arguments[::-1], tuple(1 - place for place in wrt)))
    spellings: list[Spelling] = [
        (
            (name, symmetric, tuple(places[n] for n in order)),
            bodies,
            (*range(rank), *(k for n in order for k in groups[n])),
        )
        for bodies, places in readings
        for order in permutations(range(len(wrt)))
    ]
    algebra = arguments[0].entry.algebra
    atom: Atom = algebra.spelled_atom(
        "call", spellings, own, lambda bodies, at: call(name, symmetric, bodies, atom.head.label[2], at)
    )
    return algebra.of(atom)
