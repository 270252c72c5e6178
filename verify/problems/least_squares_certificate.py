"""The certificate of a least-squares or ridge answer, from exact moments of the data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, fmpq

from verify.findings import Certificate
from verify.problems import inputs
from verify.problems.conditioning import condition, unit_hessian
from verify.problems.exact import independent_columns, rational, rationals
from verify.problems.intervals import FAILED, UNDERFLOW, Array, Interval, Intervals, enclose, roundings
from verify.problems.least_squares import LeastSquares
from verify.problems.least_squares_optimum import FEW_UNKNOWNS, NormalEquations
from verify.terms.precision import workprec

FIT_TOLERANCE = 1e-6

# Columns this near to dependence differ from dependent ones only by the rounding of their entries.
_DEPENDENT = 1e13
_STATIONARY = 1e-12


@dataclass(frozen=True)
class LeastSquaresCertificate:
    """How near (w, b) is to a minimiser (w*, b*). Where y = 0, figures are absolute."""

    finite: bool
    error: Interval
    """‖X(w − w*) + b − b*‖/‖y‖, with penalty·‖w − w*‖² under the root for ridge. The same for every minimiser."""
    gradient: Interval
    """maxⱼ |∂ⱼ|/(‖xⱼ‖‖y‖), with the penalty added to ‖xⱼ‖²."""
    objective: Interval
    rank: int
    condition: float
    """As in `LeastSquaresOptimum`."""

    def summary(self, tol: float = FIT_TOLERANCE) -> Certificate:
        """Certified if the fitted values are certainly within `tol`·‖y‖ of the optimum's."""
        if not self.finite:
            return Certificate(False, "the answer holds NaN or infinity")
        figures = {"error": self.error.hi, "gradient": self.gradient.hi, "condition": self.condition, "rank": self.rank}
        figures = {name: value for name, value in figures.items() if math.isfinite(value)}
        if self.error.within(tol):
            return Certificate(True, f"fitted values within {self.error.hi:.2g}·‖y‖ of the exact optimum's", figures)
        if self.condition >= _DEPENDENT and self.gradient.within(_STATIONARY):
            message = (
                f"the gradient vanishes to {self.gradient.hi:.2g}; some columns are dependent but for rounding, and "
                f"the exact optimum, which fits that rounding, differs by {self.error.hi:.2g}·‖y‖"
            )
            return Certificate(True, message, figures)
        if self.error.exceeds(tol):
            message = f"not optimal: fitted values are {self.error.lo:.2g}·‖y‖ from the exact optimum's, above {tol:g}"
            return Certificate(False, message, figures)
        return Certificate(False, f"undecided: the error lies in {self.error}, which holds {tol:g}", figures)


def certify_least_squares(problem: LeastSquares, w: Any, b: Any = 0.0) -> LeastSquaresCertificate:
    """Certify an answer in one pass over the rows. Any minimiser is right, and rank is decided exactly."""
    w, b = inputs.vector(w, problem.features, "w"), inputs.intercept(b, problem.intercept)
    finite = bool(np.isfinite(w).all() and math.isfinite(b))
    objective, gradient = problem.evaluate(rationals(w if finite else np.zeros_like(w)), rational(b if finite else 0.0))
    with workprec(256):
        size = problem.squared_lengths[-1] or fmpq(1)
        error, rank, kappa = _bounded(problem, gradient, size) or _exact(problem, objective, size)
        if not finite:
            return LeastSquaresCertificate(False, FAILED, FAILED, FAILED, rank, kappa)
        slope = _root(_steepest(problem, gradient) / size)
        return LeastSquaresCertificate(True, error, slope, enclose(arb(objective)), rank, kappa)


def _root(square: Any) -> Interval:
    ball = arb(square)
    return Interval(enclose(ball.lower().max(0).sqrt()).lo, enclose(ball.upper().sqrt()).hi)


def _steepest(problem: LeastSquares, gradient: Array) -> Any:
    squares = problem.squared_lengths[: problem.features + problem.intercept].copy()
    squares[: problem.features] += rational(problem.penalty)
    return max((slope**2 / square for slope, square in zip(gradient, squares, strict=False) if square), default=fmpq(0))


def _exact(problem: LeastSquares, objective: Any, size: Any) -> tuple[Interval, int, float]:
    """The squared error is twice the objective's excess, since the objective is quadratic."""
    equations = NormalEquations(problem)
    solution = equations.enclose()
    if solution is None or not solution[-1].rad() < 2.0**-150 * arb(size):
        solution = equations.solve()
    return _root(2 * (objective - solution[-1]) / size), equations.rank, condition(problem, equations.rank)


def _bounded(problem: LeastSquares, gradient: Array, size: Any) -> tuple[Interval, int, float] | None:
    """The squared error is gᵀH⁻¹g. For any T with ‖TᵀHT − I‖ ≤ η < 1, that lies within ‖Tᵀg‖²/(1 ± η).

    With many features this is far quicker than an exact solve. None where H is too ill-conditioned for float64.
    """
    if problem.wide or problem.features <= FEW_UNKNOWNS:
        return None
    hessian, kept, scales = unit_hessian(problem)
    basis = independent_columns(problem.moments[np.ix_(kept, kept)], at_most=len(problem.y))
    if not problem.penalty:  # The other columns add nothing to the fitted values that can be reached.
        hessian, kept, scales = hessian[np.ix_(basis, basis)], kept[basis], scales[basis]
    H, d = hessian.astype(float), len(kept)
    eigenvalues, vectors = np.linalg.eigh(H)
    if not (d and eigenvalues[0] > 1e-13):
        return None
    T = vectors / np.sqrt(eigenvalues)
    deviation = np.abs(T.T @ H @ T - np.eye(d)) + roundings(2 * d + 4) * (np.abs(T).T @ (np.abs(H) @ np.abs(T)))
    eta = 1.01 * np.linalg.norm(deviation)
    g = (gradient[kept] * scales * arb(size).rsqrt()).astype(float)
    if not (eta < 0.1 and np.abs(g).max() < 1e100):
        return None
    image = abs(Intervals.around(g @ T, roundings(d + 2) * ((np.abs(g) + UNDERFLOW) @ np.abs(T))))
    square = ((image * image).sum() / Intervals.around(1.0, eta)).item(least=0.0)
    error = Interval(math.nextafter(math.sqrt(square.lo), 0), math.nextafter(math.sqrt(square.hi), math.inf))
    return error, len(basis), math.sqrt(eigenvalues[-1] / eigenvalues[0])
