"""Enter facts in the scope, and let later ones take the place of those that they supersede."""

from verify import terms as t
from verify.notes.inference.readings import Reading
from verify.notes.notation.atoms import Atom, atoms, free_indices, integer, is_zero, names, shown
from verify.notes.scope import Condition, Fact, Holds, Scope
from verify.notes.syntax import tree as s


def unknown_name(atom: Atom) -> str:
    """w₀ and w₁ are solved for apart; wⱼ is all of w."""
    numbered = atom.indices and all(integer(index) is not None for index in atom.indices)
    return shown(Atom(atom.name, "", atom.upper, atom.lower)) if numbered else atom.name


class Ledger:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._recent: list[Fact] = []
        self.examples: list[Fact] = []
        """The data of a worked example, which lapse with their section."""

    def assume(self, condition: Condition, firm: bool, passing: bool = False, solves: str | None = None) -> Fact:
        scope = self.scope
        letters = set().union(*map(free_indices, condition.trees))
        fact = Fact(
            condition,
            firm,
            scope.mentioned(condition.trees),
            scope.section,
            solves,
            frozenset(letters if passing else letters & scope.fixed),
            {letter: scope.spans[letter] for letter in letters if letter in scope.spans and firm},
            scope.passage if passing else None,
        )
        fact.born = scope.passage
        scope.retire(old for old in scope.about(fact.names) if _supersedes(fact, old))
        scope.assume(fact)
        self._recent = [*self._recent[-8:], fact]
        return fact

    def move_on(self) -> None:
        """The page turns to something new, so that what it was solving is no longer at hand."""
        for fact in self._recent:
            fact.recent = False
        self._recent = []

    def new_section(self) -> None:
        self.move_on()
        self.scope.retire(self.examples)
        self.examples = []

    def remember(self, reading: Reading | None) -> None:
        """Prefer this reading of each symbol from here on."""
        if reading is not None:
            self.scope.kinds |= reading.kinds
            self.scope.sizes |= reading.sizes
            shapes = {v.name: v.shape for v in t.free_variables(reading.stated)}
            matrices = {name: shape[0] == shape[1] for name, shape in shapes.items() if len(shape) == 2}
            self.scope.squares |= {name for name, square in matrices.items() if square}
            self.scope.rectangles |= {name for name, square in matrices.items() if not square}


def _supersedes(new: Fact, old: Fact) -> bool:
    if not isinstance(new.condition, Holds) or not isinstance(old.condition, Holds):
        return False
    if old.firm:
        return new.firm and new.born != old.born and not new.passage and _same_subject(new.condition, old.condition)
    if new.solves is not None and new.solves == old.solves:
        return True
    if _same_subject(new.condition, old.condition):
        return True
    if new.condition.sign != "=" or old.condition.sign != "=" or old.solves is not None:
        return False
    mine, theirs = (set().union(*map(atoms, fact.condition.trees)) for fact in (new, old))
    return theirs <= mine and len(mine - theirs) <= 1 and len(theirs) > 1


def _same_subject(new: Holds, old: Holds) -> bool:
    """α = 0 after α > 0 is another case; but 0 ≤ α and α ≤ C go together."""
    if _subject(new) != _subject(old):
        return False
    below = [(holds.sign in ("<", "<=")) == (_subject(holds) is holds.left) for holds in (new, old)]
    return "=" in (new.sign, old.sign) or below[0] == below[1] or _bound(new) == _bound(old)


def _subject(holds: Holds) -> s.Node:
    return holds.right if is_zero(holds.left) or not names(holds.left) else holds.left


def _bound(holds: Holds) -> s.Node:
    return holds.left if _subject(holds) is holds.right else holds.right
