"""Name the cause of a fault. Each cause is a hypothesis, stated only if it holds on the failing problems."""

from collections import Counter

import numpy as np

from verify.audit.tuned.diagnoses import least_squares, svm
from verify.audit.tuned.diagnoses.circumstances import circumstance, traits
from verify.audit.tuned.diagnoses.predictions import prediction_cause
from verify.audit.tuned.judging import Trial
from verify.problems import LeastSquares

__all__ = ["diagnose", "traits"]


@np.errstate(all="ignore")
def diagnose(check: str, shrunk: Trial, others: list[Trial], judged: int, seen: Counter[str]) -> str | None:
    """`others` failed the same check; `seen` counts the traits of all the `judged` problems."""
    is_fit = isinstance(shrunk.case.problem, LeastSquares)
    trials = [shrunk, *(trial for trial in others[:6] if (is_fit or trial.case.n <= 600) and trial is not shrunk)]
    place = shrunk.outcome.place
    cause: str | None
    if check in ("terminates", "no-crash"):
        cause = place and f"it was {'still running' if check == 'terminates' else 'stopped'} at {place}"
        if is_fit and shrunk.case.degenerate:
            cause = f"{cause or 'it fails'}, where X is rank-deficient (the domain full-rank leaves such problems out)"
    elif check in ("predict", "decision-function"):
        cause = prediction_cause(check.replace("-", "_"), trials)
    elif check == "inputs-unchanged" or shrunk.answer is None:
        cause = None
    else:
        causes = least_squares if is_fit else svm
        cause = causes.cause(check, [trial for trial in trials if trial.answer is not None])
    return "; ".join(filter(None, [cause, circumstance(shrunk, others, judged, seen)])) or None
