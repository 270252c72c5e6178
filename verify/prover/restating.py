"""Goals from which a goal follows, read off its form as a term."""

from collections.abc import Iterator

from verify import terms as t
from verify.prover import hypotheses
from verify.prover.conditions import ZERO, constant, is_integer, negation, zero_like

Assumed = tuple[t.Prop, ...]


def excess(relation: t.Relation) -> t.Term | None:
    """Right less left, where that needs no subtraction."""
    if constant(relation.left) == 0:
        return relation.right
    if isinstance(relation.right, t.Add) and relation.left in relation.right.terms:
        rest = list(relation.right.terms)
        rest.remove(relation.left)
        return t.Add(tuple(rest)) if rest else None
    return None


def sufficient(term: t.Term) -> list[t.Prop] | None:
    """Goals about its parts that make a scalar non-negative."""
    if isinstance(term, t.Add | t.Mul):
        parts = term.terms if isinstance(term, t.Add) else term.factors
        negative = any((constant(part) or 0) < 0 for part in parts)
        return None if negative else [t.Relation("<=", ZERO, part) for part in parts]
    if isinstance(term, t.Reduce) and term.operation in ("sum", "prod"):
        return [t.ForAll(term.index, term.low, term.high, t.Relation("<=", ZERO, term.body))]
    if isinstance(term, t.Pow):
        power = constant(term.exponent)
        return [] if power is not None and power % 2 != 1 else [t.Relation("<=", ZERO, term.base)]
    if isinstance(term, t.Extreme) and term.which == "max" and ZERO in term.terms:
        return []
    squared = isinstance(term, t.MatMul) and term.left == term.right
    return [] if squared or isinstance(term, t.Norm) or (constant(term) or -1) >= 0 else None


def restatements(goal: t.Prop, assumed: Assumed) -> Iterator[tuple[t.Prop, str]]:
    """Goals from which this one follows."""
    if isinstance(goal, t.Is) and goal.quality in ("invertible", "full column rank"):
        matrix = goal.matrix
        if goal.quality == "invertible":
            yield t.Relation("!=", t.Det(matrix), ZERO), "a matrix is invertible if its determinant is not 0"
        v = t.fresh(t.Var("v", matrix.shape[1:]), goal, *assumed)
        trivial = t.Implies(t.Relation("=", matrix @ v, zero_like(matrix @ v)), t.Relation("=", v, zero_like(v)))
        yield trivial, "a matrix has full column rank if only 0 is in its null space"
        yield (
            t.Is(t.Transpose(matrix) @ matrix, "definite"),
            "a matrix has full column rank if its Gram matrix is definite",
        )
    elif isinstance(goal, t.Relation) and goal.sign == "=":
        if goal.left.shape and any(isinstance(prop, t.Relation) and prop.sign == "=" for prop in assumed):
            yield t.Relation("=", t.Norm(goal.left - goal.right) ** 2, ZERO), "only 0 has length 0"
        if any(
            isinstance(prop, t.Relation) and prop.sign in ("<", "<=") and not is_integer(prop.left - prop.right)
            for _, prop in map(hypotheses.unquantified, assumed)
            if isinstance(prop, t.Relation) and not prop.left.shape
        ):
            yield (
                t.And((t.Relation("<=", goal.left, goal.right), t.Relation("<=", goal.right, goal.left))),
                "each side bounds the other",
            )
    elif isinstance(goal, t.Relation) and goal.sign == "<" and not goal.left.shape:
        weak = t.Relation("<=", goal.left, goal.right)
        yield t.And((weak, t.Relation("!=", goal.left, goal.right))), "at most, and not equal"
    yield from _without_inverse(goal, assumed)
    if isinstance(goal, t.Relation) and (opposite := negation(goal)) is not None:
        for prop in assumed:
            if isinstance(prop, t.Relation) and goal.sign == prop.sign == "!=":
                yield t.Implies(opposite, t.Relation("=", prop.left, prop.right)), "contraposition"
        if not goal.left.shape and goal.sign != "=" and assumed:
            yield t.Implies(opposite, t.Relation("<", ZERO, ZERO)), "contradiction"


def _without_inverse(goal: t.Prop, assumed: Assumed) -> Iterator[tuple[t.Prop, str]]:
    """An inequality that holds M⁻¹, in coordinates where it holds M."""
    inverted = dict.fromkeys(part.matrix for part in t.descendants(goal) if isinstance(part, t.Inverse))
    for matrix in (matrix for matrix in inverted if t.Is(matrix, "invertible") in assumed):
        if isinstance(goal, t.Is) and "definite" in goal.quality and goal.matrix.shape == matrix.shape:
            congruent = t.Transpose(matrix) @ goal.matrix @ matrix
            yield t.Is(congruent, goal.quality), "MᵀGM is semidefinite only if G is, for an invertible M"
        elif isinstance(goal, t.Relation) and goal.sign in ("<", "<="):
            for vector in t.free_variables(goal):
                if vector.shape == matrix.shape[:1] and vector not in t.free_variables(*assumed):
                    yield t.substitute(goal, {vector: matrix @ vector}), "every vector is Mv, for an invertible M"
