"""The certificate of an SVM's answer given as α and b. It solves no QP, and bounds its own rounding error."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import arb

from verify.findings import Certificate
from verify.problems import inputs
from verify.problems.duality import Evaluation, box_excess, evaluate, evaluate_in_balls, primal, relative_gap
from verify.problems.exact import balls
from verify.problems.intervals import FAILED, ROUNDOFF, Array, Interval, Intervals
from verify.problems.svm import SVM
from verify.terms.precision import workprec

KKT_TOLERANCE = 1e-2
FEASIBILITY_TOLERANCE = 1e-6

# Up to the first size ball arithmetic costs no more than float64. Up to the second it is used where float64 is vague.
_ALWAYS_BALLS = 16
_BALLS_IF_VAGUE = 300
_VAGUE = 1e-7
_BITS = 384


@dataclass(frozen=True, eq=False)
class _Complementarity:
    """Complementary slackness with no cut-off on α: a positive slack has weight `above`, a negative one `below`."""

    sign: Array
    slack: Intervals
    above: Intervals
    below: Intervals
    negative: Intervals
    """How negative each multiplier is, beside the largest."""

    def residuals(self) -> Intervals:
        weighted = (self.above * self.slack.positive_part()).maximum(self.below * (-self.slack).positive_part())
        return weighted.maximum(self.negative)

    def shifts(self, tol: float) -> Interval:
        """Enclose the shifts of b that keep every weighted slack within `tol`; lo > hi where there is none."""
        rise = (Intervals.of(tol) / self.above - self.slack).hi
        fall = (Intervals.of(tol) / self.below + self.slack).hi
        up, down = np.where(self.sign > 0, rise, fall), np.where(self.sign > 0, fall, rise)
        # A weight of zero gives NaN, which sets no limit.
        return Interval(-np.fmin.reduce(down, initial=math.inf), np.fmin.reduce(up, initial=math.inf))


@dataclass(frozen=True, eq=False)
class DualCertificate:
    """How near (α, b) is to the optimum. Every interval encloses the value that exact arithmetic would give."""

    problem: SVM = field(repr=False)
    b: float
    finite: bool
    box: Interval
    """The largest step outside [0, C], over C; for a hard margin, over the largest α."""
    balance: Interval
    """|Σαᵢyᵢ| / Σαᵢ."""
    kkt: Interval
    """maxᵢ max((αᵢ/max α)·rᵢ⁺, (1 − αᵢ/C)·rᵢ⁻, −αᵢ/max α) for the slacks r, in the problem's unit."""
    gap: Interval
    """The relative duality gap; [0, ∞] for a kernel that is not semidefinite."""
    primal: Interval
    dual: Interval
    noise: float
    """u·maxᵢ(Σⱼ|Kᵢⱼαⱼ| + |b|) in the problem's unit: about what any float64 solver of the dual loses to rounding."""
    decision: Intervals = field(repr=False)
    residuals: Array = field(repr=False)
    """A lower bound on each point's share of `kkt`."""
    _conditions: _Complementarity | None = field(default=None, repr=False)

    @np.errstate(all="ignore")
    def valid_b(self, tol: float = KKT_TOLERANCE) -> Interval | None:
        """Enclose every b that gives this α a KKT residual of at most `tol`. None: no b will do."""
        if self._conditions is None or self._conditions.negative.lo.max() > tol:
            return None
        shifts = self._conditions.shifts(tol)
        if shifts.lo > shifts.hi:
            return None
        if not self.problem.intercept:
            return Interval(0.0, 0.0) if 0 in shifts else None
        return (Intervals(np.array(shifts.lo), np.array(shifts.hi)) * self.problem.unit + self.b).item()

    def summary(self, tol: float = KKT_TOLERANCE) -> Certificate:
        """Certified if the answer is feasible and its KKT residual is certainly within `tol`."""
        if not self.finite:
            return Certificate(False, "the answer holds NaN or infinity")
        tests = {
            "the step outside [0, C]": (self.box, FEASIBILITY_TOLERANCE),
            "the imbalance |Σαy|/Σα": (self.balance, FEASIBILITY_TOLERANCE),
            "the KKT residual": (self.kkt, tol),
        }
        figures = {"kkt": self.kkt.hi, "gap": self.gap.hi, "box": self.box.hi, "balance": self.balance.hi}
        return summarise(self.problem, tests, figures)


