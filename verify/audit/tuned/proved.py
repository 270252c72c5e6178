"""Checks that evaluate the expressions of the proved pages, so that the mathematics and the code hold each other."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from verify.audit.outcomes import Fault
from verify.audit.tuned.cases import Case, design, to_record
from verify.audit.tuned.checks import allowed
from verify.audit.tuned.families import Scope, families, generate
from verify.audit.tuned.judging import Trial
from verify.derivations import formulas
from verify.findings import Finding, SolverReport
from verify.problems import (
    Kernel,
    LeastSquares,
    NotCertified,
    agreement_with_derivations,
    certify_dual,
    certify_least_squares,
    solve_svm,
)
from verify.problems.intervals import Array
from verify.problems.quadratic_program import least_squares_guess

_CLOSE = 1e-9
"""Room for the rounding of a formula on a well-scaled problem, relative to the size of its terms."""


def answer_checks(kind: str, has_alpha: bool) -> tuple[str, ...]:
    if kind in ("least-squares", "ridge"):
        return ("proved-gradient", "oracle")
    return ("proved-gradient", *["duality-gap"] * (kind == "svc"), "oracle") if has_alpha else ()


def cross_check(trial: Trial, tolerance: float | None) -> tuple[list[Fault], bool]:
    """Hold the formulas and cvxpy to an answer that its certificate has accepted, on a small, well-scaled problem.

    Each bound follows from what the certificate proved, so a fault here means that a formula or the oracle is wrong.
    With the faults comes whether cvxpy's optimum, from a cold start, was certified and compared.
    """
    tol, alpha = allowed(trial.case, tolerance), trial.solution.alpha
    if isinstance(trial.case.problem, LeastSquares):
        faults, compared = list(_gradient_vanishes(trial, tol)), _compare_fit(trial, tol)
    elif alpha is not None:
        faults, compared = list(_dual_faults(trial, alpha, tol)), _compare_dual(trial, alpha, tol)
    else:
        return [], False
    return faults + (compared or []), compared is not None


def _compare_fit(trial: Trial, tol: float) -> list[Fault] | None:
    problem, answer = trial.case.problem, trial.solution
    if (guess := least_squares_guess(problem)) is None or not certify_least_squares(problem, *guess).error.within(tol):
        return None
    distance = np.linalg.norm(design(problem) @ (answer.w - guess[0]) + answer.b - guess[1])
    size = np.linalg.norm(np.abs(design(problem)) @ np.abs(answer.w) + abs(answer.b))
    agree = distance <= 2 * tol * (np.linalg.norm(problem.y) or 1.0) + _CLOSE * size
    return [] if agree else [Fault("oracle", f"cvxpy's certified fit is {distance:.3g} from another certified fit")]


def _compare_dual(trial: Trial, alpha: Array, tol: float) -> list[Fault] | None:
    problem, b = trial.case.problem, trial.solution.b
    if problem.hard or not problem.kernel.semidefinite:
        return None
    try:
        optimum = solve_svm(problem).objective.mid
    except NotCertified:
        return None
    certificate = certify_dual(problem, alpha, b, precise=False)
    primal, dual = certificate.primal.mid, certificate.dual.mid
    # The answer may be slightly infeasible, which lifts its dual above the optimum.
    room = tol * problem.unit * (np.abs(alpha).sum() + problem.C) * (1 + abs(b))
    if dual - room <= optimum <= primal + _CLOSE * room + _CLOSE * primal:
        return []
    return [Fault("oracle", f"the oracle's optimum {optimum:.6g} is not between the dual {dual:.6g} and the primal")]


def _objective(problem: LeastSquares) -> tuple[formulas.Derived, dict[str, Any]]:
    derived = formulas.ridge() if problem.penalty else formulas.least_squares()
    return derived, {"X": design(problem), "y": problem.y} | ({"penalty": problem.penalty} if problem.penalty else {})


def _gradient_vanishes(trial: Trial, tol: float) -> Iterator[Fault]:
    """|∂ⱼ| ≤ ‖xⱼ‖·‖X(w − w*)‖, by Cauchy–Schwarz."""
    problem, answer = trial.case.problem, trial.solution
    derived, arguments = _objective(problem)
    gradient = derived.gradient(**(arguments | {"y": problem.y - answer.b, "w": answer.w}))
    lengths = np.sqrt((arguments["X"] ** 2).sum(axis=0) + problem.penalty)
    size = np.abs(np.asarray(answer.w)) @ lengths + abs(answer.b)
    if not (np.abs(gradient) <= lengths * (tol * (np.linalg.norm(problem.y) or 1.0) + _CLOSE * size)).all():
        yield Fault("proved-gradient", f"the proved gradient is {np.abs(gradient).max():.3g} at a certified optimum")


def _dual_faults(trial: Trial, alpha: Array, tol: float) -> Iterator[Fault]:
    problem, b = trial.case.problem, trial.solution.b
    K, y, constraints = problem.gram(), problem.y, problem.constraints
    multipliers, certificate = problem.multipliers(alpha), certify_dual(problem, alpha, b, precise=False)
    if trial.case.kind == "svc":
        slack = y * b - formulas.svc_dual().gradient(K=K, y=y, alpha=alpha)
    else:
        errors = b - formulas.svr_dual().gradient(K=K, y=y, beta=alpha)
        slack = constraints.sign * errors[constraints.point] + problem.epsilon
    weights = multipliers / max(np.abs(multipliers).max(), problem.small_multiplier)
    residual = np.maximum(weights * slack, -(1 - multipliers / problem.C).clip(0, 1) * slack).max() / problem.unit
    if not residual <= 1.01 * tol:
        yield Fault("proved-gradient", f"the proved gradient breaks KKT by {residual:.3g} at a certified optimum")
    if problem.hard or not problem.kernel.semidefinite:
        return
    primal, dual, shift = certificate.primal.mid, certificate.dual.mid, b * problem.coef(alpha).sum()
    if trial.case.kind == "svc":
        gap = formulas.svc_gap()(alpha=alpha, r=y * formulas.decision()(K=K, y=y, alpha=alpha, b=b) - 1, C=problem.C)
        if not abs(gap - shift - (primal - dual)) <= 1e-6 * (primal + np.abs(alpha).sum() * (1 + abs(b))):
            yield Fault(
                "duality-gap", f"the proved duality gap is {gap:.6g}, and primal less dual is {primal - dual:.6g}"
            )


def _is_semidefinite(matrix: Array) -> bool:
    room = _CLOSE * np.abs(matrix).max()
    return bool(np.abs(matrix - matrix.T).max() <= room and np.linalg.eigvalsh(matrix)[0] >= -room * len(matrix))


def _agree(first: Any, second: Any) -> bool:
    return np.allclose(first, second, rtol=_CLOSE, atol=_CLOSE * np.abs(second).max() + 1e-12)


def _curvature_checks(case: Case, rng: np.random.Generator) -> dict[str, bool]:
    """For a convex quadratic, f(v) − f(u) − ∇f(u)ᵀ(v − u) = ½(v − u)ᵀH(v − u) ≥ 0. A dual is negated."""
    problem = case.problem
    if isinstance(problem, LeastSquares):
        (derived, arguments), variable, sign, size = _objective(problem), "w", 1, problem.features
    else:
        derived, variable = (formulas.svc_dual(), "alpha") if case.kind == "svc" else (formulas.svr_dual(), "beta")
        arguments, sign, size = {"K": problem.gram(), "y": problem.y}, -1, case.n
    u, v = rng.normal(size=(2, size))
    at: Callable[[Any, Array], Any] = lambda formula, point: sign * formula(**arguments, **{variable: point})  # noqa: E731
    first, second, hessian = at(derived.objective, u), at(derived.objective, v), at(derived.hessian, u)
    tangent = first + at(derived.gradient, u) @ (v - u)
    room = _CLOSE * (abs(first) + abs(second) + abs(tangent) + 1)
    return {
        "hessian-semidefinite": _is_semidefinite(hessian),
        "convexity": max(tangent - second, at(derived.objective, (u + v) / 2) - (first + second) / 2) <= room,
        "taylor-expansion": abs(second - tangent - (v - u) @ hessian @ (v - u) / 2) <= room,
    }


def _kernel_checks(case: Case, rng: np.random.Generator) -> dict[str, bool]:
    X, y, kernel = case.problem.X[:6], case.problem.y[:6], case.problem.kernel
    settings = {"gamma": kernel.gamma_for(X), "coef0": kernel.coef0, "degree": kernel.degree}
    K = np.array([[formulas.kernel(kernel.name)(x=x, z=z, **settings) for z in X] for x in X], dtype=float)
    x, z = rng.normal(size=(2, 2))
    alpha, phi, gamma = rng.random(len(X)), formulas.quadratic_features(), rng.random()
    identities = [
        (K, kernel.gram(X)),
        (phi(x=x) @ phi(x=z), formulas.kernel("poly")(x=x, z=z, gamma=1.0, coef0=0.0, degree=2)),
        (formulas.gaussian_factorised()(x=x, z=z, gamma=gamma), formulas.kernel("rbf")(x=x, z=z, gamma=gamma)),
        (formulas.decision()(K=Kernel().gram(X), y=y, alpha=alpha, b=1.0), X @ ((alpha * y) @ X) + 1),
    ]
    return {"kernel-semidefinite": _is_semidefinite(K), "kernel-identities": all(_agree(*pair) for pair in identities)}


_MESSAGES = {
    "hessian-semidefinite": "the proved Hessian is not semidefinite",
    "convexity": "the proved objective is not convex, or its dual not concave",
    "taylor-expansion": "the proved objective, gradient and Hessian do not agree with each other",
    "kernel-semidefinite": "a Gram matrix of the proved kernel is not semidefinite",
    "kernel-identities": "a proved identity between kernels does not hold",
}


def check_formulas(seed: int = 0) -> SolverReport:
    """The properties that involve no solver, on generated problems."""
    rng, tried = np.random.default_rng(seed), Counter[str]()
    findings: dict[str, Finding] = {}
    for kind in ("least-squares", "ridge", "svc", "svr"):
        small = [family for family in families(kind) if family.series == "small"]
        for case in filter(None, (generate(family, Scope(kind), seed, k) for k, family in enumerate(small * 3))):
            tried[case.family] += 1
            results = _curvature_checks(case, rng) | (_kernel_checks(case, rng) if kind == "svc" else {})
            for check in (check for check, holds in results.items() if not holds):
                findings.setdefault(check, Finding(check, "failed", _MESSAGES[check], to_record(case)))
    agreement = agreement_with_derivations(seed)
    for check in (check for check, holds in agreement.items() if not holds):
        findings[check] = Finding(check, "failed", f"it is not true that {check}", {"seed": seed})
    verdict: Any = "failed" if findings else "passed"
    found = tuple(findings.values())
    return SolverReport("proved formulas", "all", verdict, found, dict(tried), (*_MESSAGES, *agreement), seed=seed)
