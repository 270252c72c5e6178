"""Least squares by the normal equations, refined until the answer is right to the last bit.

A factor in float64 proposes each step, and the gradient that it acts on is computed in double-double from the data.
The factor therefore sets the speed of convergence, and has no say in the limit (Björck, "Stability analysis of the
method of seminormal equations for linear least squares problems", 1987).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from solvers.least_squares import factors, loops
from solvers.least_squares.design import EPSILON, Design, reciprocal_power_of_two
from solvers.least_squares.factors import Factor
from solvers.least_squares.loops import Array

_MOST_STEPS = 100
_RESOLUTION = 1e-28
"""A double-double sum this small beside its terms cannot be told from zero."""


@dataclass(frozen=True)
class Solution:
    coefficients: Array
    """In double-double, with the intercept last: shape (targets, 2, columns + 1)."""
    rank: int
    root: Array
    """A matrix with the singular values of the centred and weighted design, when there is no penalty."""
    method: str


def solve(design: Design, Y: Array, *, all_digits: bool = False, stable: bool = False) -> Solution:
    """Minimise Σᵢ sᵢ(yᵢ − ⟨xᵢ, w⟩ − b)² + α‖w‖² for each column y of Y; of many minimisers, take the shortest w.

    `all_digits` asks for the low parts to be right too. `stable` passes over the normal equations.
    """
    Y, units, means, centred = standardise_targets(design, Y)
    moments, candidates = _factorise(design, centred, stable)
    factor = next(candidates)
    balanced = None
    coefficients = []
    for y, mean, moment, size in zip(Y, means, moments.T, linalg.norm(centred, axis=0), strict=True):
        v = _refine(design, factor, y, mean, moment, all_digits)
        # The shortest w can set huge columns against each other, so that rounding w would spoil the fit.
        if EPSILON * _shares(design, factor, v).sum() > 1e-8 * size and (
            balanced := balanced or next(candidates, None)
        ):
            other = _refine(design, balanced, y, mean, moment, all_digits)
            v = other if 100 * _shares(design, factor, other).sum() < _shares(design, factor, v).sum() else v
        coefficients.append(_in_original_units(design, v))
    root = np.empty((0, 0))
    if not design.penalty.any():
        root = factor.root / design.unit[design.varies] / np.sqrt(design.weight_unit)
    with np.errstate(over="ignore"):
        unscaled = np.array(coefficients) / units[:, None, None]
    refuse_overflow(unscaled)
    return Solution(unscaled, factor.rank, root, factor.method)


def refuse_overflow(coefficients: Array) -> None:
    if not np.isfinite(coefficients).all():
        raise ValueError("The coefficients overflow float64. Change the units of X or y.")


def standardise_targets(design: Design, Y: Array) -> tuple[Array, Array, Array, Array]:
    """The scaled targets as rows, their units and means, and the columns √s(y − mean)."""
    units = reciprocal_power_of_two(np.maximum(Y.max(axis=0), -Y.min(axis=0)))
    Y = Y * units
    origin = Y[design.weights.argmax()] * design.intercept
    centred = Y - origin
    shift = np.einsum("i,ij->j", design.weights, centred) / design.total_weight * design.intercept
    centred -= shift
    centred *= np.sqrt(design.weights)[:, None]
    return np.ascontiguousarray(Y.T), units, origin + shift, centred


def _factorise(design: Design, centred: Array, stable: bool) -> tuple[Array, Iterator[Factor]]:
    """AᵀY in float64, and the factors to use in order of preference."""
    varies = design.varies
    if not varies.any():
        return np.empty((0, centred.shape[1])), iter([Factor(np.zeros_like, np.empty(0), 0.0, 0, np.empty((0, 0)))])
    if len(centred) < design.X.shape[1]:
        rows = design.matrix() if varies.all() else design.matrix().compress(varies, axis=1)
        quick = None if stable else factors.dual(design, rows)
        return rows.T @ centred, iter([quick]) if quick else factors.orthogonal(design, rows)
    gram, moments = design.normal_equations(centred)
    quick = None if stable else factors.normal(design, gram)
    return moments[varies], iter([quick]) if quick else factors.orthogonal(design, design.triangle()[:, varies])


def _shares(design: Design, factor: Factor, v: Array) -> Array:
    return np.abs(v[0, :-1][design.varies]) * factor.norms


def _refine(design: Design, factor: Factor, y: Array, mean: float, moment: Array, all_digits: bool) -> Array:
    """Newton's steps from the float64 solution, until every coefficient is settled or the steps stop shrinking."""
    free = np.append(design.varies, False)
    step = np.zeros(len(free))
    step[free], step[-1] = factor.solve(moment), mean
    v, previous = loops.widen(step), np.inf
    for _ in range(_MOST_STEPS):
        descent = design.descent(y, v)
        step[free], step[-1] = factor.solve(descent[free]), descent[-1] / design.total_weight * design.intercept
        size = math.sqrt(abs(descent @ step))
        if not size < 0.9 * previous:
            break
        v, previous = loops.add(v, loops.widen(step)), size
        if factor.slack * size <= _tolerance(design, factor, v, all_digits):
            break
    shares = _shares(design, factor, v)
    # A coefficient that is tiny beside the others, and that the last step changed altogether, is on its way to zero.
    vanishing = (shares <= EPSILON**1.5 * shares.sum()) & (np.abs(v[0, free]) <= 1e3 * np.abs(step[free]))
    v[:, np.flatnonzero(free)[vanishing]] = 0.0
    return v


def _tolerance(design: Design, factor: Factor, v: Array, all_digits: bool) -> float:
    """The error in the columns' shares that would change no coefficient, nor the intercept, in float64."""
    shares = _shares(design, factor, v)
    smallest = 0.0 if all_digits else shares.min(initial=np.inf)
    offsets = (design.centre[0] * design.unit)[design.varies]
    if offsets.any():
        intercept = v[0, -1] - offsets @ v[0, :-1][design.varies]
        smallest = min(smallest, abs(intercept) / np.abs(offsets / factor.norms).sum())
    return max(EPSILON / 16 * smallest, EPSILON**2 * shares.sum())


def _in_original_units(design: Design, v: Array) -> Array:
    """w = v·unit, and b = (the centred intercept) − ⟨centre, w⟩ summed without error."""
    w = v[:, :-1] * design.unit
    terms = [*v[:, -1], *(-loops.multiply(design.centre, w)).ravel()]
    b = math.fsum(terms)
    if abs(b) <= _RESOLUTION * np.abs(terms).sum():
        return np.column_stack([w, [0.0, 0.0]])
    return np.column_stack([w, [b, math.fsum([*terms, -b])]])
