"""Interval arithmetic on float64, rounded outwards, so that every figure encloses its true value."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROUNDOFF = 2.0**-53
UNDERFLOW = 2.0**-1022


def roundings(count: float) -> float:
    """Bound the relative error of `count` roundings in any order (γ in Higham, Accuracy and Stability, §3.1).

    The spare hundredth covers the terms of second order and the rounding of the bound itself.
    """
    return 1.01 * count * ROUNDOFF


@dataclass(frozen=True)
class Interval:
    """A true value lies in [lo, hi]. Where neither `within` nor `exceeds` holds, the question is open."""

    lo: float
    hi: float

    def within(self, tol: float) -> bool:
        """The true value is certainly at most `tol`."""
        return self.hi <= tol

    def exceeds(self, tol: float) -> bool:
        """The true value is certainly above `tol`."""
        return self.lo > tol

    @property
    def mid(self) -> float:
        return self.lo / 2 + self.hi / 2

    def __contains__(self, value: Any) -> bool:
        return bool(self.lo <= value <= self.hi)

    def __str__(self) -> str:
        return f"[{self.lo:.6g}, {self.hi:.6g}]"


FAILED = Interval(math.inf, math.inf)
"""The figure of an answer that holds NaN or infinity: it exceeds every tolerance."""
UNKNOWN = Interval(0.0, math.inf)


def enclose(ball: Any) -> Interval:
    """The float interval around an arb ball."""
    return Intervals.of_balls([ball]).item()


@dataclass(frozen=True, eq=False)
class Intervals:
    """An array of intervals. Overflow gives NaN or infinite ends, which `item` reads as "unknown"."""

    lo: Array
    hi: Array

    # Makes NumPy hand `array * intervals` to the reflected operator.
    __array_ufunc__ = None

    @staticmethod
    def of(value: Any) -> "Intervals":
        """Floats, taken as exact."""
        if isinstance(value, Intervals):
            return value
        exact = np.asarray(value, dtype=float)
        return Intervals(exact, exact)

    @staticmethod
    def around(mid: Any, rad: Any) -> "Intervals":
        return _outwards(mid - rad, mid + rad)

    @staticmethod
    def of_balls(balls: Iterable[Any]) -> "Intervals":
        ends = np.array([_ends(ball) for ball in balls]).reshape(-1, 2)
        return Intervals(ends[:, 0], ends[:, 1])

    @property
    def mid(self) -> Array:
        return self.lo / 2 + self.hi / 2

    @property
    def rad(self) -> Array:
        return np.nextafter(np.maximum(self.hi - self.mid, self.mid - self.lo), np.inf)

    @property
    def magnitude(self) -> Array:
        return np.maximum(-self.lo, self.hi)

    def __getitem__(self, index: Any) -> "Intervals":
        return Intervals(self.lo[index], self.hi[index])

    def __neg__(self) -> "Intervals":
        return Intervals(-self.hi, -self.lo)

    def __abs__(self) -> "Intervals":
        return Intervals(np.maximum(np.maximum(self.lo, -self.hi), 0.0), self.magnitude)

    def __add__(self, other: Any) -> "Intervals":
        other = Intervals.of(other)
        return _outwards(self.lo + other.lo, self.hi + other.hi)

    def __sub__(self, other: Any) -> "Intervals":
        return self + -Intervals.of(other)

    def __rsub__(self, other: Any) -> "Intervals":
        return -self + other

    def __mul__(self, other: Any) -> "Intervals":
        other = Intervals.of(other)
        return _hull(self.lo * other.lo, self.lo * other.hi, self.hi * other.lo, self.hi * other.hi)

    def __truediv__(self, other: Any) -> "Intervals":
        other = Intervals.of(other)
        lo = np.where((other.lo > 0) | (other.hi < 0), other.lo, np.nan)
        return _hull(self.lo / lo, self.lo / other.hi, self.hi / lo, self.hi / other.hi)

    __radd__ = __add__
    __rmul__ = __mul__

    def maximum(self, other: Any) -> "Intervals":
        other = Intervals.of(other)
        return Intervals(np.maximum(self.lo, other.lo), np.maximum(self.hi, other.hi))

    def positive_part(self) -> "Intervals":
        return self.maximum(0.0)

    def max(self) -> "Intervals":
        return Intervals(self.lo.max(), self.hi.max())

    def sum(self) -> "Intervals":
        return _outwards(exact_sum(self.lo), exact_sum(self.hi))

    def item(self, least: float = -math.inf) -> Interval:
        """The one interval of this array, for a figure that is known to be at least `least`."""
        lo, hi = float(self.lo.item()), float(self.hi.item())
        return Interval(lo if lo > least else least, math.inf if math.isnan(hi) else max(hi, least))


def exact_sum(values: Array) -> float:
    """The sum, rounded once; NaN where it overflows."""
    try:
        return math.fsum(values.tolist())
    except (OverflowError, ValueError):
        return math.nan


def _ends(ball: Any) -> tuple[float, float]:
    lo, hi = float(ball.lower()), float(ball.upper())
    if math.isfinite(lo) and ball == lo:
        return lo, lo
    return math.nextafter(lo, -math.inf), math.nextafter(hi, math.inf)


def _outwards(lo: Any, hi: Any) -> Intervals:
    return Intervals(np.nextafter(lo, -np.inf), np.nextafter(hi, np.inf))


def _hull(a: Array, b: Array, c: Array, d: Array) -> Intervals:
    return _outwards(np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(np.maximum(a, b), np.maximum(c, d)))
