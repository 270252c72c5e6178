"""Powers, and the functions that are known by name."""

from dataclasses import replace
from functools import reduce
from typing import Any

from verify import terms as t
from verify.notes.inference import values as v
from verify.notes.inference.choices import Clash, Unsupported
from verify.notes.inference.reader import Reader
from verify.notes.inference.sizes import Later, Size
from verify.notes.inference.values import Value
from verify.notes.notation.atoms import Unread

_HIGHEST_MATRIX_POWER = 8


def _exp(x: t.Term) -> t.Term:
    return t.Apply("exp", x)


def _plus(constant: int, x: t.Term) -> t.Term:
    return (t.Fill(t.as_term(constant), x.shape) if x.shape else t.as_term(constant)) + x


_ENTRYWISE: dict[str, Any] = {
    **{name: lambda x, name=name: t.Apply(name, x) for name in ("exp", "log", "tanh", "sin", "cos", "abs", "sign")},
    "ln": lambda x: t.Apply("log", x),
    "sgn": lambda x: t.Apply("sign", x),
    "tan": lambda x: t.Apply("sin", x) / t.Apply("cos", x),
    "sinh": lambda x: (_exp(x) - _exp(-x)) / 2,
    "cosh": lambda x: (_exp(x) + _exp(-x)) / 2,
    "sech": lambda x: 2 / (_exp(x) + _exp(-x)),
    "sigmoid": lambda x: _plus(1, _exp(-x)) ** -1,
    "softplus": lambda x: t.Apply("log", _plus(1, _exp(x))),
    "logit": lambda x: t.Apply("log", x / _plus(1, -x)),
    "relu": lambda x: t.Extreme("max", (t.as_term(0), x)),
}


def applied(r: Reader, name: str, argument: Value) -> Value:
    if name in _ENTRYWISE:
        if argument.rank == 2:
            r.doubts.append(f"{name} of a matrix may not be meant entry by entry")
        r.chooser.strain(0 if argument.declared and argument.rank == 1 else 0.75 * argument.rank)
        return argument.with_plan(_ENTRYWISE[name], argument.plan)
    if name in ("tr", "trace", "det"):
        if not argument.rank:
            r.chooser.strain(1.0)
            return argument
        matrix = v.square(argument, "a determinant" if name == "det" else "a trace")
        return Value(Later(t.Det if name == "det" else t.Trace, matrix.plan))
    if name == "vec" and argument.rank == 2 and not r.scope.conventions.vec_by_rows:
        return Value(Later(t.Vec, argument.plan), (_times(r, *argument.sizes),))
    if name not in ("diag", "softmax"):
        raise Unread(f"the function {name} is not supported")
    index = r.bound_variable("k")
    if name == "diag" and argument.rank == 2:
        size = v.square(argument, "a diagonal").sizes[0]
        return Value(Later(t.Build, index, size, Later(t.Entry, argument.plan, (index, index))), (size,))
    if argument.rank != 1:
        raise Unsupported(f"{name} needs a vector, not {argument}")
    if name == "diag":
        return Value(Later(t.Diag, argument.plan), argument.sizes * 2)
    return argument.with_plan(_softmax, argument.plan, index)


def _times(r: Reader, first: Size, second: Size) -> Size:
    if first.root.value is None or second.root.value is None:
        raise Unread(r"$\otimes$ and vec are supported only where the sizes are declared")
    return r.size(t.size_product(first.root.value, second.root.value))


def kronecker(r: Reader, left: Value, right: Value) -> Value:
    if left.rank != right.rank or not left.rank or left.row != right.row:
        raise Unsupported(f"the Kronecker product of {left} and {right} is not supported")
    if left.rank == 1:
        r.doubts.append(r"$\otimes$ between vectors may be their outer product")
    sizes = tuple(_times(r, *pair) for pair in zip(left.sizes, right.sizes, strict=True))
    return Value(Later(t.Kronecker, left.plan, right.plan), sizes, row=left.row, declared=False)


def _softmax(scores: t.Term, index: t.Var) -> t.Term:
    return _exp(scores) / t.Reduce("sum", index, t.as_term(1), scores.shape[0], _exp(t.Entry(scores, (index,))))


def power(r: Reader, base: Value, exponent: Value) -> Value:
    if exponent.rank:
        raise Unsupported(f"an exponent is {exponent}")
    whole = exponent.plan.value if isinstance(exponent.plan, t.Num) else None
    if base.rank == 2:
        if whole is None or whole.denominator != 1 or not 0 < abs(whole) <= _HIGHEST_MATRIX_POWER:
            raise Unsupported(f"only whole powers of a matrix, up to {_HIGHEST_MATRIX_POWER}, are supported")
        plan = v.square(base, "an inverse" if whole < 0 else "a power").plan
        plan = Later(t.Inverse, plan) if whole < 0 else plan
        return replace(base, plan=reduce(lambda a, b: Later(t.MatMul, a, b), [plan] * abs(int(whole))))
    if base.rank:
        if whole is not None and whole < 0:
            raise Clash(f"{base} has no inverse")
        r.chooser.strain(1.5)
        if whole == 2 and r.chooser.choose("square of a vector", {True: 0, False: 0.5}):
            r.notes["the square of a vector is its squared length"] = None
            return v.inner(base, base)
    return base.with_plan(t.Pow, base.plan, exponent.plan)
