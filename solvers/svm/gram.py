"""The Gram matrix of a set of points, formed a tile at a time. Tiles do not depend on the number of threads."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from solvers.svm import extended
from solvers.svm.compiled import compiled
from solvers.svm.kernels import Kernel
from solvers.svm.sources import Source, Stored
from solvers.svm.workers import Workers


def spans(length: int, longest: int) -> list[slice]:
    """Cut range(length) into the fewest nearly equal parts of at most `longest`."""
    count = -(-length // longest)
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


@compiled
def place(matrix: np.ndarray, tile: np.ndarray, top: int, left: int) -> None:
    """Copy a tile into a symmetric matrix, with its mirror image if it is off the diagonal."""
    height, width = tile.shape
    for i in range(height):
        source, target = tile[i], matrix[top + i, left : left + width]
        for j in range(width):
            target[j] = source[j]
    if top != left:
        for start in range(0, height, 64):
            strip = tile[start : start + 64]
            for j in range(width):
                target = matrix[left + j, top + start : top + height]
                for i in range(len(strip)):
                    target[i] = strip[i, j]


@dataclass(frozen=True)
class Gram:
    """K[i, j] = kernel(source[index[i], index[j]])."""

    kernel: Kernel
    source: Source
    index: np.ndarray
    workers: Workers
    matrix: np.ndarray | None = None
    """All of K, where it has been formed."""

    def __len__(self) -> int:
        return len(self.index)

    @property
    def rounding(self) -> float:
        """The size of the error in one entry. It is never zero, so it can stand in for a vanishing curvature."""
        return self.kernel.rounding(self.source.reach) or extended.EPS

    @property
    def _tile(self) -> int:
        """Cheap entries are bound by memory, and want a tile in cache; dear ones want BLAS at full speed."""
        return 320 if self.source.cost < 100 else 768

    def part(self, chosen: np.ndarray) -> "Gram":
        matrix = None if self.matrix is None else self.block(chosen, chosen)
        return replace(self, index=self.index[chosen], matrix=matrix)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.matrix is not None:
            return Stored(self.matrix, math.inf).block(rows, columns)
        left = self.index[rows]
        return self.kernel.apply(self.source.block(left, left if rows is columns else self.index[columns]))

    def formed(self) -> "Gram":
        """With all entries in memory, from the tiles on and above the diagonal."""
        if self.matrix is not None:
            return self
        everything = np.arange(len(self))
        parts = [everything[span] for span in spans(len(self), self._tile)]
        if len(parts) == 1:
            return replace(self, matrix=self.block(everything, everything))
        matrix = np.empty((len(self), len(self)))
        tiles = [(rows, columns) for k, rows in enumerate(parts) for columns in parts[k + 1 :]]
        tiles += [(rows, rows) for rows in parts]
        self.workers.map(lambda tile: place(matrix, self.block(*tile), int(tile[0][0]), int(tile[1][0])), tiles)
        return replace(self, matrix=matrix)

    def product(self, rows: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """K[rows][:, columns] @ vector."""
        if not len(rows) or not len(columns):
            return np.zeros(len(rows))
        batches = spans(len(columns), self._tile)

        def strip(span: slice) -> np.ndarray:
            return np.sum([vector[batch] @ self.block(columns[batch], rows[span]) for batch in batches], axis=0)

        width = max(self._tile, 320**2 // len(columns))
        return np.concatenate(self.workers.map(strip, spans(len(rows), width)))

    def precise_columns(self) -> Callable[[int], np.ndarray]:
        """A function that gives one column in double-double."""
        column = self.source.precise_columns(self.index)
        return lambda j: self.kernel.apply_precisely(column(self.index[j]))
