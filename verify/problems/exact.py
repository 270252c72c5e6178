"""Exact arithmetic on float64 data: conversions to python-flint, and matrix products without rounding."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat, nmod_mat

from verify.problems.intervals import Array

# A sum of 2^12 products of 20-bit integers stays under 2^53, so BLAS computes it exactly, in any order.
_BLOCK_ROWS = 2**12
_DIGIT_BITS = 20
# How many such sums an int64 can hold.
_SUMS_PER_WORD = 2**10
_PRIME = 2**61 - 1


def rational(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def rationals(values: Array) -> Array:
    """An object array of the same numbers as fmpq."""
    return np.asarray(np.frompyfunc(rational, 1, 1)(values))


def balls(values: Array) -> Array:
    """An object array of the same numbers as arb."""
    return np.asarray(np.frompyfunc(arb, 1, 1)(values))


def fraction(value: Any) -> Fraction:
    value = fmpq(value)
    return Fraction(int(value.p), int(value.q))


def nearest(value: Any) -> float:
    """The float nearest to a rational; infinite where it is out of range."""
    try:
        return int(value.numerator) / int(value.denominator)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def to_flint(array: Array, kind: Any = fmpq_mat) -> Any:
    """An object array as a flint matrix; a flat one becomes a column."""
    return kind(len(array), array.shape[1] if array.ndim == 2 else 1, array.ravel().tolist())


def from_flint(matrix: Any) -> Array:
    return np.array(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


def independent_columns(matrix: Array, at_most: int) -> list[int]:
    """A basis among the columns of a matrix of fmpq, whose rank is known to be `at_most`."""
    integers = to_flint(matrix).numer_denom()[0]
    # Columns that are independent modulo a prime are independent, and that is far quicker to find.
    echelon, rank = nmod_mat(integers, _PRIME).rref()
    if rank < min(at_most, len(matrix)):
        echelon, _, rank = integers.rref()
    return [next(j for j in range(k, len(matrix)) if echelon[k, j] != 0) for k in range(rank)]


def exact_product(left: Sequence[Array], right: Sequence[Array] | None = None) -> Array:
    """AᵀB as an object array of fmpq, where A is the arrays of `left` side by side, and B those of `right` or A.

    Each column is cut into 20-bit digits, whose products float64 holds exactly, so BLAS does the work (Ozaki, Ogita,
    Oishi and Rump, "Error-free transformations of matrix multiplication", 2012). Memory does not grow with the rows.
    """
    left_top = _exponents(left)
    right_top = left_top if right is None else _exponents(right)
    words: dict[int, Array] = {}
    carried: dict[int, Array] = {}
    sums = 0
    for start in range(0, len(left[0]), _BLOCK_ROWS):
        a = list(_digits(left, start, left_top))
        b = a if right is None else list(_digits(right, start, right_top))
        if sums + len(a) > _SUMS_PER_WORD:
            _carry(words, carried)
            sums = 0
        sums += len(a)
        for level, product in _digit_products(a, b):
            words[level] = words.get(level, 0) + product.astype(np.int64)
    _carry(words, carried)
    deepest = max(carried, default=0)
    total = np.zeros((len(left_top), len(right_top)), dtype=object)
    for level, word in carried.items():
        total += word << (_DIGIT_BITS * (deepest - level))
    return total * _powers_of_two(left_top - _DIGIT_BITS * deepest)[:, None] * _powers_of_two(right_top)


def _exponents(columns: Sequence[Array]) -> Array:
    """For each column, an e with every |entry| < 2^e."""
    return np.frexp(np.hstack([np.maximum(part.max(axis=0), -part.min(axis=0)) for part in columns]))[1]


def _digits(columns: Sequence[Array], start: int, top: Array) -> Iterator[tuple[int, Array]]:
    """Levels k and integer matrices Dₖ for one block of rows, which equals Σ Dₖ·2^(top − 20k)."""
    rest = np.column_stack([part[start : start + _BLOCK_ROWS] for part in columns])
    level = 0
    while rest.any():
        level += 1
        shift = _DIGIT_BITS * level - top
        digit = _scaled(rest, shift)
        np.trunc(digit, out=digit)
        if digit.any():
            rest -= _scaled(digit, -shift)
            yield level, digit


def _scaled(block: Array, shift: Array) -> Array:
    """block·2^shift. A product is several times faster than ldexp, but needs 2^shift to be a float."""
    return block * np.ldexp(1.0, shift) if np.abs(shift).max() < 1000 else np.ldexp(block, shift)


def _digit_products(a: list[tuple[int, Array]], b: list[tuple[int, Array]]) -> Iterator[tuple[int, Array]]:
    for i, (level, digit) in enumerate(a):
        for other_level, other in b[i:] if a is b else b:
            product = digit.T @ other
            yield level + other_level, product
            if a is b and other is not digit:
                yield level + other_level, product.T


def _carry(words: dict[int, Array], carried: dict[int, Array]) -> None:
    """Move the int64 sums into Python's unbounded integers."""
    while words:
        level, word = words.popitem()
        carried[level] = carried.get(level, 0) + word.astype(object)


def _powers_of_two(exponents: Array) -> Array:
    return np.array([fmpq(2) ** int(exponent) for exponent in exponents], dtype=object)
