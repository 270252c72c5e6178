"""Many small pairs of classes in one compiled call. One by one, they would spend most of their time in Python."""

import math
from typing import NamedTuple

import numpy as np

from solvers.svm import smo
from solvers.svm.compiled import compiled
from solvers.svm.decomposition import SMALL, Settings, tightened
from solvers.svm.dual import Measures, balance, measure
from solvers.svm.gram import Gram, place, spans
from solvers.svm.pairs import pair_number
from solvers.svm.solve import LOST_NORM
from solvers.svm.sources import IN_CACHE

_LARGEST_CLASS = 300
_STEPS = 5000
"""A pair that needs more is left to the full solver."""


class Answers(NamedTuple):
    coefficients: np.ndarray
    """Other classes × points."""
    steps: np.ndarray
    """For each pair; −1 until it is solved."""
    measures: np.ndarray
    """A row of `Measures` for each pair."""

    @classmethod
    def unsolved(cls, bounds: np.ndarray) -> "Answers":
        pairs = math.comb(len(bounds) - 1, 2)
        coefficients = np.zeros((len(bounds) - 2, bounds[-1]))
        return cls(coefficients, np.full(pairs, -1), np.empty((pairs, len(Measures._fields))))


class _Goals(NamedTuple):
    tolerance: float
    aim: float
    finest: float
    gap: float
    rounding: float
    steps: int


def solve_easy_pairs(gram: Gram, bounds: np.ndarray, costs: np.ndarray, settings: Settings, answers: Answers) -> None:
    """Fill in the pairs of small classes that pair steps settle soon. Each kernel value is computed once."""
    sizes = np.diff(bounds)
    small = sizes <= min(_LARGEST_CLASS, settings.whole // 2)
    small &= 16.0 * np.cumsum(small * sizes**2) <= settings.budget
    classes, points = np.flatnonzero(small), np.flatnonzero(np.repeat(small, sizes))
    if len(classes) < 2:
        return
    starts = np.append(0, np.cumsum(sizes[classes]))
    members = np.split(points, starts[1:-1])
    own = np.concatenate(gram.workers.map(lambda rows: gram.block(rows, rows).ravel(), members))
    corners = np.append(0, np.cumsum(small * sizes**2))
    gap = math.inf if gram.kernel.indefinite else settings.gap
    limit = int(min(_STEPS, settings.max_steps))
    goals = _Goals(settings.tolerance, settings.aim(SMALL + 1), settings.aim(SMALL), gap, gram.rounding, limit)
    at_once = max(int(min(IN_CACHE, settings.budget / 8)) // int(sizes[classes].max()) ** 2, 1)

    def solve_run(run: tuple[int, int, int]) -> None:
        first, start, stop = run
        a, partners = classes[first], classes[start:stop]
        cross = gram.block(members[first], points[starts[start] : starts[stop]])
        numbers = pair_number(a, partners, len(sizes))
        _solve_run(a, partners, numbers, bounds, own, corners, cross, costs, goals, *answers)
        gram.workers.report(f"SVC, pair {numbers[-1] + 1} of {len(answers.steps)}")

    runs = [
        (later - 1, later + span.start, later + span.stop)
        for later in range(1, len(classes))
        for span in spans(len(classes) - later, at_once)
    ]
    gram.workers.map(solve_run, runs, int(3 * settings.budget // settings.need(2 * int(sizes[classes].max()))))
    gram.workers.report(f"SVC, pair {(answers.steps >= 0).sum()} of {len(answers.steps)}: done", always=True)


@compiled
def _solve_run(
    a: int,
    partners: np.ndarray,
    numbers: np.ndarray,
    bounds: np.ndarray,
    own: np.ndarray,
    corners: np.ndarray,
    cross: np.ndarray,
    costs: np.ndarray,
    goals: _Goals,
    coefficients: np.ndarray,
    steps: np.ndarray,
    measures: np.ndarray,
) -> None:
    """Class a against each partner. `cross` has its rows of K, and `own` each class's own block from its corner."""
    split, column = bounds[a + 1] - bounds[a], 0
    for run in range(len(partners)):
        b = partners[run]
        width = bounds[b + 1] - bounds[b]
        size = split + width
        matrix, tile = np.empty((size, size)), np.empty((split, width))
        signs, lower, upper = np.empty(size), np.empty(size), np.empty(size)
        for i in range(split):
            source, target = cross[i, column:], tile[i]
            for j in range(width):
                target[j] = source[j]
            signs[i], lower[i], upper[i] = 1.0, 0.0, costs[bounds[a] + i]
        for j in range(width):
            signs[split + j], lower[split + j], upper[split + j] = -1.0, -costs[bounds[b] + j], 0.0
        column += width
        top = np.int64(0)
        place(matrix, own[corners[a] : corners[a + 1]].reshape(split, split), top, top)
        place(matrix, own[corners[b] : corners[b + 1]].reshape(width, width), split, split)
        place(matrix, tile, top, split)
        beta, steps[numbers[run]], reached = _settle(matrix, signs, lower, upper, goals)
        for i in range(split):
            coefficients[b - 1, bounds[a] + i] = beta[i]
        for j in range(width):
            coefficients[a, bounds[b] + j] = beta[split + j]
        for k in range(len(reached)):
            measures[numbers[run], k] = reached[k]


@compiled
def _settle(
    matrix: np.ndarray, signs: np.ndarray, lower: np.ndarray, upper: np.ndarray, goals: _Goals
) -> tuple[np.ndarray, int, Measures]:
    """β, the number of steps or −1 if the full solver is needed, and the measures."""
    beta, residual, steps = np.empty(len(signs)), np.empty(len(signs)), 0
    for k in range(len(signs)):
        beta[k], residual[k] = 0.0, signs[k]
    aim = goals.finest if len(signs) <= SMALL else goals.aim
    while True:
        steps += smo.pair_steps(matrix, beta, residual, lower, upper, 0.0, goals.rounding, aim, goals.steps - steps)
        balance(beta, lower, upper)
        reached = measure(beta, residual, signs, lower, upper, 0.0)
        aim = tightened(aim, goals.finest, goals.gap, reached)
        if aim == 0 or steps == goals.steps:
            break
    mass = 0.0
    for value in beta:
        mass += abs(value)
    accurate = reached.kkt_residual <= goals.tolerance and 100 * goals.rounding * mass <= goals.tolerance
    settled = accurate and steps < goals.steps and abs(reached.squared_norm) >= LOST_NORM * mass
    return beta, steps if settled else -1, reached
