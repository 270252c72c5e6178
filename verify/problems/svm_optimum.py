"""The SVM oracle: cvxpy guesses, an active-set method polishes, and only a certified duality gap accepts."""

import contextlib
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from flint import arb, ctx

from verify.errors import InputError
from verify.problems import inputs
from verify.problems.active_set import Dual, PreciseDual, midpoints
from verify.problems.dual_certificate import DualCertificate, certify_dual
from verify.problems.duality import evaluate_in_balls, primal, relative_gap
from verify.problems.exact import balls
from verify.problems.intervals import Array, Interval, Intervals
from verify.problems.kernels import Kernel, weight_vector
from verify.problems.quadratic_program import guesses
from verify.problems.rounding import lattice_round
from verify.problems.svm import SVC, SVM, SVR

GAP = 1e-6
"""The relative duality gap that the oracle must certify."""
MAX_POINTS = 3000

_GOOD_GAP = 1e-9
_ALWAYS_PRECISE = 100
_PRECISE_IF_NEEDED = 500
# The precise solve aims at errors of 2^-100, and takes multipliers within 2^-70 of a bound to lie on it.
_AIM = 100
_SNAP = 2.0**-70
# A hard margin is solved with C = 2^200/max K, which finds any margin above about 1e-30 of the data's size.
_HARD_CAP = 2.0**200


class NotCertified(RuntimeError):
    """The oracle found no answer that it could prove optimal."""


class NotSeparable(InputError):
    """A hard margin was asked for, and the classes have none."""


@dataclass(frozen=True, eq=False)
class SVMOptimum:
    """A certified optimum. `w`, `decision` and `b_range` are unique; α and b may not be."""

    alpha: Array
    b: float
    w: Array | None
    """For the linear kernel. It is rounded from the optimum, so it is right even where Σαyx cancels in float64."""
    decision: Array = field(repr=False)
    b_range: Interval
    """Every optimal b, to working precision."""
    objective: Interval
    gap: float
    """A certified bound on the relative duality gap of the optimum, before α and b were rounded."""
    certificate: DualCertificate = field(repr=False)
    """Of the float64 `alpha` and `b`."""

    @property
    def certified(self) -> bool:
        """Whether the float64 `alpha` and `b` themselves have a gap of at most 1e-6."""
        return self.certificate.gap.within(GAP)


def svm_oracle(
    X: Any, y: Any, C: float, kernel: str = "linear", gamma: float | None = None, *, degree: int = 3, coef0: float = 0.0
) -> SVMOptimum:
    """The optimum of an SVM with labels ±1, to a certified relative duality gap of 1e-6. `C=inf` is the hard margin.

    Raises `NotCertified` or `NotSeparable` rather than guess. Warns where the optimum is certified but no float64 α
    was found that holds it; `w`, `b`, `decision` and `objective` are still right then.
    """
    return _announced(solve_svm(SVC(X, y, C, Kernel(kernel, gamma, degree, coef0))))


def svr_oracle(
    X: Any,
    y: Any,
    C: float,
    epsilon: float = 0.1,
    kernel: str = "linear",
    gamma: float | None = None,
    *,
    degree: int = 3,
    coef0: float = 0.0,
) -> SVMOptimum:
    """`svm_oracle` for regression. Its `alpha` is signed: the prediction is K·alpha + b."""
    return _announced(solve_svm(SVR(X, y, C, Kernel(kernel, gamma, degree, coef0), epsilon=epsilon)))


def _announced(optimum: SVMOptimum) -> SVMOptimum:
    if not optimum.certified:
        warnings.warn(
            f"cannot certify alpha in float64: the optimum has a gap of at most {optimum.gap:.1g}, but rounding it "
            f"leaves up to {optimum.certificate.gap.hi:.1g}. Use w, decision and objective, or scale the data",
            RuntimeWarning,
            stacklevel=3,
        )
    return optimum


@np.errstate(all="ignore")
def solve_svm(problem: SVM, start: Any = None) -> SVMOptimum:
    """The certified optimum of an `SVC` or `SVR`. Up to 100 points, any α as `start` takes the place of cvxpy."""
    n, K = len(problem.y), _convex_gram(problem)
    guess = np.zeros(len(problem.constraints.point))
    found: list[SVMOptimum] = []
    if start is not None and n <= _ALWAYS_PRECISE:
        guess = problem.multipliers(np.nan_to_num(inputs.vector(start, n, "start"), posinf=0.0, neginf=0.0))
    elif n <= _ALWAYS_PRECISE:
        guess = next(guesses(problem, K), guess)
    else:
        for guess in guesses(problem, K):
            found.append(_float_optimum(problem, K, _float_polish(problem, K, guess)))
            if found[-1].gap <= _GOOD_GAP:
                return found[-1]
    if n <= _PRECISE_IF_NEEDED and all(optimum.gap > GAP for optimum in found):
        found.append(_precise_optimum(problem, _float_polish(problem, K, guess)))
    best = min(found, key=lambda optimum: optimum.gap, default=None)
    if best is None or not best.gap <= GAP:
        reason = "no solver returned an answer" if best is None else f"the best gap is {best.gap:.2g}, above {GAP:g}"
        hint = "the classes may not be separable" if problem.hard else "scale the features or lower C"
        raise NotCertified(f"cannot certify an optimum: {reason}; {hint}")
    return best


