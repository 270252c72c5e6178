"""The sensible readings of a condition: each a claim, with the facts that bear on it and what was inferred."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from verify import terms as t
from verify.notes.inference import expressions
from verify.notes.inference.choices import Chooser, Clash, SizeClash, Unsupported, explore
from verify.notes.inference.conditions import bounds, proposition
from verify.notes.inference.reader import Index, Reader, Setting, size_named
from verify.notes.inference.sizes import Later, Size, realise
from verify.notes.inference.usage import Usage
from verify.notes.notation.atoms import Key, Unread, atoms, free_indices, integer, names, shown
from verify.notes.scope import Condition, Fact, Scope

SLACK = 2.0
"""How much more far-fetched than the best a reading may be, and still be sensible."""
_STRAINED = 4.5


@dataclass(frozen=True)
class Reading:
    claim: t.Claim
    """With solved variables replaced by their solutions."""
    stated: t.Prop
    """The statement before that."""
    facts: dict[t.Prop, Fact]
    solutions: tuple[t.Prop, ...]
    notes: tuple[str, ...]
    declared: bool
    """Whether every symbol's shape was declared."""
    doubts: tuple[str, ...]
    unrelated: tuple[str, ...]
    alike: tuple[tuple[t.Term, t.Term], ...]
    """Pairs of different limits that run along one axis, and may be meant to be equal."""
    kinds: dict[Key, str]
    sizes: dict[tuple[str, int, int], t.Term]
    liberties: tuple[str, ...] = ()
    """What had to be granted to make sense of the notation."""
    cost: float = 0.0


class DeclaredClash(Clash):
    """A clash among shapes that were all declared in the present section."""


def readings(
    condition: Condition,
    scope: Scope,
    far: Usage,
    facts: list[Fact],
    closed: frozenset[str] = frozenset(),
    relaxed: bool = False,
) -> Iterator[Reading]:
    """Best first. Raises Clash if there is none, and Unread if the notation is not understood."""
    near = Usage(scope.unfolded(condition.trees))
    outside = frozenset().union(*map(free_indices, condition.trees))
    setting = Setting(scope, near, far, outside, closed, relaxed)
    for fact in facts:
        near.keys |= {atom.key for tree in scope.unfolded(fact.condition.trees) for atom in atoms(tree)}

    def attempt(chooser: Chooser) -> Reading:
        r = Reader(setting, chooser, expressions.read)
        try:
            return _reading(r, condition, facts)
        except t.ShapeError as error:
            raise Unsupported(str(error)) from None
        except Clash as clash:
            raise (DeclaredClash(*clash.args) if _is_certain(r, clash) else clash) from None

    seen: set[t.Claim] = set()
    best = None
    for cost, reading in explore(attempt, SLACK):
        best = cost if best is None else best
        if reading.claim not in seen:
            seen.add(reading.claim)
            strained = ("no reading of its notation is natural",) if best > _STRAINED else ()
            yield replace(reading, cost=cost - best, doubts=reading.doubts + strained)


def _is_certain(r: Reader, clash: Clash) -> bool:
    """Whether a clash is the fault of the text, and not of a guess or of a declaration that has gone stale."""
    if isinstance(clash, Unsupported) or r.functions or not r.used:
        return False
    listed = [d.spans[len(d.atom.indices) :] for d in r.used if d.sizes]
    from_zero = {bool(spans and spans[0] and integer(spans[0][0]) == 0) for spans in listed}
    stated = isinstance(clash, SizeClash) and len(from_zero) < 2  # θ₀, …, θₙ against x₁, …, xₙ implies x₀ = 1.
    return all(d.section == r.scope.section for d in r.used) and (not r.kinds or stated)


def _reading(r: Reader, condition: Condition, facts: list[Fact]) -> Reading:
    statement = proposition(r, condition)
    bounded = {name for fact in facts if fact.firm and fact.section == r.scope.section for name in fact.names}
    settled = (
        r.scope.definitions[key[0]] or (kind == "scalar" and not any(key[1:]) and key[0] in bounded)
        for key, kind in r.kinds.items()
    )
    inferred, declared = dict(r.inferred), all(settled)
    notes, doubts = list(r.notes), list(r.doubts)
    r.chooser.frozen = True
    plans = {fact: plan for fact in facts if (plan := _fact(r, fact, doubts)) is not None}
    ranges = [bounds(r, letter) for letter in list(r.free) if letter in r.scope.fixed]
    r.chooser.frozen = False
    named, alike = _settle(r)
    stated = realise(statement)
    unrelated = tuple(r.unrelated)
    given = {realise(plan): fact for fact, plan in plans.items()}
    claim, solutions = _solved(stated, [*given, *map(realise, ranges)])
    tensors = r.tensors.items()
    sizes = {(*key, k): size.term() for key, x in tensors for k, size in enumerate(x.sizes) if size.root in named}
    shapes = [f"{shown(atom)} is {value}" for atom, value in inferred.items() if value.rank]
    scalars = [shown(atom) for atom, value in inferred.items() if not value.rank]
    if scalars:
        shapes.append(f"{', '.join(scalars)} {'is a scalar' if len(scalars) == 1 else 'are scalars'}")
    described = (*shapes, *notes)
    return Reading(
        claim,
        stated,
        given,
        solutions,
        described,
        declared,
        tuple(doubts),
        unrelated,
        alike,
        r.kinds,
        sizes,
        tuple(r.chooser.liberties),
    )


