"""The linear kernel with many features, by coordinate descent on the dual with shrinking (Hsieh et al., ICML 2008).

Steps in one variable cannot keep Σβ = 0, so an augmented Lagrangian brings it there: with s = Σβ, the objective loses
b·s + ρs²/2, and b gains ρs after each sweep. Where s = 0 the origin does not matter, so the points count as centred on
their mean μ, which takes the largest eigenvalue out of K. They stay sparse, since
⟨xᵢ − μ, w − sμ⟩ = ⟨xᵢ, w⟩ − s⟨xᵢ, μ⟩ + terms that are the same for every i.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from solvers.svm.compiled import compiled, fma, prefetch, read_only
from solvers.svm.dual import Dual, rise_offset
from solvers.svm.extended import EPS
from solvers.svm.points import Points

_STIFFNESS = 0.02
"""ρ, as a share of the mean squared distance from μ, plus mean|t|/C so that b keeps moving where every β is small."""
_AHEAD = 2
"""How many visits before its turn a row is asked of the memory."""


@compiled
def _dot(values: np.ndarray, columns: np.ndarray, w: np.ndarray) -> float:
    if len(columns) < len(values):  # A dense row.
        return np.dot(values, w)
    first = second = third = fourth = 0.0
    whole = len(values) & ~3
    for k in range(0, whole, 4):
        first = fma(values[np.uint64(k)], w[columns[np.uint64(k)]], first)
        second = fma(values[np.uint64(k + 1)], w[columns[np.uint64(k + 1)]], second)
        third = fma(values[np.uint64(k + 2)], w[columns[np.uint64(k + 2)]], third)
        fourth = fma(values[np.uint64(k + 3)], w[columns[np.uint64(k + 3)]], fourth)
    for k in range(whole, len(values)):
        first = fma(values[k], w[columns[k]], first)
    return (first + second) + (third + fourth)


@compiled
def _add(values: np.ndarray, columns: np.ndarray, factor: float, w: np.ndarray) -> None:
    if len(columns) < len(values):
        for k in range(len(values)):
            w[k] = fma(factor, values[k], w[k])
    else:
        for k in range(len(values)):
            w[columns[k]] = fma(factor, values[k], w[columns[k]])


@compiled
def _sweep(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
    epsilon: float,
    order: np.ndarray,
    room: float,
    stiffness: float,
    level: float,
    excess: float,
    w: np.ndarray,
) -> tuple[int, float, float, float]:
    """Visit the variables in `order`, and move to its front those that have less than `room` at their bound.

    `level` is the part of f that all points share, and `excess` is Σβ. Returns how many stay in play, the largest
    breach of a KKT condition that was met, and those two.
    """
    kept, worst = 0, 0.0
    for place in range(len(order)):
        if place + 2 * _AHEAD < len(order):
            prefetch(starts, order[place + 2 * _AHEAD])
            prefetch(table, table.shape[1] * order[place + 2 * _AHEAD])
            first, last = starts[order[place + _AHEAD]], starts[order[place + _AHEAD] + 1]
            for k in range(first, last if last < first + 128 else first + 128, 8):
                prefetch(values, k)
                prefetch(columns, k)
        i = order[place]
        beta, target, lower, upper, along, curvature = (
            table[i, 0],
            table[i, 1],
            table[i, 2],
            table[i, 3],
            table[i, 4],
            table[i, 5],
        )
        row, where = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        residual = target - _dot(row, where, w) + excess * along - level
        gain, loss = residual + rise_offset(beta, upper, epsilon), residual - rise_offset(-beta, -lower, epsilon)
        breach = gain if gain > -loss else -loss
        if breach > -room:
            order[kept] = i
            kept += 1
        if breach > 0:
            worst = breach if breach > worst else worst
            above, below = beta + (residual - epsilon) / curvature, beta + (residual + epsilon) / curvature
            value = above if above > 0 else below if below < 0 else 0.0
            table[i, 0] = value = upper if value > upper else lower if value < lower else value
            _add(row, where, value - beta, w)
            excess += value - beta
            level += (value - beta) * (stiffness - along)
    return kept, worst, level, excess


class CoordinateDescent:
    def __init__(self, points: Points, dual: Dual) -> None:
        X, self._epsilon = points.data, dual.epsilon
        size, features = X.shape
        if sparse.issparse(X):
            self._rows = X.indptr.astype(np.int64), X.indices.view(f"u{X.indices.itemsize}"), X.data
        else:
            self._rows = np.arange(size + 1) * features, np.empty(0, np.uint32), X.reshape(-1)
        mean = np.full(size, 1 / size) @ X
        along, own = X @ mean, float(mean @ mean)
        distances = np.maximum(points.norms - 2 * along + own, 0.0) + EPS * points.norms
        cost = float(np.maximum(dual.upper, -dual.lower).mean())
        self._penalty = _STIFFNESS * float(distances.mean() + np.abs(dual.target).mean() / cost) or 1.0
        self._stiffness = own + self._penalty
        # What a visit needs of its variable lies together in memory.
        self._table = np.column_stack(
            [dual.beta, dual.target, dual.lower, dual.upper, along, distances + self._penalty]
        )
        self._w = dual.beta @ X if dual.beta.any() else np.zeros(features)
        self._level, self._excess = dual.measure().intercept, 0.0
        self._draws = np.random.default_rng(0)

    @property
    def beta(self) -> np.ndarray:
        return self._table[:, 0]

    def steps(self, aim: float) -> Iterator[float]:
        """Go towards a KKT residual of `aim`. Each sweep yields the share of the points that it visited."""
        size, rows = len(self._table), tuple(map(read_only, self._rows))
        order, room, checked = np.arange(size), np.inf, np.inf
        while True:
            self._draws.shuffle(order)
            kept, worst, self._level, self._excess = _sweep(
                *rows, self._table, self._epsilon, order, room, self._stiffness, self._level, self._excess, self._w
            )
            self._level += self._penalty * self._excess
            yield len(order) / size
            room = max(worst, abs(self._penalty * self._excess))
            if len(order) == size:
                checked = room
                if room <= aim / 2:
                    return
            order = order[:kept] if kept and room > max(aim / 2, checked / 100) else np.arange(size)
