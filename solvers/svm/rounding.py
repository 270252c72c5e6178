"""Round double-double coefficients to float64 so that their errors cancel in Kβ.

At a large C·max|K|, rounding each β to its nearest float moves the decision values by more than the tolerance. The
floats near β form a lattice, and Babai's nearest-plane method (Combinatorica 6, 1986) finds a point of it that is near
in the norm that matters: each coefficient is rounded in turn, and those with finer spacing make up for it.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from solvers.svm.dual import Dual

_MOST = 500
"""The most coefficients that take part."""
_RESTRAINT = 1e-9
"""The price of moving a coefficient by one float, as a share of the largest effect that such a move has."""


def round_together(beta: np.ndarray, dual: Dual, column: Callable[[int], np.ndarray]) -> np.ndarray:
    """Floats near `beta`, with the same signs and bounds. `column` gives a column of K in double-double."""
    nearest = beta.real.copy()
    free = np.flatnonzero((nearest != 0) & (nearest > dual.lower) & (nearest < dual.upper))
    if not 3 <= len(free) <= _MOST:
        return nearest
    free = free[np.argsort(np.abs(nearest[free]))]
    # The smallest keeps Σβ = 0, and the intercept takes up any change that all the free points share.
    smallest, others = free[0], free[1:]
    spacing, origin = np.spacing(np.abs(nearest[others])), column(smallest)[free]
    effects = np.array([column(j)[free] - origin for j in others]).T
    effects = (effects.real - effects.real.mean(axis=0)) * spacing
    lengths = linalg.norm(effects / (np.abs(effects).max() or 1.0), axis=0)
    if not lengths.any():
        return nearest
    order = np.argsort(lengths)
    others, spacing, effects = others[order], spacing[order], effects[:, order] / np.abs(effects).max()
    (triangle,) = linalg.qr(np.vstack([effects, _RESTRAINT * np.eye(len(others))]), mode="r")
    wanted, moves = beta.imag[others] / spacing, np.zeros(len(others))
    for k in reversed(range(len(others))):
        moves[k] = np.rint(wanted[k] + triangle[k, k + 1 :] @ (wanted - moves)[k + 1 :] / triangle[k, k])
    moved = nearest.copy()
    moved[others] += moves * spacing
    moved[smallest] += beta.imag[free].sum() - (moved - nearest).sum()
    kept = (moved * np.sign(nearest) > 0) & (moved > dual.lower) & (moved < dual.upper)
    return moved if kept[free].all() else nearest
