"""The ways in which b goes wrong when α is right."""

import warnings
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from verify.audit.mutations import confirmed
from verify.audit.tuned.diagnoses.circumstances import free, support
from verify.audit.tuned.judging import Trial
from verify.problems import certify_dual
from verify.problems.intervals import Array


class _Offers:
    """The b that each point would give if it lay on the margin, or on the edge of the tube."""

    def __init__(self, trial: Trial) -> None:
        problem, self.alpha = trial.case.problem, np.asarray(trial.solution.alpha)
        self.problem, self.y = problem, problem.y
        self.K = problem.gram()
        self.sums = self.K @ problem.coef(self.alpha)
        self.edge = getattr(problem, "epsilon", 0.0) * np.sign(self.alpha)
        self.values = self.y - self.sums - self.edge
        self.support, self.free = support(self.alpha), free(problem, self.alpha)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lower bounds that the KKT conditions put on b, and the upper ones."""
        constraints, multipliers = self.problem.constraints, self.problem.multipliers(self.alpha)
        values = constraints.sign * constraints.demand.mid - self.sums[constraints.point]
        room, used = multipliers < constraints.cap * (1 - 1e-6), support(multipliers)
        positive = constraints.sign > 0
        return values[np.where(positive, room, used)], values[np.where(positive, used, room)]

    @property
    def right(self) -> float:
        return float(
            self.values[self.free].mean() if self.free.any() else (self.bounds[0].max() + self.bounds[1].min()) / 2
        )


_FORMULAS: dict[str, Callable[[_Offers], float]] = {
    "zero": lambda o: 0.0,
    "the right one with the opposite sign": lambda o: -o.right,
    "the mean over all support vectors, those at a bound too": lambda o: o.values[o.support].mean(),
    "the mean over all points": lambda o: o.values.mean(),
    "taken from the first support vector, even at a bound": lambda o: o.values[o.support][0],
    "taken from the last support vector, even at a bound": lambda o: o.values[o.support][-1],
    "taken from the largest multiplier, even at a bound": lambda o: o.values[np.abs(o.alpha).argmax()],
    "taken from the first point": lambda o: o.values[0],
    "the median over all support vectors": lambda o: np.median(o.values[o.support]),
    "the midpoint with min and max swapped": lambda o: (o.bounds[0].min() + o.bounds[1].max()) / 2,
    "the hard margin's midpoint between the classes": lambda o: -(o.sums[o.y < 0].max() + o.sums[o.y > 0].min()) / 2,
    "the hard margin's midpoint with min and max swapped": lambda o: (
        -(o.sums[o.y < 0].min() + o.sums[o.y > 0].max()) / 2
    ),
    "computed from sign(f) in place of f": lambda o: (o.y - np.sign(o.sums))[o.support].mean(),
    "computed from sign(f) at the free support vectors": lambda o: (o.y - np.sign(o.sums))[o.free].mean(),
    "the sum over the free support vectors, not their mean": lambda o: o.values[o.free].sum(),
    "a sum over the free support vectors divided by n": lambda o: o.values[o.free].sum() / len(o.y),
    "a sum over the free support vectors divided by the number of all": lambda o: (
        o.values[o.free].sum() / o.support.sum()
    ),
    "computed without epsilon": lambda o: (o.values + o.edge)[o.free].mean(),
    "computed from Kα, without the labels": lambda o: (o.y - o.K @ o.alpha)[o.free].mean(),
    "computed with the wrong sign of epsilon": lambda o: (o.values + 2 * o.edge)[o.free].mean(),
    "half the right one": lambda o: o.right / 2,
    "twice the right one": lambda o: o.right * 2,
    "the right one, rounded to a whole number": lambda o: round(o.right),
}


def wrong_intercept(trials: list[Trial], optimal: str = "α") -> str:
    offers, b = _Offers(trials[0]), trials[0].solution.b
    low, high = offers.bounds[0].max(initial=-np.inf), offers.bounds[1].min(initial=np.inf)
    if low > high and (span := certify_dual(offers.problem, offers.alpha, b, precise=False).valid_b(5e-3)):
        # α is optimal only within a tolerance, and a multiplier that is nearly zero must not set b.
        low = high = span.mid
    where = f"lie in [{low + 0.0:.6g}, {high + 0.0:.6g}]" if high - low > 1e-2 else f"be {(low + high) / 2 + 0.0:.4g}"
    found = confirmed(((text, partial(_matches, formula)) for text, formula in _FORMULAS.items()), trials)
    yours = f"yours is {b:.6g}" + (f", which is {found[0]}" if found and found[0] != "zero" else "")
    if not np.isfinite(b) and not offers.free.any():
        yours += ", and no support vector is free"
    return f"{optimal} is optimal and b is wrong: it must {where}, and {yours}"


def _matches(formula: Callable[[_Offers], float], trial: Trial) -> bool:
    with warnings.catch_warnings(action="ignore"):
        return bool(abs(formula(_Offers(trial)) - trial.solution.b) <= 2e-3 * (1 + abs(trial.solution.b)))
