"""Sets of indices, such as the support vectors. A set is its indicator: a vector of zeros and ones."""

from fractions import Fraction

from verify import terms as t
from verify.notes.inference import symbols
from verify.notes.inference.reader import Reader, Tensor
from verify.notes.inference.sizes import Later
from verify.notes.inference.values import Value
from verify.notes.notation.atoms import shown
from verify.notes.syntax import tree as s

_BITS = (Fraction(0), Fraction(1))


def is_set(r: Reader, node: s.Node) -> bool:
    sets = r.scope.conventions.sets
    return bool(sets) and shown(node).strip("$") in sets and not any(d.sizes for d in r.declarations(shown(node)[1:-1]))


def _indicator(r: Reader, node: s.Node) -> Value:
    name = shown(node).strip("$")
    if (name, 1) not in r.tensors:
        r.tensors[name, 1] = tensor = Tensor(name, (r.size(),), (1,))
        r.facts.append(Later(t.OneOf, tensor.plan, _BITS))
        r.notes[f"a counterexample gives the set ${name}$ by its indicator"] = None
    return Value(r.tensors[name, 1].plan, r.tensors[name, 1].sizes)


def member(r: Reader, index: s.Node, node: s.Node, inside: bool) -> Value:
    """1 if the index is in the set, or else 0; or the opposite."""
    found = symbols.entry(r, _indicator(r, node), (index,), (1,))
    return found if inside else found.with_plan(lambda bit: 1 - bit, found.plan)


def size(r: Reader, node: s.Node) -> Value:
    whole, index = _indicator(r, node), r.bound_variable("k")
    return Value(Later(t.Reduce, "sum", index, t.as_term(1), whole.sizes[0], Later(t.Entry, whole.plan, (index,))))


def restricted(bit: t.Term, prop: t.Relation) -> t.Prop:
    """A relation for the members of a set only, as one for every index, which the prover can add up."""
    gap = bit * (prop.right - prop.left)
    zero = t.Fill(t.as_term(0), gap.shape) if gap.shape else t.as_term(0)
    return t.Relation(prop.sign, zero, gap)


def doubts(r: Reader, statement: t.Prop, premises: list[t.Prop]) -> list[str]:
    """What sets hold is seldom said in formulas. It does not matter only where one set is on both sides."""

    def within(*nodes: t.Node) -> set[str]:
        return {x.name for x in t.free_variables(*nodes) if len(x.shape) == 1} & r.scope.conventions.sets

    used, known = within(statement), within(*premises)
    sided = all(within(side) == used for side in t.children(statement))
    unknown = used if len(used) > 1 else known - used if sided else used ^ known
    return [f"it may rest on which indices are in ${name}$" for name in sorted(unknown)]
