"""Numbers that are exact while they are rational, and balls after that. What is undefined is a ball of NaN."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, fmpq

Number = Any
"""An `fmpq` or an `arb`. A comparison of balls is true only if it holds for all their points."""

ZERO, ONE = fmpq(0), fmpq(1)
UNDEFINED = arb("nan")

exact = np.frompyfunc(lambda value: fmpq(*float(value).as_integer_ratio()), 1, 1)


def as_float(number: Number) -> float:
    """The nearest, or infinity beyond the range of float64."""
    return float(arb(number))


def is_whole(number: Number) -> bool:
    return isinstance(number, fmpq) and number.q == 1


def largest(numbers: Sequence[Number]) -> Number:
    if all(isinstance(number, fmpq) for number in numbers):
        return max(numbers)
    # No comparison is made, so this also encloses the answer for balls that overlap.
    return reduce(lambda a, b: (a + b + abs(a - b)) / 2, numbers)


def power(base: Number, exponent: Number) -> Number:
    if base == 0:
        return ONE if exponent == 0 else ZERO if exponent > 0 else UNDEFINED
    if is_whole(exponent) and isinstance(base, arb) and 0 < exponent <= 8:
        # python-flint gives NaN for a power of a ball that holds zero, but not for a product.
        return reduce(lambda product, _: product * base, range(int(exponent.p)), arb(1))
    return base ** int(exponent.p) if is_whole(exponent) else arb(base) ** arb(exponent)


def apply(function: str, number: Number) -> Number:
    if function == "abs":
        return abs(number)
    if function == "sign":
        return ONE if number > 0 else -ONE if number < 0 else ZERO if number == 0 else arb(0, 1)
    return getattr(arb(number), function)()
