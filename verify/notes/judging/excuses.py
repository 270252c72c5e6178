"""Whether a relation that is false for arbitrary values is a slip.

Most such relations in real notes are not: they are conditions, new definitions, or follow from something said in
words. A relation counts as a slip only where its form, or its wording, shows that it is offered as an identity.
"""

import re
from dataclasses import dataclass, field
from types import UnionType
from typing import Literal

from verify import terms as t
from verify.notes.backdrop import Backdrop
from verify.notes.inference.readings import Reading
from verify.notes.notation.atoms import letter_of
from verify.notes.scope import Holds, Scope
from verify.notes.wording.cues import Role
from verify.prover import prove
from verify.refuter import stands


@dataclass(frozen=True)
class Stance:
    """How the author puts a relation forward."""

    role: Role = ""
    continues: bool = False
    """Whether it is a later link of a chain."""
    plain: bool = False
    """Whether it is offered as a consequence, in a section whose words hide no condition."""
    hedged: bool = False
    delimited: bool = True
    earlier: frozenset[str] = frozenset()
    """The symbols on the earlier sides of its chain."""
    differentiates: bool = False
    """Whether its chain starts with a derivative."""
    insists: bool = False
    """Whether the words say that it always holds."""
    backdrop: Backdrop = field(default_factory=Backdrop)
    zeroed: bool = False
    """Whether its chain goes on to "= 0"."""


@dataclass(frozen=True)
class Excuse:
    verdict: Literal["assumed", "unread"]
    message: str
    unless_slip: bool = False
    """Whether it lapses if a change of sign or factor gives a proof."""


CONDITION = Excuse("assumed", "not an identity, so taken as a condition")


def quantities(*nodes: t.Node) -> frozenset[str]:
    """The names of the real variables and the unknown functions. A matrix and its rows count as one."""
    calls = {part.name + "()" for node in nodes for part in t.descendants(node) if isinstance(part, t.Call)}
    return frozenset({v.name for v in t.free_variables(*nodes) if v.kind == "real"} | calls)


def excuse(reading: Reading, stance: Stance, scope: Scope) -> Excuse | None:
    """Why a counterexample to this reading should not be held against the author, if there is a reason."""
    alone = isinstance(reading.stated, t.Is) and len(quantities(reading.stated)) == 1
    closed = (reading.declared and stance.plain) or (stance.insists and (reading.declared or alone))
    if isinstance(reading.stated, t.Implies | t.Iff):
        found = None if closed else _of_arrow(reading)
    else:
        found = _of_relation(reading, stance, scope, closed)
    return found or _doubt(reading, stance, scope, closed)


def listed(found: frozenset[str] | set[str]) -> str:
    return ", ".join(f"${name.removesuffix('()')}$" for name in sorted(found))


def _sides(statement: t.Prop) -> tuple[t.Term, t.Term]:
    if isinstance(statement, t.Relation):
        return statement.left, statement.right
    return getattr(statement, "matrix", t.as_term(0)), t.as_term(0)


def has(kind: type | UnionType, *nodes: t.Node) -> bool:
    return any(isinstance(part, kind) for node in nodes for part in t.descendants(node))


def _of_relation(reading: Reading, stance: Stance, scope: Scope, closed: bool) -> Excuse | None:
    statement = reading.claim.statement
    left, right = _sides(statement)
    equation = isinstance(statement, t.Relation) and statement.sign == "="
    if (
        stance.differentiates
        and equation
        and quantities(left)
        and right in (t.as_term(0), t.Fill(t.as_term(0), right.shape))
    ):
        never = (
            closed and not left.shape and _is_true(t.Claim(t.Relation("!=", left, right), reading.claim.assumptions))
        )
        return None if never or (closed and not _is_unknown(reading)) else Excuse("assumed", "set to zero")
    if stance.role in ("assume", "case", "given", "constraint") and not stance.continues:
        return CONDITION
    if closed:
        return None
    if not quantities(statement):
        counts = t.free_variables(statement) and not has(t.Reduce | t.Trace, statement)
        worked_out = equation and not quantities(_sides(reading.stated)[1])
        worked_out &= not _is_usual_level(right) or _names_a_point(reading.stated)
        instance = reading.solutions and not (stance.continues or stance.role == "follows" or worked_out)
        return CONDITION if counts or instance else None
    if _follows_from_stationarity(reading, scope):
        return None
    excuses = [_by_form(form, reading, stance) for form in dict.fromkeys((reading.stated, statement))]
    return excuses[0] if all(excuses) else None


