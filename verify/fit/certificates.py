"""Hold a fitted model to its optimality conditions, recomputed from the data."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.preprocessing import PolynomialFeatures

from verify import problems
from verify.findings import Certificate, Polynomial, Progress
from verify.fit.settings import Settings
from verify.fit.training import Array, Trained


def certify(
    settings: Settings,
    trained: Trained,
    X: Array,
    y: Array,
    classes: list[str],
    centred: Polynomial | None,
    progress: Progress,
) -> Certificate:
    """`centred` is the polynomial that is reported in place of the model's own coefficients, if there is one."""
    progress("Certifying", 0, 1)
    Z, model, parameters = trained.inputs(X), trained.estimator, trained.parameters
    # With an intercept, the polynomials in the centred variables are the same ones, if the centring rounds nothing.
    if centred and settings.intercept and _subtracts_exactly(Z, np.array(centred.centre)):
        problem = _least_squares(settings, (Z - centred.centre) / centred.scale, y, 0.0)
        return _regression(problem, centred.coef, centred.intercept)
    if not settings.is_svm:
        problem = _least_squares(settings, Z, y, parameters.get("alpha", 0.0))
        coef = model.coef_ if settings.degree != 0 else [0.0]
        return _regression(problem, coef, model.intercept_)
    shape = {name: parameters[name] for name in ("gamma", "degree", "coef0") if name in parameters}
    kernel = problems.Kernel(parameters["kernel"], **shape)
    if settings.model == "svc":
        return _classifier(model, Z, y, parameters["C"], kernel, classes, progress)
    regression = problems.SVR(Z, y, parameters["C"], kernel, epsilon=parameters["epsilon"])
    return problems.certify_dual(regression, _dual_coefficients(model, len(y))[0], model.intercept_[0]).summary()


def _subtracts_exactly(X: Array, centre: Array) -> bool:
    difference = X - centre
    return bool(((difference + centre == X) & (X - difference == centre)).all())


def _regression(problem: problems.LeastSquares, w: Any, b: float) -> Certificate:
    """Far from the origin, even the exact optimum fits badly once it is rounded. Its digits are then compared."""
    found = problems.certify_least_squares(problem, w, b)
    certificate = found.summary()
    if certificate.certified or not found.finite:
        return certificate
    optimum = problems.solve_least_squares(problem)
    may_have_underflowed = (np.abs(optimum.w) < np.finfo(np.float64).tiny).any()
    if may_have_underflowed or not np.allclose([*w, b], [*optimum.w, optimum.b], rtol=1e-14, atol=0):
        return certificate
    message = (
        "every coefficient is the exact optimum's to 14 digits; but the terms cancel, so that rounding them to float64 "
        f"moves the fitted values by {found.error.hi:.2g}·‖y‖. Subtract a round number from large features first"
    )
    return Certificate(True, message, certificate.figures)


def _least_squares(settings: Settings, Z: Array, y: Array, penalty: float) -> problems.LeastSquares:
    degree = settings.degree if settings.model == "least-squares" else None
    if degree == 0:
        Z, degree = np.zeros((len(y), 1)), None
    elif degree is not None and Z.shape[1] > 1:
        Z, degree = PolynomialFeatures(degree, include_bias=False).fit_transform(Z), None
    return problems.LeastSquares(Z, y, settings.intercept, penalty, degree)


def _dual_coefficients(model: Any, n: int) -> Array:
    coefficients = np.zeros((len(model.dual_coef_), n))
    coefficients[:, model.support_] = model.dual_coef_
    return coefficients


def _classifier(
    model: Any, Z: Array, y: Array, C: float, kernel: problems.Kernel, classes: list[str], progress: Progress
) -> Certificate:
    """Certify every pair of classes, and report the worst."""
    coefficients, pairs = _dual_coefficients(model, len(y)), list(combinations(range(len(classes)), 2))
    found = []
    for k, (a, b) in enumerate(pairs):
        # In scikit-learn's layout a pair's first class is the positive one, unless there is only one pair.
        rows = np.flatnonzero((y == a) | (y == b))
        signs = np.where(y[rows] == (a if len(pairs) > 1 else b), 1.0, -1.0)
        alpha = signs * coefficients[np.where(y[rows] == a, b - 1, a), rows]
        found.append(
            problems.certify_dual(problems.SVC(Z[rows], signs, C, kernel), alpha, model.intercept_[k]).summary()
        )
        progress("Certifying", k + 1, len(pairs))
    k = max(range(len(pairs)), key=lambda k: (not found[k].certified, found[k].figures.get("kkt", np.inf)))
    if len(pairs) == 1:
        return found[k]
    shared = [name for name in found[k].figures if all(name in each.figures for each in found)]
    figures = {name: max(each.figures[name] for each in found) for name in shared}
    message = f"the worst of {len(pairs)} pairs is {' against '.join(classes[c] for c in pairs[k])}: {found[k].message}"
    return Certificate(found[k].certified, message, figures)