def summarise(problem: SVM, tests: dict[str, tuple[Interval, float]], figures: dict[str, float]) -> Certificate:
    figures = {name: value for name, value in figures.items() if math.isfinite(value)}
    for name, (value, tol) in tests.items():
        if value.exceeds(tol):
            return Certificate(False, f"not optimal: {name} is at least {value.lo:.2g}, above {tol:g}", figures)
    for name, (value, tol) in tests.items():
        if not value.within(tol):
            return Certificate(False, f"undecided: {name} lies in {value}, which holds the tolerance {tol:g}", figures)
    message = f"KKT residual ≤ {figures.get('kkt', math.inf):.2g}"
    if not problem.kernel.semidefinite:
        message = f"a stationary point ({message}); the kernel is not semidefinite, so it need not be the optimum"
    elif "gap" in figures:
        message += f", relative duality gap ≤ {figures['gap']:.2g}"
    return Certificate(True, message, figures)


@np.errstate(all="ignore")
def certify_dual(problem: SVM, alpha: Any, b: Any = 0.0, *, precise: bool | None = None) -> DualCertificate:
    """Certify a full α and b, in time proportional to the points times the support vectors, and bounded memory.

    `precise` forces ball arithmetic or float64; by default small problems get balls where that is cheap or needed.
    """
    n = len(problem.y)
    alpha, b = inputs.vector(alpha, n, "alpha"), inputs.intercept(b, problem.intercept)
    if not (np.isfinite(alpha).all() and math.isfinite(b)):
        unknown = Intervals.of(np.full(n, np.nan))
        figures: dict[str, Any] = dict.fromkeys(("box", "balance", "kkt", "gap", "primal", "dual"), FAILED)
        return DualCertificate(problem, b, False, noise=0.0, decision=unknown, residuals=np.full(n, np.inf), **figures)
    expansion, size = problem.kernel.expansion(problem.X, problem.X, problem.coef(alpha))
    if precise is None:
        vague = not expansion.rad.max() + ROUNDOFF * abs(b) <= _VAGUE * problem.unit
        precise = n <= (_BALLS_IF_VAGUE if vague else _ALWAYS_BALLS)
    if precise:
        with workprec(_BITS):
            K = problem.kernel.ball_gram(problem.X)
            at = evaluate_in_balls(problem, K, balls(problem.multipliers(alpha)), arb(b))
    else:
        at = evaluate(problem, alpha, b, expansion)
    return _certificate(problem, at, b, float(ROUNDOFF * (size.max() + abs(b)) / problem.unit))


def _certificate(problem: SVM, at: Evaluation, b: float, noise: float) -> DualCertificate:
    cap, a = problem.constraints.cap, at.multipliers
    largest = abs(a).max().maximum(problem.small_multiplier)
    room = Intervals.of(cap > 0)
    if not problem.hard:
        room = room * (1 - a.positive_part() / np.where(cap > 0, cap, 1.0)).positive_part()
    conditions = _Complementarity(
        problem.constraints.sign, at.slack / problem.unit, a.positive_part() / largest, room, -a / largest
    )
    residuals = conditions.residuals()
    return DualCertificate(
        problem,
        b,
        finite=True,
        box=(box_excess(problem, a).max() / (largest if problem.hard else cap.max())).item(least=0.0),
        balance=(abs(at.imbalance) / abs(a).sum().maximum(problem.small_multiplier)).item(least=0.0),
        kkt=residuals.max().item(least=0.0),
        gap=relative_gap(problem, at),
        primal=primal(problem, at.squared_norm, at.slack).item(),
        dual=at.dual.item(),
        noise=noise,
        decision=at.decision,
        residuals=np.fmax(residuals.lo.reshape(-1, len(problem.y)).max(axis=0), 0.0),
        _conditions=conditions,
    )
