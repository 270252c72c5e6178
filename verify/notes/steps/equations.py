"""An equation with a lone symbol on one side: a definition, a solution, or a claim about what is defined."""

import re
from dataclasses import replace

from verify.findings import Step
from verify.notes import definitions as forms
from verify.notes.declarations import components
from verify.notes.definitions import Head
from verify.notes.inference.usage import KERNELS
from verify.notes.judging.tacit import is_slip
from verify.notes.judging.verdicts import Judgement, noted
from verify.notes.ledger import unknown_name
from verify.notes.notation.atoms import Atom, atoms, integer, letter_of, names, shown
from verify.notes.notation.derivatives import has_derivative
from verify.notes.scope import Fact, Holds
from verify.notes.steps.context import GIVEN, Context, Thread
from verify.notes.steps.relations import Relations
from verify.notes.syntax import tree as s
from verify.notes.wording import cues

_SMALL_REPAIR = re.compile(r"^(?!off by a factor).*\b(?:sign|factor|transpose|order|index|indices)\b")
"""A whole cost may well be rescaled, or gain a term or a power; but nobody redefines it by one sign."""


class Equations:
    def __init__(self, relations: Relations) -> None:
        self.relations = relations
        self.judge, self.scope, self.ledger = relations.judge, relations.scope, relations.ledger

    def equated(self, head: Head, left: s.Node, right: s.Node, thread: Thread, context: Context) -> Judgement:
        """A symbol on the left: a definition, a new definition, a solution, or a claim about what is defined."""
        scope, atom, holds = self.scope, head.atom, Holds("=", left, right)
        firm = context.role in ("assume", "given")
        if head.parameters is None and (declaration := components(left, right, scope)):
            scope.undefine(atom)
            scope.declare(declaration)
            return noted("assumed", "a declaration")
        defined, numeric = forms.is_defined(head, scope), forms.is_numeric(right)
        if (not defined and forms.is_circular(head, right, scope)) or isinstance(right, s.Listing):
            return self.relations.relation(holds, thread, context)
        valued = head.parameters is None or not (atom.indices or context.role == "assume")
        if numeric and valued and (not defined or context.role in GIVEN):
            return self._instance(holds, atom, thread, context)
        if defined and (context.role != "assume" or forms.is_circular(head, right, scope)):
            return self._restated(head, holds, thread, context)
        if defined or head.parameters is not None:
            return self.define(head, right, thread, firm, "a new definition" if defined else "a definition")
        variable = self._solved_variable(atom, right)
        if variable is not None and not firm:
            judgement = self.relations.relation(
                Holds("=", variable, right), thread, context, solves=unknown_name(variable)
            )
            if variable != atom and judgement.step.verdict != "refuted":
                self.define(head, right, thread, firm, "")
            return judgement
        if forms.is_unknown(atom, scope):
            self.ledger.assume(holds, firm=context.role == "assume", solves=unknown_name(atom))
            return self.relations.well_formed(holds, f"a value for {shown(atom)}")
        if context.role == "case":
            return self.relations.relation(holds, thread, context)
        return self.define(head, right, thread, firm, "a definition")

    def naming(self, left: s.Node, right: s.Node, thread: Thread, context: Context) -> Judgement | None:
        """… = S, where S is new, gives the left side a name. So does a side that follows an unread definition."""
        if thread.waiting is not None and self.judge.read(Holds("=", right, right)):
            self.scope.define(thread.waiting.defined_as(right, firm=False))
            thread.waiting = None
        head = forms.head_of(right, self.scope)
        if head is None or head.atom.name in self.scope.seen | names(left) or self.scope.declarations[head.atom.name]:
            return None
        if not (thread.links or has_derivative(left) or context.role == "assume") or not atoms(left):
            return None
        return self.define(head, left, thread, context.role == "assume", "a definition")

    def _solved_variable(self, atom: Atom, right: s.Node) -> Atom | None:
        """The symbol itself if earlier equations bear on it; or w, where ŵ is the solution of an equation in w."""
        for name in dict.fromkeys((atom.name, letter_of(atom.name))):
            facts = [f for f in self.scope.about([name]) if isinstance(f.condition, Holds) and f.condition.sign == "="]
            own = name == atom.name
            bearing = (f.solves or f.firm or f.recent if own else f.solves == name and f.recent for f in facts)
            if any(bearing) and name not in names(right):
                return replace(atom, name=name)
        return None

    def _instance(self, holds: Holds, atom: Atom, thread: Thread, context: Context) -> Judgement:
        if context.role not in GIVEN and any(
            fact.firm and _is_equation(fact) for fact in self.scope.about([atom.name])
        ):
            return self.relations.relation(holds, thread, context)
        if holds.left == atom:
            if context.role == "assume":
                self.scope.undefine(atom)
            firm = context.role == "assume" and bool(atom.indices and self.scope.declarations[atom.name])
            datum = atom.name in ("x", "y") and all(integer(index) for index in atom.indices)
            passing = context.role == "case" or (bool(atom.indices) and not firm and not datum)
            fact = self.ledger.assume(holds, firm=firm, passing=passing)
            self.ledger.examples += [fact] if datum and not firm else []
        return noted("assumed", f"a value for {shown(holds.left)}")

    def _restated(self, head: Head, holds: Holds, thread: Thread, context: Context) -> Judgement:
        """f(x) = … where f is defined already is a claim if it holds or nearly holds, and else a new definition."""
        stance = replace(self.relations.stance(thread, context), continues=True, role="")
        judgement = self.relations.judged(holds, stance, thread)
        step = judgement.step
        old = self.scope.definition(head.atom)
        if step.verdict in ("proved", "conditional", "tested"):
            if old and head.parameters and len(head.parameters) != len(old.parameters or ()) and step.assumptions:
                reduced = head.defined_as(holds.right, False)
                self.scope.definitions[head.atom.name][reduced.slot] = reduced
            return judgement
        closed = context.plain and (judgement.reading is None or judgement.reading.declared)
        new = set(head.parameters or ()) - set(old.parameters or ()) if old else set()
        evaluates = any(isinstance(p, Atom) and self.scope.definition(p) for p in new)
        if step.verdict == "refuted" and (
            (evaluates and is_slip(step.repair)) or closed or _is_slip(step, context, head)
        ):
            if old is not None and old.head == head.atom and head.parameters in (None, old.parameters):
                self.relations.botched = old, replace(old, body=holds.right)
            return judgement
        if forms.is_circular(head, holds.right, self.scope) or forms.is_numeric(holds.right):
            return judgement if step.verdict != "refuted" else noted("assumed", "taken as a condition")
        if old is not None and old.parameters is not None and head.parameters is None:
            head = Head(head.atom, old.parameters)
        at_data = any(isinstance(p, Atom) and p.indices for p in head.parameters or ())
        if old is not None and at_data and head.parameters != old.parameters and context.role == "follows":
            return noted("unread", step.message) if step.verdict != "assumed" else judgement
        return self.define(
            head, holds.right, thread, False, "differs from the definition before, so taken as a new one"
        )

    def define(self, head: Head, body: s.Node, thread: Thread, firm: bool, message: str) -> Judgement:
        scope, name = self.scope, head.atom.name
        if head.parameters is not None:
            self.ledger.move_on()
        scope.define(head.defined_as(body, firm))
        thread.defines, self.relations.last = head, Holds("=", body, body)
        subject = head.atom if head.parameters is None else body
        judgement = self.relations.well_formed(Holds("=", subject, subject), message)
        if judgement.step.verdict != "assumed":
            thread.waiting = head
            mended = judgement.clashes and self.judge.read(Holds("=", subject, subject))
            if mended:
                return judgement
            if judgement.step.verdict == "refuted" or isinstance(body, s.Unreadable):
                scope.undefine(head.atom)
            scope.doubt([name], defining=True)
        return judgement


def _is_equation(fact: Fact) -> bool:
    return isinstance(fact.condition, Holds) and fact.condition.sign == "="


def _is_slip(step: Step, context: Context, head: Head) -> bool:
    """Whether a false equation for a defined symbol is a botched rewriting of it, and no new definition."""
    if cues.RECALLS.search(context.lead) and step.repair is not None:
        return True
    if head.atom.indices and step.message.startswith("the index"):
        return True
    if cues.VARIANT.search(context.lead) or context.role in GIVEN or context.supposed:
        return False
    near = step.repair is not None and bool(_SMALL_REPAIR.search(step.repair.message))
    derived = context.role == "follows" and not cues.DEFINES.search(context.lead)
    family = len(head.parameters or ()) == 2 and head.atom.name in KERNELS  # One kernel after another.
    return ((near or derived) and not family) or bool(cues.REWRITES.search(context.lead))
