"""A whole statement: one chain, or several that are joined by arrows."""

from collections.abc import Iterator
from dataclasses import replace

from verify.findings import Step
from verify.notes import definitions as forms
from verify.notes.judging.excuses import Stance
from verify.notes.judging.verdicts import Judge, Judgement, noted
from verify.notes.ledger import unknown_name
from verify.notes.notation.atoms import Atom, is_zero, letter_of, names, rebuilt
from verify.notes.notation.derivatives import has_derivative
from verify.notes.scope import Condition, Holds, Joined, Scope
from verify.notes.steps.chains import Chains
from verify.notes.steps.context import GIVEN, Context, Thread, placed, quoted
from verify.notes.steps.relations import Relations
from verify.notes.syntax import tree as s
from verify.notes.wording.sentences import Mention
from verify.terms import Claim


class Statements:
    def __init__(self, judge: Judge, proving: bool) -> None:
        self.judge, self.scope, self.proving = judge, judge.scope, proving
        self.relations = Relations(judge, proving)
        self.chains, self.ledger = Chains(self.relations), self.relations.ledger
        self.labelled: dict[str, Claim] = {}
        self._premise: tuple[Condition, str] | None = None
        """What an arrow would start from, with its LaTeX."""
        self._after_own = False
        self._displayed: Thread | None = None
        """The chain that a display may take up, across reasons such as "since a = b" in the running text."""

    def new_section(self) -> None:
        self._premise = self._displayed = None
        self.chains.new_section()

    def steps(self, mention: Mention, context: Context) -> list[Step]:
        context = replace(context, delimited=mention.formula.delimited)
        statement = mention.statement
        self.relations.last = None
        if statement.arrows:
            steps = list(self._arrows(statement, context))
        elif mention.chain.signs:
            if mention.formula.display and isinstance(mention.chain.sides[0].tree, s.Missing):
                self.chains.thread = self._displayed or self.chains.thread
            chain = self.chains.continued(mention.chain, mention.formula.display or not mention.gap.strip())
            self.chains.zero_in_words(chain, context)
            steps = list(self.chains.chain(chain, context, fresh=chain is mention.chain))
            self._premise = (self._side_of(chain, last=True), quoted(chain, len(chain.signs) - 1))
            self.relations.argued = [self._premise[0]]
        else:
            steps = self._alone(mention)
        if mention.formula.display or (mention.is_relation and context.role not in GIVEN):
            self._displayed = self.chains.thread
        if statement.labels and self.relations.last is not None and not self.proving:
            claim = self.judge.claim(self.relations.last)
            self.labelled |= dict.fromkeys(statement.labels, claim) if claim else {}
        return steps

    def _alone(self, mention: Mention) -> list[Step]:
        side = mention.chain.sides[0]
        if mention.formula.display:
            self.chains.thread = Thread(side.tree, side)
        if not isinstance(side.tree, s.Unreadable) or not mention.formula.display:
            return []
        place = side.place
        return [Step(place.line, "unread", side.tree.reason, side.latex, place.cell, place.source)]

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
            first = self.chains.continued(first, adjacent=True)
            self.relations.argued = []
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
            yield from self.chains.chain(chain, context, fresh, skip=None if own else last)
        thread = self.chains.thread
        if isinstance(side, Holds) and thread and thread.differentiates and thread.variable and not own:
            self.relations.solving = unknown_name(thread.variable)
        elif own or not thread or not thread.differentiates:
            self.relations.solving = None
        self._premise = None if own else (side, quoted(chain, last))
        self._after_own = own

    def _arrow(self, arrow: s.Sign, chain: s.Chain, context: Context) -> Iterator[Step]:
        premise, after_own, self._after_own = self._premise, self._after_own, False
        if not chain.signs:
            self._premise = None
            yield placed(noted("unread", "what follows the arrow is not a relation"), arrow, chain.sides[0].latex)
            return
        side = self._side_of(chain, last=False)
        latex = f"{premise[1] if premise else ''} {arrow.latex} {quoted(chain, 0)}".strip()
        own = self._is_own_step(chain) and (premise is None or has_derivative(chain.sides[0].tree))
        if premise is None or own or self._is_definition(premise[0]):
            if premise is not None:
                self.ledger.assume(premise[0], firm=False, passing=True)
            steps = list(self.chains.chain(chain, replace(context, role="follows")))
            yield replace(steps[0], line=arrow.place.line, latex=latex) if after_own or premise is None else steps[0]
            yield from steps[1:]
        else:
            yield placed(self._implication(premise[0], arrow, side, context), arrow, latex)
            if isinstance(side, Holds):
                yield from self.chains.chain(chain, replace(context, role="follows"), skip=0)
        self._premise = (self._side_of(chain, last=not self._follows_on(chain)), quoted(chain, 0))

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
            left, right = (_undecorated(tree, known, scope) for tree in conclusion.trees)
            judged = Holds(conclusion.sign, left, right)
        if head is not None and isinstance(judged, Holds) and isinstance(judged.left, Atom):
            self.relations.solving = unknown_name(judged.left)
        self.relations.argued += [premise, judged]
        sides = (judged, premise) if arrow.kind == "<==" else (premise, judged)
        condition = Joined("<=>" if arrow.kind == "<=>" else "=>", sides)
        stance = Stance("follows", True, context.plain or context.role == "", context.hedged, context.delimited)
        judgement = self.relations.judged(
            condition, replace(stance, plain=context.plain, backdrop=context.backdrop), None
        )
        if judgement.step.verdict == "refuted":
            scope.doubt(names(*conclusion.trees) - set("ijk"))
            return judgement
        self.ledger.remember(judgement.reading)
        if arrow.kind != "<==" and not (self.chains.thread and self.chains.thread.spoilt):
            self.ledger.assume(
                judged, firm=False, passing=self.relations.solving is None, solves=self.relations.solving
            )
            if head is not None and judged != conclusion and head.atom.name not in known:
                scope.define(head.defined_as(conclusion.trees[1], firm=False))
        return judgement


def _undecorated(tree: s.Node, known: set[str], scope: Scope) -> s.Node:
    """The solution ŵ or w* of an equation in w is that w."""
    if not isinstance(tree, Atom):
        return rebuilt(tree, lambda part: _undecorated(part, known, scope))
    letter = letter_of(tree.name)
    marked = tree.name.startswith(r"\hat") or tree.name[len(letter) :].startswith(("^*", "_{", r"^{\mathrm"))
    new = tree.name not in known and not scope.definition(tree)
    return replace(tree, name=letter) if marked and new and letter in known else tree
