"""Points in the coordinates that make kernels cheapest and most accurate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from solvers.svm.compiled import compiled, read_only
from solvers.svm.extended import EPS
from solvers.svm.kernels import Kernel

Matrix = Any
"""A C-ordered array or a CSR array."""

_SPARSE_DENSITY, _LINEAR_DENSITY = 0.03, 0.15
"""Above this share of non-zeros, BLAS on a dense copy beats a sparse product. The linear kernel needs fewer."""
_LATTICE_FEATURES = 128
"""With fewer features than this, the inner products are too small a part of the work to look for a lattice."""
_FLOAT32_INTEGERS = 2.0**24


def squared_lengths(data: Matrix) -> np.ndarray:
    return data.multiply(data).sum(axis=1) if sparse.issparse(data) else np.vecdot(data, data)


@dataclass(frozen=True)
class Points:
    data: Matrix
    norms: np.ndarray
    """Squared lengths, in float64."""
    unit: float = 1.0
    """The length that 1 in `data` stands for."""

    @classmethod
    def of(cls, data: Matrix, norms: np.ndarray | None = None) -> "Points":
        with np.errstate(over="ignore"):
            norms = squared_lengths(data) if norms is None else norms
        if not norms.max(initial=0.0) < 1e300:
            raise ValueError("X holds values so large that their squares overflow float64. Scale the features.")
        return cls(data, norms)

    @property
    def integral(self) -> bool:
        """Whether the coordinates are integers in float32, small enough for every inner product to be exact."""
        return bool(self.data.dtype == np.float32)

    def take(self, index: np.ndarray) -> "Points":
        """`index` is ascending and without repeats."""
        if len(index) == len(self.norms):
            return self
        if len(index) and index[-1] - index[0] == len(index) - 1:
            run = slice(index[0], index[-1] + 1)
            return Points(self.data[run], self.norms[run], self.unit)
        data = self.data.take(index, axis=0) if isinstance(self.data, np.ndarray) else self.data[index]
        return Points(data, self.norms[index], self.unit)

    def in_float64(self) -> "Points":
        return Points(self.data * np.float64(self.unit), self.norms * self.unit**2) if self.integral else self


@dataclass(frozen=True)
class Frame:
    """Coordinates without large offsets and constant features.

    A feature is shifted only if all its values lie within a factor of two of each other. The subtraction is then exact
    (Sterbenz's lemma), and any other feature has an offset no larger than its range.
    """

    origin: np.ndarray
    varying: np.ndarray
    constant: np.ndarray
    dense: bool
    spacing: float = 0.0
    """If not 0, the points lie on a lattice with this spacing through the origin, as pixels and counts do."""
    blur: float = 0.0
    """How far from the lattice a value may be: the rounding error of one as large as the features' range."""

    @classmethod
    def around(cls, X: Matrix, shift: bool, density: float, budget: float) -> "Frame":
        if sparse.issparse(X):
            low, high, counts = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf), np.zeros(X.shape[1], int)
            _stored_ranges(read_only(X.indices), read_only(X.data), low, high, counts)
            gaps = counts < X.shape[0]
            low, high = np.where(gaps, np.minimum(low, 0.0), low), np.where(gaps, np.maximum(high, 0.0), high)
        else:
            low, high = X.min(axis=0), X.max(axis=0)
        origin = np.zeros(X.shape[1])
        if shift:
            offset = ((low > 0) & (high / 2 <= low)) | ((high < 0) & (low / 2 >= high))
            origin[offset] = np.clip(low / 2 + high / 2, low, high)[offset]
        varies = (low != origin) | (high != origin)
        entries = X.shape[0] * int(varies.sum())
        dense = not sparse.issparse(X) or (X.nnz >= density * entries and 8 * entries <= budget)
        return cls(origin, np.flatnonzero(varies), np.flatnonzero(~varies), dense)

    @classmethod
    def fitted(cls, X: Matrix, rows: np.ndarray, kernel: Kernel, budget: float, shift: bool) -> tuple["Frame", Points]:
        """The best frame for the given rows, and those rows in it. Without `shift`, no kernel value changes."""
        chosen = X if len(rows) == X.shape[0] else X[rows]
        density = _LINEAR_DENSITY if kernel.name == "linear" else _SPARSE_DENSITY
        frame = cls.around(chosen, kernel.shift_invariant if shift else kernel.name == "rbf", density, budget)
        if kernel.name == "rbf" and not sparse.issparse(X) and len(frame.varying) >= _LATTICE_FEATURES:
            for lattice in frame._likely_lattices(chosen):
                points = lattice._place_on_lattice(X, rows)
                if points is not None:
                    return lattice, points
        return frame, frame.place(X, rows)

    def _likely_lattices(self, X: np.ndarray) -> list["Frame"]:
        """Guesses from a few rows, centred on each feature's median or mid-range so that the integers are small."""
        sample = np.sort(X[:: -(-len(X) // 64)], axis=0)
        gaps = np.diff(sample, axis=0)
        least, widest = gaps.min(initial=np.inf, where=gaps > 0), (sample[-1] - sample[0]).max()
        if not 0 < widest < 4096 * least:
            return []
        spacing = float(widest / round(widest / least))
        middle = sample[0] + spacing * np.rint((sample[-1] - sample[0]) / spacing / 2)
        lattice = replace(self, spacing=spacing, blur=2 * EPS * float(widest))
        return [replace(lattice, origin=origin) for origin in (sample[len(sample) // 2], middle)]

    def _place_on_lattice(self, X: np.ndarray, rows: np.ndarray) -> Points | None:
        """None unless every coordinate is a lattice point to rounding error, and float32 is exact for all sums."""
        data, norms = np.empty((len(rows), len(self.varying) + 1), np.float32), np.empty(len(rows))
        if not _count_steps(
            read_only(X), rows, read_only(self.origin), read_only(self.varying), self.spacing, self.blur, data, norms
        ):
            return None
        return Points(data, norms, self.spacing)

    def place(self, X: Matrix, rows: np.ndarray) -> Points:
        """The given rows in this frame. One last coordinate holds the distance along all the constant features."""
        if sparse.issparse(X) or not self.dense:
            placed = self._place_sparsely(sparse.csr_array(X), rows)
            return replace(placed, data=placed.data.toarray()) if self.dense else placed
        points = self._place_on_lattice(X, rows) if self.spacing else None
        if points is not None:
            return points
        data = np.empty((len(rows), len(self.varying) + 1))
        _shift(read_only(X), rows, *map(read_only, (self.origin, self.varying, self.constant)), data)
        return Points.of(data)

    def _place_sparsely(self, X: sparse.csr_array, rows: np.ndarray) -> Points:
        if self.origin.any():
            X = X[rows] - sparse.csr_array(np.ones((len(rows), 1))) @ sparse.csr_array(self.origin[None])
            rows = np.arange(len(rows))
        room = int(np.diff(X.indptr)[rows].sum())
        kind = np.int32 if max(room, X.shape[1]) < 2**31 - 1 else np.int64
        places = np.full(X.shape[1], -1, kind)
        places[self.varying] = np.arange(len(self.varying))
        out, norms = (np.empty(room), np.empty(room, kind), np.zeros(len(rows) + 1, kind)), np.empty(len(rows))
        _renumber(*map(read_only, (X.data, X.indices, X.indptr)), rows, places, len(self.varying), *out, norms)
        return Points.of(sparse.csr_array(out, shape=(len(rows), len(self.varying) + 1)), norms)


@compiled
def _stored_ranges(
    columns: np.ndarray, values: np.ndarray, low: np.ndarray, high: np.ndarray, counts: np.ndarray
) -> None:
    for k in range(len(values)):
        j, value = np.uint64(columns[k]), values[k]
        low[j], high[j] = value if value < low[j] else low[j], value if value > high[j] else high[j]
        counts[j] += 1


@compiled
def _renumber(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    last: int,
    new_values: np.ndarray,
    new_columns: np.ndarray,
    new_starts: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Copy rows of a CSR matrix with each column at its place. The length along those that have none goes to `last`."""
    end = 0
    for i in range(len(rows)):
        norm, aside = 0.0, 0.0
        for k in range(np.uint64(starts[rows[i]]), np.uint64(starts[rows[i] + 1])):
            place, value = places[np.uint64(columns[k])], values[k]
            if place < 0:
                aside += value * value
            else:
                new_values[np.uint64(end)], new_columns[np.uint64(end)] = value, place
                norm += value * value
                end += 1
        if aside:
            new_values[end], new_columns[end] = np.sqrt(aside), last
            end += 1
        new_starts[i + 1], norms[i] = end, norm + aside


@compiled
def _shift(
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


@compiled
def _count_steps(
    X: np.ndarray,
    rows: np.ndarray,
    origin: np.ndarray,
    varying: np.ndarray,
    spacing: float,
    blur: float,
    out: np.ndarray,
    norms: np.ndarray,
) -> bool:
    """By Cauchy–Schwarz, no partial sum of an inner product exceeds the largest squared norm."""
    steps, inverse = np.empty(len(origin)), 1 / spacing
    for i in range(len(rows)):
        row, target, misses, norm = X[rows[i]], out[i], 0, np.int64(0)
        for j in range(len(row)):
            steps[j] = count = np.rint((row[j] - origin[j]) * inverse)
            misses += not (abs(row[j] - origin[j] - count * spacing) <= blur and abs(count) < 4096)
            norm += np.int64(count * count)
        if misses or norm >= _FLOAT32_INTEGERS:
            return False
        for j in range(len(varying)):
            target[j] = steps[np.uint64(varying[j])]
        target[len(varying)], norms[i] = 0.0, norm
    return True
