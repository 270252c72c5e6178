"""Writing a normal form as a term, with matrix products where it has them. Nothing here is trusted."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count

from verify import terms as t
from verify.prover import sums
from verify.prover.conditions import ONE, ZERO
from verify.prover.context import Context
from verify.prover.indices import Guard, Index, is_size, number, symbol
from verify.prover.polynomial import Atom, Monomial, Network, Poly, Rational, Tensor
from verify.prover.record import Stuck

Piece = tuple[tuple[int, ...], t.Term]
"""A term, with the symbol that runs along each of its axes."""


class Writer:
    def __init__(self, context: Context, source: t.Term) -> None:
        self.algebra, self.lowering = context.algebra, context.lowering
        self.names: dict[int, t.Var] = {}
        taken = {part.name for part in t.descendants(source) if isinstance(part, t.Var)}
        names = (letter + "'" * primes for primes in count() for letter in "ijklmpqrs")
        self._unused = (name for name in names if name not in taken)

    def name(self, key: int) -> t.Var:
        self.names |= {known: variable for variable, known in self.lowering.symbols.items()}
        if key not in self.names:
            self.names[key] = t.Var(next(self._unused), kind="index")
        return self.names[key]

    def index(self, index: Index) -> t.Term:
        parts = [_scaled(weight, self.name(key) if key else None) for key, weight in index]
        return t.canonical_size(_added(parts) if parts else ZERO)

    def size(self, key: int) -> t.Term:
        ends = sums.limits(key, self.algebra.ranges.scope[key])
        if ends is None or ends[0] != number(1):
            raise Stuck
        return self.index(ends[1])

    def tensor(self, tensor: Tensor) -> t.Term:
        size = tensor.sizes[0].value if tensor.sizes else None
        if self.algebra.explicit and size is not None and size <= sums.LONGEST_WRITTEN_OUT:
            rows = (tensor.entry.put({tensor.axes[0]: number(n + 1)}) for n in range(size))
            return t.Stack(tuple(self.tensor(Tensor(row, tensor.axes[1:], tensor.sizes[1:])) for row in rows))
        axes = self.algebra.axes(tensor.sizes)
        return self.poly(tensor.at(*map(symbol, axes)), axes)

    def poly(self, poly: Poly, axes: Sequence[int]) -> t.Term:
        """The tensor whose entries, along these axes, are the polynomial."""
        if not poly:
            return self.spread(((), ZERO), axes)
        ordered = sorted(poly, key=lambda term: (term[1] < 0, -len(sums.flattened(self.algebra, term[0]).factors)))
        return _added([self.monomial(monomial, coefficient, axes) for monomial, coefficient in ordered])

    def monomial(self, monomial: Monomial, coefficient: Rational, axes: Sequence[int]) -> t.Term:
        network = sums.flattened(self.algebra, monomial, lambda atom: not atom.symbols.isdisjoint(axes))
        try:
            return self.contracted(network, coefficient, axes)
        except Stuck:
            if axes:
                return t.Build(self.name(axes[0]), self.size(axes[0]), self.monomial(monomial, coefficient, axes[1:]))
        parts = [
            _raised(self.summed(atom) if atom.kind == "sum" else self.atom(atom, ())[1], e)
            for atom, e in monomial.factors
        ]
        return self.guarded(_scaled(coefficient, _multiplied(parts)), monomial.guards)

    def guarded(self, term: t.Term, guards: Sequence[Guard]) -> t.Term:
        for guard in guards:
            above = Index(pair for pair in guard.form if pair[1] > 0)
            relation = t.Relation("=" if guard.equality else "<=", self.index(above - guard.form), self.index(above))
            term = t.If(relation, term, ZERO)
        return term

    def summed(self, atom: Atom) -> t.Term:
        """A sum as a chain of products where it is one, and with Σ where it is not."""
        network = sums.opened(self.algebra, atom)
        try:
            return self.contracted(network, 1, ())
        except Stuck:
            pass
        for key in network.bound:
            others = set(network.bound) - {key}
            own = tuple(guard for guard in network.guards if others.isdisjoint(guard.form.symbols))
            # In a triangle, an end of the outer range is implied by the guards of the inner one.
            ends = sums.limits(key, own) or sums.limits(key, _projected(network, key))
            if ends is not None:
                index = self.algebra.ranges.ranging(*ends)
                body = self.poly(sums.fixed(self.algebra, network, {key: symbol(index)}), ())
                return t.Reduce("sum", self.name(index), self.index(ends[0]), self.index(ends[1]), body)
        raise Stuck

    def contracted(self, network: Network, coefficient: Rational, axes: Sequence[int]) -> t.Term:
        keys, guards = [*axes, *network.bound], list(network.guards)
        for key in network.bound:
            ends = sums.box(network, key)
            if ends is None or ends[0] != number(1) or not all(map(is_size, ends[1].symbols)):
                raise Stuck
            self.algebra.ranges.scope[key] = tuple(guard for guard in guards if guard.form.weight(key))
            guards = [guard for guard in guards if not guard.form.weight(key)]
        diagonal = len(axes) == 2 and guards == list(
            self.algebra.bracket(Guard(symbol(axes[0]) - symbol(axes[1]), True)).guards
        )
        if guards and not diagonal:
            raise Stuck
        pieces = [(along, _raised(term, e)) for atom, e in network.factors for along, term in [self.atom(atom, keys)]]
        for _ in network.bound:
            pieces = self.eliminated(
                _merged(pieces), [key for key in network.bound if any(key in p[0] for p in pieces)]
            )
        if any(key in along for along, _ in pieces for key in network.bound):
            raise Stuck
        scalars = [term for along, term in pieces if not along]
        body = self.assembled(_merged([piece for piece in pieces if piece[0]]), axes, diagonal)
        return _scaled(coefficient, _multiplied([*scalars, *([body] if body is not None else [])]))

    def eliminated(self, pieces: list[Piece], keys: Sequence[int]) -> list[Piece]:
        """Sum over one symbol, at the end of a chain if there is one, so that vectors are multiplied first."""
        if not keys:
            return pieces
        key = min(keys, key=lambda key: sum(len(along) == 2 for along, _ in pieces if key in along))
        rest = [piece for piece in pieces if key not in piece[0]]
        vectors = [term for along, term in pieces if along == (key,)]
        links = [piece for piece in pieces if key in piece[0] and len(piece[0]) == 2]
        ones = t.Fill(ONE, (self.size(key),))
        vector = vectors[0] if vectors else None
        if not links:
            return [*rest, ((), _total(vector or ones, ones))]
        if len(links) > 2:
            raise Stuck
        ends = [next(other for other in along if other != key) for along, _ in links]
        first = _turned(links[0], (ends[0], key))
        if len(links) == 1:
            return [*rest, ((ends[0],), first @ (vector or ones))]
        return [
            *rest,
            ((ends[0], ends[1]), (first @ t.Diag(vector) if vector else first) @ _turned(links[1], (key, ends[1]))),
        ]

    def assembled(self, pieces: list[Piece], axes: Sequence[int], diagonal: bool) -> t.Term | None:
        """The product of a matrix and of vectors along its rows and columns."""
        if len(axes) > 2:
            raise Stuck
        vectors = [next((term for along, term in pieces if along == (axis,)), None) for axis in axes]
        if len(axes) < 2:
            return (vectors[0] or self.spread(((), ONE), axes)) if axes else None
        if diagonal:
            vector = vectors[0] or vectors[1]
            return t.Diag(vector) if vector else t.Identity(self.size(axes[0]))
        matrix = next((_turned(piece, tuple(axes)) for piece in pieces if len(piece[0]) == 2), None)
        filled = [vector or t.Fill(ONE, (self.size(axis),)) for vector, axis in zip(vectors, axes, strict=True)]
        if matrix is None or all(vectors):
            return t.Outer(*filled) if matrix is None else t.Outer(*filled) * matrix
        return t.Diag(vectors[0]) @ matrix if vectors[0] else matrix @ t.Diag(vectors[1]) if vectors[1] else matrix

    def spread(self, piece: Piece, axes: Sequence[int]) -> t.Term:
        return t.Fill(piece[1], tuple(map(self.size, axes))) if axes else piece[1]

    def atom(self, atom: Atom, keys: Sequence[int]) -> Piece:
        along = tuple(dict.fromkeys(key for index in atom.indices for key in index.symbols if key in keys))
        if len(along) > 2:
            raise Stuck
        if atom.kind in ("base", "exp", "log", "abs", "sign", "sin", "cos"):
            argument = self.algebra.argument(atom)
            inner = self.poly(argument, along)
            if atom.kind == "log" and self.algebra.sign(argument) != self.algebra.sign(self.algebra.one):
                inner = t.Apply("abs", inner)
            return along, inner if atom.kind == "base" else t.Apply(atom.kind, inner)  # type: ignore[arg-type]
        if atom.kind == "sum" and along:
            return along, self.poly(self.algebra.of(atom), along)
        fixed = len(atom.own) - len(along)
        last = fixed >= 0 and atom.own[fixed:] == tuple(map(symbol, along))
        still = all(set(along).isdisjoint(index.symbols) for index in atom.indices[: atom.head.arity + fixed])
        if atom.kind in ("entry", "inverse", "call") and last and still:
            whole = self.whole(atom)
            whole = t.Entry(whole, tuple(map(self.index, atom.own[:fixed]))) if fixed else whole
            if whole.shape == tuple(map(self.size, along)):
                return along, whole
        if atom.kind == "entry" and len(atom.own) == 2 and (atom.own[0].bare,) == along:
            whole = self.whole(atom)
            if along[0] not in atom.own[1].symbols and whole.shape[0] == self.size(along[0]):
                return along, t.Entry(t.Transpose(whole), (self.index(atom.own[1]),))
        term = self.scalar(atom)
        for key in reversed(along):
            term = t.Build(self.name(key), self.size(key), term)
        return along, term

    def scalar(self, atom: Atom) -> t.Term:
        if atom.kind == "sum":
            return self.summed(atom)
        if atom.kind == "value":
            return self.index(atom.indices[0])
        if atom.kind == "power":
            return self.poly(self.algebra.argument(atom), ()) ** self.index(atom.own[0])
        if atom.kind == "det":
            return t.Det(self.tensor(self.algebra.bodies(atom)[0]))
        if atom.kind in ("product", "max"):
            (body,) = self.algebra.bodies(atom)
            term = self.poly(body.entry, ())
            for axis in reversed(body.axes):
                term = t.Reduce(
                    "prod" if atom.kind == "product" else "max", self.name(axis), ONE, self.size(axis), term
                )
            return term
        return t.Entry(self.whole(atom), tuple(map(self.index, atom.own))) if atom.own else self.whole(atom)

    def whole(self, atom: Atom) -> t.Term:
        if atom.kind == "entry":
            return atom.head.label
        bodies = tuple(map(self.tensor, self.algebra.bodies(atom)))
        if atom.kind == "inverse":
            return t.Inverse(bodies[0])
        (name, rank), symmetric, wrt = atom.head.label
        if wrt or rank:
            raise Stuck
        return t.Call(name, bodies, (), symmetric)


def _projected(network: Network, key: int) -> tuple[Guard, ...]:
    forms = [guard.form for guard in network.guards]
    for other in set(network.bound) - {key}:
        joined = [a + b for a in forms if a.weight(other) == 1 for b in forms if b.weight(other) == -1]
        forms = [form for form in forms + joined if not form.weight(other)]
    return tuple(map(Guard, forms))


def _merged(pieces: list[Piece]) -> list[Piece]:
    """Multiply entrywise the pieces that run along the same symbols."""
    groups: dict[frozenset[int], list[Piece]] = {}
    for along, term in pieces:
        if len(along) == 2 and along[0] == along[1]:
            index = t.fresh(t.Var("i", kind="index"), term)
            along, term = along[:1], t.Build(index, term.shape[0], t.Entry(term, (index, index)))
        groups.setdefault(frozenset(along), []).append((along, term))
    return [
        (group[0][0], _multiplied([_turned(piece, group[0][0]) for piece in group]) or ONE) for group in groups.values()
    ]


def _total(vector: t.Term, ones: t.Term) -> t.Term:
    """The sum of the entries."""
    if isinstance(vector, t.Mul) and len(vector.factors) > 1:
        return (_multiplied(list(vector.factors[:-1])) or ones) @ vector.factors[-1]
    if isinstance(vector, t.MatMul) and isinstance(vector.right, t.Fill) and vector.right.value == ONE:
        entries = vector.left.matrix if isinstance(vector.left, t.Transpose) else vector.left
        if isinstance(entries, t.Mul) and [len(factor.shape) for factor in entries.factors] == [2, 2]:
            return t.Trace(entries.factors[0] @ _transposed(entries.factors[1]))
    if isinstance(vector, t.Pow) and vector.exponent == t.as_term(2):
        return vector.base @ vector.base
    match vector:
        case t.Build(index, _, t.Entry(matrix, indices)) if indices == (index, index):
            if matrix.shape == vector.shape * 2 and index not in t.free_variables(matrix):
                return t.Trace(matrix)
    return ones @ vector


def _turned(piece: Piece, along: tuple[int, ...]) -> t.Term:
    return piece[1] if piece[0] == along else _transposed(piece[1])


def _transposed(term: t.Term) -> t.Term:
    if isinstance(term, t.MatMul):
        return _transposed(term.right) @ _transposed(term.left)
    return term if isinstance(term, t.Diag) else term.matrix if isinstance(term, t.Transpose) else t.Transpose(term)


def _raised(term: t.Term, exponent: Rational) -> t.Term:
    if isinstance(term, t.Apply) and term.function == "exp":
        return t.Apply("exp", _scaled(exponent, term.argument))
    return term if exponent == 1 else term ** Fraction(exponent)


def _scaled(coefficient: Rational, term: t.Term | None) -> t.Term:
    return t.as_term(coefficient) if term is None else term if coefficient == 1 else coefficient * term


def _multiplied(factors: list[t.Term]) -> t.Term | None:
    """The product, with its exponentials joined: apart, they may overflow where together they do not."""
    exponents = [f.argument for f in factors if isinstance(f, t.Apply) and f.function == "exp"]
    if len(exponents) > 1 and len({exponent.shape for exponent in exponents}) == 1:
        factors = [f for f in factors if not (isinstance(f, t.Apply) and f.function == "exp")]
        factors.append(t.Apply("exp", _added(exponents)))
    return t.Mul(tuple(factors)) if len(factors) > 1 else next(iter(factors), None)


def _added(terms: list[t.Term]) -> t.Term:
    return t.Add(tuple(terms)) if len(terms) > 1 else terms[0]
