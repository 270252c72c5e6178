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
from solvers.svm.points import Matrix, Points

_STIFFNESS = 0.02
"""ρ, as a share of the mean squared distance from μ, plus mean|t|/C so that b keeps moving where every β is small."""
_IN_PLAY = 0.5
"""A variable at a bound is set aside once its room exceeds this share of the last sweep's worst breach."""
_RECHECK = 0.01
"""All variables are visited again when the worst breach has fallen by this factor."""
_RELAXATION = 1.4
"""A step goes this many times as far as the optimum along its coordinate, which shortens a slow approach."""
_AHEAD = 4
"""How many visits before its turn a row is asked of the memory."""


def _flat_rows(X: Matrix) -> tuple[np.ndarray, ...]:
    """Where each row starts, the columns and the values. A dense matrix lists no columns."""
    if sparse.issparse(X):
        # numba checks every signed index for counting from the end.
        parts = X.indptr.astype(np.int64), X.indices.view(f"u{X.indices.itemsize}"), X.data
    else:
        parts = np.arange(len(X) + 1) * X.shape[1], np.empty(0, np.uint32), X.reshape(-1)
    return tuple(map(read_only, parts))


@compiled
def _dot(columns: np.ndarray, values: np.ndarray, start: int, stop: int, w: np.ndarray) -> float:
    """The row values[start:stop] times w, in four sums that do not wait for each other. A slice would cost more."""
    first = second = third = fourth = 0.0
    whole, at = start + ((stop - start) & ~3), np.uint64
    if len(columns):
        for k in range(start, whole, 4):
            first = fma(values[at(k)], w[columns[at(k)]], first)
            second = fma(values[at(k + 1)], w[columns[at(k + 1)]], second)
            third = fma(values[at(k + 2)], w[columns[at(k + 2)]], third)
            fourth = fma(values[at(k + 3)], w[columns[at(k + 3)]], fourth)
    else:
        for k in range(start, whole, 4):
            first = fma(values[at(k)], w[at(k - start)], first)
            second = fma(values[at(k + 1)], w[at(k - start + 1)], second)
            third = fma(values[at(k + 2)], w[at(k - start + 2)], third)
            fourth = fma(values[at(k + 3)], w[at(k - start + 3)], fourth)
    for k in range(whole, stop):
        first = fma(values[at(k)], w[columns[at(k)] if len(columns) else at(k - start)], first)
    return (first + second) + (third + fourth)


@compiled
def _add_row(columns: np.ndarray, values: np.ndarray, start: int, stop: int, factor: float, w: np.ndarray) -> None:
    first, last = np.uint64(start), np.uint64(stop)
    if len(columns):
        for k in range(first, last):
            w[columns[k]] = fma(factor, values[k], w[columns[k]])
    else:
        for k in range(last - first):
            w[k] = fma(factor, values[first + k], w[k])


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
            prefetch(table, table.shape[1] * (order[place + 2 * _AHEAD] + 1) - 1)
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
        residual = target - _dot(columns, values, starts[i], starts[i + 1], w) + excess * along - level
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
            _add_row(columns, values, starts[i], starts[i + 1], value - beta, w)
            excess += value - beta
            level += (value - beta) * (stiffness - along)
    return kept, worst, level, excess


class CoordinateDescent:
    def __init__(self, points: Points, dual: Dual) -> None:
        X, self._epsilon = points.data, dual.epsilon
        size, features = X.shape
        self._rows = _flat_rows(X)
        mean = np.full(size, 1 / size) @ X
        along, own = X @ mean, float(mean @ mean)
        distances = np.maximum(points.norms - 2 * along + own, 0.0) + EPS * points.norms
        cost = float(np.maximum(dual.upper, -dual.lower).mean())
        self._penalty = _STIFFNESS * float(distances.mean() + np.abs(dual.target).mean() / cost) or 1.0
        self._stiffness = own + self._penalty
        # What a visit needs of its variable lies together in memory.
        self._table = np.column_stack(
            [dual.beta, dual.target, dual.lower, dual.upper, along, (distances + self._penalty) / _RELAXATION]
        )
        self._w = dual.beta @ X if dual.beta.any() else np.zeros(features)
        self._level, self._excess = dual.measure().intercept, 0.0
        self._draws = np.random.default_rng(0)

    @property
    def beta(self) -> np.ndarray:
        return self._table[:, 0]

    def steps(self, aim: float) -> Iterator[float]:
        """Go towards a KKT residual of `aim`. Each sweep yields the share of the points that it visited."""
        size, rows = len(self._table), self._rows
        order, room, checked = np.arange(size), np.inf, np.inf
        while True:
            self._draws.shuffle(order)
            kept, worst, self._level, self._excess = _sweep(
                *rows,
                self._table,
                self._epsilon,
                order,
                _IN_PLAY * room,
                self._stiffness,
                self._level,
                self._excess,
                self._w,
            )
            self._level += self._penalty * self._excess
            yield len(order) / size
            room = max(worst, abs(self._penalty * self._excess))
            if len(order) == size:
                checked = room
                if room <= aim / 2:
                    return
            order = order[:kept] if kept and room > max(aim / 2, _RECHECK * checked) else np.arange(size)
