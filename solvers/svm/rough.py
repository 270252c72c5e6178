"""Gaussian kernel products in float32, at half the cost, to steer the blocked path and to settle clear labels.

They never change an answer: the residuals are computed afresh in float64 before a problem counts as solved, and a
label stands only if it would at every decision value within the bound on the rounding error.
"""

import math

import numpy as np

from solvers.svm.compiled import compiled, fma, from_bits32
from solvers.svm.gram import Gram, spans
from solvers.svm.points import Points
from solvers.svm.sources import DEAR, IN_CACHE, Computed

_TAYLOR = tuple(np.float32(math.log(2) ** k / math.factorial(k)) for k in range(6, -1, -1))
_LEAST = np.float32(-60)


@compiled
def _add_powers(exponents: np.ndarray, vector: np.ndarray, total: np.ndarray) -> None:
    """total += vector @ 2^exponents."""
    for i in range(len(vector)):
        row, weight = exponents[i], vector[i]
        for j in range(len(total)):
            x = row[j] if row[j] > _LEAST else _LEAST
            whole = np.rint(x)
            series = _TAYLOR[0]
            for coefficient in _TAYLOR[1:]:
                series = fma(series, x - whole, coefficient)
            total[j] = fma(weight, series * from_bits32(np.int32((np.int32(whole) + 127) << 23)), total[j])


class RoughProducts:
    """With u = √(γ / ln 2)·x, the kernel is 2 to the power ⟨(u, ‖u‖², 1), (2v, −1, −‖v‖²)⟩: one matrix product."""

    def __init__(self, gram: Gram, source: Computed) -> None:
        points, scale = source.right.take(gram.index), gram.kernel.gamma / math.log(2)
        self._places = np.empty(gram.index[-1] + 1, np.intp)
        self._places[gram.index] = np.arange(len(gram))
        self._points = np.ones((len(gram), points.data.shape[1] + 2), np.float32)
        np.multiply(points.data, math.sqrt(scale), out=self._points[:, :-2], casting="same_kind")
        self._points[:, -2] = scale * points.norms
        self.rounding = float(np.finfo(np.float32).eps) * (1 + 2 * scale * source.reach)

    @classmethod
    def of(cls, gram: Gram) -> "RoughProducts | None":
        source = gram.source
        if gram.kernel.name != "rbf" or gram.matrix is not None or not isinstance(source, Computed):
            return None
        usable = isinstance(source.right.data, np.ndarray) and not source.right.integral
        return cls(gram, source) if usable and gram.kernel.gamma * source.reach < 1e3 else None

    def product(self, gram: Gram, rows: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """As `gram.product`, for any part of the matrix that this was made from."""
        places, total = self._places[gram.index], np.zeros(len(rows), np.float32)
        for batch in spans(len(columns), 1024):
            self._add(gram, total, places[rows], places[columns[batch]], vector[batch].astype(np.float32))
        return total

    def _add(self, gram: Gram, total: np.ndarray, rows: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> None:
        movers = self._points.take(columns, axis=0)
        movers[:, :-2] *= 2
        movers[:, -2:] = -movers[:, :-3:-1]
        width = 512 if gram.source.cost >= DEAR else 128 * max(2, min(2 * IN_CACHE // len(columns) // 128, 16))

        def add(start: int) -> None:
            targets = self._points.take(rows[start : start + width], axis=0)
            _add_powers(movers @ targets.T, vector, total[start : start + width])

        gram.workers.map(add, range(0, len(rows), width))


class RoughDistances:
    """Distances from fixed points, centred and scaled to the unit ball, with inner products in float32."""

    def __init__(self, points: Points) -> None:
        self._centre = points.data.mean(axis=0)
        centred = Points.of(points.data - self._centre)
        self._unit = math.sqrt(centred.norms.max()) or 1.0
        self._points = self._rounded(centred)

    def _rounded(self, centred: Points) -> Points:
        data = np.multiply(
            centred.data, 1 / self._unit, out=np.empty(centred.data.shape, np.float32), casting="same_kind"
        )
        return Points(data, centred.norms / self._unit**2, self._unit)

    def error(self, gamma: float, lengths: np.ndarray | float = 1.0) -> np.ndarray:
        """A bound on the error of a kernel value, for points of these lengths in the unit.

        A sum of d products of rounded factors is off by at most (d + 2)·2⁻²⁴·‖x‖‖z‖, to first order (Higham, "Accuracy
        and Stability of Numerical Algorithms", 3.1), and exp has a slope of at most 1 on negative numbers.
        """
        share = (len(self._centre) + 4) * 2.0**-24
        return 2 * gamma * self._unit**2 * share / max(1 - share, 2.0**-24) * np.maximum(lengths, 1e-3) + 1e-12

    def against(self, points: Points, gamma: float) -> tuple[Computed, np.ndarray]:
        """The source for these points, and `error` for each."""
        rounded = self._rounded(Points.of(points.data - self._centre))
        errors = np.where(rounded.norms < 1e60, self.error(gamma, np.sqrt(rounded.norms)), np.inf)
        return Computed(rounded, self._points, distances=True), errors
