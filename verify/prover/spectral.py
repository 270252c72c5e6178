"""Undo an eigendecomposition or an SVD: cancel QᵀQ, and take an orthogonal Q out of inverses and determinants."""

from functools import reduce
from itertools import product
from typing import Any

from verify import terms as t

_MOST_TERMS = 16

Chain = tuple[tuple[t.Term, ...], tuple[t.Term, ...]]
"""Scalars, and the matrices that they multiply. With no matrix, it is a multiple of the identity."""
Pair = tuple[t.Term, t.Term]
"""Two matrices whose product is the identity."""


def simplified(goal: t.Prop, assumed: tuple[t.Prop, ...]) -> t.Prop:
    """An equivalent goal, which is the same one unless an inverse or a determinant became simpler."""
    pairs: set[Pair] = set()
    for prop in assumed:
        match prop:
            case t.Relation("=", t.MatMul(a, b), t.Identity()) if t.Transpose(a) == b or t.Transpose(b) == a:
                pairs |= {(a, b), (b, a)} if a.shape == b.shape else {(a, b)}
            case t.Is(t.Var() as a, "invertible"):
                pairs |= {(a, t.Inverse(a)), (t.Inverse(a), a)}
    inside = list(t.descendants(goal)) if pairs else []
    bound = {t.variable_of(x) if isinstance(x, t.Derivative) else t.bound_variable(x) for x in inside}
    rewriter = _Rewriter({pair for pair in pairs if bound.isdisjoint(t.free_variables(*pair))})
    changed = rewriter.of(goal) if any(isinstance(x, t.Inverse | t.Det) for x in inside) else goal
    return changed if rewriter.helped else goal


def _turned(matrix: t.Term) -> t.Term:
    if isinstance(matrix, t.Diag):
        return matrix
    return matrix.matrix if isinstance(matrix, t.Transpose) else t.Transpose(matrix)


def _total(chains: list[Chain], size: t.Term) -> t.Term:
    parts = [
        t.Mul((*scalars, reduce(t.MatMul, factors) if factors else t.Identity(size))) for scalars, factors in chains
    ]
    return t.Add(tuple(parts))


class _Rewriter:
    def __init__(self, pairs: set[Pair]) -> None:
        self.pairs, self.helped = pairs, False
        self._variables = {x for pair in pairs for x in t.free_variables(*pair) if x.kind == "real"}

    def of(self, node: Any) -> Any:
        if self._variables.isdisjoint(t.free_variables(node)) or isinstance(node, t.Var):
            return node
        node = t.map_children(node, self.of)
        if isinstance(node, t.Inverse | t.Det):
            return self._conjugated(node) or node
        is_product = isinstance(node, t.MatMul) and len(node.shape) == 2
        return _total(self._chains(node), node.shape[0]) if is_product else node

    def _conjugated(self, node: t.Inverse | t.Det) -> t.Term | None:
        """(QMQ⁻¹)⁻¹ = QM⁻¹Q⁻¹, and det QMQ⁻¹ = det M."""
        chains, shape = self._chains(node.matrix), node.matrix.shape
        ends = {(factors[0], factors[-1]) for _, factors in chains if factors}
        if len(ends) != 1 or (pair := ends.pop()) not in self.pairs or pair[0].shape != shape:
            return None
        inner, self.helped = _total([(scalars, factors[1:-1]) for scalars, factors in chains], shape[0]), True
        return t.Det(inner) if isinstance(node, t.Det) else pair[0] @ t.Inverse(inner) @ pair[1]

    def _chains(self, matrix: t.Term) -> list[Chain]:
        match matrix:
            case t.Identity():
                return [((), ())]
            case t.Add(parts):
                return [chain for part in parts for chain in self._chains(part)]
            case t.Mul(parts) if len(matrices := [part for part in parts if part.shape]) == 1:
                scale = tuple(part for part in parts if not part.shape)
                return [(scale + scalars, factors) for scalars, factors in self._chains(matrices[0])]
            case t.Transpose(inner):
                return [(scalars, tuple(map(_turned, factors[::-1]))) for scalars, factors in self._chains(inner)]
            case t.MatMul(left, right):
                found = list(product(self._chains(left), self._chains(right)))
                if len(found) <= _MOST_TERMS:
                    return [(a[0] + b[0], self._joined(a[1], b[1])) for a, b in found]
        return [((), (matrix,))]

    def _joined(self, left: tuple[t.Term, ...], right: tuple[t.Term, ...]) -> tuple[t.Term, ...]:
        while left and right and (left[-1], right[0]) in self.pairs:
            left, right = left[:-1], right[1:]
        return left + right
