"""The named checks of one answer. A fault is reported only where a certificate proves it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.audit.outcomes import Fault
from verify.audit.tuned.answers import Answer
from verify.audit.tuned.cases import Case, design, is_rank_deficient
from verify.problems import LeastSquares, certify_dual, certify_least_squares, certify_weights
from verify.problems.dual_certificate import KKT_TOLERANCE, DualCertificate
from verify.problems.intervals import ROUNDOFF, Array, Interval
from verify.problems.least_squares_certificate import FIT_TOLERANCE

# A badly scaled problem accuses only by an error that anyone would call wrong.
_COARSE_KKT = 5e-2
_COARSE_FIT = 1e-3
_CUT_OFF = 1e-5
"""Solvers often drop multipliers below this, which disturbs Σαy."""
_RESOLUTION = 1e-4
"""First-order QP solvers stop at an absolute error in α, of up to this."""
_ROUNDINGS = 1000
"""How many times the rounding error of one evaluation an honest solver may pile up."""


@dataclass(frozen=True)
class Assessment:
    faults: tuple[Fault, ...]
    decided: bool
    """The answer is proved right, if it has no fault."""
    certificate: Any = None


def allowed(case: Case, tolerance: float | None) -> float:
    """The largest KKT residual in the problem's unit, or the largest relative error of the fitted values."""
    if isinstance(case.problem, LeastSquares):
        return max(tolerance or FIT_TOLERANCE, 0 if case.well_scaled else _COARSE_FIT)
    # A regression's stopping rule may be absolute, however small its targets are.
    return max(tolerance or KKT_TOLERANCE, 0 if case.well_scaled else _COARSE_KKT) / min(case.problem.unit, 1.0)


def assess(case: Case, answer: Answer, tolerance: float | None) -> Assessment:
    for name, value in (("α", answer.alpha), ("w", answer.w), ("b", answer.b)):
        if value is not None and not np.isfinite(value).all():
            return Assessment((Fault("finite", f"{name} holds NaN or infinity"),), True)
    tol = allowed(case, tolerance)
    if isinstance(case.problem, LeastSquares):
        return _assess_fit(case, answer, tol)
    if not case.problem.intercept and answer.b:
        return Assessment((Fault("feasibility", f"b = {answer.b:.6g}, though no intercept was asked for"),), True)
    return _assess_weights(case, answer, tol) if answer.alpha is None else _assess_dual(case, answer, tol)


def _beyond(check: str, figure: Interval, bound: float, message: str) -> Iterator[Fault]:
    if figure.exceeds(bound):
        yield Fault(check, message.format(figure=figure.lo, bound=bound), figure.lo / bound)


def _assess_fit(case: Case, answer: Answer, tol: float) -> Assessment:
    problem = case.problem
    if not problem.intercept and answer.b:
        return Assessment((Fault("fitted-values", f"b = {answer.b:.6g}, though no intercept was asked for"),), True)
    certificate = certify_least_squares(problem, answer.w, answer.b)
    if certificate.error.within(tol):
        return Assessment((), True, certificate)
    if not certificate.condition < 1e10 or _fits_rounding(problem, answer, certificate.error):
        return Assessment((), False, certificate)
    message = "the fitted values are {figure:.3g}·‖y‖ from the exact optimum's; {bound:g} is allowed"
    faults = tuple(_beyond("fitted-values", certificate.error, tol, message))
    return Assessment(faults, bool(faults), certificate)


@np.errstate(all="ignore")
def _fits_rounding(problem: LeastSquares, answer: Answer, error: Interval) -> bool:
    """Whether the answer may be exact for a matrix within rounding of a rank-deficient X.

    LAPACK's drivers at their default cut-off sometimes take a singular value of 1e-16 at its word.
    """
    reach = ROUNDOFF * np.linalg.norm(design(problem)) * np.linalg.norm(np.append(np.asarray(answer.w), answer.b))
    size = np.linalg.norm(problem.y)
    return bool(not problem.penalty and error.lo < 2 and error.lo * size < 100 * reach and is_rank_deficient(problem))


