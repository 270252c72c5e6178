"""Solve one dual problem to the tolerance, in double-double where float64 cannot, and measure the answer."""

from dataclasses import dataclass

import numpy as np

from solvers.svm import extended, linear
from solvers.svm.active_set import ActiveSet, Unbounded
from solvers.svm.decomposition import POLISH, Descent, Settings, noise
from solvers.svm.dual import Dual, Measures
from solvers.svm.gram import Gram
from solvers.svm.rounding import round_together

LOST_NORM = 1e-9
"""Below this share of Σ|βt|, ‖w‖² cannot be recovered from t − Kβ."""


@dataclass(frozen=True)
class Solution:
    """An answer with its measures, which are those of β rounded to float64."""

    beta: np.ndarray
    """Float64, or double-double if the model must be evaluated in double-double."""
    steps: int
    measures: Measures


def solve(gram: Gram, dual: Dual, settings: Settings, label: str, start: np.ndarray | None = None) -> Solution:
    """Raises `Unbounded` if C = ∞ and the constraints cannot be met."""
    if start is not None:
        _start_from(gram, dual, start)
    descent = Descent(len(gram), settings, label)
    if not linear.approach(gram, dual, descent) and len(gram) <= settings.whole:
        gram = gram.formed()
    try:
        descent.run(gram, dual, settings.aim(len(gram)))
        doubt = max(dual.measure().kkt_residual, 10 * noise(gram, dual))
        settled = descent.steps_left <= 0 or doubt <= settings.tolerance
    except Unbounded:  # It may only seem so in float64.
        settled = False
    if settled:
        dual.balance()
        solution = Solution(dual.beta.copy(), descent.steps, _measure(gram, dual))
    else:
        solution = _finish_precisely(gram, dual, descent)
    residual = solution.measures.kkt_residual
    gram.workers.report(f"{label}: done in {solution.steps:,} steps, KKT residual {residual:.1e}", True)
    return solution


def _start_from(gram: Gram, dual: Dual, start: np.ndarray) -> None:
    dual.beta[:] = start
    dual.residual -= gram.times(start)
    balanced = abs(start.sum()) <= 1e-12 * np.abs(start).sum()
    if balanced and noise(gram, dual) < 1e-9:
        dual.rescale()
    else:  # Rows have changed class or lost their weight, or the start's rounding error would outlive it.
        dual.beta[:], dual.residual[:] = 0.0, dual.target


def _finish_precisely(gram: Gram, dual: Dual, descent: Descent) -> Solution:
    """Pivot on kernel values in double-double, then see what rounding β to float64 costs."""
    settings, size = descent.settings, len(gram)
    if dual.hard:
        dual.beta[:] = 0.0
    dual.balance()
    rounding = gram.kernel.precise_rounding(gram.source.reach)
    column = gram.precise_columns()
    method = ActiveSet(dual, column, rounding, settings.budget)
    method.restore_balance()
    method.residual[:] = dual.target
    _subtract_product(method.residual, gram, method.beta)
    last = min(descent.steps + 200 * size + 1000, settings.max_steps)
    arithmetic = 64 * extended.EPS**2 * gram.kernel.bound(gram.source.reach)
    while descent.steps < last:
        mass = np.abs(method.beta.real).sum()
        if dual.hard and rounding * mass > np.abs(dual.target).max():
            raise Unbounded
        if not method.pivot(max(POLISH * settings.tolerance, arithmetic * mass)):
            break
        descent.steps += 1
        gram.workers.check()
        gram.workers.report(f"{descent.label}: {descent.steps:,} steps, finishing in extended precision")

    dual.beta[:] = round_together(method.beta, dual, column)
    dual.balance()
    residual = method.residual.copy()
    _subtract_product(residual, gram, (dual.beta - method.beta.real - method.beta.imag).astype(complex))
    dual.residual[:] = residual.real
    rounded = _measure(gram, dual)
    doubt = rounding * float(np.linalg.norm(dual.beta))
    rounded = rounded._replace(kkt_residual=rounded.kkt_residual + doubt)
    if rounded.kkt_residual <= 20 * settings.tolerance:  # Near enough that the model should be just what β says.
        return Solution(dual.beta.astype(complex), descent.steps, rounded)
    if dual.hard and max(doubt, gram.rounding * rounded.objective * (gram.kernel.name == "precomputed")) > 0.1:
        raise Unbounded
    dual.residual[:] = method.residual.real
    dual.beta[:] = method.inner_beta()
    precise = dual.measure()
    measures = rounded._replace(intercept=precise.intercept, functional_margin=precise.functional_margin)
    return Solution(method.beta, descent.steps, measures)


def _subtract_product(total: np.ndarray, gram: Gram, beta: np.ndarray) -> None:
    """total −= Kβ in double-double."""
    if gram.features is not None:
        extended.add_multiple(total, -1 + 0j, gram.features.precise_product(gram.index, gram.index, beta))
        return
    column = gram.precise_columns()
    for j in np.flatnonzero(beta).tolist():
        gram.workers.check()
        extended.add_multiple(total, -beta[j], column(j))


def _measure(gram: Gram, dual: Dual) -> Measures:
    measures = dual.measure()
    if abs(measures.squared_norm) < LOST_NORM * (np.abs(dual.beta) @ np.abs(dual.target)):
        return measures._replace(squared_norm=float(dual.beta @ gram.times(dual.beta)))
    return measures
