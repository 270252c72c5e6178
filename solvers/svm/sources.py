"""Where kernel values come from: computed from points by BLAS, or looked up in a stored matrix.

Row and column numbers are always ascending and without repeats.
"""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from scipy import sparse

from solvers.svm import extended
from solvers.svm.compiled import compiled, fma, read_only
from solvers.svm.kernels import CANCELLATION, Kernel, exp_negative
from solvers.svm.points import Points, squared_lengths

Strip = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Given rows and a contiguous array, fills the array with their kernel values against fixed columns, and returns it."""

DEAR = 64
"""From this many multiplications an entry, tiles are cut large, for BLAS."""
IN_CACHE = 80_000
"""The entries in a tile of cheaper values, which should stay in the core's own cache between passes."""


class Source(Protocol):
    reach: float
    """A bound on |⟨x, z⟩|."""
    cost: int
    """Multiplications for one entry."""

    def against(self, kernel: Kernel, columns: np.ndarray) -> Strip: ...

    def precise_columns(self, rows: np.ndarray) -> Callable[[int], np.ndarray]:
        """A function that gives one column of what the kernel is a function of, in double-double."""


@compiled
def _gather(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        row, target = matrix[rows[i]], out[i]
        for j in range(len(columns)):
            target[j] = row[np.uint64(columns[j])]


def gather(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> np.ndarray:
    """matrix[np.ix_(rows, columns)], several times faster and without the GIL."""
    _gather(read_only(matrix), rows, columns, out)
    return out


class Stored:
    """Distances, inner products or kernel values in a matrix. `origin` can give them more precisely."""

    cost = 1

    def __init__(self, matrix: np.ndarray, reach: float, origin: Source | None = None) -> None:
        self.matrix, self.reach, self._origin = matrix, reach, origin

    def against(self, kernel: Kernel, columns: np.ndarray) -> Strip:
        return lambda rows, out: kernel.apply(gather(self.matrix, rows, columns, out))

    def precise_columns(self, rows: np.ndarray) -> Callable[[int], np.ndarray]:
        if self._origin is not None:
            return self._origin.precise_columns(rows)
        return lambda column: self.matrix[rows, column].astype(complex)


@compiled
def _to_gaussian(products: np.ndarray, left: np.ndarray, right: np.ndarray, gamma: float) -> None:
    """exp(−γ(‖x‖² + ‖z‖² − 2⟨x, z⟩)) in place."""
    for i in range(len(left)):
        row, norm = products[i], left[i]
        for j in range(len(right)):
            distance = fma(-2.0, row[j], norm + right[j])
            row[j] = exp_negative(-gamma * (distance if distance > 0 else 0.0))


@compiled
def _to_distances(products: np.ndarray, left: np.ndarray, right: np.ndarray, unit: float, trusted: float) -> int:
    """The squared distances in place. Those below `trusted`·(‖x‖² + ‖z‖²) become −1, and are counted."""
    count = 0
    for i in range(len(left)):
        row, norm = products[i], left[i]
        for j in range(len(right)):
            lengths = norm + right[j]
            distance = lengths - 2 * row[j]
            lost = distance < trusted * lengths
            row[j] = -1.0 if lost else distance * (unit * unit)
            count += lost
    return count


@compiled
def _mend_distances(block: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for i in range(len(left)):
        for j in range(len(right)):
            if block[i, j] < 0:
                total = 0.0
                for k in range(left.shape[1]):
                    difference = left[i, k] - right[j, k]
                    total += difference * difference
                block[i, j] = total


class Computed:
    """Squared distances, or inner products, between the rows of `left` and those of `right`."""

    def __init__(self, left: Points, right: Points, distances: bool) -> None:
        if left.integral != right.integral:
            left, right = left.in_float64(), right.in_float64()
        self.left, self.right, self._distances = left, right, distances
        self.reach = float(max(left.norms.max(initial=0.0), right.norms.max(initial=0.0))) * right.unit**2
        self._sparse = sparse.issparse(right.data)
        self.cost = DEAR + right.data.nnz // max(len(right.norms), 1) if self._sparse else 8 + right.data.shape[1]

    def against(self, kernel: Kernel, columns: np.ndarray) -> Strip:
        right = self.right.take(columns)
        # With few features, the product is faster with the transpose laid out. Also, NumPy then takes no block for a
        # symmetric one, of which it would compute half and mirror it slowly.
        features = right.data.T.tocsr() if self._sparse else right.data.T.copy() if self.cost < 256 else right.data.T
        return partial(self._strip, kernel, right, features)

    def _strip(
        self, kernel: Kernel, right: Points, features: np.ndarray, rows: np.ndarray, out: np.ndarray
    ) -> np.ndarray:
        left = self.left.take(rows)
        if self._sparse:
            (left.data @ features).toarray(out=out)
        elif right.integral:
            out[:] = left.data @ features
        else:
            np.matmul(left.data, features, out=out)
        if not self._distances:
            return kernel.apply(out)
        norms = read_only(left.norms), read_only(right.norms)
        if kernel.name == "rbf" and (right.integral or 2 * kernel.gamma * self.reach * CANCELLATION <= 1):
            _to_gaussian(out, *norms, kernel.gamma * right.unit**2)
            return out
        if _to_distances(out, *norms, right.unit, 0.0 if right.integral else CANCELLATION):
            self._mend(out, left, right)
        return kernel.apply(out)

    def product(self, rows: np.ndarray, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The inner products times one vector, or times several as columns, without forming them."""
        left, right = self.left.data, self.right.data
        # Going through all the points is quicker than copying out many of them.
        if 4 * len(columns) > right.shape[0]:
            spread = np.zeros((right.shape[0], *vectors.shape[1:]))
            spread[columns] = vectors
            w = right.T @ spread
        else:
            w = right[columns].T @ vectors
        return (left @ w)[rows] if 4 * len(rows) > left.shape[0] else left[rows] @ w

    def precise_product(self, rows: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """The same for one vector, in double-double."""
        w, used = np.zeros((1, self.right.data.shape[1]), complex), np.flatnonzero(vector)
        extended.add_terms(w, np.zeros_like(used), vector[used], self.right.data, columns[used])
        features = self.left.take(rows).data.T
        return extended.combination(w[0], features.tocsr() if self._sparse else np.ascontiguousarray(features))

    def _mend(self, block: np.ndarray, left: Points, right: Points) -> None:
        """Take the distances that were lost to cancellation from the differences themselves."""
        if not self._sparse:
            _mend_distances(block, read_only(left.data), read_only(right.data))
            return
        lost = np.argwhere(block < 0)
        for i, j in (part.T for part in np.array_split(lost, 1 + len(lost) * self.cost // 2**20)):
            block[i, j] = squared_lengths(left.data[i] - right.data[j])

    def precise_columns(self, rows: np.ndarray) -> Callable[[int], np.ndarray]:
        left, right = self.left.take(rows).data, self.right.data
        if self.right.integral:
            norms, area = self.left.norms[rows], complex(self.right.unit**2)
            return lambda column: (norms + self.right.norms[column] - 2 * (left @ right[column])) * area
        if self._distances:
            copies = len(rows) if self._sparse else 1
            return lambda column: squared_lengths(left - right[np.full(copies, column)]).astype(complex)
        if self._sparse:
            features = left.T.tocsr()
            return lambda column: extended.combination(right[[column]].toarray()[0], features)
        features = np.ascontiguousarray(left.T)
        return lambda column: extended.combination(right[column], features)


def features_of(kernel: Kernel, source: Source) -> Computed | None:
    """The source, if the kernel values are the inner products of points that it holds."""
    return source if kernel.name == "linear" and isinstance(source, Computed) else None
