"""The linear kernel, by proximal steps on the dual (Rockafellar, 1976) and Newton's method in (w, b).

A stage maximises the dual less Σ(βᵢ − anchorᵢ)²/2σᵢ, with σᵢ = Cᵢ/width. That is the same as minimising the primal with
each kink of the loss rounded off over that width, which is piecewise quadratic in d + 1 unknowns. At its residuals
r = t − Xw − b, each βᵢ is anchorᵢ + σᵢrᵢ, moved towards 0 by σᵢε and clipped, so it lies exactly on a bound or at zero
unless its point is near the margin. Only those near points enter the Hessian. The next stage is narrower, and is
anchored at this one's β. Points far from the margin are set aside, and looked at again at the end.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from solvers.svm.compiled import compiled
from solvers.svm.dual import Dual
from solvers.svm.extended import EPS
from solvers.svm.gram import spans
from solvers.svm.points import Matrix, Points
from solvers.svm.workers import Workers

# These change the speed, never the answer's accuracy.
FACTORED_FEATURES = 2000
"""The most features for which the Hessian is formed."""
_CG_GOAL, _CG_STEPS = 1e-4, 500
_NARROWING = 4
_FIRST_RATE, _LAST_HARD_RATE = 1e3, 1e13
"""The most that σ·max‖x‖² may be at the first stage, and with C = ∞ at the last."""
_STAGE_GOAL = 0.3
"""A stage that is not the last ends when a step moves no residual by this share of the width."""
_IN_PLAY = (4, 40, np.inf)
"""How many widths from the margin a point stays in play, at each attempt."""
_BLOCK = 2**17
"""Entries of X that are gathered at a time."""


@compiled
def _respond(anchor: float, residual: float, rate: float, lower: float, upper: float, epsilon: float) -> float:
    above, below = anchor + rate * (residual - epsilon), anchor + rate * (residual + epsilon)
    value = (above if above > 0 else 0.0) + (below if below < 0 else 0.0)
    value = value if value < upper else upper
    return value if value > lower else lower


@compiled
def _follow(
    problem: tuple[np.ndarray, ...],
    epsilon: float,
    residual: np.ndarray,
    change: np.ndarray,
    length: float,
    out: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """At the residuals less length·change: β in `out`, and σ for each free β or else 0."""
    anchor, rates, lower, upper = problem
    for k in range(len(out)):
        out[k] = value = _respond(anchor[k], residual[k] - length * change[k], rates[k], lower[k], upper[k], epsilon)
        free = (lower[k] < value) & (value < upper[k]) & ((value != 0) | (epsilon == 0))
        curvatures[k] = rates[k] if free else 0.0


def _inverse(hessian: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A solver from the lower triangle, lifted by its rounding error. It gives 0 if that has no Cholesky factor."""
    hessian[np.diag_indices(len(hessian))] *= 1 + 4 * EPS * len(hessian)
    factor, failed = linalg.lapack.dpotrf(hessian.T, overwrite_a=True, clean=False)
    return lambda right: 0 * right if failed else linalg.lapack.dpotrs(factor, right)[0]


