"""Hold an answer against a page's problem. An accusation is a broken constraint, or a better feasible point."""

import math
from dataclasses import dataclass

import numpy as np

from verify.audit.outcomes import Fault
from verify.problems.convex import Instance
from verify.problems.convex.numbers import as_float, exact
from verify.problems.intervals import Array

TOLERANCE = 1e-3
COARSE = 5e-2
"""A badly scaled problem accuses only by an error that anyone would call wrong."""
_LEAST_SCALE = 0.01
"""Where f(0) and f* are both zero, nothing else sets a scale."""
_RESOLUTION = 1e-9


@dataclass(frozen=True)
class Assessment:
    fault: Fault | None
    error: float
    """The objective's excess over the witness's, or the breach of a constraint, relative to its scale. NaN: unknown."""


def assess(instance: Instance, point: Array, tolerance: float) -> Assessment:
    """The instance must have a witness."""
    if not np.isfinite(point).all():
        return Assessment(Fault("finite", "the answer holds NaN or infinity"), math.inf)
    breach, fault = 0.0, None
    reach = max(1.0, np.abs(instance.witness.astype(float)).max())
    for constraint, condition in instance.conditions(point):
        residual = abs(condition.residual) if condition.sign == "=" else condition.residual
        size = max(reach, min(abs(as_float(condition.left)), abs(as_float(condition.right))))
        if residual > 0 and as_float(residual) / size > breach:
            breach = as_float(residual) / size
            message = f"the constraint at {instance.program.place(constraint)} is broken by {as_float(residual):.3g}"
            fault = Fault("feasibility", message, breach / tolerance) if breach > tolerance else None
    if fault is not None:
        return Assessment(fault, breach)
    least, value = instance.least, instance.objective(point)
    gap = as_float(value - least)
    if math.isnan(gap) or gap <= _RESOLUTION * abs(as_float(least)):
        return Assessment(None, math.nan if math.isnan(gap) else breach)
    scale = max(instance.scale, _LEAST_SCALE)
    if not value - least > exact(tolerance * scale):
        return Assessment(None, max(gap / scale, breach))
    sign = -1 if instance.program.maximises else 1
    message = (
        f"the objective is {sign * as_float(value):.6g}, and a feasible point has {sign * as_float(least) + 0.0:.6g}: "
        f"a gap of {gap / scale:.2g} of the problem's scale, where {tolerance:g} is allowed"
    )
    return Assessment(Fault("optimality", message, gap / scale / tolerance), gap / scale)