def _convex_gram(problem: SVM) -> Array:
    n = len(problem.y)
    if n > MAX_POINTS:
        raise InputError(f"the oracle takes at most {MAX_POINTS} points, not {n}; `certify_dual` checks any number")
    K = problem.gram()
    if not np.isfinite(K).all():
        raise NotCertified("cannot certify an optimum: the kernel's values overflow float64")
    convex = problem.kernel.semidefinite
    if problem.kernel.name == "precomputed":
        allowance = 1e-13 * n * problem.largest_kernel
        if np.abs(K - K.T).max() > allowance:
            raise InputError("a precomputed kernel must be symmetric")
        convex = np.linalg.eigvalsh(K)[0] >= -allowance
    if not convex:
        raise NotCertified("cannot certify an optimum: the kernel is not semidefinite, so the dual is not concave")
    return K


def _finite_caps(problem: SVM) -> Array:
    cap = problem.constraints.cap
    return np.minimum(cap, min(_HARD_CAP / (problem.largest_kernel or 1.0), 1e300)) if problem.hard else cap


def _float_polish(problem: SVM, K: Array, guess: Array) -> Array:
    """Put near-bound multipliers on their bounds, and get as near the optimum as float64 can."""
    constraints, cap = problem.constraints, _finite_caps(problem)
    guess = problem.multipliers(problem.alpha(guess))
    guess = np.where(guess < 1e-7 * guess.max(), 0.0, np.where(guess > (1 - 1e-7) * cap, cap, guess))
    ridge = 1e-15 * (problem.largest_kernel or 1.0)
    dual = Dual(constraints, problem.intercept, K, constraints.demand.mid, cap, ridge, 1e-12 * problem.unit)
    with contextlib.suppress(np.linalg.LinAlgError):
        polished = dual.minimise(guess, steps=200)
        if np.isfinite(polished).all():
            return polished
    return guess


def _b_range(problem: SVM, expansion: Array, multipliers: Array) -> tuple[Any, Any]:
    """The ends of the b for which a > 0 gives a slack ≤ 0, and a < C a slack ≥ 0."""
    if not problem.intercept:
        return 0.0, 0.0
    constraints = problem.constraints
    touching = constraints.target - expansion[constraints.point] - constraints.sign * constraints.epsilon
    used, spare, positive = multipliers > 0, multipliers < constraints.cap, constraints.sign > 0
    lower, upper = touching[np.where(positive, spare, used)], touching[np.where(positive, used, spare)]
    if not (lower.size and upper.size):  # Only for multipliers that are far from feasible.
        return touching.min(), touching.max()
    return lower.max(), upper.min()


def _float_optimum(problem: SVM, K: Array, multipliers: Array) -> SVMOptimum:
    alpha = problem.alpha(multipliers)
    lo, hi = sorted(map(float, _b_range(problem, K @ problem.coef(alpha), multipliers)))
    b = (lo + hi) / 2
    certificate = certify_dual(problem, alpha, b)
    w = weight_vector(problem.X, problem.coef(alpha)) if problem.kernel.name == "linear" else None
    objective = _objective(certificate.primal, certificate.gap.hi)
    return SVMOptimum(
        alpha, b, w, certificate.decision.mid, Interval(lo, hi), objective, certificate.gap.hi, certificate
    )


def _objective(value: Interval, gap: float) -> Interval:
    return Interval(((1 - Intervals.of(gap)) * value.lo).item(least=0.0).lo, value.hi)


