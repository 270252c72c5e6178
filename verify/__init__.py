"""Check the mathematics and the code of least squares, kernels and SVMs.

Public names load on first use, so that importing the package loads none of SymPy, cvxpy, numba or scikit-learn.
"""

from importlib import import_module
from typing import Any

from verify import findings

_HOMES = {
    "InputError": "verify.errors",
    "Unsettled": "verify.errors",
    "Objective": "verify.objective",
    "audit_solver": "verify.audit",
    "check_notes": "verify.notes",
    "fit_file": "verify.fit",
    "page_oracle": "verify.problems.convex",
    "svm_oracle": "verify.problems",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def _as_text(report: findings.Report) -> str:
    from verify.report import to_text

    return to_text(report)


def _as_html(report: findings.Report) -> str:
    from verify.report import to_html

    return to_html(report, fragment=True)


# This runs before any finding can exist, even one that is unpickled.
findings.Report.renderers = findings.Renderers(_as_text, _as_html)
