"""The tuned problems on real data: one fit and one certificate, with no QP solve."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from verify.audit.domain import Domain
from verify.audit.problem import DataSet
from verify.audit.tuned.cases import Case
from verify.audit.tuned.checks import allowed
from verify.audit.tuned.convention import Convention
from verify.audit.tuned.judging import Trial
from verify.errors import InputError
from verify.findings import Certificate
from verify.problems import SVC, SVR, Kernel, LeastSquares, inputs

_MOST_CLASSES = 30


def cases(data: DataSet, convention: Convention, domain: Domain, seed: int) -> Iterator[Case]:
    """With the candidate's own defaults, moved into the domain. Many classes give one case for each pair."""

    def setting(name: str, usual: float) -> float:
        own = convention.signature.number(name)
        return domain.nearest(name, usual if own is None else own)

    X, intercept = inputs.matrix(data.X, "X"), convention.intercepts[0]
    if len(data.y) != len(X):
        raise InputError(f"the data {data.name!r} has {len(X)} rows and {len(data.y)} targets")
    if data.y.dtype.kind == "f":
        inputs.finite(data.y, "y")
    if not convention.is_svm:
        degree = round(setting("degree", 2)) if convention.polynomial else None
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


def certificate(trials: list[Trial], data: DataSet, tolerance: float | None) -> Certificate:
    last, figures = trials[-1], _worst_figures(trials, tolerance)
    if last.faults or last.excuse or last.forgiven:
        return Certificate(False, _why(last, tolerance), figures)
    return Certificate(True, f"{_bounds(last.case, figures)} ({_setting(data, [x.case for x in trials])})", figures)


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
