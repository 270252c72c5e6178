"""The main job: prove the bundled derivations, then audit the bundled solvers against them."""

import operator
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sklearn import datasets
from sklearn.preprocessing import scale

from verify import derivations
from verify.audit import audit_solver, check_formulas, installed
from verify.findings import FileReport, NotesReport, Progress, RunReport
from verify.kernel_forms import check_primal_form
from verify.notes import check_notes
from verify.parallel import spread
from verify.problems import pages

_EFFORT = 0.25
"""The share of a default audit that each solver gets, so that the whole run takes under a minute."""


def run(seed: int = 0, progress: Progress | None = None) -> RunReport:
    """Check every bundled page, the formulas that they yield, and every bundled solver."""
    parts: dict[str, Callable[[], Any]] = {
        "Proving the derivations": _prove,
        **{
            f"Auditing {solver.label}": partial(audit_solver, solver, data=data, seed=seed, effort=_EFFORT)
            for solver, data in _trials()
        },
        **{f"Auditing {target}": partial(check_primal_form, target, method, seed) for target, method in _forms()},
        "Testing the proved formulas": partial(check_formulas, seed=seed),
    }
    finished, reports = spread(operator.call, parts.values()), []
    for done, what in enumerate(parts):
        if progress is not None:
            progress(what, done, len(parts))
        reports.append(next(finished))
    proofs, *audits, formulas = reports
    return RunReport(NotesReport(tuple(replace(page, path=_short(page.path)) for page in proofs)), (formulas, *audits))


def _prove() -> tuple[FileReport, ...]:
    """The pages are found where this runs, which may be another machine."""
    return check_notes(*_pages()).files


def _pages() -> list[Path]:
    return [*sorted(derivations.FOLDER.glob("*.md")), *sorted(pages.FOLDER.glob("*.md"))]


def _short(path: str) -> str:
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path


def _forms() -> list[tuple[str, str]]:
    """The bundled kernel methods that minimise no convex objective, with the primal form that each is held to."""
    return [("solvers:KernelPerceptron", "perceptron"), ("solvers:KernelPCA", "pca")]


def _trials() -> list[tuple[Any, dict[str, Any]]]:
    """Each bundled solver, with the real data sets on which it is certified."""
    cancer, digits, diabetes = (
        datasets.load_breast_cancer(),
        datasets.load_digits(),
        datasets.load_diabetes(scaled=False),
    )
    classes = {"breast cancer": (scale(cancer.data), cancer.target), "digits": (digits.data / 8 - 1, digits.target)}
    values = {"diabetes": (diabetes.data, diabetes.target)}
    body_mass = diabetes.data[:, [diabetes.feature_names.index("bmi")]]
    # The SVM comes first, so that it compiles while the pages are proved.
    return [
        (installed("solvers:SVC"), classes),
        (installed("solvers:LinearRegression"), values),
        (installed("solvers:Ridge"), values),
        (installed("solvers:PolynomialRegression", degree=3), {"diabetes": (body_mass, diabetes.target)}),
        (installed("solvers:SVR"), {"diabetes": (scale(diabetes.data), scale(diabetes.target))}),
        (installed("solvers:KernelRidge"), {}),
        (installed("solvers:KernelLogisticRegression"), {}),
    ]
