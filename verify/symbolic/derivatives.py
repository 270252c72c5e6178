"""Working out the derivatives in a term, and writing the result in matrix form.

Nothing here is trusted: the result is returned only if it has the normal form of the term.
"""

from collections.abc import Iterable
from functools import partial

from verify import terms as t
from verify.prover import hypotheses
from verify.prover.conditions import conditions, index_ranges
from verify.prover.context import Context
from verify.prover.lowering import Lowering
from verify.prover.record import Exhausted, Record, Stuck
from verify.symbolic.tidying import tidied
from verify.symbolic.writing import Writer

WORK = 200_000


def derive(term: t.Term, assumptions: Iterable[t.Prop] = ()) -> t.Term | None:
    """An equal term with no derivative in it, wherever the term is defined and has no kink; None if there is none."""
    # Only what needs no condition of its own is used, which covers symmetry, labels and signs.
    known = [prop for prop in hypotheses.flattened(assumptions) if not conditions(prop)]
    known += [*index_ranges(term), *(condition.prop for condition in conditions(term))]
    explicit = any(isinstance(part, t.Stack) for part in t.descendants(term))
    try:
        context = Context(list(hypotheses.flattened(known)), Record(WORK), explicit)
        tensor = context.lowering.tensor(term, {})
        result = Writer(context, term).tensor(tensor)
        candidates = (tidied(result, partial(_familiar, context.lowering, term)), result)
        return next((found for found in candidates if context.holds(t.Relation("=", term, found))), None)
    except (Exhausted, Stuck, RecursionError, t.ShapeError):
        return None


def _familiar(lowering: Lowering, source: t.Term, term: t.Term) -> t.Term | None:
    """The first part of the source that has the normal form of the term, and holds no bound variable."""
    free = set(t.free_variables(source))
    for part in t.descendants(source) if free >= set(t.free_variables(term)) else ():
        if isinstance(part, t.Term) and part.shape == term.shape and free >= set(t.free_variables(part)):
            plain = not any(isinstance(inner, t.Derivative | t.At) for inner in t.descendants(part))
            if plain and not lowering.difference(t.Relation("=", part, term), {}).entry:
                return part
    return None
