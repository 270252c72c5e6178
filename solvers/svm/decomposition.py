"""Solve the dual in float64 by solving parts of it: the variables still in play, or a working set that fits memory."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from solvers.svm import smo
from solvers.svm.active_set import ActiveSet
from solvers.svm.compiled import compiled
from solvers.svm.dual import Dual, Measures
from solvers.svm.extended import EPS
from solvers.svm.gram import Gram
from solvers.svm.rough import RoughProducts

LinearMethod = Literal["newton", "coordinates"]

POLISH = 1e-7
"""The finest KKT residual ever aimed at, as a share of the tolerance."""
SMALL = 200
"""Up to this many points, going on to `POLISH` times the tolerance takes less time than checking the input."""

# These were tuned on digits and on noisy problems. They change the speed, never the answer's accuracy.
_WHOLE = 3000
"""Up to this many points, all of the Gram matrix is formed at the start."""
_WORKING_SET = 640
_FIRST_CAP, _CAP_RATIO, _CAP_TOLERANCE = 30, 10, 0.03
"""The stages on the way to a large C: C·max|K| at the first, its growth, and their KKT residual, for targets of ±1."""
_IN_PLAY = 0.25
"""A variable at a bound is set aside once its room exceeds this share of the KKT residual."""
_SHRUNKEN_GOAL, _WORKING_GOAL = 0.05, 0.2
"""How far a part brings the KKT residual down before the other variables are looked at again."""
_VISITS = 200
"""Working sets crawl if they have taken each variable this many times."""
_CALL = 100_000
"""The work of one round in Python, in vector elements."""


@dataclass(frozen=True)
class Settings:
    tolerance: float
    """On the KKT residual, in the units of the target."""
    gap: float
    """On the duality gap, as a share of the objective."""
    budget: float
    """Bytes of kernel values that one problem may hold."""
    max_steps: float = math.inf
    shrinking: bool = True
    linear_method: LinearMethod | None = None
    """How a linear kernel is approached. None leaves that to the shape of the data."""

    @property
    def side(self) -> int:
        """The largest Gram matrix to form. It, its parts and the active-set method get a third of the budget each."""
        return max(2, min(math.isqrt(int(self.budget) // 24), smo.LARGEST))

    @property
    def whole(self) -> int:
        """The largest problem for which all of the Gram matrix is formed at the start."""
        return min(self.side, _WHOLE)

    def aim(self, size: int) -> float:
        """The KKT residual to go for."""
        return self.tolerance * (POLISH if size <= SMALL else 0.99)

    def need(self, size: int) -> float:
        """The most bytes that a problem of this size can hold."""
        return min(self.budget, 64.0 * size**2)


def noise(gram: Gram, dual: Dual) -> float:
    """How far rounding may have moved the residual t − Kβ."""
    return 4 * (gram.rounding * float(np.abs(dual.beta).sum()) + EPS * float(np.abs(dual.residual).max()))


@compiled
def tightened(aim: float, finest: float, share: float, reached: Measures) -> float:
    """The KKT residual that should bring the gap within `share` of the objective, or 0 if there is no more to do."""
    wanted = share * reached.objective
    if not (aim > finest and 0 < wanted < reached.duality_gap < np.inf):
        return 0.0
    aim *= wanted / reached.duality_gap / 2
    return aim if aim > finest else finest


class Descent:
    """One problem's run. Work is counted in vector elements and never timed, so that every run takes the same steps."""

    def __init__(self, size: int, settings: Settings, label: str) -> None:
        self.settings, self.label = settings, label
        self.steps = 0
        self._rough: RoughProducts | None = None
        self._work = 0.0
        """Spent on pair steps since pivots last failed to finish."""
        self._patience = 40 * (size + 200) * (min(size, 2000) + 200)

    @cached_property
    def _draws(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @property
    def steps_left(self) -> float:
        return self.settings.max_steps - self.steps

    def run(self, gram: Gram, dual: Dual, tolerance: float) -> None:
        """Meet the tolerance, as far as rounding error allows."""
        self._rough = RoughProducts.of(gram)
        if not dual.beta.any():
            self._climb(gram, dual)
        if self._rough is not None:
            self._close_gap(gram, dual, 0.9 * tolerance)
            self._rough = None
            dual.residual[:] = dual.target - gram.times(dual.beta)
        self._close_gap(gram, dual, tolerance)

    def _climb(self, gram: Gram, dual: Dual) -> None:
        """Approach a large C through smaller ones. Scaling β carries every variable at a bound along in one move,
        where pair steps would need a number of moves in proportion to C·max|K|.
        """
        scale = float(np.abs(dual.target).max())
        cap = _FIRST_CAP * scale / (gram.kernel.bound(gram.source.reach) or 1.0)
        largest = float(np.maximum(dual.upper, -dual.lower).max())
        while 0 < _CAP_RATIO * cap <= largest and self.steps_left > 0 and noise(gram, dual) < scale * _CAP_TOLERANCE:
            share = 1 if dual.hard else cap / largest
            lower, upper = (np.clip(share * bound, -cap, cap) for bound in (dual.lower, dual.upper))
            stage = replace(dual, lower=lower, upper=upper)  # It shares β and the residual.
            stage.rescale()
            self._solve(gram, stage, scale * _CAP_TOLERANCE)
            if np.abs(dual.beta).max() < cap / 2:
                break
            cap *= _CAP_RATIO
        dual.rescale()

    def _close_gap(self, gram: Gram, dual: Dual, tolerance: float) -> None:
        """Go on past the tolerance while the duality gap, which grows with C, is too wide."""
        share = math.inf if gram.kernel.indefinite else self.settings.gap
        while tolerance:
            self._solve(gram, dual, tolerance)
            tolerance = tightened(tolerance, self.settings.aim(SMALL), share, dual.measure())

    def _solve(self, gram: Gram, dual: Dual, tolerance: float) -> None:
        size, visits, crawling = len(gram), 0.0, _VISITS
        while self.steps_left > 0:
            gram.workers.check()
            gain, loss = slopes = dual.slopes()
            violation, goal = gain.max() - loss.min(), max(tolerance, noise(gram, dual))
            if not violation > goal:
                return
            gram.workers.report(f"{self.label}: {self.steps:,} steps, KKT residual {violation:.1e} on {size:,} points")
            before, breach = self.steps, _breaches(slopes)
            in_play = np.flatnonzero(breach >= -_IN_PLAY * violation)
            # Copies of copies of a matrix, each with 0.7 of the side, take no more room together than it does.
            worth = (0.8 if gram.matrix is None else 0.7) * size
            if self.settings.shrinking and size > 128 and self.steps and len(in_play) <= worth:
                part = dual.part(in_play)
                self._solve(gram.part(in_play), part, max(goal, _SHRUNKEN_GOAL * violation))
                self._absorb(gram, dual, in_play, part, violation)
            elif gram.matrix is not None or size <= (self.settings.side if visits >= 1 else self.settings.whole):
                gram = gram.formed()
                self._improve(gram, dual, goal)
            else:
                chosen = self._working_set(slopes, breach)
                part, visits = dual.part(chosen), visits + len(chosen) / size
                self._improve(gram.part(chosen).formed(), part, max(goal, _WORKING_GOAL * violation))
                self._absorb(gram, dual, chosen, part, violation)
                if visits > crawling:
                    self._pivot(gram, dual, goal, visits * size * (size / 4 + _CALL / len(chosen)))
                    crawling *= 2
            if self.steps == before:
                return

    def _working_set(self, slopes: np.ndarray, breach: np.ndarray) -> np.ndarray:
        """The worst violators on each side, then a sample of the other violators, then those nearest to violating.

        The worst alone lie close together in feature space: a few steps mend them all, and upset the rest as much.
        """
        size = min(self.settings.side, _WORKING_SET)
        rank = np.where(breach > 0, -np.sqrt(np.abs(breach)) / (1 - self._draws.random(len(breach))), -breach)
        few = 1 + size // 20
        for keenness in (-slopes[0], slopes[1]):
            rank[np.argpartition(keenness, few - 1)[:few]] = -np.inf
        return np.sort(np.argpartition(rank, size - 1)[:size])

    def _absorb(self, gram: Gram, dual: Dual, chosen: np.ndarray, part: Dual, violation: float) -> None:
        """Take over the answer of a part, and bring the other variables' residuals up to date."""
        change = part.beta - dual.beta[chosen]
        moved = np.flatnonzero(change)
        others, rough = np.delete(np.arange(len(gram)), chosen), self._rough
        if rough and gram.matrix is None and rough.rounding * np.linalg.norm(change) < violation / 100:
            dual.residual[others] -= rough.product(gram, others, chosen[moved], change[moved])
        else:
            dual.residual[others] -= gram.product(others, chosen[moved], change[moved])
        dual.beta[chosen], dual.residual[chosen] = part.beta, part.residual

    def _improve(self, gram: Gram, dual: Dual, tolerance: float) -> None:
        """A round of pair steps on a formed matrix, then pivots if pair steps have had their share of the work."""
        size = len(gram)
        limit = int(min(max(2 * size, 2000), self.steps_left))
        steps = smo.pair_steps(
            gram.matrix, dual.beta, dual.residual, dual.lower, dual.upper, dual.epsilon, gram.rounding, tolerance, limit
        )
        self.steps += steps
        self._work += steps * (size + 200)
        if steps == limit and self._work > self._patience and not self._pivot(gram, dual, tolerance, self._patience):
            self._work, self._patience = 0.0, 2 * self._patience

    def _pivot(self, gram: Gram, dual: Dual, tolerance: float, allowance: float) -> bool:
        """Run the active-set method for about as long as pair steps have run. Returns whether it finished."""
        method, unfinished = ActiveSet(dual, gram.columns(), gram.rounding, self.settings.budget / 3), True
        while unfinished and allowance > 0 and self.steps_left > 0:
            gram.workers.check()
            unfinished = method.pivot(tolerance)
            self.steps += unfinished
            allowance -= _CALL + 2 * (method.size + 10) * (len(gram) + 4 * method.size)
        dual.beta[:], dual.residual[:] = method.beta.real, method.residual.real
        return not unfinished


def _breaches(slopes: np.ndarray) -> np.ndarray:
    """By how much each variable breaks its KKT condition at the likely intercept; negative where it has room."""
    gain, loss = slopes
    free = gain[gain == loss]
    level = free.mean() if len(free) else (gain.max() + loss.min()) / 2
    return np.maximum(gain - level, level - loss)
