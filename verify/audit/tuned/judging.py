"""Check what a solver gives for one of the tuned problems, and weigh its excuses."""

import re
from dataclasses import replace

import numpy as np

from verify.audit import outcomes
from verify.audit.outcomes import REFUSED, UNCONVERGED, UNDECIDED, UNFINISHED, Fault, crash, overwriting
from verify.audit.process import Outcome
from verify.audit.tuned import checks
from verify.audit.tuned.answers import Unreadable, read
from verify.audit.tuned.cases import Case, condition
from verify.audit.tuned.convention import Convention
from verify.audit.tuned.difficulty import is_easy, pair_steps
from verify.problems import LeastSquares

_HARD = 8000
"""Beyond this many steps of textbook SMO, a cap on iterations is no fault."""
_B_ONLY = 5e-3
_SLIGHT = 20
"""Times the infeasibility that is allowed."""
_LONG_RUN = 50_000
_GAVE_UP = re.compile(r"converge|max\w*[ _]?(number of )?iter|iteration limit|solver\b.*fail|inaccurate", re.IGNORECASE)
_BREAKDOWNS = ("LinAlgError", "ArithmeticError", "ValueError: domain error")
_SINGULAR = re.compile(r"singular|rank|collinear|dependent|invertible|condition", re.IGNORECASE)


class Trial(outcomes.Trial):
    @property
    def only_b_is_wrong(self) -> bool:
        """It breaks the KKT conditions, and another b would meet them."""
        if not self.fault("kkt") or self.solution.alpha is None:
            return False
        return self.certificate.valid_b(_B_ONLY) is not None


@np.errstate(all="ignore")
def judge(convention: Convention, case: Case, outcome: Outcome, tolerance: float | None) -> Trial:
    trial = _judge_result(convention, case, outcome, tolerance)
    copy = convention.signature.roles.get("copy")
    if outcome.changed and not (copy and copy.default is False):
        return replace(trial, faults=(*trial.faults, overwriting(outcome)), excuse=None)
    return trial


def _judge_result(convention: Convention, case: Case, outcome: Outcome, tolerance: float | None) -> Trial:
    if outcome.status in ("expired", "cut"):
        return Trial(case, outcome, excuse=UNFINISHED)
    if outcome.status != "done":
        if excuse := _excuse_error(case, outcome):
            return Trial(case, outcome, excuse=excuse)
        return Trial(case, outcome, faults=(crash(outcome),))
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
