"""A program with its data. cvxpy proposes a point; the point is made exactly feasible, and valued in balls."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from verify import terms as t
from verify.errors import InputError
from verify.problems.convex import forms
from verify.problems.convex.forms import Form, Unsupported
from verify.problems.convex.model import Model
from verify.problems.convex.numbers import ONE, ZERO, Number, as_float, exact
from verify.problems.convex.unrolling import Condition, Unroller
from verify.problems.intervals import Array
from verify.terms.precision import workprec

_BITS = 128


class NoOptimum(InputError):
    """For these data the problem is infeasible or unbounded, or no feasible point could be proved."""


def sizes_of(data: Mapping[t.Var, Array]) -> dict[t.Var, int]:
    """The sizes that the arrays' shapes give."""
    sizes: dict[t.Var, int] = {}
    for variable, array in data.items():
        if array.ndim != len(variable.shape):
            raise InputError(f"{variable.name} must have {len(variable.shape)} axes, not {array.ndim}")
        for size, length in zip(variable.shape, array.shape, strict=True):
            weights = t.affine(size)
            rest = length - weights.pop(None, 0)
            for symbol, weight in weights.items() if len(weights) == 1 else ():
                if isinstance(symbol, t.Var):
                    rest -= weight * sizes.setdefault(symbol, int(rest / weight))
            if rest and len(weights) <= 1:
                raise InputError(f"the shape {array.shape} of {variable.name} does not fit the other data")
    return sizes


