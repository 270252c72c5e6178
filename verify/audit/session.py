"""A loaded candidate whose conventions are known."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from verify.audit.checks import CONDUCT
from verify.audit.convention import Convention
from verify.audit.domain import Domain
from verify.audit.plan import Plan
from verify.audit.probing import learn
from verify.audit.process import launch
from verify.audit.proved import answer_checks
from verify.audit.signature import Signature
from verify.errors import InputError


@contextlib.contextmanager
def open_session(
    solver: Any,
    problem: str | None,
    domain: Domain,
    tolerance: float | None,
    seed: int = 0,
    deadline: float = math.inf,
) -> Iterator[Plan]:
    if tolerance is not None and not 0 < tolerance < 1:
        raise InputError(f"the tolerance must lie between 0 and 1; it is {tolerance}")
    with launch(solver) as (workers, description):
        signature = Signature.of(workers.target.label, description)
        with workers.borrow() as worker:
            convention = learn(worker, signature, problem, domain, deadline)
        if convention.is_svm and not set(convention.kernels) & set(domain.kernel):
            raise InputError(f"{signature.label} takes the kernels {', '.join(convention.kernels)}, none in the domain")
        yield Plan(workers, convention, domain, seed, tolerance or _own_tolerance(convention), deadline)


def _own_tolerance(convention: Convention) -> float | None:
    """An SVM that says it stops at a `tol` of up to 1e-2 is allowed three times that."""
    tol = convention.signature.number("tol")
    return 3 * tol if convention.is_svm and tol is not None and 3e-3 < tol <= 1e-2 else None


def check_names(convention: Convention) -> tuple[str, ...]:
    """The checks that apply to the candidate, the gravest first."""
    layout = convention.layout
    if layout is None:
        return CONDUCT
    has_alpha = layout.alpha is not None
    solution = ["fitted-values"]
    if convention.is_svm:
        solution = ["feasibility"] * has_alpha + ["kkt"] + ["weights"] * (has_alpha and layout.w is not None)
    methods = [] if convention.takes_gram else [method.replace("_", "-") for method in convention.methods]
    return (*CONDUCT, *solution, *methods, *answer_checks(convention.kind, has_alpha))
