"""Double-double arithmetic: about 32 digits from pairs of floats (Dekker, 1971).

A number is stored as a complex, with its leading float in the real part and the remainder in the imaginary part, so
NumPy can hold, index and negate arrays of them. Sums and products must go through the functions here.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from solvers.svm.compiled import compiled, fma

EPS = float(np.finfo(np.float64).eps)


@compiled
def add(a: complex, b: complex) -> complex:
    """a + b, with an error of about EPS²·(|a| + |b|)."""
    total = a.real + b.real
    share = total - a.real
    rest = (a.real - (total - share)) + (b.real - share) + (a.imag + b.imag)
    lead = total + rest
    return complex(lead, rest - (lead - total))


@compiled
def multiply(a: complex, b: complex) -> complex:
    product = a.real * b.real
    rest = fma(a.real, b.imag, fma(a.imag, b.real, fma(a.real, b.real, -product)))
    lead = product + rest
    return complex(lead, rest - (lead - product))


@compiled
def divide(a: complex, b: complex) -> complex:
    first = complex(a.real / b.real, 0.0)
    return add(first, complex(add(a, -multiply(first, b)).real / b.real, 0.0))


@compiled
def root(a: complex) -> complex:
    first = complex(math.sqrt(a.real), 0.0)
    return add(first, complex(add(a, -multiply(first, first)).real / (2 * first.real), 0.0))


@compiled
def add_multiple(total: np.ndarray, factor: complex, row: np.ndarray) -> None:
    """total += factor·row."""
    for k in range(len(total)):
        total[k] = add(total[k], multiply(factor, row[k]))


@compiled
def add_rows(total: np.ndarray, factors: np.ndarray, matrix: np.ndarray, rows: np.ndarray) -> None:
    """total += Σₖ factors[k]·matrix[rows[k]]."""
    for k in range(len(rows)):
        add_multiple(total, factors[k], matrix[rows[k]])


@compiled
def _add_dense_terms(
    totals: np.ndarray, places: np.ndarray, factors: np.ndarray, rows: np.ndarray, matrix: np.ndarray
) -> None:
    for term in range(len(rows)):
        total, factor, row = totals[places[term]], factors[term], matrix[rows[term]]
        for k in range(len(total)):
            total[k] = add(total[k], multiply(factor, complex(row[k], 0.0)))


@compiled
def _add_sparse_terms(
    totals: np.ndarray,
    places: np.ndarray,
    factors: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for term in range(len(rows)):
        total = totals[places[term]]
        for k in range(starts[rows[term]], starts[rows[term] + 1]):
            total[columns[k]] = add(total[columns[k]], multiply(factors[term], complex(values[k], 0.0)))


def add_terms(totals: np.ndarray, places: np.ndarray, factors: np.ndarray, matrix: Any, rows: np.ndarray) -> None:
    """totals[places[k]] += factors[k]·matrix[rows[k]] for each k, with a dense or CSR matrix of floats."""
    terms = totals, places, factors.astype(complex), np.ascontiguousarray(rows)
    if sparse.issparse(matrix):
        _add_sparse_terms(*terms, matrix.indptr, matrix.indices, matrix.data)
    else:
        _add_dense_terms(*terms, matrix)


def combination(factors: np.ndarray, matrix: Any) -> np.ndarray:
    """factors @ matrix."""
    total, used = np.zeros((1, matrix.shape[1]), complex), np.flatnonzero(factors)
    add_terms(total, np.zeros_like(used), factors[used], matrix, used)
    return total[0]


@compiled
def raise_affine(values: np.ndarray, slope: float, offset: float, degree: int) -> None:
    """Replace each v by (slope·v + offset)^degree."""
    for k in range(len(values)):
        base = add(multiply(complex(slope, 0.0), values[k]), complex(offset, 0.0))
        values[k] = 1.0
        for _ in range(degree):
            values[k] = multiply(values[k], base)