def _assess_weights(case: Case, answer: Answer, tol: float) -> Assessment:
    certificate = certify_weights(case.problem, answer.w, answer.b, tol)
    message = "no multipliers make (w, b) optimal: the KKT conditions are broken by more than {bound:.3g}"
    faults = () if _is_negligible(case, case.problem.C, tol) else tuple(_beyond("kkt", certificate.kkt, tol, message))
    return Assessment(faults, bool(faults) or certificate.kkt.within(tol), certificate)


def _assess_dual(case: Case, answer: Answer, tol: float) -> Assessment:
    problem = case.problem
    box = tol / 1000 if case.well_scaled else tol
    for precise in (False, None):
        certificate = certify_dual(problem, answer.alpha, answer.b, precise=precise)
        balance = box + _dropped_share(case, answer)
        if certificate.kkt.within(tol) and certificate.box.within(box) and certificate.balance.within(balance):
            return Assessment(tuple(_weight_faults(case, answer, tol)), True, certificate)
        if case.n > 300:
            break
    if answer.guessed:
        return Assessment((), False, certificate)
    # Where the whole box is too small to resolve or to matter, only b can be shown to be wrong.
    reach = np.abs(np.asarray(answer.alpha)).max(initial=problem.C)
    if _is_negligible(case, reach, tol) and not (certificate.box.within(box) and certificate.valid_b(tol / 10)):
        return Assessment((), False, certificate)
    faults = list(_feasibility_faults(case, answer, certificate, tol, box, balance))[:1]
    if not faults and certificate.kkt.within(tol) and certificate.box.within(tol):
        return Assessment(tuple(_weight_faults(case, answer, tol)), True, certificate)
    # An imbalance that is tolerated, such as a cut-off leaves, still shifts every decision value.
    shift = 2 * _imbalance_effect(case, answer)
    return Assessment(tuple(faults or _kkt_faults(certificate, tol, shift)), False, certificate)


def _is_negligible(case: Case, size: float, tol: float) -> bool:
    """Whether a change of this size in every α is below a QP solver's resolution, and hardly moves the function."""
    return size <= _RESOLUTION and case.n * size * case.problem.largest_kernel <= tol / 10 * case.problem.unit


def _imbalance_effect(case: Case, answer: Answer) -> float:
    problem = case.problem
    return abs(problem.coef(answer.alpha).sum()) * problem.largest_kernel / problem.unit * problem.intercept


def _feasibility_faults(
    case: Case, answer: Answer, certificate: DualCertificate, tol: float, box: float, balance: float
) -> Iterator[Fault]:
    """A slight infeasibility is a fault only if it moves a decision value by a tenth of the tolerance.

    A multiplier just outside the box is optimal for a slightly different C, which does less harm than an imbalance.
    """
    problem = case.problem
    multipliers = problem.multipliers(np.asarray(answer.alpha))
    outside = problem.constraints.coef(multipliers - multipliers.clip(0, problem.constraints.cap))
    moved = problem.kernel.expansion(problem.X, problem.X, outside)[0].magnitude.max() / problem.unit
    is_gross = certificate.box.exceeds(tol) and np.abs(outside).max() > _RESOLUTION
    if is_gross or moved > tol / 10:
        edge = "[0, C]" if case.kind == "svc" else "[−C, C]"
        message = f"α leaves {edge} by {{figure:.3g}} of its range"
        yield from _beyond("feasibility", certificate.box, max(box, tol / 20), message)
    if certificate.balance.exceeds(tol) or _imbalance_effect(case, answer) > tol / 10:
        total = "Σαy" if case.kind == "svc" else "Σα"
        yield from _beyond(
            "feasibility", certificate.balance, balance, f"{total} is not zero but {{figure:.3g}} of Σ|α|"
        )


