"""An SVM's dual, or least squares, solved by cvxpy. The answer is only a guess: its status says little."""

import warnings
from collections.abc import Iterator

import numpy as np

from verify.problems.intervals import Array
from verify.problems.least_squares import LeastSquares
from verify.problems.svm import SVM

_SETTINGS: dict[str, dict[str, float]] = {
    "CLARABEL": {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12},
    "PIQP": {"eps_abs": 1e-11, "eps_rel": 1e-12},
}


def guesses(problem: SVM, K: Array) -> Iterator[Array]:
    """Multipliers from each interior-point solver that returns any. PIQP goes first on large problems."""
    import cvxpy as cp

    constraints = problem.constraints
    if problem.intercept:
        # Where Σβ = 0, moving the features' origin to their mean changes nothing, and removes a large eigenvalue.
        K = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()
    scale = min(constraints.cap.max(), problem.unit / (np.abs(K).max() or 1.0))
    demand = constraints.demand.mid - problem.intercept * constraints.sign * problem.y.mean()
    hessian = (K + K.T) * (scale / problem.unit / 2)
    if not np.isfinite(hessian).all():
        return
    a, coef = cp.Variable(len(demand), nonneg=True), cp.Variable(len(K))
    signed = cp.multiply(constraints.sign, a)
    capped = np.flatnonzero(np.isfinite(constraints.cap / scale))
    conditions = [coef == sum(signed[first : first + len(K)] for first in range(0, len(demand), len(K)))]
    conditions += [a[capped] <= constraints.cap[capped] / scale] if capped.size else []
    conditions += [cp.sum(coef) == 0] if problem.intercept else []
    objective = cp.quad_form(coef, cp.psd_wrap(hessian)) / 2 - demand / problem.unit @ a
    program = cp.Problem(cp.Minimize(objective), conditions)
    for solver in sorted(_SETTINGS, reverse=len(K) > 200):
        try:
            with warnings.catch_warnings(action="ignore"):
                program.solve(solver=solver, **_SETTINGS[solver])
        except cp.SolverError:
            continue
        if a.value is not None and np.isfinite(a.value).all():
            yield np.asarray(a.value) * scale


def least_squares_guess(problem: LeastSquares) -> tuple[Array, float] | None:
    """w and b."""
    import cvxpy as cp

    X, w, b = problem.design.astype(float), cp.Variable(problem.features), cp.Variable()
    objective = cp.sum_squares(X @ w + b * problem.intercept - problem.y) + problem.penalty * cp.sum_squares(w)
    try:
        with warnings.catch_warnings(action="ignore"):
            cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL", **_SETTINGS["CLARABEL"])
    except cp.SolverError:
        return None
    return (
        None
        if w.value is None or b.value is None
        else (np.asarray(w.value), np.asarray(b.value).item() * problem.intercept)
    )
