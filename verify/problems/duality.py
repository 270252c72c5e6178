"""The decision values, objectives and duality gap of an SVM's answer, enclosed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb

from verify.problems.exact import balls
from verify.problems.intervals import ROUNDOFF, UNKNOWN, Array, Interval, Intervals
from verify.problems.svm import SVM


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What the certificates need to know about one answer, with w = Σ aₖsₖφ(xₖ)."""

    multipliers: Intervals
    imbalance: Intervals
    """Σ aₖsₖ, or zero without an intercept."""
    decision: Intervals
    slack: Intervals
    squared_norm: Intervals
    """‖w‖²."""
    dual: Intervals


def evaluate(problem: SVM, alpha: Array, b: float, expansion: Intervals) -> Evaluation:
    """In float64, from an enclosure of Kβ."""
    constraints, coef = problem.constraints, problem.coef(alpha)
    multipliers, decision = Intervals.of(problem.multipliers(alpha)), expansion + b
    squared_norm = (expansion * coef).sum()
    dual = (multipliers * constraints.demand).sum() - squared_norm * 0.5
    imbalance = Intervals.of(coef).sum() if problem.intercept else Intervals.of(0.0)
    return Evaluation(multipliers, imbalance, decision, constraints.slack(decision), squared_norm, dual)


def evaluate_in_balls(problem: SVM, K: Array, multipliers: Array, b: Any) -> Evaluation:
    """At flint's current precision, by the derived formulas. K and the multipliers hold arb balls."""
    constraints = problem.constraints
    coef = constraints.coef(multipliers)
    dual, expansion = problem.derived_dual(K, problem.alpha(multipliers))
    decision = expansion + b
    slack = (decision[constraints.point] - balls(constraints.target)) * constraints.sign + constraints.epsilon
    scalars = Intervals.of_balls([coef.sum() if problem.intercept else arb(0), coef @ expansion, dual])
    vectors = [Intervals.of_balls(values) for values in (multipliers, decision, slack)]
    return Evaluation(vectors[0], scalars[0], vectors[1], vectors[2], scalars[1], scalars[2])


def box_excess(problem: SVM, multipliers: Intervals) -> Intervals:
    """How far each multiplier lies outside [0, C]."""
    cap = np.minimum(problem.constraints.cap, np.finfo(float).max / 2)
    return (-multipliers).maximum(multipliers - cap).positive_part()


def primal(problem: SVM, squared_norm: Intervals, slack: Intervals) -> Intervals:
    """½‖w‖² + Σ Cₖ·max(0, −rₖ). For a hard margin, ½‖w‖² once (w, b) is scaled up to meet every constraint."""
    if problem.hard:
        margin = 1 - _worst_violation(problem, slack)
        return squared_norm * 0.5 / (margin * margin) if margin.hi > 0 else Intervals.of(math.inf)
    return squared_norm * 0.5 + ((-slack).positive_part() * problem.constraints.cap).sum()


def relative_gap(problem: SVM, at: Evaluation) -> Interval:
    """(primal − dual)/primal, with the dual taken at a feasible point next to the answer.

    The gap is Σ aₖ·max(0, rₖ) + (Cₖ − aₖ)·max(0, −rₖ), whose terms do not cancel. Rounding leaves an answer slightly
    infeasible; clipping it and shrinking the heavier sign moves it by some m in the 1-norm, which changes that sum by
    at most m·max|r|, and adds ½‖Δw‖² ≤ ½m²·max K.
    """
    if not problem.kernel.semidefinite:
        return UNKNOWN
    cap, slack = problem.constraints.cap, at.slack
    clipped = Intervals(np.clip(at.multipliers.lo, 0, cap), np.clip(at.multipliers.hi, 0, cap))
    objective = primal(problem, at.squared_norm, slack)
    if problem.hard:
        gap = (clipped * slack).sum() + (objective - at.squared_norm * 0.5).positive_part()
    else:
        gap = (clipped * slack.positive_part() + (cap - clipped) * (-slack).positive_part()).sum()
    moved = box_excess(problem, at.multipliers).sum() * 2 + abs(at.imbalance)
    change = moved * slack.magnitude[clipped.hi > 0].max(initial=0.0)
    gap = gap + Intervals(-change.hi, (change + moved * moved * problem.largest_kernel * 0.5).hi)
    return (gap / objective.maximum(negligible_objective(problem))).item(least=0.0)


def negligible_objective(problem: SVM) -> float:
    """What a gap is divided by where the optimum is zero, as when a constant fits inside a regression's tube."""
    return ROUNDOFF * problem.unit * problem.small_multiplier


def _worst_violation(problem: SVM, slack: Intervals) -> Intervals:
    return (-slack[problem.constraints.cap > 0]).max().positive_part()
