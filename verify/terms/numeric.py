"""Evaluate a term with NumPy, in float64 or in the number type of the arrays given (fractions, balls).

Sums are vectorised: inside k nested binders every value has k leading axes, one for each bound index, of length 1
where the value does not depend on that index.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import add, eq, le, lt, mul, ne
from typing import Any

import numpy as np

from verify.terms import claims as c
from verify.terms import nodes as t

Array = np.ndarray[Any, Any]
_COMPARISONS = {"=": eq, "!=": ne, "<=": le, "<": lt}


def evaluate(term: t.Term, values: Mapping[t.Var, Any]) -> Any:
    """The value of a term that holds no derivative. Sizes are read off the arrays' shapes."""
    arrays = {variable: np.asarray(value) for variable, value in values.items()}
    exact = next((array for array in arrays.values() if array.dtype == object and array.size), None)
    one = np.asarray(1.0) if exact is None else np.asarray(exact.flat[0] * 0 + 1, dtype=object)
    for variable, array in list(arrays.items()):
        _read_sizes(variable, array, arrays)
        if variable.kind == "real" and array.dtype != one.dtype:
            arrays[variable] = np.asarray(one * array.astype(one.dtype), dtype=one.dtype)
    return _Scope(arrays, one).value(term)[()]


def _read_sizes(variable: t.Var, array: Array, arrays: dict[t.Var, Array]) -> None:
    if array.ndim != len(variable.shape):
        raise ValueError(f"{variable.name} must have {len(variable.shape)} axes, not {array.ndim}")
    for size, length in zip(variable.shape, array.shape, strict=True):
        weights = t.affine(size)
        rest = length - weights.pop(None, 0)
        if len(weights) > 1:
            continue
        for symbol, weight in weights.items():
            if isinstance(symbol, t.Var):
                rest -= weight * int(arrays.setdefault(symbol, np.asarray(int(rest / weight))))
        if rest:
            raise ValueError(f"the shape {array.shape} of {variable.name} does not fit the other arguments")


