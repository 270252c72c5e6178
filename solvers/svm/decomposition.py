"""Solve the dual in float64 by solving parts of it: the variables still in play, or a working set that fits memory."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solvers.svm import smo
from solvers.svm.active_set import ActiveSet
from solvers.svm.dual import Dual
from solvers.svm.extended import EPS
from solvers.svm.gram import Gram

T = dict(whole=3000, ws=1024, top=0.1, loose=0.05, shrink=0.5, deep=0.1, chunk=2.0, wsteps=1.0, keep=0.5)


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
        return max(2, min(math.isqrt(int(self.budget) // 16), smo.LARGEST))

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
        self._work = 0.0
        """Spent on pair steps since pivots last failed to finish."""
        self._patience = 40.0 * (size + 200) * (min(size, 2000) + 200)

    @cached_property
    def _draws(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @property
    def steps_left(self) -> float:
        return self.settings.max_steps - self.steps

    def solve(self, gram: Gram, dual: Dual, tolerance: float, outermost: bool = False) -> None:
        """Improve `dual` until its KKT residual is within `tolerance` or within rounding error."""
        size = len(gram)
        while self.steps_left > 0:
            gram.workers.check()
            gain, loss = dual.slopes()
            high, low = gain.max(), loss.min()
            goal = max(tolerance, noise(gram, dual))
            if not high - low > goal:
                return
            if outermost:
                gram.workers.report(f"{self.label}: {self.steps:,} steps, KKT residual {high - low:.1e}")
            before = self.steps
            in_play = np.flatnonzero((gain >= low) | (loss <= high))
            if self.settings.shrinking and size > 128 and self.steps and len(in_play) <= T["shrink"] * size:
                part = dual.part(in_play)
                self.solve(gram.part(in_play), part, max(goal, T["deep"] * (high - low)))
                _absorb(gram, dual, in_play, part)
            elif gram.matrix is not None or size <= self.settings.whole:
                gram = gram.formed()
                self._improve(gram, dual, goal)
            else:
                chosen = self._working_set(gain, loss)
                part = dual.part(chosen)
                self._improve(gram.part(chosen).formed(), part, max(goal, T["loose"] * (high - low)))
                _absorb(gram, dual, chosen, part)
            if self.steps == before:
                return

    def _working_set(self, gain: np.ndarray, loss: np.ndarray) -> np.ndarray:
        """The worst violators on each side, filled up with others from all over the data.

        The worst alone lie close together in feature space: a few steps mend them all, and upset the rest as much.
        """
        size = min(self.settings.side, T["ws"])
        free = np.isfinite(gain) & np.isfinite(loss)
        level = gain[free].mean() if free.any() else (gain.max() + loss.min()) / 2
        rank = self._draws.random(len(gain)) - np.maximum(np.minimum(np.maximum(gain - level, level - loss), 0), -1e300) * 1e6
        few = 1 + int(size * T["top"] / 2)
        for keenness in (-gain, loss):
            rank[np.argpartition(keenness, few - 1)[:few]] = -1
        return np.sort(np.argpartition(rank, size - 1)[:size])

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
        method = ActiveSet(dual, matrix.__getitem__, gram.rounding, self.settings.budget / 2)
        allowance, unfinished = self._patience, True
        while unfinished and allowance > 0 and self.steps_left > 0:
            gram.workers.check()
            unfinished = method.pivot(tolerance)
            self.steps += unfinished
            allowance -= 100_000 + 2 * (method.size + 10) * (len(gram) + 4 * method.size)
        dual.beta[:], dual.residual[:] = method.beta.real, method.residual.real
        return not unfinished


def _absorb(gram: Gram, dual: Dual, chosen: np.ndarray, part: Dual) -> None:
    """Take over the answer of a part, and bring the other variables' residuals up to date."""
    change = part.beta - dual.beta[chosen]
    moved = np.flatnonzero(change)
    others = np.delete(np.arange(len(gram)), chosen)
    dual.residual[others] -= gram.product(others, chosen[moved], change[moved])
    dual.beta[chosen], dual.residual[chosen] = part.beta, part.residual
