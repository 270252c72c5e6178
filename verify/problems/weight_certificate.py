"""The certificate of a linear SVM's answer given as w and b alone.

Call (w, b) a t-point if there are feasible multipliers that are 0 where the slack exceeds t, C where it is below −t,
and whose w(a) = Σ aₖsₖxₖ is near w: Σⱼ Rⱼ|wⱼ − w(a)ⱼ| ≤ t, where Rⱼ is the reach of feature j. A dual solver that stops
at a KKT tolerance of t returns a t-point, and so does a primal one that is within t of the optimum in that norm.
An interior-point method never reaches the bounds, so a multiplier may also miss its bound by t²·primal/(10n·|slack|).

One linear program gives both kinds of evidence: such multipliers, or a direction that proves that there are none
(Farkas's lemma). Both are then checked in interval arithmetic.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verify.errors import InputError
from verify.findings import Certificate
from verify.problems import inputs
from verify.problems.dual_certificate import KKT_TOLERANCE, summarise
from verify.problems.duality import Evaluation, negligible_objective, primal, relative_gap
from verify.problems.intervals import FAILED, ROUNDOFF, UNDERFLOW, Array, Interval, Intervals, exact_sum
from verify.problems.kernels import linear_values, weight_vector
from verify.problems.svm import SVM


@dataclass(frozen=True, eq=False)
class WeightCertificate:
    """How near (w, b) is to the optimum."""

    problem: SVM = field(repr=False)
    finite: bool
    kkt: Interval
    """The least t, in the problem's unit, for which (w, b) is a t-point. Sharpest near the tolerance that was given."""
    gap: Interval
    """Encloses (primal − optimum)/primal."""
    primal: Interval
    decision: Intervals = field(repr=False)
    alpha: Array | None = field(default=None, repr=False)
    """Multipliers that explain w as well as any."""

    def summary(self, tol: float = KKT_TOLERANCE) -> Certificate:
        if not self.finite:
            return Certificate(False, "the answer holds NaN or infinity")
        return summarise(self.problem, {"the KKT residual": (self.kkt, tol)}, {"kkt": self.kkt.hi, "gap": self.gap.hi})


@np.errstate(all="ignore")
def certify_weights(problem: SVM, w: Any, b: Any = 0.0, tol: float = KKT_TOLERANCE) -> WeightCertificate:
    """Certify w and b. `kkt.exceeds(tol)` proves that no multipliers make them a KKT point to within `tol`."""
    if problem.kernel.name != "linear":
        raise InputError(f"w describes a linear model, but the kernel is {problem.kernel.name}")
    X = problem.X
    w, b = inputs.vector(w, X.shape[1], "w"), inputs.intercept(b, problem.intercept)
    if not (np.isfinite(w).all() and math.isfinite(b)):
        return WeightCertificate(problem, False, FAILED, FAILED, FAILED, Intervals.of(np.full(len(X), np.nan)))
    answer = _Answer(problem, w, b)
    lo, hi, gap, alpha = answer.hard_violation(), math.inf, 1.0, None
    # A narrow band gives a sharp bound for a good answer; the bands next to the tolerance decide a doubtful one.
    limit = tol * problem.unit
    for band in limit * np.array([1e-4, 0.15, 0.99, 1.01]):
        if hi <= limit or lo > limit:
            break
        multipliers, direction = answer.explain(band)
        if direction is not None:
            lo = max(lo, answer.refuted_up_to(band, *direction))
        if multipliers is not None:
            gap = min(gap, answer.gap(multipliers))
            if (mismatch := answer.explained_within(band, multipliers)) <= hi:
                hi, alpha = mismatch, problem.alpha(multipliers)
    kkt = (Intervals(np.array(lo), np.array(hi)) / problem.unit).item(least=0.0)
    return WeightCertificate(problem, True, kkt, Interval(0.0, gap), answer.objective.item(), answer.decision, alpha)


