"""Put a condition to the prover and the refuter, under each sensible reading."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from verify import terms as t
from verify.notes.inference.choices import Clash
from verify.notes.inference.readings import DeclaredClash, Reading, readings
from verify.notes.inference.usage import Usage
from verify.notes.notation.atoms import Unread, names
from verify.notes.notation.derivatives import has_derivative, variables_of
from verify.notes.scope import Condition, Fact, Holds, Scope
from verify.prover import Theorem, prove
from verify.refuter import Counterexample, Search, satisfiable, search
from verify.terms.latex import latex

NO_SHAPES = "no shapes were found that fit"
_MOST_READINGS = 10
_NATURAL = 1.0
"""A proof under a reading that costs more than this names the reading as its condition."""


class Disagreement(RuntimeError):
    """The prover proved what the refuter refutes, so one of them is faulty."""

    def __init__(self, claim: t.Claim) -> None:
        super().__init__(f"the prover and the refuter disagree on ${latex(claim.statement)}$")


@dataclass(frozen=True)
class Outcome:
    status: Literal["holds", "false", "open", "clash", "unread"]
    reading: Reading | None = None
    theorem: Theorem | None = None
    conditions: tuple[str, ...] = ()
    counterexample: Counterexample | None = None
    tested: int = 0
    reason: str = ""
    partial: bool = False
    """Whether some conditions were set aside, since no point was found that meets them all."""


def words(prop: t.Prop) -> str:
    """A proposition as a clause, with its mathematics between dollars."""
    if isinstance(prop, t.Is):
        verb = "has" if prop.quality == "full column rank" else "is positive" if "definite" in prop.quality else "is"
        return f"${latex(prop.matrix)}$ {verb} {prop.quality}"
    if isinstance(prop, t.And):
        return " and ".join(map(words, prop.parts))
    return words(prop.body) if isinstance(prop, t.ForAll) else f"${latex(prop)}$"


def proved(reading: Reading, checked: Search | None = None) -> Outcome | None:
    """A proof that the refuter has checked at a few points, from assumptions that can all hold."""
    theorem = prove(reading.claim)
    if theorem is None:
        return None
    claim = t.Claim(reading.claim.statement, reading.claim.assumptions + theorem.conditions)
    check = checked if checked and not theorem.conditions else search(claim, quick=True)
    if check.counterexample is not None:
        raise Disagreement(reading.claim)
    if not check.tested and (theorem.used or theorem.conditions) and not satisfiable(theorem.used + theorem.conditions):
        return Outcome("open", reading, reason="no point was found that meets all the assumptions")
    return Outcome("holds", reading, theorem, tuple(dict.fromkeys(map(words, theorem.conditions))))


def searched(reading: Reading) -> Outcome:
    return _found(reading, search(reading.claim))


def _found(reading: Reading, found: Search) -> Outcome:
    status: Literal["false", "open"] = "false" if found.counterexample else "open"
    return Outcome(status, reading, counterexample=found.counterexample, tested=found.tested)


class Trial:
    def __init__(self, condition: Condition, scope: Scope, far: Usage) -> None:
        self.condition, self.scope, self.far = condition, scope, far
        self.so_far: Outcome | None = None
        """The best that is known, should time run out."""
        self._known: dict[t.Claim, Outcome] = {}

    def run(self, barred: Iterable[Fact] = ()) -> Outcome:
        """Try the stated assumptions alone, then with the facts met on the way. Only what fails both is false."""
        facts = [fact for fact in self.scope.relevant(self.condition.trees, soft=True) if fact not in barred]
        firm, soft = [fact for fact in facts if fact.firm], [fact for fact in facts if not fact.firm]
        plain = self._leniently(firm)
        if not soft or plain.status in ("clash", "unread") or (plain.status == "holds" and not plain.conditions):
            return plain
        if plain.status == "holds":
            soft = [fact for fact in soft if not _is_equation(fact)]
            second = self._leniently(soft + firm) if soft else plain
            return second if second.status == "holds" and len(second.conditions) < len(plain.conditions) else plain
        equations = [fact for fact in soft if _is_equation(fact)] if _is_equation(self) else soft
        for chosen in dict.fromkeys(map(tuple, (soft, equations, equations[:3], equations[:1]))):
            outcome = self._leniently([*chosen, *firm]) if chosen else plain
            if outcome.status in ("holds", "false") or outcome.tested:
                outcome = replace(outcome, partial=any(fact not in chosen for fact in equations))
                return outcome if outcome.status != "false" or plain.status == "false" else replace(plain, tested=0)
        return plain if plain.status != "false" else Outcome("open", plain.reading)

    def _leniently(self, facts: list[Fact]) -> Outcome:
        """If the step cannot be read as it stands, old declarations or garbled definitions may be in its way."""
        outcome = self._under(facts, frozenset(), relaxed=False)
        if outcome.status != "unread":
            return outcome
        for closed in dict.fromkeys((frozenset(), self._closable())):
            second = self._under(facts, closed, relaxed=True)
            if second.status == "holds" or (second.status in ("false", "open") and not closed):
                return second
        return outcome

    def _closable(self) -> frozenset[str]:
        """The defined symbols that can be treated as arbitrary: those that hide no variable of a derivative."""
        trees = self.condition.trees
        variables = {atom.name for tree in trees for atom in variables_of(tree)}
        if any(map(has_derivative, trees)) and not variables:
            return frozenset()
        defined = {name: self.scope.definitions[name].values() for name in names(*trees)}
        hidden = {name: names(*self.scope.unfolded(d.body for d in found)) for name, found in defined.items() if found}
        return frozenset(name for name, inside in hidden.items() if not inside & variables)

    def _decided(self, reading: Reading) -> Outcome:
        """A quick search, then a proof, then a thorough search: each takes far longer to fail than the one before."""
        claim = reading.claim
        if claim not in self._known:
            found = search(claim, quick=True)
            outcome = _found(reading, found)
            if self.so_far is None or outcome.status == "open":
                self.so_far = outcome
            if outcome.status == "open":
                hopeless = not found.tested and any(not fact.firm for fact in reading.facts.values())
                outcome = proved(reading, found) or (outcome if hopeless else searched(reading))
            self._known[claim] = outcome
        return replace(self._known[claim], reading=reading)

    def _under(self, facts: list[Fact], closed: frozenset[str], relaxed: bool) -> Outcome:
        best: Outcome | None = None
        try:
            for reading in islice(
                readings(self.condition, self.scope, self.far, facts, closed, relaxed), _MOST_READINGS
            ):
                if best is not None and reading.unrelated and not reading.declared:
                    continue  # It could hold only by making a derivative zero.
                outcome = self._decided(reading)
                if outcome.status == "holds":
                    outcome = replace(outcome, conditions=(*reading.liberties, *outcome.conditions))
                    if best is None or reading.cost <= _NATURAL:
                        return outcome
                    changed = [note for note in reading.notes if best.reading and note not in best.reading.notes]
                    return replace(outcome, conditions=(*(changed or ["it is read as shown"]), *outcome.conditions))
                if best is None or (best.status == "false" and outcome.status == "open" and outcome.tested):
                    best = outcome
                if best.status == "open":
                    return best
        except DeclaredClash as clash:
            return best or Outcome("unread" if relaxed else "clash", reason=str(clash))
        except Clash as clash:
            return best or Outcome("unread", reason=f"{NO_SHAPES}: {clash}")
        except Unread as error:
            return best or Outcome("unread", reason=str(error))
        return best or Outcome("unread", reason="no reading was found")


def _is_equation(holder: Fact | Trial) -> bool:
    return isinstance(holder.condition, Holds) and holder.condition.sign == "="
