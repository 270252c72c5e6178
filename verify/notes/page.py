"""Walk a document sentence by sentence, keeping its scope and collecting its steps."""

import re
from dataclasses import replace

from verify.findings import Progress, Step
from verify.notes.backdrop import Backdrops
from verify.notes.declarations import Declared, declared_by, index_ranges
from verify.notes.definitions import head_of
from verify.notes.inference.usage import Usage
from verify.notes.judging.excuses import Stance
from verify.notes.judging.verdicts import Judge, internal, noted
from verify.notes.notation.atoms import Atom, items, names
from verify.notes.scope import Has, Scope
from verify.notes.sources.document import Document, Formula
from verify.notes.steps.context import Context, placed, quoted
from verify.notes.steps.statements import Statements
from verify.notes.wording import cues
from verify.notes.wording.predicates import Said, predicates, sums_run_over
from verify.notes.wording.sentences import Command, Lost, Mention, Sentence, split

_LONGEST_PLAIN_LEAD = 16
_SUPPOSING: tuple[cues.Role, ...] = ("assume", "case", "constraint")


class Page:
    def __init__(self, document: Document, time_limit: float, proving: bool = True) -> None:
        self.parts, conventions = split(document)
        sentences = [part for part in self.parts if isinstance(part, Sentence)]
        chains = [chain for sentence in sentences for m in sentence.mentions for chain in m.statement.chains]
        self.scope = Scope(conventions)
        self.far = Usage(side.tree for chain in chains for side in chain.sides)
        self.statements = Statements(Judge(self.scope, self.far, time_limit), proving)
        self._backdrops = Backdrops(sentences)
        self.remarks: list[str] = []
        self._steps: list[tuple[int, Step]] = []
        self._previous = Sentence()
        self._loaded = self._ignoring = False
        self._ignored: Formula | None = None

    def check(self, progress: Progress | None = None) -> tuple[Step, ...]:
        for done, part in enumerate(self.parts, start=1):
            match part:
                case Command():
                    self._command(part)
                case Lost(skipped, order):
                    place = skipped.place
                    step = Step(place.line, "unread", skipped.reason, skipped.text, place.cell, place.source)
                    self._steps.append((order, step))
                case Sentence(heading=True):
                    self.scope.section += 1
                    self.scope.passage += 1
                    self._loaded = False
                    self._previous = part
                    self._backdrops.hear(part, understood=False)
                    self.statements.new_section()
                case Sentence():
                    self._sentence(part)
            if progress is not None:
                progress("Checking notes", done, len(self.parts))
        return tuple(step for _, step in sorted(self._steps, key=lambda pair: pair[0]))

    def _command(self, command: Command) -> None:
        if command.name == "reset":
            self.scope.reset()
            self._backdrops.reset()
        elif command.name == "ignore":
            self._ignoring = True
        else:
            kind = "rests on prose" if command.name == "prose" else "cites"
            self.remarks.append(f"line {command.place.line} {kind}: {command.text}")

    def _sentence(self, sentence: Sentence) -> None:
        if sentence.opens_passage and not (sentence.mentions and not sentence.mentions[0].gap.strip()):
            self.scope.passage += 1
        self.scope.default_span = sums_run_over(sentence) or self.scope.default_span
        rest = [mention for mention in sentence.mentions if not self._ranges(mention)]
        rest = [mention for mention in rest if not self._declares(mention)]
        said = list(predicates(sentence, self.scope))
        self._backdrops.hear(sentence, understood=any(one.conditions for one in said))
        concluded = [one for one in said if one.mention.role in ("follows", "goal")]
        for one in said:
            if one not in concluded:
                self._take(one, sentence)
        main = next((k for k, m in enumerate(rest) if m.is_relation and (m.formula.display or not m.role)), len(rest))
        early = [m for m in rest[main + 1 :] if m.role in ("given", "case") and not m.inherited]
        first_display = next((m for m in rest if m.formula.display), None)  # It is explained, and explains nothing.
        early = [m for m in early if _qualifies(m, rest) and m is not first_display]
        for mention in (*rest[:main], *early, *(m for m in rest[main:] if not any(m is e for e in early))):
            self._record(mention, self._steps_of(mention, sentence))
        for one in concluded:
            if one.mention.role != "goal":
                self._take(one, sentence)
        self._loaded |= _hides_a_condition(sentence, self.scope)
        if sentence.words.strip() and not sentence.directive:
            self._previous = sentence

    def _steps_of(self, mention: Mention, sentence: Sentence) -> list[Step]:
        if self._ignoring and mention.is_relation:
            self._ignored = mention.formula
            self._ignoring = False
        if mention.formula is self._ignored:
            return self._each_sign(mention, "unread", "the page asks that this formula be left unchecked")
        try:
            return self.statements.steps(mention, self._context(mention, sentence))
        except Exception as error:  # A fault of ours in one formula must not cost the author the rest of the page.
            self.scope.doubt(names(*(side.tree for side in mention.chain.sides)), defining=True)
            return self._each_sign(mention, "unread", internal(error).step.message)

    def _record(self, mention: Mention, steps: list[Step]) -> None:
        self._steps += [(mention.order, step) for step in steps]

    def _each_sign(self, mention: Mention, verdict: str, message: str) -> list[Step]:
        judgement = noted(verdict, message)
        chains = mention.statement.chains
        return [placed(judgement, sign, quoted(chain, k)) for chain in chains for k, sign in enumerate(chain.signs)]

    def _context(self, mention: Mention, sentence: Sentence) -> Context:
        before = "".join(other.gap for other in sentence.mentions if other.order <= mention.order)
        lead = before if before.strip(" \n,;") else self._previous_lead()
        role, formula = mention.role, mention.formula
        if mention.inherited or (not role and lead is not before and not self._previous.mentions):
            role = "" if mention.inherited else cues.role_of(lead)
            role = role if role in ("follows", "goal", "constraint", "assume") else ""
            role = "" if role == "assume" and not mention.formula.display else role
        if cues.SETS_TO_ZERO.search(lead) and role in ("assume", "given") and mention.formula.display:
            role = ""
        stated = self._previous.heading or any(m.role == "assume" for m in self._previous.mentions)
        offered = role in ("follows", "goal") or (mention.inherited and mention.formula.display)
        offered |= not role and ((lead is not before and stated) or bool(cues.OFFERS.search(mention.gap)))
        loaded = self._loaded or cues.is_loaded(mention.gap if self._explains(sentence, mention) else before)
        plain = offered and not loaded and len(mention.gap.split()) <= _LONGEST_PLAIN_LEAD and lead.isascii()
        named = (m.chain.sides[0].tree for m in sentence.mentions if m.order < mention.order and not m.is_relation)
        symbols = tuple(item for tree in named for item in items(tree) if isinstance(item, Atom))
        hedged = bool(cues.HEDGE.search(f"{lead} {mention.tail}"))
        hedged |= sentence.asks and role != "goal" and not re.search(r"\b(?:why|how)\b", sentence.words, re.I)
        if hedged and role == "assume" and re.search(r"\bwrite\W*$", lead):  # "It is tempting to write"
            role = ""
        insists = role == "follows" and not hedged and _insists(mention.gap, sentence)
        supposed = any(m.role == "case" for m in sentence.mentions if m.order < mention.order or m.formula is formula)
        backdrop = self._backdrops.of(mention, sentence, lead)
        return Context(role, plain, lead, hedged, insists=insists, supposed=supposed, named=symbols, backdrop=backdrop)

    def _previous_lead(self) -> str:
        """The words of the sentence before, unless they led up to a formula of their own."""
        spent = self._previous.mentions and self._previous.mentions[-1].is_relation
        return self._previous.mentions[-1].tail if spent else self._previous.words

    def _explains(self, sentence: Sentence, mention: Mention) -> bool:
        return any(_spells_out(other, self.scope) for other in sentence.mentions if other.order < mention.order)

    def _ranges(self, mention: Mention) -> bool:
        spans = {} if mention.statement.arrows else index_ranges(mention.chain, self.scope)
        self.scope.spans |= spans
        self.scope.conventions.indices |= spans.keys()
        each = (mention.chain.signs[:1] and mention.chain.signs[0].kind == "=") or cues.QUANTIFIES.search(mention.gap)
        self.scope.fixed = self.scope.fixed - spans.keys() if each else self.scope.fixed | spans.keys()
        if spans:
            self._record(mention, self._each_sign(mention, "assumed", "the range of an index"))
        return bool(spans)

    def _declares(self, mention: Mention) -> bool:
        declared = None if mention.statement.arrows else declared_by(mention.chain, self.scope)
        if declared is not None:
            self.statements.chains.declare(declared, firm=mention.role != "case")
            self._record(mention, self._each_sign(mention, "assumed", "a declaration"))
        return declared is not None

    def _refutes(self, said: Said, condition: Has) -> bool:
        """Check "A is always invertible", a claim with no sign."""
        side = said.mention.chain.sides[0]
        if isinstance(condition.subject, Atom) and not self.scope.definition(condition.subject):
            return False
        step = self.statements.relations.judged(condition, Stance("follows", insists=True), None).step
        latex, place = rf"{side.latex} \text{{ is {condition.quality}}}", side.place
        self._record(said.mention, [replace(step, line=place.line, cell=place.cell, source=place.source, latex=latex)])
        return step.verdict == "refuted"

    def _take(self, said: Said, sentence: Sentence) -> None:
        role = said.mention.role
        self.statements.chains.declare(Declared(said.declarations), firm=True)
        for definition in said.definitions:
            self.scope.define(definition)
        for condition in said.conditions:
            if isinstance(condition, Has) and _insists(said.mention.tail, sentence) and self._refutes(said, condition):
                continue
            derived = any(self.scope.definitions[name] for name in names(*condition.trees))
            firm = role == "assume" or (role != "follows" and not derived)
            self.statements.ledger.assume(condition, firm=firm, passing=role == "case")
        self.scope.doubt(said.unread, defining=True)


