"""The declarations, definitions and conditions that the properties in a parsed clause stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from verify.notes.declarations import membership
from verify.notes.notation.atoms import (
    TOP,
    Atom,
    Run,
    atoms,
    bracketed,
    call_at,
    factors,
    integer,
    items,
    names,
    unraised,
)
from verify.notes.notation.letters import usually
from verify.notes.notation.normalise import counted
from verify.notes.scope import Condition, Declaration, Definition, Has, Holds, Scope, Span, Trait
from verify.notes.syntax import tree as s
from verify.notes.wording import spectra, traits
from verify.notes.wording.clauses import dimensions
from verify.notes.wording.sentences import Mention, Sentence

Properties = dict[str, tuple[s.Node, ...]]

_ZERO, _ONE, _IDENTITY = s.Number("0"), s.Number("1"), Atom("I")
_SIGNS = {"positive": ">", "non-negative": ">=", "negative": "<", "non-positive": "<=", "nonzero": "!="}


@dataclass
class Said:
    declarations: list[Declaration] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    members: dict[str, str] = field(default_factory=dict)
    supposed: list[Condition] = field(default_factory=list)
    """What the words suggest, and do not give."""
    spectra: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)


def said_of(mention: Mention, scope: Scope) -> Said:
    said, has = Said(), {known.name: known.objects for known in mention.properties}
    signs = [sign.kind for sign in mention.chain.signs]
    sided = not mention.statement.arrows and all(
        x.kind in ("in", "=", ":=", ">", ">=", "!=") for x in mention.chain.signs
    )
    if (
        len(mention.subjects) == 2
        and has.keys() & {"orthogonal", "orthonormal"}
        and not any(x.capital for x in atoms(mention.tree))
    ):
        said.conditions.append(Holds("=", s.Bracket("<", tuple(mention.subjects), ">"), _ZERO))
    spaces = [s.Bracket("{", has["values"], "}")] if "values" in has else has.get("in", ())
    if spaces and (declared_in := membership(mention.tree, spaces[0], scope)):
        said.declarations, said.conditions = declared_in.declarations, declared_in.conditions
    said.conditions += traits.of_words(mention.subjects, has) if sided or "sim" in signs else ()
    if "svd" in has and len(run := factors(mention.trees[-1])) == 3 and isinstance(run[1], Atom):
        said.conditions.append(Holds(">=", replace(run[1], lower=(Atom("i"),) * 2), _ZERO))
    if "convex" in has and isinstance(function := factors(mention.tree)[0], Atom):
        unknown = not scope.definitions[function.name] and "=" not in signs and usually(function.name, "function")
        said.conditions += [Trait("convex", function)] if unknown else []
        said.doubted |= set() if unknown else {function.name}
    for node in mention.subjects if has and sided else ():
        subject = node.body if isinstance(node, Run) else node
        declared = scope.declaration(subject) if isinstance(subject, Atom) else None
        if isinstance(subject, Atom) and subject.name != "I":
            fresh = _declaration(node, has, mention, scope)
            if fresh and (mention.stated or any(fresh.sizes)) and not (declared and declared.section == scope.section):
                said.declarations.append(declared := fresh)
            elif declared and "row" in has:
                said.declarations.append(replace(declared, row=True))
            _define(said, subject, has, scope)
        if (call := call_at(factors(subject))) and len(scope.results.get(call.head.name, ())) == 2:
            said.conditions += of_matrix(subject, has, scope.results[call.head.name])
        found = spectra.factored(node, has, scope, declared.sizes if declared else ())
        said.declarations += found.declarations
        said.definitions += found.definitions
        said.conditions += [*found.conditions, *spectra.of_triangle(subject, has)]
        said.spectra |= {d.atom.name for d in found.declarations if d.atom.indices}
        said.supposed += found.supposed
        said.doubted |= set() if found.understood else names(node, *(x for objects in has.values() for x in objects))
        matrix = len(declared.sizes) == 2 if declared else _may_be_matrix(subject, has)
        if matrix and not call_at(factors(subject)):
            said.conditions += of_matrix(subject, has, declared.sizes if declared else (None, None))
        else:
            said.conditions += _of_entries(subject, has)
    return said


def _declaration(node: s.Node, has: Properties, mention: Mention, scope: Scope) -> Declaration | None:
    atom = node.body if isinstance(node, Run) else node
    assert isinstance(atom, Atom)
    sizes: tuple[s.Node | None, ...] = tuple(x for size in has.get("size", ()) for x in dimensions(size) or (size,))
    if not sizes and not has.keys() & {"scalar", "positive integer", "random variable"}:
        if not has.keys() & {"matrix", "vector"}:
            return None
        sizes = (None, None) if "matrix" in has else (None,)
    spans = [(node.low, node.high)] if isinstance(node, Run) else [scope.spans.get(_name(i)) for i in atom.indices]
    from_one = [sign.kind for sign in mention.chain.signs] == [">="] and (integer(mention.trees[1]) or 0) > 0
    whole = "positive integer" in has or (from_one and "integer" in mention.gap + mention.tail)
    return Declaration(atom, sizes, scope.section, tuple(spans), whole, "row" in has or scope.conventions.rows)


def _may_be_matrix(subject: s.Node, has: Properties) -> bool:
    signed = has.keys() & _SIGNS.keys() and "matrix" not in has and usually(_name(subject), "scalar")
    return any(atom.capital for atom in atoms(subject)) and "scalar" not in has and not signed


def _name(node: s.Node) -> str:
    return node.name if isinstance(node, Atom) else ""


def _define(said: Said, subject: Atom, has: Properties, scope: Scope) -> None:
    def define(head: Atom, body: s.Node, parameters: tuple[s.Node, ...] | None = None) -> None:
        said.definitions.append(Definition(head, parameters, body, True, scope.section))

    ones, named = s.Number("1", "bold"), has.keys() & {"sigmoid", "softmax"}
    if subject.indices:
        return
    if "identity" in has:
        define(subject, _IDENTITY)
    elif "ones" in has:
        define(subject, s.Product((ones, _turned(ones))) if "matrix" in has else ones)
    elif named and "vector" not in has:
        define(subject, s.Product((s.Name(named.pop()), bracketed(Atom("a")))), (Atom("a"),))
    elif "diagonal" in has and "diagonal entries" in has:
        (diagonal,) = has["diagonal entries"]
        listed = s.Bracket("(", diagonal.items, ")") if isinstance(diagonal, s.Listing) else diagonal
        define(subject, s.Product((s.Name("diag"), bracketed(listed.bare if isinstance(listed, Atom) else listed))))
    for which in has.keys() & {"rows", "columns"}:
        run = next((item for item in items(has[which][0]) if isinstance(item, Run)), None)
        member, raised = unraised(run.body if run else has[which][0])
        if isinstance(member, Atom) and len(member.indices) == 1 and isinstance(member.indices[0], Atom):
            row = s.Script(bracketed(subject if which == "rows" else _turned(subject)), member.indices[0])
            known = scope.declaration(member)
            define(member, _turned(row) if which == "rows" and not raised and known and known.row else row)
            said.members[subject.name] = which


def _turned(node: s.Node) -> s.Node:
    return s.Script(node if isinstance(node, Atom | s.Number) else bracketed(node), None, TOP)


def of_matrix(matrix: s.Node, has: Properties, sizes: tuple[s.Node | None, ...]) -> Iterator[Condition]:
    grouped, turned = matrix if isinstance(matrix, Atom) else bracketed(matrix), _turned(matrix)
    negated, determinant = s.Sum((("-", grouped),)), s.Product((s.Name("det"), bracketed(matrix)))
    square, rank = sizes[0] is not None and sizes[0] == sizes[1], has.get("rank", (_ZERO,))[0]
    columns, rows = (Holds("=", s.Product(pair), _IDENTITY) for pair in ((turned, grouped), (grouped, turned)))
    idempotent = Holds("=", s.Product((grouped, grouped)), matrix)
    meanings: dict[str, tuple[Condition, ...]] = {
        **{name: (Has(matrix, name),) for name in ("symmetric", "semidefinite", "definite", "invertible", "diagonal")},
        **{f"{name} entries": (Holds(sign, _entry(grouped), _ZERO),) for name, sign in _SIGNS.items()},
        **dict.fromkeys(("orthogonal", "orthonormal"), (columns, rows) if square or not sizes[0] else (columns,)),
        "skew-symmetric": (Holds("=", turned, negated),),
        "asymmetric": (Holds("!=", turned, matrix),),
        "gram": (Has(matrix, "symmetric"), Has(matrix, "semidefinite")),
        "negative semidefinite": (Has(negated, "semidefinite"),),
        "negative definite": (Has(negated, "definite"),),
        "singular": (Holds("=", determinant, _ZERO),),
        "positive determinant": (Holds(">", determinant, _ZERO),),
        "full column rank": (Has(matrix, "full column rank"),),
        "full row rank": (Has(turned, "full column rank"),),
        "full rank": (Has(matrix, "invertible" if square else "full column rank"),),
        "rank": tuple(
            Has(x, "full column rank") for x, size in zip((turned, matrix), sizes, strict=True) if size == rank
        ),
        "orthonormal columns": (columns,),
        "orthonormal rows": (rows,),
        "idempotent": (idempotent,),
        "orthogonal projection": (Has(matrix, "symmetric"), idempotent),
        "nonzero": (Holds("!=", matrix, _ZERO),),
    }
    yield from dict.fromkeys(condition for name in has if "beside" not in has for condition in meanings.get(name, ()))


def _entry(matrix: s.Node) -> s.Node:
    indices = (Atom("i"), Atom("j"))
    return replace(matrix, lower=indices) if isinstance(matrix, Atom) else s.Script(matrix, s.Listing(indices))


def _of_entries(subject: s.Node, has: Properties) -> Iterator[Condition]:
    if "orthonormal" in has and isinstance(subject, Atom) and len(subject.lower) == 1 and not integer(subject.lower[0]):
        first, second = (replace(subject, lower=(Atom(letter),)) for letter in "ij")
        yield Holds("=", s.Bracket("<", (first, second), ">"), Atom(r"\delta", "", (), (Atom("i"), Atom("j"))))
    elif has.keys() & {"unit", "orthonormal"}:
        yield Holds("=", s.Bracket("<", (subject, subject), ">"), _ONE)
    for other in (*has.get("beside", ()), *has.get("orthogonal to", ())):
        yield Holds("=", s.Bracket("<", (subject, other), ">"), _ZERO)
    yield from (Holds(sign, subject, _ZERO) for name, sign in _SIGNS.items() if has.keys() & {name, f"{name} entries"})


def sums_run_over(sentence: Sentence) -> Span | None:
    """The range in "sums run over 1, …, n" or "all indices run from 1 to n"."""
    spoken = re.search(r"\b(?:sums?|summations?|indices|index)\b.*\b(?:runs?|ranges?|go|goes|are|is)\b", sentence.text)
    for k, mention in enumerate(sentence.mentions if spoken else ()):
        last = mention.trees[-1]
        if re.search(r"\b(?:over|through)\s*$", mention.gap) and counted(last):
            return counted(last)
        if re.search(r"\bto\s*$", mention.gap):
            start = re.search(r"from (\d) to", mention.gap)
            low = s.Number(start[1]) if start else sentence.mentions[k - 1].trees[-1]
            return (low, last) if integer(low) is not None else None
    return None
