"""What the checks of functions share: the search for a failing input, and how a mismatch is described."""

import copy
import inspect
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky

from verify.errors import InputError
from verify.problems.intervals import Array

TOLERANCE = 1e-5
"""Relative to the largest entry. It is loose enough for float32, since inputs are small and simple numbers."""
FLOOR = 1e-9
"""A smaller difference is never a fault: a value that should be zero may be what is left of a cancellation."""


class FunctionFault(AssertionError):
    """A function is wrong. `counterexample` holds the arguments that show it."""

    def __init__(self, message: str, counterexample: Mapping[str, Any]) -> None:
        super().__init__(message, counterexample)
        self.message, self.counterexample = message, dict(counterexample)

    def __str__(self) -> str:
        return "\n".join([self.message, *(f"  {name} = {show(value)}" for name, value in self.counterexample.items())])


def falsify(cases: st.SearchStrategy[Any], judge: Callable[[Any], bool], otherwise: str) -> None:
    """Raise the fault that `judge` finds in the simplest case. It returns whether a case could be judged at all."""
    faults: list[FunctionFault] = []
    judged: list[bool] = []

    phases = [phase for phase in settings().phases if phase is not Phase.explain]

    @settings(deadline=None, suppress_health_check=list(HealthCheck), report_multiple_bugs=False, phases=phases)
    @given(cases)
    def holds(case: Any) -> None:
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                judged.append(judge(case))
        except FunctionFault as fault:
            faults.append(fault)
            raise

    try:
        holds()
    except (FunctionFault, Flaky):
        if not faults:
            raise
        raise FunctionFault(faults[-1].message, faults[-1].counterexample) from faults[-1].__cause__
    if not any(judged):
        raise InputError(f"nothing could be checked: {otherwise}")


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The named parameters; none for a built-in that does not tell."""
    if not callable(function):
        raise InputError(f"expected a function, not {type(function).__name__}")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def call(function: Callable[..., Any], *positional: Any, **named: Any) -> Array:
    """Call on copies, so that a function that writes to its arguments cannot change the case."""
    result = function(*copy.deepcopy(positional), **copy.deepcopy(named))
    if result is None:
        raise TypeError("it returns None")
    return np.asarray(result.toarray() if hasattr(result, "toarray") else result, dtype=float)


def show(value: Any) -> str:
    text = np.array2string(np.asarray(value), separator=", ", precision=8, threshold=200)
    return " ".join(text.split())


def mismatch(yours: Array, right: Array) -> str:
    """Both values, and how they are related at this input, if simply."""
    text = f"yours is {show(yours)}, and it should be {show(right)}"
    if yours.shape != right.shape or not (np.isfinite(yours).all() and yours.any() and right.any()):
        return text
    factor = Fraction(float(np.vdot(yours, right) / np.vdot(right, right))).limit_denominator(12)
    if np.allclose(yours, float(factor) * right, rtol=1e-6, atol=0) and factor != 1:
        return f"{text} (here, {'the sign is wrong' if factor == -1 else f'off by a factor of {factor}'})"
    if yours.T.shape == right.shape and np.allclose(yours.T, right, rtol=1e-6, atol=0):
        return f"{text} (here, it is transposed)"
    return text
