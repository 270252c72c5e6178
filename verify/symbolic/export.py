"""Terms as SymPy expressions, for users. No proof depends on this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import count
from operator import add, mul
from typing import Any

from verify import terms as t
from verify.errors import InputError
from verify.symbolic.derivatives import derive


def to_sympy(term: t.Term) -> Any:
    """A matrix expression where SymPy has one, with vectors as columns; otherwise entries, in `Sum`s.

    A vector or matrix that is known only by its entries becomes a `FunctionMatrix`. Names are never parsed.
    """
    if any(isinstance(part, t.Derivative) for part in t.descendants(term)):
        derived = derive(term)
        if derived is None:
            raise InputError("this derivative could not be worked out")
        term = derived
    if len(term.shape) > 2:
        raise InputError("SymPy has no expression for a tensor of symbolic size with more than two axes")
    return _Exporter({}, count(1)).whole(term)


class _Exporter:
    """Counts entries from 0, as SymPy's matrices do, while the indices of sums keep their values."""

    def __init__(self, indices: Mapping[t.Var, Any], numbers: Iterator[int]) -> None:
        import sympy  # It takes a second to load, and most proofs do without it.

        self.sympy, self.indices, self.numbers = sympy, indices, numbers

    def bound(self, letter: str) -> Any:
        """A new index, which also prints unlike every other."""
        return self.sympy.Dummy(f"{letter}{next(self.numbers)}", integer=True)

    def shape(self, term: t.Term) -> list[Any]:
        return [*map(self.whole, term.shape), 1][:2]

    def whole(self, term: t.Term) -> Any:
        sympy, whole = self.sympy, self.whole
        if not term.shape:
            return self.entry(term, ())
        match term:
            case t.Var(name):
                return sympy.MatrixSymbol(sympy.Symbol(name), *self.shape(term))
            case t.Add(parts):
                return reduce(add, map(whole, parts))
            case t.Mul(parts):
                tensors = [whole(part) for part in parts if part.shape]
                return reduce(
                    mul, [*(whole(part) for part in parts if not part.shape), sympy.hadamard_product(*tensors)]
                )
            case t.MatMul(left, right):
                return whole(left) * whole(right) if len(left.shape) == 2 else whole(right).T * whole(left)
            case t.Outer(left, right):
                return whole(left) * whole(right).T
            case t.Transpose(matrix):
                return whole(matrix).T
            case t.Inverse(matrix):
                return sympy.Inverse(whole(matrix))
            case t.Identity(size):
                return sympy.Identity(whole(size))
            case t.Fill(value):
                return (
                    whole(value) * sympy.OneMatrix(*self.shape(term))
                    if whole(value)
                    else sympy.ZeroMatrix(*self.shape(term))
                )
            case t.Diag(vector):
                return sympy.DiagMatrix(whole(vector))
            case t.Stack(items) if all(isinstance(size, t.Num) for size in term.shape):
                columns = range(int(self.shape(term)[1]))
                return sympy.ImmutableMatrix(
                    [[self.entry(row, (n,) * len(row.shape)) for n in columns] for row in items]
                )
        at = (self.bound("i"), self.bound("j"))
        return sympy.FunctionMatrix(*self.shape(term), sympy.Lambda(at, self.entry(term, at[: len(term.shape)])))

    def entry(self, term: t.Term, at: tuple[Any, ...]) -> Any:
        sympy, whole = self.sympy, self.whole

        def each(parts: tuple[t.Term, ...]) -> list[Any]:
            return [self.entry(part, at if part.shape else ()) for part in parts]

        match term:
            case t.Num(value):
                return sympy.Rational(value.numerator, value.denominator)
            case t.Pi():
                return sympy.pi
            case t.Var(name, (), kind):
                known = {
                    "real": {"real": True},
                    "size": {"integer": True, "positive": True},
                    "index": {"integer": True},
                }
                return self.indices[term] if term in self.indices else sympy.Symbol(name, **known[kind])
            case t.Var(name) if len(at) > 2:
                return sympy.IndexedBase(sympy.Symbol(name))[at]
            case t.Add(parts):
                return sympy.Add(*each(parts))
            case t.Mul(parts):
                return sympy.Mul(*each(parts))
            case t.Pow(base, exponent):
                return self.entry(base, at) ** whole(exponent)
            case t.Apply(function, argument):
                return getattr(sympy, "Abs" if function == "abs" else function)(self.entry(argument, at))
            case t.Extreme(which, parts):
                return (sympy.Max if which == "max" else sympy.Min)(*each(parts))
            case t.MatMul(left, right):
                k, split = self.bound("k"), len(left.shape) - 1
                summand = self.entry(left, (*at[:split], k)) * self.entry(right, (k, *at[split:]))
                return sympy.Sum(summand, (k, 0, whole(right.shape[0]) - 1))
            case t.Outer(left, right):
                return self.entry(left, at[:1]) * self.entry(right, at[1:])
            case t.Transpose(matrix):
                return self.entry(matrix, at[::-1])
            case t.Trace(matrix):
                return sympy.Trace(whole(matrix))
            case t.Det(matrix):
                return sympy.Determinant(whole(matrix))
            case t.Norm(argument, "1" | "2" as order):
                keys = tuple(self.bound("k") for _ in argument.shape)
                total = self.entry(argument, keys) ** 2 if order == "2" else sympy.Abs(self.entry(argument, keys))
                for key, size in zip(keys, argument.shape, strict=True):
                    total = sympy.Sum(total, (key, 0, whole(size) - 1))
                return sympy.sqrt(total) if order == "2" else total
            case t.Identity():
                return sympy.KroneckerDelta(*at)
            case t.Fill(value):
                return whole(value)
            case t.Diag(vector):
                return sympy.KroneckerDelta(*at) * self.entry(vector, at[:1])
            case t.Entry(tensor, indices):
                return self.entry(tensor, (*(whole(index) - 1 for index in indices), *at))
            case t.Reduce("sum" | "prod" as operation, index, low, high, body):
                key = self.bound(index.name)
                inner = _Exporter({**self.indices, index: key}, self.numbers).entry(body, at)
                return (sympy.Sum if operation == "sum" else sympy.Product)(inner, (key, whole(low), whole(high)))
            case t.Build(index, _, body):
                return _Exporter({**self.indices, index: at[0] + 1}, self.numbers).entry(body, at[1:])
            case t.Stack(items):
                return sympy.Add(
                    *(sympy.KroneckerDelta(at[0], n) * self.entry(item, at[1:]) for n, item in enumerate(items))
                )
            case t.Concat((first, *others)):
                size, upper = whole(first.shape[0]), self.entry(first, at)
                lower = self.entry(t.Concat(tuple(others)), (at[0] - size, *at[1:])) if others else upper
                return sympy.Piecewise((upper, at[0] < size), (lower, True))
            case t.If(condition, then, otherwise):
                return sympy.Piecewise((self.entry(then, at), self.truth(condition)), (self.entry(otherwise, at), True))
            case t.At(body, variable, value):
                return self.entry(t.substitute(body, {variable: value}), at)
            case t.Call(name, arguments) if not at:
                return sympy.Function(name)(*map(whole, arguments))
            case t.Var() | t.Inverse():
                return sympy.matrices.expressions.matexpr.MatrixElement(whole(term), *(*at, 0)[:2])
        raise InputError(f"SymPy has no expression for this {type(term).__name__}")

    def truth(self, prop: t.Prop) -> Any:
        sympy = self.sympy
        if isinstance(prop, t.And | t.Or):
            return (sympy.And if isinstance(prop, t.And) else sympy.Or)(*map(self.truth, prop.parts))
        if not isinstance(prop, t.Relation) or prop.left.shape:
            raise InputError("SymPy has no expression for this condition")
        relation = {"=": sympy.Eq, "!=": sympy.Ne, "<=": sympy.Le, "<": sympy.Lt}[prop.sign]
        return relation(self.whole(prop.left), self.whole(prop.right))
