"""Run a solver on a case, and give it every fair chance before an answer is held against it."""

import math
from dataclasses import dataclass, replace
from functools import partial

from verify.audit.knobs import Turn, turned
from verify.audit.outcomes import Fault, Trial
from verify.audit.problem import Case, Problem
from verify.audit.process import Limit, Worker
from verify.audit.turning import Turning, falls_short
from verify.errors import InputError

PATIENCE = 4.0
"""The fewest seconds after which a run on an easy problem is a hang."""
MOST_PATIENCE = 12.0


@dataclass(frozen=True)
class Examiner:
    worker: Worker
    problem: Problem
    tolerance: float | None = None
    deadline: float = math.inf

    def run(self, case: Case, turn: Turn, limit: Limit) -> Trial:
        request = turned(self.problem.request(case), self.problem.knobs, turn)
        outcome = self.worker.call(request, replace(limit, deadline=self.deadline))
        if "ImportError" in outcome.error_types:
            raise InputError(f"the solver needs a package that cannot be imported here: {outcome.error}")
        return self.problem.judge(case, outcome, self.tolerance)

    def attempt(self, case: Case, limit: Limit, thorough: bool = True) -> Trial:
        """At the solver's defaults; and if that falls short, with its own parameters turned."""
        trial = self.run(case, Turn(), limit)
        # A lone tolerance that matters only where the scaling is bad is a cut-off, and no stopping rule.
        knobs = [knob for knob in self.problem.knobs if case.well_scaled or knob.kind != "tolerance"]
        if knobs and falls_short(trial):
            return Turning(self.problem, trial, partial(self.run, case)).verdict(thorough)
        return trial

    def limit(self, seconds: float, steps: float) -> Limit:
        """At least enough for a candidate that is slow on every problem."""
        return Limit(max(seconds, 3 * (self.problem.seconds or 0)), max(steps, 5 * self.problem.steps))

    def insist(self, unfinished: Trial, usual: float | None) -> Trial:
        """Run an easy case again, for far longer than the `usual` seconds of its like, to show that it hangs."""
        case = unfinished.case
        seconds = MOST_PATIENCE if usual is None else max(PATIENCE, usual * (50 if case.n <= 8 else 200))
        if seconds > min(MOST_PATIENCE, self.worker.left) or not self.problem.is_easy(case):
            return unfinished
        trial = self.attempt(case, Limit(seconds))
        if trial.outcome.status != "expired":
            return trial
        outcome = replace(trial.outcome, place=unfinished.outcome.place)
        message = f"it does not return within {PATIENCE:g} s on an easy problem of {case.n} points"
        return replace(trial, outcome=outcome, faults=(Fault("terminates", message),), excuse=None)

    def settle(self, case: Case) -> Trial:
        """A trial on its own, with no run of like problems to compare it with."""
        trial = self.attempt(case, self.limit(PATIENCE, 300_000 * max(1, case.n / 30)))
        if trial.outcome.status != "expired":
            return trial
        usual = self.problem.seconds
        return self.insist(trial, None if usual is None else usual * max(1, case.n / 20) ** 2)
