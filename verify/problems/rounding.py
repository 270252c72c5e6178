"""Round an SVM's multipliers to float64 so that the decision values survive.

Where C·max K is near 1e10 or more, the nearest floats move f by more than the gap allows. Other floats close by
do better: their errors cancel in Kβ. Finding them is a closest-vector problem, solved by LLL with Kannan's embedding.
"""

import numpy as np
from flint import fmpz_mat

from verify.problems.active_set import midpoints
from verify.problems.exact import balls
from verify.problems.intervals import Array
from verify.problems.svm import SVM

_DECISION_ERROR = 1e-9
_IMBALANCE = 1e-14
_FIXED_POINT_BITS = 32


def lattice_round(problem: SVM, K: Array, multipliers: Array, room: Array) -> Array | None:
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
    _, transform = integers.lll(transform=True)
    for *steps, count in transform.tolist():
        if abs(count) == 1:
            return np.array([float(int(step * count)) for step in steps])
    return None
