"""Scale, search and fit, as one procedure that sees only the rows it is given.

Cross-validation runs the whole procedure in each fold, so neither the scaling nor the search learns from a test row.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from verify.errors import InputError
from verify.findings import Progress
from verify.fit.settings import Settings
from verify.parallel import spread

Array = NDArray[Any]

_MULTIPLES = {
    "C": (0.1, 1.0, 10.0, 100.0, 1000.0),
    "gamma": (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0),
    "alpha": tuple(10.0**k for k in range(2, -9, -1)),
}
"""What a search tries, as multiples of a size that suits the data. The smoothest model comes first, and wins a tie."""
_MOST_TERMS = 10_000
_ROWS_FOR_THREE_FOLDS = 2000


@dataclass(frozen=True)
class Inputs:
    """The way from a file's features to those that the solver sees."""

    powers: Any
    scaler: Any

    @classmethod
    def learn(cls, settings: Settings, X: Array) -> "Inputs":
        powers = scaler = None
        if settings.model == "ridge" and settings.degree is not None:
            powers = PolynomialFeatures(settings.degree, include_bias=False).fit(X)
            if powers.n_output_features_ > _MOST_TERMS:
                raise InputError(f"--degree {settings.degree} gives more than the limit of {_MOST_TERMS:,} terms.")
        # The least-squares solver scales its columns itself, and exactly.
        if settings.scale and settings.model != "least-squares":
            scaler = StandardScaler(with_mean=settings.intercept).fit(cls(powers, None)(X))
            if not np.isfinite(scaler.scale_).all():
                raise InputError("A feature is so large that its variance overflows float64. Change its unit.")
        return cls(powers, scaler)

    def __call__(self, X: Array) -> Array:
        X = self.powers.transform(X) if self.powers else X
        return self.scaler.transform(X) if self.scaler else X

    def unscale(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """A linear model in the units of the file."""
        if self.scaler is None:
            return coef, intercept
        coef = coef / self.scaler.scale_
        return coef, intercept - coef @ self.scaler.mean_ * self.scaler.with_mean


@dataclass(frozen=True)
class Trained:
    estimator: Any
    inputs: Inputs
    parameters: dict[str, Any]
    remarks: tuple[str, ...]

    def predict(self, X: Array) -> Array:
        return self.estimator.predict(self.inputs(X))


def _solver(name: str) -> Any:
    """By name, as anyone's solver is loaded: the judge shares no code with it."""
    return getattr(import_module("solvers"), name)


def _estimator(settings: Settings, parameters: dict[str, Any]) -> Any:
    if settings.is_svm:
        return _solver(settings.model.upper())(**parameters)
    name = "Ridge" if settings.model == "ridge" else "LinearRegression" if not parameters else "PolynomialRegression"
    return _solver(name)(fit_intercept=settings.intercept, **parameters)


def _defaults(settings: Settings, Z: Array) -> dict[str, Any]:
    """The solver's parameters: as given, or else scikit-learn's, except that the polynomial kernel has a constant."""
    if settings.model == "least-squares":
        return {} if settings.degree is None else {"degree": settings.degree}
    if settings.model == "ridge":
        return {"alpha": 1.0 if settings.alpha is None else settings.alpha}
    parameters: dict[str, Any] = {"kernel": settings.kernel_name, "C": settings.C or 1.0}
    if settings.has_gamma:
        # Summed by column, since an offset between columns changes no distance.
        spread_out = Z.var(axis=0).sum() if settings.kernel_name == "rbf" else Z.var() * Z.shape[1]
        parameters["gamma"] = 1 / float(spread_out or 1) if settings.gamma is None else settings.gamma
    if settings.kernel_name == "poly":
        parameters |= {"degree": settings.degree or 3, "coef0": 1.0}
    if settings.model == "svr":
        parameters["epsilon"] = 0.1 if settings.epsilon is None else settings.epsilon
    return parameters


def _grid(settings: Settings, Z: Array, y: Array) -> dict[str, list[float]]:
    """The values to try for each open parameter, in step with the units of the features and the target."""
    variances = Z.var(axis=0)
    variances = variances[variances > 0] if variances.any() else np.ones(1)
    sizes = {"alpha": float(variances.mean()) * len(Z), "C": 1.0, "gamma": _defaults(settings, Z).get("gamma", 1.0)}
    if settings.model == "svr":
        sizes["C"] *= float(y.std()) or 1.0
    if not settings.has_gamma:
        sizes["C"] /= len(variances) * float(np.exp(np.log(variances).mean()))
    return {
        name: [sizes[name] * multiple for multiple in _multiples(settings, name)] for name in settings.open_parameters
    }


def _multiples(settings: Settings, name: str) -> tuple[float, ...]:
    # A large gamma makes a polynomial kernel huge, and saturates a sigmoid.
    return _MULTIPLES[name][: 4 if name == "gamma" and settings.kernel_name != "rbf" else None]


def splits(settings: Settings, y: Array, folds: int) -> list[tuple[Array, Array]]:
    """Shuffled folds, with each class dealt evenly among them. There are none if the rows are too few."""
    order = np.random.default_rng(settings.seed).permutation(len(y))
    if settings.model == "svc":
        if (np.bincount(y) > 1).sum() < 2:
            return []
        order = order[np.argsort(y[order], kind="stable")]
    elif len(y) < 4:
        return []
    folds = min(folds, len(y))
    tests = [np.sort(order[k::folds]) for k in range(folds)]
    return [(np.setdiff1d(order, test), test) for test in tests]


def _scores(settings: Settings, X: Array, y: Array, train: Array, test: Array) -> Array:
    """For each cell of the grid, the number of test rows that it gets right, or minus its sum of squared errors."""
    Z = Inputs.learn(settings, X[train])(X)
    fixed, grid = _defaults(settings, Z[train]), _grid(settings, Z[train], y[train])
    if settings.model == "svc":
        C, gamma = fixed.pop("C"), fixed.pop("gamma", "scale")
        search = _solver("SVCCV")(grid.get("C", [C]), grid.get("gamma", [gamma]), [(train, test)], refit=False, **fixed)
        return np.rint(search.fit(Z, y).cv_results_["mean_test_score"] * len(test))
    cells = (fixed | dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    models = (_estimator(settings, cell).fit(Z[train], y[train]) for cell in cells)
    return np.array([-np.square(model.predict(Z[test]) - y[test]).sum() for model in models])


def _search(settings: Settings, X: Array, y: Array, Z: Array) -> tuple[dict[str, float], list[str]]:
    folds = splits(settings, y, min(settings.folds, 3) if len(y) > _ROWS_FOR_THREE_FOLDS else settings.folds)
    if not folds:
        return {}, ["There are too few rows to search, so the parameters are the defaults."]
    grid = _grid(settings, Z, y)
    totals = np.sum([_scores(settings, X, y, *fold) for fold in folds], axis=0)
    best = list(product(*grid.values()))[int(np.nan_to_num(totals, nan=-np.inf).argmax())]
    ranges = " and ".join(f"{name} from {min(values):.4g} to {max(values):.4g}" for name, values in grid.items())
    return dict(zip(grid, best, strict=True)), [f"The search tried {ranges}, on {len(folds)} folds."]


def train(settings: Settings, X: Array, y: Array, rows: Array | None = None) -> Trained:
    """Fit these rows, or all of them. A classifier's y holds class numbers from 0."""
    X, y = (X, y) if rows is None else (X[rows], y[rows])
    try:
        # The certificate, and not the solver, says whether the answer is optimal.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), np.errstate(all="ignore"):
            inputs = Inputs.learn(settings, X)
            Z = inputs(X)
            chosen, remarks = _search(settings, X, y, Z) if settings.search else ({}, [])
            parameters = _defaults(settings, Z) | chosen
            # The model that is shown is solved to more digits than one that only predicts a fold.
            precision = {"tol": 1e-6} if settings.is_svm and rows is None else {}
            estimator = _estimator(settings, parameters | precision).fit(Z, y)
    except ValueError as error:
        raise InputError(str(error)) from error
    return Trained(estimator, inputs, parameters, tuple(remarks))


def _predict_fold(settings: Settings, X: Array, y: Array, fold: tuple[Array, Array]) -> Array:
    return train(settings, X, y, fold[0]).predict(X[fold[1]])


def held_out_predictions(settings: Settings, X: Array, y: Array, progress: Progress) -> Array | None:
    """Each row's prediction by a model that has not seen it, or None if there are too few rows."""
    if not (folds := splits(settings, y, settings.folds)):
        return None
    progress("Cross-validating", 0, len(folds))
    predictions = np.empty_like(y)
    results: Iterator[Array] = spread(partial(_predict_fold, settings, X, y), folds)
    for done, ((_, test), result) in enumerate(zip(folds, results, strict=True), 1):
        predictions[test] = result
        progress("Cross-validating", done, len(folds))
    return predictions
