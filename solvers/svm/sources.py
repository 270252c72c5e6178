"""Where distances and inner products come from: computed from points by BLAS, or looked up in a stored matrix.

Row and column numbers are always ascending and without repeats.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from solvers.svm import extended
from solvers.svm.compiled import compiled
from solvers.svm.kernels import CANCELLATION, Kernel

Matrix = Any
"""A C-ordered array or a CSR array of float64."""

_SPARSE_DENSITY = 0.03
"""Above this share of non-zeros, BLAS on a dense copy beats a sparse product."""


class Source(Protocol):
    reach: float
    """A bound on |⟨x, z⟩|."""
    cost: int
    """Multiplications for one entry."""

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A new array of the values that the kernel is a function of."""

    def precise_columns(self, rows: np.ndarray) -> Callable[[int], np.ndarray]:
        """A function that gives those values for one column, in double-double."""


def _read_only(array: np.ndarray) -> np.ndarray:
    """numba compiles once for writable arrays and again for others, so users' arrays always go in as read-only."""
    view = array.view()
    view.flags.writeable = False
    return view


@compiled
def _gather(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        row, target = matrix[rows[i]], out[i]
        for j in range(len(columns)):
            target[j] = row[np.uint64(columns[j])]


def gather(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """matrix[np.ix_(rows, columns)], several times faster and without the GIL."""
    out = np.empty((len(rows), len(columns)))
    _gather(_read_only(matrix), rows, columns, out)
    return out


class Stored:
    """Values held in a matrix. `origin` is where they came from, if that can give them more precisely."""

    cost = 1

    def __init__(self, matrix: np.ndarray, reach: float, origin: Source | None = None) -> None:
        self.matrix, self.reach, self._origin = matrix, reach, origin

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return gather(self.matrix, rows, columns)

    def precise_columns(self, rows: np.ndarray) -> Callable[[int], np.ndarray]:
        if self._origin is not None:
            return self._origin.precise_columns(rows)
        return lambda column: self.matrix[rows, column].astype(complex)


@dataclass(frozen=True)
class Points:
    data: Matrix
    norms: np.ndarray
    """Squared lengths."""

    @classmethod
    def of(cls, data: Matrix) -> "Points":
        with np.errstate(over="ignore"):
            norms = _squared_lengths(data)
        if not norms.max(initial=0.0) < 1e300:
            raise ValueError("X holds values so large that their squares overflow float64. Scale the features.")
        return cls(data, norms)

    def rows(self, index: np.ndarray) -> Matrix:
        consecutive = len(index) and index[-1] - index[0] == len(index) - 1
        return self.data[index[0] : index[-1] + 1] if consecutive else self.data[index]


def _squared_lengths(data: Matrix) -> np.ndarray:
    return data.multiply(data).sum(axis=1) if sparse.issparse(data) else np.vecdot(data, data)


@compiled
def _to_distances(products: np.ndarray, left: np.ndarray, right: np.ndarray, cancelled: np.ndarray) -> None:
    """‖x − z‖² = ‖x‖² + ‖z‖² − 2⟨x, z⟩ in place. Entries lost to cancellation become −1, counted by row."""
    for i in range(len(left)):
        row, norm, count = products[i], left[i], 0
        for j in range(len(right)):
            lengths = norm + right[j]
            distance = lengths - 2 * row[j]
            lost = distance < CANCELLATION * lengths
            row[j] = -1.0 if lost else distance
            count += lost
        cancelled[i] = count


@compiled
def _mend_distances(block: np.ndarray, left: np.ndarray, right: np.ndarray, cancelled: np.ndarray) -> None:
    for i in range(len(left)):
        if cancelled[i]:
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
        self.left, self.right, self._distances = left, right, distances
        self.reach = float(max(left.norms.max(initial=0.0), right.norms.max(initial=0.0)))
        self._sparse = sparse.issparse(right.data)
        self.cost = 8 + (right.data.nnz // max(len(right.norms), 1) if self._sparse else right.data.shape[1])

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left = self.left.rows(rows)
        # Given one array twice, NumPy computes half of the product.
        right = left if rows is columns and self.left is self.right else self.right.rows(columns)
        block = (left @ right.T).toarray(order="C") if self._sparse else left @ right.T
        if self._distances:
            cancelled = np.empty(len(rows), np.int64)
            _to_distances(block, self.left.norms[rows], self.right.norms[columns], cancelled)
            if not self._sparse:
                _mend_distances(block, left, right, cancelled)
            elif cancelled.any():
                lost = np.argwhere(block < 0)
                for i, j in (part.T for part in np.array_split(lost, 1 + len(lost) * self.cost // 2**20)):
                    block[i, j] = _squared_lengths(left[i] - right[j])
        return block

    def precise_columns(self, rows: np.ndarray) -> Callable[[int], np.ndarray]:
        left, right = self.left.rows(rows), self.right.data
        if self._distances:
            copies = len(rows) if self._sparse else 1
            return lambda column: _squared_lengths(left - right[np.full(copies, column)]).astype(complex)
        if self._sparse:
            features = left.T.tocsr()
            return lambda column: extended.combination(right[[column]].toarray()[0], features)
        features = np.ascontiguousarray(left.T)
        return lambda column: extended.combination(right[column], features)


@dataclass(frozen=True)
class Frame:
    """Coordinates in which kernels are cheaper and more accurate: large offsets and constant features are taken out.

    A feature is shifted only if all its values lie within a factor of two of each other. The subtraction is then exact
    (Sterbenz's lemma), and any other feature has an offset no larger than its range.
    """

    origin: np.ndarray
    varying: np.ndarray
    constant: np.ndarray
    dense: bool

    @classmethod
    def around(cls, X: Matrix, kernel: Kernel, budget: float) -> "Frame":
        if X.shape[0] == 0:
            low = high = np.zeros(X.shape[1])
        else:
            low, high = X.min(axis=0), X.max(axis=0)
        if sparse.issparse(low):
            low, high = low.toarray().ravel(), high.toarray().ravel()  # type: ignore[attr-defined]
        origin = np.zeros(X.shape[1])
        if kernel.shift_invariant:
            offset = ((low > 0) & (high / 2 <= low)) | ((high < 0) & (low / 2 >= high))
            origin[offset] = np.clip(low / 2 + high / 2, low, high)[offset]
        varies = (low != origin) | (high != origin)
        entries = X.shape[0] * int(varies.sum())
        dense = not sparse.issparse(X) or (X.nnz >= _SPARSE_DENSITY * entries and 8 * entries <= budget)
        return cls(origin, np.flatnonzero(varies), np.flatnonzero(~varies), dense)

    def place(self, X: Matrix, rows: np.ndarray) -> Points:
        """The given rows in this frame. One last coordinate holds the distance along all the constant features."""
        if sparse.issparse(X) or not self.dense:
            moved = sparse.csr_array(X[rows])
            if self.origin.any():
                moved = moved - sparse.csr_array(np.ones((len(rows), 1))) @ sparse.csr_array(self.origin[None])
            aside = np.sqrt(_squared_lengths(moved[:, self.constant]))
            data = sparse.hstack([moved[:, self.varying], sparse.csr_array(aside[:, None])], format="csr")
            return Points.of(data.toarray() if self.dense else sparse.csr_array(data))
        data = np.empty((len(rows), len(self.varying) + 1))
        _place(_read_only(X), rows, self.origin.copy(), self.varying.copy(), self.constant.copy(), data)
        return Points.of(data)


@compiled
def _place(
    X: np.ndarray, rows: np.ndarray, origin: np.ndarray, varying: np.ndarray, constant: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(rows)):
        row, target = X[rows[i]], out[i]
        for j in range(len(varying)):
            feature = np.uint64(varying[j])
            target[j] = row[feature] - origin[feature]
        aside = 0.0
        for j in range(len(constant)):
            difference = row[constant[j]] - origin[constant[j]]
            aside += difference * difference
        target[len(varying)] = np.sqrt(aside)
