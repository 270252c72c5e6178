"""A second look at a counterexample, which may break a condition that the page gives in words or in another place.

A step that a sign, a factor, a transpose or an index would mend is a slip, whatever else would make it true. Any other
false step may be one that uses a condition, for that is how terms vanish from a derivation.
"""

import re
from collections.abc import Iterator
from itertools import combinations, islice, pairwise, product

from verify import terms as t
from verify.findings import Repair
from verify.notes.inference.readings import Reading
from verify.notes.judging.excuses import has, quantities
from verify.notes.judging.rescues import holding_under
from verify.notes.judging.trial import Outcome
from verify.notes.notation.atoms import call_at, factors, is_letter, letter_of, names, walk
from verify.notes.scope import Condition, Scope
from verify.notes.syntax import tree as s
from verify.notes.wording.hints import Hint

_MOST_OFFERS = 40
_BASES = ("U", "V", "Q")
_RESIDUALS = ("e", "r", r"\epsilon", r"\varepsilon")
_ONE, _ZERO = t.as_term(1), t.as_term(0)
_SLIP = re.compile(r"\b(?:sign|factors?|transposed?|order|index|indices|wrong way|power|square|start at|end at)\b")

_Offer = tuple[t.Prop, ...]


def is_slip(repair: Repair | None) -> bool:
    return repair is not None and not repair.message.startswith("true if") and bool(_SLIP.search(repair.message))


def is_scaled(repair: Repair | None) -> bool:
    """Whether a whole side is off by a sign or a factor."""
    return repair is not None and repair.message.startswith(("the sign is wrong", "off by a factor"))


def under_hints(reading: Reading, hints: frozenset[Hint]) -> Outcome | None:
    """The step under the first condition, of the kinds that the words hint at, that makes it hold."""
    statement = reading.claim.statement
    moving = {t.variable_of(part) for part in t.descendants(statement) if isinstance(part, t.Derivative)}
    variables = [v for v in t.free_variables(statement) if v.kind == "real" and v.shape and v not in moving]
    offers = (offer for hint, found in _OFFERS.items() if hint in hints for offer in found(variables))
    return next(filter(None, (holding_under(reading, offer) for offer in islice(offers, _MOST_OFFERS))), None)


def lost_symbols(reading: Reading, unknowns: frozenset[str]) -> frozenset[str]:
    """The symbols that stand on the left only, and of which the page has said nothing.

    A derivative rightly loses symbols. A solution may lose the other unknowns, which can be normalised away.
    """
    match reading.claim.statement:
        case t.Relation("=", left, right) if not has(t.Derivative, left, right):
            lost = quantities(left) - quantities(right) - quantities(*reading.facts)
        case t.Implies(premise, conclusion):
            lost = (quantities(premise) - quantities(conclusion)) & unknowns
        case _:
            return frozenset()
    return frozenset(name for name in lost if _is_undeclared(name, reading))


def stacked_symbols(reading: Reading, condition: Condition, scope: Scope) -> frozenset[str]:
    """Where a sum gives way to vectors, the x that stands for all the xᵢ at once, in a way that is not said."""
    match reading.stated:
        case t.Relation("=", left, right) if has(t.Reduce | t.Build, left) and not has(t.Reduce, right):
            before = t.free_variables(left)
            new = {v.name for v in t.free_variables(right) if v.kind == "real" and v not in before}
            new |= _bare_arguments(condition.trees[-1], scope) - _bare_arguments(condition.trees[0], scope)
            return frozenset(name for name in new & quantities(left) if _is_undeclared(name, reading))
    return frozenset()


def _bare_arguments(tree: s.Node, scope: Scope) -> set[str]:
    """The x of h(x), for a function that the page defines."""
    calls = (call_at(pair) for node in walk(tree) for pair in pairwise(factors(node)))
    defined = (call for call in calls if call and scope.definition(call.head, called=True))
    return names(*(argument for call in defined for argument in call.arguments if is_letter(argument)))


def _is_undeclared(name: str, reading: Reading) -> bool:
    return any(letter_of(key[0]) == letter_of(name) for key in reading.kinds)


def _equal(term: t.Term, value: t.Term) -> t.Prop:
    return t.Relation("=", term, t.Fill(value, term.shape) if term.shape and not value.shape else value)


def _total(term: t.Term) -> t.Term:
    index = t.Var("i", kind="index")
    return t.Reduce("sum", index, _ONE, term.shape[0], t.Entry(term, (index,)))


def _ranked(variables: list[t.Var], rank: int) -> list[t.Var]:
    return [variable for variable in variables if len(variable.shape) == rank]


def _squares(variables: list[t.Var]) -> list[t.Var]:
    return [v for v in _ranked(variables, 2) if v.shape[0] == v.shape[1] and not v.family]


def _symmetric(variables: list[t.Var]) -> Iterator[_Offer]:
    squares = _squares(variables)
    yield from ((t.Is(matrix, "symmetric"),) for matrix in squares)
    if len(squares) > 1:
        yield tuple(t.Is(matrix, "symmetric") for matrix in squares)
    for matrix in squares:
        yield t.Is(matrix, "symmetric"), _equal(matrix @ matrix, matrix)
        yield (t.Is(matrix, "diagonal"),)


def _unit(variables: list[t.Var]) -> Iterator[_Offer]:
    for vector in _ranked(variables, 1):
        yield (_equal(vector @ vector, _ONE),)
        yield (_equal(_total(vector), _ONE),)
        yield (_equal(vector @ vector, vector.shape[0]),)
    index = t.Var("i", kind="index")
    for family in (matrix for matrix in _ranked(variables, 2) if matrix.family):
        member = t.Entry(family, (index,))
        yield (t.ForAll(index, _ONE, family.shape[0], _equal(member @ member, _ONE)),)


def _centred(variables: list[t.Var]) -> Iterator[_Offer]:
    data = [variable for variable in variables if len(variable.shape) < 3]
    yield from ((_equal(_total(variable), _ZERO),) for variable in data)
    yield from ((_equal(_total(a), _ZERO), _equal(_total(b), _ZERO)) for a, b in combinations(data, 2))


def _orthogonal(variables: list[t.Var]) -> Iterator[_Offer]:
    """Data are not orthogonal to targets or to weights: a cross term that is lost there is a slip."""
    matrices, vectors = _ranked(variables, 2), _ranked(variables, 1)
    for matrix in matrices:
        yield (_equal(t.Transpose(matrix) @ matrix, t.Identity(matrix.shape[1])),)
        yield (_equal(matrix @ t.Transpose(matrix), t.Identity(matrix.shape[0])),)
    yield from ((_equal(u @ v, _ZERO),) for u, v in combinations(vectors, 2) if u.shape == v.shape)
    for matrix, vector in product(matrices, vectors):
        usual = letter_of(matrix.name) in _BASES or letter_of(vector.name) in _RESIDUALS
        if usual and matrix.shape[0] == vector.shape[0]:
            yield (_equal(t.Transpose(matrix) @ vector, _ZERO),)


def _commuting(variables: list[t.Var]) -> Iterator[_Offer]:
    yield from ((_equal(a @ b, b @ a),) for a, b in combinations(_squares(variables), 2) if a.shape == b.shape)


_OFFERS = {
    "symmetric": _symmetric,
    "centred": _centred,
    "unit": _unit,
    "orthogonal": _orthogonal,
    "commuting": _commuting,
}
