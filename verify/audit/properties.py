"""Each named check as a Hypothesis property, under the user's own profile, seed and database."""

import atexit
import contextlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from hypothesis import HealthCheck, given, settings
from hypothesis.database import ExampleDatabase

from verify.audit import evidence
from verify.audit.cases import Case, to_record
from verify.audit.checks import CONDUCT, Fault
from verify.audit.diagnoses import diagnose
from verify.audit.difficulty import is_easy
from verify.audit.domain import Domain
from verify.audit.plan import Plan, scope_of
from verify.audit.proved import answer_checks, answer_faults
from verify.audit.session import check_names, open_session
from verify.audit.strategies import cases
from verify.audit.trials import Examiner, Trial
from verify.findings import Finding


class SolverFault(AssertionError):
    """A check failed. `finding` holds the evidence."""

    def __init__(self, finding: Finding) -> None:
        lines = [f"{finding.verdict}: {finding.check}: {finding.message}"]
        lines += [f"cause: {finding.cause}"] * bool(finding.cause)
        parts = {"problem": finding.counterexample, "yours": finding.answer, "right": finding.expected}
        lines += [f"{name}: {str(part)[:1500]}" for name, part in parts.items() if part]
        super().__init__("\n".join(lines))
        self.finding = finding

    def __reduce__(self) -> tuple[Any, ...]:
        return SolverFault, (self.finding,)


def explained(examiner: Examiner, trial: Trial, check: str, others: list[Trial]) -> SolverFault:
    cause = diagnose(check, trial, others, 0, Counter())
    return SolverFault(evidence.finding(examiner, trial, check, cause, None))


class _Section(ExampleDatabase):
    """A part of the user's database. Hypothesis keys examples by the test's source, which all the checks share."""

    def __init__(self, database: ExampleDatabase, name: str) -> None:
        super().__init__()
        self._database, self._name = database, name.encode()

    def save(self, key: bytes, value: bytes) -> None:
        self._database.save(self._name + key, value)

    def fetch(self, key: bytes) -> Iterable[bytes]:
        return self._database.fetch(self._name + key)

    def delete(self, key: bytes, value: bytes) -> None:
        self._database.delete(self._name + key, value)


class Subject:
    """A solver under test. Its worker lasts until the interpreter exits, and is shared by its checks."""

    def __init__(self, solver: Any, problem: str | None, domain: Domain, tolerance: float | None) -> None:
        self.solver = solver
        stack = contextlib.ExitStack()
        self.plan: Plan = stack.enter_context(open_session(solver, problem, domain, tolerance))
        atexit.register(stack.close)
        self.label = self.plan.workers.target.label

    def checks(self) -> list["Check"]:
        return [Check(name, self) for name in check_names(self.plan.convention)]


@dataclass(frozen=True)
class Check:
    """Call it with its solver. It raises `SolverFault` with the simplest failing problem that Hypothesis finds."""

    name: str
    subject: Subject

    def __repr__(self) -> str:
        return self.name

    def __call__(self, solver: Any) -> None:
        __tracebackhide__ = True
        plan = self.subject.plan
        if solver is not self.subject.solver:
            raise ValueError(f"this check belongs to {self.subject.label}; call it with the solver that came with it")
        with plan.workers.borrow() as worker:
            run = _Property(self.name, Examiner(worker, plan.convention, plan.tolerance))
            try:
                given(cases(scope_of(plan.convention, plan.domain)))(self._settings()(run.test()))()
            except _Violated as violated:
                raise explained(run.examiner, violated.trial, self.name, run.failures()) from None
        if not run.judged:
            raise AssertionError(
                f"{self.name} could not be judged: {self.subject.label} gave no answer that it applies to"
            )

    def _settings(self) -> settings:
        profile = settings()
        changes: dict[str, Any] = {"deadline": None, "suppress_health_check": list(HealthCheck)}
        if profile.database is not None:
            changes["database"] = _Section(profile.database, f"{self.subject.label} {self.name} ")
        return settings(profile, **changes)


class _Violated(Exception):
    def __init__(self, trial: Trial) -> None:
        self.trial = trial


class _Property:
    """Each case is run once and remembered, so a fault that does not repeat is no error of Hypothesis's."""

    def __init__(self, check: str, examiner: Examiner) -> None:
        self.check, self.examiner = check, examiner
        self.judged = False
        self._trials: dict[str, Trial] = {}

    def failures(self) -> list[Trial]:
        return [trial for trial in self._trials.values() if trial.fault(self.check) and trial.case.well_scaled]

    def test(self) -> Any:
        def solver_property(case: Case) -> None:
            key = repr(to_record(case))
            if key not in self._trials:
                self._trials[key] = self._trial(case)
            trial = self._trials[key]
            if trial.fault(self.check):
                raise _Violated(trial)
            self.judged |= trial.excuse is None and (trial.answer is not None or self.check in CONDUCT)

        return solver_property

    def _trial(self, case: Case) -> Trial:
        examiner = self.examiner
        if self.check == "terminates" and not self.failures():
            return examiner.settle(case)
        trial = examiner.attempt(case, examiner.limit(1.0, 100_000))
        if self.check == "terminates" and trial.outcome.status == "expired" and is_easy(case):
            # One hang has been shown under the long limit, which would make shrinking take minutes.
            return replace(trial, faults=(Fault("terminates", f"it does not return on {case.n} points"),), excuse=None)
        is_sound = not trial.faults and not trial.excuse and case.well_scaled and case.n <= 20
        if is_sound and self.check in answer_checks(case.kind, has_alpha=True):
            return replace(trial, faults=tuple(answer_faults(trial, examiner.tolerance)))
        return trial
