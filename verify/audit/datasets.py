"""Certify a candidate on real data: one fit and one certificate, with no QP solve."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from verify.audit.cases import Case
from verify.audit.checks import allowed
from verify.audit.convention import Convention
from verify.audit.domain import Domain
from verify.audit.process import Limit
from verify.audit.trials import Examiner, Trial
from verify.errors import InputError
from verify.findings import Certificate
from verify.problems import SVC, SVR, Kernel, LeastSquares, inputs
from verify.problems.intervals import Array

_SECONDS = 600.0
_MOST_CLASSES = 30


@dataclass(frozen=True)
class DataSet:
    name: str
    X: Array
    y: Array
    remarks: tuple[str, ...] = ()


def read(data: Any, kind: str, column: Any, reading: Mapping[str, Any] | None) -> list[DataSet]:
    """`data` is a path, a pair (X, y), or such pairs by name."""
    if data is None:
        return []
    if isinstance(data, str | os.PathLike):
        from verify.data import read_data

        table = read_data(os.fspath(data), target=column, **(reading or {}))
        y = table.y if kind == "svc" else table.numeric_target()
        return [DataSet(os.fspath(data), table.X, y, tuple(table.remarks))]
    sets = []
    for name, pair in data.items() if isinstance(data, Mapping) else [("data", data)]:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"the data {name!r} must be a pair (X, y)")
        X, y = inputs.matrix(pair[0], "X"), np.asarray(pair[1]).ravel()
        if len(y) != len(X):
            raise InputError(f"the data {name!r} has {len(X)} rows and {len(y)} targets")
        sets.append(DataSet(name, X, inputs.finite(y, "y") if y.dtype.kind == "f" else y))
    return sets


def cases(data: DataSet, convention: Convention, domain: Domain, seed: int) -> Iterator[Case]:
    """With the candidate's own defaults, moved into the domain. Many classes give one case for each pair."""

    def setting(name: str, usual: float) -> float:
        own = convention.signature.number(name)
        return domain.nearest(name, usual if own is None else own)

    X, intercept = data.X, convention.intercepts[0]
    if not convention.is_svm:
        degree = round(setting("degree", 2)) if convention.signature.polynomial else None
        penalty = (setting("penalty", 1) or 1.0) if convention.kind == "ridge" else 0.0
        yield Case(LeastSquares(X, data.y, intercept, penalty, degree), data.name, seed)
        return
    gamma = setting("gamma", 1 / (X.shape[1] * (X.var() or 1.0)))
    kernel = Kernel(_kernel_name(convention, domain), gamma, round(setting("degree", 3)))
    kernel = convention.kernel(replace(kernel, coef0=convention.signature.number("coef0") or 0.0))
    C = setting("C", 1) if convention.soft_margin else np.inf
    if convention.kind == "svr":
        yield Case(SVR(X, data.y, C, kernel, intercept, epsilon=setting("epsilon", 0.1)), data.name, seed)
        return
    classes = np.unique(data.y)
    if not 2 <= len(classes) <= _MOST_CLASSES:
        raise InputError(
            f"the target of {data.name} has {len(classes)} values; a classifier needs 2 to {_MOST_CLASSES}"
        )
    for first, second in combinations(classes, 2):
        rows = np.isin(data.y, (first, second))
        name = data.name if len(classes) == 2 else f"{data.name}, {first} against {second}"
        yield Case(SVC(X[rows], np.where(data.y[rows] == second, 1.0, -1.0), C, kernel, intercept), name, seed)


def _kernel_name(convention: Convention, domain: Domain) -> str:
    names = [name for name in convention.kernels if name in domain.kernel]
    parameter = None if convention.takes_gram else convention.signature.roles.get("kernel")
    own = [name for name in names if parameter and convention.kernels[name].spelling in (None, parameter.default)]
    return (own or names)[0]


def certify(examiner: Examiner, data: DataSet, problems: list[Case]) -> tuple[Certificate, list[Trial]]:
    """The certificate of the worst case, and the trials that were judged."""
    trials = []
    for case in problems:
        memory = 40 * case.problem.X.size + (40 * case.n**2 if examiner.convention.is_svm else 0)
        trial = examiner.attempt(case, Limit(_SECONDS, memory=memory))
        # The user chose this problem, so that it is hard excuses nothing.
        trials.append(replace(trial, faults=trial.forgiven, excuse=None) if trial.forgiven else trial)
        if trials[-1].faults or trials[-1].excuse:
            break
    last = trials[-1]
    figures = _worst_figures(trials, examiner.tolerance)
    where = f"{last.case.family}: " * (len(problems) > 1)
    if last.faults:
        return Certificate(False, where + last.faults[0].message, figures), trials
    if last.excuse:
        return Certificate(False, f"{where}undecided: {_why(last, examiner.tolerance)}", figures), trials[:-1]
    return Certificate(True, f"{_bounds(last.case, figures)} ({_setting(data, problems)})", figures), trials


def _why(trial: Trial, tolerance: float | None) -> str:
    if trial.certificate is not None:
        return trial.certificate.summary(allowed(trial.case, tolerance)).message
    return trial.outcome.error or "the solver did not finish"


def _worst_figures(trials: list[Trial], tolerance: float | None) -> dict[str, float]:
    figures: dict[str, float] = {}
    for trial in trials:
        if trial.certificate is not None:
            for name, value in trial.certificate.summary(allowed(trial.case, tolerance)).figures.items():
                figures[name] = max(value, figures.get(name, value))
    return figures


def _bounds(case: Case, figures: dict[str, float]) -> str:
    if isinstance(case.problem, LeastSquares):
        return f"fitted values within {figures['error']:.2g}·‖y‖ of the exact optimum's"
    gap = f", relative duality gap ≤ {figures['gap']:.2g}" if "gap" in figures else ""
    return f"KKT residual ≤ {figures['kkt']:.2g}{gap}"


def _setting(data: DataSet, problems: list[Case]) -> str:
    problem = problems[0].problem
    facts = [f"{len(data.y)} rows"] + [f"{len(problems)} pairs of classes"] * (len(problems) > 1)
    if isinstance(problem, LeastSquares):
        facts += [f"penalty = {problem.penalty:g}"] * bool(problem.penalty)
        facts += [f"degree {problem.degree}"] * (problem.degree is not None)
    else:
        facts += [f"{problem.kernel.name} kernel", f"C = {problem.C:g}"]
        facts += [f"gamma = {problem.kernel.gamma_for(problem.X):.3g}"] * (problem.kernel.name != "linear")
    return ", ".join(facts)
