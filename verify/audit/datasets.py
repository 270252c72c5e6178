"""Certify a solver on real data."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from verify.audit.domain import Domain
from verify.audit.outcomes import Trial
from verify.audit.problem import DataSet
from verify.audit.process import Limit
from verify.audit.trials import Examiner
from verify.errors import InputError
from verify.findings import Certificate

_SECONDS = 600.0


def read(data: Any, classes: bool, column: Any, reading: Mapping[str, Any] | None) -> list[DataSet]:
    """`data` is a path, a pair (X, y), or such pairs by name."""
    if data is None:
        return []
    if isinstance(data, str | os.PathLike):
        from verify.data import read_data

        table = read_data(os.fspath(data), target=column, **(reading or {}))
        return [DataSet(os.fspath(data), table.X, table.y if classes else table.numeric_target(), tuple(table.remarks))]
    sets = []
    for name, pair in data.items() if isinstance(data, Mapping) else [("data", data)]:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"the data {name!r} must be a pair (X, y)")
        sets.append(DataSet(name, pair[0], np.asarray(pair[1]).ravel()))
    return sets


def certify(examiner: Examiner, data: DataSet, domain: Domain, seed: int) -> tuple[Certificate, list[Trial]]:
    """The certificate of the worst case, and the trials that were judged."""
    problem, trials = examiner.problem, []
    cases = problem.on_data(data, domain, seed)
    for case in cases:
        memory = 40 * np.size(data.X) + 40 * min(case.n, 30_000) ** 2
        trial = examiner.attempt(case, Limit(_SECONDS, memory=memory))
        # The user chose this problem, so that it is hard excuses nothing.
        is_short = trial.forgiven and not trial.is_slow
        trials.append(replace(trial, faults=trial.forgiven, excuse=None, turned={}) if is_short else trial)
        if trial.faults or trial.excuse or trial.is_slow:
            break
    last = trials[-1]
    certificate = problem.certificate(trials, data, examiner.tolerance)
    where = f"{last.case.family}: " * (len(cases) > 1)
    if faults := last.faults or last.forgiven:
        return Certificate(False, where + faults[0].message, certificate.figures), trials
    if last.excuse:
        return Certificate(False, f"{where}undecided: {certificate.message}", certificate.figures), trials[:-1]
    return certificate, trials
