"""The list of the zoo's solvers, with what was planted in each. The solvers and their labels are model-written."""

from dataclasses import dataclass
from importlib import import_module

CAUSES = {
    "b": "α or w is optimal and b is wrong",
    "early": "stops before the optimum",
    "balance": "Σαy ≠ 0",
    "box": "α leaves [0, C]",
    "problem": "solves a different problem",
    "predict": "training is right and prediction is wrong",
    "rounding": "loses accuracy that float64 can keep",
    "size": "a shortcut for large inputs is wrong",
    "algebra": "a formula is wrong",
    "nan": "returns NaN",
    "crash": "raises an exception",
    "hang": "never returns",
    "input": "changes its input",
}
MODULES = ("svc_correct", "svc_intercept", "svc_stopping", "svc_model", "svr", "least_squares", "ridge")


@dataclass(frozen=True)
class Specimen:
    solver: object
    problem: str
    cause: str | None = None
    shows: str = "always"
    """Which inputs show the fault."""

    @property
    def name(self):
        return self.solver.__name__

    @property
    def target(self):
        return f"{self.solver.__module__}:{self.name}"


def correct(problem):
    return planted(problem, None)


def planted(problem, cause, shows="always"):
    """Label a solver, and leave it as it is."""

    def label(solver):
        solver.specimen = Specimen(solver, problem, cause, shows)
        return solver

    return label


def specimens():
    found = {}
    for module in MODULES:
        for value in vars(import_module(f"tests.zoo.{module}")).values():
            if getattr(getattr(value, "specimen", None), "solver", None) is value and value is not None:
                found[value.specimen.name] = value.specimen
    return found