class _Answer:
    def __init__(self, problem: SVM, w: Array, b: float) -> None:
        self.problem, self.constraints, self.w, self.b = problem, problem.constraints, w, b
        top, bottom = problem.X.max(axis=0), problem.X.min(axis=0)
        self.centre = (top / 2 + bottom / 2) * problem.intercept
        self.reach = np.maximum(top - self.centre, self.centre - bottom)
        self.decision = linear_values(problem.X, w) + b
        self.slack = self.constraints.slack(self.decision)
        self.squared_norm = (Intervals.of(w) * w).sum()
        self.objective = primal(problem, self.squared_norm, self.slack)

    def hard_violation(self) -> float:
        """No finite multiplier excuses a point inside a hard margin."""
        return (-self.slack[self.constraints.cap > 0]).max().item(least=0.0).lo if self.problem.hard else 0.0

    def box(self, t: float) -> tuple[Array, Array]:
        """The multipliers' bounds where every slack beyond t pins its multiplier."""
        cap = self.constraints.cap
        return np.where(self.slack.hi < -t, cap, 0.0), np.where(self.slack.lo > t, 0.0, cap)

    def widest_box(self, t: float) -> tuple[Array, Array]:
        """Bounds that the multipliers of any t-point meet."""
        problem, (least, most) = self.problem, self.box(t)
        objective = self.squared_norm * 0.5 if problem.hard else self.objective
        share = Intervals.of(t) / problem.unit
        miss = (share * share * objective / (10 * len(problem.y)) / abs(self.slack)).hi
        return np.fmax((Intervals.of(least) - miss).lo, 0.0), np.fmin(
            (Intervals.of(most) + miss).hi, self.constraints.cap
        )

    def weights_of(self, multipliers: Array) -> Intervals:
        used = np.flatnonzero(multipliers)
        if not used.size:
            return Intervals.of(np.zeros_like(self.w))
        w = weight_vector(self.problem.X[self.constraints.point[used]], (multipliers * self.constraints.sign)[used])
        return Intervals.around(w, ROUNDOFF * np.abs(w) + UNDERFLOW)

    def imbalance(self, multipliers: Array) -> float:
        return exact_sum(multipliers * self.constraints.sign) if self.problem.intercept else 0.0

    def explain(self, t: float) -> tuple[Array | None, tuple[Array, float] | None]:
        """Minimise Σ Rⱼ|wⱼ − w(a)ⱼ| over the box. Return the multipliers, and the dual solution as a direction."""
        from scipy.optimize import linprog

        least, most = self.box(t)
        if not np.isfinite(least).all():
            return None, None
        loose, live, excess = np.flatnonzero(most > least), self.reach > 0, self.imbalance(least)
        sign, reach = self.constraints.sign[loose], self.reach[live]
        if abs(excess) > most[loose][sign * excess < 0].sum() * (1 + 1e-12):
            return None, (np.zeros_like(self.w), math.copysign(1.0, excess))
        # Each row is divided by its feature's reach, and the multipliers by the size of the right-hand side.
        columns = ((self.problem.X[self.constraints.point[loose]] - self.centre)[:, live] / reach).T * sign
        right = (self.w - self.weights_of(least).mid + self.centre * excess)[live] / reach
        rows = np.hstack([columns, np.eye(len(reach)), -np.eye(len(reach))])
        if self.problem.intercept:
            rows, right = np.vstack([rows, np.append(sign, np.zeros(2 * len(reach)))]), np.append(right, -excess)
        if not (rows.size and np.isfinite(right).all()):
            return least, None
        scale = np.abs(right).max() or 1.0
        cost = np.tile(np.maximum((reach / self.reach.max()) ** 2, 1e-6), 2)
        upper = np.append(most[loose] / scale, np.full(len(cost), np.inf))
        bounds = np.column_stack([np.zeros(len(upper)), upper])
        cost = np.append(np.zeros(len(loose)), cost)
        solution = linprog(cost, A_eq=rows, b_eq=right / scale, bounds=bounds, options={"presolve": False})
        if solution.x is None:
            return None, None
        multipliers, dw = least.copy(), np.zeros_like(self.w)
        multipliers[loose] = np.clip(solution.x[: len(loose)] * scale, 0.0, most[loose])
        prices = -solution.eqlin.marginals
        dw[live] = prices[: len(reach)] / reach
        db = prices[-1] - self.centre @ dw if self.problem.intercept else 0.0
        if self.problem.hard:
            # Rounding must not tip a margin point's gain below zero, since its multiplier has no cap.
            dw, db = dw + 1e-6 * self.w * live, db + 1e-6 * (self.b + self.centre @ (self.w * ~live))
        return multipliers, (dw, db)

    def refuted_up_to(self, t: float, dw: Array, db: float) -> float:
        """The largest of t, 1.5t, … for which the direction shows that this is no t-point, or zero.

        With the gains hₖ = sₖ(⟨xₖ, dw⟩ + db), feasible multipliers have Σ aₖhₖ = ⟨w(a), dw⟩ ≤ ⟨w, dw⟩ + t·maxⱼ|dwⱼ|/Rⱼ.
        """
        gain = ((linear_values(self.problem.X, dw) + db)[self.constraints.point] * self.constraints.sign).lo
        along = (Intervals.of(dw) * self.w).sum()
        leeway = (Intervals.of(np.abs(dw)) / np.where(dw != 0, self.reach, 1.0)).max()
        refuted = 0.0
        for _ in range(60):
            least, most = self.widest_box(t)
            lowest = (Intervals.of(np.where(gain > 0, least, most)) * gain).sum()
            if not lowest.lo > (along + leeway * t).hi:
                break
            refuted, t = t, 1.5 * t
        return refuted

    def explained_within(self, t: float, multipliers: Array) -> float:
        """A t for which these multipliers, once their rounding is balanced out inside the box, make a t-point."""
        (least, most), excess = self.box(t), self.imbalance(multipliers)
        room = np.where(self.constraints.sign * excess > 0, multipliers - least, most - multipliers)
        if not 2 * abs(excess) <= room.sum():
            return math.inf
        imbalance = Intervals.around(excess, ROUNDOFF * abs(excess))
        mismatch = abs(self.w - self.weights_of(multipliers) + imbalance * self.centre)
        distance = ((mismatch + abs(imbalance) * self.reach * 1.01) * self.reach).sum().item().hi
        slack = np.append(self.slack.hi[most > 0], -self.slack.lo[least < self.constraints.cap])
        return float(np.max(slack, initial=distance))

    def gap(self, multipliers: Array) -> float:
        """The relative gap to these multipliers: the usual terms, and ½‖w − w(a)‖²."""
        problem, excess = self.problem, self.imbalance(multipliers)
        imbalance = Intervals.around(excess, ROUNDOFF * abs(excess))
        unused = Intervals.of(np.nan)
        at = Evaluation(Intervals.of(multipliers), imbalance, self.decision, self.slack, self.squared_norm, unused)
        mismatch = abs(self.w - self.weights_of(multipliers))
        apart = (mismatch * mismatch).sum() + imbalance * imbalance * problem.largest_kernel
        return (apart / self.objective.maximum(negligible_objective(problem)) + relative_gap(problem, at).hi).item().hi
