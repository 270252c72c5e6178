"""Tidying hypotheses as terms, before any is brought to normal form."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from verify import terms as t
from verify.prover.conditions import ONE, constant, is_integer


def flattened(props: Iterable[t.Prop]) -> Iterator[t.Prop]:
    """Take conjunctions apart, also under a quantifier or a premise."""
    for prop in props:
        if isinstance(prop, t.And):
            yield from flattened(prop.parts)
        elif isinstance(prop, t.Iff):
            yield from flattened([t.Implies(prop.left, prop.right), t.Implies(prop.right, prop.left)])
        elif isinstance(prop, t.ForAll):
            yield from (t.ForAll(prop.index, prop.low, prop.high, part) for part in flattened([prop.body]))
        elif isinstance(prop, t.Implies):
            yield from (t.Implies(prop.premise, part) for part in flattened([prop.conclusion]))
        else:
            yield prop


def unquantified(prop: t.Prop) -> tuple[list[t.ForAll], t.Prop]:
    quantifiers = []
    while isinstance(prop, t.ForAll):
        quantifiers.append(prop)
        prop = prop.body
    return quantifiers, prop


def _whole(term: t.Term, quantifiers: list[t.ForAll]) -> tuple[t.Var, list[t.Term]] | None:
    """The real variable, and its indices counted from 1, if the term runs through all of it."""
    indices: list[t.Term] = []
    while isinstance(term, t.Entry):
        indices, term = [*term.indices, *indices], term.tensor
    if not (isinstance(term, t.Var) and term.kind == "real") or len(indices) != len(quantifiers):
        return None
    if len({quantifier.index for quantifier in quantifiers}) < len(quantifiers):
        return None
    for index, size, quantifier in zip(indices, term.shape, quantifiers, strict=False):
        spans = [(quantifier.index - quantifier.low, index - ONE), (quantifier.high - quantifier.index, size - index)]
        if any(t.affine(mine - theirs) for mine, theirs in spans):
            return None
    return term, indices


def definition(prop: t.Prop) -> tuple[t.Var, t.Term] | None:
    """A variable and its value, if the hypothesis gives all of it in terms of others."""
    quantifiers, body = unquantified(prop)
    if not (isinstance(body, t.Relation) and body.sign == "="):
        return None
    for side, value in ((body.left, body.right), (body.right, body.left)):
        if not quantifiers and isinstance(side, t.Var) and side.kind != "real":
            if is_integer(value) and side not in t.free_variables(value):
                return side, value
        elif (whole := _whole(side, quantifiers)) is not None and whole[0] not in t.free_variables(value):
            for quantifier, size in reversed(list(zip(quantifiers, whole[0].shape, strict=False))):
                shifted = t.canonical_size(quantifier.index + quantifier.low - ONE)
                value = t.Build(quantifier.index, size, t.substitute(value, {quantifier.index: shifted}))
            return whole[0], value
    return None


def labels(prop: t.Prop) -> tuple[t.Var, tuple[Fraction, ...]] | None:
    """A variable, and the values that the hypothesis allows for each of its entries."""
    quantifiers, body = unquantified(prop)
    if isinstance(body, t.OneOf) and (whole := _whole(body.term, quantifiers)) is not None:
        return whole[0], tuple(sorted(set(body.values)))
    if isinstance(body, t.Relation) and body.sign == "=" and isinstance(body.left, t.Pow):
        whole = _whole(body.left.base, quantifiers)
        if whole is not None and constant(body.left.exponent) == 2 and constant(body.right) == 1:
            return whole[0], (Fraction(-1), Fraction(1))
    return None


def symmetric(prop: t.Prop) -> t.Var | None:
    """A variable that the hypothesis makes symmetric in its last two axes."""
    quantifiers, body = unquantified(prop)
    whole = None
    if isinstance(body, t.Is) and body.quality in ("symmetric", "diagonal", "semidefinite", "definite"):
        whole = _whole(body.matrix, quantifiers)
    elif isinstance(body, t.Relation) and body.sign == "=":
        for side, other in ((body.left, body.right), (body.right, body.left)):
            if isinstance(other, t.Transpose) and other.matrix == side:
                whole = _whole(side, quantifiers)
            elif isinstance(side, t.Entry) and len(side.indices) == len(side.tensor.shape) == 2:
                square = side.tensor.shape[0] == side.tensor.shape[1]
                if square and other == t.Entry(side.tensor, side.indices[::-1]):
                    whole = whole or _whole(side, quantifiers)
    return whole[0] if whole else None


def implied(prop: t.Prop) -> Iterator[t.Prop]:
    """What a hypothesis about matrices gives at once."""
    if isinstance(prop, t.ForAll):
        yield from (t.ForAll(prop.index, prop.low, prop.high, part) for part in implied(prop.body))
    elif isinstance(prop, t.Is) and prop.quality == "full column rank":
        yield t.Is(t.Transpose(prop.matrix) @ prop.matrix, "definite")
        yield from [t.Is(prop.matrix, "invertible")] if len(set(prop.matrix.shape)) == 1 else ()
    elif isinstance(prop, t.Is) and prop.quality == "invertible" and isinstance(prop.matrix, t.MatMul):
        left, right = prop.matrix.left, prop.matrix.right
        if left.shape == right.shape:
            for part in (t.Is(left, "invertible"), t.Is(right, "invertible")):
                yield from (part, *implied(part))
    elif isinstance(prop, t.Relation) and prop.sign == "=":
        for side, other in ((prop.left, prop.right), (prop.right, prop.left)):
            if isinstance(side, t.MatMul) and isinstance(other, t.Identity) and side.left.shape == side.right.shape:
                yield t.Relation("=", side.right @ side.left, other)
                yield t.Relation("=", t.Det(side.left) * t.Det(side.right), ONE)
    elif isinstance(prop, t.Relation) and prop.sign in ("<", "!="):
        for side, other in ((prop.left, prop.right), (prop.right, prop.left)):
            if isinstance(side, t.Det) and constant(other) == 0:
                yield t.Is(side.matrix, "invertible")


def relevant(statement: t.Prop, assumptions: Iterable[t.Prop]) -> tuple[t.Prop, ...]:
    """The assumptions that a chain of shared variables and functions links to the statement."""

    def names(prop: t.Prop) -> set[object]:
        return {*t.free_variables(prop), *(part.name for part in t.descendants(prop) if isinstance(part, t.Call))}

    def links(found: set[object]) -> set[object]:
        return {name for name in found if not isinstance(name, t.Var) or name.kind == "real"} or found

    pool = [(prop, names(prop)) for prop in assumptions]
    reached, before = names(statement), -1
    while len(reached) > before:
        before = len(reached)
        reached = reached.union(*(found for _, found in pool if links(found) & reached))
    return tuple(prop for prop, found in pool if links(found) & reached)
