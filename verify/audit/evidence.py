"""A finding with its evidence: the cause, how often it fails, and the solver's answer beside the right one."""

from dataclasses import replace
from typing import Any

import numpy as np

from verify.audit.knobs import Turn
from verify.audit.outcomes import Trial
from verify.audit.problem import plain
from verify.audit.process import Limit
from verify.audit.trials import Examiner
from verify.audit.turning import is_same
from verify.findings import Finding

_REPEATS = 24


def failure_rate(examiner: Examiner, trial: Trial, check: str) -> float | None:
    """The share of runs with other seeds that fail too, among those that could be judged. None if all do."""
    outcome = trial.outcome
    if outcome.status in ("expired", "memory"):
        return None
    reseeded = replace(trial.case, seed=trial.case.seed + 1)
    if trial.turned and is_same(trial, examiner.run(reseeded, Turn(), _limit_like(trial))):
        return None
    repeats = (
        2 if outcome.status == "died" else min(_REPEATS, max(2, 1_000_000 // (1 + trial.steps + 50 * trial.case.n)))
    )
    failures, seconds = [True], 0.0
    for run in range(1, repeats + 1):
        again = examiner.attempt(replace(trial.case, seed=trial.case.seed + run), _limit_like(trial))
        failures += [bool(again.faults)] * (not again.excuse)
        seconds += again.seconds
        if again.outcome.status == "cut" or seconds >= min(2, max(examiner.worker.left, 0.3)):
            break
    return None if all(failures) else float(np.mean(failures))


def needs_history(examiner: Examiner, trial: Trial, check: str) -> bool:
    """Whether a case that fails every time is solved by a process that has solved nothing before."""
    if trial.outcome.status not in ("done", "raised") or check == "inputs-unchanged":
        return False
    examiner.worker.kill()
    fresh = examiner.run(trial.case, Turn(), _limit_like(trial))
    return not fresh.faults and not fresh.excuse


def _limit_like(trial: Trial) -> Limit:
    return Limit(max(1.0, 3 * trial.outcome.seconds), max(100_000, 3 * trial.outcome.steps))


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def finding(examiner: Examiner, trial: Trial, check: str, cause: str | None, rate: float | None) -> Finding:
    causes = [cause]
    if trial.turned and check != "no-crash":
        causes.append(f"more iterations do not help: it is still wrong with {_listed(trial.turned)}")
    if rate is not None:
        causes.append(f"it is random, and failed in {rate:.0%} of the runs tried")
    message = next(fault.message for fault in trial.faults if fault.check == check)
    verdict = "failed" if trial.case.well_scaled else "fragile"
    return _finding(examiner, trial, check, verdict, message, "; ".join(filter(None, causes)) or None, rate)


def shortfall(examiner: Examiner, slow: list[Trial], short: int, tried: int) -> Finding:
    """How far off the defaults are, on the worst of the problems that turning them settled."""
    trial = max(slow, key=lambda x: (x.case.well_scaled, x.case.n <= 20, np.nan_to_num(x.forgiven[0].excess, posinf=0)))
    fault = trial.forgiven[0]
    cause = f"it reaches the optimum with {_listed(trial.turned)}"
    cause += f"; its defaults fall short on {short} of the {tried} problems tried" * bool(tried)
    return _finding(examiner, trial, fault.check, "approximate", f"at its defaults, {fault.message}", cause, None)


@np.errstate(all="ignore")
def _finding(
    examiner: Examiner, trial: Trial, check: str, verdict: Any, message: str, cause: str | None, rate: float | None
) -> Finding:
    shown = examiner.problem.evidence(trial, check, examiner.tolerance)
    parts = (plain(part) for part in (shown.counterexample, shown.answer, shown.expected))
    return Finding(check, verdict, message, *parts, cause=cause, failure_rate=rate, picture=shown.picture)  # type: ignore[misc]
