"""The numbers that a report prints, which must give back the fit when a reader uses them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.data import Dataset
from verify.findings import Polynomial
from verify.fit.settings import Settings
from verify.fit.training import Array, Trained
from verify.problems.least_squares_certificate import FIT_TOLERANCE

_DIGITS = (13, 17)
_MOST_ROWS = 2000


@dataclass(frozen=True)
class Coefficients:
    terms: tuple[str, ...]
    coef: list[Any] | None
    intercept: Any
    digits: int = _DIGITS[0]
    centred: Polynomial | None = None
    remarks: tuple[str, ...] = ()


def coefficients(settings: Settings, trained: Trained, data: Dataset) -> Coefficients:
    """Weights and intercepts in the file's units. A kernel that is not linear has no weights."""
    model, intercepts = trained.estimator, np.ravel(trained.estimator.intercept_)
    if settings.has_gamma:
        return Coefficients(data.features, [], intercepts.squeeze().tolist())
    coef, intercepts = trained.inputs.unscale(np.atleast_2d(model.coef_), intercepts)
    powers = getattr(trained.inputs.powers or model, "powers_", None)
    terms = data.features if powers is None else _terms(powers, data.features)
    weights, intercept = (coef[0] if len(coef) == 1 else coef).tolist(), intercepts.squeeze().tolist()
    if settings.model == "svc" or not weights:
        return Coefficients(terms, weights, intercept)
    X = data.X[:: len(data.X) // _MOST_ROWS + 1]
    fitted, tolerance = trained.predict(X), FIT_TOLERANCE * np.hypot.reduce(data.y) * math.sqrt(len(X) / len(data.y))
    digits = _digits(X, powers, weights, intercept, fitted, tolerance)
    centred = None
    if settings.model == "least-squares" and powers is not None:
        centre, scale = _centre_and_scale(data.X)
        inner, constant = model.in_variable(centre, scale)
        names = ("t",) if len(centre) == 1 else tuple(f"t{j + 1}" for j in range(len(centre)))
        if needed := _digits((X - centre) / scale, powers, inner, constant, fitted, tolerance):
            variables = names, data.features, centre.tolist(), scale.tolist()
            centred = Polynomial(*variables, _terms(powers, names), inner.tolist(), float(constant), needed)
    if digits or powers is None:
        return Coefficients(terms, weights, intercept, digits or _DIGITS[-1], centred)
    instead = "The polynomial is given in centred variables" if centred else "Use --predict"
    remark = f"The powers of the raw features cancel, so that no printed coefficients reproduce the fit. {instead}."
    return Coefficients(terms, None, None, centred=centred, remarks=(remark,))


def _terms(powers: Array, names: tuple[str, ...]) -> tuple[str, ...]:
    factors = [[names[j] + (f"^{k}" if k > 1 else "") for j, k in enumerate(term) if k] for term in powers]
    return tuple(" * ".join(term) for term in factors)


@np.errstate(all="ignore")
def _digits(X: Array, powers: Array | None, coef: Any, intercept: float, fitted: Array, tolerance: float) -> int | None:
    """How many digits of the coefficients give the fitted values in float64, if any do."""
    Z = X if powers is None else np.column_stack([(X[:, term > 0] ** term[term > 0]).prod(axis=1) for term in powers])
    for digits in _DIGITS:
        *w, b = (float(f"{value:.{digits}g}") for value in (*coef, intercept))
        if np.hypot.reduce(Z @ w + b - fitted) <= tolerance:
            return digits
    return None


def _centre_and_scale(X: Array) -> tuple[Array, Array]:
    """A short number near the middle of each column, and a power of two near half its range: both print exactly."""
    low, high = X.min(axis=0), X.max(axis=0)
    half = high / 2 - low / 2
    scale = np.ldexp(1.0, np.frexp(half)[1] - (np.frexp(half)[0] == 0.5))
    return np.where(half > 0, np.round((low + half) / (scale / 16)) * (scale / 16), low), scale
