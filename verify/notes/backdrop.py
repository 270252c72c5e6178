"""What else on the page could make a false step true: words that were not understood, and conditions out of force."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from verify.notes.definitions import is_numeric
from verify.notes.notation.atoms import Atom, integer, names
from verify.notes.notation.derivatives import has_derivative, variables_of
from verify.notes.scope import Condition, Holds, Scope
from verify.notes.wording.hints import ONE_SAMPLE, Hint, hints_around, hints_in, is_foreign
from verify.notes.wording.sentences import Mention, Sentence

_MOST_PREMISES = 4


@dataclass(frozen=True)
class Backdrop:
    near: frozenset[Hint] = frozenset()
    """What the words beside the step hint at; or everything, if the page is not in English."""
    far: frozenset[Hint] = frozenset()
    """What earlier words hint at."""
    reasons: tuple[Holds, ...] = ()
    """The equations in the running text just after the step."""
    levels: Mapping[str, Sequence[Holds]] = field(default_factory=dict, compare=False)
    """For each symbol, the equations anywhere on the page that hold something constant, as wᵀw = 1 does."""
    one_sample: bool = False
    """Whether the words may narrow a sum to one of its terms."""
    variables: frozenset[str] = frozenset()
    """The symbols in which the page differentiates anywhere."""

    def premises(self, condition: Condition, scope: Scope, everywhere: bool) -> Iterator[Holds]:
        """The equations that speak of the step's own symbols only, and of no variable of its derivatives."""
        present = scope.mentioned(condition.trees) | names(*condition.trees)
        moving = {atom.name for tree in condition.trees for atom in variables_of(tree)}
        levels = (level for name in sorted(present) for level in self.levels.get(name, ())) if everywhere else ()
        fitting = (
            premise
            for premise in dict.fromkeys((*self.reasons, *levels))
            if not set(premise.trees) <= set(condition.trees) and condition.trees[-1] != premise.left
            if (symbols := scope.mentioned(premise.trees)) - {"I"} <= present and not symbols & moving
        )
        return islice(fitting, _MOST_PREMISES)


class Backdrops:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._next = {id(first): second for first, second in pairwise(sentences)}
        self._levels: dict[str, list[Holds]] = defaultdict(list)
        for level in dict.fromkeys(filter(_is_level, _equations([m for one in sentences for m in one.mentions]))):
            for name in names(level.left):
                self._levels[name].append(level)
        trees = (x.tree for one in sentences for m in one.mentions for c in m.statement.chains for x in c.sides)
        self._variables = frozenset(atom.name for tree in trees for atom in variables_of(tree))
        self.reset()

    def reset(self) -> None:
        self._heard: frozenset[Hint] = frozenset()
        self._foreign = False

    def hear(self, sentence: Sentence, understood: bool) -> None:
        self._foreign |= is_foreign(sentence.words)
        if not understood:
            self._heard |= hints_in(sentence.words)

    def of(self, mention: Mention, sentence: Sentence, lead: str) -> Backdrop:
        later = [other for other in sentence.mentions if other.order > mention.order]
        following = self._next.get(id(sentence))
        if following is not None and not following.heading and not any(m.formula.display for m in following.mentions):
            later, words = later + following.mentions, following.words
        else:
            words = ""
        tails = (other.tail for other in sentence.mentions if other.order >= mention.order)
        near = hints_around(lead, " ".join((*tails, words))) | (self._heard if self._foreign else frozenset())
        inline = [other for other in later if not other.formula.display and other.role not in ("follows", "case")]
        reasons = tuple(holds for holds in _equations(inline) if _is_level(holds) or not is_numeric(holds.right))
        reasons = reasons if mention.formula.display else ()
        one_sample = bool(ONE_SAMPLE.search(f"{lead} {mention.tail}"))
        return Backdrop(near, self._heard, reasons, self._levels, one_sample, self._variables)


def _equations(mentions: Sequence[Mention]) -> Iterator[Holds]:
    for chain in (chain for mention in mentions for chain in mention.statement.chains):
        trees = [side.tree for side in chain.sides]
        if [sign.kind for sign in chain.signs] == ["="] and names(trees[0]) and not any(map(has_derivative, trees)):
            yield Holds("=", *trees)


def _is_level(holds: Holds) -> bool:
    """A value for a lone symbol, such as λ = 0, is only an example; but x₀ = 1 is a convention."""
    left = holds.left
    example = isinstance(left, Atom) and not (left.lower and integer(left.lower[-1]) == 0)
    return names(holds.right) <= {"I"} and not example
