"""Turn what callers pass into float64 arrays, or say what is wrong with it."""

import math
from typing import Any

import numpy as np

from verify.errors import InputError
from verify.problems.intervals import Array


def real_array(value: Any, name: str) -> Array:
    """Lists, frames, `np.matrix` and sparse matrices alike, as a plain float64 array."""
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        return array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from error


def matrix(value: Any, name: str) -> Array:
    """A finite matrix with a row for each point. A flat list is one feature."""
    array = real_array(value, name)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.size == 0:
        raise InputError(f"{name} must be a matrix with at least one row and one column; its shape is {array.shape}")
    return finite(array, name)


def vector(value: Any, length: int, name: str) -> Array:
    """`length` numbers, given flat, as a row or as a column. They need not be finite."""
    array = real_array(value, name)
    if array.size != length or array.squeeze().ndim > 1:
        raise InputError(f"{name} must hold {length} number{'s' * (length != 1)}; its shape is {array.shape}")
    return array.reshape(length)


def scalar(value: Any, name: str) -> float:
    return float(vector(value, 1, name)[0])


def non_negative(value: Any, name: str) -> float:
    number = scalar(value, name)
    if not 0 <= number < math.inf:
        raise InputError(f"{name} must be finite and not negative; it is {value}")
    return number


def whole(value: Any, name: str) -> int:
    number = non_negative(value, name)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number; it is {value}")
    return int(number)


def finite(array: Array, name: str) -> Array:
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"{name}{place.tolist()} is {array[tuple(place)]}; every entry must be finite")
    return array


def intercept(b: Any, allowed: bool) -> float:
    """An answer's b, which must be zero in a problem without an intercept."""
    value = scalar(b, "b")
    if value and math.isfinite(value) and not allowed:
        raise InputError(f"the problem has no intercept, but b is {value}")
    return value
