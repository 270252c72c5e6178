"""Other ways to write a determinant or an inverse, for the searches to try."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import chain, islice

from verify.prover import axioms, cases, functions, matrices
from verify.prover.facts import Facts
from verify.prover.ideal import ideal_of
from verify.prover.indices import symbol
from verify.prover.polynomial import Atom, Poly, Tensor

MOST_LEMMAS = 4
Cite = Callable[[], bool]
"""Notes the rule or the axiom, once the rewriting has led to a proof."""


def rewritten(facts: Facts, poly: Poly, is_invertible: Callable[[Tensor], bool]) -> Iterator[tuple[Poly, Cite]]:
    """Equal polynomials, each with one determinant written in another way."""
    record = facts.algebra.record
    for atom in (atom for atom in cases.atoms_within(poly) if atom.kind == "det"):
        (matrix,) = facts.algebra.bodies(atom)
        for value in chain(_inverse_taken_out(facts, matrix), _inverse_taken_out(facts, matrix.transposed)):
            yield functions.replaced(poly, atom, value), partial(record.rule, matrices.PRODUCT_OF_DETERMINANTS)
        negated = matrices.determinant(matrix.with_entry(-matrix.entry))
        if any(other != atom and other.head in poly.heads for other in negated.atoms if other.kind == "det"):
            value = negated * functions.integer_power(-facts.algebra.one, matrix.sizes[0])
            yield functions.replaced(poly, atom, value), partial(record.rule, "det(−A) = (−1)ⁿ det A")
        for value in islice(_by_lemma(facts, matrix, is_invertible), MOST_LEMMAS):
            yield functions.replaced(poly, atom, value), partial(record.axiom, axioms.SYLVESTER)


def _product(facts: Facts, *factors: Tensor) -> Tensor:
    product = reduce(matrices.matmul, factors)
    return product.with_entry(ideal_of(facts).remainder(product.entry))


def _by_lemma(facts: Facts, matrix: Tensor, is_invertible: Callable[[Tensor], bool]) -> Iterator[Poly]:
    """det(A + UV) = det A · det(I + VA⁻¹U)."""
    for part in matrix.entry.parts():
        rest = matrix.with_entry(matrix.entry - part)
        if rest.entry and is_invertible(rest):
            for u, v in matrices.products(matrix.with_entry(part)):
                inner = _product(facts, v, matrices.inverse(rest), u)
                unit = matrices.identity(facts.algebra, inner.sizes[0]).at(*map(symbol, inner.axes))
                yield matrices.determinant(rest) * matrices.determinant(inner.with_entry(inner.entry + unit))


def _inverse_taken_out(facts: Facts, matrix: Tensor) -> Iterator[Poly]:
    """det M = det(PMP⁻¹) = det(PM)/det P, where that rids M of P⁻¹."""
    for known in facts.qualities:
        if known.quality == "invertible" and known.is_plain and known.matrix.sizes == matrix.sizes:
            p, inverse = known.matrix, matrices.inverse(known.matrix)
            inverted = {head for head in inverse.entry.heads - p.entry.heads if head.kind == "inverse"}
            ways = [(p, matrix, inverse), (inverse, matrix, p), (p, matrix), (matrix, p)]
            for factors in ways if inverted & matrix.entry.heads else ():
                product = _product(facts, *factors)
                if product.entry and product.entry.heads.isdisjoint(inverted):
                    yield matrices.determinant(product) * functions.power(matrices.determinant(p), len(factors) - 3)


def inverses_split(poly: Poly) -> Poly:
    """(UV)⁻¹ = V⁻¹U⁻¹ throughout, where U and V are square. They are then invertible, since UV is."""
    algebra = poly.algebra

    def split(atom: Atom) -> Poly | None:
        if atom.kind == "inverse":
            (matrix,) = algebra.bodies(atom)
            for u, v in matrices.products(matrix):
                if u.sizes == matrix.sizes:
                    return inverses_split(matrices.matmul(matrices.inverse(v), matrices.inverse(u)).at(*atom.own))
        return None

    single = {head for head in poly.heads if head.kind == "inverse" and len(head.bodies[0].entry) == 1}
    return functions.rebuilt(poly, split, single) if single and not algebra.guarded else poly
