"""The compiled passes over the data, in double-double arithmetic.

A double-double number is a pair (high, low) of floats that stands for their exact sum, about 32 digits. Sums and
products of floats are split into such pairs without error (Ogita, Rump and Oishi, "Accurate sum and dot product",
2005). No loop here may be compiled with `fastmath`, which would simplify the error terms to zero. None
allocates, since numba would have to compile each of NumPy's constructors too.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from solvers.svm.compiled import compiled, fma

Array = NDArray[np.float64]

_WIDE, _ROWS, _STRIP = 1024, 16, 128
"""From this many columns, X is read in tiles of so many rows and columns, and not transposed."""


@register_jitable
def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum and its exact error, for floats or arrays (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@register_jitable
def _times(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    product = a * b
    return product, fma(a, b, -product) + (a * b_low + a_low * b)


@register_jitable
def _plus(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    total, error = two_sum(a, b)
    return total, a_low + (error + b_low)


@compiled
def _multiply(a: Array, b: Array, product: Array) -> None:
    for i in range(a.shape[1]):
        high, low = _times(a[0, i], a[1, i], b[0, i], b[1, i])
        product[0, i], product[1, i] = two_sum(high, low)


def multiply(a: Array, b: Array) -> Array:
    """The entrywise product of two double-double vectors, each held as two rows."""
    product = np.empty((2, a.shape[1]))
    _multiply(a, b, product)
    return product


def add(a: Array, b: Array) -> Array:
    """The entrywise sum of two double-double vectors, each held as two rows."""
    high, error = two_sum(a[0], b[0])
    return np.array(two_sum(high, error + (a[1] + b[1])))


def widen(values: Array) -> Array:
    """Floats as a double-double vector."""
    return np.array([values, np.zeros_like(values)])


def column_sums(X: Array, weights: Array, origin: Array) -> tuple[Array, Array]:
    """Σᵢ sᵢ(xᵢ − origin) and maxᵢ |xᵢ − origin|. A column with NaN or infinity gets a sum that is not finite."""
    high, low, reach = np.zeros((3, X.shape[1]))
    _column_sums(X, weights, origin, high, low, reach)
    with np.errstate(invalid="ignore", over="ignore"):
        return high + low, reach


@compiled
def _column_sums(X: Array, weights: Array, origin: Array, high: Array, low: Array, reach: Array) -> None:
    for i in range(X.shape[0]):
        row, weight = X[i], weights[i]
        for j in range(len(row)):
            shifted = row[j] - origin[j]
            high[j], error = two_sum(high[j], weight * shifted)
            low[j] += error
            reach[j] = abs(shifted) if abs(shifted) > reach[j] else reach[j]


@compiled
def standardise(X: Array, weights: Array, centre: Array, unit: Array, block: Array) -> None:
    """Fill `block` with the rows √sᵢ(xᵢ − centre)·unit."""
    high, low = centre[0], centre[1]
    for i in range(X.shape[0]):
        row, out, root = X[i], block[i], np.sqrt(weights[i])
        for j in range(X.shape[1]):
            out[j] = ((row[j] - high[j]) - low[j]) * unit[j] * root


def residual_moments(
    X: Array, X_low: Array, y: Array, weights: Array, centre: Array, unit: Array, w: Array, lanes: int
) -> Array:
    """Σᵢ sᵢrᵢ(aᵢ, 1) in double-double, where aᵢ = (xᵢ − centre)·unit and rᵢ = yᵢ − ⟨(aᵢ, 1), w⟩.

    `X_low` holds the low parts of X, or has no rows. Rows are taken `lanes` at a time and transposed, and every lane
    keeps sums of its own, so that each inner loop is entrywise and compiles to vector instructions.
    """
    moments = np.zeros((2, X.shape[1] + 1))
    if X.shape[1] >= _WIDE and X.flags.c_contiguous and not len(X_low):
        _wide_moments(X, y, weights, centre, unit, w, np.empty((2, _ROWS, _STRIP)), moments)
        return moments
    work = np.zeros((4, X.shape[1] + 1, lanes))
    work[0] = 1.0
    _residual_moments(X, X_low, y, weights, centre, unit, w, (*work,), (*np.empty((2, lanes)),), moments)
    return moments


@compiled
def _residual_moments(
    X: Array,
    X_low: Array,
    y: Array,
    weights: Array,
    centre: Array,
    unit: Array,
    w: Array,
    tables: tuple[Array, ...],
    residuals: tuple[Array, ...],
    moments: Array,
) -> None:
    (n, d), (a, a_low, sums, sums_low), (r, r_low) = X.shape, tables, residuals
    lanes = len(r)
    for start in range(0, n, lanes):
        count = lanes if lanes < n - start else n - start
        for k in range(count):
            r[k], r_low[k] = _plus(y[start + k], 0.0, -w[0, d], -w[1, d])
            for j in range(d):
                a[j, k] = X[start + k, j]
        for j in range(d):
            high, low = a[j], a_low[j]
            shift, shift_low, factor, slope, slope_low = -centre[0, j], -centre[1, j], unit[j], -w[0, j], -w[1, j]
            for k in range(count):
                low[k] = shift_low
            if len(X_low):
                for k in range(count):
                    low[k] += X_low[start + k, j]
            for k in range(count):
                entry, entry_low = two_sum(high[k], shift)
                entry, entry_low = two_sum(entry * factor, (entry_low + low[k]) * factor)
                high[k], low[k] = entry, entry_low
                term, term_low = _times(entry, entry_low, slope, slope_low)
                r[k], r_low[k] = _plus(r[k], r_low[k], term, term_low)
        for k in range(count):
            residual, residual_low = two_sum(r[k], r_low[k])
            r[k], r_low[k] = _times(residual, residual_low, weights[start + k], 0.0)
        for j in range(d + 1):
            high, low, total, total_low = a[j], a_low[j], sums[j], sums_low[j]
            for k in range(count):
                term, term_low = _times(high[k], low[k], r[k], r_low[k])
                total[k], total_low[k] = _plus(total[k], total_low[k], term, term_low)
    for j in range(d + 1):
        for k in range(lanes):
            moments[0, j], moments[1, j] = _plus(moments[0, j], moments[1, j], sums[j, k], sums_low[j, k])


@register_jitable
def _entry(value: float, centre: float, centre_low: float, unit: float) -> tuple[float, float]:
    high, low = two_sum(value, -centre)
    return two_sum(high * unit, (low - centre_low) * unit)


@compiled
def _wide_moments(
    X: Array, y: Array, weights: Array, centre: Array, unit: Array, w: Array, sums: Array, moments: Array
) -> None:
    """The same with a lane for each column of a tile. `sums` has room for one tile, and then holds its residuals."""
    n, d = X.shape
    for top in range(0, n, _ROWS):
        height = min(_ROWS, n - top)
        sums[:] = 0.0
        for left in range(0, d, _STRIP):
            mean, mean_low, units, slope, slope_low = (
                centre[0, left:],
                centre[1, left:],
                unit[left:],
                w[0, left:],
                w[1, left:],
            )
            for i in range(height):
                row, total, total_low = X[top + i, left : left + _STRIP], sums[0, i], sums[1, i]
                for j in range(len(row)):
                    entry, entry_low = _entry(row[j], mean[j], mean_low[j], units[j])
                    term, term_low = _times(entry, entry_low, slope[j], slope_low[j])
                    total[j], total_low[j] = _plus(total[j], total_low[j], term, term_low)
        for i in range(height):
            r, r_low = _plus(y[top + i], 0.0, -w[0, d], -w[1, d])
            for j in range(_STRIP):
                r, r_low = _plus(r, r_low, -sums[0, i, j], -sums[1, i, j])
            r, r_low = two_sum(r, r_low)
            sums[0, i, 0], sums[1, i, 0] = _times(r, r_low, weights[top + i], 0.0)
            moments[0, d], moments[1, d] = _plus(moments[0, d], moments[1, d], sums[0, i, 0], sums[1, i, 0])
        for left in range(0, d, _STRIP):
            mean, mean_low, units, total, total_low = (
                centre[0, left:],
                centre[1, left:],
                unit[left:],
                moments[0, left:],
                moments[1, left:],
            )
            for i in range(height):
                row, r, r_low = X[top + i, left : left + _STRIP], sums[0, i, 0], sums[1, i, 0]
                for j in range(len(row)):
                    entry, entry_low = _entry(row[j], mean[j], mean_low[j], units[j])
                    term, term_low = _times(entry, entry_low, r, r_low)
                    total[j], total_low[j] = _plus(total[j], total_low[j], term, term_low)
