"""Exact points that meet an objective's assumptions, and the exact values of its derivatives there."""

from collections.abc import Mapping
from random import Random
from typing import Any

import numpy as np
from flint import arb, fmpq
from hypothesis import strategies as st

from verify import terms as t
from verify.errors import InputError
from verify.objective import Objective
from verify.problems.exact import rationals
from verify.problems.inputs import finite, real_array, whole
from verify.problems.intervals import Array
from verify.refuter import draws
from verify.refuter.evaluator import Evaluator, Exhausted, Point, key
from verify.refuter.numbers import Undefined
from verify.refuter.sampler import Sampler
from verify.terms.precision import workprec

_LARGEST = 5
_FUEL = 5_000_000
_EIGHTHS = [fmpq(k, 8) for k in range(-20, 21)]
# Simplest first. The last two stay inside the domains of logarithms, roots and probabilities.
_STYLES = (
    draws.among(1, 2, -1),
    draws.among(*_EIGHTHS),
    draws.among(-3, -2, -1, 0, 1, 2, 3),
    draws.among(*_EIGHTHS[21:]),
    draws.among(*_EIGHTHS[21:28]),
)

Case = tuple[list[int], int, int]
"""Sizes, a style and a seed."""


def as_floats(value: Any) -> Array:
    return np.asarray(np.frompyfunc(lambda entry: float(arb(entry)), 1, 1)(value), dtype=float)


class Points:
    def __init__(self, objective: Objective, values: Mapping[str, Any]) -> None:
        self._objective, self._evaluator = objective, Evaluator()
        if unknown := sorted(values.keys() - objective.variables.keys()):
            raise InputError(f"there is no variable {unknown[0]}; the variables are {', '.join(objective.variables)}")
        self._fixed: Point = {}
        for name, value in values.items():
            self._fix(name, objective.variables[name], value)
        variables = t.free_variables(*objective.variables.values(), *objective.assumptions)
        self._sampler = Sampler(self._evaluator, variables, objective.assumptions)

    def _fix(self, name: str, variable: t.Var, value: Any) -> None:
        if variable.kind != "real":
            self._fixed[key(variable)] = fmpq(whole(value, name))
            return
        array = finite(real_array(value, name), name)
        array = array if array.ndim == len(variable.shape) else array.squeeze()
        if array.ndim != len(variable.shape):
            raise InputError(f"the formula reads {name} with {len(variable.shape)} axes; its shape is {array.shape}")
        self._fixed[key(variable)] = rationals(array)[()]
        for size, length in zip(variable.shape, array.shape, strict=True):
            if isinstance(size, t.Var) and self._fixed.setdefault(key(size), fmpq(length)) != length:
                raise InputError(f"the shape {array.shape} of {name} does not fit the other values")

    def cases(self) -> st.SearchStrategy[Case]:
        sizes = st.lists(st.integers(1, _LARGEST), min_size=len(self._sampler.sizes), max_size=len(self._sampler.sizes))
        return st.tuples(sizes, st.integers(0, len(_STYLES) - 1), st.integers(0, 255))

    def plain_case(self, seed: int) -> Case:
        return [3] * len(self._sampler.sizes), seed % len(_STYLES), seed

    def at(self, case: Case) -> Point | None:
        """None if no point was found that meets the assumptions and leaves the objective defined."""
        sizes, style, seed = case
        sizes = [int(self._fixed.get(key(v), size)) for v, size in zip(self._sampler.sizes, sizes, strict=True)]
        self._evaluator.fuel = _FUEL
        try:
            with workprec(128):
                point = self._sampler.sample(Random(seed), sizes, [_STYLES[style]])
                if point is None or any(
                    np.shape(point[name]) != np.shape(value) for name, value in self._fixed.items()
                ):
                    return None
                point |= self._fixed
                admitted = self._sampler.admits(point)
        except (Undefined, Exhausted):
            return None
        return point if admitted and self.value(self._objective.value.term, point) is not None else None

    def value(self, term: t.Term, point: Point) -> Array | None:
        """Evaluated exactly or in balls, then rounded; None where it is undefined."""
        self._evaluator.fuel = _FUEL
        try:
            with workprec(128):
                value = as_floats(self._evaluator.value(term, point))
        except (Undefined, Exhausted):
            return None
        return value if np.isfinite(value).all() else None

    def nearby(self, point: Point, seed: int) -> Point:
        """The point with the variable of differentiation moved by about 1e-6. A symmetric matrix stays symmetric."""
        name = key(self._objective.variables[self._objective.wrt])
        shift = np.random.default_rng(seed).uniform(-1e-6, 1e-6, np.shape(point[name]))
        if shift.ndim == 2 and len(shift) == len(shift.T):
            shift = shift + shift.T
        return point | {name: point[name] + rationals(shift)[()]}

    def arguments(self, point: Point) -> dict[str, Any]:
        return {
            name: as_floats(point[key(variable)])[()] if variable.kind == "real" else int(point[key(variable)])
            for name, variable in self._objective.variables.items()
        }