class Newton:
    """Keeps (w, b), the r and β of the points in play, and `pull` = (Xᵀβ, Σβ), which is (w, 0) at a minimum."""

    def __init__(self, points: Points, dual: Dual, workers: Workers) -> None:
        self._points, self._whole, self._workers = points, dual, workers
        self._reach = float(points.norms.max()) or 1.0
        self._all_betas = dual.beta.copy()
        self._pull = np.append(dual.beta @ points.data, dual.beta.sum())
        self._model = np.append(self._pull[:-1], dual.measure().intercept)
        self._in_play, self._dual = np.arange(len(dual.beta)), replace(dual)

    @property
    def beta(self) -> np.ndarray:
        self._all_betas[self._in_play] = self._dual.beta
        return self._all_betas

    def steps(self, aim: float) -> Iterator[float]:
        """Go towards a KKT residual of `aim`. Each step yields 1, as a whole pass."""
        whole, rate = self._whole, _FIRST_RATE / self._reach
        for widths in _IN_PLAY:
            self._X, beta = self._points.data, self.beta.copy()
            self._dual = replace(whole, beta=beta, residual=whole.target - self._values(self._model))
            self._in_play, self._curvatures = np.arange(len(beta)), np.zeros(len(beta))
            breach = self._dual.measure().kkt_residual
            if not breach > aim:
                return
            yield from self._stages(aim, rate, min(breach, float(np.abs(whole.target).mean())), widths)
            if len(self._in_play) == len(beta):
                return

    def _stages(self, aim: float, rate: float, breach: float, widths: float) -> Iterator[float]:
        """`rate` is σ for the largest C."""
        cost = float(max(self._whole.upper.max(), -self._whole.lower.min()))
        rate, last = min(rate, cost / breach), _LAST_HARD_RATE / self._reach if cost == np.inf else 100 * cost / aim
        floor = 4 * EPS * float(np.abs(self._whole.target).mean() + self._whole.epsilon)
        while True:
            dual, width = self._dual, min(cost / rate, breach)
            anchor, costs = dual.beta, np.maximum(dual.upper, -dual.lower)
            rates = np.full(len(costs), rate) if cost == np.inf else costs * (rate / cost)
            self._problem = anchor, rates, dual.lower, dual.upper
            self._accept(self._trial(np.zeros(len(rates)), 0.0))
            while self._step() > max(_STAGE_GOAL * width, floor):
                yield 1.0
            yield 1.0
            # No point breaks its KKT condition by more than its (β − anchor)/σ.
            breach = float((np.abs(dual.beta - anchor) / rates).max())
            if not (2 * breach > aim and rate < last):
                break
            rate *= _NARROWING
            self._shrink(widths * min(cost / rate, breach))
        # Xᵀβ must now equal w to the last digits. Once no point changes its piece, each step gains many of them.
        while self._mismatch(rate) > aim and self._step() > floor:
            yield 1.0

    def _shrink(self, radius: float) -> None:
        """Keep the free points and those whose residual is within `radius` of a kink, if that saves enough."""
        distances = np.abs(np.abs(self._dual.residual) - self._dual.epsilon)
        distances[self._curvatures > 0] = 0.0
        fewest = 200 + 8 * len(self._model)
        if len(distances) > 2 * fewest:
            near = np.flatnonzero(distances <= max(radius, np.partition(distances, fewest)[fewest]))
            if 2 * len(near) <= len(distances):
                self._all_betas[self._in_play] = self._dual.beta
                self._in_play, self._X, self._dual = self._in_play[near], self._rows(near), self._dual.part(near)
                self._curvatures = self._curvatures[near]

    def _gradient(self) -> np.ndarray:
        return np.append(self._model[:-1], 0.0) - self._pull

    def _mismatch(self, rate: float) -> float:
        """How far the residuals may be from those of a feasible β."""
        gradient = self._gradient()
        return float(
            np.linalg.norm(gradient[:-1]) * np.sqrt(self._reach) + abs(gradient[-1]) * (self._reach + 1 / rate)
        )

    def _trial(self, change: np.ndarray, length: float) -> np.ndarray:
        beta, dual = np.empty(len(change)), self._dual
        _follow(self._problem, dual.epsilon, dual.residual, change, length, beta, self._curvatures)
        return beta

    def _accept(self, beta: np.ndarray) -> None:
        rows = np.flatnonzero(beta != self._dual.beta)
        moves = beta[rows] - self._dual.beta[rows]
        for part in self._workers.map(lambda span: moves[span] @ self._rows(rows[span]), self._spans(rows)):
            self._pull[:-1] += part
        self._pull[-1] += moves.sum()
        self._dual.beta = beta

    def _rows(self, rows: np.ndarray) -> Matrix:
        return self._X[rows] if sparse.issparse(self._X) else self._X.take(rows, axis=0)

    def _spans(self, rows: np.ndarray) -> list[slice]:
        return spans(len(rows), max(_BLOCK * self._X.shape[0] // max(self._X.size, 1), 2 * len(self._model)))

    def _values(self, direction: np.ndarray) -> np.ndarray:
        """Xw + b for a direction (w, b)."""
        X, w = self._X, direction[:-1]
        if sparse.issparse(X):
            return X @ w + direction[-1]
        values = np.empty(len(X))
        self._workers.map(lambda span: np.matmul(X[span], w, out=values[span]), spans(len(X), 1 + 2**20 // len(w)))
        values += direction[-1]
        return values

    def _hessian(self) -> np.ndarray:
        """diag(1, …, 1, 0) + Σσᵢ(xᵢ, 1)(xᵢ, 1)ᵀ over the free points."""
        free, d = np.flatnonzero(self._curvatures), self._X.shape[1]

        def add(parts: list[slice]) -> np.ndarray:
            total = np.zeros((d + 1, d + 1))
            for rows in (free[span] for span in parts):
                block, roots = self._rows(rows), np.sqrt(self._curvatures[rows])
                if sparse.issparse(block):
                    block.data *= np.repeat(roots, np.diff(block.indptr))
                    total[:d, :d] += (block.T @ block).toarray()
                else:
                    block *= roots[:, None]
                    total[:d, :d] += block.T @ block
                total[d, :d] += roots @ block
            return total

        hessian, parts = np.eye(d + 1), self._spans(free)
        for total in self._workers.map(add, [parts[span] for span in spans(len(parts), len(parts) // 4 + 1)]):
            hessian += total
        hessian[d, d] = self._curvatures.sum() or self._problem[1].max()
        return hessian

    def _by_products(self, gradient: np.ndarray) -> np.ndarray:
        """H⁻¹·gradient for a sparse X, by conjugate gradients, with b eliminated by centring.

        The preconditioner is H itself on the fullest columns, which may be large and collinear, and its diagonal on
        the others.
        """
        free = np.flatnonzero(self._curvatures)
        X, rates = self._rows(free), self._curvatures[free]
        total, transposed = rates.sum() or self._problem[1].max(), X.T
        mean, counts = transposed @ rates / total, np.bincount(X.indices, minlength=X.shape[1])
        diagonal = 1 + np.maximum(transposed.power(2) @ rates - total * mean**2, 0.0)
        full = np.argsort(-counts)[: int(np.clip((5 * counts > len(free)).sum(), 1, 200))]
        block = (X[:, full].toarray() - mean[full]) * np.sqrt(rates)[:, None]
        on_full = _inverse(np.eye(len(full)) + block.T @ block)

        def times(w: np.ndarray) -> np.ndarray:
            self._workers.check()
            values = rates * (X @ w - mean @ w)
            return w + transposed @ values - values.sum() * mean

        def precondition(w: np.ndarray) -> np.ndarray:
            scaled = w / diagonal
            scaled[full] = on_full(w[full])
            return scaled

        hessian, inverse = (LinearOperator((len(mean),) * 2, action, dtype=float) for action in (times, precondition))
        with np.errstate(all="ignore"):  # A breakdown gives NaN, which is no direction of descent.
            w = cg(hessian, gradient[:-1] - gradient[-1] * mean, rtol=_CG_GOAL, maxiter=_CG_STEPS, M=inverse)[0]
        return np.append(w, gradient[-1] / total - mean @ w)

    def _step(self) -> float:
        """One Newton step with a line search. Returns the most that the whole step would move a residual."""
        gradient = self._gradient()
        factored = self._X.shape[1] <= FACTORED_FEATURES or not sparse.issparse(self._X)
        direction = -(_inverse(self._hessian()) if factored else self._by_products)(gradient)
        if not self._curvatures.any() and abs(gradient[-1]) > 1e-6 * np.abs(self._dual.beta).max():
            direction[:-1] = 0.0  # The objective is linear in b, which must go alone as far as the next kink.
        slope = float(gradient @ direction)
        if not slope < 0:
            return 0.0
        move, change = direction[:-1], self._values(direction)
        # The slope along the line rises and is piecewise linear: Newton's method finds its zero, within a bracket.
        squares, own, low, high, length = change * change, float(move @ move), 0.0, np.inf, 1.0
        for remaining in reversed(range(60)):
            beta = self._trial(change, length)
            here = slope + length * own - (beta - self._dual.beta) @ change
            curvature = own + self._curvatures @ squares
            # Past the zero a small slope is not enough, since it may stay small a long way.
            if 0.01 * slope <= here <= 0.01 * min(-slope, length * curvature) or not remaining:
                break
            low, high = (length, high) if here < 0 else (low, length)
            length -= here / curvature if curvature else np.inf
            if not low < length < (high if high < np.inf else 16 * low):
                length = (low + high) / 2 if high < np.inf else 16 * low
        self._model += length * direction
        self._dual.residual -= length * change
        self._accept(beta)
        return max(length, 1.0) * float(np.sqrt(squares.max()))
