"""The verdict on one condition, with its evidence."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from verify import terms as t
from verify.findings import Repair, Step
from verify.notes.inference.choices import SCALAR_AS_VECTOR, Clash
from verify.notes.inference.readings import DeclaredClash, Reading, readings
from verify.notes.inference.usage import Usage
from verify.notes.judging.excuses import CONDITION, Excuse, Stance, excuse, listed, quantities
from verify.notes.judging.rescues import rescued, with_signed_labels
from verify.notes.judging.slips import is_near_miss, missing_transpose, unbound_index
from verify.notes.judging.tacit import is_scaled, is_slip, lost_symbols, stacked_symbols, under_hints
from verify.notes.judging.trial import NO_SHAPES, Disagreement, Outcome, Trial, words
from verify.notes.limits import OutOfTime, within
from verify.notes.notation.atoms import TOP, Atom, Unread, is_zero, letter_of, names, shown, walk
from verify.notes.repairs import find_repair
from verify.notes.scope import Condition, Fact, Holds, Joined, Scope
from verify.notes.syntax import tree as s
from verify.prover import prove
from verify.refuter import stands

_DESIGNS = ("X", r"\Phi", "Z")
_OFTEN_SYMMETRIC = {"K", "S", "H", "G", "P", "Q", "C", "W", "D", "L", "R", r"\Sigma", r"\Lambda", r"\Omega"}


@dataclass(frozen=True)
class Judgement:
    step: Step
    """With no place and no quotation yet."""
    reading: Reading | None = None
    false: bool = False
    """Whether it fails for arbitrary values, whatever the verdict."""
    clashes: bool = False
    """Whether it is refuted by shapes that the page has stated."""
    partial: bool = False
    """Whether its counterexample meets only some of the conditions."""


def noted(verdict: str, message: str, reading: Reading | None = None) -> Judgement:
    return Judgement(Step(0, verdict, message, reading=reading.notes if reading else ()), reading)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Judge:
    scope: Scope
    far: Usage
    time_limit: float

    def judge(self, condition: Condition, stance: Stance, barred: Iterable[Fact] = ()) -> Judgement:
        trial = Trial(condition, self.scope, self.far)
        try:
            judgement = within(self.time_limit, lambda: self._decide(trial.run(list(barred)), condition, stance))
        except OutOfTime:
            known = trial.so_far
            verdict = "tested" if known and known.status == "open" and known.tested else "unread"
            return noted(verdict, f"no decision within the time limit of {self.time_limit:g} s")
        except RecursionError:
            return noted("unread", "with its definitions written out, the step is nested too deeply")
        except Exception as error:  # A fault of ours in one step must not cost the author the rest of the page.
            return internal(error)
        if judgement.step.verdict != "refuted":
            return judgement
        if judgement.reading is not None and prove(judgement.reading.claim, quick=True) is not None:
            return internal(Disagreement(judgement.reading.claim))
        judgement = replace(judgement, step=replace(judgement.step, repair=self._repair(judgement, condition)))
        try:
            return within(self.time_limit, lambda: self._reconsidered(judgement, condition, stance)) or judgement
        except (OutOfTime, Disagreement):
            return _doubtful("it fails for arbitrary values, but may rest on a condition", judgement.reading)

    def _reconsidered(self, judgement: Judgement, condition: Condition, stance: Stance) -> Judgement | None:
        """A milder verdict, if the counterexample may break something that the page has said."""
        reading, repair, backdrop = judgement.reading, judgement.step.repair, stance.backdrop
        if reading is None:
            return None
        unbound = judgement.step.message.startswith("the index")
        if unbound and backdrop.one_sample:
            return _doubtful("it seems to be meant for one sample only", reading)
        if is_slip(repair):
            return self._both_zero(condition) if is_scaled(repair) and stance.zeroed and not reading.declared else None
        closed = reading.declared and stance.plain
        if (saved := under_hints(reading, backdrop.near if closed else backdrop.near | backdrop.far)) is not None:
            return _held(saved) if saved.status == "holds" else _open(saved)
        for premise in backdrop.premises(condition, self.scope, everywhere=not closed):
            found = self.unrefuted(Joined("=>", (premise, condition)), ())
            if found is not None and found.step.verdict != "unread":
                return provided(found, f"{shown(premise.left)[:-1]} = {shown(premise.right)[1:]}")
        if closed or unbound:
            return None
        if lost := lost_symbols(reading, backdrop.variables):
            return _doubtful(f"the page does not say what becomes of {listed(lost)}", reading)
        if stacked := stacked_symbols(reading, condition, self.scope):
            return _doubtful(f"the page does not say how the samples are stacked into {listed(stacked)}", reading)
        return _doubtful("no point was found that meets all the conditions", reading) if judgement.partial else None

    def _both_zero(self, condition: Condition) -> Judgement | None:
        """A constant factor is often left out of a chain that ends in "= 0"."""
        if not isinstance(condition, Holds) or is_zero(condition.right):
            return None
        found = self.unrefuted(Joined("=>", (Holds("=", condition.right, s.Number("0")), condition)), ())
        proviso = "both sides are zero, as the chain goes on to say; elsewhere they differ by a constant factor"
        return provided(found, proviso) if found is not None and found.step.verdict != "unread" else None

    def _repair(self, judgement: Judgement, condition: Condition) -> Repair | None:
        def find() -> Repair | None:
            if judgement.reading is not None:
                claims = dict.fromkeys(filter(None, (judgement.reading.claim, self.claim(condition))))
                return next(filter(None, map(find_repair, claims)), None)
            return missing_transpose(condition, self.scope, self.far) if isinstance(condition, Holds) else None

        try:
            return within(self.time_limit, find)
        except OutOfTime:
            return None

    def _decide(self, outcome: Outcome, condition: Condition, stance: Stance) -> Judgement:
        reading = outcome.reading
        if self._lacks_a_transpose(outcome, condition, stance):
            return noted("refuted", "the shapes do not fit, under any sensible reading")
        if reading is None:
            if outcome.status == "clash" and stance.delimited and not stance.hedged:
                return replace(noted("refuted", f"the shapes do not fit: {outcome.reason}"), clashes=True)
            return noted("unread", outcome.reason)
        if outcome.status == "holds":
            if reading.unrelated and not reading.declared and isinstance(condition, Holds) and is_zero(condition.right):
                return noted("assumed", "set to zero", reading)
            return _held(outcome)
        excused = excuse(reading, stance, self.scope)
        if excused is CONDITION and outcome.status == "false" and _is_botched(reading, condition, stance):
            excused = None
        if excused is not None and excused.verdict == "assumed" and (stance.role == "goal" or stance.insists):
            excused = Excuse("unread", "it does not follow from the formulas before it")
        if excused is not None and excused.verdict == "assumed" and (outcome.status == "false" or not outcome.tested):
            if stance.role == "follows" and excused is CONDITION and (signed := with_signed_labels(outcome)):
                return _held(signed)
            return replace(noted("assumed", excused.message, reading), false=True)
        if outcome.status == "false" and _is_rounded(condition, reading):
            return noted("tested", "it holds to the digits that are written", reading)
        saved = rescued(outcome, lambda name: self._may_be_square(name, condition))
        if saved is not None and (saved.status == "holds" or outcome.status == "false"):
            return _held(saved) if saved.status == "holds" else _open(saved)
        if outcome.status == "open":
            return _open(outcome)
        if excused is not None and not (excused.unless_slip and _is_one_slip_away(reading, stance)):
            return replace(noted(excused.verdict, excused.message, reading), false=True)
        return self._refuted(outcome, condition)

    def _lacks_a_transpose(self, outcome: Outcome, condition: Condition, stance: Stance) -> bool:
        """Whether a step that makes no sense as it stands is proved with one transpose more or less."""
        senseless = outcome.reason.startswith(NO_SHAPES) or SCALAR_AS_VECTOR in outcome.conditions
        if not senseless or not isinstance(condition, Holds) or stance.hedged or not stance.delimited:
            return False
        return missing_transpose(condition, self.scope, self.far) is not None

    def _refuted(self, outcome: Outcome, condition: Condition) -> Judgement:
        reading, found = outcome.reading, outcome.counterexample
        stray = unbound_index(condition, self.scope) if isinstance(condition, Holds) else None
        message = "the sides differ" if isinstance(condition, Holds) and condition.sign == "=" else "it does not hold"
        judgement = noted("refuted", stray or message, reading)
        assumptions = tuple(map(words, reading.facts)) if reading else ()
        step = replace(judgement.step, counterexample=found.witness() if found else None, assumptions=assumptions)
        return Judgement(step, reading, false=True, partial=outcome.partial)

    def _may_be_square(self, name: str, condition: Condition) -> bool:
        """False for a matrix that only this step forces to be square, as a forgotten transpose does."""
        if not Atom(name).capital:
            return False
        if letter_of(name) in _DESIGNS and (name in self.scope.rectangles or _is_transposed(name, condition)):
            return False
        if name in self.scope.squares or letter_of(name) in _OFTEN_SYMMETRIC:
            return True
        for tree in condition.trees:
            if name in names(*self.scope.unfolded([tree])):
                alone = self.read(Holds("=", tree, tree))
                shapes = [v.shape for v in t.free_variables(alone.stated) if v.name == name] if alone else []
                if any(len(shape) == 2 and shape[0] != shape[1] for shape in shapes):
                    return letter_of(name) not in _DESIGNS and self._is_bilinear(name, condition)
        return True

    def _is_bilinear(self, name: str, condition: Condition) -> bool:
        """xᵀAy = yᵀAx is said of a symmetric A, though neither side alone makes it square."""
        return isinstance(condition, Holds) and all(
            sum(getattr(node, "name", None) == name for node in walk(tree)) == 1 for tree in condition.trees
        )

    def identity(self, holds: Holds) -> Judgement | None:
        """The proof of a relation that is worded as an assumption, if it holds for all values anyway."""
        reading = self.read(holds)
        if reading is None or not quantities(reading.stated) or not stands(reading.claim):
            return None
        judgement = self.judge(holds, Stance("assume"))
        return judgement if judgement.step.verdict == "proved" else None

    def unrefuted(self, condition: Condition, barred: Iterable[Fact]) -> Judgement | None:
        """The verdict if no counterexample is found, with no search for excuses or repairs."""
        try:
            outcome = within(self.time_limit, lambda: Trial(condition, self.scope, self.far).run(list(barred)))
        except (OutOfTime, RecursionError, Disagreement):
            return None
        return _held(outcome) if outcome.status == "holds" else _open(outcome) if outcome.status == "open" else None

    def well_formed(self, condition: Condition, message: str) -> Judgement:
        """The verdict on what is taken as given: `assumed`, if it can be read and its shapes fit."""
        try:
            return noted("assumed", message, next(readings(condition, self.scope, self.far, [])))
        except DeclaredClash as clash:
            return replace(noted("refuted", f"the shapes do not fit: {clash}"), clashes=True)
        except Unread as error:
            return noted("unread", str(error))
        except Clash as clash:
            relaxed = self.read(condition, relaxed=True)
            return noted("assumed", message, relaxed) if relaxed else noted("unread", f"{NO_SHAPES}: {clash}")

    def claim(self, condition: Condition) -> t.Claim | None:
        """The best reading with the stated assumptions."""
        reading = self.read(condition, self.scope.relevant(condition.trees, soft=False))
        return reading.claim if reading else None

    def read(self, condition: Condition, facts: Iterable[Fact] = (), relaxed: bool = False) -> Reading | None:
        """The best reading, with no proving."""
        try:
            return next(readings(condition, self.scope, self.far, list(facts), relaxed=relaxed))
        except (Clash, Unread):
            return None


def _doubtful(message: str, reading: Reading | None) -> Judgement:
    return replace(noted("unread", message, reading), false=True)


def provided(found: Judgement, condition: str) -> Judgement:
    """A proved or tested step, under one more condition."""
    step = replace(found.step, conditions=(condition, *found.step.conditions))
    if step.verdict != "tested":
        step = replace(step, verdict="conditional", message="true provided that " + " and ".join(step.conditions))
    return Judgement(step)


def _is_one_slip_away(reading: Reading, stance: Stance) -> bool:
    """If another sign or number makes the step provable, the page has said all that it takes to judge it."""
    repair = find_repair(reading.claim) if stance.delimited and not stance.hedged and not reading.doubts else None
    return repair is not None and is_slip(repair) and bool(re.search(r"\bsign\b|factor of \$?-?\d", repair.message))


def _is_botched(reading: Reading, condition: Condition, stance: Stance) -> bool:
    meant = stance.role not in ("assume", "case", "constraint") and stance.delimited and not stance.hedged
    if not meant or reading.doubts:
        return False
    symbols = quantities(reading.stated)
    earlier = quantities(*(prop for prop, fact in reading.facts.items() if fact.recent))
    # wᵀx + b = −c after wᵀx + b = c is another case, unless that was solved for.
    mirrored = any(not fact.solves and fact.condition.trees[0] == condition.trees[0] for fact in reading.facts.values())
    follows = stance.role == "follows" and symbols <= earlier and not mirrored
    rearranged = follows and is_near_miss(t.Claim(reading.stated, tuple(reading.facts)))
    return rearranged or is_near_miss(t.Claim(reading.stated))


def _is_transposed(name: str, condition: Condition) -> bool:
    """Whether the step has XᵀX or XXᵀ, which nobody writes for a symmetric X."""
    runs = (node.factors for node in walk(*condition.trees) if isinstance(node, s.Product))
    pairs = (pair for run in runs for pair in pairwise(run) if names(*pair) == {name})
    return any(s.Script(a, None, TOP) == b or s.Script(b, None, TOP) == a for a, b in pairs)


def internal(error: Exception) -> Judgement:
    logging.getLogger(__name__).error("internal error in mlverify: %s", error, exc_info=error)
    return noted("unread", f"internal error: {error}")


def _is_rounded(condition: Condition, reading: Reading) -> bool:
    """Whether a numeric equation holds up to the rounding of the decimals in it."""
    statement = reading.claim.statement
    digits = [len(n.digits.partition(".")[2]) for n in walk(*condition.trees) if isinstance(n, s.Number)]
    if not any(digits) or max(digits) > 8 or t.free_variables(statement) or not isinstance(statement, t.Relation):
        return False
    slack = t.as_term(10) ** -max(digits)
    allowed = (
        slack * (t.Norm(statement.right, "inf") + 1)
        if statement.right.shape
        else slack * (t.Apply("abs", statement.right) + 1)
    )
    gap = statement.left - statement.right
    return stands(t.Claim(t.Relation("<", t.Norm(gap, "inf") if gap.shape else t.Apply("abs", gap), allowed)))


def _held(outcome: Outcome) -> Judgement:
    reading, theorem, conditions = outcome.reading, outcome.theorem, outcome.conditions
    message = "true provided that " + " and ".join(conditions) if conditions else "true for all sizes and values"
    used = (*(reading.solutions if reading else ()), *(theorem.used if theorem else ()))
    step = replace(
        noted("conditional" if conditions else "proved", message, reading).step,
        conditions=conditions,
        assumptions=tuple(text for text in dict.fromkeys(map(words, used)) if text not in conditions),
        rules=theorem.rules if theorem else (),
        axioms=theorem.axioms if theorem else (),
    )
    return Judgement(step, reading)


def _open(outcome: Outcome) -> Judgement:
    if not outcome.tested:
        reason = outcome.reason or "no point was found that meets the assumptions and leaves both sides defined"
        return noted("unread", reason, outcome.reading)
    judgement = noted("tested", f"no proof found, and no counterexample at {outcome.tested} points", outcome.reading)
    return replace(judgement, step=replace(judgement.step, conditions=outcome.conditions))
