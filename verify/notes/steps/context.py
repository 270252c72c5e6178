"""What surrounds a step: the words before it, and the links of its chain so far."""

from dataclasses import dataclass, field, replace

from verify.findings import Step
from verify.notes.backdrop import Backdrop
from verify.notes.definitions import Head
from verify.notes.judging.verdicts import Judgement
from verify.notes.notation.atoms import Atom
from verify.notes.syntax import tree as s
from verify.notes.wording import cues

GIVEN = ("assume", "case", "given", "constraint")
"""The roles in which a relation is supposed, and not claimed."""


@dataclass(frozen=True)
class Context:
    """What the words say of a statement."""

    role: cues.Role
    plain: bool
    """Whether it is offered as a consequence, in a section whose words hide no condition."""
    lead: str
    hedged: bool
    delimited: bool = True
    insists: bool = False
    """Whether the words say that it always holds."""
    supposed: bool = False
    """Whether an "if" stands before it in its sentence, or beside it."""
    named: tuple[Atom, ...] = ()
    """The lone symbols before it in its sentence, such as the w of "differentiate in w"."""
    backdrop: Backdrop = field(default_factory=Backdrop)


@dataclass
class Thread:
    """What a chain has shown so far, which a formula that starts with a sign takes up."""

    first: s.Node
    last: s.Side
    variable: Atom | None = None
    differentiates: bool = False
    earlier: frozenset[str] = frozenset()
    links: int = 0
    spoilt: bool = False
    """Whether a link was refuted."""
    supposed: bool = False
    """Whether a link was an assumption, as the later ones then are."""
    zeroed: bool = False
    """Whether the chain ends in "= 0"."""
    defines: Head | None = None
    waiting: Head | None = None
    """A symbol whose definition could not be read, and which takes the next side that can."""


def quoted(chain: s.Chain, k: int) -> str:
    return f"{chain.sides[k].latex} {chain.signs[k].latex} {chain.sides[k + 1].latex}".strip()


def placed(judgement: Judgement, sign: s.Sign, latex: str) -> Step:
    return replace(judgement.step, line=sign.place.line, cell=sign.place.cell, source=sign.place.source, latex=latex)
