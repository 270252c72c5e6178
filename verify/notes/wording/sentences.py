"""A document as sentences, each with the statements that stand in it and the role that its words give them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from verify.notes.notation.conventions import Conventions, conventions_of
from verify.notes.notation.normalise import normalise
from verify.notes.sources.document import Directive, Document, Formula, Place, Prose, Segment, Skipped
from verify.notes.syntax import parse_formula
from verify.notes.syntax import tree as s
from verify.notes.wording.cues import CONTINUES, RESTATES, Role, role_of

SLOT = "\ufffc"
"""Stands for a statement in a sentence's text."""

_BREAK = re.compile(
    r"(?P<heading>^[ \t]*#+ .*$)|(?P<paragraph>\n[ \t]*\n\s*|\n[ \t]*(?:[-*+]|\d+\.) )"
    r"|(?<!\bi\.e)(?<!\be\.g)(?<!\bs\.t)(?<!\bw\.r\.t)(?<!\b[Ee]q)(?<!\bcf)(?<!\bresp)[.!?](?=\s|$)|[。！？．]",
    re.M,
)
_ENDS_SENTENCE = re.compile(r"[.。](?:\s|\\[,;!\\]|\\(?:end|tag|label)\{[^}]*\}|\\nonumber)*$")
_COMMAND = re.compile(r"\s*(prose|cites)\s*:|\s*(reset|ignore)\s*$", re.I)


@dataclass
class Mention:
    statement: s.Statement
    formula: Formula
    order: int
    gap: str
    """The words since the statement before it in the sentence."""
    tail: str = ""
    role: Role = ""
    inherited: bool = False
    """Whether the role is only carried over from the statement before."""

    @property
    def chain(self) -> s.Chain:
        return self.statement.chains[0]

    @property
    def is_relation(self) -> bool:
        return bool(self.statement.arrows or self.chain.signs)


@dataclass
class Sentence:
    mentions: list[Mention] = field(default_factory=list)
    text: str = ""
    heading: bool = False
    opens_passage: bool = False
    directive: bool = False
    asks: bool = False

    @property
    def words(self) -> str:
        return self.text.replace(SLOT, " ")


@dataclass(frozen=True)
class Command:
    """A directive that is no assumption: "prose", "cites", "reset" or "ignore"."""

    name: str
    text: str
    place: Place


@dataclass(frozen=True)
class Lost:
    skipped: Skipped
    order: int


Part = Sentence | Command | Lost


def split(document: Document) -> tuple[list[Part], Conventions]:
    flat = [part for segment in document.segments for part in getattr(segment, "segments", (segment,))]
    parsed = {id(part): parse_formula(part) for part in flat if isinstance(part, Formula)}
    trees = (tree for statements in parsed.values() for statement in statements for tree in _relations(statement))
    conventions = conventions_of(trees, " ".join(part.text for part in flat if isinstance(part, Prose)))
    splitter = _Splitter(parsed, conventions)
    splitter.add(document.segments)
    splitter.close()
    return splitter.parts, conventions


def _relations(statement: s.Statement) -> Iterator[s.Node]:
    for chain in statement.chains:
        yield s.Relation(tuple(side.tree for side in chain.sides), tuple(sign.kind for sign in chain.signs))  # type: ignore[misc]


