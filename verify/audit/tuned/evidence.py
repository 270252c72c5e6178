"""A solver's answer beside the right one, and a picture of both."""

from typing import Any

import numpy as np

from verify.audit.problem import Evidence
from verify.audit.tuned.answers import Answer
from verify.audit.tuned.cases import Case, to_record
from verify.audit.tuned.checks import allowed, own_function
from verify.audit.tuned.convention import Convention, gram
from verify.audit.tuned.judging import Trial
from verify.findings import Picture
from verify.problems import LeastSquares, NotCertified, NotSeparable, solve_least_squares, solve_svm

_GRID = 41
_MOST_SOLVED = 300
"""The oracle is not asked about larger SVMs; the certificate alone proves the fault."""


def evidence(convention: Convention, trial: Trial, check: str, tolerance: float | None) -> Evidence:
    case = trial.case
    record = to_record(case)
    if convention.takes_gram or case.precomputed:
        record["K"] = gram(case.problem)
    right, extra = _optimum(case)
    answer = {} if trial.answer is None else _shown(case, trial.answer)
    expected = {} if right is None else _shown(case, right) | extra
    if (given := trial.outcome.predictions.get(method := check.replace("-", "_"))) is not None:
        own = own_function(case, trial.solution, case.queries)[0]
        labels = case.kind == "svc" and method == "predict"
        record["queries"] = case.queries
        answer[method], expected[method] = given, np.where(own > 0, *case.labels[::-1]) if labels else own
    return Evidence(record, answer, expected, _picture(trial, right, tolerance))


def _optimum(case: Case) -> tuple[Answer | None, dict[str, Any]]:
    if isinstance(case.problem, LeastSquares):
        exact = solve_least_squares(case.problem) if min(case.n, case.problem.features) <= 40 else None
        return (None, {}) if exact is None else (Answer(None, exact.w, exact.b), {})
    if case.n > _MOST_SOLVED or not case.problem.kernel.semidefinite:
        return None, {}
    try:
        optimum = solve_svm(case.problem, start=np.zeros(case.n))
    except (NotCertified, NotSeparable):
        return None, {}
    span = optimum.b_range
    extra = {"b range": [span.lo, span.hi]} if span.hi - span.lo > 1e-9 * (1 + abs(optimum.b)) else {}
    return Answer(optimum.alpha, optimum.w, optimum.b), extra


def _shown(case: Case, answer: Answer) -> dict[str, Any]:
    problem, w = case.problem, answer.w
    if w is None and problem.kernel.name == "linear":
        w = problem.coef(answer.alpha) @ problem.X
    shown = {"alpha": answer.alpha, "w": w, "b": answer.b if problem.intercept or answer.b else None}
    shown["decision" if case.kind == "svc" else "fitted"] = own_function(case, answer, problem.X)[0]
    return {name: value for name, value in shown.items() if value is not None}


def _picture(trial: Trial, right: Answer | None, tolerance: float | None) -> Picture | None:
    case = trial.case
    X = case.problem.X
    if X.shape[1] > 2 or case.n > _MOST_SOLVED:
        return None
    margins = [0.25 * (np.ptp(column) or np.abs(column).max() or 1.0) for column in X.T]
    axes = [
        np.linspace(column.min() - pad, column.max() + pad, _GRID) for column, pad in zip(X.T, margins, strict=True)
    ]
    mesh = np.meshgrid(*axes)
    points = np.column_stack([coordinates.ravel() for coordinates in mesh])

    def drawn(answer: Answer | None) -> list[Any] | None:
        values = np.array(np.nan) if answer is None else own_function(case, answer, points)[0]
        return values.reshape(mesh[0].shape).tolist() if np.isfinite(values).all() else None

    residuals = getattr(trial.certificate, "residuals", np.zeros(case.n))
    return Picture(
        "classification" if case.kind == "svc" else "regression",
        X.tolist(),
        case.problem.y.tolist(),
        np.flatnonzero(residuals > allowed(case, tolerance)).tolist(),
        [axis.tolist() for axis in axes],
        drawn(trial.answer),
        drawn(right),
    )
