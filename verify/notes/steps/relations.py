"""A relation that defines nothing: an assumption, a condition or a claim."""

from dataclasses import replace

from verify import terms as t
from verify.notes import definitions as forms
from verify.notes.inference.usage import KERNELS
from verify.notes.judging.excuses import Stance
from verify.notes.judging.verdicts import Judge, Judgement, noted, provided
from verify.notes.ledger import Ledger, unknown_name
from verify.notes.notation.atoms import Atom, Run, atoms, integer, is_zero, items, names, walk
from verify.notes.notation.derivatives import has_derivative
from verify.notes.scope import Condition, Declaration, Definition, Fact, Holds, Joined
from verify.notes.steps.context import GIVEN, Context, Thread
from verify.notes.syntax import tree as s
from verify.refuter import stands


class Relations:
    def __init__(self, judge: Judge, proving: bool) -> None:
        self.judge, self.scope, self.proving = judge, judge.scope, proving
        self.ledger = Ledger(judge.scope)
        self.argued: list[Condition] = []
        """The sides of the present run of arrows, which must not serve to prove its links."""
        self.solving: str | None = None
        """The variable whose derivative was last set to zero."""
        self.last: Condition | None = None
        """What the latest step said."""
        self.botched: tuple[Definition, Definition] | None = None
        """A definition, and the refuted rewriting of it from which the page may go on."""
        self.last_forms: dict[str, tuple[Definition, s.Node]] = {}
        """For a defined symbol, its definition and the end of the last chain that started from it."""
        self._slip: Holds | None = None
        """The latest step, if it was refuted or carried a slip forward."""

    def relation(self, holds: Holds, thread: Thread, context: Context, solves: str | None = None) -> Judgement:
        scope, role = self.scope, context.role
        if (any(isinstance(tree, s.Listing) for tree in holds.trees) and holds.sign != "=") or _is_shared(holds):
            return self._each(holds, thread, context)
        if any(fact.condition == holds for fact in scope.about(names(*holds.trees))) and role != "assume":
            return noted("assumed", "stated before")
        bound = _is_bound(holds) and not any(scope.definitions[name] for name in names(*holds.trees))
        role = "constraint" if bound and thread.supposed and not role else role
        chained = thread.links > 0 and holds.sign == "=" and bool(atoms(holds.right))
        chained &= role not in ("assume", "case") or not thread.supposed
        if thread.differentiates and holds.sign == "=" and role in GIVEN and not is_zero(holds.right):
            context = replace(context, role="")
        elif (role == "assume" and not chained and not thread.differentiates) or (bound and role in GIVEN):
            if bound and role != "constraint":
                self._declare_scalar(holds)
            elif not bound and self.proving and (identity := self.judge.identity(holds)):
                return identity
            thread.supposed = True
            self.ledger.assume(holds, firm=role != "constraint", passing=role == "case")
            return self.well_formed(holds, "a constraint" if role == "constraint" else "an assumption")
        stance = self.stance(thread, context)
        if role in GIVEN and not chained:
            stance = replace(stance, continues=False)
        judgement = self.judged(holds, stance, thread)
        verdict = judgement.step.verdict
        if thread.differentiates and thread.variable is not None and is_zero(holds.right) and holds.sign == "=":
            solves = self.solving = unknown_name(thread.variable)
            if verdict == "unread" and not thread.links:
                return noted("assumed", "set to zero")
        if (verdict == "assumed" and not thread.spoilt) or (solves and verdict in ("proved", "conditional", "tested")):
            if verdict == "assumed" or not is_zero(holds.right):
                firm = role == "given" and holds.sign != "=" and not thread.links
                self.ledger.assume(holds, firm=firm, passing=role == "case", solves=solves)
        elif (verdict in ("unread", "assumed") and not thread.differentiates) or thread.spoilt:
            scope.doubt(names(*holds.trees) - set("ijk"), lasting=thread.spoilt and thread.differentiates)
        return judgement

    def _each(self, holds: Holds, thread: Thread, context: Context) -> Judgement:
        """α, β > 0 is said of each."""
        lefts, rights = ([x.body if isinstance(x, Run) else x for x in items(tree)] for tree in holds.trees)
        found = [self.relation(Holds(holds.sign, a, b), thread, context) for a in lefts for b in rights]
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

    def well_formed(self, holds: Holds, message: str) -> Judgement:
        self.scope.seen |= names(*holds.trees)
        return self._once(self.judge.well_formed(holds, message), holds)

    def _once(self, judgement: Judgement, condition: Condition) -> Judgement:
        """Where explicit vectors or matrices clash, the slip is in them, and later steps would only repeat it."""
        trees = self.scope.unfolded(condition.trees)
        if judgement.clashes and any(isinstance(node, Run) for node in walk(*trees)):
            self.scope.loosen(names(*trees))
        return judgement

    def stance(self, thread: Thread, context: Context) -> Stance:
        return Stance(
            context.role,
            thread.links > 0,
            context.plain,
            context.hedged,
            context.delimited,
            thread.earlier,
            thread.differentiates,
            context.insists,
            context.backdrop,
            thread.zeroed,
        )

    def judged(self, condition: Condition, stance: Stance, thread: Thread | None) -> Judgement:
        self.last = condition
        self.scope.seen |= names(*condition.trees)
        if not self.proving:
            return noted("proved" if stance.role not in GIVEN else "assumed", "")
        facts = self.scope.relevant(condition.trees, soft=True)
        generic = thread is None or thread.differentiates
        barred = [f for f in facts if not f.firm and f.solves and generic and self._is_at_issue(f, thread)]
        barred += [fact for fact in facts if thread is None and fact.condition in self.argued and not fact.firm]
        judgement = self._once(self.judge.judge(condition, stance, barred), condition)
        if judgement.false and isinstance(condition, Holds) and stance.differentiates and not is_zero(condition.right):
            judgement = self._in_last_form(condition, barred) or judgement
        if judgement.false and not (judgement.reading and judgement.reading.declared and stance.plain):
            judgement = self._in_another_sense(condition, stance, barred, judgement) or judgement
        if judgement.step.verdict == "refuted" and judgement.reading and not judgement.reading.declared:
            judgement = self._one_solution(condition, facts) or judgement
        slip, self._slip = self._slip, None
        if judgement.step.verdict == "refuted" and judgement.reading and isinstance(condition, Holds):
            self._slip = condition
            if thread is not None and not thread.links:
                judgement = self._carried(condition, slip, stance, barred) or judgement
        if judgement.step.verdict == "proved" and judgement.reading and not self.scope.shaped_like_variable:
            self.scope.shaped_like_variable = _shows_layout(judgement.reading.claim)
        return judgement

    def _one_solution(self, condition: Condition, facts: list[Fact]) -> Judgement | None:
        """a = (K + λI)⁻¹t solves K(Ka + λa − t) = 0, though a singular K allows other solutions too."""
        arrow = condition.parts if isinstance(condition, Joined) and condition.by == "=>" else ()
        solution = arrow[1] if arrow else condition
        if not isinstance(solution, Holds) or solution.sign != "=" or not isinstance(solution.left, Atom):
            return None
        if not any(isinstance(node, s.Script) and integer(node.sup) == -1 for node in walk(solution.right)):
            return None
        solved = [fact for fact in facts if fact.solves == unknown_name(solution.left)]
        equations = arrow[:1] or [fact.condition for fact in solved]
        barred = [fact for fact in facts if not fact.firm]
        found = self.judge.unrefuted(Joined("=>", (solution, equations[0])), barred) if equations else None
        if found is None or found.step.verdict == "unread":
            return None
        return provided(found, "the equation that it solves has no other solution")

    def _carried(self, holds: Holds, slip: Holds | None, stance: Stance, barred: list[Fact]) -> Judgement | None:
        """The verdict on a false step that only works on from a refuted one."""
        scope, found = self.scope, None
        if self.botched is not None and scope.definition(self.botched[0].head) is self.botched[0]:
            with scope.supposing(self.botched[1].head.name, self.botched[1]):
                found = self.judge.unrefuted(holds, barred)
        if found is None and slip is not None and slip.sign == holds.sign == "=" and not stance.differentiates:
            soft = [fact for fact in scope.relevant([*slip.trees, *holds.trees], soft=True) if not fact.firm]
            same = scope.mentioned(slip.trees) == scope.mentioned(holds.trees)
            found = self.judge.unrefuted(Joined("=>", (slip, holds)), soft) if same else None
        if found is None or found.step.verdict == "unread":
            return None
        return provided(found, "the refuted step from which it follows is granted")

    def _in_last_form(self, holds: Holds, barred: list[Fact]) -> Judgement | None:
        """A derivative may be that of the form which the page last gave a function, with a variable eliminated."""
        for name in sorted(names(holds.left) & self.last_forms.keys()):
            definition, form = self.last_forms[name]
            if self.scope.definition(definition.head) is definition:
                with self.scope.supposing(name, replace(definition, body=form)):
                    found = self.judge.unrefuted(holds, barred)
                if found is not None and found.step.verdict in ("proved", "conditional"):
                    return provided(found, f"${name}$ is taken in the form that it was last given")
                return found
        return None

    def _in_another_sense(
        self, condition: Condition, stance: Stance, barred: list[Fact], judgement: Judgement
    ) -> Judgement | None:
        """A definition may have lapsed: a kernel was only an example, or a symbol has become a variable."""
        scope = self.scope
        senses: list[tuple[str, tuple[Definition, ...], str]] = []
        for name in sorted(names(*scope.unfolded(condition.trees))):
            if name in KERNELS and judgement.step.verdict != "assumed":
                senses += [(name, (old,), "has an earlier definition") for old in scope.superseded[name]]
            freed = name in stance.backdrop.variables and any(map(has_derivative, condition.trees))
            if freed and scope.definitions[name] and judgement.step.verdict != "assumed":
                senses.append((name, (), "is a free variable, and not what it was defined to be"))
        for name, definitions, words in senses:
            with scope.supposing(name, *definitions):
                found = self.judge.unrefuted(condition, barred)
            if found is not None and found.step.verdict in ("proved", "conditional"):
                return provided(found, f"${name}$ {words}")
        return None

    def _is_at_issue(self, fact: Fact, thread: Thread | None) -> bool:
        """A derivative is about every point, not just a solution; and an arrow must find its solution itself."""
        return thread is not None or fact.solves == self.solving


def _is_shared(holds: Holds) -> bool:
    return (
        isinstance(holds.left, s.Listing) and forms.is_numeric(holds.right) and not isinstance(holds.right, s.Listing)
    )


def _is_bound(holds: Holds) -> bool:
    """λ > 0, or αᵢ ≤ C."""
    simple = all(isinstance(tree, Atom) or forms.is_numeric(tree) for tree in holds.trees)
    return simple and holds.sign != "=" and bool(names(*holds.trees))


def _shows_layout(claim: t.Claim) -> bool:
    """Whether a true claim gives a derivative in a matrix, and would be false with that transposed."""
    match claim.statement:
        case t.Relation("=", t.Derivative() as left, right) if len(t.variable_of(left).shape) == len(left.shape) == 2:
            turned = t.Transpose(right)
            return turned.shape != left.shape or not stands(t.Claim(t.Relation("=", left, turned), claim.assumptions))
    return False
