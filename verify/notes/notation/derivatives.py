"""Recognise the spellings of a derivative."""

from dataclasses import dataclass

from verify.notes.notation.atoms import Atom, factors, integer, unbracketed, unraised, walk
from verify.notes.syntax import tree as s

_PARTIAL, _NABLA, _D = s.Mark("partial"), s.Mark("nabla"), Atom("d")


@dataclass(frozen=True)
class Operator:
    variables: tuple[s.Node | None, ...]
    """In the order in which they are taken. `None` is a variable left unsaid; there are none if they are garbled."""
    operand: tuple[s.Node, ...] = ()
    """The factors above the line, if what is differentiated stands there."""
    nabla: bool = False


def operator_of(node: s.Node) -> Operator | None:
    if isinstance(node, s.Fraction):
        return _leibniz(factors(node.numerator), factors(node.denominator))
    base, sub, sup = (node.base, node.sub, node.sup) if isinstance(node, s.Script) else (node, None, None)
    if isinstance(base, s.Script) and base.base in (_NABLA, _PARTIAL):
        sub, sup = sub or base.sub, sup or base.sup
        base = base.base
    if base != _NABLA and (base != _PARTIAL or sub is None):
        return None
    order = 1 if sup is None else integer(sup)
    if isinstance(sub, s.Product) and order == 2 and len(sub.factors) == 2:
        return Operator(sub.factors, nabla=True)
    return Operator((sub,) * order if order in (1, 2) else (), nabla=base == _NABLA)


def _leibniz(top: tuple[s.Node, ...], bottom: tuple[s.Node, ...]) -> Operator | None:
    mark, order = unraised(top[0])
    if mark == _PARTIAL and not order and len(bottom) == 1 and isinstance(bottom[0], Atom):
        bottom = (_PARTIAL, *bottom)  # The second ∂ is left out.
    if mark not in (_PARTIAL, _D) or unraised(bottom[0])[0] not in (_PARTIAL, _D) or len(bottom) < 2:
        return None
    variables: list[s.Node] = []
    for sign, variable in zip(bottom[::2], bottom[1::2], strict=False):
        base, raised = unraised(variable)
        repeats = (integer(raised[-1]) if raised and order else None) or integer(next(iter(unraised(sign)[1]), None))
        variables += [base if raised and order else variable] * repeats if repeats and repeats <= 4 else [variable]
    marked = all(unraised(sign)[0] in (_PARTIAL, _D) for sign in bottom[::2]) and not len(bottom) % 2
    complete = marked and len(variables) == (integer(order[0]) if order else len(variables))
    return Operator(tuple(variables) if complete else (), top[1:])


def has_derivative(node: s.Node) -> bool:
    return any(operator_of(part) or (isinstance(part, s.Product) and _has_primed_call(part)) for part in walk(node))


def _has_primed_call(node: s.Product) -> bool:
    pairs = zip(node.factors, node.factors[1:], strict=False)
    return any(isinstance(a, Atom) and a.name.endswith("'") and isinstance(b, s.Bracket) for a, b in pairs)


def variables_of(node: s.Node) -> list[Atom]:
    """The symbols in which the derivatives in a tree say that they are taken."""
    operators = filter(None, map(operator_of, walk(node)))
    found = (
        unraised(unbracketed(variable))[0] for operator in operators for variable in operator.variables if variable
    )
    return [variable for variable in found if isinstance(variable, Atom)]
