"""The Gram matrix of a set of points, formed a tile at a time. Tiles do not depend on the number of threads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import linalg

from solvers.svm import extended
from solvers.svm.compiled import compiled
from solvers.svm.kernels import Kernel
from solvers.svm.sources import DEAR, IN_CACHE, Computed, Source, Stored, Strip, features_of, gather
from solvers.svm.workers import Workers

_TESTED_FOR_DEFINITENESS = 1000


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
    def dear(self) -> bool:
        """Whether an entry costs more to compute than to copy across the diagonal."""
        return self.matrix is None and self.source.cost >= DEAR

    @property
    def features(self) -> Computed | None:
        return features_of(self.kernel, self.source)

    @property
    def entries(self) -> np.ndarray:
        """All of K, formed now if need be."""
        matrix = self.formed().matrix
        assert matrix is not None
        return matrix

    def semidefinite(self) -> bool:
        """By the formula where there is one. The user's own matrix is tried on points spread over the training set."""
        if self.kernel.name != "precomputed":
            return not self.kernel.indefinite
        chosen = np.arange(0, len(self), -(-len(self) // _TESTED_FOR_DEFINITENESS))
        block = self.block(chosen, chosen)
        block[np.diag_indices(len(chosen))] += 1e-6 * self.source.reach + 1e-300
        return bool(linalg.lapack.dpotrf(block.T, overwrite_a=True, clean=False)[1] == 0)

    def part(self, chosen: np.ndarray) -> "Gram":
        matrix = None if self.matrix is None else gather(self.matrix, chosen, chosen, np.empty((len(chosen),) * 2))
        return Gram(self.kernel, self.source, self.index[chosen], self.workers, matrix)

    def holding(self, matrix: np.ndarray) -> "Gram":
        return Gram(self.kernel, self.source, self.index, self.workers, matrix)

    def _against(self, columns: np.ndarray) -> Strip:
        if self.matrix is not None:
            return Stored(self.matrix, math.inf).against(Kernel(), columns)
        strip = self.source.against(self.kernel, self.index[columns])
        return lambda rows, out: strip(self.index[rows], out)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._against(columns)(rows, np.empty((len(rows), len(columns))))

    def formed(self) -> "Gram":
        """With all entries in memory. Dear ones are computed on and above the diagonal only."""
        if self.matrix is not None:
            return self
        size = len(self)
        everything, matrix = np.arange(size), np.empty((size, size))
        if self.dear:
            parts = [everything[span] for span in spans(size, 512)]
            tiles = [*combinations(parts, 2), *zip(parts, parts, strict=True)]
            self.workers.map(lambda tile: place(matrix, self.block(*tile), int(tile[0][0]), int(tile[1][0])), tiles)
        else:
            strip = self._against(everything)
            self.workers.map(lambda span: strip(everything[span], matrix[span]), spans(size, max(IN_CACHE // size, 32)))
        return self.holding(matrix)

    def times(self, vector: np.ndarray) -> np.ndarray:
        support = np.flatnonzero(vector)
        return self.product(np.arange(len(self)), support, vector[support])

    def product(self, rows: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """K[rows][:, columns] @ vector."""
        if self.matrix is None and self.features is not None:
            return self.features.product(self.index[rows], self.index[columns], vector)
        total = np.zeros(len(rows))
        for batch in spans(len(columns), 1024):
            if self.matrix is not None:  # Along the stored rows, by symmetry.
                total += vector[batch] @ self.block(columns[batch], rows)
            else:
                self._add_product(total, rows, columns[batch], vector[batch])
        return total

    def _add_product(self, total: np.ndarray, rows: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> None:
        strip = self._against(columns)

        def add(span: slice) -> None:
            total[span] += strip(rows[span], np.empty((span.stop - span.start, len(columns)))) @ vector

        self.workers.map(add, spans(len(rows), 512 if self.dear else min(IN_CACHE // len(columns), 4096)))

    def columns(self) -> Callable[[int], np.ndarray]:
        """A function that gives one column."""
        if self.matrix is not None:
            return self.matrix.__getitem__
        strip = self._against(np.arange(len(self)))
        return lambda j: strip(np.array([j]), np.empty((1, len(self))))[0]

    def precise_columns(self) -> Callable[[int], np.ndarray]:
        """A function that gives one column in double-double."""
        column = self.source.precise_columns(self.index)
        return lambda j: self.kernel.apply_precisely(column(self.index[j]))
