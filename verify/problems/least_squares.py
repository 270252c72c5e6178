"""Least squares and ridge, in exact rational arithmetic."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from verify.derivations import formulas
from verify.errors import InputError
from verify.problems import inputs
from verify.problems.exact import exact_product, from_flint, rational, rationals, to_flint
from verify.problems.intervals import Array

# Up to this many entries the derived formulas are evaluated directly; beyond, they are much slower than the moments.
_SMALL = 40
_POWER_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """Minimise ½‖Xw + b − y‖² + ½·penalty·‖w‖², where b = 0 unless `intercept`. The penalty is scikit-learn's alpha.

    With `degree`, X is one column x, and the design holds the exact powers x, x², …, not their float64 roundings.
    """

    X: Array
    y: Array
    intercept: bool = False
    penalty: float = 0.0
    degree: int | None = None

    def __post_init__(self) -> None:
        X = inputs.matrix(self.X, "X")
        object.__setattr__(self, "X", X)
        object.__setattr__(self, "y", inputs.finite(inputs.vector(self.y, len(X), "y"), "y"))
        object.__setattr__(self, "penalty", inputs.non_negative(self.penalty, "the penalty"))
        if self.degree is not None:
            object.__setattr__(self, "degree", inputs.whole(self.degree, "degree"))
            if X.shape[1] != 1:
                raise InputError(f"a polynomial takes one column x; X has {X.shape[1]}")

    @property
    def features(self) -> int:
        return self.X.shape[1] if self.degree is None else self.degree

    @property
    def wide(self) -> bool:
        return self.features > len(self.y)

    @cached_property
    def design(self) -> Array:
        """The design matrix, without a column of ones, as fmpq."""
        X = rationals(self.X)
        return X if self.degree is None else X ** np.arange(1, self.degree + 1).astype(object)

    @cached_property
    def moments(self) -> Array:
        """AᵀA for A = [design, 1, y], as fmpq."""
        if self.degree is not None:
            return _power_moments(self.X[:, 0], self.y, self.degree)
        return exact_product([self.X, np.ones((len(self.y), 1)), self.y[:, None]])

    @cached_property
    def squared_lengths(self) -> Array:
        """Of the columns of [design, 1, y]."""
        if not self.wide:
            return self.moments.diagonal()
        y = rationals(self.y)
        return np.append((self.design * self.design).sum(axis=0), [fmpq(len(y)), y @ y])

    def evaluate(self, w: Array, b: Any) -> tuple[Any, Array]:
        """The objective and its gradient in (w, b), for fmpq arguments."""
        small = len(self.y) * self.features <= _SMALL
        return self.evaluate_derived(w, b) if small else self.evaluate_moments(w, b)

    def evaluate_derived(self, w: Array, b: Any) -> tuple[Any, Array]:
        """By the derived formulas. The intercept is taken off y, and is the weight of a column of ones."""
        y, ridge = rationals(self.y), formulas.ridge()
        arguments = {"X": self.design, "y": y - b, "w": w, "penalty": rational(self.penalty)}
        ones = np.full((len(y), 1), fmpq(1))
        along_b = formulas.least_squares().gradient(X=ones, y=y - self.design @ w, w=np.array([b]))
        return ridge.objective(**arguments), np.append(ridge.gradient(**arguments), along_b)

    def evaluate_moments(self, w: Array, b: Any) -> tuple[Any, Array]:
        """From AᵀA·(w, b, −1). For a wide design the product is taken from the right, and AᵀA is never formed."""
        point, penalty = np.append(w, [b, fmpq(-1)]), rational(self.penalty)
        if self.wide:
            A = to_flint(np.column_stack([self.design, np.ones(len(self.y), dtype=object), rationals(self.y)]))
            products = from_flint(A.transpose() * (A * to_flint(point))).ravel()
        else:
            products = self.moments @ point
        return (point @ products + penalty * (w @ w)) / 2, products[:-1] + np.append(w * penalty, 0)


@dataclass(frozen=True, eq=False)
class Ridge(LeastSquares):
    """`LeastSquares` with a penalty of 1 by default."""

    penalty: float = 1.0


def _power_moments(x: Array, y: Array, degree: int) -> Array:
    """The moments of a polynomial design, from the sums Σxᵏ and Σxᵏy."""
    powers, weighted = [fmpq(0)] * (2 * degree + 1), [fmpq(0)] * (degree + 1)
    for start in range(0, len(x), _POWER_ROWS):
        (xs, x_unit), (ys, y_unit) = (_integers(values[start : start + _POWER_ROWS]) for values in (x, y))
        power = np.ones(len(xs), dtype=object)
        for k in range(2 * degree + 1):
            powers[k] += power.sum() * x_unit**k
            if k <= degree:
                weighted[k] += (power @ ys) * x_unit**k * y_unit
            power *= xs
    order = [*range(1, degree + 1), 0]
    rows = [[powers[j + k] for k in order] + [weighted[j]] for j in order]
    return np.array([*rows, [weighted[j] for j in order] + [exact_product([y[:, None]])[0, 0]]], dtype=object)


def _integers(values: Array) -> tuple[Array, Any]:
    """Python integers, and the power of two that they count."""
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    common = math.lcm(*{denominator for _, denominator in ratios})
    return np.array([top * (common // bottom) for top, bottom in ratios], dtype=object), fmpq(1, common)
