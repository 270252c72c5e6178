"""A problem as it is put to a candidate, and the line between well scaled and badly scaled."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from verify.audit.domain import Domain
from verify.audit.problem import plain
from verify.problems import SVC, SVR, Kernel, LeastSquares
from verify.problems.intervals import Array
from verify.problems.svm import SVM

Problem = SVM | LeastSquares
KINDS = ("svc", "svr", "least-squares", "ridge")
SIGNS = (-1.0, 1.0)

LARGEST_KERNEL = 250.0
LARGEST_STIFFNESS = 3000.0
"""Of C·max|K| in a well-scaled problem."""


@dataclass(frozen=True, eq=False)
class Case:
    problem: Any
    """An `SVC`, an `SVR` or a `LeastSquares`."""
    family: str
    seed: int = 0
    """For the candidate's random generators."""
    labels: tuple[float, float] = SIGNS
    """What an estimator is given in place of −1 and +1."""
    precomputed: bool = False
    """An estimator is given the Gram matrix, with `kernel="precomputed"`."""

    @property
    def kind(self) -> str:
        if isinstance(self.problem, LeastSquares):
            return "ridge" if self.problem.penalty else "least-squares"
        return "svc" if isinstance(self.problem, SVC) else "svr"

    @property
    def n(self) -> int:
        return len(self.problem.y)

    @cached_property
    def well_scaled(self) -> bool:
        return _svm_is_tame(self.problem) if isinstance(self.problem, SVM) else _design_is_tame(self.problem)

    @cached_property
    def queries(self) -> Array:
        """Where predictions are asked for: training points, and new points among them."""
        X = self.problem.X
        new = 0.625 * X[:4] + 0.375 * X[::-1][:4] + 0.125 * np.ptp(X, axis=0) * (-1) ** np.arange(X.shape[1])
        return np.vstack([X if len(X) <= 2200 else X[:: len(X) // 200], new])

    @cached_property
    def degenerate(self) -> bool:
        """A design lacks full rank, or an SVM has a point twice."""
        if isinstance(self.problem, LeastSquares):
            return is_rank_deficient(self.problem) and not self.problem.penalty
        return len({row.tobytes() for row in self.problem.X + 0.0}) < self.n

    def changed(self, **fields: Any) -> "Case":
        return replace(self, problem=replace(self.problem, **fields))

    def other(self) -> "Case":
        return self.changed(X=1 - 2 * self.problem.X[::-1])

    def record(self) -> dict[str, Any]:
        return to_record(self)

    def is_in(self, domain: Domain) -> bool:
        problem = self.problem
        values = {"n": self.n, "d": problem.X.shape[1]}
        if isinstance(problem, LeastSquares):
            values |= {"penalty": problem.penalty} if problem.penalty else {}
            values |= {} if problem.degree is None else {"degree": problem.degree}
            if domain.full_rank and is_rank_deficient(problem):
                return False
        elif problem.kernel.name in domain.kernel:
            values["C"] = problem.C
            values |= {} if problem.kernel.name == "linear" else {"gamma": problem.kernel.gamma_for(problem.X)}
            values |= {"degree": problem.kernel.degree} if problem.kernel.name == "poly" else {}
            values |= {"epsilon": problem.epsilon} if isinstance(problem, SVR) else {}
        else:
            return False
        return domain.holds(values)


def design(problem: LeastSquares, X: Array | None = None) -> Array:
    """The features in float64, without a column of ones."""
    X = problem.X if X is None else X
    return X if problem.degree is None else X ** np.arange(1, problem.degree + 1)


def singular_values(problem: LeastSquares) -> Array:
    """Of the design with its column of ones, but for those that are zero up to rounding."""
    columns = np.column_stack([design(problem), np.ones((len(problem.y), int(problem.intercept)))])
    values = np.linalg.svd(columns, compute_uv=False)
    return values[values > 1e-14 * values[0]]


def is_rank_deficient(problem: LeastSquares) -> bool:
    return len(singular_values(problem)) < problem.features + problem.intercept


def condition(problem: LeastSquares) -> float:
    """Of the design as it is given. For ridge, the worse of the primal and the dual system's."""
    values = singular_values(problem)
    if not len(values):
        return 1.0
    return float(math.sqrt(1 + values[0] ** 2 / problem.penalty) if problem.penalty else values[0] / values[-1])


def stiffness(problem: SVM) -> float:
    """C·max|K| in the problem's unit: the number of pair steps that SMO needs grows with it."""
    return 0.0 if problem.hard else problem.C * problem.largest_kernel / max(problem.unit, 1.0)


def _svm_is_tame(problem: SVM) -> bool:
    size, spread = np.abs(problem.X).max(), np.ptp(problem.X, axis=0).max() or 1.0
    kernel = problem.kernel
    return bool(
        0.05 <= spread <= 50
        and size <= 20 * spread
        and problem.largest_kernel <= LARGEST_KERNEL
        and (problem.hard or 0.01 <= problem.C <= 1000)
        and stiffness(problem) <= LARGEST_STIFFNESS
        and (kernel.name == "linear" or 0.01 <= kernel.gamma_for(problem.X) * spread**2 <= 1000)
        and np.abs(problem.y).max() <= 50
    )


def _design_is_tame(problem: LeastSquares) -> bool:
    sizes = np.abs(design(problem)).max(), np.abs(problem.y).max()
    return condition(problem) <= 1000 and all(size == 0 or 0.03 <= size <= 1000 for size in sizes)


def to_record(case: Case) -> dict[str, Any]:
    """Saved failures hold these keys, so each keeps its meaning."""
    problem = case.problem
    record = {"problem": case.kind, "family": case.family, "X": problem.X, "y": problem.y}
    if isinstance(problem, SVM):
        kernel = problem.kernel
        record |= {"C": problem.C, "kernel": kernel.name}
        record |= {"gamma": kernel.gamma_for(problem.X)} if kernel.name != "linear" else {}
        record |= {"coef0": kernel.coef0} if kernel.name in ("poly", "sigmoid") else {}
        record |= {"degree": kernel.degree} if kernel.name == "poly" else {}
        record |= {"epsilon": problem.epsilon} if isinstance(problem, SVR) else {}
        record |= {"labels": case.labels} if case.labels != SIGNS else {}
        record |= {"precomputed": True} if case.precomputed else {}
        record |= {} if problem.intercept else {"intercept": False}
    else:
        record |= {"intercept": problem.intercept}
        record |= {"penalty": problem.penalty} if problem.penalty else {}
        record |= {} if problem.degree is None else {"degree": problem.degree}
    return plain(record | {"seed": case.seed})


def from_record(record: dict[str, Any]) -> Case:
    X, y, kind = record["X"], record["y"], record["problem"]
    problem: Problem
    if kind in ("svc", "svr"):
        kernel = Kernel(record["kernel"], record.get("gamma"), record.get("degree", 3), record.get("coef0", 0.0))
        shared = (X, y, float(record["C"]), kernel, record.get("intercept", True))
        problem = SVC(*shared) if kind == "svc" else SVR(*shared, epsilon=record["epsilon"])
    else:
        problem = LeastSquares(X, y, record["intercept"], record.get("penalty", 0.0), record.get("degree"))
    low, high = record.get("labels", SIGNS)
    return Case(problem, record["family"], record["seed"], (low, high), record.get("precomputed", False))
