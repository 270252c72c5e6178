"""What a page has said so far: declarations, definitions and facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction

from verify.notes.notation.atoms import Atom, Key, Run, integer, letter_of, names, walk
from verify.notes.notation.conventions import Conventions
from verify.notes.syntax import tree as s
from verify.terms import Quality, Term

Span = tuple[s.Node, s.Node]
"""The first and the last value of an index."""

Slot = tuple[Key, bool, tuple[int | None, ...]]
"""What a definition defines: a symbol, as a function or not, with the numbers among its indices. So k₁ is not k₂."""

_FACTS_FOR_A_NAME = 10
_MOST_FACTS = 24
_MOST_SUPERSEDED = 4
_OBJECTIVES = {"J", "L", "E", r"\mathcal{L}", r"\mathcal{J}", r"\ell", r"\mathrm{RSS}", r"\mathrm{SSE}"}


@dataclass(frozen=True)
class Holds:
    """A relation between two trees."""

    sign: str
    left: s.Node
    right: s.Node

    @property
    def trees(self) -> tuple[s.Node, ...]:
        return self.left, self.right


@dataclass(frozen=True)
class Has:
    """A quality of a matrix, or the few values that a symbol's entries take."""

    subject: s.Node
    quality: Quality | tuple[Fraction, ...]

    @property
    def trees(self) -> tuple[s.Node, ...]:
        return (self.subject,)


@dataclass(frozen=True)
class Joined:
    """Conditions joined by "and", "or", "=>" or "<=>"."""

    by: str
    parts: tuple["Condition", ...]

    @property
    def trees(self) -> tuple[s.Node, ...]:
        return tuple(tree for part in self.parts for tree in part.trees)


Condition = Holds | Has | Joined


@dataclass(frozen=True)
class Declaration:
    """The shape of a symbol, or of each member of a family. A size of `None` is not stated."""

    atom: Atom
    sizes: tuple[s.Node | None, ...]
    section: int
    spans: tuple[Span | None, ...] = ()
    """The range of each index on the symbol, and then of each axis of `sizes`, where it is stated."""
    whole: bool = False
    """Whether it is a positive integer."""
    row: bool = False

    @property
    def rank(self) -> int:
        return len(self.atom.indices) + len(self.sizes)


@dataclass(frozen=True, eq=False)
class Definition:
    """`head(parameters) = body`. The indices on the head are parameters too."""

    head: Atom
    parameters: tuple[s.Node, ...] | None
    body: s.Node
    firm: bool = False

    @property
    def slot(self) -> Slot:
        return self.head.key, self.parameters is not None, tuple(map(integer, self.head.indices))


@dataclass(eq=False)
class Fact:
    """Something taken as given.

    A firm fact was stated as an assumption. A soft one was met on the way, as a constraint or a solved equation is:
    steps are tried without it first, and a later fact of the same form takes its place.
    """

    condition: Condition
    firm: bool
    names: frozenset[str]
    section: int
    solves: str | None = None
    """The variable whose derivative was set to zero to get it."""
    fixed: frozenset[str] = frozenset()
    """Indices that stand for one value. It holds for every value of the others."""
    spans: dict[str, Span] = field(default_factory=dict)
    passage: int | None = None
    """The passage at whose end it lapses, if it is one case among several."""
    born: int = 0
    """The passage in which it was stated."""
    recent: bool = True
    """Whether the page is still working on it: no new section or definition has come since."""
    serial: int = 0