def _kkt_faults(certificate: DualCertificate, tol: float, shift: float) -> Iterator[Fault]:
    if certificate.kkt.exceeds(tol + shift + _ROUNDINGS * certificate.noise):
        point = int(certificate.residuals.argmax())
        message = f"point {point} breaks the KKT conditions by {{figure:.3g}}; {{bound:.3g}} is allowed"
        yield from _beyond("kkt", certificate.kkt, tol, message)


def _dropped_share(case: Case, answer: Answer) -> float:
    """How much of Σ|α| a cut-off below every multiplier that was kept may have dropped, up to a hundredth."""
    sizes = np.abs(np.asarray(answer.alpha))
    kept = sizes[sizes > 0]
    if not kept.size:
        return 0.0
    cut = min(kept.min(), _CUT_OFF * max(1.0, kept.max()))
    return float(min((len(sizes) - len(kept)) * cut / kept.sum(), 0.01))


def _weight_faults(case: Case, answer: Answer, tol: float) -> Iterator[Fault]:
    """A w that comes with α must give the same function."""
    if answer.w is None:
        return
    X = case.queries - case.problem.X.mean(axis=0)
    dual, size = case.problem.kernel.expansion(X, case.problem.X, case.problem.coef(answer.alpha))
    room = tol * (case.problem.unit + np.abs(dual.mid)) + dual.rad + _ROUNDINGS * ROUNDOFF * size
    if (excess := (np.abs(X @ answer.w - dual.mid) / room).max()) > 1 and case.well_scaled:
        yield Fault("weights", "w is not the sum of the support vectors weighted by the solver's own α", excess)


@np.errstate(all="ignore")
def own_function(case: Case, answer: Answer, points: Array) -> tuple[Array, Array]:
    """The answer's decision values or predictions, and what rounding may add to them."""
    problem = case.problem
    if answer.alpha is not None:
        values, size = problem.kernel.expansion(points, problem.X, problem.coef(answer.alpha))
        return values.mid + answer.b, values.rad + _ROUNDINGS * ROUNDOFF * (size + abs(answer.b))
    features = design(problem, points) if isinstance(problem, LeastSquares) else points
    w = np.asarray(answer.w)
    return features @ w + answer.b, _ROUNDINGS * ROUNDOFF * (np.abs(features) @ np.abs(w) + abs(answer.b))


def prediction_faults(
    case: Case, answer: Answer, given: dict[str, Array | None], tolerance: float | None, exact_labels: bool
) -> Iterator[Fault]:
    """Compare `decision_function` and `predict` with the candidate's own solution."""
    if not given or answer.guessed:
        return
    own, rounding = own_function(case, answer, case.queries)
    unit = np.abs(case.problem.y).max() if isinstance(case.problem, LeastSquares) else case.problem.unit
    room = allowed(case, tolerance) * (unit + np.abs(own)) + rounding + np.finfo(float).tiny
    for method, values in given.items():
        check = method.replace("_", "-")
        if values is None or values.size != len(own):
            got = "no numbers" if values is None else f"the shape {values.shape}"
            yield Fault(check, f"{method} returns {got} for {len(own)} points")
            continue
        values = values.astype(float).ravel()
        if case.kind == "svc" and method == "predict":
            right = values == np.where(own > 0, *case.labels[::-1]) if exact_labels else (values > 0) == (own > 0)
            excess = np.where(right, 0.0, np.abs(own) / room)
        else:
            excess = np.nan_to_num(np.abs(values - own) / room, nan=math.inf)
        if excess[at := int(excess.argmax())] > 1:
            point = ", ".join(f"{x:.6g}" for x in case.queries[at][:6]) + ", …" * (case.queries.shape[1] > 6)
            message = f"{method} gives {values[at]:.6g} at ({point}), where the solver's own solution is {own[at]:.6g}"
            yield Fault(check, message, float(excess[at]))
