"""The design matrix, centred and scaled on the fly, and the passes over it."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import TypeVar

import numpy as np
from sklearn.utils import assert_all_finite

from solvers.least_squares import loops
from solvers.least_squares.loops import Array
from solvers.svm.workers import workers_for

Result = TypeVar("Result")

EPSILON = float(np.finfo(np.float64).eps)
_COLUMNS_FOR_THREADED_BLAS = 512


def reciprocal_power_of_two(size: Array) -> Array:
    """The power of two that brings `size` into [½, 1), or 1 for zero. Multiplying by it is exact."""
    return np.ldexp(1.0, np.clip(-np.frexp(size)[1], -1022, 1022))


def are_whole(X: Array) -> Array:
    """Which columns were stored without rounding, as counts and timestamps are."""
    blocks = np.array_split(X, 1 + X.size // 2**16)
    return np.all([((block == np.rint(block)) & (np.abs(block) <= 2**53)).all(axis=0) for block in blocks], axis=0)


class Design:
    """The quadratic form Σᵢ sᵢ⟨aᵢ, v⟩² + Σⱼ penaltyⱼvⱼ², with aᵢ = (xᵢ − centre)·unit and v = w/unit.

    With an intercept, `centre` is the weighted mean in double-double, which takes the intercept out of the normal
    equations. The units are powers of two, so the problem is exactly the user's and nothing overflows.
    """

    def __init__(
        self, X: Array, weights: Array, intercept: bool, alpha: float, threads: int | None, low: Array | None = None
    ) -> None:
        """`weights` are positive. `low` holds the low parts of a double-double X."""
        # A large X is read in place in any layout. For a small one, a copy is cheaper than compiling for its layout.
        self.X, self.intercept = (X if X.size > 2**22 else np.ascontiguousarray(X)).view(), intercept
        self.X.flags.writeable = False  # One compiled version then serves read-only input too.
        self.low = np.empty((0, X.shape[1])) if low is None else low
        self.weight_unit = float(reciprocal_power_of_two(weights.max()))
        self.weights = weights * self.weight_unit
        self.total_weight = float(self.weights.sum())
        self._threads = threads
        self.centre, reach = self._locate()
        self.varies = reach > 0
        self.unit = reciprocal_power_of_two(np.maximum(reach, np.sqrt(alpha) * np.sqrt(self.weight_unit)))
        self.penalty = alpha * self.unit * self.weight_unit * self.unit

    def _locate(self) -> tuple[Array, Array]:
        """The centre, and how far each column strays from it."""
        # Measured from one of its own rows, a constant column is exactly zero and an offset costs no digits.
        origin = np.zeros((2, self.X.shape[1]))
        if self.intercept:
            heaviest = self.weights.argmax()
            origin[0] = self.X[heaviest]
            origin[1] = self.low[heaviest] if len(self.low) else 0.0
        parts = self._in_parts(lambda rows: loops.column_sums(self.X[rows], self.weights[rows], origin[0]))
        sums, reach = np.sum([part[0] for part in parts], axis=0), np.max([part[1] for part in parts], axis=0)
        if not np.isfinite(sums).all():
            assert_all_finite(self.X, input_name="X")
            raise ValueError("Input X holds values so large that a column's sum overflows float64. Scale X down.")
        if not self.intercept:
            return origin, reach
        if len(self.low):
            sums += self.weights @ (self.low - origin[1])
        return loops.add(origin, loops.widen(sums / self.total_weight)), reach

    def _in_parts(self, work: Callable[[slice], Result], split: bool = True) -> list[Result]:
        """Apply `work` to runs of rows: one run for each thread that BLAS may use, or fewer if asked."""
        with workers_for(4 * self.X.size * split) as workers:
            n = len(self.X)
            parts = min(n, workers.count, self._threads or n)
            return workers.map(work, [slice(n * k // parts, n * (k + 1) // parts) for k in range(parts)])

    def _blocks(self, rows: slice, height: int) -> Iterator[tuple[slice, Array]]:
        """The rows √sᵢaᵢ in float64, a block at a time, in a buffer that is used again."""
        buffer = np.empty((min(height, rows.stop - rows.start), self.X.shape[1]))
        for start in range(rows.start, rows.stop, height):
            run = slice(start, min(start + height, rows.stop))
            block = buffer[: run.stop - start]
            loops.standardise(self.X[run], self.weights[run], self.centre, self.unit, block)
            if len(self.low):
                block += self.low[run] * self.unit * np.sqrt(self.weights[run, None])
            yield run, block

    def matrix(self) -> Array:
        """All the rows √sᵢaᵢ."""
        return next(self._blocks(slice(0, len(self.X)), len(self.X)))[1]

    def normal_equations(self, Y: Array) -> tuple[Array, Array]:
        """AᵀA and AᵀY in float64, where A has the rows √sᵢaᵢ."""
        d = self.X.shape[1]

        def accumulate(rows: slice) -> tuple[Array, Array]:
            gram, moments = np.zeros((d, d)), np.zeros((d, Y.shape[1]))
            for run, block in self._blocks(rows, max(1024, d)):
                gram += block.T @ block
                moments += block.T @ Y[run]
            return gram, moments

        parts = self._in_parts(accumulate, split=d < _COLUMNS_FOR_THREADED_BLAS)
        return np.sum([part[0] for part in parts], axis=0), np.sum([part[1] for part in parts], axis=0)

    def triangle(self) -> Array:
        """The R of A = QR by Householder reflections, a block of rows at a time."""
        d = self.X.shape[1]

        def absorb(triangle: Array, block: Array) -> Array:
            return np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))

        def factor(rows: slice) -> Array:
            return reduce(absorb, (block for _, block in self._blocks(rows, max(1024, 8 * d))), np.empty((0, d)))

        return reduce(absorb, self._in_parts(factor, split=d < _COLUMNS_FOR_THREADED_BLAS))

    def descent(self, y: Array, v: Array) -> Array:
        """Minus half the objective's gradient at the double-double v, whose last entry is the centred intercept."""
        lanes = int(np.clip(min(2**16 // v.shape[1], len(y)), 1, 64))

        def moments(rows: slice) -> Array:
            return loops.residual_moments(
                self.X[rows], self.low[rows], y[rows], self.weights[rows], self.centre, self.unit, v, lanes
            )

        pull = loops.multiply(loops.widen(np.append(self.penalty, 0.0)), v)
        return reduce(loops.add, self._in_parts(moments), -pull)[0]