def _fact(r: Reader, fact: Fact, doubts: list[str]) -> Any:
    """A plan for the fact, for all values of its indices; None if it does not suit the present shapes."""
    letters = set().union(*map(free_indices, fact.condition.trees)) | (names(*fact.condition.trees) & fact.spans.keys())
    indices: dict[str, Index] = {}
    try:
        for letter in sorted(letters - fact.fixed - (r.scope.conventions.sizes - fact.spans.keys())):
            with r.binding(indices):
                variable = r.bound_variable(letter)
            span = fact.spans.get(letter)
            stated = Index(variable, r.stated(span[0]), r.stated(span[1])) if span else None
            indices[letter] = stated or r.open_index(variable, letter)
        with r.binding(indices):
            plan = proposition(r, fact.condition)
    except (Clash, Unread):
        if fact.firm and fact.section == r.scope.section:
            doubts.append(
                f"an assumption on {', '.join(f'${name}$' for name in sorted(fact.names))} was not understood"
            )
        return None
    for index in reversed(indices.values()):
        plan = Later(t.ForAll, index.term, *index.ends(), plan)
    return plan


def _settle(r: Reader) -> tuple[set[Size], tuple[tuple[t.Term, t.Term], ...]]:
    """Give every size a value. Returns those that the text names, and the limits that share an axis."""
    roots = list(dict.fromkeys(size.root for size in r.sizes))
    alike = []
    for root in roots:
        if root.value is None and not root.blocks:
            root.value = root.suggested()
            others = [end for end in root.reached if root.value and set(t.affine(end - root.value)) - {None}]
            alike += [(root.value, end) for end in others if root.value and not isinstance(end, t.Num)]
    open_roots = [root for root in roots if root.value is None and not root.blocks]
    for k, root in enumerate(open_roots):
        last = max((end.value for end in root.reached if isinstance(end, t.Num)), default=0)
        if last > 1 and r.chooser.choose(("last entry", k), {True: 0.5 if root.recalled else 0.0, False: 0.25}):
            root.value = t.as_term(last)
    for count in r.counts:
        stated = [size for root in roots for size in ([root.value] if root.value else root.recalled[:1])]
        candidates = {k: root for k, root in enumerate(open_roots) if root.value is None}
        if count not in t.free_variables(*stated) and candidates:
            costs = {k: 0.0 if root.summed else 1.0 for k, root in candidates.items()} | {-1: 0.5}
            if (k := r.chooser.choose(("count", count), costs)) >= 0:
                candidates[k].value = count
    for root in roots:
        unknown = [block.root for block in root.blocks if block.root.value is None and not block.root.blocks]
        if root.value is not None and len(unknown) == 1:
            known = (block.term() for block in root.blocks if block.root is not unknown[0])
            unknown[0].value = t.canonical_size(root.value - t.Add((t.as_term(0), *known)))
        elif root.value is None and not root.blocks and root.recalled:
            root.value = root.recalled[0]
    named = {root for root in roots if root.value is not None and not isinstance(root.value, t.Num)}
    taken = {key[0] for key in r.setting.near.keys} | {x.name for root in named for x in t.free_variables(root.term())}
    spare = (name for name in (*"ndpqrsm", *(f"n_{{{k}}}" for k in range(len(roots)))) if name not in taken)
    widest = sorted(r.tensors.values(), key=lambda tensor: (-len(tensor.sizes), tensor.name != "X", tensor.name))
    for root in (*(size.root for tensor in widest for size in tensor.sizes), *roots):
        if root.value is None and not root.blocks:
            root.value = size_named(next(spare))
    return named, tuple(dict.fromkeys(alike))


def _solved(statement: t.Prop, assumptions: list[t.Prop]) -> tuple[t.Claim, tuple[t.Prop, ...]]:
    """Put the value of each variable that an assumption solves for in its place, the latest first."""
    solutions: list[t.Prop] = []
    pending = list(enumerate(assumptions))
    for k, original in enumerate(assumptions):
        solution = _solution(dict(pending)[k])
        if solution is not None:
            values = dict([solution])
            if solution[0] in t.free_variables(statement):
                solutions.append(original)
            statement = t.substitute(statement, values)
            pending = [(n, t.substitute(prop, values)) for n, prop in pending if n != k]
    return t.Claim(statement, tuple(prop for _, prop in pending)), tuple(solutions)


def _solution(prop: t.Prop) -> tuple[t.Var, t.Term] | None:
    match prop:
        case t.Relation("=", t.Var(kind="real") as variable, value):
            pass
        case t.ForAll(index, t.Num(low), high, t.Relation("=", t.Entry(t.Var() as variable, (at,)), entry)):
            if at != index or low != 1 or variable.shape[0] != high:
                return None
            value = t.Build(index, high, entry)
        case _:
            return None
    return None if variable in t.free_variables(value) else (variable, value)
