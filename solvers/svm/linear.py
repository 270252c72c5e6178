"""Methods for the linear kernel that keep w = Xᵀβ in place of kernel values, and the choice among them.

They only bring β near the answer. The general solver then measures it from the data, and does whatever is left.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from solvers.svm.coordinate_descent import CoordinateDescent
from solvers.svm.decomposition import Descent, LinearMethod, Settings
from solvers.svm.dual import Dual
from solvers.svm.extended import EPS
from solvers.svm.gram import Gram
from solvers.svm.newton import FACTORED_FEATURES, Newton

# These change the speed, never the answer's accuracy.
_FEWEST = 600
"""Fewer points than this are solved sooner by pair steps."""
_NEWTON_STEPS = 1000
_FEWEST_SWEEPS, _MOST_SWEEPS = 30, 1000
_POLISH = {"newton": 0.01, "coordinates": 0.1}
"""The share of the tolerance that each goes for, since its last digits are cheap."""


def methods_for(gram: Gram, size: int, settings: Settings) -> dict[LinearMethod, float]:
    """The methods to try in turn on `size` of these points, with the passes over them that each may take."""
    if gram.features is None:
        return {}
    if settings.linear_method is not None:
        return {settings.linear_method: _MOST_SWEEPS}
    X = gram.features.right.data
    features, is_sparse = X.shape[1], sparse.issparse(X)
    if size < _FEWEST:
        return {}
    if features > min(size / 4, FACTORED_FEATURES):
        if is_sparse and features > FACTORED_FEATURES:
            return {"coordinates": _MOST_SWEEPS / 3, "newton": _NEWTON_STEPS / 5}
        return {"coordinates": _MOST_SWEEPS} if is_sparse or size > settings.whole else {}
    # Coordinate descent may finish far sooner than Newton's method, or crawl. It gets the time that the Hessians and
    # their factors would take, estimated in nanoseconds for each point.
    stored = X.size / X.shape[0]
    hessians = 10 * (4 * stored**2 if is_sparse else features**2 / 30) + features**3 / size
    sweeps = hessians / (30 + stored)
    return {"coordinates": sweeps, "newton": _NEWTON_STEPS} if sweeps >= _FEWEST_SWEEPS else {"newton": _NEWTON_STEPS}


def approach(gram: Gram, dual: Dual, descent: Descent) -> bool:
    """Move `dual` to a better feasible point, if a method suits it. Returns whether the KKT conditions then hold."""
    tolerance = descent.settings.aim(len(gram))
    for name, passes in methods_for(gram, len(gram), descent.settings).items():
        if dual.measure().kkt_residual > tolerance:
            assert gram.features is not None
            points = gram.features.right.take(gram.index)
            method = Newton(points, dual, gram.workers) if name == "newton" else CoordinateDescent(points, dual)
            _run(method.steps(_POLISH[name] * tolerance), passes, gram, descent)
            _adopt(method.beta, gram, dual, tolerance)
        if dual.measure().kkt_residual <= tolerance:
            return True
    return False


def _run(steps: Iterator[float], passes: float, gram: Gram, descent: Descent) -> None:
    while passes > 0 and descent.steps_left > 0 and (share := next(steps, None)):
        passes -= max(share, 0.02)  # A short sweep costs more than its share, in Python.
        descent.steps += 1
        gram.workers.check()
        gram.workers.report(f"{descent.label}: {descent.steps:,} passes over {len(gram):,} points")


def _adopt(beta: np.ndarray, gram: Gram, dual: Dual, tolerance: float) -> None:
    """Take over β with its sum brought to zero, unless it is worse than the point that `dual` has."""
    found, excess = replace(dual, beta=beta.copy()), beta.sum()
    room = np.minimum(np.abs(beta), np.where(beta > 0, dual.upper - beta, beta - dual.lower))
    if abs(excess) < room.sum():  # The free variables can share it, and stay free.
        found.beta -= excess / room.sum() * room
    elif abs(excess) > 8 * EPS * np.abs(beta).sum():  # Those that lose least take it, each as far as its next kink.
        found.residual, way = dual.target - gram.times(beta), np.sign(excess)
        order = np.argsort(way * found.slopes()[int(way > 0)])
        ends = np.where(way * beta > 0, 0.0, dual.lower if way > 0 else dual.upper)[order]
        room = np.minimum(np.abs(beta[order] - ends), 2 * abs(excess))
        left = np.maximum(abs(excess) - (np.cumsum(room) - room), 0.0)
        found.beta[order] = np.where(left >= room, ends, beta[order] - way * left)
    np.clip(found.beta, dual.lower, dual.upper, out=found.beta)
    found.residual = dual.target - gram.times(found.beta)
    reached = found.measure()
    # With C = ∞ the dual may be unbounded, which the general solver finds out best from a small β.
    if reached.kkt_residual <= tolerance or (reached.objective > dual.measure().objective and not dual.hard):
        dual.beta[:], dual.residual[:] = found.beta, found.residual
