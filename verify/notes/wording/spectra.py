"""Eigenvalues, singular values and triangles in words, as factors with facts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from verify.notes.notation.atoms import TOP, Atom, Run, bracketed, items, shown
from verify.notes.scope import Condition, Declaration, Definition, Has, Holds, Joined, Scope
from verify.notes.syntax import tree as s

Properties = dict[str, tuple[s.Node, ...]]
_ZERO, _IDENTITY, _I, _J = s.Number("0"), Atom("I"), Atom("i"), Atom("j")


@dataclass
class Factored:
    declarations: list[Declaration] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    supposed: list[Condition] = field(default_factory=list)
    """What nearly every such matrix meets, and a proof must name."""
    understood: bool = True


def _turned(node: s.Node) -> s.Node:
    return s.Script(node, None, TOP)


def _run(found: tuple[s.Node, ...]) -> Run | None:
    """λ₁, …, λₙ."""
    match items(found[0]) if found else ():
        case (Run(index, s.Number("1"), _, Atom(lower=(at,), upper=())) as run,) if at == index:
            return run
    return None


def factored(subject: s.Node, has: Properties, scope: Scope, sizes: tuple[s.Node | None, ...]) -> Factored:
    found = Factored()
    for kind in ("eigenvalues", "singular values"):
        if f"{kind} of" in has:
            (matrix,) = has[f"{kind} of"]
            declared = scope.declaration(matrix) if isinstance(matrix, Atom) else None
            return factored(matrix, {kind: (subject,)}, scope, declared.sizes if declared else ())
        if kind in has:
            run = _run(has[kind])
            found.understood = run is not None and isinstance(subject, Atom) and len(sizes) == 2
            if run and found.understood:
                (_eigen if kind == "eigenvalues" else _singular)(found, subject, run, has, scope, sizes)  # type: ignore[arg-type]
            return found
    if "eigenvector of" in has:
        matrix, *value = has["eigenvector of"]
        image = s.Product((bracketed(matrix), subject))
        found.conditions += [Holds("=", image, s.Product((x, subject))) for x in value] + [Holds("!=", subject, _ZERO)]
    found.understood = not has.keys() & {"eigenvectors", "left singular vectors", "right singular vectors"}
    return found


def _values(found: Factored, run: Run, scope: Scope) -> s.Node:
    assert isinstance(run.body, Atom)
    found.declarations.append(Declaration(run.body, (), scope.section, ((run.low, run.high),)))
    return s.Product((s.Name("diag"), bracketed(run)))


def _basis(
    found: Factored, name: str, sizes: tuple[s.Node | None, ...], columns: tuple[s.Node, ...], scope: Scope
) -> Atom:
    """A matrix with orthonormal columns, which the page may name."""
    basis = Atom(name)
    found.declarations.append(Declaration(basis, sizes, scope.section))
    found.conditions.append(Holds("=", s.Product((_turned(basis), basis)), _IDENTITY))
    if sizes[0] == sizes[1]:
        found.conditions.append(Holds("=", s.Product((basis, _turned(basis))), _IDENTITY))
    if (run := _run(columns)) and isinstance(run.body, Atom):
        column = s.Script(bracketed(_turned(basis)), run.index)
        found.definitions.append(Definition(run.body, None, column, True, scope.section))
    elif columns:
        found.understood = False
    return basis


def _eigen(found: Factored, a: Atom, run: Run, has: Properties, scope: Scope, sizes: tuple[s.Node | None, ...]) -> None:
    """A = QΛQᵀ if it is symmetric; or else A = PΛP⁻¹."""
    known = (p.condition for p in scope.premises if p.in_force)
    qualities = {*has, *(x.quality for x in known if isinstance(x, Has) and x.subject == a)}
    label, square = shown(a.bare).strip("$"), (run.high, run.high)
    found.understood = all(size in (None, run.high) for size in sizes)
    if not found.understood:
        return
    values = _values(found, run, scope)
    if qualities & {"symmetric", "definite", "semidefinite", "gram"}:
        q = _basis(found, f"Q_{{{label}}}", square, has.get("eigenvectors", ()), scope)
        found.conditions.append(Holds("=", a, s.Product((q, values, _turned(q)))))
        signs = [
            sign for name, sign in (("definite", ">"), ("semidefinite", ">="), ("gram", ">=")) if name in qualities
        ]
        found.conditions += [Holds(sign, run.body, _ZERO) for sign in signs[:1]]
    else:
        p = Atom(f"P_{{{label}}}")
        found.declarations.append(Declaration(p, square, scope.section))
        inverse = s.Script(p, None, s.Sum((("-", s.Number("1")),)))
        found.supposed.append(Holds("=", a, s.Product((p, values, inverse))))
        found.understood = "eigenvectors" not in has


def _singular(
    found: Factored, x: Atom, run: Run, has: Properties, scope: Scope, sizes: tuple[s.Node | None, ...]
) -> None:
    """X = UΣVᵀ, with as many columns in U and V as there are singular values."""
    label, values = shown(x.bare).strip("$"), _values(found, run, scope)
    u, v = (
        _basis(found, f"{letter}_{{{label}}}", (size, run.high), has.get(f"{side} singular vectors", ()), scope)
        for letter, side, size in zip("UV", ("left", "right"), sizes, strict=True)
    )
    whole = Holds("=", x, s.Product((u, values, _turned(v))))
    (found.conditions if run.high in sizes else found.supposed).append(whole)  # Those not listed may not be 0.
    found.conditions.append(Holds(">=", run.body, _ZERO))


def of_triangle(matrix: s.Node, has: Properties) -> Iterator[Condition]:
    if not isinstance(matrix, Atom) or matrix.indices:
        return
    diagonal = replace(matrix, lower=(_I, _I))
    if "positive diagonal" in has:
        yield Holds(">", diagonal, _ZERO)
    for name, sign in (("lower triangular", "<"), ("upper triangular", ">")):
        if name in has:
            yield Joined("=>", (Holds(sign, _I, _J), Holds("=", replace(matrix, lower=(_I, _J)), _ZERO)))
            yield Holds("=", s.Product((s.Name("det"), bracketed(matrix))), s.Product((s.Big("prod", _I), diagonal)))
