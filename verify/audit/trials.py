"""One trial: run the candidate on a case, check what it gives, and weigh its excuses."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verify.audit import checks
from verify.audit.answers import Answer, Unreadable, read
from verify.audit.cases import Case, condition
from verify.audit.checks import Fault
from verify.audit.convention import Convention
from verify.audit.difficulty import is_easy, pair_steps
from verify.audit.process import Limit, Outcome, Worker
from verify.problems import LeastSquares

UNFINISHED = "did not finish"
REFUSED = "it refused with a clear error"
UNCONVERGED = "it left unconverged, being hard or badly scaled"
UNDECIDED = "could not be decided either way"

PATIENCE = 4.0
"""The fewest seconds after which a run on an easy problem is a hang."""
MOST_PATIENCE = 12.0

_HARD = 8000
"""Beyond this many steps of textbook SMO, a cap on iterations is no fault."""
_B_ONLY = 5e-3
_SLIGHT = 20
"""Times the infeasibility that is allowed."""
_LONG_RUN = 50_000
_GAVE_UP = re.compile(r"converge|max\w*[ _]?(number of )?iter|iteration limit|solver\b.*fail|inaccurate", re.IGNORECASE)
_BREAKDOWNS = ("LinAlgError", "ArithmeticError", "ValueError: domain error")
_SINGULAR = re.compile(r"singular|rank|collinear|dependent|invertible|condition", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Trial:
    case: Case
    outcome: Outcome
    answer: Answer | None = None
    faults: tuple[Fault, ...] = ()
    excuse: str | None = None
    """Why a trial without faults still shows nothing."""
    certificate: Any = None
    forgiven: tuple[Fault, ...] = ()
    """Proved faults that the excuse covers."""

    @property
    def solution(self) -> Answer:
        """The answer of a trial that is known to have one."""
        if self.answer is None:
            raise ValueError("the trial has no answer")
        return self.answer

    @property
    def only_b_is_wrong(self) -> bool:
        """It breaks the KKT conditions, and another b would meet them."""
        if not self.fault("kkt") or self.solution.alpha is None:
            return False
        return self.certificate.valid_b(_B_ONLY) is not None

    def fault(self, check: str) -> Fault | None:
        return next((fault for fault in self.faults if fault.check == check), None)


@dataclass(frozen=True)
class Examiner:
    worker: Worker
    convention: Convention
    tolerance: float | None = None
    deadline: float = math.inf

    def attempt(self, case: Case, limit: Limit) -> Trial:
        outcome = self.worker.call(self.convention.request(case), replace(limit, deadline=self.deadline))
        return judge(self.convention, case, outcome, self.tolerance)

    def limit(self, seconds: float, steps: float) -> Limit:
        """At least enough for a candidate that is slow on every problem."""
        return Limit(max(seconds, 3 * (self.convention.seconds or 0)), max(steps, 5 * self.convention.steps))

    def insist(self, unfinished: Trial, usual: float | None) -> Trial:
        """Run an easy case again, for far longer than the `usual` seconds of its like, to show that it hangs."""
        case = unfinished.case
        seconds = MOST_PATIENCE if usual is None else max(PATIENCE, usual * (50 if case.n <= 8 else 200))
        if seconds > min(MOST_PATIENCE, self.worker.left) or not is_easy(case):
            return unfinished
        trial = self.attempt(case, Limit(seconds))
        if trial.outcome.status != "expired":
            return trial
        outcome = replace(trial.outcome, place=unfinished.outcome.place)
        message = f"it does not return within {PATIENCE:g} s on an easy problem of {case.n} points"
        return Trial(case, outcome, faults=(Fault("terminates", message),))

    def settle(self, case: Case) -> Trial:
        """A trial on its own, with no run of like problems to compare it with."""
        trial = self.attempt(case, self.limit(PATIENCE, 300_000 * max(1, case.n / 30)))
        if trial.outcome.status != "expired":
            return trial
        usual = self.convention.seconds
        return self.insist(trial, None if usual is None else usual * max(1, case.n / 20) ** 2)


@np.errstate(all="ignore")
def judge(convention: Convention, case: Case, outcome: Outcome, tolerance: float | None) -> Trial:
    trial = _judge_result(convention, case, outcome, tolerance)
    copy = convention.signature.roles.get("copy")
    if outcome.changed and not (copy and copy.default is False):
        fault = Fault("inputs-unchanged", f"it changes its input {' and '.join(outcome.changed)} in place")
        return replace(trial, faults=(*trial.faults, fault), excuse=None)
    return trial


def _judge_result(convention: Convention, case: Case, outcome: Outcome, tolerance: float | None) -> Trial:
    if outcome.status in ("expired", "cut"):
        return Trial(case, outcome, excuse=UNFINISHED)
    if outcome.status != "done":
        if excuse := _excuse_error(case, outcome):
            return Trial(case, outcome, excuse=excuse)
        message = f"it raises {outcome.error}" if outcome.status == "raised" else outcome.error
        return Trial(case, outcome, faults=(Fault("no-crash", message.replace("raises sys.exit", "calls sys.exit")),))
    if convention.layout is None:
        return Trial(case, outcome, excuse=UNDECIDED)
    try:
        answer = read(convention.layout, outcome.parts, case)
    except Unreadable as error:
        if _admits_it(case, outcome.warnings):
            return Trial(case, outcome, excuse=UNCONVERGED)
        return Trial(case, outcome, faults=(Fault("finite", f"its result is no answer: {error}"),))
    found = checks.assess(case, answer, tolerance)
    trial = Trial(case, outcome, answer, found.faults, certificate=found.certificate)
    if found.faults and _ran_out_of_iterations(trial, convention.steps):
        return replace(trial, faults=(), excuse=UNCONVERGED, forgiven=found.faults)
    if not trial.fault("finite"):
        exact_labels = convention.signature.scikit_learn or convention.any_labels
        wrong = list(checks.prediction_faults(case, answer, outcome.predictions, tolerance, exact_labels))
        wrong += [Fault(name.replace("_", "-"), f"{name} raises {why}") for name, why in outcome.complaints.items()]
        trial = replace(trial, faults=(*trial.faults, *wrong[:1]))
    return trial if trial.faults or found.decided else replace(trial, excuse=UNDECIDED)


def _excuse_error(case: Case, outcome: Outcome) -> str | None:
    """An error is no fault if it truly says that the problem is nearly singular, or too hard."""
    if outcome.status != "raised":
        return None
    if _admits_it(case, [outcome.error]):
        return UNCONVERGED
    if isinstance(case.problem, LeastSquares):
        nearly_singular = condition(case.problem) > 1e7 and _SINGULAR.search(outcome.error)
        return REFUSED if outcome.deliberate and (nearly_singular or case.n == 1) else None
    # The Newton systems of an interior-point method become singular on its way to the optimum.
    is_clear = outcome.deliberate or outcome.error.startswith(_BREAKDOWNS)
    return REFUSED if is_clear and not case.well_scaled else None


def _admits_it(case: Case, messages: list[str]) -> bool:
    """It says that it did not converge, on a problem where that can happen."""
    if not any(_GAVE_UP.search(message) for message in messages):
        return False
    return not case.well_scaled or (not isinstance(case.problem, LeastSquares) and _is_hard(case))


def _is_hard(case: Case) -> bool:
    return case.n <= 3000 and pair_steps(case.problem, _HARD) == _HARD


def _ran_out_of_iterations(trial: Trial, usual_steps: int) -> bool:
    """A cap on iterations that binds only on hard problems is the solver's own time-out."""
    case, outcome, check = trial.case, trial.outcome, trial.faults[0].check
    if _admits_it(case, outcome.warnings):
        return True
    if isinstance(case.problem, LeastSquares) or check == "weights":
        return False
    if check != "kkt" and case.well_scaled:
        # A first-order method nears the feasible set from outside, and a fault in the box shows on easy problems too.
        return trial.faults[0].excess <= _SLIGHT and not is_easy(case)
    if trial.only_b_is_wrong:
        return _is_hard(case)
    ran_long = outcome.steps >= min(_LONG_RUN, 3 * usual_steps or _LONG_RUN)
    return (ran_long and not case.well_scaled) or _is_hard(case)
