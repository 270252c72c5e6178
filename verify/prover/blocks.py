"""Inverses and determinants of matrices of two by two blocks."""

from collections.abc import Iterator

from verify import terms as t
from verify.prover.conditions import ZERO

Blocks = tuple[t.Term, t.Term, t.Term, t.Term]


def _plain(block: t.Term) -> t.Term:
    return block.matrix if isinstance(block, t.Transpose) else t.Transpose(block)


def _blocks(matrix: t.Term) -> Blocks | None:
    """A, B, C and D of [A B; C D], where A and D are square."""
    match matrix:
        case t.Concat((t.Transpose(t.Concat((a, b))), t.Transpose(t.Concat((c, d))))):
            a, b, c, d = map(_plain, (a, b, c, d))
            (n, m) = b.shape
            return (a, b, c, d) if (a.shape, c.shape, d.shape) == ((n, n), (m, n), (m, m)) else None
    return None


def _is_zero(block: t.Term) -> bool:
    return (
        _is_zero(block.matrix) if isinstance(block, t.Transpose) else isinstance(block, t.Fill) and block.value == ZERO
    )


def restatements(goal: t.Prop, assumed: tuple[t.Prop, ...]) -> Iterator[tuple[t.Prop, str]]:
    """Goals from which this one follows. Each brings in no inverse but of what is assumed invertible."""
    if isinstance(goal, t.Relation) and goal.sign == "=":
        for side, other in ((goal.left, goal.right), (goal.right, goal.left)):
            match side, other:
                case (t.Inverse(left), right) | (t.MatMul(left, right), t.Identity()):
                    first, second = _blocks(left), _blocks(right)
                    if first and second and first[1].shape == second[1].shape:
                        yield _inverts(first, second), "multiply out the blocks"
    inside = list(t.descendants(goal))
    if not any(isinstance(x, t.Derivative) or t.bound_variable(x) for x in inside):
        for node in inside:
            for value in _determinants(node.matrix, assumed) if isinstance(node, t.Det) else ():
                yield t.replaced(goal, {node: value}), "Schur's formula for the determinant of blocks"


def _inverts(first: Blocks, second: Blocks) -> t.Prop:
    (a, b, c, d), (e, f, g, h) = first, second
    products = (a @ e + b @ g, a @ f + b @ h, c @ e + d @ g, c @ f + d @ h)
    wanted = (t.Identity(a.shape[0]), t.Fill(ZERO, b.shape), t.Fill(ZERO, c.shape), t.Identity(d.shape[0]))
    return t.And(tuple(t.Relation("=", *pair) for pair in zip(products, wanted, strict=True)))


def _determinants(matrix: t.Term, assumed: tuple[t.Prop, ...]) -> Iterator[t.Term]:
    if (found := _blocks(matrix)) is None:
        return
    a, b, c, d = found
    if _is_zero(b) or _is_zero(c):
        yield t.Det(a) * t.Det(d)
    for pivot, before, after, rest in ((a, c, b, d), (d, b, c, a)):
        if isinstance(pivot, t.Identity) or {t.Is(pivot, "invertible"), t.Is(pivot, "definite")} & set(assumed):
            yield t.Det(pivot) * t.Det(rest - before @ t.Inverse(pivot) @ after)