def _precise_optimum(problem: SVM, guess: Array) -> SVMOptimum:
    constraints, cap = problem.constraints, _finite_caps(problem)
    # log₂ of C·max K in the problem's unit: how far the sum Kβ may cancel.
    stiffness = round(math.log2(cap.max()) + math.log2(problem.largest_kernel or 1.0) - math.log2(problem.unit))
    with ctx.workprec(128 + 2 * (_AIM + abs(stiffness)) + 64):
        K = problem.kernel.ball_gram(problem.X)
        fine = arb(2) ** -(_AIM + max(stiffness, 0))
        demand = midpoints(balls(constraints.sign * constraints.target) - constraints.epsilon)
        ridge, tolerance = (fine * (problem.largest_kernel or 1.0)).mid(), (fine * problem.unit).mid()
        dual = PreciseDual(constraints, problem.intercept, _chopped(K), demand, balls(cap), ridge, tolerance)
        exact = dual.minimise(balls(guess), _step_limit(problem))
        if problem.hard and exact.max() > cap.max() / 4:
            raise NotSeparable(
                "the classes are not separable (any margin is under 1e-29 of the data's size); use a finite C"
            )
        snapped = _snapped(problem, dual, exact)
        ends = _b_range(problem, midpoints(dual.times(constraints.coef(exact))), snapped)
        b = _middle(*ends)
        at = evaluate_in_balls(problem, K, exact, b)
        gap = relative_gap(problem, at).hi
        objective = _objective(primal(problem, at.squared_norm, at.slack).item(), gap)
        w = (constraints.coef(exact) @ balls(problem.X)).astype(float) if problem.kernel.name == "linear" else None
        roundings = _roundings(problem, dual, snapped, objective.hi / np.maximum(at.slack.magnitude, problem.unit))
        alpha, certificate = _best_rounding(problem, dual, islice(roundings, None if gap <= GAP else 1))
    lo, hi = sorted(_denoised(end, problem.unit) for end in ends)
    return SVMOptimum(alpha, certificate.b, w, at.decision.mid, Interval(lo, hi), objective, gap, certificate)


def _chopped(K: Array) -> Array:
    """Midpoints, with values such as exp(−10²⁰) set to zero, which would only slow flint down."""
    K = midpoints(K)
    return midpoints(np.where(np.abs(K) < np.abs(K).max() * arb(2) ** -ctx.prec, 0.0, K))


def _step_limit(problem: SVM) -> int:
    return 200 + 20 * len(problem.constraints.point)


def _middle(lo: Any, hi: Any) -> Any:
    return ((arb(lo) + hi) / 2).mid()


def _denoised(value: Any, size: float) -> float:
    return 0.0 if abs(value) < _SNAP * size else float(value)


def _snapped(problem: SVM, dual: Dual, multipliers: Array) -> Array:
    """Undo the ridge, which lifts a multiplier of zero to about 2^-100."""
    near = _SNAP * problem.small_multiplier
    return midpoints(np.where(multipliers < near, 0.0, np.where(dual.cap - multipliers < near, dual.cap, multipliers)))


def _roundings(problem: SVM, dual: Dual, exact: Array, worth: Array) -> Iterator[tuple[Array, Array]]:
    """Ever more careful float64 multipliers, each with the precise ones that they stand for.

    `worth` is the change of each multiplier that would cost as much as the whole objective.
    """
    yield exact.astype(float), exact
    # With a large C, a margin that rounds to 1 − 1e-16 costs more than the objective, so ask for slightly more than 1.
    for extra in (2.0**-44, 2.0**-34, 2.0**-25) if (exact < dual.cap).all() else ():
        extra = (
            extra * problem.unit if isinstance(problem, SVC) else min(extra * problem.unit, problem.constraints.epsilon)
        )
        stricter = replace(dual, demand=midpoints(dual.demand + extra))
        exact = _snapped(problem, dual, stricter.minimise(exact, _step_limit(problem)))
        yield exact.astype(float), exact
    if len(problem.y) > _ALWAYS_PRECISE:
        return
    # Of a regression's two constraints at a point, only one may have a multiplier.
    n, nearest = len(problem.y), exact.astype(float)
    chosen = np.argmax(nearest.reshape(-1, n), axis=0) * n + np.arange(n)
    for share in (1e-13, 1e-10, 1e-7, 1e-15):
        room = np.zeros(len(nearest))
        room[chosen] = np.minimum(share * worth / n, problem.constraints.cap / 4)[chosen]
        rounded = lattice_round(
            problem, dual.K, exact, np.where(room > 0, np.maximum(room, 4 * np.spacing(nearest)), 0)
        )
        if rounded is not None:
            yield rounded, exact


def _best_rounding(problem: SVM, dual: Dual, roundings: Iterator[tuple[Array, Array]]) -> tuple[Array, DualCertificate]:
    tried = []
    for rounded, exact in roundings:
        expansion = midpoints(dual.times(problem.constraints.coef(balls(rounded))))
        b = _denoised(_middle(*_b_range(problem, expansion, exact)), problem.unit)
        alpha = problem.alpha(rounded)
        tried.append((alpha, certify_dual(problem, alpha, b, precise=True)))
        if tried[-1][1].gap.within(GAP / 4):
            break
    return min(tried, key=lambda answer: answer[1].gap.hi)
