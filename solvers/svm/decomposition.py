"""Solve the dual in float64 by solving parts of it: the variables still in play, or a working set that fits memory."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solvers.svm import smo
from solvers.svm.active_set import ActiveSet
from solvers.svm.dual import Dual
from solvers.svm.extended import EPS
from solvers.svm.gram import Gram
from solvers.svm.rough import RoughProducts

POLISH = 1e-7
"""The finest KKT residual ever aimed at, as a share of the tolerance."""
T = dict(first=30, ratio=10, ctol=0.03, pat=40, whole=3000, ws=640, top=0.1, loose=0.2, shrink=0.8, deep=0.05, chunk=2.0, kappa=0.25, pw=0.5, rent=1.0, fshrink=0.7)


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

    @property
    def side(self) -> int:
        """The largest Gram matrix to form. Half the budget is left for its parts and for the active-set method."""
        return max(2, min(math.isqrt(int(self.budget) // 24), smo.LARGEST))

    @property
    def whole(self) -> int:
        """The largest problem for which all of the Gram matrix is formed at the start."""
        return min(self.side, T["whole"])

    def need(self, size: int) -> float:
        """The most bytes that a problem of this size can hold."""
        return min(self.budget, 64.0 * size**2)


def noise(gram: Gram, dual: Dual) -> float:
    """How far rounding may have moved the residual t − Kβ."""
    return 4 * (gram.rounding * float(np.abs(dual.beta).sum()) + EPS * float(np.abs(dual.residual).max()))


class Descent:
    """One problem's run. Work is counted in vector elements and never timed, so that every run takes the same steps."""

    def __init__(self, size: int, settings: Settings, label: str) -> None:
        self.settings, self.label = settings, label
        self.steps = 0
        self._rough: RoughProducts | None = None
        self._work = 0.0
        """Spent on pair steps since pivots last failed to finish."""
        self._patience = T["pat"] * (size + 200) * (min(size, 2000) + 200)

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
        cap = T["first"] * scale / (gram.kernel.bound(gram.source.reach) or 1.0)
        largest = float(np.maximum(dual.upper, -dual.lower).max())
        while 0 < T["ratio"] * cap <= largest and self.steps_left > 0 and noise(gram, dual) < scale * T["ctol"]:
            lower, upper = (np.clip(bound * (1 if dual.hard else cap / largest), -cap, cap) for bound in (dual.lower, dual.upper))
            stage = replace(dual, lower=lower, upper=upper)  # It shares β and the residual.
            stage.rescale()
            self._solve(gram, stage, scale * T["ctol"])
            if np.abs(dual.beta).max() < cap / 2:
                break
            cap *= T["ratio"]
        dual.rescale()

    def _close_gap(self, gram: Gram, dual: Dual, tolerance: float) -> None:
        """Go on past the tolerance while the duality gap, which grows with C, is too wide."""
        finest = POLISH * self.settings.tolerance
        self._solve(gram, dual, tolerance)
        while not gram.kernel.indefinite and tolerance > finest:
            wanted, gap = self.settings.gap * dual.objective(), dual.duality_gap()
            if not 0 < wanted < gap < math.inf:
                return
            tolerance = max(tolerance * wanted / gap / 2, finest)
            self._solve(gram, dual, tolerance)

    def _solve(self, gram: Gram, dual: Dual, tolerance: float) -> None:
        size, rent = len(gram), 0
        while self.steps_left > 0:
            gram.workers.check()
            gain, loss = slopes = dual.slopes()
            violation, goal = gain.max() - loss.min(), max(tolerance, noise(gram, dual))
            if not violation > goal:
                return
            gram.workers.report(f"{self.label}: {self.steps:,} steps, KKT residual {violation:.1e} on {size:,} points")
            before, breach = self.steps, _breaches(slopes)
            in_play = np.flatnonzero(breach >= -T["kappa"] * violation)
            if self.settings.shrinking and size > 128 and self.steps and len(in_play) <= T["shrink" if gram.matrix is None else "fshrink"] * size:
                part = dual.part(in_play)
                self._solve(gram.part(in_play), part, max(goal, T["deep"] * violation))
                self._absorb(gram, dual, in_play, part, violation)
            elif gram.matrix is not None or size <= self.settings.whole or (size <= self.settings.side and rent >= T['rent'] * size):
                gram = gram.formed()
                self._improve(gram, dual, goal)
            else:
                chosen = self._working_set(slopes, breach)
                part, rent = dual.part(chosen), rent + len(chosen)
                self._improve(gram.part(chosen).formed(), part, max(goal, T["loose"] * violation))
                self._absorb(gram, dual, chosen, part, violation)
            if self.steps == before:
                return

    def _working_set(self, slopes: np.ndarray, breach: np.ndarray) -> np.ndarray:
        """The worst violators on each side, then a sample of the other violators, then those nearest to violating.

        The worst alone lie close together in feature space: a few steps mend them all, and upset the rest as much.
        """
        size = min(self.settings.side, T["ws"])
        rank = np.where(breach > 0, -np.abs(breach) ** T["pw"] / (1 - self._draws.random(len(breach))), -breach)
        few = 1 + int(size * T["top"] / 2)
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
        limit = int(min(max(T["chunk"] * size, 2000), self.steps_left))
        steps = smo.pair_steps(
            gram.matrix, dual.beta, dual.residual, dual.lower, dual.upper, dual.epsilon, gram.rounding, tolerance, limit
        )
        self.steps += steps
        self._work += steps * (size + 200)
        if steps == limit and self._work > self._patience and not self._pivot(gram, dual, tolerance):
            self._work, self._patience = 0.0, 2 * self._patience

    def _pivot(self, gram: Gram, dual: Dual, tolerance: float) -> bool:
        """Run the active-set method for about as long as pair steps have run. Returns whether it finished."""
        matrix = gram.matrix
        assert matrix is not None
        method = ActiveSet(dual, matrix.__getitem__, gram.rounding, self.settings.budget / 3)
        allowance, unfinished = self._patience, True
        while unfinished and allowance > 0 and self.steps_left > 0:
            gram.workers.check()
            unfinished = method.pivot(tolerance)
            self.steps += unfinished
            allowance -= 100_000 + 2 * (method.size + 10) * (len(gram) + 4 * method.size)
        dual.beta[:], dual.residual[:] = method.beta.real, method.residual.real
        return not unfinished


def _breaches(slopes: np.ndarray) -> np.ndarray:
    """By how much each variable breaks its KKT condition at the likely intercept; negative where it has room."""
    gain, loss = slopes
    free = gain[gain == loss]
    level = free.mean() if len(free) else (gain.max() + loss.min()) / 2
    return np.maximum(gain - level, level - loss)