class Instance:
    """A point is a flat array that holds the unknowns one after another."""

    def __init__(self, program: t.Program, data: Mapping[t.Var, Array]) -> None:
        self.program, self.data = program, data
        self._known = {size: fmpq(length) for size, length in sizes_of(data).items()}
        self._known |= {variable: exact(array) for variable, array in data.items()}
        with self._reading(program.objective):
            self.shapes = [Unroller(self._known).lengths(variable.shape) for variable in program.variables]
        self.size = sum(map(math.prod, self.shapes))

    @contextlib.contextmanager
    def _reading(self, part: t.Term | t.Prop) -> Iterator[None]:
        try:
            with workprec(_BITS):
                yield
        except Unsupported as error:
            what = "objective" if isinstance(part, t.Term) else "constraint"
            raise InputError(f"{self.program.place(part)}: cannot use the {what}: {error}") from None

    def split(self, point: Any) -> list[Any]:
        """The value of each unknown."""
        ends = np.cumsum([math.prod(shape) for shape in self.shapes])
        return [part.reshape(shape)[()] for part, shape in zip(np.split(point, ends), self.shapes, strict=False)]

    def _at(self, point: Any) -> Unroller:
        point = point if point.dtype == object else exact(point)
        return Unroller(self._known | dict(zip(self.program.variables, self.split(point), strict=True)))

    def objective(self, point: Any) -> Number:
        with self._reading(self.program.objective):
            return self._at(point).value(self.program.objective)

    def conditions(self, point: Any) -> list[tuple[t.Prop, Condition]]:
        unroller, found = self._at(point), []
        for constraint in self.program.constraints:
            with self._reading(constraint):
                found += [(constraint, condition) for condition in unroller.conditions(constraint)]
        return found

    @cached_property
    def _coordinates(self) -> Any:
        return np.array([Form({k: ONE}) for k in range(self.size)], dtype=object)

    @cached_property
    def _constraints(self) -> list[tuple[t.Prop, Condition]]:
        return self.conditions(self._coordinates)

    def _constrained(self, slack: Any = ZERO) -> Model:
        """A model with the constraints. A `slack` that is a form is one more unknown."""
        model = Model(self.size + isinstance(slack, Form))
        for constraint, condition in self._constraints:
            with self._reading(constraint):
                equal = condition.sign == "="
                model.require(condition.residual + (ZERO if equal else slack), equal)
        return model

    @cached_property
    def model(self) -> Model:
        """Raises InputError, with the line, unless the problem is convex for these data."""
        model, objective = self._constrained(), self.objective(self._coordinates)
        with self._reading(self.program.objective):
            model.minimise(objective)
        return model

    @cached_property
    def proposal(self) -> tuple[str, Array | None]:
        """cvxpy's status and point, which nothing is taken from on trust."""
        return self.model.solve()

    @cached_property
    def witness(self) -> Any:
        """An exactly feasible point in rationals, beside cvxpy's. None if there seems to be none."""
        guess = self.proposal[1]
        return next((point for point in self._roundings(guess) if self._is_feasible(point)), None)

    @cached_property
    def least(self) -> Number:
        """The objective at the witness."""
        return self.objective(self.witness)

    def _is_feasible(self, point: Any) -> bool:
        feasible = all(condition.holds for _, condition in self.conditions(point))
        return feasible and math.isfinite(as_float(self.objective(point)))

    def _roundings(self, guess: Array | None) -> Iterator[Any]:
        if guess is None:
            return
        size = max(np.abs(guess).max(initial=0), 1e-3)
        guess = np.where(np.abs(guess) < 1e-11 * size, 0.0, guess)
        for reach in (1e-9, 1e-7):
            yield self._on_faces(guess, reach * size)
        if (centre := self._centre) is not None:
            for share in (1e-9, 1e-7, 1e-5):
                yield self._on_faces(guess + share * (centre - guess), -math.inf)

    def _on_faces(self, guess: Array, reach: float) -> Any:
        """The guess, moved exactly onto the linear equations and the linear inequalities within `reach` of it."""
        point, rows = exact(guess), []
        for _, condition in self._constraints:
            weights = forms.weights(condition.residual)
            if forms.is_affine(condition.residual) and all(isinstance(w, fmpq) for w in weights.values()):
                residual = sum((w * (ONE if k is None else point[k]) for k, w in weights.items()), ZERO)
                if condition.sign == "=" or (condition.sign == "<=" and float(residual) > -reach):
                    rows.append([*(weights.get(k, ZERO) for k in range(self.size)), -residual])
        for row in fmpq_mat(rows).rref()[0].tolist() if rows else ():
            if (pivot := next((k for k in range(self.size) if row[k] != 0), None)) is not None:
                point[pivot] += row[-1]
        return point

    @cached_property
    def _centre(self) -> Array | None:
        """A point that meets the inequalities with room to spare."""
        slack = Form({self.size: ONE})
        model = self._constrained(slack)
        model.require(slack - ONE, equal=False)
        model.minimise(-slack)
        point = model.solve(ridge=1e-6)[1]
        return None if point is None else point[:-1]

    @cached_property
    def scale(self) -> float:
        """max(f(0) − f*, |f(0)|), with the nearest feasible point for 0: what a solver has to gain."""
        start: Any = np.zeros(self.size)
        if not all(condition.holds for _, condition in self.conditions(start)):
            start = self._constrained().solve(ridge=1.0)[1]
        least = as_float(self.least)
        first = math.nan if start is None else as_float(self.objective(start))
        return max(first - least, abs(first)) if math.isfinite(first) else abs(least)

    @cached_property
    def is_attained(self) -> bool:
        """Whether the minimiser stays put as a small ridge fades. On separable data a logistic loss has none."""
        if not self.model.has_exponentials:
            return True
        near, far = (self.model.solve(ridge)[1] for ridge in (1e-5, 1e-7))
        if near is None or far is None:
            return False
        return bool(np.abs(far - near).max() <= 0.02 * (1 + np.abs(near).max()))

    def require_optimum(self) -> None:
        """Raise `NoOptimum`, with the line, unless there is a witness."""
        program, status = self.program, self.proposal[0]
        if status == "infeasible":
            place = program.place(program.constraints[0] if program.constraints else program.objective)
            raise NoOptimum(f"{place}: no point meets the constraints")
        if status == "unbounded":
            raise NoOptimum(f"{program.place(program.objective)}: the objective is unbounded")
        if self.witness is None:
            raise NoOptimum(f"{program.place(program.objective)}: no point could be proved feasible")
