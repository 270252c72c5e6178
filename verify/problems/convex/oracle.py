"""The oracle of a page's problem, by itself."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from verify.errors import InputError
from verify.problems.convex.instance import Instance
from verify.problems.convex.symbols import keyword, match
from verify.problems.pages import load


@dataclass(frozen=True)
class PageOptimum:
    """cvxpy's optimum, moved onto a point that is proved feasible and then rounded to float64."""

    unknowns: dict[str, Any]
    objective: float
    """At that point. So the true minimum is no higher, or the true maximum no lower."""


def page_oracle(page: str | PathLike[str], /, **data: Any) -> PageOptimum:
    """Solve the problem of a page, or a bundled one such as "lasso". The data are named as a solver's parameters are.

    Raises `InputError` if it is not convex, or has no optimum, for these data.
    """
    program = load(page)
    names = match(program.data, list(data))
    wanted = ", ".join(keyword(variable.name) for variable in program.data)
    if missing := [variable.name for variable in program.data if variable not in names]:
        raise InputError(f"no value was given for {missing[0]}; the data are {wanted}")
    if extra := [name for name in data if name not in names.values()]:
        raise InputError(f"the problem has no {extra[0]}; the data are {wanted}")
    try:
        arrays = {variable: np.asarray_chkfinite(data[name], dtype=float) for variable, name in names.items()}
    except (TypeError, ValueError) as error:
        raise InputError(f"the data must be arrays of finite numbers: {error}") from None
    instance = Instance(program, arrays)
    instance.require_optimum()
    values = instance.split(instance.witness.astype(float))
    unknowns = {keyword(variable.name): value for variable, value in zip(program.variables, values, strict=True)}
    return PageOptimum(unknowns, float(instance.objective(instance.witness)) * (-1 if program.maximises else 1))
