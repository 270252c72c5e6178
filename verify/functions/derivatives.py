"""Hold a hand-written gradient or Hessian to the derived one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from verify import terms as t
from verify.errors import InputError
from verify.functions.points import Case, Points
from verify.functions.search import FLOOR, TOLERANCE, FunctionFault, call, falsify, mismatch, parameters_of
from verify.objective import Expression, Objective
from verify.problems.inputs import non_negative
from verify.problems.intervals import Array
from verify.refuter.evaluator import Point, key

_SPELLINGS = dict.fromkeys(("lam", "lamb", "lambd", "lmbda", "lmbd", "lamda", "lmda"), "lambda")
_NEIGHBOURS = 3


def check_gradient(
    function: Callable[..., Any],
    objective: Objective | str,
    wrt: str | None = None,
    *,
    values: Mapping[str, Any] | None = None,
    tolerance: float = TOLERANCE,
) -> None:
    r"""Raise `FunctionFault` unless `function` is the gradient of the objective.

        check_gradient(lambda X, y, w: 2 * X.T @ (X @ w - y), r"\|Xw - y\|^2", wrt="w")

    The function's parameters are named after the formula's variables. `values` fixes some variables or sizes, such
    as data that the function holds itself; the others are drawn so that the objective's assumptions hold.
    """
    objective = _objective(objective, wrt)
    _check("gradient", function, objective, objective.gradient, values or {}, tolerance)


def check_hessian(
    function: Callable[..., Any],
    objective: Objective | str,
    wrt: str | None = None,
    *,
    values: Mapping[str, Any] | None = None,
    tolerance: float = TOLERANCE,
) -> None:
    """`check_gradient` for the Hessian."""
    objective = _objective(objective, wrt)
    _check("Hessian", function, objective, objective.hessian, values or {}, tolerance)


def _objective(objective: Objective | str, wrt: str | None) -> Objective:
    if isinstance(objective, Objective):
        if wrt is not None:
            raise InputError("an Objective already names its variable; leave out wrt")
        return objective
    if wrt is None:
        raise InputError('name the variable of differentiation, as in wrt="w"')
    return Objective(objective, wrt)


def _check(
    what: str, function: Any, objective: Objective, derived: Expression, values: Mapping[str, Any], tolerance: float
) -> None:
    fixed = {name: value for name, value in values.items() if name != objective.wrt}
    points = Points(objective, fixed | _sizes(objective, values))
    comparison = _Comparison(what, function, objective, derived, points, non_negative(tolerance, "the tolerance"))
    comparison.require_arguments(set(values))
    reason = f"no point was found that meets the assumptions, where the {what} is defined and not negligible"
    # Code that expects columns computes nonsense from flat vectors, and the reverse, so either reading may be right.
    try:
        falsify(points.cases(), partial(comparison.judge, columns=False), reason)
    except FunctionFault as flat:
        try:
            falsify(points.cases(), partial(comparison.judge, columns=True), reason)
        except FunctionFault as column:
            fault = column if flat.__cause__ and not column.__cause__ else flat
            raise fault from fault.__cause__


def _sizes(objective: Objective, values: Mapping[str, Any]) -> dict[str, int]:
    """A value for the variable of differentiation fixes its shape only, since one point would prove little."""
    shape = objective.variables[objective.wrt].shape if objective.wrt in values else ()
    lengths = dict(zip(shape, np.shape(values.get(objective.wrt, 0)), strict=False))
    return {name: lengths[variable] for name, variable in objective.variables.items() if variable in lengths}


def _spelling(name: str) -> str:
    bare = name.lower().replace("_", "")
    return _SPELLINGS.get(bare, bare)


def _bind(function: Any, objective: Objective) -> dict[str, str]:
    """For each parameter that gets a value, its variable."""
    parameters, names = parameters_of(function), list(objective.variables)
    bound = {p.name: p.name for p in parameters if p.name in names}
    for parameter in parameters:
        alike = [name for name in names if _spelling(name) == _spelling(parameter.name) and name not in bound.values()]
        if parameter.name not in bound and len(alike) == 1:
            bound[parameter.name] = alike[0]
    required = [p.name for p in parameters if p.default is p.empty]
    if len(required) == 1 and not bound:
        return {required[0]: objective.wrt}
    if unknown := [name for name in required if name not in bound]:
        raise InputError(f"the formula has no variable for the parameter {unknown[0]}; it has {', '.join(names)}")
    return bound


class _Comparison:
    def __init__(
        self, what: str, function: Any, objective: Objective, derived: Expression, points: Points, tolerance: float
    ) -> None:
        self._what, self._function, self._objective, self._derived = what, function, objective, derived
        self._points, self._tolerance, self._bound = points, tolerance, _bind(function, objective)
        self._positional = [p.name for p in parameters_of(function) if p.kind is p.POSITIONAL_ONLY]
        # Along symmetric matrices only the symmetric part of a gradient means anything.
        self._symmetric = what == "gradient" and _is_symmetric(objective)

    def require_arguments(self, fixed: set[str]) -> None:
        """A function that holds its own data would be compared with the derivative for other data."""
        needed = t.free_variables(self._derived.term)
        for name, variable in self._objective.variables.items():
            given = name in fixed or name in self._bound.values() or name == self._objective.wrt
            if variable.kind == "real" and variable in needed and not given and self._depends_on(variable):
                raise InputError(
                    f"the {self._what} depends on {name}, which the function does not take; "
                    f"add the parameter, or give its value as values={{{name!r}: ...}}"
                )

    def _depends_on(self, variable: t.Var) -> bool:
        for seed in range(10):
            if (point := self._points.at(self._points.plain_case(seed))) is not None:
                moved = point | {key(variable): point[key(variable)] * -2}
                here, there = (self._points.value(self._derived.term, at) for at in (point, moved))
                if here is not None and (there is None or not np.allclose(here, there, rtol=1e-12, atol=0)):
                    return True
        return False

    def judge(self, case: Case, columns: bool) -> bool:
        """A fault must show at the point and all around it, and stand far above the scatter that rounding makes.

        So a kink, where any subgradient or none will do, is no fault.
        """
        point = self._points.at(case)
        right = None if point is None else self._right(point)
        if point is None or right is None:
            return False
        try:
            yours = self._yours(point, right, columns)
        except FunctionFault:
            self._yours(self._points.nearby(point, 0), right, columns)
            return False
        if not self._differs(yours, right):
            return not 0 < np.abs(right).max() < 100 * FLOOR
        errors = [yours - right]
        for seed in range(_NEIGHBOURS):
            near = self._points.nearby(point, seed)
            there = self._right(near)
            if there is None or not self._differs(got := self._yours(near, there, columns), there):
                return False
            errors.append(got - there)
        scatter = 100 * np.ptp(errors, axis=0) + self._allowance(right)
        if np.isfinite(errors).all() and (np.abs(errors).min(axis=0) <= scatter).all():
            return False
        raise self._fault(f"is wrong: {mismatch(yours, right)}", point, columns)

    def _allowance(self, right: Array) -> float:
        return self._tolerance * np.abs(right).max() + FLOOR

    def _differs(self, yours: Array, right: Array) -> bool:
        return not np.abs(yours - right).max() <= self._allowance(right)

    def _right(self, point: Point) -> Array | None:
        right = self._points.value(self._derived.term, point)
        return (right + right.T) / 2 if right is not None and self._symmetric else right

    def _arguments(self, point: Point, columns: bool) -> dict[str, Any]:
        values = self._points.arguments(point)
        return {
            parameter: values[name][:, None] if columns and np.ndim(values[name]) == 1 else values[name]
            for parameter, name in self._bound.items()
        }

    def _yours(self, point: Point, right: Array, columns: bool) -> Array:
        named = self._arguments(point, columns)
        try:
            yours = call(self._function, *[named.pop(name) for name in self._positional if name in named], **named)
        except Exception as error:
            raise self._fault(f"raises {type(error).__name__}: {error}", point, columns) from error
        if yours.squeeze().shape != right.squeeze().shape:
            message = f"has the shape {yours.shape}, and it should be {right.shape}"
            raise self._fault(message, point, columns) from ValueError(message)
        yours = yours.reshape(right.shape)
        return (yours + yours.T) / 2 if self._symmetric else yours

    def _fault(self, complaint: str, point: Point, columns: bool) -> FunctionFault:
        message = f"the {self._what} {complaint}\nthe derived {self._what} is {self._derived.latex}"
        return FunctionFault(message, self._arguments(point, columns))


def _is_symmetric(objective: Objective) -> bool:
    variable, qualities = objective.variables[objective.wrt], ("symmetric", "semidefinite", "definite")
    return any(isinstance(p, t.Is) and p.matrix == variable and p.quality in qualities for p in objective.assumptions)
