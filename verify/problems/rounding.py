"""Round an SVM's multipliers to float64 so that the decision values survive.

Where C·max K is near 1e10 or more, the nearest floats move f by more than the gap allows. Other floats close by
do better: their errors cancel in Kβ. Finding them is a closest-vector problem, solved by LLL with Kannan's embedding.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from flint import fmpz_mat

from verify.problems.active_set import PreciseDual, midpoints
from verify.problems.dual_certificate import DualCertificate, certify_dual
from verify.problems.exact import balls
from verify.problems.intervals import Array
from verify.problems.svm import SVC, SVM

_DECISION_ERROR = 1e-9
_IMBALANCE = 1e-14
_FIXED_POINT_BITS = 32
_LATTICE_POINTS = 100


def round_optimum(dual: PreciseDual, exact: Array, worth: Array, gap: float) -> tuple[Array, DualCertificate]:
    """The first float64 α found with a relative gap within `gap`, or else the best; and its certificate, which has b.

    `worth` is the change of each multiplier that would cost as much as the whole objective.
    """
    tried = []
    for rounded, pattern in _roundings(dual, dual.snapped(exact), worth):
        lo, hi = dual.b_range(balls(rounded), pattern)
        alpha = dual.problem.alpha(rounded)
        tried.append((alpha, certify_dual(dual.problem, alpha, dual.denoised((lo + hi) / 2), precise=True)))
        if tried[-1][1].gap.within(gap):
            break
    return min(tried, key=lambda answer: answer[1].gap.hi)


def _roundings(dual: PreciseDual, exact: Array, worth: Array) -> Iterator[tuple[Array, Array]]:
    """Ever more careful float64 multipliers, each with the precise ones that they stand for."""
    problem = dual.problem
    yield exact.astype(float), exact
    # With a large C, a margin that rounds to 1 − 1e-16 costs more than the objective, so ask for slightly more than 1.
    for share in (2.0**-44, 2.0**-34, 2.0**-25) if (exact < dual.cap)[dual.cap > 0].all() else ():
        extra = share if isinstance(problem, SVC) else min(share * problem.unit, problem.constraints.epsilon)
        exact = dual.snapped(replace(dual, demand=midpoints(dual.demand + extra)).minimise(exact))
        yield exact.astype(float), exact
    if len(problem.y) <= _LATTICE_POINTS:
        for optimum in _optima_with_zeros(dual, exact):
            for share in (1e-13, 1e-10, 1e-7, 1e-15, 1e-19):
                rounded = _lattice_round(problem, dual.K, optimum, _room(problem, optimum, share * worth))
                if rounded is not None:
                    yield rounded, optimum


def _optima_with_zeros(dual: PreciseDual, exact: Array) -> Iterator[Array]:
    """This optimum, then perhaps one with a multiplier of zero where this has none: floats are densest there."""
    yield exact
    for k in np.flatnonzero((exact > 0) & (exact < dual.cap)):
        cap = dual.cap.copy()
        cap[k] *= 0
        other = replace(dual, cap=cap).minimise(exact)
        if np.ptp((dual.gradient(other) - dual.gradient(exact)).astype(float) * dual.constraints.sign) < 1e-12:
            yield dual.snapped(other)
            return


def _room(problem: SVM, exact: Array, budget: Array) -> Array:
    """How far each multiplier may leave its bound. Of a regression's two at one point, only one may move."""
    n, nearest, cap = len(problem.y), exact.astype(float), problem.constraints.cap
    chosen = np.argmax(nearest.reshape(-1, n), axis=0) * n + np.arange(n)
    room = np.zeros(len(nearest))
    room[chosen] = np.minimum(np.maximum(budget / n, 4 * np.spacing(nearest)), cap / 4)[chosen]
    return room


def _lattice_round(problem: SVM, K: Array, multipliers: Array, room: Array) -> Array | None:
    """Floats that give the Kβ of these arb multipliers, up to a constant. Each may leave its bound by about `room`."""
    constraints = problem.constraints
    nearest = multipliers.astype(float)
    movable = np.flatnonzero(room > 0)
    cap, room, sign = constraints.cap[movable], room[movable], constraints.sign[movable]
    centre = np.clip(nearest[movable], room, cap - room)
    reach = np.maximum(room, np.minimum(centre, cap - centre) / 2) / 2
    quantum = np.spacing(np.minimum(centre + 2 * reach, cap))
    nearest[movable] = np.round(centre / quantum) * quantum

    effect = K * (1 / (_DECISION_ERROR * problem.unit))
    if problem.intercept:
        balance = np.full(len(K), 1 / (_IMBALANCE * nearest.sum()))
        effect = np.column_stack([effect - effect[:, :1], balls(balance)])
    basis = np.hstack([effect[constraints.point[movable]] * (sign * quantum)[:, None], np.diag(quantum / reach)])
    target = np.append(constraints.coef(multipliers - nearest) @ effect, np.zeros(len(movable)))
    steps = _closest(basis, target)
    if steps is None:
        return None
    nearest[movable] += steps * quantum
    return np.clip(nearest, 0.0, constraints.cap)


def _closest(basis: Array, target: Array) -> Array | None:
    """Integers z with z·basis near the target, for a lattice that has a point within about 1 in each coordinate."""
    rows = np.block([[basis, np.zeros((len(basis), 1))], [-target[None], np.full((1, 1), 8.0 * len(basis))]])
    # The steps reach 2^53, and multiply the error of rounding the basis to integers.
    scaled = midpoints(rows * 2.0 ** (53 + _FIXED_POINT_BITS))
    integers = fmpz_mat([[entry.floor().unique_fmpz() for entry in row] for row in scaled])
    _, transform = integers.lll(True)
    for *steps, count in transform.tolist():
        if abs(count) == 1:
            return np.array([float(int(step * count)) for step in steps])
    return None
