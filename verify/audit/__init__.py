"""Audit a solver: run it on problems built to be awkward, certify each answer, and explain what is wrong.

Public names load on first use, because every worker process imports this package and must start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verify.audit.domain import Domain
    from verify.audit.session import audit_solver
    from verify.audit.targets import installed
    from verify.audit.tuned.proved import check_formulas

__all__ = ["Domain", "audit_solver", "check_formulas", "installed"]
_HOMES = {"Domain": "domain", "audit_solver": "session", "check_formulas": "tuned.proved", "installed": "targets"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verify.audit' has no attribute {name!r}")
    return getattr(import_module(f"verify.audit.{_HOMES[name]}"), name)