def _qualifies(mention: Mention, mentions: list[Mention]) -> bool:
    """Whether a trailing "where …" or "if …" belongs to the formula before it, and does not lead up to another."""
    later = [other for other in mentions if other.order > mention.order and other.is_relation]
    return not any(other.role == "follows" or (other.inherited and other.formula.display) for other in later)


def _spells_out(mention: Mention, scope: Scope) -> bool:
    """Whether a formula can be the condition that its sentence speaks of. The definition of a function cannot."""
    chain = mention.chain
    if not chain.signs or chain.signs[0].kind == "in" or index_ranges(chain, scope):
        return False
    head = head_of(chain.sides[0].tree, scope)
    return head is None or (head.parameters is None and chain.signs[0].kind in ("=", ":="))


def _hides_a_condition(sentence: Sentence, scope: Scope) -> bool:
    """Whether the words put a condition on the symbols that no formula in the sentence spells out."""
    if any(_spells_out(mention, scope) for mention in sentence.mentions):
        return False
    return cues.is_loaded(sentence.words) or (cues.has_cue("assume", sentence.words) and not sentence.mentions)


def _insists(words: str, sentence: Sentence) -> bool:
    """Whether the words say "always", in a sentence that has no "if"."""
    return bool(cues.INSISTS.search(words)) and not any(cues.has_cue(role, sentence.words) for role in _SUPPOSING)
