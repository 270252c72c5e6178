"""Walk a chain of relations link by link, and send each to the judge of its kind."""

from collections.abc import Iterator
from dataclasses import replace

from verify.findings import Step
from verify.notes import definitions as forms
from verify.notes.declarations import Declared, membership
from verify.notes.definitions import Head
from verify.notes.inference.conditions import SIGNS
from verify.notes.judging.excuses import quantities
from verify.notes.judging.slips import mismatched_index
from verify.notes.judging.verdicts import Judgement, noted
from verify.notes.ledger import unknown_name
from verify.notes.notation.atoms import Atom, atoms, bracketed, free_indices, is_zero, names
from verify.notes.notation.derivatives import has_derivative, variables_of
from verify.notes.scope import Definition, Holds
from verify.notes.steps.context import Context, Thread, placed, quoted
from verify.notes.steps.equations import Equations
from verify.notes.steps.relations import Relations
from verify.notes.syntax import tree as s
from verify.notes.wording import cues

_MODEL = "the model"
"""What y = Xw + ε solves for, so that it is kept out of derivatives as solutions are."""
_DESCRIBING = {"sim", "colon", "to", "mapsto", "subset", "supset", "notin", "in", "perp", "parallel"}


class Chains:
    def __init__(self, relations: Relations) -> None:
        self.relations, self.equations = relations, Equations(relations)
        self.judge, self.scope, self.ledger = relations.judge, relations.scope, relations.ledger
        self.thread: Thread | None = None
        self._gradients: dict[str, Thread] = {}
        """The last derivative that was worked out in each variable, until the words set it to zero."""
        self._zeroed = ""
        """The words that last did so."""

    def new_section(self) -> None:
        self.thread, self._gradients = None, {}
        self.ledger.new_section()

    def declare(self, declared: Declared, firm: bool) -> None:
        for declaration in declared.declarations:
            self.scope.declare(declaration)
        self.scope.results |= declared.results
        for condition in declared.conditions:
            self.ledger.assume(condition, firm=True, passing=not firm)

    def continued(self, chain: s.Chain, adjacent: bool) -> s.Chain:
        if isinstance(chain.sides[0].tree, s.Missing) and self.thread is not None and adjacent:
            return replace(chain, sides=(self.thread.last, *chain.sides[1:]))
        return chain

    def zero_in_words(self, chain: s.Chain, context: Context) -> None:
        """Take "setting the gradient to zero gives …" at its word, for the derivatives just worked out if any."""
        if not cues.SETS_TO_ZERO.search(context.lead) or context.lead == self._zeroed:
            return
        self._zeroed, threads, self._gradients = context.lead, self._gradients, {}
        if cues.THE_LAST.search(context.lead):
            threads = dict(list(threads.items())[-1:])
        zeros = {x.variable: x.last.tree for x in threads.values() if x.variable and not x.spoilt}
        if not threads and not any(has_derivative(side.tree) for side in chain.sides):
            zeros = self._unwritten(chain, context)
        for variable, derivative in zeros.items():
            if not is_zero(derivative):
                self.relations.solving = unknown_name(variable)
                self.ledger.assume(Holds("=", derivative, s.Number("0")), firm=False, solves=self.relations.solving)

    def _unwritten(self, chain: s.Chain, context: Context) -> dict[Atom, s.Node]:
        """The derivatives of the latest objective, in the variables that the words name, or else in its parameters."""
        objective = self.scope.objective
        if objective is None or self.scope.definition(objective.head) is not objective:
            return {}
        inside = names(*self.scope.unfolded([objective.body]))
        parameters = [p for p in objective.parameters or () if isinstance(p, Atom)]
        variables = [atom for atom in context.named if atom.name in inside and not self.scope.definitions[atom.name]]
        if not variables and len(parameters) == 1:
            variables = parameters
        if not names(*self.scope.unfolded(side.tree for side in chain.sides)) & inside:
            return {}
        return {x: s.Product((s.Script(s.Mark("partial"), x), objective.head)) for x in variables}

    def chain(self, chain: s.Chain, context: Context, fresh: bool = True, skip: int | None = None) -> Iterator[Step]:
        if fresh or self.thread is None:
            first = chain.sides[0].tree
            variables = variables_of(first) or [a for side in chain.sides[1:2] for a in variables_of(side.tree)]
            self.thread = Thread(first, chain.sides[0], next(iter(variables), None), has_derivative(first))
        thread = self.thread
        thread.zeroed = is_zero(chain.sides[-1].tree) and all(sign.kind == "=" for sign in chain.signs)
        for side in chain.sides:
            self._notice(side.tree, thread)
        for k, sign in enumerate(chain.signs):
            if k != skip:
                judgement = self._link(chain.sides[k].tree, sign, chain.sides[k + 1].tree, thread, context)
                if judgement.step.verdict == "refuted":
                    thread.spoilt = True
                else:
                    self.ledger.remember(judgement.reading)
                if judgement.reading is not None:
                    thread.earlier |= quantities(judgement.reading.stated) if not judgement.false else frozenset()
                yield placed(judgement, sign, quoted(chain, k))
            thread.links += 1
            thread.last = chain.sides[k + 1]
        head = forms.head_of(thread.first, self.scope)
        known = self.scope.definition(head.atom) if head and not thread.spoilt else None
        equal = all(sign.kind == "=" for sign in chain.signs) and atoms(thread.last.tree)
        if head and known and equal and known.head == head.atom and head.parameters in (None, known.parameters):
            self.relations.last_forms[head.atom.name] = known, thread.last.tree
        if thread.defines is not None and thread.defines.parameters is not None:
            self._gradients = {}
        elif thread.differentiates and thread.variable is not None and len(variables_of(thread.first)) < 2:
            self._gradients.pop(unknown_name(thread.variable), None)
            self._gradients[unknown_name(thread.variable)] = thread

    def _notice(self, tree: s.Node, thread: Thread) -> None:
        """Note the variables of derivatives, and the models that the tree shows to be no definitions."""
        variables = variables_of(tree)
        if not variables and has_derivative(tree) and thread.variable is None:
            functions = (d for name in names(tree) for d in self.scope.definitions[name.rstrip("'")].values())
            variables = [p for d in functions for p in (d.parameters or ())[:1] if isinstance(p, Atom)]
            thread.variable = next(iter(variables), None)
        for variable in variables:
            self.scope.variables.pop(variable.name, None)
            self.scope.variables[variable.name] = variable
        for name in names(tree):
            for definition in list(self.scope.definitions[name].values()):
                if forms.is_model(definition, tree):
                    self.scope.undefine(definition.head)
                    if forms.is_noisy(definition) and names(definition.body) & names(tree) - set("ijkn"):
                        self.ledger.assume(Holds("=", definition.head, definition.body), firm=False, solves=_MODEL)

    def _link(self, left: s.Node, sign: s.Sign, right: s.Node, thread: Thread, context: Context) -> Judgement:
        kind = sign.kind
        if kind == "=:":
            kind, left, right = ":=", right, left
        if kind == "in" and (declared := membership(thread.first, right, self.scope)):
            self.declare(replace(declared, conditions=[]) if thread.links else declared, firm=True)
            return noted("assumed", "a declaration")
        if kind in _DESCRIBING:
            self.scope.doubt(names(left) - set("ijk") if kind in ("in", "perp", "parallel") else ())
            return noted("assumed", "a description, which later steps do not use")
        head = forms.head_of(left, self.scope)
        if kind == "=" and head is not None and forms.is_set(right):
            self.scope.undefine(head.atom)
            self.scope.doubt([head.atom.name], defining=True)
            return noted("assumed", "the definition of a set, which later steps do not use")
        if kind == "<-" or (kind in ("=", ":=") and not thread.links and self._is_update(left, right, head, kind)):
            if isinstance(left, Atom) and any(isinstance(index, s.Sum) for index in left.indices):
                self.scope.define(Definition(left, None, right))
            return noted("assumed", "an update rule")
        defining = kind == ":=" or (kind == "equiv" and head is not None)
        kind = "=" if kind in (":=", "equiv") else kind
        if kind not in SIGNS:
            self.scope.doubt([head.atom.name] if head and not forms.is_defined(head, self.scope) else (), defining=True)
            return noted("unread", f"steps with ${sign.latex}$ are not checked")
        allowed = names(left) | free_indices(left) | free_indices(thread.first)
        if context.delimited and (slip := mismatched_index(right, allowed, self.scope)):
            self.scope.doubt([head.atom.name] if head else (), defining=True)
            return noted("refuted", slip)
        if defining or sign.note in ("!", "set", "def"):
            context, thread = replace(context, role="assume" if defining else "constraint"), replace(thread, links=0)
        if kind == "=" and head is None and not thread.links and (objective := forms.objective_of(left, self.scope)):
            right = (forms.optimised(right) or (None, right))[1]
            return self.equations.define(objective, right, thread, False, "the objective of a problem")
        if kind == "=" and (optimum := self._optimum(left, right, head, thread, context)):
            return optimum
        if kind == "=" and head and head.parameters and thread.links and not forms.is_defined(head, self.scope):
            thread = replace(thread, links=0) if atoms(right) and not thread.differentiates else thread
        if kind == "=" and head is not None and not thread.links:
            return self.equations.equated(head, left, right, thread, context)
        if kind == "=" and (named := self.equations.naming(left, right, thread, context)):
            return named
        judgement = self.relations.relation(Holds(kind, left, right), thread, context)
        known = self.scope.definition(thread.defines.atom) if thread.defines else None
        if thread.defines and known and kind == "=" and judgement.step.verdict in ("assumed", "unread"):
            wanted = names(*thread.defines.parameters or ())
            if wanted <= names(right) and not wanted <= names(*self.scope.unfolded([known.body])):
                self.scope.define(thread.defines.defined_as(right, firm=False))  # This side shows the dependence.
        return judgement

    def _optimum(
        self, left: s.Node, right: s.Node, head: Head | None, thread: Thread, context: Context
    ) -> Judgement | None:
        """ŵ = arg min … names a solution. Two problems are the same if their objectives are."""
        first, second = forms.optimised(left), forms.optimised(right)
        if second is None:
            return None
        if head is not None and not thread.links:
            if second[0].kind in ("min", "max") and names(*head.parameters or ()) & names(second[0]):
                return self.equations.equated(head, left, second[1], thread, context)  # J(w) = min_w …, loosely.
            if head.parameters is not None or forms.is_defined(head, self.scope):
                self.scope.undefine(head.atom)
            if not forms.is_unknown(head.atom, self.scope):
                self.scope.doubt([head.atom.name], defining=True)
            return noted("assumed", "the definition of an optimum, which later steps do not use")
        if first is None or first[0].under != second[0].under:
            return None
        opposite = {first[0].kind, second[0].kind} == {"argmin", "argmax"}
        if first[0].kind != second[0].kind and not opposite:
            return None
        other = s.Sum((("-", bracketed(second[1])),)) if opposite else second[1]
        same = self.judge.identity(Holds("=", first[1], other))
        if same is None and first[0].kind.startswith("arg") and isinstance(first[0].under, Atom):
            nabla = s.Script(s.Mark("nabla"), first[0].under)  # A constant term moves no optimum.
            same = self.judge.identity(Holds("=", *(s.Product((nabla, bracketed(x))) for x in (first[1], other))))
        return same or noted("unread", "the two objectives are not shown to be equal, and optima are not compared")

    def _is_update(self, left: s.Node, right: s.Node, head: Head | None, kind: str) -> bool:
        if kind == ":=" and head is not None and head.parameters is None and forms.is_circular(head, right, self.scope):
            return True
        known = self.scope.definition(left) if isinstance(left, Atom) else None
        closed_form = known is not None and known.head != left
        return forms.is_update(left, right) and not closed_form and not (head and forms.is_defined(head, self.scope))
