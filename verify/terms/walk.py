"""Walking over terms and propositions, with care for bound variables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar, cast

from verify.terms.claims import ForAll
from verify.terms.nodes import At, Build, Derivative, Entry, Reduce, Term, Var
from verify.terms.tree import Prop, Tree, slots

Node = Term | Prop
AnyNode = TypeVar("AnyNode", Term, Prop)


def children(node: Node) -> Iterator[Node]:
    """The direct parts of a node, its sizes and its bound variable included."""
    return iter(_children(node))


def _children(node: Node) -> tuple[Node, ...]:
    known = node.__dict__
    if "_children" not in known:
        values = (known[name] for name in slots(node.__class__))
        parts = (part for value in values for part in (value if isinstance(value, tuple) else (value,)))
        known["_children"] = tuple(part for part in parts if isinstance(part, Tree))
    return known["_children"]


def descendants(node: Node) -> Iterator[Node]:
    """The node and all that is below it, parents first. A part that is shared comes once."""
    seen: set[int] = set()
    pending = [node]
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            pending.extend(reversed(_children(node)))


def map_children(node: AnyNode, change: Callable[[Any], Any]) -> AnyNode:
    """A copy of the node with `change` applied to each direct part."""

    def changed(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Tree) else value

    kind: Any = node.__class__
    return kind(*[changed(getattr(node, name)) for name in slots(kind)])


def replaced(node: Any, new: Mapping[Any, Term]) -> Any:
    """Put terms in place of parts. Unlike a substitution, this minds no binding, and comes before any derivative."""
    return new[node] if node in new else map_children(node, lambda part: replaced(part, new)) if new else node


def bound_variable(node: Node) -> Var | None:
    """The variable that a node binds in its `body`."""
    if isinstance(node, Reduce | Build | ForAll):
        return node.index
    return node.variable if isinstance(node, At) else None


def variable_of(derivative: Derivative) -> Var:
    """The variable, or the variable of the entry, in which a derivative is taken."""
    return cast(Var, derivative.wrt.tensor if isinstance(derivative.wrt, Entry) else derivative.wrt)


def free_variables(*nodes: Node) -> tuple[Var, ...]:
    """The free variables in order of appearance, each after the sizes in its shape."""
    if len(nodes) == 1:
        return _free(nodes[0])
    return tuple(dict.fromkeys(variable for node in nodes for variable in _free(node)))


def _free(node: Node) -> tuple[Var, ...]:
    # Kept on the node: definitions are substituted, so one part is often shared many times over.
    if "_free" not in node.__dict__:
        bound = bound_variable(node)
        if bound is None:
            found = free_variables(*children(node)) + ((node,) if isinstance(node, Var) else ())
        else:
            outside = [getattr(node, name) for name in slots(node.__class__) if name not in _SCOPED]
            found = free_variables(*(part for part in outside if isinstance(part, Node)), *bound.sizes)
            found += tuple(v for v in _free(cast(Any, node).body) if v != bound and v not in found)
        node.__dict__["_free"] = found
    return node.__dict__["_free"]


_SCOPED = ("index", "variable", "body")


def fresh(like: Var, *near: Node) -> Var:
    """A variable of the same kind and shape, with a name that none of `near` uses, bound or free."""
    taken = {part.name for node in near for part in descendants(node) if isinstance(part, Var)}
    spare = "ijklpqrs" if like.kind == "index" else ""
    names = (spare[n] if n < len(spare) else like.name + "'" * (n - len(spare) + 1) for n in count())
    return like if like.name not in taken else replace(like, name=next(name for name in names if name not in taken))


def substitute(node: AnyNode, values: Mapping[Var, Term]) -> AnyNode:
    """Put terms in place of free variables, all at once.

    Bound variables are renamed where they would capture. A derivative is taken before the values go in: so putting
    y for x in ∇ₓf(x) gives the gradient at y, and putting x for z in ∇ₓk(x, z) differentiates one argument only.
    """
    return cast(AnyNode, _substitute(node, values))


def _substitute(node: Any, values: Mapping[Var, Term]) -> Any:
    values = {variable: values[variable] for variable in _free(node) if values.get(variable, variable) != variable}
    if not values:
        return node
    if isinstance(node, Var) and node in values:
        return values[node]
    incoming = free_variables(*values.values())
    if isinstance(node, Derivative) and (variable_of(node) in values or _captures(node, values)):
        variable = variable_of(node)
        inner = fresh(variable, node, *values.values())
        return _substitute(At(_rename(node, variable, inner), inner, variable), values)
    bound = bound_variable(node)
    if bound is not None and (bound in values or bound in incoming):
        renamed = fresh(bound, node, *values, *values.values())
        slot = "variable" if isinstance(node, At) else "index"
        node = replace(node, **{slot: renamed, "body": _rename(node.body, bound, renamed)})
    return map_children(node, lambda part: _substitute(part, values))


def _captures(derivative: Derivative, values: Mapping[Var, Term]) -> bool:
    return variable_of(derivative) in free_variables(*values.values())


def _rename(node: Any, old: Var, new: Var) -> Any:
    """Rename every occurrence, bound or free, to a name that is not in use."""
    if isinstance(node, Var) and node == old:
        return new
    return map_children(node, lambda part: _rename(part, old, new)) if old in _free(node) else node
