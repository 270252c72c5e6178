"""An audit from start to end: saved failures, real data, generated problems, then the explanation of what failed."""

import math
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from verify.audit import datasets, evidence, saved
from verify.audit.cases import to_record
from verify.audit.diagnoses import diagnose
from verify.audit.domain import Domain
from verify.audit.plan import FIRST, SECOND, Plan, Series, Tally, scaled
from verify.audit.proved import answer_faults
from verify.audit.session import check_names, open_session
from verify.audit.shrinking import shrink
from verify.audit.trials import Examiner, Trial
from verify.errors import InputError
from verify.findings import Certificate, Finding, Progress, SolverReport
from verify.parallel import spread

DEFAULT_SECONDS = 30.0
_MOST_FINDINGS = 3
_MOST_EFFORT = 10_000
_SOLVER_SECONDS = 21.0
"""Of a default audit; the rest goes on start-up and certificates."""
_SEARCH_SHARE = 0.8
"""Of a budget; the rest is kept for shrinking."""
_STATEFUL = "it keeps state between calls: this problem fails after others, and passes as the first in a new process"


def audit_solver(
    target: Any,
    *,
    problem: str | None = None,
    data: Any = None,
    column: str | int | None = None,
    reading: Mapping[str, Any] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
    budget: float | None = None,
    domain: Domain | str | None = None,
    effort: float | None = None,
    save: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> SolverReport:
    """Audit "file.py:name", "module:name", or a function, class or estimator. Its code is run, with your rights.

    `data` is a path, a pair (X, y), or pairs by name; `column` and `reading` are passed to `read_data`. `effort`
    multiplies the number of generated problems. It defaults to 1, to `budget`/30 with a budget in seconds, and to 0
    with data. Failures are saved in the folder `save`, and those there are tried first.

    Raises `InputError` if the target cannot be loaded, called or read, or if no problem could be judged.
    """
    if budget is not None and not 0 < budget < math.inf:
        raise InputError(f"the budget must be a positive number of seconds; it is {budget}")
    time_share = 1.0 if budget is None else budget / DEFAULT_SECONDS
    effort = (min(time_share, _MOST_EFFORT) if data is None else 0.0) if effort is None else effort
    if not 0 <= effort <= _MOST_EFFORT:
        raise InputError(f"the effort must lie between 0 and {_MOST_EFFORT}; it is {effort}")
    if seed < 0:
        raise InputError(f"the seed must not be negative; it is {seed}")
    deadline = time.time() + (budget or math.inf)
    search_deadline = deadline - (1 - _SEARCH_SHARE) * (budget or 0)
    progress = progress or (lambda what, done, total: None)
    progress("Loading the solver", 0, 1)
    with open_session(target, problem, Domain.of(domain), tolerance, seed, search_deadline) as plan:
        audit = _Audit(plan, None if save is None else Path(save), progress, deadline)
        audit.replay()
        audit.certify(datasets.read(data, plan.convention.kind, column, reading))
        # A fault on the data is "fragile" only if the well-scaled problems pass, and they may give a smaller example.
        audit.search(effort or float(bool(audit.on_data)), min(time_share, 1.0))
        return audit.report()


class _Audit:
    def __init__(self, plan: Plan, folder: Path | None, progress: Progress, deadline: float) -> None:
        self._plan, self._folder, self._progress, self._deadline = plan, folder, progress, deadline
        self._tally = Tally()
        self._remarks = list(plan.convention.remarks)
        self._certificates: dict[str, Certificate] = {}
        self._replayed: list[tuple[saved.Failure, Trial]] = []
        self._judged_elsewhere = 0
        self.on_data: list[Trial] = []
        """The failures on real data."""

    def replay(self) -> None:
        if self._folder is None:
            return
        plan = self._plan
        failures, remarks = saved.load(self._folder, plan.workers.target)
        self._remarks += remarks
        mended = 0
        with plan.workers.borrow() as worker:
            for failure in failures:
                if plan.convention.takes(failure.case) and failure.case in plan.domain:
                    trial = saved.replay(Examiner(worker, plan.convention, plan.tolerance, plan.deadline), failure)
                    self._judged_elsewhere += trial.excuse is None
                    mended += not trial.faults and not trial.excuse
                    self._replayed += [(failure, trial)] * bool(trial.faults)
        if mended:
            self._remarks.append(f"{mended} saved failure{' now passes' if mended == 1 else 's now pass'}")

    def certify(self, sets: list[datasets.DataSet]) -> None:
        plan = self._plan
        for done, data in enumerate(sets):
            self._progress(f"Certifying on {data.name}", done, len(sets))
            problems = list(datasets.cases(data, plan.convention, plan.domain, plan.seed))
            with plan.workers.borrow() as worker:
                examiner = Examiner(worker, plan.convention, plan.tolerance, self._deadline)
                self._certificates[data.name], trials = datasets.certify(examiner, data, problems)
            self.on_data += [trial for trial in trials if trial.faults]
            self._judged_elsewhere += self._certificates[data.name].certified or bool(self.on_data)
            self._remarks += data.remarks

    def search(self, effort: float, time_share: float) -> None:
        """Small well-scaled problems first, since a fault there settles the verdict."""
        stages: list[list[Series]] = [scaled(stage, effort, time_share) for stage in (FIRST, SECOND)]
        done, total = 0, sum(series.count for stage in stages for series in stage)
        with self._plan.workers.borrow() as worker:
            worker.left = _SOLVER_SECONDS * max(math.ceil(effort), 1) + worker.spare

        def is_open(_: object = None) -> bool:
            return not any(trial.case.well_scaled for trial in self._tally.failures)

        for stage in filter(None, stages):
            if not is_open() or time.time() > self._plan.deadline:
                break
            self._progress("Trying problems", done, total)
            # Series that were already under way are left out, so that more processes report what one does.
            for tally, series in zip(spread(self._plan.run, takewhile(is_open, stage)), stage, strict=False):
                if is_open():
                    self._tally.merge(tally)
                    self._progress("Trying problems", done := done + series.count, total)

    def report(self) -> SolverReport:
        plan, tally = self._plan, self._tally
        findings = self._explain()
        findings += self._data_findings(failed=any(finding.verdict == "failed" for finding in findings))
        findings = findings or self._formula_findings()
        if not (findings or tally.tried or self._judged_elsewhere):
            raise InputError(f"nothing could be judged: {self._why_nothing()}")
        findings.sort(key=lambda finding: (finding.verdict != "failed", len(finding.counterexample.get("y", ())) > 8))
        return SolverReport(
            plan.workers.target.label,
            plan.convention.kind,
            findings[0].verdict if findings else "passed",
            tuple(findings),
            dict(tally.tried),
            check_names(plan.convention),
            (*self._remarks, *self._coverage()),
            self._certificates,
            plan.seed,
        )

    def _why_nothing(self) -> str:
        reasons = [f"{name} is {certificate.message}" for name, certificate in self._certificates.items()]
        reasons += [f"there were {count} problems that {excuse}" for excuse, count in self._tally.excused.items()]
        if time.time() > self._plan.deadline:
            reasons.append("the budget ran out")
        return "; ".join(reasons) or "no problem was tried: the effort is 0, or the solver takes none in the domain"

    def _coverage(self) -> list[str]:
        tally, convention = self._tally, self._plan.convention
        remarks = [f"not judged: {count} that {excuse}" for excuse, count in tally.excused.items()]
        if tally.tried and not tally.failures:
            kernels = [name for name in convention.kernels if name in self._plan.domain.kernel]
            remarks.append(f"the largest problem judged had {tally.largest} points")
            remarks += [f"kernels tried: {', '.join(kernels)}"] * bool(kernels)
            if convention.kind == "svc" and not convention.hard_margin:
                remarks.append("no hard margin was tried, since it was not seen to take C = inf")
        if tally.by_clock:
            remarks.append("the time limit cut the audit short: the counts are rounded down, and may vary between runs")
        return remarks

    def _explain(self) -> list[Finding]:
        """One finding for each check that failed. A saved failure is already shrunk, and stands for its check."""
        plan, tally = self._plan, self._tally
        failures = [trial for _, trial in self._replayed] + tally.failures
        if any(trial.case.well_scaled for trial in failures):
            failures = [trial for trial in failures if trial.case.well_scaled]
        order = dict.fromkeys((*check_names(plan.convention), "feasibility"))
        failed = [check for check in order if any(trial.fault(check) for trial in failures)][:_MOST_FINDINGS]
        findings = []
        for done, check in enumerate(failed):
            self._progress("Shrinking and explaining", done, len(failed))
            others = [trial for trial in tally.failures if trial.fault(check) and trial in failures]
            known = [(old, trial) for old, trial in self._replayed if old.check == check and trial in failures]
            known = [(old, trial) for old, trial in known if trial.fault(check)]
            with plan.workers.borrow() as worker:
                examiner = Examiner(worker, plan.convention, plan.tolerance, self._deadline)
                if known:
                    trial = known[0][1]
                else:
                    starts = others or [trial for trial in failures if trial.fault(check)]
                    trial = shrink(examiner, starts, check, plan.domain, 1 / len(failed))
                rate = evidence.failure_rate(examiner, trial, check)
                stateful = not done and rate is None and evidence.needs_history(examiner, trial, check)
                cause = _STATEFUL if stateful else diagnose(check, trial, others, tally.tried.total(), tally.traits)
                findings.append(self._saved(evidence.finding(examiner, trial, check, cause, rate), trial, stateful))
            if stateful:
                break
        return findings

    def _saved(self, finding: Finding, trial: Trial, stateful: bool) -> Finding:
        if self._folder is None:
            return finding
        runs = saved.runs_for(finding.failure_rate)
        failure = saved.Failure(trial.case, finding.check, runs, self._plan.tolerance, stateful)
        try:
            path = saved.save(self._folder, self._plan.workers.target, failure, finding.message)
        except OSError as error:
            self._remarks.append(f"the failure could not be saved: {error}")
            return finding
        return replace(finding, reproducer=str(path))

    def _data_findings(self, failed: bool) -> list[Finding]:
        findings = []
        for trial in self.on_data:
            case, fault = trial.case, trial.faults[0]
            record = to_record(case, arrays=case.problem.X.size <= 10_000)
            cause = diagnose(fault.check, trial, [], 0, self._tally.traits) if case.n <= 1000 else None
            verdict: Any = "failed" if failed or case.well_scaled else "fragile"
            findings.append(Finding(fault.check, verdict, f"on {case.family}, {fault.message}", record, cause=cause))
        return findings

    def _formula_findings(self) -> list[Finding]:
        findings: dict[str, Finding] = {}
        for trial in self._tally.samples[:26]:
            for fault in answer_faults(trial, self._plan.tolerance):
                cause = "the answer is certified, so the fault is in mlverify's own derivations, not in the solver"
                finding = Finding(fault.check, "failed", fault.message, to_record(trial.case), cause=cause)
                findings.setdefault(fault.check, finding)
        return list(findings.values())