class Scope:
    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self.section = self.passage = self._serial = 0
        self.kinds: dict[Key, str] = {}
        """What each symbol was last read as."""
        self.sizes: dict[tuple[str, int, int], Term] = {}
        """The last named size of each axis, by the symbol's name, its rank and the axis."""
        self.squares: set[str] = set()
        self.rectangles: set[str] = set()
        self.shaped_like_variable = False
        """Whether a proved step has shown that a derivative in a matrix is not transposed on this page."""
        self.reset()

    def reset(self) -> None:
        """Forget all that was declared, defined and assumed."""
        self.declarations: dict[str, dict[Key, Declaration]] = defaultdict(dict)
        self.definitions: dict[str, dict[Slot, Definition]] = defaultdict(dict)
        self.superseded: dict[str, list[Definition]] = defaultdict(list)
        """Earlier definitions, the latest first."""
        self.results: dict[str, tuple[s.Node, ...]] = {}
        """The declared shape of a function's value."""
        self.spans: dict[str, Span] = {}
        self.default_span: Span | None = None
        self.fixed: set[str] = set()
        self.variables: dict[str, Atom] = {}
        """The symbols in which something was differentiated, the latest last."""
        self.objective: Definition | None = None
        """The latest definition that looks like a cost or a Lagrangian."""
        self.seen: set[str] = set()
        """The names in all relations so far."""
        self.used: set[str] = set()
        """The names in the bodies of definitions."""
        self.doubts: dict[str, tuple[int | None, bool]] = {}
        """Symbols of which something was said that was not understood or is wrong: the section that this affects
        (`None` for all), and whether it defined them."""
        self._facts: dict[str, list[Fact]] = defaultdict(list)

    def declare(self, declaration: Declaration) -> None:
        """A symbol that is declared again in a later section starts afresh."""
        name, key = declaration.atom.name, declaration.atom.key
        older = self.declarations[name].get(key)
        if older is not None and older.section == declaration.section and declaration.rank == older.rank:
            pairs = zip(declaration.sizes, older.sizes, strict=True)
            if all(new in (None, old) for new, old in pairs) and not any(declaration.spans):
                return
        self.declarations[name] = {k: d for k, d in self.declarations[name].items() if d.section == self.section}
        self.declarations[name][key] = declaration
        if older is not None and older.section != self.section:
            self.retire(fact for fact in self._facts[name] if fact.section != self.section)
            self.undefine(declaration.atom, functions=False)

    def declaration(self, atom: Atom) -> Declaration | None:
        return self.declarations[atom.name].get(atom.key)

    def define(self, definition: Definition) -> None:
        name = definition.head.name
        if older := self.undefine(definition.head):
            self.retire(self._facts[name])
            self.superseded[name] = [*older, *self.superseded[name]][:_MOST_SUPERSEDED]
        self.definitions[name][definition.slot] = definition
        self.doubts.pop(name, None)
        if not definition.head.indices and letter_of(name) in _OBJECTIVES:
            self.objective = definition
        self.used |= names(definition.body)
        self.seen |= names(definition.body) | {name}

    @contextmanager
    def supposing(self, name: str, *definitions: Definition) -> Iterator[None]:
        """For a while, put other definitions of a symbol in the place of those in force; or, with none, set it free."""
        before = self.definitions[name]
        self.definitions[name] = before | {d.slot: d for d in definitions} if definitions else {}
        try:
            yield
        finally:
            self.definitions[name] = before

    def undefine(self, head: Atom, functions: bool = True) -> list[Definition]:
        """Remove the definitions that cover the symbol or that it covers, and return them."""
        known = self.definitions[head.name]
        same = [d for d in known.values() if d.head.key == head.key and (functions or d.parameters is None)]
        return [known.pop(d.slot) for d in same if _matches(d.head, head) or _matches(head, d.head)]

    def loosen(self, loosened: Iterable[str]) -> None:
        """Forget the stated shapes of these symbols, so that one clash among them is reported once."""
        for name in loosened:
            self.declarations[name].clear()
            for slot, definition in list(self.definitions[name].items()):
                if any(isinstance(node, Run | s.Matrix) for node in walk(definition.body)):
                    del self.definitions[name][slot]

    def definition(self, atom: Atom, called: bool | None = None) -> Definition | None:
        """The definition of a symbol: as a function, as a value, or (for `None`) as either."""
        found = (d for d in self.definitions[atom.name].values() if called in (None, d.parameters is not None))
        return next((d for d in found if d.head.key == atom.key and _matches(d.head, atom)), None)

    def unfolded(self, trees: Iterable[s.Node]) -> list[s.Node]:
        """The trees, and the bodies of all definitions that they use, directly or not."""
        found = list(trees)
        seen: set[str] = set()
        for tree in found:
            for name in sorted(names(tree) - seen):
                seen.add(name)
                found += [d.body for defined in {name, name.rstrip("'")} for d in self.definitions[defined].values()]
        return found

    def mentioned(self, trees: Iterable[s.Node]) -> frozenset[str]:
        """The names of the quantities that the trees depend on: no indices, and no sizes."""
        letters = set("ijkl") | self.conventions.sizes | self.spans.keys()
        found = names(*self.unfolded(trees))
        return frozenset(found - {name for name in letters if not self.declarations[name]} or found)

    def assume(self, fact: Fact) -> None:
        self._serial += 1
        fact.serial = self._serial
        self.retire(old for old in self.about(fact.names) if old.condition == fact.condition and not old.firm)
        for name in fact.names:
            known = self._facts[name]
            known.append(fact)
            if len(known) > _FACTS_FOR_A_NAME:
                lost = next((old for old in known if not old.firm), known[0])
                self.retire([lost])
                if lost.firm:
                    self.doubt(lost.names, defining=True)

    def retire(self, facts: Iterable[Fact]) -> None:
        for fact in list(facts):
            for name in fact.names:
                self._facts[name] = [other for other in self._facts[name] if other is not fact]

    def about(self, wanted: Iterable[str]) -> list[Fact]:
        """The facts in force that mention any of the names, the latest first."""
        found = {fact for name in wanted for fact in self._facts[name] if fact.passage in (None, self.passage)}
        return sorted(found, key=lambda fact: -fact.serial)

    def relevant(self, trees: Iterable[s.Node], soft: bool) -> list[Fact]:
        """The facts that bear on the trees, directly or through one another, the latest first."""
        wanted = names(*self.unfolded(trees))
        wanted |= {name for known in wanted for d in self.declarations[known].values() for name in _size_names(d)}
        found: list[Fact] = []
        for _ in range(3):
            found += [fact for fact in self.about(wanted) if (soft or fact.firm) and fact not in found]
            wanted = wanted.union(*(fact.names for fact in found))
        return sorted(found[:_MOST_FACTS], key=lambda fact: -fact.serial)

    def doubt(self, doubted: Iterable[str], defining: bool = False, lasting: bool = False) -> None:
        for name in doubted:
            if defining or not self.doubts.get(name, (0, False))[1]:
                self.doubts[name] = (None if lasting else self.section, defining)


def _matches(head: Atom, atom: Atom) -> bool:
    """Whether each index on the head is a parameter, or is the very index on the atom."""
    return all(isinstance(a, Atom) or a == b for a, b in zip(head.indices, atom.indices, strict=True))


def _size_names(declaration: Declaration) -> set[str]:
    return names(*(size for size in declaration.sizes if size is not None))