@dataclass(frozen=True)
class _Scope:
    arrays: Mapping[t.Var, Array]
    one: Array
    depth: int = 0

    def value(self, term: t.Term) -> Array:
        array = np.asarray(self._value(term), dtype=self.one.dtype)
        return array.reshape((1,) * (self.depth + len(term.shape) - array.ndim) + array.shape)

    def whole(self, term: t.Term) -> Array:
        """A size, an index or a whole exponent."""
        if isinstance(term, t.Var) and term not in self.arrays:
            raise ValueError(f"no value was given for {term.name}")
        counts = {v: a.astype(float) for v, a in self.arrays.items() if v.kind != "real"}
        return np.rint(_Scope(counts, np.asarray(1.0), self.depth).value(term)).astype(int)

    def lengths(self, shape: t.Shape) -> tuple[int, ...]:
        return tuple(self.whole(size).item() for size in shape)

    def spread(self, term: t.Term, rank: int) -> Array:
        """The value with axes of length 1 added at the end, so that a scalar broadcasts."""
        return self.value(term)[(..., *(None,) * (rank - len(term.shape)))]

    def inside(self, index: t.Var, first: int, last: int) -> "_Scope":
        arrays = {v: np.expand_dims(a, a.ndim - len(v.shape)) for v, a in self.arrays.items()}
        return replace(self, arrays=arrays | {index: np.arange(first, last + 1)}, depth=self.depth + 1)

    def _value(self, term: t.Term) -> Any:
        value, rank = self.value, len(term.shape)
        match term:
            case t.Num(number):
                return self.one * number.numerator / number.denominator
            case t.Pi():
                return np.pi
            case t.Var() if term not in self.arrays:
                raise ValueError(f"no value was given for {term.name}")
            case t.Var():
                array = self.arrays[term]
                return array if term.kind == "real" else self.one * array.astype(self.one.dtype)
            case t.Add(terms):
                return reduce(add, map(value, terms))
            case t.Mul(factors):
                return reduce(mul, (self.spread(factor, rank) for factor in factors))
            case t.Pow(base, exponent):
                return self._power(base, exponent)
            case t.Apply(function, argument):
                return getattr(np, function)(value(argument))
            case t.Extreme(which, terms):
                return reduce(lambda a, b: _extreme(which, a, b), (self.spread(part, rank) for part in terms))
            case t.MatMul(left, right):
                rows = value(left) if len(left.shape) == 2 else value(left)[..., None, :]
                product = rows @ self.spread(right, 2)
                product = product if len(right.shape) == 2 else product[..., 0]
                return product if len(left.shape) == 2 else product.squeeze(self.depth)
            case t.Outer(left, right):
                return value(left)[..., None] * value(right)[..., None, :]
            case t.Transpose(matrix):
                return np.swapaxes(value(matrix), -1, -2)
            case t.Inverse(matrix):
                return np.linalg.inv(value(matrix))
            case t.Det(matrix):
                return np.linalg.det(value(matrix))
            case t.Trace(matrix):
                return np.trace(value(matrix), axis1=-2, axis2=-1)
            case t.Norm(argument, "2"):
                return np.sqrt(self._squares(argument))
            case t.Norm(argument, order):
                return (np.sum if order == "1" else np.max)(abs(self._entries(argument)), axis=-1)
            case t.Identity(size):
                return self.one * np.eye(self.whole(size).item(), dtype=self.one.dtype)
            case t.Fill(scalar, sizes):
                return self.spread(scalar, rank) * np.ones(self.lengths(sizes), dtype=self.one.dtype)
            case t.Diag(vector):
                return value(vector)[..., None] * value(t.Identity(vector.shape[0]))
            case t.Entry(tensor, indices):
                array = value(tensor)
                batch = np.ix_(*map(range, array.shape[: self.depth]))
                # Clipped, since both branches of a case are evaluated, and all terms of a triangular sum.
                spots = zip(indices, array.shape[self.depth :], strict=False)
                return array[(*batch, *(np.clip(self.whole(i) - 1, -length, length - 1) for i, length in spots))]
            case t.Reduce():
                return self._reduce(term)
            case t.Build(index, size, body):
                inner = self.inside(index, 1, self.whole(size).item())
                return inner.value(body) + 0 * inner.spread(index, rank - 1)
            case t.Stack(items):
                return np.stack(np.broadcast_arrays(*map(value, items)), axis=self.depth)
            case t.Concat(blocks):
                arrays = [value(block) for block in blocks]
                lead = np.broadcast_shapes(*(array.shape[: self.depth] for array in arrays))
                return np.concatenate([np.broadcast_to(a, lead + a.shape[self.depth :]) for a in arrays], self.depth)
            case t.If(condition, then, otherwise):
                with np.errstate(all="ignore"):
                    return np.where(self._holds(condition)[(..., *(None,) * rank)], value(then), value(otherwise))
            case t.At(body, variable, point):
                return replace(self, arrays={**self.arrays, variable: value(point)}).value(body)
        raise ValueError(f"{getattr(term, 'name', 'a derivative')} has no formula to evaluate")

    def _entries(self, term: t.Term) -> Array:
        array = self.value(term)
        return array.reshape((*array.shape[: self.depth], -1))

    def _squares(self, term: t.Term) -> Array:
        entries = self._entries(term)
        return np.asarray((entries * entries).sum(-1), dtype=self.one.dtype)

    def _power(self, base: t.Term, exponent: t.Term) -> Any:
        if isinstance(exponent, t.Num) and exponent.value.denominator == 1:
            power = int(exponent.value)
            if isinstance(base, t.Norm) and base.order == "2" and power % 2 == 0:
                return _whole_power(self._squares(base.argument), power // 2)
            return _whole_power(self.value(base), power)
        if isinstance(exponent, t.Var) and exponent.kind != "real":
            return _whole_power(self.value(base), self.whole(exponent)[(..., *(None,) * len(base.shape))])
        return self.value(base) ** self.spread(exponent, len(base.shape))

    def _reduce(self, term: t.Reduce) -> Any:
        low, high = self.whole(term.low), self.whole(term.high)
        inner = self.inside(term.index, int(low.min()), int(high.max()))
        index = inner.whole(term.index)
        wanted = ((low[..., None] <= index) & (index <= high[..., None]))[(..., *(None,) * len(term.shape))]
        neutral = {"sum": 0, "prod": 1, "max": -np.inf, "min": np.inf}[term.operation]
        return getattr(np, term.operation)(np.where(wanted, inner.value(term.body), neutral), axis=self.depth)

    def _holds(self, prop: c.Prop) -> Array:
        match prop:
            case c.Relation(sign, left, right):
                entries = _COMPARISONS[sign](self._entries(left), self._entries(right))
                return np.asarray(entries.any(-1) if sign == "!=" else entries.all(-1))
            case c.And(parts) | c.Or(parts):
                join = np.logical_and if isinstance(prop, c.And) else np.logical_or
                return np.asarray(reduce(join, map(self._holds, parts)))
        raise ValueError("a case has a condition that is not a comparison")


def _whole_power(base: Array, exponent: Any) -> Any:
    return _by_products(base, exponent) if base.dtype == object else base**exponent


# python-flint gives NaN for a power of a ball that holds zero, but not for a product.
_by_products = np.frompyfunc(lambda base, power: reduce(mul, [base] * power) if power > 0 else base**power, 2, 1)


def _extreme(which: str, first: Array, second: Array) -> Any:
    if np.asarray(first).dtype != object:
        return np.maximum(first, second) if which == "max" else np.minimum(first, second)
    # No comparison is made, so this also encloses the answer for balls that overlap.
    return (first + second + (1 if which == "max" else -1) * abs(first - second)) / 2