def _is_usual_level(term: t.Term) -> bool:
    """The 0 and ±1 of wᵀx + b = 1, which is a line and no statement about the last x that had a value."""
    level = term.value if isinstance(term, t.Fill) else term
    return isinstance(level, t.Num) and abs(level.value) in (0, 1)


def _names_a_point(statement: t.Prop) -> bool:
    return any(re.match(r"x(?:_\{|\^\{\()\d", name) for name in quantities(statement))


def _is_unknown(reading: Reading) -> bool:
    """Whether there is still something to solve for, in a derivative that is said to be zero."""
    return not any(isinstance(part, t.At) for part in t.descendants(reading.claim.statement))


def _follows_from_stationarity(reading: Reading, scope: Scope) -> bool:
    """A rearrangement of a derivative that was just set to zero has the same symbols, but for eliminated variables."""
    if not isinstance(reading.stated, t.Relation) or reading.stated.sign != "=":
        return False
    found = [(prop, fact) for prop, fact in reading.facts.items() if fact.solves and fact.recent]
    present = quantities(reading.stated)
    unknowns = {name for name in quantities(*reading.facts) if letter_of(name) in scope.variables}
    several = len({fact.solves for fact in reading.facts.values() if fact.solves}) > 1
    eliminated = unknowns - present if several and unknowns & present else set()
    return any(quantities(prop) - eliminated == present for prop, _ in found)


def _by_form(statement: t.Prop, reading: Reading, stance: Stance) -> Excuse | None:
    left, right = _sides(statement)
    before, after = quantities(left), quantities(right)
    equation = isinstance(statement, t.Relation) and statement.sign == "="
    if isinstance(statement, t.Relation) and statement.sign == "!=":
        return CONDITION
    if equation and has(t.Derivative, right) and not has(t.Derivative, left):
        before, after, left, right = after, before, right, left
    if not before or not after:
        constant = (
            equation and stance.differentiates and has(t.Derivative, left) and not isinstance(right, t.Num | t.Fill)
        )
        second = equation and any(
            isinstance(p, t.Derivative) and has(t.Derivative, p.body) for p in t.descendants(left)
        )
        return None if constant or second or _cannot_be_asked(statement, reading) else CONDITION
    new = (
        after - before - stance.earlier
        if equation
        else (after - before if len(after) < len(before) else before - after)
    )
    if new and not stance.continues and not has(t.Derivative, left):
        return CONDITION
    if new:
        tied = new <= quantities(*reading.facts)
        return Excuse("unread", f"the page does not say how {listed(new)} relates to the other side", tied)
    if equation and (stance.continues or has(t.Derivative, left)):
        return None
    if before != after and not (equation and stance.role == "follows" and reading.solutions):
        return CONDITION
    bare = _is_bare(left) or _is_bare(right)
    indices = [{v for v in t.free_variables(side) if v.kind == "index"} for side in (left, right)]
    if not stance.continues and (bare or (all(indices) and indices[0] != indices[1]) or _entries_differ(left, right)):
        return CONDITION
    return None if equation or reading.declared or stance.continues or stance.role in ("follows", "goal") else CONDITION


def _is_bare(term: t.Term) -> bool:
    """A symbol alone, or an entry, the transpose or the trace of one."""
    return isinstance(getattr(term, "tensor", getattr(term, "matrix", term)), t.Var)


def _entries_differ(left: t.Term, right: t.Term) -> bool:
    """As in wᵀx₁ = wᵀx₂."""
    numbered = [
        {p for p in t.descendants(side) if isinstance(p, t.Entry) and isinstance(p.indices[0], t.Num)}
        for side in (left, right)
    ]
    return all(numbered) and not numbered[0] & numbered[1]


def _cannot_be_asked(statement: t.Prop, reading: Reading) -> bool:
    """Nobody imposes a condition whose opposite always holds, or that no variable can influence."""
    if not isinstance(statement, t.Relation):
        opposite: t.Prop = t.Is(-statement.matrix, "semidefinite") if isinstance(statement, t.Is) else statement
        return opposite != statement and _is_true(t.Claim(opposite))
    if statement.sign != "=":
        stated = tuple(prop for prop, fact in reading.facts.items() if fact.firm)
        atomic = any(isinstance(side, t.Var | t.Entry) for side in (statement.left, statement.right))
        return not atomic and _is_true(t.Claim(t.Relation("<=", statement.right, statement.left), stated))
    gap = statement.left - statement.right
    others = {v: t.Var(v.name + "''", v.sizes) for v in t.free_variables(gap) if v.kind == "real"}
    return not has(t.Call, gap) and stands(t.Claim(t.Relation("=", gap, t.substitute(gap, others))))


