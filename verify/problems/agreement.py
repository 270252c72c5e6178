"""Named checks that hold the certificates' own fast arithmetic to the derived formulas.

Small problems are judged by the derived formulas directly. Large ones need BLAS, error bounds and moments, so each of
those routes must enclose, or equal, what the derived formula gives in exact or ball arithmetic.
"""

from collections.abc import Callable

import numpy as np
from flint import arb

from verify.derivations import formulas
from verify.problems.dual_certificate import certify_dual
from verify.problems.exact import balls, rational, rationals
from verify.problems.intervals import Array, Interval, Intervals, enclose
from verify.problems.kernels import Kernel
from verify.problems.least_squares import LeastSquares
from verify.problems.least_squares_optimum import NormalEquations
from verify.problems.svm import SVC, SVR
from verify.terms.precision import workprec

_POINTS, _FEATURES = 6, 3
_ROUNDS = 3


def _meets(first: Interval | Intervals, second: Interval | Intervals) -> bool:
    """The enclosures overlap, and are narrow enough for that to mean something."""
    narrow = np.maximum(first.hi - first.lo, second.hi - second.lo) <= 1e-9 * (1 + np.abs(first.lo))
    return bool(np.all(narrow & (first.lo <= second.hi) & (second.lo <= first.hi)))


def _kernel_values(rng: np.random.Generator) -> bool:
    X, coef = rng.normal(size=(_POINTS, _FEATURES)), rng.normal(size=_POINTS)
    gamma, coef0, degree = rng.uniform(0.1, 1), rng.uniform(0.1, 1), int(rng.integers(2, 5))
    for name in ("linear", "poly", "rbf", "sigmoid"):
        kernel, derived, rows = Kernel(name, gamma, degree, coef0), formulas.kernel(name), balls(X)
        K = np.array(
            [[derived(x=x, z=z, gamma=arb(gamma), coef0=arb(coef0), degree=degree) for z in rows] for x in rows]
        )
        if not (
            _meets(Intervals.of_balls(K.ravel()), Intervals.of_balls(kernel.ball_gram(X).ravel()))
            and _meets(Intervals.of_balls(K @ coef), kernel.apply(X, X, coef))
            and np.allclose(K.astype(float), kernel.gram(X), rtol=1e-10, atol=1e-12)
        ):
            return False
    return True


def _feasible_point(rng: np.random.Generator) -> tuple[SVC, Array, float]:
    y = np.repeat([1.0, -1.0], _POINTS // 2)
    problem = SVC(rng.normal(size=(_POINTS, _FEATURES)), y, 2.0, Kernel("rbf", 0.5))
    return problem, np.tile(rng.uniform(0, problem.C, _POINTS // 2), 2), rng.normal()


def _dual_values(rng: np.random.Generator) -> bool:
    classifier, alpha, b = _feasible_point(rng)
    regression = SVR(classifier.X, rng.normal(size=_POINTS), classifier.C, classifier.kernel)
    for problem, answer in ((classifier, alpha), (regression, alpha * classifier.y)):
        fast, derived = (certify_dual(problem, answer, b, precise=precise) for precise in (False, True))
        if not (_meets(fast.decision, derived.decision) and _meets(fast.dual, derived.dual)):
            return False
    return True


def _duality_gap(rng: np.random.Generator) -> bool:
    problem, alpha, b = _feasible_point(rng)
    K, y, exact = problem.kernel.ball_gram(problem.X), balls(problem.y), balls(alpha)
    slack = y * formulas.decision()(K=K, y=y, alpha=exact, b=arb(b)) - 1
    gap = formulas.svc_gap()(alpha=exact, r=slack, C=arb(problem.C))
    primal = gap + formulas.svc_dual().objective(K=K, y=y, alpha=exact)
    certificate = certify_dual(problem, alpha, b, precise=False)
    return _meets(certificate.gap, enclose(gap / primal)) and _meets(certificate.primal, enclose(primal))


def _least_squares_moments(rng: np.random.Generator) -> bool:
    X, y, penalty = rng.normal(size=(_POINTS, _FEATURES)), rng.normal(size=_POINTS), rng.uniform(0, 2)
    w, b = rationals(rng.normal(size=_FEATURES)), rational(rng.normal())
    for design, degree in ((X, None), (X[:2], None), (X[:, :1], _FEATURES)):
        problem = LeastSquares(design, y[: len(design)], True, penalty, degree)
        (fast, fast_gradient), (derived, gradient) = problem.evaluate_moments(w, b), problem.evaluate_derived(w, b)
        hessian = formulas.least_squares().hessian(X=problem.design, y=rationals(problem.y), w=w)
        if fast != derived or (fast_gradient != gradient).any() or (problem.moments[:-2, :-2] != hessian).any():
            return False
    return True


def _least_squares_optimum(rng: np.random.Generator) -> bool:
    X, y = rng.normal(size=(_POINTS, _FEATURES)), rng.normal(size=_POINTS)
    designs = (X, np.hstack([X, X]), rng.normal(size=(_POINTS, _POINTS + 1)))
    problems = [LeastSquares(design, y, True, penalty) for design in designs for penalty in (0.0, 0.5)]
    for problem in problems:
        *w, b, least = NormalEquations(problem).solve()
        objective, gradient = problem.evaluate_derived(np.array(w), b)
        if objective != least or (gradient != 0).any():
            return False
    return True


_CHECKS: dict[str, Callable[[np.random.Generator], bool]] = {
    "certificates use the derived kernels": _kernel_values,
    "certificates use the derived dual and its gradient": _dual_values,
    "certificates use the derived duality gap": _duality_gap,
    "certificates use the derived least-squares objective, gradient and Hessian": _least_squares_moments,
    "the derived gradient vanishes at the least-squares oracle's answer": _least_squares_optimum,
}


def agreement_with_derivations(seed: int = 0) -> dict[str, bool]:
    """Each check's name, and whether it holds on a few random problems."""
    rng = np.random.default_rng(seed)
    with workprec(256):
        return {name: all(check(rng) for _ in range(_ROUNDS)) for name, check in _CHECKS.items()}
