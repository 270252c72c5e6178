"""Shrink a failing case with Hypothesis, which chooses the rows and columns to keep and the digits to round to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from hypothesis import strategies as st

from verify import terms as t
from verify.audit.convex.cases import Case
from verify.audit.drawing import simplest
from verify.audit.outcomes import Trial
from verify.audit.process import Limit
from verify.audit.trials import Examiner

_TRIALS = 150
_STEPS = 2.5e6
_SECONDS = 4.0
_CLEAR = 5.0
"""A fault stays this many times beyond the tolerance, if it was."""
_KEPT = st.integers(0, 9).map(bool)
"""Mostly true when it is drawn, and false when it is shrunk."""


def _subsets(case: Case) -> st.SearchStrategy[Case | None]:
    def kept(masks: dict[t.Var, tuple[bool, ...]]) -> Case | None:
        rows = {size: np.flatnonzero(mask) for size, mask in masks.items()}
        return case.rows(rows) if all(map(len, rows.values())) else None

    lengths = [size for variable in case.data for size in variable.shape]
    tied = t.free_variables(*(size for size in lengths if not isinstance(size, t.Var)))
    masks = {size: st.tuples(*[_KEPT] * n) for size, n in case.sizes.items() if size not in tied}
    return st.fixed_dictionaries(masks).map(kept)


def _roundings(case: Case) -> st.SearchStrategy[Case | None]:
    def options(array: np.ndarray) -> st.SearchStrategy[np.ndarray]:
        simpler = [np.array(1.0)] * (not array.ndim) + [np.array(array.round(digits) + 0.0) for digits in range(3)]
        return st.integers(0, 7).map(lambda choice: simpler[choice] if choice < len(simpler) else array)

    data = st.fixed_dictionaries({variable: options(array) for variable, array in case.data.items()})
    return data.map(lambda changed: replace(case, data=changed))


def shrink(
    examiner: Examiner, failures: list[Trial], check: str, is_fair: Callable[[Case], bool], share: float
) -> Trial:
    def excess(trial: Trial) -> float:
        return next((fault.excess for fault in trial.faults if fault.check == check), 0.0)

    best = min(failures, key=lambda x: (excess(x) < _CLEAR, sum(array.size for array in x.case.data.values())))
    if best.outcome.status not in ("done", "raised"):
        return best
    least, error_types = min(_CLEAR, excess(best)), best.outcome.error_types
    limit = Limit(max(2.0, 3 * best.outcome.seconds), max(100_000, 3 * best.outcome.steps))
    tried: dict[str, Trial | None] = {repr(best.case.record()): best}

    def fails(most: float, case: Case | None) -> bool | None:
        if case is None:
            return False
        if (key := repr(case.record())) not in tried:
            done = list(filter(None, tried.values()))
            spent = len(done) / _TRIALS, sum(x.steps for x in done) / _STEPS, sum(x.seconds for x in done) / _SECONDS
            if max(spent) > most * share:
                return None
            tried[key] = examiner.attempt(case, limit, thorough=False) if is_fair(case) else None
        trial = tried[key]
        return trial is not None and excess(trial) >= least and trial.outcome.error_types == error_types

    for strategy, most in ((_subsets, 0.75), (_roundings, 1.0)):
        if (case := simplest(strategy(best.case), partial(fails, most))) is not None:
            best = tried[repr(case.record())] or best
    return best