def _is_true(claim: t.Claim) -> bool:
    return stands(claim) and prove(claim) is not None


def _of_arrow(reading: Reading) -> Excuse | None:
    statement = reading.claim.statement
    first, second = (
        (statement.premise, statement.conclusion) if isinstance(statement, t.Implies) else t.children(statement)
    )
    new = quantities(second) - quantities(first)
    if new:
        return Excuse("unread", f"the page does not say how {listed(new)} relates to the other side")
    lost = quantities(first) - quantities(second)
    if not isinstance(second, t.Relation) or not lost or all(map(quantities, (second.left, second.right))):
        return None
    if not has(t.Derivative, first) or isinstance(second.left, t.Var | t.Entry):
        return Excuse("unread", f"it seems to rest on something about {listed(lost)} that the formulas do not say")
    return None


def _doubt(reading: Reading, stance: Stance, scope: Scope, closed: bool) -> Excuse | None:
    """Something unread or undefined that could be what makes the step true."""
    statement = reading.claim.statement
    present = quantities(statement)
    if not stance.delimited:
        return Excuse("unread", "the formula has no delimiters, so its ends were guessed")
    if stance.hedged and not closed:
        return Excuse("unread", "it does not hold as written, but the words around it may not mean it to")
    if reading.doubts:
        return Excuse("unread", reading.doubts[0])
    if reading.unrelated and not reading.declared:
        return Excuse("unread", f"the page does not say how what is differentiated depends on ${reading.unrelated[0]}$")
    particular = _particular_functions(statement)
    particular |= set() if stance.differentiates else _particular_symbols(statement, reading)
    if particular:
        return Excuse("unread", f"{listed(particular)} stands for something that the page does not define", True)
    halves = t.children(statement) if isinstance(statement, t.Relation | t.Implies | t.Iff) else ()
    balanced = stance.differentiates or len({quantities(half) for half in halves}) == 1
    doubted = {
        name
        for name, (section, defining) in ((name, scope.doubts[name]) for name in present if name in scope.doubts)
        if (defining and not _is_variable(name, statement)) or (section in (None, scope.section) and not balanced)
    }
    if doubted:
        return Excuse("unread", f"it may rest on what was said of {listed(doubted)}, which was not understood")
    return None


def _is_variable(name: str, statement: t.Prop) -> bool:
    derivatives = (part for part in t.descendants(statement) if isinstance(part, t.Derivative))
    return any(t.variable_of(derivative).name == name for derivative in derivatives)


def _particular_functions(statement: t.Prop) -> set[str]:
    """Unknown functions are harmless only as fixed data, such as the features φ(xₙ), with the same on both sides."""
    calls = [part for part in t.descendants(statement) if isinstance(part, t.Call)]
    moving = {t.variable_of(part) for part in t.descendants(statement) if isinstance(part, t.Derivative)}
    found = {c.name for c in calls if not all(isinstance(a, t.Var | t.Entry) for a in c.arguments)}
    found |= {call.name for call in calls if moving & set(t.free_variables(call))}
    if isinstance(statement, t.Relation):
        uses = [
            {(p.name, quantities(p)) for p in t.descendants(side) if isinstance(p, t.Call)}
            for side in (statement.left, statement.right)
        ]
        found |= {name for name, _ in uses[0] ^ uses[1]}
    return found | {call.name for call in calls if not call.sizes and not call.symmetric}


def _particular_symbols(statement: t.Prop, reading: Reading) -> set[str]:
    """An undefined ŵ, w* or μ is some particular value, unless the step or its chain differentiates."""
    undeclared = {key[0] for key in reading.kinds}
    if has(t.Derivative, statement):
        return set()
    stated = {prop: fact.condition for prop, fact in reading.facts.items() if fact.firm or fact.solves}
    constrained = quantities(*(p for p, known in stated.items() if isinstance(known, Holds) and known.sign == "="))
    marked = {
        n for n in undeclared if n.startswith((r"\hat", r"\bar", r"\tilde")) or "^" in n or letter_of(n) == r"\mu"
    }
    return set(quantities(statement) & marked - constrained) if isinstance(statement, t.Relation) else set()