class _Splitter:
    def __init__(self, parsed: dict[int, tuple[s.Statement, ...]], conventions: Conventions) -> None:
        self.parsed, self.conventions = parsed, conventions
        self.parts: list[Part] = []
        self.sentence = Sentence(opens_passage=True)
        self.order = 0
        self.after_display = self._ended = False

    def add(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            match segment:
                case Prose(text):
                    self._prose(text.replace(SLOT, " "))
                case Formula():
                    self._formula(segment)
                case Skipped():
                    self.order += 1
                    self.parts.append(Lost(segment, self.order))
                case Directive():
                    self._directive(segment)

    def _directive(self, directive: Directive) -> None:
        text = "".join(p.text if isinstance(p, Prose) else f"${p.text}$" for p in directive.segments)
        command = _COMMAND.match(text)
        if command and command[1]:
            self.parts.append(Command(command[1].lower(), " ".join(text[command.end() :].split()), directive.place))
            return
        lead = self.sentence if not self.sentence.mentions else None
        self.close(keep=lead is None)
        if command:
            self.parts.append(Command(command[2].lower(), "", directive.place))
        else:
            start = len(self.parts)
            self.add(directive.segments)
            self.close()
            for part in self.parts[start:]:
                if isinstance(part, Sentence):
                    part.directive, part.opens_passage = True, False
                    for mention in part.mentions:
                        mention.role, mention.inherited = "assume", False
        self.sentence = lead or self.sentence

    def _prose(self, text: str) -> None:
        if self.after_display and re.match(r"\s*[^\sa-z,;:(.]", text) and not CONTINUES.match(text):
            self.close(opens_passage=bool(re.match(r"[ \t]*\n[ \t]*\n", text)))
        at = 0
        for found in _BREAK.finditer(text):
            self.sentence.text += text[at : found.start()]
            at = found.end()
            rest = text[at:]
            if found["heading"]:
                self.close()
                self.parts.append(Sentence(text=found["heading"], heading=True))
                self.sentence.opens_passage = True
            elif self.sentence.mentions and CONTINUES.match(rest) and self._has_display():
                self.sentence.text += " "
            elif found["paragraph"] and (not rest or (self.after_display and rest[0].islower())):
                self.sentence.text += "\n"
            else:
                self.sentence.asks = found[0] in "?？"
                self.close(opens_passage=bool(found["paragraph"]))
        self.sentence.text += text[at:]
        self.after_display &= not text.strip()

    def _has_display(self) -> bool:
        return any(mention.formula.display for mention in self.sentence.mentions)

    def _formula(self, formula: Formula) -> None:
        if self.after_display and formula.display and self.sentence.mentions[-1:] and self._ended:
            self.close()
        row = None
        for statement in self.parsed[id(formula)]:
            if row is not None:
                self.sentence.text += ", " if statement.row == row else "; "
            row = statement.row
            self.sentence.text += f" {statement.before} " if statement.before else ""
            self.order += 1
            gap = self.sentence.text.rpartition(SLOT)[2]
            self.sentence.mentions.append(Mention(self._normalised(statement), formula, self.order, gap))
            self.sentence.text += SLOT + (f" {statement.after} " if statement.after else "")
        self.after_display = formula.display
        self._ended = bool(_ENDS_SENTENCE.search(formula.text))

    def _normalised(self, statement: s.Statement) -> s.Statement:
        def chain(old: s.Chain) -> s.Chain:
            return replace(old, sides=tuple(replace(x, tree=normalise(x.tree, self.conventions)) for x in old.sides))

        return replace(statement, chains=tuple(map(chain, statement.chains)))

    def close(self, opens_passage: bool = False, keep: bool = True) -> None:
        sentence = self.sentence
        if keep and sentence.text.strip():
            _assign_roles(sentence)
            self.parts.append(sentence)
        else:
            opens_passage |= sentence.opens_passage
        self.sentence = Sentence(opens_passage=opens_passage)
        self.after_display = False


def _assign_roles(sentence: Sentence) -> None:
    before: Mention | None = None
    for mention, tail in zip(sentence.mentions, sentence.text.split(SLOT)[1:], strict=True):
        mention.tail, mention.role = tail, role_of(mention.gap)
        if before is not None:
            restated = bool(RESTATES.search(mention.gap)) and before.role != "follows"
            if (before.role == "assume" and not before.formula.display and mention.role == "given") or (
                restated and before.role == "assume"
            ):
                mention.role = "assume"
            elif not mention.role:
                mention.role = before.role
                mention.inherited = not _is_listed(before, mention)
        before = mention


def _is_listed(before: Mention, mention: Mention) -> bool:
    """Whether a statement is one more item under the same cue, and not the main clause that the cue leads up to."""
    if before.role in ("follows", "goal", "constraint"):
        return True
    if before.formula is mention.formula and before.statement.row != mention.statement.row:
        return False
    if before.formula is mention.formula or re.search(r"\b(?:and|und|et|y)\W*$|和|且", mention.gap):
        return not before.inherited or not mention.formula.display
    return before.role == "assume" and not mention.formula.display and not before.formula.display
