"""Theorems, and the one function that makes them."""

from dataclasses import InitVar, dataclass

from verify import terms as t
from verify.prover import hypotheses
from verify.prover.conditions import conditions, index_ranges, negation
from verify.prover.logic import Logic
from verify.prover.record import Exhausted, Record, Stuck

WORK = 150_000
QUICK_WORK = 2_000
CONDITION_WORK = 15_000
_SEAL = object()


@dataclass(frozen=True)
class Theorem:
    """A claim that holds for all sizes and values, wherever its `conditions` do."""

    claim: t.Claim
    conditions: tuple[t.Prop, ...]
    """What the proof needs for the statement to be defined, and the assumptions were not seen to give."""
    used: tuple[t.Prop, ...]
    """The assumptions that the proof may have used."""
    rules: tuple[str, ...]
    axioms: tuple[str, ...]
    """Theorems that are cited and not proved."""
    seal: InitVar[object] = None

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only prove() makes a Theorem")


def prove(claim: t.Claim, *, work: int = WORK) -> Theorem | None:
    """A theorem, or None if no proof was found within a fixed amount of work. None never means false.

    Most proofs come soon, and it is giving up that takes long, so less `work` loses few of them.
    """
    record = Record(work)
    try:
        return _prove(claim, Logic(record))
    except (Exhausted, Stuck, RecursionError):
        return None


def _prove(claim: t.Claim, logic: Logic) -> Theorem | None:
    statement, record = claim.statement, logic.record
    used = hypotheses.relevant(statement, claim.assumptions)
    # Where the premise fails there is nothing to prove, and elsewhere the conclusion's entries exist.
    reached = [statement, statement.conclusion] if isinstance(statement, t.Implies) else [statement]
    known = usable(logic, used, tuple(index_ranges(*reached, *claim.assumptions)))
    needed = list(dict.fromkeys(condition.prop for condition in conditions(statement)))
    inverses = _inverse_formulas(statement)
    needed.sort(key=inverses.__contains__)
    if not logic.holds(statement, (*known, *needed)):
        return None
    record.limit = record.spent + WORK
    left = []
    for n, condition in enumerate(needed):
        given = (*known, *needed[:n])
        ways = [inverses[condition], condition] if condition in inverses else [condition]
        if not _is_given(logic, ways, given):
            left.append(condition)
    for condition in left:
        # A statement that is defined nowhere holds, but says nothing.
        opposite = negation(condition)
        if opposite is not None and _quietly(logic, opposite, (*known, *needed[: needed.index(condition)])):
            return None
    rules, axioms = (tuple(dict.fromkeys(names)) for names in (record.rules, record.axioms))
    return Theorem(claim, tuple(left), used, rules, axioms, _SEAL)


def _is_given(logic: Logic, ways: list[t.Prop], given: tuple[t.Prop, ...]) -> bool:
    """Whether a condition follows in one of these ways, of which the last is the condition itself."""
    record = logic.record
    return any(logic.tries(way, given, 2, min(CONDITION_WORK, (record.limit - record.spent) // 3)) for way in ways)


def _inverse_formulas(statement: t.Prop) -> dict[t.Prop, t.Prop]:
    """Where the statement is M⁻¹ = R and R is defined without M⁻¹, MR = I shows that M is invertible."""
    if isinstance(statement, t.Relation) and statement.sign == "=":
        for side, other in ((statement.left, statement.right), (statement.right, statement.left)):
            if isinstance(side, t.Inverse):
                condition = t.Is(side.matrix, "invertible")
                if all(inner.prop != condition for inner in conditions(other)):
                    return {condition: t.Relation("=", side.matrix @ other, t.Identity(side.shape[0]))}
    return {}


def usable(logic: Logic, assumptions: tuple[t.Prop, ...], ranges: tuple[t.Prop, ...]) -> tuple[t.Prop, ...]:
    """The assumptions with what it takes for them to be defined, less any on which our rules would need more."""
    known, doubtful = list(ranges), []
    for prop in hypotheses.flattened(assumptions):
        found = conditions(prop)
        if all(condition.necessary for condition in found):
            known += [*(condition.prop for condition in found), prop]
        else:
            doubtful.append((prop, found))
    for prop, found in doubtful:
        given = list(known)
        for condition in found:
            if not condition.necessary and not logic.tries(condition.prop, tuple(given), 1):
                break
            given.append(condition.prop)
        else:
            known = [*given, prop]
    return tuple(known)


def _quietly(logic: Logic, goal: t.Prop, assumed: tuple[t.Prop, ...]) -> bool:
    mark = logic.record.mark()
    logic.record.limit += 1_000
    found = logic.tries(goal, assumed, 0, 500)
    logic.record.forget(mark)
    return found
