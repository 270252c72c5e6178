"""Judge a statement sign by sign: tell definitions and conditions from claims, and enter them in the scope."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from verify.findings import Step
from verify.notes import definitions as forms
from verify.notes.declarations import Declared, components, membership
from verify.notes.definitions import Head
from verify.notes.inference.conditions import SIGNS
from verify.notes.judging.excuses import Stance, quantities
from verify.notes.judging.slips import mismatched_index
from verify.notes.judging.verdicts import Judge, Judgement, noted
from verify.notes.ledger import Ledger, unknown_name
from verify.notes.notation.atoms import Atom, Run, atoms, free_indices, is_zero, items, letter_of, names, rebuilt, shown
from verify.notes.notation.derivatives import has_derivative, variables_of
from verify.notes.scope import Condition, Declaration, Fact, Holds, Joined
from verify.notes.syntax import tree as s
from verify.notes.wording import cues
from verify.notes.wording.sentences import Mention
from verify.terms import Claim

_DESCRIBING = {"sim", "colon", "to", "mapsto", "subset", "supset", "notin", "in", "perp", "parallel"}
_GIVEN = ("assume", "case", "given", "constraint")


@dataclass(frozen=True)
class Context:
    """What the words say of a statement."""

    role: cues.Role
    plain: bool
    lead: str
    hedged: bool
    delimited: bool = True


@dataclass
class _Thread:
    """What a chain has shown so far, which a formula that starts with a sign takes up."""

    first: s.Node
    last: s.Side
    variable: Atom | None = None
    differentiates: bool = False
    earlier: frozenset[str] = frozenset()
    links: int = 0
    spoilt: bool = False
    """Whether a link was refuted."""
    defines: Head | None = None
    waiting: Head | None = None
    """A symbol whose definition could not be read, and which takes the next side that can."""


class Chains:
    def __init__(self, judge: Judge, proving: bool) -> None:
        self.judge, self.scope, self.proving = judge, judge.scope, proving
        self.ledger = Ledger(judge.scope)
        self.labelled: dict[str, Claim] = {}
        self._thread: _Thread | None = None
        self._gradient: _Thread | None = None
        self._premise: tuple[Condition, str] | None = None
        self._argued: list[Condition] = []
        """The sides of the present run of arrows, which must not serve to prove its links."""
        self._solving: str | None = None
        self._last: Condition | None = None

    def new_section(self) -> None:
        self._thread = self._premise = self._gradient = None
        self.ledger.move_on()

    def declare(self, declared: Declared, firm: bool) -> None:
        for declaration in declared.declarations:
            self.scope.declare(declaration)
        self.scope.results |= declared.results
        for condition in declared.conditions:
            self.ledger.assume(condition, firm=True, passing=not firm)

    def statement(self, mention: Mention, context: Context) -> list[Step]:
        context = replace(context, delimited=mention.formula.delimited)
        statement = mention.statement
        self._last = None
        if statement.arrows:
            steps = list(self._arrows(statement, context))
        elif mention.chain.signs:
            chain = self._continued(mention.chain, mention.formula.display or not mention.gap.strip())
            self._zero_in_words(context)
            steps = list(self._chain(chain, context, fresh=chain is mention.chain))
            self._premise = (self._side_of(chain, last=True), _quoted(chain, len(chain.signs) - 1))
            self._argued = [self._premise[0]]
        else:
            steps = self._alone(mention)
        if statement.labels and self._last is not None and not self.proving:
            claim = self.judge.claim(self._last)
            self.labelled |= dict.fromkeys(statement.labels if claim else (), claim)  # type: ignore[arg-type]
        return steps

    def placed(self, judgement: Judgement, chain: s.Chain, k: int) -> Step:
        return _at(judgement, chain.signs[k], _quoted(chain, k))

    def _alone(self, mention: Mention) -> list[Step]:
        side = mention.chain.sides[0]
        if mention.formula.display:
            self._thread = _Thread(side.tree, side)
        if not isinstance(side.tree, s.Unreadable) or not mention.formula.display:
            return []
        place = side.place
        return [Step(place.line, "unread", side.tree.reason, side.latex, place.cell, place.source)]

    def _continued(self, chain: s.Chain, adjacent: bool) -> s.Chain:
        if isinstance(chain.sides[0].tree, s.Missing) and self._thread is not None and adjacent:
            return replace(chain, sides=(self._thread.last, *chain.sides[1:]))
        return chain

    def _zero_in_words(self, context: Context) -> None:
        """ "Setting the gradient to zero gives …" """
        thread = self._gradient
        if thread is not None and thread.variable is not None and cues.SETS_TO_ZERO.search(context.lead):
            self._gradient = None
            if not thread.spoilt and not is_zero(thread.last.tree):
                self._solving = unknown_name(thread.variable)
                self.ledger.assume(Holds("=", thread.last.tree, s.Number("0")), firm=False, solves=self._solving)

    def _chain(self, chain: s.Chain, context: Context, fresh: bool = True, skip: int | None = None) -> Iterator[Step]:
        if fresh or self._thread is None:
            first = chain.sides[0].tree
            variables = variables_of(first) or [a for side in chain.sides[1:2] for a in variables_of(side.tree)]
            self._thread = _Thread(first, chain.sides[0], next(iter(variables), None), has_derivative(first))
        thread = self._thread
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
                yield self.placed(judgement, chain, k)
            thread.links += 1
            thread.last = chain.sides[k + 1]
        if thread.differentiates:
            self._gradient = thread

    def _notice(self, tree: s.Node, thread: _Thread) -> None:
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

    def _link(self, left: s.Node, sign: s.Sign, right: s.Node, thread: _Thread, context: Context) -> Judgement:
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
        if kind == "<-" or (kind in ("=", ":=") and not thread.links and self._is_update(left, right, head, kind)):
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
            return self._define(objective, right, thread, False, "the objective of a problem")
        if kind == "=" and head and head.parameters and thread.links and not forms.is_defined(head, self.scope):
            thread = replace(thread, links=0) if atoms(right) and not thread.differentiates else thread
        if kind == "=" and head is not None and not thread.links:
            return self._equated(head, left, right, thread, context)
        if kind == "=" and (named := self._naming(left, right, thread, context)):
            return named
        judgement = self._relation(Holds(kind, left, right), thread, context)
        known = self.scope.definition(thread.defines.atom) if thread.defines else None
        if thread.defines and known and kind == "=" and judgement.step.verdict in ("assumed", "unread"):
            wanted = names(*thread.defines.parameters or ())
            if wanted <= names(right) and not wanted <= names(*self.scope.unfolded([known.body])):
                self.scope.define(thread.defines.defined_as(right, firm=False))  # This side shows the dependence.
        return judgement

    def _is_update(self, left: s.Node, right: s.Node, head: Head | None, kind: str) -> bool:
        if kind == ":=" and head is not None and head.parameters is None and forms.is_circular(head, right, self.scope):
            return True
        return forms.is_update(left, right) and not (head and forms.is_defined(head, self.scope))

    def _naming(self, left: s.Node, right: s.Node, thread: _Thread, context: Context) -> Judgement | None:
        """… = S, where S is new, gives the left side a name. So does a side that follows an unread definition."""
        if thread.waiting is not None and self.judge.read(Holds("=", right, right)):
            self.scope.define(thread.waiting.defined_as(right, firm=False))
            thread.waiting = None
        head = forms.head_of(right, self.scope)
        if head is None or head.atom.name in self.scope.seen | names(left) or self.scope.declarations[head.atom.name]:
            return None
        if not (thread.links or has_derivative(left) or context.role == "assume") or not atoms(left):
            return None
        return self._define(head, left, thread, context.role == "assume", "a definition")

    def _equated(self, head: Head, left: s.Node, right: s.Node, thread: _Thread, context: Context) -> Judgement:
        """A symbol on the left: a definition, a new definition, a solution, or a claim about what is defined."""
        scope, atom, holds = self.scope, head.atom, Holds("=", left, right)
        firm = context.role in ("assume", "given")
        if head.parameters is None and (declaration := components(left, right, scope)):
            scope.undefine(atom)
            scope.declare(declaration)
            return noted("assumed", "a declaration")
        defined, numeric = forms.is_defined(head, scope), forms.is_numeric(right)
        if (not defined and forms.is_circular(head, right, scope)) or isinstance(right, s.Listing):
            return self._relation(holds, thread, context)
        if numeric and (head.parameters is None or not atom.indices) and not (defined and context.role not in _GIVEN):
            if head.parameters is None or context.role != "assume":
                return self._instance(holds, atom, thread, context)
        if defined and (context.role != "assume" or forms.is_circular(head, right, scope)):
            return self._restated(head, holds, thread, context)
        if defined or head.parameters is not None:
            return self._define(head, right, thread, firm, "a new definition" if defined else "a definition")
        variable = self._solved_variable(atom, right)
        if variable is not None and not firm:
            judgement = self._relation(Holds("=", variable, right), thread, context, solves=unknown_name(variable))
            if variable != atom and judgement.step.verdict != "refuted":
                self._define(head, right, thread, firm, "")
            return judgement
        if forms.is_unknown(atom, scope):
            self.ledger.assume(holds, firm=context.role == "assume", solves=unknown_name(atom))
            return self._well_formed(holds, noted("assumed", f"a value for {shown(atom)}"), context)
        if context.role == "case":
            return self._relation(holds, thread, context)
        return self._define(head, right, thread, firm, "a definition")

    def _solved_variable(self, atom: Atom, right: s.Node) -> Atom | None:
        """The symbol itself if earlier equations bear on it; or w, where ŵ is the solution of an equation in w."""
        for name in dict.fromkeys((atom.name, letter_of(atom.name))):
            facts = [f for f in self.scope.about([name]) if isinstance(f.condition, Holds) and f.condition.sign == "="]
            if any(f.solves or (name == atom.name and (f.firm or f.recent)) for f in facts) and name not in names(
                right
            ):
                if name == atom.name or any(f.solves == name and f.recent for f in facts):
                    return replace(atom, name=name)
        return None

    def _instance(self, holds: Holds, atom: Atom, thread: _Thread, context: Context) -> Judgement:
        if context.role not in _GIVEN and any(
            fact.firm and _is_equation(fact) for fact in self.scope.about([atom.name])
        ):
            return self._relation(holds, thread, context)
        if holds.left == atom:
            self.scope.undefine(atom) if context.role == "assume" else None
            self.ledger.assume(holds, firm=False, passing=context.role == "case" or bool(atom.indices))
        return noted("assumed", f"a value for {shown(holds.left)}")

    def _restated(self, head: Head, holds: Holds, thread: _Thread, context: Context) -> Judgement:
        """f(x) = … where f is defined already is a claim if it holds or nearly holds, and else a new definition."""
        stance = replace(self._stance(thread, context), continues=True, role="")
        judgement = self._judged(holds, stance, thread)
        step = judgement.step
        old = self.scope.definition(head.atom)
        if step.verdict in ("proved", "conditional", "tested"):
            if old and head.parameters and len(head.parameters) != len(old.parameters or ()) and step.assumptions:
                self.scope.definitions[head.atom.name][head.atom.key, True] = head.defined_as(holds.right, False)
            return judgement
        closed = context.plain and (judgement.reading is None or judgement.reading.declared)
        if step.verdict == "refuted" and (closed or _is_slip(step, context, old, head)):
            return judgement
        if forms.is_circular(head, holds.right, self.scope) or forms.is_numeric(holds.right):
            return judgement if step.verdict != "refuted" else noted("assumed", "taken as a condition")
        if old is not None and old.parameters is not None and head.parameters is None:
            head = Head(head.atom, old.parameters)
        if old is not None and head.parameters and any(isinstance(p, Atom) and p.indices for p in head.parameters):
            if head.parameters != old.parameters and context.role == "follows":
                return noted("unread", step.message) if step.verdict != "assumed" else judgement
        return self._define(
            head, holds.right, thread, False, "differs from the definition before, so taken as a new one"
        )

    def _define(self, head: Head, body: s.Node, thread: _Thread, firm: bool, message: str) -> Judgement:
        scope, name = self.scope, head.atom.name
        if head.parameters is not None:
            self.ledger.move_on()
        scope.define(head.defined_as(body, firm))
        thread.defines, self._last = head, Holds("=", body, body)
        subject = head.atom if head.parameters is None else body
        judgement = self._well_formed(Holds("=", subject, subject), noted("assumed", message), None)
        if judgement.step.verdict != "assumed":
            thread.waiting = head
            if judgement.step.verdict == "refuted" or isinstance(body, s.Unreadable):
                scope.undefine(head.atom)
            scope.doubt([name], defining=True)
        return judgement

    def _well_formed(self, holds: Holds, judgement: Judgement, context: Context | None) -> Judgement:
        self.scope.seen |= names(*holds.trees)
        return self.judge.well_formed(holds, judgement.step.message)

    def _stance(self, thread: _Thread, context: Context) -> Stance:
        return Stance(
            context.role,
            thread.links > 0,
            context.plain,
            context.hedged,
            context.delimited,
            thread.earlier,
            thread.differentiates,
        )

    def _judged(self, condition: Condition, stance: Stance, thread: _Thread | None) -> Judgement:
        self._last = condition
        self.scope.seen |= names(*condition.trees)
        if not self.proving:
            return noted("proved" if stance.role not in _GIVEN else "assumed", "")
        facts = self.scope.relevant(condition.trees, soft=True)
        generic = thread is None or thread.differentiates
        barred = [f for f in facts if not f.firm and f.solves and generic and self._is_at_issue(f, thread)]
        barred += [fact for fact in facts if thread is None and fact.condition in self._argued and not fact.firm]
        return self.judge.judge(condition, stance, barred)

    def _is_at_issue(self, fact: Fact, thread: _Thread | None) -> bool:
        """A derivative is about every point, not just a solution; and an arrow must find its solution itself."""
        return thread is not None or fact.solves == self._solving

    def _relation(self, holds: Holds, thread: _Thread, context: Context, solves: str | None = None) -> Judgement:
        scope, role = self.scope, context.role
        if (any(isinstance(tree, s.Listing) for tree in holds.trees) and holds.sign != "=") or _is_shared(holds):
            return self._each(holds, thread, context)
        if any(fact.condition == holds for fact in scope.about(names(*holds.trees))) and role != "assume":
            return noted("assumed", "stated before")
        bound = _is_bound(holds) and not any(scope.definitions[name] for name in names(*holds.trees))
        chained = thread.links > 0 and holds.sign == "=" and bool(atoms(holds.right))
        if thread.differentiates and holds.sign == "=" and role in _GIVEN and not is_zero(holds.right):
            context = replace(context, role="")
        elif (role == "assume" and not chained and not thread.differentiates) or (bound and role in _GIVEN):
            if bound and role != "constraint":
                self._declare_scalar(holds)
            elif not bound and self.proving and (identity := self.judge.identity(holds)):
                return identity
            self.ledger.assume(holds, firm=role != "constraint", passing=role == "case")
            return self._well_formed(
                holds, noted("assumed", "a constraint" if role == "constraint" else "an assumption"), context
            )
        stance = self._stance(thread, context)
        if role in _GIVEN and not chained:
            stance = replace(stance, continues=False)
        judgement = self._judged(holds, stance, thread)
        verdict = judgement.step.verdict
        if thread.differentiates and thread.variable is not None and is_zero(holds.right) and holds.sign == "=":
            solves = self._solving = unknown_name(thread.variable)
            if verdict == "unread" and not thread.links:
                return noted("assumed", "set to zero")
        if (verdict == "assumed" and not thread.spoilt) or (solves and verdict in ("proved", "conditional", "tested")):
            if verdict == "assumed" or not is_zero(holds.right):
                firm = role == "given" and holds.sign != "=" and not thread.links
                self.ledger.assume(holds, firm=firm, passing=role == "case", solves=solves)
        elif (verdict in ("unread", "assumed") and not thread.differentiates) or thread.spoilt:
            scope.doubt(names(*holds.trees) - set("ijk"))
        return judgement

    def _each(self, holds: Holds, thread: _Thread, context: Context) -> Judgement:
        """α, β > 0 is said of each."""
        lefts, rights = ([x.body if isinstance(x, Run) else x for x in items(tree)] for tree in holds.trees)
        found = [self._relation(Holds(holds.sign, a, b), thread, context) for a in lefts for b in rights]
        order = ("refuted", "unread", "tested", "assumed", "conditional", "proved")
        return min(found, key=lambda judgement: order.index(judgement.step.verdict))

    def _declare_scalar(self, holds: Holds) -> None:
        """λ > 0 says that λ is a number, unless the page uses it as a vector."""
        for atom in (tree for tree in holds.trees if isinstance(tree, Atom)):
            far = self.judge.far
            vector = far.roles.get(atom.key, set()) & {"tensor", "matrix"} or (
                not atom.indices and atom.name in far.lettered
            )
            counts = atom.name in self.scope.conventions.sizes | set("ijk")
            if not (vector or atom.bold or counts or self.scope.declarations[atom.name]):
                spans = tuple(self.scope.spans.get(getattr(index, "name", "")) for index in atom.indices)
                self.scope.declare(Declaration(atom, (), self.scope.section, spans))

    def _side_of(self, chain: s.Chain, last: bool) -> Condition:
        """What a chain asserts as a side of an arrow: all of its inequalities, or the equation next to the arrow."""
        links = [
            Holds(sign.kind, a.tree, b.tree)
            for sign, a, b in zip(chain.signs, chain.sides, chain.sides[1:], strict=False)
        ]
        if len(links) > 1 and all(link.sign != "=" for link in links):
            return Joined("and", tuple(links))
        return links[-1 if last else 0]

    def _arrows(self, statement: s.Statement, context: Context) -> Iterator[Step]:
        first = statement.chains[0]
        if first.signs:
            first = self._continued(first, adjacent=True)
            self._argued = []
            yield from self._premises(first, context, fresh=first is statement.chains[0])
        elif not isinstance(first.sides[0].tree, s.Missing):
            self._premise = None
        for arrow, chain in zip(statement.arrows, statement.chains[1:], strict=True):
            yield from self._arrow(arrow, chain, context)

    def _is_own_step(self, chain: s.Chain) -> bool:
        """A derivative worked out, or a function defined, is a step even beside an arrow."""
        left, right = chain.sides[0].tree, chain.sides[1].tree
        head = forms.head_of(left, self.scope)
        if chain.signs[0].kind not in ("=", ":=") or forms.is_numeric(right):
            return False
        return has_derivative(left) or (
            head is not None and (head.parameters is not None or forms.is_defined(head, self.scope))
        )

    def _premises(self, chain: s.Chain, context: Context, fresh: bool) -> Iterator[Step]:
        last = len(chain.signs) - 1
        side = self._side_of(chain, last=True)
        own = (
            self._is_own_step(chain)
            and not forms.is_numeric(chain.sides[-1].tree)
            and isinstance(side, Holds)
            and side.sign == "="
        )
        if isinstance(side, Holds):
            yield from self._chain(chain, context, fresh, skip=None if own else last)
        thread = self._thread
        if isinstance(side, Holds) and thread and thread.differentiates and thread.variable and not own:
            self._solving = unknown_name(thread.variable)
        elif own or not thread or not thread.differentiates:
            self._solving = None
        self._premise = None if own else (side, _quoted(chain, last))
        self._after_own = own

    _after_own = False

    def _arrow(self, arrow: s.Sign, chain: s.Chain, context: Context) -> Iterator[Step]:
        premise, after_own, self._after_own = self._premise, self._after_own, False
        if not chain.signs:
            self._premise = None
            yield _at(noted("unread", "what follows the arrow is not a relation"), arrow, chain.sides[0].latex)
            return
        side = self._side_of(chain, last=False)
        quoted = f"{premise[1] if premise else ''} {arrow.latex} {_quoted(chain, 0)}".strip()
        own = self._is_own_step(chain) and (premise is None or has_derivative(chain.sides[0].tree))
        if premise is None or own or self._is_definition(premise[0]):
            if premise is not None:
                self.ledger.assume(premise[0], firm=False, passing=True)
            steps = list(self._chain(chain, replace(context, role="follows")))
            yield replace(steps[0], line=arrow.place.line, latex=quoted) if after_own or premise is None else steps[0]
            yield from steps[1:]
        else:
            yield _at(self._implication(premise[0], arrow, side, context), arrow, quoted)
            if isinstance(side, Holds):
                yield from self._chain(chain, replace(context, role="follows"), skip=0)
        self._premise = (self._side_of(chain, last=not self._follows_on(chain)), _quoted(chain, 0))

    def _follows_on(self, chain: s.Chain) -> bool:
        return not is_zero(chain.sides[-1].tree)

    def _is_definition(self, premise: Condition) -> bool:
        """Whether the line before an arrow defined something, and so says nothing that could be assumed."""
        head = forms.head_of(premise.left, self.scope) if isinstance(premise, Holds) and premise.sign == "=" else None
        known = self.scope.definition(head.atom) if head else None
        return known is not None and known.body == premise.trees[1]

    def _implication(self, premise: Condition, arrow: s.Sign, conclusion: Condition, context: Context) -> Judgement:
        scope = self.scope
        head = (
            forms.head_of(conclusion.left, scope) if isinstance(conclusion, Holds) and conclusion.sign == "=" else None
        )
        head = head if head and head.parameters is None and not forms.is_defined(head, scope) else None
        known = names(*scope.unfolded(premise.trees))
        judged = conclusion
        if isinstance(conclusion, Holds):
            left, right = (_undecorated(tree, known, self) for tree in conclusion.trees)
            judged = Holds(conclusion.sign, left, right)
        if head is not None and isinstance(judged, Holds) and isinstance(judged.left, Atom):
            self._solving = unknown_name(judged.left)
        self._argued += [premise, judged]
        sides = (judged, premise) if arrow.kind == "<==" else (premise, judged)
        condition = Joined("<=>" if arrow.kind == "<=>" else "=>", sides)
        stance = Stance("follows", True, context.plain or context.role == "", context.hedged, context.delimited)
        judgement = self._judged(condition, replace(stance, plain=context.plain), None)
        if judgement.step.verdict == "refuted":
            scope.doubt(names(*conclusion.trees) - set("ijk"))
            return judgement
        self.ledger.remember(judgement.reading)
        if arrow.kind != "<==" and not (self._thread and self._thread.spoilt):
            self.ledger.assume(judged, firm=False, passing=self._solving is None, solves=self._solving)
            if head is not None and judged != conclusion and head.atom.name not in known:
                scope.define(head.defined_as(conclusion.trees[1], firm=False))
        return judgement


def _undecorated(tree: s.Node, known: set[str], chains: Chains) -> s.Node:
    """The solution ŵ or w* of an equation in w is that w."""
    if not isinstance(tree, Atom):
        return rebuilt(tree, lambda part: _undecorated(part, known, chains))
    letter = letter_of(tree.name)
    marked = tree.name.startswith(r"\hat") or tree.name[len(letter) :].startswith(("^*", "_{", r"^{\mathrm"))
    new = tree.name not in known and not chains.scope.definition(tree)
    return replace(tree, name=letter) if marked and new and letter in known else tree


def _is_equation(fact: Fact) -> bool:
    return isinstance(fact.condition, Holds) and fact.condition.sign == "="


def _is_shared(holds: Holds) -> bool:
    return (
        isinstance(holds.left, s.Listing) and forms.is_numeric(holds.right) and not isinstance(holds.right, s.Listing)
    )


def _is_bound(holds: Holds) -> bool:
    """λ > 0, or αᵢ ≤ C."""
    simple = all(isinstance(tree, Atom) or forms.is_numeric(tree) for tree in holds.trees)
    return simple and holds.sign != "=" and bool(names(*holds.trees))


def _is_slip(step: Step, context: Context, old: object, head: Head) -> bool:
    """Whether a false equation for a defined symbol is a botched rewriting of it, and no new definition."""
    if cues.VARIANT.search(context.lead) or context.role in _GIVEN:
        return False
    rescaled = step.repair is not None and step.repair.message.startswith("off by a factor")
    near = step.repair is not None and not rescaled
    return near or bool(cues.REWRITES.search(context.lead)) or (rescaled and context.role == "follows")


def _quoted(chain: s.Chain, k: int) -> str:
    return f"{chain.sides[k].latex} {chain.signs[k].latex} {chain.sides[k + 1].latex}".strip()


def _at(judgement: Judgement, sign: s.Sign, latex: str) -> Step:
    return replace(judgement.step, line=sign.place.line, cell=sign.place.cell, source=sign.place.source, latex=latex)
