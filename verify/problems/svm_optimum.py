"""The SVM oracle: cvxpy guesses, an active-set method polishes, and only a certified duality gap accepts."""

import contextlib
import math
import warnings
from dataclasses import dataclass, field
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
from verify.problems.rounding import round_optimum
from verify.problems.svm import SVC, SVM, SVR
from verify.terms.precision import workprec

GAP = 1e-6
"""The relative duality gap that the oracle must certify."""
MAX_POINTS = 3000

_GOOD_GAP = 1e-9
_ALWAYS_PRECISE = 100
_PRECISE_IF_NEEDED = 500
# The precise solve aims at errors of 2^-100.
_AIM = 100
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
    """For the linear kernel. It is right even where Σαyx cancels in float64."""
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
    best = min(found, key=lambda optimum: optimum.gap, default=None)
    if best is not None and best.gap <= GAP:
        return best
    if n <= _PRECISE_IF_NEEDED:
        return _precise_optimum(problem, _float_polish(problem, K, guess))
    raise _not_certified(problem, f"the best gap is {best.gap:.2g}, above {GAP:g}" if best else "no solver answered")


def _not_certified(problem: SVM, reason: str) -> NotCertified:
    hint = "the classes may not be separable" if problem.hard else "scale the features or lower C"
    return NotCertified(f"cannot certify an optimum: {reason}; {hint}")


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


def _float_dual(problem: SVM, K: Array) -> Dual:
    ridge = 1e-15 * (problem.largest_kernel or 1.0)
    return Dual(problem, K, problem.constraints.demand.mid, _finite_caps(problem), ridge, 1e-12 * problem.unit)


def _float_polish(problem: SVM, K: Array, guess: Array) -> Array:
    """Put near-bound multipliers on their bounds, and get as near the optimum as float64 can."""
    cap = _finite_caps(problem)
    guess = problem.multipliers(problem.alpha(guess))
    guess = np.where(guess < 1e-7 * guess.max(), 0.0, np.where(guess > (1 - 1e-7) * cap, cap, guess))
    with contextlib.suppress(np.linalg.LinAlgError):
        polished = _float_dual(problem, K).minimise(guess, steps=200)
        if np.isfinite(polished).all():
            return polished
    return guess


def _float_optimum(problem: SVM, K: Array, multipliers: Array) -> SVMOptimum:
    alpha = problem.alpha(multipliers)
    lo, hi = sorted(map(float, _float_dual(problem, K).b_range(multipliers, multipliers)))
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
    with workprec(128 + 2 * (_AIM + abs(stiffness)) + 64):
        K = problem.kernel.ball_gram(problem.X)
        fine = arb(2) ** -(_AIM + max(stiffness, 0))
        demand = midpoints(balls(constraints.sign * constraints.target) - constraints.epsilon)
        ridge, tolerance = (fine * (problem.largest_kernel or 1.0)).mid(), (fine * problem.unit).mid()
        dual = PreciseDual(problem, _chopped(K), demand, balls(cap), ridge, tolerance)
        exact = dual.minimise(balls(guess))
        if problem.hard and exact.max() > cap.max() / 4:
            raise NotSeparable(
                "the classes are not separable (any margin is under 1e-29 of the data's size); use a finite C"
            )
        lo, hi = dual.b_range(exact, dual.snapped(exact))
        at = evaluate_in_balls(problem, K, exact, ((lo + hi) / 2).mid())
        gap = relative_gap(problem, at).hi
        objective = _objective(primal(problem, at.squared_norm, at.slack).item(), gap)
        w = (constraints.coef(exact) @ balls(problem.X)).astype(float) if problem.kernel.name == "linear" else None
        if not gap <= GAP:
            raise _not_certified(problem, f"the best gap is {gap:.2g}, above {GAP:g}")
        worth = objective.hi / np.maximum(at.slack.magnitude, problem.unit)
        alpha, certificate = round_optimum(dual, exact, worth, GAP / 4)
        b_range = Interval(*sorted(dual.denoised(end) for end in (lo, hi)))
    if not certificate.gap.within(GAP):
        certificate = certify_dual(problem, alpha, b_range.mid, precise=True)
    elif w is not None and max(b_range.lo - certificate.b, certificate.b - b_range.hi) > 1e-12 * problem.unit:
        # Far from the origin b makes up for the rounding of α, and then belongs with the w of that α.
        w = weight_vector(problem.X, problem.coef(alpha))
    return SVMOptimum(alpha, certificate.b, w, at.decision.mid, b_range, objective, gap, certificate)


def _chopped(K: Array) -> Array:
    """Midpoints, with values such as exp(−10²⁰) set to zero, which would only slow flint down."""
    K = midpoints(K)
    return midpoints(np.where(np.abs(K) < np.abs(K).max() * arb(2) ** -ctx.prec, 0.0, K))
