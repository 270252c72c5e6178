"""Hold the kernel perceptron and kernel PCA to their primal forms, under the explicit feature map of a bundled page.

With K(x, z) = ⟨x, z⟩² = ⟨φ(x), φ(z)⟩, each must give what the plain method gives on φ(x). Hypothesis draws the points.
"""

import pkgutil
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st

from verify.derivations import formulas
from verify.findings import Finding, SolverReport
from verify.problems.intervals import Array

_QUADRATIC = {"kernel": "poly", "degree": 2, "gamma": 1.0, "coef0": 0.0}
_EXAMPLES, _PASSES = 100, 12
_CLOSE = 1e-7
"""Room for rounding. Points are multiples of ⅛, so a perceptron's score is 0 or at least 8⁻⁴."""

_ENTRIES = st.one_of(st.integers(-3, 3).map(float), st.integers(-24, 24).map(lambda eighths: eighths / 8))
_POINTS = st.tuples(_ENTRIES, _ENTRIES)
_ROWS = st.lists(st.tuples(_POINTS, st.sampled_from([1.0, -1.0])), min_size=2, max_size=12)

Comparison = Callable[..., tuple[Array, Array]]
"""From an estimator's class and a problem, the estimator's values and those of the primal form."""


def _features(X: Array) -> Array:
    return np.array([formulas.quadratic_features()(x=x) for x in X], dtype=float)


def _perceptron(kind: Any, X: Array, y: Array, new: Array, intercept: bool) -> tuple[Array, Array]:
    """The scores, by the estimator and by its coefficients, against those of the rule w ← w + y·φ(x)."""
    model = kind(**_QUADRATIC, fit_intercept=intercept, max_iter=_PASSES).fit(X, y)
    features, w, b = _features(X), np.zeros(3), 0.0
    for _ in range(_PASSES):
        for x, label in zip(features, y, strict=True):
            if label * (w @ x + b) <= _CLOSE:
                w, b = w + label * x, b + label * intercept
    sums = [formulas.kernel_score()(X=features, a=model.dual_coef_[0], z=z) for z in _features(new)]
    return np.append(model.decision_function(new), sums + model.intercept_), np.tile(_features(new) @ w + b, 2)


def _pca(kind: Any, X: Array, new: Array) -> tuple[Array, Array]:
    """Axes are not unique, so the projections Z are compared through what is.

    With the centred features Φ and their covariance S, ZᵀZ/N holds the eigenvalues of S in falling order on its
    diagonal, and the inner product of any point with a training point is what it was before the projection.
    """
    model, mean = kind(3, **_QUADRATIC).fit(X), _features(X).mean(axis=0)
    own, every, centred = model.transform(X), np.vstack([X, new]), _features(X) - mean
    variances = np.linalg.eigvalsh(formulas.covariance()(X=centred))[::-1][: len(X)]
    found = [model.eigenvalues_ / len(X), own.T @ own / len(X), model.transform(every) @ own.T]
    expected = [variances, np.diag(variances), (_features(every) - mean) @ centred.T]
    return np.concatenate(found, axis=None), np.concatenate(expected, axis=None)


@st.composite
def _problems(draw: Any, labelled: bool) -> dict[str, Any]:
    X, y = map(np.array, zip(*draw(_ROWS), strict=True))
    problem = {"X": X, "new": np.array(draw(st.lists(_POINTS, min_size=1, max_size=3)))}
    if np.ptp(y) == 0:
        y[-1] = -y[0]
    return problem | ({"y": y, "intercept": draw(st.booleans())} if labelled else {})


class _Differs(Exception):
    """Carries a `Finding` out of Hypothesis's search."""


def check_primal_form(target: str, method: str, seed: int = 0) -> SolverReport:
    """Try the installed class "module:name" as a kernel "perceptron" or "pca", and shrink any problem that it fails."""
    comparisons: dict[str, Comparison] = {"perceptron": _perceptron, "pca": _pca}
    kind, tried = pkgutil.resolve_name(target), []

    @seeded(seed)
    @settings(
        max_examples=_EXAMPLES,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        phases=[Phase.generate, Phase.shrink],
    )
    @given(_problems(labelled=method == "perceptron"))
    def agrees(problem: dict[str, Any]) -> None:
        tried.append(problem)
        record = {name: np.asarray(value).tolist() for name, value in problem.items()}
        with warnings.catch_warnings(action="ignore"):  # Most of the drawn classes are not separable.
            found, expected = comparisons[method](kind, **problem)
        room = _CLOSE * (1 + np.abs(expected).max())
        if found.shape != expected.shape or not np.abs(found - expected).max() <= room:
            message = "the kernel form differs from the primal form on the quadratic features"
            answer, right = ({"values": side.tolist()} for side in (found, expected))
            raise _Differs(Finding("primal-form", "failed", message, record, answer, right))

    findings: tuple[Finding, ...] = ()
    try:
        agrees()
    except _Differs as fault:
        findings = fault.args
    verdict: Any = "failed" if findings else "passed"
    return SolverReport(target, method, verdict, findings, {"listed": len(tried)}, ("primal-form",), seed=seed)
